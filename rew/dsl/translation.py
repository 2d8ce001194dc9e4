"""What the embedded DSL hands over to be compiled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enum import Enum

    from rew.lang.program import Program
    from rew.python.adt import Adt


@dataclass(frozen=True, slots=True)
class Translation:
    """A checked program, with the Python objects that its names stand for.

    `entry` names the function, or the type, that was asked for. `classes` has the class, or the
    member of an `Enum`, for each constructor, and `externs` the code of each outside function.
    `reached` has the definitions of the functions that it was made from.
    """

    program: Program
    entry: str
    classes: Mapping[str, type[Adt] | Enum]
    externs: Mapping[str, object] = field(default_factory=dict)
    reached: frozenset[object] = frozenset()
