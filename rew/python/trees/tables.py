"""Node tables: a tree as arrays with one row for each node. Python values come and go this way too, so
neither direction recurses, and only the making or reading of the objects is a Python loop.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np

from rew.lang.flatten import field_parts
from rew.lang.types import U64, Constructor, Scalar, Variant
from rew.native.interface import Member, Plane, Storage
from rew.pickles import pickled_in
from rew.python.adt import Adt, fields_of, maker_of
from rew.python.errors import WrongValue
from rew.python.extension.native import Handle, Number, extension
from rew.python.trees.arrays import NDArray, address_of, dtype_of
from rew.python.trees.columns import Columns
from rew.python.trees.roots import reached, root_of
from rew.python.trees.values import Classes, constructor_of, flatten_fields, to_scalar, unflatten_fields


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


def read_table(storage: Storage, tree: Handle) -> NodeTable:
    made: list[tuple[NodeTable, NDArray]] = []

    def allocate(rows: int) -> int:
        fields = {plane.name: np.zeros(rows, dtype_of(plane.type)) for plane in storage.planes}
        table = NodeTable(np.empty(rows, np.int32), np.empty((rows, storage.arity), np.int64), fields)
        made.append((table, _addresses(storage, table)))
        return address_of(made[0][1])

    extension().to_table(tree, allocate)
    return made[0][0]


def write_table(storage: Storage, tree: Handle, table: NodeTable, root: int) -> None:
    """The table has the dtypes and shapes of `read_table`, and no other thread has it."""
    addresses = _addresses(storage, table)
    extension().from_table(tree, len(table.constructor), address_of(addresses), root)


def checked_table(storage: Storage, parts: tuple[object, ...], root: object) -> tuple[NodeTable, int]:
    """A private copy of a user's table, and its root's row. The runtime checks that it is a tree."""
    columns = Columns(storage, *parts)
    row = root_of(columns) if root is None else int(to_scalar(U64, root, "root"))
    if row >= len(columns.kinds):
        raise WrongValue(f"the root is row {row}, but the table has {len(columns.kinds)} rows")
    if columns.lacks:
        columns.refuse(columns.lacks, reached(columns, row))
    return NodeTable(columns.kinds, columns.links, columns.fields), row


class _Nodes:
    """The nodes of one constructor in a value, gathered for a table."""

    def __init__(self, library: Classes, storage: Storage, constructor: Constructor) -> None:
        self.library, self.constructor = library, constructor
        self.index = next(n for n, member in enumerate(storage.members) if member.constructor is constructor)
        self.planes = storage.members[self.index].planes
        self.leaves = field_parts(constructor)
        self.is_flat = self.leaves == tuple(field.type for field in constructor.fields)
        trees = [(position, leaf) for position, leaf in enumerate(self.leaves) if isinstance(leaf, Variant)]
        self.children = [(child, *tree) for child, tree in enumerate(trees)][::-1]
        self.parts: list[object] = []  # The leaves of each node in turn.

    def add(self, node: Adt) -> int:
        """Gives the position in `parts` of the node's first leaf."""
        start = len(self.parts)
        if self.is_flat:
            self.parts += fields_of(node)
        else:
            flatten_fields(self.library, self.constructor, node, self.parts)
        return start

    def columns(self) -> Iterator[tuple[Plane, list[Number]]]:
        positions = (position for position, leaf in enumerate(self.leaves) if isinstance(leaf, Scalar))
        for plane, position in zip(self.planes, positions, strict=True):
            what = f"field {plane.name} of {self.constructor.name}"
            yield (
                plane,
                [to_scalar(plane.type, part, what) for part in self.parts[position :: len(self.leaves)]],
            )


def table_of_value(library: Classes, storage: Storage, root: Variant, value: object) -> NodeTable:
    by_constructor: dict[Constructor, _Nodes] = {}
    by_class: dict[tuple[type, Variant], _Nodes] = {}
    kinds: list[int] = []
    links: list[int] = []
    childless = [-1] * storage.arity
    pending: list[tuple[object, Variant, int]] = [(value, root, -1)]
    while pending:
        node, variant, link = pending.pop()
        if not (nodes := by_class.get((type(node), variant))):
            constructor = constructor_of(library, variant, node, "a subtree" if kinds else "the value")
            nodes = by_constructor.setdefault(constructor, _Nodes(library, storage, constructor))
            by_class[type(node), variant] = nodes
        if link >= 0:
            links[link] = len(kinds)
        if nodes.leaves:
            start = nodes.add(cast(Adt, node))
            for child, position, type_ in nodes.children:
                pending.append((nodes.parts[start + position], type_, len(links) + child))
        kinds.append(nodes.index)
        links += childless
    table = NodeTable(np.array(kinds, np.int32), np.array(links, np.int64).reshape(len(kinds), -1), {})
    for nodes in by_constructor.values():
        for plane, scalars in nodes.columns():
            column = table.fields[plane.name] = np.zeros(len(kinds), dtype_of(plane.type))
            column[table.constructor == nodes.index] = np.array(scalars, column.dtype)
    return table


def value_of_table(library: Classes, storage: Storage, table: NodeTable) -> Adt:
    """Going up the rows, each node finds its children on top of a stack, the first one topmost."""
    built: list[Adt] = []
    children = iter(built.pop, None)
    makers = {
        index: _values(library, storage.members[index], table, index, children)
        for index in np.unique(table.constructor).tolist()
    }
    for index in table.constructor[::-1].tolist():
        built.append(next(makers[index]))
    return built.pop()


def _values(
    library: Classes, member: Member, table: NodeTable, index: int, children: Iterator[object]
) -> Iterator[Adt]:
    """The nodes of one constructor, from the last row to the first, each made when it is asked for."""
    constructor, make = member.constructor, maker_of(library.classes[member.constructor])
    if not constructor.fields:
        return repeat(make())
    rows = table.constructor == index
    columns = [iter(table.fields[plane.name][rows][::-1].tolist()) for plane in member.planes]
    types = [field.type for field in constructor.fields]
    if all(isinstance(type_, Scalar) or type_ in member.children for type_ in types):
        return map(make, *(columns.pop(0) if isinstance(type_, Scalar) else children for type_ in types))
    scalars = (scalar for row in zip(*columns, strict=True) for scalar in row)
    return (make(*unflatten_fields(library, constructor, scalars, children)) for _ in repeat(None))
