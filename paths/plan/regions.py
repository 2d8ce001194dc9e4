"""The parts of trees that a step reads and writes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import OfArray, Read, array_places, subexpressions
from rew.paths.plan.ir import Expr, Place, Root
from rew.paths.trees import inline_at


class Region(NamedTuple):
    """The node at a place or, if `deep`, its whole subtree."""

    place: Place
    deep: bool

    def covers(self, other: Region) -> bool:
        return self.place.contains(other.place) if self.deep else other == self


def meet(some: Iterable[Region], others: Collection[Region]) -> bool:
    return any(one.covers(other) or other.covers(one) for one in some for other in others)


def holder(root: Root) -> Root:
    """The root that an element lies below."""
    return holder(root.within.root) if root.within else root


def regions(place: Place, deep: bool) -> list[Region]:
    """What is read through a view may be anywhere in its lenders, and an element anywhere in its array. An
    inline array is a part of its node."""
    if place.root.at:
        return regions(place.root.at.below(*place.path), deep)
    if place.root.within and not place.root.lenders:
        return regions(place.root.within, True)
    if (inline := inline_at(place.path)) and not place.root.lenders:
        return [Region(Place(place.root, place.path[:-1]), bool(inline.row))]
    lent = [region for lender in place.root.lenders for region in regions(lender, True)]
    return lent or [Region(place, deep)]


def subtrees(*places: Place) -> frozenset[Region]:
    return frozenset(region for place in places for region in regions(place, True))


def reads(*expressions: Expr) -> frozenset[Region]:
    found: list[Region] = []
    for part in subexpressions(*expressions):
        if isinstance(part, Read):
            found += regions(part.place, False)
        elif isinstance(part, OfArray):
            found += subtrees(*array_places(part.array))
    return frozenset(found)


def updated(step: traverse.Update) -> frozenset[Region]:
    """What it writes."""
    emptied = [step.source] if isinstance(step, plan.Fill) and step.source and step.moves else []
    return subtrees(*array_places(step.array, *emptied))


def rearranged(rearrange: plan.Rearrange) -> frozenset[Region]:
    """What it writes. In a pool, a place is a link in its parent, and so moves when that is replaced."""
    root, changed = rearrange.root, [node for node in rearrange.nodes if not node.unchanged]
    nodes = [*rearrange.released, *(p for node in changed for p in (node.path, node.origin) if p is not None)]
    nodes += (move.destination[:-1] for move in rearrange.carried)
    if root.store.pooled:
        replaced = {node.path for node in changed if node.origin != node.path}
        children = (*rearrange.stays, *(node.path for node in rearrange.nodes))
        nodes += (path for path in children if path and path[:-1] in replaced)
    whole = [*rearrange.dropped, *(move.source for move in rearrange.moves), *rearrange.destinations]
    return subtrees(*(Place(root, path) for path in whole), *(take.source for take in rearrange.takes)).union(
        region for path in nodes for region in regions(Place(root, path), False)
    )
