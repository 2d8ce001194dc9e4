"""Plan expressions and arguments as C."""

from __future__ import annotations

from dataclasses import dataclass

from rew.deps.optimise.branchless import eager
from rew.emit.c.literals import literal
from rew.emit.c.names import c_type
from rew.emit.functions.scope import Code, Scope
from rew.emit.layouts.arrays.located import Locator
from rew.emit.layouts.arrays.steps import Arrays
from rew.emit.layouts.bfs.layout import BreadthFirst
from rew.emit.layouts.counted.layout import Counted
from rew.emit.layouts.layout import Layout, Passing
from rew.emit.layouts.linked import Linked
from rew.emit.layouts.planar import Planar
from rew.lang.program import Extern, Number
from rew.lang.types import BOOL
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import capacity
from rew.paths.plan.ir import Argument, Expr, Lit, Op, Root
from rew.paths.trees import Inline

LAYOUTS: dict[str, type[Layout]] = {"bfs": BreadthFirst, "linked": Linked, "counted": Counted}

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
FLOAT_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
BOOL_OPERATORS = {"bit_and": "&", "bit_or": "|"}


def _rounds(operation: Op) -> bool:
    """Whether C may work it out in a wider type than it has. That goes for a float literal too."""
    literals = (operand for operand in operation.operands if isinstance(operand, Lit))
    return operation.type.kind == "float" or any(each.type.kind == "float" for each in literals)


@dataclass(frozen=True, slots=True)
class Printer:
    scope: Scope

    def layout(self, root: Root) -> Layout:
        return LAYOUTS[(root.store.pool or root.store).layout](self.scope, self.value, self.layout)

    @property
    def locator(self) -> Locator:
        return Locator(self.scope, self.operand, self.layout)

    @property
    def arrays(self) -> Arrays:
        return Arrays(self.scope, self.locator)

    def value(self, expression: Expr) -> str:
        if isinstance(expression, (plan.Var, Lit)):
            return self.operand(expression)
        return self.infix(expression) or self.primary(expression)

    def infix(self, expression: Expr) -> str | None:
        """The C for an expression that needs brackets inside another."""
        if isinstance(expression, Op) and _rounds(expression):
            self.scope.unit.rounds_floats = True
        match expression:
            case Op("eq" | "ne" as sign, _, (plan.Tag() as tag, Lit(value=n))) if test := self.has_tag(
                tag, n
            ):
                return test if sign == "eq" else f"!({test})"
            case Op(operator, type_, (left, right)) if type_ == BOOL and operator in BOOL_OPERATORS:
                cast = "" if plan.Var in (type(left), type(right)) else "(int)"  # Or Clang suspects a slip.
                return f"{cast}{self.operand(left)} {BOOL_OPERATORS[operator]} {self.operand(right)}"
            case Op(operator, type_, (left, right)):
                own = FLOAT_OPERATORS if type_.kind == "float" else {}
                if type_.kind == "float" and operator in ("mul", "div"):
                    self.scope.unit.multiplies_floats = True
                symbol = COMPARISONS.get(operator) or own.get(operator)
                return symbol and f"{self.operand(left)} {symbol} {self.operand(right)}"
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
                return self.layout(place.root).tag(expression)
            case plan.Load(place, plane):
                return self.layout(place.root).field(place, plane)
            case plan.Address(place):
                return self.layout(place.root).address(expression)
            case plan.Length(array):
                return f"(int64_t){self.locator.locate(array).length}"
            case plan.Element(array, index, offset, type_):
                return self.locator.locate(array).scalar(self.operand(index), offset, type_)
            case plan.Rank(array, key):
                found, most = self.locator.locate(array), capacity(array) or "SIZE_MAX"
                return f"rew_rank_{key.type.name}({found.data}, {found.length}, {most}, {self.value(key)})"
            case plan.First(array):
                return f"(void *){self.locator.locate(array).data}"
            case plan.IdleThreads():
                return "REW_IDLE_THREADS(cx)"
            case Op("not", _, (inner,)):
                return f"(!{self.operand(inner)})"
            case Op("neg", type_, (inner,)) if type_.kind == "float":
                return f"-({self.value(inner)})"
            case Op("cast", type_, (inner,)) if type_.is_integer and inner.type.kind == "float":
                return f"rew_saturate_{type_.name}({self.value(inner)})"
            case Op("cast", type_, (inner,)):
                inner = eager(inner) if inner.type == BOOL else inner
                return f"({c_type(type_)}){self.operand(inner)}"
            case Op("min" | "max" as operator, type_, (a, b)) if (
                type_.kind == "float" and self.scope.vectorised
            ):
                return f"rew_lane_{operator}_{type_.name}({self.value(a)}, {self.value(b)})"
            case Op(operator, type_, operands):
                return (
                    f"rew_{operator}_{type_.name}({', '.join([self.value(operand) for operand in operands])})"
                )
        raise AssertionError(f"{expression} is always infix")

    def has_tag(self, tag: plan.Tag, value: Number) -> str | None:
        return self.layout(tag.place.root).has_tag(tag, int(value))

    def argument(self, argument: Argument, passing: Passing = "read") -> tuple[str, ...]:
        """The C values that an argument comes to."""
        match argument:
            case plan.Window(array):
                return self.locator.locate(array).window
            case plan.Place(Root(store=ArrayStore()) as root):
                return self.scope.bound[root]
            case plan.Place(_, (*_, Inline() as inline)):
                return self.locator.at(argument, inline.type).owned
            case plan.Place(root) | plan.Child(plan.Place(root)):
                return self.layout(root).argument(argument, passing)
            case plan.Handle():
                return self.scope.bound[argument]
            case Extern():
                return self.scope.unit.names.extern(argument), "NULL"
            case _:
                return (self.value(argument),)

    def passed(
        self, call: plan.Call, jump: bool = False, handing: Passing = "handed"
    ) -> list[tuple[str, ...]]:
        """Each argument and each place to build in. A jump leaves no scratch behind to be emptied."""
        version, handed = call.version, call.version.handed
        ways: list[Passing] = [
            ("read" if jump else handing) if n in handed else "written" if owned else "read"
            for n, (_, owned) in enumerate(version.trees)
        ]
        passing = iter(ways)
        given = (
            self.argument(a, next(passing)) if traverse.place_of(a) else self.argument(a)
            for a in call.arguments
        )
        return [*given, *(self.argument(place, "written") for place in call.built)]

    def arguments(self, call: plan.Call, jump: bool = False) -> list[str]:
        return [value for values in self.passed(call, jump) for value in values]

    def holding(self, procedure: plan.Procedure) -> Code:
        """From here on, a fault closes the scratch trees that the procedure was handed."""
        return [line for root in procedure.handed for line in self.counted().held(root)]

    def counted(self) -> Counted:
        return Counted(self.scope, self.value, self.layout)

    def planar(self, root: Root) -> Planar:
        layout = self.layout(root)
        assert isinstance(layout, Planar)
        return layout
