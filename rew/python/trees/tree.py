"""`rew.Tree`, a term in native memory that compiled functions rewrite in place, and its `rew.TreeType`."""

from __future__ import annotations

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any, NamedTuple, Self, get_origin

from rew.lang import flatten
from rew.lang.errors import BadInput, Fault, TooDeep
from rew.lang.types import Constructor, Layout, Variant
from rew.native.interface import Interface
from rew.pickles import pickled_in
from rew.python.adt import Adt, is_named_tuple, type_of
from rew.python.by_value import bundle, calling_cloudpickle, class_token
from rew.python.dask.references import reference
from rew.python.errors import WrongValue, wrong_type
from rew.python.extension.native import Handle, NativeType, extension
from rew.python.files import StrPath, file_named
from rew.python.trees.forms import VariantForm
from rew.python.trees.makers import Loaded, Maker, Name, Named
from rew.python.trees.notation import Style
from rew.python.trees.planes import Planes
from rew.python.trees.stored import size_in_words
from rew.python.trees.tables.rows import read_rows
from rew.python.trees.tables.table import NodeTable, read_table
from rew.python.values.classes import identity_of

_REPR_LENGTH = 100

# Each holds any term that those before it do.
_BY_CAPACITY: tuple[Layout, ...] = ("bfs", "linked", "counted")


@pickled_in("rew.python.tree")
class Tree(Planes, Named[Name]):
    """A tree in native memory. `rew.Tree(value)` makes one of constructor objects, or of another's term.

    `t.left`, `t["left"]` or `t[0]` is a field of the root. If that is a subtree, it is a window on that
    place in `t`: a rewrite of it changes `t`, and it shows whatever is there when it is used.
    """

    __slots__ = ("__weakref__",)

    _type: TreeType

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

    def _whole(self) -> Tree:
        """This term as the root of a tree."""
        return self.copy() if self._owner else self

    @property
    def type(self) -> TreeType[Name]:
        return self._type

    def copy(
        self, *, limit: int | None = None, step_limit: int | None = None, memory_limit: int | None = None
    ) -> Tree[Name]:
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

    def to_arrays(self) -> NodeTable:
        """The term as a node table, which the type's `from_arrays` reads. No row is shared."""
        if (shape := self._type._shape).has_vectors:
            return read_rows(shape, self._type._notation(Style.ROWS), self._handle)
        return read_table(shape, self._whole()._handle)

    def save(self, path: StrPath) -> None:
        """Write the term to a file for the type's `load`. An old file is replaced whole or not at all."""
        with file_named(path) as name:
            extension().save(self._whole()._handle, name)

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
class TreeType(Maker[Tree[Name]], Named[Name]):
    """A tree type, such as `shapes.tree`. For a class of the DSL, `rew.tree_type(cls)` gives it.

    Each way to make a tree takes `limit`, the most slots that it may grow to; `step_limit`, the most
    rules that one call may apply to it in `normalize`; and `memory_limit`, the most bytes that one call on it
    may make resident.
    """

    _library: Types

    def _tree(self, handle: Handle) -> Tree:
        return Tree._of(self, handle)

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
        if named := reference((self.name, self._user_classes)):
            return named
        if self._variant.arguments:
            return tree_type, (Adt._rew_front_end.annotation(self._root, self._library.base),)
        if (dumps := calling_cloudpickle()) and (data := bundle(dumps, self._user_classes)):
            return _unbundled, (data, True)
        return tree_type, self._user_classes[:1]

    def __dask_tokenize__(self) -> object:
        return "rew.TreeType", self._structure, self._fingerprint, [*map(class_token, self._user_classes)]

    def _rew_parts(self) -> dict[Hashable, object]:
        """Each function of the DSL has types of its own, so those go by their classes."""
        if not self._user_classes:
            return {self._library: self._library}
        inside = (
            self._library.types[v] for v in flatten.dependencies(self._root) if v in self._library.types
        )
        return {(type_.name, type_._user_classes): type_ for type_ in inside}

    @cached_property
    def _user_classes(self) -> tuple[type, ...]:
        """For a type of the DSL, its class and then all that its values are made of."""
        classes = self._library.classes_of(flatten.dependencies(self._root))
        return () if isinstance(classes[0], SpecClass) else classes


class Types(Loaded):
    """Has a `TreeType` for each tree type, and for each array with subtrees that a function takes or
    gives."""

    def __init__(self, interface: Interface, address: int, named: Mapping[str, type | Enum]) -> None:
        super().__init__(interface, address, named)
        self.types = {root: TreeType(self, root) for root in interface.storages}

    def of(self, variant: Variant) -> TreeType:
        if not variant.is_tree:
            raise WrongValue(
                f"`{variant}` is not recursive, so its values are passed as they are, not as trees"
            )
        return self.types[variant]

    def native(self, variant: Variant) -> NativeType:
        return self.types[variant]._native

    def counted(self, tree: Tree, variant: Variant, what: str) -> Handle:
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
def _unbundled(classes: bytes, is_deflated: bool = False) -> TreeType:
    return tree_type(pickle.loads(zlib.decompress(classes) if is_deflated else classes)[0])


@pickled_in("rew.python.tree_type")
def tree_type(cls: type[Adt] | type[NamedTuple]) -> TreeType:
    """The tree type whose values are of this class, for `parse`, `load`, `from_arrays` and `new`.

    A generic class needs its type arguments, as in `rew.tree_type(Stack[int])`.
    """
    own = get_origin(cls) or cls
    if not ((isinstance(own, type) and issubclass(own, Adt) and own is not Adt) or is_named_tuple(own)):
        raise wrong_type("a tree type", "a subclass of rew.Adt", cls)
    if isinstance(base := type_of(own), SpecClass):
        return base._rew_library.of(base._rew_library.only(base.__name__))
    found = import_module("rew.dsl").Adt._rew_front_end.compile(base if own is cls else cls)
    assert isinstance(found, TreeType)
    return found
