"""Proves that an expression with `if` in it is a maximum or a minimum of integers.

An expression that only compares values and picks among them depends on nothing but their order. So it is
enough to try each way that a few values can be ordered.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Literal, TypeAlias

from rew.lang.types import BOOL, Scalar
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import LARGEST_EXPRESSION, operands
from rew.paths.plan.ir import Expr

MOST_ATOMS = 5  # They can be ordered in 1,082 ways.

_Meaning: TypeAlias = Callable[[Sequence[int]], int]

_ORDERING: Mapping[str, Callable[..., int]] = {
    "min": min,
    "max": max,
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}
_LOGIC: Mapping[str, Callable[..., int]] = {
    "not": operator.not_,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "eq": operator.eq,
    "ne": operator.ne,
}


class _TooLarge(Exception):
    pass


def extremum(
    expression: Expr, definition: Callable[[Expr], Expr | None], varies: Callable[[Expr], bool]
) -> tuple[Literal["min", "max"], list[Expr]] | None:
    """An operator and atoms such that the expression is that of the atoms and of a value that does not vary.

    The atoms are those that `varies` holds of. `definition` gives what a variable is to be read as.
    """
    reading = _Reading(expression.type, definition)
    try:
        meaning = reading.meaning(expression)
    except _TooLarge:
        return None
    varying = {n: atom for atom, n in reading.atoms.items() if varies(atom)}

    def holds(combine: Callable[[list[int]], int], sign: int) -> bool:
        """Rank 0 is the operator's identity, which stands in for the varying atoms to give the rest."""
        for ranks in _orders(len(reading.atoms)):
            values = [sign * rank for rank in ranks]
            rest = meaning([0 if n in varying else value for n, value in enumerate(values)])
            if meaning(values) != combine([rest, *(values[n] for n in varying)]):
                return False
        return True

    if holds(max, 1):
        return "max", list(varying.values())
    return ("min", list(varying.values())) if holds(min, -1) else None


@cache
def _orders(count: int) -> list[tuple[int, ...]]:
    """Each way to rank so many values, ties included, from 0 or from 1."""
    return [ranks for ranks in product(range(count + 1), repeat=count) if len({0, *ranks}) > max(ranks)]


@dataclass(slots=True)
class _Reading:
    """An atom is a part that neither compares nor picks. One that is a truth value holds unless it is 0."""

    type: Scalar
    definition: Callable[[Expr], Expr | None]
    atoms: dict[Expr, int] = field(default_factory=dict)
    size: int = 0

    def meaning(self, expression: Expr) -> _Meaning:
        self.size += 1
        if self.size > 2 * LARGEST_EXPRESSION:
            raise _TooLarge
        if defined := self.definition(expression):
            return self.meaning(defined)
        match expression:
            case plan.Lit(value=value) if expression.type == BOOL:
                return lambda _: bool(value)
            case plan.Select():
                condition, then, otherwise = map(self.meaning, operands(expression))
                return lambda values: then(values) if condition(values) else otherwise(values)
            case plan.Op(name, _, given):
                known = {self.type: _ORDERING, BOOL: _LOGIC}.get(given[0].type, {})
                if name in known:
                    function, parts = known[name], [self.meaning(operand) for operand in given]
                    return lambda values: function(*[part(values) for part in parts])
        index = self.atoms.setdefault(expression, len(self.atoms))
        if index >= MOST_ATOMS:
            raise _TooLarge
        return (lambda values: values[index] != 0) if expression.type == BOOL else operator.itemgetter(index)
