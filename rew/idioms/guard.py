"""Conditions to the test that chooses between the calls and the loop.

The tests keep their order, so none evaluates what the loop would not have reached. Each number is first
shown to fit an `int`, so that the polynomials in it do not overflow. What is sure to hold is left out, and
what cannot hold is a refusal.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

from rew.idioms.c.nodes import Kind
from rew.idioms.c.printing import ORDER, Printer
from rew.idioms.terms import (
    Address,
    Apart,
    Condition,
    CType,
    Fits,
    Holds,
    Integer,
    Monomial,
    NonNegative,
    Op,
    Polynomial,
    Real,
    Refusal,
    Runs,
    Symbol,
    Term,
    base,
    difference,
    monomials,
    type_of,
)

APART = "REW_APART"

_INT = (1 << 31) - 1
_FOLDED: Mapping[str, Callable[[float, float], float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


def _is_constant(term: Term) -> bool:
    return not any(monomial.factors for monomial in monomials(term))


def _number(value: int) -> Term:
    return Polynomial((Monomial((), value),))


def _constant(term: Term) -> int:
    return sum(monomial.coefficient for monomial in monomials(term) if not monomial.factors)


@dataclass(slots=True)
class Guard:
    """A test is C, or a polynomial that must not be negative. No pointer leads to the `unexposed`
    variables."""

    printer: Printer
    unexposed: frozenset[Address]
    _tests: list[str | Polynomial] = field(default_factory=list)
    _ranges: dict[Term, tuple[int, int]] = field(default_factory=dict)
    _rounds: list[Term] = field(default_factory=list)

    def copy(self) -> Guard:
        return Guard(self.printer, self.unexposed, [*self._tests], {**self._ranges}, [*self._rounds])

    def tests(self) -> list[str]:
        return [test if isinstance(test, str) else self._inequality(test) for test in self._tests]

    def require(self, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            match condition:
                case Runs(rounds):
                    self._at_least(difference(rounds, _number(1)), "a loop in it never runs")
                    self._rounds.append(rounds)
                case NonNegative(term):
                    self._at_least(difference(term, _number(0)))
                case Fits(type_, least, greatest):
                    low, high = self.printer.limits[type_]
                    reason = f"a number in it does not fit `{type_.value}`"
                    if low > -1 << 62:
                        self._at_least(difference(least, _number(low)), reason)
                    if high < 1 << 62:
                        self._at_least(difference(_number(high), greatest), reason)
                    else:
                        self._admit(greatest)
                case Apart():
                    self._apart(condition)
                case Holds(test):
                    if (known := _folded(test)) is None:
                        self._add(self.printer.term(test).at(ORDER))
                    elif not known:
                        raise Refusal(f"the rule's condition `{self.printer.term(test).text}` is false")

    def require_equal(self, a: Term, b: Term) -> None:
        """Two sizes may be one if they are constants of one value, or if one is the length of a row."""
        if not (gap := difference(a, b)).monomials:
            return
        names = [
            self.printer.names[f.number] for m in gap.monomials for f in m.factors if isinstance(f, Symbol)
        ]
        is_open = any(name.rows_of and name.value is None for name in names)
        if type_of(a) is CType.Pointer or not (is_open or self._value(gap) == 0):
            shown = " and ".join(f"`{self.printer.exact(term).plain}`" for term in (a, b))
            raise Refusal(f"{shown} differ, which are one in the rule")
        self._admit(gap)
        self._add(f"{self.printer.signed(a).text} == {self.printer.signed(b).text}")

    def _add(self, test: str) -> None:
        if test not in self._tests:
            self._tests.append(test)

    def _known(self, atom: Term) -> int | None:
        if isinstance(atom, Integer):
            return atom.value
        return self.printer.names[atom.number].value if isinstance(atom, Symbol) else None

    def _value(self, term: Term) -> int | None:
        """With the constants as they are today."""
        total = 0
        for monomial in monomials(term):
            values = [value for factor in monomial.factors if (value := self._known(factor)) is not None]
            if len(values) < len(monomial.factors):
                return None
            total += monomial.coefficient * math.prod(values)
        return total

    def _admit(self, term: Term) -> None:
        """Test that each of its atoms fits an `int`."""
        for atom in (f for m in monomials(term) for f in m.factors if type_of(f) is not CType.Pointer):
            if atom in self._ranges:
                continue
            low, high = self.printer.limits[type_of(atom)]
            if isinstance(atom, Op) and atom.name == "rounds":
                for operand in atom.operands:
                    self._admit(operand)
                low, high = self.printer.limits[CType.LongLong]
            if isinstance(atom, Symbol) and self.printer.names[atom.number].rows_of:
                low = 1
            if abs(known := self._known(atom) or 0) > _INT:
                raise Refusal(f"{known} does not fit an `int`")
            if self._known(atom) is None:
                self._tests += [difference(atom, _number(-_INT))] * (low < -_INT - 1)
                self._tests += [difference(_number(_INT), atom)] * (high > _INT)
            self._ranges[atom] = max(low, -_INT - 1), min(high, _INT)

    def _least(self, term: Term) -> int:
        """A lower bound. Each atom is counted from its own, which keeps `m * n - n` from looking negative."""
        shifted: dict[tuple[Term, ...], int] = defaultdict(int)
        for monomial in monomials(term):
            for kept in product((False, True), repeat=len(monomial.factors)):
                pairs = list(zip(monomial.factors, kept, strict=True))
                scale = math.prod(self._ranges[atom][0] for atom, is_kept in pairs if not is_kept)
                shifted[tuple(atom for atom, is_kept in pairs if is_kept)] += monomial.coefficient * scale
        widths = {atom: high - low for atom, (low, high) in self._ranges.items()}
        return sum(
            n * math.prod(widths[a] for a in atoms) for atoms, n in shifted.items() if n < 0 or not atoms
        )

    def _is_sure(self, term: Polynomial) -> bool:
        facts = (test for test in self._tests if isinstance(test, Polynomial))
        return self._least(term) >= 0 or any(self._least(difference(term, fact)) >= 0 for fact in facts)

    def _is_hopeless(self, term: Polynomial) -> bool:
        """Whether it is negative as soon as every loop has two rounds."""
        if (value := self._value(term)) is not None:
            return value < 0
        slacks = [_number(2), *(rounds for rounds in self._rounds if self._value(rounds) != 1)]
        return any(self._least(difference(difference(_number(2), slack), term)) > 0 for slack in slacks)

    def _at_least(self, term: Polynomial, reason: str | None = None) -> None:
        self._admit(term)
        if self._is_sure(term):
            return
        if _is_constant(term):
            raise Refusal(reason or "one of its sizes or strides is outside what the rule allows")
        if self._is_hopeless(term):
            raise Refusal(reason or f"it would need `{self._inequality(term)}`, which does not hold")
        match [monomial for monomial in term.monomials if monomial.factors]:
            case [Monomial([atom], 1)]:
                self._ranges[atom] = max(self._ranges[atom][0], -_constant(term)), self._ranges[atom][1]
        for index, earlier in enumerate(self._tests):
            if isinstance(earlier, Polynomial) and _is_constant(difference(earlier, term)):
                self._tests[index] = term
                return
        self._tests = [test for test in self._tests if not self._is_sign_within(test, term)] + [term]

    def _is_sign_within(self, test: str | Polynomial, stronger: Polynomial) -> bool:
        """Whether it is `lda >= 0`, and the other `lda >= n` for a positive `n`. The test of a loop's size
        has to stay where it is, since those after it may read what only that loop does."""
        match test:
            case Polynomial([Monomial([atom], 1)]) if Monomial((atom,), 1) in stronger.monomials:
                rest = difference(test, stronger)
                others = (m for term in (rest, *self._rounds) for m in monomials(term))
                return all(atom not in m.factors for m in others) and self._least(rest) >= 0
        return False

    def _apart(self, condition: Apart) -> None:
        ends = condition.start, condition.end, condition.other_start, condition.other_end
        roots = {self._object(condition.start), self._object(condition.other_start)}
        if None not in roots and len(roots) == 2:
            return
        if len(roots) == 2 and {condition.start, condition.other_start} & self.unexposed:
            return
        for end in ends:
            self._admit(end)
        if base(condition.start) == base(condition.other_start):
            gaps = [difference(ends[2], ends[1]), difference(ends[0], ends[3])]
            if any(map(self._is_sure, gaps)):
                return
            if all(map(self._is_hopeless, gaps)):
                raise Refusal("it writes to elements that it also reads in another place")
        ranges = ends[0], difference(ends[1], ends[0]), ends[2], difference(ends[3], ends[2])
        self._add(f"{APART}({', '.join(self.printer.exact(term).text for term in ranges)})")

    def _object(self, address: Term) -> int | None:
        """The variable that an address lies in, if it is not reached through a pointer."""
        match base(address):
            case Address(number):
                return number
            case Symbol(_, number) if found := self.printer.names[number].declaration:
                return number if found.type.is_array and found.kind == Kind.VARIABLE else None
            case Op(_, _, [inner]):
                return self._object(inner)
        return None

    def _inequality(self, term: Polynomial) -> str:
        left = [m for m in term.monomials if m.factors and m.coefficient > 0]
        right = [
            Monomial(m.factors, -m.coefficient) for m in term.monomials if m.factors and m.coefficient < 0
        ]
        sign, constant = ">=", -_constant(term)
        if not left:
            left, right, sign, constant = right, left, "<=", -constant
        if sign == ">=" and constant == 1:
            sign, constant = ">", 0
        sides = [_compact(left), _compact(right + [Monomial((), constant)] * bool(constant))]
        show = self.printer.signed if right or constant < 0 else self.printer.exact
        return f"{show(sides[0]).text} {sign} {show(sides[1]).text}"


def _compact(found: list[Monomial]) -> Term:
    match found:
        case [Monomial([atom], 1)]:
            return atom
    return Polynomial(tuple(found))


def _folded(term: Term) -> float | None:
    """Its value, if it is made of literals and no rounding or overflow can have a part in it."""
    match term:
        case Integer(_, value) | Real(_, value):
            return value
        case Op("widen", _, [inner]):
            return _folded(inner)
        case Op(name, _, [left, right]) if name in _FOLDED:
            a, b = _folded(left), _folded(right)
            if a is not None and b is not None:
                result = _FOLDED[name](a, b)
                return result if result == 0 or isinstance(result, bool) else None
    return None
