"""Bounds on the length of an array, as in `Annotated[tuple[Cell, ...], rew.Exactly(8)]`."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import SupportsIndex

from rew.python.errors import WrongType, WrongValue


@dataclass(frozen=True, repr=False)
class _Bound:
    length: int

    def __post_init__(self) -> None:
        if isinstance(self.length, bool) or not isinstance(self.length, SupportsIndex):
            raise WrongType(f"rew.{type(self).__name__} takes an integer, not {self.length!r}")
        object.__setattr__(self, "length", operator.index(self.length))
        if self.length < 0:
            raise WrongValue(f"rew.{type(self).__name__} takes a length, which cannot be {self.length}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length})"


class Exactly(_Bound):
    """The array always has this many elements, and lies inside whatever holds it."""

    __module__ = "rew"


class UpTo(_Bound):
    """The array has at most this many elements, and lies inside whatever holds it."""

    __module__ = "rew"
