"""Puts trees at places: the difference between what memory holds and what it should hold, as permutes.

Of an opaque subtree that is wanted several times one occurrence moves, the unmoved one if there is
any, and the others are copies. A matched node moves along with its subtrees if they all move alike.
Other nodes are rebuilt, each from the old node that is most like it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from rew.lang.source import Span
from rew.paths.lower.heap import Cell, Heap
from rew.paths.lower.values import Opaque, Shape, Tree
from rew.paths.moves import Move
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place, Root
from rew.paths.refine import is_intricate
from rew.paths.stores import Path, Store


def arrange(frame: Heap, targets: Mapping[Place, Tree], keep: Sequence[Opaque], span: Span) -> None:
    """Makes each of the disjoint places hold its tree, and leaves each of `keep` somewhere else."""
    pinned: list[Place] = []
    for opaque in keep:
        pinned += frame.clear_of(opaque, targets)[:1] or [_evacuate(frame, opaque, pinned, span)]
    waiting: dict[Root, dict[Place, Tree]] = {}
    for place, tree in targets.items():
        waiting.setdefault(place.root, {})[place] = tree

    def wanted_later(root: Root) -> list[Opaque]:
        return frame.opaques(*(t for other in waiting if other is not root for t in waiting[other].values()))

    def endangered(root: Root) -> list[Opaque]:
        own = frame.opaques(*waiting[root].values())
        return [o for o in wanted_later(root) if o not in own and not frame.clear_of(o, waiting[root])]

    while waiting:
        root = min(waiting, key=lambda root: len(endangered(root)))
        for opaque in endangered(root):
            _evacuate(frame, opaque, pinned, span)
        reserved = [place for o in wanted_later(root) for place in frame.clear_of(o, waiting[root])[:1]]
        _permute(frame, root, waiting[root], pinned + reserved, span)
        pinned += waiting.pop(root)


def _evacuate(frame: Heap, opaque: Opaque, pinned: Collection[Place], span: Span) -> Place:
    root = frame.locate(opaque)[0].root
    place = frame.open_scratch(root.store, root, "a subtree is still needed while its place is reused", span)
    _permute(frame, place.root, {place: opaque}, pinned, span)
    return place


def copy_out(frame: Heap, tree: Tree, store: Store, reason: str, span: Span) -> Place:
    place = frame.open_scratch(store, None, reason, span)
    writable, frame.writable = frame.writable, (place.root,)
    arrange(frame, {place: tree}, (), span)
    frame.writable = writable
    return place


def forgotten(frame: Heap, shape: Shape, store: Store, reason: str, span: Span) -> Opaque:
    """A copy in a scratch tree, of whose nodes nothing is remembered."""
    place = copy_out(frame, shape, store, reason, span)
    frame.vacate(place)
    frame.fill(place, whole := Opaque(shape.constructor.variant))
    return whole


def _by_way_of_scratch(
    frame: Heap, root: Root, targets: Mapping[Place, Tree], pinned: Collection[Place], span: Span
) -> None:
    """The trees are copied out and not moved, so that a want of room still leaves all as it was."""
    wholes = dict(targets)
    for place, tree in targets.items():
        if isinstance(shape := frame.tree(tree), Shape) and not frame.holds(place, tree):
            reason = "the moves are too intricate to schedule"
            wholes[place] = forgotten(frame, shape, root.store, reason, span)
    _permute(frame, root, wholes, pinned, None)
    for place, tree in targets.items():
        frame.vacate(place)
        frame.fill(place, tree)


def _permute(
    frame: Heap, root: Root, targets: Mapping[Place, Tree], pinned: Collection[Place], span: Span | None
) -> None:
    """Without a `span` to blame for scratch, the moves are made in place however intricate they are."""
    wanted = {at: cell for place, tree in targets.items() for at, cell in frame.spread(tree, place)}
    sources, copied = _sources(frame, wanted, pinned)
    for place, tree in targets.items():
        _merge(frame, place, tree, sources, pinned)
    moves = tuple(sorted(Move(s.path, d.path) for d, s in sources.items() if s.root is root and s != d))
    if span and not root.store.pooled and is_intricate(moves, root.store.arity):
        return _by_way_of_scratch(frame, root, targets, pinned, span)

    def moved(place: Place) -> bool:
        return any(source.contains(place) for source in sources.values())

    def settled(place: Place) -> Place:
        for destination, source in sources.items():
            if source.root is root and source.contains(place):
                return destination.below(*place.path[len(source.path) :])
        return place

    here = {at: cell for at, cell in frame.cells.items() if at.root is root and not frame.is_dead(at)}
    left = {at: cell for at, cell in here.items() if not moved(at)}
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
        if isinstance(cell, Cell) and not cell.is_blank and not any(whole.contains(at) for whole in sources)
    }
    spare = {at.path: cell for at, cell in doomed.items() if isinstance(cell, Cell)}
    nodes = [
        *(
            plan.Node(a.path, c.constructor, a.path, False, ())
            for a, c in kept.items()
            if isinstance(c, Cell)
        ),
        *_rebuild(frame, root, built, spare),
    ]
    stays = [at for at, cell in kept.items() if isinstance(cell, Opaque)]
    stays += [at for at, source in sources.items() if at == source]
    reused = {node.origin for node in nodes}
    rearrange = plan.Rearrange(
        root,
        nodes=tuple(sorted(nodes, key=lambda node: node.path)),
        stays=tuple(at.path for at in stays),
        moves=moves,
        released=tuple(sorted(path for path in spare if path not in reused)),
        dropped=tuple(sorted(at.path for at, cell in doomed.items() if isinstance(cell, Opaque))),
        copies=tuple(plan.Copy(source, settled(source), at.path) for at, source in copied.items()),
        takes=tuple(plan.Take(source, at.path) for at, source in sources.items() if source.root is not root),
        before=frame.labelled(root),
    )
    frame.cells = {
        at: cell
        for at, cell in frame.cells.items()
        if at not in doomed and not moved(at) and not any(place.contains(at) for place in targets)
    }
    frame.cells |= holes | wanted
    if not rearrange.keeps_shape or any(node.fields for node in nodes):
        frame.steps.append(replace(rearrange, after=frame.labelled(root)))


def _sources(
    frame: Heap, wanted: Mapping[Place, Cell | Opaque], pinned: Collection[Place]
) -> tuple[dict[Place, Place], dict[Place, Place]]:
    """For each wanted opaque subtree, the place that it is moved from or else the one it is copied from."""
    opaques = {at: cell for at, cell in wanted.items() if isinstance(cell, Opaque)}
    moved = {at: at for at, opaque in opaques.items() if frame.cells.get(at) is opaque}
    copied = {}
    for at, opaque in opaques.items():
        if at in moved:
            continue
        places = sorted(frame.locate(opaque), key=lambda place: place.root is not at.root)
        taken = [*pinned, *moved.values()]
        free = [p for p in places if p.root in frame.writable and not any(t.contains(p) for t in taken)]
        if free:
            moved[at] = free[0]
        else:
            copied[at] = places[0]
    return moved, copied


def _merge(
    frame: Heap, place: Place, tree: Tree, sources: dict[Place, Place], pinned: Collection[Place]
) -> None:
    """Replaces the moves of subtrees by one of their ancestor, wherever that is in memory as wanted."""
    if not isinstance(tree := frame.tree(tree), Shape):
        return
    inside = [at for at in sources if place.contains(at)]
    if not inside:
        return
    if len(inside) == sum(isinstance(part, Opaque) for part in frame.subtrees(tree)):
        first = sources[inside[0]]
        whole = Place(first.root, first.path[: len(first.path) - len(inside[0].path) + len(place.path)])
        alike = all(sources[at] == whole.below(*at.path[len(place.path) :]) for at in inside)
        if alike and frame.holds(whole, tree) and not any(map(whole.overlaps, pinned)):
            for at in inside:
                del sources[at]
            sources[place] = whole
            return
    for index, child in enumerate(tree.children):
        _merge(frame, place.below(index), child, sources, pinned)


def _rebuild(
    frame: Heap, root: Root, built: Mapping[Path, Cell], spare: Mapping[Path, Cell]
) -> Iterator[plan.Node]:
    def changed(new: Cell, old: Cell | None) -> list[int]:
        alike = old.fields if old and old.constructor is new.constructor else ()
        return [n for n, value in enumerate(new.fields) if not alike or not frame.same(value, alike[n])]

    def likeness(pair: tuple[Path, Path]) -> tuple[int, bool, bool]:
        new, old = built[pair[0]], spare[pair[1]]
        return (
            len(new.fields) - len(changed(new, old)),
            pair[0] == pair[1],
            new.constructor is old.constructor,
        )

    origins: dict[Path, Path] = {}
    for path, candidate in sorted(((new, old) for new in built for old in spare), key=likeness, reverse=True):
        if path not in origins and candidate not in origins.values():
            origins[path] = candidate
    for path, cell in built.items():
        origin = origins.get(path)
        old = None if origin is None else spare[origin]
        planes = root.store.planes[cell.constructor] if cell.constructor else ()
        fields = tuple((planes[n], frame.scalar(cell.fields[n])) for n in changed(cell, old))
        yield plan.Node(
            path, cell.constructor, origin, not old or old.constructor is not cell.constructor, fields
        )
