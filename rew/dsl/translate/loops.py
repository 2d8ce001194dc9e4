"""`for` and `while` to the language's loop, whose state is the variables that one round leaves for the next.

A loop that has `break` or `return` also keeps the number of the exit that was taken, and runs while that is
0. What an exit goes on to do is written after the loop, so that a rewrite there is as much in place as any
other. The variables that only it needs are more of the state, which is unset until then.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rew.dsl.translate.analysis import flow
from rew.dsl.translate.analysis.names import read, updated
from rew.dsl.translate.context import Variables
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences.iteration import Header
from rew.dsl.translate.writer import Operand, Temporary
from rew.lang import syntax
from rew.lang.source import Span


@dataclass(frozen=True, slots=True)
class Ending:
    """What the value of a block is, where a statement jumps out of it and where control runs off its end."""

    jumped: Callable[[flow.Jump, Variables], syntax.Expression]
    ended: Callable[[Variables], syntax.Expression]
    is_last: bool = False  # Whether that is the end of the function.
    has_value: bool = False  # Whether to run off that end is no fault.


Block: TypeAlias = Callable[[Sequence[ast.stmt], Variables, Ending], syntax.Expression]


@dataclass(frozen=True, slots=True)
class _Exit:
    number: int
    sequel: Sequence[ast.stmt]
    saved: dict[str, Temporary]


class Loop:
    """`handed_on` are the variables whose values pass through the state."""

    def __init__(self, node: ast.For | ast.While, rest: Sequence[ast.stmt], reader: Reader) -> None:
        self._node, self._rest, self._reader = node, rest, reader
        self._w = w = reader.context.writer(node, "for" if isinstance(node, ast.For) else "while")
        live, before = reader.context.live, reader.variables
        changed = frozenset[str]().union(
            *map(updated, [*node.body, *([node.target] if isinstance(node, ast.For) else [])])
        )
        self._carried = sorted(changed & live.heads[node] & before.assigned)
        self._exits: dict[ast.Return | None, _Exit] = {}  # All the breaks share one.
        for jump in flow.jumps(node.body):
            key = jump if isinstance(jump, ast.Return) else None
            if not isinstance(jump, ast.Continue) and key not in self._exits:
                needed = read(key) if key else live.after[node] if self._sets_break_apart() else frozenset()
                saved = {name: w.temporary() for name in sorted(needed & changed - {*self._carried})}
                self._exits[key] = _Exit(len(self._exits) + 1, [key] if key else rest, saved)
        self._taken = w.temporary()
        self.handed_on = frozenset(self._carried).union(*[exit_.saved for exit_ in self._exits.values()])

    def written(self, block: Block, ending: Ending) -> syntax.Expression:
        node, w, reader = self._node, self._w, self._reader
        inside, body = reader.assigning(self._carried), w.inner()
        tests = [w("eq", self._taken, 0)] if self._exits else []
        each, start = None, self._state(None, reader.variables)
        if isinstance(node, ast.For):
            header = Header(reader, w, node.target, node.iter)
            each, first = header.each, header.enter(inside, body)
        else:
            first = inside
            tests += [] if tests and flow.is_endless(node) else [inside.test(node.test)]
        next_ = block(
            node.body, first.variables, Ending(self._jumped, lambda at: w.packed(self._state(None, at)))
        )
        state = [w.variable(name) for name in self._carried]
        state += [slot for exit_ in self._exits.values() for slot in exit_.saved.values()]
        state += [self._taken] if self._exits else []
        loop = w.loop(each, state, start, body.done(next_), w.fold("and", tests) if tests else None)
        w.let(w.unpacking([name() for name in state]), loop)
        return w.done(self._sequel(block, inside.variables, ending))

    def _sets_break_apart(self) -> bool:
        """Whether what follows a `break` is not just what follows the last round."""
        return bool(self._node.orelse) or flow.is_endless(self._node)

    def _jumped(self, jump: flow.Jump, at: Variables) -> syntax.Expression:
        exit_ = (
            None
            if isinstance(jump, ast.Continue)
            else self._exits[jump if isinstance(jump, ast.Return) else None]
        )
        return self._w.packed(self._state(exit_, at, self._reader.context.span(jump)))

    def _state(self, taken: _Exit | None, at: Variables, span: Span | None = None) -> list[Operand]:
        where, variable = span or self._w.span, self._reader.context.variable
        values: list[Operand] = [variable(name, where, at) for name in self._carried]
        for exit_ in self._exits.values():
            values += [
                variable(name, where, at) if exit_ is taken else syntax.Unset(where) for name in exit_.saved
            ]
        return [*values, taken.number if taken else 0] if self._exits else values

    def _sequel(self, block: Block, after: Variables, ending: Ending) -> syntax.Expression:
        w = self._w
        exits = [exit_ for key, exit_ in self._exits.items() if key or self._sets_break_apart()]
        if not flow.is_endless(self._node):
            exits.append(_Exit(0, [*self._node.orelse, *self._rest], {}))
        sequel: syntax.Expression | None = None
        for exit_ in reversed(exits):
            restoring = w.inner()
            for name, slot in exit_.saved.items():
                restoring.let(w.variable(name)(), slot)
            own = restoring.done(block(exit_.sequel, after.assign(exit_.saved), ending))
            sequel = w.choose(w("eq", self._taken, exit_.number), own, sequel) if sequel else own
        return sequel or syntax.Fail(w.span)
