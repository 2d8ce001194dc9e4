"""What is known on one way through a definition, and how ways part and meet.

A state stands for all the runs that it allows, so to forget something is always safe. A way that ends in a
fault just stops. That is why each call is noted when it is made, before anything that follows from its
return.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import lcm
from typing import Literal, TypeAlias

from rew.lang import program as ir
from rew.lang.source import Span
from rew.lang.types import Constructor, Product, Type
from rew.proofs.symbolic.values import Data, Features, Names, Shape, Value, typing_facts
from rew.schedule.polynomial.algebra import Operand, Polynomial, polynomial
from rew.schedule.polynomial.certificates import Domain, Lemmas

MAX_QUESTIONS = 20_000

# A whole number that is at least minus this is not negative.
ALMOST_ONE = Fraction(1023, 1024)


class Unproved(Exception):
    """Its arguments are sentences that say what stands in the way."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A call, the start of a loop or of its next round, or some ways that have been joined.
    The target is a scope, the name of a function in the same cycle, or the index of a callee's contract."""

    target: Scope | str | int
    values: Features


@dataclass(frozen=True, slots=True)
class Cost:
    """The calls and rounds so far: a number of them, and all those that the entries make."""

    steps: int = 0
    entries: tuple[Entry, ...] = ()

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.steps + other.steps, (*self.entries, *other.entries))


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """Code whose cost has one bound. Each entry gives values to its `own` variables, and the others of its
    `domain` stay as they are. `points` are all the moments at which the cost has just grown."""

    kind: Literal["function", "for", "while", "join"]
    own: tuple[str, ...]
    domain: Domain
    points: list[tuple[Domain, Cost]] = field(default_factory=list)

    @property
    def variables(self) -> frozenset[str]:
        return variables_of(self.domain).union(self.own)


@dataclass(frozen=True, slots=True, eq=False)
class Transition:
    """A recursive call, or a round of a `while`. `values` are those of the target's own variables.
    Once transitions are taken by cases, the `domain` also says which comes next, and the `case` does not."""

    source: str
    target: str
    domain: Domain
    values: Features
    span: Span
    case: Domain | None = None


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """`shapes` has the shape of a value, or the constructors that it lacks. `results` has those of operators.
    `width` is how many ways may yet go on from here side by side."""

    scope: Scope
    domain: Domain
    width: int
    cost: Cost = Cost()
    variables: Mapping[ir.Variable, Value] = field(default_factory=dict)
    shapes: Mapping[Data, Shape | frozenset[Constructor]] = field(default_factory=dict)
    results: Mapping[Hashable, Value] = field(default_factory=dict)

    def knowing(self, *nonnegative: Operand, zero: Iterable[Operand] = ()) -> State:
        return replace(self, domain=self.domain.where(*nonnegative, zero=zero))

    def living(self) -> list[State]:
        """Itself, unless it knows that a negative constant is not negative."""
        return [self] if all(p.degree for p in self.domain.nonnegative) else []

    def binding(self, variable: ir.Variable, value: Value) -> State:
        return replace(self, variables={**self.variables, variable: value})

    def remembering(self, key: Hashable, result: Value) -> State:
        return replace(self, results={**self.results, key: result})

    def shaped(self, data: Data, known: Shape | frozenset[Constructor]) -> State:
        return replace(self, shapes={**self.shapes, data: known})

    def spending(self, cost: Cost) -> State:
        self.scope.points.append((self.domain, spent := self.cost + cost))
        return replace(self, cost=spent)


Outcome: TypeAlias = tuple[State, Value]


def variables_of(domain: Domain) -> frozenset[str]:
    return frozenset[str]().union(*(p.variables for p in (*domain.nonnegative, *domain.zero)))


def holds(lemmas: Lemmas | None, goal: Operand, domain: Domain) -> bool:
    """Whether it is shown that `goal >= 0`, given that all variables are whole."""
    if not (goal := polynomial(goal)).variables:
        return goal.offset >= 0
    if goal in domain.nonnegative:
        return True
    if lemmas is None:
        return False
    whole = goal * lcm(*(c.denominator for c in goal.terms.values()))
    return lemmas.shows(whole + ALMOST_ONE, domain.about(goal.variables), goal.degree)


