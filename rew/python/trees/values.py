"""Python values as the flat lists of scalars and trees that native code takes, and back.

Types may nest more deeply than Python's stack, so nothing here recurses.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from itertools import repeat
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
    pending: list[tuple[Type | int, object, str]] = [(type_, value, what)]
    while pending:
        next_, value, what = pending.pop()
        if isinstance(next_, Scalar):
            out.append(to_scalar(next_, value, what))
        elif isinstance(next_, Product):
            items, inside = items_of(next_, value, what), f"an item of {what}"
            pending += zip(reversed(next_.items), reversed(items), repeat(inside))
        elif isinstance(next_, Variant) and not next_.is_tree:
            chosen = constructor_of(library, next_, value, what)
            where = payload(chosen)
            out += [chosen.index, *[0] * (where.start - 1)] if where.start else []
            pending += (width(next_) - where.stop, None, ""), *reversed(_fields(chosen, value))
        else:
            out += [0] * next_ if isinstance(next_, int) else [value]  # The later constructors are zeros.


def flatten_fields(library: Classes, constructor: Constructor, value: object, out: list[object]) -> None:
    for type_, field, what in _fields(constructor, value):
        flatten(library, type_, field, what, out)


def _fields(constructor: Constructor, value: object) -> list[tuple[Type, object, str]]:
    given = zip(constructor.fields, fields_of(value) if isinstance(value, Adt) else [], strict=True)
    return [(f.type, part, f"field {f.name or n} of {constructor.name}") for n, (f, part) in enumerate(given)]


def unflatten(library: Classes, type_: Type, scalars: Iterator[object], trees: Iterator[object]) -> object:
    """The value whose scalars and trees come next."""
    done: list[object] = []
    # A tuple's length, or a constructor, stands where the last of its items is done.
    pending: list[Type | int | Constructor] = [type_]
    while pending:
        if isinstance(next_ := pending.pop(), Scalar):
            done.append(next(scalars))
        elif isinstance(next_, Product):
            pending += len(next_.items), *reversed(next_.items)
        elif isinstance(next_, int):
            done[-next_:] = [tuple(done[-next_:])]
        elif isinstance(next_, Constructor):
            first = len(done) - len(next_.fields)
            done[first:] = [library.value(next_, done[first:])]
            _skip(scalars, width(next_.variant) - payload(next_).stop)
        elif isinstance(next_, Variant) and not next_.is_tree:
            chosen = next_.constructors[cast(int, next(scalars)) if discriminant(next_) else 0]
            _skip(scalars, payload(chosen).start - 1)
            pending += chosen, *[field.type for field in reversed(chosen.fields)]
        else:
            done.append(next(trees))
    return done[0]


def unflatten_fields(
    library: Classes, constructor: Constructor, scalars: Iterator[object], trees: Iterator[object]
) -> list[object]:
    return [unflatten(library, field.type, scalars, trees) for field in constructor.fields]


def _skip(scalars: Iterator[object], count: int) -> None:
    for _ in range(count):
        next(scalars)
