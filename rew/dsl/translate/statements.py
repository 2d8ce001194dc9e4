"""Python statements to one expression.

An assignment is a `let` around what follows. What follows an `if` or a `match` is written again in
each branch that reaches it, which shows the back end whole clauses. Where that would multiply
branches, and none returns, they instead yield the variables they assign to one `let`.
"""

from __future__ import annotations

import ast
import copy
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rew.dsl.definition import definition_of
from rew.dsl.translate import flow
from rew.dsl.translate.context import Context, Variables
from rew.dsl.translate.expressions import Expressions
from rew.dsl.translate.nodes import let
from rew.dsl.translate.patterns import captured, pattern, target
from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span

_LOOP = "write it as a recursion; a call in tail position compiles to a loop"


@dataclass(frozen=True, slots=True)
class Ending:
    """What the value of a block is. `returned` is given `None` where control runs off the function's end."""

    returned: Callable[[ast.expr | None, Span, Variables], syntax.Expression]
    joined: tuple[str, ...] | None = None


class Statements:
    def __init__(self, context: Context, function: ast.FunctionDef, normalizes: bool) -> None:
        self._context = context
        self._function = function
        self._normalizes = normalizes
        self._budget = limits.CLAUSE_SIZE + sum(isinstance(node, ast.stmt) for node in ast.walk(function))
        self._declared = {
            node.target.id: node.annotation
            for node in ast.walk(function)
            if isinstance(node, ast.AnnAssign)
            and isinstance(node.target, ast.Name)
            and context.peek(node.annotation) is not typing.Final
        }

    def block(
        self, statements: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        if not statements:
            return self._end(variables, ending)
        span = self._context.span(statements[0])
        self._budget -= 1
        if self._budget < 0:
            message = f"this function's paths unfold past the limit of {limits.CLAUSE_SIZE:,} statements"
            where = self._context.file.name_span(self._function)
            raise SpecError([Diagnostic(message, where, "move a part into a function")])
        with self._context.nested(span):
            return self._statement(statements[0], statements[1:], variables, ending)

    def _end(self, variables: Variables, ending: Ending) -> syntax.Expression:
        span = self._context.file.name_span(self._function)
        if ending.joined is None:
            return ending.returned(None, span, variables)
        values = [self._context.variable(name, span, variables) for name in ending.joined]
        if len(values) > 1:
            return syntax.Tuple(span, tuple(values))
        return values[0] if values else syntax.Constant(span, True)

    def _statement(
        self, node: ast.stmt, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        context = self._context
        span, expressions = context.span(node), Expressions(context, variables)
        match node:
            case ast.Return(value=ast.IfExp() as choice):
                returns = (
                    [ast.copy_location(ast.Return(value), value)] for value in (choice.body, choice.orelse)
                )
                return syntax.If(
                    span, expressions.read(choice.test), *[self.block(r, variables, ending) for r in returns]
                )
            case ast.Return():
                return ending.returned(node.value, span, variables)
            case ast.Raise(exc=ast.Call(args=[message, *_])):
                return syntax.Fail(span, self._message(message))
            case ast.Raise():
                return syntax.Fail(span)
            case ast.Expr(value=ast.Call(func=callee)) if context.peek(callee) is typing.assert_never:
                return syntax.Fail(span)
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
                return self.block(rest, variables, ending)
            case ast.Expr():
                self._check_not_lost(node.value)
                return let(
                    syntax.Wildcard(span), expressions.read(node.value), self.block(rest, variables, ending)
                )
            case ast.Assert():
                broken = syntax.Fail(span, self._message(node.msg) if node.msg else "")
                return syntax.If(
                    span, expressions.read(node.test), self.block(rest, variables, ending), broken
                )
            case ast.Assign(value=ast.IfExp() as choice) | ast.AnnAssign(value=ast.IfExp() as choice) if (
                self._passes_on_original(node, variables)
            ):
                branches = [copy.copy(node), copy.copy(node)]
                branches[0].value, branches[1].value = choice.body, choice.orelse
                blocks = [self.block([branch, *rest], variables, ending) for branch in branches]
                return syntax.If(span, expressions.read(choice.test), *blocks)
            case (
                ast.Assign(targets=[single], value=value)
                | ast.AnnAssign(target=single, value=ast.expr() as value)
            ):
                originals = (
                    [single.id] if isinstance(single, ast.Name) and variables.is_original(value) else []
                )
                after = self.block(rest, variables.assign(captured(single), originals), ending)
                return self._assignment(single, expressions.read(value), after)
            case ast.Assign():
                after = self.block(rest, variables.assign(captured(node)), ending)
                name = context.temporary(span)
                for each in reversed(node.targets):
                    after = self._assignment(each, replace(name), after)
                return let(name, expressions.read(node.value), after)
            case ast.AugAssign():
                after = self.block(rest, variables.assign(captured(node)), ending)
                return self._assignment(
                    node.target, expressions.binary(node.op, node.target, node.value, span), after
                )
            case ast.If() | ast.Match():
                return self._branching(node, rest, variables, ending)
            case ast.For() | ast.While():
                return context.error("a loop cannot be compiled", span, _LOOP)
        return context.error("this kind of statement cannot be compiled", span)

    def _message(self, node: ast.expr) -> str:
        """A message is fixed when it is compiled, so what is known only later stays as it is written."""
        match node:
            case ast.JoinedStr(parts):
                return "".join(map(self._message, parts))
            case ast.BinOp(left, ast.Add(), right):
                return self._message(left) + self._message(right)
            case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
                return self._message(template)
            case ast.FormattedValue(value, conversion=-1, format_spec=None):
                return self._message(value)
            case ast.FormattedValue(value):
                return f"{{{ast.unparse(value)}}}"
        known = node.value if isinstance(node, ast.Constant) else self._context.peek(node)
        return str(known) if isinstance(known, str | int | float) else f"{{{ast.unparse(node)}}}"

    def _assignment(
        self, node: ast.expr, value: syntax.Expression, after: syntax.Expression
    ) -> syntax.Expression:
        context = self._context
        if isinstance(node, ast.Name) and (annotation := self._declared.get(node.id)):
            type_ = context.annotations.read(ast.unparse(annotation), context.span(annotation))
            value = syntax.Annotated(value.span, value, type_)
        return let(target(node, context), value, after)

    def _branching(
        self, node: ast.If | ast.Match, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        multiplies = any(isinstance(later, ast.If | ast.Match) for later in rest) and flow.exits([node]) > 1
        if not multiplies or flow.returns(node):
            return self._branches(node, rest, variables, ending)
        span, assigned = self._context.span(node), captured(node)
        # After a join it would not be known whether a `normalize` returns its own argument.
        decides = (self._normalizes and assigned & variables.originals) or self._passes_on_original(
            node, variables
        )
        if decides:
            return self._branches(node, rest, variables, ending)
        names = sorted(assigned & flow.live(rest, frozenset(ending.joined or ())))
        bound: list[syntax.Pattern] = [syntax.Name(span, name) for name in names] or [syntax.Wildcard(span)]
        value = self._branches(node, (), variables, replace(ending, joined=tuple(names)))
        after = self.block(rest, variables.assign(names), ending)
        return let(syntax.TuplePattern(span, tuple(bound)) if len(bound) > 1 else bound[0], value, after)

    def _branches(
        self, node: ast.If | ast.Match, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        context = self._context
        span, expressions = context.span(node), Expressions(context, variables)
        if isinstance(node, ast.If):
            then, otherwise = [
                self.block([*branch, *rest], variables, ending) for branch in flow.branches(node)
            ]
            return syntax.If(span, expressions.read(node.test), then, otherwise)
        clauses = []
        is_original = variables.is_original(node.subject)
        for case in node.cases:
            names = captured(case.pattern)
            whole = case.pattern.name if isinstance(case.pattern, ast.MatchAs) else None
            inner = variables.assign(names, [whole] if whole and is_original else [])
            guard = Expressions(context, inner).read(case.guard) if case.guard else None
            body = self.block([*case.body, *rest], inner, ending)
            head = context.span(case.pattern)
            whole_case = Span(head.source, head.start, context.span(case.body[-1]).end)
            # A last `case _` is often there for the type checker alone, so it may be dead.
            needless = (
                case is node.cases[-1] and flow.ends_in_catch_all(node) and isinstance(body, syntax.Fail)
            )
            clauses.append(syntax.Clause(whole_case, pattern(case.pattern, context), guard, body, needless))
            if guard:
                variables = variables.clobber(names)
        if not flow.ends_in_catch_all(node) and (rest or ending.joined is not None or self._normalizes):
            body = self.block(rest, replace(variables, doubtful=True), ending)
            clauses.append(syntax.Clause(body.span, syntax.Wildcard(span), None, body, implied=True))
        return syntax.Match(span, "match", expressions.read(node.subject), tuple(clauses))

    def _passes_on_original(self, node: ast.stmt, variables: Variables) -> bool:
        """Whether a statement of a `normalize` may assign the argument itself to a variable."""
        return self._normalizes and any(map(variables.is_original, flow.assigned_values(node)))

    def _check_not_lost(self, node: ast.expr) -> None:
        """Outside compiled code a rewrite changes its argument, so it is easy to think that it does here."""
        definition = definition_of(self._context.peek(node.func)) if isinstance(node, ast.Call) else None
        if definition and definition.kind in ("rewrite", "normalize"):
            hint = "here a call never changes its argument; assign the result"
            self._context.error("the result of this rewrite is lost", self._context.span(node), hint)
