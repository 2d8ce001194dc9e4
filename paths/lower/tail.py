"""Calls whose results only take their places in the function's result.

The result is then put together first, with each call's argument standing where that call's result
will, and the calls run last. So the final one is a tail call, even under a constructor.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rew.lang.source import Span
from rew.lang.types import Variant
from rew.paths.lower import calls
from rew.paths.lower.arrange import arrange
from rew.paths.lower.heap import Cell, Heap
from rew.paths.lower.values import Opaque, Shape, Tree, Vacant, Value, scalars_of, trees_of
from rew.paths.ownership.flow import Usage
from rew.paths.plan.ir import Place, Root
from rew.paths.stores import Store


@dataclass(frozen=True, slots=True)
class Postponed:
    callee: Usage
    arguments: Value
    results: Value
    span: Span


def run_last(
    frame: Heap,
    postponed: Sequence[Postponed],
    final: Mapping[Place, Tree],
    stores: Mapping[Variant, Store],
    spare: Sequence[Root],
) -> bool:
    """Adds the moves and then the calls to the frame, unless that would cost a copy."""
    cells = [cell for place, tree in final.items() for cell in frame.spread(tree, place)]
    unborn = [tree for call in postponed for tree in trees_of(call.results)]
    ends = {tree: [place for place, cell in cells if cell is tree] for tree in unborn}
    stored = {value for _, cell in cells if isinstance(cell, Cell) for value in cell.fields}
    if any(len(places) != 1 for places in ends.values()):
        return False
    if any(stored.intersection(scalars_of(call.results)) for call in postponed):
        return False

    def site(index: int) -> calls.Site:
        call, later = postponed[index], postponed[index + 1 :]
        waiting = [tree for other in postponed[index:] for tree in trees_of(other.results)]
        needed = frame.opaques(*final.values(), *(t for other in later for t in trees_of(other.arguments)))
        wanted = tuple(ends[tree][0] for tree in trees_of(call.results))
        needed = [opaque for opaque in needed if opaque not in waiting]
        return calls.Site(call.callee, call.arguments, call.results, call.span, wanted, needed)

    sites = [site(index) for index in range(len(postponed))]
    agreed = [calls.terms(frame, site) for site in sites]
    standing: dict[Tree, Tree] = {}
    keep: list[Opaque] = []
    for each, terms in reversed(list(zip(sites, agreed, strict=True))):
        given = trees_of(each.arguments)
        housed = frame.opaques(*final.values(), *standing.values())
        others = frame.opaques(*(tree for n, tree in enumerate(given) if n not in terms.seats))
        keep += [opaque for opaque in others if opaque not in housed]
        for tree, seat in zip(trees_of(each.results), terms.seats, strict=True):
            standing[tree] = Vacant() if seat is None else given[seat]
    if not all(frame.clear_of(opaque, final) for opaque in keep):
        return False

    def before(tree: Tree) -> Tree:
        if isinstance(tree, Shape):
            return Shape(tree.constructor, tuple(before(p) if isinstance(p, Tree) else p for p in tree.parts))
        return standing.get(tree, tree)

    arrange(frame, {place: before(tree) for place, tree in final.items()}, keep, postponed[0].span)
    for each, terms in zip(sites, agreed, strict=True):
        calls.call(frame, each, terms, stores, spare if each is sites[-1] else ())
    return True
