"""Well-founded orders on terms: by size, by polynomials, and by paths.

An order is `monotone` if a term falls whenever a subterm does. Of the others it is only known not to rise.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import combinations, permutations
from typing import TypeAlias

from rew.proofs.symbolic.rules import Application, Rule, Symbol, Term
from rew.proofs.symbolic.states import holds
from rew.schedule.polynomial.algebra import Polynomial, variable
from rew.schedule.polynomial.certificates import (
    Json,
    Lemmas,
    Rejected,
    read,
    read_fields,
    read_list,
    read_object,
    read_polynomial,
)

BY_SIZE, MULTISET = "by size", "multiset"
MAX_MULTISET = 3
MAX_DEGREE = 16


class Change(IntEnum):
    MAY_RISE, NO_RISE, FALLS = range(3)


@dataclass(frozen=True, slots=True)
class BySize:
    is_monotone = True

    def change(self, rule: Rule, lemmas: Lemmas) -> Change:
        return _sign(rule.shrinks, rule, lemmas)


@dataclass(frozen=True, slots=True)
class ByPolynomials:
    """Each symbol is a polynomial in natural numbers, with natural coefficients. Term `i` is `str(i)`."""

    meanings: Mapping[Symbol, Polynomial]

    @property
    def is_monotone(self) -> bool:
        return all((str(i),) in p.terms for symbol, p in self.meanings.items() for i in range(symbol.terms))

    def change(self, rule: Rule, lemmas: Lemmas) -> Change:
        if rule.right is None:
            return Change.MAY_RISE
        drop = self._value(rule.left) - self._value(rule.right)
        if any(c < 0 for c in drop.terms.values()):
            return Change.MAY_RISE
        return Change.FALLS if drop.offset else Change.NO_RISE

    def _value(self, term: Term) -> Polynomial:
        if not isinstance(term, Application):
            return variable(f"x{term}")
        value = self.meanings[term.symbol].substitute(
            {str(i): self._value(t) for i, t in enumerate(term.terms)}
        )
        if value.degree > MAX_DEGREE:
            raise Rejected(f"a term has a polynomial of a degree above {MAX_DEGREE}")
        return value


@dataclass(frozen=True, slots=True)
class Field:
    """A symbol's term of this index, or with a `sign` its number, which counts as less when `sign * n` is."""

    index: int
    sign: int = 0


@dataclass(frozen=True, slots=True)
class ByPaths:
    """The recursive path order. `precedence` starts with the greatest symbol. `fields` are those that count,
    in their lexicographic order unless the symbol is in `multisets`. A number is less than any term."""

    precedence: tuple[Symbol, ...]
    fields: Mapping[Symbol, tuple[Field, ...]]
    multisets: frozenset[Symbol]

    @property
    def is_monotone(self) -> bool:
        return all(Field(i) in own for symbol, own in self.fields.items() for i in range(symbol.terms))

    def change(self, rule: Rule, lemmas: Lemmas) -> Change:
        def kept(term: Application) -> list[Term]:
            return [term.terms[field.index] for field in self.fields[term.symbol] if not field.sign]

        @cache
        def compare(s: Term, t: Term) -> Change:
            if not isinstance(s, Application):
                return Change.NO_RISE if s == t else Change.MAY_RISE
            if any([compare(inner, t) for inner in kept(s)]):  # noqa: C419
                return Change.FALLS
            if not isinstance(t, Application) or any([compare(s, u) < Change.FALLS for u in kept(t)]):  # noqa: C419
                return Change.MAY_RISE
            if s.symbol != t.symbol:
                is_above = self.precedence.index(s.symbol) < self.precedence.index(t.symbol)
                return Change.FALLS if is_above else Change.MAY_RISE
            if s.symbol in self.multisets:
                return max(as_multisets(s.terms, t.terms, *matching) for matching in matchings(len(s.terms)))
            changes = (of_field(s, t, field) for field in self.fields[s.symbol])
            return next((change for change in changes if change != Change.NO_RISE), Change.NO_RISE)

        def of_field(s: Application, t: Application, field: Field) -> Change:
            if not field.sign:
                return compare(s.terms[field.index], t.terms[field.index])
            return number_change(s, t, field, rule, lemmas)

        def as_multisets(
            s: Sequence[Term], t: Sequence[Term], ours: Sequence[int], theirs: Sequence[int]
        ) -> Change:
            greater = [term for i, term in enumerate(s) if i not in ours]
            lesser = [term for j, term in enumerate(t) if j not in theirs]
            is_matched = all(compare(s[i], t[j]) for i, j in zip(ours, theirs, strict=True))
            if not (is_matched and all(any(compare(u, v) == Change.FALLS for u in greater) for v in lesser)):
                return Change.MAY_RISE
            return Change.FALLS if greater else Change.NO_RISE

        return Change.MAY_RISE if rule.right is None else compare(rule.left, rule.right)


Order: TypeAlias = BySize | ByPolynomials | ByPaths


def matchings(count: int) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Each way to pair some indices of one sequence with as many of another."""
    for paired in range(count + 1):
        for ours in combinations(range(count), paired):
            yield from ((ours, theirs) for theirs in permutations(range(count), paired))


def number_change(s: Application, t: Application, field: Field, rule: Rule, lemmas: Lemmas) -> Change:
    """An integer type is finite, so either direction is well founded."""
    return _sign(field.sign * (s.numbers[field.index] - t.numbers[field.index]), rule, lemmas)


def possible_fields(symbol: Symbol, limited: bool) -> dict[str, Field]:
    """By their names in a certificate. If lengths are `limited`, a number that rises may chase one."""
    found = {f"term {i}": Field(i) for i in range(symbol.terms)}
    found |= {f"number {i} falls": Field(i, 1) for i in range(symbol.numbers)}
    return found | {f"number {i} rises": Field(i, -1) for i in range(symbol.numbers) if not limited}


def read_order(data: Json, symbols: Collection[Symbol], limited: bool) -> Order:
    if data == BY_SIZE:
        return BySize()
    named = {symbol.name: symbol for symbol in symbols}
    if "polynomials" in read_object(data):
        listed = read_fields(read_fields(data, "polynomials")[0], *named)
        meanings = {
            s: read_polynomial(p, map(str, range(s.terms))) for s, p in zip(symbols, listed, strict=True)
        }
        if any(c < 0 or c.denominator > 1 for p in meanings.values() for c in p.terms.values()):
            raise Rejected("a constructor's polynomial has a coefficient that is not a natural number")
        return ByPolynomials(meanings)
    order, statuses = read_fields(data, "precedence", "status")
    if sorted(names := [read(name, str) for name in read_list(order)]) != sorted(named):
        raise Rejected("a precedence is not one of the constructors in the rules")
    fields, multisets = {}, set()
    for symbol, status in zip(symbols, read_fields(statuses, *named), strict=True):
        possible = possible_fields(symbol, limited)
        if status == MULTISET and symbol.terms <= MAX_MULTISET:
            multisets.add(symbol)
            status = list(possible)[: symbol.terms]
        if not all(read(name, str) in possible for name in read_list(status)):
            raise Rejected(f"`{symbol.name}` is compared by a field that it lacks")
        fields[symbol] = tuple(possible[read(name, str)] for name in read_list(status))
    return ByPaths(tuple(named[name] for name in names), fields, frozenset(multisets))


def _sign(drop: Polynomial, rule: Rule, lemmas: Lemmas) -> Change:
    if holds(lemmas, drop - 1, rule.domain):
        return Change.FALLS
    return Change.NO_RISE if holds(lemmas, drop, rule.domain) else Change.MAY_RISE
