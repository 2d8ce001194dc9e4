"""Python expressions to expressions, with Python's meaning and its order of evaluation."""

from __future__ import annotations

import ast
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace

from rew.dsl.definition import Definition, definition_of
from rew.dsl.definition_site import signature_of
from rew.dsl.translate.annotations import REFUSED
from rew.dsl.translate.built_ins import CALLABLE, built_in, is_built_in
from rew.dsl.translate.context import Context, Mention, Variables, is_variant_member
from rew.dsl.translate.folding import folded
from rew.dsl.translate.nodes import Operator, apply, fold, let, real
from rew.dsl.translate.patterns import instance_pattern
from rew.dsl.translate.registry import is_adt
from rew.lang import syntax
from rew.lang.source import Span
from rew.python.adt import Adt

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

    def read(self, node: ast.expr) -> syntax.Expression:
        span = self.context.span(node)
        with self.context.nested(span):
            return self._translate(node, span)

    def binary(
        self, operator: ast.operator, left: ast.expr, right: ast.expr, span: Span
    ) -> syntax.Expression:
        match operator, right:
            case ast.Div(), _:
                return apply(span, "div", "/", real(self.read(left), "/"), real(self.read(right), "/"))
            case ast.Pow(), ast.Constant(value=int(2)):
                return self.context.shared(self.read(left), lambda x: apply(span, "mul", "**", x(), x()))
            case ast.Pow() | ast.MatMult(), _:
                return self.context.error(
                    "of `**` and `@`, only `x ** 2` and powers of constants compile", span
                )
        return apply(span, *_OPERATORS[type(operator)], self.read(left), self.read(right))

    def _translate(self, node: ast.expr, span: Span) -> syntax.Expression:
        context = self.context
        if isinstance(node, ast.UnaryOp | ast.BinOp) and (number := folded(node, context)) is not None:
            return context.constant(number, span)
        match node:
            case ast.Name() | ast.Attribute() if not context.is_local(node):
                found = context.outer(node)
                return context.constant(found.value, span) if found else syntax.Fail(span)
            case ast.Name():
                return context.variable(node.id, span, self.variables)
            case ast.Constant():
                return context.constant(node.value, span)
            case ast.Attribute():
                return syntax.Select(span, self.read(node.value), node.attr)
            case ast.Subscript():
                return self._subscript(node, span)
            case ast.Tuple(elts=[_, _, *_]):
                return syntax.Tuple(span, tuple([self.read(item) for item in node.elts]))
            case ast.IfExp():
                return syntax.If(span, self.read(node.test), self.read(node.body), self.read(node.orelse))
            case ast.BinOp():
                return self.binary(node.op, node.left, node.right, span)
            case ast.BoolOp():
                return fold(span, *_OPERATORS[type(node.op)], [self.read(value) for value in node.values])
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand)
            case ast.UnaryOp(op=ast.Invert()):
                bits = apply(span, "bit_or", "~", self.read(node.operand), syntax.Constant(span, 0))
                return apply(span, "sub", "~", apply(span, "neg", "~", bits), syntax.Constant(span, 1))
            case ast.UnaryOp():
                return apply(span, *_OPERATORS[type(node.op)], self.read(node.operand))
            case ast.Compare():
                return self._compare(self.read(node.left), node.ops, node.comparators, span)
            case ast.Call():
                return self._call(node, span)
        return context.error("this kind of expression cannot be compiled", span)

    def _subscript(self, node: ast.Subscript, span: Span) -> syntax.Expression:
        number = folded(node.slice, self.context)
        index = number if isinstance(number, int) else None
        if isinstance(node.value, ast.Name) and node.value.id in self.context.passed:
            position = self.read(node.slice)
            if index is not None and index < 0:
                position = apply(span, "add", "[]", apply(span, "len", "[]", self.read(node.value)), position)
            return apply(span, "index", "[]", self.read(node.value), position)
        if index is None:
            return self.context.error("only an array parameter takes an index that is not a constant", span)
        return syntax.Select(span, self.read(node.value), index)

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
                        span, "or", "in", [apply(span, "eq", "in", x(), self.read(e)) for e in listed.elts]
                    ),
                )
                return among if isinstance(operators[0], ast.In) else apply(span, "not", "not", among)
            case [ast.Is() | ast.IsNot()], [member] if is_variant_member(self.context.peek(member)):
                return apply(
                    span, "eq" if isinstance(operators[0], ast.Is) else "ne", "is", left, self.read(member)
                )
            case [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn(), *_], _:
                hint = "use `==`, `isinstance`, `x is Suit.HEART` or `x in (1, 2, 3)`"
                return self.context.error("this use of `is` or `in` cannot be compiled", span, hint)
        operator = _OPERATORS[type(operators[0])]
        if len(operators) == 1:
            return apply(span, *operator, left, self.read(operands[0]))

        def chain(x: Mention, y: Mention) -> syntax.Expression:
            rest = self._compare(y(), operators[1:], operands[1:], span)
            return apply(span, "and", "and", apply(span, *operator, x(), y()), rest)

        return self.context.shared(
            left, lambda x: self.context.shared(self.read(operands[0]), lambda y: chain(x, y))
        )

    def _call(self, node: ast.Call, span: Span) -> syntax.Expression:
        context, name_span = self.context, self.context.span(node.func)
        if context.is_local(node.func):
            if isinstance(node.func, ast.Name) and node.func.id in context.passed and not node.keywords:
                name = syntax.Name(name_span, node.func.id)
                return syntax.Call(span, name, tuple([self.read(argument) for argument in node.args]))
            return context.error(f"`{name_span.text}` cannot be called in compiled code", name_span, CALLABLE)
        if (found := context.outer(node.func)) is None:
            return syntax.Fail(span)
        callee = found.value
        if definition := definition_of(callee):
            name = self._function_name(definition, name_span)
            signature = signature_of(definition.function)
            return self._bound(node, signature, lambda given: syntax.Call(span, name, tuple(given.values())))
        if is_adt(callee):
            return self._construct(node, callee)
        match node.args if not node.keywords else None:
            case [subject, classes] if callee is isinstance:
                return self._isinstance(subject, classes, span)
            case [_, value] if callee is typing.cast:
                return self.read(value)
            case [value] if isinstance(callee, typing.NewType):
                return self.read(value)
            case [ast.Constant(value=str(text))] if callee is float:
                with suppress(ValueError):
                    return context.constant(float(text), span)
            case [*arguments] if is_built_in(callee):
                if built := built_in(callee, [self.read(argument) for argument in arguments], span, context):
                    return built
        wraps = definition_of(getattr(callee, "__wrapped__", None))
        hint = "another decorator has wrapped it, and compiled code cannot run that" if wraps else CALLABLE
        return context.error(f"this call of `{name_span.text}` cannot be compiled", name_span, hint)

    def _construct(self, node: ast.Call, class_: type[Adt]) -> syntax.Expression:
        context, span, name_span = self.context, self.context.span(node), self.context.span(node.func)
        if class_ is class_._rew_type and not class_._rew_fields:
            return context.error(f"`{class_.__name__}` is a type; call one of its constructors", name_span)
        if class_._rew_runs_code:
            message = f"`{class_.__name__}` initializes itself in Python, which compiled code cannot run"
            return context.error(message, name_span, "move that code into a `@rew.function` that builds it")
        name = context.registry.constructor(class_, name_span)
        return self._bound(
            node,
            _signature(class_),
            lambda given: syntax.Construct(span, name, tuple([given[field] for field in class_._rew_fields])),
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
        signature: inspect.Signature,
        build: Callable[[Mapping[str, syntax.Expression]], syntax.Expression],
    ) -> syntax.Expression:
        """A call with its keywords in their places and its defaults filled in."""
        span = self.context.span(node)
        if any(keyword.arg is None for keyword in node.keywords):
            return self.context.error("`**` arguments cannot be compiled", span)
        written = [self._argument(argument) for argument in (*node.args, *(k.value for k in node.keywords))]
        keywords = {str(keyword.arg): len(node.args) + index for index, keyword in enumerate(node.keywords)}
        try:
            places: Mapping[str, int] = signature.bind(*range(len(node.args)), **keywords).arguments
        except TypeError as error:
            return self.context.error(f"in this call of `{ast.unparse(node.func)}`: {error}", span)
        if not all(isinstance(place, int) for place in places.values()):
            return syntax.Fail(span)  # The callee takes `*args`, and is refused for that.
        # Python evaluates arguments as they are written, so name them first if their order changes.
        named = []
        keyword_only = any(p.kind is p.KEYWORD_ONLY for p in signature.parameters.values())
        if keyword_only or list(places.values()) != sorted(places.values()):
            for index, value in enumerate(written):
                if not isinstance(value, syntax.Name | syntax.Constant):
                    named.append((name := self.context.temporary(value.span), value))
                    written[index] = replace(name)
        arguments = {
            name: written[places[name]] if name in places else self._passed(parameter.default, span)
            for name, parameter in signature.parameters.items()
        }
        call = build(arguments)
        for name, value in reversed(named):
            call = let(name, value, call)
        return call

    def _argument(self, node: ast.expr) -> syntax.Expression:
        if isinstance(node, ast.Lambda):
            hint = "pass a function parameter, or a function marked @rew.extern"
            self.context.error("a `lambda` cannot be compiled", self.context.span(node), hint)
            return syntax.Name(self.context.span(node), REFUSED)
        if self.context.is_local(node):
            return self.read(node)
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
        return syntax.Match(span, "match", self.read(subject), (yes, no))


def _signature(constructor: type[Adt]) -> inspect.Signature:
    """That of the class, with a value for each `default_factory`."""
    parameters = dict(signature_of(constructor).parameters)
    for field in fields(constructor):  # type: ignore[arg-type]
        if callable(field.default_factory):  # cloudpickle leaves a copy of `MISSING` in its place.
            parameters[field.name] = parameters[field.name].replace(default=field.default_factory())
    return inspect.Signature(list(parameters.values()))
