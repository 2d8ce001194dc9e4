"""The calling convention of one call: its callee's ownership signature, met with what the caller can give.

An argument that is still needed is only lent, and the callee then builds its result elsewhere. A result that
is only read is borrowed, if the callee finds it inside an argument.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rew.lang.flatten import is_inline
from rew.lang.source import Span
from rew.lang.types import Array
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.arrange import copy_out, detach_views, release, views
from rew.paths.lower.memory.copies import Why
from rew.paths.lower.memory.heap import Heap, lenders, touches
from rew.paths.lower.memory.values import Opaque, Shape, Tree, Value, trees_of, type_of
from rew.paths.ownership.liveness import Need
from rew.paths.ownership.signatures import Signature
from rew.paths.plan.ir import Place, Root
from rew.paths.stores import Store
from rew.paths.trees import trees

MOST_MIXED = 4  # trees of one routine, each of which a recursive call may own or lend


@dataclass(frozen=True, slots=True)
class CallSite:
    """A call, and what the rest of the procedure wants after it."""

    callee: Signature
    arguments: Value
    results: Value
    span: Span
    needs: Sequence[Need]  # of each tree of the result
    wanted: Sequence[Place | None]  # where each of those is going
    needed: Sequence[Opaque]  # of the other trees
    bound_for: Sequence[tuple[Tree, Place]] = ()  # where those are going
    builds: bool = True  # whether any node is constructed after it

    @property
    def given(self) -> tuple[Tree, ...]:
        return trees_of(self.arguments)


@dataclass(frozen=True, slots=True)
class Convention:
    """The tree arguments that the callee owns, and for each tree of the result the one whose place it takes.
    If the results are `borrowed`, that is the store which they lie in."""

    owned: tuple[int, ...]
    aliases: tuple[int | None, ...]
    borrowed: Store | None = None


def convention(heap: Heap, site: CallSite, tail: bool = False) -> Convention:
    """Also copies the parts that would otherwise keep the callee from owning the whole of an argument."""
    callee = site.callee
    if heap.taken:
        given = [place for opaque in heap.opaques(*site.given) for place in heap.locate(opaque)]
        passed = [root for root in heap.taken if root.within in given]
        release(heap, passed, [*site.needed, *heap.opaques(*site.given)], site.span)
    if (store := _borrowed(heap, site)) and callee.lending:
        others = () if store.counted else sorted(callee.owned - callee.lending.lenders)
        owned = tuple(n for n in others if can_own(heap, site, n))
        found = Convention(owned, (), store)
    else:
        for n in sorted(callee.consumed):
            _detach_parts(heap, site, n)
        fixed = callee.routine.normalizes or callee.routine.scheduled
        able = list(callee.routine.targets) if fixed else _ownable(heap, site, tail)
        aliases = _aliases(heap, site, able)
        owned = tuple(n for n in able if n in aliases or _is_worth_owning(heap, site, n))
        found = Convention(owned, aliases)
    consumed = [p for n in owned for tree in heap.subtrees(site.given[n]) for p in _movable(heap, tree)]
    inside = [view for view in views(heap) if touches(Place(view), consumed)]
    detach_views(heap, inside, [*site.needed, *heap.opaques(*site.given)], site.span)
    return found


def roots_of(heap: Heap, tree: Tree) -> list[Root]:
    """The roots from under which parts of a tree can be moved."""
    roots = dict.fromkeys(place.root for part in heap.opaques(tree) for place in _movable(heap, part))
    return [
        root
        for root in roots
        if isinstance(heap.tree(tree), Opaque) or not isinstance(root.store, ArrayStore)
    ]


def _movable(heap: Heap, tree: Tree) -> list[Place]:
    """A constant stands nowhere in particular."""
    places = heap.locate(tree) if heap.opaques(tree) else []
    return [place for place in places if place.root in heap.writable]


def _ownable(heap: Heap, site: CallSite, tail: bool) -> list[int]:
    wished = site.callee.owned | site.callee.reusable
    wished = wished | _outliving(heap, site) if tail else wished - _better_lent(heap, site)
    return _uniform(heap, site, [n for n in sorted(wished) if can_own(heap, site, n)], tail)


def _outliving(heap: Heap, site: CallSite) -> set[int]:
    """The counted arguments of a tail call that the caller would have to give up after it. Each gets a link
    of its own if it needs one, so that the callee can own it."""
    found = set()
    for n, tree in enumerate(site.given):
        places = (
            [place for whole in heap.locate(tree) for place in lenders(whole)] if heap.opaques(tree) else []
        )
        kept = ("borrowed", "owned") if heap.tree(tree) in site.needed else ("borrowed",)
        if not places or any(place.root.kind in kept for place in places):
            continue
        if isinstance(type_ := type_of(tree), Array) and not all(
            heap.store_at(p).counted for p in heap.locate(tree)
        ):
            # A window may be as long as its array, so only a loop pays for its copy with constant space.
            outlives = n in site.callee.owned and bool(is_inline(type_) or site.callee.routine.loop)
        else:
            outlives = all(place.root.store.counted for place in places)
        if outlives:
            found.add(n)
            if not can_own(heap, site, n):
                copy_out(heap, tree, heap.locate(tree)[0].root.store, None, Why.USED_TWICE, site.span)
    return found


def _better_lent(heap: Heap, site: CallSite) -> set[int]:
    """To own a shared tree costs a count at each step down it. That does not pay if the callee only finds its
    result there, or if the tree is part of one that stays meanwhile and the result has another type."""
    callee, found = site.callee, set()
    searched = callee.lending.lenders if callee.lending and not callee.renews else ()
    for n, tree in enumerate(site.given):
        places = heap.locate(tree)
        if places and all(place.root.store.counted for place in places) and n not in callee.updated:
            other = callee.routine.trees[n] not in trees(callee.routine.result)
            if n in searched or (other and all(place.path for place in places)):
                found.add(n)
    return found


def _is_worth_owning(heap: Heap, site: CallSite, n: int) -> bool:
    """For an argument that no result replaces. In a pool, its nodes serve the tree that is built. A `bfs`
    list would only be shifted up at each step of a recursion, and its parts copied all the same."""
    stores = [root.store for root in roots_of(heap, site.given[n])]
    if stores and (stores[0].pooled or not heap.locate(site.given[n])):
        return True
    enters = site.callee.cycle and heap.context.version.routine not in site.callee.cycle
    return n in site.callee.owned and not (enters and stores and stores[0].arity == 1)


def _shared(heap: Heap, site: CallSite, n: int) -> list[Opaque]:
    """The parts of an argument that something else needs too."""
    others = {*site.needed, *heap.opaques(*site.given[:n], *site.given[n + 1 :])}
    return [opaque for opaque in heap.opaques(site.given[n]) if opaque in others]


def can_own(heap: Heap, site: CallSite, n: int) -> bool:
    """A constant can be built anew, and an argument that is nowhere yet can be put together."""
    tree = site.given[n]
    places, shared = heap.locate(tree), _shared(heap, site, n)
    if any(map(heap.is_static, places)):
        return True
    if not places or any(map(heap.extent_at, places)) or (isinstance(tree, Shape) and not heap.opaques(tree)):
        return True
    return any(
        place.root in heap.writable and all(heap.clear_of(opaque, [place]) for opaque in shared)
        for place in places
    )


def _uniform(heap: Heap, site: CallSite, able: list[int], tail: bool) -> list[int]:
    """A recursion that hands on some of many trees and lends others could need a version for each choice. So
    it goes on as it was called, or else owns all or none, whichever copies fewer. A loop owns all."""
    callee, caller = site.callee, heap.context.version
    wished = sorted(callee.owned | callee.reusable)
    as_called = [n for n in wished if caller.owns(n)]
    if len(wished) <= MOST_MIXED or caller.routine not in callee.cycle or able == as_called:
        return able
    lent = [n for n in wished if n not in able]
    if not able or (len(lent) > len(able) and not tail):
        return []
    for n in lent:
        root = heap.locate(site.given[n])[0].root
        copy_out(heap, site.given[n], root.store, root, Why.USED_TWICE, site.span)
    return wished


def _detach_parts(heap: Heap, site: CallSite, n: int) -> None:
    """Where there would be a scratch copy either way, that of a part is the smaller."""
    places, shared = _movable(heap, site.given[n]), _shared(heap, site, n)
    if not places or can_own(heap, site, n) or len(shared) == len(heap.opaques(site.given[n])):
        return
    kept = [*site.needed, *heap.opaques(*site.given)]
    if any(place and all(heap.clear_of(opaque, [place]) for opaque in kept) for place in site.wanted):
        return
    whole = places[0]
    arguments = [
        tree for tree in site.given if any(whole.contains(p) and p != whole for p in _movable(heap, tree))
    ]
    for part in (*arguments, *shared):
        if not heap.clear_of(part, [whole]):
            copy_out(heap, part, whole.root.store, whole.root, Why.LENT, site.span)


def _aliases(heap: Heap, site: CallSite, able: Sequence[int]) -> tuple[int | None, ...]:
    """A result best takes the place of an argument that is there already. On `counted` it is cheap to get one
    there, and it matters more that the callee can reuse its nodes."""
    types, aliases = site.callee.routine.trees, list[int | None]()
    for result, wanted in zip(trees(site.callee.routine.result), site.wanted, strict=True):
        fitness = {
            n: (
                n in site.callee.owned,
                n in site.callee.matched and heap.context.homes[result].counted and types[n] == result,
                bool(
                    wanted
                    and not isinstance(result, Array)
                    and wanted.root in roots_of(heap, site.given[n])
                    and types[n] in wanted.root.store.variants
                    and (types[n] is result or not wanted.root.store.counted)
                ),
                types[n] == result,
            )
            for n in able
            if n not in aliases
        }
        fit = [n for n, (_, _, near, alike) in fitness.items() if near or alike]
        aliases.append(max(fit, key=fitness.__getitem__, default=None))
    return tuple(aliases)


def _borrowed(heap: Heap, site: CallSite) -> Store | None:
    """A result that may be consumed is borrowed too, if to own it would cost a copy that it might not
    need."""
    callee = site.callee
    if not callee.lending:
        return None
    lent = sorted(callee.lending.lenders)
    surely = any(need.surely for need in site.needs)
    if not callee.borrowed_by(site.needs) and (surely or all(can_own(heap, site, n) for n in lent)):
        return None
    places = {n: heap.lendable(site.given[n]) for n in lent}
    stores = {place.root.store for place in places.values() if place}
    first = callee.routine.trees[lent[0]] if lent else trees(callee.routine.result)[0]
    store = next(iter(stores), heap.context.homes[first])
    # To share the result costs a count. To borrow it could keep a dead tree alive, or a loop's frames.
    keeps = callee.renews or any(can_own(heap, site, n) and _movable(heap, site.given[n]) for n in lent)
    if store.counted and keeps and not any(need.returned for need in site.needs):
        return None
    absent = [n for n, place in places.items() if not place]
    fits = all(heap.extent(site.given[n]) and callee.routine.trees[n] in store.variants for n in absent)
    fits &= all(result in store.variants for result in trees(callee.routine.result))
    return store if len(stores) <= 1 and fits else None
