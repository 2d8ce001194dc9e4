"""Orders a parallel move by whole layers of its moves, where that can be done.

Refined statements take a number of copies quadratic in the height, which in a subtree that fits the cache
costs more than the bytes do. Unrefined, a move is one copy a layer. Those copies conflict more coarsely,
and in a few clauses they conflict in a circle; every rotation is among the others.
"""

from __future__ import annotations

from dataclasses import dataclass

from rew.deps.conflicts import components, layer_conflicts
from rew.paths.moves import Move, ParallelMove
from rew.paths.refine import Rotate, cycles
from rew.schedule.loops import Loops

# Beyond these, it is not tried: the first bounds isl's time, and the second how fast layers widen.
_MOST_MOVES = 8
_WIDEST_PATH = 256


@dataclass(frozen=True, slots=True)
class Nest:
    """Instance k of statement i in `loops` is layer k of `moves[i]`, in a subtree of n layers."""

    moves: tuple[Move, ...]
    loops: Loops


@dataclass(frozen=True, slots=True)
class Layering:
    """No two of these touch the same slot."""

    nests: tuple[Nest, ...]
    cycles: tuple[Rotate, ...]


def layering(parallel: ParallelMove) -> Layering | None:
    from rew.schedule.polyhedral import InvalidScheduleError, order  # isl takes long to import

    deepest = max(len(path) for move in parallel.moves for path in (move.source, move.destination))
    if len(parallel.moves) > _MOST_MOVES or parallel.arity**deepest > _WIDEST_PATH:
        return None
    closed = cycles(parallel)
    members = {member for cycle in closed for member in cycle.members}
    moves = [move for move in parallel.moves if move.source not in members]
    nests = []
    for own, inside in components(moves, layer_conflicts(moves)):
        try:
            nests.append(Nest(own, order(tuple(len(move.source) for move in own), inside).loops))
        except InvalidScheduleError:
            return None
    return Layering(tuple(nests), closed)
