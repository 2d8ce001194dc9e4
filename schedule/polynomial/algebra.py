"""Polynomials with rational coefficients. FLINT does the arithmetic, and this lets any variables mix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import compress
from math import lcm, prod
from operator import index
from typing import SupportsIndex, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

# The names of its factors in sorted order, each as often as its power.
Monomial: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A variable is known by its name, which is ASCII and has no `*`."""

    _names: tuple[str, ...]
    _value: fmpq_mpoly

    @cached_property
    def terms(self) -> Mapping[Monomial, Fraction]:
        """Those that are not zero, from the highest degree down."""
        found = (
            (_monomial(self._names, powers), Fraction(int(c.p), int(c.q)))
            for powers, c in zip(self._value.monoms(), self._value.coeffs(), strict=True)
        )
        return dict(sorted(found, key=lambda term: (-len(term[0]), term[0])))

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(name for monomial in self.terms for name in monomial)

    @cached_property
    def degree(self) -> int:
        return max(int(self._value.total_degree()), 0)

    @cached_property
    def offset(self) -> Fraction:
        """The constant term."""
        return self.terms.get((), Fraction(0))

    def substitute(self, values: Mapping[str, Operand]) -> Polynomial:
        """With all of these variables replaced at once."""
        if self.variables.isdisjoint(values):
            return self
        images = [polynomial(values[n]) if n in values else variable(n) for n in self._names]
        names = _union(images)
        return Polynomial(
            names, self._value.compose(*(p._over(names) for p in images), ctx=_ring(len(names)))
        )

    def at(self, values: Mapping[str, int]) -> Fraction:
        return sum((c * prod(values[name] for name in m) for m, c in self.terms.items()), Fraction(0))

    def _over(self, names: tuple[str, ...]) -> fmpq_mpoly:
        if names == self._names:
            return self._value
        places = [names.index(name) for name in self._names]
        return self._value.project_to_context(_ring(len(names)), dict(enumerate(places)))

    def __add__(self, other: Operand) -> Polynomial:
        names = _union((self, other := polynomial(other)))
        return Polynomial(names, self._over(names) + other._over(names))

    def __mul__(self, other: Operand) -> Polynomial:
        names = _union((self, other := polynomial(other)))
        return Polynomial(names, self._over(names) * other._over(names))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Polynomial:
        return Polynomial(self._names, -self._value)

    def __sub__(self, other: Operand) -> Polynomial:
        return self + -other

    def __rsub__(self, other: Operand) -> Polynomial:
        return -self + other

    def __truediv__(self, divisor: int | Fraction) -> Polynomial:
        return self * (1 / Fraction(divisor))

    def __pow__(self, power: int) -> Polynomial:
        return Polynomial(self._names, self._value**power)

    def __bool__(self) -> bool:
        return not self._value.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial | int | Fraction):
            return False
        return self is other or (hash(self) == hash(other) and self.terms == polynomial(other).terms)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self.terms.items()) if self.variables else self.offset)

    def __repr__(self) -> str:
        """As a Python expression with whole coefficients, such as `(n**2 - n)/2`."""
        if (divisor := lcm(*(c.denominator for c in self.terms.values()))) > 1:
            return f"({self * divisor})/{divisor}" if len(self.terms) > 1 else f"{self * divisor}/{divisor}"
        text, terms = "", sorted(self.terms.items(), key=lambda t: (-len(t[0]), t[1] < 0))
        if self.offset > 0 and all(c < 0 for _, c in terms[:-1]):
            terms.insert(0, terms.pop())
        for monomial, c in terms:
            powers = [n if (k := monomial.count(n)) == 1 else f"{n}**{k}" for n in dict.fromkeys(monomial)]
            sign = (" - " if c < 0 else " + ") if text else "-" * (c < 0)
            text += sign + "*".join([str(abs(c))] * (abs(c) != 1 or not powers) + powers)
        return text or "0"


Operand: TypeAlias = Polynomial | Fraction | int


def variable(name: str) -> Polynomial:
    return Polynomial((name,), _ring(1).gen(0))


def polynomial(value: Operand) -> Polynomial:
    if isinstance(value, Polynomial):
        return value
    return Polynomial((), _ring(0).constant(fmpq(value.numerator, value.denominator)))


def from_terms(terms: Mapping[Monomial, Fraction]) -> Polynomial:
    names = tuple(sorted({name for monomial in terms for name in monomial}))
    powers = {tuple(map(m.count, names)): fmpq(c.numerator, c.denominator) for m, c in terms.items()}
    return Polynomial(names, _ring(len(names)).from_dict(powers))


def total(parts: Iterable[Operand]) -> Polynomial:
    listed = [polynomial(part) for part in parts]
    names = _union(listed)
    return Polynomial(names, sum((part._over(names) for part in listed), _ring(len(names)).constant(0)))


def product(factors: Iterable[Operand]) -> Polynomial:
    return polynomial(prod(factors))


def _monomial(names: tuple[str, ...], powers: Sequence[SupportsIndex]) -> Monomial:
    found: Monomial = ()
    for i in compress(range(len(names)), powers):
        found += (names[i],) * index(powers[i])
    return found


def _union(polynomials: Iterable[Polynomial]) -> tuple[str, ...]:
    return tuple(sorted({name for p in polynomials for name in p._names}))


@cache
def _ring(count: int) -> fmpq_mpoly_ctx:
    """FLINT keeps each ring for ever, so all polynomials of as many variables share one."""
    return fmpq_mpoly_ctx.get(("x", count), "lex")
