"""A value as a flat row of parts, and the types that a type reaches.

A part is a scalar, a tree, an array or a function. A tuple is the parts of its items in order. A plain
variant is a discriminant (the index of its constructor, left out if it has only one) and then the fields
of *every* constructor, of which only the chosen one's mean anything. Stores, plans, the C interface and
Python all keep values in this order.

Answers are cached by variant and by constructor, so ask only about types whose definition is complete.
Types may nest more deeply than Python's stack, so nothing here recurses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeAlias, TypeGuard

from rew.lang.types import U8, U16, Array, Arrow, Constructor, Product, Scalar, Type, Variant

Part: TypeAlias = Scalar | Variant | Array | Arrow
TreeType: TypeAlias = Variant | Array

# Room for the largest program, without keeping every program of a long session alive.
_cached = lru_cache(maxsize=1 << 14)


class Labelled(NamedTuple):
    label: str
    type: Part
    is_discriminant: bool


def discriminant(variant: Variant) -> Scalar | None:
    """The scalar that says which constructor a plain variant holds."""
    count = len(variant.constructors)
    return None if count == 1 else U8 if count <= 256 else U16


def labelled(type_: Type, label: str = "") -> Iterator[Labelled]:
    """The parts of a value. If it has a `label`, each part's is that and the way to the part."""
    pending = [(label, type_)]
    while pending:
        label, type_ = pending.pop()
        if isinstance(type_, Product):
            inside = [(str(index), item) for index, item in enumerate(type_.items)]
        elif isinstance(type_, Variant) and not type_.is_tree:
            if scalar := discriminant(type_):
                yield Labelled(label, scalar, True)
            inside = [
                (field.name or f"{constructor.name}_{index}", field.type)
                for constructor in type_.constructors
                for index, field in enumerate(constructor.fields)
            ]
        else:
            yield Labelled(label, type_, False)
            continue
        pending += [(label and f"{label}.{step}", inner) for step, inner in reversed(inside)]


def distinct_names(constructors: Sequence[Constructor]) -> dict[Constructor, str]:
    """Each one's name, after that of its type if another has the same."""
    uses = Counter(c.name for c in constructors)
    return {c: c.name if uses[c.name] == 1 else f"{c.variant}.{c.name}" for c in constructors}


def labelled_fields(constructors: Sequence[Constructor]) -> dict[Constructor, list[Labelled]]:
    """The parts of each one's fields. A field goes by its own name, if it has one that no other has."""
    uses = Counter(field.name for constructor in constructors for field in constructor.fields)
    return {
        c: [
            part
            for index, (name, type_) in enumerate((field.name, field.type) for field in c.fields)
            for part in labelled(type_, name if name and uses[name] == 1 else f"{own}_{index}")
        ]
        for c, own in distinct_names(constructors).items()
    }


def untupled(*types: Type) -> list[Part]:
    """These types in order, with each tuple replaced by its items. Plain variants stay whole."""
    found, pending = [], [*reversed(types)]
    while pending:
        if isinstance(type_ := pending.pop(), Product):
            pending += reversed(type_.items)
        else:
            found.append(type_)
    return found


def parts(type_: Type) -> tuple[Part, ...]:
    if isinstance(type_, Product):
        return _row(type_.items)
    return _plain(type_) if isinstance(type_, Variant) and not type_.is_tree else (type_,)


def width(type_: Type) -> int:
    return len(parts(type_))


def scalars(type_: Type) -> tuple[Scalar, ...]:
    """The scalars of a value in order."""
    if isinstance(type_, Scalar):
        return (type_,)
    return tuple([part for part in parts(type_) if isinstance(part, Scalar)])


def cells(type_: Type) -> tuple[Scalar | Array, ...]:
    """What a node keeps of a field in planes: its scalars and its inline arrays, in order."""
    return tuple([part for part in parts(type_) if isinstance(part, Scalar) or is_inline(part)])


