"""The patterns of Python's `case`, and the targets of its assignments, to patterns."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum

from numpy import ndarray

from rew.dsl.translate.analysis.names import captured
from rew.dsl.translate.context import Context, Outer
from rew.dsl.translate.sequences.classes import check_operands
from rew.dsl.translate.types.annotations import REFUSED
from rew.dsl.translate.types.classes import constructors, field_names, has_fields, is_only_a_type
from rew.lang import syntax
from rew.lang.diagnostics import Diagnostic, counted, did_you_mean
from rew.lang.source import Span
from rew.python.adt import is_named_tuple


def pattern(node: ast.pattern, context: Context) -> syntax.Pattern:
    span = context.span(node)
    match node:
        case ast.MatchAs(pattern=inner, name=str(name)):
            variable = syntax.Name(span, name)
            return syntax.AsPattern(span, pattern(inner, context), variable) if inner else variable
        case ast.MatchAs():
            return syntax.Wildcard(span)
        case ast.MatchOr():
            return syntax.OrPattern(span, tuple([pattern(side, context) for side in node.patterns]))
        case ast.MatchSequence() if context.fact(node).is_array:
            return _array_pattern(node, context)
        case ast.MatchSequence(items) if is_named_tuple(class_ := context.fact(node).class_):
            record = context.registry.constructor(class_, span)
            return syntax.ConstructorPattern(span, record, tuple([pattern(item, context) for item in items]))
        case ast.MatchSequence(patterns=[_, _, *_] as items) if ast.MatchStar not in map(type, items):
            return syntax.TuplePattern(span, tuple([pattern(item, context) for item in node.patterns]))
        case ast.MatchSingleton(value):
            return syntax.Absent(span) if value is None else syntax.Constant(span, value)
        case ast.MatchValue(value):
            found = (
                context.outer(value) if isinstance(value, ast.Attribute) else Outer(ast.literal_eval(value))
            )
            if found is None:
                return _refused(node, context)
            check_operands("case", context.fact(node), context.fact(value), span, context)
            return _of_constant(context.constant(found.value, span, context.fact(node)))
        case ast.MatchClass():
            return _class_pattern(node, context)
    hint = "the patterns are constructors, tuples, lists, numbers, strings, names, `as` and `|`"
    context.error("this pattern cannot be compiled", span, hint)
    return _refused(node, context)


def target(node: ast.expr, context: Context) -> syntax.Pattern:
    """The left side of an assignment."""
    span = context.span(node)
    match node:
        case ast.Name(id="_"):
            return syntax.Wildcard(span)
        case ast.Name():
            return syntax.Name(span, node.id)
        case ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_]):
            return syntax.TuplePattern(span, tuple([target(item, context) for item in node.elts]))
    hint = "values are immutable: build a new one, and the compiler will update it in place"
    context.error("only a name, or a tuple of names, can be assigned here", span, hint)
    return _refused(node, context)


def instance_pattern(class_: type, span: Span, context: Context) -> syntax.Pattern:
    """The pattern for every value of a class."""
    return _constructor_pattern(class_, {}, span, context)


def with_python_case(said: Diagnostic, classes: Mapping[str, type | Enum]) -> Diagnostic:
    """The checker's warning of a missed case, with that case as a Python pattern."""

    def spelled(word: re.Match[str]) -> str:
        made = classes.get(word[0])
        if isinstance(made, Enum):
            return f"{type(made).__name__}.{made.name}"
        return f"{word[0]}()" if made else word[0].capitalize()

    _, found, case = said.message.partition("` misses a case: ")
    case = re.sub(r"\b(?:[A-Z]\w*|true|false)\b(?!\()", spelled, case)
    case = case if "Some" in classes else re.sub(r"\bSome\(", "(", case)
    return replace(said, message=f"this `match{found}{case}") if found else said


def _array_pattern(node: ast.MatchSequence, context: Context) -> syntax.Pattern:
    span, fact, items = context.span(node), context.fact(node), list(node.patterns)
    star = items.pop() if items and isinstance(items[-1], ast.MatchStar) else None
    if fact.class_ in (str, bytes, ndarray):
        hint = "match `list(...)` of it"
        context.error(f"in Python, no sequence pattern matches a `{fact.class_name}`", span, hint)
    elif any(isinstance(item, ast.MatchStar) for item in items):
        context.error("a `*` can only end a pattern", span, "take the last elements by index, as in `xs[-1]`")
    else:
        rest = None
        if isinstance(star, ast.MatchStar):
            rest = syntax.Name(context.span(star), star.name) if star.name else syntax.Wildcard(span)
        return syntax.ArrayPattern(span, tuple([pattern(item, context) for item in items]), rest)
    return _refused(node, context)


def _class_pattern(node: ast.MatchClass, context: Context) -> syntax.Pattern:
    span, found = context.span(node), context.outer(node.cls)
    if found is None:
        return _refused(node, context)
    class_ = found.value
    if not has_fields(class_):
        context.error(f"`{ast.unparse(node.cls)}` is not a constructor of an Adt", context.span(node.cls))
        return _refused(node, context)
    names, positional = field_names(class_), getattr(class_, "__match_args__", ())
    if len(node.patterns) > len(positional):
        has = counted(len(positional), "field" if len(positional) == len(names) else "positional field")
        context.error(f"`{class_.__name__}` has {has}, not {len(node.patterns)}", span)
        return _refused(node, context)
    fields: dict[str, ast.pattern] = {}
    attributes = [*positional[: len(node.patterns)], *node.kwd_attrs]
    for name, field in zip(attributes, [*node.patterns, *node.kwd_patterns], strict=True):
        if name not in names:
            context.error(f"`{class_.__name__}` has no field `{name}`", span, did_you_mean(name, names))
        elif name in fields:
            context.error(f"field `{name}` is matched twice", span)
        else:
            fields[name] = field
            continue
        return _refused(node, context)
    return _constructor_pattern(class_, fields, span, context)


def _constructor_pattern(
    class_: type, fields: dict[str, ast.pattern], span: Span, context: Context
) -> syntax.Pattern:
    if is_only_a_type(class_):
        every = tuple([instance_pattern(each, span, context) for each in constructors(class_)])
        return (
            syntax.OrPattern(span, every) if len(every) > 1 else every[0] if every else syntax.Wildcard(span)
        )
    parts = [
        pattern(fields[n], context) if n in fields else syntax.Wildcard(span) for n in field_names(class_)
    ]
    return syntax.ConstructorPattern(span, context.registry.constructor(class_, span), tuple(parts))


def _of_constant(value: syntax.Expression) -> syntax.Pattern:
    match value:
        case syntax.Constant() | syntax.Text() | syntax.Absent():
            return value
        case syntax.Annotated():
            return _of_constant(value.value)
        case syntax.Construct():
            return syntax.ConstructorPattern(value.span, value.name, tuple(map(_of_constant, value.fields)))
        case syntax.Tuple():
            return syntax.TuplePattern(value.span, tuple(map(_of_constant, value.items)))
        case syntax.ArrayOf():
            return syntax.ArrayPattern(value.span, tuple(map(_of_constant, value.items)))
        case _:
            return syntax.ConstructorPattern(value.span, syntax.Name(value.span, REFUSED), ())


def _refused(node: ast.pattern | ast.expr, context: Context) -> syntax.Pattern:
    """A stand-in that binds the same names, so that the one error draws no others."""
    span = context.span(node)
    names = tuple(syntax.Name(span, name) for name in sorted(captured(node)))
    return syntax.ConstructorPattern(span, syntax.Name(span, REFUSED), names)
