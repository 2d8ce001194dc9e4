"""A decorated Python function to a definition."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from dataclasses import replace

from rew.dsl.definition import Definition
from rew.dsl.definition_site import signature_of
from rew.dsl.translate.analysis.analyse import analyse
from rew.dsl.translate.analysis.declared import Declared
from rew.dsl.translate.analysis.facts import UNKNOWN, Fact
from rew.dsl.translate.context import Context, Variables
from rew.dsl.translate.desugar import desugared
from rew.dsl.translate.expressions.forms import Expressions
from rew.dsl.translate.loops import Ending
from rew.dsl.translate.registry import Registry
from rew.dsl.translate.statements import Statements
from rew.lang import syntax
from rew.lang.source import Span

_NO_SOURCE = (
    "REW reads a function's source, which Python does not keep for `exec` or a script on standard input, nor "
    "before 3.13 for its own prompt or `python -c`: define it in a file, in IPython or in a notebook, "
    "or use `rew.compile`"
)


class FunctionReader:
    """After `read`, `repeats_conditions` tells whether a `normalize` evaluates some expression twice."""

    def __init__(self, definition: Definition, registry: Registry, declared: Declared) -> None:
        self.repeats_conditions = False
        self._definition = definition
        self._context = context = Context(definition, registry, declared)
        line = definition.site.line
        node = context.file.definition(definition.function.__code__.co_name, line)
        self._node = node if isinstance(node, ast.FunctionDef) else None
        span = context.file.name_span(self._node) if self._node else context.file.line_span(line)
        self.name = registry.function(definition, span)

    def read(self) -> syntax.Definition:
        definition, name, node = self._definition, self.name, self._node
        if node is None and definition.kind != "extern":
            if inspect.iscoroutinefunction(definition.function):
                return self._broken("an `async` function cannot be compiled")
            return self._broken(f"the source of `{name.text}` is not available", _NO_SOURCE)
        signature = signature_of(definition.function)
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
            return self._broken("`*args` and `**kwargs` cannot be compiled")
        parameters = tuple(map(self._parameter, signature.parameters.values()))
        site = self._context.span(node.returns) if node and node.returns else name.span
        result = self._type(signature.return_annotation, f"the result of `{name.text}`", site)
        variables = tuple(syntax.Name(name.span, each) for each in self._context.annotations.variables)
        if node is None or definition.kind == "extern":
            if any(p.kind is p.KEYWORD_ONLY for p in signature.parameters.values()):
                return self._broken("an extern is called by position, so no parameter can be keyword-only")
            arrow = syntax.ArrowType(name.span, tuple(p.type for p in parameters), result, pure=False)
            return syntax.Extern(name, arrow, "pure" in definition.options)
        if not parameters and definition.kind != "function":
            return self._broken(f"`@rew.{definition.kind}` works on the first parameter, and there is none")
        body = self._body(
            desugared(node, self._context.is_python), [parameter.name for parameter in parameters]
        )
        attributes = tuple(syntax.Attribute(name.span, option, None) for option in definition.options)
        return syntax.Function(
            name, parameters, result, body, attributes, ast.get_docstring(node) or "", variables
        )

    def _parameter(self, parameter: inspect.Parameter) -> syntax.Parameter:
        written = (
            (node for node in ast.walk(self._node.args) if isinstance(node, ast.arg)) if self._node else ()
        )
        node = next((node for node in written if node.arg == parameter.name), None)
        span = self._context.span(node) if node else self.name.span
        type_ = self._type(parameter.annotation, f"parameter `{parameter.name}`", span)
        if isinstance(type_, syntax.ArrayType | syntax.ArrowType):
            self._context.passed.add(parameter.name)
        return syntax.Parameter(syntax.Name(span, parameter.name), type_)

    def _type(self, annotation: object, what: str, span: Span) -> syntax.Type:
        annotations = self._context.annotations
        return (
            annotations.missing(what, span)
            if annotation is inspect.Signature.empty
            else annotations.read(annotation, span)
        )

    def _body(self, node: ast.FunctionDef, parameters: list[syntax.Name]) -> syntax.Expression:
        kind = self._definition.kind
        names = [parameter.text for parameter in parameters]
        variables = Variables(frozenset(names), frozenset(names[:1]))
        context, declared = self._context, self._signature()
        context.enter(node)
        analyse(node, {name: declared.get(name, UNKNOWN) for name in names}, context)

        def translate(
            returned: Callable[[ast.expr | None, Span, Variables], syntax.Expression],
        ) -> syntax.Expression:
            ending = Ending(
                lambda jump, at: returned(getattr(jump, "value", None), context.span(jump), at),
                lambda at: returned(None, context.file.name_span(node), at),
                is_last=True,
                has_value=kind == "normalize" or self._gives_none,
            )
            return Statements(context, node, normalizes=kind == "normalize").block(
                node.body, variables, ending
            )

        if kind == "function":
            return translate(self._returned)
        target, span = replace(parameters[0]), self._context.span(node)
        if kind == "rewrite":
            body = translate(self._returned)
            clauses = _clauses_on(target, body) or (syntax.Clause(span, syntax.Wildcard(span), None, body),)
            return syntax.Match(body.span, "rewrite", target, clauses)

        # In a `normalize`, to return the argument itself is to say that no rule applies.
        misses: set[syntax.Expression] = set()

        def result(value: ast.expr | None, span: Span, at: Variables) -> syntax.Expression:
            if value and not at.is_original(value):
                return self._returned(value, span, at)
            misses.add(miss := syntax.Fail(span))
            return miss

        def is_hit(value: ast.expr | None, span: Span, at: Variables) -> syntax.Expression:
            return syntax.Constant(span, value is not None and not at.is_original(value))

        body = translate(result)
        rules = list(_clauses_on(target, body))
        while rules and rules[-1].body in misses and rules[-1].guard is None:
            misses.remove(rules.pop().body)
        if misses or not _clauses_on(target, body):
            self.repeats_conditions = bool(misses)
            guard = translate(is_hit) if misses else None
            rules = [syntax.Clause(span, syntax.Wildcard(span), guard, body)]
        return syntax.Match(span, "normalize", target, tuple(rules))

    def _returned(self, value: ast.expr | None, span: Span, variables: Variables) -> syntax.Expression:
        if value:
            return Expressions(self._context, variables).passed(
                value, self._signature().get("return", UNKNOWN)
            )
        if self._gives_none:
            return syntax.Absent(span)
        if variables.doubtful:
            return syntax.Fail(span)
        return self._context.error(f"`{self.name.text}` can end without returning a value", span)

    @property
    def _gives_none(self) -> bool:
        return self._signature().get("return", UNKNOWN).optional

    def _signature(self) -> dict[str, Fact]:
        return self._context.declared.signature(self._definition, self.name.span)

    def _broken(self, message: str, hint: str | None = None) -> syntax.Broken:
        self._context.error(message, self.name.span, hint)
        return syntax.Broken(frozenset([self.name.text]))


def _clauses_on(parameter: syntax.Name, body: syntax.Expression) -> tuple[syntax.Clause, ...]:
    """The clauses of a body that is one `match` on the parameter."""
    match body:
        case syntax.Match(keyword="match", subject=syntax.Name(text=parameter.text)):
            return body.clauses
        case _:
            return ()
