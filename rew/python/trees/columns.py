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
from rew.lang.flatten import discriminant, untupled
from rew.lang.types import I32, I64, Constructor, Scalar, Variant
from rew.native.interface import Member, Plane, Storage
from rew.python.errors import WrongValue, wrong_type
from rew.python.trees.arrays import NDArray
from rew.python.trees.cells import Cells, Flaw, Reader, cell_at
from rew.python.trees.containers import named_columns
from rew.python.trees.values import Classes

_TRUTHS = {spell(str(truth)): truth for truth in (False, True) for spell in (str, str.lower, str.upper)}


class Lack(NamedTuple):
    """The rows that need a column's cell and cannot have it, and the error for one of them."""

    rows: NDArray
    error: Callable[[int], BadInput]


class Columns:
    """A private copy of the columns, converted. Whether they form a tree is for the runtime to check.

    `links` has -1 where a constructor has no such child, and `offered_links` what the user put there.
    """

    def __init__(
        self, library: Classes, storage: Storage, constructor: object, children: object, fields: object
    ) -> None:
        self.storage = storage
        self.lacks: list[Lack] = []
        self._read_constructors(constructor)
        self._read_children(children)
        self.link_lacks = self.lacks.copy()
        self._read_fields(library, fields)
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
        names = {member.constructor.name: index for index, member in enumerate(self.storage.members)}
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
        rows, arity = len(self.kinds), self.storage.arity
        cells = (reader := Reader(I64, {})).read(given, "children", (1, 2))
        is_flat = cells.values.ndim == 1
        values, flaws = cells.reshaped((len(cells.values), 1)) if is_flat else cells
        if len(values) != rows or values.shape[1] > arity:
            raise WrongValue(f"children must have the shape {(rows, arity)}, not {values.shape}")
        self.offered_links = values if flaws is None else np.where(flaws, -1, values)
        # A row without a constructor may have any children.
        counts = np.array([*(len(member.children) for member in self.storage.members), arity])
        width = values.shape[1]
        used = (counts[:, None] > np.arange(width)).take(self.kinds.view(np.uint32), axis=0, mode="clip")
        self.links = np.ascontiguousarray(np.where(used, self.offered_links, -1))
        if width < arity:
            self.links = np.pad(self.links, [(0, 0), (0, arity - width)], constant_values=-1)
        if flaws is not None:
            for child in range(width):
                position = () if is_flat else (child,)
                self._need(used[:, child], flaws[:, child], reader, f"child {child}", given, *position)

    def _read_fields(self, library: Classes, fields: object) -> None:
        given = _by_name(fields)
        readers = {
            plane.name: _reader(plane, library.members(type_) if isinstance(type_, Variant) else ())
            for member in self.storage.members
            for plane, type_, _ in _users(member, np.zeros(0, bool), {})
        }
        read: dict[str, Cells] = {}
        for name, column in given.items():
            if name not in readers:
                hint = did_you_mean(str(name), readers) or f"the fields are: {', '.join(readers)}"
                raise WrongValue(f"there is no field {name!r}; {hint}")
            read[name] = readers[name].read(column, f"field {name}", (1,))
            if (length := len(read[name].values)) != len(self.kinds):
                raise WrongValue(f"field {name} has {length} rows, and the table {len(self.kinds)}")
            _warn_of_numbers(name, column, read[name], readers[name].members)
        self.fields = {name: cells.values.copy() for name, cells in read.items()}
        for index, member in enumerate(self.storage.members):
            if all(plane.name in read and read[plane.name].flaws is None for plane in member.planes):
                continue
            for plane, _, rows in _users(member, self.kinds == index, self.fields):
                if plane.name not in read:
                    self._need_column(rows, member, plane)
                elif (flaws := read[plane.name].flaws) is not None:
                    self._need(rows, flaws, readers[plane.name], f"field {plane.name}", given[plane.name])
                    self.fields[plane.name][flaws != Flaw.NONE] = 0

    def _need_column(self, rows: NDArray, member: Member, plane: Plane) -> None:
        message = f"the table has a {member.constructor.name}, but no field {plane.name}"
        if rows.any():
            self.lacks.append(Lack(rows, lambda row: WrongValue(f"row {row}: {message}")))


def _users(
    member: Member, rows: NDArray, fields: Mapping[str, NDArray]
) -> Iterator[tuple[Plane, Scalar | Variant, NDArray]]:
    """Each plane, what it stands for, and the rows that use it: of a variant, those that choose it."""
    planes = iter(member.planes)
    pending = _parts(member.constructor, rows)
    while pending:
        type_, rows = pending.pop()
        if isinstance(type_, Scalar):
            yield next(planes), type_, rows
        elif isinstance(type_, Variant) and not type_.is_tree:
            choice: NDArray | int = 0
            if discriminant(type_):
                yield (plane := next(planes)), type_, rows
                choice = fields.get(plane.name, -1)
            for constructor in reversed(type_.constructors):
                pending += _parts(constructor, rows & (choice == constructor.index))


def _parts(constructor: Constructor, rows: NDArray) -> list[tuple[object, NDArray]]:
    return [(part, rows) for part in reversed(untupled(*(field.type for field in constructor.fields)))]


def _reader(plane: Plane, members: Sequence[Enum]) -> Reader:
    return Reader(plane.type, _TRUTHS if plane.type.kind == "bool" else {}, members)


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


def _by_name(fields: Any) -> Mapping[Any, object]:
    """The columns of a mapping, a data frame or a structured array."""
    if (columns := fields if hasattr(fields, "keys") else named_columns(fields)) is None:
        raise wrong_type("fields", "a mapping from names to arrays", fields)
    return dict(columns)
