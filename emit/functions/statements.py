"""The blocks of a plan as C statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from textwrap import dedent

import cgen

from rew.emit.c.declarations import branch
from rew.emit.c.names import comment
from rew.emit.functions.expressions import Printer, literal
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.tasks import fork
from rew.lang.source import Span
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Fault, Root, Var
from rew.paths.plan.regions import Region, meet


def _status(fault: Fault) -> str:
    return "REW_" + fault.upper().replace("-", "_")


def label(name: str) -> cgen.Generable:
    return cgen.Line(f"{name}:;")


def goto(name: str) -> cgen.Generable:
    return cgen.Statement(f"goto {name}")


def poll(scope: Scope) -> cgen.Generable:
    return branch("REW_POLL(cx)", scope.fault("REW_BAD_INPUT"))


def quote(span: Span) -> cgen.Generable:
    lines = dedent(" " * (span.column - 1) + span.text).split("\n")
    shown = [line if len(line) <= 200 else f"{line[:200]} ..." for line in lines[:3]]
    return comment("\n".join(shown) + " ..." * (len(lines) > 3))


def switch(subject: str, cases: Iterable[tuple[Sequence[str], Code]]) -> cgen.Generable:
    """No case may fall through."""
    body: Code = []
    for heads, code in cases:
        if len(code) == 1 and isinstance(code[0], cgen.Statement):
            body += *map(cgen.Line, heads[:-1]), cgen.Line(f"{heads[-1]} {code[0]}")
        else:
            body += *map(cgen.Line, heads), cgen.Block(code)
    return cgen.Collection([cgen.Line(f"switch ({subject})"), cgen.Block(body)])


@dataclass(frozen=True, slots=True)
class Exits:
    """How the function being written returns, jumps and sweeps, and what it does `instead` of a block."""

    finish: Callable[[Scope, Sequence[str]], Code]
    again: Callable[[Scope, plan.TailCall], Code] | None = None
    sweep: Callable[[Scope, plan.Sweep], Code] | None = None
    instead: Callable[[Scope, Block], Code | None] = lambda *_: None
    prefetches: bool = True


@dataclass(frozen=True, slots=True)
class _Yielding:
    variables: tuple[str, ...]
    label: str
    adjacent: bool  # control reaches the label by itself


@dataclass(frozen=True, slots=True)
class _Worklist:
    name: str
    cursor: str
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Writer:
    scope: Scope
    exits: Exits
    serial: Iterator[int] = field(default_factory=lambda: count(1))
    labels: dict[plan.Label, str] = field(default_factory=dict)
    yielding: _Yielding | None = None
    work: _Worklist | None = None

    @property
    def printer(self) -> Printer:
        return Printer(self.scope)

    def within(self, scope: Scope) -> Writer:
        return replace(self, scope=scope)

    def inner(self, block: Block, adjacent: bool = False) -> Code:
        yielding = self.yielding and replace(self.yielding, adjacent=adjacent and self.yielding.adjacent)
        return replace(self, scope=self.scope.inner(), yielding=yielding).block(block)

    def block(self, block: Block) -> Code:
        if other := self.exits.instead(self.scope, block):
            return other
        code: Code = []
        for step in block.steps:
            code += self.step(step)
            if self.scope.slots and isinstance(
                step, Call | plan.Rearrange | plan.Fork | plan.Close | plan.ValueBlock
            ):
                written = self.scope.unit.model.of(step).writes
                self.scope.slots = {
                    p: n for p, n in self.scope.slots.items() if not meet([Region(p, False)], written)
                }
        if isinstance(block.end, plan.Switch) and isinstance(tag := block.end.subject, plan.Tag):
            code += self.printer.layout(tag.place.root).find(tag.place)
        return code + self.end(block.end)

    def zeroed(self, variables: Iterable[Var]) -> Code:
        return [cgen.Assign(self.scope.declare(variable)[0], "0") for variable in variables]

    def step(self, step: plan.Step) -> Code:
        scope, printer = self.scope, self.printer
        match step:
            case plan.ClauseStart(clauses, names):
                scope.hints.update(names)
                return [quote(clauses[-1])]
            case plan.Let(variable, value):
                text = printer.value(value)
                return [cgen.Assign(scope.declare(variable)[0], text)]
            case plan.Check(condition, fault):
                return [
                    branch(
                        f"REW_UNLIKELY({printer.value(traverse.negate(condition))})",
                        scope.fault(_status(fault)),
                    )
                ]
            case plan.Count():
                return [scope.attempt("rew_count_step(cx)")]
            case Call():
                return self.zeroed(step.results) + self.call(step)
            case plan.Fork(calls):
                return self.zeroed(traverse.defined(step)) + fork(printer, calls)
            case plan.CallExternal(callee, arguments, result):
                function, context = printer.argument(callee)
                text = f"{function}({', '.join([*map(printer.value, arguments), context])})"
                return [
                    cgen.Assign(scope.declare(result)[0], text),
                    branch("REW_STOPPED(cx)", scope.fault("REW_BAD_INPUT")),
                ]
            case plan.Compare(left, right, equal):
                sides = ", ".join([*printer.argument(left), *printer.argument(right)])
                return [
                    *self.zeroed([equal]),
                    scope.attempt(f"rew_equal(cx, {sides}, &{printer.value(equal)})"),
                ]
            case plan.Rearrange(root):
                touched = [root, *(take.source.root for take in step.takes)]
                wrote = [cgen.Assign("cx->wrote", "true")] if any(r.kind == "owned" for r in touched) else []
                return [*self.rearrange(step), *wrote]
            case plan.Open(root):
                return [comment(f"Scratch for {step.reason}."), *printer.layout(root).open(step)]
            case plan.Close(root):
                return [cgen.Statement(scope.cleanups.pop(root))]
            case plan.Borrow(root, tree, position):
                values = f"(const rew_tree *){printer.operand(tree)}", printer.value(position)
                return list(map(cgen.Assign, scope.declare(root), values))
            case plan.ValueBlock(variables, block):
                declared, done = self.zeroed(variables), f"joined_{next(self.serial)}"
                inside = replace(self, yielding=_Yielding(tuple(map(printer.value, variables)), done, True))
                code = [*declared, cgen.Block(inside.inner(block, adjacent=True)), label(done)]
                for root in traverse.closed(block):
                    scope.cleanups.pop(root, None)
                return code
            case plan.Prefetch(root, planes):
                return printer.layout(root).prefetch_below(root, planes) if self.exits.prefetches else []
            case plan.Push(place, kind):
                assert self.work
                return [
                    scope.attempt(
                        f"rew_worklist_push(&{self.work.name}, {printer.argument(place)[1]}, {kind})"
                    )
                ]

    def rearrange(self, rearrange: plan.Rearrange) -> Code:
        """A scratch tree that replaces a whole tree can hand over its memory instead of being copied."""
        top = plan.Place(rearrange.root)
        match rearrange.takes:
            case (plan.Take(plan.Place(Root(kind="scratch") as source, ()), ()),) if (
                source.store is top.root.store
            ):
                operands = ", ".join([*self.printer.argument(top), *self.scope.bound[source]])
                copying = Printer(self.scope.inner()).layout(top.root).rearrange(rearrange)
                return [branch(f"!rew_adopt({operands})", copying)]
        return self.printer.layout(top.root).rearrange(rearrange)

    def call(self, call: Call) -> Code:
        scope, printer = self.scope, self.printer
        arguments = [
            "cx",
            *printer.arguments(call),
            *(f"&{printer.value(result)}" for result in call.results),
        ]
        text = f"{scope.unit.procedures[call.version]}({', '.join(arguments)})"
        if {region.place.root.kind for region in scope.unit.model.of(call).writes} != {"scratch"}:
            return [scope.attempt(text)]
        # Writing to scratch does not make the caller's tree partial.
        wrote = scope.fresh("wrote")
        restore = cgen.Assign("cx->wrote", wrote)
        return [cgen.Assign(f"bool {wrote}", "cx->wrote"), scope.attempt(text, [restore]), restore]

    def end(self, end: plan.End) -> Code:
        scope, printer = self.scope, self.printer
        match end:
            case plan.If(condition, then, otherwise):
                return self.choice(printer.value(condition), then, otherwise)
            case plan.Switch(subject, (plan.Branch((value,), names, then),), otherwise):
                test = printer.value(traverse.equals(subject, plan.Lit(subject.type, value)))
                return self.choice(test + "".join(f" /* {name} */" for name in names), then, otherwise)
            case plan.Switch(subject, branches, default):
                cases = [(list(_heads(subject, each)), self.inner(each.block)) for each in branches]
                return [switch(printer.value(subject), [*cases, (["default:"], self.inner(default))])]
            case plan.JoinPoints(first, others):
                self.labels.update((name, f"state_{next(self.serial)}") for name, _ in others)
                code: Code = [cgen.Block(self.inner(first))]
                for name, block in others:
                    code += label(self.labels[name]), cgen.Block(self.inner(block))
                return code
            case plan.Jump(name):
                return [goto(self.labels[name])]
            case plan.Yield(values):
                assert self.yielding
                stores = map(cgen.Assign, self.yielding.variables, map(printer.value, values))
                return [*stores, *([] if self.yielding.adjacent else [goto(self.yielding.label)])]
            case plan.Return(values):
                return self.exits.finish(scope, list(map(printer.value, values)))
            case plan.Fail(fault):
                return scope.fault(_status(fault))
            case plan.TailCall():
                assert self.exits.again
                return self.exits.again(scope, end)
            case plan.Sweep():
                assert self.exits.sweep
                return self.exits.sweep(scope, end)
            case plan.Worklist(start, cursor, kinds):
                return self.worklist(start, cursor, kinds)
            case plan.NextItem(place, kind):
                assert self.work
                step = [cgen.Assign(self.work.cursor, printer.argument(place)[1])] if place.path else []
                return [*step, goto(self.work.labels[kind])]

    def choice(self, condition: str, then: Block, otherwise: Block) -> Code:
        taken = self.inner(then, adjacent=True)
        if self.yielding and self.yielding.adjacent:
            return [branch(condition, taken, self.inner(otherwise, adjacent=True))]
        return [branch(condition, taken), *self.block(otherwise)]

    def worklist(self, start: Root, cursor: Root, kinds: tuple[Block, ...]) -> Code:
        scope = self.scope
        names = *(f"visit_{n}" for n in range(len(kinds) - 1)), "attempt"
        work = _Worklist(scope.fresh("worklist"), scope.fresh(cursor.name), names)
        scope.bound[cursor] = scope.tree(start), work.cursor
        outcome = scope.fresh("outcome")
        code: Code = [
            cgen.Assign(f"rew_pos {work.cursor}", scope.bound[start][1]),
            cgen.Assign(f"rew_status {outcome}", "REW_OK"),
            cgen.Statement(f"rew_stack {work.name}"),
            cgen.Statement(f"rew_stack_open(&{work.name}, cx->origin)"),
        ]
        stopping = scope.leaving(outcome, "stop")
        inside = replace(self, scope=stopping, work=work, yielding=_Yielding((), "next_item", False))
        for name, block in zip(names, kinds, strict=True):
            code += label(name), cgen.Block(inside.inner(block))
        cases = [([f"case {n}:"], [goto(name)]) for n, name in enumerate(names)]
        code += (
            label("next_item"),
            switch(f"rew_worklist_pop(&{work.name}, &{work.cursor})", cases),
        )
        return [
            *code,
            label("stop"),
            cgen.Statement(f"rew_stack_close(&{work.name})"),
            *scope.leave(outcome),
        ]


def _heads(subject: plan.Expr, case: plan.Branch) -> Iterator[str]:
    for n, value in enumerate(case.values):
        name = f" /* {case.names[n]} */" if case.names else ""
        yield f"case {literal(plan.Lit(subject.type, value))}:{name}"
