"""The fixed-width numbers, as annotations and as casts.

To a type checker each is `int` or `float`, so that literals and arithmetic need no casts. At run time
each is a class whose call converts as the language does, and returns a plain Python number.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Annotated, SupportsIndex, TypeAlias, TypeVar

_Function = TypeVar("_Function")

PURE = "rew.Pure"

# `Pure[Callable[[int], int]]` is a function parameter whose calls may be reordered, shared or dropped.
Pure: TypeAlias = Annotated[_Function, PURE]


class FixedWidth:
    """The base of the classes below, each named as its type is in the language."""

    def __new__(cls, value: float) -> float:  # type: ignore[misc]
        from rew.lang.interpret.arithmetic import compute
        from rew.lang.types import SCALARS

        number = operator.index(value) if isinstance(value, SupportsIndex) else float(value)
        return compute("cast", SCALARS[cls.__name__], number)


if TYPE_CHECKING:
    i8: TypeAlias = int
    i16: TypeAlias = int
    i32: TypeAlias = int
    i64: TypeAlias = int
    u8: TypeAlias = int
    u16: TypeAlias = int
    u32: TypeAlias = int
    u64: TypeAlias = int
    f32: TypeAlias = float
    f64: TypeAlias = float
    ptr: TypeAlias = int
else:
    i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, ptr = (
        type(name, (FixedWidth,), {"__module__": __name__})
        for name in ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "ptr")
    )
