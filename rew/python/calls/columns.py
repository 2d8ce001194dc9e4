"""The arguments of a batch. Each leaf is shared by all calls, or is a column with an element for each.

What tells them apart is depth: a column has one level more than its type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np

from rew.lang.errors import BadInput
from rew.lang.flatten import cells, is_matrix, parts
from rew.lang.records import record
from rew.lang.types import U8, Array, Arrow, Product, Scalar, Type, Variant
from rew.python.adt import Adt
from rew.python.calls.call import Callee
from rew.python.calls.leaves import Leaf, is_value
from rew.python.trees.tree import Tree
from rew.python.values.arrays import NDArray, address_of, detached, dtype_of
from rew.python.values.cells import converted
from rew.python.values.containers import as_array, is_list, is_row, named_columns
from rew.python.values.flat import flatten, items_of
from rew.python.values.packing import holds_text, numbers, packed, packed_rows, row_shape, scalar_in
from rew.python.values.ragged import Ragged, offsets_of


@dataclass(frozen=True, slots=True)
class Column:
    """One leaf in all calls. If it `varies`, `data` has an element or a row for each, or else `offsets` say
    where their rows are. A target that came `by_value` is copied for each call, and returned."""

    leaf: Leaf
    data: Any
    varies: bool
    offsets: NDArray | None = None
    by_value: bool = False

    @property
    def count(self) -> int:
        return len(self.data) if self.offsets is None else len(self.offsets) - 1

    @property
    def is_native(self) -> bool:
        """Whether the runtime can give each call its own."""
        return not isinstance(self.data, list) and not self.by_value

    def native(self) -> object:
        """As the extension's `batch` takes it."""
        if not isinstance(self.data, np.ndarray):
            return self.data
        shape = self.data.shape[self.varies :]
        step = prod(shape) * self.data.itemsize if self.varies else 0
        if self.offsets is not None:
            return address_of(self.data), step, 0, 0, address_of(self.offsets)
        return (
            address_of(self.data),
            step,
            shape[0] if shape else 0,
            shape[1] if is_matrix(self.leaf.type) else 0,
            0,
        )

    def element(self, index: int) -> object:
        """As the extension's `call` takes it."""
        if self.offsets is not None:
            return self.data[self.offsets[index] : self.offsets[index + 1]]
        if isinstance(self.data, np.ndarray):
            element = self.data[index, ...] if self.varies else self.data
            return element.item() if isinstance(self.leaf.type, Scalar) else element
        element = self.data[index] if self.varies else self.data
        return element.copy() if self.by_value else element


class _PerCall(NamedTuple):
    """What is known to have an element for each call."""

    elements: Sequence[object] | NDArray


def columns_of(callee: Callee, arguments: Sequence[object]) -> list[Column]:
    flat: list[object] = []
    for parameter, argument, label in zip(callee.signature.parameters, arguments, callee.labels, strict=True):
        flat += _transposed(callee, parameter.type, argument, label)
    return [_column(callee, leaf, given) for leaf, given in zip(callee.leaves, flat, strict=True)]


def _transposed(callee: Callee, type_: Type, given: object, what: str) -> list[object]:
    """One object for each leaf. A tuple may hold columns, and a list holds whole tuples or variants."""
    if isinstance(given, Iterator | Set | ValuesView):
        given = list(given)
    if isinstance(type_, Product) and hasattr(given, "__array__"):
        given = _as_columns(given)
    if isinstance(type_, Product) and isinstance(given, tuple):
        items = zip(type_.items, items_of(type_, given, what), strict=True)
        return [leaf for item, part in items for leaf in _transposed(callee, item, part, what)]
    if not isinstance(type_, Product) and (not isinstance(type_, Variant) or type_.is_tree):
        return [given]
    if hasattr(given, "__array__"):
        array = as_array(given)
        if isinstance(type_, Variant) and array.ndim + bool(array.dtype.names) > 1:
            return _cell_columns(type_, packed(callee.library, Array(type_), given, what))
        given = list(array) if array.ndim else array[()]
    flat: list[object] = []
    if not isinstance(given, list | tuple):
        flatten(callee.library, type_, given, what, flat)
        return flat

    def add(element: object) -> None:
        whole = tuple(element) if isinstance(element, list) else element
        flatten(callee.library, type_, whole, f"an element of {what}", flat)

    _for_each(add, given)
    count = len(parts(type_))
    return [_PerCall(flat[index::count]) for index in range(count)]


def _as_columns(given: object) -> object:
    """A structured array, a data frame or a matrix as a tuple of columns, with their types and masks."""
    if columns := named_columns(given):
        return tuple([column for _, column in columns])
    array = as_array(given)
    array = array if hasattr(array, "_mask") else np.asarray(array)  # The rows of an np.matrix are 2-D.
    return tuple(array.T) if array.ndim == 2 else given


def _cell_columns(type_: Type, records: NDArray) -> list[object]:
    rows = records.view(np.uint8).reshape(len(records), records.itemsize)
    cut = ((dtype_of(cell), at) for cell, at in zip(cells(type_), record(type_).offsets, strict=True))
    return [
        _PerCall(np.ndarray(len(rows), dtype, rows[:, at : at + dtype.itemsize].copy())) for dtype, at in cut
    ]


