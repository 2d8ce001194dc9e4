"""Calls that make, change or test the values of an `Adt` or a `NamedTuple`."""

from __future__ import annotations

import ast
import dataclasses
import inspect

from rew.dsl.definition_site import signature_of
from rew.dsl.translate.expressions.arguments import bound
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.patterns import instance_pattern
from rew.dsl.translate.types import classes
from rew.dsl.translate.types.classes import has_fields, is_adt
from rew.lang import syntax
from rew.lang.source import Span


def construct(reader: Reader, node: ast.Call, class_: type) -> syntax.Expression:
    context = reader.context
    span, name_span = context.span(node), context.span(node.func)
    if classes.is_only_a_type(class_):
        return context.error(f"`{class_.__name__}` is a type; call one of its constructors", name_span)
    if refusal := _runs_code(reader, class_, name_span):
        return refusal
    name, fields = context.registry.constructor(class_, name_span), classes.field_names(class_)
    return bound(
        reader,
        node,
        _signature(class_),
        lambda given: syntax.Construct(span, name, tuple([given[f] for f in fields])),
    )


def replaced(reader: Reader, node: ast.Call, value: ast.expr) -> syntax.Expression:
    """`dataclasses.replace`, and a named tuple's `_replace`."""
    context, whole, span = reader.context, reader.fact(value), reader.context.span(node)
    if any(keyword.arg is None for keyword in node.keywords):
        return reader.error("`**` arguments cannot be compiled", node)
    labels = tuple(syntax.Name(context.span(keyword), str(keyword.arg)) for keyword in node.keywords)
    for class_ in classes.constructors(whole.class_) if has_fields(whole.class_) else ():
        is_owner = {label.text for label in labels} <= {*classes.field_names(class_)}
        if is_owner and (refusal := _runs_code(reader, class_, span)):
            return refusal
    fields = [reader.passed(k.value, context.declared.field(whole, str(k.arg), span)) for k in node.keywords]
    return syntax.Update(span, reader.read(value), labels, tuple(fields)) if labels else reader.read(value)


def is_instance(reader: Reader, subject: ast.expr, among: ast.expr, span: Span) -> syntax.Expression:
    alternatives = []
    pending = [among]
    while pending:
        match node := pending.pop():
            case ast.Tuple(elts=[_, *_]):
                pending += reversed(node.elts)
            case ast.BinOp(op=ast.BitOr()):
                pending += (node.right, node.left)
            case _:
                if (found := reader.context.outer(node)) is None:
                    return syntax.Fail(span)
                if not has_fields(found.value):
                    hint = "write `x is not None`" if reader.fact(subject).optional else None
                    return reader.error("`isinstance` takes constructors here", node, hint)
                alternatives.append(instance_pattern(found.value, reader.context.span(node), reader.context))
    pattern = alternatives[0] if len(alternatives) == 1 else syntax.OrPattern(span, tuple(alternatives))
    yes = syntax.Clause(span, pattern, None, syntax.Constant(span, True))
    no = syntax.Clause(span, syntax.Wildcard(span), None, syntax.Constant(span, False), implied=True)
    return syntax.Match(span, "match", reader.read(subject), (yes, no))


def _runs_code(reader: Reader, class_: type, span: Span) -> syntax.Expression | None:
    if not (is_adt(class_) and class_._rew_runs_code):
        return None
    message = f"`{class_.__name__}` initializes itself in Python, which compiled code cannot run"
    return reader.context.error(message, span, "move that code into a `@rew.function` that builds it")


def _signature(constructor: type) -> inspect.Signature:
    """That of the class, with a value for each `default_factory`."""
    parameters = dict(signature_of(constructor).parameters)
    for field in dataclasses.fields(constructor) if dataclasses.is_dataclass(constructor) else ():
        if callable(field.default_factory):  # cloudpickle leaves a copy of `MISSING` in its place.
            made = field.default_factory()
            default = tuple(made) if isinstance(made, list) else made  # Nothing else can change this list.
            parameters[field.name] = parameters[field.name].replace(default=default)
    return inspect.Signature(list(parameters.values()))
