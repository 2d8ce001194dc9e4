"""Functions of Python that are themselves written in the DSL. A program gets those that it calls.

They fail for no argument: a call is checked where it stands, so that a fault points at the user's line.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import cast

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


def _isspace(text: str, /) -> bool:
    for character in text:
        code = ord(character)
        is_run = 0x9 <= code <= 0xD or 0x1C <= code <= 0x20 or 0x2000 <= code <= 0x200A
        if not is_run and code not in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
            return False
    return text != ""


def _strip(text: str, /) -> str:
    start, stop = len(text), 0
    for i, character in enumerate(text):
        if not character.isspace():
            start, stop = min(start, i), i + 1
    return text[start:stop]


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
    ("decimal", 2): _decimal, ("chr", 1): _chr, ("ord", 1): _ord,
    ("str.join", 2): _join, ("str.split", 2): _split, ("str.split", 1): _words, ("str.isspace", 1): _isspace,
    ("str.strip", 1): _strip, ("str.replace", 3): _replace, ("str.find", 2): _find,
})  # fmt: skip
