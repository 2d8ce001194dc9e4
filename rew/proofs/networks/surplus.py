"""A proof that needs no arithmetic: whichever way each `if` goes, and however many rounds each loop has, a
task reads only what earlier ones write. A stream's *surplus* is how many more elements have been written than
taken."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from rew.networks.network import Choice, Network, Repetition, Statement, Stream, Task


def always_suffices(network: Network) -> bool:
    return all(_block(network.body, stream)[0] <= 0 for stream in network.streams)


def _block(body: Sequence[Statement], stream: Stream) -> tuple[float, float]:
    """The surplus that it may need to begin with, and the least that it adds."""
    needed = added = 0.0
    for more_needed, more_added in (step for statement in body for step in _steps(statement, stream)):
        needed, added = max(needed, more_needed - added), added + more_added
    return needed, added


def _steps(statement: Statement, stream: Stream) -> list[tuple[float, float]]:
    match statement:
        case Task():
            own = ((each.kind, each.count) for each in statement.accesses if each.stream is stream)
            return [(0, n) if kind == "write" else (n, -n if kind == "take" else 0) for kind, n in own]
        case Choice():
            needed, added = zip(
                _block(statement.then, stream), _block(statement.otherwise, stream), strict=True
            )
            return [(max(needed), min(added))]
        case Repetition():
            each_needs, each_adds = _block(statement.body, stream)
            return [(each_needs if each_adds >= 0 else inf, 0)]
