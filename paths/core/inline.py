"""Checked program to core language.

Helpers that are not recursive are inlined, so that `node(node(a, x, b), y, c)` becomes one set of
moves. What follows a tree-valued `if` or `match` is repeated in each branch, so that each branch knows
where its subtrees end up. Both stop at a budget, past which there is a call instead.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, holds_tree
from rew.paths.core import ir as core
from rew.paths.core.ir import Arm, Atom, Bind, Case, Operation, Routine, Term, Yield
from rew.paths.core.selectors import fused, is_selector
from rew.paths.cycles import cycles

INLINE_BUDGET = 400
REPEAT_BUDGET = 600

Scope: TypeAlias = Mapping[Variable, Atom]


@dataclass(frozen=True, slots=True)
class _Branching:
    """Control flow in the middle of a term, until the rest of that term is known."""

    term: Term
    span: Span


Pending: TypeAlias = list[tuple[Variable, Operation | _Branching]]


def routines(definitions: Mapping[str, source.Function]) -> dict[str, Routine]:
    inliner = _Inliner(definitions)
    calls = {name: dict.fromkeys(_called(function.body)) for name, function in definitions.items()}
    for name, cycle in cycles(calls).items():
        routine = inliner.define(definitions[name])
        if calls[name] and not routine.parameters and not holds_tree(routine.result):
            continue  # A constant is computed once.
        if not cycle and not routine.normalizes and routine.body.extent.size <= INLINE_BUDGET:
            inliner.small.add(name)
        elif cycle == (name,) and routine.body.extent.size <= INLINE_BUDGET and is_selector(routine):
            inliner.selectors.add(name)
    return inliner.routines


def _called(body: Expression) -> Iterator[str]:
    return (part.function for part in source.subexpressions(body) if isinstance(part, source.Call))


def _bound(pattern: Pattern) -> Iterator[Variable]:
    match pattern:
        case source.Binding():
            yield pattern.variable
            yield from _bound(pattern.pattern)
        case source.ConstructorPattern(fields=parts) | source.TuplePattern(items=parts):
            for part in parts:
                yield from _bound(part)
        case source.OrPattern():
            yield from _bound(pattern.alternatives[0])


def _only_names(pattern: Pattern) -> bool:
    match pattern:
        case source.Binding():
            return _only_names(pattern.pattern)
        case source.TuplePattern():
            return all(map(_only_names, pattern.items))
        case _:
            return isinstance(pattern, source.Wildcard)


def _is_let(match: source.Match) -> bool:
    """Whether a match of one clause only gives names. That of a `rewrite` stays a clause, for `explain`."""
    pattern = match.clauses[0].pattern
    return _only_names(pattern) and not (isinstance(match.subject, source.Use) and holds_tree(pattern.type))


@dataclass(slots=True)
class _Inliner:
    definitions: Mapping[str, source.Function]
    routines: dict[str, Routine] = field(default_factory=dict)
    small: set[str] = field(default_factory=set)
    selectors: set[str] = field(default_factory=set)
    defining: str = ""
    # Sets of variables have no order of their own, and the generated C must not vary.
    serial: dict[Variable, int] = field(default_factory=dict)

    def define(self, function: source.Function) -> Routine:
        self.defining = function.name
        scope = {self.number(parameter): parameter for parameter in function.parameters}
        body: Term
        if isinstance(function.body, source.Normalize):
            body = Case(function.body.target, self.arms(function.body.clauses, scope))
        else:
            body = self.term(function.body, scope)
        normalizes = isinstance(function.body, source.Normalize)
        routine = Routine(
            function.name,
            function.span,
            function.parameters,
            function.result,
            body,
            function.target,
            normalizes,
        )
        self.routines[routine.name] = routine
        return routine

    def number(self, variable: Variable) -> Variable:
        self.serial.setdefault(variable, len(self.serial))
        return variable

    def term(self, expression: Expression, scope: Scope) -> Term:
        pending: Pending = []
        return self.sequence(pending, self.atom(expression, scope, pending))

    def sequence(self, pending: Pending, value: Atom) -> Term:
        term: Term = Yield(value)
        for variable, operation in reversed(pending):
            if isinstance(operation, _Branching):
                term = self.follow(operation, variable, term)
            else:
                term = Bind(variable, operation, term)
        return term

    def follow(self, first: _Branching, variable: Variable, rest: Term) -> Term:
        """The term that binds `variable` to what `first` yields and goes on with `rest`."""
        if isinstance(rest, Yield) and rest.value is variable:
            return first.term
        repeats = first.term.extent.exits - 1
        if not holds_tree(variable.type) and repeats > 0:
            return Bind(variable, core.Nested(first.term), rest)
        if repeats * rest.extent.size <= REPEAT_BUDGET:
            return core.graft(first.term, variable, rest)
        name, parameters = self.part(), self.ordered(first.term.extent.free)
        self.routines[name] = Routine(name, first.span, parameters, variable.type, first.term)
        return Bind(variable, core.Invoke(name, parameters, first.span), rest)

    def part(self) -> str:
        return f"{self.defining} (part {len(self.routines)})"

    def ordered(self, variables: frozenset[Variable]) -> tuple[Variable, ...]:
        return tuple(sorted(variables, key=self.serial.__getitem__))

    def arms(self, clauses: tuple[source.Clause, ...], scope: Scope) -> tuple[Arm, ...]:
        def arm(clause: source.Clause) -> Arm:
            renamed = {old: self.number(Variable(old.name, old.type)) for old in _bound(clause.pattern)}
            inner = {**scope, **renamed}
            guard = self.term(clause.guard, inner) if clause.guard else None
            return Arm(clause.pattern, renamed, guard, self.term(clause.body, inner), clause.span)

        return tuple(map(arm, clauses))

    def atom(self, expression: Expression, scope: Scope, pending: Pending, name: str = "") -> Atom:
        """Appends to `pending` what evaluates the expression, and gives the name of its value."""
        start = len(pending)
        value = self.evaluate(expression, scope, pending, name)
        if not self.selectors or holds_tree(expression.type):
            return value
        for index in reversed(range(start, len(pending))):
            found, call = pending[index]
            if isinstance(call, core.Invoke) and call.routine in self.selectors:
                selector, reader = self.routines[call.routine], self.sequence(pending[index + 1 :], value)
                if selector.body.extent.exits * reader.extent.size > REPEAT_BUDGET:
                    break
                part, others = self.part(), self.ordered(reader.extent.free - {found})
                self.routines[part] = fused(selector, part, found, reader, expression.type, others)
                value = self.number(Variable(name, expression.type))
                pending[index:] = [(value, core.Invoke(part, call.operands + others, call.span))]
        return value

    def evaluate(self, expression: Expression, scope: Scope, pending: Pending, name: str) -> Atom:
        def atoms(expressions: tuple[Expression, ...]) -> tuple[Atom, ...]:
            return tuple(self.atom(part, scope, pending) for part in expressions)

        span = expression.span
        operation: Operation | _Branching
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
            case source.Primitive():
                operation = core.Apply(expression.operator, atoms(expression.operands))
            case source.Call() if expression.function in self.small:
                helper = self.definitions[expression.function]
                arguments = dict(zip(helper.parameters, atoms(expression.arguments), strict=True))
                return self.atom(helper.body, arguments, pending, name)
            case source.Call():
                operation = core.Invoke(expression.function, atoms(expression.arguments), span)
            case source.OutsideCall(callee=callee):
                known = scope[callee] if isinstance(callee, Variable) else callee
                operation = core.InvokeOutside(known, atoms(expression.arguments))
            case source.If():
                condition = self.atom(expression.condition, scope, pending)
                true, other = source.LiteralPattern(BOOL, span, True), source.Wildcard(BOOL, span)
                then = Arm(true, {}, None, self.term(expression.then, scope), None)
                otherwise = Arm(other, {}, None, self.term(expression.otherwise, scope), None)
                operation = _Branching(Case(condition, (then, otherwise)), span)
            case source.Match(clauses=(source.Clause(pattern, None, body),)) if _is_let(expression):
                label = pattern.variable.name if isinstance(pattern, source.Binding) else ""
                subject = self.atom(expression.subject, scope, pending, label)
                return self.atom(body, {**scope, **self.unpack(pattern, subject, pending)}, pending, name)
            case source.Match():
                subject = self.atom(expression.subject, scope, pending)
                operation = _Branching(Case(subject, self.arms(expression.clauses, scope)), span)
            case source.Fail():
                operation = _Branching(core.Abort(), span)
            case source.Normalize():
                raise AssertionError("normalize stands only as a whole body")
        variable = self.number(Variable(name, expression.type))
        pending.append((variable, operation))
        return variable

    def unpack(self, pattern: Pattern, value: Atom, pending: Pending) -> dict[Variable, Atom]:
        """Binds a pattern that holds only names and tuples."""
        names: dict[Variable, Atom] = {}
        if isinstance(pattern, source.Binding):
            names = {pattern.variable: value, **self.unpack(pattern.pattern, value, pending)}
        elif isinstance(pattern, source.TuplePattern):
            assert isinstance(value, Variable)
            for index, item in enumerate(pattern.items):
                part = self.number(Variable("", item.type))
                pending.append((part, core.Item(value, index)))
                names |= self.unpack(item, part, pending)
        return names
