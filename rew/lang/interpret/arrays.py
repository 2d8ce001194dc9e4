"""Arrays as text: `[1, 2]`, Python's `(1, 2)`, OCaml's `[|1; 2|]`, NumPy's `[1 2]` and `array([1, 2])`."""

from __future__ import annotations

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias, cast

from rew.lang.errors import BadInput
from rew.lang.interpret.numerals import ARRAY_CALL, STRING_CALL, close_call, continues_number, open_call
from rew.lang.interpret.scanner import Scanner
from rew.lang.interpret.strings import OPENING, read_string
from rew.lang.interpret.values import Value
from rew.lang.types import U8, Array, Product, Scalar, Type, Variant

# A rule of the reader. It asks for each term inside its own by its type and the parentheses that are open
# before it, and is sent the term and those of them that it has not used.
Read: TypeAlias = tuple[Value, int]
Rule: TypeAlias = Generator[tuple[Type, int], Read, Read]

_LOOSE_SIGN = re.compile(r"[-+](?![\w'.])", re.ASCII)


@dataclass(frozen=True)
class _Row(Array):
    """A row of a matrix, which is as long as the first."""


def read_array(scanner: Scanner, type_: Array, spare: int, rectangular: bool) -> Rule:
    if type_.element == U8 and (data := _string(scanner, type_)) is not None:
        return data, spare
    called, lent = open_call(scanner, ARRAY_CALL), 0
    if scanner.take("["):
        closer = "|]" if scanner.take("|") else "]"
    elif spare and not (called or type_.text) and (wanted := _leading_parentheses(type_.element)) is not None:
        closer, lent = ")", 0 if scanner.peek() == ")" else min(spare - 1, wanted)
        spare -= 1 + lent
    else:
        raise scanner.expected(
            "a string" if type_.text else "`[` or a string" if type_.element == U8 else "`[`"
        )
    elements = yield from _elements(scanner, type_, closer, lent, rectangular)
    for symbol in closer:
        scanner.expect(symbol)
    if called:
        close_call(scanner)
    return elements, spare


def _elements(
    scanner: Scanner, type_: Array, closer: str, lent: int, rectangular: bool
) -> Generator[tuple[Type, int], Read, list[Value]]:
    """One array has one separator, so `[1,5 2,5]` is not four numbers."""
    elements: list[Value] = []
    element, separator = type_.element, ""
    while scanner.peek() != closer[0]:
        if len(elements) == type_.capacity:
            raise _wrong_length(scanner, type_, "element", "more")
        if isinstance(element, Scalar) and continues_number(scanner):
            raise scanner.refusal(
                f"`{scanner.token()[:3]}` may be an element, or the thousands of the one before; "
                "write one number as 1000, and two as 1, 0"
            )
        value, around = yield element, 0 if elements else lent
        scanner.closes(around)
        if rectangular and not elements:
            element = _Row(cast("Array", element).element, len(cast("list[Value]", value)), fixed=True)
        elements.append(value)
        found = _separator(scanner, element)
        if found and separator in ("", found):
            separator = found
            scanner.take(found)
        elif scanner.peek() != closer[0]:
            raise scanner.expected("a space or" if separator == " " else f"`{separator or ','}` or", closer)
    if not type_.fits(len(elements)):
        raise _wrong_length(scanner, type_, "element", len(elements))
    return elements


def _string(scanner: Scanner, type_: Array) -> list[Value] | None:
    """The bytes of the string that stands here, if one does."""
    before, called = scanner.at, open_call(scanner, STRING_CALL)
    scanner.peek()
    if not OPENING.match(scanner.text, start := scanner.at):
        scanner.at = before
        return None
    data = read_string(scanner)
    if not type_.fits(len(data)):
        scanner.at = start
        raise _wrong_length(scanner, type_, "byte", len(data))
    if called:
        close_call(scanner)
    return list(data)


def _wrong_length(scanner: Scanner, type_: Array, unit: str, found: int | str) -> BadInput:
    count = f"{'exactly' if type_.fixed else 'at most'} {type_.capacity} {unit}{'s' * (type_.capacity != 1)}"
    return scanner.refusal(
        f"expected {count}{', as in the first row' * isinstance(type_, _Row)}, found {found}"
    )


def _leading_parentheses(element: Type) -> int | None:
    """How many an element starts with. None if it starts with an array, which may have one or not."""
    count = 0
    while isinstance(element, Product):
        element, count = element.items[0], count + 1
    return None if isinstance(element, Array) and not element.text else count


def _separator(scanner: Scanner, element: Type) -> str:
    """What parts the element that ends here from the next. A space counts unless it makes a sum, or may
    stand before a constructor's field."""
    spaced = not isinstance(element, Variant) and any(map(scanner.sees, " \t\n\v\f\r"))
    if (first := scanner.peek()) in (",", ";"):
        return first
    return " " if spaced and not _LOOSE_SIGN.match(scanner.text, scanner.at) else ""
