"""A loop as a routine that ends by calling itself, so that ownership and lowering need not know of loops.

Its parameters are its state, its counter and whatever else it mentions.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from rew.lang import program as source
from rew.lang.program import Constant, Variable
from rew.lang.types import BOOL
from rew.paths.arrays.bounds import Bounds, Counter, Lengths, Round
from rew.paths.arrays.operations import Known, Operations
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Block, Branch, Let, Routine, Yield, either
from rew.paths.core.naming import loop_name
from rew.paths.trees import trees

LARGEST_VERSIONED = 200  # A larger body is not compiled a second time for the sake of its checks.
MOST_UNROLLED_ROUNDS = 4
MOST_UNPOLLED_ROUNDS = 1 << 16


def few_rounds(counter: Counter | None) -> list[Constant] | None:
    """The values of a counter, if they are known and few."""
    match counter:
        case Counter(variable, Constant(value=first, span=span), Constant(value=stop)):
            values = range(int(first), int(stop))
            return (
                None if values[MOST_UNROLLED_ROUNDS:] else [Constant(variable.type, span, n) for n in values]
            )
    return None


@dataclass(slots=True)
class Loops:
    """`routines` gains those of the loops of one definition."""

    definition: str
    known: Known
    routines: dict[str, Routine] = field(default_factory=dict)
    _kept: dict[str, Collection[tuple[int, ...]]] = field(default_factory=dict)

    def unrolls(self, body: Block, rounds: int) -> bool:
        """Whether a loop of few rounds is to be written out. Small arrays then stay in registers. But calls
        under conditions can be tasks only as rounds."""
        if self.has_loops(body) or rounds * body.size > LARGEST_VERSIONED:
            return False
        return all(let in body.lets for let, _ in core.invocations(body) if trees(let.variable.type))

    def has_loops(self, body: Block) -> bool:
        return any(call.routine in self.routines for _, call in core.invocations(body))

    def call(self, ops: Operations, loop: Round, brief: bool, name: str) -> Atom:
        """Appends to `ops` what runs the loop. It is `brief` if no array has fewer elements than it has
        rounds."""
        bounds = Bounds(loop, Lengths(self.known, self._kept))
        body, settled = bounds.without_implied()
        brief |= settled or self.is_short(loop)
        tested = None if self.has_loops(body) or body.size > LARGEST_VERSIONED else bounds.tested(body)

        def running(ops: Operations, body: Block, brief: bool) -> Atom:
            routine, arguments = self.routine(ops, loop, body, brief, bounds)
            return ops.let(loop.state.type, core.Invoke(routine.name, arguments, ops.span), name)

        def way(body: Block, brief: bool) -> Block:
            value = running(own := Operations(self.known, [], ops.span), body, brief)
            return Block(tuple(own.lets), Yield(value, ops.span))

        if not tested:
            return running(ops, body, brief)
        test, unchecked = tested
        inside = ops.let(BOOL, Branch(test, ops.span))
        ways = way(unchecked, True), way(body, brief)
        return ops.let(
            loop.state.type, either(inside, source.LiteralPattern(BOOL, ops.span, True), *ways), name
        )

    def is_short(self, loop: Round) -> bool:
        if not loop.counter or not isinstance(loop.counter.start, Constant):
            return False
        first, stop = loop.counter.start.value, loop.counter.stop
        measured = self.known.definitions.get(stop) if isinstance(stop, Variable) else None
        if isinstance(measured, core.OnArray) and measured.action == "len":
            return first >= 0
        return isinstance(stop, Constant) and stop.value - first <= MOST_UNPOLLED_ROUNDS

    def routine(
        self, ops: Operations, loop: Round, body: Block, brief: bool, bounds: Bounds
    ) -> tuple[Routine, tuple[Atom, ...]]:
        """The routine, and the arguments that start it."""
        name = loop_name(self.definition, len(self.routines) + 1)
        span, state, counter = ops.span, loop.state, loop.counter
        own = [state, *([counter.variable] if counter else [])]
        mentioned = [
            *([counter.stop] if counter else []),
            *core.free(body),
            *core.free(loop.condition or body),
        ]
        others = [each for each in dict.fromkeys(mentioned) if isinstance(each, Variable) and each not in own]
        before = Operations(self.known, [], span)
        onward = (
            [
                before.apply(
                    "add",
                    counter.variable,
                    Constant(counter.variable.type, span, 1),
                    type_=counter.variable.type,
                )
            ]
            if counter
            else []
        )

        def again(value: Atom) -> Block:
            call = Let(Variable("", state.type), core.Invoke(name, (value, *onward, *others), span))
            return Block((call,), Yield(call.variable, span))

        def unless_done(test: Callable[[Operations], Atom], then: Block) -> Block:
            holds = test(head := Operations(self.known, [], span))
            choice = either(
                holds, source.LiteralPattern(BOOL, span, True), then, Block((), Yield(state, span))
            )
            return Block(tuple(head.lets), choice.block.end)

        if isinstance(body.end, Yield):
            last, lets = again(body.end.value), body.lets
        else:
            joined = Let(Variable(state.name, state.type), Branch(Block((), body.end), span))
            last, lets = again(joined.variable), (*body.lets, joined)
        whole = Block((*before.lets, *lets, *last.lets), last.end)
        if condition := loop.condition:
            whole = unless_done(lambda head: head.let(BOOL, Branch(condition, span)), whole)
        if counter:
            whole = unless_done(
                lambda head: head.apply("lt", counter.variable, counter.stop, type_=BOOL), whole
            )
        self._kept[name] = bounds.kept
        looping = core.Looping(counter is not None, brief, bounds.rewritten)
        self.routines[name] = Routine(name, span, (*own, *others), state.type, whole, loop=looping)
        return self.routines[name], (loop.start, *([counter.start] if counter else []), *others)
