"""Python expressions to the language's."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from numpy import ndarray

from rew.dsl.translate.analysis.facts import Fact, Product, joined
from rew.dsl.translate.context import is_variant_member
from rew.dsl.translate.expressions.calls import call
from rew.dsl.translate.expressions.folding import folded
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library import numeric
from rew.dsl.translate.library.routine_calls import formatted
from rew.dsl.translate.sequences import operators, subscripts
from rew.dsl.translate.sequences.classes import check_operands, check_ordered, converted
from rew.dsl.translate.sequences.iteration import comprehension
from rew.dsl.translate.writer import Operator, Writer
from rew.lang import syntax
from rew.lang.source import Span

_OPERATORS: Mapping[type[ast.AST], tuple[Operator, str]] = {
    ast.Add: ("add", "+"), ast.Sub: ("sub", "-"), ast.Mult: ("mul", "*"), ast.Div: ("div", "/"),
    ast.FloorDiv: ("floor_div", "//"), ast.Mod: ("floor_mod", "%"), ast.Pow: ("pow", "**"),
    ast.BitAnd: ("bit_and", "&"), ast.BitOr: ("bit_or", "|"), ast.BitXor: ("bit_xor", "^"),
    ast.LShift: ("shift_left", "<<"), ast.RShift: ("shift_right", ">>"),
    ast.Eq: ("eq", "=="), ast.NotEq: ("ne", "!="),
    ast.Lt: ("lt", "<"), ast.LtE: ("le", "<="), ast.Gt: ("gt", ">"), ast.GtE: ("ge", ">="),
    ast.And: ("and", "and"), ast.Or: ("or", "or"),
}  # fmt: skip
_INSTEAD: Mapping[type[ast.AST], str] = {
    ast.Lambda: "a `lambda` is only an argument: it cannot be stored or returned",
    ast.NamedExpr: "here it may not run, or comes too late; assign the variable in a statement of its own",
    **dict.fromkeys([ast.Dict, ast.DictComp, ast.Set, ast.SetComp], "use a list, a sorted list or a tree"),
}


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


class Expressions(Reader):
    def read(self, node: ast.expr) -> syntax.Expression:
        span = self.context.span(node)
        with self.context.nested(span):
            return self._translate(node, span)

    def binary(
        self, node: ast.BinOp | ast.AugAssign, left: syntax.Expression, fact: Fact, right: ast.expr
    ) -> syntax.Expression:
        if isinstance(node.op, ast.MatMult):
            return self.error("`@` cannot be compiled", node)
        operator, symbol = _OPERATORS[type(node.op)]
        w, other = self.context.writer(node, symbol), self.fact(right)
        if ndarray in (fact.class_, other.class_):
            return self.error(
                f"`{symbol}` on whole NumPy arrays cannot be compiled", node, "loop over the elements"
            )
        match operator:
            case "add" if fact.is_sequence or other.is_sequence:
                return operators.concatenated(w, left, fact, self, right)
            case "mul" if fact.is_sequence:
                check_operands("*", fact, fact, w.span, self.context)
                return w.done(
                    operators.repeated(w, converted(w, left, fact, fact.as_array), self.integer(right))
                )
            case "mul" if other.is_sequence:
                check_operands("*", other, other, w.span, self.context)
                count = w.kept(w.cast("int", w("bit_or", left, 0)))
                return w.done(operators.repeated(w, self.read_as(right, other.as_array), count()))
            case "pow":
                return w.done(numeric.power(self, w, left, fact, right))
        operands = [(left, fact), (self.read(right), other)]
        if fact.class_ is other.class_ is bool and operator == "add":
            return self.error(
                "NumPy's truth values do not add up as Python's do", node, "write `int(...)` of one"
            )
        if fact.class_ is other.class_ is bool and operator in ("bit_and", "bit_or", "bit_xor"):
            return w("ne", w(operator, *[w.cast("int", value) for value, _ in operands]), 0)
        is_real = operator == "div" or float in (fact.class_, other.class_)
        numbers = []
        for value, own in operands:
            number = w.cast("int", value) if own.class_ is bool else value
            numbers.append(
                w.real(number) if is_real and (operator == "div" or own.class_ is not float) else number
            )
        return w(operator, *numbers)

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
            case ast.Attribute() if self.fact(node.value).class_ is ndarray:
                return subscripts.dimensions(self, node)
            case ast.Attribute():
                return syntax.Select(span, self.read(node.value), node.attr)
            case ast.Subscript():
                return subscripts.subscript(self, node)
            case ast.Tuple() if self.fact(node).class_ is Product:
                return syntax.Tuple(span, tuple([self.read(item) for item in node.elts]))
            case ast.Tuple() | ast.List():
                return operators.display(self, node)
            case ast.ListComp():
                return comprehension(self, node)
            case ast.GeneratorExp():
                hint = (
                    "write a list comprehension, or give it to `sum`, `min`, `max`, `any`, `all` or `tuple`"
                )
                return context.error("a generator expression cannot be a value", span, hint)
            case ast.IfExp():
                branches = [self.read_as(branch, self.fact(node)) for branch in (node.body, node.orelse)]
                return syntax.If(span, self.test(node.test), *branches)
            case ast.BinOp():
                return self.binary(node, self.read(node.left), self.fact(node.left), node.right)
            case ast.BoolOp() if self.fact(node).class_ is not bool or self.fact(node).optional:
                return self._first_decisive(node, node.values)
            case ast.BoolOp():
                operator, symbol = _OPERATORS[type(node.op)]
                return context.writer(node, symbol).fold(
                    operator, [self.read(value) for value in node.values]
                )
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand)
            case ast.UnaryOp(op=ast.Invert()):
                w = context.writer(node, "~")
                return w("bit_not", self.read(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return context.writer(node, "not")("not", self.test(node.operand))
            case ast.UnaryOp():
                return context.writer(node, "-")("neg", self.read(node.operand))
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [whole]):
                w = context.writer(node, "in")
                among = w.done(self._is_in(w, left, whole))
                return among if isinstance(operator, ast.In) else w("not", among)
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [member]) if _is_none(
                member
            ) or is_variant_member(context.peek(member)):
                w = context.writer(node, "is")
                return w(
                    "eq" if isinstance(node.ops[0], ast.Is) else "ne", self.read(left), self.read(member)
                )
            case ast.Compare() if not all(type(operator) in _OPERATORS for operator in node.ops):
                hint = "use `==`, `isinstance`, `x is None`, `x is Suit.HEART` or `x in xs`"
                return context.error("this use of `is` or `in` cannot be compiled", span, hint)
            case ast.Compare():
                return self._compare(
                    node, self.read(node.left), self.fact(node.left), node.ops, node.comparators
                )
            case ast.Call():
                return call(self, node)
            case ast.JoinedStr():
                return formatted(self, node)
        return context.error("this kind of expression cannot be compiled", span, _INSTEAD.get(type(node)))

    def _first_decisive(self, node: ast.BoolOp, operands: Sequence[ast.expr]) -> syntax.Expression:
        """`and` and `or` give one of their operands."""
        w, fact = self.context.writer(node), self.fact(node)
        value = self.read_as(operands[0], fact)
        if len(operands) == 1:
            return value
        first = w.shared(value)
        with self.context.nested(w.span):
            choices = [first(), self._first_decisive(node, operands[1:])]
        if isinstance(node.op, ast.And):
            choices.reverse()
        return w.done(w.choose(self.truth(first(), fact, node), *choices))

    def _is_in(self, w: Writer, node: ast.expr, whole: ast.expr) -> syntax.Expression:
        item, fact = w.shared(self.read(node)), self.fact(node)
        match whole:
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) if items and ast.Starred not in map(
                type, items
            ):
                tests = [
                    self._compared(w, "eq", item(), fact, self.read(each), self.fact(each)) for each in items
                ]
                return w.fold("or", tests)
        return operators.is_in(self, w, item, fact, whole)

    def _compare(
        self,
        node: ast.Compare,
        left: syntax.Expression,
        fact: Fact,
        comparisons: Sequence[ast.cmpop],
        operands: Sequence[ast.expr],
    ) -> syntax.Expression:
        operator, symbol = _OPERATORS[type(comparisons[0])]
        w, right, other = self.context.writer(node, symbol), self.read(operands[0]), self.fact(operands[0])
        if len(comparisons) == 1:
            return self._compared(w, operator, left, fact, right, other)
        x, y = w.shared(left), w.shared(right)
        first = self._compared(w, operator, x(), fact, y(), other)
        return w.done(w("and", first, self._compare(node, y(), other, comparisons[1:], operands[1:])))

    def _compared(
        self,
        w: Writer,
        operator: Operator,
        left: syntax.Expression,
        one: Fact,
        right: syntax.Expression,
        other: Fact,
    ) -> syntax.Expression:
        check_operands(w.symbol, one, other, w.span, self.context)
        if operator not in ("eq", "ne"):
            check_ordered(one, w.span, self.context)
        both = joined(one, other)
        return w(operator, converted(w, left, one, both), converted(w, right, other, both))
