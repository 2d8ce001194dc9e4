"""A well-typed definition to the checked program's nodes, with each match checked for coverage.

Where a value flows to a place that stores its arrays in another way, it is built in that way at once if it
can be, and is converted otherwise.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from rew.lang import program, syntax
from rew.lang.check.built_ins import ARRAY_OPERATORS, BuiltIn
from rew.lang.check.elaborate.coverage import coverage
from rew.lang.check.elaborate.exact import ExactTypes, as_array
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.scope import FunctionSymbol, Local
from rew.lang.check.types.storage import has_room, holding, misfit
from rew.lang.diagnostics import Diagnostic
from rew.lang.numbers import fitted
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import BOOL, U8, Array, Arrow, Constructor, Product, Scalar, Type, Variant


class Elaboration:
    def __init__(
        self,
        results: InferenceResults,
        types: ExactTypes,
        constructors: Mapping[str, Constructor],
        report: list[Diagnostic],
    ):
        self._results = results
        self._types = types
        self._constructors = constructors
        self._report = report
        self._variables: dict[Local, program.Variable] = {}

    def variable(self, local: Local) -> program.Variable:
        if local not in self._variables:
            self._variables[local] = program.Variable(local.name.text, self._types.variable(local))
        return self._variables[local]

    def expression(self, node: syntax.Expression, wanted: Type | None = None) -> program.Expression:
        """In the `wanted` type, or else in its own."""
        wanted = wanted or self._types.of(node)
        built = self._built(node, wanted)
        if built.type is wanted or built.type == wanted:
            return built
        self._check_fit(built.type, wanted, node.span)
        return program.Convert(wanted, node.span, built)

    def _built(self, node: syntax.Expression, wanted: Type) -> program.Expression:
        """In the `wanted` type if that costs nothing and means the same."""
        span = node.span
        match node:
            case syntax.Constant():
                return program.Constant(wanted, span, _value(node, wanted))
            case syntax.Name():
                return self._name(node, self._types.of(node))
            case syntax.Construct():
                constructor = self._constructors[node.name.text]
                fields = self._expressions(node.fields, [field.type for field in constructor.fields])
                return program.Construct(wanted, span, constructor, fields)
            case syntax.Tuple():
                assert isinstance(wanted, Product)
                return program.Tuple(wanted, span, self._expressions(node.items, wanted.items))
            case syntax.Call():
                return self._call(node, wanted)
            case syntax.Operation():
                return self._operation(node, wanted)
            case syntax.Annotated():
                return self.expression(node.value, self._types.of(node))
            case syntax.Select():
                return _selection(self.expression(node.value), node.key, self._types.of(node), span)
            case syntax.If():
                parts = self._expressions((node.condition, node.then, node.otherwise), (BOOL, wanted, wanted))
                return program.If(wanted, span, *parts)
            case syntax.Match():
                return self._match(node, wanted)
            case syntax.Fail():
                return program.Fail(wanted, span, node.message)
            case syntax.Unset():
                return program.Unset(wanted, span)
            case syntax.Text() | syntax.ArrayOf():
                return self._literal(node, as_array(wanted))
            case syntax.Comprehension():
                return self._comprehension(node, as_array(wanted))
            case syntax.Loop():
                return self._loop(node, self._types.of(node))
            case syntax.SortBy():
                array, pattern = self.expression(node.array), self._only_pattern(node.pattern, "sort_by")
                return program.SortBy(array.type, span, array, pattern, self.expression(node.key))
        raise AssertionError(node)

    def _expressions(
        self, nodes: Sequence[syntax.Expression], types: Sequence[Type | None] = ()
    ) -> tuple[program.Expression, ...]:
        return tuple([self.expression(node, type_) for node, type_ in zip_longest(nodes, types)])

    def _optional(self, node: syntax.Expression | None) -> program.Expression | None:
        return self.expression(node) if node else None

    def _literal(self, node: syntax.Text | syntax.ArrayOf, type_: Array) -> program.ArrayOf:
        items: list[program.Expression]
        if isinstance(node, syntax.Text):
            items = [program.Constant(U8, node.span, byte) for byte in node.value]
        else:
            items = [self.expression(item, type_.element) for item in node.items]
        self._check_fit(Array(type_.element, len(items), fixed=True), type_, node.span)
        return program.ArrayOf(type_, node.span, tuple(items))

    def _comprehension(self, node: syntax.Comprehension, wanted: Array) -> program.Comprehension:
        own = holding(as_array(self._types.of(node)), wanted.element)
        each, condition = self._each(node.each), self._optional(node.condition)
        element = self.expression(node.element, wanted.element)
        type_ = wanted if has_room(wanted, own) else own
        return program.Comprehension(type_, node.span, each, condition, element)

    def _loop(self, node: syntax.Loop, type_: Type) -> program.Loop:
        each, pattern = self._each(node.each) if node.each else None, self._only_pattern(node.pattern, "with")
        start, next_ = self._expressions((node.start, node.next), (type_, type_))
        return program.Loop(type_, node.span, each, pattern, start, self._optional(node.condition), next_)

    def _check_fit(self, found: Type, wanted: Type, span: Span) -> None:
        if arrays := misfit(found, wanted):
            array, room = arrays
            length = f"{'' if array.fixed else 'at most '}{array.capacity}"
            message = f"an array of length {length} does not fit `{spelled(room, span)}`"
            self._report.append(Diagnostic(message, span))

    def _each(self, each: syntax.Each) -> program.Each:
        pattern = self._only_pattern(each.pattern, "for")
        return program.Each(pattern, self.expression(each.source), self._optional(each.stop))

    def _name(self, node: syntax.Name, type_: Type) -> program.Expression:
        match meaning := self._results.meanings[node]:
            case Local():
                return program.Use(type_, node.span, self.variable(meaning))
            case program.Extern():
                return program.ExternValue(type_, node.span, meaning)
            case _:
                return program.Call(type_, node.span, node.text, ())

    def _call(self, node: syntax.Call, wanted: Type) -> program.Expression:
        span, arguments = node.span, node.arguments
        match meaning := self._results.meanings[node.name]:
            case FunctionSymbol():
                types = [self._types.variable(parameter) for parameter in meaning.parameters]
                return program.Call(meaning.result, span, meaning.name, self._arguments(arguments, types))
            case Local():
                return program.OutsideCall(wanted, span, self.variable(meaning), self._expressions(arguments))
            case program.Extern():
                return program.OutsideCall(wanted, span, meaning, self._expressions(arguments))
            case Scalar():
                return _cast(self.expression(arguments[0]), wanted, span)
            case BuiltIn(operator):
                if operator == "sort_by":
                    return self._built(self._results.sorts[node], wanted)
                return self._primitive(node, operator, arguments, wanted)

    def _arguments(
        self, nodes: Sequence[syntax.Expression], types: Sequence[Type]
    ) -> tuple[program.Expression, ...]:
        """A pure function stands as it is for one that need not be."""
        return self._expressions(nodes, [None if isinstance(type_, Arrow) else type_ for type_ in types])

    def _operation(self, node: syntax.Operation, wanted: Type) -> program.Expression:
        span = node.span
        match node.operator:
            case "and":
                left, right = self._expressions(node.operands)
                return program.If(BOOL, span, left, right, program.Constant(BOOL, span, False))
            case "or":
                left, right = self._expressions(node.operands)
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
        type_, common = self._types.of(node), self._types.common(node)
        if common is None:
            return program.Primitive(type_, node.span, operator, self._expressions(operands))
        if operator not in ARRAY_OPERATORS:
            return program.Primitive(
                type_, node.span, operator, self._expressions(operands, (common, common))
            )
        own = [self._types.of(operand) for operand in operands]
        if isinstance(wanted, Array) and (operator != "set" or as_array(own[0]).element == wanted.element):
            # Each element ends up as it is wanted, so only those that are not yet so are converted.
            common = wanted.element
            type_ = holding(as_array(type_), common)
        types = [
            holding(as_array(found), common) if role == "array" else common if role == "element" else found
            for found, role in zip(own, ARRAY_OPERATORS[operator].operands, strict=True)
        ]
        return program.Primitive(type_, node.span, operator, self._expressions(operands, types))

    def _match(self, node: syntax.Match, type_: Type) -> program.Expression:
        subject = self.expression(node.subject)
        clauses = [self._clause(clause, type_) for clause in node.clauses]
        covered = coverage(clauses, exhaustive=node.keyword != "normalize")
        if covered is None:
            message = "these patterns are too intricate to check for missed cases and dead clauses"
            self._warn(message, node.subject.span, "split the match into smaller ones")
        else:
            for index in covered.dead:
                if not node.clauses[index].implied:
                    self._warn("this clause can never match", clauses[index].pattern.span)
            if covered.missed:
                span = node.clauses[0].span if node.keyword == "let" else node.span
                guarded = any(clause.guard for clause in clauses)
                hint = "a clause with a guard is not counted as covering its case" if guarded else None
                self._warn(f"this `{node.keyword}` misses a case: `{covered.missed}`", span, hint)
            needless = {index for index in covered.dead if node.clauses[index].implied}
            clauses = [clause for index, clause in enumerate(clauses) if index not in needless]
        if node.keyword == "normalize" and isinstance(subject, program.Use):
            return program.Normalize(type_, node.span, subject.variable, tuple(clauses))
        return program.Match(type_, node.span, subject, tuple(clauses))

    def _clause(self, node: syntax.Clause, type_: Type) -> program.Clause:
        pattern, guard = self._pattern(node.pattern), self._optional(node.guard)
        return program.Clause(pattern, guard, self.expression(node.body, type_), node.span)

    def _only_pattern(self, node: syntax.Pattern, keyword: str) -> program.Pattern:
        pattern = self._pattern(node)
        clause = program.Clause(pattern, None, program.Fail(BOOL, node.span), None)
        if (covered := coverage([clause], exhaustive=True)) and covered.missed:
            self._warn(f"this `{keyword}` misses a case: `{covered.missed}`", node.span)
        return pattern

    def _pattern(self, node: syntax.Pattern) -> program.Pattern:
        type_, span = self._types.of(node), node.span
        match node:
            case syntax.Wildcard():
                return program.Wildcard(type_, span)
            case syntax.Name():
                return program.Binding(type_, span, self._bound(node, type_), program.Wildcard(type_, span))
            case syntax.AsPattern():
                inner = self._pattern(node.pattern)
                return program.Binding(type_, span, self._bound(node.name, type_), inner)
            case syntax.Constant():
                return program.LiteralPattern(type_, span, _value(node, type_))
            case syntax.ConstructorPattern():
                constructor = self._constructors[node.name.text]
                return program.ConstructorPattern(type_, span, constructor, self._patterns(node.fields))
            case syntax.TuplePattern():
                return program.TuplePattern(type_, span, self._patterns(node.items))
            case syntax.OrPattern():
                return program.OrPattern(type_, span, self._patterns(node.alternatives))
            case syntax.Text():
                bytes_ = tuple(program.LiteralPattern(U8, span, byte) for byte in node.value)
                return program.ArrayPattern(type_, span, bytes_, None)
            case syntax.ArrayPattern():
                rest = self._pattern(node.rest) if node.rest else None
                return program.ArrayPattern(type_, span, self._patterns(node.items), rest)

    def _patterns(self, nodes: Sequence[syntax.Pattern]) -> tuple[program.Pattern, ...]:
        return tuple([self._pattern(node) for node in nodes])

    def _bound(self, name: syntax.Name, type_: Type) -> program.Variable:
        local = self._results.meanings[name]
        assert isinstance(local, Local)
        variable = self.variable(local)
        if variable.type is not type_ and variable.type != type_:
            here, before = spelled(type_, name.span), spelled(variable.type, name.span)
            message = f"`{name.text}` has type `{here}` here, but `{before}` before `|`"
            self._report.append(Diagnostic(message, name.span, "give each a clause of its own"))
        return variable

    def _warn(self, message: str, span: Span, hint: str | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint, severity="warning"))


def _selection(subject: program.Expression, key: str | int, type_: Type, span: Span) -> program.Match:
    """A match with a clause for each way in which the subject can have the part."""
    whole, variable = subject.type, program.Variable(key if isinstance(key, str) else "item", type_)

    def part(of: Type, chosen: bool) -> program.Pattern:
        blank = program.Wildcard(of, span)
        return program.Binding(of, span, variable, blank) if chosen else blank

    patterns: list[program.Pattern] = []
    if isinstance(whole, Product) and isinstance(key, int):
        index = key + len(whole.items) if key < 0 else key
        if whole.items[index : index + 1] == (type_,):
            items = tuple(part(item, i == index) for i, item in enumerate(whole.items))
            patterns.append(program.TuplePattern(whole, span, items))
    for constructor in whole.constructors if isinstance(whole, Variant) else ():
        if any((field.name, field.type) == (key, type_) for field in constructor.fields):
            fields = tuple(part(field.type, field.name == key) for field in constructor.fields)
            patterns.append(program.ConstructorPattern(whole, span, constructor, fields))
    if not patterns:  # The subject always fails.
        never = program.Clause(program.Wildcard(whole, span), None, program.Fail(type_, span), span)
        return program.Match(type_, span, subject, (never,))
    pattern = patterns[0] if len(patterns) == 1 else program.OrPattern(whole, span, tuple(patterns))
    clause = program.Clause(pattern, None, program.Use(type_, span, variable), span)
    return program.Match(type_, span, subject, (clause,))


def _cast(operand: program.Expression, type_: Type, span: Span) -> program.Expression:
    return operand if operand.type == type_ else program.Primitive(type_, span, "cast", (operand,))


def _value(literal: syntax.Constant, type_: Type) -> program.Number:
    if isinstance(literal.value, bool):
        return literal.value
    assert isinstance(type_, Scalar)
    value = fitted(literal.value, type_)
    assert value is not None
    return value
