"""Where a call runs.

A call on a subtree that is not needed again runs where the subtree is. A call on a constructed
argument, or one that builds a tree, runs where its result is going, if what stands there can be moved
to its own destination first. Anything else gets a scratch tree.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rew.lang.flatten import TreeType, links
from rew.lang.types import PTR, U64, Array
from rew.paths.core.naming import definition_name
from rew.paths.homes import ArrayStore
from rew.paths.lower.calls.convention import CallSite, Convention, can_own, roots_of
from rew.paths.lower.memory.arrange import arrange, copy_out, lend
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.heap import Cell, Heap, lenders, touches
from rew.paths.lower.memory.scratch import close_unneeded, forget, open_bounded, open_scratch
from rew.paths.lower.memory.sharing import own_array, unshare_above
from rew.paths.lower.memory.values import Opaque, Shape, Tree, Vacant, trees_of, type_of
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Place, Root, Var
from rew.paths.stores import Store
from rew.paths.trees import inline_at, is_vector, trees

_PLANAR = ("bfs", "linked")


@dataclass(frozen=True, slots=True)
class Last:
    """What a tail call takes over from its caller: the roots that must end up dead, and the places for
    borrowed results that lie in no argument."""

    vacated: Sequence[Root]
    fallbacks: Sequence[Place | None]


def call(heap: Heap, site: CallSite, convention: Convention, last: Last | None = None) -> None:
    """Adds the call to the heap. For a tail call, the owned arguments move up to the roots that are to be
    vacated and the rest is cleared, so that nothing is left to do after it."""
    callee, given, store = site.callee, site.given, convention.borrowed
    placement = _Placement(heap, site, [n for n in range(len(given)) if n not in convention.owned])
    for n in placement.lent if not store else ():
        _report(heap, site, n)
    places, built = placement.owned(convention, last.vacated if last else ())
    consumed = [*places.values(), *built]
    for n in placement.lent:
        if store and callee.lending and n in callee.lending.lenders:
            places[n] = heap.lendable(given[n]) or lend(heap, given[n], store, site.span)
        else:
            home = heap.context.homes[callee.routine.trees[n]]
            places[n] = next(iter(heap.clear_of(given[n], consumed)), None) or lend(
                heap, given[n], home, site.span
            )
            if _lacks_a_row(heap, places[n]):
                places[n] = copy_out(heap, given[n], home, None, Why.CONSTRUCTED, site.span)
    fallbacks = _fallbacks(heap, site, convention, last)
    spares = list(filter(None, fallbacks))
    # What a borrowed result has been found in must stay, even once it is all matched.
    held = [Place(root) for root in heap.context.extents if heap.context.lenders and not last]
    close_unneeded(heap, site.needed, [*places.values(), *built, *spares, *held], consumed)
    spares += _handed_on(heap, [*places.values(), *built], last) if last else ()

    fresh = iter(built)
    ends = [next(fresh) if n is None else places[n] for n in convention.aliases]
    passed = [_passed(heap, site, n, places[n], n in convention.owned) for n in range(len(given))]
    roots = [n for n, (own, _) in enumerate(passed) if not (isinstance(own, ArrayStore) and own.is_handle)]
    pairs = zip(convention.aliases, ends, strict=True)
    results = [heap.store_at(end) if n is None else roots.index(n) for n, end in pairs]
    version = plan.Version(
        callee.routine.name,
        tuple((passed[n][0], n in convention.owned) for n in roots),
        (plan.Borrowed(store),) * len(fallbacks) if store else tuple(results),
        tuple(spare.root.store for spare in spares),
        tuple(n for n in range(len(given)) if n not in roots),
    )
    in_order = (argument for _, argument in passed)
    arguments = tuple(next(in_order) if isinstance(part, Tree) else part for part in site.arguments)
    addresses = [(Var("", PTR), Var("", U64)) for _ in fallbacks]
    scalars = (*(part for part in site.results if isinstance(part, Var)), *(v for a in addresses for v in a))
    unshare_above(heap, consumed)
    for n in (
        sorted(callee.routine.loop.rewritten.intersection(convention.owned)) if callee.routine.loop else ()
    ):
        if isinstance(array := callee.routine.trees[n], Array):
            own_array(heap, places[n], array)
    step = plan.Call(version, arguments, (*built, *spares), scalars)
    heap.steps.append(replace(step, apart=_may_move_records(step, [*consumed, *spares])))

    heap.disown(places.values())
    for place in consumed:
        heap.vacate(place)
    for n in version.handed:
        forget(heap, places[roots[n]].root)
    unnamed = "for … {…}" if callee.routine.loop else f"{definition_name(callee.routine.name)}(…)"
    for index, tree in enumerate(trees_of(site.results)):
        assert isinstance(tree, Opaque)
        heap.names[tree] = tree.name or unnamed
        if store and callee.lending:
            within = [*(places[n] for n in sorted(callee.lending.lenders)), *filter(None, [fallbacks[index]])]
            heap.borrow(tree, store, within, addresses[index])
        else:
            heap.fill(ends[index], tree)
    heap.committed |= bool(ends)


def _lacks_a_row(heap: Heap, place: Place) -> bool:
    """A constant array has no places for its blank trees."""
    store = place.root.store
    blanks = isinstance(store, ArrayStore) and not store.trees and bool(links(store.type.element))
    return blanks and all(map(heap.is_static, lenders(place)))


def _passed(heap: Heap, site: CallSite, n: int, place: Place, owned: bool) -> tuple[Store, plan.Argument]:
    """An array that is lent goes as a window, unless it is a whole vector that the callee may want to
    share."""
    store, type_ = heap.store_at(place), site.callee.routine.trees[n]
    if owned or not isinstance(type_, Array) or (store.counted and n in site.callee.consumed):
        return store, place
    array, window = heap.elements(place, type_), heap.context.homes.window(type_, store.pool)
    return window, array if isinstance(array, plan.Handle) else plan.Window(array, not window.is_handle)


def _may_move_records(call: plan.Call, written: Sequence[Place]) -> bool:
    """Whether it is given an inline array in planes that it can make grow."""
    growing = {
        place.root.store.pool for place in written if not (inline := inline_at(place.path)) or inline.row
    }
    return any(at.root.store in growing for at in traverse.records(call))


def _report(heap: Heap, site: CallSite, n: int) -> None:
    """A tree that is only lent is copied, if parts of it are to end in the result. So is, in effect, one that
    the result would have replaced."""
    callee, tree = site.callee, site.given[n]
    if n not in callee.consumed or heap.extent(tree) or can_own(heap, site, n):
        return
    type_, places = callee.routine.trees[n], heap.locate(tree)
    if isinstance(type_, Array):
        shares = n not in callee.updated and heap.store_at(places[0]).counted
        if shares or not heap.is_unbounded(places[0], type_, heap.home(type_, places[0].root.store)):
            return
    elif all(place.root.store.counted for place in places):
        return
    own = any(lender.root in heap.writable for place in heap.locate(tree) for lender in lenders(place))
    if n not in callee.rebuilt or (own and any(need.consumed for need in site.needs)):
        needed = own or any(opaque in site.needed for opaque in heap.opaques(tree))
        why = (
            Why.PART if own and places[0].root.store.layout == "window" else Why.LENT if needed else Why.KEPT
        )
        heap.context.copies.append(Copied(heap.name(tree), why, site.span, is_vector(type_)))


def _fallbacks(heap: Heap, site: CallSite, convention: Convention, last: Last | None) -> list[Place | None]:
    """For each borrowed result, a place for it if it may turn out to be a small constant."""
    if not (convention.borrowed and site.callee.lending):
        return []
    return [
        extent and (last.fallbacks[n] if last else open_bounded(heap, convention.borrowed, extent, site.span))
        for n, extent in enumerate(site.callee.lending.extents)
    ]


def _handed_on(heap: Heap, busy: Sequence[Place], last: Last) -> list[Place]:
    """A loop that makes fresh trees passes its dead roots along, to make them in. After a round or two it has
    all that it needs, opens no more scratch, and runs in constant space."""
    if not (
        heap.spares or any(root in heap.writable and root.store.layout in _PLANAR for root in heap.scratch)
    ):
        return []
    dead = [Place(root) for root in (*last.vacated, *heap.spares) if heap.is_dead(Place(root))]
    dead = [place for place in dead if place.root.store.layout in _PLANAR]
    return sorted((place for place in dead if place not in busy), key=lambda place: place.root.store.name)


@dataclass(frozen=True, slots=True)
class _Held:
    """The types that a place holds before and after a call. If it `dies`, no result takes it."""

    types: tuple[TreeType, ...]
    dies: bool = False


@dataclass(slots=True)
class _Placement:
    """Hands out disjoint places for one call."""

    heap: Heap
    site: CallSite
    lent: Sequence[int]
    claims: dict[Place, Tree] = field(default_factory=dict)
    rehoused: list[Opaque] = field(default_factory=list)  # needed, but safe in a claim of their own

    def owned(self, convention: Convention, vacated: Sequence[Root]) -> tuple[dict[int, Place], list[Place]]:
        """Puts the owned arguments in their places, and makes places for the results that are built."""
        heap, site, given = self.heap, self.site, self.site.given
        types, results = site.callee.routine.trees, trees(site.callee.routine.result)
        result_of = {n: index for index, n in enumerate(convention.aliases) if n is not None}
        held = {
            n: _Held((types[n], results[result_of[n]])) if n in result_of else _Held((types[n],), dies=True)
            for n in convention.owned
        }
        wanted = {n: site.wanted[index] for n, index in result_of.items()}
        places: dict[int, Place] = {}
        for n in convention.owned:
            lifted = [] if n in result_of else lifts(heap, given[n], types[n], vacated)
            standing = heap.locate(given[n])
            if heap.opaques(given[n]):
                standing.reverse()  # A copy that was made for this call comes first.
                standing.sort(key=lambda place: place != wanted.get(n))
            elif wanted.get(n):
                standing = []
            if place := self.first(given[n], held[n], lifted + standing):
                places[n] = place
        built = [
            self.somewhere(Vacant(), _Held((results[index],)), site.wanted[index])
            for index, n in enumerate(convention.aliases)
            if n is None
        ]
        for n in sorted(convention.owned, key=lambda n: n not in result_of):
            places[n] = places.get(n) or self.somewhere(given[n], held[n], wanted.get(n))
        self.prepare(vacated)
        return places, built

    def kept(self) -> list[Opaque]:
        needed = dict.fromkeys(
            [*self.site.needed, *self.heap.opaques(*(self.site.given[n] for n in self.lent))]
        )
        return [opaque for opaque in needed if opaque not in self.rehoused]

    def in_the_way(self, places: Sequence[Place]) -> list[Opaque]:
        heap, lent = self.heap, (self.site.given[n] for n in self.lent)
        broken = heap.opaques(
            *(tree for tree in lent if heap.locate(tree) and not heap.clear_of(tree, places))
        )
        found = heap.whereabouts()
        return [o for o in self.kept() if o in broken or all(touches(place, places) for place in found[o])]

    def is_free(self, place: Place, also: Sequence[Place] = ()) -> bool:
        """An array stays where it is while one of its elements is taken."""
        held = (root.within for root in self.heap.taken if root.within)
        return place.root in self.heap.writable and not any(map(place.overlaps, [*self.claims, *also, *held]))

    def suits(self, place: Place, held: _Held) -> bool:
        """On `counted`, what is handed over is a whole scratch tree. And no node is unshared for the sake of
        a place, if nothing is built afterwards that could reuse it."""
        whole = not place.path and place.root.kind == "scratch"
        ready = not place.path or self.site.builds or Place(place.root, place.path[:-1]) in self.heap.own
        if place.root.store.counted and not (whole if held.dies else ready):
            return False
        return place.root not in self.heap.context.arrays and all(
            self.heap.admits(place, type_) for type_ in held.types
        )

    def first(self, tree: Tree, held: _Held, candidates: Sequence[Place]) -> Place | None:
        """Claims the first of the places that is free, or can be freed by moves that are due anyway."""
        for place in candidates:
            if not self.is_free(place) or not self.suits(place, held):
                continue
            moves: dict[Place, Tree] = {}
            while stuck := [
                opaque
                for opaque in self.in_the_way([place, *moves])
                if opaque not in self.heap.opaques(*moves.values())
            ]:
                ways = [(to, t) for t, to in self.site.bound_for if stuck[0] in self.heap.opaques(t)]
                if not ways or not self.is_free(ways[0][0], [place, *moves]):
                    break
                if not self.heap.admits(ways[0][0], type_of(ways[0][1])):
                    break
                moves.update(ways[:1])
            else:
                self.claims |= {place: tree, **moves}
                self.rehoused += self.heap.opaques(*moves.values())
                return place
        return None

    def natural(self, tree: Tree) -> Iterator[Place]:
        """The lowest places that are above all the parts that a tree has under one root."""
        parts = [place for opaque in self.heap.opaques(tree) for place in self.heap.locate(opaque)]
        for root in roots_of(self.heap, tree):
            own = [place for place in parts if place.root is root]
            above = (Place(root, own[0].path[:depth]) for depth in range(len(own[0].path), -1, -1))
            yield from (place for place in above if all(map(place.contains, own)))

    def idle(self, near: Sequence[Root]) -> list[Place]:
        """The blank places in the pools that the call works in."""
        cells = self.heap.cells.items()
        return [
            at
            for at, c in cells
            if at.root in near and at.root.store.layout == "linked" and isinstance(c, Cell) and c.is_blank
        ]

    def somewhere(self, tree: Tree, held: _Held, wanted: Place | None) -> Place:
        heap, stores = self.heap, self.heap.context.homes
        near = [*([wanted.root] if wanted else []), *roots_of(heap, tree)]
        if stores[held.types[0]].pooled:
            # In the pool of the call's other trees, it can exchange subtrees with them for nothing.
            near += (root for other in self.site.given for root in roots_of(heap, other) if root.store.pooled)
        if place := self.first(tree, held, [*filter(None, [wanted]), *self.natural(tree), *self.idle(near)]):
            return place
        choices = [*(root.store for root in near), *(stores[type_] for type_ in held.types)]
        if isinstance(tree, Vacant) and any(need.enters_vector for need in self.site.needs):
            choices.insert(0, stores.heap)
        if isinstance(held.types[0], Array):
            store = stores.home(held.types[0], (root.store for root in near))
        else:
            store = next(store for store in choices if all(map(store.holds, held.types)))
        owned = (root for root in heap.writable if root.kind == "owned")
        beside = next((root for root in (*near, *owned) if root.store.pool is store.pool), None)
        if isinstance(tree, Vacant) and wanted and not wanted.path and not self.claims:
            beside = None  # All of it is new and may replace a whole tree, so a pool of its own packs it.
        what = "the result of" if isinstance(tree, Vacant) else "an argument for"
        why = "its place still holds something needed" if wanted else "it has no place in the result"
        reason = f"{what} `{definition_name(self.site.callee.routine.name)}`: {why}"
        self.claims[place := open_scratch(heap, store, beside, reason, self.site.span)] = tree
        return place

    def prepare(self, vacated: Sequence[Root]) -> None:
        heap, given = self.heap, self.site.given
        for n in self.lent:
            # Once a fault can no longer leave the tree as it was, a constructed argument is put together
            # out of its parts rather than out of copies.
            if heap.committed and isinstance(heap.tree(given[n]), Shape) and not heap.locate(given[n]):
                parts = heap.opaques(given[n])
                for place in self.natural(given[n]):
                    clear = all(opaque in parts for opaque in self.in_the_way([place]))
                    if (
                        clear
                        and self.is_free(place)
                        and heap.admits(place, self.site.callee.routine.trees[n])
                    ):
                        self.claims[place] = given[n]
                        self.rehoused += parts
                        break
        for place in map(Place, vacated):
            read = any(not heap.clear_of(given[n], [place]) for n in self.lent if heap.locate(given[n]))
            if self.is_free(place) and not read and not self.in_the_way([place]):
                self.claims[place] = Vacant()
        arrange(heap, self.claims, self.kept(), self.site.span)


def lifts(heap: Heap, tree: Tree, type_: TreeType, vacated: Sequence[Root]) -> list[Place]:
    """The roots that an argument of a tail call may move up to, best first. It does not leave its store."""
    near = roots_of(heap, tree)
    pools = {None, *(root.store.pool for root in near)}
    able = (root for root in vacated if root.store.holds(type_) and (root.store.pool in pools or not near))
    return [Place(root) for root in sorted(able, key=lambda root: root not in near)]
