"""The reference evaluator of nodes. It runs the equations as they are written, and absence is a value.

A stream is computed when it is first asked for in a tick, and each instance is an object with memories of its
own. Whether an expression is present follows from its operands. Only where all are constants does the
inferred clock say.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import Literal, TypeAlias, cast

from rew.lang.errors import Fault
from rew.lang.interpret.evaluator import evaluate
from rew.lang.interpret.values import Term, Value
from rew.lang.limits import with_deep_stack
from rew.lang.program import Function, Program
from rew.reactive import ir
from rew.reactive.ir import Equation, Formula, Node, Stream


class _Absence(Enum):
    ABSENT = 0


_ABSENT = _Absence.ABSENT
_Sample: TypeAlias = Value | Literal[_Absence.ABSENT]


class Running:
    """One node, from its first tick on. After a fault it is of no more use."""

    def __init__(
        self,
        program: Program,
        node: Node,
        evaluation: Callable[[Program, str, Sequence[Value]], Value] = evaluate,
    ) -> None:
        whole = replace(program, functions=program.definitions, helpers={})

        def call(function: Function, arguments: Sequence[Value]) -> Value:
            return evaluation(whole, function.name, arguments)

        self.ticks = 0
        self._root = _Instance(node, node.typed, call)

    def step(self, inputs: Sequence[Value]) -> list[Value]:
        """The outputs of the next tick."""
        try:
            outputs = with_deep_stack(self._tick, inputs)
        except Fault as fault:
            fault.tick = self.ticks
            raise
        self.ticks += 1
        return outputs

    def _tick(self, inputs: Sequence[Value]) -> list[Value]:
        root = self._root
        root.begin(_Caller(inputs.__getitem__, lambda: True, lambda: False))
        root.complete()
        outputs = [root.value(output) for output in root.typed.written.outputs]
        root.advance()
        return outputs


@dataclass(frozen=True, slots=True)
class _Caller:
    """What an instance may ask of it in a tick."""

    input: Callable[[int], _Sample]
    ticks: Callable[[], bool]
    restarts: Callable[[], bool]


class _Instance:
    def __init__(
        self, node: Node, typed: ir.Typed, call: Callable[[Function, Sequence[Value]], Value]
    ) -> None:
        self.typed, self._call = typed, call
        self._inner = {
            each: _Instance(node, node.nodes[each.callee], call) for each in typed.written.instances
        }
        self._defining = typed.written.defining
        self._held: dict[ir.Delay, Value] = {}
        self._counts: dict[ir.Periodic, int] = {}
        self._now: dict[Stream | Formula, _Sample] = {}

    def begin(self, caller: _Caller) -> None:
        self._caller, self._now = caller, {}
        for equation, inner in self._inner.items():
            ticks, restarts = partial(self._ticks, equation), partial(self._restarts, equation)
            inner.begin(_Caller(partial(self._argument, equation), ticks, restarts))

    def complete(self) -> None:
        """Computes all that is present, whether or not an output needs it."""
        for index in range(len(self.typed.written.inputs)):
            self._caller.input(index)
        for equation in self.typed.written.equations:
            if isinstance(equation, ir.Definition):
                self._sample(equation.value, equation)
            if isinstance(equation, ir.Instance):
                self._restarts(equation)
                self._inner[equation].complete()
            for stream in equation.defined:
                self._stream(stream)
        for equation in self.typed.written.equations:
            if isinstance(equation, ir.Delay):
                self._sample(equation.later, equation)

    def advance(self) -> None:
        for inner in self._inner.values():
            inner.advance()
        if self._caller.restarts():
            self._held, self._counts = {}, {}
        for equation in self.typed.written.equations:
            if isinstance(equation, ir.Delay) and (later := self._now[equation.later]) is not _ABSENT:
                self._held[equation] = later
            elif isinstance(equation, ir.Periodic) and self._now[equation.defined[0]] is not _ABSENT:
                self._counts[equation] = self._counts.get(equation, 0) + 1

    def value(self, formula: Formula) -> Value:
        """Of one that is present. It does not look at those of its variables that are absent."""
        if formula not in self._now:
            arguments = cast("list[Value]", [self._stream(stream) for stream in formula.reads])
            self._now[formula] = self._call(self.typed.functions[formula], arguments)
        return cast("Value", self._now[formula])

    def _sample(self, formula: Formula, clocked: Equation | Formula) -> _Sample:
        if self._agreed([self._presence(formula.shape), self._ticks(clocked)]):
            return self.value(formula)
        return self._now.setdefault(formula, _ABSENT)

    def _stream(self, stream: Stream) -> _Sample:
        if stream not in self._now:
            inputs = self.typed.written.inputs
            self._now[stream] = (
                self._caller.input(inputs.index(stream)) if stream in inputs else self._defined(stream)
            )
        return self._now[stream]

    def _defined(self, stream: Stream) -> _Sample:
        equation = self._defining[stream]
        index = equation.defined.index(stream)
        match equation:
            case ir.Definition():
                whole = self._sample(equation.value, equation)
                return whole[index] if isinstance(whole, tuple) and len(equation.defined) > 1 else whole
            case ir.Instance():
                inner = self._inner[equation]
                return inner.value(inner.typed.written.outputs[index]) if self._ticks(equation) else _ABSENT
            case ir.Delay() if equation not in self._held or self._caller.restarts():
                return self._sample(equation.first, equation)
            case ir.Delay():
                present = self._agreed([self._presence(equation.first.shape), self._ticks(equation)])
                return self._held[equation] if present else _ABSENT
            case ir.Periodic(prefix=prefix, period=period):
                count = 0 if self._caller.restarts() else self._counts.get(equation, 0)
                bit = prefix[count] if count < len(prefix) else period[(count - len(prefix)) % len(period)]
                return bit == "1" if self._ticks(equation) else _ABSENT

    def _presence(self, shape: ir.Shape) -> bool | None:
        """`None` for a constant, which is present whenever it is needed."""
        match shape:
            case ir.Read(stream=stream):
                return None if stream.local else self._stream(stream) is not _ABSENT
            case ir.Sampled(variable=variable):
                self._agreed([self._presence(shape.value), self._presence(variable)])
                return self._has_case(variable.stream, shape.case)
            case ir.Merged(variable=ir.Read(stream=chooser)) if not chooser.local:
                for case, arm in shape.arms.items():
                    self._agreed([self._presence(arm), self._has_case(chooser, case)])
                return self._presence(shape.variable)
            case ir.Operands():
                return self._agreed([self._presence(part) for part in shape.parts])
        return None

    def _has_case(self, stream: Stream, case: ir.Case) -> bool:
        value = self._stream(stream)
        return value.constructor.qualified == case if isinstance(value, Term) else value == case

    def _ticks(self, clocked: Equation | Formula) -> bool:
        return self._caller.ticks() and all(self._has_case(*test) for test in self.typed.clocks[clocked])

    def _argument(self, instance: ir.Instance, index: int) -> _Sample:
        return self._sample(instance.arguments[index], instance)

    def _restarts(self, instance: ir.Instance) -> bool:
        own = instance.restart and self._sample(instance.restart, instance.restart)
        return self._caller.restarts() or (own is not _ABSENT and bool(own))

    @staticmethod
    def _agreed(presences: Iterable[bool | None]) -> bool | None:
        found = set(presences) - {None}
        assert len(found) < 2, "one operand is present and another absent, which the clocks should rule out"
        return found.pop() if found else None
