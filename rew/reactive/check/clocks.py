"""The ticks at which each stream is present, found by unification.

A clock is the base one, or a test of a variable within that variable's own clock. Each remembers where it
came from, for the error. A constant's is unknown until its context decides, and if nothing does it is the
base.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.reactive import ir
from rew.reactive.ir import Clock, Equation, Equations, Formula, Stream, spelled_test


@dataclass(slots=True, eq=False)
class _Unknown:
    found: _Open | None = None


@dataclass(frozen=True, slots=True)
class _Base:
    origin: Note


@dataclass(frozen=True, slots=True)
class _On:
    stream: Stream
    case: ir.Case
    origin: Note


_Open: TypeAlias = _Unknown | _Base | _On
# A clock, and how a message speaks of what has it.
_Operand: TypeAlias = tuple[_Open, str]


def clocks(node: Equations, order: Sequence[Equation]) -> dict[Stream | Equation | Formula, Clock]:
    """Those of the streams, the equations and the conditions of `restart`. Raises `SpecError` at the first
    breach, since one is usually the cause of the others."""
    return _Inference().run(node, order)


def _known(clock: _Open) -> _Open:
    while isinstance(clock, _Unknown) and clock.found:
        clock = clock.found
    return clock


def _quoted(span: Span) -> str:
    return f"`{span.excerpt}`"


class _Inference:
    def __init__(self) -> None:
        self._clocks: defaultdict[Stream | Equation | Formula, _Open] = defaultdict(_Unknown)

    def run(self, node: Equations, order: Sequence[Equation]) -> dict[Stream | Equation | Formula, Clock]:
        for role, ports in ("input", node.definition.inputs), ("output", node.definition.outputs):
            streams = node.inputs if role == "input" else [output.reads[0] for output in node.outputs]
            for stream, port in zip(streams, ports, strict=True):
                self._clocks[stream] = _Base(Note(f"an {role} is present at every tick", port.name.span))
        for equation in order:
            self._equation(equation)
        for equation in order:
            if isinstance(equation, ir.Delay):
                self._together(self._clocks[equation], equation.first.shape.span, [equation.later.shape])
            elif isinstance(equation, ir.Instance):
                self._arguments(equation)
        for instance in node.instances:
            if instance.restart:
                self._unify(self._clocks[instance.restart], self._clocks[instance])  # If it is still free.
        return {key: self._closed(key) for key in list(self._clocks) if not getattr(key, "local", False)}

    def _equation(self, equation: Equation) -> None:
        first = ir.formulas(equation)[0].shape if isinstance(equation, ir.Definition | ir.Delay) else None
        clock = self._clocks[equation] = self._infer(first) if first else _Unknown()
        span = first.span if first else equation.span
        for stream in equation.defined:
            self._require((self._clocks[stream], _quoted(stream.span)), (clock, _quoted(span)), span)

    def _arguments(self, instance: ir.Instance) -> None:
        if instance.arguments:
            first, *others = (argument.shape for argument in instance.arguments)
            self._together(clock := self._infer(first), first.span, others)
            result = self._clocks[instance], f"the result of `{instance.name.text}`"
            self._require(result, (clock, f"its input {_quoted(first.span)}"), first.span)
        if instance.restart:
            self._clocks[instance.restart] = self._infer(instance.restart.shape)

    def _infer(self, shape: ir.Shape) -> _Open:
        match shape:
            case ir.Read():
                return self._clocks[shape.stream]
            case ir.Sampled(variable=variable):
                self._together(self._infer(shape.value), shape.value.span, [variable])
                return _On(variable.stream, shape.case, Note("this samples it", shape.span))
            case ir.Merged(variable=variable):
                for case, arm in shape.arms.items():
                    needed = _On(
                        variable.stream, case, Note("each arm has the clock of its case", shape.span)
                    )
                    self._require((needed, "this arm"), (self._infer(arm), _quoted(arm.span)), arm.span)
                return self._infer(variable)
            case ir.Operands():
                clock = _Unknown()
                self._clocks.update(dict.fromkeys(shape.bound, clock))
                self._together(clock, shape.span, shape.parts)
                return clock

    def _together(self, clock: _Open, span: Span, others: Sequence[ir.Shape]) -> None:
        """`span` is that of what has the clock."""
        for other in others:
            was_free, found = isinstance(_known(clock), _Unknown), self._infer(other)
            self._require((clock, _quoted(span)), (found, _quoted(other.span)), other.span)
            span = other.span if was_free else span

    def _require(self, left: _Operand, right: _Operand, span: Span) -> None:
        if self._unify(left[0], right[0]):
            return
        found = [
            (clock, what) for each, what in (left, right) if not isinstance(clock := _known(each), _Unknown)
        ]
        notes = tuple(Note(f"the clock of {what}: {c.origin.message}", c.origin.span) for c, what in found)
        if len(found) == 1:
            message = f"the clock of {found[0][1]} would be a part of itself"
            raise SpecError([Diagnostic(message, span, "`merge` leads back from a slower clock", notes)])
        first, second = (f"{what} is present {self._spelled(clock)}" for clock, what in found)
        hint = "sample the faster one with `when`, or fill the gaps of the slower one with `merge`"
        raise SpecError([Diagnostic(f"the clocks differ: {first}, but {second}", span, hint, notes)])

    def _unify(self, left: _Open, right: _Open) -> bool:
        match _known(left), _known(right):
            case first, second if first is second:
                return True
            case (_Unknown() as free, other) | (other, _Unknown() as free):
                if free in self._outwards(other):
                    return False
                free.found = other
                return True
            case _On(stream, case), _On() as other:
                return stream is other.stream and case == other.case
            case first, second:
                return type(first) is type(second)

    def _outwards(self, clock: _Open) -> Iterator[_Open]:
        yield (clock := _known(clock))
        while isinstance(clock, _On):
            yield (clock := _known(self._clocks[clock.stream]))

    def _tests(self, clock: _Open) -> list[_On]:
        return [each for each in self._outwards(clock) if isinstance(each, _On)][::-1]

    def _spelled(self, clock: _Open) -> str:
        tests = " ".join(f"when {spelled_test(each.stream, each.case)}" for each in self._tests(clock))
        return f"only `{tests}`" if tests else "at every tick"

    def _closed(self, key: Stream | Equation | Formula) -> Clock:
        tests = self._tests(self._clocks[key])
        if local := next((each for each in tests if each.stream.local), None):
            span = key.shape.span if isinstance(key, Formula) else key.span
            name = local.stream.name
            message = f"the clock of {_quoted(span)} depends on `{name}`, which is bound inside an expression"
            raise SpecError([Diagnostic(message, span, f"give `{name}` an equation of its own")])
        return tuple((each.stream, each.case) for each in tests)
