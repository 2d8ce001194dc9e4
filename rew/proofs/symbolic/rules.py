"""The clauses of a `normalize` as a term rewriting system that allows every step that they can take.

Each way through a clause is one rule. Helpers, `if` and `match` on the right are followed, and guards are
forgotten, except for what they say of integers.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

from rew.lang import program as ir
from rew.lang.check.types.generics import TypeVariable
from rew.lang.flatten import contained
from rew.lang.source import Span
from rew.lang.types import Array, Arrow, Product, Type, Variant, holds_tree
from rew.proofs.symbolic.execution import Execution
from rew.proofs.symbolic.states import State, Unproved, items_of, number
from rew.proofs.symbolic.values import Data, Shape, Value, is_whole, size
from rew.schedule.polynomial.algebra import Polynomial
from rew.schedule.polynomial.certificates import Domain

MAX_RULES = 2_000
_MOST_CASES = 128
_MOST_NODES = 300


@dataclass(frozen=True, slots=True)
class Symbol:
    """A constructor. Its `terms` are the fields that are variants or arrays of trees, and its `numbers` those
    that are integers. Tuples are flattened, and all else is left out. No rule can apply inside that."""

    name: str
    terms: int
    numbers: int
    is_tree: bool = True


@dataclass(frozen=True, slots=True)
class Application:
    """It is `old` if the left side holds its value, and the right side does not build it."""

    symbol: Symbol
    terms: tuple[Term, ...]
    numbers: tuple[Polynomial, ...]
    old: bool = False


# A number is a variable.
Term: TypeAlias = Application | int


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """`right` is None if a part of it is computed in some other way. `shrinks` is what the size loses."""

    clause: int
    span: Span
    shrinks: Polynomial
    left: Application
    right: Term | None
    domain: Domain


def subterms(term: Term | None) -> Iterator[Application]:
    if isinstance(term, Application):
        yield term
        for inner in term.terms:
            yield from subterms(inner)


def rules(execution: Execution, node: ir.Normalize, by_cases: Collection[int]) -> list[Rule]:
    """The clauses in `by_cases` are split, so as to leave out the terms that an earlier clause takes."""
    if _may_hide_terms(execution.function, node.target):
        raise Unproved("Its types may bring in more terms to rewrite. Prove the definitions that call it.")
    found: list[Rule] = []
    for start in execution.start.living():
        start, subject = execution.ways.unknown(start, node.type, node.target.name)
        assert isinstance(subject, Data)
        start = start.binding(node.target, subject)
        for i, clause in enumerate(node.clauses):
            execution.patterns.misses = _MOST_CASES if i in by_cases else 4
            for hit in execution.patterns.match(start, clause.pattern, subject)[0]:
                ways = _untaken(execution, hit, node.clauses[:i], subject, i in by_cases)
                taken = [true for way in ways for true in execution.test(way, clause.guard)[0]]
                for state, result in execution.evaluate_from(start, taken, clause.body):
                    cases = _cases(execution, state) if i in by_cases else [state]
                    for sides in (
                        each for case in cases for each in _sides(execution, case, subject, result)
                    ):
                        found.append(Rule(i, clause.span or node.span, size(subject) - size(result), *sides))
                        if len(found) > MAX_RULES:
                            raise Unproved(f"It comes to more than {MAX_RULES:,} rules.")
    return found


def _may_hide_terms(function: ir.Function, target: ir.Variable) -> bool:
    """Whether an instance may have terms of the target's type where the generic code has none. A value of a
    type variable may hold some, which are normal if they were in the target. And another instance of the
    target's generic type may turn out to be the same one."""
    own = target.type
    assert isinstance(own, Variant)
    kin = [v for v in contained(own) if isinstance(v, Variant) and v.family == own.family and v is not own]
    others = [parameter.type for parameter in function.parameters if parameter is not target]
    return any(map(_has_variable, [*others, own] if kin else others))


def _has_variable(type_: Type) -> bool:
    match type_:
        case Variant(arguments=parts) | Product(items=parts):
            return any(map(_has_variable, parts))
        case Array(element=part) | Arrow(result=part):
            return _has_variable(part)
    return isinstance(type_, TypeVariable)


