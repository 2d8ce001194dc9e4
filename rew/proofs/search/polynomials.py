"""Finds a polynomial for each constructor. The unknowns multiply, so they are small bit vectors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, TypeAlias

from rew.proofs.check.orders import MAX_DEGREE
from rew.proofs.check.rules import Problem
from rew.proofs.search.smt import Script, every
from rew.proofs.symbolic.rules import Application, Rule, Symbol, Term
from rew.schedule.polynomial.certificates import Json

Form: TypeAlias = Literal["weights", "linear", "products"]

_MOST_BITS = 9
_MOST_LINES = 30_000


class TooLarge(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Number:
    text: str
    greatest: int

    @property
    def bits(self) -> int:
        return max(self.greatest.bit_length(), 1)

    def widened(self, bits: int) -> str:
        return self.text if bits == self.bits else f"((_ zero_extend {bits - self.bits}) {self.text})"


_ZERO, _ONE = _Number("#b0", 0), _Number("#b1", 1)
_Sum: TypeAlias = dict[tuple[int, ...], _Number]


class Polynomials:
    """In the form `weights`, a term is worth the sum of a weight for each of its nodes."""

    def __init__(self, problem: Problem, form: Form) -> None:
        self.script = Script()
        self._values: dict[Term, _Sum] = {}
        self._results: dict[tuple[str, _Number, _Number], _Number] = {}
        self._meanings = {
            s: dict(self._coefficients(s, form, problem.pairs is None)) for s in problem.symbols
        }

    def change(self, rule: Rule) -> tuple[str, str]:
        """The formulas for that it does not rise, and for that it then falls."""
        assert rule.right is not None
        left, right = self._value(rule.left), self._value(rule.right)
        covers = every(_compared("bvuge", left.get(monomial, _ZERO), c) for monomial, c in right.items())
        return covers, _compared("bvugt", left.get((), _ZERO), right.get((), _ZERO))

    def at_most(self, limit: int) -> str:
        """The formula for that no coefficient is greater."""
        most = _Number(f"#b{limit:b}", limit)
        return every(_compared("bvule", c, most) for own in self._meanings.values() for c in own.values())

    def order(self, model: Mapping[str, int]) -> Json:
        def written(meaning: _Sum) -> Json:
            values = {m: 1 if c is _ONE else model.get(c.text, 0) for m, c in meaning.items()}
            return {"*".join(map(str, monomial)): str(c) for monomial, c in values.items() if c}

        return {"polynomials": {symbol.name: written(meaning) for symbol, meaning in self._meanings.items()}}

    def _coefficients(
        self, symbol: Symbol, form: Form, is_monotone: bool
    ) -> Iterator[tuple[tuple[int, ...], _Number]]:
        if symbol.is_tree or form != "weights":
            yield (), self._unknown(4 if form == "weights" else 3 if form == "linear" else 2)
        for i in range(symbol.terms):
            yield (i,), (factor := _ONE if form == "weights" else self._unknown(2))
            if is_monotone:
                self.script.require(_compared("bvuge", factor, _ONE))
        if form == "products":
            for pair in combinations(range(symbol.terms), 2) if symbol.terms != 1 else [(0, 0)]:
                yield pair, self._unknown(1 if symbol.terms == 1 else 2)

    def _unknown(self, bits: int) -> _Number:
        return _Number(self.script.unknown(bits), 2**bits - 1)

    def _value(self, term: Term) -> _Sum:
        if not isinstance(term, Application):
            return {(term,): _ONE}
        if term not in self._values:
            inner, parts = [self._value(each) for each in term.terms], list[tuple[tuple[int, ...], _Number]]()
            for monomial, c in self._meanings[term.symbol].items():
                part: _Sum = {(): c}
                for i in monomial:
                    pairs = ((a, b) for a in part.items() for b in inner[i].items())
                    part = self._sum(((*m, *n), self._operation("bvmul", c, d)) for (m, c), (n, d) in pairs)
                parts += part.items()
            self._values[term] = self._sum(parts)
        return self._values[term]

    def _sum(self, parts: Iterable[tuple[tuple[int, ...], _Number]]) -> _Sum:
        found: _Sum = {}
        for factors, c in parts:
            if len(monomial := tuple(sorted(factors))) > MAX_DEGREE or len(self.script.lines) > _MOST_LINES:
                raise TooLarge
            found[monomial] = self._operation("bvadd", found[monomial], c) if monomial in found else c
        return found

    def _operation(self, operator: str, a: _Number, b: _Number) -> _Number:
        """It is wide enough not to wrap. A result past `_MOST_BITS` is ruled out."""
        if operator == "bvmul" and _ONE in (a, b):
            return a if b == _ONE else b
        if (key := (operator, a, b)) not in self._results:
            greatest = a.greatest * b.greatest if operator == "bvmul" else a.greatest + b.greatest
            bits = greatest.bit_length()
            text = self.script.named(f"({operator} {a.widened(bits)} {b.widened(bits)})", bits)
            if bits > _MOST_BITS:
                self.script.require(f"(bvult {text} (_ bv{2**_MOST_BITS} {bits}))")
                text, greatest = f"((_ extract {_MOST_BITS - 1} 0) {text})", 2**_MOST_BITS - 1
            self._results[key] = _Number(text, greatest)
        return self._results[key]


def _compared(operator: str, a: _Number, b: _Number) -> str:
    bits = max(a.bits, b.bits)
    return f"({operator} {a.widened(bits)} {b.widened(bits)})"
