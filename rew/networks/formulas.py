"""The bounds and conditions of a control program, from typed expressions to formulas."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast, get_args

from rew.lang import program as ir
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import DivideByZero
from rew.lang.interpret.arithmetic import compute
from rew.lang.types import BOOL, I64, Scalar, Type
from rew.networks.network import Counter, Formula, Input, Operation, Operator
from rew.networks.order import value_of

_HINT = (
    "it has integer and `bool` parameters, their lengths, counters and constants, "
    "with `+ - *`, `min`, `max`, `abs`, comparisons, and `/` and `%` by constants"
)


@dataclass(slots=True)
class Formulas:
    """`inputs` gains each parameter that a formula mentions."""

    definitions: Mapping[str, ir.Function]
    parameters: tuple[ir.Variable, ...]
    report: list[Diagnostic]
    counters: dict[ir.Variable, Counter] = field(default_factory=dict)
    inputs: dict[int, Input] = field(default_factory=dict)
    _constants: dict[str, int | None] = field(default_factory=dict)

    def of(self, node: ir.Expression) -> Formula:
        match node:
            case _ if not _is_whole(node.type):
                pass
            case ir.Constant():
                return int(node.value)
            case ir.Use(variable=variable) if variable in self.counters:
                return self.counters[variable]
            case ir.Use(variable=variable) if variable in self.parameters:
                return self._input(variable, variable.name, cast(Scalar, node.type), is_length=False)
            case ir.Primitive(operator="len", operands=(array,)):
                return self.length(array)
            case ir.Primitive(operator="cast", operands=(operand,)) if _is_whole(operand.type):
                return self._cast(node, operand)
            case ir.Primitive(operator="div" | "mod" as operator, operands=(left, right)):
                return Operation(operator, (self.of(left), self._divisor(right)))
            case ir.Primitive(operator=name, operands=operands) if name in get_args(Operator) and _is_whole(
                operands[0].type
            ):
                return Operation(cast(Operator, name), tuple([self.of(each) for each in operands]))
            case ir.If():
                return Operation("if", (self.of(node.condition), self.of(node.then), self.of(node.otherwise)))
            case ir.Call(arguments=()) if (value := self._constant(node)) is not None:
                return value
        return self._refuse(node, f"a control program cannot depend on `{node.span.excerpt}`", _HINT)

    def length(self, array: ir.Expression) -> Formula:
        match array:
            case ir.Use(variable=variable) if variable in self.parameters:
                return self._input(variable, f"len({variable.name})", I64, is_length=True)
            case ir.Call(arguments=()) if isinstance(
                body := self.definitions[array.function].body, ir.ArrayOf
            ):
                return len(body.items)
        return self._refuse(
            array, f"a control program cannot depend on the length of `{array.span.excerpt}`", _HINT
        )

    def _input(self, variable: ir.Variable, name: str, type_: Scalar, is_length: bool) -> Input:
        position = self.parameters.index(variable)
        return self.inputs.setdefault(position, Input(name, type_, position, is_length))

    def _cast(self, node: ir.Expression, operand: ir.Expression) -> Formula:
        """It keeps the value, so it may not be one that would wrap in a function."""
        formula, old, new = self.of(operand), cast(Scalar, operand.type), cast(Scalar, node.type)
        value = _closed(formula)
        least, greatest = (0, 1) if old == BOOL else (old.least, old.greatest)
        if all(
            new.least <= end <= new.greatest for end in ((least, greatest) if value is None else (value,))
        ):
            return formula
        hint = "nothing wraps in a control program, so cast the narrower operand instead"
        return self._refuse(node, f"`{new}` cannot hold every `{old}`", hint)

    def _divisor(self, node: ir.Expression) -> int:
        errors = len(self.report)
        if (value := _closed(self.of(node))) or len(self.report) > errors:
            return value or 1
        if value is None:
            return self._refuse(node, "a control program divides only by a constant")
        return self._refuse(node, "this divisor is zero")

    def _constant(self, node: ir.Expression) -> int | None:
        """A constant has the value that it has everywhere else, so its own arithmetic does wrap."""
        match node:
            case ir.Constant() if _is_whole(node.type):
                return int(node.value)
            case ir.Call(function=name, arguments=()):
                if name not in self._constants:
                    self._constants[name] = None
                    self._constants[name] = self._constant(self.definitions[name].body)
                return self._constants[name]
            case ir.Primitive(type=Scalar() as type_) if _is_whole(type_):
                values = [value for each in node.operands if (value := self._constant(each)) is not None]
                try:
                    known = len(values) == len(node.operands)
                    return int(compute(node.operator, type_, *values)) if known else None
                except DivideByZero:
                    return None
        return None

    def _refuse(self, node: ir.Expression, message: str, hint: str | None = None) -> int:
        self.report.append(Diagnostic(message, node.span, hint))
        return 1


def _is_whole(type_: Type) -> bool:
    return isinstance(type_, Scalar) and (type_.is_integer or type_ == BOOL)


def _closed(formula: Formula) -> int | None:
    """Its value, if it mentions no variable and has one."""
    try:
        return value_of(formula, {})
    except (KeyError, OverflowError):
        return None
