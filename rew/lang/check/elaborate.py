"""A well-typed definition to the checked program's nodes, with each match checked for coverage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rew.lang import program, syntax
from rew.lang.check.coverage import coverage
from rew.lang.check.results import InferenceResults
from rew.lang.check.scope import FunctionSymbol, Local
from rew.lang.check.unify import OpenProduct, settled
from rew.lang.diagnostics import Diagnostic
from rew.lang.numbers import fitted
from rew.lang.source import Span
from rew.lang.types import BOOL, Constructor, Product, Scalar, Type, Variant


class Elaboration:
    def __init__(
        self, results: InferenceResults, constructors: Mapping[str, Constructor], report: list[Diagnostic]
    ):
        self._results = results
        self._constructors = constructors
        self._report = report
        self._variables: dict[Local, program.Variable] = {}
        self._tuples: dict[OpenProduct, Product] = {}

    def variable(self, local: Local) -> program.Variable:
        if local not in self._variables:
            self._variables[local] = program.Variable(local.name.text, settled(local.type, self._tuples))
        return self._variables[local]

    def expression(self, node: syntax.Expression) -> program.Expression:
        type_, span = settled(self._results.types[node], self._tuples), node.span
        match node:
            case syntax.Constant():
                return program.Constant(type_, span, _value(node, type_))
            case syntax.Name():
                return self._name(node, type_)
            case syntax.Construct():
                constructor = self._constructors[node.name.text]
                return program.Construct(type_, span, constructor, self._expressions(node.fields))
            case syntax.Tuple():
                return program.Tuple(type_, span, self._expressions(node.items))
            case syntax.Call():
                return self._call(node, type_)
            case syntax.Operation():
                return self._operation(node, type_)
            case syntax.Annotated():
                return self.expression(node.value)
            case syntax.Select():
                return _selection(self.expression(node.value), node.key, type_, span)
            case syntax.If():
                return program.If(
                    type_, span, *self._expressions((node.condition, node.then, node.otherwise))
                )
            case syntax.Match():
                return self._match(node, type_)
            case syntax.Fail():
                return program.Fail(type_, span, node.message)

    def _expressions(self, nodes: Sequence[syntax.Expression]) -> tuple[program.Expression, ...]:
        return tuple([self.expression(node) for node in nodes])

    def _name(self, node: syntax.Name, type_: Type) -> program.Expression:
        match meaning := self._results.meanings[node]:
            case Local():
                return program.Use(type_, node.span, self.variable(meaning))
            case program.Extern():
                return program.ExternValue(type_, node.span, meaning)
            case _:
                return program.Call(type_, node.span, node.text, ())

    def _call(self, node: syntax.Call, type_: Type) -> program.Expression:
        arguments = self._expressions(node.arguments)
        match meaning := self._results.meanings[node.name]:
            case FunctionSymbol():
                return program.Call(type_, node.span, meaning.name, arguments)
            case Local():
                return program.OutsideCall(type_, node.span, self.variable(meaning), arguments)
            case program.Extern():
                return program.OutsideCall(type_, node.span, meaning, arguments)
            case Scalar():
                return _cast(arguments[0], type_, node.span)
            case _:
                return program.Primitive(type_, node.span, meaning.operator, arguments)

    def _operation(self, node: syntax.Operation, type_: Type) -> program.Expression:
        span, operands = node.span, self._expressions(node.operands)
        match node.operator:
            case "and":
                return program.If(BOOL, span, operands[0], operands[1], program.Constant(BOOL, span, False))
            case "or":
                return program.If(BOOL, span, operands[0], program.Constant(BOOL, span, True), operands[1])
            case "real" | "cast":
                return _cast(operands[0], type_, span)
            case operator:
                return program.Primitive(type_, span, operator, operands)

    def _match(self, node: syntax.Match, type_: Type) -> program.Expression:
        subject = self.expression(node.subject)
        clauses = [self._clause(clause) for clause in node.clauses]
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

    def _clause(self, node: syntax.Clause) -> program.Clause:
        guard = self.expression(node.guard) if node.guard else None
        return program.Clause(self._pattern(node.pattern), guard, self.expression(node.body), node.span)

    def _pattern(self, node: syntax.Pattern) -> program.Pattern:
        type_, span = settled(self._results.types[node], self._tuples), node.span
        match node:
            case syntax.Wildcard():
                return program.Wildcard(type_, span)
            case syntax.Name():
                return program.Binding(type_, span, self._bound(node), program.Wildcard(type_, span))
            case syntax.AsPattern():
                return program.Binding(type_, span, self._bound(node.name), self._pattern(node.pattern))
            case syntax.Constant():
                return program.LiteralPattern(type_, span, _value(node, type_))
            case syntax.ConstructorPattern():
                constructor = self._constructors[node.name.text]
                return program.ConstructorPattern(type_, span, constructor, self._patterns(node.fields))
            case syntax.TuplePattern():
                return program.TuplePattern(type_, span, self._patterns(node.items))
            case syntax.OrPattern():
                return program.OrPattern(type_, span, self._patterns(node.alternatives))

    def _patterns(self, nodes: Sequence[syntax.Pattern]) -> tuple[program.Pattern, ...]:
        return tuple([self._pattern(node) for node in nodes])

    def _bound(self, name: syntax.Name) -> program.Variable:
        local = self._results.meanings[name]
        assert isinstance(local, Local)
        return self.variable(local)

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
