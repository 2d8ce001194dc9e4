"""Python values as the flat lists of scalars and trees that native code takes, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from itertools import islice
from typing import cast

from rew.lang.flatten import discriminant, payload, width
from rew.lang.types import Constructor, Product, Scalar, Type, Variant
from rew.python.adt import Adt, fields_of, maker_of
from rew.python.errors import DoesNotFit, shown, wrong_type
from rew.python.extension.native import KINDS, Number, core


class Classes:
    """What stands for each of a program's constructors: a class, or a member of an `Enum`."""

    def __init__(self, variants: Iterable[Variant], named: Mapping[str, type[Adt] | Enum]) -> None:
        objects = {c: named[c.name] for variant in variants for c in variant.constructors}
        self.classes = {c: cls for c, cls in objects.items() if not isinstance(cls, Enum)}
        self._members = {c: member for c, member in objects.items() if isinstance(member, Enum)}
        self._constructors = {_identity(made): constructor for constructor, made in objects.items()}

    def constructor(self, made: object) -> Constructor | None:
        """The constructor that a class, or a member of an `Enum`, stands for."""
        return self._constructors.get(_identity(made))

    def value(self, constructor: Constructor, fields: list[object]) -> object:
        if constructor in self._members:
            return self._members[constructor]
        return maker_of(self.classes[constructor])(*fields)

    def base(self, variant: Variant) -> type[Adt]:
        """The class of all values of a type."""
        return self.classes[variant.constructors[0]]._rew_type


def _identity(made: object) -> object:
    return (type(made), made.name) if isinstance(made, Enum) else getattr(made, "_rew_identity", None)


def to_scalar(type_: Scalar, value: object, what: str) -> Number:
    try:
        return core().scalar(KINDS[type_], value)
    except OverflowError:
        raise DoesNotFit(f"{what} is {shown(value)}, which does not fit in {type_}") from None
    except (TypeError, ValueError):
        expected = {"float": "a number", "bool": "True or False"}.get(type_.kind, "an integer")
        raise wrong_type(what, expected, value) from None


def constructor_of(library: Classes, variant: Variant, value: object, what: str) -> Constructor:
    constructor = library.constructor(value if isinstance(value, Enum) else type(value))
    if constructor is None or constructor.variant is not variant:
        raise wrong_type(what, f"a value of type `{variant}`", value, _hint(variant, value))
    return constructor


def _hint(variant: Variant, value: object) -> str:
    name = value.name if isinstance(value, Enum) else type(value).__name__
    if any(constructor.name == name for constructor in variant.constructors):
        return f"its class is from another definition of `{variant}`"
    return "`.value()` gives a tree's value" if variant.is_tree and hasattr(value, "_handle") else ""


def items_of(type_: Product, value: object, what: str) -> tuple[object, ...]:
    if not isinstance(value, tuple) or len(value) != len(type_.items):
        raise wrong_type(what, f"a tuple {type_}", value)
    return value


def flatten(library: Classes, type_: Type, value: object, what: str, out: list[object]) -> None:
    """Append one object for each of the type's parts. Scalars are checked, and the rest left as they are."""
    match type_:
        case Scalar():
            out.append(to_scalar(type_, value, what))
        case Product(items):
            for item, part in zip(items, items_of(type_, value, what), strict=True):
                flatten(library, item, part, f"an item of {what}", out)
        case Variant(is_tree=False):
            chosen = constructor_of(library, type_, value, what)
            where = payload(chosen)
            out += [chosen.index, *[0] * (where.start - 1)] if where.start else []
            flatten_fields(library, chosen, value, out)
            out += [0] * (width(type_) - where.stop)
        case _:
            out.append(value)


def flatten_fields(library: Classes, constructor: Constructor, value: object, out: list[object]) -> None:
    parts = fields_of(value) if isinstance(value, Adt) else []
    for index, (field, part) in enumerate(zip(constructor.fields, parts, strict=True)):
        flatten(library, field.type, part, f"field {field.name or index} of {constructor.name}", out)


def unflatten(library: Classes, type_: Type, scalars: Iterator[object], trees: Iterator[object]) -> object:
    """The value whose scalars and trees come next."""
    match type_:
        case Scalar():
            return next(scalars)
        case Product(items):
            return tuple([unflatten(library, item, scalars, trees) for item in items])
        case Variant(is_tree=True):
            return next(trees)
        case Variant():
            row = list(islice(scalars, width(type_)))
            chosen = type_.constructors[cast(int, row[0]) if discriminant(type_) else 0]
            return library.value(chosen, unflatten_fields(library, chosen, iter(row[payload(chosen)]), trees))
        case _:
            raise AssertionError(f"no value has the type {type_}")


def unflatten_fields(
    library: Classes, constructor: Constructor, scalars: Iterator[object], trees: Iterator[object]
) -> list[object]:
    return [unflatten(library, field.type, scalars, trees) for field in constructor.fields]
