"""Terms and steps to C."""

from __future__ import annotations

import ctypes
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

from rew.idioms import terms as t
from rew.idioms.c.expressions import Limits, Name
from rew.idioms.terms import (
    CType,
    Monomial,
    Op,
    Polynomial,
    Refusal,
    Step,
    Term,
    base,
    difference,
    monomials,
    parts,
    type_of,
)

POSTFIX, PREFIX, PRODUCT, SUM, ORDER, ANY = 15, 14, 13, 12, 10, 2
_LEVELS = {"*": PRODUCT, "/": PRODUCT, "%": PRODUCT, "+": SUM, "-": SUM}
COMPARISONS = ("<", "<=", "==", "!=")
_CONVERSIONS = ("widen", "wrap", "convert")


@dataclass(frozen=True, slots=True)
class Code:
    """An expression, and how tightly its outermost operator binds."""

    text: str
    level: int = POSTFIX

    @property
    def plain(self) -> str:
        """For a message."""
        return self.text.replace("(long long)", "")

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    def cast(self, type_: CType) -> Code:
        return Code(f"({type_.value}){self.at(PREFIX)}", PREFIX)


@dataclass(frozen=True, slots=True)
class Printer:
    """It refuses to mention the symbols that are `hidden` where the text will stand."""

    names: Mapping[int, Name]
    limits: Limits
    hidden: frozenset[int] = frozenset()
    is_for_message: bool = False
    taken: frozenset[str] = frozenset()  # The names that no counter may have

    def term(self, term: Term) -> Code:
        match term:
            case t.Symbol(_, number):
                return Code(self._name(number).text)
            case t.Fixed(inner):
                return self.term(inner)
            case t.Integer(type_, value):
                code = Code(f"({value + 1} - 1)") if value == -1 << 63 else _number(str(value))
                return code if type_ is CType.Int else code.cast(type_)
            case t.Real(type_, value):
                return _real(type_, value)
            case t.Counter(number):
                names = (
                    "rew_" * (not self.is_for_message) + name
                    for name in chain("ijkl", map("i{}".format, count()))
                )
                return Code(next(islice((name for name in names if name not in self.taken), number, None)))
            case t.Load(_, address):
                return self.element(address)
            case t.Address(number):
                name = self._name(number)
                if name.declaration and not name.declaration.has_address:
                    raise Refusal(f"`{name.text}` is a register variable, so a call cannot reach it")
                return Code(f"&{name.text}", PREFIX)
            case Polynomial():
                return self.exact(term)
            case t.Sum(loop, inner):
                counter, low, high = (
                    self.exact(x).text for x in (t.Counter(loop.counter), loop.low, loop.high)
                )
                return Code(f"sum({low} <= {counter} < {high}, {self.term(inner).text})")
            case Op():
                return self._operation(term)
        raise AssertionError(term)

    def _name(self, number: int) -> Name:
        if number in self.hidden:
            raise Refusal(f"a call would need `{self.names[number].text}`, which is declared inside it")
        return self.names[number]

    def _operation(self, term: Op) -> Code:
        name, operands = term.name, term.operands
        match operands:
            case [inner] if name in _CONVERSIONS:
                return self.typed(inner, term.type)
            case [_] if name.startswith("->"):
                return Code(f"&{self.element(term).text}", PREFIX)
            case [t.Fixed(t.Real(_, 1) | t.Integer(_, 1)), *others] if name == "*" and others:
                return self._operation(Op(name, term.type, tuple(others)))
            case [inner] if name == "*":
                return self.term(inner)
            case [inner] if not name[0].isalpha():
                return Code(name + self.term(inner).at(PREFIX if name.startswith("(") else POSTFIX), PREFIX)
            case [distance, pace] if name == "rounds":
                rounded = difference(distance, difference(t.Integer(CType.Int, 1), pace))
                return Code(f"{self.exact(rounded).at(PRODUCT)} / {self.signed(pace).at(PREFIX)}", PRODUCT)
            case [end, start] if name == "distance":
                return Code(f"{self.term(end).at(SUM)} - {self.term(start).at(PRODUCT)}", SUM)
            case [test, yes, no] if name == "?:":
                return Code(
                    f"{self.term(test).at(ORDER)} ? {self.term(yes).text} : {self.term(no).at(ORDER)}", ANY
                )
            case _ if name[0].isalpha():
                return Code(f"{name}({', '.join(self.term(operand).text for operand in operands)})")
        first, *rest = map(self.term, operands)
        if level := _LEVELS.get(name):
            return Code(f" {name} ".join([first.at(level), *(code.at(level + 1) for code in rest)]), level)
        least = SUM if name in COMPARISONS else PRODUCT
        return Code(
            f" {name} ".join(code.at(least) for code in (first, *rest)), ORDER if name in COMPARISONS else ANY
        )

    def typed(self, term: Term, type_: CType) -> Code:
        """Its value as this type."""
        match term:
            case _ if type_ is CType.Pointer:
                return self.exact(term)
            case t.Integer(own, value) if abs(value) < 1 << 31 and value >= self.limits[own][0]:
                return self.exact(term) if type_ is CType.Int else self.exact(term).cast(type_)
            case Op("widen", inner, [operand]) if inner is type_:
                return self.typed(operand, type_)
        is_typed = not (isinstance(term, Op) and term.name in ("rounds", "distance"))
        return self.term(term) if is_typed and type_of(term) is type_ else self.term(term).cast(type_)

    def element(self, address: Term) -> Code:
        match address:
            case t.Address(number):
                return Code(self._name(number).text)
            case Op(name, _, [owner]) if name.startswith("->"):
                member = name[2:].partition(" ")[0]
                match owner:
                    case t.Symbol() | t.Load():
                        return Code(f"{self.term(owner).at(POSTFIX)}->{member}")
                return Code(f"{self.element(owner).at(POSTFIX)}.{member}")
        pointer, offset = _split(address)
        subscripts = self._by_rows(offset) if self.is_for_message else [offset]
        if isinstance(pointer, Op) and pointer.name.startswith("(") and subscripts[1:]:
            [pointer] = pointer.operands
        return Code(self.term(pointer).at(POSTFIX) + "".join(f"[{self.exact(s).text}]" for s in subscripts))

    def _by_rows(self, offset: Polynomial) -> list[Polynomial]:
        """A subscript for each dimension, from an offset that is counted in the lengths of rows."""
        found = defaultdict[int, list[Monomial]](list)
        for monomial in offset.monomials:
            rest = [
                f for f in monomial.factors if not (isinstance(f, t.Symbol) and self.names[f.number].rows_of)
            ]
            found[len(monomial.factors) - len(rest)].append(Monomial(tuple(rest), monomial.coefficient))
        return [Polynomial(tuple(found[rows])) for rows in range(max(found, default=0), -1, -1)]

    def exact(self, term: Term) -> Code:
        """A polynomial, in `long long` wherever it has arithmetic."""
        if type_of(term) is CType.Pointer:
            pointer, offset = _split(term)
            if not offset.monomials:
                return self.term(pointer)
            return Code(f"{self.term(pointer).at(SUM)} + {self.exact(offset).at(PRODUCT)}", SUM)
        ordered = sorted(monomials(term), key=lambda m: (not m.factors, m.coefficient < 0, -len(m.factors)))
        match ordered:
            case []:
                return Code("0")
            case [Monomial([], value)]:
                return _number(str(value))
            case [Monomial([atom], 1)]:
                return self.term(atom)
        text = ""
        for monomial in ordered:
            is_wide = bool(text) and len(monomial.factors) < 2 and abs(monomial.coefficient) == 1
            factors = [self._factor(f, is_wide or index > 0) for index, f in enumerate(monomial.factors)]
            if abs(monomial.coefficient) != 1 or not factors:
                factors.append(str(abs(monomial.coefficient)))
            sign = "+-"[monomial.coefficient < 0]
            text += (f" {sign} " if text else sign.strip("+")) + " * ".join(factors)
        return Code(text, SUM if ordered[1:] else PRODUCT)

    def _factor(self, atom: Term, is_wide: bool) -> str:
        code, type_ = self.term(atom), type_of(atom)
        is_ready = type_ is CType.LongLong or (is_wide and self.limits[type_][0] < 0)
        return (code if is_ready else code.cast(CType.LongLong)).at(PREFIX)

    def signed(self, term: Term) -> Code:
        """A polynomial that can be compared with any signed number."""
        match monomials(term):
            case [Monomial([atom], 1)] if self.limits[type_of(atom)][0] == 0:
                return self.term(atom).cast(CType.LongLong)
        return self.exact(term)

    def step(self, step: Step) -> Iterator[str]:
        """Its lines. The counters are declared elsewhere."""
        match step:
            case t.Store(target, value):
                yield f"{self.term(target).text} = {self.term(value).text};"
            case t.Add(target, value):
                yield f"{self.term(target).text} += {self.term(value).text};"
            case t.When(test, yes, no):
                yield from self._under(f"if ({self.term(test).text})", yes)
                yield from self._under("else", no) if no else ()
            case t.For(loop, body):
                counter = self.term(t.Counter(loop.counter)).text
                low, high = (self.signed(bound).at(SUM) for bound in (loop.low, loop.high))
                yield from self._under(f"for ({counter} = {low}; {counter} < {high}; {counter}++)", body)

    def summary(self, steps: Sequence[Step]) -> str:
        """On one line, for a message."""
        symbols = (part for step in steps for part in parts(step) if isinstance(part, t.Symbol))
        plain = Printer(
            self.names, self.limits, frozenset(), True, frozenset(self.names[s.number].text for s in symbols)
        )
        return Code(" ".join(line.strip() for step in steps for line in plain.step(step))).plain

    def _under(self, head: str, body: Sequence[Step]) -> Iterator[str]:
        yield head + " {" * (len(body) != 1)
        yield from (f"  {line}" for step in body for line in self.step(step))
        yield from ["}"] * (len(body) != 1)


def _split(address: Term) -> tuple[Term, Polynomial]:
    pointer = base(address)
    assert pointer
    return pointer, Polynomial(tuple(m for m in monomials(address) if m.factors != (pointer,)))


def _number(text: str) -> Code:
    return Code(text, PREFIX if text.startswith("-") else POSTFIX)


def _real(type_: CType, value: float) -> Code:
    if type_ is not CType.Float:
        return _number(repr(value)) if type_ is CType.Double else _number(repr(value)).cast(type_)
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return _number(f"{next(x for x in shorter if ctypes.c_float(x).value == value)!r}f")
