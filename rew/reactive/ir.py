"""A node as its equations, once each `fby`, instance and `periodic` has an equation of its own.

What is left in an expression is computed within one tick. So it is an ordinary expression, together with its
*shape*: the variables that it reads, and how it samples and merges them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang import syntax
from rew.lang.program import Function, Machine, Variable
from rew.lang.source import Span
from rew.lang.types import Type

# `true`, `false`, or the program's name for a constructor.
Case: TypeAlias = bool | str


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    """A variable. One that is `local` is bound inside an expression. One that the user has not named has a
    `name` that cannot be written, and the `span` of its expression."""

    name: str
    span: Span
    local: bool = False

    @property
    def is_named(self) -> bool:
        return not self.name.startswith("#")

    @property
    def shown(self) -> str:
        return self.span.excerpt


# The tests that must all hold, outermost first. The base clock has none.
Clock: TypeAlias = tuple[tuple[Stream, Case], ...]


@dataclass(frozen=True, slots=True)
class Read:
    span: Span
    stream: Stream


@dataclass(frozen=True, slots=True)
class Sampled:
    span: Span
    value: Shape
    variable: Read
    case: Case


@dataclass(frozen=True, slots=True)
class Merged:
    span: Span
    variable: Read
    arms: Mapping[Case, Shape]


@dataclass(frozen=True, slots=True)
class Operands:
    """Any other expression. Its parts, and the variables that it binds, are present at the same ticks."""

    span: Span
    parts: tuple[Shape, ...]
    bound: tuple[Stream, ...] = ()


Shape: TypeAlias = Read | Sampled | Merged | Operands


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """In its `expression`, `merge` is a `match`, and `e when c` is `e`."""

    expression: syntax.Expression
    shape: Shape

    @property
    def reads(self) -> tuple[Stream, ...]:
        return tuple(dict.fromkeys(stream for stream, _ in mentions(self.shape)))


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    span: Span
    defined: tuple[Stream, ...]
    pattern: syntax.Pattern
    type: syntax.Type | None
    value: Formula


@dataclass(frozen=True, slots=True, eq=False)
class Delay:
    span: Span
    defined: tuple[Stream]
    type: syntax.Type | None
    first: Formula
    later: Formula


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    """It defines a stream for each output. `callee` is the program's name for what is written `name`."""

    span: Span
    defined: tuple[Stream, ...]
    name: syntax.Name
    callee: str
    arguments: tuple[Formula, ...]
    restart: Formula | None


@dataclass(frozen=True, slots=True, eq=False)
class Periodic:
    span: Span
    defined: tuple[Stream]
    prefix: str
    period: str


Equation: TypeAlias = Definition | Delay | Instance | Periodic


@dataclass(frozen=True, slots=True)
class Equations:
    """Those of one node, in the order of the text. `outputs` reads each output in its declared type."""

    definition: syntax.ReactiveNode
    inputs: tuple[Stream, ...]
    equations: tuple[Equation, ...]
    outputs: tuple[Formula, ...]

    @property
    def defining(self) -> dict[Stream, Equation]:
        return {stream: equation for equation in self.equations for stream in equation.defined}

    @property
    def instances(self) -> list[Instance]:
        return [equation for equation in self.equations if isinstance(equation, Instance)]


@dataclass(frozen=True, slots=True)
class Typed:
    """A node that has passed the checks. Each formula is a function of what it `reads`. That of a
    `Definition` gives the streams that it defines, as a tuple if there are several."""

    written: Equations
    head: Function
    clocks: Mapping[Stream | Equation | Formula, Clock]
    types: Mapping[Stream, Type]
    functions: Mapping[Formula, Function]


@dataclass(frozen=True, eq=False)
class Node(Machine):
    """To the core it is only a machine. `nodes` has it and those that it may call, by name.

    `memories` are its state, each with the equation that needs it. `order` has the equation of each step of a
    tick, and whether that updates a memory.
    """

    nodes: Mapping[str, Typed]
    memories: tuple[tuple[Variable, Equation], ...]
    order: tuple[tuple[Equation, bool], ...]

    @property
    def typed(self) -> Typed:
        return self.nodes[self.name]


def mentions(shape: Shape, arms: Clock = ()) -> Iterator[tuple[Stream, Clock]]:
    """Each mention of one of the node's variables, with the arms of `merge` that it lies in."""
    match shape:
        case Read(stream=stream) if not stream.local:
            yield stream, arms
        case Sampled():
            yield from mentions(shape.value, arms)
            yield from mentions(shape.variable, arms)
        case Merged(variable=Read(stream=chooser)):
            yield from mentions(shape.variable, arms)
            for case, arm in shape.arms.items():
                yield from mentions(arm, arms if chooser.local else (*arms, (chooser, case)))
        case Operands():
            for part in shape.parts:
                yield from mentions(part, arms)


def formulas(equation: Equation) -> tuple[Formula, ...]:
    match equation:
        case Definition():
            return (equation.value,)
        case Delay():
            return equation.first, equation.later
        case Instance():
            return *equation.arguments, *filter(None, [equation.restart])
        case Periodic():
            return ()


def spelled_case(case: Case) -> str:
    return str(case).lower() if isinstance(case, bool) else case


def spelled_test(stream: Stream, case: Case) -> str:
    """What follows `when`."""
    return f"{'' if case else '!'}{stream.name}" if isinstance(case, bool) else f"{case}({stream.name})"
