"""`rew.NodeTable`, and the tables of the types whose nodes have a bounded number of children."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rew.lang.flatten import cells, field_parts, links
from rew.lang.types import U64, Array
from rew.native.interface import Storage
from rew.pickles import pickled_in
from rew.python.errors import WrongValue
from rew.python.extension.native import Handle, extension
from rew.python.trees.tables.columns import Columns
from rew.python.trees.tables.roots import reached, root_of
from rew.python.trees.tables.shape import TableShape
from rew.python.values.arrays import NDArray, address_of, dtype_of
from rew.python.values.classes import Classes
from rew.python.values.flat import to_scalar


@pickled_in("rew.python.tables")
class NodeTable(NamedTuple):
    """A tree with one row for each node, in preorder, so that row 0 is the root.

    `constructor` holds indices into the tree type's `constructors`. `children` has a column for each child,
    with its row or -1. `fields` has a column for each plane, zero in the rows of other constructors.
    That of a `str` or a `[t]` holds objects, with None in those rows, and a subtree in it is its row.
    """

    constructor: NDArray
    children: NDArray
    fields: dict[str, NDArray]


def _addresses(storage: Storage, table: NodeTable) -> NDArray:
    columns = [table.constructor, table.children, *(table.fields.get(p.name) for p in storage.planes)]
    return np.array([0 if column is None else address_of(column) for column in columns], np.uintp)


def read_table(shape: TableShape, tree: Handle) -> NodeTable:
    made: list[tuple[NodeTable, NDArray]] = []

    def allocate(rows: int) -> int:
        fields = {name: np.zeros(rows, dtype_of(plane.type)) for name, plane in shape.planes.items()}
        table = NodeTable(np.empty(rows, np.int32), np.empty((rows, shape.arity), np.int64), fields)
        made.append((table, _addresses(shape.storage, table)))
        return address_of(made[0][1])

    extension().to_table(tree, allocate)
    return made[0][0]


def write_table(
    library: Classes, shape: TableShape, tree: Handle, given: Sequence[Any], root: object
) -> None:
    """Give a new tree the term of a user's table. The runtime checks that it is a tree."""
    columns = Columns(library, shape, *given)
    row = checked_root(columns, root_of(columns) if root is None else root)
    if columns.lacks:
        columns.refuse(columns.lacks, reached(columns, row))
    table = NodeTable(columns.kinds, columns.links, columns.fields | dict(_lengths(columns)))
    addresses = _addresses(shape.storage, table)
    extension().from_table(tree, len(table.constructor), address_of(addresses), row)


def checked_root(columns: Columns, root: object) -> int:
    if (row := int(to_scalar(U64, root, "root"))) >= len(columns.kinds):
        raise WrongValue(f"the root is row {row}, but the table has {len(columns.kinds)} rows")
    return row


def _lengths(columns: Columns) -> Iterator[tuple[str, NDArray]]:
    """The planes of the bounded arrays that have no column. Each ends with the last child that is given."""
    for member in columns.storage.members:
        if all(plane.name in columns.shape.planes for plane in member.planes):
            continue
        planes, first = iter(member.planes), 0
        for part in field_parts(member.constructor):
            name = next(planes).name if cells(part) else None
            children, first = columns.links[:, first : first + len(links(part))], first + len(links(part))
            if name and name not in columns.shape.planes and isinstance(part, Array) and not part.fixed:
                ends = np.arange(children.shape[1], dtype=np.uint32) // len(links(part.element)) + 1
                yield name, (ends * (children >= 0)).max(axis=1, initial=0)
