"""How a procedure hands back its results: built at their roots, or borrowed and given by their addresses."""

from __future__ import annotations

from dataclasses import dataclass

from rew.lang.source import Span
from rew.lang.types import PTR, U64
from rew.paths.lower.calls.placement import Last
from rew.paths.lower.memory.arrange import arrange, copy_to
from rew.paths.lower.memory.heap import Heap, lenders
from rew.paths.lower.memory.scratch import close_unneeded
from rew.paths.lower.memory.values import Tree, Vacant, Value, scalars_of, trees_of
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import among
from rew.paths.plan.ir import Block, Expr, Place, Root, Var


@dataclass(frozen=True, slots=True)
class Results:
    """The roots for the trees of a result, unless those are borrowed."""

    ends: tuple[Root, ...]
    last: Last

    def final(self, value: Value) -> dict[Place, Tree]:
        return dict(zip(map(Place, self.ends), trees_of(value), strict=True)) if self.ends else {}

    def settle(self, heap: Heap, value: Value, span: Span) -> None:
        arrange(heap, self.final(value) | dict.fromkeys(map(Place, self.last.vacated), Vacant()), (), span)
        close_unneeded(heap, ())

    def give(self, heap: Heap, value: Value, span: Span) -> None:
        """Ends the procedure."""
        borrowed = zip(trees_of(value), self.last.fallbacks, strict=True) if heap.context.lenders else ()
        addresses = [half for tree, fallback in borrowed for half in _borrowed(heap, tree, fallback, span)]
        whole = addresses and all(isinstance(half, Var) for half in addresses)
        while whole and heap.steps and isinstance(heap.steps[-1], plan.Borrow):
            heap.steps.pop()  # Nothing looks through it, and the call before may be a tail call.
        addresses = [heap.let(half) for half in addresses]
        self.settle(heap, value, span)
        heap.end = plan.Return((*scalars_of(value), *addresses))


def address(heap: Heap, place: Place) -> tuple[Expr, Expr]:
    known = None if place.path else heap.context.addresses.get(place.root)
    return known or (plan.Address(place, PTR), plan.Address(place, U64))


def _borrowed(heap: Heap, tree: Tree, fallback: Place | None, span: Span) -> tuple[Expr, Expr]:
    """A constant cannot stay in a scratch tree that is about to be closed, so it goes to the fallback. A
    counted tree that may be such a constant does so without being asked."""
    if isinstance(tree, Vacant):
        return address(heap, Place(heap.context.lenders[0]))
    place = heap.lendable(tree)
    local = [at for at in lenders(place) if at.root in heap.context.extents] if place else []
    assert not place or all(at in local or at.root in heap.context.lenders for at in lenders(place))
    if place and not local:
        return address(heap, place)
    assert fallback
    inner = heap.branch() if place and not (heap.extent_at(place) or place.root.store.counted) else heap
    copy_to(inner, tree, fallback, span, None)
    if not place or inner is heap:
        return address(heap, fallback)
    choice = plan.If(
        among(plan.Address(place, PTR), [plan.Address(at, PTR) for at in local]),
        Block(tuple(inner.steps), plan.Yield(address(heap, fallback))),
        Block((), plan.Yield(address(heap, place))),
    )
    halves = Var("", PTR), Var("", U64)
    heap.steps.append(plan.ValueBlock(halves, Block((), choice)))
    return halves
