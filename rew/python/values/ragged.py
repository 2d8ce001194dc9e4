"""`rew.Ragged`: arrays of different lengths, end to end."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from rew.lang.types import I64, U8
from rew.python.errors import WrongValue, wrong_type
from rew.python.values.arrays import NDArray
from rew.python.values.cells import converted
from rew.python.values.containers import as_array, is_row

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

_SHOWN = 3  # rows at each end of a long one


class Ragged:
    """A sequence of arrays, of which number i is `values[offsets[i]:offsets[i + 1]]`.

    `many` and `each` give their array results as one, and take one as an array for each call. `values` is a
    NumPy array or a list. With `text` it holds UTF-8, and each row is a `str`.
    """

    __module__ = "rew"
    __slots__ = ("_offsets", "_text", "_values")

    def __init__(self, offsets: ArrayLike, values: ArrayLike | list[Any], text: bool = False) -> None:
        if text:
            values = converted(
                U8, memoryview(values) if isinstance(values, bytes) else values, "values", (1,)
            )
        elif not is_row(values):
            raise wrong_type("values", "an array or a list", values)
        self._values: NDArray | list[Any] = values if isinstance(values, list) else as_array(values)
        self._offsets = converted(I64, offsets, "offsets", (1,)).copy()
        self._offsets.flags.writeable = False
        self._text = bool(text)
        if not len(self._offsets):
            raise WrongValue("offsets must have an entry for each row, and one more for the end")
        if (falls := np.diff(self._offsets, prepend=0) < 0).any():
            index = int(falls.argmax())
            raise WrongValue(
                f"offsets must ascend from 0 or more, but index {index} is {self._offsets[index]}"
            )
        if self._offsets[-1] > len(self._values):
            raise WrongValue(
                f"the last offset is {self._offsets[-1]}, but there are {len(self._values)} values"
            )

    @property
    def offsets(self) -> NDArray:
        """Where each row starts, and then where the last one ends."""
        return self._offsets

    @property
    def values(self) -> Any:
        """The elements of all rows."""
        return self._values

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> Any: ...

    @overload
    def __getitem__(self, index: slice) -> Ragged: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(range(len(self))[index])
        if not -len(self) <= (row := operator.index(index)) < len(self):
            raise IndexError(f"there is no row {row} among {len(self)}")
        return self._between(*self._offsets[row % len(self) :][:2].tolist())

    def __iter__(self) -> Iterator[Any]:
        return starmap(self._between, pairwise(self._offsets.tolist()))

    def _between(self, start: int, end: int) -> Any:
        row = self._values[start:end]
        return bytes(row).decode(errors="surrogateescape") if self._text else row

    def _slice(self, rows: range) -> Ragged:
        """Rows that lie side by side share the values."""
        if rows.step == 1:
            return Ragged(self._offsets[rows.start :][: len(rows) + 1], self._values, self._text)
        starts, lengths = self._offsets[:-1][rows], np.diff(self._offsets)[rows]
        offsets = offsets_of(lengths)
        taken = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        values = self._values
        return Ragged(
            offsets, [values[n] for n in taken] if isinstance(values, list) else values[taken], self._text
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        """With a further dimension, if all rows have one length."""
        if self._text:
            return np.array(list(self), dtype or object)
        lengths = np.diff(self._offsets)
        if (lengths != (length := lengths.max(initial=0))).any():
            raise WrongValue(
                f"the rows have from {lengths.min()} to {length} elements, so they are no matrix"
            )
        used = np.asarray(self._between(self._offsets[0], self._offsets[-1]), dtype)
        return (used.copy() if copy else used).reshape(len(self), length, *used.shape[1:])

    def __reduce__(self) -> tuple[object, ...]:
        start, end = self._offsets[[0, -1]]
        return Ragged, (self._offsets - start, self._values[start:end], self._text)

    def __repr__(self) -> str:
        is_long = len(self) > 2 * _SHOWN
        rows = [*map(_shown, (self[n] for n in (range(-_SHOWN, _SHOWN) if is_long else range(len(self)))))]
        rows = [*rows[_SHOWN:], "...", *rows[:_SHOWN]] if is_long else rows
        return f"<rew.Ragged of {len(self):,} row{'s' * (len(self) != 1)}: [{', '.join(rows)}]>"


Sequence.register(Ragged)


def _shown(row: Any) -> str:
    most = 40 if isinstance(row, str) else 4 * _SHOWN
    text = repr(row[:most].tolist() if isinstance(row, np.ndarray) else row[:most])
    return text if len(row) <= most else f"{text[:-1]}{'' if isinstance(row, str) else ', '}...{text[-1]}"


def offsets_of(lengths: ArrayLike) -> NDArray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
