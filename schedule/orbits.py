"""Schedules a shuffle: refines it, groups the statements that conflict into orbits, and orders each.

Orbits share no slot, and nor do the layers j of one orbit, so only the order within one layer of one
orbit is constrained.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rew.deps.conflicts import Conflict, conflicts
from rew.paths.moves import Shuffle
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
    shuffle: Shuffle
    orbits: tuple[Orbit, ...]


def schedule(shuffle: Shuffle) -> Schedule:
    statements = refine(shuffle)
    orbits = []
    for members, edges in _components(len(statements), conflicts(statements)):
        own = tuple(statements[index] for index in members)
        local = {index: position for position, index in enumerate(members)}
        inside = tuple(sorted(replace(c, reader=local[c.reader], writer=local[c.writer]) for c in edges))
        found = order(tuple(repeats(statement) for statement in own), inside)
        orbits.append(Orbit(own, inside, found.times, found.loops))
    return Schedule(shuffle, tuple(orbits))


def repeats(statement: Statement) -> bool:
    """Whether the statement has an instance for every k, and not just for k = 0."""
    return isinstance(statement, Transfer) and bool(statement.source.repeat)


def _components(count: int, edges: tuple[Conflict, ...]) -> Iterator[tuple[list[int], set[Conflict]]]:
    touching = defaultdict(list)
    for edge in edges:
        touching[edge.reader].append(edge)
        touching[edge.writer].append(edge)
    seen = set()
    for first in range(count):
        if first in seen:
            continue
        members = [first]
        seen.add(first)
        for index in members:
            fresh = {end for edge in touching[index] for end in (edge.reader, edge.writer)} - seen
            seen |= fresh
            members += sorted(fresh)
        yield members, {edge for index in members for edge in touching[index]}