def _untaken(
    execution: Execution, hit: State, earlier: Sequence[ir.Clause], subject: Value, by_cases: bool
) -> list[State]:
    """The ways on which the earlier clauses have not held. Any of those clauses may be ignored."""
    ways = [hit]
    for clause in earlier:
        left = []
        for way in ways:
            hits, misses = execution.patterns.match(way, clause.pattern, subject)
            if not hits or (not by_cases and any(s.shapes is not way.shapes for s in (*hits, *misses))):
                left.append(way)
                continue
            misses += [false for s in hits for false in execution.test(s, clause.guard)[1]]
            is_finer = by_cases or all(s.shapes is way.shapes for s in misses)
            left += [replace(s, cost=way.cost, width=way.width) for s in misses] if is_finer else [way]
        ways = left if len(left) <= (_MOST_CASES if by_cases else 8) else ways
    return ways


def _cases(execution: Execution, state: State) -> list[State]:
    """Gives each subterm that is known to lack some constructors each of the others."""
    ways = [state]
    for data, lacks in state.shapes.items():
        if isinstance(lacks, frozenset) and len(ways) * len(data.variant.constructors) <= _MOST_CASES:
            ways = [opened for way in ways for opened in _opened(execution, way, data)]
    return ways


def _opened(execution: Execution, state: State, data: Data) -> list[State]:
    lacks = state.shapes.get(data, frozenset())
    assert isinstance(lacks, frozenset)
    others = (c for c in data.variant.constructors if c not in lacks)
    return [way for constructor in others for way, _ in execution.patterns.opened(state, data, constructor)]


def _sides(
    execution: Execution, state: State, subject: Data, result: Value
) -> Iterator[tuple[Application, Term | None, Domain]]:
    """A left side needs a constructor, and so does a plain variant that is new on the right."""
    reader = _Reader(state, subject.variant)
    left = reader.term(subject, is_left=True)
    right = reader.term(result, is_left=False)
    unknown = reader.missing if isinstance(left, Application) else subject
    if isinstance(unknown, Data) and (unknown is subject or not unknown.variant.is_tree):
        for way in _opened(execution, state, unknown):
            yield from _sides(execution, way, subject, result)
    elif isinstance(left, Application):
        is_small = not any(islice(subterms(right), _MOST_NODES, None))
        yield left, right if unknown is None and is_small else None, state.domain


class _Reader:
    """`missing` is the first part of the right side that is neither constructed nor on the left."""

    def __init__(self, state: State, target: Variant) -> None:
        self.missing: Value | None = None
        self._state, self._target = state, target
        self._known: dict[Value, Term] = {}

    def term(self, value: Value, is_left: bool) -> Term:
        if value not in self._known:
            shape = (value.shape or self._state.shapes.get(value)) if isinstance(value, Data) else None
            if isinstance(shape, Shape):
                self._known[value] = self._application(shape, is_left)
            else:
                self._known[value] = len(self._known)
                self.missing = None if is_left else self.missing or value
        return self._known[value]

    def _application(self, shape: Shape, is_left: bool) -> Application:
        constructor, variant = shape.constructor, shape.constructor.variant
        fields = list(_flattened(shape.fields, [field.type for field in constructor.fields]))
        terms = tuple([self.term(part, is_left) for part, type_ in fields if _is_term(type_)])
        numbers = tuple(number(part) for part, type_ in fields if is_whole(type_))
        name = constructor.name if variant is self._target else f"{variant}.{constructor.name}"
        return Application(Symbol(name, len(terms), len(numbers), variant.is_tree), terms, numbers, is_left)


def _flattened(values: Sequence[Value], types: Sequence[Type]) -> Iterator[tuple[Value, Type]]:
    for value, type_ in zip(values, types, strict=True):
        yield from (
            _flattened(items_of(value), type_.items) if isinstance(type_, Product) else [(value, type_)]
        )


def _is_term(type_: Type) -> bool:
    return isinstance(type_, Variant) or (isinstance(type_, Array) and holds_tree(type_))
