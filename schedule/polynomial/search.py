"""Finds polynomials that meet conditions, with a certificate for each condition.

A goal is equated, monomial by monomial, with a non-negative combination of the products of its domain's
constraints. Its unknown coefficients and the weights of the products are then a linear program. To find no
solution proves nothing. The limits count columns and iterations, so every run gives the same answer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations_with_replacement

from rew.schedule.polynomial.algebra import (
    Monomial,
    Operand,
    Polynomial,
    from_terms,
    polynomial,
    total,
    variable,
)
from rew.schedule.polynomial.certificates import (
    Certificate,
    Condition,
    Domain,
    Json,
    certifies,
    write_certificate,
)
from rew.schedule.polynomial.linear import Column, minimise

MAX_COLUMNS = 30_000

# A double cannot tell 2**63 from 2**63 - 1. So the program takes these two numbers for variables, of which it
# knows only that they are far above the other constants.
_LARGE = {"2^63": 2**63, "2^31": 2**31}


@dataclass(frozen=True, slots=True)
class Solution:
    """`certificates[i]` has been checked against condition `i`, with the unknowns filled in."""

    values: Mapping[str, Fraction]
    certificates: tuple[Certificate, ...]

    def fill(self, p: Polynomial) -> Polynomial:
        return p.substitute({name: self.values.get(name, 0) for name in p.variables if _is_unknown(name)})


def unknown(name: str) -> Polynomial:
    """A rational for `solve` to find. A goal must be linear in the unknowns, and a domain has none."""
    return variable(f"?{name}")


def template(name: str, variables: Iterable[str], degree: int) -> Polynomial:
    """The polynomial of this degree in which each coefficient is unknown."""
    monomials = enumerate(_monomials(sorted(variables), degree))
    return from_terms({tuple(sorted((f"?{name}.{i}{'^' * len(m)}", *m))): Fraction(1) for i, m in monomials})


def solve(conditions: Sequence[Condition], order: int = 1, least: Operand = 0) -> Solution | None:
    """Uses the products of up to `order` constraints. Their degree is at most the order, or that of the
    goal or of a constraint if that is more.

    Among the solutions it prefers a low value of `least`, which is linear in the unknowns and must be bounded
    below. Next it prefers small coefficients, above all those of high degree.
    """
    sums: dict[Hashable, Fraction] = {}
    unknowns: dict[str, dict[Hashable, Fraction]] = defaultdict(dict)
    columns: list[Column] = []
    parts: list[tuple[int, _Part]] = []
    for row, condition in enumerate(conditions):
        goal_degree = 0
        for monomial, c in _lifted(condition.goal).terms.items():
            known = tuple(name for name in monomial if not _is_unknown(name))
            goal_degree = max(goal_degree, len(known))
            match [name for name in monomial if _is_unknown(name)]:
                case []:
                    sums[row, known] = c
                case [name]:
                    unknowns[name][row, known] = -c
                case _:
                    raise ValueError(f"{condition.goal} is not linear in its unknowns")
        for part in _parts(condition, order, goal_degree):
            if len(columns) == MAX_COLUMNS:
                return None
            parts.append((row, part))
            # Were it free, a trace of what is known of `_LARGE` could pass for a whole constant.
            cost = float(abs(part.value.offset)) if part.zero is None and part.multiplier.degree else 0
            columns.append(Column({(row, m): c for m, c in part.value.terms.items()}, cost))
    signed = [(name, sign) for name in unknowns for sign in (1, -1)]
    for name, sign in signed:
        cost = 1e7 * sign * float(polynomial(least).terms.get((name,), 0)) + 8 ** name.count("^")
        columns.append(Column({row: sign * c for row, c in unknowns[name].items()}, cost))
    if (weights := minimise(columns, sums) if columns else {}) is None:
        return None
    values = dict.fromkeys(unknowns, Fraction(0))
    for i, (name, sign) in enumerate(signed, len(parts)):
        values[name] += sign * weights.get(i, 0)
    used: list[list[tuple[Fraction, _Part]]] = [[] for _ in conditions]
    for i in filter(lambda i: i < len(parts), weights):
        used[parts[i][0]].append((weights[i], parts[i][1]))
    found = Solution(values, tuple(map(_certificate, used)))
    filled = (Condition(found.fill(c.goal), c.domain) for c in conditions)
    return found if all(map(certifies, found.certificates, filled)) else None


class Search:
    """The `Lemmas` of a search. A `Replay` takes its `answers`."""

    def __init__(self) -> None:
        self.answers: list[Json] = []

    def shows(self, goal: Operand, domain: Domain, order: int = 1) -> bool:
        found = certify(Condition(polynomial(goal), domain), order)
        self.answers.append(write_certificate(found) if found else None)
        return found is not None


@lru_cache(maxsize=1 << 14)
def certify(condition: Condition, order: int = 1) -> Certificate | None:
    """For a goal without unknowns."""
    found = solve([condition], order)
    return found.certificates[0] if found else None


@dataclass(frozen=True, slots=True)
class _Part:
    """What a certificate may add: `multiplier` times the `factors`, or times the equation `zero`."""

    value: Polynomial
    multiplier: Polynomial
    factors: tuple[int, ...] = ()
    zero: int | None = None


def _parts(condition: Condition, order: int, goal_degree: int) -> Iterator[_Part]:
    nonnegative = [_lifted(p) for p in condition.domain.nonnegative]
    zero = [_lifted(p) for p in condition.domain.zero]
    degree = max([order, goal_degree, *(p.degree for p in (*nonnegative, *zero))])
    every = (_lifted(condition.goal), *nonnegative, *zero)
    names, count = {name for p in every for name in p.variables}, len(nonnegative)
    if not names.isdisjoint(_LARGE):
        far = 256 * int(1 + max(abs(p.offset) for p in every))
        nonnegative += (variable(name) - min(far, large) for name, large in _LARGE.items())
        nonnegative.append(variable("2^63") - 2**12 * variable("2^31"))
    one = polynomial(1)
    level: list[tuple[Polynomial, tuple[int, ...]]] = [(one, ())]
    yield _Part(one, one)
    for _ in range(order):
        below, level = level, []
        for value, factors in below:
            for i in range(factors[-1] if factors else 0, len(nonnegative)):
                if value.degree + nonnegative[i].degree <= degree:
                    level.append(last := (_times(value, nonnegative[i]), (*factors, i)))
                    multiplier = reduce(_times, (nonnegative[j] for j in last[1] if j >= count), one)
                    yield _Part(last[0], multiplier, tuple(j for j in last[1] if j < count))
    for i, equation in enumerate(zero):
        for monomial in _monomials(sorted(n for n in names if not _is_unknown(n)), degree - equation.degree):
            for multiplier in _signed(monomial):
                yield _Part(_times(multiplier, equation), multiplier, zero=i)


@lru_cache(maxsize=1 << 16)
def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    """The conditions of one proof share most of their constraints, and so their products."""
    return a * b


@lru_cache(maxsize=1 << 14)
def _signed(monomial: Monomial) -> tuple[Polynomial, Polynomial]:
    return (plus := from_terms({monomial: Fraction(1)})), -plus


def _certificate(used: Sequence[tuple[Fraction, _Part]]) -> Certificate:
    products: dict[tuple[int, ...], Fraction] = defaultdict(Fraction)
    multiples: dict[int, list[Polynomial]] = defaultdict(list)
    for weight, part in used:
        multiplier = part.multiplier.substitute(_LARGE)
        if part.zero is None:
            products[part.factors] += weight * multiplier.offset
        else:
            multiples[part.zero].append(multiplier * weight)
    return Certificate(
        tuple((weight, factors) for factors, weight in products.items()),
        tuple((total(multipliers), i) for i, multipliers in multiples.items()),
    )


@lru_cache(maxsize=1 << 14)
def _lifted(p: Polynomial) -> Polynomial:
    """With each coefficient near a multiple of 2**55 or of 2**31 said in terms of `_LARGE`."""
    terms: dict[Monomial, Fraction] = {}
    for monomial, c in p.terms.items():
        for name, unit in ("2^63", 2**55), ("2^31", 2**31):
            if abs(c) > unit // 2 and abs(c - (near := round(c / unit) * unit)) < unit >> 15:
                terms[tuple(sorted((*monomial, name)))] = Fraction(near, _LARGE[name])
                c -= near
        terms[monomial] = c
    return p if len(terms) == len(p.terms) else from_terms(terms)


def _monomials(names: Sequence[str], degree: int) -> Iterator[Monomial]:
    for size in range(degree + 1):
        yield from combinations_with_replacement(names, size)


def _is_unknown(name: str) -> bool:
    return name.startswith("?")
