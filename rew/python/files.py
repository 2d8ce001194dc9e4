"""The paths that a user gives."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from rew.python.errors import WrongValue, wrong_type

StrPath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def checked_path(path: object, what: str = "the path") -> Path:
    return Path(os.fsdecode(_encoded(path, what)))


@contextmanager
def file_named(path: StrPath) -> Iterator[bytes]:
    """The path as the runtime takes it. A failure to read or write it names the file."""
    try:
        yield _encoded(path, "the path")
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def _encoded(path: object, what: str) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type(what, "a str or a pathlib.Path", path)
    if b"\0" in (encoded := os.fsencode(path)):
        raise WrongValue(f"{what} holds a NUL character")
    return encoded
