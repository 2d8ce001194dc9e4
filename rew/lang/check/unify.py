"""Types while they are being inferred.

Parameters and results are annotated, so all that is ever open is the type of a literal or of
`fail`. Unification lets it flow from any side, and what nothing decides is `int` or `float`.

Arrays of one element type are the same here. How each is stored is found afterwards, in `exact.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rew.lang.types import F64, I64, Array, Product, Scalar, Type

Kind: TypeAlias = Literal["any", "number", "integer", "float"]

# Stands for a type whose error has been reported. It agrees with every other, so no more follow.
INVALID = Scalar("?", "ptr", 8)


@dataclass(slots=True, eq=False)
class Unknown:
    """Some type of the given kind, until it is found to be the same as another."""

    kind: Kind = "any"
    same_as: Open | None = None


@dataclass(frozen=True, slots=True, eq=False)
class OpenProduct:
    items: tuple[Open, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OpenArray:
    element: Open


Open: TypeAlias = Type | Unknown | OpenProduct | OpenArray
ARRAYS = (Array, OpenArray)
_PRODUCTS = (Product, OpenProduct)


def known(type_: Open) -> Open:
    """What has been found out about the outermost part of a type."""
    found = type_
    while isinstance(found, Unknown) and found.same_as is not None:
        found = found.same_as
    if isinstance(type_, Unknown) and found is not type_:
        type_.same_as = found
    return found


def unify(left: Open, right: Open) -> bool:
    """Make two types the same, if they can be."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        left, right = known(left), known(right)
        if left is right:
            continue
        if isinstance(left, Unknown):
            agree = _bind(left, right)
        elif isinstance(right, Unknown):
            agree = _bind(right, left)
        elif agree := left is INVALID or right is INVALID:
            for leaf in (*open_leaves(left), *open_leaves(right)):
                if isinstance(leaf, Unknown):
                    leaf.same_as = INVALID
        elif isinstance(left, _PRODUCTS) and isinstance(right, _PRODUCTS):
            agree = len(left.items) == len(right.items)
            pairs = zip(reversed(left.items), reversed(right.items), strict=False)
            pending += [(one, other) for one, other in pairs if one is not other]
        elif isinstance(left, ARRAYS) and isinstance(right, ARRAYS):
            agree = True
            pending.append((left.element, right.element))
        else:
            agree = left == right
        if not agree:
            return False
    return True


def open_leaves(type_: Open) -> Iterator[Open]:
    pending = [type_]
    while pending:
        if isinstance(type_ := known(pending.pop()), _PRODUCTS):
            pending += reversed(type_.items)
        elif isinstance(type_, ARRAYS):
            pending.append(type_.element)
        else:
            yield type_


def array_depth(type_: Open) -> int:
    """How many arrays lie within each other in a type."""
    deepest, pending = 0, [(type_, 0)]
    while pending:
        type_, depth = pending.pop()
        if isinstance(type_ := known(type_), _PRODUCTS):
            pending += ((item, depth) for item in type_.items)
        elif isinstance(type_, ARRAYS):
            deepest = max(deepest, depth + 1)
            pending.append((type_.element, depth + 1))
    return deepest


def settled(type_: Open, done: dict[OpenProduct, Product] | None = None) -> Type:
    """The type as far as it is known, with defaults for the rest. Once all is known, `done` saves work."""
    match found := known(type_):
        case Unknown():
            return F64 if found.kind == "float" else I64
        case OpenProduct():
            done = {} if done is None else done
            if found not in done:
                done[found] = Product(tuple([settled(item, done) for item in found.items]))
            return done[found]
        case OpenArray():
            return Array(settled(found.element, done))
        case _:
            return found


def _bind(unknown: Unknown, other: Open) -> bool:
    if isinstance(other, Unknown):
        kinds = {unknown.kind, other.kind}
        if kinds == {"integer", "float"}:
            return False
        if other.kind == "any" or unknown.kind in ("integer", "float"):
            other.kind = unknown.kind
    elif unknown.kind == "any":
        if isinstance(other, OpenProduct | OpenArray) and any(leaf is unknown for leaf in open_leaves(other)):
            return False
    elif other is not INVALID and not _has_kind(other, unknown.kind):
        return False
    unknown.same_as = other
    return True


def _has_kind(type_: Open, kind: Kind) -> bool:
    if not isinstance(type_, Scalar):
        return False
    return type_.is_number and (kind == "number" or type_.is_integer == (kind == "integer"))
