"""NumPy arrays of REW's plain values, and views of a tree's memory."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from itertools import islice
from operator import or_
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from rew.lang.flatten import discriminant
from rew.lang.records import LENGTH, first_element, record
from rew.lang.types import Array, Constructor, Product, Scalar, Type, Variant

NDArray: TypeAlias = npt.NDArray[Any]
_Placed: TypeAlias = tuple[np.dtype[Any], int]  # with its offset


@functools.lru_cache(maxsize=1 << 12)
def dtype_of(type_: Type) -> np.dtype[Any]:
    """The plain bytes of a value, as its `Record` has them.

    A fixed array adds a dimension, and a bounded one has a `length` and `elements`. A variant with several
    constructors has the position of its `constructor`, alone if none has fields, and a struct for each.
    """
    whole = record(type_)
    match type_:
        case Scalar(kind=kind, bits=bits):
            letter = {"signed": "i", "unsigned": "u", "ptr": "u", "float": "f", "bool": "b"}[kind]
            return np.dtype(f"{letter}{bits // 8}")
        case Array(element, int() as capacity, fixed):
            each = dtype_of(element)
            elements = np.dtype((each.base, (capacity, *each.shape)))
            members = {"length": (dtype_of(LENGTH), 0), "elements": (elements, first_element(type_))}
            return elements if fixed else _struct(members, whole.size)
        case Product():
            return _struct(_placed(members_of(type_), iter(whole.offsets)), whole.size)
        case Variant(is_tree=False, constructors=constructors):
            if not (tag := discriminant(type_)):
                return _struct(_placed(members_of(constructors[0]), iter(whole.offsets)), whole.size)
            if not any(c.fields for c in constructors):
                return dtype_of(tag)
            offsets = iter(whole.offsets[1:])
            groups = {c.name: _group(own) for c in constructors if (own := _placed(members_of(c), offsets))}
            return _struct({"constructor": (dtype_of(tag), 0), **groups}, whole.size)
    return np.dtype([])


def members_of(whole: Product | Constructor) -> dict[str, Type]:
    """The items of a tuple by NumPy's default names, or the fields of a constructor."""
    if isinstance(whole, Product):
        return {f"f{index}": item for index, item in enumerate(whole.items)}
    return {field.name or f"_{index}": field.type for index, field in enumerate(whole.fields)}


def _placed(members: Mapping[str, Type], offsets: Iterator[int]) -> dict[str, _Placed]:
    """Those that have cells, whose offsets come next. A tuple among them has no padding of its own."""
    placed = {}
    for name, type_ in members.items():
        if isinstance(type_, Product):
            if items := _placed(members_of(type_), offsets):
                placed[name] = _group(items)
        elif own := record(type_).offsets:
            first, *_ = islice(offsets, len(own))
            placed[name] = dtype_of(type_), first - own[0]
    return placed


def _group(members: Mapping[str, _Placed]) -> _Placed:
    start = min(offset for _, offset in members.values())
    end = max(offset + dtype.itemsize for dtype, offset in members.values())
    return _struct({name: (dtype, at - start) for name, (dtype, at) in members.items()}, end - start), start


def _struct(members: Mapping[str, _Placed], size: int) -> np.dtype[Any]:
    formats, offsets = [dtype for dtype, _ in members.values()], [at for _, at in members.values()]
    return np.dtype({"names": [*members], "formats": formats, "offsets": offsets, "itemsize": size})


def are_invalid(type_: Type, records: NDArray) -> NDArray:
    """Which records hold no value of their type, since a bool, a length or a choice is out of range."""
    names, invalid = records.dtype.names or (), np.zeros(len(records), bool)

    def among(whole: Product | Constructor, own: NDArray) -> NDArray:
        kept = {name: member for name, member in members_of(whole).items() if name in (own.dtype.names or ())}
        return functools.reduce(or_, (are_invalid(kept[name], own[name]) for name in kept), invalid)

    match type_:
        case Scalar(kind="bool"):
            return records.view(np.uint8) > 1
        case Array(element, int() as capacity, fixed):
            lengths = np.full(len(records), capacity) if fixed else records["length"]
            elements = records if fixed else records["elements"]
            each = are_invalid(element, elements.reshape(len(records) * capacity, *elements.shape[2:]))
            used = np.arange(capacity) < lengths[:, None]
            return np.asarray((lengths > capacity) | (each.reshape(used.shape) & used).any(axis=1))
        case Product():
            return among(type_, records)
        case Variant(is_tree=False, constructors=[only]):
            return among(only, records)
        case Variant(is_tree=False, constructors=constructors):
            chosen = records["constructor"] if names else records
            wrong = [(chosen == c.index) & among(c, records[c.name]) for c in constructors if c.name in names]
            return functools.reduce(or_, wrong, chosen >= len(constructors))
    return invalid


def address_of(array: NDArray) -> int:
    return int(array.__array_interface__["data"][0])


class _Lent:
    """Memory of a tree, which lasts as long as `pin` does."""

    def __init__(self, pin: object, address: int, length: int, writable: bool) -> None:
        self._pin = pin
        self.__array_interface__ = {
            "version": 3,
            "data": (address, not writable),
            "typestr": "|u1",
            "shape": (length,),
        }


def view(pin: object, address: int, type_: Scalar | Array, length: int, *, writable: bool) -> NDArray:
    """An array over a tree's memory. NumPy refuses to make a read-only one writable."""
    dtype = dtype_of(type_)
    if not length * dtype.itemsize:
        return np.empty(length, dtype)
    return np.ndarray(length, dtype, np.asarray(_Lent(pin, address, length * dtype.itemsize, writable)))


def detached(array: NDArray) -> NDArray:
    """The array, or a copy if it is a view of some tree, which a rewrite could change under its reader."""
    base: object = array
    while base is not None and not isinstance(base, _Lent):
        base = base.obj if isinstance(base, memoryview) else getattr(base, "base", None)
    return array if base is None else array.copy()
