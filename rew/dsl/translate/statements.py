"""Python statements to one expression.

An assignment is a `let` around what follows. What follows an `if` or a `match` is written again in
each branch that reaches it, which shows the back end whole clauses. Where that would multiply
branches, and none returns, they instead yield the variables they assign to one `let`.
"""

from __future__ import annotations

import ast
import copy
import typing
from collections.abc import Sequence
from dataclasses import replace

from rew.dsl.definition import definition_of
from rew.dsl.translate.analysis import flow
from rew.dsl.translate.analysis.names import CHANGING_METHODS, captured, updated
from rew.dsl.translate.context import Context, Variables
from rew.dsl.translate.expressions.forms import Expressions
from rew.dsl.translate.loops import Ending, Loop
from rew.dsl.translate.patterns import pattern
from rew.dsl.translate.sequences import changes
from rew.dsl.translate.sequences.places import assign, element_at, list_at
from rew.dsl.translate.writer import Writer
from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span

_COMPOUND = ast.If | ast.Match | ast.For | ast.While
_INSTEAD: dict[type[ast.AST], str] = {
    ast.FunctionDef: "define it outside, with `@rew.function`",
    ast.Try: "a fault ends the whole call, so test for its cause beforehand",
}


class Statements:
    def __init__(self, context: Context, function: ast.FunctionDef, normalizes: bool) -> None:
        self._context = context
        self._function = function
        self._normalizes = normalizes
        self._budget = limits.CLAUSE_SIZE + sum(isinstance(node, ast.stmt) for node in ast.walk(function))

    def block(
        self, statements: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        if not statements:
            return ending.ended(variables)
        span = self._context.span(statements[0])
        self._budget -= 1
        if self._budget < 0:
            message = f"this function's paths unfold past the limit of {limits.CLAUSE_SIZE:,} statements"
            where = self._context.file.name_span(self._function)
            raise SpecError([Diagnostic(message, where, "move a part into a function")])
        with self._context.nested(span):
            return self._statement(statements[0], statements[1:], variables, ending)

    def _statement(
        self, node: ast.stmt, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        context = self._context
        span, expressions = context.span(node), Expressions(context, variables)
        match node:
            case ast.Return(value=ast.IfExp() as choice) if ending.is_last:
                returns = (
                    [ast.copy_location(ast.Return(value), value)] for value in (choice.body, choice.orelse)
                )
                return syntax.If(
                    span, expressions.test(choice.test), *[self.block(r, variables, ending) for r in returns]
                )
            case ast.Return() | ast.Break() | ast.Continue():
                return ending.jumped(node, variables)
            case ast.Raise(exc=ast.Call(args=[message, *_])):
                return syntax.Fail(span, self._message(message))
            case ast.Raise():
                return syntax.Fail(span)
            case ast.Expr(value=ast.Call(func=callee)) if context.peek(callee) is typing.assert_never:
                return syntax.Fail(span)
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
                return self.block(rest, variables, ending)
            case ast.Assert():
                broken = syntax.Fail(span, self._message(node.msg) if node.msg else "")
                return syntax.If(
                    span, expressions.test(node.test), self.block(rest, variables, ending), broken
                )
            case ast.Assign(value=ast.IfExp() as choice) | ast.AnnAssign(value=ast.IfExp() as choice) if (
                self._passes_on_original(node, variables)
            ):
                branches = [copy.copy(node), copy.copy(node)]
                branches[0].value, branches[1].value = choice.body, choice.orelse
                blocks = [self.block([branch, *rest], variables, ending) for branch in branches]
                return syntax.If(span, expressions.test(choice.test), *blocks)
            case ast.Expr() | ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Delete():
                w, errors = context.writer(node, "[]"), len(context.registry.report)
                after = self._simple(node, w, expressions)
                if len(context.registry.report) > errors and captured(node) & context.live.after[node]:
                    return syntax.Fail(span)  # What follows could only be misread.
                return w.done(self.block(rest, after.variables, ending))
            case ast.If() | ast.Match():
                return self._branching(node, rest, variables, ending)
            case ast.For() | ast.While():
                loop = Loop(node, rest, expressions)
                if self._decides(node, loop.handed_on, variables) and loop.handed_on:
                    said = "after this loop it would not be known whether a variable is the argument itself"
                    return context.error(said, span, "return from the loop as soon as a rule applies")
                return loop.written(self.block, ending)
        return context.error("this kind of statement cannot be compiled", span, _INSTEAD.get(type(node)))

    def _simple(self, node: ast.stmt, w: Writer, reader: Expressions) -> Expressions:
        """Binds what a statement assigns, and gives the reader of what follows."""
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner, method)) as call) if method in CHANGING_METHODS:
                changes.call_changing(reader, w, call, owner, method)
            case ast.Expr(value):
                self._check_not_lost(value)
                w.let(syntax.Wildcard(w.span), reader.read(value))
            case ast.Assign([ast.Name() as target], ast.Call(ast.Attribute(owner, "pop")) as call):
                return assign(
                    reader, w, target, changes.call_changing(reader, w, call, owner, "pop"), reader.fact(call)
                )
            case ast.Assign([target], value) | ast.AnnAssign(target, value=ast.expr() as value):
                after = assign(reader, w, target, reader.read(value), reader.fact(value))
                is_original = isinstance(target, ast.Name) and reader.variables.is_original(value)
                return after.assigning((), captured(target) if is_original else ())
            case ast.Assign(targets, value):
                shared = w.kept(reader.read(value))
                for target in targets:
                    reader = assign(reader, w, target, shared(), reader.fact(value))
            case ast.AugAssign(target, ast.Add(), value) if reader.fact(target).class_ is list:
                if place := list_at(reader, w, target):
                    changes.extend(reader, w, place, target, value)
            case ast.AugAssign(ast.Subscript() as target):
                if place := element_at(reader, w, target):
                    place.write(w.kept(reader.binary(node, place(), reader.fact(target), node.value)))
            case ast.AugAssign(target):
                result = reader.binary(node, reader.read(target), reader.fact(target), node.value)
                return assign(reader, w, target, result, reader.fact(target).as_array)
            case ast.Delete(targets):
                for target in targets:
                    changes.delete(reader, w, target)
        return reader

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

    def _branching(
        self, node: ast.If | ast.Match, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        multiplies = any(isinstance(later, _COMPOUND) for later in rest) and flow.exits([node]) > 1
        if not multiplies or any(flow.jumps([node])) or self._decides(node, captured(node), variables):
            return self._branches(node, rest, variables, ending)
        context, w = self._context, self._context.writer(node)
        names, end = sorted(updated(node) & context.live.after[node]), context.file.name_span(self._function)
        joined = Ending(
            ending.jumped, lambda at: w.packed([context.variable(name, end, at) for name in names])
        )
        w.let(
            w.unpacking([w.variable(name)() for name in names]), self._branches(node, (), variables, joined)
        )
        return w.done(self.block(rest, variables.assign(names), ending))

    def _branches(
        self, node: ast.If | ast.Match, rest: Sequence[ast.stmt], variables: Variables, ending: Ending
    ) -> syntax.Expression:
        context = self._context
        span, expressions = context.span(node), Expressions(context, variables)
        if isinstance(node, ast.If):
            then, otherwise = [
                self.block([*branch, *rest], variables, ending) for branch in flow.branches(node)
            ]
            return syntax.If(span, expressions.test(node.test), then, otherwise)
        clauses = []
        is_original = variables.is_original(node.subject)
        for case in node.cases:
            names = captured(case.pattern)
            whole = case.pattern.name if isinstance(case.pattern, ast.MatchAs) else None
            inner = variables.assign(names, [whole] if whole and is_original else [])
            guard = Expressions(context, inner).test(case.guard) if case.guard else None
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
        if not flow.ends_in_catch_all(node) and (rest or not ending.is_last or ending.has_value):
            body = self.block(rest, replace(variables, doubtful=True), ending)
            clauses.append(syntax.Clause(body.span, syntax.Wildcard(span), None, body, implied=True))
        return syntax.Match(span, "match", expressions.read(node.subject), tuple(clauses))

    def _decides(self, node: ast.stmt, assigned: frozenset[str], variables: Variables) -> bool:
        """Whether the way through a statement decides which variables of a `normalize` are its argument."""
        return (self._normalizes and bool(assigned & variables.originals)) or self._passes_on_original(
            node, variables
        )

    def _passes_on_original(self, node: ast.stmt, variables: Variables) -> bool:
        """Whether a statement of a `normalize` may assign the argument itself to a variable."""
        return self._normalizes and any(map(variables.is_original, flow.assigned_values(node)))

    def _check_not_lost(self, node: ast.expr) -> None:
        """Outside compiled code a rewrite changes its argument, so it is easy to think that it does here."""
        definition = definition_of(self._context.peek(node.func)) if isinstance(node, ast.Call) else None
        if definition and definition.kind in ("rewrite", "normalize"):
            hint = "here a call never changes its argument; assign the result"
            self._context.error("the result of this rewrite is lost", self._context.span(node), hint)
