"""Python values as the flat lists of scalars and trees that native code takes, and back.

Types may nest more deeply than Python's stack, so nothing here recurses.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np

from rew.lang.flatten import discriminant, parts, payload
from rew.lang.types import Array, Constructor, Product, Scalar, Type, Variant
from rew.python.errors import DoesNotFit, shown, wrong_type
from rew.python.extension.native import KINDS, Number, extension
from rew.python.values.arrays import NDArray, dtype_of
from rew.python.values.classes import Classes


def to_scalar(type_: Scalar, value: object, what: str) -> Number:
    try:
        return extension().scalar(KINDS[type_], value)
    except OverflowError:
        raise DoesNotFit(f"{what} is {shown(value)}, which does not fit in {type_}") from None
    except (TypeError, ValueError):
        raise wrong_type(what, described(type_), value) from None


def described(type_: Scalar) -> str:
    """What a message asks for in place of a wrong value."""
    return {"float": "a number", "bool": "True or False"}.get(type_.kind, "an integer")


def constructor_of(library: Classes, variant: Variant, value: object, what: str) -> Constructor:
    if (constructor := library.constructor(variant, value)) is None:
        raise wrong_type(what, f"a value of type `{variant}`", value, _hint(variant, value))
    return constructor


def _hint(variant: Variant, value: object) -> str:
    name = value.name if isinstance(value, Enum) else type(value).__name__
    if any(constructor.name == name for constructor in variant.constructors):
        return f"its class is from another definition of `{variant}`"
    return ""


def items_of(type_: Product, value: object, what: str) -> tuple[object, ...]:
    if not isinstance(value, tuple) or len(value) != len(type_.items):
        raise wrong_type(what, f"a tuple {type_}", value)
    return value


class _Fields(NamedTuple):
    """A constructor's fields from last to first, and blanks for the other parts of a plain value."""

    types: tuple[Type, ...]
    labels: tuple[str, ...]
    before: tuple[object, ...]
    after: tuple[object, ...]


@lru_cache(maxsize=1 << 14)
def _fields(constructor: Constructor) -> _Fields:
    fields, variant = [*enumerate(constructor.fields)][::-1], constructor.variant
    labels = tuple(f"field {field.name or n} of {constructor.name}" for n, field in fields)
    where = slice(0, 1) if variant.is_tree else payload(constructor)
    blanks = [_blank(part) if isinstance(part, Array) else 0 for part in parts(variant)]
    before = (constructor.index, *blanks[1 : where.start]) if where.start else ()
    return _Fields(tuple(field.type for _, field in fields), labels, before, tuple(blanks[where.stop :]))


def _blank(array: Array) -> NDArray:
    return np.zeros((array.capacity or 0) * array.fixed, dtype_of(array.element))


def flatten(library: Classes, type_: Type, value: object, what: str, out: list[object]) -> None:
    """Append one object for each of the type's parts. Scalars are checked, and the rest left as they are."""
    _flatten(library, [(type_, value, what)], out)


def _flatten(library: Classes, pending: list[tuple[Type | None, object, str]], out: list[object]) -> None:
    while pending:
        type_, value, what = pending.pop()
        if type(type_) is Scalar:
            out.append(to_scalar(type_, value, what))
        elif type(type_) is Product:
            items = items_of(type_, value, what)
            pending += zip(type_.items[::-1], items[::-1], repeat(f"an item of {what}"))
        elif type(type_) is Variant and not type_.is_tree:
            types, labels, before, after = _fields(chosen := constructor_of(library, type_, value, what))
            out += before
            pending += [(None, blank, "") for blank in reversed(after)]
            if types:
                pending += zip(
                    types,
                    library.fields(chosen, value)[::-1],
                    [what] if type_.is_optional else labels,
                    strict=True,
                )
        else:
            out.append(value)


def unflatten(library: Classes, type_: Type, scalars: Iterator[object], others: Iterator[object]) -> object:
    """The value whose scalars come next, and its trees and arrays among the `others`."""
    return _unflatten(library, [type_], scalars, others)[0]


def _unflatten(
    library: Classes,
    pending: list[Type | int | Constructor],
    scalars: Iterator[object],
    others: Iterator[object],
) -> list[object]:
    """In `pending`, a tuple's length or a constructor stands where the last of its items is done."""
    done: list[object] = []
    while pending:
        next_ = pending.pop()
        if type(next_) is Scalar:
            done.append(next(scalars))
        elif type(next_) is Product:
            pending += (len(next_.items), *next_.items[::-1])
        elif type(next_) is int:
            done[-next_:] = [tuple(done[-next_:])]
        elif type(next_) is Constructor:
            first = len(done) - len(next_.fields)
            done[first:] = [library.value(next_, done[first:])]
            for blank in _fields(next_).after:
                next(scalars if type(blank) is int else others)
        elif type(next_) is Variant and not next_.is_tree:
            chosen = next_.constructors[cast(int, next(scalars)) if discriminant(next_) else 0]
            types, _, before, _ = _fields(chosen)
            for blank in before[1:]:
                next(scalars if type(blank) is int else others)
            pending += (chosen, *types)
        else:
            done.append(next(others))
    return done
