"""Sets of integer points, and the questions about them that a derivation puts to its lemmas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import comb, floor, gcd, lcm
from typing import TypeAlias

from rew.schedule.polynomial.algebra import Operand, Polynomial, polynomial, variable
from rew.schedule.polynomial.certificates import Domain, Lemmas

MOST_WORK = 200_000  # constraints that are handled, and products of them that lemmas may try
MOST_DEGREE = 4
_LEAST_LEMMA = 40  # what it costs to pose a linear program at all

# The points where none of these is negative. All variables are integers.
Region: TypeAlias = tuple[Polynomial, ...]


class OutOfReach(Exception):
    """The method does not apply, or has met its limits. The message says why."""


def meet(region: Region, more: Iterable[Operand]) -> Region | None:
    """`None` if it is plain that no point is left. Of two parallel constraints only the stronger stays."""
    offsets = {p - p.offset: p.offset for p in region}
    for p in map(polynomial, more):
        if not p.degree:
            if p.offset < 0:
                return None
            continue
        if p.degree > MOST_DEGREE:
            raise OutOfReach(f"its positions have a degree above {MOST_DEGREE}")
        p = _tightened(p)
        offset = offsets[p - p.offset] = min(p.offset, offsets.get(p - p.offset, p.offset))
        if offset + offsets.get(p.offset - p, -offset) < 0:
            return None
    return tuple(varying + offset for varying, offset in offsets.items())


def _tightened(p: Polynomial) -> Polynomial:
    """The same at integer points, with whole coefficients that have no common factor."""
    coefficients = [c for monomial, c in p.terms.items() if monomial]
    p = p * lcm(*(c.denominator for c in coefficients)) / gcd(*(c.numerator for c in coefficients))
    return p - p.offset + floor(p.offset)


def domain_of(region: Region) -> Domain:
    """No integer lies between 0 and 1, or between -1 and 0, which rationals have to be told."""
    opposite = {-p: n for n, p in enumerate(region)}
    zero = [p for n, p in enumerate(region) if opposite.get(p, n) > n]
    others = (p for p in region if p not in opposite)
    squared = sorted({name for p in region for m in p.terms for name in m if m.count(name) > 1})
    gaps = (x * (x + side) for x in map(variable, squared) for side in (-1, 1))
    return Domain().where(*others, *gaps, zero=zero)


def order_of(region: Region, *goals: Polynomial) -> int:
    return max([1, *(p.degree for p in (*region, *goals))])


def _products(domain: Domain, order: int) -> int:
    """About how many a lemma has to choose from. Most are of the linear constraints."""
    linear = sum(p.degree == 1 for p in domain.nonnegative) + 2 * len(domain.zero)
    return comb(linear + order, order)


@dataclass(slots=True)
class Reasoner:
    """It asks the same questions in the same order whenever it gets the same answers."""

    lemmas: Lemmas
    work: int = 0
    _known: dict[frozenset[Polynomial], bool] = field(default_factory=dict)

    def spend(self, work: int) -> None:
        self.work += 1 + work
        if self.work > MOST_WORK:
            raise OutOfReach("its control program has too many cases")

    def shows(self, goal: Operand, domain: Domain, order: int) -> bool:
        self.spend(_LEAST_LEMMA + _products(domain, order))
        return self.lemmas.shows(goal, domain, order)

    def narrowed(self, region: Region, *more: Operand) -> Region | None:
        """The part of a region where these hold too, or `None` if that is shown to be empty."""
        self.spend(len(region))
        if (part := meet(region, more)) is None or part == region:
            return part
        added = set(part).difference(region)
        domain = domain_of(part).about(name for p in added for name in p.variables)
        if (
            key := frozenset((*domain.nonnegative, *domain.zero, *(-p for p in domain.zero)))
        ) not in self._known:
            self._known[key] = self.shows(-1, domain, order_of(tuple(key)))
        return None if self._known[key] else part

    def holds(self, region: Region, p: Operand) -> bool:
        """Whether a polynomial with whole values is shown not to be negative there."""
        return self.narrowed(region, -p - 1) is None

    def signs(self, region: Region, p: Polynomial) -> Iterator[tuple[Region, bool]]:
        """The parts of a region where a polynomial with whole values is not negative, and where it is."""
        if (below := self.narrowed(region, -p - 1)) is None:
            yield region, True
        elif (above := self.narrowed(region, p)) is None:
            yield region, False
        else:
            yield from ((above, True), (below, False))
