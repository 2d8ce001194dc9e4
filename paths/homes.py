"""Where plans keep each tree and array that is not inside another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from rew.lang.flatten import TreeType, is_matrix, links, reached
from rew.lang.types import U8, Array, Variant
from rew.paths.stores import Store, heap_of


@dataclass(frozen=True, slots=True, eq=False)
class ArrayStore(Store):
    """Keeps one array, and no nodes. An `inline` one is a record that may be written. A `window` is some
    elements of any array, which are only read. The elements' `trees` are a row of places in another store."""

    type: Array
    trees: Store | None

    @property
    def pool(self) -> Store | None:
        return self.trees

    @property
    def is_handle(self) -> bool:
        """Whether a procedure takes it as a `Handle`, and not as a root."""
        return self.layout == "window" and not self.trees

    @property
    def is_matrix(self) -> bool:
        return self.is_handle and is_matrix(self.type)

    def holds(self, type_: TreeType) -> bool:
        return self.layout == "inline" and type_ == self.type


@dataclass(frozen=True, slots=True)
class Homes:
    """`kept` has the store of each tree type, in which all that are counted share the `heap` with the
    vectors."""

    kept: Mapping[TreeType, Store]
    heap: Store
    _arrays: dict[tuple[str, Array, Store | None], ArrayStore] = field(default_factory=dict)

    def __getitem__(self, type_: TreeType) -> Store:
        return self.home(type_, ())

    def home(self, type_: TreeType, near: Iterable[Store]) -> Store:
        """An inline array has its subtrees in one of the stores that are `near`, if they fit there."""
        if isinstance(type_, Variant):
            return self.kept[type_]
        if type_.capacity is None:
            return self.heap
        pools = (store.pool for store in near if store.pool)
        return self.inline(
            type_, next((s for s in pools if _fits(type_, s)), _own(type_, self.kept) or self.heap)
        )

    def inline(self, type_: Array, trees: Store | None) -> ArrayStore:
        return self._store("inline", type_, trees if links(type_.element) else None)

    def window(self, type_: Array, trees: Store | None) -> ArrayStore:
        """Without a store for the subtrees that its elements have, it is a matrix, or they are all blank."""
        return self._store("window", Array(type_.element), trees if links(type_.element) else None)

    def _store(self, layout: Literal["inline", "window"], type_: Array, trees: Store | None) -> ArrayStore:
        if (key := (layout, type_, trees)) not in self._arrays:
            self._arrays[key] = ArrayStore(str(type_), layout, (), 0, U8, {}, {}, {}, {}, 0, type_, trees)
        return self._arrays[key]


def homes(stores: Mapping[TreeType, Store], arrays: Iterable[Array]) -> Homes:
    """For a program that has these arrays anywhere."""
    counted = [array for array in arrays if links(array.element) and not _own(array, stores)]
    heap = heap_of(stores, {variant for array in counted for variant in reached(array)})
    kept = {type_: heap if store.counted else store for type_, store in stores.items()}
    return Homes({**dict.fromkeys(counted if heap.variants else (), heap), **kept}, heap)


def _fits(array: Array, store: Store) -> bool:
    """In planes, a row is the children of one node."""
    row = links(array.element)
    roomy = store.counted or len(row) * (array.capacity or 0) <= store.arity
    return roomy and all(map(store.holds, row))


def _own(array: Array, stores: Mapping[TreeType, Store]) -> Store | None:
    """The planes of one of the element's tree types, if an inline array fits them."""
    own = (stores[link] for link in links(array.element) if isinstance(link, Variant))
    inline = array.capacity is not None
    return next((store for store in own if inline and not store.counted and _fits(array, store)), None)
