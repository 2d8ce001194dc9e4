"""All the clauses of a match as one decision automaton.

A test settles its position for every clause at once, so no tag is tested twice, and equal states are
one state. A few rule sets have exponentially many states even so. Those are cut in two, the second
half being tried where the first one misses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.program import Number, Pattern, Variable
from rew.lang.types import BOOL, Constructor
from rew.paths.core.ir import Arm

# The way from the subject to a part of it: a field of a constructor, or an item of a tuple, at each step.
Access: TypeAlias = tuple[tuple[Constructor | None, int], ...]
Head: TypeAlias = Constructor | Number
Bindings: TypeAlias = tuple[tuple[Variable, Access], ...]

STATES_PER_CLAUSE = 16


@dataclass(frozen=True, slots=True, eq=False)
class Test:
    access: Access
    cases: tuple[tuple[Head, State], ...]
    default: State | None  # None if the cases are all there are


@dataclass(frozen=True, slots=True, eq=False)
class Accept:
    arm: Arm
    bindings: Bindings


@dataclass(frozen=True, slots=True, eq=False)
class Guard:
    then: Accept
    otherwise: State


@dataclass(frozen=True, slots=True, eq=False)
class Miss:
    pass


State: TypeAlias = Test | Guard | Accept | Miss


def automaton(arms: Sequence[Arm], known: Callable[[Access], Head | None]) -> State:
    """The start state. `known` gives the heads that need no test."""

    def build(arms: Sequence[Arm], miss: State) -> State:
        rows = tuple(_Row(arm, (), ()).plus((), arm.pattern) for arm in arms)
        budget = 256 + STATES_PER_CLAUSE * len(arms) if len(arms) > 1 else None
        try:
            return _Builder(known, miss, budget).state(rows)
        except _TooLarge:
            return build(arms[: len(arms) // 2], build(arms[len(arms) // 2 :], miss))

    return build(arms, Miss())


def covers(arms: Sequence[Arm]) -> bool:
    """Whether one of the clauses surely holds."""
    if isinstance(arms[-1].pattern, source.Wildcard) and not arms[-1].guard:
        return True
    pending, seen = [automaton(arms, lambda _: None)], set[State]()
    for state in pending:
        pending += set(successors(state)) - seen
        seen.update(successors(state))
    return not any(isinstance(state, Miss) for state in pending)


def successors(state: State) -> list[State]:
    match state:
        case Test(_, cases, default):
            return list(dict.fromkeys([to for _, to in cases] + ([default] if default else [])))
        case Guard(then, otherwise):
            return [then, otherwise]
        case _:
            return []


def shared(start: State) -> list[State]:
    """The states that are reached in several ways, each before those that it leads to."""
    arrivals = Counter[State]()
    finished: list[State] = []

    def visit(state: State) -> None:
        arrivals[state] += 1
        if arrivals[state] == 1:
            for successor in successors(state):
                visit(successor)
            finished.append(state)

    visit(start)
    return [state for state in reversed(finished) if arrivals[state] > 1 and not isinstance(state, Miss)]


def certain(pattern: Pattern, access: Access = ()) -> Iterator[tuple[Access, Head]]:
    """What holds of every value that the pattern matches."""
    match pattern:
        case source.Binding():
            yield from certain(pattern.pattern, access)
        case source.LiteralPattern():
            yield access, pattern.value
        case source.ConstructorPattern():
            yield access, pattern.constructor
            for index, part in enumerate(pattern.fields):
                yield from certain(part, (*access, (pattern.constructor, index)))
        case source.TuplePattern():
            for index, part in enumerate(pattern.items):
                yield from certain(part, (*access, (None, index)))


_Refutable: TypeAlias = source.LiteralPattern | source.ConstructorPattern | source.OrPattern


@dataclass(frozen=True, slots=True)
class _Row:
    """A clause, with what is left to test of it."""

    arm: Arm
    tests: tuple[tuple[Access, _Refutable], ...]
    bindings: Bindings

    def plus(self, access: Access, pattern: Pattern) -> _Row:
        match pattern:
            case source.Wildcard():
                return self
            case source.Binding():
                row = _Row(self.arm, self.tests, (*self.bindings, (pattern.variable, access)))
                return row.plus(access, pattern.pattern)
            case source.TuplePattern():
                return self.plus_parts(access, None, pattern.items)
            case _:
                assert not isinstance(pattern, source.ArrayPattern), "it has become a guard"
                return _Row(self.arm, (*self.tests, (access, pattern)), self.bindings)

    def plus_parts(self, access: Access, head: Constructor | None, parts: tuple[Pattern, ...]) -> _Row:
        row = self
        for index, part in enumerate(parts):
            row = row.plus((*access, (head, index)), part)
        return row

    def without(self, position: int) -> _Row:
        return _Row(self.arm, self.tests[:position] + self.tests[position + 1 :], self.bindings)

    def alternatives(self, access: Access) -> Iterator[_Row]:
        """This row, once for each choice in the or-patterns at or above `access`."""
        for position, (at, pattern) in enumerate(self.tests):
            if isinstance(pattern, source.OrPattern) and access[: len(at)] == at:
                for alternative in pattern.alternatives:
                    yield from self.without(position).plus(at, alternative).alternatives(access)
                return
        yield self

    def split(self, access: Access) -> tuple[Head | None, _Row]:
        """The head that this row needs at `access`, if any, and the row once it has been seen."""
        for position, (at, pattern) in enumerate(self.tests):
            if at == access and isinstance(pattern, source.LiteralPattern):
                return pattern.value, self.without(position)
            if at == access and isinstance(pattern, source.ConstructorPattern):
                head = pattern.constructor
                return head, self.without(position).plus_parts(access, head, pattern.fields)
        return None, self


def _distinct(rows: Sequence[_Row]) -> tuple[_Row, ...]:
    """Without the alternatives of a clause that can match only where an earlier one does."""
    kept: list[_Row] = []
    for _, alternatives in groupby(rows, lambda row: row.arm):
        start = len(kept)
        for row in alternatives:
            if not any(set(earlier.tests) <= set(row.tests) for earlier in kept[start:]):
                kept.append(row)
    return tuple(kept)


class _TooLarge(Exception):
    pass


@dataclass(slots=True)
class _Builder:
    known: Callable[[Access], Head | None]
    miss: State
    budget: int | None
    states: dict[tuple[_Row, ...], State] = field(default_factory=dict)
    tests: dict[tuple[Access, frozenset[tuple[Head, State]], State | None], Test] = field(
        default_factory=dict
    )
    accepts: dict[tuple[Arm, frozenset[tuple[Variable, Access]]], Accept] = field(default_factory=dict)

    def state(self, candidates: Sequence[_Row]) -> State:
        last = next((n for n, row in enumerate(candidates) if not row.tests and not row.arm.guard), None)
        rows = _distinct(candidates if last is None else candidates[: last + 1])
        if rows not in self.states:
            if self.budget and len(self.states) > self.budget:
                raise _TooLarge
            self.states[rows] = self.decide(rows) if rows else self.miss
        return self.states[rows]

    def decide(self, rows: tuple[_Row, ...]) -> State:
        first = rows[0]
        if not first.tests:
            key = first.arm, frozenset(first.bindings)
            accept = self.accepts.setdefault(key, Accept(first.arm, first.bindings))
            if not first.arm.guard:
                return accept
            return Guard(accept, self.state([row for row in rows if row.arm is not first.arm]))
        wanted = Counter(access for row in rows for access, _ in row.tests)
        # An or-pattern that has been begun is settled before the next, or their choices would multiply.
        access, pattern = max(
            first.tests, key=lambda t: (not isinstance(t[1], source.OrPattern), wanted[t[0]])
        )
        if isinstance(pattern, source.OrPattern):
            return self.state([*first.alternatives(access), *rows[1:]])
        splits = [choice.split(access) for row in rows for choice in row.alternatives(access)]
        if (seen := self.known(access)) is not None:
            return self.state([row for head, row in splits if head is None or head == seen])
        return self.test(access, pattern, splits)

    def test(self, access: Access, pattern: Pattern, splits: list[tuple[Head | None, _Row]]) -> State:
        cases: dict[Head, list[_Row]] = {}
        others: list[_Row] = []
        for head, row in splits:
            if head is None:
                for rows in (others, *cases.values()):
                    rows.append(row)
            else:
                cases.setdefault(head, list(others)).append(row)
        heads: Sequence[Head] | None = (False, True) if pattern.type == BOOL else None
        if isinstance(pattern, source.ConstructorPattern):
            heads = pattern.constructor.variant.constructors
        if heads and len(heads) - len(cases) == 1:
            cases[next(head for head in heads if head not in cases)] = others
        edges = tuple((head, self.state(rows)) for head, rows in cases.items())
        default = None if heads and len(heads) == len(cases) else self.state(others)
        return self.tests.setdefault((access, frozenset(edges), default), Test(access, edges, default))
