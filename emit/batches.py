"""Many read-only descents at once.

One descent waits for each cache miss before it knows the next address. Here a group of them take turns:
each takes one step, asks for its next node and makes way, so that their misses overlap.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cgen

from rew.deps.descents import opening_of
from rew.emit.declarations import Routine, branch, declare, enclosed, loop, pointer_to, statements
from rew.emit.expressions import Speller
from rew.emit.names import c_type
from rew.emit.scope import Code, Scope
from rew.emit.statements import Exits, Writer
from rew.emit.unit import Unit
from rew.lang.types import Array
from rew.paths import plan, walk
from rew.paths.plan import Call, Handle, Parameter, Procedure, Var

_NAMES = {"first", "end", "done", "i", "lanes", "active", "turn", "kept", "failed", "far"}


def batch(unit: Unit, entry: Procedure) -> Routine | None:
    """The entry's interleaved batch, if it can have one."""
    if not (opening := opening_of(unit.model, entry)):
        return None
    steps, call = opening
    descent = unit.model.procedures[call.signature]

    def leave(status: str) -> Code:
        earliest = [cgen.Assign("failed", status), cgen.Assign("end", "i")]
        return [branch("i < end", earliest), cgen.Statement("continue")]

    start = Scope(unit, leave, trying=None)
    start.taken |= _NAMES
    parameters = ["rew_call *cx", "size_t first", "size_t end", "size_t *done", *_columns(start, entry)]
    results = [start.fresh("results") for _ in entry.results]
    parameters += map(declare, (pointer_to(c_type(scalar)) for scalar in entry.results), results)
    lane = _Lane.of(start, descent, call, results)

    exits = Exits(lane.finish, lane.again, prefetches=False)
    begin = [line for step in steps for line in Writer(start, exits).step(step)] + lane.saved(
        start, call, "active"
    )
    turn = [
        cgen.Assign(member, f"lanes.{name}[turn]")
        for member, name in zip(lane.members, lane.names, strict=True)
    ]
    rounds = [
        loop(
            "size_t turn = 0", "turn < active", "turn++", turn + Writer(lane.scope, exits).block(descent.body)
        ),
        *statements("active = kept", "kept = 0"),
    ]
    group = [
        cgen.Statement("size_t active = 0, kept = 0"),
        loop("size_t i = first", "i < end && active < REW_LANES", "i++, active++", begin),
        loop("", "active", "", rounds),
    ]
    body = [
        enclosed("struct", statements(*(f"{member}[REW_LANES]" for member in lane.members)), " lanes"),
        cgen.Assign("bool far", f"{lane.scope.tree(descent.roots[0])}->slots > REW_NEAR_SLOTS"),
        cgen.Assign("rew_status failed", "REW_OK"),
        loop("", "first < end", "first += REW_LANES", group),
        branch("failed != REW_OK", [cgen.Assign("*done", "end")]),
        cgen.Statement("return failed"),
    ]
    routine = entry.signature.routine
    name = unit.names.private(f"{routine}_interleaved")
    return Routine(
        f"Many calls of {routine}, whose descents take turns.", "rew_status", name, parameters, body
    )


def _columns(scope: Scope, entry: Procedure) -> list[str]:
    """Declares the parameters of the batch, and binds the entry's to those of element `i`."""
    parameters: list[str] = []
    for parameter in entry.parameters:
        declared = scope.declare(parameter)
        name, *rest = scope.bound[parameter]
        if isinstance(parameter, Var):
            declared = [declare(pointer_to(c_type(parameter.type), const=True), name)]
            scope.bound[parameter] = (f"{name}[i]",)
        elif isinstance(parameter, Handle) and isinstance(parameter.type, Array):
            scope.bound[parameter] = f"({rest[0]} ? {name} + i * {rest[0]} : {name})", rest[0]
        parameters += declared
    return parameters


@dataclass(frozen=True, slots=True)
class _Lane:
    """What a descent keeps between its turns: which element it is, its places, and scalars of its own."""

    scope: Scope
    descent: Procedure
    kept: tuple[Parameter, ...]
    members: tuple[str, ...]
    results: Sequence[str]

    @staticmethod
    def of(start: Scope, descent: Procedure, opening: Call, results: Sequence[str]) -> _Lane:
        scope, jumps = start.inner(), list(walk.all_calls(descent.body))
        kept, members = [], ["size_t i"]
        for n, (parameter, argument) in enumerate(zip(descent.parameters, opening.arguments, strict=True)):
            steady = all(jump.arguments[n] is parameter for jump in jumps)
            if steady and (argument in start.bound or not isinstance(parameter, Var)):
                scope.bound[parameter] = Speller(start).argument(argument)
                continue
            kept.append(parameter)
            members.append(scope.declare(parameter)[-1])
            if isinstance(argument, plan.Place):
                scope.bound[parameter] = start.tree(argument.root), scope.bound[parameter][-1]
        return _Lane(scope, descent, tuple(kept), tuple(members), results)

    @property
    def names(self) -> list[str]:
        return ["i", *(self.scope.bound[parameter][-1] for parameter in self.kept)]

    def saved(self, scope: Scope, call: Call, index: str) -> Code:
        given = dict(zip(self.descent.parameters, call.arguments, strict=True))
        values = ["i", *(Speller(scope).argument(given[parameter])[-1] for parameter in self.kept)]
        return [
            cgen.Assign(f"lanes.{n}[{index}]", value) for n, value in zip(self.names, values, strict=True)
        ]

    def finish(self, _: Scope, values: Sequence[str]) -> Code:
        stores = map(cgen.Assign, (f"{column}[i]" for column in self.results), values)
        return [*stores, cgen.Statement("continue")]

    def again(self, scope: Scope, call: Call) -> Code:
        ahead, requests = scope.inner(), Code()
        for step in self.descent.body.steps:
            if isinstance(step, plan.Prefetch):
                root = step.root
                ahead.bound[root] = scope.tree(root), f"lanes.{scope.bound[root][1]}[kept]"
                requests += Speller(ahead).layout(root).prefetch(plan.Place(root), step.planes)
        return [*self.saved(scope, call, "kept"), branch("far", requests), *statements("kept++", "continue")]
