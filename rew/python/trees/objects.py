"""Constructor objects to node tables and back, which is how they become trees and are read from them.

Neither direction recurses, and only the making or reading of the objects is a Python loop. A `rew.Tree` among
the fields of an object joins the table as whole columns. For `counted` the table is a graph, with one row for
each distinct object or node.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import repeat
from typing import Any, cast

import numpy as np

from rew.lang.errors import BadInput
from rew.lang.flatten import field_parts
from rew.lang.types import Constructor, Scalar, Variant
from rew.native.interface import Member, Plane, Storage
from rew.python.adt import Adt, fields_of, maker_of
from rew.python.extension.native import Number
from rew.python.trees.arrays import dtype_of
from rew.python.trees.stored import Stored
from rew.python.trees.tables import NodeTable
from rew.python.trees.values import Classes, constructor_of, flatten_fields, to_scalar, unflatten_fields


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
        self.rows: dict[int, int] = {}  # In a graph, by the `id` of each node.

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


def table_of_value(
    library: Classes,
    storage: Storage,
    root: Variant,
    value: object,
    rows_of: Callable[[Any, Variant], NodeTable],
    *,
    shared: bool = False,
    most_rows: int = sys.maxsize,
) -> NodeTable:
    """The rows in preorder. `rows_of` gives those of a `rew.Tree` that stands where a type is expected.

    With `shared`, an object that is met again gets no new row.
    """
    trees: dict[int, NodeTable] = {}  # By the one row that each takes for now.
    by_constructor: dict[Constructor, _Nodes] = {}
    by_class: dict[tuple[type, Variant], _Nodes] = {}
    kinds: list[int] = []
    links: list[int] = []
    childless = [-1] * storage.arity
    pending: list[tuple[object, Variant, int]] = [(value, root, -1)]
    while pending:
        node, variant, link = pending.pop()
        if (row := len(kinds)) >= most_rows:
            raise BadInput(f"the value has more than {most_rows} nodes")
        if link >= 0:
            links[link] = row
        if not (nodes := by_class.get((type(node), variant))):
            if isinstance(node, Stored):
                trees[row] = rows_of(node, variant)
                kinds.append(-1)
                links += childless
                continue
            constructor = constructor_of(library, variant, node, "a subtree" if kinds else "the value")
            nodes = by_constructor.setdefault(constructor, _Nodes(library, storage, constructor))
            by_class[type(node), variant] = nodes
        if shared and (first := nodes.rows.setdefault(id(node), row)) != row:
            links[link] = first
            continue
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
    return _spliced(table, trees) if trees else table


def _spliced(table: NodeTable, subtrees: Mapping[int, NodeTable]) -> NodeTable:
    """A table in which the rows of each subtree take the place of one row."""
    counts = np.ones(len(table.constructor), np.int64)
    counts[list(subtrees)] = [len(subtree.constructor) for subtree in subtrees.values()]
    starts = np.cumsum(counts) - counts
    whole = NodeTable(
        np.repeat(table.constructor, counts),
        np.repeat(np.where(table.children < 0, -1, starts[table.children]), counts, axis=0),
        {name: np.repeat(column, counts) for name, column in table.fields.items()},
    )
    for row, subtree in subtrees.items():
        rows = slice(starts[row], starts[row] + counts[row])
        whole.constructor[rows] = subtree.constructor
        np.add(subtree.children, rows.start, out=whole.children[rows], where=subtree.children >= 0)
        for name, column in subtree.fields.items():
            if name not in whole.fields:
                whole.fields[name] = np.zeros(len(whole.constructor), column.dtype)
            whole.fields[name][rows] = column
    return whole


def placeholder(storage: Storage, number: int) -> NodeTable:
    """The one row that stands in a graph for a counted subtree."""
    return NodeTable(np.array([~number], np.int32), np.full((1, storage.arity), -1, np.int64), {})


def renumbered(table: NodeTable, source: Storage, target: Storage) -> NodeTable:
    """The same term with the constructors and columns of another storage, which can hold it."""
    if source is target:
        return table
    wanted = {member.constructor.name: (index, member) for index, member in enumerate(target.members)}
    rows, arity = len(table.constructor), min(source.arity, target.arity)
    indices = np.full(len(source.members), -1, np.int32)
    children = np.full((rows, target.arity), -1, np.int64)
    children[:, :arity] = table.children[:, :arity]
    fields = {}
    for index in np.flatnonzero(np.bincount(table.constructor)):
        member = source.members[index]
        indices[index], same = wanted[member.constructor.name]
        for old, new in zip(member.planes, same.planes, strict=True):
            fields[new.name] = table.fields[old.name]
    return NodeTable(indices[table.constructor], children, fields)


def same_term(a: NodeTable, b: NodeTable) -> bool:
    """Of two tables in preorder. Either may lack the columns of constructors that it does not use."""
    return np.array_equal(a.constructor, b.constructor) and all(
        np.array_equal(a.fields[name], b.fields[name]) for name in a.fields.keys() & b.fields.keys()
    )


def value_of_table(library: Classes, storage: Storage, table: NodeTable) -> Adt:
    """Each row comes before its children. So going up the rows, each node finds them built."""
    built: list[Adt] = []
    links = table.children[::-1]
    children = map(built.__getitem__, (len(links) - 1 - links[links >= 0]).data)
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
