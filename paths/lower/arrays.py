"""The actions on arrays, on symbolic values.

A slice, and the trees of an element that is read, are views. An update runs where its array is, if nothing
needs that any more, and otherwise on a copy. An element that is *taken* stays in its array, and its trees get
roots of their own, under which they are matched, rearranged and passed to calls like any others. A `set` puts
the new element under the same roots, so `set(xs, i, f(xs[i]))` runs `f` where that element is.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from rew.lang import flatten
from rew.lang.flatten import TreeType, is_inline, links
from rew.lang.program import Variable
from rew.lang.records import record
from rew.lang.types import I8, I64, Array, Scalar, Variant
from rew.paths.core import ir as core
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.ahead import is_free, make_node
from rew.paths.lower.memory.arrange import arrange, detach_views, release, views
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.heap import Heap, lenders, touches
from rew.paths.lower.memory.scratch import open_scratch
from rew.paths.lower.memory.sharing import own_array, unshare_above
from rew.paths.lower.memory.values import (
    Known,
    Opaque,
    Part,
    Shape,
    Tree,
    Vacant,
    Value,
    scalars_of,
    trees_of,
    undefined,
)
from rew.paths.ownership.liveness import InElement, Need, moves_element
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Elements, Expr, Lit, Op, Place, Root
from rew.paths.stores import blank
from rew.paths.trees import inline_at, is_vector, tree_type, untexted

ZERO, ONE = Lit(I64, 0), Lit(I64, 1)


@dataclass(frozen=True, slots=True)
class Acting:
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
                place = self.at_its_end(self.needed) or self.fresh()
                self.splice(place, None, ZERO, self.scalar(0))
            case _:
                place = self.updated()
        return (self.renewed(place),)

    # The operands.

    @property
    def type(self) -> Array:
        """Of a result that is an array."""
        type_ = untexted(self.result.type)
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
        parts = _Element(heap, place or heap.locate(array)[0], type_, self.scalar(1), self.result.name)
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
        _Element(heap, place, type_, self.scalar(1), "element").roots(self.action.element, self.action.fresh)

    def part(self) -> Opaque:
        heap, (array, type_), result = self.heap, self.array(0), self.type
        span, sliced = self.read(0), self.action.action == "slice"
        shifts = sliced and not self.action.is_prefix and is_vector(type_)
        consumed = self.needs[0].consumed and not shifts
        if not (
            consumed and (type_ == result or links(type_.element)) and (place := self.ownable(0, self.needed))
        ):
            span = plan.sliced(span, self.scalar(1), self.scalar(2)) if sliced else span
            return _view(
                heap, heap.locate(array)[0], span, Opaque(result, self.result.name or heap.name(array))
            )
        self.claim(place, self.needed)
        span = heap.elements(place, type_)
        if type_ != result or result.fixed:
            own_array(heap, place, type_)
            moved = plan.sliced(span, self.scalar(1), self.scalar(2)) if sliced else span
            heap.steps.append(plan.Fill(heap.elements(new := self.fresh(place), result), moved, moves=True))
            heap.cells[place] = Opaque(type_)
            return self.renewed(new)
        start, length = self.scalar(1), heap.let(plan.Length(span))
        end = heap.let(Op("add", I64, (start, self.scalar(2))))
        self.splice(place, end, Op("sub", I64, (length, end)), ZERO)
        if start != ZERO:
            self.splice(place, ZERO, start, ZERO)
        return self.renewed(place)

    # Making.

    def at_its_end(self, kept: Sequence[Opaque]) -> Place | None:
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
        store = heap.context.stores.home(self.type, (root.store for root in roots))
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
            return _constant(self.heap, part, ())
        assert isinstance(part, Variant)
        if nothing := blank(part):
            return Shape(nothing, ())
        place = open_scratch(
            self.heap, self.heap.context.stores[part], None, "a value that is unset", self.action.span
        )
        self.heap.fill(place, tree := Opaque(part))
        return tree

    def listed(self) -> Opaque:
        heap, rows = self.heap, [tuple(map(self.heap.scalar, scalars_of(item))) for item in self.operands]
        inside = [heap.tree(tree) for item in self.operands for tree in trees_of(item)]
        blanks = all(isinstance(t, Shape) and t.constructor is blank(t.constructor.variant) for t in inside)
        literals = [tuple(value for value in row if isinstance(value, Lit)) for row in rows]
        if blanks and literals == rows:
            return _constant(heap, self.type, tuple(literals), self.result.name)
        place = self.at_its_end([*self.needed, *heap.opaques(*inside)]) or self.fresh()
        self.splice(place, None, ZERO, Lit(I64, len(rows)))
        array = self.renewed(place)
        for n, item in enumerate(self.operands):
            later = heap.opaques(*(tree for other in self.operands[n + 1 :] for tree in trees_of(other)))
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
        span = heap.elements(place, type_)
        match action:
            case "set":
                own_array(heap, place, type_)
                self.put(place, self.scalar(1), self.operands[2], self.needed, self.action.fresh)
            case "sort":
                own_array(heap, place, type_)
                heap.steps.append(plan.Sort(span))
            case "remove":
                self.splice(place, self.scalar(1), ONE, ZERO)
            case "concat":
                source = self.ownable(1, self.needed) if links(self.array(1)[1]) else None
                moves = bool(source and not is_vector(self.array(1)[1]))
                if source and moves:
                    self.claim(source, self.needed)
                more = heap.elements(source, self.array(1)[1]) if source else self.read(1)
                heap.steps.append(plan.Fill(span, more, appends=True, moves=moves))
            case _:
                at = self.scalar(1) if action == "insert" else heap.let(plan.Length(span))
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
        if heap.is_dear(source, type_, heap.store_at(place)):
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
            _Element(self.heap, place, self.type, index, "element"),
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


@dataclass(frozen=True, slots=True)
class _Element:
    """The parts of one element of the array at a place."""

    heap: Heap
    place: Place
    type: Array
    index: Known
    name: str

    @property
    def span(self) -> Elements:
        return self.heap.elements(self.place, self.type)

    def parts(self) -> Iterator[tuple[Scalar | TreeType, int, int]]:
        """Each with its offset among the element's bytes, and among its links."""
        offsets, link = iter(record(self.type.element).offsets), 0
        for part in flatten.parts(self.type.element):
            assert isinstance(part, Scalar | Variant | Array)
            offset = next(offsets) if isinstance(part, Scalar) or is_inline(part) else 0
            yield part if isinstance(part, Scalar) else tree_type(part), offset, link
            link += len(links(part))

    def load(self, type_: Scalar, offset: int) -> Known:
        return self.heap.let(plan.Element(self.span, self.index, offset, type_), self.name)

    def read(self) -> Iterator[Part]:
        heap, pool = self.heap, self.heap.store_at(self.place).pool
        for part, offset, link in self.parts():
            if isinstance(part, Scalar):
                yield self.load(part, offset)
            elif isinstance(part, Array) and (is_inline(part) or not pool):
                inner = plan.Inner(self.span, self.index, offset, link, part)
                yield _view(heap, self.place, inner, Opaque(part, self.name))
            elif pool:
                view = Root(self.name or "element", pool, "borrowed", lenders(self.place), self.place)
                heap.steps.append(plan.Focus(view, self.span, self.index, link))
                heap.fill(Place(view), tree := Opaque(part, self.name))
                yield tree
            else:
                nothing = blank(part) if isinstance(part, Variant) else None
                assert nothing
                yield Shape(nothing, ())

    def taken(self, element: Hashable) -> Iterator[Part]:
        roots = iter(self.roots(element, fresh=False, anew=True))
        for part, offset, _ in self.parts():
            tree = None if isinstance(part, Scalar) else self.heap.cells[Place(next(roots))]
            yield self.load(part, offset) if isinstance(part, Scalar) else _known(tree)

    def roots(self, element: Hashable, fresh: bool, anew: bool = False) -> list[Root]:
        """One that may be written for each of its trees: that of the element as it was taken, if it still
        is."""
        heap, found = self.heap, list[Root]()
        taken = {key: root for root, key in heap.taken.items() if root.within == self.place and not anew}
        for n, (part, offset, link) in enumerate(self.parts()):
            if isinstance(part, Scalar):
                continue
            if not (root := taken.get((element, n))):
                root = self.opened(part, offset, link, fresh)
                heap.taken[root], heap.writable = (element, n), (*heap.writable, root)
                heap.fill(Place(root), Vacant() if fresh else Opaque(part, self.name))
            found.append(root)
        return found

    def opened(self, part: TreeType, offset: int, link: int, fresh: bool) -> Root:
        heap, pool = self.heap, self.heap.store_at(self.place).pool
        store = heap.context.stores.inline(part, pool) if is_inline(part) else pool
        assert store
        at = None if is_inline(part) else self.child(link)
        root = Root(self.name or "element", store, "owned", within=self.place, at=at)
        heap.context.types[root] = part
        if is_inline(part):
            heap.context.spans[root] = plan.Inner(self.span, self.index, offset, link, part)
        else:
            heap.context.foci[root] = focus = plan.Focus(root, self.span, self.index, link, fresh)
            heap.steps.append(focus)
        return root

    def child(self, link: int) -> Place | None:
        """Which child one of its links is, if the index is a constant."""
        place = self.place
        if not isinstance(self.index, Lit):
            return None
        n, inline = int(self.index.value) * len(links(self.type.element)) + link, inline_at(place.path)
        return Place(place.root, (*place.path[:-1], inline.row.start + n)) if inline else place.below(n)


