"""Arrays of plain elements, from what the user has to the bytes that compiled code reads.

The work goes a column at a time. What has the right bytes already is not copied.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from rew.lang.errors import BadInput
from rew.lang.flatten import discriminant, is_inline, is_matrix
from rew.lang.records import record
from rew.lang.types import U8, Array, Constructor, Product, Scalar, Type, Variant
from rew.python.errors import WrongValue, wrong_type
from rew.python.values.arrays import NDArray, address_of, dtype_of, members_of
from rew.python.values.cells import converted
from rew.python.values.classes import Classes
from rew.python.values.containers import as_array, is_list, is_row, named_columns
from rew.python.values.flat import constructor_of
from rew.python.values.ragged import Ragged


def scalar_in(array: Array) -> Scalar | None:
    """What it holds, if NumPy has it as an array of numbers: each row is fixed, or it is a matrix."""
    element = array.element
    while isinstance(element, Array) and (element.fixed or element.capacity is None):
        element = element.element
    return element if isinstance(element, Scalar) else None


def packed(library: Classes, array: Array, given: Any, what: str) -> NDArray:
    """One argument's elements, side by side and aligned."""
    if isinstance(given, str | bytes) and array.element == U8:
        elements = np.frombuffer(_encoded(given, what), np.uint8)
    elif array.text and (not is_row(given) or holds_text(given)):
        raise wrong_type(what, "a str or bytes", given)
    elif scalar_in(array) and not (holds_text(given) and is_inline(array.element)):
        return numbers(array, given, what)
    elif not is_row(given) and not named_columns(given):
        raise wrong_type(what, f"an array {array}", given)
    else:
        elements = _records(library, array.element, given, what)
    check_length(array, len(elements), what)
    return elements


def holds_text(given: Any) -> bool:
    return isinstance(given, list | tuple) and bool(given) and isinstance(given[0], str | bytes)


def numbers(array: Array, given: Any, what: str, *, or_batch: bool = False) -> NDArray:
    """One argument as an array of its scalars. That of a batch has a further dimension in front."""
    scalar, rows = scalar_in(array), row_shape(array)
    assert scalar
    if rows and isinstance(given, list | tuple) and not given:
        given = np.empty((0, *(length or 0 for length in rows)), dtype_of(scalar))
    own = 1 + len(rows)
    elements = converted(scalar, given, what, (own, own + 1) if or_batch else (own,))
    length, *found = elements.shape[-own:]
    if None not in rows and tuple(found) != rows:
        wanted = ", ".join(map(str, [array.capacity if array.fixed else "n", *rows]))
        raise WrongValue(f"{what} must have the shape ({wanted}), not {(length, *found)}")
    check_length(array, length, what)
    return elements


def row_shape(array: Array) -> tuple[int | None, ...]:
    """The dimensions after the first. A matrix may have any."""
    return (None,) if is_matrix(array) else dtype_of(array.element).shape


def lengths_of(array: Array) -> range:
    most = np.iinfo(np.intp).max - 1 if array.capacity is None else array.capacity
    return range(most if array.fixed else 0, most + 1)


def check_length(array: Array, length: int, what: str) -> None:
    if array.capacity is not None and length not in lengths_of(array):
        bound = f"{'exactly' if array.fixed else 'at most'} {array.capacity}"
        raise WrongValue(f"{what} must have {bound} element{'s' * (array.capacity != 1)}, not {length}")


def packed_rows(
    library: Classes, array: Array, rows: Any, what: str, *, is_batch: bool
) -> tuple[NDArray, NDArray]:
    """The length of each of several arrays, and all their elements."""
    with suppress(ValueError, BadInput):  # Each row is then looked at by itself.
        if joined := _joined(array, rows):
            lengths, given = joined
            for length in (lengths.min(), lengths.max()) if len(lengths) else ():
                check_length(array, int(length), what)
            if len(elements := packed(library, Array(array.element), given, what)) == lengths.sum():
                return lengths, elements
    each = [np.empty(0, dtype_of(array.element))]
    for index, row in enumerate(rows):
        try:
            each.append(packed(library, array, row, what if is_batch else f"index {index} of {what}"))
        except BadInput as error:
            raise error._at(index) if is_batch else error from None
    return _lengths(each[1:]), _concatenated(each)


