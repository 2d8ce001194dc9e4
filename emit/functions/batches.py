"""A batch whose calls run in step, as `rew.deps.optimise.loops.interleave` has planned it.

The lanes that wait at a stage are the bits of one word. What a lane needs in a later stage is kept in an
array, unless it can be had from the batch's own parameters.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import cgen

from rew.deps.optimise.loops.descents import keeps_its_trees
from rew.deps.optimise.loops.interleave import Inlined, Stage, requests
from rew.emit.c.declarations import Routine, branch, declare, loop, pointer_to, statements, when
from rew.emit.c.names import c_type, comment
from rew.emit.functions.expressions import Printer
from rew.emit.functions.heading import describe
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.statements import Exits, Writer
from rew.emit.functions.unit import Unit
from rew.lang.types import Array
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import among, negate
from rew.paths.plan.ir import Block, Handle, Label, Parameter, Procedure, Root, Var
from rew.paths.plan.uses import free

_NAMES = "first", "end", "done", "failed", "alive", "rest", "lane", "ahead"
_NEXT_LANE = cgen.Statement("continue")


def batch(unit: Unit, whole: Inlined) -> Routine:
    entry = whole.procedure
    scope = Scope(unit, _leave, trying=None)
    scope.reserve(*_NAMES)
    columns, copies = _columns(scope, entry)
    results = [scope.fresh("results") for _ in entry.results]
    columns += map(declare, (pointer_to(c_type(scalar)) for scalar in entry.results), results)
    lanes = _Lanes(scope, results, {value for values in scope.bound.values() for value in values})
    entering = lanes.enter(whole)
    all_wait = cgen.Assign(lanes.waiting[whole.start], "alive")
    start = _each("alive", entering) if entering[1:] else all_wait
    stages = lanes.inlined(whole)
    group = [
        when("REW_POLL(cx)", "*done = first", "return REW_BAD_INPUT"),
        cgen.Assign("rew_lanes alive", "rew_first_lanes(end - first < REW_LANES ? end - first : REW_LANES)"),
        cgen.Statement(f"rew_lanes {', '.join(f'{name} = 0' for name in lanes.waiting.values())}"),
        start,
        *stages,
    ]
    body = [
        *copies,
        *statements(*lanes.arrays),
        cgen.Assign("rew_status failed", "REW_OK"),
        loop("", "first < end", "first += REW_LANES", group),
        branch("failed != REW_OK", [cgen.Assign("*done", "end")]),
        cgen.Statement("return failed"),
    ]
    routine, head = entry.version.routine, ["rew_call *cx", "size_t first", "size_t end", "size_t *done"]
    doc = f"Many calls of {routine}, whose descents take turns."
    name = unit.names.private(f"{routine}_interleaved")
    return Routine(doc, "rew_status", name, head + columns, body, unit.origin(entry.span))


def _leave(status: str) -> Code:
    """A fault ends its lane and all later ones. So any further fault is of an earlier call."""
    ended = statements("end = first + lane", "alive = rew_first_lanes(lane)", "rest = 0")
    return [cgen.Assign("failed", status), *ended, _NEXT_LANE]


def _columns(scope: Scope, entry: Procedure) -> tuple[list[str], Code]:
    """Declares the parameters of the batch, and binds the entry's to those of a lane's call.

    Each tree's handle is copied, or the C compiler would load it again after every store.
    """
    parameters: list[str] = []
    copies: Code = []
    for parameter in entry.parameters:
        declared = scope.declare(parameter)
        name, *rest = scope.bound[parameter]
        match parameter:
            case Var(type=type_):
                declared = [declare(pointer_to(c_type(type_), const=True), name)]
                scope.bound.bind(parameter, (f"{name}[first + lane]",))
            case Handle(type=Array()):
                declared.append(f"ptrdiff_t {(step := scope.fresh(f'{name}_step'))}")
                row = f"((const char *){name} + (ptrdiff_t)(first + lane) * {step})"
                scope.bound.bind(parameter, (row, *rest))
            case Root() if _in_planes(parameter):
                scope.bound.bind(parameter, (scope.fresh("tree"), rest[0]))
                copies.append(cgen.Assign(f"const rew_tree {scope.tree(parameter)}[1]", f"{{*{name}}}"))
        parameters += declared
    return parameters, copies


def _in_planes(parameter: Parameter) -> bool:
    """Whether it comes to a tree and a position there."""
    store = parameter.store if isinstance(parameter, Root) else None
    return bool(store and not store.counted and not isinstance(store, ArrayStore))


def _changing(procedure: Procedure, scope: Scope) -> set[tuple[Parameter, int]]:
    """Which of the C values of its parameters its tail calls may change."""
    jumps = (item.call for item in traverse.items(procedure.body) if isinstance(item, plan.TailCall))
    return {
        (parameter, part)
        for call in jumps
        for parameter, argument in zip(procedure.parameters, call.arguments, strict=True)
        if argument != (plan.Place(parameter) if isinstance(parameter, Root) else parameter)
        for part in range(len(scope.values(parameter)))
        if part or not (_in_planes(parameter) and keeps_its_trees(procedure, call))
    }


@dataclass(slots=True)
class _Lanes:
    """Writes the stages. The C expressions that are `lasting` mean the same in each of them.

    A variable or a root that one stage defines for another is `kept`. Each copy of a procedure has its own
    `parameters`, by the label of its first stage.
    """

    scope: Scope
    results: Sequence[str]
    lasting: set[str]
    arrays: list[str] = field(default_factory=list)
    waiting: dict[Label, str] = field(default_factory=dict)
    kept: dict[Parameter, tuple[str, ...]] = field(default_factory=dict)
    parameters: dict[Label, dict[Parameter, tuple[str, ...]]] = field(default_factory=dict)

    def name(self, hint: str) -> str:
        """One that no scope has: no name of the user's starts so."""
        return f"rew_{hint}_{next(self.scope.serial)}"

    def array(self, parameter: Parameter, part: int) -> str:
        name = self.name("kept")
        self.arrays.append(f"{self.scope.declarations(parameter, name)[part]}[REW_LANES]")
        self.lasting.add(element := f"{name}[lane]")
        return element

    def inlined(self, copy: Inlined) -> Code:
        scope, given = self.scope, self.parameters[copy.start]
        known: dict[Block, Counter[Parameter]] = {}
        for stage in copy.stages:
            self.await_at(stage.label)
            for name in free(stage.block, known):
                if name not in given and name not in self.kept:
                    self.kept[name] = tuple(self.array(name, n) for n in range(len(scope.values(name))))
        with scope:
            for name, values in (self.kept | given).items():
                scope.bound.bind(name, values)
            scope.span = copy.procedure.span
            rounds, afterwards = (
                [line for part in parts for line in self.part(copy, part)]
                for parts in (copy.rounds, copy.afterwards)
            )
        if scope.unit.model.cycles[copy.procedure.version]:
            rounds = [cgen.While(cgen.Line(self.waiting[copy.start]), cgen.Block(rounds))]
        return [comment(describe(copy.procedure)), *rounds, *afterwards]

    def await_at(self, label: Label) -> str:
        if label not in self.waiting:
            self.waiting[label] = self.name("waiting")
        return self.waiting[label]

    def part(self, copy: Inlined, part: Stage | Inlined) -> Code:
        if isinstance(part, Inlined):
            return self.inlined(part)
        writer = _Turn(self.scope, Exits(self.finish), lanes=self, copy=copy, stage=part)
        waiting = self.waiting[part.label]
        asking = [line for array in part.searches for line in writer.printer.arrays.fetch(array)]
        turns = _each(f"rew_take_lanes(&{waiting}) & alive", writer.inner(part.block), asking)
        if not (sorted_to := writer.stages(part.block.end)):
            return [turns]
        # Where all lanes come to one test, its last case takes those that the others leave.
        *others, last = map(self.await_at, sorted_to)
        return [
            cgen.Statement(f"{last} |= {waiting}"),
            turns,
            cgen.Statement(f"{last} &= ~({' | '.join(others)})"),
        ]

    def finish(self, _: Scope, values: Sequence[str]) -> Code:
        return [*map(cgen.Assign, (f"{column}[first + lane]" for column in self.results), values), _NEXT_LANE]

    def keeping(self, given: Collection[Parameter]) -> Code:
        """Stores what this stage has defined for later ones."""
        bound = self.scope.bound
        defined = (name for name, homes in self.kept.items() if bound.get(name, homes) != homes)
        pairs = (zip(self.kept[name], bound[name], strict=True) for name in defined if name not in given)
        return [cgen.Assign(home, value) for pair in pairs for home, value in pair]

    def wait(self, label: Label, condition: str = "1") -> cgen.Generable:
        return cgen.Statement(f"{self.await_at(label)} |= (rew_lanes){condition} << lane")

    def enter(self, callee: Inlined) -> Code:
        """A parameter needs no array if its argument lasts and no round changes it."""
        procedure, code = callee.procedure, Code()
        changing, homes = _changing(procedure, self.scope), {}
        passed = Printer(self.scope).passed(callee.entrance.call)
        for parameter, values in zip(procedure.parameters, passed, strict=True):
            homes[parameter] = tuple(
                value
                if value in self.lasting and (parameter, n) not in changing
                else self.array(parameter, n)
                for n, value in enumerate(values)
            )
            code += (
                cgen.Assign(*pair)
                for pair in zip(homes[parameter], values, strict=True)
                if pair[0] != pair[1]
            )
        self.parameters[callee.start] = homes
        return [*code, self.wait(callee.start)]

    def tail_call(self, copy: Inlined, jump: plan.TailCall) -> Code:
        """Gives all the parameters their new values at once, and asks for the next node."""
        scope, printer, procedure = self.scope, Printer(self.scope), copy.procedure
        changing, held, stores = _changing(procedure, scope), [], []
        for parameter, values in zip(procedure.parameters, printer.passed(jump.call), strict=True):
            for part, (home, value) in enumerate(zip(scope.bound[parameter], values, strict=True)):
                if (parameter, part) in changing and home != value:
                    name = scope.fresh(f"next_{parameter.name}")
                    held.append(cgen.Assign(scope.declarations(parameter, name)[part], value))
                    stores.append(cgen.Assign(home, name))
        code: Code = [*held, *stores]
        with scope:
            for place in list(scope.slots):
                scope.slots.unbind(place)
            for request in requests(procedure):
                code += printer.layout(request.root).prefetch(plan.Place(request.root), request.planes)
        return [*code, self.wait(copy.start)]


