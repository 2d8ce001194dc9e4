"""How control and values flow through Python statements."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rew.dsl.translate.patterns import captured
from rew.lang import limits


def branches(node: ast.If | ast.Match) -> list[Sequence[ast.stmt]]:
    """Each way through a statement, the empty one for a value that no `case` takes included."""
    if isinstance(node, ast.If):
        return [node.body, node.orelse]
    return [*(case.body for case in node.cases), *([] if ends_in_catch_all(node) else [[]])]


def ends_in_catch_all(node: ast.Match) -> bool:
    last = node.cases[-1]
    return isinstance(last.pattern, ast.MatchAs) and last.pattern.pattern is None and last.guard is None


def exits(statements: Sequence[ast.stmt]) -> int:
    """How many ways lead out at the bottom of a block: 0, 1, or 2 for any more."""
    ways = 1
    for node in statements:
        if isinstance(node, ast.Return | ast.Raise):
            return 0
        if isinstance(node, ast.If | ast.Match):
            ways = min(2, ways * sum([exits(branch) for branch in branches(node)]))
    return ways


def returns(node: ast.stmt) -> bool:
    return any(isinstance(part, ast.Return) for part in ast.walk(node))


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


def live(statements: Sequence[ast.stmt], after: frozenset[str]) -> frozenset[str]:
    """The names whose values a block may read, if those of `after` are read once it ends."""
    for node in reversed(statements):
        match node:
            case ast.Return() | ast.Raise():
                after = _read(node)
            case ast.If():
                after = _read(node.test) | live(node.body, after) | live(node.orelse, after)
            case ast.Match():
                cases = [(_read(c.guard) | live(c.body, after)) - captured(c.pattern) for c in node.cases]
                after = _read(node.subject).union(*cases, () if ends_in_catch_all(node) else after)
            case ast.AugAssign():
                after = after | _read(node) | captured(node)
            case ast.AnnAssign(value=None):
                pass
            case _:
                after = after - captured(node) | _read(node)
    return after


@lru_cache(maxsize=4 * limits.NESTING)  # Each statement is asked about for each join before it.
def _read(node: ast.AST | None) -> frozenset[str]:
    parts = ast.walk(node) if node else ()
    return frozenset(
        part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    )
