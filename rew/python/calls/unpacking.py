"""The arrays and trees that a call has made, as its caller gets them."""

from __future__ import annotations

from typing import Any

import numpy as np

from rew.lang.flatten import discriminant, is_inline, untupled
from rew.lang.types import Array, Constructor, Product, Type, Variant, is_plain
from rew.python.extension.native import extension
from rew.python.trees.tree import Tree
from rew.python.values.arrays import NDArray, dtype_of, members_of
from rew.python.values.classes import Classes
from rew.python.values.packing import member, packed


def is_tabular(element: Type) -> bool:
    """Whether an array of these stays a NumPy array: it is no choice, and each of its cells is in use."""
    return not (isinstance(element, Variant) and discriminant(element)) and _uses_all_cells(element)


def _uses_all_cells(type_: Type) -> bool:
    match type_:
        case Array(element, _, fixed):
            return fixed and _uses_all_cells(element)
        case Product():
            return all(map(_uses_all_cells, untupled(type_)))
        case Variant(constructors=[only]):
            return all(_uses_all_cells(field.type) for field in only.fields)
        case Variant():
            return not any(constructor.fields for constructor in type_.constructors)
    return True


def unpacked(library: Classes, array: Array, elements: NDArray, *, is_field: bool = False) -> Any:
    """An array of plain elements. As a field of a value, it cannot be changed."""
    if array.text:
        return elements.tobytes().decode(errors="surrogateescape")
    if is_field:
        return tuple(listed(library, array.element, elements, is_field=True))
    return elements if is_tabular(array.element) else listed(library, array.element, elements)


def listed(library: Classes, type_: Type, records: NDArray, *, is_field: bool = False) -> list[Any]:
    """The value of each record. One that is none, as in a constructor that was not chosen, gives anything."""
    match type_:
        case Array(fixed=True):
            return [unpacked(library, type_, row, is_field=is_field) for row in records]
        case Array():
            rows = zip(records["elements"], records["length"].tolist(), strict=True)
            return [unpacked(library, type_, row[:length], is_field=is_field) for row, length in rows]
        case Product():
            return _members(library, type_, records, is_field)
        case Variant(constructors=[only]):
            return [library.value(only, [*fields]) for fields in _members(library, only, records, True)]
        case Variant():
            return _choices(library, type_, records)
    return list(records.tolist())


def _members(
    library: Classes, whole: Product | Constructor, records: NDArray, is_field: bool
) -> list[tuple[object, ...]]:
    columns = [
        listed(library, type_, member(records, name, type_), is_field=is_field)
        for name, type_ in members_of(whole).items()
    ]
    return list(zip(*columns, strict=True)) if columns else [()] * len(records)


def _choices(library: Classes, variant: Variant, records: NDArray) -> list[object]:
    names = records.dtype.names or ()
    positions, values = records["constructor"] if names else records, list[object]([None] * len(records))
    for constructor in variant.constructors:
        rows = np.flatnonzero(positions == constructor.index)
        own = records[constructor.name if constructor.name in names else ...][rows]
        for row, fields in zip(rows.tolist(), _members(library, constructor, own, True), strict=True):
            values[row] = library.value(constructor, [*fields])
    return values


def value_of(library: Classes, type_: Type, tree: Tree) -> Any:
    """The term of a tree that nothing else has. The rows of a `[[float]]` are taken out of it, not copied."""
    row = type_.element if isinstance(type_, Array) else None
    if isinstance(row, Array) and not is_inline(row) and not row.text and is_plain(row.element):
        rows = extension().take_rows(tree._handle, dtype_of(row.element))
        return [unpacked(library, row, elements) for elements in rows]
    return _opened(library, type_, tree.value())


def _opened(library: Classes, type_: Type, value: Any) -> Any:
    """With lists and NumPy's arrays for the arrays that are not inside a constructor."""
    match type_:
        case Array(Variant() | Array(text=True), is_tree=True):
            return list(value)
        case Array(element, is_tree=True):
            return [_opened(library, element, item) for item in value]
        case Array(text=False):
            return unpacked(library, type_, packed(library, type_, value, "a result"))
        case Product(items):
            return tuple([_opened(library, item, part) for item, part in zip(items, value, strict=True)])
    return value
