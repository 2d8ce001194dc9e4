"""Each procedure as a C function. The procedures of a cycle of tail calls are labels inside it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cgen

from rew.deps.atomic import stopping_late
from rew.deps.effects import Model
from rew.deps.optimise.linear import linear_recursion
from rew.deps.optimise.outline import outlined
from rew.emit.c.declarations import Routine, branch, declare
from rew.emit.c.names import Names, c_type
from rew.emit.functions import entries
from rew.emit.functions.batches import batch
from rew.emit.functions.loops import assign, down_and_back
from rew.emit.functions.scope import Code, Scope, returning
from rew.emit.functions.statements import Exits, Writer, goto, label, poll
from rew.emit.functions.sweeps import sweep
from rew.emit.functions.unit import Unit
from rew.lang.program import Program
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Plans, Procedure, Version

LINKAGE = "REW_UNUSED static"


def code(program: Program, plans: Plans, model: Model, names: Names) -> entries.Code:
    late = stopping_late(model) if any(each.atomic for each in program.functions.values()) else set()
    model, pieces = outlined(model)
    unit = Unit(names, model, {version: names.private(version.routine) for version in model.procedures})
    routines = [_function(unit, p) for version, p in model.procedures.items() if version not in pieces]
    prototypes = [replace(routine, doc="").prototype(LINKAGE) for routine in routines]
    apart = [_function(unit, p) for version, p in model.procedures.items() if version in pieces]
    unit.helpers += (routine.definition("REW_OUTLINE") for routine in apart)
    offered = {}
    for name, version in plans.entries.items():
        definition, interleaved = program.functions[name], batch(unit, model.procedures[version])
        routines += filter(None, [interleaved])
        offered[name] = entries.Entry(
            definition,
            unit.procedures[version],
            external=model.summaries[version].external,
            backup=definition.atomic and version in late,
            batch=interleaved.name if interleaved else None,
        )
    own = [*prototypes, cgen.Line(), *unit.helpers, *(routine.definition(LINKAGE) for routine in routines)]
    if any(map(_multiplies_floats, plans.procedures.values())):
        own = [cgen.Line("REW_UNFUSED_BEGIN"), *own, cgen.Line("REW_UNFUSED_END")]
    return entries.Code(
        (cgen.Line("REW_QUIET_BEGIN"), *unit.heading(), *own, cgen.Line("REW_QUIET_END")), offered
    )


def describe(procedure: Procedure) -> str:
    """The routine's name, and what this version of it does with each tree."""
    version = procedure.version
    verbs = ["consumes" if owned else "reads" for _, owned in version.trees]
    uses = [
        f"{'rewrites' if n in version.results else v} {procedure.roots[n].name}" for n, v in enumerate(verbs)
    ]
    uses += ["builds its result"] * bool(procedure.built)
    return f"{version.routine}: {', '.join(uses)}" if uses else version.routine


def _multiplies_floats(procedure: Procedure) -> bool:
    parts = (
        p
        for item in traverse.items(procedure.body)
        for e in traverse.expressions(item)
        for p in traverse.subexpressions(e)
    )
    return any(
        isinstance(p, plan.Op) and p.operator in ("mul", "div") and p.type.kind == "float" for p in parts
    )


def _loop(model: Model, first: Procedure) -> list[Procedure]:
    """The procedure, and those that it jumps to."""
    members = [first]
    for member in members:
        for item in traverse.items(member.body):
            if (
                isinstance(item, plan.TailCall)
                and (target := model.procedures[item.call.version]) not in members
            ):
                members.append(target)
    return members


def _function(unit: Unit, procedure: Procedure) -> Routine:
    model, scope = unit.model, Scope(unit)
    members = _loop(model, procedure)
    declared = [
        [d for p in (*member.parameters, *member.built) for d in scope.declare(p)] for member in members
    ]
    results = [scope.fresh("result") for _ in procedure.results]
    pointers = (declare(c_type(t), f"*{name}") for t, name in zip(procedure.results, results, strict=True))
    labels: dict[Version, str] = {m.version: f"again_{n}" if n else "again" for n, m in enumerate(members)}

    def finish(_: Scope, values: Sequence[str]) -> Code:
        return [
            *(cgen.Assign(f"*{name}", v) for name, v in zip(results, values, strict=True)),
            *returning("REW_OK"),
        ]

    def again(inner: Scope, jump: plan.TailCall) -> Code:
        call = jump.call
        polled = [poll(inner)] if model.summaries[call.version].may_diverge else []
        return [
            *polled,
            *assign(inner, model.procedures[call.version], call),
            goto(labels[call.version]),
        ]

    exits: Exits = Exits(finish, again, lambda inner, end: sweep(procedure, inner, end, exits))
    items = [item for member in members for item in traverse.items(member.body)]
    cycle = model.cycles[procedure.version]
    body: Code = []
    if any(
        c.version in cycle
        for item in items
        if not isinstance(item, plan.TailCall)
        for c in traverse.calls(item)
    ):
        body.append(branch("rew_stack_low(cx)", returning("REW_TOO_DEEP")))
        body.append(poll(scope))
    body += (cgen.Assign(variable, "0") for variables in declared[1:] for variable in variables)
    writer = Writer(scope, exits)
    if both_ways := linear_recursion(procedure, model):
        body += down_and_back(scope, procedure, both_ways, exits)
    elif any(isinstance(item, plan.TailCall) for item in items):
        for member in members:
            body += label(labels[member.version]), cgen.Block(writer.inner(member.body))
    else:
        body += writer.block(procedure.body)
    name = unit.procedures[procedure.version]
    return Routine(describe(procedure), "rew_status", name, ["rew_call *cx", *declared[0], *pointers], body)
