"""The tests that a caller's plain values are values: that each selector and each length is in range."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import cgen

from rew.emit.c.declarations import Routine, loop, statements, when
from rew.emit.c.names import Names, c_type, string
from rew.lang.flatten import cells, discriminant, parts, untupled
from rew.lang.records import first_element, record
from rew.lang.types import Array, Scalar, Type, Variant

Refusal: TypeAlias = tuple[str, str]  # what must hold, and the fault if it does not


def all_of(conditions: Iterable[str]) -> str:
    return " && ".join(conditions)


def in_record(array: Array, address: str) -> tuple[str, str]:
    """The elements of the inline array at an address, and how many they are."""
    if array.fixed:
        return address, str(array.capacity)
    return (
        f"(const char *){address} + {first_element(array)}",
        f"rew_bounded_length({address}, {array.capacity})",
    )


class Validity:
    """Writes conditions, and keeps the functions that they call to go through arrays."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._loops: dict[Type, Routine | None] = {}

    def of(self, type_: Type, values: Iterable[str]) -> list[str]:
        """The conditions under which these cells are a value of a plain type. An array is its address."""
        return self._conditions([type_], iter(values))

    def refusals(self, array: Array, elements: str, count: str, name: str, whose: str) -> list[Refusal]:
        """Those of elements that are no such array, for a parameter or a field `name` of `whose`."""
        valid = self.of_elements(array.element, elements, count)
        return misfit(array, count, name) + refusal(valid, whose, array.element)

    def of_elements(self, element: Type, elements: str, count: str) -> list[str]:
        if element not in self._loops:
            self._loops[element] = self._loop(element)
        return [f"{found.name}({elements}, {count})"] if (found := self._loops[element]) else []

    def definitions(self) -> list[cgen.Generable]:
        return [routine.definition("REW_INLINE") for routine in self._loops.values() if routine]

    def _conditions(self, types: Sequence[Type], values: Iterator[str]) -> list[str]:
        conditions = []
        for part in untupled(*types):
            if isinstance(part, Variant):
                conditions += self._of_variant(part, values)
                continue
            value = next(values)
            if isinstance(part, Array):
                conditions += [] if part.fixed else [f"rew_stated_length({value}) <= {part.capacity}"]
                conditions += self.of_elements(part.element, *in_record(part, value))
        return conditions

    def _of_variant(self, variant: Variant, values: Iterator[str]) -> list[str]:
        tag, count = discriminant(variant), len(variant.constructors)
        selector = next(values) if tag else None
        conditions = [f"{selector} < {count}"] if tag and count <= tag.greatest else []
        for c in variant.constructors:
            inner = self._conditions([field.type for field in c.fields], values)
            conditions += [f"({selector} != {c.index} || ({all_of(inner)}))"] if tag and inner else inner
        return conditions

    def _loop(self, element: Type) -> Routine | None:
        layout = record(element)
        values = (
            f"*(const {c_type(cell)} *)(const void *)(at + {offset})"
            if isinstance(cell, Scalar)
            else f"at + {offset}"
            for cell, offset in zip(cells(element), layout.offsets, strict=True)
        )
        if not (conditions := self.of(element, values)):
            return None
        each = [when(f"!({all_of(conditions)})", "return false")]
        start = "const char *at = (const char *)elements"
        body = [loop(start, "count--", f"at += {layout.size}", each), *statements("return true")]
        return Routine(
            "", "bool", self._names.private("valid"), ["const void *elements", "size_t count"], body
        )


def fits(array: Array, count: str) -> list[str]:
    return [] if array.capacity is None else [f"{count} {'==' if array.fixed else '<='} {array.capacity}"]


def misfit(array: Array, count: str, name: str) -> list[Refusal]:
    fault = f"rew_refuse_count({count}, {array.capacity}, {string(str(array)[:200])}, {string(name[:200])})"
    return [(condition, fault) for condition in fits(array, count)]


def refusal(conditions: Sequence[str], whose: str, *types: Type) -> list[Refusal]:
    """That of values of these types."""
    fault = f"rew_refuse_{'value' if any(map(_has_length, types)) else 'selector'}({string(whose)})"
    return [(all_of(conditions), fault)] if conditions else []


def _has_length(type_: Type) -> bool:
    return any(
        isinstance(part, Array) and (not part.fixed or _has_length(part.element)) for part in parts(type_)
    )


def returns(refusals: Iterable[Refusal]) -> list[cgen.Generable]:
    return [when(f"REW_UNLIKELY(!({condition}))", f"return {fault}") for condition, fault in refusals]
