"""How a rearrangement differs on `counted`, where a copy is a count and a node may have other owners.

A matched node that is wanted again as it is goes whole, however often, and a constant or a repeated term is
not built again. Before a node is written, it and all above it are unshared.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rew.lang.types import Array
from rew.paths.lower.memory.heap import Cell, Heap
from rew.paths.lower.memory.values import Opaque, Shape, Tree, Vacant
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Lit, Place, Term
from rew.paths.stores import Path, Store


@dataclass(slots=True)
class Sources:
    """Where the whole subtrees of a rearrangement come from, by their destinations. A subtree that stays is
    among the `moved`. One that is `repeated` is built at another destination."""

    moved: dict[Place, Place] = field(default_factory=dict)
    copied: dict[Place, Place] = field(default_factory=dict)
    constants: dict[Place, Term] = field(default_factory=dict)
    repeated: dict[Place, Place] = field(default_factory=dict)

    @property
    def destinations(self) -> set[Place]:
        return {*self.moved, *self.copied, *self.constants, *self.repeated}


def shared_sources(
    heap: Heap, targets: Mapping[Place, Tree], pinned: Collection[Place], written: Collection[Place]
) -> Sources:
    """`written` are the targets under every root. A node above one of them is not what it will be."""
    found, wholes, built = Sources(), list[tuple[Place, Tree, list[Place]]](), dict[Tree, Place]()
    pending = list(targets.items())[::-1]
    while pending:
        at, tree = pending.pop()
        if isinstance(tree := heap.tree(tree), Opaque):
            wholes.append((at, tree, heap.locate(tree)))
        elif isinstance(tree, Shape) and not Cell(tree.constructor).is_blank:
            complete = not any(isinstance(part, Vacant) for part in heap.subtrees(tree))
            places = [
                place
                for place in (heap.locate(tree) if complete else ())
                if place.root.store.counted and not any(place != w and place.contains(w) for w in written)
            ]
            if at not in places and (term := _constant(heap, tree)):
                found.constants[at] = term
            elif places:
                wholes.append((at, tree, places))
            elif complete and built.setdefault(tree, at) is not at:
                found.repeated[at] = built[tree]
            else:
                pending += reversed([(at.below(n), child) for n, child in tree.below])

    # The larger choose first, and nothing is moved out of a subtree that has been chosen.
    taken = list(pinned)
    for at, tree, places in sorted(wholes, key=lambda w: (-len(list(heap.subtrees(w[1]))), w[0] not in w[2])):
        places.sort(key=lambda place: (place != at, place.root is not at.root, not place.root.store.counted))
        free = [p for p in places if p.root in heap.writable and not any(map(p.overlaps, taken))]
        if not heap.opaques(tree):  # Nobody has asked to keep it, since on other layouts it would not move.
            free = [place for place in free if any(target.contains(place) for target in written)]
        if free and (free[0].root.store.counted or not places[0].root.store.counted):
            found.moved[at] = free[0]
        else:
            found.copied[at] = places[0]
        taken.append(found.moved.get(at) or places[0])
    return found


def _constant(heap: Heap, tree: Tree) -> Term | None:
    if not isinstance(tree := heap.tree(tree), Shape):
        return None
    fields = [value for value in map(heap.scalar, tree.fields) if isinstance(value, Lit)]
    if len(fields) < len(tree.fields):
        return None
    below = []
    for child in tree.children:
        if not (term := _constant(heap, child)):
            return None
        below.append(term)
    return Term(tree.constructor, tuple(fields), tuple(below))


def reusable(store: Store, built: Iterable[Cell], old: Mapping[Path, Cell]) -> dict[Path, Cell]:
    """The old nodes that new ones of their size will replace. A node is not worth unsharing only so that one
    below it can be reused."""
    wanted, chosen = Counter(store.words(cell.constructor) for cell in built), dict[Path, Cell]()
    for path, cell in sorted(old.items(), key=lambda each: each[0]):
        words = store.words(cell.constructor)
        if words and wanted[words] and (not path or path[:-1] in chosen or path[:-1] not in old):
            wanted[words] -= 1
            chosen[path] = cell
    return chosen


def written_nodes(step: plan.Rearrange) -> Iterator[Place]:
    """The old nodes that a rearrangement changes, or whose links it does."""
    standing = {node.origin for node in step.nodes if node.origin is not None}
    changed = [node for node in step.nodes if not node.unchanged]
    links = [*step.released, *step.dropped, *step.destinations, *(move.source for move in step.moves)]
    links += (node.path for node in changed if node.origin != node.path)
    kept = {node.path for node in step.nodes if node.unchanged}
    parents = (path[:-1] for path in links if path and path[:-1] in kept)
    for path in (*(node.origin for node in changed), *parents):
        if path is not None and path in standing:
            yield Place(step.root, path)


def unshare(heap: Heap, nodes: Iterable[Place]) -> None:
    """Makes these nodes, and all above them, the procedure's own."""
    for node in nodes:
        for depth in range(len(node.path) + 1) if node.root.store.counted else ():
            if (place := Place(node.root, node.path[:depth])) not in heap.own:
                cell = heap.cells[place]
                assert isinstance(cell, Cell)
                heap.steps.append(plan.Unshare(place, cell.constructor))
                heap.own |= {place}


def unshare_above(heap: Heap, places: Iterable[Place]) -> None:
    """So that the links at these places may be written."""
    unshare(heap, (Place(place.root, place.path[:-1]) for place in places if place.path))


def own_array(heap: Heap, place: Place, type_: Array) -> None:
    """So that its elements may be written."""
    unshare_above(heap, [place])
    if type_.capacity is None and place not in heap.own:
        heap.steps.append(plan.Own(plan.Whole(place, type_)))
        heap.own |= {place}


def rearranged(heap: Heap, step: plan.Rearrange) -> None:
    """Takes in which nodes are the procedure's own after a step."""
    root = step.root
    own = {place for place in heap.own if place.root is not root}
    nodes = (node for node in step.nodes if not node.unchanged or Place(root, node.path) in heap.own)
    heap.own = frozenset(own.union(Place(root, node.path) for node in nodes if root.store.counted))
    heap.disown([*(a.source for a in step.arrivals if a.source.root is not root)])
    heap.disown([*(copy.settled for copy in step.copies), *(Place(root, r.source) for r in step.repeats)])
