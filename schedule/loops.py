"""The loops over k that isl generates for an orbit, as plain values that outlive isl's objects."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

# The loops' one parameter: the bound on k, which is at least 1.
EXTENT = "n"


@dataclass(frozen=True, slots=True)
class Operation:
    """A binary operator of C, or `min`, `max` or `floord` (division that rounds down)."""

    operator: str
    left: Expression
    right: Expression


Expression: TypeAlias = int | str | Operation


@dataclass(frozen=True, slots=True)
class Run:
    """Instance `k` of the orbit's statement with this index."""

    statement: int
    k: Expression


@dataclass(frozen=True, slots=True)
class For:
    variable: str
    start: Expression
    condition: Expression
    step: int
    body: Loops


@dataclass(frozen=True, slots=True)
class If:
    condition: Expression
    then: Loops
    otherwise: Loops


Loops: TypeAlias = tuple[Run | For | If, ...]


def _truncated(a: int, b: int) -> int:
    return a // b if a >= 0 else -(-a // b)


# Each operator's precedence in C and its meaning. Calls have precedence 0, and divisors are positive.
_OPERATORS: Mapping[str, tuple[int, Callable[[int, int], int]]] = {
    "min": (0, min),
    "max": (0, max),
    "floord": (0, operator.floordiv),
    "||": (1, lambda a, b: a or b),
    "&&": (1, lambda a, b: a and b),
    "==": (2, operator.eq),
    "<": (2, operator.lt),
    "<=": (2, operator.le),
    ">": (2, operator.gt),
    ">=": (2, operator.ge),
    "+": (3, operator.add),
    "-": (3, operator.sub),
    "*": (4, operator.mul),
    "/": (4, _truncated),
    "%": (4, lambda a, b: a - b * _truncated(a, b)),
}


def printed(expression: Expression, prefix: str = "", within: int = 0) -> str:
    """The expression as C, with `prefix` before the names of the three functions."""
    match expression:
        case Operation("-", 0, negated):
            return f"-{printed(negated, prefix, 5)}" if within < 5 else f"(-{printed(negated, prefix, 5)})"
        case Operation(name, left, right):
            level = _OPERATORS[name][0]
            if level == 0:
                return f"{prefix}{name}({printed(left, prefix)}, {printed(right, prefix)})"
            # C compilers warn of && inside || without brackets, so logic is bracketed on both sides.
            text = f"{printed(left, prefix, max(level, 2))} {name} {printed(right, prefix, level + 1)}"
            return f"({text})" if level < within else text
        case _:
            return str(expression)


def printed_loops(loops: Loops, name: Callable[[int, str], str]) -> Iterator[str]:
    """The loops as indented lines for people. `name` prints the instance k of a statement."""
    for node in loops:
        match node:
            case Run(statement, k):
                yield name(statement, printed(k))
            case For(variable, start, condition, step, body):
                yield f"for ({variable} = {printed(start)}; {printed(condition)}; {variable} += {step})"
                yield from (f"  {line}" for line in printed_loops(body, name))
            case If(condition, then, otherwise):
                for heading, branch in (f"if ({printed(condition)})", then), ("else", otherwise):
                    if branch:
                        yield heading
                        yield from (f"  {line}" for line in printed_loops(branch, name))


def instances(loops: Loops, extent: int) -> Iterator[tuple[int, int]]:
    """Each (statement, k) in the order that the loops run them."""
    return _run(loops, {EXTENT: extent})


def _run(loops: Loops, values: Mapping[str, int]) -> Iterator[tuple[int, int]]:
    for node in loops:
        match node:
            case Run(statement, k):
                yield statement, _value(k, values)
            case For(variable, start, condition, step, body):
                inner = {**values, variable: _value(start, values)}
                while _value(condition, inner):
                    yield from _run(body, inner)
                    inner[variable] += step
            case If(condition, then, otherwise):
                yield from _run(then if _value(condition, values) else otherwise, values)


def _value(expression: Expression, values: Mapping[str, int]) -> int:
    match expression:
        case int():
            return expression
        case str():
            return values[expression]
        case Operation(name, left, right):
            return _OPERATORS[name][1](_value(left, values), _value(right, values))
