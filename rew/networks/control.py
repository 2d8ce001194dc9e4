"""The control program as a C function, which returns at each task that it creates and later goes on from
there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cgen

from rew.emit.c.declarations import Routine, branch, loop, statements, switch, when
from rew.emit.functions.scope import Code, Scope, goto, label
from rew.emit.functions.statements import quote
from rew.emit.functions.tasks import record
from rew.lang.source import Span
from rew.lang.types import I64, U64
from rew.networks.network import (
    TOO_LARGE,
    Choice,
    Counter,
    Formula,
    Input,
    Network,
    Operation,
    Repetition,
    Statement,
    Task,
    misfit,
)

_SYMBOLS = {"div": "/", "mod": "%", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def control(
    network: Network, name: str, scope: Scope, given: str, inputs: Mapping[Input, str]
) -> tuple[str, str]:
    """Defines the struct of its counters and the function. The `inputs` are expressions in `given`, which
    points to a struct of that name."""
    unit = scope.unit
    writer = _Writer(Scope(unit), inputs)
    writer.scope.reserve("control")
    body = writer.block(network.body)
    state, function = unit.names.private(f"{name}_counters"), unit.names.private(f"{name}_control")
    resumptions = [([f"case {n}:"], [goto(f"resume_{n}")]) for n in range(1, writer.pauses + 1)]
    opening = statements(
        f"{state} *at = ({state} *)control",
        f"const {given} *given = (const {given} *)arguments",
        "(void)cx, (void)at, (void)given, (void)counters",
    )
    routine = Routine(
        f"{name}: the control program, up to its next task",
        "rew_status",
        function,
        ["rew_call *cx", "rew_control *control", "const void *arguments", "uint64_t *counters"],
        [
            *opening,
            *(switch("control->resumed", resumptions) if resumptions else []),
            *body,
            cgen.Statement("return rew_pause_control(control, REW_CONTROL_ENDS, 0)"),
        ],
    )
    members = ["rew_control control", *(f"rew_whole {member}" for member in writer.members)]
    unit.helpers += cgen.Line(), record(state, members), routine.definition("static")
    return state, function


@dataclass(slots=True)
class _Writer:
    scope: Scope
    inputs: Mapping[Input, str]
    counters: dict[Counter, str] = field(default_factory=dict)
    members: list[str] = field(default_factory=list)
    pauses: int = 0

    def block(self, body: Sequence[Statement]) -> Code:
        return [line for statement in body for line in self.statement(statement)]

    def statement(self, statement: Statement) -> Code:
        match statement:
            case Task():
                passed = (line for n, each in enumerate(statement.counters) for line in self.passing(n, each))
                pause, resume = self.pause(str(statement.index))
                return [quote(statement.span), *passed, cgen.Statement(pause), resume]
            case Choice(condition, then, otherwise, span):
                ways = self.block(then), self.block(otherwise) or None
                if not _may_overflow(condition):
                    return [branch(self.value(condition), *ways)]
                holds = self.member("holds")
                return [
                    cgen.Assign(holds, self.value(condition)),
                    *self.checked(span, condition),
                    branch(holds, *ways),
                ]
            case Repetition(counter, start, stop, body, span):
                own, end = self.member(counter.name), self.member(f"{counter.name}_end")
                bounds = cgen.Assign(own, self.value(start)), cgen.Assign(end, self.value(stop))
                self.counters[counter] = own
                inside = self.block(body)
                if not any(isinstance(each, Task) for each in body):
                    pause, resume = self.pause("REW_CONTROL_GOES_ON")
                    inside += when("rew_control_is_due(control)", pause), resume
                return [
                    *bounds,
                    *self.checked(span, start, stop),
                    loop("", f"{own} < {end}", f"{own}++", inside),
                ]

    def member(self, hint: str) -> str:
        self.members.append(self.scope.fresh(hint))
        return f"at->{self.members[-1]}"

    def pause(self, task: str) -> tuple[str, cgen.Generable]:
        self.pauses += 1
        return f"return rew_pause_control(control, {task}, {self.pauses})", label(f"resume_{self.pauses}")

    def passing(self, n: int, counter: Counter) -> Code:
        own, type_ = self.counters[counter], counter.type
        fits = f"rew_whole_fits({own}, {type_.bits}, {'true' if type_.least else 'false'})"
        return [
            when(f"!{fits}", self.refusal(counter.span, misfit(counter))),
            cgen.Assign(f"counters[{n}]", f"(uint64_t){own}"),
        ]

    def checked(self, span: Span, *formulas: Formula) -> Code:
        return [when("control->overflowed", self.refusal(span, TOO_LARGE))] * any(
            map(_may_overflow, formulas)
        )

    def refusal(self, span: Span, message: str) -> str:
        return f"return rew_raise(cx, {self.scope.unit.sites.address(span, message)}, REW_BAD_INPUT)"

    def value(self, formula: Formula) -> str:
        match formula:
            case int() if _may_overflow(formula):
                return self.value(Operation("add", (formula // 2, formula - formula // 2)))
            case int():
                return str(formula) if formula >= 0 else f"({formula})"
            case Counter():
                return self.counters[formula]
            case Input():
                own = self.inputs[formula]
                return f"rew_whole_unsigned(control, {own})" if formula.type == U64 else f"(rew_whole){own}"
            case Operation("div", (dividend, -1)):
                return self.value(Operation("neg", (dividend,)))
            case Operation("mod", (dividend, -1)):
                return self.value(Operation("mod", (dividend, 1)))
        operands = [self.value(operand) for operand in formula.operands]
        match formula.operator:
            case "if":
                return "({} ? {} : {})".format(*operands)
            case "not":
                return f"(!{operands[0]})"
            case "div" | "mod" as name:
                return f"({f' {_SYMBOLS[name]} '.join(operands)})"
            case name if name in _SYMBOLS:
                return f"(rew_whole_order({', '.join(operands)}) {_SYMBOLS[name]} 0)"
            case "min" | "max" as name:
                return f"rew_whole_{name}({', '.join(operands)})"
            case name:
                return f"rew_whole_{name}(control, {', '.join(operands)})"


def _may_overflow(formula: Formula) -> bool:
    match formula:
        case int():
            return not I64.least < formula <= I64.greatest
        case Input():
            return formula.type == U64
        case Operation("add" | "sub" | "mul" | "neg" | "abs") | Operation("div", (_, -1)):
            return True
        case Operation(_, operands):
            return any(map(_may_overflow, operands))
    return False
