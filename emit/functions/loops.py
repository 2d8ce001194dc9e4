"""Recursion as jumps: new values for the parameters, one loop for a group, and a loop down and back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import cgen

from rew.deps.optimise.loops.tail_calls import LoopGroup
from rew.emit.c.declarations import Routine, branch, declare, enclosed, statements, switch
from rew.emit.c.names import c_type, comment
from rew.emit.functions.expressions import Printer
from rew.emit.functions.heading import checks, describe, parameters, results
from rew.emit.functions.scope import Code, Scope, goto, label, returning
from rew.emit.functions.statements import Exits, Writer
from rew.emit.functions.unit import Unit
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Call, LinearRecursion, Procedure, Version


def assign(scope: Scope, target: Procedure, call: Call) -> Code:
    """Gives all the parameters their new values at once."""
    changes = []
    given = zip((*target.parameters, *target.built), Printer(scope).passed(call, jump=True), strict=True)
    for parameter, values in given:
        for part, (name, value) in enumerate(zip(scope.bound[parameter], values, strict=True)):
            if name != value:
                changes.append((parameter, part, name, value))
    held: Code = []
    stores: Code = []
    for parameter, part, name, value in changes[1:]:
        temporary = scope.fresh(f"next_{name}")
        held.append(cgen.Assign(scope.declarations(parameter, temporary)[part], value))
        stores.append(cgen.Assign(name, temporary))
    return [*held, *(cgen.Assign(name, value) for _, _, name, value in changes[:1]), *stores]


def grouped(unit: Unit, group: LoopGroup) -> list[Routine]:
    """One function with a label for each member, and a thin one for each member that is called.

    The members take their parameters from one set of variables, as many of each C type as any of them needs.
    """
    members = [unit.model.procedures[version] for version in group.members]
    scope = Scope(unit, watched=group.members[0] in unit.watched)
    name = unit.names.private(f"{group.members[0].routine}_loop")
    shared: dict[tuple[str, int], str] = {}  # by its declaration without a name, and its number among those
    taking: dict[Version, list[str]] = {}
    for member in members:
        seen = Counter[str]()
        taking[member.version] = []
        for parameter in (*member.parameters, *member.built):
            for declaration in scope.declarations(parameter, "{}"):
                if (key := (declaration, seen[declaration])) not in shared:
                    shared[key] = scope.fresh(f"argument_{len(shared)}")
                seen[declaration] += 1
                taking[member.version].append(shared[key])
    labels = {version: f"again_{n}" for n, version in enumerate(group.members)}
    entry, (pointers, finish) = scope.fresh("entry"), results(scope, members[0])

    def tail_call(inner: Scope, jump: plan.TailCall) -> Code:
        stores = map(cgen.Assign, taking[jump.call.version], Printer(inner).arguments(jump.call, jump=True))
        return [*stores, goto(labels[jump.call.version])]

    heads = [*(f"case {n}:" for n in range(len(group.entries) - 1)), "default:"]
    cases = (([head], [goto(labels[version])]) for head, version in zip(heads, group.entries, strict=True))
    body = switch(entry, cases)
    for member in members:
        with scope:
            scope.span = member.span
            given = list(map(cgen.Assign, parameters(scope, member), taking[member.version]))
            own = Printer(scope).holding(member) + Writer(scope, Exits(finish, tail_call)).block(member.body)
        origin = unit.origin(member.span)
        body += comment(describe(member)), label(labels[member.version]), cgen.Block([*origin, *given, *own])
    declared = [declaration.format(variable) for (declaration, _), variable in shared.items()]
    doc = "The loop of the functions that end by calling each other."
    routines = [
        Routine(doc, "rew_status", name, ["rew_call *cx", f"int {entry}", *declared, *pointers], body)
    ]
    for number, version in enumerate(group.entries):
        procedure, thin = unit.model.procedures[version], Scope(unit)
        head = ["rew_call *cx", *parameters(thin, procedure)]
        values = (value for p in (*procedure.parameters, *procedure.built) for value in thin.bound[p])
        passed = dict.fromkeys(shared.values(), "0") | dict(zip(taking[version], values, strict=True))
        outs = [thin.fresh("result") for _ in procedure.results]
        head += (declare(c_type(t), f"*{out}") for t, out in zip(procedure.results, outs, strict=True))
        call = f"{name}({', '.join(['cx', str(number), *passed.values(), *outs])})"
        body = Printer(thin).holding(procedure) + checks(thin, members) + returning(call)
        symbol, origin = unit.procedures[version], unit.origin(procedure.span)
        routines.append(Routine(describe(procedure), "rew_status", symbol, head, body, origin))
    return routines


def down_and_back(scope: Scope, procedure: Procedure, recursion: LinearRecursion, exits: Exits) -> Code:
    """The way back is kept in an array of frames. A path that outgrows it goes on by a real call."""
    frames, depth = scope.fresh("frames"), scope.fresh("depth")
    code: Code = [cgen.Assign(scope.declare(result)[0], "0") for result in recursion.results]
    below = [scope.bound[result][0] for result in recursion.results]
    places = [scope.bound[root][-1] for root in procedure.roots]

    def apart() -> tuple[list[str], list[str]]:
        """The declarations and the names of other variables for the results."""
        copies = [replace(result) for result in recursion.results]
        return [scope.declare(copy)[0] for copy in copies], [scope.bound[copy][0] for copy in copies]

    def finish(_: Scope, values: Sequence[str]) -> Code:
        """One result may be worked out from another, so all are before any is stored."""
        declared, held = apart() if values[1:] else ([], [*values])
        return [*map(cgen.Assign, declared, values), *map(cgen.Assign, below, held), goto("back")]

    def tail_call(inner: Scope, jump: plan.TailCall) -> Code:
        if jump.saved is None:
            return [*assign(inner, procedure, jump.call), goto("again")]
        values = [*places, *map(Printer(inner).value, jump.saved)]
        noted = map(cgen.Assign, (f"{frames}[{depth}].{name}" for name in (*places, *kept)), values)
        deeper = branch(f"REW_LIKELY(++{depth} < REW_FRAMES)", [goto("again")])
        return [*noted, *assign(inner, procedure, jump.call), deeper, goto("deeper")]

    writer = Writer(scope, replace(exits, finish=finish, tail_call=tail_call))
    with scope:
        restored = [scope.declare(variable)[0] for variable in recursion.saved]
        kept = [scope.bound[variable][0] for variable in recursion.saved]
        up = [
            *map(cgen.Assign, restored, (f"{frames}[{depth}].{name}" for name in kept)),
            *writer.block(recursion.up),
        ]
    # The call's results get variables of their own, so that the others can stay in registers.
    with scope:
        fetched, outs = apart()
    given = [
        name for parameter in (*procedure.parameters, *procedure.built) for name in scope.bound[parameter]
    ]
    arguments = ", ".join(["cx", *given, *(f"&{out}" for out in outs)])
    call = f"{scope.unit.procedures[procedure.version]}({arguments})"
    settled = [] if recursion.settled == plan.FALSE else [Printer(scope).operand(recursion.settled)]
    return [
        *code,
        enclosed(
            "struct",
            statements(*(scope.declarations(root)[-1] for root in procedure.roots), *restored),
            f" {frames}[REW_FRAMES]",
        ),
        cgen.Assign(f"size_t {depth}", "0"),
        label("again"),
        cgen.Block(writer.inner(recursion.down)),
        label("deeper"),
        cgen.Block(
            [
                *(cgen.Assign(each, "0") for each in fetched),
                scope.forward(call),
                *map(cgen.Assign, below, outs),
            ]
        ),
        label("back"),
        branch(" || ".join([f"!{depth}", *settled]), exits.finish(scope, below)),
        cgen.Statement(f"{depth}--"),
        *(cgen.Assign(place, f"{frames}[{depth}].{place}") for place in places),
        cgen.Block(up),
    ]
