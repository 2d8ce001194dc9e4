"""A node and its instances as one list of steps, with every `fby` on the base clock.

A `fby` becomes a memory, which is read at the start of a tick and is given its next value at every tick.
Where its clock does not tick, that is the value which it had.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import TypeAlias

from rew.lang import limits
from rew.lang.program import Expression, Function, Use, Variable, ordinary
from rew.lang.source import Span
from rew.lang.types import BOOL, U32, U64, Type
from rew.paths.builder import Builder
from rew.reactive import ir
from rew.reactive.ir import Formula, Stream, Typed
from rew.reactive.lower.constants import cannot_fail
from rew.reactive.lower.readings import Split, has_tree_or_array, split

Clock: TypeAlias = tuple[tuple[Variable, ir.Case], ...]


@dataclass(frozen=True, slots=True)
class Argument:
    """It is read only in these `arms` of merges."""

    variable: Variable
    arms: tuple[Clock, ...] = ((),)


@dataclass(frozen=True, slots=True)
class Applied:
    function: Function
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """`then` at the ticks of the clock, and `otherwise` at the others."""

    clock: Clock
    then: Value
    otherwise: Value


Value: TypeAlias = bool | Variable | Applied | Choice


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """It runs at the ticks of its clock. `within` names the instances that it lies in, outermost first. One
    that `is_part` computes a part of an expression ahead of the rest."""

    defined: tuple[Variable, ...]
    clock: Clock
    value: Value
    equation: ir.Equation
    within: tuple[str, ...] = ()
    is_part: bool = False

    @property
    def renames(self) -> bool:
        value = self.value
        return isinstance(value, Variable) or (
            isinstance(value, Applied) and isinstance(value.function.body, Use)
        )

    @property
    def reads(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys([*(variable for variable, _ in self.clock), *_reads(self.value)]))


@dataclass(frozen=True, slots=True, eq=False)
class Memory:
    """One without an `initial` value is not read before it is written."""

    variable: Variable
    next: Variable
    initial: Value | None
    equation: ir.Equation


@dataclass(frozen=True, slots=True)
class Flat:
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    steps: tuple[Step, ...]
    memories: tuple[Memory, ...]
    functions: tuple[Function, ...]  # that the steps have besides those of the formulas
    origins: Mapping[str, Span]  # of the trees and arrays, by their names


def flatten(name: str, nodes: Mapping[str, Typed], definitions: Mapping[str, Function]) -> Flat:
    node, flattening = nodes[name], _Flattening(name, nodes, definitions)
    inputs = tuple(Variable(parameter.name, parameter.type) for parameter in node.head.parameters)
    ports = zip(node.written.definition.outputs, node.written.outputs, strict=True)
    outputs = tuple(Variable(port.name.text, node.functions[formula].result) for port, formula in ports)
    flattening.instance(node, inputs, outputs, (), None)
    steps, memories = tuple(flattening.steps), tuple(flattening.memories)
    return Flat(inputs, outputs, steps, memories, tuple(flattening.functions), flattening.origins)


def _reads(value: Value) -> Iterator[Variable]:
    match value:
        case Variable():
            yield value
        case Applied():
            yield from (argument.variable for argument in value.arguments)
        case Choice():
            yield from (
                *(variable for variable, _ in value.clock),
                *_reads(value.then),
                *_reads(value.otherwise),
            )


@dataclass(frozen=True, slots=True)
class _Context:
    """That of one instance. It starts afresh at the ticks where `reset`, which is on the base clock, is
    true."""

    node: Typed
    variables: Mapping[Stream, Variable]
    base: Clock
    reset: Variable | None

    def tests(self, clock: ir.Clock) -> Clock:
        return tuple((self.variables[stream], case) for stream, case in clock)

    def clock(self, of: ir.Equation | Formula) -> Clock:
        return self.base + self.tests(self.node.clocks[of])

    def applied(self, formula: Formula) -> Applied:
        arms: dict[Stream, dict[Clock, None]] = {}
        for stream, clock in ir.mentions(formula.shape):
            arms.setdefault(stream, {})[self.tests(clock)] = None
        arguments = (Argument(self.variables[stream], tuple(own)) for stream, own in arms.items())
        return Applied(self.node.functions[formula], tuple(arguments))


class _Flattening:
    def __init__(self, name: str, nodes: Mapping[str, Typed], definitions: Mapping[str, Function]) -> None:
        self._name, self._nodes, self._definitions = name, nodes, definitions
        self.steps: list[Step] = []
        self.memories: list[Memory] = []
        self.functions: list[Function] = []
        self.origins: dict[str, Span] = {}
        self._splits: dict[Formula, Split] = {}

    def instance(
        self,
        node: Typed,
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        clock: Clock,
        reset: Variable | None,
    ) -> None:
        variables = {stream: self._variable(stream, type_) for stream, type_ in node.types.items()}
        variables.update(zip(node.written.inputs, inputs, strict=True))
        repeated = self._repeated(node)
        variables.update((delay.defined[0], variables[earlier]) for delay, earlier in repeated.items())
        cx = _Context(node, variables, clock, reset)
        for equation in node.written.equations:
            if equation not in repeated:
                self._equation(cx, equation)
        defining = node.written.defining
        for variable, formula in zip(outputs, node.written.outputs, strict=True):
            self.steps.append(Step((variable,), clock, cx.applied(formula), defining[formula.reads[0]]))

    def _repeated(self, node: Typed) -> dict[ir.Delay, Stream]:
        """Each `fby` of a variable that says what an earlier one does, with that one's stream. They share a
        memory, so to mention `Empty fby t` twice copies no tree."""
        firsts, found = dict[object, Stream](), dict[ir.Delay, Stream]()
        for delay in node.written.equations:
            if isinstance(delay, ir.Delay) and isinstance(node.functions[delay.later].body, Use):
                first, (stream,) = delay.first, delay.defined
                said = first.shape.span.text, first.reads, delay.later.reads
                if cannot_fail(node.functions[first], self._definitions):
                    earlier = firsts.setdefault((said, node.types[stream], node.clocks[delay]), stream)
                    found.update({delay: earlier} if earlier is not stream else {})
        return found

    def _variable(self, stream: Stream, type_: Type) -> Variable:
        """Notes speak of trees and arrays by name, so no two of those have the same."""
        variable = Variable(stream.name * stream.is_named, type_)
        if not has_tree_or_array(variable):
            return variable
        stem = variable.name or "held"
        names = chain([stem], (f"{stem}_{n}" for n in count(2)))
        name = next(each for each in names if each not in self.origins)
        self.origins[name] = stream.span
        return Variable(name, type_)

    def _equation(self, cx: _Context, equation: ir.Equation) -> None:
        defined, clock = tuple(cx.variables[stream] for stream in equation.defined), cx.clock(equation)
        if len(clock) > limits.NODE_DEPTH:
            raise limits.too_deep("clocks", limits.NODE_DEPTH, equation.span)
        match equation:
            case ir.Definition():
                value = self._in_parts(cx, equation.value, equation)
                self.steps.append(Step(defined, clock, value, equation))
            case ir.Delay():
                later = self._in_parts(cx, equation.later, equation)
                self._delay(cx, defined[0], clock, cx.applied(equation.first), later, equation)
            case ir.Periodic():
                self._periodic(cx, defined[0], clock, equation)
            case ir.Instance():
                callee, reset = self._nodes[equation.callee], cx.reset
                inputs = [Variable(parameter.name, parameter.type) for parameter in callee.head.parameters]
                for variable, argument in zip(inputs, equation.arguments, strict=True):
                    value = self._in_parts(cx, argument, equation)
                    self.steps.append(Step((variable,), clock, value, equation))
                if equation.restart:
                    own = Choice(cx.clock(equation.restart), cx.applied(equation.restart), False)
                    reset = self._unless_reset(
                        cx, self._base(Variable("again", BOOL), own, equation), True, equation
                    )
                start, name = len(self.steps), equation.name.text
                self.instance(callee, inputs, defined, clock, reset)
                self.steps[start:] = [replace(s, within=(name, *s.within)) for s in self.steps[start:]]

    def _in_parts(self, cx: _Context, formula: Formula, equation: ir.Equation) -> Applied:
        """What is left of a formula once each of its readings has a step."""
        whole = cx.applied(formula)
        if not (parts := self._splits.get(formula)):
            parts = self._splits[formula] = split(whole.function, self._definitions)
            self.functions += [*parts.readings.values(), parts.rest] if parts.readings else []
        given = dict(zip(whole.function.parameters, whole.arguments, strict=True))

        def applied(function: Function) -> Applied:
            return Applied(function, tuple(given[parameter] for parameter in function.parameters))

        for result, reading in parts.readings.items():
            given[result] = Argument(own := Variable("", result.type))
            self.steps.append(Step((own,), cx.clock(equation), applied(reading), equation, is_part=True))
        return applied(parts.rest)

    def _delay(
        self,
        cx: _Context,
        stream: Variable,
        clock: Clock,
        first: Applied,
        later: Applied,
        equation: ir.Equation,
    ) -> None:
        """A `first` that nothing can tell from a constant is simply what the memory starts with."""
        held = Variable(stream.name, stream.type)
        if not first.arguments and cannot_fail(first.function, self._definitions):
            self._base(stream, Choice(((cx.reset, True),), first, held) if cx.reset else held, equation)
            self._remember(held, first, Choice(clock, later, stream), equation)
            return
        flag = Variable(f"{stream.name}_started".lstrip("_"), BOOL)
        started = self._unless_reset(cx, flag, False, equation)
        self.steps.append(Step((stream,), clock, Choice(((started, True),), held, first), equation))
        self._remember(held, None, Choice(clock, later, held), equation)
        self._remember(flag, False, Choice(clock, True, started), equation)

    def _periodic(self, cx: _Context, stream: Variable, clock: Clock, word: ir.Periodic) -> None:
        """It counts through the bits, which are kept 64 to a number."""
        make, bits = Builder(word.span), word.prefix + word.period
        position = Variable("position", U32)
        at = make.use(position)
        following = make.choose(
            make.apply("eq", at, len(bits) - 1), make.number(len(word.prefix), U32), make.apply("add", at, 1)
        )
        *earlier, chosen = (make.number(int(bits[n : n + 64][::-1], 2), U64) for n in range(0, len(bits), 64))
        number: Expression = chosen
        for index, each in reversed(list(enumerate(earlier, 1))):
            number = make.choose(make.apply("lt", at, 64 * index), each, number)
        bit = make.apply("ne", make.apply("bit_and", make.apply("shift_right", number, at), 1), 0)
        first = self._applied(cx, make.number(0, U32))
        self._delay(cx, position, clock, first, self._applied(cx, following, position), word)
        self.steps.append(Step((stream,), clock, self._applied(cx, bit, position), word))

    def _applied(self, cx: _Context, body: Expression, *variables: Variable) -> Applied:
        name = f"{self._name} (periodic {len(self.functions) + 1})"
        self.functions.append(function := ordinary(name, variables, body, cx.node.head.span))
        return Applied(function, tuple(map(Argument, variables)))

    def _unless_reset(self, cx: _Context, variable: Variable, then: bool, equation: ir.Equation) -> Variable:
        if not cx.reset:
            return variable
        return self._base(
            Variable(variable.name, BOOL), Choice(((cx.reset, True),), then, variable), equation
        )

    def _remember(self, held: Variable, initial: Value | None, next_: Value, equation: ir.Equation) -> None:
        following = self._base(Variable(held.name, held.type), next_, equation)
        self.memories.append(Memory(held, following, initial, equation))

    def _base(self, variable: Variable, value: Value, equation: ir.Equation) -> Variable:
        self.steps.append(Step((variable,), (), value, equation))
        return variable