def opened(heap: Heap, part: InElement) -> Root | None:
    """The root of a tree of an element that has been taken."""
    value = heap.values.get(part.array, ()) if isinstance(part.array, Variable) else ()
    places = [place for array in trees_of(value) for place in heap.locate(array)]
    same = (root for root, (element, _) in heap.taken.items() if element == part.element)
    roots = [root for root in same if root.within in places and part.element is not None]
    return roots[part.tree] if part.tree < len(roots) else None


def _known(cell: object) -> Tree:
    assert isinstance(cell, Opaque)
    return cell


def _view(heap: Heap, place: Place, span: Elements, array: Opaque) -> Opaque:
    assert isinstance(array.type, Array)
    store = heap.context.stores.window(array.type, heap.store_at(place).pool)
    heap.context.spans[view := Root(array.name, store, "borrowed", lenders(place))] = span
    heap.fill(Place(view), array)
    return array


def _constant(heap: Heap, type_: Array, rows: tuple[tuple[Lit, ...], ...], name: str = "") -> Opaque:
    kept = tree_type(type_)
    assert isinstance(kept, Array)
    store: ArrayStore = heap.context.stores.window(kept, None)
    heap.context.spans[root := Root(name, store, "borrowed")] = plan.Static(kept, rows)
    heap.fill(Place(root), array := Opaque(kept, name))
    return array
