"""One function of a loaded library, and the general way to call it.

The extension makes the common call by itself. This is for the rest: tuples, variants, lists, callables,
trees that must be copied or built, and the explanation of every mistake.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rew.lang.diagnostics import did_you_mean
from rew.lang.flatten import parts
from rew.lang.types import Array, Arrow, Product, Scalar, Type, Variant
from rew.native.interface import Signature
from rew.python.adt import Adt
from rew.python.calls.outside import outside_function
from rew.python.errors import WrongType, WrongValue, wrong_type
from rew.python.extension.native import KINDS, Role
from rew.python.loading.library import Library
from rew.python.trees import values
from rew.python.trees.arrays import detached
from rew.python.trees.cells import converted
from rew.python.trees.tree import Tree


class Linked:
    """A library with code for each of its externs."""

    def __init__(self, library: Library, externs: Mapping[str, object]) -> None:
        declared = library.interface.externs
        for name in externs:
            if name not in declared:
                hint = did_you_mean(str(name), declared)
                raise WrongValue(f"there is no extern `{name}`{f'; {hint}' if hint else ''}")
        if missing := [f"`{name} : {arrow}`" for name, arrow in declared.items() if name not in externs]:
            raise WrongValue(f"there is no code for the extern {', '.join(missing)}; pass it in externs=")
        code = [
            outside_function(arrow, externs[name], f"extern `{name}`") for name, arrow in declared.items()
        ]
        self.library = library
        self.externs = dict(externs)  # The library does not keep them alive.
        self.address = library.lend_copy(self) if code else library.address
        self.calls_python = any(map(callable, code))
        for index, function in enumerate(code):
            library.extension.bind_extern(self.address, index, function)


@dataclass(frozen=True, slots=True)
class Leaf:
    """A scalar, tree, array or function among the arguments. `what` names its parameter in a message."""

    type: Type
    rewritten: bool
    what: str


class Callee:
    def __init__(self, linked: Linked, signature: Signature) -> None:
        self.linked = linked
        self.library = library = linked.library
        self.signature = signature
        self.labels = [f"argument `{p.name}` of {signature.name}" for p in signature.parameters]
        self.leaves = [
            Leaf(type_, parameter.rewritten and isinstance(type_, Variant), label)
            for parameter, label in zip(signature.parameters, self.labels, strict=True)
            for type_ in parts(parameter.type)
        ]
        self.writes = any(leaf.rewritten for leaf in self.leaves)
        results = parts(signature.returned) if signature.returned else ()
        self.scalars = [type_ for type_ in results if isinstance(type_, Scalar)]
        self.built = [library.types[type_] for type_ in results if isinstance(type_, Variant)]
        roles = [*map(self._role, self.leaves), *((Role.WRITTEN_TREE, 0, t._native) for t in self.built)]
        kinds = bytes(KINDS[scalar] for scalar in self.scalars)
        self.binding = library.extension.binding(
            linked.address, signature.name, tuple(roles), kinds, linked.calls_python
        )

    def _role(self, leaf: Leaf) -> tuple[object, ...]:
        match leaf.type:
            case Scalar():
                return Role.SCALAR, KINDS[leaf.type]
            case Array(element):
                return Role.ARRAY, KINDS[element]
            case Arrow():
                return Role.FUNCTION, self.library.interface.arrows.index(leaf.type)
            case _:
                assert isinstance(leaf.type, Variant)
                role = Role.WRITTEN_TREE if leaf.rewritten else Role.READ_TREE
                return role, 0, self.library.types[leaf.type]._native

    def direct(self, names: Iterable[str], general: Callable[..., object]) -> Callable[..., object]:
        """The fastest callable for this function. `general` gets the calls that the extension cannot make."""
        returned, library = self.signature.returned, self.library
        if self.built or not all(self._is_leaf(parameter.type) for parameter in self.signature.parameters):
            return general
        items = returned.items if isinstance(returned, Product) else (returned,)
        if returned is None or all(isinstance(item, Scalar) for item in items):
            shape = None
        else:

            def shape(*scalars: object) -> object:
                return values.unflatten(library, returned, iter(scalars), iter(()))

        return library.extension.direct(self.binding, tuple(map(sys.intern, names)), general, shape)

    def _is_leaf(self, type_: Type) -> bool:
        """Whether the extension takes this as it is. A rewrite's array may be a view of its tree."""
        return (
            isinstance(type_, Scalar)
            or (isinstance(type_, Variant) and type_.is_tree)
            or (isinstance(type_, Array) and not self.writes)
        )

    def flatten(self, arguments: Sequence[object]) -> list[object]:
        flat: list[object] = []
        for parameter, argument, label in zip(self.signature.parameters, arguments, self.labels, strict=True):
            values.flatten(self.library, parameter.type, argument, label, flat)
        return flat

    def call(self, arguments: Sequence[object]) -> object:
        scalars, trees = self.run(self.flatten(arguments))
        returned = self.signature.returned
        return values.unflatten(self.library, returned, iter(scalars), iter(trees)) if returned else None

    def run(self, flat: Sequence[object]) -> tuple[Sequence[object], list[Tree]]:
        """Call with one object for each leaf. Gives the result's scalars, and the trees that were built."""
        ready = [self.prepare(leaf, given) for leaf, given in zip(self.leaves, flat, strict=True)]
        built = [type_.new() for type_ in self.built]
        return self.library.extension.call(self.binding, (*self.separate(ready), *built)), built

    def prepare(self, leaf: Leaf, given: object) -> object:
        """One leaf as the extension takes it. Scalars are checked already."""
        match leaf.type:
            case Array(element):
                array = converted(element, given, leaf.what, (1,))
                return detached(array) if self.writes else array
            case Arrow():
                return outside_function(leaf.type, given, leaf.what)
            case Variant():
                return self.tree(leaf, given)
            case _:
                return given

    def tree(self, leaf: Leaf, given: object) -> Tree:
        """A tree that is kept as this function expects. A subtree that is only read is copied to be so."""
        assert isinstance(leaf.type, Variant)
        wanted = self.library.types[leaf.type]
        if not isinstance(given, Tree) or given._type._structure != wanted._structure:
            hint = "rew.Tree(value) makes one" if isinstance(given, Adt) else wanted._namesake(given)
            raise wrong_type(leaf.what, f"a rew.Tree of type `{wanted.name}`", given, hint)
        if given._type._fingerprint != wanted._fingerprint:
            differs = "layout" if given._type.layout != wanted.layout else "order of types"
            raise WrongType(
                f"{leaf.what} was made for another {differs}; `{wanted.name}.new(tree)` converts it"
            )
        if given._root._type._storage.fingerprint == wanted._storage.fingerprint:
            return given
        if leaf.rewritten:
            outer = given._root._type.name
            raise WrongValue(
                f"{leaf.what} lies inside a `{outer}`, which keeps it differently; rewrite a copy"
            )
        return given.copy()

    def separate(self, ready: Sequence[object], also_written: Iterable[Tree] = ()) -> list[object]:
        """The leaves, with a copy for each tree that is read while it is rewritten."""
        pairs = list(zip(self.leaves, ready, strict=True))
        written = [tree for leaf, tree in pairs if leaf.rewritten and isinstance(tree, Tree)]
        roots = {id(tree._root) for tree in written}
        if len(roots) < len(written):
            raise WrongValue(f"{self.signature.name} cannot rewrite the same tree twice at once")
        roots.update(id(tree._root) for tree in also_written)
        return [
            given.copy()
            if isinstance(given, Tree) and not leaf.rewritten and id(given._root) in roots
            else given
            for leaf, given in pairs
        ]
