"""Node tables: a tree as arrays with one row for each node. Python values come and go this way too, so
neither direction recurses, and only the making or reading of the objects is a Python loop.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple, cast

import numpy as np

from rew.lang.diagnostics import did_you_mean
from rew.lang.flatten import field_parts
from rew.lang.types import I32, I64, Constructor, Scalar, Variant
from rew.native.interface import Member, Plane, Storage
from rew.pickles import pickled_in
from rew.python.adt import Adt, fields_of, maker_of
from rew.python.errors import WrongValue, wrong_type
from rew.python.extension.native import Handle, Number, extension
from rew.python.trees.arrays import NDArray, address_of, as_array, converted, dtype_of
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


def checked_table(storage: Storage, constructor: object, children: object, fields: object) -> NodeTable:
    """A private copy of a user's table, of the right shape. The runtime checks that it is a tree."""
    kinds = converted(I32, _numbered(storage, constructor), "constructor", (1,)).copy()
    rows = len(kinds)
    given = converted(I64, children, "children", (1, 2))
    given = given[:, None] if given.ndim == 1 else given
    if len(given) != rows or given.shape[1] > storage.arity:
        raise WrongValue(f"children must have the shape {(rows, storage.arity)}, not {given.shape}")
    links = np.full((rows, storage.arity), -1, np.int64)
    links[:, : given.shape[1]] = given
    planes = {plane.name: plane for plane in storage.planes}
    columns = {}
    for name, column in _by_name(fields).items():
        if name not in planes:
            hint = did_you_mean(str(name), planes) or f"the fields are: {', '.join(planes)}"
            raise WrongValue(f"there is no field {name!r}; {hint}")
        columns[name] = converted(planes[name].type, column, f"field {name}", (1,)).copy()
        if len(columns[name]) != rows:
            raise WrongValue(f"field {name} has {len(columns[name])} rows, and the table {rows}")
    for index, member in enumerate(storage.members):
        missing = [plane.name for plane in member.planes if plane.name not in columns]
        if missing and (kinds == index).any():
            raise WrongValue(f"the table has a {member.constructor.name}, but no field {missing[0]}")
    return NodeTable(kinds, links, columns)


def _by_name(fields: Any) -> Mapping[str, object]:
    """The columns of a mapping, a data frame or a structured array."""
    if isinstance(fields, np.ndarray) and fields.dtype.names:
        return {name: fields[name] for name in fields.dtype.names}
    if not hasattr(fields, "keys"):
        raise wrong_type("fields", "a mapping from names to arrays", fields)
    return dict(fields)


def _numbered(storage: Storage, constructor: object) -> object:
    """The column of constructors, with names replaced by indices."""
    names = as_array(constructor, "constructor")
    is_text = names.dtype.kind in "UST" or (names.size and isinstance(names.flat[0], str))
    if not is_text:
        return constructor
    names = names.astype(str) if names.dtype.kind == "S" else names
    indices = np.full(names.shape, -1, np.int32)
    for index, member in enumerate(storage.members):
        indices[names == member.constructor.name] = index
    if (indices < 0).any():
        raise WrongValue(f"there is no constructor {str(names[indices < 0][0])!r}")
    return indices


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
