"""Standard input as lots of whole terms, as it arrives. The engine knows where a term ends."""

from __future__ import annotations

import codecs
import io
import json
import os
import select
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from rew.cli.run.session import RAW_BYTES

_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class Batch:
    """Whole lines of the input, the number of the first, and where the new terms lie in them."""

    text: str
    first_line: int
    terms: tuple[tuple[int, int], ...]


def standard_input() -> Iterator[tuple[str, bool]] | bytes:
    """Pieces for `batches`. A saved tree, whose first byte starts no text, comes whole."""
    chunks = iter(lambda: os.read(0, _CHUNK_BYTES), b"")
    first = b""
    while len(first) < 4 and b"\n" not in first and (chunk := next(chunks, b"")):
        first += chunk  # That much shows the encoding.
    if first.startswith(b"\x89"):
        return b"".join([first, *chunks])
    return _lines(chain([first], chunks), json.detect_encoding(first))


def decode(data: bytes) -> str:
    """The text of terms that come all at once."""
    return _decoder(json.detect_encoding(data)).decode(data, final=True)


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    errors = RAW_BYTES if encoding.startswith("utf-8") else "replace"
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)


def _lines(chunks: Iterable[bytes], encoding: str) -> Iterator[tuple[str, bool]]:
    decoder = _decoder(encoding)
    held: list[str] = []
    for chunk in chunks:
        lines, line_feed, rest = decoder.decode(chunk).rpartition("\n")
        if line_feed:
            patience = 0 if len(chunk) < select.PIPE_BUF else 0.02  # A full pipe is about to be refilled.
            yield "".join([*held, lines, line_feed]), bool(rest or select.select([0], [], [], patience)[0])
            held.clear()
        held.append(rest)
    yield "".join([*held, decoder.decode(b"", final=True)]), False


def batches(pieces: Iterable[tuple[str, bool]], cut: Callable[[str], Sequence[int]]) -> Iterator[Batch]:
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
        terms = _spans(start, cut(text[start:]))
        if more and terms and text[terms[-1][0]].isupper() and text[terms[-1][1] - 1] != ")":
            terms = terms[:-1]  # The constructor's fields may be on a later line.
        if terms:
            yield Batch(text, line, terms)
            done = text.rfind("\n", 0, terms[-1][1]) + 1
            text, start, line = text[done:], terms[-1][1] - done, line + text.count("\n", 0, done)
    text = "".join([text, *fresh])
    if terms := _spans(start, [*cut(text[start:]), len(text.rstrip()) - start]):
        yield Batch(text, line, terms)


def _spans(start: int, marks: Sequence[int]) -> tuple[tuple[int, int], ...]:
    """A last mark without a partner is left out."""
    return tuple((start + first, start + end) for first, end in zip(marks[::2], marks[1::2], strict=False))
