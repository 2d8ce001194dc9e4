"""Takes the expressions of a plan apart, and builds them with their constants folded."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from operator import is_
from typing import TypeAlias

from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Elements, Expr, Var

Read: TypeAlias = plan.Tag | plan.Load | plan.Address
OfArray: TypeAlias = plan.Length | plan.Element | plan.Rank | plan.First
_Compound: TypeAlias = plan.Op | plan.Select | OfArray
LARGEST_EXPRESSION = 96


def operands(expression: Expr) -> tuple[Expr, ...]:
    match expression:
        case plan.Op():
            return expression.operands
        case plan.Select():
            return expression.condition, expression.then, expression.otherwise
        case plan.Element():
            return expression.index, *positions(expression.array)
        case plan.Rank():
            return expression.key, *positions(expression.array)
        case plan.Length() | plan.First():
            return positions(expression.array)
        case _:
            return ()


def positions(array: Elements) -> tuple[Expr, ...]:
    """The expressions that say which elements these are."""
    match array:
        case plan.Slice(whole, start, count):
            return start, count, *positions(whole)
        case plan.Inner(whole, index):
            return index, *positions(whole)
    return ()


def repositioned(array: Elements, change: Callable[[Expr], Expr]) -> Elements:
    match array:
        case plan.Slice(whole, start, count):
            return plan.Slice(repositioned(whole, change), change(start), change(count))
        case plan.Inner(whole, index):
            return replace(array, array=repositioned(whole, change), index=change(index))
    return array


def outermost(array: Elements) -> plan.Handle | plan.Whole | plan.Static:
    return outermost(array.array) if isinstance(array, plan.Slice | plan.Inner) else array


def capacity(array: Elements) -> int | None:
    """The most elements that it can have."""
    return capacity(array.array) if isinstance(array, plan.Slice) else plan.array_type(array).capacity


def array_places(*arrays: Elements) -> list[plan.Place]:
    return [whole.place for array in arrays if isinstance(whole := outermost(array), plan.Whole)]


def subexpressions(*expressions: Expr) -> list[Expr]:
    """The expressions and all that they are made of, the outer ones first."""
    found = list(expressions)
    for expression in found:
        if isinstance(expression, _Compound):
            found += operands(expression)
    return found


def is_small(expression: Expr) -> bool:
    """Whether it may be written out again at another use. A large one is not read to its end."""
    found = [expression]
    for part in found:
        found += operands(part)
        if len(found) > LARGEST_EXPRESSION:
            return False
    return True


def reads_memory(expression: Expr) -> bool:
    return any(map(_reads, subexpressions(expression)))


def _reads(part: Expr) -> bool:
    if isinstance(part, plan.Length):
        return not isinstance(part.array, plan.Handle | plan.Static | plan.Slice)
    return isinstance(part, Read | OfArray)


def select(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if isinstance(condition, plan.Lit):
        return then if condition.value else otherwise
    if then == otherwise:
        return then
    if (then, otherwise) == (plan.TRUE, plan.FALSE):
        return condition
    if (then, otherwise) == (plan.FALSE, plan.TRUE):
        return negate(condition)
    return plan.Select(condition, then, otherwise)


def equals(left: Expr, right: Expr) -> Expr:
    if isinstance(left, plan.Lit) and isinstance(right, plan.Lit):
        return plan.TRUE if left.value == right.value else plan.FALSE
    return plan.Op("eq", plan.TRUE.type, (left, right))


def among(subject: Expr, values: Iterable[Expr]) -> Expr:
    """Whether it equals any of them, without a branch."""
    tests = (equals(subject, value) for value in values)
    return reduce(lambda one, other: plan.Op("bit_or", plan.TRUE.type, (one, other)), tests)


def negate(condition: Expr) -> Expr:
    match condition:
        case plan.Lit(value=value):
            return plan.FALSE if value else plan.TRUE
        case plan.Op("not", _, (inner,)):
            return inner
        case plan.Op("eq" | "ne" as operator, type_, parts):
            return plan.Op("ne" if operator == "eq" else "eq", type_, parts)
        case _:
            return plan.Op("not", condition.type, (condition,))


def substitute(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """The expression with some of its variables, tags or loads replaced."""
    if not isinstance(expression, _Compound):
        return expression if isinstance(expression, plan.Lit) else values.get(expression, expression)
    old = operands(expression)
    new = [substitute(operand, values) for operand in old]
    if all(map(is_, old, new)):
        return expression
    match expression:
        case plan.Op(operator, type_):
            if operator in ("eq", "not"):
                return equals(*new) if operator == "eq" else negate(*new)
            return plan.Op(operator, type_, tuple(new))
        case plan.Select():
            return select(*new)
    array = repositioned(expression.array, lambda position: substitute(position, values))
    if isinstance(expression, plan.Element):
        return replace(expression, array=array, index=new[0])
    if isinstance(expression, plan.Rank):
        return plan.Rank(array, new[0])
    return replace(expression, array=array)


def variables(expression: Expr) -> list[Var]:
    return [part for part in subexpressions(expression) if isinstance(part, Var)]
