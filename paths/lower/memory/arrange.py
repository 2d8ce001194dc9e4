"""Puts trees at places, by one rearrangement for each root.

`difference.py` finds each of those. This orders them, and first saves in scratch whatever one of them would
destroy while it is still needed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rew.lang.flatten import links
from rew.lang.source import Span
from rew.lang.types import Array
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.difference import difference, unshared_sources
from rew.paths.lower.memory.heap import Cell, Heap, touches
from rew.paths.lower.memory.inline_arrays import is_filled, physical, physical_steps
from rew.paths.lower.memory.scratch import open_bounded, open_scratch
from rew.paths.lower.memory.sharing import (
    rearranged,
    shared_sources,
    unshare,
    unshare_above,
    written_nodes,
)
from rew.paths.lower.memory.values import Opaque, Shape, Tree, Vacant, type_of
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place, Root
from rew.paths.refine import is_intricate
from rew.paths.stores import Store
from rew.paths.trees import inline_at, is_vector


def arrange(
    heap: Heap,
    targets: Mapping[Place, Tree],
    keep: Sequence[Opaque],
    span: Span,
    pinned: Sequence[Place] = (),
) -> None:
    """Makes each of the disjoint places hold its tree. Each of `keep` is left somewhere else, and what is at
    the `pinned` places is left there."""
    if targets:
        alive = [*keep, *heap.opaques(*targets.values())]
        _Arranging(heap, span, alive, list(targets)).run(targets, keep, list(pinned))


def copy_to(heap: Heap, tree: Tree, place: Place, span: Span, why: Why | None) -> None:
    """Copies a tree to a dead root, and moves nothing. Without a `why`, the tree is known to be small."""
    writable, heap.writable = heap.writable, (place.root,)
    _Arranging(heap, span, (), [place], why).rearrange(place.root, {place: tree}, ())
    heap.writable = writable


def copy_out(heap: Heap, tree: Tree, store: Store, beside: Root | None, why: Why, span: Span) -> Place:
    """Copies a tree to scratch."""
    place = open_scratch(heap, heap.home(type_of(tree), store), beside, f"a copy, since {why.value[0]}", span)
    copy_to(heap, tree, place, span, why)
    return place


def lend(heap: Heap, tree: Tree, store: Store, span: Span) -> Place:
    """A new place at which a constructed tree can be read."""
    if not (extent := heap.extent(tree)):
        return copy_out(heap, tree, store, None, Why.CONSTRUCTED, span)
    copy_to(heap, tree, place := open_bounded(heap, store, extent, span), span, None)
    return place


def forgotten(heap: Heap, shape: Shape, store: Store, why: Why, span: Span) -> Opaque:
    """A copy in a scratch tree, of whose nodes nothing is remembered."""
    heap.vacate(place := copy_out(heap, heap.remains(shape), store, None, why, span))
    heap.fill(place, whole := Opaque(shape.constructor.variant))
    return whole


def detach_views(heap: Heap, views: Collection[Root], needed: Iterable[Opaque], span: Span) -> None:
    """Gives up some views, and copies what is needed of them."""
    for opaque in needed:
        places = heap.locate(opaque)
        if places and all(place.root in views for place in places):
            view = places[0].root
            copy_out(heap, opaque, view.store, view.lenders[0].root, Why.VIEW, span)
    for view in views:
        heap.vacate(Place(view))


def release(heap: Heap, taken: Collection[Root], needed: Sequence[Opaque], span: Span) -> None:
    """Gives up some taken elements, and moves what is needed of them to scratch."""
    if taken:
        inside = [Place(root) for root in heap.taken if touches(Place(root), map(Place, taken))]
        for place in reversed(inside):
            arrange(heap, {place: Vacant()}, [opaque for opaque in needed if heap.locate(opaque)], span)
            heap.untake([place.root])


def views(heap: Heap) -> list[Root]:
    return [place.root for place in heap.cells if place.root.lenders and not place.path]


@dataclass(frozen=True, slots=True)
class _Arranging:
    """`alive` is all that is wanted or kept. `why` is the reason for any copies, if there is just one."""

    heap: Heap
    span: Span
    alive: Sequence[Opaque]
    written: Sequence[Place]
    why: Why | None = Why.USED_TWICE

    def run(self, targets: Mapping[Place, Tree], keep: Sequence[Opaque], pinned: list[Place]) -> None:
        heap = self.heap
        found = heap.whereabouts()
        for opaque in keep:
            if not (safe := [place for place in found[opaque] if not any(map(place.overlaps, targets))]):
                safe, found = [self.evacuate(opaque, pinned)], heap.whereabouts()
            pinned.append(safe[0])
        waiting: dict[Root, dict[Place, Tree]] = {}
        for place, tree in targets.items():
            waiting.setdefault(place.root, {})[place] = tree

        def wanted_later(root: Root) -> list[Opaque]:
            return heap.opaques(
                *(t for other in waiting if other is not root for t in waiting[other].values())
            )

        def endangered(root: Root) -> list[Opaque]:
            own = set(heap.opaques(*waiting[root].values()))
            return [o for o in wanted_later(root) if o not in own and not self.outside(o, waiting[root])]

        def growth(root: Root) -> int:
            """Nodes are given back before others are taken, so that a full pool can still be rearranged."""
            old = (cell for at, cell in heap.cells.items() if any(p.contains(at) for p in waiting[root]))
            new = (cell for place, tree in waiting[root].items() for _, cell in heap.spread(tree, place))
            return sum(map(_is_node, new)) - sum(map(_is_node, old)) if root.store.pooled else 0

        while waiting:
            root = min(
                waiting, key=lambda root: (len(endangered(root)), growth(root)) if len(waiting) > 1 else ()
            )
            for opaque in endangered(root):
                self.evacuate(opaque, pinned)
            reserved = [place for o in wanted_later(root) for place in self.outside(o, waiting[root])[:1]]
            self.rearrange(root, waiting[root], pinned + reserved)
            pinned += waiting.pop(root)

    def outside(self, opaque: Opaque, places: Collection[Place]) -> list[Place]:
        """Where it is, apart from these places. A view is looked after when its lenders do change."""
        found = (place for place in self.heap.locate(opaque) if not any(map(place.overlaps, places)))
        return [place for place in found if place.root.lenders or not touches(place, places)]

    def evacuate(self, opaque: Opaque, pinned: Collection[Place]) -> Place:
        root, reason = self.heap.locate(opaque)[0].root, "a subtree is still needed while its place is reused"
        place = open_scratch(self.heap, self.heap.home(opaque.type, root.store), root, reason, self.span)
        self.rearrange(place.root, {place: opaque}, pinned)
        return place

    def by_way_of_scratch(self, root: Root, targets: Mapping[Place, Tree], pinned: Collection[Place]) -> None:
        """The trees are copied out and not moved, so that a want of room still leaves all as it was."""
        heap, wholes = self.heap, dict(targets)
        for place, tree in targets.items():
            if isinstance(shape := heap.tree(tree), Shape) and not heap.holds(place, tree):
                wholes[place] = forgotten(heap, shape, root.store, Why.INTRICATE, self.span)
        self.rearrange(root, wholes, pinned, however_intricate=True)
        for place, tree in targets.items():
            if wholes[place] is not tree:
                heap.vacate(place)
                heap.fill(place, tree)

    def rearrange(
        self,
        root: Root,
        targets: Mapping[Place, Tree],
        pinned: Collection[Place],
        however_intricate: bool = False,
    ) -> None:
        heap = self.heap
        if root.store.counted:
            sources = shared_sources(heap, targets, pinned, self.written)
        else:
            sources = unshared_sources(heap, targets, pinned)
        step, cells = difference(heap, root, targets, sources)
        if not (however_intricate or root.store.pooled) and is_intricate(
            physical(step).moves, root.store.arity
        ):
            return self.by_way_of_scratch(root, targets, pinned)
        if uprooted := [each for each in heap.taken if each.within and _disturbs(step, each.within)]:
            if any(place.root in uprooted for place in pinned) or not self.lift(root, targets, uprooted):
                release(heap, uprooted, self.alive, self.span)
            return self.rearrange(root, targets, pinned, however_intricate)
        if disturbed := [view for view in views(heap) if any(_disturbs(step, at) for at in view.lenders)]:
            detach_views(heap, disturbed, self.alive, self.span)
            return self.rearrange(root, targets, pinned, however_intricate)
        if isinstance(store := root.store, ArrayStore) and root in heap.context.types:
            unset = not (step.stays or step.arrivals or store.type.fixed)
            heap.steps += [plan.Fill(heap.elements(Place(root), store.type), None)] * unset
        if step.keeps_shape and not any(node.fields for node in step.nodes):
            heap.cells = cells
            return
        self.report(step, cells)
        unshare(heap, written_nodes(step) if root.store.counted else ())
        rows = (t.source for t in step.takes if is_filled(step, t) and links(t.variant))
        unshare_above(heap, rows)
        rearranged(heap, step)
        before, heap.cells = heap.labelled(root), cells
        heap.steps += physical_steps(heap, replace(step, before=before, after=heap.labelled(root)))
        heap.writes += 1

    def lift(self, root: Root, targets: Mapping[Place, Tree], uprooted: Sequence[Root]) -> bool:
        """An element that outlives its array, in planes, first becomes that array's first child. From there
        it moves like any subtree, and so on `bfs` by a scheduled kernel."""
        heap, (element, *others) = self.heap, uprooted
        array, focus = element.within, heap.context.foci.get(element)
        if others or not (array and focus and array.root is root) or root.store.counted:
            return False
        inline, cells = inline_at(array.path), {at: c for at, c in heap.cells.items() if at.root is element}
        inner = any(
            touches(Place(other), [Place(element)])
            for other in (*heap.taken, *views(heap))
            if other is not element
        )
        if not inline or inner or heap.cells.get(array) in self.alive or len(links(inline.type.element)) > 1:
            return False
        if any(touches(Place(view), [array]) for view in views(heap)):
            return False
        heap.steps.append(plan.Keep(focus.array, focus.index))
        heap.untake([element])
        heap.vacate(array)
        first = Place(root, (*array.path[:-1], inline.row[0]))
        heap.cells |= {first.below(*at.path): cell for at, cell in cells.items()}
        return True

    def report(self, step: plan.Rearrange, after: Mapping[Place, Cell | Opaque]) -> None:
        heap = self.heap
        for arrival in step.arrivals:
            source, why, type_ = arrival.source, self.why, arrival.variant
            if isinstance(arrival, plan.Take):
                pool = source.root.store.pool
                fitted = source.root.kind == "scratch" and pool and pool.counted and isinstance(type_, Array)
                why = None if pool is step.root.store.pool else Why.UNBOUNDED if fitted else Why.OTHER_STORE
            elif why is Why.USED_TWICE:
                why = heap.why_copied(source, why)
            if isinstance(type_, Array) and is_filled(step, arrival):
                unbounded = heap.is_unbounded(source, type_, step.root.store)
            else:
                unbounded = not heap.extent_at(source) and not (
                    source.root.store.counted and step.root.store.counted
                )
            if why and unbounded:
                cell = after[Place(step.root, arrival.destination)]
                name = heap.name(cell) if isinstance(cell, Opaque) else ""
                heap.context.copies.append(Copied(name, why, self.span, is_vector(type_)))


def _is_node(cell: Cell | Opaque) -> bool:
    return isinstance(cell, Cell) and not cell.is_blank


def _disturbs(step: plan.Rearrange, place: Place) -> bool:
    """Whether the step changes the subtree at a place, or the node that links to it."""
    if any(take.source.overlaps(place) for take in step.takes):
        return True
    top = Place(step.root)
    subtrees = [*(move.source for move in step.moves), *step.dropped, *step.destinations]
    nodes = [*step.released, *(node.path for node in step.nodes if not node.unchanged)]
    nodes += [node.origin for node in step.nodes if node.origin is not None and node.origin != node.path]
    parents = [node.path for node in step.nodes if node.origin != node.path]
    return place.root is step.root and (
        any(place.overlaps(top.below(*path)) for path in subtrees)
        or any(place.contains(top.below(*path)) for path in nodes)
        or place.path[:-1] in parents
    )
