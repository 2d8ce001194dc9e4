"""Many read-only descents at once.

One descent waits for each cache miss before it knows the next address. Here a group of them take turns:
each takes one step, asks for its next node and makes way, so that their misses overlap. One that has
arrived, and needs fields that nobody has asked for, asks for them and finishes after all the others.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cgen

from rew.deps.optimise.interleave import Batch
from rew.emit.c.declarations import Routine, branch, declare, enclosed, loop, pointer_to, statements
from rew.emit.c.names import c_type
from rew.emit.functions.expressions import Printer
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.statements import Exits, Writer
from rew.emit.functions.unit import Unit
from rew.lang.records import record
from rew.lang.types import Array
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Argument, Block, Handle, Parameter, Procedure, Root, Var

_NAMES = {"first", "end", "done", "i", "going", "arrived", "active", "turn", "kept", "ends", "failed"}


def batch(unit: Unit, entry: Procedure, interleaved: Batch) -> Routine:
    steps = interleaved.opening
    descent = replace(unit.model.procedures[interleaved.call.version], body=interleaved.body)
    given = dict(zip(descent.parameters, interleaved.call.arguments, strict=True))

    def leave(status: str) -> Code:
        earliest = [cgen.Assign("failed", status), cgen.Assign("end", "i")]
        return [branch("i < end", earliest), cgen.Statement("continue")]

    start = Scope(unit, leave, trying=None)
    start.reserve(*_NAMES)
    columns, copies = _columns(start, entry)
    results = [start.fresh("results") for _ in entry.results]
    columns += map(declare, (pointer_to(c_type(scalar)) for scalar in entry.results), results)
    writer = Writer(start, Exits(lambda *_: []))
    with start:
        begin = [line for step in steps for line in writer.step(step)]
        opened = {parameter: Printer(start).argument(argument) for parameter, argument in given.items()}
    lane = _Lane.of(start, descent, given, opened, results)
    begin += lane.saved("going", "active", [opened[parameter][-1] for parameter in lane.kept])
    stepping = lane.turn("going", Exits(lane.finish, lane.again, instead=lane.arrive, prefetches=False))
    rounds = [
        loop("size_t turn = 0", "turn < active", "turn++", stepping),
        *statements("active = kept", "kept = 0"),
    ]
    group = [
        cgen.Statement("size_t active = 0, kept = 0, ends = 0"),
        loop("size_t i = first", "i < end && active < REW_LANES", "i++, active++", begin),
        loop("", "active", "", rounds),
    ]
    blocks = (block for item in traverse.items(descent.body) for block in traverse.blocks(item))
    if any(map(lane.late, blocks)):
        last = lane.turn("arrived", Exits(lane.finish, lambda *_: statements("continue"), prefetches=False))
        group.append(loop("size_t turn = 0", "turn < ends", "turn++", last))
    body = [
        *copies,
        enclosed(
            "struct", statements(*(f"{member}[REW_LANES]" for member in lane.members)), " going, arrived"
        ),
        cgen.Assign("rew_status failed", "REW_OK"),
        loop("", "first < end", "first += REW_LANES", group),
        branch("failed != REW_OK", [cgen.Assign("*done", "end")]),
        cgen.Statement("return failed"),
    ]
    routine, head = entry.version.routine, ["rew_call *cx", "size_t first", "size_t end", "size_t *done"]
    doc, name = (
        f"Many calls of {routine}, whose descents take turns.",
        unit.names.private(f"{routine}_interleaved"),
    )
    return Routine(doc, "rew_status", name, head + columns, body)


def _columns(scope: Scope, entry: Procedure) -> tuple[list[str], Code]:
    """Declares the parameters of the batch, and binds the entry's to those of element `i`.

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
                scope.bound.bind(parameter, (f"{name}[i]",))
            case Handle(type=Array(element)):
                row = f"((const char *){name} + i * {rest[0]} * {record(element).size})"
                scope.bound.bind(parameter, (f"({rest[0]} ? {row} : (const char *){name})", *rest))
            case Root() if not parameter.store.counted:
                scope.bound.bind(parameter, (scope.fresh("tree"), rest[0]))
                copies.append(cgen.Assign(f"const rew_tree {scope.tree(parameter)}[1]", f"{{*{name}}}"))
        parameters += declared
    return parameters, copies


