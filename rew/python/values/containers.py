"""What the user's data comes in: sequences, arrays, and the columns and frames of libraries.

Libraries are known by their methods, and none is imported.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rew.python.errors import wrong_type
from rew.python.values.arrays import NDArray

# How pandas, Polars and Arrow find a column's nulls, and leave them out.
_NULLS = (("isna", "dropna"), ("is_null", "drop_nulls"), ("is_null", "drop_null"))
_LISTERS = ("tolist", "to_list", "to_pylist")
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


def named_columns(value: Any) -> list[tuple[object, object]] | None:
    """The columns of a structured array or a data frame."""
    if isinstance(value, np.ndarray | np.void):
        return [(name, value[name]) for name in value.dtype.names] if value.dtype.names else None
    if not hasattr(type(value), "columns"):
        return None
    if hasattr(value, "iloc"):
        return list(value.items())
    return [(name, value[name]) for name in getattr(value, "column_names", value.columns)]


def is_plain_frame(value: Any) -> bool:
    """Whether it is a data frame that NumPy converts as it is, and may not need to copy."""
    dtypes = getattr(value, "dtypes", None) if hasattr(type(value), "columns") else None
    return dtypes is not None and len(kinds := set(dtypes)) == 1 and isinstance(kinds.pop(), np.dtype)


def is_list(value: Any) -> bool:
    """Whether it is a sequence of objects, any of which may have a mask or a unit of its own."""
    if type(value) in (list, tuple):
        return True
    if (_is_array(value) and not isinstance(value, Sequence)) or isinstance(value, range):
        return False
    with suppress(TypeError, ValueError, BufferError), memoryview(value):
        return False
    return _is_sequence(value)


def is_row(item: object) -> bool:
    if isinstance(item, int | float | str | bytes):
        return False
    return bool(item.ndim) if hasattr(item, "ndim") else _is_sequence(item) or _is_array(item)


def _is_sequence(value: Any) -> bool:
    """As for NumPy, a length and items by position are enough."""
    if isinstance(value, str) or hasattr(value, "keys") or not hasattr(value, "__getitem__"):
        return False
    with suppress(TypeError):
        return len(value) >= 0
    return False


def _is_array(value: object) -> bool:
    return any(hasattr(value, name) for name in _ARRAY_PROTOCOLS)


def cells_of(column: Any, what: str) -> list[Any]:
    """The cells of a column of objects, or its rows if it has more dimensions."""
    if not is_row(column):
        raise wrong_type(what, "a column, with a cell for each row", column)
    if isinstance(column, np.matrix):  # whose rows are matrices again
        return list(np.asarray(column))
    if getattr(column, "ndim", 1) > 1 or named_columns(column):
        return list(as_array(column))
    name = next((name for name in _LISTERS if hasattr(column, name)), None)
    return list(getattr(column, name)() if name else column)


def nulls_of(column: Any) -> tuple[NDArray, object] | None:
    """Where a library's column has nulls, if it has any, and the column without them."""
    dtype = getattr(column, "dtype", None)
    nan_is_null = getattr(dtype, "kind", "") == "f" and isinstance(getattr(dtype, "na_value", None), float)
    if isinstance(dtype, np.dtype) or nan_is_null:  # Here a NaN is the float that it is.
        return None
    for find, drop in _NULLS:
        if hasattr(column, find) and hasattr(column, drop):
            absent = np.asarray(getattr(column, find)(), bool)
            return (absent, getattr(column, drop)()) if absent.ndim == 1 and absent.any() else None
    return None


def as_array(value: Any) -> NDArray:
    """It keeps its mask, and the nulls inside its rows, which a library's `__array__` may drop."""
    if hasattr(type(value), "__dask_graph__"):
        value = value.compute()
    # Times in a zone would come as objects, unless their dtype is asked for.
    base = getattr(getattr(value, "dtype", None), "base", None)
    array = np.asanyarray(value, base if isinstance(base, np.dtype) and base.kind == "M" else None)
    if array.ndim == 2 and array.dtype.kind == "f" and hasattr(value, "to_list") and np.isnan(array).any():
        absent = [None] * array.shape[1]
        rows = [[*row.values()] if isinstance(row, dict) else row or absent for row in value.to_list()]
        return np.array(rows, object)
    return array
