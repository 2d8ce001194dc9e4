"""Short ways to write the nodes that one form unfolds into."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rew.lang import program
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import Type


def use(variable: Variable, span: Span) -> Expression:
    return program.Use(variable.type, span, variable)


def binding(variable: Variable, span: Span) -> Pattern:
    return program.Binding(variable.type, span, variable, program.Wildcard(variable.type, span))


def any_of(patterns: Sequence[Pattern]) -> Pattern:
    first = patterns[0]
    return program.OrPattern(first.type, first.span, tuple(patterns)) if patterns[1:] else first


def match(subject: Expression, span: Span, *cases: tuple[Pattern, Expression]) -> Expression:
    clauses = tuple(program.Clause(pattern, None, body, None) for pattern, body in cases)
    return program.Match(clauses[0].body.type, span, subject, clauses)


def never(subject: Expression, type_: Type, span: Span) -> Expression:
    """What follows a subject that always fails."""
    return match(subject, span, (program.Wildcard(subject.type, span), program.Fail(type_, span)))


def with_values(
    values: Sequence[Expression], span: Span, body: Callable[[Callable[[int], Expression]], Expression]
) -> Expression:
    """Evaluates the values in order. The body may then mention each, by its index, at will."""
    variables = [v.variable if isinstance(v, program.Use) else Variable("", v.type) for v in values]
    whole = body(lambda index: use(variables[index], values[index].span))
    for variable, value in zip(variables[::-1], values[::-1], strict=True):
        whole = (
            whole if isinstance(value, program.Use) else match(value, span, (binding(variable, span), whole))
        )
    return whole
