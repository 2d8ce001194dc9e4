"""The ways to make a tree of one type, and how the extension knows that type."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rew.lang import flatten
from rew.lang.diagnostics import alternatives
from rew.lang.types import Layout, Variant
from rew.native.interface import Interface
from rew.python.adt import Adt
from rew.python.errors import WrongValue, wrong_type
from rew.python.extension.native import Handle, NativeType, extension
from rew.python.files import StrPath, file_named
from rew.python.trees.notation import Notation, Style
from rew.python.trees.stored import Stored, positive
from rew.python.trees.tables.rows import write_rows
from rew.python.trees.tables.shape import TableShape
from rew.python.trees.tables.table import NodeTable, write_table
from rew.python.values.arrays import address_of
from rew.python.values.classes import Classes

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    _Cells: TypeAlias = ArrayLike | Sequence[object]

_Tree = TypeVar("_Tree", bound=Stored)

# To a type checker, trees and their types carry the type's name, which the stubs of a package give.
if TYPE_CHECKING:
    import typing_extensions

    Name = typing_extensions.TypeVar("Name", default=Any)

    class Named(Generic[Name]):
        _rew_name: Name

else:
    Name = None

    class Named:
        __slots__ = ()

        def __class_getitem__(cls, name):
            return cls


class Loaded(Classes):
    """The types of a program that is loaded at `address`."""

    def __init__(self, interface: Interface, address: int, named: Mapping[str, type | Enum]) -> None:
        super().__init__(interface.variants.values(), named)
        self.interface, self.address, self.extension = interface, address, extension()

    def only(self, family: str) -> Variant:
        """The type of this name. Of a generic one, the only instance, or else the only one that has an
        alias."""
        every = [variant for variant in self.interface.variants.values() if variant.family == family]
        aliases = {
            t: name for name, t in self.interface.aliases.items() if isinstance(t, Variant) and t in every
        }
        if len(found := [*aliases] or every) > 1:
            ways = [f"`{name}.new(value)`" for name in aliases.values()]
            advice = (
                f"write {alternatives(ways)}"
                if ways
                else "give the one that you mean an alias, and use its `new`"
            )
            raise WrongValue(
                f"`{family}` is generic, and a value does not say which instance it is of; {advice}"
            )
        return found[0]

    def native(self, variant: Variant) -> NativeType:
        raise NotImplementedError

    def counted(self, tree: Any, variant: Variant, what: str) -> Handle:
        """A counted tree for one that stands in a value, where a term of that type is expected."""
        raise NotImplementedError


class Maker(Generic[_Tree]):
    """All of a `rew.TreeType` that needs to know nothing of `rew.Tree`."""

    def __init__(self, library: Loaded, root: flatten.TreeType) -> None:
        self._library = library
        self._root = root
        self._storage = library.interface.storages[root]
        self._structure = library.interface.structures[root]
        self._fingerprint = self._structure ^ self._storage.fingerprint
        self._notations: dict[Style, Notation] = {}
        self._native = library.extension.tree_type(
            library.address, self.name, self._fingerprint, self._storage.fingerprint
        )

    @property
    def name(self) -> str:
        return str(self._root)

    @property
    def _variant(self) -> Variant:
        """Only a call has a tree whose root is an array, and it hands that on as a value."""
        assert isinstance(self._root, Variant)
        return self._root

    @property
    def layout(self) -> Layout:
        return self._storage.layout

    @property
    def constructors(self) -> tuple[type[Any], ...]:
        """The constructors that can occur in such a tree. A node table numbers them in this order."""
        return tuple(
            self._library.classes.get(member.constructor, object) for member in self._storage.members
        )

    def new(
        self,
        value: Adt | NamedTuple | Stored | None = None,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> _Tree:
        """A tree that holds `value`, or a copy of a tree of any layout.

        Without a value it holds the type's first constructor without fields, or is unset if there is none.
        """
        limits = (
            positive(limit, "limit"),
            positive(step_limit, "step_limit"),
            positive(memory_limit, "memory_limit"),
        )
        tree = self._tree(self._library.extension.new(self._native, *limits))
        if isinstance(value, Stored):
            self._copy(value, tree)
        elif value is not None:
            self._write(tree, Style.OBJECTS, value, "the value")
        return tree

    def from_builtins(
        self,
        data: object,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> _Tree:
        """The tree of some nested dicts, lists, strings and numbers, such as `json.loads` gives.

        Each stands for the constructor whose one field can hold it, and `None` for the one without fields.
        """
        tree = self.new(limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        self._write(tree, Style.BUILTINS, data, "the data")
        return tree

    def parse(
        self,
        text: str | bytes,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> _Tree:
        """The tree that a term such as `Node(Empty, 1, Empty)` spells."""
        if not isinstance(text, str | bytes):
            raise wrong_type("a term", "a str", text)
        tree = self.new(limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        self._library.extension.parse(
            tree._handle, text.encode(errors="backslashreplace") if isinstance(text, str) else text
        )
        return tree

    def load(
        self,
        path: StrPath,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> _Tree:
        """The tree in a file that `Tree.save`, the C functions or `rewc run` wrote, in any layout."""
        tree = self.new(limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        with file_named(path) as name:
            self._library.extension.load(tree._handle, name)
        return tree

    def from_arrays(
        self,
        constructor: NodeTable | _Cells,
        children: _Cells | None = None,
        fields: Mapping[str, _Cells] | ArrayLike | None = None,
        *,
        root: int | None = None,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> _Tree:
        """The tree in a node table: the result of `Tree.to_arrays`, or its three parts.

        `constructor` has each row's index into `constructors`, or its name. `children` has a column for each
        child, with its row, or -1 where the constructor has fewer. `fields` has a column for each plane.
        The rows may come in any order. The root is the one that is no row's child; in a forest or a pruned
        table it is `root`, or else row 0. Rows that it does not reach are ignored, as are cells that a row's
        constructor does not use.
        """
        parts: tuple[object, ...] = (constructor, children, {} if fields is None else fields)
        if children is None:
            if not isinstance(constructor, tuple) or len(constructor) != len(parts):
                raise wrong_type("a node table", "the constructors, the children and the fields", constructor)
            parts = constructor if fields is None else (*constructor[:2], fields)
        tree = self.new(limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        if self._shape.has_vectors:
            write_rows(self._library, self._shape, self._notation(Style.ROWS), tree._handle, parts, root)
        else:
            write_table(self._library, self._shape, tree._handle, parts, root)
        return tree

    def _of_value(self, value: object, what: str) -> _Tree:
        """As `new`, for an argument, which messages call `what`."""
        self._write(tree := self.new(), Style.OBJECTS, value, what)
        return tree

    def _write(self, tree: _Tree, style: Style, value: object, what: str) -> None:
        """Give a new tree the term of a value."""
        if self.layout == "counted":
            return self._notation(style).write(tree._handle, value, what)
        self._notation(style).write(twin := extension().new(self._twin, 0, 0), value, what)
        extension().unfold(tree._handle, twin)

    def _notation(self, style: Style) -> Notation:
        """Of threads that race, all use the first, which is kept for good."""
        library = self._library
        return self._notations.get(style) or self._notations.setdefault(
            style, Notation(library, self._storage, self._root, style, library.counted, library.native)
        )

    @cached_property
    def _shape(self) -> TableShape:
        return TableShape(self._storage)

    @cached_property
    def _twin(self) -> NativeType:
        """The same type on `counted`, as which Python's values come and go."""
        if self.layout == "counted":
            return self._native
        nodes = (member.node for member in self._storage.members if member.tag)
        numbers = np.array([n for node in nodes for n in (node.tag, node.size, *node.offsets)], np.uint32)
        return extension().twin(self._native, address_of(numbers))

    def _tree(self, handle: Handle) -> _Tree:
        raise NotImplementedError

    def _copy(self, source: Any, tree: _Tree) -> None:
        """Give a new tree the term of another."""
        raise NotImplementedError