@dataclass(slots=True, kw_only=True)
class _Turn(Writer):
    """Writes one lane's turn at a stage."""

    lanes: _Lanes
    copy: Inlined
    stage: Stage

    def end(self, end: plan.End) -> Code:
        lanes, copy = self.lanes, self.copy
        match end:
            case plan.TailCall() if end.call.version == copy.procedure.version:
                return [*lanes.tail_call(copy, end), _NEXT_LANE]
            case plan.TailCall():
                copies = (part for part in copy.parts if isinstance(part, Inlined))
                onward = lanes.enter(next(callee for callee in copies if callee.entrance is end))
            case plan.Jump(label) if label not in self.labels:
                late = (load for stage in copy.stages if stage.label is label for load in stage.late)
                onward = [*(line for load in late for line in self.asking(load)), lanes.wait(label)]
            case plan.Switch() if labels := self.stages(end):
                onward = self.sorting(end, labels[:-1] if end is self.stage.block.end else labels)
            case _:
                return Writer.end(self, end)
        return [*lanes.keeping(copy.procedure.parameters), *onward, _NEXT_LANE]

    def asking(self, load: plan.Load | plan.Element) -> Code:
        if isinstance(load, plan.Element):
            return self.printer.arrays.fetch_element(load)
        return self.printer.planar(load.place.root).prefetch_field(load)

    def stages(self, test: plan.End) -> list[Label]:
        """If it is a switch whose cases all go straight to stages, those."""
        ends = (block.end for block in traverse.blocks(test) if not block.steps)
        labels = [end.label for end in ends if isinstance(end, plan.Jump) and end.label not in self.labels]
        sorts = isinstance(test, plan.Switch) and len(set(labels)) == len(traverse.blocks(test))
        return labels if sorts else []

    def sorting(self, test: plan.Switch, labels: Sequence[Label]) -> Code:
        """Sends the lane on without a branch."""
        subject = test.subject
        cases = [among(subject, (plan.Lit(subject.type, v) for v in b.values)) for b in test.branches]
        others = among(subject, (plan.Lit(subject.type, v) for b in test.branches for v in b.values))
        conditions = map(self.printer.operand, (*cases, negate(others)))
        return list(map(self.lanes.wait, labels, conditions))


def _each(lanes: str, body: Code, asking: Sequence[cgen.Generable] = ()) -> cgen.Generable:
    """`asking` runs for each lane some turns before its own."""

    def at_first(among: str, code: Sequence[cgen.Generable]) -> Code:
        return [cgen.Assign("size_t lane", f"(size_t)rew_trailing_zeros_u64({among})"), *code]

    if not asking:
        return loop(f"rew_lanes rest = {lanes}", "rest", "rest &= rest - 1", at_first("rest", body))
    step = [*at_first("ahead", asking), cgen.Statement("ahead &= ahead - 1")]
    return cgen.Block(
        [
            cgen.Statement(f"rew_lanes rest = {lanes}, ahead = rest"),
            loop("int rew_turn = 0", "ahead && rew_turn < REW_LANES_AHEAD", "rew_turn++", step),
            loop("", "rest", "rest &= rest - 1", [branch("ahead", step), *at_first("rest", body)]),
        ]
    )
