"""What a function does with its variables: which a pointer may reach, and which are read after a run."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from rew.idioms.c.nodes import LOOPS, Declaration, Kind, Node
from rew.idioms.c.text import Text

_JUMPS = (Kind.GOTO, Kind.INDIRECT_GOTO, Kind.ASM)
_BREAKS = (Kind.BREAK, Kind.CONTINUE)


@dataclass(slots=True)
class _Effect:
    """What a piece of code may read before it writes it, and what it is sure to write."""

    reads: set[Declaration] = field(default_factory=set)
    writes: set[Declaration] = field(default_factory=set)
    may_leave: bool = False

    def then(self, other: _Effect, *, surely: bool = True) -> _Effect:
        self.reads |= other.reads - self.writes
        if surely and not self.may_leave:
            self.writes |= other.writes
        self.may_leave |= other.may_leave
        return self


class _Block:
    """The positions of the statements that read each variable, that write it, and that may leave."""

    def __init__(self, effects: Sequence[_Effect]) -> None:
        self._leaves = [at for at, effect in enumerate(effects) if effect.may_leave]
        self._reads, self._writes = (defaultdict[Declaration, list[int]](list) for _ in range(2))
        for at, effect in enumerate(effects):
            for variable in effect.reads:
                self._reads[variable].append(at)
            for variable in effect.writes:
                self._writes[variable].append(at)

    def next(self, variable: Declaration, after: Node) -> Iterator[float]:
        """The first of each of the three after a statement, or infinity."""
        for positions in self._reads[variable], self._writes[variable], self._leaves:
            index = bisect_right(positions, after.position)
            yield positions[index] if index < len(positions) else inf


class Flow:
    def __init__(self, text: Text, function: Node) -> None:
        self.text, self.unit, self.function = text, text.unit, function
        self.nodes = list(function.children[-1].walk())
        self._effects: dict[Node, _Effect] = {}
        self._blocks: dict[Node, _Block] = {}

    @cached_property
    def names(self) -> set[str]:
        """Those that the function declares."""
        nodes = (node for node in (*self.function.children, *self.nodes) if node.kind < Kind.TYPE_NAME)
        return {self.unit.declaration(node).name for node in nodes if node.kind != Kind.FUNCTION}

    @cached_property
    def targets(self) -> set[str]:
        """The labels that may be jumped to."""
        kind = Kind.LABEL if any(node.kind == Kind.ASM for node in self.nodes) else Kind.LABEL_NAME
        return {self.unit.spelling(node) for node in self.nodes if node.kind == kind}

    @cached_property
    def _is_unstructured(self) -> bool:
        """Whether control may come into the middle of a statement."""
        for node in self.nodes:
            if node.kind in _JUMPS:
                return True
            if node.kind in (Kind.CASE, Kind.DEFAULT):
                above = node.parent
                while above and above.kind in (Kind.CASE, Kind.DEFAULT):
                    above = above.parent
                if not (above and above.parent and Kind.SWITCH in (above.kind, above.parent.kind)):
                    return True
        return False

    @cached_property
    def _escaped(self) -> set[Declaration]:
        found = set()
        for node in self.nodes:
            if node.kind >= Kind.FIRST_ATTRIBUTE and node.parent and node.parent.kind == Kind.VARIABLE:
                found.add(self.unit.declaration(node.parent))  # It may be `cleanup`.
            elif node.kind == Kind.UNARY and self.unit.operator(node) == "&":
                operand = node.children[0].unwrapped()
                if operand.kind not in (Kind.SUBSCRIPT, Kind.MEMBER):
                    found |= self.named(operand)
        return found

    def named(self, node: Node) -> set[Declaration]:
        return {self.unit.declaration(part) for part in node.walk() if part.kind == Kind.NAME}

    def is_exposed(self, variable: Declaration) -> bool:
        return variable.has_address and (variable.is_static or variable in self._escaped)

    def is_live(self, variable: Declaration, after: Node) -> bool:
        if self.is_exposed(variable) or self._is_unstructured:
            return True
        may_leave, node = False, after
        while (above := node.parent) and above is not self.function:
            if above.kind == Kind.BLOCK:
                read, write, leave = self._block(above).next(variable, node)
                if write < read and write <= leave and not may_leave:
                    return False
                if read < inf:
                    return True
                may_leave |= leave < inf
            elif above.kind in LOOPS:
                if any(variable in self._effect(part).reads for part in above.children):
                    return True
            elif above.kind < Kind.ATTRIBUTED:  # A block inside an expression
                return True
            node = above
        return False

    def _block(self, node: Node) -> _Block:
        if node not in self._blocks:
            self._blocks[node] = _Block([*map(self._effect, node.children)])
        return self._blocks[node]

    def _effect(self, node: Node) -> _Effect:
        if node not in self._effects:
            is_statement = node.kind >= Kind.ATTRIBUTED
            self._effects[node] = self._of_statement(node) if is_statement else self._of_expression(node)
        return self._effects[node]

    def _of_statement(self, node: Node) -> _Effect:
        effect = _Effect(may_leave=node.kind in _BREAKS)
        if node.kind == Kind.SWITCH:
            return _Effect(self.named(node), may_leave=_may_leave(node))
        start = node.kind == Kind.FOR and (header := self.text.header(node)) and header[0]
        for child in node.children:
            surely = node.kind in (Kind.BLOCK, Kind.DECLARATION, Kind.ATTRIBUTED) or child is start
            effect.then(self._effect(child), surely=surely)
        if node.kind in (Kind.FOR, Kind.WHILE):
            effect.may_leave = any(self._effect(part).may_leave for part in node.children[:-1])
        return effect

    def _of_expression(self, node: Node) -> _Effect:
        if node.kind == Kind.VARIABLE:
            return _Effect(self.named(node), {self.unit.declaration(node)}, _may_leave(node))
        if node.kind == Kind.BINARY:
            left, right = node.children
            if self.unit.operator(node) == ",":
                return self._of_expression(left).then(self._of_expression(right))
            if self.unit.operator(node) == "=" and left.kind == Kind.NAME:
                return self._of_expression(right).then(_Effect(writes={self.unit.declaration(left)}))
        return _Effect(self.named(node), may_leave=_may_leave(node))


def _may_leave(node: Node) -> bool:
    return any(part.kind in _BREAKS for part in node.walk())
