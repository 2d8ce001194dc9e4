"""Constant arrays as static data."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from textwrap import wrap

import cgen

from rew.emit.c.declarations import braced, declare, enclosed, statements
from rew.emit.c.literals import literal
from rew.emit.c.names import c_type
from rew.emit.layouts.counted.records import Records
from rew.lang.flatten import cells
from rew.lang.records import record
from rew.lang.types import BOOL, U8, Array, Scalar, Type
from rew.paths.plan.ir import Lit, Static
from rew.paths.stores import WORD

_WIDTH = 100


def stored_type(scalar: Scalar) -> str:
    return c_type(U8 if scalar == BOOL else scalar)


@dataclass(slots=True)
class Statics:
    """Each thing is added to the definitions of the `records` when it is first named."""

    records: Records
    _named: dict[Hashable, str] = field(default_factory=dict)

    def elements(self, array: Static) -> str:
        """Their address. A fixed array without rows is all zero."""
        element = array.type.element
        if not (array.rows and record(element).size):
            words = record(array.type).size // WORD + 1 if array.type.fixed else 1
            return self._defined(
                "zeros", words, lambda name: _table("const rew_word", f"{name}[{words}]", ["{NULL}"])
            )
        type_, rows = self._type(element), _rows(array)
        return self._defined(
            "elements", (element, array.rows), lambda name: _table(f"{type_} const", f"{name}[]", rows)
        )

    def vector(self, array: Static) -> str:
        """The link to a vector of these elements, which have no subtrees. Nothing ever frees or writes it."""
        element, length = array.type.element, len(array.rows)
        heading = braced(
            ["{{{REW_IMMORTAL, REW_VECTOR_TAG, 0, 0}}}", length, length, record(element).size, 0, 0]
        )
        type_ = f"struct {{ rew_vector vector; {declare(self._type(element), f'elements[{length}]')}; }}"
        values = [heading, braced(_rows(array))]
        self.records.stay_loaded()
        name = self._defined("vector", (element, array.rows), lambda name: _table(type_, name, values))
        return f"&{name}.vector.heading"

    def block(self, type_: Array) -> str:
        """The link to an empty vector of its own, with room for an inline array of plain elements."""
        assert type_.capacity is not None
        size = record(type_.element).size
        members = f"rew_vector vector; rew_word elements[{type_.capacity * size // WORD + 1}];"
        name = self.records.names.private("block")
        self.records.stay_loaded()
        self.records.definitions += statements(f"static struct {{ {members} }} {name}")
        return f"rew_static_vector(&{name}.vector, {type_.capacity}, {size})"

    def numbers(self, numbers: tuple[int, ...]) -> str:
        return self._defined(
            "types", numbers, lambda name: _table("const uint32_t", f"{name}[]", [*map(str, numbers)])
        )

    def _type(self, element: Type) -> str:
        """That of an element of scalars. Tuples and variants are opened up, so their padding is spelled
        out."""
        if isinstance(element, Scalar):
            return stored_type(element)
        members = [
            declare(stored_type(part), f"at_{offset}")
            if isinstance(part, Scalar)
            else f"char at_{offset}[{part}]"
            for offset, part in _members(element)
        ]
        return self._defined(
            "element", element, lambda name: enclosed("typedef struct", statements(*members), f" {name}")
        )

    def _defined(self, kind: str, key: Hashable, definition: Callable[[str], cgen.Generable]) -> str:
        if (kind, key) not in self._named:
            name = self._named[kind, key] = self.records.names.private(kind)
            self.records.definitions.append(definition(name))
        return self._named[kind, key]


def _members(element: Type) -> list[tuple[int, Scalar | int]]:
    """The scalars and the bytes between them, each with its offset."""
    whole, found, end = record(element), list[tuple[int, Scalar | int]](), 0
    for offset, cell in zip(whole.offsets, cells(element), strict=True):
        assert isinstance(cell, Scalar)
        found += [(end, offset - end)] * (offset > end) + [(offset, cell)]
        end = offset + cell.bits // 8
    return found + [(end, whole.size - end)] * (whole.size > end)


def _rows(array: Static) -> list[str]:
    if isinstance(array.type.element, Scalar):
        return [literal(value) for (value,) in array.rows]
    members = _members(array.type.element)

    def initialiser(row: tuple[Lit, ...]) -> str:
        values = iter(row)
        return braced(literal(next(values)) if isinstance(part, Scalar) else "{0}" for _, part in members)

    return list(map(initialiser, array.rows))


def _table(type_: str, name: str, values: list[str]) -> cgen.Generable:
    lines = wrap(", ".join(values), _WIDTH, break_long_words=False, break_on_hyphens=False)
    return enclosed(f"REW_UNUSED static {type_} {name} =", map(cgen.Line, lines), "")
