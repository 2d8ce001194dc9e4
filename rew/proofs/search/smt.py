"""Z3, by way of SMT-LIB text.

Every run gives the same verdicts: the limit counts work, and each problem has a context of its own or an
answer that does not depend on the model.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache

import z3  # type: ignore[import-untyped]

from rew.schedule.polynomial.algebra import Monomial, Polynomial
from rew.schedule.polynomial.certificates import Domain


def every(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "true"]
    return "false" if "false" in kept else _applied("and", kept, "true")


def some(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "false"]
    return "true" if "true" in kept else _applied("or", kept, "false")


def _applied(operator: str, parts: Sequence[str], unit: str) -> str:
    return f"({operator} {' '.join(parts)})" if parts[1:] else parts[0] if parts else unit


class Script:
    """A problem in Booleans and bit vectors."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def unknown(self, bits: int = 0) -> str:
        """A Boolean, unless it has `bits`."""
        self.lines.append(f"(declare-const u{len(self.lines)} {_sort(bits)})")
        return f"u{len(self.lines) - 1}"

    def named(self, term: str, bits: int = 0) -> str:
        if not term.startswith("("):
            return term
        self.require(f"(= {(name := self.unknown(bits))} {term})")
        return name

    def require(self, formula: str) -> None:
        self.lines.append(f"(assert {formula})")

    def solve(self, work: int, *further: str) -> Mapping[str, int] | None:
        """A solution in which these formulas hold too. An unknown that it lacks may be 0, or false."""
        return _solution("\n".join([*self.lines, f"(assert {every(further)})"]), work)


@lru_cache(maxsize=128)
def _solution(text: str, work: int) -> Mapping[str, int] | None:
    solver = z3.SolverFor("QF_BV", ctx=z3.Context())
    solver.set("rlimit", work)
    solver.from_string(text)
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    values = {each.name(): model[each] for each in model.decls()}
    return {name: v.as_long() if z3.is_bv(v) else int(z3.is_true(v)) for name, v in values.items()}


def _sort(bits: int) -> str:
    return f"(_ BitVec {bits})" if bits else "Bool"


class Linear:
    """Questions about a domain of rationals, in which each product of variables is a variable of its own."""

    def __init__(self, domain: Domain) -> None:
        self._names: dict[Monomial, str] = {}
        facts = [f"(>= {self._term(p)} 0)" for p in domain.nonnegative]
        self._domain = every([*facts, *(f"(= {self._term(p)} 0)" for p in domain.zero)])

    def is_empty(self) -> bool:
        return self._model("true") is None

    def below(self, polynomials: Sequence[Polynomial]) -> Callable[[Polynomial], Fraction] | None:
        """The values at a point where one of these is negative."""
        if (model := self._model(some(f"(< {self._term(p)} 0)" for p in polynomials))) is None:
            return None
        found = {each.name(): Fraction(model[each].as_string()) for each in model.decls()}
        values = {m: found.get(name, 0) for m, name in self._names.items()} | {(): 1}
        return lambda p: sum((c * values[m] for m, c in p.terms.items()), Fraction(0))

    def independent(self, facts: Sequence[Polynomial]) -> list[Polynomial]:
        """Leaves out, from the last, each fact that follows from the rest."""
        kept: dict[Polynomial, str] = {}
        for fact in facts:
            if self._model(every([*kept.values(), f"(< {self._term(fact)} 0)"])) is not None:
                kept[fact] = f"(>= {self._term(fact)} 0)"
        for fact in reversed(list(kept)[:-1]):
            if (
                self._model(every(own if p is not fact else f"(not {own})" for p, own in kept.items()))
                is None
            ):
                del kept[fact]
        return list(kept)

    def _model(self, formula: str) -> z3.ModelRef | None:
        solver = _linear_solver(1 << max(len(self._names), 63).bit_length())
        solver.push()
        try:
            solver.from_string(f"(assert {self._domain})(assert {formula})")
            return solver.model() if solver.check() == z3.sat else None
        finally:
            solver.pop()

    def _term(self, p: Polynomial) -> str:
        parts = []
        for monomial, c in p.terms.items():
            number = f"(/ {abs(c.numerator)} {c.denominator})"
            number = f"(- {number})" if c < 0 else number
            name = self._names.setdefault(monomial, f"x{len(self._names)}") if monomial else None
            parts.append(f"(* {number} {name})" if name else number)
        return _applied("+", parts, "0")


@cache
def _linear_solver(variables: int) -> z3.Solver:
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.from_string("".join(f"(declare-const x{i} Real)" for i in range(variables)))
    return solver
