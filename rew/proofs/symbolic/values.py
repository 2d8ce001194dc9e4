"""Symbolic values, and their *features*: the whole numbers that a proof may say things about.

The size of a value counts its nodes and the elements of its arrays, and a shared part counts at each of its
places. A plain variant has size 0, whatever it holds.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias, TypeGuard

from rew.lang import program as ir
from rew.lang.types import Array, Constructor, Product, Scalar, Type, Variant
from rew.schedule.polynomial.algebra import Polynomial, polynomial, total, variable

_RECORD_PARTS = 32


@dataclass(frozen=True, slots=True, eq=False)
class Opaque:
    """A float, a pointer, a function or a value of a type variable. Nothing is known of it."""


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    constructor: Constructor
    fields: tuple[Value, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """A value of a variant. If it has no `shape`, a pattern may find one. Only a plain one has a `tag`."""

    variant: Variant
    name: str
    size: Polynomial
    tag: Polynomial | None
    shape: Shape | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Elements:
    """An array."""

    length: Polynomial
    size: Polynomial


# A polynomial is an integer, or a `bool` as 0 or 1. Each of its variables stands for a whole number.
Value: TypeAlias = "Polynomial | Opaque | Data | Elements | tuple[Value, ...]"
Features: TypeAlias = dict[str, Polynomial]


class Names:
    """Makes variables. Those that would have one name get `n`, `n#2` and so on.

    The parts of a value `p` are `p.x` and `p[0]`, so a new name of that form always has a number.
    """

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def new(self, hint: str) -> str:
        self._uses[stem := re.sub(r"[^\w'.\[\]]", "", shown(hint)) or "_"] += 1
        is_plain = self._uses[stem] == 1 and not re.search(r"[.\[]", stem)
        return stem if is_plain else f"{stem}#{self._uses[stem]}"

    def value(self, type_: Type, hint: str) -> Value:
        return _unknown(type_, self.new(hint))


def shown(text: object) -> str:
    return re.sub(r"#\d+", "", str(text))


def is_whole(type_: Type) -> TypeGuard[Scalar]:
    """A type variable is of a subclass of `Scalar`, and only passes for an integer."""
    return type(type_) is Scalar and (type_.is_integer or type_.kind == "bool")


def is_size(name: str) -> bool:
    return name.startswith(("size(", "len("))


def has_size(type_: Type) -> bool:
    if isinstance(type_, Product):
        return any(map(has_size, type_.items))
    return isinstance(type_, Array) or (isinstance(type_, Variant) and type_.is_tree)


def size(*values: Value) -> Polynomial:
    own = [value.size for value in values if isinstance(value, Data | Elements)]
    return total([*own, *[size(*value) for value in values if isinstance(value, tuple)]])


def constructed(constructor: Constructor, fields: Sequence[Value], name: str = "") -> Data:
    variant, shape = constructor.variant, Shape(constructor, tuple(fields))
    if variant.is_tree:
        return Data(variant, name, 1 + size(*fields), None, shape)
    return Data(variant, name, polynomial(0), polynomial(constructor.index), shape)


def field_names(constructor: Constructor, whole: str) -> list[str]:
    names = [field.name for field in constructor.fields]
    return [f"{whole}.{name if all(names) else f'_{i}'}" for i, name in enumerate(names)]


def features(value: Value, type_: Type, name: str) -> Features:
    """The names depend only on the type. Those of a new value are the names of its variables."""
    found = {}
    for part, part_type, path in _parts(value, type_, name):
        match part, part_type:
            case Polynomial(), _:
                found[path] = part
            case Data(tag=Polynomial() as tag), _:
                found[f"tag({path})"] = tag
            case Data(), _:
                found[f"size({path})"] = part.size
            case Elements(), Array(element):
                found[f"len({path})"] = part.length
                found |= {f"size({path})": part.size} if has_size(element) else {}
    return found


def arguments(function: ir.Function, values: Sequence[Value]) -> Features:
    """The features of a call, by the names that the function's parameters give them."""
    names, found = Names(), Features()
    for parameter, value in zip(function.parameters, values, strict=True):
        found |= features(value, parameter.type, names.new(parameter.name))
    return found


def typing_facts(value: Value, type_: Type) -> Iterator[Polynomial]:
    """What is not negative for any value of the type."""
    for part, part_type, _ in _parts(value, type_, ""):
        match part, part_type:
            case Polynomial(), Scalar(kind="bool"):
                yield from (part, 1 - part)
            case Polynomial(), Scalar() as scalar:
                yield from (part - scalar.least, scalar.greatest - part)
            case Data(tag=Polynomial() as tag), Variant() as variant:
                yield from (tag, len(variant.constructors) - 1 - tag)
            case Data(), _:
                yield part.size - 1
            case Elements(), Array() as array:
                yield part.length - (array.capacity or 0) * array.fixed
                yield part.size - part.length
                yield from [array.capacity - part.length] if array.capacity is not None else []


def _is_record(variant: Variant) -> bool:
    """Whether its one constructor is written out at once, as a tuple is."""
    return len(variant.constructors) == 1 and not any(islice(_unfolded(variant), _RECORD_PARTS, None))


def _unfolded(variant: Variant) -> Iterator[Type]:
    pending: list[Type] = [variant]
    while pending:
        yield (type_ := pending.pop())
        match type_:
            case Product(items):
                pending += items
            case Variant(constructors=[only]):
                pending += (field.type for field in only.fields)


def _parts(value: Value, type_: Type, name: str) -> Iterator[tuple[Value, Type, str]]:
    """What is left once tuples and records are taken apart."""
    match value, type_:
        case tuple(), Product(items):
            for i, (item, item_type) in enumerate(zip(value, items, strict=True)):
                yield from _parts(item, item_type, f"{name}[{i}]")
        case Data(shape=Shape(constructor, fields)), Variant() if _is_record(constructor.variant):
            for field, own, path in zip(
                fields, constructor.fields, field_names(constructor, name), strict=True
            ):
                yield from _parts(field, own.type, path)
        case _:
            yield value, type_, name


def _unknown(type_: Type, name: str) -> Value:
    match type_:
        case Product(items):
            return tuple([_unknown(item, f"{name}[{i}]") for i, item in enumerate(items)])
        case Variant(constructors=[only]) if _is_record(type_):
            paths = zip(only.fields, field_names(only, name), strict=True)
            return constructed(only, [_unknown(field.type, path) for field, path in paths], name)
        case Variant(is_tree=True):
            return Data(type_, name, variable(f"size({name})"), None)
        case Variant():
            return Data(type_, name, polynomial(0), variable(f"tag({name})"))
        case Array(element):
            length = variable(f"len({name})")
            return Elements(length, variable(f"size({name})") if has_size(element) else length)
    return variable(name) if is_whole(type_) else Opaque()