def without_limits(domain: Domain) -> Domain:
    """Without what only says that a number fits in 32 bits or more, or that an array fits in memory."""

    def is_limit(offset: Fraction) -> bool:
        return offset >= 2**48 or min(abs(offset - 2**31), abs(offset - 2**32)) < 16

    return Domain(tuple(p for p in domain.nonnegative if not is_limit(abs(p.offset))), domain.zero)


class Ways:
    """`joins` are the scopes that joining has made. Without `lemmas`, only what is evident holds."""

    def __init__(self, lemmas: Lemmas | None) -> None:
        self.names = Names()
        self.joins: list[Scope] = []
        self._lemmas = lemmas
        self._questions = 0

    def holds(self, state: State, goal: Operand) -> bool:
        self._questions += self._lemmas is not None
        if self._questions > MAX_QUESTIONS:
            raise Unproved("It has too many cases.")
        return holds(self._lemmas, goal, state.domain)

    def assume(self, state: State, *facts: Operand) -> list[State]:
        """The state in which they hold, unless one is shown not to."""
        for fact in facts:
            if self.holds(state, -fact - 1):
                return []
            state = state.knowing(fact)
        return [state]

    def unknown(self, state: State, type_: Type, hint: str = "") -> Outcome:
        value = self.names.value(type_, hint)
        return state.knowing(*typing_facts(value, type_)), value

    def share(
        self, before: State, outcomes: Sequence[Outcome], type_: Type, most: int | None = None
    ) -> list[Outcome]:
        """Readies the ways that come from `before` to run the same code: they share its width, or are joined.
        With `most`, that many may stay apart and keep the width, since they are shared later."""
        if len(outcomes) > (most or before.width):
            return [self._joined(before, outcomes, type_)]
        width = before.width if most else before.width // max(len(outcomes), 1)
        return [(state if state.width == width else replace(state, width=width), v) for state, v in outcomes]

    def share_states(self, before: State, states: Sequence[State], most: int | None = None) -> list[State]:
        return [state for state, _ in self.share(before, [(s, ()) for s in states], Product(()), most)]

    def _joined(self, before: State, outcomes: Sequence[Outcome], type_: Type) -> Outcome:
        states = [state for state, _ in outcomes]
        first, others = states[0], states[1:]
        facts = set(first.domain.nonnegative).intersection(*(s.domain.nonnegative for s in others))
        zero = set(first.domain.zero).intersection(*(s.domain.zero for s in others))
        domain = Domain(
            tuple(p for p in first.domain.nonnegative if p in facts),
            tuple(p for p in first.domain.zero if p in zero),
        )
        joined = replace(
            before,
            domain=domain,
            cost=self._joined_cost(before, states, domain),
            shapes={k: v for k, v in first.shapes.items() if all(s.shapes.get(k) == v for s in others)},
            results={k: v for k, v in first.results.items() if all(s.results.get(k) == v for s in others)},
        )
        variables = {}
        for variable in first.variables:
            if all(variable in s.variables for s in others):
                values = [s.variables[variable] for s in states]
                joined, variables[variable] = self._joined_value(joined, values, variable.type, variable.name)
        return self._joined_value(
            replace(joined, variables=variables), [value for _, value in outcomes], type_, ""
        )

    def _joined_value(self, state: State, values: Sequence[Value], type_: Type, hint: str) -> Outcome:
        if all(value is values[0] or value == values[0] for value in values):
            return state, values[0]
        if not isinstance(type_, Product):
            return self.unknown(state, type_, hint)
        items = []
        for i, item_type in enumerate(type_.items):
            state, item = self._joined_value(state, [items_of(v)[i] for v in values], item_type, hint)
            items.append(item)
        return state, tuple(items)

    def _joined_cost(self, before: State, states: Sequence[State], domain: Domain) -> Cost:
        if all(state.cost.entries == states[0].cost.entries for state in states):
            return Cost(max(state.cost.steps for state in states), states[0].cost.entries)
        self.joins.append(join := Scope("join", (), domain))
        for state in states:
            since = Cost(state.cost.steps - before.cost.steps, state.cost.entries[len(before.cost.entries) :])
            join.points.append((state.domain, since))
        return before.cost + Cost(0, (Entry(join, {}),))


def items_of(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, tuple)
    return value


def number(value: Value) -> Polynomial:
    assert isinstance(value, Polynomial)
    return value
