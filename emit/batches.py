"""Many read-only descents at once.

One descent waits for each cache miss before it knows the next address. Here a group of them take turns:
each takes one step, asks for its next node and makes way, so that their misses overlap.
"""

from __future__ import annotations

from collections.abc import Sequence

import cgen

from rew.deps.descents import opening_of
from rew.emit.expressions import Speller
from rew.emit.names import c_type, comment
from rew.emit.scope import Code, Scope, declarations, when
from rew.emit.statements import Exits, Writer
from rew.emit.unit import Unit, declaration, define
from rew.lang.types import Array
from rew.paths import plan
from rew.paths.plan import Call, Handle, Parameter, Procedure, Root, Var


def batch(unit: Unit, entry: Procedure) -> tuple[str, cgen.Generable] | None:
    """The name and the definition of the entry's interleaved batch, if it can have one."""
    if not (opening := opening_of(unit.model, entry)):
        return None
    steps, call = opening
    descent = unit.model.procedures[call.signature]

    def leave(status: str) -> Code:
        first = [cgen.Assign("failed", status), cgen.Assign("*done", "base + lane")]
        return [when("failed == REW_OK || base + lane < *done", first), cgen.Statement("continue")]

    outer = Scope(unit, leave)
    outer.taken |= {
        "first",
        "end",
        "done",
        "base",
        "lane",
        "lanes",
        "active",
        "turn",
        "kept",
        "failed",
        "going",
    }
    start = outer.inner()
    parameters = _columns(outer, start, entry)
    results = [outer.fresh("results") for _ in entry.results]
    parameters += (declaration(c_type(t), f"*{name}") for t, name in zip(entry.results, results, strict=True))
    start.taken |= outer.taken

    # A lane keeps each parameter of the descent, but for the trees themselves, which all lanes share.
    lane = Scope(unit, leave, taken=set(start.taken))
    members = [
        member for parameter in descent.parameters for member in _kept(parameter, lane.declare(parameter))
    ]
    for parameter, argument in zip(descent.parameters, call.arguments, strict=True):
        if isinstance(parameter, Root) and isinstance(argument, plan.Place):
            lane.bound[parameter] = start.tree(argument.root), lane.bound[parameter][1]
    names = [name for parameter in descent.parameters for name in _kept(parameter, lane.bound[parameter])]

    def values(scope: Scope, call: Call) -> list[str]:
        pairs = zip(descent.parameters, call.arguments, strict=True)
        return [value for p, argument in pairs for value in _kept(p, Speller(scope).argument(argument))]

    def finish(_: Scope, values: Sequence[str]) -> Code:
        stores = (
            cgen.Assign(f"{column}[base + lane]", value)
            for column, value in zip(results, values, strict=True)
        )
        return [*stores, cgen.Statement("continue")]

    def again(scope: Scope, call: Call) -> Code:
        pairs = zip(names, values(scope, call), strict=True)
        code: Code = [cgen.Assign(f"lanes[lane].{name}", value) for name, value in pairs if name != value]
        ahead = scope.inner()
        for step in descent.body.steps:
            if isinstance(step, plan.Prefetch):
                ahead.bound[step.root] = scope.tree(step.root), f"lanes[lane].{scope.bound[step.root][1]}"
                code += Speller(ahead).layout(step.root).prefetch(step.root, step.planes)
        return [*code, cgen.Assign("going[kept++]", "lane"), cgen.Statement("continue")]

    prepare = [line for step in steps for line in Writer(start, Exits(finish)).step(step)]
    prepare += (cgen.Assign(f"lanes[lane].{n}", v) for n, v in zip(names, values(start, call), strict=True))
    turn: Code = [cgen.Assign("size_t lane", "going[turn]")]
    turn += (cgen.Assign(member, f"lanes[lane].{name}") for member, name in zip(members, names, strict=True))
    turn += Writer(lane, Exits(finish, again, prefetches=False)).block(descent.body)
    rounds: Code = [
        cgen.Assign("size_t kept", "0"),
        cgen.For("size_t turn = 0", "turn < active", "turn++", cgen.Block(turn)),
        cgen.Assign("active", "kept"),
    ]
    group: Code = [
        cgen.Assign("size_t active", "end - base < REW_LANES ? end - base : REW_LANES"),
        cgen.For(
            "size_t lane = 0",
            "lane < active",
            "lane++",
            cgen.Block([*prepare, cgen.Assign("going[lane]", "lane")]),
        ),
        cgen.While("active", cgen.Block(rounds)),
    ]
    body: Code = [
        cgen.Collection(
            [
                cgen.Line("struct"),
                cgen.Block(list(map(cgen.Statement, members))),
                cgen.Statement("lanes[REW_LANES]"),
            ]
        ),
        cgen.Statement("size_t going[REW_LANES]"),
        cgen.Assign("rew_status failed", "REW_OK"),
        cgen.For(
            "size_t base = first", "base < end && failed == REW_OK", "base += REW_LANES", cgen.Block(group)
        ),
        cgen.Statement("return failed"),
    ]
    name = unit.names.private(f"{entry.signature.routine}_interleaved")
    head = ["rew_call *cx", "size_t first", "size_t end", "size_t *done"]
    title = comment(f"Many calls of {entry.signature.routine}, whose descents take turns.")
    return name, cgen.Collection(
        [title, define(f"REW_UNUSED static rew_status {name}", head + parameters, body)]
    )


def _kept(parameter: Parameter, parts: Sequence[str]) -> Sequence[str]:
    return parts[1:] if isinstance(parameter, Root) else parts


def _columns(outer: Scope, start: Scope, entry: Procedure) -> list[str]:
    """Declares the parameters of the batch in `outer`, and binds those of one element in `start`."""
    parameters: list[str] = []
    for parameter in entry.parameters:
        declared = outer.declare(parameter)
        name, *rest = outer.bound[parameter]
        if isinstance(parameter, Var):
            declared = declarations(Handle(name, Array(parameter.type)), (name, ""))[:1]
            start.bound[parameter] = (f"{name}[base + lane]",)
        elif isinstance(parameter, Handle) and isinstance(parameter.type, Array):
            start.bound[parameter] = f"({rest[0]} ? {name} + (base + lane) * {rest[0]} : {name})", rest[0]
        else:
            start.bound[parameter] = outer.bound[parameter]
        parameters += declared
    return parameters