def _concatenated(arrays: Sequence[NDArray]) -> NDArray:
    """Without a dtype, NumPy would squeeze the padding out of records."""
    return np.concatenate(arrays, dtype=arrays[0].dtype)


def _joined(array: Array, rows: Any) -> tuple[NDArray, object] | None:
    """Their lengths and the rows end to end, if they are all alike."""
    if isinstance(rows, Ragged):
        return np.diff(rows.offsets), rows.values[rows.offsets[0] : rows.offsets[-1]]
    if type(rows) is np.ndarray and rows.ndim > 1:
        count, length, *rest = rows.shape
        return np.full(count, length), rows.reshape(count * length, *rest)
    classes = set(map(type, rows))
    if array.element == U8 and classes <= {str, bytes}:
        texts = [row.encode(errors="surrogateescape") if type(row) is str else row for row in rows]
        return _lengths(texts), bytearray().join(texts)
    if classes <= {list, tuple}:
        return _lengths(rows), list(chain.from_iterable(rows))
    if classes == {np.ndarray} and len(set(map(attrgetter("dtype"), rows))) == 1:
        elements = _concatenated(rows)
        return _lengths(rows), elements
    return None


def _lengths(rows: Sequence[Any]) -> NDArray:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def _encoded(text: str | bytes, what: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape") if isinstance(text, str) else text
    except UnicodeEncodeError as error:
        raise WrongValue(
            f"index {error.start} of {what} is {text[error.start]!r}, half a character"
        ) from None


def _records(library: Classes, type_: Type, given: Any, what: str) -> NDArray:
    given = given if is_list(given) or named_columns(given) else as_array(given)
    if _has_layout(type_, given, what):
        return np.ndarray(len(given), dtype_of(type_), given)
    records = np.zeros(len(given), dtype_of(type_))
    _fill(library, type_, records, given, what)
    return records


def _has_layout(type_: Type, given: object, what: str) -> bool:
    """Whether it is an array of these records, or one whose columns lie where their fields would."""
    dtype = dtype_of(type_)
    if type(given) is not np.ndarray or not given.flags.c_contiguous or not given.size:
        return False
    if (start := address_of(given)) % record(type_).alignment or given.nbytes != len(given) * dtype.itemsize:
        return False
    if _is_column(given, dtype):
        return True
    whole = type_.constructors[0] if isinstance(type_, Variant) and not discriminant(type_) else type_
    if not isinstance(whole, Product | Constructor) or not (given.ndim > 1 or given.dtype.names):
        return False
    fields: Mapping[str, Any] = dtype.fields or {}
    return all(
        name in fields
        and _is_column(column, fields[name][0])
        and address_of(column) == start + fields[name][1]
        for name, column in zip(members_of(whole), _array_columns(whole, given, what), strict=True)
    )


def _is_column(given: object, dtype: np.dtype[Any]) -> bool:
    return type(given) is np.ndarray and (given.dtype, given.shape[1:]) == (dtype.base, dtype.shape)


def _fill(library: Classes, type_: Type, out: NDArray, given: Any, what: str) -> None:
    """`given` has a value for each row of `out`, which is zeroed."""
    match type_:
        case _ if _is_column(given, dtype_of(type_)):
            out[...] = given
        case Scalar():
            out[...] = converted(type_, given, what, (1,))
        case Array(capacity=int() as capacity):
            lengths, elements = packed_rows(library, type_, given, what, is_batch=False)
            if not type_.fixed:
                out["length"], out = lengths, out["elements"]
            out[np.arange(capacity) < lengths[:, None]] = elements
        case Product():
            _fill_members(library, type_, out, given, what)
        case Variant(constructors=[only]):
            _fill_members(library, only, out, given, what)
        case Variant():
            _fill_choices(library, type_, out, given, what)


def _fill_members(
    library: Classes, whole: Product | Constructor, out: NDArray, given: Any, what: str
) -> None:
    is_table = named_columns(given) or (isinstance(given, np.ndarray) and given.ndim > 1)
    columns = _array_columns(whole, given, what) if is_table else _list_columns(library, whole, given, what)
    for (name, type_), column in zip(members_of(whole).items(), columns, strict=True):
        label = f"item {name[1:]}" if isinstance(whole, Product) else f"field {name}"
        _fill(library, type_, member(out, name, type_), column, f"{label} of {what}")


def member(records: NDArray, name: str, type_: Type) -> NDArray:
    """One that has no cells is not in the dtype."""
    return records[name] if name in (records.dtype.names or ()) else np.zeros(len(records), dtype_of(type_))


def _fill_choices(library: Classes, variant: Variant, out: NDArray, given: Any, what: str) -> None:
    tag = discriminant(variant)
    if tag and not out.dtype.names and isinstance(given, np.ndarray) and given.dtype.kind in "iu":
        return _fill(library, tag, out, given, what)
    values = list(given)
    chosen = [constructor_of(library, variant, v, f"index {n} of {what}") for n, v in enumerate(values)]
    positions = np.array([constructor.index for constructor in chosen], int)
    (out["constructor"] if out.dtype.names else out)[...] = positions
    for constructor in dict.fromkeys(chosen):
        if constructor.name in (out.dtype.names or ()):
            rows = np.flatnonzero(positions == constructor.index)
            own = out[constructor.name][rows]
            _fill_members(
                library, constructor, own, [values[n] for n in rows], f"each {constructor.name} in {what}"
            )
            out[constructor.name][rows] = own
    return None


def _array_columns(whole: Product | Constructor, given: Any, what: str) -> list[Any]:
    """By name if it has all the names, and else by position."""
    names = [*members_of(whole)]
    if not (named := named_columns(given)):
        if given.shape[1] != len(names):
            raise WrongValue(f"{what} must have the shape (n, {len(names)}), not {given.shape}")
        return list((given if hasattr(given, "_mask") else np.asarray(given)).swapaxes(0, 1))
    labels, columns = zip(*named, strict=True)
    if set(names) <= set(labels):
        return [columns[labels.index(name)] for name in names]
    if len(labels) != len(names) or any(a != b and a in names for a, b in zip(labels, names, strict=True)):
        raise WrongValue(
            f"{what} must have the columns {', '.join(names)}, not {', '.join(map(str, labels))}"
        )
    return list(columns)


def _list_columns(library: Classes, whole: Product | Constructor, given: Any, what: str) -> list[Any]:
    """A record may come as the tuple of its fields."""
    rows, count = list(given), len(members_of(whole))
    classes = set(map(type, rows))
    if isinstance(whole, Constructor) and whole.variant.is_optional:
        return [rows]
    if isinstance(whole, Constructor) and len(classes) == 1 and library.constructor(whole.variant, rows[0]):
        return [list(map(attrgetter(name), rows)) for name in library.field_names(whole)]
    if not classes <= {list, tuple} or set(map(len, rows)) - {count}:
        rows = [_items(library, whole, row, f"index {n} of {what}") for n, row in enumerate(rows)]
    return list(zip(*rows, strict=True)) if rows else [()] * count


def _items(library: Classes, whole: Product | Constructor, given: Any, what: str) -> Sequence[object]:
    if isinstance(given, np.void) and given.dtype.names:
        return [column[0] for column in _array_columns(whole, given.reshape(1), what)]
    if is_row(given) and len(given) == len(members_of(whole)):
        return list(given)
    if isinstance(whole, Product):
        raise wrong_type(what, f"a tuple {whole}", given)
    return library.fields(constructor_of(library, whole.variant, given, what), given)
