"""The columns of a user's node table. A cell that its row does not use may hold anything."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rew.lang.diagnostics import did_you_mean
from rew.lang.errors import BadInput
from rew.lang.flatten import discriminant, distinct_names, is_inline, untupled
from rew.lang.types import I32, I64, Array, Constructor, Scalar, Type, Variant
from rew.native.interface import Member, Plane
from rew.python.errors import WrongType, WrongValue, wrong_type
from rew.python.trees.tables.shape import TableShape
from rew.python.values.arrays import NDArray, are_invalid, dtype_of
from rew.python.values.cells import Cells, Flaw, Reader, cell_at
from rew.python.values.classes import Classes
from rew.python.values.containers import cells_of, named_columns
from rew.python.values.packing import packed

_TRUTHS = {spell(str(truth)): truth for truth in (False, True) for spell in (str, str.lower, str.upper)}


class Lack(NamedTuple):
    """The rows that need a column's cell and cannot have it, and the error for one of them."""

    rows: NDArray
    error: Callable[[int], BadInput]


class Columns:
    """A private copy of the columns, converted. Whether they form a tree is for the runtime to check.

    `links` has -1 where a constructor has no such child, and `offered_links` what the user put there. The
    caller reads the `other_fields` itself.
    """

    def __init__(
        self,
        library: Classes,
        shape: TableShape,
        constructor: object,
        children: object,
        fields: object,
        other_fields: Sequence[str] = (),
    ) -> None:
        self.shape, self.storage = shape, shape.storage
        self.lacks: list[Lack] = []
        self._read_constructors(constructor)
        self._read_children(children)
        self.link_lacks = self.lacks.copy()
        self._read_fields(library, fields, other_fields)
        self._warn_of_labels(constructor, children, fields)

    @staticmethod
    def refuse(lacks: list[Lack], among: NDArray) -> None:
        """Raise the error of the first of these rows that lacks a cell, if there is one."""
        firsts = [(int(rows.argmax()), lack) for lack in lacks if (rows := lack.rows & among).any()]
        if firsts:
            row, lack = min(firsts, key=itemgetter(0))
            raise lack.error(row)

    def _warn_of_labels(self, *parts: object) -> None:
        """A data frame that was shuffled, sorted or filtered keeps its old row numbers as its index."""
        indexes = (getattr(part, "index", None) for part in parts if hasattr(part, "iloc"))
        labels = np.asarray(next(indexes, ()))
        if labels.dtype.kind not in "iu" or np.array_equal(labels, np.arange(len(labels))):
            return
        links = self.links[self.links >= 0]
        if np.isin(links, labels).all() and not np.array_equal(labels.take(links, mode="clip"), links):
            warnings.warn(
                "children are read as positions, but could be labels of the frame's index; convert labels "
                "with index.get_indexer, or drop the index with reset_index",
                stacklevel=5,
            )

    def _need(
        self, rows: NDArray, flaws: NDArray, reader: Reader, what: str, given: object, *column: int
    ) -> None:
        def error(row: int) -> BadInput:
            return reader.refusal(flaws[row], cell_at(given, (row, *column)), f"row {row}: {what}")

        if (lacking := rows & (flaws != Flaw.NONE)).any():
            self.lacks.append(Lack(lacking, error))

    def _read_constructors(self, given: object) -> None:
        constructors = [member.constructor for member in self.storage.members]
        names = {name: index for index, name in enumerate(distinct_names(constructors).values())}
        values, flaws = (reader := Reader(I32, names)).read(given, "constructor", (1,))
        self.kinds = values.copy()
        if flaws is None:
            return
        if (unknown := flaws == Flaw.WRONG_TYPE).any():
            row = int(unknown.argmax())
            name = cell_at(given, (row,))
            hint = did_you_mean(str(name), names) or f"the constructors are: {', '.join(names)}"
            raise WrongValue(f"row {row}: there is no constructor {name!r}; {hint}")
        self.kinds[flaws != Flaw.NONE] = -1
        self._need(self.kinds < 0, flaws, reader, "the constructor", given)

    def _read_children(self, given: object) -> None:
        rows, arity = len(self.kinds), self.shape.arity
        cells = (reader := Reader(I64, {})).read(given, "children", (1, 2))
        is_flat = cells.values.ndim == 1
        values, flaws = cells.reshaped((len(cells.values), 1)) if is_flat else cells
        if len(values) != rows or values.shape[1] > arity:
            raise WrongValue(f"children must have the shape {(rows, arity)}, not {values.shape}")
        self.offered_links = values if flaws is None else np.where(flaws, -1, values)
        # A row without a constructor may have any children.
        counts = np.array([*map(len, self.shape.children), arity])
        width = values.shape[1]
        used = (counts[:, None] > np.arange(width)).take(self.kinds.view(np.uint32), axis=0, mode="clip")
        self.links = np.ascontiguousarray(np.where(used, self.offered_links, -1))
        if width < arity:
            self.links = np.pad(self.links, [(0, 0), (0, arity - width)], constant_values=-1)
        if flaws is not None:
            for child in range(width):
                position = () if is_flat else (child,)
                optional = [
                    n for n, own in enumerate(self.shape.children) if own[child : child + 1] == [False]
                ]
                absent = np.isin(self.kinds, optional) & (flaws[:, child] >= Flaw.MISSING)
                self._need(
                    used[:, child] & ~absent, flaws[:, child], reader, f"child {child}", given, *position
                )

    def _read_fields(self, library: Classes, fields: object, others: Sequence[str]) -> None:
        given, planes = by_name(fields), self.shape.planes
        readers = {
            plane.name: _reader(plane.type, library.members(type_) if isinstance(type_, Variant) else ())
            for member in self.storage.members
            for plane, type_, _ in _users(member, np.zeros(0, bool), {})
            if isinstance(plane.type, Scalar)
        }
        read: dict[str, Cells] = {}
        for name, column in given.items():
            if name not in planes:
                known = [*planes, *others]
                hint = did_you_mean(str(name), known) or f"the fields are: {', '.join(known)}"
                raise WrongValue(f"there is no field {name!r}; {hint}")
            if name in readers:
                read[name] = readers[name].read(column, f"field {name}", (1,))
                self.check_length(name, len(read[name].values))
                _warn_of_numbers(name, column, read[name], readers[name].members)
        self.fields = {name: cells.values.copy() for name, cells in read.items()}
        for index, member in enumerate(self.storage.members):
            is_sound = all(plane.name in read and read[plane.name].flaws is None for plane in member.planes)
            if is_sound and not self.shape.has_vectors:
                continue
            for plane, type_, rows in _users(member, self.kinds == index, self.fields):
                if (name := plane.name) not in given:
                    self.need_column(rows & (name in planes), member.constructor, name)
                elif isinstance(type_, Array):
                    self._read_arrays(library, name, type_, rows, given[name])
                elif (flaws := read[name].flaws) is not None:
                    self._need(rows, flaws, readers[name], f"field {name}", given[name])
                    self.fields[name][flaws != Flaw.NONE] = 0
                if isinstance(type_, Variant) and name in read and self.shape.has_vectors:
                    self._refuse_rows(rows & (self.fields[name] >= len(type_.constructors)), name, type_)

    def _read_arrays(self, library: Classes, name: str, type_: Array, rows: NDArray, given: Any) -> None:
        """A column of fixed or bounded arrays."""
        dtype, at = dtype_of(type_), np.flatnonzero(rows)
        is_numeric = isinstance(given, np.ndarray) and given.dtype != object and given.ndim
        cells = given if is_numeric else cells_of(given, f"field {name}")
        self.check_length(name, len(cells))
        column = self.fields[name] = np.zeros(len(rows), dtype)
        if type(given) is np.ndarray and (given.dtype, given.shape[1:]) == (dtype.base, dtype.shape):
            column[at] = given[at]
        elif type_.is_tree:
            raise WrongType(f"field {name} must be an array of the dtype {dtype}, as `to_arrays` gives it")
        elif len(at):
            try:
                used = cells[at] if is_numeric else list(map(cells.__getitem__, at.tolist()))
                column[at] = packed(library, Array(type_), used, f"field {name}")
            except BadInput:
                self._read_each_array(library, name, type_, at, cells)
        self._refuse_rows(rows & are_invalid(type_, column), name, type_)

    def _read_each_array(self, library: Classes, name: str, type_: Array, at: NDArray, cells: Any) -> None:
        errors: dict[int, BadInput] = {}
        for row in at.tolist():
            try:
                elements = packed(library, type_, cells[row], f"row {row}: field {name}")
                self.fields[name][row : row + 1] = packed(library, Array(type_), [elements], name)
            except BadInput as error:
                errors[row] = error
        self.lacks.append(Lack(np.isin(np.arange(len(cells)), [*errors]), errors.__getitem__))

    def _refuse_rows(self, rows: NDArray, name: str, type_: Type) -> None:
        if rows.any():
            self.fields[name][rows] = 0
            self.lacks.append(Lack(rows, lambda row: WrongValue(f"row {row}: field {name} is no `{type_}`")))

    def check_length(self, name: str, length: int) -> None:
        if length != len(self.kinds):
            raise WrongValue(f"field {name} has {length} rows, and the table {len(self.kinds)}")

    def need_column(self, rows: NDArray, constructor: Constructor, name: str) -> None:
        message = f"the table has a {constructor.name}, but no field {name}"
        if rows.any():
            self.lacks.append(Lack(rows, lambda row: WrongValue(f"row {row}: {message}")))


