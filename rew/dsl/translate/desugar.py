"""A function's `yield`, `pop`, `:=`, `map` and `key=f` rewritten in plainer Python."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from rew.dsl.translate.analysis.names import captured, root, updated

YIELDED = "yielded'"

_Node = TypeVar("_Node", bound=ast.AST)


def desugared(function: ast.FunctionDef, is_python: Callable[[str], bool]) -> ast.FunctionDef:
    """What is yielded is appended to a list, a `pop` or a `:=` is taken out of the expression around it, and
    a function that is passed to be called on each element is called there. `is_python` tells a built-in's
    name.

    The names that this brings in have a prime, so they are none of the user's.
    """
    parts = list(ast.walk(function))
    yields = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in parts)
    passes = any(_is_named_key(part, is_python) or _is_map(part, is_python) for part in parts)
    if not yields and not passes and not any(map(_changes, parts)):
        return function
    function = copy.deepcopy(function)
    _Passed(is_python).visit(function)
    if yields:
        _Yields().visit(function)
        target, empty, result = ast.Name(YIELDED, ast.Store()), ast.List([], ast.Load()), function.returns
        start = ast.AnnAssign(target, result, empty, 1) if result else ast.Assign([target], empty)
        body = [start, *function.body, ast.Return(_yielded())]
        function.body = [_placed(statement, result or function) for statement in body]
    _Changes().visit(function)
    return function


def is_pop(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "pop"


def _changes(node: ast.AST) -> bool:
    return is_pop(node) or isinstance(node, ast.NamedExpr)


def _is_map(node: ast.AST, is_python: Callable[[str], bool]) -> bool:
    match node:
        case ast.Call(ast.Name("map"), [ast.Name() | ast.Attribute() | ast.Lambda(), _], []):
            return is_python("map")
    return False


def _is_named_key(node: ast.AST, is_python: Callable[[str], bool]) -> bool:
    match node:
        case ast.Call(ast.Name("sorted" | "min" | "max" as name)) if is_python(name):
            pass
        case ast.Call(ast.Attribute(attr="sort")):
            pass
        case _:
            return False
    return any(o.arg == "key" and isinstance(o.value, ast.Name | ast.Attribute) for o in node.keywords)


class _Passed(ast.NodeTransformer):
    def __init__(self, is_python: Callable[[str], bool]) -> None:
        self._is_python = is_python

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        for option in node.keywords if _is_named_key(node, self._is_python) else ():
            if option.arg == "key":
                name, body = _applied(option.value)
                key = ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), body)
                option.value = _placed(key, option.value)
        if not _is_map(node, self._is_python):
            return node
        name, body = _applied(node.args[0])
        each = ast.comprehension(ast.Name(name, ast.Store()), node.args[1], [], 0)
        return _placed(ast.GeneratorExp(body, [each]), node)


def _applied(function: ast.expr) -> tuple[str, ast.expr]:
    """A variable, and what the function makes of it."""
    match function:
        case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), body):
            return name, body
    return "element'", _placed(ast.Call(function, [ast.Name("element'", ast.Load())], []), function)


class _Yields(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Yield(ast.expr() as value) | ast.YieldFrom(value):
                method = "append" if isinstance(node.value, ast.Yield) else "extend"
                call = ast.Call(ast.Attribute(_yielded(), method, ast.Load()), [value], [])
                return _placed(ast.Expr(call), node)
        return node

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        """Those who iterate never see the value."""
        ignored = [ast.Expr(node.value)] if node.value else []
        return [_placed(statement, node) for statement in (*ignored, ast.Return(_yielded()))]


class _Changes(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        hoisting = _Hoisting()
        match node:
            case ast.Expr(value) | ast.Assign([ast.Name()], value) if is_pop(value):
                pass
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)), arguments) as call):
                if owner not in captured(copy.copy(call)):  # As in `xs.append(xs.pop() + 1)`.
                    arguments[:] = map(hoisting.visit, arguments)
            case ast.Expr() | ast.Return() | ast.Assign() | ast.AnnAssign() | ast.AugAssign() if node.value:
                if isinstance(node, ast.AugAssign):
                    hoisting.visit(node.target)
                node.value = hoisting.visit(node.value)
            case ast.If():
                node.test = hoisting.visit(node.test)
            case ast.Match():
                node.subject = hoisting.visit(node.subject)
            case ast.For():
                node.iter = hoisting.visit(node.iter)
            case ast.While(test, body, []) if any(map(_changes, ast.walk(test))):
                going_on = ast.If(hoisting.visit(test), [ast.Pass()], [ast.Break()])
                node.test = _placed(ast.Constant(True), test)
                node.body = [*hoisting.before, _placed(going_on, test), *body]
                return node
        return [*hoisting.before, node] if isinstance(node, ast.stmt) and hoisting.before else node


@dataclass
class _Hoisting(ast.NodeTransformer):
    """Visits an expression in the order of evaluation. A `pop` or a `:=` stays if it may not run, or if to do
    it first would show."""

    before: list[ast.stmt] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)
    _has_called: bool = False
    _is_certain: bool = True

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self._read.add(node.id)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute) and is_pop(node) and self._is_certain:
            place = root(node.func.value)
            calls = sum(isinstance(part, ast.Call) for part in ast.walk(node)) > 1
            if (
                isinstance(place, ast.Name)
                and place.id not in self._read
                and not (calls and self._has_called)
            ):
                name = f"popped'{len(self.before) + 1}"
                self.before.append(_placed(ast.Assign([ast.Name(name, ast.Store())], node), node))
                return ast.copy_location(ast.Name(name, ast.Load()), node)
        self.generic_visit(node)
        self._has_called = True
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
        if not self._is_certain or updated(node) & self._read or (calls and self._has_called):
            return self._uncertain(node)
        own = _Hoisting(self.before, set(self._read), self._has_called)
        self.before.append(_placed(ast.Assign([node.target], own.visit(node.value)), node))
        return self.visit_Name(ast.copy_location(ast.Name(node.target.id, ast.Load()), node))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values[0] = self.visit(node.values[0])
        return self._uncertain(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test = self.visit(node.test)
        return self._uncertain(node)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        node.left, node.comparators[0] = self.visit(node.left), self.visit(node.comparators[0])
        return self._uncertain(node)

    def _uncertain(self, node: ast.expr) -> ast.expr:
        was_certain, self._is_certain = self._is_certain, False
        self.generic_visit(node)
        self._is_certain = was_certain
        return node

    visit_ListComp = visit_GeneratorExp = visit_Lambda = _uncertain


def _yielded() -> ast.Name:
    return ast.Name(YIELDED, ast.Load())


def _placed(node: _Node, at: ast.AST) -> _Node:
    """New parts take the place of `at`."""
    return node if hasattr(node, "lineno") else ast.fix_missing_locations(ast.copy_location(node, at))
