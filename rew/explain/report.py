"""Reads what the compiler has decided about each function and clause into a `Report`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from rew.compiler import Planned, planned, scheduled
from rew.emit.functions.heading import describe
from rew.explain.model import (
    Clause,
    Effects,
    Function,
    Report,
    Scratch,
)
from rew.explain.nodes import node_report
from rew.explain.notation import elements, place
from rew.explain.rearrangements import rearrangement_report
from rew.lang.program import Program
from rew.lang.source import Span
from rew.lang.types import I64
from rew.networks.emission import is_light
from rew.networks.network import Network
from rew.paths.core.naming import definition_name, is_loop, worker_name
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Procedure
from rew.paths.plan.regions import Region
from rew.schedule.kernels import Kernel, StoreMove, store_move, store_moves

Entry = TypeVar("Entry")


def report(program: Program, function: str | None) -> Report:
    """For one function, the report also has what that calls. A procedure that a pass has made out of another
    is reported as a part of that."""
    done = planned(program)
    entries, kernels = done.plans.entries, scheduled(store_moves(done.plans))
    partners = {version: group.members for group in done.groups for version in group.members}
    functions, starts = [], {machine.start.name for machine in program.machines}
    for procedure in traverse.reached(
        done.plans.procedures,
        [entries[function]] if function else (v for name, v in entries.items() if name not in starts),
    ):
        if not (lowered := done.lowered.procedures.get(version := procedure.version)):
            continue
        name, summary = definition_name(version.routine), done.effects.summaries[version]
        compiled, public = (
            list(_compiled(procedure, done, len(partners.get(version, ())))),
            entries.get(name) == version,
        )
        if version.routine == worker_name(name):
            compiled.append("its result comes back as its fields, without the constructor")
        if public and name in done.batches:
            compiled.append("batches interleave their descents")
        if public and program.functions[name].atomic:
            counted = all(store.counted for store, owned in version.trees if owned)
            backup = "by a count on the old tree" if counted else "by a copy of the tree"
            compiled.append(f"atomic {backup if name in done.backups else 'without a copy'}")
        faults = tuple(sorted(summary.faults))
        effects = Effects(
            _regions(summary.reads), _regions(summary.writes), summary.grows, faults, summary.external
        )
        whole = procedure.span if is_loop(version.routine) else None
        clauses = _clauses(lowered, whole or program.definitions[name].body.span, kernels)
        heading = describe(replace(procedure, version=replace(version, routine=_shown(version))))
        functions.append(Function(name, heading, public, effects, tuple(compiled), clauses))
    machines = (each for each in program.exported_machines if function in (None, each.name))
    return Report(tuple(functions), tuple(map(node_report, machines)))


def _shown(version: plan.Version) -> str:
    """A worker goes by the name of its definition."""
    return version.routine.removesuffix(worker_name(""))


def _regions(regions: frozenset[Region]) -> tuple[str, ...]:
    widest = (one for one in regions if not any(other != one and other.covers(one) for other in regions))
    return tuple(sorted(place(region.place) + ".φ*" * region.deep for region in widest))


def _operator(reduction: plan.Reduction) -> str:
    if isinstance(reduction.identity.value, bool):
        return "&&" if reduction.identity.value else "||"
    return reduction.operator


def _compiled(procedure: Procedure, done: Planned, partners: int) -> Iterator[str]:
    """`partners` counts the procedures of its loop group."""
    items, version = list(traverse.items(procedure.body)), procedure.version
    kinds, jumps = set(map(type, items)), [item for item in items if isinstance(item, plan.TailCall)]
    if procedure.kind == "constant":
        yield "a constant, computed at most once"
    if plan.Probe in kinds:
        yield "a recursion if that ends early"
    for item in items:
        if isinstance(item, plan.Sweep):
            form = "vector" if all(case.dense for case in item.cases) else "flat"
            operators = ", ".join(map(_operator, item.reductions))
            what = f"a fold by {operators}: a parallel reduction" if operators else "a map: a parallel loop"
            yield f"{'otherwise ' * (plan.Probe in kinds)}{what} over the planes ({form})"
    if plan.Table in kinds:
        yield "tests as a table"
    if plan.Worklist in kinds:
        remembers = any(isinstance(item, plan.Worklist) and item.remembers for item in items)
        yield "a worklist to normal form" + ", which visits a shared subterm once" * remembers
    if is_loop(version.routine) and jumps:
        checks = sum(isinstance(item, plan.Check) and item.fault.kind == "out-of-bounds" for item in items)
        yield f"a loop with {checks or 'no'} bounds check{'s' * (checks != 1)}"
    elif any(jump.saved is None for jump in jumps):
        yield "tail calls as a loop" + f", which {partners} functions share" * bool(partners)
    if isinstance(recursion := procedure.body.end, plan.LinearRecursion):
        yield "a loop down and a loop back" + ", which stops when nothing changes" * (
            recursion.settled != plan.FALSE
        )
    if any(isinstance(item, plan.Call) and done.effects.recursive(version, item) for item in items):
        yield "recursion on the C stack"
    if plan.Prefetch in kinds:
        picked = any(isinstance(argument, plan.Child) for jump in jumps for argument in jump.call.arguments)
        yield "a descent" + ", picking each child without a branch" * picked
    if plan.Fork in kinds:
        yield "independent calls as parallel tasks, above a size cut-off"
    for item in items:
        if isinstance(item, plan.Schedule):
            light = is_light(done.effects, item)
            yield "a network, whose tasks " + (
                "are too brief to share, and run on one thread" if light else "run on a team of threads"
            )
    if not done.effects.cycles[version] and kinds.isdisjoint([plan.Sweep, plan.Worklist, plan.Schedule]):
        yield "straight code"
    if any(
        isinstance(item, plan.Call) and done.plans.procedures[item.version].kind == "piece" for item in items
    ):
        yield "clause bodies in functions of their own"


def _clauses(procedure: Procedure, whole: Span, kernels: Mapping[StoreMove, Kernel]) -> tuple[Clause, ...]:
    """The clauses in the order of the source, each with what is done between its start and the next's."""
    routine = procedure.version.routine
    found: dict[tuple[Span, ...], Clause] = {}

    def clause(spans: tuple[Span, ...]) -> Clause:
        if spans not in found:
            span = spans[-1] if spans else whole
            found[spans] = Clause(span.one_line, span.source.name, span.line, len(spans[1:]))
        return found[spans]

    def visit(block: Block, spans: tuple[Span, ...], nested: bool) -> None:
        """Clauses that are `nested` in a value block count only if something is done in them."""
        for item in (*block.steps, block.end):
            match item:
                case plan.ClauseStart():
                    spans = item.clauses
                    if not nested:
                        clause(spans)
                case plan.Call() if not (is_loop(routine) and item.version.routine == routine):
                    _add(clause(spans).calls, _call(item))
                case plan.Schedule(scheduler=Network() as network):
                    for task, call in zip(network.tasks, item.calls, strict=True):
                        _add(clause((task.span,)).calls, call.version.routine)
                case plan.Rearrange():
                    key = store_move(item)
                    _add(
                        clause(spans).permutes, rearrangement_report(item, kernels.get(key) if key else None)
                    )
                case plan.Unshare():
                    _add(clause(spans).unshares, place(item.place))
                case plan.Own(array):
                    _add(clause(spans).unshares, elements(array))
                case plan.Splice() | plan.Put() | plan.Keep() | plan.Fill() if said := _update(item):
                    _add(clause(spans).arrays, said)
                case plan.Open(root=plan.Root(store=store), reason=reason, span=span):
                    local = store.layout == "inline" and (not store.pool or store.pool.counted)
                    scratch = Scratch(reason, span.source.name, span.line, store.counted, local)
                    _add(clause(spans).scratch, scratch)
            for inner in traverse.blocks(item):
                visit(inner, spans, nested or isinstance(item, plan.ValueBlock))

    visit(procedure.body, (), False)
    in_order = sorted(found, key=lambda spans: [(span.source.name, span.start) for span in spans])
    return tuple(found[spans] for spans in in_order)


