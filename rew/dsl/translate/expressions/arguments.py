"""The arguments of a call of a function or a constructor: keywords, defaults and lambdas."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping

from rew.dsl.definition import Definition, definition_of
from rew.dsl.translate.analysis.facts import UNKNOWN, Fact, Function
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.types.annotations import REFUSED
from rew.lang import syntax
from rew.lang.diagnostics import counted
from rew.lang.source import Span


def bound(
    reader: Reader,
    node: ast.Call,
    signature: inspect.Signature,
    build: Callable[[Mapping[str, syntax.Expression]], syntax.Expression],
) -> syntax.Expression:
    """A call with its keywords in their places and its defaults filled in."""
    w, declared = reader.context.writer(node), reader.context.wanted.get(node, {})
    if any(keyword.arg is None for keyword in node.keywords):
        return reader.error("`**` arguments cannot be compiled", node)
    written = [*node.args, *(keyword.value for keyword in node.keywords)]
    keywords = {str(keyword.arg): len(node.args) + index for index, keyword in enumerate(node.keywords)}
    try:
        places: Mapping[str, int] = signature.bind(*range(len(node.args)), **keywords).arguments
    except TypeError as error:
        return reader.error(f"in this call of `{ast.unparse(node.func)}`: {error}", node)
    if not all(isinstance(place, int) for place in places.values()):
        return syntax.Fail(w.span)  # The callee takes `*args`, and is refused for that.
    # Python evaluates arguments as they are written, so name them first if their order changes.
    keyword_only = any(p.kind is p.KEYWORD_ONLY for p in signature.parameters.values())
    is_reordered = keyword_only or list(places.values()) != sorted(places.values())
    given = {}
    for name in sorted(places, key=places.__getitem__):
        value = _argument(reader, written[places[name]], declared.get(name, UNKNOWN))
        given[name] = w.shared(value)() if is_reordered and not isinstance(value, syntax.Lambda) else value
    arguments = {
        name: given.get(name) or _outer(reader, parameter.default, w.span, declared.get(name, UNKNOWN))
        for name, parameter in signature.parameters.items()
    }
    return w.done(build(arguments))


def function_name(reader: Reader, definition: Definition, span: Span) -> syntax.Name:
    context = reader.context
    name = context.registry.function(definition, span)
    if name.text in reader.variables.assigned and (
        definition.kind == "extern" or name.text in context.passed
    ):
        context.error(f"`{span.text}` has the name of the variable `{name.text}`; rename that", span)
    return name


def _argument(reader: Reader, node: ast.expr, declared: Fact) -> syntax.Expression:
    context, span = reader.context, reader.context.span(node)
    if declared.class_ is Function and (function := context.lambdas.get(node)):
        return _lambda(reader, function, declared)
    if context.is_local(node) or reader.fact(node).is_sequence:
        return reader.passed(node, declared)
    found = context.outer(node)
    return _outer(reader, found.value, span, declared) if found else syntax.Name(span, REFUSED)


def _lambda(reader: Reader, node: ast.Lambda, declared: Fact) -> syntax.Expression:
    w, listed = reader.context.writer(node), node.args
    names = [parameter.arg for parameter in listed.args]
    if listed.defaults or listed.posonlyargs or listed.kwonlyargs or listed.vararg or listed.kwarg:
        reader.error("a `lambda` has only plain parameters here", node, "it can read the variables around it")
        return syntax.Name(w.span, REFUSED)
    if len(names) != len(declared.arguments):
        reader.error(f"this `lambda` should take {counted(len(declared.arguments), 'parameter')}", node)
        return syntax.Name(w.span, REFUSED)
    patterns = tuple(syntax.Wildcard(w.span) if name == "_" else syntax.Name(w.span, name) for name in names)
    body = reader.assigning(names).passed(node.body, declared.parts[0])
    return syntax.Lambda(
        w.span, patterns[0] if len(names) == 1 else syntax.TuplePattern(w.span, patterns), body
    )


def _outer(reader: Reader, value: object, span: Span, declared: Fact) -> syntax.Expression:
    definition = definition_of(value)
    return (
        function_name(reader, definition, span)
        if definition
        else reader.context.constant(value, span, declared)
    )
