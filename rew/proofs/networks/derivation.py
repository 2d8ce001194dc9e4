"""Why a network cannot deadlock.

It creates finitely many tasks. So all of them run if each element that is read gets written, and no task
waits for itself by way of others. The second is plain for statements that are on no cycle of streams, and
where tasks read only what earlier ones write. Elsewhere it takes a *date* for each task that is later than
those of the tasks that it reads from.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Literal, TypeAlias

from rew.networks.network import Access, Counter, Input, Network, Stream, Task
from rew.paths.cycles import Vertex, cycles
from rew.proofs.networks.nests import Guard, Leaf, Loop, Nest, Nesting, Values
from rew.proofs.networks.positions import Count, Counting, Positions, resolved
from rew.proofs.networks.regions import OutOfReach, Reasoner, Region, domain_of, meet, order_of
from rew.proofs.networks.residues import Refine, Residues
from rew.schedule.polynomial.algebra import Polynomial, variable
from rew.schedule.polynomial.certificates import Condition, Lemmas, Rejected

_Cursor: TypeAlias = tuple[Stream, Literal["take", "write"]]


@dataclass(frozen=True, slots=True)
class Dependence:
    """All over the region, a task of the `reader` may read from one of the `writer`. Each has the values of
    what its date may mention."""

    region: Region
    writer: Leaf
    written: Mapping[str, Polynomial]
    reader: Leaf
    read: Mapping[str, Polynomial]

    def condition(self, dates: Mapping[Leaf, Polynomial]) -> Condition:
        earlier, later = dates[self.writer].substitute(self.written), dates[self.reader].substitute(self.read)
        return Condition(later - earlier - 1, domain_of(self.region))


@dataclass(frozen=True, slots=True)
class Cycle:
    """A leaf's date may mention its `counters`, which include the parameters, and its `positions`."""

    counters: Mapping[Leaf, Sequence[str]]
    positions: Mapping[Leaf, Sequence[str]]
    dependences: Sequence[Dependence]


Dating: TypeAlias = Callable[[Cycle], Mapping[Leaf, Polynomial]]


@dataclass(slots=True)
class Findings:
    """The statements that are on a cycle but read only from earlier tasks, and the dates of the others."""

    in_order: dict[Task, None] = field(default_factory=dict)
    dates: dict[Task, dict[Polynomial, None]] = field(default_factory=dict)
    worlds: list[World] = field(default_factory=list)


def derived(network: Network, lemmas: Lemmas, dating: Dating) -> Findings:
    """Raises `OutOfReach` unless it shows that no call deadlocks."""
    reasoner, moduli = Reasoner(lemmas), dict[Input | Counter, int]()
    while True:
        try:
            findings, residues = Findings(), Residues(moduli)
            for chosen in product(*(range(residues.modulus(each)) for each in network.inputs)):
                findings.worlds.append(
                    World(network, reasoner, moduli, dict(zip(network.inputs, chosen, strict=True)))
                )
            break
        except Refine as finer:
            moduli = dict(finer.moduli)
    for world in findings.worlds:
        world.derive(dating, findings)
    return findings


