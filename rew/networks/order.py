"""What a network means: its tasks in the order in which one thread runs them.

Of the tasks that can run, the one that was created first does. If none can, the control program creates
another. Values play no part in that order, so it is the same whatever the tasks compute.
"""

from __future__ import annotations

import operator
from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Generic, TypeAlias, TypeVar

from rew.lang.errors import BadInput, Deadlock, Fault
from rew.lang.source import Span
from rew.networks.network import (
    TOO_LARGE,
    Access,
    Choice,
    Counter,
    Formula,
    Input,
    Network,
    Operation,
    Operator,
    Repetition,
    Statement,
    Stream,
    Task,
    misfit,
)

Element = TypeVar("Element")
Values: TypeAlias = Mapping[Input | Counter, int]

_LIMIT = 1 << 127


def _quotient(dividend: int, divisor: int) -> int:
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


_OPERATORS: Mapping[Operator, Callable[..., int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg,
    "div": _quotient, "mod": lambda a, b: a - b * _quotient(a, b),
    "min": min, "max": max, "abs": abs, "not": operator.not_,
    "eq": operator.eq, "ne": operator.ne,
    "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip


def value_of(formula: Formula, values: Values) -> int:
    """Raises `OverflowError` past 128 bits."""
    match formula:
        case int():
            return formula
        case Operation("if", (condition, then, otherwise)):
            return value_of(then if value_of(condition, values) else otherwise, values)
        case Operation(name, operands):
            value = int(_OPERATORS[name](*[value_of(operand, values) for operand in operands]))
            if not -_LIMIT <= value < _LIMIT:
                raise OverflowError
            return value
    return values[formula]


class Stopped(Exception):
    """A fault of the network itself, and not of one of its tasks."""

    def __init__(self, fault: Fault, span: Span) -> None:
        self.fault, self.span = fault, span


class Stuck(Deadlock):
    """It has each task that is `waiting`, with the first element that it lacks."""

    waiting: Sequence[tuple[Job, Stream, int]]


@dataclass(frozen=True, slots=True, order=True)
class Job:
    """One task, with the counters of all the loops around it, and the first position of each access."""

    number: int
    task: Task = field(compare=False)
    counters: Values = field(compare=False)
    firsts: Mapping[Access, int] = field(compare=False)

    def positions(self, access: Access) -> range:
        return range(self.firsts[access], self.firsts[access] + access.count)


@dataclass(slots=True)
class _Buffer(Generic[Element]):
    """`read` and `written` are the next positions to be reserved."""

    read: int = 0
    written: int = 0
    elements: dict[int, Element] = field(default_factory=dict)
    readers: Tally[int] = field(default_factory=Tally)
    waiting: defaultdict[int, list[Job]] = field(default_factory=lambda: defaultdict(list))


class Run(Generic[Element]):
    def __init__(self, network: Network, inputs: Values) -> None:
        self._network, self._inputs = network, inputs
        self._buffers = {stream: _Buffer[Element]() for stream in network.streams}
        self._read = {access.stream for task in network.tasks for access in task.reads}
        self._ready: list[Job] = []

    def jobs(self) -> Iterator[Job | None]:
        """Each must `write` all its elements before the next is asked for. `None` is a step of the control
        program. Raises `Stopped`."""
        created = 0
        for step in self._control(self._network.body, {}):
            if step:
                self._offer(self._reserved(created, *step))
                created += 1
            yield None
            while self._ready:
                yield heappop(self._ready)
        if waiting := self._waiting():
            job, stream, position = waiting[0]
            first = "it" if len(waiting) == 1 else "the first"
            said = f"{len(waiting)} task{'s' * (len(waiting) > 1)} can never run"
            fault = Stuck(f"{said}; {first} waits for element {position} of `{stream.name}`")
            fault.waiting = waiting
            raise Stopped(fault, job.task.span)

    def _waiting(self) -> list[tuple[Job, Stream, int]]:
        """In the order of their creation."""
        found = (
            (job, stream, position)
            for stream, buffer in self._buffers.items()
            for position, jobs in buffer.waiting.items()
            for job in jobs
        )
        return sorted(found, key=lambda each: each[0])

    def read(self, job: Job, access: Access) -> list[Element]:
        buffer = self._buffers[access.stream]
        found = [buffer.elements[position] for position in job.positions(access)]
        for position in job.positions(access):
            buffer.readers[position] -= 1
            if not buffer.readers[position] and position < buffer.read:
                del buffer.readers[position], buffer.elements[position]
        return found

    def write(self, job: Job, access: Access, elements: Sequence[Element]) -> None:
        buffer = self._buffers[access.stream]
        for position, element in zip(job.positions(access), elements, strict=True):
            if access.stream in self._read:
                buffer.elements[position] = element
            for other in buffer.waiting.pop(position, ()):
                self._offer(other)

    def skip(self: Run[None], job: Job) -> None:
        """For a run that is only about positions."""
        for access in job.task.writes:
            self.write(job, access, [None] * access.count)

    def _reserved(self, number: int, task: Task, counters: Values) -> Job:
        firsts = {}
        for access in task.accesses:
            buffer = self._buffers[access.stream]
            if access.kind == "write":
                firsts[access] = buffer.written
                buffer.written += access.count
            else:
                firsts[access] = buffer.read
                buffer.readers.update(range(buffer.read, buffer.read + access.count))
                buffer.read += access.count * (access.kind == "take")
        return Job(number, task, counters, firsts)

    def _offer(self, job: Job) -> None:
        for access in job.task.reads:
            buffer = self._buffers[access.stream]
            for position in job.positions(access):
                if position not in buffer.elements:
                    buffer.waiting[position].append(job)
                    return
        heappush(self._ready, job)

    def _control(self, body: Sequence[Statement], counters: Values) -> Iterator[tuple[Task, Values] | None]:
        for statement in body:
            match statement:
                case Task():
                    for counter in statement.counters:
                        if not counter.type.least <= counters[counter] <= counter.type.greatest:
                            raise Stopped(BadInput(misfit(counter)), counter.span)
                    yield statement, counters
                case Choice(condition, then, otherwise, span):
                    yield from self._control(
                        then if self._value(condition, counters, span) else otherwise, counters
                    )
                case Repetition(counter, start, stop, inside, span):
                    for value in range(self._value(start, counters, span), self._value(stop, counters, span)):
                        yield from self._control(inside, {**counters, counter: value})
                        yield None

    def _value(self, formula: Formula, counters: Values, span: Span) -> int:
        try:
            return value_of(formula, {**self._inputs, **counters})
        except OverflowError:
            raise Stopped(BadInput(TOO_LARGE), span) from None
