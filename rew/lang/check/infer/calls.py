"""The types of names and calls, and of the functions that are given as arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from rew.lang import syntax
from rew.lang.check.built_ins import BUILT_IN_FUNCTIONS, NEVER_CASTS, BuiltIn
from rew.lang.check.infer.context import Context
from rew.lang.check.infer.operators import Operators
from rew.lang.check.infer.results import Applied, is_invalid, shown
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local, Meaning
from rew.lang.check.unify import INVALID, FunctionType, Open, OpenProduct, known, unify
from rew.lang.diagnostics import Note, alternatives, counted
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.types import BOOL, BUILT_IN_TYPES, Scalar


def value(cx: Context, name: syntax.Name) -> Open:
    """The type of a name that stands alone."""
    meaning = cx.scope.get(name.text) or cx.globals.function(name)
    if meaning:
        cx.results.meanings[name] = meaning
    match meaning:
        case Local():
            return meaning.type
        case FunctionSymbol(parameters=()):
            return _applied(cx, name, meaning).result
        case None if name.text not in BUILT_IN_FUNCTIONS:
            types = cx.globals.types
            types.unknown(
                "name",
                name,
                chain(cx.scope, types.names.known("function", name), types.names.known("constructor", name)),
            )
        case Extern() if is_invalid(meaning.type.result):
            pass
        case _:
            hint = "a function can be called or given as an argument, but not stored or returned"
            cx.results.error(f"function `{name.text}` needs its arguments", name.span, hint)
    return INVALID


def call(cx: Context, node: syntax.Call, expected: Open) -> Open:
    name, arguments = node.name, node.arguments
    meaning = _callee(cx, name, len(arguments))
    if meaning:
        cx.results.meanings[name] = meaning
    match meaning:
        case FunctionSymbol():
            if _counts_agree(cx, node, len(meaning.parameters), meaning.span):
                applied = _applied(cx, node, meaning)
                if applied.arguments:  # What is expected tells a lambda its types, and a literal too.
                    unify(applied.result, expected)
                _arguments(cx, arguments, applied.parameters)
                return applied.result
        case Extern() if is_invalid(meaning.type.result):
            pass
        case FunctionParameter() | Extern():
            type_ = meaning.type
            if _counts_agree(cx, node, len(type_.parameters)):
                cx.results.applied[node] = Applied((), type_.parameters, type_.result)
                _arguments(cx, arguments, type_.parameters)
                return type_.result
        case Scalar():
            if _counts_agree(cx, node, 1):
                return Operators(cx).cast(arguments[0], meaning)
        case BuiltIn():
            if _counts_agree(cx, node, meaning.arity):
                if meaning.operator == "sort_by":
                    return _sort(cx, node)
                return Operators(cx).apply(meaning.operator, name.text, arguments)
    _arguments(cx, arguments, [INVALID] * len(arguments))
    return INVALID


def _applied(cx: Context, node: syntax.Name | syntax.Call, symbol: FunctionSymbol) -> Applied:
    variants, arguments = cx.globals.types.variants, cx.results.arguments_for(symbol.types)
    parameters = [
        variants.opened(parameter.type, arguments, node.span)
        if isinstance(parameter, Local)
        else variants.opened_function(parameter.type, arguments, node.span)
        for parameter in symbol.parameters
    ]
    result = variants.opened(symbol.result, arguments, node.span)
    applied = cx.results.applied[node] = Applied(tuple(arguments.values()), parameters, result)
    return applied


def _callee(cx: Context, name: syntax.Name, arguments: int) -> Meaning | None:
    """A variable hides a function only from where it could itself be called."""
    local, types = cx.scope.get(name.text), cx.globals.types
    if isinstance(local, FunctionParameter):
        return local
    if function := cx.globals.function(name):
        return function
    type_, built_in = cx.symbol.bound.get(name.text) or types.named(name), BUILT_IN_FUNCTIONS.get(name.text)
    cast = type_ if isinstance(type_, Scalar) and type_.is_number else None
    if built_in and not (cast and arguments == 1 and name.text not in NEVER_CASTS):
        return built_in
    if cast:
        return cast
    if type_ is INVALID or (local and known(local.type) is INVALID):
        return None
    if local:
        message = f"`{name.text}` is not a function: it has type `{shown(local.type, name.span)}`"
        cx.results.error(message, name.span)
    elif isinstance(cx.scope.get(owner := name.text.partition(".")[0]), Local) and not types.names.is_module(
        name
    ):
        call = f"{name.text.rpartition('.')[2]}({owner}, ...)"
        cx.results.error(f"`{owner}` is a value, which has no methods", name.span, f"write `{call}`")
    elif type_:
        hint = "compare instead, as in `x != 0`" if type_ == BOOL else None
        cx.results.error(f"cannot cast to `{name.text}`, which is not a numeric type", name.span, hint)
    else:
        defined = types.names.known("function", name), types.names.known("constructor", name)
        types.unknown("function", name, chain(*defined, BUILT_IN_FUNCTIONS, BUILT_IN_TYPES))
    return None


def _counts_agree(cx: Context, node: syntax.Call, count: int, defined: Span | None = None) -> bool:
    if len(node.arguments) != count:
        message = f"`{node.name.text}` takes {counted(count, 'argument')}, not {len(node.arguments)}"
        cx.results.error(message, node.span, note=Note("it is defined here", defined) if defined else None)
    return len(node.arguments) == count


def _arguments(cx: Context, nodes: Sequence[syntax.Expression], types: Sequence[Open | FunctionType]) -> None:
    """The functions come last, when the values have told what they take."""
    places = [str(n + 1) for n, type_ in enumerate(types) if isinstance(type_, FunctionType)]
    for node, type_ in zip(nodes, types, strict=True):
        if type_ is INVALID and _is_function(cx, node):
            cx.results.types[node] = INVALID
        elif places and isinstance(node, syntax.Lambda) and not isinstance(type_, FunctionType):
            hint = f"a function goes in as argument {alternatives(places)}"
            cx.results.error(f"expected `{shown(type_, node.span)}`, found a function", node.span, hint)
            cx.results.expect(node, INVALID, type_)
        elif not isinstance(type_, FunctionType):
            cx.check(node, type_)
    for node, type_ in zip(nodes, types, strict=True):
        if isinstance(type_, FunctionType):
            _function(cx, node, type_)


def _is_function(cx: Context, node: syntax.Expression) -> bool:
    if (name := node if isinstance(node, syntax.Name) else cx.member(node)) is None:
        return isinstance(node, syntax.Lambda)
    meaning = cx.scope.get(name.text) or cx.globals.function(name) or BUILT_IN_FUNCTIONS.get(name.text)
    return meaning is not None and not isinstance(meaning, Local)


def _function(cx: Context, node: syntax.Expression, expected: FunctionType) -> None:
    results = cx.results
    if name := cx.member(node, past_variables=True):
        results.stands_for[node] = node = name
    meaning = (
        (cx.scope.get(node.text) or cx.globals.function(node)) if isinstance(node, syntax.Name) else None
    )
    if isinstance(node, syntax.Name) and isinstance(meaning, FunctionParameter | Extern):
        results.passed[node] = meaning
        return _passed_on(cx, node, meaning, expected)
    if (function := _as_lambda(node, len(expected.parameters))) is None:
        if (found := cx.infer(node)) is not INVALID:
            hint = "name a function, or write one in place"
            results.error(
                f"expected `{shown(expected, node.span)}`, found `{shown(found, node.span)}`", node.span, hint
            )
        return None
    errors, parameters = results.errors, expected.parameters
    count = len(function.pattern.items) if isinstance(function.pattern, syntax.TuplePattern) else None
    if (len(parameters) != 1 and count not in (None, len(parameters))) or (count == 0) != (not parameters):
        takes = counted(1 if count is None else count, "parameter")
        message = f"expected `{shown(expected, node.span)}`, found a function of {takes}"
        return results.error(message, function.pattern.span)
    with cx.binding(function.pattern, parameters[0] if len(parameters) == 1 else OpenProduct(parameters)):
        cx.check(function.body, expected.result)
    if function is not node:
        results.stands_for[node] = function
        if not is_invalid(OpenProduct((*parameters, expected.result))):
            results.explain(errors, f"a function of type `{shown(expected, node.span)}` is wanted here")
    return None


def _passed_on(
    cx: Context, name: syntax.Name, passed: FunctionParameter | Extern, expected: FunctionType
) -> None:
    """A pure function may stand for one that need not be."""
    found = passed.type if isinstance(passed, FunctionParameter) else FunctionType.of(passed.type)
    own, wanted = (OpenProduct((*each.parameters, each.result)) for each in (found, expected))
    if not (unify(own, wanted) and found.pure >= expected.pure) and not is_invalid(own):
        message = f"expected `{shown(expected, name.span)}`, found `{shown(found, name.span)}`"
        cx.results.error(message, name.span)


def _as_lambda(node: syntax.Expression, parameters: int) -> syntax.Lambda | None:
    """The name of a function or a constructor stands for the lambda that calls it."""
    span = node.span

    def variables() -> tuple[syntax.Name, ...]:
        return tuple(syntax.Name(span, f"x{index}") for index in range(parameters))

    pattern = variables()[0] if parameters == 1 else syntax.TuplePattern(span, variables())
    match node:
        case syntax.Name():
            return syntax.Lambda(span, pattern, syntax.Call(span, replace(node), variables()))
        case syntax.Construct(fields=()):
            return syntax.Lambda(span, pattern, syntax.Construct(span, replace(node.name), variables()))
    return node if isinstance(node, syntax.Lambda) else None


def _sort(cx: Context, node: syntax.Call) -> Open:
    array, written = node.arguments
    if (key := _as_lambda(cx.member(written, past_variables=True) or written, 1)) is None:
        hint = "name one, or write it in place: `sort_by(xs, \\x -> -x)`"
        cx.results.error("the second argument of `sort_by` is a function", written.span, hint)
        return INVALID
    sort = cx.results.stands_for[node] = syntax.SortBy(node.span, array, key.pattern, key.body)
    return cx.infer(sort)
