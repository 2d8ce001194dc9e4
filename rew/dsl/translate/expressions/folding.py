"""Arithmetic on constants alone, done as Python does it, so that `2**64 - 1` needs no wider type."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from enum import Enum, IntFlag
from typing import Any

from rew.dsl.translate.context import Context

_DEEPEST = 8
_MOST_BITS = 1024

_OPERATORS: Mapping[type[ast.operator], Callable[[Any, Any], object]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
}  # fmt: skip


def folded(node: ast.expr, context: Context) -> int | float | None:
    """The value of a small expression of numbers. `None` for any other, and for one that would raise."""
    value = _value(node, context, _DEEPEST)
    return int(value) if isinstance(value, int) else value


def folded_integer(node: ast.expr, context: Context) -> int | None:
    return number if isinstance(number := folded(node, context), int) else None


def _value(node: ast.expr, context: Context, depth: int) -> int | float | None:
    """Members of enums stay as they are, since `~` of a flag sets only the bits that have names."""
    value: object = None
    match node:
        case ast.Constant():
            value = node.value
        case ast.Name() | ast.Attribute():
            value = context.peek(node)
        case ast.UnaryOp(op=ast.USub()) if depth:
            operand = _value(node.operand, context, depth - 1)
            value = None if operand is None else -operand
        case ast.UnaryOp(op=ast.Invert()) if depth:
            operand = _value(node.operand, context, depth - 1)
            value = ~operand if isinstance(operand, IntFlag) else None
        case ast.BinOp() if depth and type(node.op) in _OPERATORS:
            left, right = [_value(side, context, depth - 1) for side in (node.left, node.right)]
            if left is not None and right is not None:
                value = _applied(node.op, left, right)
    if isinstance(value, int) and isinstance(value, Enum):
        return value
    return value if isinstance(value, int | float) and type(value) in (int, float) else None


def _applied(operation: ast.operator, left: float, right: float) -> object:
    if isinstance(operation, ast.Pow | ast.LShift) and (right > _MOST_BITS or abs(left) > 2**_MOST_BITS):
        return None
    try:
        return _OPERATORS[type(operation)](left, right)
    except (ArithmeticError, TypeError, ValueError):
        return None
