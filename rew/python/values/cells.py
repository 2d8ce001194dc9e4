"""The user's data as arrays of REW's scalars: lists, NumPy's arrays, and the columns and frames of libraries.

Nothing is cut, wrapped or made up. A cell that cannot be converted gets a flaw, and whoever needs that cell
refuses it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import chain, repeat
from operator import attrgetter, countOf
from typing import Any, NamedTuple

import numpy as np

from rew.lang.errors import BadInput
from rew.lang.types import Scalar
from rew.python.errors import DoesNotFit, Missing, WrongType, WrongValue, shown, wrong_type
from rew.python.values.arrays import NDArray, dtype_of
from rew.python.values.containers import as_array, is_list, is_plain_frame, is_row, named_columns, nulls_of
from rew.python.values.flat import described, to_scalar


class Flaw(IntEnum):
    NONE = 0
    WRONG_TYPE = 1
    DOES_NOT_FIT = 2
    ROUNDED = 3  # A float so large that the integers next to it have no float of their own.
    MISSING = 4
    MASKED = 5


_ABSENT = {
    "NoneType": Flaw.MISSING,
    "NAType": Flaw.MISSING,
    "NaTType": Flaw.MISSING,
    "MaskedConstant": Flaw.MASKED,
}
_PYTHON_NUMBERS = {bool, int, float}


class Cells(NamedTuple):
    """`flaws` has a `Flaw` for each of the values, unless none has one. A flawed value is arbitrary."""

    values: NDArray
    flaws: NDArray | None = None

    @staticmethod
    def stacked(parts: Sequence[Cells], axis: int) -> Cells:
        values = np.stack([part.values for part in parts], axis)
        if all(part.flaws is None for part in parts):
            return Cells(values)
        return Cells(values, np.stack([part.all_flaws() for part in parts], axis))

    def all_flaws(self) -> NDArray:
        return np.zeros(self.values.shape, np.uint8) if self.flaws is None else self.flaws

    def flawed(self, where: NDArray, flaw: Flaw) -> Cells:
        return Cells(self.values, np.where(where, np.uint8(flaw), self.all_flaws())) if where.any() else self

    def reshaped(self, shape: tuple[int, ...]) -> Cells:
        return Cells(self.values.reshape(shape), None if self.flaws is None else self.flaws.reshape(shape))


@dataclass(frozen=True, slots=True)
class Reader:
    """Reads cells as values of `scalar`.

    One empty cell turns a table's column of integers into floats, and one remark turns it into text. So the
    reader of a table, which has `words`, also takes whole floats, and text that is a number or such a word.
    A column that chooses among the `members` of an `Enum` has those, or their positions.
    """

    scalar: Scalar
    words: Mapping[str, int] | None = None
    members: Sequence[Enum] = ()

    def read(self, value: object, what: str, dimensions: tuple[int, ...]) -> Cells:
        """The values may share the memory of `value`."""
        try:
            cells = self._any(value)
        except (ValueError, RecursionError):
            raise WrongValue(f"{what} has rows of different lengths") from None
        if len(shape := cells.values.shape) not in dimensions:
            expected = " or ".join(f"{count}-D" for count in dimensions if count)
            wanted = f"{what} must be a {expected} array of {self.scalar}"
            if not shape:
                raise WrongType(f"{wanted}, not a single `{type(value).__name__}`")
            raise WrongValue(f"{wanted}, but its shape is {shape}")
        return cells

    def refusal(self, flaw: int, cell: object, what: str) -> BadInput:
        expected = described(self.scalar)
        if self.members:
            expected = f"a member of `{type(self.members[0]).__name__}` or its position"
        match flaw:
            case Flaw.MASKED:
                return Missing(f"{what} is masked")
            case Flaw.MISSING:
                return Missing(f"{what} is missing" + ("" if self.words else f", but must be {expected}"))
            case Flaw.DOES_NOT_FIT:
                return DoesNotFit(f"{what} is {shown(cell)}, which does not fit in {self.scalar}")
            case Flaw.ROUNDED:
                return WrongValue(
                    f"{what} is {shown(cell)}, a float so large that it may have been rounded; "
                    "keep the column as integers, such as pandas' Int64"
                )
        return wrong_type(what, expected, cell)

    def _any(self, value: Any) -> Cells:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if is_list(value):
            return self._rows(value) if len(value) and is_row(value[0]) else self._objects(value)
        if not is_plain_frame(value) and (columns := named_columns(value)):
            return Cells.stacked([self._any(column) for _, column in columns], 1)
        if (nulls := nulls_of(value)) is None:
            return self._array(as_array(value))
        # With its nulls, a column of integers would come as floats.
        absent, rest = nulls
        cells = self._array(as_array(rest))
        return self._joined((len(absent), *cells.values.shape[1:]), [(~absent, cells)])

    def _rows(self, rows: Sequence[Any]) -> Cells:
        types = _classes(rows)
        if types <= {list, tuple} and len(set(map(len, rows))) == 1:
            cells = self._any(list(chain.from_iterable(rows)))
            return cells.reshaped((len(rows), len(rows[0]), *cells.values.shape[1:]))
        if types == {np.ndarray} and len(set(map(attrgetter("dtype"), rows))) == 1:
            return self._array(np.array(rows))
        return Cells.stacked([self._any(row) for row in rows], 0)

    def _array(self, given: NDArray) -> Cells:
        plain = np.asarray(given)
        match plain.dtype.kind:
            case "b" | "i" | "u":
                cells = self._integers(plain)
            case "f":
                cells = self._floats(plain)
            case "m" | "M":
                cells = self._integers(plain.astype(np.int64)).flawed(np.isnat(plain), Flaw.MISSING)
            case "S" | "U":
                cells = self._texts(plain.ravel()).reshaped(plain.shape)
            case "O" | "T":
                cells = self._objects(plain.ravel().tolist()).reshaped(plain.shape)
            case _:
                return self._all(plain.shape, Flaw.WRONG_TYPE)
        mask = getattr(given, "_mask", None)
        return cells if mask is None else cells.flawed(np.asarray(mask), Flaw.MASKED)

    def _integers(self, given: NDArray) -> Cells:
        dtype = dtype_of(self.scalar)
        if dtype.kind == "f":
            return self._floats(given)
        cells = Cells(given.astype(dtype, copy=False))
        if not given.size or np.can_cast(given.dtype, dtype):
            return cells
        least, greatest = self._range()
        if least <= int(given.min()) and int(given.max()) <= greatest:
            return cells
        own = np.iinfo(given.dtype)
        outside = (given < max(least, own.min)) | (given > min(greatest, own.max))
        return cells.flawed(outside, Flaw.DOES_NOT_FIT)

    def _floats(self, given: NDArray) -> Cells:
        dtype = dtype_of(self.scalar)
        if given.dtype == dtype:
            return Cells(given)
        with np.errstate(all="ignore"):
            cells = Cells(given.astype(dtype, copy=False))
            if dtype.kind == "f":
                if given.itemsize > dtype.itemsize and (infinite := np.isinf(cells.values)).any():
                    return cells.flawed(infinite & np.isfinite(given), Flaw.DOES_NOT_FIT)
                return cells
            if self.words is None and dtype.kind != "b":
                cells = self._all(given.shape, Flaw.WRONG_TYPE)
            else:
                least, greatest = map(np.float64, self._range())
                exact = 2.0 ** (np.finfo(given.dtype).nmant + 1)
                given = given.astype(np.promote_types(given.dtype, np.float64), copy=False)
                cells = cells.flawed(abs(given) >= exact, Flaw.ROUNDED)
                cells = cells.flawed((given < least) | (given > greatest), Flaw.DOES_NOT_FIT)
                cells = cells.flawed(np.floor(given) < given, Flaw.WRONG_TYPE)
        return cells.flawed(np.isnan(given), Flaw.MISSING)

    def _range(self) -> tuple[int, int]:
        return self.scalar.least, 1 if self.scalar.kind == "bool" else self.scalar.greatest

    def _texts(self, texts: NDArray) -> Cells:
        if self.words is None:
            return self._all(texts.shape, Flaw.WRONG_TYPE)
        values, others = np.zeros(len(texts), dtype_of(self.scalar)), np.ones(len(texts), bool)
        for word, number in self.words.items():
            found = texts == (word.encode() if texts.dtype.kind == "S" else word)
            np.putmask(values, found, number)
            others &= ~found
        if not others.any():
            return Cells(values)
        rest = texts[others].tolist()
        meanings = {text: _meaning(text, self.words) for text in set(rest)}
        parsed = self._objects(list(map(meanings.get, rest)))
        return self._joined(texts.shape, [(~others, Cells(values[~others])), (others, parsed)])

    def _objects(self, items: Sequence[Any]) -> Cells:
        """The items of each class are converted together."""
        types = _classes(items)
        if self.scalar.kind == "float" and types <= _PYTHON_NUMBERS:
            with suppress(OverflowError):
                return self._floats(np.fromiter(items, np.float64, len(items)))
        if len(types) == 1:
            return self._alike(types.pop(), items)
        objects = np.fromiter(items, object, len(items))
        classes = np.fromiter(map(id, map(type, items)), np.uintp, len(items))
        groups = ((type_, classes == id(type_)) for type_ in types)
        return self._joined(objects.shape, [(at, self._alike(t, objects[at].tolist())) for t, at in groups])

    def _alike(self, type_: type, items: Sequence[Any]) -> Cells:
        if type_.__name__ in _ABSENT:
            return self._all((len(items),), _ABSENT[type_.__name__])
        if self.members and issubclass(type_, Enum):
            return self._positions(items)
        if hasattr(type_, "asm8"):  # pandas' Timestamp and Timedelta
            return self._times(list(map(attrgetter("asm8"), items)))
        if issubclass(type_, np.datetime64 | np.timedelta64):
            return self._times(items)
        if issubclass(type_, str):
            return self._texts(np.fromiter(items, object, len(items)))
        if issubclass(type_, int):
            with suppress(OverflowError):
                return self._integers(np.fromiter(items, np.int64, len(items)))
        elif issubclass(type_, float | bytes | np.generic) and type_ is not np.void:
            return self._array(np.array(items))
        values, flaws = zip(*map(self._one, items), strict=True)
        return Cells(
            np.array(values, dtype_of(self.scalar)), np.array(flaws, np.uint8) if any(flaws) else None
        )

    def _positions(self, items: Sequence[Enum]) -> Cells:
        """By identity, since members of two `IntEnum`s may be equal."""
        known = {id(member): position for position, member in enumerate(self.members)}
        positions = np.fromiter(map(known.get, map(id, items), repeat(-1)), np.int64, len(items))
        return self._integers(positions).flawed(positions < 0, Flaw.WRONG_TYPE)

    def _times(self, items: Sequence[Any]) -> Cells:
        """From their bytes, since `np.array` would bring them to one unit."""
        return self._array(np.frombuffer(bytearray().join(items), "m8[s]"))

    def _one(self, item: object) -> tuple[object, Flaw]:
        if isinstance(item, np.ndarray) and not item.ndim and item.dtype != object:
            cells = self._array(item)
            return cells.values.item(), Flaw(cells.all_flaws().item())
        try:
            return to_scalar(self.scalar, item, "a cell"), Flaw.NONE
        except BadInput as error:
            return 0, Flaw.DOES_NOT_FIT if isinstance(error, DoesNotFit) else Flaw.WRONG_TYPE

    def _all(self, shape: tuple[int, ...], flaw: Flaw) -> Cells:
        return Cells(np.zeros(shape, dtype_of(self.scalar))).flawed(np.ones(shape, bool), flaw)

    def _joined(self, shape: tuple[int, ...], parts: Sequence[tuple[NDArray, Cells]]) -> Cells:
        """Each part where its mask says. The cells that none covers are missing."""
        values, flaws = np.zeros(shape, dtype_of(self.scalar)), np.full(shape, Flaw.MISSING, np.uint8)
        for where, part in parts:
            values[where], flaws[where] = part.values, part.all_flaws()
        return Cells(values, flaws if flaws.any() else None)


def converted(scalar: Scalar, value: object, what: str, dimensions: tuple[int, ...]) -> NDArray:
    """An argument as a contiguous array of `scalar`; itself, if it is one.

    A batch allows two numbers of dimensions. With the second, there is an element or a row for each call.
    """
    if type(value) is np.ndarray and value.dtype == dtype_of(scalar) and value.ndim in dimensions:
        values = value
    elif type(value) in _PYTHON_NUMBERS and 0 in dimensions:
        return np.array(to_scalar(scalar, value, what), dtype_of(scalar))
    else:
        values, flaws = Reader(scalar).read(value, what, dimensions)
        if flaws is not None:
            raise _refused(scalar, value, what, flaws, is_batch=values.ndim > dimensions[0])
    return values if values.flags.c_contiguous and values.flags.aligned else values.copy()


def _refused(scalar: Scalar, value: object, what: str, flaws: NDArray, *, is_batch: bool) -> BadInput:
    if flaws.ndim and (flaws == Flaw.WRONG_TYPE).all():
        with suppress(ValueError):
            dtype = np.asarray(value).dtype
            return WrongType(f"{what} must hold values of type {scalar}, but its dtype is {dtype}")
    absent = flaws >= Flaw.MISSING  # These come first, since they may be why the others are floats.
    first = (absent if absent.any() else flaws != Flaw.NONE).argmax()
    index = tuple(map(int, np.unravel_index(first, flaws.shape)))
    if len(index) > is_batch:
        within = index[is_batch:]
        what = f"index {within if within[1:] else within[0]} of {what}"
    error = Reader(scalar).refusal(flaws[index], cell_at(value, index), what)
    if is_batch:
        error._at(index[0])
    return error


def cell_at(value: Any, index: tuple[int, ...]) -> object:
    """A cell as the user gave it, for a message."""
    if not index:
        return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value
    if len(index) == 2 and not isinstance(value, np.ndarray) and (columns := named_columns(value)):
        return cell_at(columns[index[1]][1], index[:1])
    return cell_at((value if is_list(value) else np.asarray(value))[index[0]], index[1:])


def _classes(items: Sequence[object]) -> set[type]:
    """Most lists have one, and counting is faster than collecting."""
    if len(items) and countOf(map(type, items), first := type(items[0])) == len(items):
        return {first}
    return set(map(type, items))


def _meaning(text: str | bytes, words: Mapping[str, int]) -> object:
    """A number; None for an empty cell; and for all else, an object that is no number."""
    text = (text.decode(errors="replace") if isinstance(text, bytes) else text).strip()
    for parse in (words.__getitem__, int, float):
        with suppress(KeyError, ValueError):
            return parse(text)
    return NotImplemented if text else None
