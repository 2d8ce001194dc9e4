"""The actions on arrays, on symbolic values.

An update runs where its array is, if nothing needs that any more, and otherwise on a copy. A `set` puts the
new element under the roots of the one that was taken, so `set(xs, i, f(xs[i]))` runs `f` where that is.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from rew.lang import flatten
from rew.lang.flatten import is_inline, links
from rew.lang.program import Variable
from rew.lang.records import record
from rew.lang.types import I8, I64, Array, Scalar, Variant
from rew.paths.core import ir as core
from rew.paths.lower.memory.ahead import is_free, make_node
from rew.paths.lower.memory.arrange import arrange, detach_views, release, views
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.elements import Element, constant_array, window
from rew.paths.lower.memory.heap import Heap, touches
from rew.paths.lower.memory.scratch import open_scratch
from rew.paths.lower.memory.sharing import own_array, unshare_above
from rew.paths.lower.memory.values import (
    Known,
    Opaque,
    Part,
    Shape,
    Vacant,
    Value,
    scalars_of,
    trees_of,
    undefined,
)
from rew.paths.ownership.liveness import Need, moves_element
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Elements, Expr, Lit, Op, Place
from rew.paths.stores import blank
from rew.paths.trees import erased, is_vector

ZERO, ONE = Lit(I64, 0), Lit(I64, 1)


@dataclass(frozen=True, slots=True)
class ArrayAction:
    """`needs` are those of the result's trees, and the first is going to `wanted`. Afterwards `needed` is,
    and `others` apart from the first operand."""

    heap: Heap
    action: core.OnArray
    result: Variable
    operands: Sequence[Value]
    needs: Sequence[Need]
    wanted: Place | None
    needed: Sequence[Opaque]
    others: Sequence[Opaque]

    def value(self) -> Value:
        match self.action.action:
            case "len":
                return (self.heap.let(plan.Length(self.read(0)), self.result.name),)
            case "rank":
                return (self.heap.let(plan.Rank(self.read(0), self.scalar(1)), self.result.name),)
            case "compare":
                both = (
                    part for n in (0, 1) for part in (plan.First(self.read(n)), plan.Length(self.read(n)))
                )
                return (self.heap.let(Op("compare", I8, tuple(both))),)
            case "index" | "take":
                return self.element()
            case "open":
                self.open()
                return undefined(self.result.type)
            case "unset":
                return tuple(map(self.unset, flatten.parts(self.result.type)))
            case _ if not any(self.needs):
                return undefined(self.result.type)
            case "slice" | "convert":
                return (self.part(),)
            case "list":
                return (self.listed(),)
            case "room":
                place = self.at_destination(self.needed) or self.fresh()
                self.splice(place, None, ZERO, self.scalar(0))
            case _:
                place = self.updated()
        return (self.renewed(place),)

    # The operands.

    @property
    def type(self) -> Array:
        """Of a result that is an array."""
        type_ = erased(self.result.type)
        assert isinstance(type_, Array)
        return type_

    def array(self, n: int) -> tuple[Opaque, Array]:
        (array,) = self.operands[n]
        assert isinstance(array, Opaque) and isinstance(array.type, Array)
        return array, array.type

    def scalar(self, n: int) -> Known:
        return self.heap.scalar(scalars_of(self.operands[n])[0])

    def read(self, n: int) -> Elements:
        array, type_ = self.array(n)
        return self.heap.elements(self.heap.locate(array)[0], type_)

    def ownable(self, n: int, kept: Sequence[Opaque]) -> Place | None:
        """Where an operand may be written."""
        heap, (array, _) = self.heap, self.array(n)
        places = (place for place in reversed(heap.locate(array)) if place.root in heap.writable)
        return next((p for p in places if array not in kept or heap.clear_of(array, [p])), None)

    def claim(self, place: Place, kept: Sequence[Opaque], but: Hashable = None) -> None:
        """Readies an array to be written. What has been taken of the element `but` stays."""
        heap, span = self.heap, self.action.span
        taken = [root for root, (element, _) in heap.taken.items() if root.within == place]
        release(heap, [root for root in taken if but is None or heap.taken[root][0] != but], kept, span)
        own = [Place(root) for root in taken]
        inside = [v for v in views(heap) if touches(Place(v), [place]) and not touches(Place(v), own)]
        detach_views(heap, inside, kept, span)
        unshare_above(heap, [place])

    # Reading.

    def element(self) -> Value:
        heap, (array, type_) = self.heap, self.array(0)
        home = heap.store_at(heap.locate(array)[0])
        if not home.pool and any(isinstance(t, Variant) and not blank(t) for t in links(type_.element)):
            return tuple(map(self.unset, flatten.parts(self.result.type)))  # It is `[]`, so this never runs.
        consumed = self.action.action == "take" and moves_element(self.action, self.needs)
        place = self.ownable(0, self.others) if consumed else None
        if place and any(
            all(touches(at, [place]) and at.root.lenders for at in heap.locate(o)) for o in self.others
        ):
            place = None  # Something that is still needed may be this very element.
        if place:
            own_array(heap, place, type_)
        parts = Element(heap, place or heap.locate(array)[0], type_, self.scalar(1), self.result.name)
        return tuple(parts.taken(self.action.element) if place else parts.read())

    def open(self) -> None:
        """It does nothing if that would cost a copy of the array, or of any element."""
        heap, (_, type_), place = self.heap, self.array(0), self.ownable(0, self.others)
        if not place or any(root.within == place for root in heap.taken):
            return
        inside = {view for view in views(heap) if touches(Place(view), [place])}
        if any(inside.issuperset(at.root for at in heap.locate(other)) for other in self.others):
            return
        self.claim(place, self.needed)
        own_array(heap, place, type_)
        Element(heap, place, type_, self.scalar(1), "element").roots(self.action.element, self.action.fresh)

    def part(self) -> Opaque:
        heap, (array, type_), result = self.heap, self.array(0), self.type
        elements, sliced = self.read(0), self.action.action == "slice"
        shifts = sliced and not self.action.is_prefix and is_vector(type_)
        consumed = self.needs[0].consumed and not shifts
        if not (
            consumed and (type_ == result or links(type_.element)) and (place := self.ownable(0, self.needed))
        ):
            elements = plan.sliced(elements, self.scalar(1), self.scalar(2)) if sliced else elements
            return window(
                heap, heap.locate(array)[0], elements, Opaque(result, self.result.name or heap.name(array))
            )
        self.claim(place, self.needed)
        elements = heap.elements(place, type_)
        if type_ != result or result.fixed:
            own_array(heap, place, type_)
            moved = plan.sliced(elements, self.scalar(1), self.scalar(2)) if sliced else elements
            heap.steps.append(plan.Fill(heap.elements(new := self.fresh(place), result), moved, moves=True))
            heap.cells[place] = Opaque(type_)
            return self.renewed(new)
        start, length = self.scalar(1), heap.let(plan.Length(elements))
        end = heap.let(Op("add", I64, (start, self.scalar(2))))
        self.splice(place, end, Op("sub", I64, (length, end)), ZERO)
        if start != ZERO:
            self.splice(place, ZERO, start, ZERO)
        return self.renewed(place)

    # Making.

    def at_destination(self, kept: Sequence[Opaque]) -> Place | None:
        """An empty array where it is going, if it has subtrees in planes and nothing must move for it."""
        heap, place, span = self.heap, self.wanted, self.action.span
        pool = place and heap.store_at(place).pool
        if not (place and pool and is_inline(self.type)) or pool.counted:
            return None
        if make_node(heap, place, kept, span):
            return place
        if not (is_free(heap, place, kept) and heap.admits(place, self.type)):
            return None
        arrange(heap, {place: Vacant()}, kept, span)
        heap.steps.append(plan.Fill(heap.elements(place, self.type), None))
        return place

    def fresh(self, near: Place | None = None) -> Place:
        """An empty array in scratch."""
        heap = self.heap
        given = (p for value in self.operands for o in heap.opaques(*trees_of(value)) for p in heap.locate(o))
        roots = [place.root for place in (*filter(None, [near]), *given) if place.root in heap.writable]
        roots += (root for root in heap.writable if root.kind == "owned")
        store = heap.context.homes.home(self.type, (root.store for root in roots))
        beside = next((root for root in roots if root.store.pool is store.pool), None)
        return open_scratch(heap, store, beside, "a new array", self.action.span)

    def renewed(self, place: Place) -> Opaque:
        heap = self.heap
        heap.cells[place] = array = Opaque(self.type, self.result.name)
        heap.writes += 1
        heap.committed |= place.root.kind == "owned"
        return array

    def unset(self, part: flatten.Part) -> Part:
        if isinstance(part, Scalar):
            return Lit(part, 0)
        if isinstance(part, Array):
            return constant_array(self.heap, part, ())
        assert isinstance(part, Variant)
        if nothing := blank(part):
            return Shape(nothing, ())
        place = open_scratch(
            self.heap, self.heap.context.homes[part], None, "a value that is unset", self.action.span
        )
        self.heap.fill(place, tree := Opaque(part))
        return tree

    def listed(self) -> Opaque:
        heap, rows = self.heap, [tuple(map(self.heap.scalar, scalars_of(item))) for item in self.operands]
        inside = [heap.tree(tree) for item in self.operands for tree in trees_of(item)]
        blanks = all(isinstance(t, Shape) and t.constructor is blank(t.constructor.variant) for t in inside)
        literals = [tuple(value for value in row if isinstance(value, Lit)) for row in rows]
        if blanks and literals == rows:
            return constant_array(heap, self.type, tuple(literals), self.result.name)
        place = self.at_destination([*self.needed, *heap.opaques(*inside)]) or self.fresh()
        self.splice(place, None, ZERO, Lit(I64, len(rows)))
        array = self.renewed(place)
        waiting = [tree for item in self.operands for tree in trees_of(item)]
        for n, item in enumerate(self.operands):
            del waiting[: len(trees_of(item))]
            later = heap.opaques(*waiting)
            self.put(place, Lit(I64, n), item, [*self.needed, *later, array], fresh=True)
        return array

    # Updating.

    def updated(self) -> Place:
        heap, action, type_ = self.heap, self.action.action, self.type
        given = heap.opaques(*(tree for value in self.operands[1:] for tree in trees_of(value)))
        kept = [*self.needed, *given]
        if not (place := self.ownable(0, kept)):
            place = self.copied(kept)
        self.claim(place, kept, self.action.element)
        elements = heap.elements(place, type_)
        match action:
            case "set":
                own_array(heap, place, type_)
                self.put(place, self.scalar(1), self.operands[2], self.needed, self.action.fresh)
            case "sort":
                own_array(heap, place, type_)
                heap.steps.append(plan.Sort(elements))
            case "remove":
                self.splice(place, self.scalar(1), ONE, ZERO)
            case "concat":
                source = self.ownable(1, self.needed) if links(self.array(1)[1]) else None
                moves = bool(source and not is_vector(self.array(1)[1]))
                if source and moves:
                    self.claim(source, self.needed)
                more = heap.elements(source, self.array(1)[1]) if source else self.read(1)
                heap.steps.append(plan.Fill(elements, more, appends=True, moves=moves))
            case _:
                at = self.scalar(1) if action == "insert" else heap.let(plan.Length(elements))
                self.splice(place, at if action == "insert" else None, ZERO, ONE)
                self.put(place, at, self.operands[-1], self.needed, fresh=True)
        return place

    def copied(self, kept: Sequence[Opaque]) -> Place:
        heap, (array, type_), span = self.heap, self.array(0), self.action.span
        source = heap.locate(array)[0]
        release(heap, [root for root in heap.taken if root.within == source], kept, span)
        more = {"push": ONE, "insert": ONE, "set": None, "remove": None, "sort": None}
        room = plan.Length(self.read(1)) if self.action.action == "concat" else more[self.action.action]
        place = self.fresh(source)
        heap.steps.append(plan.Fill(heap.elements(place, type_), self.read(0), room=room or ZERO))
        heap.fill(place, Opaque(type_))
        heap.own |= {place}
        if heap.is_unbounded(source, type_, heap.store_at(place)):
            why = heap.why_copied(source, Why.UPDATED)
            heap.context.copies.append(Copied(heap.name(array), why, span, is_vector(type_)))
        return place

    def splice(self, place: Place, at: Expr | None, removed: Expr, added: Expr) -> None:
        if not self.type.fixed:
            self.heap.steps.append(plan.Splice(self.heap.elements(place, self.type), at, removed, added))
            self.heap.own |= {place}

    def put(self, place: Place, index: Known, value: Value, kept: Sequence[Opaque], fresh: bool) -> None:
        """The element's trees are dead if it is `fresh`."""
        heap, span, element = (
            self.heap,
            self.action.span,
            Element(self.heap, place, self.type, index, "element"),
        )
        heap.cells.setdefault(place, Opaque(self.type))
        cells = zip(flatten.cells(self.type.element), record(self.type.element).offsets, strict=True)
        offsets = [offset for cell, offset in cells if isinstance(cell, Scalar)]
        fields = tuple(zip(offsets, map(heap.scalar, scalars_of(value)), strict=True))
        if roots := element.roots(self.action.element, fresh):
            # A fault before the first write leaves the element as it was.
            arrange(heap, dict(zip(map(Place, roots), trees_of(value), strict=True)), kept, span, [place])
            inner = [root for root in heap.taken if root.within and touches(root.within, map(Place, roots))]
            release(heap, inner, kept, span)
            detach_views(heap, [v for v in views(heap) if touches(Place(v), map(Place, roots))], kept, span)
            heap.untake(roots)
        if fields:
            heap.steps.append(plan.Put(heap.elements(place, self.type), index, fields))
