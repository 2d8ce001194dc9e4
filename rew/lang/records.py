"""Where the plain parts of a value lie, when it is an element of an array or an inline array itself.

That is where C has them in the header's structs, so arrays pass to C and to NumPy without a copy. Tuples are
opened up, and a plain variant is its discriminant and a struct for each constructor. An inline array is a
`u32` for its length, unless it is fixed, and then its elements. Trees and vectors take no bytes: they are
`links`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from rew.lang.flatten import discriminant, is_inline, labelled, links, untupled
from rew.lang.types import BOOL, U8, U32, Array, Product, Scalar, Type, Variant

LENGTH = U32


@dataclass(frozen=True, slots=True)
class Record:
    """`offsets` has one for each of the value's `cells`."""

    size: int
    alignment: int
    offsets: tuple[int, ...]


@lru_cache(maxsize=1 << 12)
def record(type_: Type) -> Record:
    match type_:
        case Scalar(bits=bits):
            return Record(bits // 8, bits // 8, (0,))
        case Product():
            return _struct(map(record, untupled(type_)))
        case Variant(is_tree=False, constructors=constructors):
            groups = [_struct(map(record, untupled(*(f.type for f in c.fields)))) for c in constructors]
            whole = _struct([*([record(tag)] if (tag := discriminant(type_)) else []), *groups])
            return whole if whole.size else Record(record(U8).size, 1, whole.offsets)
        case Array(element, int() as capacity, fixed):
            each = record(element)
            whole = _struct(
                [*[record(LENGTH)] * (not fixed), Record(each.size * capacity, each.alignment, ())]
            )
            return Record(whole.size, whole.alignment, (0,))
    return Record(0, 1, ())


def link_count(type_: Type) -> int:
    """How many `links` a type has. It may be one that is far past the limits."""
    counts = (
        link_count(p.element) * (p.capacity or 0) if is_inline(p) else len(links(p)) for p in untupled(type_)
    )
    return sum(counts)


def has_invalid_bytes(type_: Type) -> bool:
    """Whether some records are no value: it has a `bool`, a discriminant or a length."""
    return any(
        not part.fixed or has_invalid_bytes(part.element) if is_inline(part) else selects or part == BOOL
        for _, part, selects in labelled(type_)
    )


def first_element(array: Array) -> int:
    """The offset of an inline array's elements."""
    return 0 if array.fixed else _aligned(record(LENGTH).size, record(array.element).alignment)


def _struct(members: Iterable[Record]) -> Record:
    size, alignment, offsets = 0, 1, list[int]()
    for member in members:
        size, alignment = _aligned(size, member.alignment), max(alignment, member.alignment)
        offsets += (size + offset for offset in member.offsets)
        size += member.size
    return Record(_aligned(size, alignment), alignment, tuple(offsets))


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
