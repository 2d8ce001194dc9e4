"""Bytes as editors save them, to text with line feeds alone."""

from __future__ import annotations

import codecs
import os

from rew.lang import limits
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Source, Span

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # It begins with the mark of UTF-16, so it comes first.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """The text of a spec or of a term. Bytes that are neither UTF-8 nor UTF-16 are read as Latin-1."""
    if encoding := _wide_encoding(data):
        return _tidy(data.decode(encoding, errors="replace"))
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return _tidy(data.decode("utf-8"))
    except UnicodeDecodeError:
        return _tidy(data.decode("latin-1"))


def read_source(path: str | os.PathLike[str]) -> Source:
    """Read a spec. A file that cannot be read, or is too large, is a `SpecError`."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read(limits.SOURCE_BYTES + 1)
    except OSError as error:
        raise _refusal(name, f"cannot read the file: {error.strerror}") from None
    _check_size(name, len(data))
    return source_from_text(decode(data), name)


def source_from_text(text: str, name: str) -> Source:
    _check_size(name, len(text))
    if "\0" in text:
        raise _refusal(name, "this is not a text file: it holds a NUL byte", "save it as UTF-8")
    text = _tidy(text)
    return Source(name, text if text.endswith("\n") else text + "\n")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of each ASCII character.
    even, odd = data[0:4096:2], data[1:4096:2]
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 4 * others.count(0) + len(zeros) // 4:
            return encoding
    return None


def _tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _check_size(name: str, size: int) -> None:
    if size > limits.SOURCE_BYTES:
        message = f"the source is larger than the limit of {limits.SOURCE_BYTES >> 20} MiB"
        raise _refusal(name, message, "split it into modules")


def _refusal(name: str, message: str, hint: str | None = None) -> SpecError:
    return SpecError([Diagnostic(message, Span(Source(name, "\n"), 0, 0), hint)])
