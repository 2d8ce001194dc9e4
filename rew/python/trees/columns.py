"""The columns of a user's node table. A cell that its row does not use may hold anything."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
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
from rew.python.trees.cells import Cells, Flaw, Reader, cell_at, named_columns

_TRUTHS = {spell(str(truth)): truth for truth in (False, True) for spell in (str, str.lower, str.upper)}


class Lack(NamedTuple):
    """The rows that need a column's cell and cannot have it, and the error for one of them."""

    rows: NDArray
    error: Callable[[int], BadInput]


class Columns:
    """A private copy of the columns, converted. Whether they form a tree is for the runtime to check.

    `links` has -1 where a constructor has no such child, and `offered_links` what the user put there.
    """

    def __init__(self, storage: Storage, constructor: object, children: object, fields: object) -> None:
        self.storage = storage
        self.lacks: list[Lack] = []
        self._read_constructors(constructor)
        self._read_children(children)
        self.link_lacks = self.lacks.copy()
        self._read_fields(fields)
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
        counts = np.array([*(len(member.children) for member in self.storage.members), arity], np.int32)
        counts = counts.take(self.kinds.view(np.uint32), mode="clip")
        self.links = np.full((rows, arity), -1, np.int64)
        for child, column in enumerate(self.offered_links.T):
            used = counts > child
            if flaws is not None:
                position = () if is_flat else (child,)
                self._need(used, flaws[:, child], reader, f"child {child}", given, *position)
            self.links[:, child] = np.where(used, column, -1)

    def _read_fields(self, fields: object) -> None:
        given = _by_name(fields)
        planes = {plane.name: plane for plane in self.storage.planes}
        read: dict[str, Cells] = {}
        for name, column in given.items():
            if name not in planes:
                hint = did_you_mean(str(name), planes) or f"the fields are: {', '.join(planes)}"
                raise WrongValue(f"there is no field {name!r}; {hint}")
            read[name] = _reader(planes[name]).read(column, f"field {name}", (1,))
            if (length := len(read[name].values)) != len(self.kinds):
                raise WrongValue(f"field {name} has {length} rows, and the table {len(self.kinds)}")
        self.fields = {name: cells.values.copy() for name, cells in read.items()}
        for index, member in enumerate(self.storage.members):
            if all(plane.name in read and read[plane.name].flaws is None for plane in member.planes):
                continue
            for plane, rows in self._users(member, self.kinds == index):
                if plane.name not in read:
                    self._need_column(rows, member, plane)
                elif (flaws := read[plane.name].flaws) is not None:
                    self._need(rows, flaws, _reader(plane), f"field {plane.name}", given[plane.name])
                    self.fields[plane.name][flaws != Flaw.NONE] = 0

    def _need_column(self, rows: NDArray, member: Member, plane: Plane) -> None:
        message = f"the table has a {member.constructor.name}, but no field {plane.name}"
        if rows.any():
            self.lacks.append(Lack(rows, lambda row: WrongValue(f"row {row}: {message}")))

    def _users(self, member: Member, rows: NDArray) -> Iterator[tuple[Plane, NDArray]]:
        """Each plane, with the rows that use it. Of a plain variant, only the chosen constructor's count."""
        planes = iter(member.planes)
        pending = _parts(member.constructor, rows)
        while pending:
            type_, rows = pending.pop()
            if isinstance(type_, Scalar):
                yield next(planes), rows
            elif isinstance(type_, Variant) and not type_.is_tree:
                choice: NDArray | int = 0
                if discriminant(type_):
                    yield (plane := next(planes)), rows
                    choice = self.fields.get(plane.name, -1)
                for constructor in reversed(type_.constructors):
                    pending += _parts(constructor, rows & (choice == constructor.index))


def _parts(constructor: Constructor, rows: NDArray) -> list[tuple[object, NDArray]]:
    return [(part, rows) for part in reversed(untupled(*(field.type for field in constructor.fields)))]


def _reader(plane: Plane) -> Reader:
    return Reader(plane.type, _TRUTHS if plane.type.kind == "bool" else {})


def _by_name(fields: Any) -> Mapping[Any, object]:
    """The columns of a mapping, a data frame or a structured array."""
    if (columns := fields if hasattr(fields, "keys") else named_columns(fields)) is None:
        raise wrong_type("fields", "a mapping from names to arrays", fields)
    return dict(columns)
