"""What lowering knows of a value: its scalars as expressions, and its trees as far as they are known.

A value is flat, like its type in `flatten`: a tuple is the parts of its items, one after another.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from rew.lang import flatten
from rew.lang.flatten import TreeType
from rew.lang.program import Extern
from rew.lang.types import Arrow, Constructor, Scalar, Type
from rew.paths.plan.ir import Handle, Lit, Var
from rew.paths.trees import children, tree_type


@dataclass(frozen=True, slots=True, eq=False)
class Opaque:
    """A subtree whose constructor is not known. It exists only where some place holds it."""

    type: TreeType
    name: str = ""


@dataclass(frozen=True, slots=True)
class Shape:
    """A node that was matched or built. It can be written anywhere, given its opaque subtrees."""

    constructor: Constructor
    parts: Value
    fields: tuple[Known, ...] = field(init=False, compare=False)
    children: tuple[Tree, ...] = field(init=False, compare=False)
    size: int = field(init=False, compare=False)  # in the nodes that were built

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", scalars_of(self.parts))
        object.__setattr__(self, "children", trees_of(self.parts))
        object.__setattr__(
            self, "size", 1 + sum(c.size if isinstance(c, Shape) else 1 for c in self.children)
        )

    @property
    def below(self) -> list[tuple[int, Tree]]:
        """Each child with the step that leads to it."""
        return list(zip(children(self.constructor), self.children, strict=True))


@dataclass(frozen=True, slots=True)
class Vacant:
    """No tree at all: a place for a call to build in, or a value that nothing will look at."""


Known: TypeAlias = Var | Lit
Tree: TypeAlias = Opaque | Shape | Vacant
Part: TypeAlias = Known | Tree | Handle | Extern
Value: TypeAlias = tuple[Part, ...]


def scalars_of(value: Value) -> tuple[Known, ...]:
    return tuple(part for part in value if isinstance(part, Var | Lit))


def trees_of(value: Value) -> tuple[Tree, ...]:
    return tuple(part for part in value if isinstance(part, Opaque | Shape | Vacant))


def type_of(tree: Tree) -> TreeType:
    assert not isinstance(tree, Vacant)
    return tree.type if isinstance(tree, Opaque) else tree.constructor.variant


def unknown(types: Iterable[Type], name: str) -> Value:
    """A value of which nothing is known."""

    def part(type_: flatten.Part) -> Part:
        if isinstance(type_, Scalar):
            return Var(name, type_)
        return Handle(name, type_) if isinstance(type_, Arrow) else Opaque(tree_type(type_), name)

    return tuple([part(inner) for type_ in types for inner in flatten.parts(type_)])


def undefined(type_: Type) -> Value:
    return tuple([Lit(part, 0) if isinstance(part, Scalar) else Vacant() for part in flatten.parts(type_)])


def field_types(constructor: Constructor) -> tuple[Type, ...]:
    return tuple(member.type for member in constructor.fields)


def item(value: Value, types: tuple[Type, ...], index: int) -> Value:
    """One of several values that stand in a row."""
    start = sum(map(flatten.width, types[:index]))
    return value[start : start + flatten.width(types[index])]


def construct(constructor: Constructor, fields: Value) -> Value:
    if constructor.variant.is_tree:
        return (Shape(constructor, fields),)
    parts = list(undefined(constructor.variant))
    parts[flatten.payload(constructor)] = fields
    if scalar := flatten.discriminant(constructor.variant):
        parts[0] = Lit(scalar, constructor.index)
    return tuple(parts)
