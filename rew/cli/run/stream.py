"""Cutting standard input into terms as it arrives, without knowing their type.

A term is a word, a bracketed list, or a constructor and its bracketed list. Only its end is found
here: whatever is wrong inside it is for the term reader to say.
"""

from __future__ import annotations

import os
import re
import select
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from rew.lang.parse.files import decode

_CHUNK_BYTES = 1 << 18
_LEAP = 2048
_ROUND = bytes.maketrans(b"[]", b"()")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"()[]"))
_BLANKS = re.compile(r"(?:[\s\ufeff]+|//.*)*+")
_WORD = re.compile(r"-?[^\S\n]*(?:[^\s()\[\]/]|/(?!/))+|[)\]]")
_CLOSER_OR_COMMENT = re.compile(r"[)\]]+|\(\*|//.*")
_COMMENT_MARK = re.compile(r"\(\*|\*\)")


@dataclass(frozen=True, slots=True)
class Batch:
    """Whole lines of the input, the number of the first, and where the new terms lie in them."""

    text: str
    first_line: int
    terms: tuple[tuple[int, int], ...]


def standard_input() -> Iterator[tuple[str, bool]] | bytes:
    """Pieces for `batches`. Input that cannot be cut at its line feeds, such as UTF-16, comes whole."""
    chunks = iter(lambda: os.read(0, _CHUNK_BYTES), b"")
    first = next(chunks, b"")
    if b"\0" in first:
        return b"".join([first, *chunks])
    return _lines(chain([first], chunks) if first else ())


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[str, bool]]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if b"\n" in chunk:
            cut = held.rindex(b"\n") + 1
            patience = 0 if len(chunk) < select.PIPE_BUF else 0.02  # A full pipe is about to be refilled.
            yield decode(bytes(held[:cut])), cut < len(held) or bool(select.select([0], [], [], patience)[0])
            del held[:cut]
    yield decode(bytes(held)), False


def batches(pieces: Iterable[tuple[str, bool]]) -> Iterator[Batch]:
    """The terms in `pieces`, each of which is some whole lines and whether more are ready to be read."""
    text, start, line = "", 0, 1
    fresh: list[str] = []
    waiting = 0
    for piece, more in pieces:
        fresh.append(piece)
        waiting += len(piece)
        if more and waiting < len(text):
            continue  # An unfinished term is scanned again only when it has doubled.
        text, fresh, waiting = "".join([text, *fresh]), [], 0
        terms = tuple(_terms(text, start, more=more))
        if terms:
            yield Batch(text, line, terms)
            cut = text.rfind("\n", 0, terms[-1][1]) + 1
            text, start, line = text[cut:], terms[-1][1] - cut, line + text.count("\n", 0, cut)
    text = "".join([text, *fresh])
    terms = tuple(_terms(text, start, more=False))
    rest = terms[-1][1] if terms else start
    if _skip(text, rest) != len(text):
        terms += ((rest, len(text.rstrip())),)
    if terms:
        yield Batch(text, line, terms)


def _terms(text: str, at: int, *, more: bool) -> Iterator[tuple[int, int]]:
    while (start := _skip(text, at)) is not None and start < len(text):
        if (end := _term_end(text, start, more)) is None:
            return
        yield start, end
        at = end


def _skip(text: str, at: int) -> int | None:
    """The next character that is neither blank nor in a comment. None inside a comment that is still open."""
    while True:
        blanks = _BLANKS.match(text, at)
        at = blanks.end() if blanks else at
        if not text.startswith("(*", at):
            return at
        if (end := _comment_end(text, at)) is None:
            return None
        at = end


def _comment_end(text: str, start: int) -> int | None:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "(*" else -1
        if depth == 0:
            return mark.end()
    return None


def _term_end(text: str, start: int, more: bool) -> int | None:
    if not (word := _WORD.match(text, start)):
        return _list_end(text, start)
    if not text[start].isupper():
        return word.end()
    after = _skip(text, word.end())
    if after is None or after == len(text):
        return None if more else word.end()
    return _list_end(text, after) if text.startswith("(", after) else word.end()


def _list_end(text: str, at: int) -> int | None:
    depth, next_leap = 0, at + _LEAP
    while True:
        if at >= next_leap:
            at, depth = _leap(text, at, depth)
            next_leap = at + _LEAP
        if not (mark := _CLOSER_OR_COMMENT.search(text, at)):
            return None
        start, end = mark.span()
        depth += text.count("(", at, start) + text.count("[", at, start)
        if text[start] in ")]":
            if end - start >= depth:
                return start + depth
            depth, at = depth - (end - start), end
        elif (after := _skip(text, start)) is not None:
            at = after
        else:
            return None


def _leap(text: str, at: int, depth: int) -> tuple[int, int]:
    """Passes whole blocks of a long term that hold no comment and cannot end it, at the speed of C."""
    while at + _LEAP < len(text) and "*" not in (block := text[at : at + _LEAP + 1]) and "/" not in block:
        unmatched = block[:_LEAP].encode().translate(_ROUND, _NOT_BRACKETS)
        while b"()" in unmatched:
            unmatched = unmatched.replace(b"()", b"")
        if (closed := unmatched.count(b")")) >= depth:
            break
        at, depth = at + _LEAP, depth + len(unmatched) - 2 * closed
    return at, depth
