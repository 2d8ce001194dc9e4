"""Calls: of the program's functions and constructors, of methods, and of what Python and NumPy bring."""

from __future__ import annotations

import ast
import inspect
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields

from numpy import ndarray

from rew.dsl.definition import Definition, definition_of
from rew.dsl.definition_site import signature_of
from rew.dsl.translate.analysis.facts import UNKNOWN, Fact
from rew.dsl.translate.analysis.names import CHANGING_METHODS
from rew.dsl.translate.annotations import REFUSED, scalar_name
from rew.dsl.translate.library import numeric
from rew.dsl.translate.library.known import CALLABLE, NEW_ARRAYS, known_name
from rew.dsl.translate.library.routine_calls import as_text, of_routine
from rew.dsl.translate.patterns import instance_pattern
from rew.dsl.translate.reader import Reader
from rew.dsl.translate.registry import is_adt
from rew.dsl.translate.sequences.functions import of_sequence
from rew.dsl.translate.sequences.iteration import iterator_name
from rew.dsl.translate.sequences.ndarrays import new_array
from rew.dsl.translate.sequences.operators import first_index, occurrences
from rew.dsl.translate.sequences.text import text_method
from rew.lang import syntax
from rew.lang.source import Span
from rew.python.adt import Adt

_POP = "give it a statement of its own: `item = xs.pop()`"
_METHODS = {
    "list": (*CHANGING_METHODS, "copy", "count", "index"),
    "tuple": ("count", "index"),
    "Sequence": ("count", "index"),
    "ndarray": ("copy",),
    "bytes": ("decode", "startswith", "endswith"),
    "str": ("encode", "startswith", "endswith", "find", "isspace", "join", "replace", "split", "strip"),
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
    if context.is_local(node.func):
        if isinstance(node.func, ast.Name) and node.func.id in context.passed and not node.keywords:
            name = syntax.Name(name_span, node.func.id)
            return syntax.Call(span, name, tuple([reader.read(argument) for argument in node.args]))
        if isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Call):
            errors = len(context.registry.report)
            reader.read(node.func.value)
            if len(context.registry.report) > errors:
                return syntax.Fail(span)
        return context.error(f"`{name_span.text}` cannot be called in compiled code", name_span, CALLABLE)
    if (found := context.outer(node.func)) is None:
        return syntax.Fail(span)
    callee = found.value
    if definition := definition_of(callee):
        name = _function_name(reader, definition, name_span)
        signature, declared = signature_of(definition.function), context.signature(definition, node)
        return _bound(
            reader, node, signature, declared, lambda given: syntax.Call(span, name, tuple(given.values()))
        )
    if is_adt(callee):
        return _construct(reader, node, callee)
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
            return _isinstance(reader, subject, classes, w.span)
        case [_, value] if callee is typing.cast:
            return reader.read(value)
        case [value] if isinstance(callee, typing.NewType):
            return reader.read(value)
        case [ast.Constant(value=str(text))] if callee is float:
            with suppress(ValueError):
                return reader.context.constant(float(text), w.span)
        case [value] if callee is bool and reader.fact(value).is_array:
            return reader.test(value)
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


def _construct(reader: Reader, node: ast.Call, class_: type[Adt]) -> syntax.Expression:
    context = reader.context
    span, name_span = context.span(node), context.span(node.func)
    if class_ is class_._rew_type and not class_._rew_fields:
        return context.error(f"`{class_.__name__}` is a type; call one of its constructors", name_span)
    if class_._rew_runs_code:
        message = f"`{class_.__name__}` initializes itself in Python, which compiled code cannot run"
        return context.error(message, name_span, "move that code into a `@rew.function` that builds it")
    name = context.registry.constructor(class_, name_span)
    return _bound(
        reader,
        node,
        _signature(class_),
        context.fields(class_, node),
        lambda given: syntax.Construct(span, name, tuple([given[field] for field in class_._rew_fields])),
    )


def _function_name(reader: Reader, definition: Definition, span: Span) -> syntax.Name:
    context = reader.context
    name = context.registry.function(definition, span)
    if name.text in reader.variables.assigned and (
        definition.kind == "extern" or name.text in context.passed
    ):
        context.error(f"`{span.text}` has the name of the variable `{name.text}`; rename that", span)
    return name


def _bound(
    reader: Reader,
    node: ast.Call,
    signature: inspect.Signature,
    declared: Mapping[str, Fact],
    build: Callable[[Mapping[str, syntax.Expression]], syntax.Expression],
) -> syntax.Expression:
    """A call with its keywords in their places and its defaults filled in."""
    w = reader.context.writer(node)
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
        given[name] = w.shared(value)() if is_reordered else value
    arguments = {
        name: given.get(name) or _outer(reader, parameter.default, w.span, declared.get(name, UNKNOWN))
        for name, parameter in signature.parameters.items()
    }
    return w.done(build(arguments))


def _argument(reader: Reader, node: ast.expr, declared: Fact) -> syntax.Expression:
    context, span = reader.context, reader.context.span(node)
    if isinstance(node, ast.Lambda):
        hint = "pass a function parameter, or a function marked @rew.extern"
        context.error("a `lambda` cannot be compiled", span, hint)
        return syntax.Name(span, REFUSED)
    if context.is_local(node) or reader.fact(node).is_sequence:
        return reader.passed(node, declared)
    found = context.outer(node)
    return _outer(reader, found.value, span, declared) if found else syntax.Name(span, REFUSED)


def _outer(reader: Reader, value: object, span: Span, declared: Fact) -> syntax.Expression:
    definition = definition_of(value)
    return (
        _function_name(reader, definition, span)
        if definition
        else reader.context.constant(value, span, declared)
    )


def _isinstance(reader: Reader, subject: ast.expr, classes: ast.expr, span: Span) -> syntax.Expression:
    alternatives = []
    pending = [classes]
    while pending:
        match node := pending.pop():
            case ast.Tuple(elts=[_, *_]):
                pending += reversed(node.elts)
            case ast.BinOp(op=ast.BitOr()):
                pending += (node.right, node.left)
            case _:
                if (found := reader.context.outer(node)) is None:
                    return syntax.Fail(span)
                if not is_adt(found.value):
                    return reader.context.error(
                        "`isinstance` takes constructors here", reader.context.span(node)
                    )
                alternatives.append(instance_pattern(found.value, reader.context.span(node), reader.context))
    pattern = alternatives[0] if len(alternatives) == 1 else syntax.OrPattern(span, tuple(alternatives))
    yes = syntax.Clause(span, pattern, None, syntax.Constant(span, True))
    no = syntax.Clause(span, syntax.Wildcard(span), None, syntax.Constant(span, False), implied=True)
    return syntax.Match(span, "match", reader.read(subject), (yes, no))


def _signature(constructor: type[Adt]) -> inspect.Signature:
    """That of the class, with a value for each `default_factory`."""
    parameters = dict(signature_of(constructor).parameters)
    for field in fields(constructor):  # type: ignore[arg-type]
        if callable(field.default_factory):  # cloudpickle leaves a copy of `MISSING` in its place.
            made = field.default_factory()
            default = tuple(made) if isinstance(made, list) else made  # Nothing else can change this list.
            parameters[field.name] = parameters[field.name].replace(default=default)
    return inspect.Signature(list(parameters.values()))
