"""Calls whose results only take their places in the procedure's result.

The result is then put together first, with each call's argument standing where that call's result
will, and the calls run last. So the final one is a tail call, even under a constructor.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rew.paths.lower.calls.convention import CallSite, Convention, convention, roots_of
from rew.paths.lower.calls.placement import Last, call, lifts
from rew.paths.lower.memory.arrange import arrange
from rew.paths.lower.memory.heap import Cell, Heap, lenders
from rew.paths.lower.memory.scratch import open_scratch
from rew.paths.lower.memory.values import Opaque, Shape, Tree, Vacant, Value, scalars_of, trees_of, type_of
from rew.paths.ownership.liveness import Need
from rew.paths.plan.ir import Place
from rew.paths.stores import Store


def run_last(heap: Heap, calls: Sequence[CallSite], final: Mapping[Place, Tree], last: Last) -> bool:
    """Adds the moves and then the calls, unless a result is not simply stored, or this would cost a copy."""
    cells = [cell for place, tree in final.items() for cell in heap.spread(tree, place)]
    ends: dict[Tree, list[Place]] = {tree: [] for site in calls for tree in trees_of(site.results)}
    for place, cell in cells:
        if isinstance(cell, Opaque) and cell in ends:
            ends[cell].append(place)
    stored = {value for _, cell in cells if isinstance(cell, Cell) for value in cell.fields}
    if any(len(places) != 1 for places in ends.values()):
        return False
    if any(stored.intersection(scalars_of(site.results)) for site in calls):
        return False

    def placed(index: int) -> CallSite:
        site, later = calls[index], calls[index + 1 :]
        unborn = {tree for other in calls[index:] for tree in trees_of(other.results)}
        needed = heap.opaques(*final.values(), *(tree for other in later for tree in other.given))
        wanted = [ends[tree][0] for tree in trees_of(site.results)]
        return replace(site, wanted=wanted, needed=[opaque for opaque in needed if opaque not in unborn])

    sites = [placed(index) for index in range(len(calls))]
    conventions = [convention(heap, site, site is sites[-1]) for site in sites]
    standing: dict[Tree, Tree] = {}
    keep: list[Opaque] = []
    for site, agreed in zip(reversed(sites), reversed(conventions), strict=True):
        housed = set(heap.opaques(*final.values(), *standing.values()))
        others = heap.opaques(*(tree for n, tree in enumerate(site.given) if n not in agreed.aliases))
        keep += [opaque for opaque in others if opaque not in housed]
        for tree, alias in zip(trees_of(site.results), agreed.aliases, strict=True):
            standing[tree] = Vacant() if alias is None else site.given[alias]
    threatened = _threatened(heap, sites, conventions, final)
    keep = [opaque for opaque in keep if opaque not in heap.opaques(*(tree for tree, _ in threatened))]
    if not all(heap.clear_of(opaque, final) for opaque in keep):
        return False

    def before(tree: Tree) -> Tree:
        if isinstance(tree, Shape):
            return Shape(tree.constructor, tuple(before(p) if isinstance(p, Tree) else p for p in tree.parts))
        return standing.get(tree, tree)

    targets = {place: before(tree) for place, tree in final.items()}
    for tree, store in threatened:
        targets[open_scratch(heap, store, None, "an argument that is handed over", sites[0].span)] = tree
    if len(sites) == 1:
        lifted = _lifted(heap, sites[0], conventions[0], last, keep)
        targets, keep = targets | lifted, [o for o in keep if o not in heap.opaques(*lifted.values())]
    arrange(heap, targets, keep, sites[0].span)
    for site, agreed in zip(sites, conventions, strict=True):
        call(heap, site, agreed, last if site is sites[-1] else None)
    return True


def lend_last(heap: Heap, site: CallSite, result: Value, last: Last) -> bool:
    """Adds a call whose borrowed results are the procedure's own, unless they could lie in its scratch."""
    lent = site.callee.lending.lenders if site.callee.lending else ()
    places = [heap.lendable(site.given[n]) for n in lent]
    local = any(not place or any(at.root in heap.scratch for at in lenders(place)) for place in places)
    if local or not site.callee.lending or trees_of(result) != trees_of(site.results):
        return False
    site = replace(site, needs=[Need(returned=True)] * len(site.needs))
    if (agreed := convention(heap, site)).borrowed is not heap.context.lenders[0].store:
        return False
    call(heap, site, agreed, last)
    return True


def _threatened(
    heap: Heap, sites: Sequence[CallSite], conventions: Sequence[Convention], final: Mapping[Place, Tree]
) -> list[tuple[Tree, Store]]:
    """The counted arguments that will be handed over, and that lie where the result goes. They move to their
    scratch trees in the same step."""
    found = []
    for site, agreed in zip(sites, conventions, strict=True):
        for tree in (site.given[n] for n in agreed.owned if n not in agreed.aliases):
            stores = [root.store for root in roots_of(heap, tree)]
            if stores and stores[0].counted and not all(heap.clear_of(o, final) for o in heap.opaques(tree)):
                found.append((tree, heap.home(type_of(tree), stores[0])))
    return found


def _lifted(
    heap: Heap, site: CallSite, agreed: Convention, last: Last, keep: Sequence[Opaque]
) -> dict[Place, Tree]:
    """The other owned arguments move up in the same step, so that the nodes which they leave can be
    reused."""
    lifted: dict[Place, Tree] = {}
    for n in (n for n in agreed.owned if n not in agreed.aliases):
        tree, others = site.given[n], heap.opaques(*site.given[:n], *site.given[n + 1 :])
        for place in lifts(heap, tree, site.callee.routine.trees[n], last.vacated)[:1]:
            own = heap.opaques(tree)
            unshared = all(part in keep and part not in others for part in own)
            if place not in lifted and unshared and all(heap.clear_of(o, [place]) for o in others):
                lifted[place] = tree
    return lifted
