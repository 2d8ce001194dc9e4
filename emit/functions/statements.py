"""The blocks of a plan as C statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import cgen

from rew.emit.c.declarations import branch
from rew.emit.c.names import comment
from rew.emit.functions.expressions import Printer, literal
from rew.emit.functions.heading import poll
from rew.emit.functions.rows import Rows
from rew.emit.functions.scope import Code, Scope, Scratch, goto, label
from rew.emit.functions.tasks import fork
from rew.lang.source import Span
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Fault, Root, Var
from rew.paths.plan.regions import meet, regions

# Deeper code is not indented further, or its text would grow with the square of its length.
DEEPEST_INDENT = 16

_Writing = Call | plan.Rearrange | plan.Fork | plan.Close | plan.ValueBlock


def quote(span: Span) -> cgen.Generable:
    lines = span.text.split("\n", 3)
    rest = [line for line in lines[1:3] if line.strip()]
    margin = min([span.column - 1, *(len(line) - len(line.lstrip()) for line in rest)])
    shown = [lines[0], *(line[margin:] for line in rest)]
    cut = [line if len(line) <= 200 else f"{line[:200]} ..." for line in shown]
    return comment("\n".join(cut) + " ..." * (len(lines) > 3))


def switch(
    subject: str,
    cases: Iterable[tuple[Sequence[str], Code]],
    braced: Callable[[Code], Code] = lambda code: [cgen.Block(code)],
) -> Code:
    """No case may fall through."""
    body: Code = []
    for heads, code in cases:
        if len(code) == 1 and isinstance(code[0], cgen.Statement):
            body += *map(cgen.Line, heads[:-1]), cgen.Line(f"{heads[-1]} {code[0]}")
        else:
            body += *map(cgen.Line, heads), *braced(code)
    return [cgen.Line(f"switch ({subject})"), *braced(body)]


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
    """`scratch` gains what is open at each `Yield`."""

    variables: tuple[str, ...]
    label: str
    scratch: list[tuple[Scratch, ...]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Worklist:
    address: str
    cursor: str = ""
    labels: tuple[str, ...] = ()


@dataclass(slots=True)
class Writer:
    """`adjacent` says that control reaches the label of the value block by itself from this block's end."""

    scope: Scope
    exits: Exits
    labels: dict[plan.Label, str] = field(default_factory=dict)
    yielding: _Yielding | None = None
    work: _Worklist | None = None
    adjacent: bool = False
    depth: int = 0
    printer: Printer = field(init=False)

    def __post_init__(self) -> None:
        self.printer = Printer(self.scope)

    def pushing_to(self, worklist: str) -> Writer:
        return replace(self, work=_Worklist(worklist))

    def inner(self, block: Block, adjacent: bool = False) -> Code:
        outer, self.adjacent = self.adjacent, adjacent
        self.depth += 1
        with self.scope:
            code = self.block(block)
        self.depth -= 1
        self.adjacent = outer
        return code

    def braced(self, code: Code) -> Code:
        return [cgen.Block(code)] if self.depth < DEEPEST_INDENT else [cgen.Line("{"), *code, cgen.Line("}")]

    def block(self, block: Block) -> Code:
        if other := self.exits.instead(self.scope, block):
            return other
        code: Code = []
        slots = self.scope.slots
        for step in _with_checks_together(block.steps):
            if isinstance(step, list):
                code += self.found(step[0]) + self.checks(step)
                code += (line for later in step[1:] for line in self.found(later))
                continue
            code += self.step(step)
            if slots and isinstance(step, _Writing) and (written := self.scope.unit.model.of(step).writes):
                for place in [place for place in slots if meet(regions(place, False), written)]:
                    slots.unbind(place)
        return code + self.found(block.end) + self.end(block.end)

    def found(self, item: plan.Step | plan.End) -> Code:
        """A node whose tag is tested is about to be read, so its slot is worked out once."""
        match item:
            case plan.Switch(plan.Tag(place)) | plan.Check(plan.Op(operands=(plan.Tag(place), _))):
                return self.printer.layout(place.root).find(place)
        return []

    def zeroed(self, variables: Iterable[Var]) -> Code:
        return [cgen.Assign(self.scope.declare(variable)[0], "0") for variable in variables]

    def step(self, step: plan.Step) -> Code:
        scope, printer = self.scope, self.printer
        match step:
            case plan.ClauseStart(clauses, names):
                for variable, name in names:
                    scope.hints.bind(variable, name)
                scope.span = clauses[-1]
                return [quote(clauses[-1])]
            case plan.Let(variable, value):
                text = printer.value(value)
                return [cgen.Assign(scope.declare(variable)[0], text)]
            case plan.Check():
                return self.checks([step])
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
                return scope.closed(root)
            case plan.Borrow(root, tree, position):
                values = f"(const rew_tree *){printer.operand(tree)}", printer.value(position)
                return list(map(cgen.Assign, scope.declare(root), values))
            case plan.ValueBlock(variables, block):
                declared, outer = self.zeroed(variables), self.yielding
                self.yielding = own = _Yielding(
                    tuple(map(printer.value, variables)), f"joined_{next(scope.serial)}"
                )
                code = [*declared, *self.braced(self.inner(block, adjacent=True)), label(own.label)]
                self.yielding, scope.scratch = outer, own.scratch[0] if own.scratch else scope.scratch
                return code
            case plan.Probe(call, root, finished):
                outcome = scope.fresh("outcome")
                return [
                    *self.zeroed(call.results),
                    cgen.Statement(f"rew_probe_begin(cx, {printer.layout(root).span(root)})"),
                    cgen.Assign(f"rew_status {outcome}", self.calling(call)),
                    cgen.Assign(scope.declare(finished)[0], f"{outcome} != REW_STEP_LIMIT"),
                    scope.forward(f"{printer.value(finished)} ? {outcome} : REW_OK"),
                ]
            case plan.Spend():
                return [branch("rew_probe_spent(cx)", scope.fault("REW_STEP_LIMIT"))]
            case plan.Prefetch(root, planes):
                return printer.layout(root).prefetch_below(root, planes) if self.exits.prefetches else []
            case plan.Push(place, kind):
                assert self.work
                return [
                    scope.attempt(
                        f"rew_worklist_push({self.work.address}, {printer.argument(place)[1]}, {kind})"
                    )
                ]

    def checks(self, checks: Sequence[plan.Check]) -> Code:
        """Which of them has failed is asked only afterwards, so that the C compiler can merge their tests."""
        broken = [self.printer.value(traverse.negate(check.condition)) for check in checks]
        *earlier, last = (self.fail(check.fault, *check.shown) for check in checks)
        return [branch(f"REW_UNLIKELY({' || '.join(broken)})", [*map(branch, broken, earlier), *last])]

    def fail(self, fault: Fault, *shown: plan.Expr) -> Code:
        site = self.scope.unit.sites.address(fault.span, fault.message)
        if not shown:
            return self.scope.fault(f"rew_raise(cx, {site}, REW_{fault.kind.upper().replace('-', '_')})")
        index, length = map(self.printer.operand, shown)
        signed = "true" if shown[0].type.kind == "signed" else "false"
        return self.scope.fault(f"rew_raise_index(cx, {site}, (uint64_t){index}, {signed}, (size_t){length})")

    def rearrange(self, rearrange: plan.Rearrange) -> Code:
        """A scratch tree that replaces a whole tree can hand over its memory instead of being copied."""
        top = plan.Place(rearrange.root)
        match rearrange.takes:
            case (plan.Take(plan.Place(Root(kind="scratch") as source, ()), ()),) if (
                source.store is top.root.store
            ):
                operands = ", ".join([*self.printer.argument(top), *self.scope.bound[source]])
                with self.scope:
                    copying = self.printer.layout(top.root).rearrange(rearrange)
                return [branch(f"!rew_adopt({operands})", copying)]
        return self.printer.layout(top.root).rearrange(rearrange)

    def calling(self, call: Call) -> str:
        unit, printer = self.scope.unit, self.printer
        arguments = [
            "cx",
            *printer.arguments(call),
            *(f"&{printer.value(result)}" for result in call.results),
        ]
        callee = unit.model.procedures[call.version]
        if self.work and callee.kind == "piece" and any(isinstance(s, plan.Push) for s in callee.body.steps):
            arguments.append(self.work.address)
        return f"{unit.procedures[call.version]}({', '.join(arguments)})"

    def call(self, call: Call) -> Code:
        scope, text = self.scope, self.calling(call)
        run = scope.forward if scope.unit.model.procedures[call.version].span else scope.attempt
        if {region.place.root.kind for region in scope.unit.model.of(call).writes} != {"scratch"}:
            return [run(text)]
        # Writing to scratch does not make the caller's tree partial.
        wrote = scope.fresh("wrote")
        restore = cgen.Assign("cx->wrote", wrote)
        return [cgen.Assign(f"bool {wrote}", "cx->wrote"), run(text, [restore]), restore]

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
                return switch(
                    printer.value(subject), [*cases, (["default:"], self.inner(default))], self.braced
                )
            case plan.JoinPoints(first, others):
                self.labels.update((name, f"state_{next(scope.serial)}") for name, _ in others)
                code = self.braced(self.inner(first))
                for name, block in others:
                    code += label(self.labels[name]), *self.braced(self.inner(block))
                return code
            case plan.Jump(name):
                return [goto(self.labels[name])]
            case plan.Table():
                return self.table(end)
            case plan.Yield(values):
                assert self.yielding
                self.yielding.scratch.append(scope.scratch)
                stores = map(cgen.Assign, self.yielding.variables, map(printer.value, values))
                return [*stores, *([] if self.adjacent else [goto(self.yielding.label)])]
            case plan.Return(values):
                return self.exits.finish(scope, list(map(printer.value, values)))
            case plan.Fail(fault):
                return self.fail(fault)
            case plan.TailCall(call):
                assert self.exits.again
                diverges = scope.unit.model.summaries[call.version].may_diverge
                return [*([poll(scope)] if diverges else []), *self.exits.again(scope, end)]
            case plan.LinearRecursion():
                raise AssertionError("it is the whole of a function")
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
        """A long chain of tests is not nested, on whichever side it goes on."""
        if self.depth < DEEPEST_INDENT:
            taken = self.inner(then, self.adjacent)
            if self.adjacent:
                return [branch(condition, taken, self.inner(otherwise, adjacent=True))]
            return [branch(condition, taken), *self.block(otherwise)]
        if not traverse.blocks(otherwise.end):
            condition, then, otherwise = f"!({condition})", otherwise, then
        return [cgen.Line(f"if ({condition})"), *self.braced(self.inner(then)), *self.block(otherwise)]

    def table(self, table: plan.Table) -> Code:
        scope, root = self.scope, table.tests[0].subject.place.root
        rows = Rows.of(table, scope.unit.names.private("tests"))
        scope.unit.helpers.append(rows.definition())
        state, children, again = scope.fresh("state"), scope.fresh("children"), f"table_{next(scope.serial)}"
        self.labels.update((name, f"state_{next(scope.serial)}") for name, _ in table.resumed)
        operands = f"{scope.store(root)}, {scope.tree(root)}, {rows.name}, {rows.length}, {children}, {state}"
        heads = [*(f"case {n}:" for n in range(len(table.exits) - 1)), "default:"]
        cases = [([head], self.inner(block)) for head, block in zip(heads, table.exits, strict=True)]
        code: Code = [
            cgen.Statement(f"rew_pos {children}[{len(rows.places) + 1}]"),
            cgen.Assign(f"{children}[0]", scope.bound[root][1]),
            cgen.Assign(f"uint32_t {state}", str(rows.state(table.start))),
            label(again),
            *switch(f"rew_follow_tests({operands})", cases, self.braced),
        ]
        for name, target in table.resumed:
            code += label(self.labels[name]), cgen.Assign(state, str(rows.state(target))), goto(again)
        return code

    def worklist(self, start: Root, cursor: Root, kinds: tuple[Block, ...]) -> Code:
        scope, stack = self.scope, self.scope.fresh("worklist")
        names = *(f"visit_{n}" for n in range(len(kinds) - 1)), "attempt"
        work = _Worklist(f"&{stack}", scope.fresh(cursor.name), names)
        scope.bound.bind(cursor, (scope.tree(start), work.cursor))
        outcome = scope.fresh("outcome")
        code: Code = [
            cgen.Assign(f"rew_pos {work.cursor}", scope.bound[start][1]),
            cgen.Assign(f"rew_status {outcome}", "REW_OK"),
            cgen.Statement(f"rew_stack {stack}"),
            cgen.Statement(f"rew_stack_open({work.address}, cx->origin)"),
        ]
        inside = Writer(scope.leaving(outcome, "stop"), self.exits, {}, _Yielding((), "next_item"), work)
        for place in list(scope.slots):
            scope.slots.unbind(place)
        for name, block in zip(names, kinds, strict=True):
            code += label(name), cgen.Block(inside.inner(block))
        cases = [([f"case {n}:"], [goto(name)]) for n, name in enumerate(names)]
        return [
            *code,
            label("next_item"),
            *switch(f"rew_worklist_pop({work.address}, &{work.cursor})", cases),
            label("stop"),
            cgen.Statement(f"rew_stack_close({work.address})"),
            *scope.leave(outcome),
        ]


def _with_checks_together(steps: Iterable[plan.Step]) -> list[plan.Step | list[plan.Check]]:
    grouped: list[plan.Step | list[plan.Check]] = []
    for step in steps:
        if isinstance(step, plan.Check) and grouped and isinstance(run := grouped[-1], list):
            run.append(step)
        else:
            grouped.append([step] if isinstance(step, plan.Check) else step)
    return grouped


def _heads(subject: plan.Expr, case: plan.Branch) -> Iterator[str]:
    for n, value in enumerate(case.values):
        name = f" /* {case.names[n]} */" if case.names else ""
        yield f"case {literal(plan.Lit(subject.type, value))}:{name}"
