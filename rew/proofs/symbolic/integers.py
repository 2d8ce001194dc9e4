"""What the operators on integers give. They wrap, so a sum is a sum only once it is shown to fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rew.lang import program as ir
from rew.lang.errors import DivideByZero
from rew.lang.interpret.arithmetic import compute
from rew.lang.source import Span
from rew.lang.types import Scalar
from rew.proofs.symbolic.states import State, Ways, number
from rew.schedule.polynomial.algebra import Operand, Polynomial, polynomial

_Results: TypeAlias = list[tuple[State, Polynomial]]

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

# What wraps with greater constants is a hash. Its facts would only spoil the solver's sums.
_LARGEST_KEPT = 2**16


class Integers:
    """If it `follows_wraps`, a sum that may not fit has a way for each case. Otherwise it is some number, and
    `wrapping` has the expression that each such variable comes from."""

    def __init__(self, ways: Ways, follows_wraps: bool) -> None:
        self.wrapping: dict[Polynomial, Span] = {}
        self._ways = ways
        self._follows_wraps = follows_wraps

    def apply(
        self, state: State, node: ir.Primitive, type_: Scalar, operands: Sequence[Polynomial]
    ) -> _Results:
        """The operands and the result are integers or `bool`s."""
        if node.operator in COMPARISONS:
            return self.compared(state, node.operator, *operands)
        if not any(operand.variables for operand in operands):
            try:
                value = compute(node.operator, type_, *(int(p.offset) for p in operands))
            except DivideByZero:
                return []
            return [(state, polynomial(int(value)))]
        match node.operator, operands:
            case "not", [a]:
                return [(state, 1 - a)]
            case _ if type_.kind == "bool":
                pass
            case "add", [a, b]:
                return self._sum(state, a + b, type_, node.span)
            case "sub", [a, b]:
                return self._sum(state, a - b, type_, node.span)
            case "neg", [a]:
                return self._sum(state, -a, type_, node.span)
            case "abs", [a]:
                negated = (self._sum(s, -a, type_, node.span) for s in self._ways.assume(state, -a - 1))
                return [
                    *((s, a) for s in self._ways.assume(state, a)),
                    *(r for each in negated for r in each),
                ]
            case "bit_not", [a]:
                return [(state, type_.least + type_.greatest - a)]
            case "mul", [a, b] if a.degree + b.degree <= 2:
                return self._product(state, a, b, type_, node.span)
            case "cast", [a]:
                return [self._fitted(state, a, type_, node.span)]
            case "shift_left", [a, b] if not b.variables:
                return self._product(
                    state, a, polynomial(2 ** (int(b.offset) % type_.bits)), type_, node.span
                )
            case "shift_right", [a, b] if not b.variables:
                return self._divided(state, "floor_div", a, 2 ** (int(b.offset) % type_.bits), type_)
            case "min", [a, b]:
                return [(s, -value) for s, value in self.greater(state, -a, -b)]
            case "max", [a, b]:
                return self.greater(state, a, b)
            case "div" | "mod" | "floor_div" | "floor_mod", [a, b] if not b.variables and b.offset > 0:
                return self._divided(state, node.operator, a, int(b.offset), type_)
            case "div", [a, b] if self._ways.holds(state, b):
                return self._quotient(state, a, b, type_)
            case "mod" | "floor_mod", [a, b]:
                return self._remainder(state, node.operator == "floor_mod", a, b, type_)
        state, result = self._unknown(state, type_)
        return [(state.knowing(*self._limits(state, node.operator, operands, result, type_)), result)]

    def compared(self, state: State, operator: ir.Operator, a: Polynomial, b: Polynomial) -> _Results:
        cases: Sequence[tuple[tuple[Polynomial, ...], bool]]
        match operator:
            case "eq" | "ne":
                equal = operator == "eq"
                cases = ((a - b, b - a), equal), ((b - a - 1,), not equal), ((a - b - 1,), not equal)
            case "lt" | "ge":
                cases = ((b - a - 1,), operator == "lt"), ((a - b,), operator == "ge")
            case _:
                cases = ((a - b - 1,), operator == "gt"), ((b - a,), operator == "le")
        return [
            (s, polynomial(int(truth))) for facts, truth in cases for s in self._ways.assume(state, *facts)
        ]

    def greater(self, state: State, a: Polynomial, b: Polynomial) -> _Results:
        if self._ways.holds(state, b - a):
            return [(state, b)]
        return [(state.knowing(a - b), a), *((s, b) for s in self._ways.assume(state, b - a - 1))]

    def _unknown(self, state: State, type_: Scalar) -> tuple[State, Polynomial]:
        state, value = self._ways.unknown(state, type_)
        return state, number(value)

    def _sum(self, state: State, exact: Polynomial, type_: Scalar, span: Span) -> _Results:
        """Of two numbers of the type, so it wraps at most once."""
        if not self._follows_wraps:
            return [self._fitted(state, exact, type_, span)]
        low, high, assume = exact - type_.least, type_.greatest - exact, self._ways.assume
        return [
            *((s, exact) for s in assume(state, low, high)),
            *((s, exact + 2**type_.bits) for s in assume(state, -low - 1)),
            *((s, exact - 2**type_.bits) for s in assume(state, -high - 1)),
        ]

    def _product(self, state: State, a: Polynomial, b: Polynomial, type_: Scalar, span: Span) -> _Results:
        """Twice a number is a sum. Another multiple may wrap any number of times."""
        exact, assume = a * b, self._ways.assume
        if 2 in (a, b):
            return self._sum(state, exact, type_, span)
        if not self._follows_wraps or exact.degree > 1 or _is_hash(exact):
            return [self._fitted(state, exact, type_, span)]
        low, high = exact - type_.least, type_.greatest - exact
        outside = (*assume(state, -low - 1), *assume(state, -high - 1))
        return [*((s, exact) for s in assume(state, low, high)), *(self._unknown(s, type_) for s in outside)]

    def _fitted(self, state: State, exact: Polynomial, type_: Scalar, span: Span) -> tuple[State, Polynomial]:
        """What is too great wraps to something less, and what is too small to something greater."""
        above, below = (self._ways.holds(state, gap) for gap in (exact - type_.least, type_.greatest - exact))
        if above and below:
            return state, exact
        state, result = self._unknown(state, type_)
        self.wrapping[result] = span
        if _is_hash(exact):
            return state, result
        return state.knowing(*[exact - result] * above, *[result - exact] * below), result

    def _divided(
        self, state: State, operator: ir.Operator, a: Polynomial, by: int, type_: Scalar
    ) -> _Results:
        found = []
        for start, sign in self._signs(state, a) if operator in ("div", "mod") else [(state, 1)]:
            start, quotient = self._unknown(start, type_)
            rest = a - by * quotient
            start = start.knowing(sign * rest, by - 1 - sign * rest)
            # These follow for whole numbers, but not for rationals.
            cuts = (sign * quotient, sign * quotient - 1, sign * (a - quotient) - 1)
            start = start.knowing(*[cut for cut in cuts if self._ways.holds(start, cut)])
            found.append((start, quotient if operator.endswith("div") else rest))
        return found

    def _quotient(self, state: State, a: Polynomial, b: Polynomial, type_: Scalar) -> _Results:
        """By a `b` that is not negative, and towards zero."""
        found, least = [], 2 if self._ways.holds(state, b - 2) else 1
        for start, sign in self._signs(state, a):
            start, quotient = self._unknown(start, type_)
            found.append((start.knowing(sign * quotient, sign * (a - least * quotient)), quotient))
        return found

    def _remainder(self, state: State, floors: bool, a: Polynomial, b: Polynomial, type_: Scalar) -> _Results:
        found = []
        for b_sign in (1, -1):
            for nonzero in self._ways.assume(state, b_sign * b - 1):
                for start, sign in [(nonzero, b_sign)] if floors else self._signs(nonzero, a):
                    start, rest = self._unknown(start, type_)
                    start = start.knowing(sign * rest, b_sign * b - 1 - sign * rest)
                    is_smaller = self._ways.holds(start, sign * a)
                    found.append((start.knowing(sign * (a - rest)) if is_smaller else start, rest))
        return found

    def _signs(self, state: State, a: Polynomial) -> list[tuple[State, int]]:
        return [(s, sign) for sign, fact in ((1, a), (-1, -a - 1)) for s in self._ways.assume(state, fact)]

    def _limits(
        self,
        state: State,
        operator: ir.Operator,
        operands: Sequence[Polynomial],
        result: Polynomial,
        type_: Scalar,
    ) -> list[Operand]:
        """What is known of the result of any other operator."""

        def holds(goal: Polynomial) -> bool:
            return self._ways.holds(state, goal)

        match operator, operands:
            case "floor_div", [a, b] if holds(a) and holds(b):
                return [result, a - (2 if holds(b - 2) else 1) * result]
            case "shift_right", [a, _] if holds(a):
                return [result, a - result]
            case "bit_and", _:
                return [fact for a in operands if holds(a) for fact in (result, a - result)]
            case "popcount" | "leading_zeros" | "trailing_zeros", _:
                return [result, type_.bits - result]
        return []


def _is_hash(exact: Polynomial) -> bool:
    return any(abs(c) > _LARGEST_KEPT for c in exact.terms.values())
