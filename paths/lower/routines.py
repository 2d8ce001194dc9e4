"""Core language to plans. A routine is lowered once for each way that it is called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rew.lang.flatten import TreeType, is_matrix, scalars, untupled, within
from rew.lang.program import Machine, Variable
from rew.lang.types import PTR, U64, Array
from rew.paths.core import ir as core
from rew.paths.core.ir import Routine
from rew.paths.core.naming import entry_name
from rew.paths.homes import Homes, homes
from rew.paths.lower.blocks import Lowering
from rew.paths.lower.calls.placement import Last
from rew.paths.lower.calls.results import Results
from rew.paths.lower.calls.scheduled import exchanged, scheduling
from rew.paths.lower.memory.arrange import copy_to
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.heap import Context, Heap
from rew.paths.lower.memory.scratch import hold
from rew.paths.lower.memory.values import Opaque, Value, trees_of, unknown
from rew.paths.lower.normalize import normalize
from rew.paths.ownership.signatures import Ownership, Signature
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Handle, Place, Plans, Procedure, Root, Var, Version
from rew.paths.stores import Store
from rew.paths.trees import is_vector, tree_type, trees


@dataclass(frozen=True, slots=True)
class Lowered:
    plans: Plans
    copies: Mapping[Version, list[Copied]]
    homes: Homes


def lower(
    ownership: Ownership, own: Mapping[TreeType, Store], public: Iterable[str], machines: Sequence[Machine]
) -> Lowered:
    states = {f.name: machine.state(f) for machine in machines for f in (machine.step, machine.start)}
    labels = {parameter: names for machine in machines for parameter, names in machine.labels.items()}
    routines = {name: signature.routine for name, signature in ownership.signatures.items()}
    stores = homes(own, dict.fromkeys(array for routine in routines.values() for array in _arrays(routine)))
    entries = {
        name: _entry(routines[name], routines.get(entry_name(name)), states.get(name), stores)
        for name in public
    }
    procedures: dict[Version, Procedure] = {}
    copies: dict[Version, list[Copied]] = {}
    pending, outer = list(entries.values()), set(entries.values())
    for version in pending:
        if version not in procedures:
            procedures[version], copies[version] = _procedure(
                version, ownership, stores, labels, version in outer
            )
            pending += (call.version for call in traverse.all_calls(procedures[version].body))
    return Lowered(Plans(procedures, entries), copies, stores)


def _arrays(routine: Routine) -> Iterator[Array]:
    """Those that are not part of a node."""
    lets = (part for part in core.within(*routine.body.lets, routine.body.end) if isinstance(part, core.Let))
    bound = (
        v
        for part in core.within(routine.body.end, *routine.body.lets)
        if isinstance(part, core.Case)
        for arm in part.arms
        for v in core.bound(arm.pattern)
    )
    types = {
        variable.type: None for variable in (*routine.parameters, *bound, *(let.variable for let in lets))
    }
    found = (
        tree_type(part)
        for part in within(*types, routine.result, *exchanged(routine))
        if isinstance(part, Array)
    )
    return (array for array in found if isinstance(array, Array))


def _entry(declared: Routine, adapter: Routine | None, state: Variable | None, stores: Homes) -> Version:
    """From outside, the trees of the subject of a `rewrite` are replaced, and so are the arrays of a
    machine's state. All else is only read."""
    routine = adapter or declared
    pairs = zip(declared.parameters, routine.parameters, strict=True)
    given = [(owner, tree) for owner, passed in pairs for tree in trees(passed.type)]
    owned = [*routine.targets, *(n for n, (owner, _) in enumerate(given) if owner is state)]
    roots = [
        n
        for n, (owner, tree) in enumerate(given)
        if (tree.is_tree and not is_matrix(owner.type)) or owner is state
    ]
    targets = iter(owned)
    aliases = ((next(targets, None), tree) for tree in trees(routine.result))
    return Version(
        routine.name,
        tuple((stores[given[n][1]], n in owned) for n in roots),
        tuple(roots.index(n) if n is not None and n in roots else stores[tree] for n, tree in aliases),
        handles=tuple(n for n in range(len(given)) if n not in roots),
    )


def _argument(parameter: Variable, labels: Sequence[str] | None) -> Value:
    """With `labels`, each item of a tuple has a name of its own."""
    if labels is None:
        return unknown([parameter.type], parameter.name)
    items = zip(untupled(parameter.type), labels, strict=True)
    return tuple([part for type_, label in items for part in unknown([type_], label or parameter.name)])


