"""Join points: the ways out of a branch meet in one symbolic heap, so that what follows is lowered once.

A join forgets what each way knew, and may move a subtree that must then move again. So ways that differ in
their trees stay apart until more would branch off them, and for longer if to join them would cost a copy: in
`Node(left(t), key(t), right(t))` the first match settles the others.
"""

from __future__ import annotations

from dataclasses import fields
from itertools import islice

from rew.lang.program import Variable
from rew.lang.types import U64, Array
from rew.paths.lower.agreement import Agreement, Meeting, Price, View, agreement
from rew.paths.lower.calls.results import address
from rew.paths.lower.memory.arrange import arrange, copy_to
from rew.paths.lower.memory.heap import Heap, Split
from rew.paths.lower.memory.scratch import close, forget, hold, open_bounded, open_scratch
from rew.paths.lower.memory.values import Opaque
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import negate
from rew.paths.plan.ir import Place, Root, Var
from rew.paths.stores import widest


def join(top: Heap, meeting: Meeting, price: Price) -> list[Heap]:
    """Joins those of the ways below a heap that can be joined at that price, and gives all that then
    remain."""
    pending: list[tuple[Heap, Variable | None]] = [(top, None)]
    while pending:
        heap, refused = pending.pop()
        if not isinstance(split := heap.end, Split):
            continue
        # A branch is joined as a whole, or not at all.
        if heap.yields and heap.yields is not refused and _forks(split):
            if agreed := agreement(heap, heap.open_ways(), meeting, price):
                _commit(agreed)
                continue
            refused = heap.yields
        pending += ((way, refused) for way in split.ways)
    return top.open_ways()


def _forks(split: Split) -> bool:
    """Whether open ways part within this match, and not only in a later one."""
    going = [way for way in split.ways if any(heap.end is None for heap in way.descendants())]
    if len(going) != 1:
        return bool(going)
    return not going[0].yields and isinstance(going[0].end, Split) and _forks(going[0].end)


def straighten(heap: Heap) -> list[Heap]:
    """Where one of two ways only fails, a check does instead, and what follows is not nested in a branch."""
    while isinstance(split := heap.end, Split) and split.condition:
        first, second = split.ways
        lost, kept = (first, second) if isinstance(first.end, plan.Fail) else (second, first)
        if not isinstance(lost.end, plan.Fail) or not all(map(traverse.only_computes, lost.steps)):
            break
        condition = split.condition if kept is first else negate(split.condition)
        heap.steps += plan.Check(condition, lost.end.fault), *kept.steps
        kept.steps, kept.yields = heap.steps, heap.yields
        for member in fields(Heap):
            setattr(heap, member.name, getattr(kept, member.name))
    return heap.open_ways()


def _commit(agreed: Agreement) -> None:
    base, span = agreed.base, agreed.meeting.span
    written = agreed.is_written() or agreed.views
    used = [*agreed.homes, *(lender for view in agreed.views.values() for lender in view.lenders)]
    for root in dict.fromkeys(place.root for place in used):
        _open_before(agreed, root)
    for root in reversed(base.scratch):
        if not all(root in way.scratch for way in agreed.ways):
            forget(base, root)
    base.untake([root for root in base.taken if not all(root in way.taken for way in agreed.ways)])
    for whole in agreed.homeless:
        near, store = agreed.near(whole), agreed.store(whole)
        spares, base.spares = base.spares, ()  # A way may be using them.
        agreed.homes[_shared(agreed, open_scratch(base, store, near, "what a branch gives", span))] = whole
        base.spares = spares
    addresses = {whole: _addresses(agreed, whole, view) for whole, view in agreed.views.items()}
    if written:
        _move_all(agreed)
    for n, way in enumerate(agreed.ways):
        way.end = plan.Yield(tuple(column[n] for column in agreed.scalars))
    steps, base.steps = base.steps, []
    steps.append(plan.ValueBlock(tuple(agreed.scalars.values()), base.block()))
    base.steps, base.end, base.yields = steps, None, None
    base.values |= agreed.values
    base.own = base.own.intersection(*(way.own for way in agreed.ways))
    for whole, view in agreed.views.items():
        base.borrow(whole, view.store, view.lenders, addresses[whole])


def _open_before(agreed: Agreement, root: Root) -> None:
    if root in agreed.base.scratch or not any(root in way.scratch for way in agreed.ways):
        return
    if host := agreed.base.context.hosts.get(root):
        _open_before(agreed, host)
    for heap in islice(agreed.base.descendants(), 1, None):
        opening = [step for step in heap.steps if isinstance(step, plan.Open) and step.root is root]
        heap.steps = [step for step in heap.steps if step not in opening]
        agreed.base.steps += opening
    _shared(agreed, Place(root))


def _shared(agreed: Agreement, place: Place) -> Place:
    """Takes in that a scratch tree is open on every way."""
    for heap in (agreed.base, *agreed.ways):
        hold(heap, place.root)
    return place


def _addresses(agreed: Agreement, whole: Opaque, view: View) -> tuple[Var, Var]:
    span, found = agreed.meeting.span, list[tuple[plan.Expr, plan.Expr]]()
    unplaced = [
        way.extent(t) for way, t, p in zip(agreed.ways, view.trees, view.places, strict=True) if not p
    ]
    if extent := widest(unplaced):
        view.lenders.append(_shared(agreed, open_bounded(agreed.base, view.store, extent, span)))
    for way, tree, place in zip(agreed.ways, view.trees, view.places, strict=True):
        if not place:
            copy_to(way, tree, view.lenders[-1], span, None)
        if place and isinstance(whole.type, Array) and not view.store.counted:
            elements = way.elements(place, whole.type)
            found.append((plan.First(elements), plan.Op("cast", U64, (plan.Length(elements),))))
        else:
            found.append(address(way, place or view.lenders[-1]))
    first, second = zip(*found, strict=True)
    return agreed.scalar(first, ""), agreed.scalar(second, "")


def _move_all(agreed: Agreement) -> None:
    base = agreed.base
    cells, targets = agreed.memory()
    for way, own in zip(agreed.ways, targets, strict=True):
        writes = way.writes
        arrange(way, own, (), agreed.meeting.span, list(agreed.pinned))
        way.committed |= way.writes != writes and any(place.root.kind == "owned" for place in own)
        for root in reversed(way.scratch):
            if root not in base.scratch:
                close(way, root)
    for at, cell in base.cells.items():
        if at.root not in base.writable and all(Place(at.root) in way.cells for way in agreed.ways):
            cells[at] = cell
    base.cells, base.writes = cells, base.writes + 1
    base.untake([root for root in base.taken if not all(root in way.taken for way in agreed.ways)])
    base.committed = all(way.committed for way in agreed.ways)
