"""Node tables: a tree as arrays with one row for each node."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rew.lang.types import U64
from rew.native.interface import Storage
from rew.pickles import pickled_in
from rew.python.errors import WrongValue
from rew.python.extension.native import Handle, extension
from rew.python.trees.arrays import NDArray, address_of, dtype_of
from rew.python.trees.columns import Columns
from rew.python.trees.roots import reached, root_of
from rew.python.trees.values import Classes, to_scalar


@pickled_in("rew.python.tables")
class NodeTable(NamedTuple):
    """A tree with one row for each node, in preorder, so that row 0 is the root.

    `constructor` holds indices into the tree type's `constructors`. `children` has a column for each child,
    with its row or -1. `fields` has a column for each plane, zero in the rows of other constructors.
    """

    constructor: NDArray
    children: NDArray
    fields: dict[str, NDArray]


def _addresses(storage: Storage, table: NodeTable) -> NDArray:
    columns = [table.constructor, table.children, *(table.fields.get(p.name) for p in storage.planes)]
    return np.array([0 if column is None else address_of(column) for column in columns], np.uintp)


def read_table(storage: Storage, tree: Handle, *, shared: bool = False) -> NodeTable:
    """With `shared`, the graph of a counted tree: each distinct node has a row, before its children."""
    made: list[tuple[NodeTable, NDArray]] = []

    def allocate(rows: int) -> int:
        fields = {plane.name: np.zeros(rows, dtype_of(plane.type)) for plane in storage.planes}
        table = NodeTable(np.empty(rows, np.int32), np.empty((rows, storage.arity), np.int64), fields)
        made.append((table, _addresses(storage, table)))
        return address_of(made[0][1])

    extension().to_table(tree, allocate, shared)
    return made[0][0]


def write_table(storage: Storage, tree: Handle, table: NodeTable, root: int) -> None:
    """The table has the dtypes and shapes of `read_table`, and no other thread has it."""
    addresses = _addresses(storage, table)
    extension().from_table(tree, len(table.constructor), address_of(addresses), root)


def write_graph(storage: Storage, tree: Handle, graph: NodeTable, subtrees: Iterable[Handle]) -> None:
    """Fills a new counted tree. Rows may be shared, and one with the constructor `~n` is subtree n."""
    addresses = _addresses(storage, graph)
    extension().from_graph(tree, len(graph.constructor), address_of(addresses), tuple(subtrees))


def checked_table(
    library: Classes, storage: Storage, parts: tuple[object, ...], root: object
) -> tuple[NodeTable, int]:
    """A private copy of a user's table, and its root's row. The runtime checks that it is a tree."""
    columns = Columns(library, storage, *parts)
    row = root_of(columns) if root is None else int(to_scalar(U64, root, "root"))
    if row >= len(columns.kinds):
        raise WrongValue(f"the root is row {row}, but the table has {len(columns.kinds)} rows")
    if columns.lacks:
        columns.refuse(columns.lacks, reached(columns, row))
    return NodeTable(columns.kinds, columns.links, columns.fields), row
