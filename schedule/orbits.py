"""Schedules a parallel move: refines it, groups the statements that conflict into orbits, and orders each.

Orbits share no slot, and nor do the layers j of one orbit, so only the order within one layer of one
orbit is constrained.
"""

from __future__ import annotations

from dataclasses import dataclass

from rew.deps.conflicts import Conflict, components, conflicts
from rew.paths.moves import ParallelMove
from rew.paths.refine import Statement, Transfer, refine
from rew.schedule.loops import Loops
from rew.schedule.polyhedral import order


@dataclass(frozen=True, slots=True)
class Orbit:
    """Conflicts, `times` (isl's date of each statement) and loops name statements by their index here."""

    statements: tuple[Statement, ...]
    conflicts: tuple[Conflict, ...]
    times: tuple[tuple[str, ...], ...]
    loops: Loops


@dataclass(frozen=True, slots=True)
class Schedule:
    parallel: ParallelMove
    orbits: tuple[Orbit, ...]


def schedule(parallel: ParallelMove) -> Schedule:
    statements = refine(parallel)
    orbits = []
    for own, inside in components(statements, conflicts(statements)):
        found = order(tuple(0 if _repeats(statement) else None for statement in own), inside)
        orbits.append(Orbit(own, inside, found.times, found.loops))
    return Schedule(parallel, tuple(orbits))


def _repeats(statement: Statement) -> bool:
    return isinstance(statement, Transfer) and bool(statement.source.repeat)