def _add(listed: list[Entry], entry: Entry) -> None:
    if entry not in listed:
        listed.append(entry)


def _call(call: plan.Call) -> str:
    verbs = ["consuming" if owned else "reading" for _, owned in call.version.trees]
    verbs = ["in place at" if n in call.version.results else verb for n, verb in enumerate(verbs)]
    verbs = ["taking over" if n in call.version.handed else verb for n, verb in enumerate(verbs)]
    uses = zip([*verbs, *("building at" for _ in call.built)], traverse.places(call), strict=True)
    return f"{_shown(call.version)} {', '.join(f'{verb} {place(at)}' for verb, at in uses)}".strip()


def _update(step: plan.Splice | plan.Put | plan.Keep | plan.Fill) -> str | None:
    array = elements(step.array)
    match step:
        case plan.Splice(at=None):
            return f"lengthens {array}"
        case plan.Splice():
            return f"{'removes from' if step.added == plan.Lit(I64, 0) else 'inserts into'} {array}, in place"
        case plan.Put():
            return f"writes an element of {array}, in place"
        case plan.Keep():
            return f"makes one child in {array} the first, and drops the others"
    verb = "appends" if step.appends else "moves" if step.moves else "copies"
    return f"{verb} {elements(step.source)} to {array}" if step.source else None
