"""The types of the modules in `canonical`, which say what each one means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias


class Refusal(Exception):
    """Why a run of statements stays as it is. The message reads on from "the loop stays: "."""


class CType(Enum):
    Boolean = "_Bool"
    Char = "char"
    SignedChar = "signed char"
    UnsignedChar = "unsigned char"
    Short = "short"
    UnsignedShort = "unsigned short"
    Int = "int"
    Unsigned = "unsigned"
    Long = "long"
    UnsignedLong = "unsigned long"
    LongLong = "long long"
    UnsignedLongLong = "unsigned long long"
    Float = "float"
    Double = "double"
    LongDouble = "long double"
    Pointer = "void *"

    __hash__ = object.__hash__  # Every term holds one, and Enum's own is written in Python.

    @property
    def is_real(self) -> bool:
        return self in (CType.Float, CType.Double, CType.LongDouble)

    @property
    def is_integer(self) -> bool:
        return not self.is_real and self is not CType.Pointer


@dataclass(frozen=True, slots=True)
class Integer:
    type: CType
    value: int


@dataclass(frozen=True, slots=True)
class Real:
    type: CType
    value: float


@dataclass(frozen=True, slots=True)
class Symbol:
    type: CType
    number: int


@dataclass(frozen=True, slots=True)
class Address:
    number: int


@dataclass(frozen=True, slots=True)
class Load:
    type: CType
    address: Term


@dataclass(frozen=True, slots=True)
class Op:
    name: str
    type: CType
    operands: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Counter:
    number: int


@dataclass(frozen=True, slots=True)
class Monomial:
    factors: tuple[Term, ...]
    coefficient: int


@dataclass(frozen=True, slots=True)
class Polynomial:
    monomials: tuple[Monomial, ...]


@dataclass(frozen=True, slots=True)
class Loop:
    counter: int
    low: Term
    high: Term


@dataclass(frozen=True, slots=True)
class Sum:
    loop: Loop
    term: Term


@dataclass(frozen=True, slots=True)
class Fixed:
    term: Term


@dataclass(frozen=True, slots=True)
class Affine:
    strides: tuple[Term, ...]
    start: Term


Term: TypeAlias = Integer | Real | Symbol | Address | Load | Op | Counter | Polynomial | Sum | Fixed | Affine
Pairs: TypeAlias = tuple[tuple[Term, Term], ...]


@dataclass(frozen=True, slots=True)
class Assign:
    place: Term
    value: Term


@dataclass(frozen=True, slots=True)
class If:
    test: Term
    yes: tuple[Statement, ...]
    no: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class While:
    counter: int
    test: Term
    body: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Do:
    counter: int
    test: Term
    body: tuple[Statement, ...]


Statement: TypeAlias = Assign | If | While | Do


@dataclass(frozen=True, slots=True)
class Store:
    target: Term
    value: Term


@dataclass(frozen=True, slots=True)
class Add:
    target: Term
    value: Term


@dataclass(frozen=True, slots=True)
class When:
    test: Term
    yes: tuple[Step, ...]
    no: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class For:
    loop: Loop
    body: tuple[Step, ...]


Step: TypeAlias = Store | Add | When | For


@dataclass(frozen=True, slots=True)
class Runs:
    rounds: Term


@dataclass(frozen=True, slots=True)
class NonNegative:
    term: Term


@dataclass(frozen=True, slots=True)
class Fits:
    type: CType
    least: Term
    greatest: Term


@dataclass(frozen=True, slots=True)
class Apart:
    start: Term
    end: Term
    other_start: Term
    other_end: Term


@dataclass(frozen=True, slots=True)
class Holds:
    test: Term


Condition: TypeAlias = Runs | NonNegative | Fits | Apart | Holds


@dataclass(frozen=True, slots=True)
class Run:
    statements: tuple[Statement, ...]
    live: tuple[Term, ...]
    exposed: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Form:
    steps: tuple[Step, ...]
    assignments: Pairs
    conditions: tuple[Condition, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    steps: tuple[Step, ...]
    conditions: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Arguments:
    bindings: Pairs
    equal: Pairs
    conditions: tuple[Condition, ...]


def children(part: Term | Step) -> tuple[Term | Step, ...]:
    match part:
        case Load(_, inner) | Fixed(inner):
            return (inner,)
        case Op(_, _, operands):
            return operands
        case Polynomial(monomials):
            return tuple(factor for monomial in monomials for factor in monomial.factors)
        case Sum(loop, term):
            return loop.low, loop.high, term
        case Affine(strides, start):
            return *strides, start
        case Store(target, value) | Add(target, value):
            return target, value
        case When(test, yes, no):
            return test, *yes, *no
        case For(loop, body):
            return loop.low, loop.high, *body
    return ()


def parts(whole: Term | Step) -> Iterator[Term | Step]:
    """It and all that it holds, from the outside in."""
    pending = [whole]
    while pending:
        yield (part := pending.pop())
        pending += reversed(children(part))


def type_of(term: Term) -> CType:
    """A polynomial has the type of its pointer, if it has one."""
    match term:
        case Integer() | Real() | Symbol() | Load() | Op():
            return term.type
        case Sum(_, inner) | Fixed(inner):
            return type_of(inner)
        case Address():
            return CType.Pointer
    return CType.Pointer if isinstance(term, Polynomial) and base(term) else CType.LongLong


def monomials(term: Term) -> tuple[Monomial, ...]:
    """Those of a term that is a polynomial already."""
    match term:
        case Polynomial(found):
            return found
        case Integer(_, value) if abs(value) < 1 << 31:
            return (Monomial((), value),) if value else ()
    return (Monomial((term,), 1),)


def difference(a: Term, b: Term) -> Polynomial:
    total = dict[tuple[Term, ...], int]()
    for sign, term in (1, a), (-1, b):
        for monomial in monomials(term):
            total[monomial.factors] = total.get(monomial.factors, 0) + sign * monomial.coefficient
    return Polynomial(tuple(Monomial(factors, n) for factors, n in total.items() if n))


def base(address: Term) -> Term | None:
    """The pointer that a polynomial is counted from."""
    return next((f for m in monomials(address) for f in m.factors if type_of(f) is CType.Pointer), None)
