"""What the passes from the core language to plans take for a tree: a value of a tree type, or any array.

So one analysis says who owns both, and one symbolic heap says where they are. An inline array is then a child
of its node like any other, at a step of its own, although the layouts keep it inside that node.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Self

from rew.lang import flatten
from rew.lang.flatten import TreeType, is_inline, links
from rew.lang.limits import ARITY
from rew.lang.types import Array, Constructor, Product, Scalar, Type, Variant

_cached = lru_cache(maxsize=1 << 14)


class Inline(int):
    """The step of a path from a node to an inline array, which is its cell number `cell` and has the node's
    children in `row`. As a number it follows every child."""

    constructor: Constructor
    type: Array
    cell: int
    row: range

    def __new__(cls, constructor: Constructor, type_: Array, cell: int, first: int) -> Self:
        step = super().__new__(cls, ARITY + cell)
        step.constructor, step.type, step.cell = constructor, type_, cell
        step.row = range(first, first + len(links(type_)))
        return step

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Inline) and (self.constructor, self.cell) == (other.constructor, other.cell)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return int(self)

    def __str__(self) -> str:
        return f"{self.constructor.name}[{self.cell}]"


def inline_at(path: tuple[int, ...]) -> Inline | None:
    return path[-1] if path and isinstance(path[-1], Inline) else None


def erased(type_: Type) -> Type:
    """The type with each `str` as an array of bytes, since memory does not tell them apart."""
    match type_:
        case Array(element, capacity, fixed):
            return Array(erased(element), capacity, fixed)
        case Product(items) if any(isinstance(token, Array) for token in type_.tokens()):
            return Product(tuple([erased(item) for item in items]))
    return type_


def tree_type(part: TreeType) -> TreeType:
    return Array(erased(part.element), part.capacity, part.fixed) if isinstance(part, Array) else part


def trees(type_: Type) -> tuple[TreeType, ...]:
    """Those of a value, in order."""
    if isinstance(type_, Scalar):
        return ()
    return tuple([tree_type(part) for part in flatten.parts(type_) if isinstance(part, Variant | Array)])


@_cached
def children(constructor: Constructor) -> dict[int, TreeType]:
    """The trees of a node in order, by the step that leads to each."""
    found: dict[int, TreeType] = {}
    cell = child = 0
    for part in flatten.field_parts(constructor):
        if is_inline(part):
            kept = tree_type(part)
            assert isinstance(kept, Array)
            found[Inline(constructor, kept, cell, child)] = kept
        elif isinstance(part, Variant | Array):
            found[child] = tree_type(part)
        cell += isinstance(part, Scalar) or is_inline(part)
        child += len(links(part))
    return found


def is_vector(type_: Type) -> bool:
    return isinstance(type_, Array) and type_.capacity is None
