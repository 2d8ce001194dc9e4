"""The difference between what memory holds and what it should hold, as one rearrangement. It changes no heap.

Of an opaque subtree that is wanted several times one occurrence moves, the unmoved one if there is
any, and the others are copies. A matched node moves along with its subtrees if they all move alike.
Other nodes are rebuilt, each from the old node that is most like it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from rew.lang.flatten import TreeType
from rew.paths.lower.memory.heap import Cell, Heap
from rew.paths.lower.memory.sharing import (
    Sources,
    reusable,
)
from rew.paths.lower.memory.values import Opaque, Shape, Tree
from rew.paths.moves import Move
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place, Root
from rew.paths.stores import Path


def _inside(place: Place, wholes: Collection[Place]) -> Place | None:
    """The one of some disjoint places that contains a place."""
    return next((whole for whole in wholes if whole.contains(place)), None)


def difference(
    heap: Heap, root: Root, targets: Mapping[Place, Tree], found: Sources
) -> tuple[plan.Rearrange, dict[Place, Cell | Opaque]]:
    """The step, and the cells after it."""
    wanted = {at: cell for place, tree in targets.items() for at, cell in heap.spread(tree, place)}
    sources, wholes = found.moved, found.destinations
    destinations = {source: destination for destination, source in sources.items()}

    def settled(place: Place) -> Place:
        source = _inside(place, destinations) if place.root is root else None
        return destinations[source].below(*place.path[len(source.path) :]) if source else place

    def variant(at: Place) -> TreeType:
        if isinstance(cell := wanted[at], Opaque):
            return cell.type
        assert cell.constructor
        return cell.constructor.variant

    unmoved = {at: cell for at, cell in heap.cells.items() if not _inside(at, destinations)}
    left = {at: cell for at, cell in unmoved.items() if at.root is root and not heap.is_dead(at)}
    doomed = {
        at: cell
        for at, cell in left.items()
        if any(p.contains(at) or (isinstance(cell, Opaque) and at.contains(p)) for p in targets)
    }
    kept = {at: cell for at, cell in left.items() if at not in doomed}
    above = (Place(root, place.path[:depth]) for place in targets for depth in range(len(place.path)))
    holes = {place: Cell(None) for place in above if place not in kept}
    built = {
        at.path: cell
        for at, cell in (holes | wanted).items()
        if isinstance(cell, Cell) and not cell.is_blank and not _inside(at, wholes)
    }
    old = {at.path: cell for at, cell in doomed.items() if isinstance(cell, Cell)}
    nodes = [
        plan.Node(a.path, c.constructor, a.path, False, ()) for a, c in kept.items() if isinstance(c, Cell)
    ]
    assert not (holes and root.store.counted)
    nodes += _rebuild(
        heap, root, built, reusable(root.store, built.values(), old) if root.store.counted else old
    )
    stays = [at for at, cell in kept.items() if isinstance(cell, Opaque)]
    stays += [at for at, source in sources.items() if at == source]
    reused = {node.origin for node in nodes}
    taken = {source: at for at, source in sources.items() if source.root is not root}
    matched = (
        (at.path, c.constructor) for at, c in left.items() if isinstance(c, Cell) and root.store.counted
    )
    step = plan.Rearrange(
        root,
        nodes=tuple(sorted(nodes, key=lambda node: node.path)),
        stays=tuple(at.path for at in stays),
        moves=tuple(sorted(Move(s.path, d.path) for d, s in sources.items() if s.root is root and s != d)),
        released=tuple(sorted(path for path in old if path not in reused)),
        dropped=tuple(sorted(at.path for at, cell in doomed.items() if isinstance(cell, Opaque))),
        copies=tuple(plan.Copy(s, settled(s), at.path, variant(at)) for at, s in found.copied.items()),
        takes=tuple(plan.Take(source, at.path, variant(at)) for source, at in taken.items()),
        constants=tuple((at.path, term) for at, term in found.constants.items()),
        repeats=tuple(Move(first.path, at.path) for at, first in found.repeated.items()),
        matched=tuple(sorted(matched, key=lambda each: each[0])),
    )
    cells = {at: cell for at, cell in unmoved.items() if at not in doomed and not _inside(at, targets)}
    remains = {s: Opaque(variant(at)) for s, at in taken.items() if s.path and s.root.store.counted}
    return step, cells | holes | wanted | remains


def unshared_sources(heap: Heap, targets: Mapping[Place, Tree], pinned: Collection[Place]) -> Sources:
    """For each wanted opaque subtree, the place that it is moved from or else the one it is copied from."""
    wanted = (each for place, tree in targets.items() for each in heap.spread(tree, place))
    opaques = {at: cell for at, cell in wanted if isinstance(cell, Opaque)}
    moved = {at: at for at, opaque in opaques.items() if heap.cells.get(at) is opaque}
    copied = {}
    for at, opaque in opaques.items():
        if at in moved:
            continue
        places = sorted(heap.locate(opaque), key=lambda place: place.root is not at.root)
        taken = [*pinned, *moved.values()]
        free = [p for p in places if p.root in heap.writable and not any(t.contains(p) for t in taken)]
        if free:
            moved[at] = free[0]
        else:
            copied[at] = places[0]
    for place, tree in targets.items():
        _merge(heap, place, tree, moved, pinned)
    return Sources(moved, copied)


def _merge(
    heap: Heap, place: Place, tree: Tree, sources: dict[Place, Place], pinned: Collection[Place]
) -> None:
    """Replaces the moves of subtrees by one of their ancestor, wherever that is in memory as wanted."""
    if not isinstance(tree := heap.tree(tree), Shape):
        return
    inside = [at for at in sources if place.contains(at)]
    if not inside:
        return
    if len(inside) == sum(isinstance(part, Opaque) for part in heap.subtrees(tree)):
        first = sources[inside[0]]
        whole = Place(first.root, first.path[: len(first.path) - len(inside[0].path) + len(place.path)])
        alike = all(sources[at] == whole.below(*at.path[len(place.path) :]) for at in inside)
        if alike and heap.holds(whole, tree) and not any(map(whole.overlaps, pinned)):
            for at in inside:
                del sources[at]
            sources[place] = whole
            return
    for step, child in tree.below:
        _merge(heap, place.below(step), child, sources, pinned)


def _rebuild(
    heap: Heap, root: Root, built: Mapping[Path, Cell], unused: Mapping[Path, Cell]
) -> Iterator[plan.Node]:
    def changed(new: Cell, old: Cell | None) -> list[int]:
        alike = old.fields if old and old.constructor is new.constructor else ()
        return [n for n, value in enumerate(new.fields) if not alike or not heap.same(value, alike[n])]

    def likeness(pair: tuple[Path, Path]) -> tuple[int, bool, bool]:
        new, old = built[pair[0]], unused[pair[1]]
        return (
            len(new.fields) - len(changed(new, old)),
            pair[0] == pair[1],
            new.constructor is old.constructor,
        )

    def fits(new: Path, old: Path) -> bool:
        words = root.store.words
        return not root.store.counted or words(built[new].constructor) == words(unused[old].constructor)

    origins: dict[Path, Path] = {}
    pairs = ((new, old) for new in built for old in unused if fits(new, old))
    for path, candidate in sorted(pairs, key=likeness, reverse=True):
        if path not in origins and candidate not in origins.values():
            origins[path] = candidate
    for path, cell in built.items():
        origin = origins.get(path)
        old = None if origin is None else unused[origin]
        planes = root.store.planes[cell.constructor] if cell.constructor else ()
        fields = tuple((planes[n], heap.scalar(cell.fields[n])) for n in changed(cell, old))
        yield plan.Node(
            path, cell.constructor, origin, not old or old.constructor is not cell.constructor, fields
        )
