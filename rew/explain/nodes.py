"""The explanation of a reactive node, as plain data: its state, its equations and clocks, and their order."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from rew.lang.flatten import untupled
from rew.lang.program import Machine, Variable
from rew.lang.types import Variant, is_plain
from rew.reactive import ir

BASE_CLOCK = "every tick"


@dataclass(frozen=True, slots=True)
class Equation:
    """Each `fby`, instance and `periodic` inside an expression is one too, and defines its own text.

    It `reads` some variables within the tick, and `remembers` others for the next.
    """

    text: str
    file: str
    line: int
    clock: str
    defines: tuple[str, ...]
    reads: tuple[str, ...]
    remembers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """An equation, by its index. A `fby` has two: one gives its value, and one `updates` its memory."""

    equation: int
    updates: bool


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    heading: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    state: tuple[str, ...]
    equations: tuple[Equation, ...]
    tick: tuple[Step, ...]


def node_report(node: Machine) -> Node:
    assert isinstance(node, ir.Node)
    own = dict.fromkeys(node.typed.written.equations)
    steps = dict.fromkeys((e, updates and isinstance(e, ir.Delay)) for e, updates in node.order if e in own)
    indices = {
        equation: index for index, equation in enumerate(dict.fromkeys([*(e for e, _ in steps), *own]))
    }
    spans = Counter(equation.span for equation in own)
    return Node(
        node.name,
        str(node),
        tuple(variable.name for variable in node.inputs),
        tuple(variable.name for variable in node.outputs),
        tuple(_memory(*each) for each in node.memories),
        tuple(_equation(each, node.typed.clocks[each], is_item=spans[each.span] > 1) for each in indices),
        tuple(Step(indices[equation], updates) for equation, updates in steps),
    )


def _memory(memory: Variable, equation: ir.Equation) -> str:
    layouts = (
        p.layout if isinstance(p, Variant) else "counted" for p in untupled(memory.type) if not is_plain(p)
    )
    name = memory.name or f"`{equation.span.one_line}`"
    storage = ", ".join(dict.fromkeys(layouts)) or "plain"
    return f"{name} : {memory.type} ({storage}), from line {equation.span.line}"


def _equation(equation: ir.Equation, clock: ir.Clock, *, is_item: bool) -> Equation:
    """The items of a tuple have the same text, so each says what it defines."""
    span, formulas = equation.span, ir.formulas(equation)
    now, later = (formulas[:1], formulas[1:]) if isinstance(equation, ir.Delay) else (formulas, ())
    reads, remembers = ({_name(s): None for formula in own for s in formula.reads} for own in (now, later))
    named = ", ".join(stream.name for stream in equation.defined if stream.is_named)
    return Equation(
        f"{named} of " * bool(is_item and named) + span.one_line.removesuffix(";"),
        span.source.name,
        span.line,
        " ".join(f"when {ir.spelled_test(*test)}" for test in clock) or BASE_CLOCK,
        tuple(dict.fromkeys(map(_name, equation.defined))),
        tuple(reads),
        tuple(remembers),
    )


def _name(stream: ir.Stream) -> str:
    """Two that are spelled alike differ in their places."""
    span = stream.span
    return stream.name if stream.is_named else f"{stream.shown} at {span.line}:{span.column}"