def _users(
    member: Member, rows: NDArray, fields: Mapping[str, NDArray]
) -> Iterator[tuple[Plane, Scalar | Variant | Array, NDArray]]:
    """Each plane, what it stands for, and the rows that use it: of a variant, those that choose it."""
    planes = iter(member.planes)
    pending = _parts(member.constructor, rows)
    while pending:
        type_, rows = pending.pop()
        if isinstance(type_, Scalar) or is_inline(type_):
            yield next(planes), type_, rows
        elif isinstance(type_, Variant) and not type_.is_tree:
            choice: NDArray | int = 0
            if discriminant(type_):
                yield (plane := next(planes)), type_, rows
                choice = fields.get(plane.name, -1)
            for constructor in reversed(type_.constructors):
                pending += _parts(constructor, rows & (choice == constructor.index))


def _parts(constructor: Constructor, rows: NDArray) -> list[tuple[Type, NDArray]]:
    return [(part, rows) for part in reversed(untupled(*(field.type for field in constructor.fields)))]


def _reader(scalar: Scalar, members: Sequence[Enum]) -> Reader:
    return Reader(scalar, _TRUTHS if scalar.kind == "bool" else {}, members)


def _warn_of_numbers(name: str, column: Any, cells: Cells, members: Sequence[Enum]) -> None:
    """pandas keeps only the numbers of an `IntEnum`'s members, unless it is told to keep objects."""
    numbers = [int(member) for member in members if isinstance(member, int)]
    if numbers == [*range(len(numbers))] or not hasattr(column, "iloc"):
        return
    values = cells.values[cells.all_flaws() == Flaw.NONE]
    if np.asarray(column).dtype != object and np.isin(values, numbers).all() and values.size:
        warnings.warn(
            f"field {name} is read as positions, but could be the numbers of `{type(members[0]).__name__}`; "
            "keep members with dtype=object, or pass positions with to_numpy",
            stacklevel=6,
        )


def by_name(fields: Any) -> Mapping[Any, object]:
    """The columns of a mapping, a data frame or a structured array."""
    if (columns := fields if hasattr(fields, "keys") else named_columns(fields)) is None:
        raise wrong_type("fields", "a mapping from names to arrays", fields)
    return dict(columns)
