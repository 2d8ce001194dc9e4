"""What lowering knows of a value: its scalars as expressions, and its trees as far as they are known.

A value is flat, like its type in `stores`: a tuple is the parts of its items, one after another.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from rew.lang.flatten import discriminant, scalars
from rew.lang.program import Extern
from rew.lang.types import Constructor, Product, Scalar, Type, Variant
from rew.paths.plan.ir import Handle, Lit, Var


@dataclass(frozen=True, slots=True, eq=False)
class Opaque:
    """A subtree whose constructor is not known. It exists only where some place holds it."""

    type: Variant
    name: str = ""


@dataclass(frozen=True, slots=True)
class Shape:
    """A node that was matched or built. It can be written anywhere, given its opaque subtrees."""

    constructor: Constructor
    parts: Value
    fields: tuple[Known, ...] = field(init=False, compare=False)
    children: tuple[Tree, ...] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", scalars_of(self.parts))
        object.__setattr__(self, "children", trees_of(self.parts))


@dataclass(frozen=True, slots=True)
class Vacant:
    """No tree at all: room for a call to build in."""


Known: TypeAlias = Var | Lit
Tree: TypeAlias = Opaque | Shape | Vacant
Part: TypeAlias = Known | Tree | Handle | Extern
Value: TypeAlias = tuple[Part, ...]


def scalars_of(value: Value) -> tuple[Known, ...]:
    return tuple(part for part in value if isinstance(part, Var | Lit))


def trees_of(value: Value) -> tuple[Tree, ...]:
    return tuple(part for part in value if isinstance(part, Opaque | Shape | Vacant))


def layout(type_: Type) -> Iterator[Type]:
    """The type of each part of a value."""
    match type_:
        case Product(items):
            for item in items:
                yield from layout(item)
        case Variant(is_tree=False):
            yield from scalars(type_)
        case _:
            yield type_


def unknown(types: Iterable[Type], name: str) -> Value:
    """A value of which nothing is known."""

    def part(type_: Type) -> Part:
        assert not isinstance(type_, Product)
        if isinstance(type_, Scalar):
            return Var(name, type_)
        return Opaque(type_, name) if isinstance(type_, Variant) else Handle(name, type_)

    return tuple(part(inner) for type_ in types for inner in layout(type_))


def _width(types: Iterable[Type]) -> int:
    return sum(1 for type_ in types for _ in layout(type_))


def field_types(constructor: Constructor) -> tuple[Type, ...]:
    return tuple(member.type for member in constructor.fields)


def item(value: Value, types: tuple[Type, ...], index: int) -> Value:
    """One of several values that stand in a row."""
    start = _width(types[:index])
    return value[start : start + _width([types[index]])]


def payload(value: Value, constructor: Constructor) -> Value:
    """The fields that a plain variant has if it holds this constructor."""
    earlier = constructor.variant.constructors[: constructor.index]
    start = bool(discriminant(constructor.variant)) + sum(_width(field_types(other)) for other in earlier)
    return value[start : start + _width(field_types(constructor))]


def construct(constructor: Constructor, fields: Value) -> Value:
    variant = constructor.variant
    if variant.is_tree:
        return (Shape(constructor, fields),)
    parts: list[Part] = [Lit(tag, constructor.index)] if (tag := discriminant(variant)) else []
    for other in variant.constructors:
        zeros = (Lit(scalar, 0) for type_ in field_types(other) for scalar in scalars(type_))
        parts += fields if other is constructor else zeros
    return tuple(parts)
