"""The limit of a search. It counts constraints and not seconds, so every run stops at the same point."""

from __future__ import annotations

from collections.abc import Sequence

from rew.proofs.symbolic.states import Unproved
from rew.schedule.polynomial.algebra import Operand, polynomial
from rew.schedule.polynomial.certificates import Condition, Domain
from rew.schedule.polynomial.search import Solution, certify, solve

MAX_CONSTRAINTS = 40_000


class Exhausted(Unproved):
    def __init__(self) -> None:
        super().__init__("The search has reached its limit.")


class Effort:
    """Solves linear programs, as `Lemmas` too, until it raises `Exhausted`."""

    def __init__(self) -> None:
        self._left = MAX_CONSTRAINTS
        self._asked: set[Condition] = set()

    def shows(self, goal: Operand, domain: Domain, order: int = 1) -> bool:
        if (condition := Condition(polynomial(goal), domain)) not in self._asked:
            self._asked.add(condition)
            self._spend([condition], order)
        return certify(condition, order) is not None

    def solve(self, conditions: Sequence[Condition], order: int = 1, least: Operand = 0) -> Solution | None:
        self._spend(conditions, order)
        return solve(conditions, order, least=least)

    def _spend(self, conditions: Sequence[Condition], order: int) -> None:
        self._left -= order * sum(1 + len(c.domain.nonnegative) + len(c.domain.zero) for c in conditions)
        if self._left < 0:
            raise Exhausted
