"""`rew.Tree`, a term in native memory that compiled functions rewrite in place, and its `rew.TreeType`."""

from __future__ import annotations

import builtins
import hashlib
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, get_origin

import numpy as np

from rew.lang import flatten
from rew.lang.diagnostics import alternatives
from rew.lang.errors import BadInput, Fault, TooDeep
from rew.lang.types import Constructor, Layout, Variant
from rew.native.interface import Interface
from rew.pickles import pickled_in
from rew.python.adt import Adt, is_named_tuple, type_of
from rew.python.by_value import bundle, calling_cloudpickle, class_token
from rew.python.errors import WrongValue, wrong_type
from rew.python.extension.native import Handle, NativeType, extension
from rew.python.files import StrPath, file_named
from rew.python.trees import tables
from rew.python.trees.arrays import NDArray, address_of
from rew.python.trees.fields import Fields
from rew.python.trees.forms import VariantForm
from rew.python.trees.notation import Notation, Style
from rew.python.trees.planes import planes_of, tags_of
from rew.python.trees.rows import read_rows, write_rows
from rew.python.trees.shape import TableShape
from rew.python.trees.stored import positive, size_in_words
from rew.python.trees.values import Classes, identity_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    _Cells: TypeAlias = ArrayLike | Sequence[object]

_REPR_LENGTH = 100

# Each holds any term that those before it do.
_BY_CAPACITY: tuple[Layout, ...] = ("bfs", "linked", "counted")


