"""What a user should know of a program's costs: the notes of `rewc check`, and the errors of `@inplace`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from rew.lang.diagnostics import Diagnostic, Note, in_order
from rew.lang.flatten import links
from rew.lang.program import Program
from rew.lang.source import Span
from rew.lang.spelling import either
from rew.paths.core.helpers import helpers
from rew.paths.core.naming import definition_name
from rew.paths.cycles import cycles
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.routines import Lowered
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import array_places, outermost
from rew.paths.plan.ir import Block, Plans, Procedure, Version
from rew.paths.plan.regions import holder
from rew.paths.trees import is_vector


def notes(program: Program, lowered: Lowered) -> tuple[Diagnostic, ...]:
    """A helper is taken to be called only by the definitions that call it here. So is a bundled function."""
    inner = _called(program) | {name for name, f in program.functions.items() if f.span.source.is_bundled}
    entries = [version for name, version in lowered.plans.entries.items() if name not in inner]
    reached = {each.version: each for each in traverse.reached(lowered.plans.procedures, entries)}
    copies = {version: lowered.copies[version] for version in reached}
    return in_order([*_copies(program, copies, set(entries)), *_quadratic(program, reached)])


def _copies(
    program: Program, copies: Mapping[Version, list[Copied]], entries: Collection[Version]
) -> Iterator[Diagnostic]:
    """What a callee copies of a tree that it was only lent is its caller's doing, and is noted at the call.
    What a bundled helper copies is noted at the definition that it is inlined into, or in a node at the
    equation of what is copied. What a built-in function of the DSL copies, Python's own copies too."""
    machines = {machine.name: machine for machine in program.machines}
    for version, own in copies.items():
        definition = program.definitions[definition_name(version.routine)]
        for copied in own:
            if (copied.why is not Why.KEPT or version in entries) and not copied.span.source.is_built_in:
                named = copied.name.isidentifier()  # The variables that the DSL adds are not.
                what = f"`{copied.name}`" if named else "an array" if copied.vector else "a subtree"
                reason, way_out = copied.why.value
                is_inlined = copied.span.source.is_bundled and not definition.span.source.is_bundled
                span = definition.span if is_inlined else copied.span
                machine = machines.get(definition.name)
                if machine and (origin := machine.origins.get(copied.name)):
                    what = f"`{origin.one_line}`"
                    span = origin if span == definition.span else span
                if machine and copied.why is Why.KEPT:
                    way_out = "keep only what is read from it, or make it inside the node"
                elif copied.vector and copied.why is Why.KEPT:
                    way_out = "make the array inside the function that changes or keeps it"
                if not copied.vector:
                    way_out += f"; to share it instead, {_asking(copied.span, 'counted')}"
                yield Diagnostic(f"{what} is copied, since {reason}; {way_out}", span, severity="note")


def _asking(span: Span, layout: str) -> str:
    said = either(span, rew=f"@layout({layout}) before", python=f'`layout="{layout}"` in the class of')
    return f"say {said} the type"


def _called(program: Program) -> set[str]:
    """The definitions that others call, and that do not say by `rewrite` how they are called from outside."""
    known = helpers(program.definitions)
    calls, groups = known.calls, {name: cycle[0] if cycle else name for name, cycle in known.cycles.items()}
    called = {
        groups[callee] for name, own in calls.items() for callee in own if groups[callee] != groups[name]
    }
    return {
        name
        for name, function in program.definitions.items()
        if groups[name] in called and not function.target
    }


def _quadratic(program: Program, procedures: Mapping[Version, Procedure]) -> Iterator[Diagnostic]:
    calls = {
        version: [call.version for call in traverse.all_calls(p.body)] for version, p in procedures.items()
    }
    for version, cycle in cycles(calls).items():
        body, definition = procedures[version].body, program.definitions[definition_name(version.routine)]
        if cycle or isinstance(body.end, plan.Worklist):
            for span, store in _shifts(body, cycle, definition.span, (), not cycle):
                message = (
                    f"each step of this recursion shifts the rest of a `{store}`, which on `bfs` takes "
                    f"quadratic time; {_asking(span, 'linked')}"
                )
                yield Diagnostic(message, span, severity="note")


