"""The leaves of a call: the scalars, trees, arrays and functions of its arguments and of its result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter

from rew.lang.flatten import Part, TreeType, dependencies, is_matrix, mentioned, parts, trees, untupled
from rew.lang.records import first_element, record
from rew.lang.types import Array, Arrow, Scalar, Type, Variant
from rew.native.interface import Parameter
from rew.python.calls.unpacking import is_tabular
from rew.python.extension.native import KINDS, ArrayLayout, Role
from rew.python.trees.tree import Types
from rew.python.values.arrays import dtype_of
from rew.python.values.packing import lengths_of, row_shape, scalar_in


@lru_cache(maxsize=1 << 12)
def is_value(type_: Type) -> bool:
    """Whether Python gets a value for such a tree: it is an array, or reaches no recursive type."""
    if not isinstance(type_, Variant) or type_.layout != "counted":
        return isinstance(type_, Array)
    try:
        TopologicalSorter({variant: mentioned(variant) for variant in dependencies(type_)}).prepare()
    except CycleError:
        return False
    return True


@dataclass(frozen=True)
class Leaf:
    """`what` names its parameter in a message, and is empty in a result. `tree` is the type of its handle, if
    it has one. An array that `is_field` of a plain variant goes as its record."""

    type: Part
    tree: TreeType | None
    is_field: bool
    rewritten: bool
    what: str

    @property
    def array(self) -> Array:
        assert isinstance(self.type, Array)
        return self.type

    @property
    def is_direct(self) -> bool:
        """Whether the extension may take an argument for it as it is."""
        return isinstance(self.type, Scalar | Variant) or self._dimensions > 0

    @cached_property
    def is_ready(self) -> bool:
        """Whether the extension gives this array of a result as its caller gets it."""
        array = self.array
        return not self.is_field and (array.capacity is None if array.text else is_tabular(array.element))

    @property
    def _dimensions(self) -> int:
        if isinstance(self.type, Array) and not self.tree and scalar_in(self.type):
            return own if (own := 1 + len(row_shape(self.type))) <= 2 else -1
        return -1

    def described(self, library: Types) -> tuple[object, ...]:
        """As the extension's `binding` takes it."""
        if self.tree:
            role = Role.WRITTEN_TREE if self.rewritten or not self.what else Role.READ_TREE
            return role, 0, library.types[self.tree]._native
        if isinstance(self.type, Scalar):
            return Role.SCALAR, KINDS[self.type]
        if isinstance(self.type, Arrow):
            return Role.FUNCTION, library.interface.arrows.index(self.type)
        array = Array(self.type, 1, True) if self.is_field else self.array
        lengths, rows, scalar = lengths_of(array), row_shape(array), scalar_in(array)
        width = next((-1 if length is None else length for length in rows), 0)
        places = record(array).size, first_element(array)
        layout = ArrayLayout(
            lengths[0], lengths[-1], self._dimensions, width, *places, dtype_of(array.element)
        )
        made = (
            Role.MADE_RECORD
            if array.capacity is not None
            else Role.MADE_TEXT
            if array.text
            else Role.MADE_VECTOR
        )
        return Role.ARRAY if self.what else made, KINDS[scalar] if scalar else 0, layout


def parameter_leaves(parameter: Parameter, what: str) -> Iterator[Leaf]:
    for part, tree, is_field in _parts(parameter.type):
        tree = None if is_matrix(parameter.type) else tree
        yield Leaf(part, tree, is_field, parameter.rewritten and tree is not None, what)


def output_leaves(result: Type, targets: int) -> list[Leaf]:
    """Its trees and arrays. The first trees are the target's."""
    leaves = []
    for part, tree, is_field in _parts(result):
        if not isinstance(part, Scalar):
            leaves.append(Leaf(part, tree, is_field, tree is not None and targets > 0, ""))
            targets -= tree is not None
    return leaves


def _parts(type_: Type) -> Iterator[tuple[Part, TreeType | None, bool]]:
    for item in untupled(type_):
        for part in parts(item):
            yield part, next(iter(trees(part)), None), isinstance(part, Array) and part is not item
