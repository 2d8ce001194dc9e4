"""What each operator means on values of any type: comparisons, and all that is done to arrays."""

from __future__ import annotations

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cmp_to_key
from typing import cast

from rew.lang import program as ir
from rew.lang.errors import OutOfBounds
from rew.lang.interpret.arithmetic import compute
from rew.lang.interpret.values import Edited, Value, differences, parts, spliced
from rew.lang.types import Array, Product, Scalar, Type

UNSET: Value = []

_COMPARISONS: Mapping[ir.Operator, Callable[[ir.Number, ir.Number], bool]] = {
    "eq": operator.eq, "ne": operator.ne,
    "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip


def applied(name: ir.Operator, type_: Type, values: list[Value]) -> Value:
    """Apply an operator whose result has the given type."""
    if name in _COMPARISONS:
        return _compared(name, *values)
    if isinstance(values[0], list | Edited):
        return _on_array(name, *values)
    assert isinstance(type_, Scalar)
    return compute(name, type_, *cast("list[ir.Number]", values))


def sorted_by(elements: Sequence[Value], keys: Sequence[Value]) -> list[Value]:
    def order(left: int, right: int) -> int:
        for one, other in differences(keys[left], keys[right]):
            if not (math.isnan(one) and math.isnan(other)):
                return -1 if one < other or math.isnan(other) else 1
        return 0

    return [elements[index] for index in sorted(range(len(keys)), key=cmp_to_key(order))]


def check_lengths(value: Value, old: Type, new: Type) -> None:
    """That each array of a value fits its new type, the outer before the inner."""
    if old == new or value is UNSET:
        return
    if isinstance(old, Product) and isinstance(new, Product):
        for item in zip(parts(value), old.items, new.items, strict=True):
            check_lengths(*item)
        return
    assert isinstance(old, Array) and isinstance(new, Array)
    if not new.fits(length := len(parts(value))):
        raise OutOfBounds(f"an array of length {length} does not fit `{new}`")
    if old.element != new.element:
        for element in parts(value):
            check_lengths(element, old.element, new.element)


def _compared(name: ir.Operator, left: Value, right: Value) -> bool:
    if isinstance(left, int | float):
        return _COMPARISONS[name](left, cast("ir.Number", right))
    return _COMPARISONS[name](*next(differences(left, right), (0, 0)))


def _on_array(name: ir.Operator, array: Value, *others: Value) -> Value:
    elements = parts(array)
    length = len(elements)
    match name, others:
        case "len", ():
            return length
        case "index", (int(index),):
            return elements[_within(index, length)]
        case "slice", (int(start), int(end)):
            if not 0 <= start <= _within(end, length, or_end=True):
                raise OutOfBounds(f"a slice cannot start at {start} and end at {end}")
            return list(elements[start:end])
        case "concat", (more,):
            return spliced(array, length, length, parts(more))
        case "set", (int(index), new):
            return spliced(array, _within(index, length), index + 1, [new])
        case "push", (new,):
            return spliced(array, length, length, [new])
        case "insert_at", (int(index), new):
            return spliced(array, _within(index, length, or_end=True), index, [new])
        case "remove_at", (int(index),):
            return spliced(array, _within(index, length), index + 1, [])
    assert name == "rank"
    return bisect_left(elements, True, key=lambda element: not _compared("lt", element, *others))


def _within(index: int, length: int, or_end: bool = False) -> int:
    if not 0 <= index < length + or_end:
        raise OutOfBounds(f"index {index} lies outside an array of length {length}")
    return index