@dataclass(frozen=True, slots=True)
class _Lane:
    """What a descent keeps between its turns: which element it is, its places, and scalars of its own."""

    scope: Scope
    descent: Procedure
    kept: tuple[Parameter, ...]
    members: tuple[str, ...]
    results: Sequence[str]

    @staticmethod
    def of(
        scope: Scope,
        descent: Procedure,
        given: Mapping[Parameter, Argument],
        opened: Mapping[Parameter, tuple[str, ...]],
        results: Sequence[str],
    ) -> _Lane:
        """Names the descent's parameters. `opened` has the C for what its first call is `given`."""
        jumps, columns = list(traverse.all_calls(descent.body)), set(scope.bound)
        kept, members = [], ["size_t i"]
        for n, parameter in enumerate(descent.parameters):
            steady = all(jump.arguments[n] is parameter for jump in jumps)
            if steady and (given[parameter] in columns or not isinstance(parameter, Var)):
                scope.bound.bind(parameter, opened[parameter])
                continue
            kept.append(parameter)
            members.append(scope.declare(parameter)[-1])
            scope.bound.bind(parameter, (*opened[parameter][:-1], scope.bound[parameter][-1]))
        return _Lane(scope, descent, tuple(kept), tuple(members), results)

    @property
    def names(self) -> list[str]:
        return ["i", *(self.scope.bound[parameter][-1] for parameter in self.kept)]

    @property
    def requests(self) -> list[plan.Prefetch]:
        return [step for step in self.descent.body.steps if isinstance(step, plan.Prefetch)]

    def turn(self, lanes: str, exits: Exits) -> Code:
        restored = map(cgen.Assign, self.members, (f"{lanes}.{name}[turn]" for name in self.names))
        return [*restored, *Writer(self.scope, exits).inner(self.descent.body)]

    def saved(self, lanes: str, index: str, values: Sequence[str]) -> Code:
        return list(map(cgen.Assign, (f"{lanes}.{n}[{index}]" for n in self.names), ["i", *values]))

    def finish(self, _: Scope, values: Sequence[str]) -> Code:
        stores = map(cgen.Assign, (f"{column}[i]" for column in self.results), values)
        return [*stores, cgen.Statement("continue")]

    def again(self, scope: Scope, jump: plan.TailCall) -> Code:
        given, printer = dict(zip(self.descent.parameters, jump.call.arguments, strict=True)), Printer(scope)
        code = self.saved(
            "going", "kept", [printer.argument(given[parameter])[-1] for parameter in self.kept]
        )
        with scope:
            for place in list(scope.slots):
                scope.slots.unbind(place)
            for request in self.requests:
                root, layout = request.root, printer.layout(request.root)
                *tree, position = scope.bound[root]
                scope.bound.bind(root, (*tree, f"going.{position}[kept]"))
                code += layout.prefetch(plan.Place(root), request.planes)
        return [*code, *statements("kept++", "continue")]

    def late(self, block: Block) -> list[plan.Load]:
        """The fields that a block which returns needs, and that no turn has asked for. Those of a counted
        node come with it."""
        if not isinstance(block.end, plan.Return) or any(
            isinstance(step, plan.Check | plan.Borrow) for step in block.steps
        ):
            return []
        asked = {plane for request in self.requests for plane in request.planes}
        parts = (part for item in (*block.steps, block.end) for part in traverse.parts(item))
        loads = (part for part in parts if isinstance(part, plan.Load))
        late = (load for load in loads if not load.place.path and load.plane not in asked)
        return list(dict.fromkeys(load for load in late if not load.place.root.store.counted))

    def arrive(self, scope: Scope, block: Block) -> Code | None:
        if not (loads := self.late(block)):
            return None
        code = [
            line for load in loads for line in Printer(scope).planar(load.place.root).prefetch_field(load)
        ]
        code += (cgen.Assign(f"arrived.{name}[ends]", name) for name in self.names)
        return [*code, *statements("ends++", "continue")]
