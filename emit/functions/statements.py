"""The blocks of a plan as C statements."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Protocol, cast

import cgen

from rew.emit.c.declarations import branch, switch
from rew.emit.c.literals import literal
from rew.emit.c.names import comment
from rew.emit.functions.expressions import Printer
from rew.emit.functions.heading import poll
from rew.emit.functions.rows import Rows
from rew.emit.functions.scope import Code, Scope, Scratch, goto, label
from rew.emit.functions.tasks import fork
from rew.emit.functions.worklists import NEXT_ITEM, Work, going_on, pushes
from rew.lang.flatten import links
from rew.lang.source import Span
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import equals, negate, reads_memory
from rew.paths.plan.ir import Block, Call, Fault, Var
from rew.paths.plan.regions import holder, meet, regions, updated

# Deeper code is not indented further, or its text would grow with the square of its length.
DEEPEST_INDENT = 16
FEWEST_TABLED_CASES, MOST_UNTABLED_CASES = 4, 9

_Writing = Call | plan.Rearrange | plan.Fork | plan.Close | plan.ValueBlock | traverse.Update


class _Scheduler(Protocol):
    def written(self, scope: Scope, step: plan.Schedule) -> Code: ...


def quote(span: Span) -> cgen.Generable:
    lines = span.text.split("\n", 3)
    rest = [line for line in lines[1:3] if line.strip()]
    margin = min([span.column - 1, *(len(line) - len(line.lstrip()) for line in rest)])
    shown = [lines[0], *(line[margin:] for line in rest)]
    cut = [line if len(line) <= 200 else f"{line[:200]} ..." for line in shown]
    return comment("\n".join(cut) + " ..." * (len(lines) > 3))


@dataclass(frozen=True, slots=True)
class Exits:
    """How the function being written returns, jumps and sweeps."""

    finish: Callable[[Scope, Sequence[str]], Code]
    tail_call: Callable[[Scope, plan.TailCall], Code] | None = None
    sweep: Callable[[Scope, plan.Sweep], Code] | None = None


@dataclass(frozen=True, slots=True)
class _Yielding:
    """`scratch` gains what is open at each `Yield`."""

    variables: tuple[str, ...]
    label: str
    scratch: list[tuple[Scratch, ...]] = field(default_factory=list)


@dataclass(slots=True)
class Writer:
    """`adjacent` says that control reaches the label of the value block by itself from this block's end."""

    scope: Scope
    exits: Exits
    labels: dict[plan.Label, str] = field(default_factory=dict)
    yielding: _Yielding | None = None
    work: Work | None = None
    adjacent: bool = False
    depth: int = 0
    at_once: Callable[[Block], Code] | None = None  # what may take the place of the block's work items
    printer: Printer = field(init=False)

    def __post_init__(self) -> None:
        self.printer = Printer(self.scope)

    def pushing_to(self, address: str) -> Writer:
        return replace(self, work=Work(address))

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
        code: Code = []
        first_push = next((s for s in block.steps if isinstance(s, plan.Push)), None)
        for step in _with_checks_together(block.steps):
            if step is first_push and self.at_once:
                code += self.at_once(block)
            if isinstance(step, list):
                code += self.find_slot(step[0]) + self.checks(step)
                code += (line for later in step[1:] for line in self.find_slot(later))
                continue
            code += self.step(step)
            self.forget_slots(step)
        return code + self.find_slot(block.end) + self.end(block.end)

    def forget_slots(self, step: plan.Step) -> None:
        """A node whose fields are set stays where it is. A sweep has no other way to find it again."""
        slots = self.scope.slots
        if isinstance(step, plan.Rearrange) and step.keeps_shape:
            return
        if slots and isinstance(step, _Writing) and (written := self.scope.unit.model.of(step).writes):
            for place in [place for place in slots if meet(regions(place, False), written)]:
                slots.unbind(place)

    def note_write(self, *written: plan.Root) -> Code:
        """A fault leaves a caller's tree partial once it has been written."""
        seen = self.scope.watched and any(holder(root).kind == "owned" for root in written)
        return [cgen.Assign("cx->wrote", "true")] * seen

    def rearrange(self, step: plan.Rearrange) -> Code:
        arrays, top = self.printer.arrays, plan.Place(step.root)
        records, code = arrays.set_aside(top.below(*move.source) for move in step.carried)
        code += self.printer.layout(step.root).rearrange(step)
        self.forget_slots(step)
        code += arrays.put_back((top.below(*move.destination) for move in step.carried), records)
        return code + self.note_write(step.root, *(take.source.root for take in step.takes))

    def update(self, step: traverse.Update) -> Code:
        """Only a `Fill` of subtrees can fail after it has written."""
        code, note = self.printer.arrays.update(step), self.note_write(*(r.place.root for r in updated(step)))
        if isinstance(step, plan.Fill) and links(plan.array_type(step.array).element):
            return note + code
        return code if isinstance(step, plan.Own) else code + note

    def find_slot(self, item: plan.Step | plan.End) -> Code:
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
                return [quote(clauses[-1]), *scope.unit.origin(clauses[-1])]
            case plan.Let(variable, value):
                text = printer.value(value)
                return [cgen.Assign(scope.declare(variable)[0], text)]
            case plan.Check():
                return self.checks([step])
            case plan.Count():
                return [scope.attempt("rew_count_step(cx)")]
            case Call():
                return self.zeroed(step.results) + self.call(step)
            case plan.Fork():
                return self.zeroed(traverse.defined(step)) + self.fork(step)
            case plan.Schedule():
                return cast(_Scheduler, step.scheduler).written(scope, step) + self.note_write(*step.built)
            case plan.CallExternal(callee, arguments, result):
                function, context = printer.argument(callee)
                text = f"{function}({', '.join([*map(printer.value, arguments), context])})"
                return [
                    cgen.Assign(scope.declare(result)[0], text),
                    branch("REW_STOPPED(cx)", scope.fault("REW_BAD_INPUT")),
                ]
            case plan.Compare(left, right, equal, variant):
                sides = ", ".join(printer.layout(side.root).operands(side, variant) for side in (left, right))
                return [
                    *self.zeroed([equal]),
                    scope.attempt(f"rew_equal(cx, {sides}, &{printer.value(equal)})"),
                ]
            case plan.Rearrange():
                return self.rearrange(step)
            case (
                plan.Own()
                | plan.Splice()
                | plan.Put()
                | plan.Fill()
                | plan.Sort()
                | plan.Empty()
                | plan.Keep()
            ):
                return self.update(step)
            case plan.Focus():
                return printer.arrays.focus(step)
            case plan.Unshare():
                return printer.counted().unshare(step)
            case plan.Open(root):
                opener = printer.arrays if isinstance(root.store, ArrayStore) else printer.layout(root)
                return [comment(f"Scratch for {step.reason}."), *opener.open(step)]
            case plan.Close(root):
                return scope.closed(root) if root.store.pool else []
            case plan.Borrow(root):
                values = (printer.layout(root) if root.store.pool else printer.arrays).view(step)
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
            case plan.Prefetch(root, planes, sides):
                return printer.layout(root).prefetch_below(root, planes, sides)
            case plan.Fetch(place, lines):
                return printer.counted().fetch(place, lines)
            case plan.FetchAhead():
                return printer.arrays.fetch_ahead(step)
            case plan.Push(place, kind):
                return [self.push(printer.layout(place.root).position(place), kind)]
            case plan.PushElements():
                return printer.arrays.pushes(step, self.push)

    def push(self, position: str, kind: int) -> cgen.Generable:
        assert self.work
        return self.scope.attempt(f"rew_worklist_push({self.work.address}, {position}, {kind})")

    def checks(self, checks: Sequence[plan.Check]) -> Code:
        """Which of them has failed is asked only afterwards, so that the C compiler can merge their tests."""
        broken = [self.printer.value(negate(check.condition)) for check in checks]
        *earlier, last = (self.fail(check.fault, *check.shown) for check in checks)
        test = branch(f"REW_UNLIKELY({' || '.join(broken)})", [*map(branch, broken, earlier), *last])
        origin = self.scope.unit.origin
        return [*origin(checks[0].fault.span), test, *origin(self.scope.span)]

    def fail(self, fault: Fault, *shown: plan.Expr) -> Code:
        site = self.scope.unit.sites.address(fault.span, fault.message)
        if not shown:
            return self.scope.fault(f"rew_raise(cx, {site}, REW_{fault.kind.upper().replace('-', '_')})")
        index, length = map(self.printer.operand, shown)
        signed = "true" if shown[0].type.kind == "signed" else "false"
        return self.scope.fault(f"rew_raise_index(cx, {site}, (uint64_t){index}, {signed}, (size_t){length})")

    def calling(self, call: Call) -> str:
        unit, printer = self.scope.unit, self.printer
        arguments = [
            "cx",
            *printer.arguments(call),
            *(f"&{printer.value(result)}" for result in call.results),
        ]
        callee = unit.model.procedures[call.version]
        if self.work and callee.kind == "piece" and pushes(callee):
            arguments.append(self.work.address)
        return f"{unit.procedures[call.version]}({', '.join(arguments)})"

    def call(self, call: Call) -> Code:
        """C may detach a tree that is handed over before it evaluates an argument that reads it."""
        reading = filter(reads_memory, traverse.expressions(call)) if traverse.handed(call) else ()
        early = {value: Var("given", value.type) for value in reading}
        code = [line for value, name in early.items() for line in self.step(plan.Let(name, value))]
        return code + self.attempted(traverse.with_expressions(call, lambda value: early.get(value, value)))

    def attempted(self, call: Call) -> Code:
        scope, arrays = self.scope, self.printer.arrays
        apart = traverse.records(call) if call.apart else []
        records, before = arrays.set_aside(apart)
        with scope.slots:
            for place, name in zip(apart, records, strict=True):
                scope.slots.bind(place, name)
            text = self.calling(call)
        written = {
            place: name
            for place, name in zip(apart, records, strict=True)
            if place in (*call.arguments, *call.built)
        }
        after = arrays.put_back(written, written.values())
        run = scope.forward if scope.unit.model.procedures[call.version].span else scope.attempt
        for root in traverse.handed(call):
            scope.forget(root)
        note, restore = self.hide_scratch_writes(call)
        return [*before, *note, run(text, after + restore), *after, *restore]

    def fork(self, step: plan.Fork) -> Code:
        """If it fails, what it hands over is still to be closed: that call may not have been made."""
        note, restore = self.hide_scratch_writes(step)
        code = [*note, self.scope.forward(fork(self.printer, step), restore), *restore]
        for root in traverse.handed(step):
            self.scope.forget(root)
        return code

    def hide_scratch_writes(self, step: Call | plan.Fork) -> tuple[Code, Code]:
        """What goes around it, so that writing to scratch does not make the caller's tree partial."""
        scope = self.scope
        if not scope.watched or {r.place.root.kind for r in scope.unit.model.of(step).writes} != {"scratch"}:
            return [], []
        wrote = scope.fresh("wrote")
        return [cgen.Assign(f"bool {wrote}", "cx->wrote")], [cgen.Assign("cx->wrote", wrote)]

    def end(self, end: plan.End) -> Code:
        scope, printer = self.scope, self.printer
        match end:
            case plan.If(condition, then, otherwise):
                return self.choice(printer.value(condition), then, otherwise)
            case plan.Switch(subject, (plan.Branch((value,), names, then),), otherwise):
                test = printer.value(equals(subject, plan.Lit(subject.type, value)))
                return self.choice(test + "".join(f" /* {name} */" for name in names), then, otherwise)
            case plan.Switch(plan.Tag(), _, _) if parts := _in_parts(end):
                return self.end(parts)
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
                assert self.exits.tail_call
                diverges = scope.unit.model.summaries[call.version].may_diverge
                return [*([poll(scope, call.version)] if diverges else []), *self.exits.tail_call(scope, end)]
            case plan.LinearRecursion() | plan.Worklist():
                raise AssertionError("it is the whole of a function")
            case plan.Sweep():
                assert self.exits.sweep
                return self.exits.sweep(scope, end)
            case plan.NextItem(place, kind):
                assert self.work
                return going_on(scope, self.work, place, kind)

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
        layout = self.printer.layout(root)
        operands = (
            f"{scope.store(root)}, {layout.handle(root)}, {rows.name}, {rows.length}, {children}, {state}"
        )
        heads = [*(f"case {n}:" for n in range(len(table.exits) - 1)), "default:"]
        cases = [([head], self.inner(block)) for head, block in zip(heads, table.exits, strict=True)]
        code: Code = [
            cgen.Statement(f"rew_pos {children}[{len(rows.places) + 1}]"),
            cgen.Assign(f"{children}[0]", layout.position(plan.Place(root))),
            cgen.Assign(f"uint32_t {state}", str(rows.state(table.start))),
            label(again),
            *switch(f"rew_follow_tests({operands})", cases, self.braced),
        ]
        for name, target in table.resumed:
            code += label(self.labels[name]), cgen.Assign(state, str(rows.state(target))), goto(again)
        return code

    def work_item(self, work: Work, block: Block, at_once: Callable[[Block], Code]) -> Code:
        return replace(self, yielding=_Yielding((), NEXT_ITEM), work=work, at_once=at_once).inner(block)


def _with_checks_together(steps: Iterable[plan.Step]) -> list[plan.Step | list[plan.Check]]:
    grouped: list[plan.Step | list[plan.Check]] = []
    for step in steps:
        if isinstance(step, plan.Check) and grouped and isinstance(run := grouped[-1], list):
            run.append(step)
        else:
            grouped.append([step] if isinstance(step, plan.Check) else step)
    return grouped


def _in_parts(test: plan.Switch) -> plan.Switch | None:
    """A switch among a few constructors as two, neither of which a C compiler would make a table of. A
    processor foresees two or three plain branches better than one jump through a table."""
    sizes = list(accumulate(len(each.values) for each in test.branches))
    first = max(1, bisect_right(sizes, FEWEST_TABLED_CASES - 1))
    if first == len(sizes) or sizes[-1] > MOST_UNTABLED_CASES:
        return None
    rest = Block((), replace(test, branches=test.branches[first:]))
    return replace(test, branches=test.branches[:first], default=rest)


def _heads(subject: plan.Expr, case: plan.Branch) -> Iterator[str]:
    for n, value in enumerate(case.values):
        name = f" /* {case.names[n]} */" if case.names else ""
        yield f"case {literal(plan.Lit(subject.type, value))}:{name}"
