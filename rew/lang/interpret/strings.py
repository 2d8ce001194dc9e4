"""Strings as text: JSON's, and those that Python prints. A byte that is not UTF-8 is written `\\udcff`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from rew.lang.interpret.scanner import Scanner

OPENING = re.compile(r"""b?["']""")

_RAW = {quote: re.compile(rf"[^{quote}\\\n\r\ud800-\udfff]*") for quote in "\"'"}
_ESCAPE = re.compile(
    r"""\\(?: (?P<letter>["'\\/bfnrt])
            | u(?P<high>[dD][89abAB]HEX{2})\\u(?P<low>[dD][c-fC-F]HEX{2})
            | xHEX{2} | uHEX{4} | UHEX{8} )""".replace("HEX", "[0-9a-fA-F]"),
    re.VERBOSE,
)
_LETTERS = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_SURROGATE = re.compile("[\udc80-\udcff]")


def read_string(scanner: Scanner) -> bytes:
    opening = scanner.match(OPENING)
    quote, found = opening[-1], bytearray()
    while True:
        found += _encoded(scanner.match(_RAW[quote]))
        if scanner.sees(quote):
            scanner.at += 1
            return bytes(found)
        if raw := _SURROGATE.match(scanner.text, scanner.at):
            byte = ord(raw[0]) & 0xFF
            raise scanner.refusal(
                f"the byte 0x{byte:02X} is not UTF-8; save the text as UTF-8, "
                f"or write the byte itself as `\\udc{byte:02x}`"
            )
        if scanner.text[scanner.at : scanner.at + 1] >= "\ud800":
            raise scanner.refusal("half of a surrogate pair is not a character")
        if not scanner.sees("\\"):
            ended = "input" if scanner.at == len(scanner.text) else "line"
            raise scanner.refusal(f"expected the closing quote, found the end of the {ended}")
        found += _escaped(scanner, of_bytes=opening[0] == "b")


def format_string(data: Iterable[int]) -> str:
    written = json.dumps(bytes(data).decode(errors="surrogateescape"), ensure_ascii=False)
    return _SURROGATE.sub(lambda byte: f"\\u{ord(byte[0]):x}", written)


def _escaped(scanner: Scanner, of_bytes: bool) -> bytes:
    if not (escape := _ESCAPE.match(scanner.text, scanner.at)):
        raise scanner.refusal(
            r"expected an escape such as `\n` or `\u00e9`; a backslash itself is written `\\`"
        )
    if letter := escape["letter"]:
        code = ord(_LETTERS.get(letter, letter))
    elif escape["high"]:
        code = 0x10000 + (int(escape["high"], 16) - 0xD800 << 10) + int(escape["low"], 16) - 0xDC00
    else:
        code = int(escape[0][2:], 16)
    try:
        found = bytes([code]) if of_bytes and escape[0][1] == "x" else _encoded(chr(code))
    except (ValueError, OverflowError):
        raise scanner.refusal(f"`{escape[0]}` is not a character") from None
    scanner.at = escape.end()
    return found


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
