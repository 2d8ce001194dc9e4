"""A tree type of a compiled program: all the ways to make a tree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rew.lang.types import U64, Layout, Variant
from rew.python.adt import Adt
from rew.python.errors import WrongValue, wrong_type
from rew.python.files import StrPath, file_named
from rew.python.loading.classes import SpecClass
from rew.python.trees import tables
from rew.python.trees.tree import Tree, positive
from rew.python.trees.values import to_scalar

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rew.python.loading.library import Library


class TreeType:
    """A tree type, such as `shapes.tree`. For a class of the DSL, `rew.tree_type(cls)` gives it.

    Each way to make a tree takes `limit`, the most slots that it may grow to, and `step_limit`, the most
    rules that one call may apply to it in `normalize`.
    """

    def __init__(self, library: Library, variant: Variant) -> None:
        self._library = library
        self._variant = variant
        self._storage = library.interface.storages[variant]
        self._structure = library.interface.structures[variant]
        self._fingerprint = self._structure ^ self._storage.fingerprint
        self._native = library.core.tree_type(
            library.address, variant.name, self._fingerprint, self._storage.fingerprint
        )

    @property
    def name(self) -> str:
        return self._variant.name

    @property
    def layout(self) -> Layout:
        return self._storage.layout

    @property
    def constructors(self) -> tuple[type[Adt], ...]:
        """The constructors that can occur in such a tree. A node table numbers them in this order."""
        return tuple(self._library.classes[member.constructor] for member in self._storage.members)

    def new(
        self, value: Adt | Tree | None = None, *, limit: int | None = None, step_limit: int | None = None
    ) -> Tree:
        """A tree that holds `value`, or a copy of a tree of either layout.

        Without a value it holds the type's first constructor without fields, or is unset if there is none.
        """
        limits = positive(limit, "limit"), positive(step_limit, "step_limit")
        tree = Tree._of(self, self._library.core.new(self._native, *limits))
        if isinstance(value, Tree):
            self._copy(value, tree)
        elif value is not None:
            table = tables.table_of_value(self._library, self._variant, value)
            tables.write_table(self._storage, tree._handle, table, 0)
        return tree

    def parse(self, text: str | bytes, *, limit: int | None = None, step_limit: int | None = None) -> Tree:
        """The tree that a term such as `Node(Empty, 1, Empty)` spells."""
        if not isinstance(text, str | bytes):
            raise wrong_type("a term", "a str", text)
        tree = self.new(limit=limit, step_limit=step_limit)
        self._library.core.parse(
            tree._handle, text.encode(errors="replace") if isinstance(text, str) else text
        )
        return tree

    def load(self, path: StrPath, *, limit: int | None = None, step_limit: int | None = None) -> Tree:
        """The tree in a file that `Tree.save`, the C functions or `rewc run` wrote, in either layout."""
        tree = self.new(limit=limit, step_limit=step_limit)
        with file_named(path) as name:
            self._library.core.load(tree._handle, name)
        return tree

    def from_arrays(
        self,
        constructor: tables.NodeTable | ArrayLike,
        children: ArrayLike | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
        *,
        root: int = 0,
        limit: int | None = None,
        step_limit: int | None = None,
    ) -> Tree:
        """The tree in a node table: the result of `Tree.to_arrays`, or its three parts.

        `constructor` has each row's index into `constructors`, or its name. `children` has a column for each
        child, with its row, or -1 where the constructor has fewer. `fields` has a column for each plane.
        The rows may come in any order, and those that `root` does not reach are ignored.
        """
        parts: tuple[object, ...] = (constructor, children, {} if fields is None else fields)
        if children is None:
            if not isinstance(constructor, tuple) or len(constructor) != len(parts):
                raise wrong_type("a node table", "the constructors, the children and the fields", constructor)
            parts = constructor if fields is None else (*constructor[:2], fields)
        table = tables.checked_table(self._storage, *parts)
        if (row := int(to_scalar(U64, root, "root"))) >= len(table.constructor):
            raise WrongValue(f"the root is row {row}, but the table has {len(table.constructor)} rows")
        tree = self.new(limit=limit, step_limit=step_limit)
        tables.write_table(self._storage, tree._handle, table, row)
        return tree

    def _copy(self, source: Tree, tree: Tree) -> None:
        core = self._library.core
        if source._type is self:
            core.copy(tree._handle, source._handle)
        elif source._type._structure != self._structure:
            raise wrong_type("the tree", f"of type `{self.name}`", source, self._namesake(source))
        elif source._is_set():
            core.decode(tree._handle, core.encode(source._whole()._handle))
            tree.partial = source.partial

    def _namesake(self, given: object) -> str:
        """A hint, if a tree that is not of this type looks as if it were."""
        is_namesake = isinstance(given, Tree) and given._type.name == self.name
        return "its type has the same name, but another definition" if is_namesake else ""

    def __repr__(self) -> str:
        return f"<tree type {self.name}, {self.layout}>"

    def __reduce__(self) -> tuple[object, ...]:
        if self._library.recipe:
            return _named, (self._library, self.name)
        return tree_type, (self._library.base(self._variant),)


def _named(library: Library, name: str) -> TreeType:
    return library.types[library.interface.variants[name]]


def tree_type(cls: type[Adt]) -> TreeType:
    """The tree type whose values are of this class, for `parse`, `load`, `from_arrays` and `new`."""
    if not (isinstance(cls, type) and issubclass(cls, Adt)) or cls is Adt:
        raise wrong_type("a tree type", "a subclass of rew.Adt", cls)
    base: object = cls._rew_type
    if isinstance(base, SpecClass):
        library = base._rew_library
        variant = library.interface.variants[cls._rew_type.__name__]
    else:
        from rew.dsl.embedded import compiled_type

        library, variant = compiled_type(cls)
    if not variant.is_tree:
        raise WrongValue(f"`{variant}` is not recursive, so its values are passed as they are, not as trees")
    return library.types[variant]
