"""The values of the reference evaluator. A `ptr` is an `int`, and an array is a `list`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang.program import Number
from rew.lang.types import Constructor


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    constructor: Constructor
    fields: tuple[Value, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and equal(self, other)


Value: TypeAlias = "Number | Term | tuple[Value, ...] | list[Number] | Callable[..., Number]"


def equal(left: Value, right: Value) -> bool:
    """The language's `==`. Floats compare as IEEE says, so a value that holds NaN is not equal to itself."""
    pending, met = [(left, right)], set[tuple[int, int]]()
    while pending:
        left, right = pending.pop()
        if isinstance(left, Term) and isinstance(right, Term):
            if left.constructor is not right.constructor:
                return False
            if (pair := (id(left), id(right))) not in met:  # Terms may share their parts.
                met.add(pair)
                pending += zip(left.fields, right.fields, strict=True)
        elif isinstance(left, tuple) and isinstance(right, tuple):
            pending += zip(left, right, strict=True)
        elif left != right:
            return False
    return True