def is_matrix(type_: Type) -> bool:
    """Whether, as the whole type of a parameter, it is rectangular when it comes from outside."""
    row = type_.element if isinstance(type_, Array) and type_.capacity is None else None
    plain = isinstance(row, Array) and row.capacity is None and not row.text
    return plain and isinstance(row, Array) and isinstance(row.element, Scalar) and row.element.is_number


def is_inline(part: Type) -> TypeGuard[Array]:
    return isinstance(part, Array) and part.capacity is not None


def trees(type_: Type) -> tuple[TreeType, ...]:
    """The parts of a value that C and Python hold in a tree's handle, where an array is always a vector."""
    held = (item for item in untupled(type_) if isinstance(item, TreeType) and item.is_tree)
    return tuple([item.vector if isinstance(item, Array) else item for item in held])


def links(type_: Type) -> tuple[TreeType, ...]:
    """The children that a field gives its node: trees and vectors. An inline array has those of as many
    elements as it has room for, of which the unused are dead."""
    found: list[TreeType] = []
    for item in untupled(type_):
        if isinstance(item, Array):
            found += [item] if item.capacity is None else links(item.element) * item.capacity
        elif isinstance(item, Variant) and item.is_tree:
            found.append(item)
    return tuple(found)


@_cached
def field_parts(constructor: Constructor) -> tuple[Part, ...]:
    return _row(field.type for field in constructor.fields)


@_cached
def children(constructor: Constructor) -> tuple[TreeType, ...]:
    return tuple(tree for field in constructor.fields for tree in links(field.type))


def payload(constructor: Constructor) -> slice:
    """Where a constructor's fields are among the parts of its plain variant."""
    starts = _payload_starts(constructor.variant)
    return slice(starts[constructor.index], starts[constructor.index + 1])


@_cached
def mentioned(variant: Variant) -> tuple[Variant, ...]:
    """The variants that a definition names, each once, in order."""
    return named(*field_types(variant))


def field_types(variant: Variant) -> Iterator[Type]:
    return (field.type for constructor in variant.constructors for field in constructor.fields)


def named(*types: Type) -> tuple[Variant, ...]:
    """The variants among these, and in their tuples and arrays, each once, in order."""
    return tuple(dict.fromkeys(type_ for type_ in within(*types) if isinstance(type_, Variant)))


def within(*types: Type) -> Iterator[Part]:
    """These types in order, without their tuples, and with each array followed by what is in its element."""
    pending = untupled(*types)[::-1]
    while pending:
        yield (type_ := pending.pop())
        pending += untupled(type_.element)[::-1] if isinstance(type_, Array) else ()


def dependencies(root: Type) -> list[Variant]:
    """`root`, or the variants of an array's element, and every variant that their definitions need.

    They come breadth first, so the order does not depend on that of the definitions. Saved files rely on it.
    """
    found = list(named(root))
    seen = set(found)
    for variant in found:
        for other in mentioned(variant):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def contained(type_: Type) -> Iterator[Part]:
    """The types of all that a value may hold, at any depth, and its own."""
    return within(type_, *(held for variant in dependencies(type_) for held in field_types(variant)))


def reached(root: TreeType) -> Set[Variant]:
    """The variants of all subterms of a `root`, itself included."""
    return dict.fromkeys(v for v in dependencies(root) if v.is_tree or v is root).keys()


def _row(types: Iterable[Type]) -> tuple[Part, ...]:
    return tuple([part for item in untupled(*types) for part in parts(item)])


@_cached
def _plain(variant: Variant) -> tuple[Part, ...]:
    return tuple(part.type for part in labelled(variant))


@_cached
def _payload_starts(variant: Variant) -> tuple[int, ...]:
    widths = (len(field_parts(constructor)) for constructor in variant.constructors)
    return tuple(accumulate(widths, initial=1 if discriminant(variant) else 0))
