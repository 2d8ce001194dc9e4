"""The parts of an array as roots of the symbolic heap: its elements, its slices and constants.

An element that is read is a view. One that is *taken* stays in its array, and its trees get roots of their
own, under which they are matched, rearranged and passed to calls like any others.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from rew.lang import flatten
from rew.lang.flatten import TreeType, is_inline, links
from rew.lang.program import Variable
from rew.lang.records import record
from rew.lang.types import Array, Scalar, Variant
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.heap import Heap, lenders
from rew.paths.lower.memory.values import (
    Known,
    Opaque,
    Part,
    Shape,
    Tree,
    Vacant,
    trees_of,
)
from rew.paths.ownership.liveness import InElement
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Elements, Lit, Place, Root
from rew.paths.stores import blank
from rew.paths.trees import inline_at, tree_type


@dataclass(frozen=True, slots=True)
class Element:
    """The parts of one element of the array at a place."""

    heap: Heap
    place: Place
    type: Array
    index: Known
    name: str

    @property
    def elements(self) -> Elements:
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
        return self.heap.let(plan.Element(self.elements, self.index, offset, type_), self.name)

    def read(self) -> Iterator[Part]:
        heap, pool = self.heap, self.heap.store_at(self.place).pool
        for part, offset, link in self.parts():
            if isinstance(part, Scalar):
                yield self.load(part, offset)
            elif isinstance(part, Array) and (is_inline(part) or not pool):
                inner = plan.Inner(self.elements, self.index, offset, link, part)
                yield window(heap, self.place, inner, Opaque(part, self.name))
            elif pool:
                view = Root(self.name or "element", pool, "borrowed", lenders(self.place), self.place)
                heap.steps.append(plan.Focus(view, self.elements, self.index, link))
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
        store = heap.context.homes.inline(part, pool) if is_inline(part) else pool
        assert store
        at = None if is_inline(part) else self.child(link)
        root = Root(self.name or "element", store, "owned", within=self.place, at=at)
        heap.context.types[root] = part
        if is_inline(part):
            heap.context.arrays[root] = plan.Inner(self.elements, self.index, offset, link, part)
        else:
            heap.context.foci[root] = focus = plan.Focus(root, self.elements, self.index, link, fresh)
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


def window(heap: Heap, place: Place, elements: Elements, array: Opaque) -> Opaque:
    assert isinstance(array.type, Array)
    store = heap.context.homes.window(array.type, heap.store_at(place).pool)
    heap.context.arrays[view := Root(array.name, store, "borrowed", lenders(place))] = elements
    heap.fill(Place(view), array)
    return array


def constant_array(heap: Heap, type_: Array, rows: tuple[tuple[Lit, ...], ...], name: str = "") -> Opaque:
    kept = tree_type(type_)
    assert isinstance(kept, Array)
    store: ArrayStore = heap.context.homes.window(kept, None)
    heap.context.arrays[root := Root(name, store, "borrowed")] = plan.Static(kept, rows)
    heap.fill(Place(root), array := Opaque(kept, name))
    return array
