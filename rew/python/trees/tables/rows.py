"""Node tables of the types that hold a `[t]` or a `str`, whose nodes have any number of children.

Only the subtrees that lie in no array are in `children`. Each array that is not plain is a column of
objects, in which a subtree is the number of its row. The extension converts a *row*, which is a tuple: the
number of its constructor, its parts, and its own number.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from rew.lang import flatten
from rew.lang.errors import BadInput, NoMemory
from rew.lang.records import record
from rew.lang.types import Array, Product, Scalar, Type, Variant, is_plain
from rew.native.interface import Storage
from rew.python.errors import WrongValue, shown
from rew.python.extension.native import Handle, extension
from rew.python.trees.forms import PART, NoSuchRow
from rew.python.trees.notation import Notation, Way
from rew.python.trees.tables.columns import Columns, by_name
from rew.python.trees.tables.shape import TableShape
from rew.python.trees.tables.table import NodeTable, checked_root
from rew.python.values.arrays import NDArray, dtype_of
from rew.python.values.classes import Classes
from rew.python.values.containers import cells_of

_ROW_BYTES = 200  # About what Python takes for one.


def read_rows(shape: TableShape, notation: Notation, tree: Handle) -> NodeTable:
    (size, _), (_, limit) = extension().measure(tree), extension().memory_limit(tree)
    if size * _ROW_BYTES > limit:
        raise NoMemory(f"as a table, the term needs more than its memory limit of {limit} bytes")
    rows: list[Any] = []
    notation.read(tree, rows)
    count = len(rows)
    kinds = np.fromiter(map(itemgetter(0), rows), np.int32, count)
    table = NodeTable(kinds, np.full((count, shape.arity), -1, np.int64), {})
    for index, parts in enumerate(_parts(shape.storage).values()):
        at = np.flatnonzero(kinds == index)
        own, children = list(map(rows.__getitem__, at.tolist())), iter(table.children.T)
        for position, (name, type_, _) in enumerate(parts, 1):
            cells = map(itemgetter(position), own)
            if isinstance(type_, Variant):
                column = next(children)
            elif is_plain(type_):
                column = table.fields[name] = np.zeros(count, dtype_of(type_))
            else:
                column = table.fields[name] = np.full(count, None)
            if isinstance(type_, Array) and is_plain(type_):
                column[at] = np.ndarray(len(at), dtype_of(type_), b"".join(cells))
            else:
                column[at] = np.fromiter(cells, column.dtype, len(at))
    return table


def write_rows(
    library: Classes, shape: TableShape, notation: Notation, tree: Handle, given: Sequence[Any], root: object
) -> None:
    """Give a new tree the term of a user's table."""
    parts, fields = _parts(shape.storage), dict(by_name(given[2]))
    types = {part.label: part.type for own in parts.values() for part in own}
    names = [name for name, type_ in types.items() if isinstance(type_, Array) and not is_plain(type_)]
    objects = {name: cells_of(fields.pop(name), f"field {name}") for name in names if name in fields}
    columns = Columns(library, shape, given[0], given[1], fields, names)
    for name, cells in objects.items():
        columns.check_length(name, len(cells))
    rows, held = _rows(columns, parts, objects)
    first = _root(columns, held) if root is None else checked_root(columns, root)
    before = rows.copy()
    way: Way = []
    try:
        extension().from_value(tree, notation.root.address, first, rows, way)
    except (BadInput, NoSuchRow) as error:
        columns.refuse(columns.lacks, _taken(rows))
        raise _explained(error, shape.storage, before, way) from None
    columns.refuse(columns.lacks, taken := _taken(rows))
    if root is None and (left := ~taken & _are_nodes(columns)).any():
        _check_leftovers(columns, held, left)


def _parts(storage: Storage) -> Mapping[Any, list[flatten.Labelled]]:
    return flatten.labelled_fields([member.constructor for member in storage.members])


def _taken(rows: Sequence[object]) -> NDArray:
    """The extension leaves None for each row that it has reached."""
    return np.fromiter(map(isinstance, rows, repeat(type(None))), bool, len(rows))


def _are_nodes(columns: Columns) -> NDArray:
    return (columns.kinds >= 0) & (columns.kinds < len(columns.storage.members))


