"""The reference evaluator: what a program means, said as plainly as possible.

Values are immutable, so nothing here happens in place. Where a recursive evaluator would call
itself, this one yields a task and is sent its result, which keeps the depth off Python's stack.
"""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from types import MappingProxyType
from typing import Protocol, TypeAlias, cast

from rew.lang import program as ir
from rew.lang.errors import BadInput, Error, Fault, NoMatch, NoMemory, StepLimit, TooDeep
from rew.lang.flatten import contained
from rew.lang.interpret.arithmetic import narrowed
from rew.lang.interpret.operators import UNSET, applied, check_lengths, sorted_by
from rew.lang.interpret.values import Edited, Term, Value, parts, rebuilt, with_lists
from rew.lang.limits import with_deep_stack
from rew.lang.sites import Sites
from rew.lang.source import Span
from rew.lang.types import Array, Arrow, Scalar, holds_tree

STEP_LIMIT = 1_000_000
DEPTH_LIMIT = 1 << 20  # Unfinished expressions. A tail call adds none.
_POINTER_BYTES = 8

Externs: TypeAlias = Mapping[str, Callable[..., ir.Number]]

# No two bindings share a `Variable`, so one flat table serves a whole call.
_Frame: TypeAlias = dict[ir.Variable, Value]
_Task: TypeAlias = Generator["_Task", Value, Value]

# It yields the index of a call and the values that it supplies, and is sent the result. It may yield `None`.
Schedule: TypeAlias = Generator[tuple[int, Sequence[Value]] | None, Value, Value]


class _Scheduler(Protocol):
    def evaluated(self, arguments: Sequence[Value], at: Callable[[Span, Fault], Fault]) -> Schedule: ...


@dataclass(frozen=True, slots=True)
class Activity:
    """A call, a round of a loop or a step of a `normalize`. The next round of a `while`, and all that comes
    of a step's result, take place inside it. Its `values` and what it is `within` decide how it goes on."""

    what: ir.Function | ir.Expression
    values: Sequence[Value]
    within: object = None


class Observer(Protocol):
    def begin(self, activity: Activity) -> None: ...

    def end(self) -> None:
        """Of the last activity that has begun and not ended."""


# What is evaluated, in order, before the node itself.
_STRICT_PARTS: Mapping[type, Callable[..., Sequence[ir.Expression]]] = {
    ir.Primitive: lambda node: node.operands,
    ir.Call: lambda node: node.arguments,
    ir.OutsideCall: lambda node: node.arguments,
    ir.Construct: lambda node: node.fields,
    ir.Tuple: lambda node: node.items,
    ir.Match: lambda node: (node.subject,),
    ir.If: lambda node: (node.condition,),
    ir.ArrayOf: lambda node: node.items,
    ir.Convert: lambda node: (node.value,),
    ir.Comprehension: lambda node: _bounds(node.each),
    ir.Loop: lambda node: (*_bounds(node.each), node.start),
    ir.SortBy: lambda node: (node.array,),
}


def evaluate(
    program: ir.Program,
    function_name: str,
    arguments: Sequence[Value],
    *,
    externs: Externs = MappingProxyType({}),
    step_limit: int = STEP_LIMIT,
    depth_limit: int = DEPTH_LIMIT,
    memory_limit: int | None = None,
    observer: Observer | None = None,
) -> Value:
    """The result of a call, or its first fault as an exception.

    `step_limit` bounds the hits of every `normalize` in the call together. `memory_limit` bounds what the
    evaluator's own values take, by default to three quarters of the machine's memory.
    """
    function = program.functions[function_name]
    frame = dict(zip(function.parameters, arguments, strict=True))
    memory = _Memory(memory_limit or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4 * 3)
    evaluation = _Evaluation(program, externs, step_limit, memory, observer)
    task = evaluation.observed(function, arguments, evaluation.value(function.body, frame))
    # Patterns and arithmetic are followed by recursion.
    result = with_deep_stack(_run, task, depth_limit, memory)
    holds_arrays = any(isinstance(part, Array) for part in contained(function.result))
    return with_lists(result) if holds_arrays else result


class _Memory:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._most = _peak_memory() + limit

    def require(self, more: int = 0) -> None:
        if _peak_memory() + more > self._most:
            raise NoMemory(f"the evaluator needs more than its memory limit of {self._limit} bytes")


