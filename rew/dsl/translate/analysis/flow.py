"""How control and values flow through Python statements."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from rew.dsl.translate.analysis.names import captured, read

Jump: TypeAlias = ast.Return | ast.Break | ast.Continue


def branches(node: ast.If | ast.Match) -> list[Sequence[ast.stmt]]:
    """Each way through a statement, the empty one for a value that no `case` takes included."""
    if isinstance(node, ast.If):
        return [node.body, node.orelse]
    return [*(case.body for case in node.cases), *([] if ends_in_catch_all(node) else [[]])]


def ends_in_catch_all(node: ast.Match) -> bool:
    last = node.cases[-1]
    return isinstance(last.pattern, ast.MatchAs) and last.pattern.pattern is None and last.guard is None


def is_endless(node: ast.For | ast.While) -> bool:
    return isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value is True


def exits(statements: Sequence[ast.stmt]) -> int:
    """How many ways lead out at the bottom of a block: 0, 1, or 2 for any more."""
    ways = 1
    for node in statements:
        if isinstance(node, Jump | ast.Raise):
            return 0
        if isinstance(node, ast.For | ast.While):
            breaks = any(isinstance(jump, ast.Break) for jump in jumps(node.body))
            ends = 0 if is_endless(node) else exits(node.orelse)
            ways = min(2, ways * (ends + breaks if node.orelse else ends or breaks))
        if isinstance(node, ast.If | ast.Match):
            ways = min(2, ways * sum([exits(branch) for branch in branches(node)]))
    return ways


def jumps(statements: Sequence[ast.stmt]) -> Iterator[Jump]:
    """The statements that may be reached in a block and leave it."""
    for node in statements:
        if isinstance(node, Jump):
            yield node
        elif isinstance(node, ast.If | ast.Match):
            for branch in branches(node):
                yield from jumps(branch)
        elif isinstance(node, ast.For | ast.While):
            yield from (jump for jump in jumps(node.body) if isinstance(jump, ast.Return))
            yield from () if is_endless(node) else jumps(node.orelse)
        if not exits([node]):
            return


def assigned_values(node: ast.stmt) -> Iterator[ast.expr | None]:
    """The expressions that a statement may give to a variable whole."""
    pending: list[ast.expr | None] = []
    for part in ast.walk(node):
        if isinstance(part, ast.Assign | ast.AnnAssign):
            pending.append(part.value)
        elif isinstance(part, ast.Match):
            named = any(isinstance(case.pattern, ast.MatchAs) and case.pattern.name for case in part.cases)
            pending += [part.subject] * named
    for value in pending:
        if isinstance(value, ast.IfExp):
            pending += (value.body, value.orelse)
        else:
            yield value


class Liveness:
    """The names whose values may be read `after` each statement, and at the `heads` of loops."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self.after: dict[ast.stmt, frozenset[str]] = {}
        self.heads: dict[ast.stmt, frozenset[str]] = {}
        self._loops: list[ast.stmt] = []
        self._before(function.body, frozenset())

    def _before(self, statements: Sequence[ast.stmt], live: frozenset[str]) -> frozenset[str]:
        for node in reversed(statements):
            self.after[node] = live
            match node:
                case ast.Return() | ast.Raise():
                    live = read(node)
                case ast.Break():
                    live = self.after[self._loops[-1]]
                case ast.Continue():
                    live = self.heads[self._loops[-1]]
                case ast.If():
                    live = read(node.test) | self._before(node.body, live) | self._before(node.orelse, live)
                case ast.Match():
                    cases = [
                        (read(c.guard) | self._before(c.body, live)) - captured(c.pattern) for c in node.cases
                    ]
                    live = read(node.subject).union(*cases, () if ends_in_catch_all(node) else live)
                case ast.For():
                    live = self._loop(node, read(node.target), captured(node.target)) | read(node.iter)
                case ast.While():
                    live = self._loop(node, read(node.test), frozenset())
                case ast.AugAssign():
                    live = live | read(node) | captured(node)
                case ast.AnnAssign(value=None):
                    pass
                case _:
                    live = live - captured(node) | read(node)
        return live

    def _loop(
        self, node: ast.For | ast.While, tested: frozenset[str], bound: frozenset[str]
    ) -> frozenset[str]:
        ended = self._before(node.orelse, self.after[node])
        head = self.heads.get(node, tested) | (frozenset() if is_endless(node) else ended)
        self._loops.append(node)
        while True:
            self.heads[node] = head
            head |= self._before(node.body, head) - bound
            if head == self.heads[node]:
                self._loops.pop()
                return head
