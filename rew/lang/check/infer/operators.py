"""The types of operators, built-in functions and casts."""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang import syntax
from rew.lang.check.built_ins import ARRAY_OPERATORS, BUILT_IN_FUNCTIONS, SHIFTS, Role, Signature
from rew.lang.check.infer.context import Context
from rew.lang.check.infer.results import cast_hint, shown
from rew.lang.check.types.generics import TypeVariable
from rew.lang.check.unify import (
    ARRAYS,
    INVALID,
    Kind,
    Open,
    Unknown,
    known,
    unify,
)
from rew.lang.numbers import fitted
from rew.lang.spelling import either
from rew.lang.types import BOOL, BUILT_IN_TYPES, F64, I64, PTR, Scalar

_PLURALS = {"number": "numbers", "integer": "integers", "float": "floats"}


class Operators:
    def __init__(self, cx: Context) -> None:
        self._results, self._check, self._infer = cx.results, cx.check, cx.infer
        self._is_generic = bool(cx.symbol.types)

    def apply(self, operator: str, symbol: str, operands: Sequence[syntax.Expression]) -> Open:
        first, rest = operands[0], operands[1:]
        match operator:
            case "and" | "or" | "not":
                for operand in operands:
                    self._check(operand, BOOL)
                return BOOL
            case "eq" | "ne":
                self._equality(first, rest[0], symbol)
                return BOOL
            case "cast":
                return self.cast(first, BUILT_IN_TYPES[symbol])
            case "real":
                return self._results.real(self.numeric(first, "number", symbol))
            case "lt" | "le" | "gt" | "ge":
                self._ordering(first, rest[0], symbol)
                return BOOL
            case "rank":
                self._results.ordered.append(rest[0])
        if signature := ARRAY_OPERATORS.get(operator):
            return self._on_array(signature, symbol, operands)
        built_in = BUILT_IN_FUNCTIONS.get(operator)
        type_ = self.numeric(first, built_in.kind if built_in else "number", symbol)
        errors = self._results.errors
        for operand in rest:
            if operator in SHIFTS:
                self.numeric(operand, "integer", symbol)
            else:
                self._check(operand, type_)
        # If the operands disagree, there is no saying which of their types the result should have.
        return type_ if self._results.errors == errors else INVALID

    def _on_array(self, signature: Signature, symbol: str, operands: Sequence[syntax.Expression]) -> Open:
        element = self.element(operands[0])
        if signature.result == "array" and isinstance(known(self._results.types[operands[0]]), TypeVariable):
            self._results.resizes = True
        array = INVALID if element is INVALID else self._results.types[operands[0]]
        types: dict[Role, Open] = {"array": array, "element": element, "index": I64}
        for operand, role in zip(operands[1:], signature.operands[1:], strict=True):
            if role == "index":
                self.numeric(operand, "integer", symbol)
            else:
                self._check(operand, types[role])
        return types[signature.result]

    def _ordering(self, left: syntax.Expression, right: syntax.Expression, symbol: str) -> None:
        type_ = self._results.as_number(left, self._infer(left))
        if type_ in (BOOL, PTR):
            message = (
                f"`{symbol}` takes numbers, tuples, arrays and variants, not `{shown(type_, left.span)}`"
            )
            self._results.error(message, left.span)
            type_ = INVALID
        elif not isinstance(type_, Scalar):
            self._results.ordered.append(left)
        self._check(right, type_)

    def _equality(self, left: syntax.Expression, right: syntax.Expression, symbol: str) -> None:
        results, type_ = self._results, self._infer(left)
        if symbol == "is":  # Python's, by which no member of an enum is its number.
            if not unify(other := self._infer(right), type_):
                hint = "compare a number with `==`" if isinstance(type_, Scalar) else None
                message = f"expected `{shown(type_, right.span)}`, found `{shown(other, right.span)}`"
                results.error(message, right.span, hint)
        elif not results.is_numbered(type_) or isinstance(right, syntax.Absent):
            self._check(right, type_)
        elif (other := self._infer(right)) is not type_:
            results.expect(right, other, results.as_number(left, type_))

    def cast(self, operand: syntax.Expression, target: Scalar) -> Scalar:
        """A literal that fits takes the target's type, as `u64(0xffffffffffffffff)` must."""
        is_number = isinstance(operand, syntax.Constant) and not isinstance(operand.value, bool)
        if isinstance(operand, syntax.Constant) and is_number and fitted(operand.value, target) is not None:
            self._check(operand, target)
        else:
            self._results.as_number(operand, self._infer(operand))
            self._results.cast_operands.append(operand)
        return target

    def numeric(self, node: syntax.Expression, kind: Kind, symbol: str) -> Open:
        type_ = self._results.as_number(node, self._infer(node))
        if unify(type_, Unknown(kind)):
            return type_
        hint = cast_hint(type_, F64 if kind == "float" else I64, node.span)
        if isinstance(type_, ARRAYS):
            hint = "a comprehension applies it to each element"
            if symbol == "+":
                python = "a type variable cannot stand for a sequence here" if self._is_generic else hint
                hint = either(node.span, rew="arrays and strings are joined by `++`", python=python)
        message = f"`{symbol}` takes {_PLURALS[kind]}, not `{shown(type_, node.span)}`"
        self._results.error(message, node.span, hint)
        return INVALID

    def element(self, node: syntax.Expression, hint: str | None = None) -> Open:
        """Whether a type variable is an array is checked in each instance."""
        found = self._infer(node)
        if found is INVALID or isinstance(found, TypeVariable):
            return INVALID
        if element := self._results.element_of(node, found):
            return element
        self._results.error(f"expected an array, found `{shown(found, node.span)}`", node.span, hint)
        return INVALID
