"""Python expressions to expressions, with Python's meaning and its order of evaluation."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from rew.dsl.annotations import REFUSED
from rew.dsl.built_ins import CALLABLE, built_in
from rew.dsl.context import Context, Mention, Variables
from rew.dsl.definition import Definition, definition_of
from rew.dsl.nodes import Operator, apply, fold, let, real
from rew.dsl.patterns import instance_pattern
from rew.dsl.registry import is_adt
from rew.lang import syntax
from rew.lang.source import Span

_OPERATORS: Mapping[type[ast.AST], tuple[Operator, str]] = {
    ast.Add: ("add", "+"), ast.Sub: ("sub", "-"), ast.Mult: ("mul", "*"),
    ast.FloorDiv: ("floor_div", "//"), ast.Mod: ("floor_mod", "%"),
    ast.BitAnd: ("bit_and", "&"), ast.BitOr: ("bit_or", "|"), ast.BitXor: ("bit_xor", "^"),
    ast.LShift: ("shift_left", "<<"), ast.RShift: ("shift_right", ">>"),
    ast.Eq: ("eq", "=="), ast.NotEq: ("ne", "!="),
    ast.Lt: ("lt", "<"), ast.LtE: ("le", "<="), ast.Gt: ("gt", ">"), ast.GtE: ("ge", ">="),
    ast.And: ("and", "and"), ast.Or: ("or", "or"), ast.Not: ("not", "not"), ast.USub: ("neg", "-"),
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Expressions:
    """Translates the expressions at one point in a function."""

    context: Context
    variables: Variables

    def __call__(self, node: ast.expr) -> syntax.Expression:
        span = self.context.span(node)
        with self.context.nested(span):
            return self._translate(node, span)

    def binary(
        self, operator: ast.operator, left: ast.expr, right: ast.expr, span: Span
    ) -> syntax.Expression:
        match operator, right:
            case ast.Div(), _:
                return apply(span, "div", "/", real(self(left), "/"), real(self(right), "/"))
            case ast.Pow(), ast.Constant(value=int(2)):
                return self.context.shared(self(left), lambda x: apply(span, "mul", "**", x(), x()))
            case ast.Pow() | ast.MatMult(), _:
                return self.context.error(
                    "of `**` and `@`, only `x ** 2` and powers of constants compile", span
                )
        return apply(span, *_OPERATORS[type(operator)], self(left), self(right))

    def _translate(self, node: ast.expr, span: Span) -> syntax.Expression:
        context = self.context
        if (number := self._integer(node)) is not None:
            return syntax.Constant(span, number)
        match node:
            case ast.Name() | ast.Attribute() if not context.is_local(node):
                found = context.outer(node)
                return context.constant(found.value, span) if found else syntax.Fail(span)
            case ast.Name():
                return context.variable(node.id, span, self.variables)
            case ast.Constant():
                return context.constant(node.value, span)
            case ast.Attribute():
                return syntax.Select(span, self(node.value), node.attr)
            case ast.Subscript():
                return self._subscript(node, span)
            case ast.Tuple(elts=[_, _, *_]):
                return syntax.Tuple(span, tuple([self(item) for item in node.elts]))
            case ast.IfExp():
                return syntax.If(span, self(node.test), self(node.body), self(node.orelse))
            case ast.BinOp():
                return self.binary(node.op, node.left, node.right, span)
            case ast.BoolOp():
                return fold(span, *_OPERATORS[type(node.op)], [self(value) for value in node.values])
            case ast.UnaryOp(op=ast.UAdd()):
                return self(node.operand)
            case ast.UnaryOp(op=ast.Invert()):
                bits = apply(span, "bit_or", "~", self(node.operand), syntax.Constant(span, 0))
                return apply(span, "sub", "~", apply(span, "neg", "~", bits), syntax.Constant(span, 1))
            case ast.UnaryOp():
                return apply(span, *_OPERATORS[type(node.op)], self(node.operand))
            case ast.Compare():
                return self._compare(self(node.left), node.ops, node.comparators, span)
            case ast.Call():
                return self._call(node, span)
        return context.error("this kind of expression cannot be compiled", span)

    def _integer(self, node: ast.expr, depth: int = 4) -> int | None:
        """The exact value of a small expression of integer constants, such as `2**64 - 1`."""
        match node:
            case ast.Constant(value=int(value)) if not isinstance(value, bool):
                return value
            case ast.Name() | ast.Attribute() if not self.context.is_local(node):
                found = self.context.outer(node)
                return found.value if found and type(found.value) is int else None
            case ast.UnaryOp(op=ast.USub()) if depth:
                operand = self._integer(node.operand, depth - 1)
                return None if operand is None else -operand
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Pow() | ast.LShift()) if depth:
                left, right = self._integer(node.left, depth - 1), self._integer(node.right, depth - 1)
                if left is None or right is None:
                    return None
                if isinstance(node.op, ast.Add | ast.Sub):
                    return left + right if isinstance(node.op, ast.Add) else left - right
                if 0 <= right <= 128 and abs(left) <= 1 << 64:
                    return int(left**right) if isinstance(node.op, ast.Pow) else left << right
        return None

    def _subscript(self, node: ast.Subscript, span: Span) -> syntax.Expression:
        index = self._integer(node.slice)
        if isinstance(node.value, ast.Name) and node.value.id in self.context.passed:
            position = self(node.slice)
            if index is not None and index < 0:
                position = apply(span, "add", "[]", apply(span, "len", "[]", self(node.value)), position)
            return apply(span, "index", "[]", self(node.value), position)
        if index is None:
            return self.context.error("only an array parameter takes an index that is not a constant", span)
        return syntax.Select(span, self(node.value), index)

    def _compare(
        self,
        left: syntax.Expression,
        operators: Sequence[ast.cmpop],
        operands: Sequence[ast.expr],
        span: Span,
    ) -> syntax.Expression:
        match operators, operands:
            case [ast.In() | ast.NotIn()], [ast.Tuple() | ast.List() | ast.Set() as listed] if listed.elts:
                among = self.context.shared(
                    left,
                    lambda x: fold(
                        span, "or", "in", [apply(span, "eq", "in", x(), self(e)) for e in listed.elts]
                    ),
                )
                return among if isinstance(operators[0], ast.In) else apply(span, "not", "not", among)
            case [ast.Is() | ast.IsNot()], [ast.Attribute() as member] if self._is_enum_member(member):
                return apply(
                    span, "eq" if isinstance(operators[0], ast.Is) else "ne", "is", left, self(member)
                )
            case [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn(), *_], _:
                hint = "use `==`, `isinstance`, `x is Suit.HEART` or `x in (1, 2, 3)`"
                return self.context.error("this use of `is` or `in` cannot be compiled", span, hint)
        operator = _OPERATORS[type(operators[0])]
        if len(operators) == 1:
            return apply(span, *operator, left, self(operands[0]))

        def chain(x: Mention, y: Mention) -> syntax.Expression:
            rest = self._compare(y(), operators[1:], operands[1:], span)
            return apply(span, "and", "and", apply(span, *operator, x(), y()), rest)

        return self.context.shared(
            left, lambda x: self.context.shared(self(operands[0]), lambda y: chain(x, y))
        )

    def _is_enum_member(self, node: ast.Attribute) -> bool:
        found = None if self.context.is_local(node) else self.context.outer(node)
        return found is not None and isinstance(found.value, Enum)

    def _call(self, node: ast.Call, span: Span) -> syntax.Expression:
        context, name_span = self.context, self.context.span(node.func)
        if context.is_local(node.func):
            if isinstance(node.func, ast.Name) and node.func.id in context.passed and not node.keywords:
                name = syntax.Name(name_span, node.func.id)
                return syntax.Call(span, name, tuple([self(argument) for argument in node.args]))
            return context.error(f"`{name_span.text}` cannot be called in compiled code", name_span, CALLABLE)
        if (found := context.outer(node.func)) is None:
            return syntax.Fail(span)
        callee = found.value
        if definition := definition_of(callee):
            name = self._function_name(definition, name_span)
            return self._bound(
                node, definition.function, lambda arguments: syntax.Call(span, name, arguments)
            )
        if is_adt(callee):
            if callee is callee._rew_type and not callee._rew_fields:
                return context.error(
                    f"`{callee.__name__}` is a type; call one of its constructors", name_span
                )
            name = context.registry.constructor(callee, name_span)
            return self._bound(node, callee, lambda fields: syntax.Construct(span, name, fields))
        if callee is isinstance and len(node.args) == 2:
            return self._isinstance(node.args[0], node.args[1], span)
        built = None if node.keywords else built_in(callee, [self(a) for a in node.args], span, context)
        return built or context.error(
            f"this call of `{name_span.text}` cannot be compiled", name_span, CALLABLE
        )

    def _function_name(self, definition: Definition, span: Span) -> syntax.Name:
        name = self.context.registry.function(definition, span)
        if name.text in self.variables.assigned and (
            definition.kind == "extern" or name.text in self.context.passed
        ):
            self.context.error(f"`{span.text}` has the name of the variable `{name.text}`; rename that", span)
        return name

    def _bound(
        self,
        node: ast.Call,
        callee: Callable[..., object],
        build: Callable[[tuple[syntax.Expression, ...]], syntax.Expression],
    ) -> syntax.Expression:
        """A call with its keywords in their places and its defaults filled in."""
        span = self.context.span(node)
        if any(keyword.arg is None for keyword in node.keywords):
            return self.context.error("`**` arguments cannot be compiled", span)
        written = [self._argument(argument) for argument in (*node.args, *(k.value for k in node.keywords))]
        keywords = {str(keyword.arg): len(node.args) + index for index, keyword in enumerate(node.keywords)}
        signature = inspect.signature(callee)
        try:
            places: Mapping[str, int] = signature.bind(*range(len(node.args)), **keywords).arguments
        except TypeError as error:
            return self.context.error(f"in this call of `{ast.unparse(node.func)}`: {error}", span)
        if not all(isinstance(place, int) for place in places.values()):
            return syntax.Fail(span)  # The callee takes `*args`, and is refused for that.
        # Python evaluates arguments as they are written, so name them first if their order changes.
        named = []
        if list(places.values()) != sorted(places.values()):
            for index, value in enumerate(written):
                if not isinstance(value, syntax.Name | syntax.Constant):
                    named.append((name := self.context.temporary(value.span), value))
                    written[index] = replace(name)
        arguments = (
            written[places[name]] if name in places else self._passed(parameter.default, span)
            for name, parameter in signature.parameters.items()
        )
        call = build(tuple(arguments))
        for name, value in reversed(named):
            call = let(name, value, call)
        return call

    def _argument(self, node: ast.expr) -> syntax.Expression:
        if self.context.is_local(node):
            return self(node)
        span, found = self.context.span(node), self.context.outer(node)
        return self._passed(found.value, span) if found else syntax.Name(span, REFUSED)

    def _passed(self, value: object, span: Span) -> syntax.Expression:
        definition = definition_of(value)
        return self._function_name(definition, span) if definition else self.context.constant(value, span)

    def _isinstance(self, subject: ast.expr, classes: ast.expr, span: Span) -> syntax.Expression:
        alternatives = []
        pending = [classes]
        while pending:
            match node := pending.pop():
                case ast.Tuple(elts=[_, *_]):
                    pending += reversed(node.elts)
                case ast.BinOp(op=ast.BitOr()):
                    pending += (node.right, node.left)
                case _:
                    if (found := self.context.outer(node)) is None:
                        return syntax.Fail(span)
                    if not is_adt(found.value):
                        return self.context.error(
                            "`isinstance` takes constructors here", self.context.span(node)
                        )
                    alternatives.append(instance_pattern(found.value, self.context.span(node), self.context))
        pattern = alternatives[0] if len(alternatives) == 1 else syntax.OrPattern(span, tuple(alternatives))
        yes = syntax.Clause(span, pattern, None, syntax.Constant(span, True))
        no = syntax.Clause(span, syntax.Wildcard(span), None, syntax.Constant(span, False), implied=True)
        return syntax.Match(span, "match", self(subject), (yes, no))
