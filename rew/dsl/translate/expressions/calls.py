"""Calls: of the program's functions and constructors, of methods, and of what Python and NumPy bring."""

from __future__ import annotations

import ast
import typing
from contextlib import suppress
from itertools import chain, repeat

from numpy import ndarray

from rew.dsl.definition import definition_of
from rew.dsl.definition_site import signature_of
from rew.dsl.translate.analysis.facts import UNKNOWN
from rew.dsl.translate.analysis.names import CHANGING_METHODS
from rew.dsl.translate.context import replaced_value
from rew.dsl.translate.expressions import records
from rew.dsl.translate.expressions.arguments import bound, function_name
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library import numeric
from rew.dsl.translate.library.known import CALLABLE, NEW_ARRAYS, known_name
from rew.dsl.translate.library.routine_calls import as_integer, as_text, of_routine
from rew.dsl.translate.library.routines import ROUTINES
from rew.dsl.translate.sequences.functions import of_sequence
from rew.dsl.translate.sequences.iteration import iterator_name
from rew.dsl.translate.sequences.ndarrays import new_array
from rew.dsl.translate.sequences.operators import first_index, occurrences
from rew.dsl.translate.sequences.text import text_method
from rew.dsl.translate.types.annotations import scalar_name
from rew.dsl.translate.types.classes import has_fields
from rew.lang import syntax

_POP = "give it a statement of its own: `item = xs.pop()`"
_METHODS = {
    "list": (*CHANGING_METHODS, "copy", "count", "index"),
    "tuple": ("count", "index"),
    "Sequence": ("count", "index"),
    "ndarray": ("copy",),
    "bytes": ("decode", "startswith", "endswith"),
    "str": (
        "encode",
        "startswith",
        "endswith",
        *sorted({n[4:] for n, _ in ROUTINES if n.startswith("str.")}),
    ),
}


def call(reader: Reader, node: ast.Call) -> syntax.Expression:
    context = reader.context
    span, name_span = context.span(node), context.span(node.func)
    if isinstance(node.func, ast.Attribute) and reader.fact(node.func.value).is_sequence:
        return _method(reader, node, node.func)
    if isinstance(node.func, ast.Attribute) and reader.fact(node.func.value).class_ is int and not node.args:
        w = context.writer(node, node.func.attr)
        if counted := numeric.of_bits(reader, w, node.func.value, node.func.attr):
            return counted
    if (value := replaced_value(node, context)) is not None:
        return records.replaced(reader, node, value)
    if context.is_local(function := context.callee(node)):
        if isinstance(node.func, ast.Name) and node.func.id in context.passed and not node.keywords:
            name = syntax.Name(name_span, node.func.id)
            wanted = chain(reader.fact(node.func).arguments, repeat(UNKNOWN))
            return syntax.Call(
                span, name, tuple([reader.passed(*pair) for pair in zip(node.args, wanted, strict=False)])
            )
        if isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Call):
            errors = len(context.registry.report)
            reader.read(node.func.value)
            if len(context.registry.report) > errors:
                return syntax.Fail(span)
        return context.error(f"`{name_span.text}` cannot be called in compiled code", name_span, CALLABLE)
    if (found := context.outer(function)) is None:
        return syntax.Fail(span)
    callee = found.value
    if definition := definition_of(callee):
        name, signature = function_name(reader, definition, name_span), signature_of(definition.function)
        return bound(reader, node, signature, lambda given: syntax.Call(span, name, tuple(given.values())))
    if has_fields(callee):
        return records.construct(reader, node, callee)
    if iterator_name(reader, node):
        hint = f"loop over it, or write `list({name_span.text}(...))`"
        return context.error(f"the result of `{name_span.text}` cannot be a value", span, hint)
    if built := _built_in(reader, node, callee):
        return built
    wraps = definition_of(getattr(callee, "__wrapped__", None))
    hint = "another decorator has wrapped it, and compiled code cannot run that" if wraps else CALLABLE
    return context.error(f"this call of `{name_span.text}` cannot be compiled", name_span, hint)


def _built_in(reader: Reader, node: ast.Call, callee: object) -> syntax.Expression | None:
    w = reader.context.writer(node, getattr(callee, "__name__", ""))
    if name := known_name(callee):
        if name in NEW_ARRAYS:
            return new_array(reader, w, node, name)
        if name == "str" and len(node.args) == 1 and not node.keywords:
            return as_text(reader, node.args[0])
        return (
            of_sequence(reader, w, node, name)
            or of_routine(reader, w, name, node.args, node.keywords)
            or numeric.of_numbers(reader, w, node, name)
        )
    match node.args if not node.keywords else None:
        case [subject, classes] if callee is isinstance:
            return records.is_instance(reader, subject, classes, w.span)
        case [_, value] if callee is typing.cast:
            return reader.read(value)
        case [value] if isinstance(callee, typing.NewType):
            return reader.read(value)
        case [ast.Constant(value=str(text))] if callee is float:
            with suppress(ValueError):
                return reader.context.constant(float(text), w.span)
        case [value] if callee is bool and (reader.fact(value).is_array or reader.fact(value).optional):
            return reader.test(value)
        case [value] if callee is int and reader.fact(value).class_ is str:
            return as_integer(reader, w, value)
        case [value] if (type_ := scalar_name(callee)) and type_ != "ptr":
            return w.convert(type_, reader.read(value))
    return None


def _method(reader: Reader, node: ast.Call, method: ast.Attribute) -> syntax.Expression:
    name, fact = method.attr, reader.fact(method.value)
    if fact.class_ is list and name == "pop":
        return reader.error("this `pop` may not run, or comes after another use of its list", node, _POP)
    if fact.class_ is list and name in CHANGING_METHODS:
        return reader.error(f"`{name}` gives no value", node, "call it as a statement")
    w, owner = reader.context.writer(node, name), method.value
    if name in _METHODS[fact.class_name] and not node.keywords:
        match name, node.args:
            case "copy", []:
                return reader.read(owner)
            case "count", [item]:
                return w.done(occurrences(reader, w, w.kept(reader.array(owner)), fact, item))
            case "index", [item]:
                return w.done(first_index(reader, w, w.kept(reader.array(owner)), fact, item))
        routine = of_routine(reader, w, f"{fact.class_name}.{name}", [owner, *node.args])
        if built := routine or text_method(reader, w, node, owner, name):
            return built
    hint = f"the methods of a `{fact.class_name}` that compile are {', '.join(_METHODS[fact.class_name])}"
    if fact.class_ is ndarray:
        hint = "loop over the elements, or use Python's `sum`, `min` and `max`"
    return reader.error(f"this call of `{name}` cannot be compiled", method, hint)
