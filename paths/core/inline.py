"""Checked program to core language, with the helpers inlined."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.program import Expression, Function, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, Product, holds_tree
from rew.paths.core import ir as core
from rew.paths.core.helpers import Helpers, helpers, is_let
from rew.paths.core.ir import Arm, Atom, Block, Branch, Case, Let, Operation, Routine, Yield

# What the variables of one body stand for. No two bindings share a variable, so nothing is ever hidden.
Scope: TypeAlias = dict[Variable, Atom]


def inline(definitions: Mapping[str, Function]) -> dict[str, Routine]:
    known = helpers(definitions)
    return {name: _Inliner(known, name).routine(function) for name, function in definitions.items()}


def _mapped(pattern: Pattern, change: Callable[[Pattern], Pattern]) -> Pattern:
    """The pattern with those just inside it changed."""
    parts = tuple([change(part) for part in core.subpatterns(pattern)])
    match pattern:
        case source.Binding(type_, span, variable):
            return source.Binding(type_, span, variable, parts[0])
        case source.ConstructorPattern(type_, span, constructor):
            return source.ConstructorPattern(type_, span, constructor, parts)
        case source.TuplePattern(type_, span) | source.OrPattern(type_, span):
            return type(pattern)(type_, span, parts)
    return pattern


def _renamed(pattern: Pattern, names: Mapping[Variable, Variable]) -> Pattern:
    """A variable that has no new name is no longer bound."""
    pattern = _mapped(pattern, lambda part: _renamed(part, names))
    if not isinstance(pattern, source.Binding):
        return pattern
    return (
        replace(pattern, variable=names[pattern.variable]) if pattern.variable in names else pattern.pattern
    )


def _fresh(pattern: Pattern) -> dict[Variable, Variable]:
    return {old: Variable(old.name, old.type) for old in core.bound(pattern)}


def _choices(pattern: Pattern) -> list[source.OrPattern]:
    """The or-patterns that bind something."""
    own = [pattern] if isinstance(pattern, source.OrPattern) and any(core.bound(pattern)) else []
    return own + [choice for part in core.subpatterns(pattern) for choice in _choices(part)]


@dataclass(frozen=True, slots=True)
class _Inliner:
    helpers: Helpers
    into: str

    def routine(self, function: Function) -> Routine:
        scope: Scope = {parameter: parameter for parameter in function.parameters}
        match function.body:
            case source.Match(subject=source.Use(variable=target), clauses=clauses) if (
                target is function.target
            ):
                # Even one that only gives names stays a clause, for `explain`.
                body = Block((), Case(target, self.arms(clauses, scope), function.body.span))
            case source.Normalize(target=target, clauses=clauses):
                body = Block((), Case(target, self.arms(clauses, scope), function.body.span))
            case _:
                body = self.block(function.body, scope, [])
        head = function.name, function.span, function.parameters, function.result
        return Routine(*head, body, function.target, isinstance(function.body, source.Normalize))

    def block(self, expression: Expression, scope: Scope, lets: list[Let]) -> Block:
        value = self.atom(expression, scope, lets)
        if lets and lets[-1].variable is value and isinstance(last := lets[-1].operation, Branch):
            return Block((*lets[:-1], *last.block.lets), last.block.end)
        while isinstance(expression, source.Match) and is_let(expression):
            expression = expression.clauses[0].body
        return Block(tuple(lets), Yield(value, expression.span))

    def arms(self, clauses: tuple[source.Clause, ...], scope: Scope) -> tuple[Arm, ...]:
        return tuple(
            [self.arm(clause.pattern, clause.guard, clause.body, clause.span, scope) for clause in clauses]
        )

    def arm(
        self, pattern: Pattern, guard: Expression | None, body: Expression, span: Span | None, scope: Scope
    ) -> Arm:
        """Several or-patterns in one clause could bind in exponentially many ways. So they only test, and
        each is then matched again by itself for its names."""
        postponed: dict[Variable, source.OrPattern] = {}

        def testing(part: Pattern) -> Pattern:
            if not (isinstance(part, source.OrPattern) and any(core.bound(part))):
                return _mapped(part, testing)
            postponed[whole := Variable("", part.type)] = part
            return source.Binding(part.type, part.span, whole, _renamed(part, {}))

        if len(_choices(pattern)) > 1:
            pattern = testing(pattern)
        scope.update(names := _fresh(pattern))

        def block(expression: Expression) -> Block:
            lets: list[Let] = []
            for whole, choice in postponed.items():
                scope.update(self.chosen(names[whole], choice, lets))
            return self.block(expression, scope, lets)

        return Arm(_renamed(pattern, names), block(guard) if guard else None, block(body), span)

    def chosen(self, subject: Variable, choice: source.OrPattern, lets: list[Let]) -> dict[Variable, Atom]:
        """What an or-pattern binds, given that it matches."""
        span, variables = choice.span, list(core.bound(choice))
        uses = tuple(source.Use(variable.type, span, variable) for variable in variables)
        type_ = Product(tuple(use.type for use in uses)) if uses[1:] else uses[0].type
        value = source.Tuple(type_, span, uses) if uses[1:] else uses[0]
        arms = tuple(self.arm(each, None, value, None, {}) for each in choice.alternatives)
        whole = Variable("" if uses[1:] else variables[0].name, type_)
        lets.append(Let(whole, Branch(Block((), Case(subject, arms, span)), span)))
        if not uses[1:]:
            return {variables[0]: whole}
        items = [Let(Variable(v.name, v.type), core.Item(whole, n)) for n, v in enumerate(variables)]
        lets += items
        return {variable: let.variable for variable, let in zip(variables, items, strict=True)}

    def atom(self, expression: Expression, scope: Scope, lets: list[Let], name: str = "") -> Atom:
        """Appends to `lets` what evaluates the expression, and gives the name of its value."""

        def atoms(expressions: tuple[Expression, ...]) -> tuple[Atom, ...]:
            return tuple([self.atom(part, scope, lets) for part in expressions])

        span = expression.span
        operation: Operation
        match expression:
            case source.Constant():
                return expression
            case source.Use():
                return scope[expression.variable]
            case source.ExternValue():
                return expression.extern
            case source.Construct():
                operation = core.Build(expression.constructor, atoms(expression.fields))
            case source.Tuple():
                operation = core.Pack(atoms(expression.items))
            case source.Primitive(operator="eq" | "ne", operands=(left, right)) if leaf := _leaf(left, right):
                # To compare with a constructor that has no fields is to match it.
                subject = self.atom(right if leaf is left else left, scope, lets)
                answers = (
                    source.Constant(BOOL, span, (expression.operator == "eq") == same)
                    for same in (True, False)
                )
                pattern = source.ConstructorPattern(leaf.type, span, leaf.constructor, ())
                operation = _either(subject, pattern, *(Block((), Yield(each, span)) for each in answers))
            case source.Primitive():
                operation = core.Apply(expression.operator, atoms(expression.operands), span)
            case source.Call() if self.helpers.is_inlined(expression.function, self.into):
                helper = self.helpers.definitions[expression.function]
                arguments = dict(zip(helper.parameters, atoms(expression.arguments), strict=True))
                return self.atom(helper.body, arguments, lets, name)
            case source.Call():
                operation = core.Invoke(expression.function, atoms(expression.arguments), span)
            case source.OutsideCall(callee=callee):
                known = scope[callee] if isinstance(callee, Variable) else callee
                operation = core.InvokeExternal(known, atoms(expression.arguments))
            case source.If():
                condition = self.atom(expression.condition, scope, lets)
                then, otherwise = (
                    self.block(expression.then, scope, []),
                    self.block(expression.otherwise, scope, []),
                )
                operation = _either(condition, source.LiteralPattern(BOOL, span, True), then, otherwise)
            case source.Match(clauses=(clause,)) if is_let(expression):
                subject = self.atom(expression.subject, scope, lets, _name(clause.pattern))
                self.unpack(clause.pattern, subject, scope, lets)
                return self.atom(clause.body, scope, lets, name)
            case source.Match():
                subject = self.atom(expression.subject, scope, lets)
                case = Case(subject, self.arms(expression.clauses, scope), span)
                operation = Branch(Block((), case), span)
            case source.Fail():
                operation = Branch(Block((), core.Abort(expression.message, span)), span)
            case source.Normalize():
                raise AssertionError("normalize stands only as a whole body")
        lets.append(Let(Variable(name, expression.type), operation))
        return lets[-1].variable

    def unpack(self, pattern: Pattern, value: Atom, scope: Scope, lets: list[Let]) -> None:
        """Binds a pattern that holds only names and tuples."""
        if isinstance(pattern, source.Binding):
            scope[pattern.variable] = value
            self.unpack(pattern.pattern, value, scope, lets)
        elif isinstance(pattern, source.TuplePattern):
            assert isinstance(value, Variable)
            for index, item in enumerate(pattern.items):
                lets.append(Let(part := Variable(_name(item), item.type), core.Item(value, index)))
                self.unpack(item, part, scope, lets)


def _leaf(*operands: Expression) -> source.Construct | None:
    leaves = (each for each in operands if isinstance(each, source.Construct) and not each.fields)
    return next((leaf for leaf in leaves if holds_tree(leaf.type)), None)


def _either(subject: Atom, pattern: Pattern, then: Block, otherwise: Block) -> Branch:
    arms = (
        Arm(pattern, None, then, None),
        Arm(source.Wildcard(pattern.type, pattern.span), None, otherwise, None),
    )
    return Branch(Block((), Case(subject, arms, pattern.span)), pattern.span)


def _name(pattern: Pattern) -> str:
    return pattern.variable.name if isinstance(pattern, source.Binding) else ""
