"""Scratch trees: places of a procedure's own, for what has none in its arguments or results."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rew.lang.source import Span
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.heap import Cell, Heap, surroundings, touches
from rew.paths.lower.memory.inline_arrays import physical
from rew.paths.lower.memory.values import Opaque
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place, Root
from rew.paths.stores import Extent, Store


def open_scratch(heap: Heap, store: Store, beside: Root | None, reason: str, span: Span) -> Place:
    """A spare root, or else a new tree. In a pool, that exchanges subtrees with `beside` for nothing."""
    if not (root := next((spare for spare in heap.spares if spare.store is store), None)):
        root = Root("scratch", store, "scratch")
        while beside and beside.within:
            beside = beside.within.root
        linked = store.pool and store.pool.layout == "linked"
        if beside and linked and beside.store.pool is store.pool and beside in heap.writable:
            heap.context.hosts[root] = heap.context.hosts.get(beside, beside)
        heap.steps.append(plan.Open(root, heap.context.hosts.get(root), reason, span))
    hold(heap, root)
    return Place(root)


def open_bounded(heap: Heap, store: Store, extent: Extent, span: Span) -> Place:
    """A tree for one small term. It is not `writable`, since nothing else would fit."""
    root = Root("constant", store, "scratch")
    heap.context.extents[root] = extent
    heap.steps.append(plan.Open(root, None, "a small term that is only read", span, extent))
    hold(heap, root)
    return Place(root)


def hold(heap: Heap, root: Root) -> None:
    if root not in heap.scratch:
        heap.writes += 1
        heap.scratch += (root,)
        heap.spares = _without(heap.spares, root)
        heap.writable += () if root in heap.context.extents else (root,)


def forget(heap: Heap, root: Root) -> None:
    """Takes in that a scratch tree has been closed."""
    heap.untake([root])
    heap.vacate(Place(root))
    heap.scratch, heap.writable = _without(heap.scratch, root), _without(heap.writable, root)
    if root.kind == "scratch":
        heap.closed += (root,)
    else:
        heap.spares += (root,)


def close(heap: Heap, root: Root) -> None:
    if root.store.counted and isinstance(heap.cells.get(Place(root)), Cell):
        _release(heap, root)
    if root.kind == "scratch":
        heap.steps.append(plan.Close(root))
    elif isinstance(root.store, ArrayStore):
        heap.steps += [plan.Empty(plan.Whole(Place(root), root.store.type))] if root.store.trees else []
    elif not heap.is_dead(Place(root)):
        whole = (plan.Labelled((), "_", whole=True),)
        heap.steps.append(plan.Rearrange(root, (), dropped=((),), before=whole))
    forget(heap, root)


def _release(heap: Heap, root: Root) -> None:
    """Nodes whose constructors are known are freed without a call."""
    cells = {at.path: cell for at, cell in heap.cells.items() if at.root is root and not heap.is_dead(at)}
    matched = tuple((path, cell.constructor) for path, cell in cells.items() if isinstance(cell, Cell))
    dropped = tuple(path for path, cell in cells.items() if isinstance(cell, Opaque))
    if any(root.store.words(constructor) for _, constructor in matched):
        released, before = tuple(path for path, _ in matched), heap.labelled(root)
        step = plan.Rearrange(root, (), (), (), released, dropped, matched=matched, before=before)
        heap.steps.append(physical(step))
        heap.vacate(Place(root))


def close_unneeded(
    heap: Heap, needed: Iterable[Opaque], busy: Iterable[Place] = (), consumed: Sequence[Place] = ()
) -> None:
    """Closes the scratch trees that hold nothing of what is needed, and no busy place.

    A copy at a place that is about to be `consumed` is no reason to let the original go.
    """
    roots, found = {lender.root for place in busy for lender in surroundings(place)}, heap.whereabouts()
    choices = [[place for place in found[opaque] if not touches(place, consumed)] for opaque in needed]
    roots.update(lender.root for places in choices if len(places) == 1 for lender in surroundings(places[0]))
    choices = [places for places in choices if len(places) != 1]
    for root in reversed(heap.scratch):
        if root not in roots and all(
            left := [[p for p in some if not touches(p, [Place(root)])] for some in choices]
        ):
            choices = left
            close(heap, root)
        elif root in heap.context.hosts:
            roots.add(heap.context.hosts[root])


def _without(roots: tuple[Root, ...], root: Root) -> tuple[Root, ...]:
    return tuple(other for other in roots if other is not root)