def _procedure(
    version: Version,
    ownership: Ownership,
    stores: Homes,
    labels: Mapping[Variable, Sequence[str]],
    is_entry: bool,
) -> tuple[Procedure, list[Copied]]:
    signature = ownership.signatures[version.routine]
    routine, modes = signature.routine, iter(version.trees)
    values = {variable: _argument(variable, labels.get(variable)) for variable in routine.parameters}
    parameters: list[plan.Parameter] = []
    held: dict[Root, Opaque] = {}
    handles: dict[Root, tuple[Opaque, Handle]] = {}
    types: list[TreeType] = []
    kind: Literal["borrowed", "owned", "scratch"]
    for variable, value in values.items():
        for n, part in enumerate(value):
            name = f"{variable.name}_{n}" if len(trees(variable.type)) > 1 else variable.name
            name = part.name if isinstance(part, Opaque) and variable in labels else name
            if isinstance(part, Opaque) and len(held) + len(handles) in version.handles:
                assert isinstance(part.type, Array)
                parameters.append(handle := Handle(name, part.type))
                handles[Root(name, stores.window(part.type, None), "borrowed")] = part, handle
            elif isinstance(part, Opaque):
                store, owned = next(modes)
                types.append(part.type)
                kind = "scratch" if len(held) in version.handed else "owned" if owned else "borrowed"
                held[root := Root(name, store, kind)] = part
                parameters.append(root)
            elif isinstance(part, Var | Handle):
                parameters.append(part)

    given = list(held)
    owned_results = [result for result in version.results if not isinstance(result, plan.Borrowed)]
    ends = tuple(given[r] if isinstance(r, int) else Root("out", r, "owned") for r in owned_results)
    vacated = tuple(root for root in given if root.kind == "owned" and root not in ends)
    lending = None if owned_results else signature.lending
    spares = [Root("spare", store, "owned") for store in version.spares]
    unused = iter(spares)
    fallbacks = [extent and Place(next(unused)) for extent in (lending.extents if lending else ())]

    lenders = [given[version.root(n)] for n in sorted(lending.lenders)] if lending else []
    ending = dict(zip(ends, trees(routine.result), strict=False))
    context = Context(version, stores, (*lenders, *(place.root for place in fallbacks if place)), ending)
    context.arrays.update((root, handle) for root, (_, handle) in handles.items())
    unconsumed = (n for n in range(len(routine.trees)) if n not in (*signature.consumed, *version.handles))
    context.read.update(given[version.root(n)] for n in unconsumed)
    handed = tuple(given[n] for n in version.handed)
    cells = {Place(root): opaque for root, opaque in held.items()}
    cells |= {Place(root): array for root, (array, _) in handles.items()}
    heap = Heap(
        context, {**cells}, values, writable=ends + vacated + handed, scratch=handed, spares=tuple(unused)
    )
    rewritten = (n for n in (routine.loop.rewritten if routine.loop else ()) if version.owns(n))
    heap.own = frozenset(Place(given[version.root(n)]) for n in rewritten if is_vector(routine.trees[n]))
    if is_entry and routine.targets and all(root.store.counted for root in ends):
        _copy_first(heap, signature)
    liveness = ownership.liveness(routine.name, bool(lending))
    lowering = Lowering(signature, ownership, liveness, Results(ends, Last(vacated, fallbacks)))
    if routine.scheduled:
        body = scheduling(routine, parameters, ends, stores)
    else:
        body = normalize(lowering, heap) if routine.normalizes else lowering.body(heap)
    built = (*(root for root in ends if root not in held), *spares)
    results = scalars(routine.result) + (PTR, U64) * len(fallbacks)
    brief = bool(routine.loop and routine.loop.brief)
    procedure = Procedure(
        version,
        tuple(parameters),
        tuple(types),
        built,
        results,
        body,
        routine.span,
        brief=brief,
        total=routine.total,
    )
    return procedure, context.copies


def _copy_first(heap: Heap, signature: Signature) -> None:
    """What a counted rewrite keeps of its caller's may be of any size. If the copy were refused after a
    write, the tree would be left partial."""
    nodes = heap.context.homes.heap
    given = [tree for parameter in signature.routine.parameters for tree in trees_of(heap.values[parameter])]
    for n, span in signature.stored.items():
        (place,), type_ = heap.locate(given[n]), signature.routine.trees[n]
        if not place.root.store.counted and (is_vector(type_) or nodes.holds(type_)):
            root = Root("kept", nodes, "scratch")
            heap.steps.append(plan.Open(root, None, "an argument that the tree keeps", span, early=True))
            hold(heap, root)
            copy_to(heap, given[n], Place(root), span, Why.KEPT)
            heap.vacate(place)
