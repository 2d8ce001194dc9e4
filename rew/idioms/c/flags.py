"""The flags that a user compiles a file with, for those who only read it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache

from rew.native.toolchain import find_toolchain


def for_reading(flags: Sequence[str]) -> Iterator[str]:
    """Without those that would write a file, and without the other files of the program."""
    words = iter(flags)
    for word in words:
        if word in ("-MF", "-MT", "-MQ", "-MJ", "-o"):
            next(words, None)
        elif word in ("-include", "-D"):
            yield from (word, next(words, ""))
        elif not word.startswith(("-M", "-Wp,-M", "-save-temps")) and (word[:1] == "-" or word[-2:] != ".c"):
            yield word


def for_libclang(flags: Sequence[str]) -> list[bytes]:
    """Without OpenMP, a loop under its pragmas is in plain sight. Without warnings, old C is not refused."""
    kept = (
        "-D_OPENMP=201511" if word.partition("=")[0] == "-fopenmp" else word
        for word in for_reading(flags)
        if not word.startswith("-fopenmp-")
    )
    ours = ["-Wno-everything", "-ferror-limit=0", *_compiler_headers(), "-x", "c"]
    return [os.fsencode(word) for word in (*kept, *ours)]


@cache
def _compiler_headers() -> list[str]:
    """libclang comes without `stddef.h` and its kin, so those of the user's compiler serve."""
    folder = find_toolchain().own_headers()
    return ["-isystem", str(folder)] if folder else []
