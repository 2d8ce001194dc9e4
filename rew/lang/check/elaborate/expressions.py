"""A well-typed definition to the checked program's nodes.

Where a value flows to a place that stores its arrays in another way, it is built in that way at once if it
can be, and is converted otherwise.
"""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang import program, syntax
from rew.lang.check.built_ins import ARRAY_OPERATORS, BuiltIn
from rew.lang.check.elaborate import calls, fields
from rew.lang.check.elaborate.context import Context
from rew.lang.check.elaborate.conversions import check_fit, converted
from rew.lang.check.elaborate.exact import as_array
from rew.lang.check.elaborate.nodes import use
from rew.lang.check.elaborate.patterns import clauses, literal_value, only_pattern
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local
from rew.lang.check.types.storage import has_room, holding
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import BOOL, U8, Array, Product, Scalar, Type, Variant, present


class Elaboration(Context):
    def function(self) -> program.Function:
        symbol, target, definition = self.typed.symbol, self.typed.target, self.typed.symbol.definition
        attributes = {attribute.name for attribute in definition.attributes}
        held = ([self.bound(p)] if isinstance(p, Local) else self.given(p).values for p in symbol.parameters)
        return program.Function(
            name=self.instance.name,
            parameters=tuple(variable for own in held for variable in own),
            result=symbol.result,
            body=self.expression(definition.body, symbol.result),
            target=self.variable(target) if target else None,
            inplace="inplace" in attributes,
            atomic="atomic" in attributes,
            doc=definition.doc,
            span=symbol.span,
        )

    def expression(self, node: syntax.Expression, wanted: Type | None = None) -> program.Expression:
        node = self.results.meant(node)
        wanted, span = wanted or present(self.types.of(node)), node.span
        match node:
            case syntax.If():
                parts = self.expressions((node.condition, node.then, node.otherwise), (BOOL, wanted, wanted))
                return program.If(wanted, span, *parts)
            case syntax.Match():
                return clauses(self, node, wanted)
            case syntax.Fail():
                return program.Fail(wanted, span, node.message)
            case syntax.Unset():
                return program.Unset(wanted, span)
            case syntax.Absent() if isinstance(wanted, Variant) and wanted.absent:
                return program.Construct(wanted, span, wanted.absent, ())
            case syntax.Absent():
                self.error(f"expected `{spelled(wanted, span)}`, found `None`", span)
                return program.Fail(wanted, span)
        return converted(self, self._built(node, present(wanted)), wanted)

    def _built(self, node: syntax.Expression, wanted: Type) -> program.Expression:
        """In the `wanted` type if that costs nothing and means the same."""
        span = node.span
        match node:
            case syntax.Constant():
                return program.Constant(wanted, span, literal_value(node, wanted))
            case syntax.Name():
                if isinstance(meaning := self.results.meanings[node], Local):
                    return use(self.variable(meaning), span)
                assert isinstance(meaning, FunctionSymbol)
                return calls.of_definition(self, node, meaning, ())
            case syntax.Construct():
                return fields.construction(self, node, wanted)
            case syntax.Tuple():
                assert isinstance(wanted, Product)
                return program.Tuple(wanted, span, self.expressions(node.items, wanted.items))
            case syntax.Call():
                return self._call(node, wanted)
            case syntax.Operation():
                return self._operation(node, wanted)
            case syntax.Annotated():
                return self.expression(node.value, self.types.of(node))
            case syntax.Select():
                return fields.selection(self, node)
            case syntax.Update():
                return fields.update(self, node)
            case syntax.Text() | syntax.ArrayOf():
                return self._literal(node, as_array(wanted))
            case syntax.Comprehension():
                return self._comprehension(node, as_array(wanted))
            case syntax.Loop():
                return self._loop(node, self.types.of(node))
            case syntax.SortBy():
                array, pattern = self.expression(node.array), only_pattern(self, node.pattern, "sort_by")
                return program.SortBy(array.type, span, array, pattern, self.expression(node.key))
        raise AssertionError(node)

    def _optional(self, node: syntax.Expression | None) -> program.Expression | None:
        return self.expression(node) if node else None

    def _literal(self, node: syntax.Text | syntax.ArrayOf, type_: Array) -> program.Expression:
        items: list[program.Expression]
        if isinstance(node, syntax.Text):
            items = [
                converted(self, program.Constant(U8, node.span, byte), type_.element) for byte in node.value
            ]
        else:
            items = [self.expression(item, type_.element) for item in node.items]
        check_fit(self, Array(type_.element, len(items), fixed=True), type_, node.span)
        return program.ArrayOf(type_, node.span, tuple(items))

    def _comprehension(self, node: syntax.Comprehension, wanted: Array) -> program.Comprehension:
        own = holding(as_array(self.types.of(node)), wanted.element)
        each, condition = self._each(node.each), self._optional(node.condition)
        element = self.expression(node.element, wanted.element)
        type_ = wanted if has_room(wanted, own) else own
        return program.Comprehension(type_, node.span, each, condition, element)

    def _loop(self, node: syntax.Loop, type_: Type) -> program.Loop:
        each, pattern = self._each(node.each) if node.each else None, only_pattern(self, node.pattern, "with")
        start, next_ = self.expressions((node.start, node.next), (type_, type_))
        return program.Loop(type_, node.span, each, pattern, start, self._optional(node.condition), next_)

    def _each(self, each: syntax.Each) -> program.Each:
        pattern = only_pattern(self, each.pattern, "for")
        return program.Each(pattern, self.expression(each.source), self._optional(each.stop))

    def _call(self, node: syntax.Call, wanted: Type) -> program.Expression:
        match meaning := self.results.meanings[node.name]:
            case FunctionSymbol():
                return calls.of_definition(self, node, meaning, node.arguments)
            case FunctionParameter() | program.Extern():
                return calls.of_function(self, node, meaning)
            case Scalar():
                return _cast(self.expression(node.arguments[0]), wanted, node.span)
            case BuiltIn(operator) if operator != "sort_by":
                return self._primitive(node, operator, node.arguments, wanted)
        raise AssertionError(node)

    def _operation(self, node: syntax.Operation, wanted: Type) -> program.Expression:
        span = node.span
        match node.operator:
            case "and":
                left, right = self.expressions(node.operands)
                return program.If(BOOL, span, left, right, program.Constant(BOOL, span, False))
            case "or":
                left, right = self.expressions(node.operands)
                return program.If(BOOL, span, left, program.Constant(BOOL, span, True), right)
            case "real" | "cast":
                return _cast(self.expression(node.operands[0]), wanted, span)
            case operator:
                return self._primitive(node, operator, node.operands, wanted)

    def _primitive(
        self,
        node: syntax.Node,
        operator: program.Operator,
        operands: Sequence[syntax.Expression],
        wanted: Type,
    ) -> program.Primitive:
        type_, common = self.types.of(node), self.types.common(node)
        if common is None:
            return program.Primitive(type_, node.span, operator, self.expressions(operands))
        if operator not in ARRAY_OPERATORS:
            return program.Primitive(type_, node.span, operator, self.expressions(operands, (common, common)))
        own = [present(self.types.of(operand)) for operand in operands]
        if isinstance(wanted, Array) and (operator != "set" or as_array(own[0]).element == wanted.element):
            # Each element ends up as it is wanted, so only those that are not yet so are converted.
            common = wanted.element
            type_ = holding(as_array(type_), common)
        types = [
            holding(as_array(found), common) if role == "array" else common if role == "element" else found
            for found, role in zip(own, ARRAY_OPERATORS[operator].operands, strict=True)
        ]
        return program.Primitive(type_, node.span, operator, self.expressions(operands, types))


def _cast(operand: program.Expression, type_: Type, span: Span) -> program.Expression:
    return operand if operand.type == type_ else program.Primitive(type_, span, "cast", (operand,))
