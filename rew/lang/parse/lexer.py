"""Text to tokens, for specs and for terms alike. Comments nest, which no regular lexer follows."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

from rew.lang import limits

Kind: TypeAlias = Literal["word", "constructor", "number", "string", "symbol", "comment", "invalid"]

_TOKEN = re.compile(
    r"""[\s\ufeff\u200b]*+(?:
        (?P<comment>//[^\n]*|\(\*)
      | (?P<number>0[xX][\w']*|(?:[0-9]|\.[0-9])(?:[eE][-+][0-9]|[\w']|\.(?!\.))*)
      | (?P<character>'(?:[^'\\\n]|\\u[0-9a-fA-F]{4}|\\['"\\/bfnrt])')
      | (?P<word>\w[\w']*)
      | (?P<string>"(?:[^"\\\n]|\\.)*+"?)
      | (?P<symbol>->|→|\|\||&&|\+\+|\.\.|[=!<>]=|[-+*/%<>=!|(){}\[\],.:;@\\])
      | (?P<invalid>.)
    )""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_COMMENT_MARK = re.compile(r"\(\*|\*\)")
_LARGEST_EXPONENT = 100_000  # Past it, any number that fits in a token is zero or infinite.


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


def tokens(text: str) -> Iterator[Token]:
    """Every token, comments included. `complaint` says what is wrong with an invalid one."""
    position = 0
    while (found := _TOKEN.match(text, position)) and (group := found.lastgroup):
        start, position = found.span(group)
        spelling = found[group]
        kind: Kind
        if spelling == "(*":
            end = comment_end(text, start)
            if end is None:
                yield Token("invalid", spelling, start, position)
                return
            kind, spelling, position = "comment", text[start:end], end
        elif group == "comment":
            kind = "comment"
        elif group == "string":
            kind = "invalid" if _string_complaint(spelling) else "string"
        elif group == "character":
            kind = "invalid" if _string_complaint(_as_string(spelling)) else "number"
        elif group == "symbol":
            kind, spelling = "symbol", "->" if spelling == "→" else spelling
        elif group == "invalid" or len(spelling) > limits.TOKEN_LENGTH or not spelling.isascii():
            kind = "invalid"
        elif group == "number":
            kind = "number" if _NUMBER.fullmatch(spelling) else "invalid"
        elif spelling in ("inf", "nan"):
            kind = "number"
        else:
            kind = "constructor" if spelling[0].isupper() else "word"
        yield Token(kind, spelling, start, position)


def complaint(token: Token) -> str:
    text = token.text
    if text == "(*":
        return "this comment is never closed with `*)`"
    if text.startswith('"'):
        return _string_complaint(text)
    if text.startswith("'") and len(text) > 1:
        return _string_complaint(_as_string(text))
    if len(text) > limits.TOKEN_LENGTH:
        return f"a name or number is longer than the limit of {limits.TOKEN_LENGTH:,} characters"
    if text.isascii() and len(text) > 1:
        return f"`{text}` is not a number"
    odd = next((character for character in text if not character.isascii()), text)
    if odd.isascii() and odd.isprintable():
        return f"unexpected character `{odd}`"
    named = f"U+{ord(odd):04X} {unicodedata.name(odd, '')}".rstrip()
    if odd.isalnum():
        return f"the name `{text}` holds {named}, but names are written in ASCII"
    return f"unexpected character {named}"


def number_value(text: str) -> int | Decimal:
    """The exact value of a number token."""
    if text.isdigit():
        return int(text)
    if text.startswith("'"):
        return ord(string_value(_as_string(text)))
    if text[:2] in ("0x", "0X"):
        return int(text, 16)
    digits, _, exponent = text.lower().partition("e")
    if not exponent:
        return Decimal(digits)
    return Decimal(f"{digits}e{max(-_LARGEST_EXPONENT, min(int(exponent), _LARGEST_EXPONENT))}")


def string_value(text: str) -> str:
    """What a string token stands for. Its escapes are JSON's."""
    return str(json.loads(text, strict=False))


def _as_string(character: str) -> str:
    inside = character[1:-1]
    return json.dumps(inside[-1]) if inside in ('"', r"\'") else f'"{inside}"'


def _string_complaint(text: str) -> str:
    """Empty if nothing is wrong. U+FFFD and U+FEFF are what bytes that could not be decoded have become."""
    if "\ufffd" in text or "\ufeff" in text:
        return "this string holds bytes that are not UTF-8; save the file as UTF-8"
    try:
        string_value(text).encode()
    except UnicodeEncodeError:
        return "this string holds half of a surrogate pair"
    except json.JSONDecodeError as error:
        if error.pos:
            return r"a `\` in a string begins one of `\" \\ \/ \b \f \n \r \t \uXXXX`"
        return 'this string is not closed with `"` on its line'
    return ""


def comment_end(text: str, start: int) -> int | None:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "(*" else -1
        if not depth:
            return mark.end()
    return None
