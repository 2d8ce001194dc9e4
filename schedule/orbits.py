"""Groups the refined statements that conflict into orbits, and orders each.

Orbits share no slot, and nor do the layers j of one orbit, so only the order within one layer of one
orbit is constrained.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rew.deps.conflicts import Conflict, components
from rew.paths.refine import Statement, Transfer
from rew.schedule.loops import Loops


@dataclass(frozen=True, slots=True)
class Orbit:
    """Conflicts, `times` (isl's date of each statement) and loops name statements by their index here."""

    statements: tuple[Statement, ...]
    conflicts: tuple[Conflict, ...]
    times: tuple[tuple[str, ...], ...]
    loops: Loops


def orbits(statements: Sequence[Statement], conflicts: Sequence[Conflict]) -> tuple[Orbit, ...]:
    from rew.schedule.polyhedral import order  # isl takes long to import

    ordered = []
    for own, inside in components(statements, conflicts):
        found = order(tuple(0 if _repeats(statement) else None for statement in own), inside)
        ordered.append(Orbit(own, inside, found.times, found.loops))
    return tuple(ordered)


def _repeats(statement: Statement) -> bool:
    return isinstance(statement, Transfer) and bool(statement.source.repeat)