def _run(task: _Task, depth_limit: int, memory: _Memory) -> Value:
    tasks, turns = [task], 0
    result: Value | None = None
    try:
        while tasks:
            if not (turns := turns + 1) % 4096:
                memory.require()
            try:
                tasks.append(next(tasks[-1]) if result is None else tasks[-1].send(result))
                result = None
            except StopIteration as done:
                tasks.pop()
                result = done.value
            if len(tasks) > depth_limit:
                raise TooDeep(f"the evaluator went more than {depth_limit:,} calls deep")
    finally:
        tasks.clear()
    assert result is not None
    return result


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class _Evaluation:
    def __init__(
        self,
        program: ir.Program,
        externs: Externs,
        step_limit: int,
        memory: _Memory,
        observer: Observer | None,
    ) -> None:
        self._program = program
        self._observer = observer
        self._functions = program.definitions
        self._has_externs = bool(program.externs)
        self._externs = externs
        self._step_limit = step_limit
        self._memory = memory
        self._steps = 0
        self._effects = 0
        self._arithmetic: dict[ir.Expression, bool] = {}
        self._computed: dict[ir.Function, Value] = {}

    @cached_property
    def _constants(self) -> set[str]:
        """The definitions that are computed at most once."""
        functions = self._functions
        kept = {
            name
            for name, f in functions.items()
            if not f.parameters and (isinstance(f.result, Array) or not holds_tree(f.result))
        }
        return kept - _reaching_externs(functions) if self._has_externs else kept

    def _constant(self, function: ir.Function) -> _Task:
        """The steps that are left bound it, but those that it takes are given back."""
        if function not in self._computed:
            steps = self._steps
            self._computed[function] = yield self.value(function.body, {})
            self._steps = steps
        return self._computed[function]

    def observed(self, function: ir.Function, arguments: Sequence[Value], task: _Task) -> _Task:
        def told(observer: Observer) -> _Task:
            observer.begin(Activity(function, arguments))
            result = yield task
            observer.end()
            return result

        return told(self._observer) if self._observer else task

    def value(self, node: ir.Expression, frame: _Frame) -> _Task:
        """Evaluate an expression. What stands in tail position goes round the loop instead."""
        while True:
            values: list[Value] = []
            for part in _STRICT_PARTS.get(type(node), _nothing)(node):
                known = self._at_once(part, frame)
                values.append((yield self.value(part, frame)) if known is None else known)
            match node:
                case ir.Call() if not values and node.function in self._constants:
                    return (yield from self._constant(self._functions[node.function]))
                case ir.Call():
                    function = self._functions[node.function]
                    node, frame = function.body, dict(zip(function.parameters, values, strict=True))
                    if self._observer:
                        return (yield self.observed(function, values, self.value(node, frame)))
                case ir.If():
                    node = node.then if values[0] else node.otherwise
                case ir.Match():
                    taken = yield from self._first_clause(node.clauses, values[0], frame)
                    if taken is None:
                        raise self._at(node.span, NoMatch())
                    node = taken.body
                case ir.Normalize():
                    return (yield self._normalize(node, frame[node.target], frame, {}))
                case ir.Scheduled():
                    return (yield from self._scheduled(node, frame))
                case ir.Comprehension():
                    return (yield from self._comprehension(node, _rounds(*values), frame))
                case ir.Loop():
                    rounds = _rounds(*values[:-1]) if node.each else repeat(UNSET)
                    return (yield from self._loop(node, rounds, values.pop(), frame))
                case ir.SortBy():
                    return (yield from self._sort(node, list(parts(values[0])), frame))
                case _:
                    return self._apply(node, values, frame)

    def _scheduled(self, node: ir.Scheduled, frame: _Frame) -> _Task:
        """Each call may take all the steps that are left."""
        schedule = cast(_Scheduler, node.scheduler).evaluated([*frame.values()], self._at)
        result, steps = UNSET, self._steps
        try:
            wanted = next(schedule)
            for turn in count(1):
                self._round(node, turn)
                if wanted:
                    call, supplied = node.calls[wanted[0]], wanted[1]
                    given = (frame[each.variable] for each in call.arguments if isinstance(each, ir.Use))
                    function = self._functions[call.function]
                    result = yield self.value(
                        function.body, dict(zip(function.parameters, (*given, *supplied), strict=True))
                    )
                    self._steps = steps
                elif not turn % 4096:
                    self._memory.require()
                wanted = schedule.send(result)
        except StopIteration as done:
            result = done.value
        return result

    def _comprehension(self, node: ir.Comprehension, rounds: Iterable[Value], frame: _Frame) -> _Task:
        elements = []
        for each in rounds:
            self._round(node, each)
            self._bind(node.each.pattern, each, frame)
            if node.condition is None or (yield self.value(node.condition, frame)):
                elements.append((yield self.value(node.element, frame)))
        return elements

    def _loop(self, node: ir.Loop, rounds: Iterable[Value], state: Value, frame: _Frame) -> _Task:
        begun = 0
        for each in rounds:
            self._bind(node.pattern, state, frame)
            if node.condition and not (yield self.value(node.condition, frame)):
                break
            if node.each:
                self._round(node, state)
                self._bind(node.each.pattern, each, frame)
            else:
                begun += self._begin(node, state, rounds)
            state = yield self.value(node.next, frame)
        self._end(begun)
        return state

    def _begin(self, node: ir.Expression, value: Value, within: object) -> bool:
        if self._observer:
            self._observer.begin(Activity(node, (value,), within))
        return self._observer is not None

    def _end(self, begun: int) -> None:
        for _ in range(begun):
            cast(Observer, self._observer).end()

    def _round(self, node: ir.Expression, value: Value) -> None:
        """One of a `for` or of a scheduler, which never comes again."""
        if self._observer:
            self._end(self._begin(node, value, None))

    def _sort(self, node: ir.SortBy, elements: list[Value], frame: _Frame) -> _Task:
        keys = []
        for element in elements:
            self._round(node, element)
            self._bind(node.pattern, element, frame)
            keys.append((yield self.value(node.key, frame)))
        return sorted_by(elements, keys)

    def _bind(self, pattern: ir.Pattern, value: Value, frame: _Frame) -> None:
        if not _matches(pattern, value, frame):
            raise self._at(pattern.span, NoMatch())

    def _at_once(self, node: ir.Expression, frame: _Frame) -> Value | None:
        """The value of mere arithmetic on variables, which needs no task. `None` for anything else."""
        if type(node) is ir.Use:
            return frame[node.variable]
        if type(node) is ir.Constant:
            return node.value
        if type(node) is ir.Primitive and self._is_arithmetic(node):
            return self._primitive(
                node, cast("list[Value]", [self._at_once(part, frame) for part in node.operands])
            )
        return None

    def _is_arithmetic(self, node: ir.Expression) -> bool:
        if node not in self._arithmetic:
            operands = (
                [self._is_arithmetic(part) for part in node.operands] if type(node) is ir.Primitive else []
            )
            self._arithmetic[node] = isinstance(node, ir.Use | ir.Constant | ir.Primitive) and all(operands)
        return self._arithmetic[node]

    def _apply(self, node: ir.Expression, values: list[Value], frame: _Frame) -> Value:
        match node:
            case ir.Constant():
                return node.value
            case ir.Primitive() | ir.Convert():
                return self._primitive(node, values)
            case ir.Use():
                return frame[node.variable]
            case ir.Construct():
                return Term(node.constructor, tuple(values))
            case ir.Tuple():
                return tuple(values)
            case ir.ArrayOf():
                return values
            case ir.Unset():
                return UNSET
            case ir.ExternValue():
                return self._extern(node.extern)
            case ir.OutsideCall(callee=callee):
                function = self._extern(callee) if isinstance(callee, ir.Extern) else frame[callee]
                assert callable(function) and isinstance(node.type, Scalar)
                self._effects += not cast(Arrow, callee.type).pure
                return narrowed(function(*values), node.type)
            case _:
                assert isinstance(node, ir.Fail)
                raise self._at(node.span, BadInput(node.message) if node.message else BadInput())

    def _primitive(self, node: ir.Primitive | ir.Convert, values: list[Value]) -> Value:
        try:
            if isinstance(node, ir.Convert):
                check_lengths(values[0], node.value.type, node.type)
                return values[0]
            if node.operator == "concat":  # A few steps of it could fill any memory.
                self._memory.require(_POINTER_BYTES * len(parts(values[1])))
            return applied(node.operator, node.type, values)
        except Fault as fault:
            raise self._at(node.span, fault) from None

    def _at(self, span: Span, fault: Fault) -> Fault:
        return fault._arose(Sites(self._program).at(span))

    def _extern(self, extern: ir.Extern) -> Callable[..., ir.Number]:
        if extern.name not in self._externs:
            raise Error(f"no code was given for the extern `{extern.name}`")
        return self._externs[extern.name]

    def _first_clause(
        self, clauses: Sequence[ir.Clause], subject: Value, frame: _Frame
    ) -> Generator[_Task, Value, ir.Clause | None]:
        for clause in clauses:
            if not _matches(clause.pattern, subject, frame):
                continue
            if clause.guard is None or (yield self.value(clause.guard, frame)):
                return clause
        return None

    def _normalize(self, node: ir.Normalize, value: Value, frame: _Frame, normal: dict[int, Value]) -> _Task:
        """Normalize every subterm of the target's type in `value`.

        `normal` holds, by identity, the terms whose last visit took no step and had no outside
        effect. Another visit would do just the same, so leaving it out cannot be observed.
        """
        begun = 0
        while id(value) not in normal:
            steps = self._steps
            results = []
            for part in tuple(parts(value)):
                results.append(
                    (yield self._normalize(node, part, frame, normal)) if _may_hold_tree(part) else part
                )
            quiet = all(id(new) in normal for new in results if _may_hold_tree(new))
            if self._steps != steps:
                value = rebuilt(value, results)
            before = (self._steps, self._effects)
            if isinstance(value, Term) and value.constructor.variant is node.target.type:
                frame[node.target] = value
                if taken := (yield from self._first_clause(node.clauses, value, frame)):
                    if self._steps == self._step_limit:
                        fault = StepLimit(f"no normal form was reached in {self._step_limit:,} steps")
                        raise self._at(taken.span or node.span, fault)
                    self._steps += 1
                    begun += self._begin(node, value, id(frame))
                    value = yield self.value(taken.body, frame)
                    continue
            if quiet and before == (self._steps, self._effects):
                normal[id(value)] = value
            break
        self._end(begun)
        return value