def _shifts(
    block: Block,
    cycle: Collection[Version],
    span: Span,
    shifts: tuple[tuple[Span, str], ...],
    again: bool,
) -> Iterator[tuple[Span, str]]:
    """The moves within a `bfs` list that are on one way through the block with a recursive call."""
    for step in block.steps:
        span = step.clauses[-1] if isinstance(step, plan.ClauseStart) else span
        for item in traverse.within(step):
            if isinstance(item, plan.Rearrange) and item.moves:
                store = item.root.store
                shifts += ((span, store.name),) if store.arity == 1 and not store.pooled else ()
            again |= any(call.version in cycle for call in traverse.calls(item))
    yield from shifts if again else ()
    for inner in traverse.blocks(block.end):
        yield from _shifts(inner, cycle, span, () if again else shifts, again)


def inplace_errors(program: Program, plans: Plans) -> Iterator[Diagnostic]:
    for name, function in program.functions.items():
        reached = traverse.reached(plans.procedures, [plans.entries[name]]) if function.inplace else []
        opened = (step for procedure in reached for step in scratch_copies(procedure))
        if reasons := tuple(dict.fromkeys(Note(f"scratch for {step.reason}", step.span) for step in opened)):
            marked = either(function.span, rew="@inplace", python="`inplace=True`")
            message = f"`{name}` is {marked}, but needs a scratch copy of a subtree"
            is_node = any(machine.name == name for machine in program.machines)
            hint = (
                "without `@inplace`, `rewc check` says which stream is copied, and why" if is_node else None
            )
            yield Diagnostic(message, function.span, hint, reasons)


def scratch_copies(procedure: Procedure) -> list[plan.Open]:
    """Its scratch trees, but for those of bounded size, and those that are only a link in another tree's
    pool, to which subtrees are moved or in which a result waits to be moved on. Counted ones cost only what
    comes from other layouts."""
    items, filled = list(traverse.items(procedure.body)), set[plan.Root]()
    moved_on = {take.source for item in items if isinstance(item, plan.Rearrange) for take in item.takes}
    for item in items:
        if isinstance(item, plan.Rearrange):
            store = item.root.store
            foreign = any(arrival.source.root.store is not store for arrival in item.arrivals)
            filled.update([holder(item.root)] if foreign or (item.copies and not store.counted) else [])
            filled.update([holder(item.root)] if item.takes and store.layout == "bfs" else [])
        elif isinstance(item, plan.Fill) and _is_unbounded(item):
            filled.update(holder(place.root) for place in array_places(item.array))
        for call in traverse.calls(item):
            lends = not all(owned for _, owned in call.version.trees)
            places = traverse.places(call) if lends else [at for at in call.built if at not in moved_on]
            filled.update(place.root for place in places if _has_planes(place.root))
    opened = (item for item in items if isinstance(item, plan.Open) and not (item.extent or item.early))
    return [
        step
        for step in opened
        if step.root in filled or not (step.beside or step.root.store.layout not in ("bfs", "linked"))
    ]


def _has_planes(root: plan.Root) -> bool:
    return root.store.pool is not None and not root.store.pool.counted


def _is_unbounded(fill: plan.Fill) -> bool:
    """Whether it copies a vector, or subtrees that are not counted."""
    if not fill.source or isinstance(outermost(fill.source), plan.Static):
        return False
    pools = {place.root.store.pool for place in array_places(fill.array, fill.source)}
    if links(plan.array_type(fill.array).element) and any(pool and not pool.counted for pool in pools):
        return not (fill.moves and [pool and pool.layout for pool in pools] == ["linked"])
    return fill.room is not None and is_vector(fill.array.type)
