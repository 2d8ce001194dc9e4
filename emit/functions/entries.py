"""What the compiled functions offer to the public wrappers that call them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import cgen

from rew.deps.effects import Effects
from rew.lang.program import Function


@dataclass(frozen=True, slots=True)
class Entry:
    """One definition as `static rew_status symbol(rew_call *, parameters, built trees, scalars)`.

    Parameters are flattened left to right: a tree is a handle and a place, an array its elements and
    their count, a function a pointer and its context. Then come a handle and a dead place for each tree
    of the result that is not the target's, and a pointer for each scalar of the result. A counted tree is its
    link instead, or the address of that if it is written.

    `batch` is `static rew_status batch(rew_call *, size_t first, size_t end, size_t *done, ...)`, which
    interleaves many descents. It takes a column for each scalar, and the rows of each array.
    """

    function: Function
    symbol: str
    effects: Effects
    backup: bool  # it is @atomic, but may fault after a write
    batch: str | None


@dataclass(frozen=True, slots=True)
class Code:
    definitions: tuple[cgen.Generable, ...]
    entries: Mapping[str, Entry]