def _reaching_externs(functions: Mapping[str, ir.Function]) -> set[str]:
    """The definitions that mention an extern, themselves or through those that they mention."""
    callers: dict[str, list[str]] = {name: [] for name in functions}
    pending, found = [], set()
    for name, function in functions.items():
        for node in ir.subexpressions(function.body):
            match node:
                case ir.Call():
                    callers[node.function].append(name)
                case ir.ExternValue() | ir.OutsideCall(callee=ir.Extern()):
                    pending.append(name)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += callers[name]
    return found


def _may_hold_tree(value: Value) -> bool:
    return (
        value.constructor.variant.is_tree
        if isinstance(value, Term)
        else isinstance(value, tuple | list | Edited)
    )


def _nothing(node: ir.Expression) -> Sequence[ir.Expression]:
    return ()


def _bounds(each: ir.Each | None) -> Sequence[ir.Expression]:
    return [bound for bound in (each.source, each.stop) if bound] if each else ()


def _rounds(source: Value, stop: Value | None = None) -> Iterable[Value]:
    return tuple(parts(source)) if stop is None else range(cast("int", source), cast("int", stop))


def _matches(pattern: ir.Pattern, value: Value, frame: _Frame) -> bool:
    match pattern:
        case ir.Binding():
            frame[pattern.variable] = value
            return _matches(pattern.pattern, value, frame)
        case ir.Wildcard():
            return True
        case ir.ConstructorPattern():
            assert isinstance(value, Term)
            return value.constructor is pattern.constructor and _all_match(
                pattern.fields, value.fields, frame
            )
        case ir.LiteralPattern():
            return value == pattern.value
        case ir.TuplePattern():
            assert isinstance(value, tuple)
            return _all_match(pattern.items, value, frame)
        case ir.ArrayPattern(items=items, rest=rest):
            elements, length = parts(value), len(items)
            if len(elements) < length or not _all_match(items, elements[:length], frame):
                return False
            if rest is None or isinstance(rest, ir.Wildcard):
                return bool(rest) or len(elements) == length
            return _matches(rest, list(elements[length:]), frame)
        case ir.OrPattern():
            for alternative in pattern.alternatives:  # noqa: SIM110
                if _matches(alternative, value, frame):
                    return True
            return False


def _all_match(patterns: Sequence[ir.Pattern], values: Sequence[Value], frame: _Frame) -> bool:
    return all([_matches(pattern, value, frame) for pattern, value in zip(patterns, values, strict=True)])  # noqa: C419
