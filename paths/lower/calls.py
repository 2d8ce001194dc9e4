"""Where a call runs.

A call on a subtree that is not needed again runs where the subtree is. A call on a constructed
argument, or one that builds a tree, runs where its result is going, if what stands there can be moved
to its own destination first. A subtree that is still needed is only lent to the callee, which then
builds its result elsewhere. Anything else gets a scratch tree.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rew.lang.flatten import trees
from rew.lang.source import Span
from rew.lang.types import Variant
from rew.paths.lower.arrange import arrange, copy_out
from rew.paths.lower.heap import Heap
from rew.paths.lower.values import Opaque, Shape, Tree, Vacant, Value, trees_of
from rew.paths.ownership.flow import Usage
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place, Root, Var
from rew.paths.stores import Store


@dataclass(frozen=True, slots=True)
class Site:
    """A call, and what the rest of the function wants after it."""

    callee: Usage
    arguments: Value
    results: Value
    span: Span
    wanted: tuple[Place | None, ...]  # where each tree of the result is going
    needed: Sequence[Opaque]
    bound_for: Sequence[tuple[Tree, Place]] = ()  # where the needed trees are going


@dataclass(frozen=True, slots=True)
class Terms:
    """The tree arguments that the callee owns, and for each tree of the result the one that it replaces."""

    owned: tuple[int, ...]
    seats: tuple[int | None, ...]


def terms(frame: Heap, site: Site) -> Terms:
    given = trees_of(site.arguments)

    def can_own(n: int) -> bool:
        others = {*site.needed, *frame.opaques(*given[:n], *given[n + 1 :])}
        shared = [opaque for opaque in frame.opaques(given[n]) if opaque in others]
        places = frame.locate(given[n])
        return not places or any(
            place.root in frame.writable and all(frame.clear_of(opaque, [place]) for opaque in shared)
            for place in places
        )

    def fits_beside(n: int, root: Root) -> bool:
        return root in _roots(frame, given[n]) and site.callee.trees[n] in root.store.variants

    owned = tuple(n for n in sorted(site.callee.consumed) if site.callee.routine.normalizes or can_own(n))
    seats: list[int | None] = []
    for index, (result, wanted) in enumerate(
        zip(trees(site.callee.routine.result), site.wanted, strict=True)
    ):
        fitness = {
            n: (
                bool(wanted and fits_beside(n, wanted.root)),
                n in site.callee.targets[index : index + 1],
                site.callee.trees[n] is result,
            )
            for n in owned
            if n not in seats
        }
        fit = [n for n, (near, _, alike) in fitness.items() if near or alike]
        seats.append(max(fit, key=fitness.__getitem__, default=None))
    return Terms(owned, tuple(seats))


def call(
    frame: Heap, site: Site, terms: Terms, stores: Mapping[Variant, Store], spare: Sequence[Root] = ()
) -> None:
    """Adds the call to the frame. For a tail call, `spare` are the roots that the caller must leave dead:
    the owned arguments move up to them and the rest is cleared, so that nothing is left to do after."""
    given, kinds = trees_of(site.arguments), site.callee.trees
    results = trees(site.callee.routine.result)
    lent = [n for n in range(len(given)) if n not in terms.owned]
    room = _Room(frame, site, stores, [given[n] for n in lent])
    seat_of = {n: index for index, n in enumerate(terms.seats) if n is not None}

    def held(n: int) -> tuple[Variant, ...]:
        return (kinds[n], results[seat_of[n]]) if n in seat_of else (kinds[n],)

    def wanted(n: int) -> Place | None:
        return site.wanted[seat_of[n]] if n in seat_of else None

    places: dict[int, Place] = {}
    for n in terms.owned:
        near = _roots(frame, given[n])
        lifted = [] if n in seat_of else [Place(root) for root in sorted(spare, key=lambda r: r not in near)]
        standing = sorted(frame.locate(given[n]), key=lambda place: place != wanted(n))
        if wanted(n) and not frame.opaques(given[n]):
            standing = []
        if place := room.first(given[n], held(n), lifted + standing):
            places[n] = place
    built = [
        room.somewhere(Vacant(), (results[index],), site.wanted[index])
        for index, n in enumerate(terms.seats)
        if n is None
    ]
    for n in terms.owned:
        places[n] = places.get(n) or room.somewhere(given[n], held(n), wanted(n))
    consumed = [*places.values(), *built]
    room.prepare(lent=[(given[n], kinds[n]) for n in lent], spare=spare)
    for n in lent:
        places[n] = _lend(frame, given[n], stores[kinds[n]], site.span, consumed)
    frame.close_scratch(site.needed, busy=[*places.values(), *built], consumed=consumed)

    fresh = iter(built)
    ends = [next(fresh) if n is None else places[n] for n in terms.seats]
    version = plan.Version(
        site.callee.routine.name,
        tuple((places[n].root.store, n in terms.owned) for n in range(len(given))),
        tuple(end.root.store if n is None else n for n, end in zip(terms.seats, ends, strict=True)),
    )
    in_order = (places[n] for n in range(len(given)))
    arguments = tuple(next(in_order) if isinstance(part, Tree) else part for part in site.arguments)
    scalars = tuple(part for part in site.results if isinstance(part, Var))
    frame.steps.append(plan.Call(version, arguments, tuple(built), scalars))
    for place in consumed:
        frame.vacate(place)
    for place, tree in zip(ends, trees_of(site.results), strict=True):
        frame.fill(place, tree)
        if isinstance(tree, Opaque) and not tree.name:
            frame.names[tree] = f"{version.routine}(…)"
    frame.committed |= bool(results)


def _lend(frame: Heap, tree: Tree, store: Store, span: Span, avoiding: Sequence[Place]) -> Place:
    """A place where the tree can be read."""
    if places := frame.clear_of(tree, avoiding):
        return places[0]
    return copy_out(frame, tree, store, "a constructed tree is only read", span)


def _roots(frame: Heap, tree: Tree) -> list[Root]:
    """The roots from under which parts of a tree can be moved."""
    found = (place.root for opaque in frame.opaques(tree) for place in frame.locate(opaque))
    return [root for root in dict.fromkeys(found) if root in frame.writable]


@dataclass(slots=True)
class _Room:
    """Hands out disjoint places for one call."""

    frame: Heap
    site: Site
    stores: Mapping[Variant, Store]
    lent: Sequence[Tree]
    claims: dict[Place, Tree] = field(default_factory=dict)
    rehoused: list[Opaque] = field(default_factory=list)  # needed, but safe in a claim of their own

    def kept(self) -> list[Opaque]:
        needed = dict.fromkeys([*self.site.needed, *self.frame.opaques(*self.lent)])
        return [opaque for opaque in needed if opaque not in self.rehoused]

    def in_the_way(self, places: Sequence[Place]) -> list[Opaque]:
        frame, kept = self.frame, self.kept()
        broken = [tree for tree in self.lent if frame.locate(tree) and not frame.clear_of(tree, places)]
        return [o for o in kept if o in frame.opaques(*broken) or not frame.clear_of(o, places)]

    def open(self, place: Place, also: Sequence[Place] = ()) -> bool:
        return place.root in self.frame.writable and not any(map(place.overlaps, [*self.claims, *also]))

    def first(self, tree: Tree, held: Sequence[Variant], candidates: Sequence[Place]) -> Place | None:
        """Claims the first of the places that is free, or can be freed by moves that are due anyway."""
        for place in candidates:
            if not self.open(place) or not all(kind in place.root.store.variants for kind in held):
                continue
            moves: dict[Place, Tree] = {}
            while stuck := [
                opaque
                for opaque in self.in_the_way([place, *moves])
                if opaque not in self.frame.opaques(*moves.values())
            ]:
                ways = [(to, t) for t, to in self.site.bound_for if stuck[0] in self.frame.opaques(t)]
                if not ways or not self.open(ways[0][0], [place, *moves]):
                    break
                moves.update(ways[:1])
            else:
                self.claims |= {place: tree, **moves}
                self.rehoused += self.frame.opaques(*moves.values())
                return place
        return None

    def natural(self, tree: Tree) -> Iterator[Place]:
        """The lowest places that are above all the parts that a tree has under one root."""
        parts = [place for opaque in self.frame.opaques(tree) for place in self.frame.locate(opaque)]
        for root in _roots(self.frame, tree):
            own = [place for place in parts if place.root is root]
            above = (Place(root, own[0].path[:depth]) for depth in range(len(own[0].path), -1, -1))
            yield from (place for place in above if all(map(place.contains, own)))

    def somewhere(self, tree: Tree, held: Sequence[Variant], wanted: Place | None) -> Place:
        if place := self.first(tree, held, [*filter(None, [wanted]), *self.natural(tree)]):
            return place
        near = [*([wanted.root] if wanted else []), *_roots(self.frame, tree)]
        if self.stores[held[0]].pooled:
            # In the pool of the call's other trees, it can exchange subtrees with them for nothing.
            given = trees_of(self.site.arguments)
            near += (root for other in given for root in _roots(self.frame, other) if root.store.pooled)
        choices = (*(root.store for root in near), *(self.stores[kind] for kind in held))
        store = next(store for store in choices if all(kind in store.variants for kind in held))
        beside = next(
            (root for root in (*near, *self.frame.writable) if root.store is store and root.kind == "owned"),
            None,
        )
        if isinstance(tree, Vacant) and wanted and not wanted.path and not self.claims:
            beside = None  # All of it is new and may replace a whole tree, so a pool of its own packs it.
        what = "the result of" if isinstance(tree, Vacant) else "an argument for"
        why = "its place still holds something needed" if wanted else "it has no place in the result"
        reason = f"{what} `{self.site.callee.routine.name}`: {why}"
        place = self.frame.open_scratch(store, beside, reason, self.site.span)
        self.claims[place] = tree
        return place

    def prepare(self, lent: Sequence[tuple[Tree, Variant]], spare: Sequence[Root]) -> None:
        frame = self.frame
        for tree, kind in lent:
            # Once a fault can no longer leave the tree as it was, a constructed argument is put together
            # out of its parts rather than out of copies.
            if frame.committed and isinstance(frame.tree(tree), Shape) and not frame.locate(tree):
                parts = frame.opaques(tree)
                for place in self.natural(tree):
                    clear = all(opaque in parts for opaque in self.in_the_way([place]))
                    if clear and self.open(place) and kind in place.root.store.variants:
                        self.claims[place] = tree
                        self.rehoused += parts
                        break
        for place in map(Place, spare):
            read = any(not frame.clear_of(tree, [place]) for tree, _ in lent if frame.locate(tree))
            if self.open(place) and not read and not self.in_the_way([place]):
                self.claims[place] = Vacant()
        arrange(frame, self.claims, self.kept(), self.site.span)