@pickled_in("rew.python.tree")
class Tree(Fields):
    """A tree in native memory. `rew.Tree(value)` makes one of constructor objects, or of another's term.

    `t.left`, `t["left"]` or `t[0]` is a field of the root. If that is a subtree, it is a window on that
    place in `t`: a rewrite of it changes `t`, and it shows whatever is there when it is used.
    """

    __slots__ = ("__weakref__", "_owner")

    _type: TreeType
    _owner: Tree | None  # of a window, the whole tree

    def __new__(
        cls,
        value: Adt | NamedTuple | Tree,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> Self:
        if not isinstance(value, Adt | Tree) and not is_named_tuple(type(value)):
            hint = "a type's `parse` reads text" if isinstance(value, str | bytes) else ""
            hint = "a type's `from_builtins` reads such data" if isinstance(value, dict | list) else hint
            raise wrong_type("a tree's value", "made of constructors", value, hint)
        type_ = value._type if isinstance(value, Tree) else tree_type(type(value))
        tree = type_.new(value, limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        return cls._of(type_, tree._handle)

    @classmethod
    def _of(cls, type_: TreeType, handle: Handle, owner: Tree | None = None) -> Self:
        tree = object.__new__(cls)
        _set_type(tree, type_)
        _set_handle(tree, handle)
        _set_owner(tree, owner)
        return tree

    @property
    def _root(self) -> Tree:
        return self._owner or self

    def _whole(self) -> Tree:
        """This term as the root of a tree."""
        return self.copy() if self._owner else self

    @property
    def type(self) -> TreeType:
        return self._type

    @property
    def layout(self) -> Layout:
        return self._root._type.layout

    def copy(
        self, *, limit: int | None = None, step_limit: int | None = None, memory_limit: int | None = None
    ) -> Tree:
        """An independent tree with the same term and, unless others are given, the same limits."""
        _, _, own_limit, own_steps = extension().state(self._handle)
        if limit is None and self._type.layout == self.layout:
            limit = own_limit
        steps = own_steps if step_limit is None else step_limit
        tree = self._type.new(limit=limit, step_limit=steps, memory_limit=memory_limit)
        kept = self._given_memory_limit if memory_limit is None else None
        tree._restore(lambda: self._type._copy(self, tree), kept)
        return tree

    def value(self) -> Any:
        """The term as constructor objects. Where a `counted` tree shares nodes, the objects are shared."""
        return self._type._notation(Style.OBJECTS).read(self._counted())

    def to_builtins(self) -> Any:
        """The term as `json.loads` might give it, which the type's `from_builtins` reads."""
        return self._type._notation(Style.BUILTINS).read(self._counted())

    def _counted(self) -> Handle:
        """This subtree if it is counted, or else a copy in its type's twin."""
        if self.layout == "counted":
            return self._handle
        extension().copy(twin := extension().new(self._type._twin, 0, 0), self._handle)
        return twin

    def to_arrays(self) -> tables.NodeTable:
        """The term as a node table, which the type's `from_arrays` reads. No row is shared."""
        if (shape := self._type._shape).has_vectors:
            return read_rows(shape, self._type._notation(Style.ROWS), self._handle)
        return tables.read_table(shape, self._whole()._handle)

    def save(self, path: StrPath) -> None:
        """Write the term to a file for the type's `load`. An old file is replaced whole or not at all."""
        with file_named(path) as name:
            extension().save(self._whole()._handle, name)

    @property
    def planes(self) -> dict[str, NDArray]:
        """A NumPy view of each field, by slot. Only the slots of the field's constructor mean anything.

        Writing to one changes the tree; those of `bool` and of a variant's choice are read-only. When the
        tree grows or shrinks it moves, and earlier views keep the old memory.
        """
        return planes_of(self._type._shape, self._own_handle())

    @property
    def live(self) -> NDArray:
        """A mask of the slots in use. A type's first constructor without fields uses none."""
        return tags_of(self._type._storage, self._own_handle()).astype(bool)

    def slots_of(self, constructor: builtins.type[Adt]) -> NDArray:
        """A mask of the slots that hold this constructor."""
        storage, classes, wanted = self._type._storage, self._type._library.classes, identity_of(constructor)
        tags = [m.tag for m in storage.members if identity_of(classes.get(m.constructor)) == wanted]
        if not tags or constructor is None:
            raise wrong_type("the constructor", f"one that a `{self._type.name}` can hold", constructor)
        return np.isin(tags_of(storage, self._own_handle()), [tag for tag in tags if tag])

    def _own_handle(self) -> Handle:
        if self.layout == "counted":
            raise WrongValue("a counted tree has no planes; `to_arrays` gives a copy of its fields")
        if self._owner:
            raise WrongValue("a subtree has no planes of its own; use the whole tree's, or those of a copy")
        return self._handle

    def _fields(self, choose: Callable[[Constructor], range], longest: int = sys.maxsize) -> tuple[Any, ...]:
        def chosen(index: int) -> tuple[int, int]:
            fields = choose(self._type._variant.constructors[index])
            return fields.start, fields.stop

        def window(form: VariantForm, handle: Handle) -> Tree:
            return Tree._of(self._type._library.types[form.type], handle, self._root)

        notation = self._type._notation(Style.OBJECTS if longest == sys.maxsize else Style.LISTS)
        fields = extension().fields(self._handle, notation.root.address, chosen, window, longest)
        return (
            tuple(map(or_none, fields)) if self._type._library.has_none and longest == sys.maxsize else fields
        )

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Adt) or is_named_tuple(type(other)):
            return self._holds(other)
        if not isinstance(other, Tree):
            return NotImplemented
        if self._type._structure != other._type._structure:
            return False
        if self._root._type._storage.fingerprint == other._root._type._storage.fingerprint:
            return extension().equal(self._handle, other._handle)
        if "counted" in (self.layout, other.layout) and self.size != other.size:
            return False  # Or it might be unfolded.
        # A term that is too deep for a tree is not that tree's term.
        moved, kept = sorted((self, other), key=lambda tree: _BY_CAPACITY.index(tree._type.layout))
        with suppress(TooDeep):
            kept = kept._whole()
            return extension().equal(
                kept._handle, kept._type.new(moved, limit=max(kept.limit, moved.limit))._handle
            )
        return False

    def _holds(self, value: object) -> bool:
        """Whether a tree made of the value would equal this one, even if it would not fit this layout."""
        if not self._is_set() or identity_of(self.constructor) != identity_of(type(value)):
            return False
        twin = extension().new(self._type._twin, 0, 0)
        try:
            self._type._notation(Style.OBJECTS).write(twin, value, "the value")
        except BadInput:
            return False
        return extension().equal(twin, self._counted())

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._root.nbytes

    def __str__(self) -> str:
        return extension().text(self._handle, sys.maxsize).decode(errors="surrogateescape")

    def __repr__(self) -> str:
        try:
            text = (
                extension().text(self._handle, _REPR_LENGTH).decode(errors="ignore")
                if self._is_set()
                else "unset"
            )
            if len(text) > _REPR_LENGTH:
                text = f"{text[:_REPR_LENGTH]}... ({size_in_words(self.size)} nodes)"
            return f"<rew.Tree {self._type.name}{', partial' if self.partial else ''}: {text}>"
        except Fault as fault:
            return f"<rew.Tree {self._type.name}: {fault}>"

    def _repr_svg_(self) -> str | None:
        """How Jupyter draws a tree."""
        from rew.python.trees.picture import picture

        with suppress(Fault):
            return picture(self)
        return None

    def __copy__(self) -> Tree:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Tree:
        return self.copy()

    def _contents(self) -> tuple[bytes | None, bool, int, int, int | None]:
        """All that a copy needs but the type. The bytes do not depend on where the nodes are."""
        whole = self._whole()
        is_set, partial, limit, step_limit = extension().state(whole._handle)
        data = extension().encode(whole._handle) if is_set else None
        return data, partial, limit, step_limit, self._given_memory_limit

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (self._type, *self._contents())

    def __dask_tokenize__(self) -> object:
        data, *settings = self._contents()
        return self._type.__dask_tokenize__(), hashlib.sha256(data or b"").hexdigest(), settings


# Every window and every result is a new `Tree`, and these spare it the cost of `__setattr__`.
_set_type, _set_handle, _set_owner = (getattr(Tree, slot).__set__ for slot in ("_type", "_handle", "_owner"))


def or_none(given: Any) -> Any:
    """With `None` for each tree of the DSL that is, and with the `X` of each other `X | None`."""
    if type(given) in (tuple, list):
        return type(given)(map(or_none, given))
    if isinstance(given, Tree) and given._type._library.has_none and (absent := given._type._variant.absent):
        return None if given._node(most=0)[0] is absent else given[0] if absent.variant.is_optional else given
    return given


@pickled_in("rew.python.tree")
def _unpickled(
    type_: TreeType,
    data: bytes | None,
    partial: bool,
    limit: int,
    step_limit: int,
    memory_limit: int | None = None,
) -> Tree:
    tree = type_.new(limit=limit, step_limit=step_limit)
    tree._restore(lambda: None if data is None else extension().decode(tree._handle, data), memory_limit)
    tree.partial = partial
    return tree


@pickled_in("rew.python.tree_type")
class TreeType:
    """A tree type, such as `shapes.tree`. For a class of the DSL, `rew.tree_type(cls)` gives it.

    Each way to make a tree takes `limit`, the most slots that it may grow to; `step_limit`, the most
    rules that one call may apply to it in `normalize`; and `memory_limit`, the most bytes that one call on it
    may make resident.
    """

    def __init__(self, library: Types, root: flatten.TreeType) -> None:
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
        value: Adt | NamedTuple | Tree | None = None,
        *,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> Tree:
        """A tree that holds `value`, or a copy of a tree of any layout.

        Without a value it holds the type's first constructor without fields, or is unset if there is none.
        """
        limits = (
            positive(limit, "limit"),
            positive(step_limit, "step_limit"),
            positive(memory_limit, "memory_limit"),
        )
        tree = Tree._of(self, self._library.extension.new(self._native, *limits))
        if isinstance(value, Tree):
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
    ) -> Tree:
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
    ) -> Tree:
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
    ) -> Tree:
        """The tree in a file that `Tree.save`, the C functions or `rewc run` wrote, in any layout."""
        tree = self.new(limit=limit, step_limit=step_limit, memory_limit=memory_limit)
        with file_named(path) as name:
            self._library.extension.load(tree._handle, name)
        return tree

    def from_arrays(
        self,
        constructor: tables.NodeTable | _Cells,
        children: _Cells | None = None,
        fields: Mapping[str, _Cells] | ArrayLike | None = None,
        *,
        root: int | None = None,
        limit: int | None = None,
        step_limit: int | None = None,
        memory_limit: int | None = None,
    ) -> Tree:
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
            tables.write_table(self._library, self._shape, tree._handle, parts, root)
        return tree

    def _of_value(self, value: object, what: str) -> Tree:
        """As `new`, for an argument, which messages call `what`."""
        self._write(tree := self.new(), Style.OBJECTS, value, what)
        return tree

    def _write(self, tree: Tree, style: Style, value: object, what: str) -> None:
        """Give a new tree the term of a value."""
        if self.layout == "counted":
            return self._notation(style).write(tree._handle, value, what)
        self._notation(style).write(twin := extension().new(self._twin, 0, 0), value, what)
        extension().unfold(tree._handle, twin)

    def _notation(self, style: Style) -> Notation:
        """Of threads that race, all use the first, which is kept for good."""
        library = self._library
        return self._notations.get(style) or self._notations.setdefault(
            style,
            Notation(library, self._storage, self._root, style, library.counted, library.native),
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

    def _copy(self, source: Tree, tree: Tree) -> None:
        extension = self._library.extension
        if source._type._structure != self._structure:
            raise wrong_type("the tree", f"of type `{self.name}`", source, self._namesake(source))
        if source._type is self or source.layout == self.layout == "counted":
            extension.copy(tree._handle, source._handle)
        elif source._is_set():
            extension.decode(tree._handle, extension.encode(source._whole()._handle))
            tree.partial = source.partial

    def _namesake(self, given: object) -> str:
        """A hint, if a tree that is not of this type looks as if it were."""
        is_namesake = isinstance(given, Tree) and given._type.name == self.name
        return "its type has the same name, but another definition" if is_namesake else ""

    def __repr__(self) -> str:
        return f"<tree type {self.name}, {self.layout}>"

    def __reduce__(self) -> tuple[object, ...]:
        if not self._user_classes:
            return _named, (self._library, self.name)
        if self._variant.arguments:
            return tree_type, (Adt._rew_front_end.annotation(self._root, self._library.base),)
        if (dumps := calling_cloudpickle()) and (data := bundle(dumps, self._user_classes)):
            return _unbundled, (data,)
        return tree_type, self._user_classes[:1]

    def __dask_tokenize__(self) -> object:
        return "rew.TreeType", self._structure, self._fingerprint, [*map(class_token, self._user_classes)]

    @cached_property
    def _user_classes(self) -> tuple[type, ...]:
        """For a type of the DSL, its class and then all that its values are made of."""
        classes = self._library.classes_of(flatten.dependencies(self._root))
        return () if isinstance(classes[0], SpecClass) else classes


class Types(Classes):
    """The types of a program that is loaded at `address`, with a `TreeType` for each tree type, and for each
    array with subtrees that a function takes or gives."""

    def __init__(self, interface: Interface, address: int, named: Mapping[str, type | Enum]) -> None:
        super().__init__(interface.variants.values(), named)
        self.interface, self.address, self.extension = interface, address, extension()
        self.types = {root: TreeType(self, root) for root in interface.storages}

    def of(self, variant: Variant) -> TreeType:
        if not variant.is_tree:
            raise WrongValue(
                f"`{variant}` is not recursive, so its values are passed as they are, not as trees"
            )
        return self.types[variant]

    def only(self, family: str) -> TreeType:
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
        return self.of(found[0])

    def native(self, variant: Variant) -> NativeType:
        return self.types[variant]._native

    def counted(self, tree: Tree, variant: Variant, what: str) -> Handle:
        """A counted tree for one that stands in a value, where a term of that type is expected."""
        wanted = self.types[variant]
        if tree._type._structure != wanted._structure:
            raise wrong_type(what, f"of type `{wanted.name}`", tree, wanted._namesake(tree))
        return tree._counted()


class SpecClass(type):
    """A class of a spec. Its module cannot be imported, so it is pickled through its library."""

    _rew_library: Types


@pickled_in("rew.python.tree_type")
def _named(library: Types, name: str) -> TreeType:
    return library.types[library.interface.variants[name]]


@pickled_in("rew.python.tree_type")
@lru_cache
def _unbundled(classes: bytes) -> TreeType:
    return tree_type(pickle.loads(classes)[0])


@pickled_in("rew.python.tree_type")
def tree_type(cls: type[Adt] | type[NamedTuple]) -> TreeType:
    """The tree type whose values are of this class, for `parse`, `load`, `from_arrays` and `new`.

    A generic class needs its type arguments, as in `rew.tree_type(Stack[int])`.
    """
    own = get_origin(cls) or cls
    if not ((isinstance(own, type) and issubclass(own, Adt) and own is not Adt) or is_named_tuple(own)):
        raise wrong_type("a tree type", "a subclass of rew.Adt", cls)
    if isinstance(base := type_of(own), SpecClass):
        return base._rew_library.only(base.__name__)
    found = import_module("rew.dsl").Adt._rew_front_end.compile(base if own is cls else cls)
    assert isinstance(found, TreeType)
    return found
