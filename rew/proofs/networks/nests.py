"""A control program for one residue of each parameter, with polynomials for all its formulas.

Each loop goes through all the integers, and guards select its rounds, one for each residue of its counter. A
formula with cases, such as a `min`, gives a guard for each. So a task statement may stand at several
*leaves*, and each task that it creates is one point of one of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rew.networks.network import Choice, Counter, Formula, Input, Operation, Operator, Statement, Task
from rew.proofs.networks.regions import MOST_DEGREE, OutOfReach, Reasoner, Region, meet
from rew.proofs.networks.residues import Residues
from rew.schedule.polynomial.algebra import Polynomial, polynomial, variable

Values: TypeAlias = Mapping[Input | Counter, Polynomial]
# Regions that have no point in common and cover the one that was asked about, each with a value.
_Cases: TypeAlias = Iterator[tuple[Region, Polynomial]]


@dataclass(frozen=True, slots=True, eq=False)
class Leaf:
    """Its `region` has all the guards around it, and `counters` are the variables of the loops."""

    task: Task
    region: Region
    counters: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Guard:
    """Its body runs where the `constraints` hold, given those around it."""

    constraints: Region
    body: tuple[Nest, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    counter: str
    body: tuple[Nest, ...]


Nest: TypeAlias = Leaf | Guard | Loop


@dataclass(frozen=True, slots=True)
class Nesting:
    reasoner: Reasoner
    residues: Residues

    def block(self, body: Sequence[Statement], region: Region, values: Values) -> tuple[Nest, ...]:
        return tuple([nest for statement in body for nest in self._statement(statement, region, values)])

    def _statement(self, statement: Statement, region: Region, values: Values) -> Iterator[Nest]:
        self.reasoner.spend(len(region))
        if isinstance(statement, Task):
            counters = (self.residues.quotient(whole) for whole in values if isinstance(whole, Counter))
            yield Leaf(statement, region, tuple(counters))
        elif isinstance(statement, Choice):
            for part, holds in self._truths(statement.condition, region, values):
                if body := self.block(statement.then if holds else statement.otherwise, part, values):
                    yield Guard(_beyond(region, part), body)
        else:
            counter, modulus = statement.counter, self.residues.modulus(statement.counter)
            name = self.residues.quotient(counter)
            for part, (start, stop) in self._all([statement.start, statement.stop], region, values):
                rounds = []
                for value in (modulus * variable(name) + residue for residue in range(modulus)):
                    if (inside := meet(part, (value - start, stop - 1 - value))) is not None:
                        body = self.block(statement.body, inside, {**values, counter: value})
                        rounds.append(Guard(_beyond(part, inside), body))
                yield Guard(_beyond(region, part), (Loop(name, tuple(rounds)),))

    def _truths(self, formula: Formula, region: Region, values: Values) -> Iterator[tuple[Region, bool]]:
        for part, value in self._cases(formula, region, values):
            yield from self.reasoner.signs(part, value - 1)

    def _all(
        self, formulas: Sequence[Formula], region: Region, values: Values
    ) -> Iterator[tuple[Region, tuple[Polynomial, ...]]]:
        if not formulas:
            yield region, ()
        for part, first in self._cases(formulas[0], region, values) if formulas else ():
            yield from ((inner, (first, *rest)) for inner, rest in self._all(formulas[1:], part, values))

    def _cases(self, formula: Formula, region: Region, values: Values) -> _Cases:
        match formula:
            case int():
                yield region, polynomial(formula)
            case Operation("if", (condition, then, otherwise)):
                for part, holds in self._truths(condition, region, values):
                    yield from self._cases(then if holds else otherwise, part, values)
            case Operation(operator, operands):
                for part, given in self._all(operands, region, values):
                    yield from self._applied(operator, part, given[0], given[-1])
            case _:
                yield region, values[formula]

    def _applied(self, operator: Operator, region: Region, a: Polynomial, b: Polynomial) -> _Cases:
        """An operator with one operand has it twice."""

        def by_sign(p: Polynomial, then: Polynomial | int, otherwise: Polynomial | int) -> _Cases:
            for part, holds in self.reasoner.signs(region, p) if then != otherwise else [(region, True)]:
                yield part, polynomial(then if holds else otherwise)

        match operator:
            case "mul" if a.degree + b.degree > MOST_DEGREE:
                raise OutOfReach(f"its control program has a degree above {MOST_DEGREE}")
            case "mul":
                yield region, a * b
            case "add" | "sub" | "neg" | "not":
                yield region, {"add": a + b, "sub": a - b, "neg": -a, "not": 1 - a}[operator]
            case "lt" | "le" | "gt" | "ge":
                yield from by_sign(
                    {"lt": b - a - 1, "le": b - a, "gt": a - b - 1, "ge": a - b}[operator], 1, 0
                )
            case "eq" | "ne":
                for part, at_least in self.reasoner.signs(region, a - b):
                    for inner, equal in self.reasoner.signs(part, b - a) if at_least else [(part, False)]:
                        yield inner, polynomial(int(equal == (operator == "eq")))
            case "min":
                yield from by_sign(b - a, a, b)
            case "max":
                yield from by_sign(b - a, b, a)
            case "abs":
                yield from by_sign(a, a, -a)
            case "div" | "mod":
                size, sign = abs(int(b.offset)), 1 if b.offset > 0 else -1
                for part, is_natural in (
                    self.reasoner.signs(region, a) if _may_leave(a, size) else [(region, True)]
                ):
                    quotient = self.residues.floor(a, size) if is_natural else -self.residues.floor(-a, size)
                    yield part, quotient * sign if operator == "div" else a - size * quotient
            case "if":
                raise AssertionError("it evaluates only one way")


def _may_leave(dividend: Polynomial, divisor: int) -> bool:
    """Whether there may be a remainder."""
    return any(c % divisor for c in dividend.terms.values())


def _beyond(region: Region, part: Region) -> Region:
    return tuple(p for p in part if p not in region)
