"""Calls, and the instances that they need for their types and for the functions that they give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rew.lang import program, syntax
from rew.lang.check.elaborate.context import Context, Given
from rew.lang.check.elaborate.conversions import converted
from rew.lang.check.elaborate.nodes import match, use
from rew.lang.check.elaborate.patterns import only_pattern
from rew.lang.check.instances import Closure
from rew.lang.check.scope import FunctionParameter, FunctionSymbol
from rew.lang.check.types.storage import holding
from rew.lang.check.unify import FunctionType
from rew.lang.flatten import is_inline
from rew.lang.program import Expression, Extern, Variable
from rew.lang.source import Span
from rew.lang.types import Array, Arrow, Product, Type, is_plain


class _Argument(NamedTuple):
    """A function, with the values that it captures."""

    closure: Closure
    values: tuple[Expression, ...]


def of_definition(
    cx: Context, node: syntax.Call | syntax.Name, symbol: FunctionSymbol, written: Sequence[syntax.Expression]
) -> Expression:
    """A definition that C could call is called as it is, unless it is given a function that is not C's."""
    applied, span = cx.results.applied[node], node.span
    arguments = [
        _function(cx, each, type_)
        if isinstance(type_, FunctionType)
        else _value(cx, each, cx.types.declared(type_))
        for each, type_ in zip(written, applied.parameters, strict=True)
    ]
    closures = tuple(each.closure for each in arguments if isinstance(each, _Argument))
    is_instance = symbol.is_generic or any(isinstance(closure.callee, str) for closure in closures)
    name, values = symbol.name, list[Expression]()
    if is_instance and cx.instances:
        types = tuple(map(cx.types.declared, applied.arguments))
        name = cx.instances.of(symbol, types, closures, span, cx.instance.origin)
    for each in arguments:
        if not isinstance(each, _Argument):
            values.append(each)
        elif isinstance(extern := each.closure.callee, Extern) and not is_instance:
            values.append(program.ExternValue(extern.type, span, extern))
        else:
            values += each.values
    return program.Call(cx.types.declared(applied.result), span, name, tuple(values))


def of_function(cx: Context, node: syntax.Call, function: FunctionParameter | Extern) -> Expression:
    """The function that was given may store its arrays in another way than its parameter says."""
    applied, span = cx.results.applied[node], node.span
    types = [cx.types.declared(each) for each in applied.parameters if not isinstance(each, FunctionType)]
    arguments = tuple([_value(cx, *pair) for pair in zip(node.arguments, types, strict=True)])
    result = cx.types.declared(applied.result)
    closure, captured = _passed(cx, function)
    if cx.instances is None:
        return program.Call(result, span, node.name.text, arguments)
    arguments = tuple([converted(cx, *pair) for pair in zip(arguments, closure.parameters, strict=True)])
    call: Expression
    if isinstance(closure.callee, str):
        call = program.Call(closure.result, span, closure.callee, (*arguments, *_uses(captured, span)))
    else:
        callee = captured[0] if isinstance(closure.callee, Arrow) else closure.callee
        call = program.OutsideCall(closure.result, span, callee, arguments)
    return converted(cx, call, result)


def _value(cx: Context, node: syntax.Expression, wanted: Type) -> Expression:
    """Plain elements with a bound are lent from where they are made, since the callee may only read them."""
    own, is_empty = cx.types.of(node), isinstance(node, syntax.ArrayOf) and not node.items
    if (
        isinstance(wanted, Array)
        and wanted.capacity is None
        and is_plain(wanted.element)
        and is_inline(own)
        and not is_empty
    ):
        return converted(cx, cx.expression(node, holding(own, wanted.element)), wanted)
    return cx.expression(node, wanted)


def _function(cx: Context, node: syntax.Expression, type_: FunctionType) -> _Argument:
    node = cx.results.meant(node)
    if isinstance(node, syntax.Lambda):
        return _lifted(cx, node, type_)
    closure, variables = _passed(cx, cx.results.passed[node])
    return _Argument(closure, _uses(variables, node.span))


def _passed(cx: Context, function: FunctionParameter | Extern) -> Given:
    return Given(Closure.outside(function, ""), ()) if isinstance(function, Extern) else cx.given(function)


def _lifted(cx: Context, node: syntax.Lambda, type_: FunctionType) -> _Argument:
    inner, span = cx.inner(), node.span
    types, result = tuple(map(cx.types.declared, type_.parameters)), cx.types.declared(type_.result)
    own = [Variable("", each) for each in types]
    pattern = only_pattern(inner, node.pattern, "lambda") if own else None
    body = inner.expression(node.body, result)
    if pattern:
        uses = _uses(own, span)
        body = match(program.Tuple(Product(types), span, uses) if own[1:] else uses[0], span, (pattern, body))
    captured, functions = inner.captured, inner.closures
    symbol, name = cx.typed.symbol, f"{cx.instance.name}<lambda>"
    if cx.instances:
        function = program.Function(
            name, (*own, *captured), result, body, None, False, False, "", symbol.span
        )
        name = cx.instances.lifted((node, cx.typed, *functions), function)
    size = 1 + sum(len(str(each)) for each in symbol.types) + sum(closure.size for closure in functions)
    names = tuple(variable.name for variable in captured)
    closure = Closure(name, types, result, tuple(variable.type for variable in captured), names, size)
    return _Argument(closure, tuple(captured.values()))


def _uses(variables: Sequence[Variable], span: Span) -> tuple[Expression, ...]:
    return tuple(use(variable, span) for variable in variables)
