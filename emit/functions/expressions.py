"""Plan expressions and arguments as C."""

from __future__ import annotations

import math
from dataclasses import dataclass

from rew.emit.c.names import c_type
from rew.emit.functions.scope import Scope
from rew.emit.layouts.bfs.layout import BreadthFirst
from rew.emit.layouts.layout import Layout
from rew.emit.layouts.linked import Linked
from rew.lang.program import Extern
from rew.lang.types import BOOL, F32, I64, PTR
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Argument, Expr, Lit, Op, Root

LAYOUTS: dict[str, type[Layout]] = {"bfs": BreadthFirst, "linked": Linked}

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
FLOAT_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
BOOL_OPERATORS = {"bit_and": "&", "bit_or": "|"}


def literal(constant: Lit) -> str:
    type_, value = constant.type, constant.value
    if type_.kind == "float":
        if math.isfinite(value):
            return constant.spelling + "f" * (type_ == F32)
        return f"{'-' * (value < 0)}({c_type(type_)}){'NAN' if math.isnan(value) else 'INFINITY'}"
    if type_ == BOOL:
        return "true" if value else "false"
    if type_.kind == "ptr":
        return f"(void *)UINT64_C({value})"
    if type_ == I64 and value == I64.least:
        return "INT64_MIN"
    if type_.kind == "unsigned" and type_.bits >= 32:
        return f"{int(value)}u"
    return str(int(value))


def _rounds(operation: Op) -> bool:
    """Whether C may work it out in a wider type than it has. That goes for a float literal too."""
    literals = (operand for operand in operation.operands if isinstance(operand, Lit))
    return operation.type.kind == "float" or any(each.type.kind == "float" for each in literals)


@dataclass(frozen=True, slots=True)
class Printer:
    scope: Scope

    def layout(self, root: Root) -> Layout:
        return LAYOUTS[root.store.layout](self.scope, self.value, self.layout)

    def value(self, expression: Expr) -> str:
        if isinstance(expression, (plan.Var, Lit)):
            return self.operand(expression)
        return self.infix(expression) or self.primary(expression)

    def infix(self, expression: Expr) -> str | None:
        """The C for an expression that needs brackets inside another."""
        if isinstance(expression, Op) and _rounds(expression):
            self.scope.unit.rounds_floats = True
        match expression:
            case Op("eq" | "ne", _, (plan.Tag(), Lit(value=0))):
                return None
            case Op(operator, type_, (left, right)):
                own = FLOAT_OPERATORS if type_.kind == "float" else BOOL_OPERATORS if type_ == BOOL else {}
                if type_.kind == "float" and operator in ("mul", "div"):
                    self.scope.unit.multiplies_floats = True
                sign = COMPARISONS.get(operator) or own.get(operator)
                return sign and f"{self.operand(left)} {sign} {self.operand(right)}"
            case plan.Select(condition, then, plan.FALSE):
                return f"{self.operand(condition)} && {self.operand(then)}"
            case plan.Select(condition, plan.TRUE, otherwise):
                return f"{self.operand(condition)} || {self.operand(otherwise)}"
            case plan.Select(condition, then, otherwise):
                return f"{self.operand(condition)} ? {self.operand(then)} : {self.operand(otherwise)}"
        return None

    def operand(self, expression: Expr) -> str:
        if isinstance(expression, plan.Var):
            return self.scope.bound[expression][0]
        if isinstance(expression, Lit):
            return literal(expression)
        return f"({text})" if (text := self.infix(expression)) else self.primary(expression)

    def primary(self, expression: Expr) -> str:
        match expression:
            case plan.Tag(place):
                return self.layout(place.root).tag(place)
            case plan.Load(place, plane):
                return f"{self.scope.plane(place.root, plane)}[{self.layout(place.root).slot(place)}]"
            case plan.Address(place, type_):
                tree, position = self.argument(place)
                return f"(void *){tree}" if type_ == PTR else f"({position})"
            case plan.Length(array):
                return f"(int64_t){self.scope.bound[array][1]}"
            case plan.Element(array, index):
                return f"{self.scope.bound[array][0]}[(size_t){self.operand(index)}]"
            case plan.IdleThreads():
                return "REW_IDLE_THREADS(cx)"
            case Op("eq", _, (plan.Tag(place), _)):
                return f"({self.layout(place.root).is_blank(place)})"
            case Op("ne"):
                return f"(!{self.operand(traverse.negate(expression))})"
            case Op("not", _, (inner,)):
                return f"(!{self.operand(inner)})"
            case Op("neg", type_, (inner,)) if type_.kind == "float":
                return f"-({self.value(inner)})"
            case Op("cast", type_, (inner,)) if type_.is_integer and inner.type.kind == "float":
                return f"rew_saturate_{type_.name}({self.value(inner)})"
            case Op("cast", type_, (inner,)):
                return f"({c_type(type_)}){self.operand(inner)}"
            case Op(operator, type_, operands):
                return (
                    f"rew_{operator}_{type_.name}({', '.join([self.value(operand) for operand in operands])})"
                )
        raise AssertionError(f"{expression} is always infix")

    def argument(self, argument: Argument) -> tuple[str, ...]:
        """The one or two C values that an argument comes to."""
        match argument:
            case plan.Place(root):
                return self.scope.tree(root), self.layout(root).position(argument)
            case plan.Child(parent, index):
                return self.scope.tree(parent.root), self.layout(parent.root).child(
                    parent, self.operand(index)
                )
            case plan.Handle():
                return self.scope.bound[argument]
            case Extern():
                return self.scope.unit.names.extern(argument), "NULL"
            case _:
                return (self.value(argument),)

    def arguments(self, call: plan.Call) -> list[str]:
        return [value for argument in (*call.arguments, *call.built) for value in self.argument(argument)]
