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

    Parameters are flattened left to right. A tree is a handle and a place, or on `counted` its link, or the
    address of that if it is written. So is an array with subtrees, as a vector of any length. A function is a
    pointer and its context. Any other array is `const void *elements, size_t count`, where the count fits its
    type, and a matrix has `size_t columns` before that count of rows.

    Then comes where to build each tree and array of the result, in order, but for the trees of the target: a
    handle and a dead place, the address of a NULL link for a counted tree or any vector, or a `void *` to the
    record of a plain inline array. A fault may leave a vector there. Last is a pointer for each scalar.

    `batch` is `static rew_status batch(rew_call *, size_t first, size_t end, size_t *done, ...)`, which
    interleaves many descents. It takes a column for each scalar, and for each array also
    the `ptrdiff_t` bytes from one call's to the next.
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
