"""Terms as text, read and written without recursion so that any depth will do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from rew.lang.errors import BadInput
from rew.lang.interpret.numerals import continues_number
from rew.lang.interpret.reader import read_term
from rew.lang.interpret.scanner import Scanner
from rew.lang.interpret.strings import format_string
from rew.lang.interpret.values import Term, Value
from rew.lang.numbers import shortest
from rew.lang.program import Number
from rew.lang.types import Array, Constructor, Product, Scalar, Type


def parse_term(text: str, type_: Type, *, ragged: bool = False) -> Value:
    """The one term that is all of `text`. Raises `BadInput`, with a line and a column."""
    scanner = Scanner(text)
    value = read_term(scanner, type_, ragged=ragged)
    if not scanner.is_done():
        raise scanner.expected("the end of the input")
    return value


def term_bounds(text: str, type_: Type) -> list[int]:
    """The start and the end of each term of a stream. An unfinished last one has no end.

    A term that is wrong, or that runs on as `1,2` does, ends where the text does.
    """
    scanner, bounds = Scanner(text), []
    while not scanner.is_done():
        bounds.append(scanner.at)
        try:
            read_term(scanner, type_)
        except BadInput:
            unfinished = scanner.at == len(text) or scanner.sees("(*")
            return bounds if unfinished else [*bounds, len(text)]
        end = scanner.at
        touches = not scanner.is_done() and scanner.at == end and text[end - 1] not in ")]}>\"'"
        if touches or continues_number(scanner):
            return [*bounds, len(text)]
        bounds.append(end)
    return bounds


def format_term(value: Value, type_: Type) -> str:
    return "".join(term_pieces(value, type_))


def term_pieces(value: Value, type_: Type) -> Iterator[str]:
    """Its text, which for a term that shares its subterms may be too long to keep."""
    pending: list[str | tuple[Value, Type]] = [(value, type_)]
    while pending:
        parts: list[tuple[Value, Type]]
        opener, closer = "(", ")"
        match pending.pop():
            case str() as punctuation:
                yield punctuation
                continue
            case list() as elements, Array(text=True):
                yield format_string(cast("list[int]", elements))
                continue
            case [], Array():
                yield "[]"
                continue
            case list() as elements, Array(element):
                parts, opener, closer = [(each, element) for each in elements], "[", "]"
            case Term(constructor, fields), _:
                yield constructor.name
                parts = list(zip(fields, _field_types(constructor), strict=True))
            case tuple() as items, Product(types):
                parts = list(zip(items, types, strict=True))
            case int() | float() as number, Scalar() as scalar:
                yield _format_scalar(number, scalar)
                continue
            case _:
                raise TypeError(f"the value is not a term of type `{type_}`")
        for index in reversed(range(len(parts))):
            pending += (closer if index == len(parts) - 1 else ", ", parts[index])
        if parts:
            yield opener


def _format_scalar(value: Number, type_: Scalar) -> str:
    match type_.kind:
        case "float":
            return shortest(float(value), type_)
        case "bool":
            return "true" if value else "false"
        case "ptr":
            return hex(int(value))
        case _:
            return str(value)


def _field_types(constructor: Constructor) -> tuple[Type, ...]:
    return tuple(field.type for field in constructor.fields)