def _rows(
    columns: Columns, parts: Mapping[Any, list[flatten.Labelled]], objects: Mapping[str, list[Any]]
) -> tuple[list[Any], NDArray | None]:
    """The rows, and a mask of those that some row has as a subtree, unless a faulty cell hides that."""
    count = len(columns.kinds)
    rows, subtrees = columns.kinds.astype(object), list[Iterable[Any]]()
    for index, (constructor, own) in enumerate(parts.items()):
        at = np.flatnonzero(columns.kinds == index)
        cells, children = list[Iterable[Any]](), iter(columns.links.T)
        for name, type_, _ in own:
            if isinstance(type_, Variant):
                cells.append(next(children)[at].tolist())
            elif not is_plain(type_):
                if name not in objects:
                    columns.need_column(columns.kinds == index, constructor, name)
                cells.append(
                    [*map(objects[name].__getitem__, at.tolist())] if name in objects else [()] * len(at)
                )
            else:
                column = (
                    columns.fields[name][at] if name in columns.fields else np.zeros(len(at), dtype_of(type_))
                )
                cells.append(column.tolist() if isinstance(type_, Scalar) else _records(type_, column))
            subtrees.append(_subtrees(type_, cells[-1]))
        rows[at] = np.fromiter(zip(repeat(index), *cells, at.tolist()), object, len(at))
    try:
        numbers = np.fromiter(chain.from_iterable(chain(*subtrees)), np.int64)
    except (TypeError, ValueError, LookupError, OverflowError):
        return rows.tolist(), None
    return rows.tolist(), np.isin(np.arange(count), numbers)


def _records(type_: Type, column: NDArray) -> list[bytes]:
    size = record(type_).size
    return list(np.frombuffer(column.tobytes(), f"V{size}").tolist()) if size else [b""] * len(column)


def _subtrees(type_: Type, values: Iterable[Any]) -> Iterator[Iterable[Any]]:
    """The numbers of the rows in these values of a type, in groups."""
    match type_:
        case Variant(is_tree=True):
            yield values
        case Array(element, is_tree=True):
            yield from _subtrees(element, chain.from_iterable(values))
        case Product(items):
            values = list(values)
            for index, item in enumerate(items):
                yield from _subtrees(item, map(itemgetter(index), values))


def _root(columns: Columns, held: NDArray | None) -> int:
    """The one row that is no row's child, or else row 0."""
    roots = np.flatnonzero(held is not None and ~held & _are_nodes(columns))
    return checked_root(columns, int(roots[0]) if len(roots) == 1 else 0)


def _check_leftovers(columns: Columns, held: NDArray | None, left: NDArray) -> None:
    """The root was not given, and does not reach all rows."""
    if held is None:
        raise WrongValue("a faulty array of subtrees hides which row is the root; choose one with root=")
    roots = np.flatnonzero(~held & _are_nodes(columns))
    if len(roots) < 2:
        raise WrongValue(f"row {left.argmax()} is not below the root: the table has a cycle")
    if roots[0]:
        raise WrongValue(f"the table has {len(roots)} roots; choose one with root=")
    message = f"row 0 is taken as the root, but the table has {len(roots)} roots; choose one with root="
    warnings.warn(message, stacklevel=4)


def _explained(error: BadInput | NoSuchRow, storage: Storage, rows: Sequence[Any], way: Way) -> BadInput:
    """The error with its row and its column."""
    starts = [index for index, (form, _, _) in enumerate(way) if form.is_row]
    prefix, what = "", "the root"
    if starts:
        (_, row, position), *inside = way[starts[-1] :]
        own = _parts(storage)[storage.members[row[0]].constructor]
        child = sum(isinstance(part.type, Variant) for part in own[:position])
        what = f"child {child}" if isinstance(own[position].type, Variant) else f"field {own[position].label}"
        prefix, what = f"row {row[-1]}: ", what + "".join(form.step(value, n) for form, value, n in inside)
    if isinstance(error, BadInput):
        error.args = (prefix + error.message.replace(PART, what),)
        return error
    number, variant = error.args
    if not isinstance(number, int | np.integer) or not 0 <= number < len(rows):
        return WrongValue(f"{prefix}{what} is {shown(number)}, but must be a row of the table")
    if not isinstance(row := rows[int(number)], tuple):
        return WrongValue(f"row {number}: there is no constructor {row}")
    if (found := storage.members[row[0]].constructor).variant is not variant:
        return WrongValue(f"row {number}: expected a constructor of `{variant}`, found `{found.name}`")
    return WrongValue(f"row {number} is reached twice: the table has a cycle or a shared node")
