"""How the storage of one array stands to that of another. All types here differ in nothing else.

Storage is ordered by the lengths that it allows: `[t; 3]` is below `[t; ..3]`, that is below `[t; ..4]`, and
a vector is above all. Below all is a capacity of 0, which marks an array that never comes to be, such as the
value of `fail` or an element of `[]`. It gives way in a join, and is a vector wherever it is left or used.
Python's `X | None` is above `X`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from rew.lang import limits
from rew.lang.records import link_count, record
from rew.lang.types import Array, Product, Type, Variant, present


def excess(size: int, children: int) -> str | None:
    """What is too much for one node or inline array, if it has so many plain bytes and children."""
    if children > limits.ARITY:
        return f"{children:,} subtrees, more than the limit of {limits.ARITY}"
    if size > limits.PLAIN_BYTES:
        return f"{size:,} bytes, more than the limit of {limits.PLAIN_BYTES:,}"
    return None


def excess_of(array: Array) -> str | None:
    return excess(record(array).size, link_count(array))


def stored(element: Type, capacity: int | None, fixed: bool = False, text: bool = False) -> Array:
    """An array with room for so many: inline within the limits, and a vector past them."""
    if capacity is not None:
        array = Array(element, max(capacity, 1), fixed and capacity > 0)
        if not excess_of(array):
            return array
    return Array(element, text=text)


def holding(array: Array, element: Type) -> Array:
    """An array of the same lengths, with its elements stored in another way."""
    return array if array.element == element else stored(element, array.capacity or None, array.fixed)


def least(type_: Type) -> Type:
    match type_ := present(type_):
        case Product(items):
            return Product(tuple([least(item) for item in items]))
        case Array(element):
            return Array(least(element), 0)
    return type_


def unbounded(type_: Type) -> Type:
    """With a vector for the type itself, if it is an array."""
    return type_.vector if isinstance(type_, Array) else type_


@dataclass(frozen=True, slots=True)
class Storage:
    """`optional` gives Python's `X | None` for an `X`."""

    optional: Callable[[Type], Type]

    def real(self, type_: Type) -> Type:
        """With a vector for each array that never comes to be."""
        match type_:
            case Variant(is_optional=True):
                return self.optional(self.real(present(type_)))
            case Product(items):
                return Product(tuple([self.real(item) for item in items]))
            case Array(element):
                return replace(type_.vector if type_.capacity == 0 else type_, element=self.real(element))
        return type_

    def join(self, left: Type, right: Type, *, widen: bool = False) -> Type:
        """The least type above both. To `widen` is to make a vector of each array of `left` that has to
        grow."""
        if present(left) is not left or present(right) is not right:
            return self.optional(self.join(present(left), present(right), widen=widen))
        if isinstance(left, Product) and isinstance(right, Product):
            pairs = zip(left.items, right.items, strict=True)
            return Product(tuple([self.join(a, b, widen=widen) for a, b in pairs]))
        if not (isinstance(left, Array) and isinstance(right, Array)) or left == right:
            return left
        element = self.join(left.element, right.element, widen=widen)
        if left.capacity == 0 or right.capacity == 0:
            other = right if left.capacity == 0 else left
            return replace(other, element=element) if other.capacity == 0 else holding(other, element)
        if left.capacity is None or right.capacity is None or (widen and right.capacity > left.capacity):
            return Array(element, text=left.text or right.text)
        fixed = left.fixed and right.fixed and left.capacity == right.capacity
        return stored(element, max(left.capacity, right.capacity), fixed)


def has_room(place: Array, array: Array) -> bool:
    """Whether every length of the array fits the place."""
    if array.capacity is None:
        return place.capacity is None
    return place.fits(array.capacity) and (array.fixed or not place.fixed)


def misfit(found: Type, wanted: Type) -> tuple[Array, Array] | None:
    """An array that every value of `found` holds, and its place in `wanted`, if it can never fit there."""
    if isinstance(found, Product) and isinstance(wanted, Product):
        return next(
            filter(None, [misfit(a, b) for a, b in zip(found.items, wanted.items, strict=True)]), None
        )
    if not (isinstance(found, Array) and isinstance(wanted, Array)) or found.capacity is None:
        return None
    if found.fixed:
        return misfit(found.element, wanted.element) if has_room(wanted, found) else (found, wanted)
    return (found, wanted) if wanted.fixed and found.capacity < (wanted.capacity or 0) else None
