"""A value as a flat row of parts, and the types that a type reaches.

A part is a scalar, a tree, an array or a function. A tuple is the parts of its items in order. A plain
variant is a discriminant (the index of its constructor, left out if it has only one) and then the fields
of *every* constructor, of which only the chosen one's mean anything. Stores, plans, the C interface and
Python all keep values in this order.

Answers are cached by variant and by constructor, so ask only about types whose definition is complete.
Types may nest more deeply than Python's stack, so nothing here recurses.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from rew.lang.types import U8, U16, Array, Arrow, Constructor, Product, Scalar, Type, Variant

Part: TypeAlias = Scalar | Variant | Array | Arrow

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


def trees(type_: Type) -> tuple[Variant, ...]:
    """The trees of a value in order. A plain variant holds none."""
    if isinstance(type_, Product):
        return tuple([item for item in untupled(type_) if isinstance(item, Variant) and item.is_tree])
    return (type_,) if isinstance(type_, Variant) and type_.is_tree else ()


@_cached
def field_parts(constructor: Constructor) -> tuple[Part, ...]:
    return _row(field.type for field in constructor.fields)


@_cached
def children(constructor: Constructor) -> tuple[Variant, ...]:
    return tuple(tree for field in constructor.fields for tree in trees(field.type))


def payload(constructor: Constructor) -> slice:
    """Where a constructor's fields are among the parts of its plain variant."""
    starts = _payload_starts(constructor.variant)
    return slice(starts[constructor.index], starts[constructor.index + 1])


@_cached
def mentioned(variant: Variant) -> tuple[Variant, ...]:
    """The variants that a definition names, each once, in order."""
    types = untupled(*(field.type for constructor in variant.constructors for field in constructor.fields))
    return tuple(dict.fromkeys(type_ for type_ in types if isinstance(type_, Variant)))


def dependencies(root: Variant) -> list[Variant]:
    """`root` and every variant that its definition needs.

    They come breadth first, so the order does not depend on that of the definitions. Saved files rely on it.
    """
    found, seen = [root], {root}
    for variant in found:
        for other in mentioned(variant):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def reached(root: Variant) -> Set[Variant]:
    """The tree types of all subterms of a `root`, itself included."""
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
