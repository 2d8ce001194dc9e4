"""What the `for`s and `if`s around a task say of the parameters and the counters. Proofs that the task's own
function ends may assume it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rew.networks.network import Choice, Counter, Formula, Input, Operation, Repetition, Statement, Task
from rew.proofs.networks.regions import MOST_DEGREE
from rew.schedule.polynomial.algebra import Polynomial, polynomial


@dataclass(slots=True)
class Guards:
    """None of the `facts` is negative. They say less than is true where it would take cases to say more.
    `values` has the inputs, and gains a `fresh` variable for each counter that it lacks."""

    values: dict[Input | Counter, Polynomial]
    fresh: Callable[[], Polynomial]
    facts: list[Polynomial] = field(default_factory=list)

    def enter(self, body: Sequence[Statement], task: Task) -> None:
        for statement, way in _around(body, task) or ():
            if isinstance(statement, Choice):
                self._assume(statement.condition, way)
                continue
            start, stop = self._value(statement.start), self._value(statement.stop)
            counter = self.values.setdefault(statement.counter, self.fresh())
            self.facts += counter - start, stop - 1 - counter

    def _assume(self, condition: Formula, holds: bool) -> None:
        match condition, holds:
            case Operation("not", (inner,)), _:
                self._assume(inner, not holds)
            case (Operation("if", (left, right, 0)), True) | (Operation("if", (left, 1, right)), False):
                self._assume(left, holds)
                self._assume(right, holds)
            case (Operation("lt", (a, b)) | Operation("gt", (b, a)), True) | (
                Operation("ge", (a, b)) | Operation("le", (b, a)),
                False,
            ):
                self.facts.append(self._value(b) - self._value(a) - 1)
            case Operation("lt" | "ge", (b, a)) | Operation("gt" | "le", (a, b)), _:
                self.facts.append(self._value(b) - self._value(a))
            case (Operation("eq", (a, b)), True) | (Operation("ne", (a, b)), False):
                difference = self._value(a) - self._value(b)
                self.facts += difference, -difference
            case Input(), _:
                self.facts.append(self.values[condition] - 1 if holds else -self.values[condition])

    def _value(self, formula: Formula) -> Polynomial:
        if not isinstance(formula, Operation):
            return polynomial(formula) if isinstance(formula, int) else self.values[formula]
        operands = [self._value(operand) for operand in formula.operands]
        a, b = operands[0], operands[-1]
        match formula.operator:
            case "add" | "sub" | "neg" as operator:
                return {"add": a + b, "sub": a - b, "neg": -a}[operator]
            case "mul" if a.degree + b.degree <= MOST_DEGREE:
                return a * b
        new, most = self.fresh(), abs(b.offset) - 1
        match formula.operator:
            case "min":
                self.facts += a - new, b - new
            case "max":
                self.facts += new - a, new - b
            case "abs":
                self.facts += new - a, new + a
            case "div" | "mod":
                remainder = a - b * new
                self.facts += most - remainder, most + remainder
                return new if formula.operator == "div" else remainder
        return new


def _around(body: Sequence[Statement], task: Task) -> list[tuple[Choice | Repetition, bool]] | None:
    """From the outside in, each with whether the task is not in its `else`. `None` if it is not there."""
    for statement in body:
        if statement is task:
            return []
        for outer, way, inside in _blocks(statement):
            if (inner := _around(inside, task)) is not None:
                return [(outer, way), *inner]
    return None


def _blocks(statement: Statement) -> Iterator[tuple[Choice | Repetition, bool, Sequence[Statement]]]:
    match statement:
        case Repetition():
            yield statement, True, statement.body
        case Choice():
            yield from ((statement, True, statement.then), (statement, False, statement.otherwise))
