"""The exact checker: a polynomial is not negative where some others are not, if it is a sum of their
products.

Nothing here searches, rounds or needs a solver. The readers take JSON that nobody vouches for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol, TypeAlias, TypeVar

from rew.schedule.polynomial.algebra import Operand, Polynomial, from_terms, polynomial, product, total

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"
T = TypeVar("T")

MAX_DEGREE = 8


class Rejected(Exception):
    """A certificate does not show what it should. The message says why."""


@dataclass(frozen=True, slots=True)
class Domain:
    """The points at which each of `nonnegative` is at least zero, and each of `zero` is zero."""

    nonnegative: tuple[Polynomial, ...] = ()
    zero: tuple[Polynomial, ...] = ()

    def where(self, *nonnegative: Operand, zero: Iterable[Operand] = ()) -> Domain:
        """The part of the domain where these hold too. Repeats and true constants are left out."""
        more = (p for p in map(polynomial, nonnegative) if p.degree or p.offset < 0)
        return Domain(
            tuple(dict.fromkeys((*self.nonnegative, *more))),
            tuple(dict.fromkeys((*self.zero, *filter(None, map(polynomial, zero))))),
        )

    def __and__(self, other: Domain) -> Domain:
        return self.where(*other.nonnegative, zero=other.zero)

    def substitute(self, values: Mapping[str, Operand]) -> Domain:
        nonnegative = (p.substitute(values) for p in self.nonnegative)
        return Domain().where(*nonnegative, zero=(p.substitute(values) for p in self.zero))

    def about(self, variables: Iterable[str]) -> Domain:
        """A larger domain, without the constraints that no chain of others ties to these variables."""
        reached, rest = set(variables), {*self.nonnegative, *self.zero}
        while tied := {p for p in rest if not (p.variables and p.variables.isdisjoint(reached))}:
            reached.update(*(p.variables for p in tied))
            rest -= tied
        return Domain(*(tuple(p for p in kind if p not in rest) for kind in (self.nonnegative, self.zero)))


@dataclass(frozen=True, slots=True)
class Condition:
    """`goal >= 0` all over the domain. A goal of -1 says that the domain is empty."""

    goal: Polynomial
    domain: Domain


@dataclass(frozen=True, slots=True)
class Certificate:
    """A sum: weights times products of the domain's `nonnegative`, and any multiples of its `zero`.
    Constraints go by their indices, and the empty product is 1."""

    products: tuple[tuple[Fraction, tuple[int, ...]], ...]
    multiples: tuple[tuple[Polynomial, int], ...] = ()


def certifies(certificate: Certificate, condition: Condition) -> bool:
    nonnegative, zero = condition.domain.nonnegative, condition.domain.zero
    parts = []
    for weight, factors in certificate.products:
        if weight < 0 or len(factors) > MAX_DEGREE or not all(0 <= i < len(nonnegative) for i in factors):
            return False
        parts.append(product(nonnegative[i] for i in factors) * weight)
    for multiplier, i in certificate.multiples:
        if not 0 <= i < len(zero):
            return False
        parts.append(multiplier * zero[i])
    return total(parts) == condition.goal


class Lemmas(Protocol):
    """Answers the questions that a derivation asks as it goes. The search for a proof keeps its answers,
    and the checker runs the same derivation on a `Replay` of them."""

    def shows(self, goal: Operand, domain: Domain, order: int = 1) -> bool:
        """True only if a certificate shows `goal >= 0`. The search multiplies up to `order` constraints."""


class Replay:
    """Checks each answer against the question that is really asked."""

    def __init__(self, answers: Json) -> None:
        self._left = list(reversed(read_list(answers)))

    def shows(self, goal: Operand, domain: Domain, order: int = 1) -> bool:
        if not self._left:
            raise Rejected("it has too few lemmas")
        if (answer := self._left.pop()) is None:
            return False
        if not certifies(read_certificate(answer), Condition(polynomial(goal), domain)):
            raise Rejected(f"it does not show that {goal} >= 0")
        return True

    def finish(self) -> None:
        if self._left:
            raise Rejected("it has too many lemmas")


def write_polynomial(p: Polynomial) -> Json:
    return {"*".join(monomial): str(c) for monomial, c in p.terms.items()}


def read_polynomial(data: Json, variables: Iterable[str] | None = None) -> Polynomial:
    """`variables` are those that it may mention. A rank or a date must always be read with them."""
    terms = {
        tuple(sorted(filter(None, key.split("*")))): _fraction(c) for key, c in read_object(data).items()
    }
    if any(len(monomial) > MAX_DEGREE for monomial in terms):
        raise Rejected(f"a polynomial has a degree above {MAX_DEGREE}")
    if variables is not None and (strange := {name for m in terms for name in m}.difference(variables)):
        raise Rejected(f"a polynomial mentions `{min(strange)}`, which it cannot depend on")
    return from_terms(terms)


def write_certificate(certificate: Certificate) -> Json:
    """One list: a product is its weight and then its factors, and a multiple is a polynomial and an index."""
    products: list[Json] = [[str(weight), *factors] for weight, factors in certificate.products]
    return [*products, *([write_polynomial(p), i] for p, i in certificate.multiples)]


def read_certificate(data: Json) -> Certificate:
    products, multiples = [], []
    for part in read_list(data):
        match part:
            case [str(weight), *factors]:
                products.append((_fraction(weight), tuple(read(i, int) for i in factors)))
            case [multiplier, i]:
                multiples.append((read_polynomial(multiplier), read(i, int)))
            case _:
                raise Rejected("a lemma is not a sum of products")
    return Certificate(tuple(products), tuple(multiples))


def read(data: Json, kind: type[T]) -> T:
    if not isinstance(data, kind) or type(data) is not kind:
        raise Rejected(f"it has {data!r:.40} where a value of type {kind.__name__} belongs")
    return data


def read_list(data: Json) -> Sequence[Json]:
    return read(data, list)


def read_object(data: Json) -> Mapping[str, Json]:
    return read(data, dict)


def read_fields(data: Json, *names: str) -> list[Json]:
    """The values of an object that has just these keys."""
    if (found := read_object(data)).keys() != set(names):
        raise Rejected(f"it lacks an object with just the keys {', '.join(names)}")
    return [found[name] for name in names]


def _fraction(data: Json) -> Fraction:
    if not re.fullmatch(r"-?[0-9]{1,1000}(/[1-9][0-9]{0,1000})?", text := read(data, str)):
        raise Rejected(f"{text!r:.40} is not a fraction")
    return Fraction(text)
