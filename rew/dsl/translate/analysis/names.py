"""The variables of a function that a piece of it reads and assigns."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache

from rew.lang import limits

CHANGING_METHODS = ("append", "extend", "insert", "pop", "remove", "clear", "reverse", "sort")


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, less the mentions of what a comprehension or a `lambda` binds for itself."""
    pending = [(node, frozenset[str]())]
    while pending:
        part, own = pending.pop()
        if isinstance(part, ast.Name) and part.id in own:
            continue
        yield part
        match part:
            case ast.ListComp(generators=clauses) | ast.GeneratorExp(generators=clauses):
                pending.append((clauses[0].iter, own))
                own = own.union(*[captured(clause.target) for clause in clauses])
                inside = [part.elt, *clauses[0].ifs, *clauses[1:]]
                pending += [(child, own) for child in inside]
            case ast.Lambda():
                pending.append((part.body, own.union(argument.arg for argument in part.args.args)))
            case _:
                pending += [(child, own) for child in ast.iter_child_nodes(part)]


@lru_cache(maxsize=4 * limits.NESTING)
def read(node: ast.AST | None) -> frozenset[str]:
    parts = in_scope(node) if node else ()
    return frozenset(p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Load))


@lru_cache(maxsize=4 * limits.NESTING)
def captured(node: ast.AST) -> frozenset[str]:
    """The names that a pattern, a target or a statement assigns."""
    names = set()
    for part in in_scope(node):
        match part:
            case (
                ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.Name(id=name, ctx=ast.Store())
            ):
                names.add(name)
    return frozenset(names - {"_"})


def updated(node: ast.AST) -> frozenset[str]:
    """The names that a statement assigns, and those whose lists it changes."""
    places = []
    for part in in_scope(node):
        match part:
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                places.append(part.value)
            case ast.Call(ast.Attribute(place, method)) if method in CHANGING_METHODS:
                places.append(place)
    return captured(node).union(name.id for name in map(root, places) if isinstance(name, ast.Name))


def root(place: ast.expr) -> ast.expr:
    """The `xs` of `xs[i][j]`."""
    while isinstance(place, ast.Subscript):
        place = place.value
    return place
