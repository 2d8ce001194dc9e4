"""How many elements the tasks of a nest reserve: in all, and before each leaf. These are sums over its
loops."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb
from typing import TypeAlias

from rew.networks.network import Task
from rew.proofs.networks.nests import Guard, Leaf, Loop, Nest
from rew.proofs.networks.regions import OutOfReach, Reasoner, Region, meet
from rew.proofs.networks.residues import Residues
from rew.schedule.polynomial.algebra import Polynomial, from_terms, polynomial, total, variable

# At each point, the sum of those polynomials whose regions have the point.
Count: TypeAlias = Sequence[tuple[Region, Polynomial]]

_ROUND = "round#"


@dataclass(frozen=True, slots=True)
class Positions:
    total: Count
    before: Mapping[Leaf, Count]


@dataclass(slots=True)
class Counting:
    """Each task counts for its `weight`."""

    weight: Callable[[Task], int]
    reasoner: Reasoner
    residues: Residues
    _counts: dict[Nest, Count] = field(default_factory=dict)

    def positions(self, nests: Sequence[Nest]) -> Positions:
        return Positions(self.total(nests), dict(self._before(nests, [])))

    def total(self, nests: Sequence[Nest]) -> Count:
        return _merged(term for nest in nests for term in self._count(nest))

    def _count(self, nest: Nest) -> Count:
        if nest not in self._counts:
            match nest:
                case Leaf(task):
                    self._counts[nest] = _merged([((), polynomial(self.weight(task)))])
                case Guard(constraints, body):
                    self._counts[nest] = _where(self.total(body), constraints)
                case Loop(counter, body):
                    self._counts[nest] = self._summed(self.total(body), counter)
        return self._counts[nest]

    def _before(self, nests: Sequence[Nest], earlier: Count) -> Iterator[tuple[Leaf, Count]]:
        for nest in nests:
            match nest:
                case Leaf():
                    yield nest, earlier
                case Guard(_, body):
                    yield from self._before(body, earlier)
                case Loop(counter, body):
                    other = {counter: variable(_ROUND)}
                    each = [
                        (tuple(p.substitute(other) for p in at), v.substitute(other))
                        for at, v in self.total(body)
                    ]
                    rounds = self._summed(_where(each, (variable(counter) - variable(_ROUND) - 1,)), _ROUND)
                    yield from self._before(body, _merged([*earlier, *rounds]))
            earlier = _merged([*earlier, *self._count(nest)])

    def _summed(self, count: Count, counter: str) -> Count:
        """Over all integers. There is a term for each bound that may be the first, with each that may be the
        last."""
        found = []
        for region, value in count:
            lower, upper = self._bounds(region, counter)
            rest = tuple(p for p in region if counter not in p.variables)
            for (n, first), (m, last) in product(enumerate(lower), enumerate(upper)):
                self.reasoner.spend(len(region))
                greatest = (first - other - (k < n) for k, other in enumerate(lower))
                least = (other - last - (k < m) for k, other in enumerate(upper))
                if (part := meet(rest, (*greatest, *least, last - first + 1))) is not None:
                    found.append(
                        (part, _sum_below(value, counter, last + 1) - _sum_below(value, counter, first))
                    )
        return _merged(found)

    def _bounds(self, region: Region, counter: str) -> tuple[list[Polynomial], list[Polynomial]]:
        lower, upper = list[Polynomial](), list[Polynomial]()
        for p in (p for p in region if counter in p.variables):
            rest = p.substitute({counter: 0})
            if (slope := (p - rest).terms.get((counter,), 0)) * variable(counter) != p - rest:
                raise OutOfReach("a bound or a condition is not linear in the counter of a loop around it")
            if slope > 0:
                lower.append(-self.residues.floor(rest, int(slope)))
            else:
                upper.append(self.residues.floor(rest, int(-slope)))
        assert lower and upper, "a loop's own guards bound its counter"
        return lower, upper


def resolved(
    reasoner: Reasoner, region: Region, counts: Sequence[Count]
) -> Iterator[tuple[Region, tuple[Polynomial, ...]]]:
    """Parts that cover the region, in each of which every count is one polynomial."""
    terms = [(n, constraints, value) for n, count in enumerate(counts) for constraints, value in count]
    pending = [(region, 0, 0, tuple(polynomial(0) for _ in counts))]
    while pending:
        part, done, met, sums = pending.pop()
        reasoner.spend(len(part))
        if done == len(terms):
            yield part, sums
            continue
        n, constraints, value = terms[done]
        if met == len(constraints):
            pending.append((part, done + 1, 0, (*sums[:n], sums[n] + value, *sums[n + 1 :])))
        elif meet(part, constraints[met:]) is None:
            pending.append((part, done + 1, 0, sums))
        else:
            for inner, holds in reasoner.signs(part, constraints[met]):
                pending.append((inner, done, met + 1, sums) if holds else (inner, done + 1, 0, sums))


def _where(count: Count, constraints: Region) -> Count:
    return [(part, value) for region, value in count if (part := meet(constraints, region)) is not None]


def _merged(terms: Iterable[tuple[Region, Polynomial]]) -> Count:
    found: dict[frozenset[Polynomial], tuple[Region, Polynomial]] = {}
    for region, value in terms:
        first, so_far = found.get(key := frozenset(region), (region, polynomial(0)))
        found[key] = first, so_far + value
    return [term for term in found.values() if term[1]]


def _sum_below(value: Polynomial, counter: str, end: Polynomial) -> Polynomial:
    """The sum for the counter from 0 to `end - 1`. As a polynomial, its differences are right below 0 too."""
    return total(
        from_terms({tuple(name for name in m if name != counter): c})
        * _powers(m.count(counter)).substitute({_ROUND: end})
        for m, c in value.terms.items()
    )


@cache
def _powers(power: int) -> Polynomial:
    """Faulhaber's sum of `i**power` for `i` below the variable, by Pascal's identity."""
    lower = total(comb(power + 1, k) * _powers(k) for k in range(power))
    return (variable(_ROUND) ** (power + 1) - lower) * Fraction(1, power + 1)
