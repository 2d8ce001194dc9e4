"""Each procedure as a C function."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import cgen

from rew.deps.effects import Model
from rew.deps.optimise.loops.interleave import Inlined
from rew.deps.optimise.loops.tail_calls import LoopGroup, inlined, visited
from rew.deps.optimise.loops.vectorise import vectorisable
from rew.deps.optimise.tasks.forks import heeding
from rew.emit.c.declarations import Routine, branch, statements
from rew.emit.c.names import Names
from rew.emit.functions import entries
from rew.emit.functions.batches import batch
from rew.emit.functions.heading import checks, describe, parameters, results
from rew.emit.functions.loops import assign, down_and_back, grouped
from rew.emit.functions.scope import Code, Scope, goto, label
from rew.emit.functions.sites import SiteTable
from rew.emit.functions.statements import Exits, Writer
from rew.emit.functions.sweeps import sweep
from rew.emit.functions.tasks import task
from rew.emit.functions.unit import Unit
from rew.emit.functions.worklists import RESERVED, owning, pushes, working
from rew.emit.layouts.arrays.statics import Statics
from rew.emit.layouts.counted.records import Records
from rew.emit.tables.schema import schema_of
from rew.lang.program import Program
from rew.lang.source import Source
from rew.lang.types import Array, is_plain
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Procedure, Version
from rew.paths.plan.uses import mentioned
from rew.schedule.kernels import Kernel, StoreMove


def code(
    program: Program,
    names: Names,
    model: Model,
    backups: Collection[str],
    watched: Collection[Version],
    batches: Mapping[str, Inlined],
    groups: Sequence[LoopGroup],
    kernels: Mapping[StoreMove, Kernel],
    file_name: Callable[[Source], str],
    line_directives: bool,
) -> entries.Code:
    members = {version for group in groups for version in group.members}
    symbols = {version: names.private(version.routine) for version in model.procedures}
    moves = {key: (names.private(f"moves_{n}"), kernel) for n, (key, kernel) in enumerate(kernels.items(), 1)}
    sites = SiteTable(program, names.private("sites"), file_name)
    unit = Unit(
        names,
        model,
        symbols,
        moves,
        sites,
        schema_of(program),
        Statics(Records(names)),
        watched,
        inlined(model),
        heeding(model),
        line_directives,
    )
    routines = [routine for group in groups for routine in grouped(unit, group)]
    for version, procedure in model.procedures.items():
        if procedure.kind == "piece":
            unit.helpers.append(_function(unit, procedure).definition("REW_OUTLINE"))
        elif procedure.kind == "constant":
            routines += _constant(unit, procedure)
        elif isinstance(procedure.body.end, plan.Worklist):
            routines += _normalizing(unit, procedure, procedure.body.end)
        elif version not in members:
            routines.append(_function(unit, procedure))
    # Inlined in its public function, a small procedure needs no context in memory. That halves its cost.
    leaves = {
        symbols[v] for v, procedure in model.procedures.items() if not any(traverse.all_calls(procedure.body))
    }

    linkages = dict.fromkeys(leaves, "REW_INLINE") | {symbols[v]: "REW_HOT" for v in unit.inlined}

    def linkage(routine: Routine) -> str:
        return linkages.get(routine.name, "REW_UNUSED static")

    prototypes = [replace(routine, doc="").prototype(linkage(routine)) for routine in routines]
    offered = {}
    for name, version in model.plans.entries.items():
        interleaved = batch(unit, batches[name]) if name in batches else None
        routines += filter(None, [interleaved])
        offered[name] = entries.Entry(
            program.functions[name],
            symbols[version],
            model.summaries[version],
            backup=name in backups,
            batch=interleaved.name if interleaved else None,
        )
    own = [
        *prototypes,
        cgen.Line(),
        *unit.helpers,
        *(routine.definition(linkage(routine)) for routine in routines),
    ]
    if unit.rounds_floats:
        own = [cgen.Line("REW_REQUIRE_IEEE"), *own]
    if unit.multiplies_floats:
        own = [cgen.Line("REW_UNFUSED_BEGIN"), *own, cgen.Line("REW_UNFUSED_END")]
    return entries.Code(
        (cgen.Line("REW_QUIET_BEGIN"), *unit.heading(), *own, cgen.Line("REW_QUIET_END")), offered
    )


def _function(unit: Unit, procedure: Procedure) -> Routine:
    scope = Scope(
        unit, span=procedure.span, watched=procedure.version in unit.watched, piece=procedure.kind == "piece"
    )
    declared = parameters(scope, procedure)
    pointers, finish = results(scope, procedure)

    def tail_call(inner: Scope, jump: plan.TailCall) -> Code:
        return [*assign(inner, procedure, jump.call), goto("again")]

    exits: Exits = Exits(finish, tail_call, lambda inner, end: sweep(procedure, inner, end, exits))
    writer, items = Writer(scope, exits), list(traverse.items(procedure.body))
    if procedure.kind == "piece" and pushes(procedure):
        declared.append(f"rew_stack *{(worklist := scope.fresh('worklist'))}")
        writer = writer.pushing_to(worklist)
    body = writer.printer.holding(procedure) + checks(scope, [procedure])
    for links, _, count in (scope.bound[root] for root in visited(unit.model, procedure)):
        body += statements(f"rew_prefetch_links({links}, {count})")
    if isinstance(recursion := procedure.body.end, plan.LinearRecursion):
        body += down_and_back(scope, procedure, recursion, exits)
    elif any(isinstance(item, plan.TailCall) for item in items):
        if written := vectorisable(procedure):
            body += _before_vector_loop(writer, written)
        body += label("again"), cgen.Block(writer.block(procedure.body))
    else:
        body += writer.block(procedure.body)
    name = unit.procedures[procedure.version]
    head = ["rew_call *cx", *declared, *pointers]
    return Routine(describe(procedure), "rew_status", name, head, body, unit.origin(procedure.span))


def _before_vector_loop(writer: Writer, written: Sequence[plan.Root]) -> Code:
    """A store of a byte may alias anything, so what the rounds would read or write again is done once."""
    scope, code = writer.scope, writer.note_write(*written)
    scope.watched, scope.vectorised = False, True
    for root in written:
        if root.store.counted and scope.is_addressed(root):
            link, own = scope.tree(root), scope.fresh("link")
            code += statements(f"rew_link {own} = *{link}", f"{link} = &{own}")
    return code


def _normalizing(unit: Unit, procedure: Procedure, end: plan.Worklist) -> tuple[Routine, Routine]:
    scope = Scope(unit, span=procedure.span, watched=procedure.version in unit.watched)
    scope.reserve(*RESERVED)
    declared, name = ["rew_call *cx", *parameters(scope, procedure)], unit.procedures[procedure.version]
    with scope:
        inner = working(scope, procedure, end, Writer(scope, Exits(lambda *_: [])).work_item)
    body = checks(scope, [procedure]) + owning(scope, procedure, end, inner.name)
    origin = unit.origin(procedure.span)
    return replace(inner, origin=origin), Routine(
        describe(procedure), "rew_status", name, declared, body, origin
    )


def _constant(unit: Unit, procedure: Procedure) -> tuple[Routine, Routine]:
    """The function that computes it, and the one that is called, which keeps the results."""
    own, version = _function(unit, procedure), procedure.version
    computing = replace(own, name=unit.names.private(f"{version.routine}_computed"))
    frame, run = (
        _vector_task(unit, procedure, computing.name)
        if procedure.built
        else task(unit, version, computing.name)
    )
    flags = f"{bool(unit.model.cycles[version])}, {version in unit.heeding}".lower()
    parameters(scope := Scope(unit), procedure)
    pointers, finish = results(scope, procedure)
    compute = scope.forward(f"rew_constant_compute(cx, &state, &kept, &own, sizeof own, {run}, {flags})")
    body: Code = [
        *statements("static int state", f"static {frame} kept", f"{frame} own"),
        branch("rew_constant_known(&state)", [cgen.Assign("own", "kept")], [compute]),
        *(cgen.Assign(f"*{scope.tree(root)}", "own") for root in procedure.built),
        *finish(scope, [f"own.rew_result_{n}" for n in range(len(pointers))]),
    ]
    return computing, replace(own, doc=f"{version.routine}, computed at most once", body=body)


def _vector_task(unit: Unit, procedure: Procedure, symbol: str) -> tuple[str, str]:
    """As `task`, for a constant that is a vector. Its link is all the frame."""
    run = unit.names.private("keep_vector")
    inline = None if unit.model.cycles[procedure.version] else _copied_from(procedure)
    body = statements(
        "rew_link *link = (rew_link *)frame",
        f"*link = {unit.statics.block(inline) if inline else 'NULL'}",
        f"return rew_keep_vector(cx, link, {symbol}(cx, link), {str(bool(inline)).lower()})",
    )
    unit.helpers.append(
        Routine("", "rew_status", run, ["rew_call *cx", "void *frame"], body).definition("static")
    )
    return "rew_link", run


def _copied_from(procedure: Procedure) -> Array | None:
    """The inline array of plain elements whose copy a constant vector is. Such a one needs no heap."""
    (out,), sources = procedure.built, set[Array | None]()
    for item in traverse.items(procedure.body):
        match item:
            case plan.Fill(plan.Whole(place), plan.Whole(type=type_), appends=False) if place.root is out:
                sources.add(type_ if is_plain(type_) else None)
            case _ if out in mentioned(item):
                return None
    return sources.pop() if len(sources) == 1 else None
