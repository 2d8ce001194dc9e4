"""The parts of trees that a step reads and writes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Expr, Place


class Region(NamedTuple):
    """The node at a place or, if `deep`, its whole subtree."""

    place: Place
    deep: bool

    def covers(self, other: Region) -> bool:
        return self.place.contains(other.place) if self.deep else other == self


def meet(some: Iterable[Region], others: Collection[Region]) -> bool:
    return any(one.covers(other) or other.covers(one) for one in some for other in others)


def regions(place: Place, deep: bool) -> list[Region]:
    """What is read through a view may be anywhere in its lenders."""
    lent = [region for lender in place.root.lenders for region in regions(lender, True)]
    return lent or [Region(place, deep)]


def subtrees(*places: Place) -> frozenset[Region]:
    return frozenset(region for place in places for region in regions(place, True))


def reads(*expressions: Expr) -> frozenset[Region]:
    read = [part for part in traverse.subexpressions(*expressions) if isinstance(part, traverse.Read)]
    return frozenset([region for part in read for region in regions(part.place, False)] if read else ())


def rearranged(rearrange: plan.Rearrange) -> frozenset[Region]:
    """What it writes. In a pool, a place is a link in its parent, and so moves when that is replaced."""
    root, changed = rearrange.root, [node for node in rearrange.nodes if not node.unchanged]
    nodes = [*rearrange.released, *(p for node in changed for p in (node.path, node.origin) if p is not None)]
    if root.store.pooled:
        replaced = {node.path for node in changed if node.origin != node.path}
        children = (*rearrange.stays, *(node.path for node in rearrange.nodes))
        nodes += (path for path in children if path and path[:-1] in replaced)
    whole = [*rearrange.dropped, *(move.source for move in rearrange.moves), *rearrange.destinations]
    return subtrees(*(Place(root, path) for path in whole), *(take.source for take in rearrange.takes)).union(
        Region(Place(root, path), False) for path in nodes
    )
