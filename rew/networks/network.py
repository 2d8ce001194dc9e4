"""A checked network: its streams and its control program. What a task computes is an ordinary function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rew.lang.program import Function, Scheduled
from rew.lang.source import Span
from rew.lang.types import Scalar, Type

# A `bool` is 0 or 1. `div` and `mod` have a constant divisor that is not zero, and truncate.
Operator: TypeAlias = Literal[
    "add", "sub", "mul", "neg", "div", "mod", "min", "max", "abs",
    "eq", "ne", "lt", "le", "gt", "ge", "not", "if",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Input:
    """The parameter at a position, or its length if it is an array."""

    name: str
    type: Scalar
    position: int
    is_length: bool


@dataclass(frozen=True, slots=True, eq=False)
class Counter:
    name: str
    type: Scalar
    span: Span


@dataclass(frozen=True, slots=True)
class Operation:
    operator: Operator
    operands: tuple[Formula, ...]


# Its value is a whole number, which never wraps.
Formula: TypeAlias = int | Input | Counter | Operation


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    name: str
    element: Type


@dataclass(frozen=True, slots=True, eq=False)
class Access:
    """Of a stream's next `count` elements, which the task has as an array if it is a `burst`."""

    kind: Literal["take", "peek", "write"]
    stream: Stream
    count: int
    burst: bool


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """A statement that creates a task. Its function is call number `index` of the network's body. That is
    given the `counters` and what it `reads`, and returns what it `writes`."""

    index: int
    counters: tuple[Counter, ...]
    reads: tuple[Access, ...]
    writes: tuple[Access, ...]
    span: Span

    @property
    def accesses(self) -> tuple[Access, ...]:
        return self.reads + self.writes


@dataclass(frozen=True, slots=True, eq=False)
class Repetition:
    counter: Counter
    start: Formula
    stop: Formula
    body: tuple[Statement, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    condition: Formula
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...]
    span: Span


Statement: TypeAlias = Task | Repetition | Choice


@dataclass(frozen=True, eq=False)
class Network:
    """The `outputs` are the first of the `streams`."""

    streams: tuple[Stream, ...]
    outputs: tuple[Stream, ...]
    inputs: tuple[Input, ...]
    body: tuple[Statement, ...]

    @property
    def tasks(self) -> list[Task]:
        return [statement for statement in statements(self.body) if isinstance(statement, Task)]

    def accesses(self, stream: Stream) -> Iterator[tuple[Task, Access]]:
        return ((task, each) for task in self.tasks for each in task.accesses if each.stream is stream)


def network_of(function: Function) -> Network | None:
    body = function.body
    return body.scheduler if isinstance(body, Scheduled) and isinstance(body.scheduler, Network) else None


def statements(body: Sequence[Statement]) -> Iterator[Statement]:
    """These and all inside them, in the order of the text."""
    for statement in body:
        yield statement
        match statement:
            case Repetition():
                yield from statements(statement.body)
            case Choice():
                yield from statements(statement.then + statement.otherwise)


# What the control program says when it cannot go on, in the evaluator and in C.
TOO_LARGE = "this number is too large for a control program"


def misfit(counter: Counter) -> str:
    return f"the counter `{counter.name}` has left the range of its type, `{counter.type}`"
