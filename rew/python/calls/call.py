"""One function of a loaded library, and the general way to call it.

The extension makes the common call by itself. This is for the rest: tuples, variants, lists, records,
callables, trees that must be copied or built, and the explanation of every mistake.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import repeat
from typing import Any

from rew.lang.diagnostics import did_you_mean
from rew.lang.flatten import scalars
from rew.lang.types import Array, Arrow, Product, Scalar, Type, Variant
from rew.native.interface import Signature
from rew.python.adt import Adt
from rew.python.calls.leaves import Leaf, is_value, output_leaves, parameter_leaves
from rew.python.calls.outside import outside_function
from rew.python.calls.unpacking import listed, unpacked, value_of
from rew.python.errors import WrongType, WrongValue, wrong_type
from rew.python.extension.native import KINDS
from rew.python.loading.library import Library
from rew.python.trees.tree import Tree, TreeType, or_none
from rew.python.values.arrays import detached
from rew.python.values.flat import flatten, unflatten
from rew.python.values.packing import check_length, packed
from rew.python.values.ragged import Ragged


class Linked:
    """A library with code for each of its externs."""

    def __init__(self, library: Library, externs: Mapping[str, object]) -> None:
        declared = library.interface.externs
        for name in externs:
            if name not in declared:
                hint = did_you_mean(str(name), declared)
                raise WrongValue(f"there is no extern `{name}`{f'; {hint}' if hint else ''}")
        every = {**library.externs, **externs}
        if missing := [f"`{name} : {arrow}`" for name, arrow in declared.items() if name not in every]:
            raise WrongValue(f"there is no code for the extern {', '.join(missing)}; pass it in externs=")
        code = [outside_function(arrow, every[name], f"extern `{name}`") for name, arrow in declared.items()]
        self.library = library
        self.externs = dict(externs)  # The library does not keep them alive.
        self.address = library.lend_copy(self) if code else library.address
        self.calls_python = any(map(callable, code))
        for index, function in enumerate(code):
            library.extension.bind_extern(self.address, index, function)


class Callee:
    """`outputs` are the trees and arrays of the result. It has `made` those that are not its target's."""

    def __init__(self, linked: Linked, signature: Signature) -> None:
        self.linked = linked
        self.library = library = linked.library
        self.signature = signature
        self.labels = [f"argument `{p.name}` of {signature.name}" for p in signature.parameters]
        self.leaves = [
            leaf
            for parameter, label in zip(signature.parameters, self.labels, strict=True)
            for leaf in parameter_leaves(parameter, label)
        ]
        self.targets = [index for index, leaf in enumerate(self.leaves) if leaf.rewritten]
        self.writes = bool(self.targets)
        self.scalars = scalars(signature.result)
        self.outputs = output_leaves(signature.result, len(self.targets))
        self.made = [leaf for leaf in self.outputs if not leaf.rewritten]
        self.builds = any(leaf.tree for leaf in self.made)
        self._recursive = {
            index: library.types[leaf.tree]
            for index, leaf in enumerate(self.leaves)
            if leaf.tree and not is_value(leaf.type)
        }
        self._returns: dict[tuple[bool, ...], tuple[Type | None, list[Leaf]]] = {}
        self.returned = signature.without(index in self._recursive for index in self.targets)
        roles = (leaf.described(library) for leaf in (*self.leaves, *self.made))
        kinds = bytes(KINDS[scalar] for scalar in self.scalars)
        self.binding = library.extension.binding(
            linked.address, signature.name, tuple(roles), kinds, linked.calls_python
        )

    def direct(self, names: Iterable[str], general: Callable[..., object]) -> Callable[..., object]:
        """The fastest callable for this function. `general` gets the calls that the extension cannot make."""
        wholes = [parameter.type for parameter in self.signature.parameters]
        if self.builds or wholes != [leaf.type for leaf in self.leaves if leaf.is_direct]:
            return general
        returned, count = self.signature.without([True] * len(self.targets)), len(self.made)
        items = returned.items if isinstance(returned, Product) else (returned,)
        if returned is None or items == (*(leaf.type for leaf in self.made if leaf.is_ready), *self.scalars):
            shape = None
        else:

            def shape(*parts: object) -> object:
                arrays = map(self.finished, self.made, parts)
                return unflatten(self.library, returned, iter(parts[count:]), arrays)

        return self.library.extension.direct(self.binding, tuple(map(sys.intern, names)), general, shape)

    def call(self, arguments: Sequence[object], *, takes_values: bool = False) -> object:
        """A target that is given as a value is returned as one.

        If it `takes_values`, that holds for any type, and the trees that it makes of values are values too.
        """
        flat: list[object] = []
        for parameter, argument, label in zip(self.signature.parameters, arguments, self.labels, strict=True):
            flatten(self.library, parameter.type, argument, label, flat)
        as_values = takes_values and any(
            self._is_term(flat[index], type_) for index, type_ in self._recursive.items()
        )
        in_place = tuple([isinstance(flat[index], Tree) for index in self.targets])
        if as_values:
            self._plant(flat)
            if any(in_place):
                in_place, as_values = tuple([isinstance(flat[index], Tree) for index in self.targets]), False
        scalars, outputs = self.run(list(map(self.prepare, self.leaves, flat)), in_place)
        type_, leaves = self.returns(in_place)
        others = map(self.finished, leaves, outputs, repeat(as_values))
        return unflatten(self.library, type_, iter(scalars), others) if type_ else None

    def _is_term(self, given: object, type_: TreeType) -> bool:
        """Whether a value stands in the place of a tree."""
        if isinstance(given, Tree):
            return False
        return isinstance(given, Adt) or self.library.constructor(type_._variant, given) is not None

    def _plant(self, flat: list[Any]) -> None:
        """Make a tree of each value that stands in the place of one."""
        for index, type_ in self._recursive.items():
            if self._is_term(flat[index], type_):
                flat[index] = type_._of_value(flat[index], "the value")

    def run(self, ready: Sequence[object], in_place: Iterable[bool]) -> tuple[Sequence[object], list[object]]:
        """Call with an object for each leaf. Gives the result's scalars, and the outputs it `returns`."""
        built = [self.library.types[leaf.tree].new() if leaf.tree else None for leaf in self.made]
        given = self.separate(ready) if self.writes else ready
        parts = self.library.extension.call(self.binding, (*given, *built))
        if not self.outputs:
            return parts, []
        rest = iter(parts)
        made = iter([next(rest) if tree is None else tree for tree in built])
        targets = (None if kept else ready[index] for index, kept in zip(self.targets, in_place, strict=True))
        outputs = [next(targets if leaf.rewritten else made) for leaf in self.outputs]
        return list(rest), [output for output in outputs if output is not None]

    def returns(self, in_place: tuple[bool, ...]) -> tuple[Type | None, list[Leaf]]:
        """The result and its outputs, without those of the targets that are rewritten `in_place`."""
        if in_place not in self._returns:
            dropped = iter(in_place)
            leaves = [leaf for leaf in self.outputs if not (leaf.rewritten and next(dropped))]
            self._returns[in_place] = self.signature.without(in_place), leaves
        return self._returns[in_place]

    def finished(self, leaf: Leaf, made: Any, as_value: bool = False) -> object:
        """An output of one call, as its caller gets it."""
        if leaf.tree:
            if as_value or is_value(leaf.type):
                return value_of(self.library, leaf.type, made)
            inside = or_none(made) if self.library.has_none else made
            return inside.copy() if isinstance(inside, Tree) and inside is not made else inside
        if leaf.is_field:
            return listed(self.library, leaf.type, made, is_field=True)[0]
        return made if leaf.is_ready else unpacked(self.library, leaf.array, made)

    def prepare(self, leaf: Leaf, given: object) -> object:
        """One leaf as the extension takes it. Scalars are checked already."""
        if leaf.tree:
            return self.tree(leaf, given)
        if isinstance(leaf.type, Arrow):
            return outside_function(leaf.type, given, leaf.what)
        if isinstance(leaf.type, Scalar):
            return given
        elements = packed(self.library, leaf.array, given, leaf.what)
        if leaf.is_field:
            return packed(self.library, Array(leaf.type), [elements], leaf.what)
        return detached(elements) if self.writes else elements

    def tree(self, leaf: Leaf, given: object) -> Tree:
        """A tree that is kept as this function expects. A subtree that is only read is copied to be so."""
        assert leaf.tree
        wanted = self.library.types[leaf.tree]
        if isinstance(leaf.type, Array):
            given = list(given) if isinstance(given, Ragged) else given
            if isinstance(given, Sized) and not isinstance(given, str | bytes):
                check_length(leaf.type, len(given), leaf.what)
        is_optional = isinstance(leaf.type, Variant) and leaf.type.is_optional and not leaf.rewritten
        if given._type is not wanted and is_optional if isinstance(given, Tree) else is_value(leaf.type):
            return wanted._of_value(given, leaf.what)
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
