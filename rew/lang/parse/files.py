"""Bytes as editors save them, to text with line feeds alone."""

from __future__ import annotations

import codecs
import json
import os

from rew.lang import limits
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Source, Span

_REPLACE = "rew.replace"


def _replace(error: UnicodeError) -> tuple[str, int]:
    """As `errors="replace"`, but Latin-1's no-break space may stand outside comments too. It becomes U+FEFF,
    which is a space between tokens and, like U+FFFD, an error in a string."""
    assert isinstance(error, UnicodeDecodeError)
    return "\ufeff" if error.object[error.start : error.end] == b"\xa0" else "\ufffd", error.end


codecs.register_error(_REPLACE, _replace)


def decode(data: bytes) -> str:
    """The text of a spec. Bytes that are not Unicode become U+FFFD, and are never guessed at."""
    return _tidy(data.decode(json.detect_encoding(data), _REPLACE))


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
    return Source(name, with_line_feeds(text))


def with_line_feeds(text: str) -> str:
    """The text with one at the end of each line."""
    text = _tidy(text)
    return text if text.endswith("\n") else text + "\n"


def _tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _check_size(name: str, size: int) -> None:
    if size > limits.SOURCE_BYTES:
        message = f"the source is larger than the limit of {limits.SOURCE_BYTES >> 20} MiB"
        raise _refusal(name, message, "split it into modules")


def _refusal(name: str, message: str, hint: str | None = None) -> SpecError:
    return SpecError([Diagnostic(message, Span(Source(name, "\n"), 0, 0), hint)])