class World:
    """The calls whose parameters have the `chosen` residues. Once it is made, no modulus changes."""

    def __init__(
        self,
        network: Network,
        reasoner: Reasoner,
        moduli: Mapping[Input | Counter, int],
        chosen: Mapping[Input, int],
    ) -> None:
        self.network, self.reasoner, self.residues = network, reasoner, Residues(moduli)
        names = {each: self.residues.quotient(each) for each in chosen}
        self.values: Values = {
            each: self.residues.modulus(each) * variable(names[each]) + chosen[each] for each in chosen
        }
        ranges = meet((), (p for each in chosen for p in _range(each, self.values[each])))
        nests = (
            ()
            if ranges is None
            else Nesting(reasoner, self.residues).block(network.body, ranges, self.values)
        )
        self._leaves = list(_leaves(nests))
        read = dict.fromkeys(access.stream for task in network.tasks for access in task.reads)
        cursors: list[_Cursor] = [(stream, kind) for stream in read for kind in ("take", "write")]
        self._positions = {cursor: self._counted(nests, _weight(cursor)) for cursor in cursors}
        self.nests, self._parameters = nests, [*names.values(), *self.residues.quotients.values()]
        self.facts = meet(ranges or (), self.residues.definitions()) or ()

    def _counted(self, nests: Sequence[Nest], weight: Callable[[Task], int]) -> Positions:
        return Counting(weight, self.reasoner, self.residues).positions(nests)

    def derive(self, dating: Dating, findings: Findings) -> None:
        reads = [(leaf, access) for leaf in self._leaves for access in leaf.task.reads]
        ahead = [(leaf, access) for leaf, access in reads if not self._is_written(leaf, access, earlier=True)]
        for leaf, access in ahead:
            if not self._is_balanced(access) and not self._is_written(leaf, access, earlier=False):
                line, name = leaf.task.span.line, access.stream.name
                raise OutOfReach(f"the task of line {line} may read more of `{name}` than is written")
        for group in _cyclic(_sources(self.network)):
            written = {access.stream for task in group for access in task.writes}
            if any(leaf.task in group and access.stream in written for leaf, access in ahead):
                self._date([leaf for leaf in self._leaves if leaf.task in group], dating, findings)
            else:
                findings.in_order |= dict.fromkeys(group)

    def _region(self, leaf: Leaf) -> Region | None:
        return meet(leaf.region, self.facts)

    def _is_written(self, leaf: Leaf, access: Access, earlier: bool) -> bool:
        """Whether all that it reads is written: by `earlier` tasks, or else by any."""
        if (region := self._region(leaf)) is None:
            return True
        writes, end = self._positions[access.stream, "write"], _offset(leaf.task, access) + access.count
        counts = (
            self._positions[access.stream, "take"].before[leaf],
            writes.before[leaf] if earlier else writes.total,
        )
        cases = resolved(self.reasoner, region, counts)
        return all(self.reasoner.holds(part, written - read - end) for part, (read, written) in cases)

    def _is_balanced(self, access: Access) -> bool:
        """Whether it takes its elements, and no more are taken in all than are written."""
        totals = self._positions[access.stream, "take"].total, self._positions[access.stream, "write"].total
        cases = resolved(self.reasoner, self.facts, totals)
        return access.kind == "take" and all(
            self.reasoner.holds(part, given - taken) for part, (taken, given) in cases
        )

    def _date(self, leaves: Sequence[Leaf], dating: Dating, findings: Findings) -> None:
        inside = {w.stream for a, b in product(leaves, repeat=2) for w, _ in _pairs(a.task, b.task)}
        cursors = {
            leaf: [*dict.fromkeys(_cursor(a) for a in leaf.task.accesses if a.stream in inside)]
            for leaf in leaves
        }
        pieces = {leaf: list(self._pieces(leaf, cursors[leaf])) for leaf in leaves}
        dependences = [
            dependence
            for writer, reader in product(leaves, repeat=2)
            for written, read in product(pieces[writer], pieces[reader])
            for dependence in self._dependences(writer, *written, reader, *read)
        ]
        for group in _cyclic({leaf: [d.writer for d in dependences if d.reader is leaf] for leaf in leaves}):
            cycle = Cycle(
                {leaf: (*leaf.counters, *self._parameters) for leaf in group},
                {leaf: [_name(cursor) for cursor in cursors[leaf]] for leaf in group},
                [d for d in dependences if d.writer in group and d.reader in group],
            )
            dates = dating(cycle)
            for dependence in cycle.dependences:
                goal, domain = (condition := dependence.condition(dates)).goal, condition.domain
                if not self.reasoner.shows(goal, domain, order_of(dependence.region, goal)):
                    raise Rejected(
                        f"the date of line {dependence.reader.task.span.line} is not shown to be late enough"
                    )
            for leaf in group:
                findings.dates.setdefault(leaf.task, {})[dates[leaf]] = None

    def _pieces(
        self, leaf: Leaf, cursors: Sequence[_Cursor]
    ) -> Iterator[tuple[Region, dict[str, Polynomial]]]:
        counts: list[Count] = [self._positions[cursor].before[leaf] for cursor in cursors]
        region = self._region(leaf)
        for part, values in () if region is None else resolved(self.reasoner, region, counts):
            yield part, dict(zip(map(_name, cursors), values, strict=True))

    def _dependences(
        self,
        writer: Leaf,
        writing: Region,
        written: Mapping[str, Polynomial],
        reader: Leaf,
        reading: Region,
        read: Mapping[str, Polynomial],
    ) -> Iterator[Dependence]:
        """The writer's counters get names of their own."""
        apart = {name: variable(f"{name}@") for name in writer.counters}
        written = {name: value.substitute(apart) for name, value in written.items()} | apart
        for write, access in _pairs(writer.task, reader.task):
            first = written[_name(_cursor(write))] + _offset(writer.task, write)
            wanted = read[_name(_cursor(access))] + _offset(reader.task, access)
            overlap = wanted + access.count - 1 - first, first + write.count - 1 - wanted
            region = self.reasoner.narrowed(reading, *(p.substitute(apart) for p in writing), *overlap)
            if region is not None:
                yield Dependence(region, writer, written, reader, read)


def _sources(network: Network) -> dict[Task, list[Task]]:
    """The statements that each may read from."""
    writers = {
        s: [task for task, each in network.accesses(s) if each.kind == "write"] for s in network.streams
    }
    return {
        task: [writer for read in task.reads for writer in writers[read.stream]] for task in network.tasks
    }


def _cyclic(edges: Mapping[Vertex, Sequence[Vertex]]) -> list[tuple[Vertex, ...]]:
    return [group for group in dict.fromkeys(cycles(edges).values()) if group]


def _range(given: Input, value: Polynomial) -> Iterator[Polynomial]:
    """The ends of a wide type would only be a burden."""
    type_ = given.type
    if given.is_length or type_.kind != "signed" or type_.bits <= 16:
        yield value - (0 if given.is_length else type_.least)
    if type_.bits <= 16:
        yield (1 if type_.kind == "bool" else type_.greatest) - value


def _leaves(nests: Sequence[Nest]) -> Iterator[Leaf]:
    for nest in nests:
        yield from _leaves(nest.body) if isinstance(nest, Guard | Loop) else [nest]


def _cursor(access: Access) -> _Cursor:
    return access.stream, "write" if access.kind == "write" else "take"


def _name(cursor: _Cursor) -> str:
    """Of the variable for how far it has come when a task is created."""
    return f"{'written' if cursor[1] == 'write' else 'taken'}({cursor[0].name})"


def _moved(accesses: Sequence[Access], cursor: _Cursor) -> int:
    return sum(access.count for access in accesses if (access.stream, access.kind) == cursor)


def _weight(cursor: _Cursor) -> Callable[[Task], int]:
    return lambda task: _moved(task.accesses, cursor)


def _offset(task: Task, access: Access) -> int:
    """How far the task's own earlier accesses have moved its cursor."""
    return _moved(task.accesses[: task.accesses.index(access)], _cursor(access))


def _pairs(writer: Task, reader: Task) -> list[tuple[Access, Access]]:
    return [(write, read) for write in writer.writes for read in reader.reads if write.stream is read.stream]
