"""Patterns and matches, each checked for coverage."""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang import program, syntax
from rew.lang.check.elaborate.context import Context
from rew.lang.check.elaborate.coverage import Coverage, coverage
from rew.lang.check.elaborate.fields import instance_of
from rew.lang.check.scope import Local
from rew.lang.check.types.generics import TypeVariable
from rew.lang.numbers import fitted
from rew.lang.spelling import PythonSource, spelled
from rew.lang.types import BOOL, U8, Scalar, Type, Variant, present


def clauses(cx: Context, node: syntax.Match, type_: Type) -> program.Expression:
    subject = cx.expression(node.subject, cx.types.of(node.subject))
    made = [_clause(cx, clause, type_) for clause in node.clauses]
    covered = _coverage(made, exhaustive=node.keyword != "normalize")
    if covered is None:
        message = "these patterns are too intricate to check for missed cases and dead clauses"
        cx.warn(message, node.subject.span, "split the match into smaller ones")
    else:
        for index in covered.dead:
            if not node.clauses[index].implied:
                cx.warn("this clause can never match", made[index].pattern.span)
        if covered.missed:
            span = node.clauses[0].span if node.keyword == "let" else node.span
            guarded = any(clause.guard for clause in made)
            hint = "a clause with a guard is not counted as covering its case" if guarded else None
            cx.warn(f"this `{node.keyword}` misses a case: `{covered.missed}`", span, hint)
        needless = {index for index in covered.dead if node.clauses[index].implied}
        made = [clause for index, clause in enumerate(made) if index not in needless]
    if node.keyword == "normalize" and isinstance(subject, program.Use):
        return program.Normalize(type_, node.span, subject.variable, tuple(made))
    return program.Match(type_, node.span, subject, tuple(made))


def only_pattern(cx: Context, node: syntax.Pattern, keyword: str) -> program.Pattern:
    pattern = _pattern(cx, node)
    clause = program.Clause(pattern, None, program.Fail(BOOL, node.span), None)
    if (covered := _coverage([clause], exhaustive=True)) and covered.missed:
        cx.warn(f"this `{keyword}` misses a case: `{covered.missed}`", node.span)
    return pattern


def literal_value(literal: syntax.Constant, type_: Type) -> program.Number:
    if isinstance(literal.value, bool):
        return literal.value
    assert isinstance(type_, Scalar)
    value = float(literal.value) if isinstance(type_, TypeVariable) else fitted(literal.value, type_)
    assert value is not None
    return value


def _coverage(made: Sequence[program.Clause], *, exhaustive: bool) -> Coverage | None:
    """Python may have tested for `None` before, so a match need not."""
    pattern = made[0].pattern if made else None
    if pattern and isinstance(pattern.span.source, PythonSource) and isinstance(pattern.type, Variant):
        absent = [pattern.type.absent] if pattern.type.absent else []
        more = [program.Clause(instance_of(c, pattern.span), None, made[0].body, None) for c in absent]
        found = coverage([*made, *more], exhaustive=exhaustive)
        return found and Coverage(tuple(index for index in found.dead if index < len(made)), found.missed)
    return coverage(made, exhaustive=exhaustive)


def _clause(cx: Context, node: syntax.Clause, type_: Type) -> program.Clause:
    pattern, guard = _pattern(cx, node.pattern), cx.expression(node.guard) if node.guard else None
    return program.Clause(pattern, guard, cx.expression(node.body, type_), node.span)


def _pattern(cx: Context, node: syntax.Pattern) -> program.Pattern:
    type_, span = cx.types.of(node), node.span
    match node:
        case syntax.Wildcard():
            return program.Wildcard(type_, span)
        case syntax.Name():
            return program.Binding(type_, span, _bound(cx, node, type_), program.Wildcard(type_, span))
        case syntax.AsPattern():
            inner = _pattern(cx, node.pattern)
            return program.Binding(type_, span, _bound(cx, node.name, type_), inner)
        case syntax.OrPattern():
            return program.OrPattern(type_, span, _patterns(cx, node.alternatives))
        case syntax.Absent() if isinstance(type_, Variant) and type_.absent:
            return instance_of(type_.absent, span)
        case syntax.Absent():
            cx.error(f"a value of type `{spelled(type_, span)}` is never `None`", span)
            return program.Wildcard(type_, span)
    test = _test(cx, node, present(type_))
    if isinstance(type_, Variant) and type_.is_optional:
        return program.ConstructorPattern(type_, span, type_.constructors[1], (test,))
    return test


def _test(cx: Context, node: syntax.Pattern, type_: Type) -> program.Pattern:
    span = node.span
    match node:
        case syntax.Constant():
            return program.LiteralPattern(type_, span, literal_value(node, type_))
        case syntax.ConstructorPattern() if isinstance(type_, Variant):
            index, positions = cx.results.constructed[node]
            constructor = type_.constructors[index]
            written = dict(zip(positions, _patterns(cx, node.fields), strict=True))
            fields = (
                written.get(n) or program.Wildcard(f.type, span) for n, f in enumerate(constructor.fields)
            )
            return program.ConstructorPattern(type_, span, constructor, tuple(fields))
        case syntax.TuplePattern():
            return program.TuplePattern(type_, span, _patterns(cx, node.items))
        case syntax.Text():
            bytes_ = tuple(program.LiteralPattern(U8, span, byte) for byte in node.value)
            return program.ArrayPattern(type_, span, bytes_, None)
        case syntax.ArrayPattern():
            rest = _pattern(cx, node.rest) if node.rest else None
            return program.ArrayPattern(type_, span, _patterns(cx, node.items), rest)
    raise AssertionError(node)


def _patterns(cx: Context, nodes: Sequence[syntax.Pattern]) -> tuple[program.Pattern, ...]:
    return tuple([_pattern(cx, node) for node in nodes])


def _bound(cx: Context, name: syntax.Name, type_: Type) -> program.Variable:
    local = cx.results.meanings[name]
    assert isinstance(local, Local)
    variable = cx.bound(local)
    if variable.type is not type_ and variable.type != type_:
        here, before = spelled(type_, name.span), spelled(variable.type, name.span)
        message = f"`{name.text}` has type `{here}` here, but `{before}` before `|`"
        cx.error(message, name.span, "give each a clause of its own")
    return variable
