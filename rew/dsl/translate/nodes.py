"""Short ways to write the syntax that one Python construct unfolds into."""

from __future__ import annotations

from functools import reduce
from typing import Literal, TypeAlias

from rew.lang import program, syntax
from rew.lang.source import Span

Operator: TypeAlias = program.Operator | Literal["and", "or", "real"]


def let(pattern: syntax.Pattern, value: syntax.Expression, body: syntax.Expression) -> syntax.Expression:
    return syntax.Match(pattern.span, "let", value, (syntax.Clause(pattern.span, pattern, None, body),))


def apply(span: Span, operator: Operator, symbol: str, *operands: syntax.Expression) -> syntax.Expression:
    return syntax.Operation(span, operator, symbol, operands)


def fold(span: Span, operator: Operator, symbol: str, operands: list[syntax.Expression]) -> syntax.Expression:
    return reduce(lambda left, right: apply(span, operator, symbol, left, right), operands)


def real(value: syntax.Expression, symbol: str) -> syntax.Expression:
    return apply(value.span, "real", symbol, value)
