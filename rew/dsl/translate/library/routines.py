"""Functions of Python that are themselves written in the DSL. A program gets those that it calls.

They fail for no argument: a call is checked where it stands, so that a fault points at the user's line.
"""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import cast

import numpy

from rew.dsl.definition import Definition
from rew.dsl.definition_site import DefinitionSite
from rew.dsl.scalars import u64


def _gcd(a: int, b: int, /) -> int:
    while b:
        a, b = b, a % b
    return abs(a)


def _isqrt(n: int, /) -> int:
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root


def _isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return a == b or (math.isfinite(a - b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _decimal(n: int, is_natural: bool, /) -> str:
    """The sign comes apart, since `n` may have been a `u64`."""
    rest, digits = u64(n if is_natural else -n), b""
    while rest or not digits:
        digits += bytes([ord("0") + rest % 10])
        rest //= 10
    return ("" if is_natural else "-") + digits[::-1].decode()


def _chr(code: int, /) -> str:
    if code < 0x80:
        return bytes([code]).decode()
    more = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    first = (0xFF80 >> more & 0xFF) | code >> 6 * more
    return bytes([first, *[0x80 | code >> 6 * k & 0x3F for k in reversed(range(more))]]).decode()


def _ord(character: str, /) -> int:
    data = character.encode()
    code = data[0] & 0x7F >> len(data) if len(data) > 1 else data[0]
    for byte in data[1:]:
        code = code << 6 | byte & 0x3F
    return code


def _join(separator: str, parts: Sequence[str], /) -> str:
    text = ""
    for i, part in enumerate(parts):
        if i:
            text += separator
        text += part
    return text


def _split(text: str, separator: str, /) -> list[str]:
    data, mark = text.encode(), separator.encode()
    parts, start = [], 0
    for i in range(len(data) - len(mark) + 1):
        if i >= start and data[i : i + len(mark)] == mark:
            parts.append(data[start:i].decode())
            start = i + len(mark)
    parts.append(data[start:].decode())
    return parts


def _words(text: str, /) -> list[str]:
    words, word = [], ""
    for character in text + " ":
        if not character.isspace():
            word += character
        elif word:
            words.append(word)
            word = ""
    return words


class _Runs:
    """`runs.isdigit` has the code points where that turns true and false again, in turn."""

    def __getattr__(self, test: str) -> tuple[int, ...]:
        holds = getattr(numpy.char, test)(numpy.arange(sys.maxunicode + 1, dtype="u4").view("U1"))
        setattr(self, test, found := tuple((numpy.flatnonzero(numpy.diff(holds)) + 1).tolist()))
        return found


_RUNS = _Runs()


def _isspace(text: str, /) -> bool:
    return text != "" and all(bisect_right(_RUNS.isspace, ord(c)) % 2 for c in text)


def _isalpha(text: str, /) -> bool:
    return text != "" and all(bisect_right(_RUNS.isalpha, ord(c)) % 2 for c in text)


def _isalnum(text: str, /) -> bool:
    return text != "" and all(bisect_right(_RUNS.isalnum, ord(c)) % 2 for c in text)


def _isdigit(text: str, /) -> bool:
    return text != "" and all(bisect_right(_RUNS.isdigit, ord(c)) % 2 for c in text)


def _integer(text: str, /) -> tuple[int, bool]:
    """And whether the text is one. In each script, the ten digits stand in a row."""
    number, sign, last = 0, 1, " "
    for character in text.strip():
        if (run := bisect_right(_RUNS.isdecimal, ord(character))) % 2:
            number, last = 10 * number + (ord(character) - _RUNS.isdecimal[run - 1]) % 10, "0"
        elif (last, character) in ((" ", "+"), (" ", "-"), ("0", "_")):
            sign, last = -1 if character == "-" else sign, character
        else:
            return 0, False
    return sign * number, last == "0" and not any("\x1c" <= c <= "\x1f" for c in text)


def _strip(text: str, /) -> str:
    return text.lstrip().rstrip()


def _lstrip(text: str, /) -> str:
    return text[next((i for i, character in enumerate(text) if not character.isspace()), len(text)) :]


def _rstrip(text: str, /) -> str:
    return text[: max((i + 1 for i, character in enumerate(text) if not character.isspace()), default=0)]


def _removeprefix(text: str, part: str, /) -> str:
    return text[len(part) :] if text.startswith(part) else text


def _removesuffix(text: str, part: str, /) -> str:
    return text[: len(text) - len(part)] if text.endswith(part) else text


def _replace(text: str, old: str, new: str, /) -> str:
    return new.join(text.split(old) if old else ["", *text, ""])


def _find(text: str, part: str, /) -> int:
    data, mark = text.encode(), part.encode()
    for i in range(len(data) - len(mark) + 1):
        if data[i : i + len(mark)] == mark:
            return len(data[:i].decode())
    return -1


def _definitions(functions: Mapping[tuple[str, int], object]) -> Mapping[tuple[str, int], Definition]:
    typed = cast("Mapping[tuple[str, int], FunctionType]", functions)
    return {key: Definition("function", f, (), DefinitionSite.of(f)) for key, f in typed.items()}


# By name and by the number of positional arguments, of which a method's string is the first.
ROUTINES = _definitions({
    ("gcd", 2): _gcd, ("isqrt", 1): _isqrt, ("isclose", 2): _isclose,
    ("decimal", 2): _decimal, ("chr", 1): _chr, ("ord", 1): _ord, ("integer", 1): _integer,
    ("str.join", 2): _join, ("str.split", 2): _split, ("str.split", 1): _words,
    ("str.isspace", 1): _isspace, ("str.isalpha", 1): _isalpha, ("str.isalnum", 1): _isalnum,
    ("str.isdigit", 1): _isdigit,
    ("str.strip", 1): _strip, ("str.lstrip", 1): _lstrip, ("str.rstrip", 1): _rstrip,
    ("str.removeprefix", 2): _removeprefix, ("str.removesuffix", 2): _removesuffix,
    ("str.replace", 3): _replace, ("str.find", 2): _find,
})  # fmt: skip