def _for_each(convert: Callable[[Any], object], given: Iterable[object]) -> list[Any]:
    """A mistake gets the index of its call."""
    done = []
    try:
        for element in given:
            done.append(convert(element))
    except BadInput as error:
        error._at(len(done))
        raise
    return done


def _column(callee: Callee, leaf: Leaf, given: Any) -> Column:
    varies = isinstance(given, _PerCall)
    given = given.elements if varies else given
    if isinstance(leaf.type, Array) and not leaf.is_field and not varies:
        given = _unboxed(given)
    if leaf.tree:
        return _tree_column(callee, leaf, given, varies)
    offsets = None
    if isinstance(leaf.type, Scalar):
        data = converted(leaf.type, given, leaf.what, (0, 1))
        varies = data.ndim > 0
    elif isinstance(leaf.type, Arrow) or (leaf.is_field and not varies):
        return Column(leaf, callee.prepare(leaf, given), False)
    elif leaf.is_field:
        data = packed(callee.library, Array(leaf.type), given, leaf.what)
    elif not varies and scalar_in(leaf.array) and _is_rectangular(leaf.array, given):
        data = numbers(leaf.array, given, leaf.what, or_batch=True)
        varies = data.ndim > 1 + len(row_shape(leaf.array))
    elif not (varies := varies or _has_further_level(leaf.type, given)):
        data = packed(callee.library, leaf.array, given, leaf.what)
    elif is_matrix(leaf.type):
        return Column(leaf, _for_each(lambda matrix: callee.prepare(leaf, matrix), given), True)
    else:
        lengths, data = packed_rows(callee.library, leaf.array, given, leaf.what, is_batch=True)
        offsets = offsets_of(lengths)
    return Column(leaf, detached(data) if callee.writes else data, varies, offsets)


def _tree_column(callee: Callee, leaf: Leaf, given: Any, varies: bool) -> Column:
    assert leaf.tree
    wanted = callee.library.types[leaf.tree]
    if isinstance(leaf.type, Array):
        varies = varies or _has_further_level(leaf.type, given)
    else:
        varies = isinstance(given, Iterable) and not isinstance(given, Tree | str)
    given = list(given) if varies else [given]
    by_value = leaf.rewritten and is_value(leaf.type) and not all(isinstance(tree, Tree) for tree in given)
    if not varies:
        return Column(leaf, callee.tree(leaf, given[0]), False, by_value=by_value)
    if not all(type(tree) is Tree and tree._type is wanted for tree in given):
        given = _for_each(lambda tree: callee.tree(leaf, tree), given)
    return Column(leaf, given, True, by_value=by_value)


def _unboxed(given: Any) -> Any:
    """A list in the place of an array or a library's column whose elements are strings or rows."""
    kind = getattr(getattr(given, "dtype", None), "kind", "O")
    if (
        kind not in "OSTU"
        or not hasattr(given, "__array__")
        or isinstance(given, Ragged)
        or named_columns(given)
    ):
        return given
    array = as_array(given)
    is_boxed = array.dtype.kind in "OSTU" and array.ndim == 1 and not hasattr(array, "_mask")
    return (
        rows if is_boxed and (not (rows := array.tolist()) or holds_text(rows) or is_row(rows[0])) else given
    )


def _is_rectangular(array: Array, given: Any) -> bool:
    """Whether to leave it to the reader of numbers, for which a mistake may be meant too."""
    if isinstance(given, str | bytes | Ragged):
        return False
    if not is_list(given):
        return not array.text or is_row(given)
    if array.text or (array.element == U8 and holds_text(given)):
        return False
    with suppress(TypeError):
        return (
            not len(given)
            or not is_row(given[0])
            or len(set(map(_outline if is_matrix(array) else len, given))) == 1
        )
    return True


def _outline(matrix: Any) -> object:
    return len(matrix), len(matrix[0]) if len(matrix) and is_row(matrix[0]) else None


def _has_further_level(type_: Type, given: Any) -> bool:
    """Whether it is a sequence of such values and not one, to judge by the first that is not empty."""
    if isinstance(given, Tree | Adt) or not is_row(given):
        return False
    first = _first(given)
    match type_:
        case Array(element, text=text):
            if isinstance(given, Ragged) and not isinstance(element, Array):
                return True
            if element == U8 and isinstance(first, str | bytes):
                return True
            return text if first is None else _has_further_level(element, first)
        case Variant(is_tree=False, constructors=[only]) if only.fields and type(first).__name__ != only.name:
            inner = only.fields[0].type
        case Product(items):
            inner = items[0]
        case _:
            return True
    return first is None or isinstance(first, np.void) or _has_further_level(inner, first)


def _first(given: Any) -> object:
    """Of an array or a data frame, something like it. None if there is no telling."""
    if isinstance(given, np.ndarray) and given.dtype != object:
        return given[0] if len(given) else np.zeros(given.shape[1:], given.dtype)[()]
    if named_columns(given):
        return np.void(0)
    filled = (element for element in given if not is_row(element) or len(element))
    return next(chain(filled, given), None)
