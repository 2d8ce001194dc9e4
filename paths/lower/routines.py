"""Core language to plans. A routine is lowered once for each way that it is called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from rew.lang.flatten import scalars, trees
from rew.lang.types import PTR, U64, Variant
from rew.paths.core.ir import Routine
from rew.paths.lower.blocks import Lowering
from rew.paths.lower.calls import Last
from rew.paths.lower.copies import Copied
from rew.paths.lower.heap import Context, Heap
from rew.paths.lower.normalize import normalize
from rew.paths.lower.results import Results
from rew.paths.lower.values import Opaque, unknown
from rew.paths.ownership.signatures import Ownership
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Handle, Place, Plans, Procedure, Root, Var, Version
from rew.paths.stores import Store


@dataclass(frozen=True, slots=True)
class Lowered:
    plans: Plans
    copies: Mapping[Version, list[Copied]]


def lower(ownership: Ownership, stores: Mapping[Variant, Store], public: Iterable[str]) -> Lowered:
    entries = {name: _entry(ownership.signatures[name].routine, stores) for name in public}
    procedures: dict[Version, Procedure] = {}
    copies: dict[Version, list[Copied]] = {}
    pending = list(entries.values())
    for version in pending:
        if version not in procedures:
            procedures[version], copies[version] = _procedure(version, ownership, stores)
            pending += (call.version for call in traverse.all_calls(procedures[version].body))
    return Lowered(Plans(procedures, entries), copies)


def _entry(routine: Routine, stores: Mapping[Variant, Store]) -> Version:
    """From outside, the subject of a `rewrite` is replaced, and every other tree is only read."""
    targets = routine.targets
    given = tuple((stores[tree], n in targets) for n, tree in enumerate(routine.trees))
    built = tuple(stores[tree] for tree in trees(routine.result)[len(targets) :])
    return Version(routine.name, given, targets + built)


def _procedure(
    version: Version, ownership: Ownership, stores: Mapping[Variant, Store]
) -> tuple[Procedure, list[Copied]]:
    signature = ownership.signatures[version.routine]
    routine, modes = signature.routine, iter(version.trees)
    values = {variable: unknown([variable.type], variable.name) for variable in routine.parameters}
    parameters: list[plan.Parameter] = []
    held: dict[Root, Opaque] = {}
    kind: Literal["borrowed", "owned", "scratch"]
    for variable, value in values.items():
        for n, part in enumerate(value):
            if isinstance(part, Opaque):
                store, owned = next(modes)
                name = f"{variable.name}_{n}" if len(trees(variable.type)) > 1 else variable.name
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

    lenders = [given[n] for n in sorted(lending.lenders)] if lending else []
    types = dict(zip(ends, trees(routine.result), strict=False))
    context = Context(version, stores, (*lenders, *(place.root for place in fallbacks if place)), types)
    handed = tuple(given[n] for n in version.handed)
    cells = {Place(root): opaque for root, opaque in held.items()}
    heap = Heap(
        context, {**cells}, values, writable=ends + vacated + handed, scratch=handed, spares=tuple(unused)
    )
    liveness = ownership.liveness(routine.name, bool(lending))
    lowering = Lowering(signature, ownership, liveness, Results(ends, Last(vacated, fallbacks)))
    body = normalize(lowering, heap) if routine.normalizes else lowering.body(heap)
    built = (*(root for root in ends if root not in held), *spares)
    results = scalars(routine.result) + (PTR, U64) * len(fallbacks)
    return Procedure(
        version, tuple(parameters), routine.trees, built, results, body, routine.span
    ), context.copies
