"""An entry for each name and each expression of a spec, from what the checker has found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import fields

from rew.editor.bodies import Body
from rew.editor.index import Entry, Index
from rew.editor.names import Names, entry, typed
from rew.lang import syntax
from rew.lang.check.built_ins import BuiltIn
from rew.lang.check.checker import Findings
from rew.lang.check.infer.results import shown
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local
from rew.lang.diagnostics import Diagnostic
from rew.lang.parse.lexer import tokens
from rew.lang.parse.modules import Loader
from rew.lang.program import Extern
from rew.lang.source import Source, Span
from rew.lang.spelling import spelled_function
from rew.lang.types import Product, Scalar, Type

_Routine = syntax.Function | syntax.ReactiveNode | syntax.Network


def indexed(source: Source, loader: Loader, findings: Findings, errors: Iterable[Diagnostic]) -> Index:
    if findings.types is None:
        return Index(source, (), complete=False)
    symbols = {symbol.definition.name: symbol for symbol in findings.inferred}
    complete = not any(isinstance(definition, syntax.Broken) for definition in loader.definitions)
    entries = [Entry(token.start, token.end) for token in tokens(source.text) if token.kind == "comment"]
    names, wrong = Names(findings.types), {error.span for error in errors if error.severity == "error"}
    for use, module in loader.used.items():
        if use.module.span.source == source:
            entries += names.use(use, module)
    for definition in loader.modules[source].definitions:
        if isinstance(definition, syntax.Variant | syntax.Alias | syntax.Extern):
            entries += names.declaration(definition)
        elif isinstance(definition, _Routine) and (symbol := symbols.get(definition.name)):
            complete &= not isinstance(symbol.definition.body, syntax.Unset)
            entries += _Definition(definition, Body(symbol, findings), names, wrong).entries()
        else:
            complete = False
    return Index(source, entries, complete)


class _Definition:
    """One with a body. Of an expression that is `wrong`, the checker knows only the type that it expected."""

    def __init__(self, written: _Routine, body: Body, names: Names, wrong: Set[Span]) -> None:
        self._written, self._body, self._names, self._wrong = written, body, names, wrong
        self._variables = body.symbol.definition.variables
        self._streams: dict[str, syntax.Parameter] = {}

    def entries(self) -> Iterator[Entry]:
        written, name = self._written, self._written.name.span
        yield entry(name, *self._names.heading(name), name)
        yield from self._types(*self._variables)
        for parameter in self._body.symbol.definition.parameters or ():
            yield self._name(parameter.name)
            yield from self._types(parameter.type)
        if isinstance(written, syntax.Function):
            yield from self._types(written.result)
            pending: list[object] = [written.body]
        else:
            pending = [written.body if isinstance(written, syntax.Network) else written.equations]
            for stream in _streams(written):
                self._streams.setdefault(stream.name.text, stream)
                yield self._name(stream.name)
                yield from self._types(stream.type)
        for part in pending:
            if isinstance(part, tuple):
                pending += part
            elif isinstance(part, syntax.Node | syntax.Each) and not isinstance(part, syntax.Streams):
                yield from self._own(part)
                pending += (getattr(part, f.name) for f in fields(part) if f.name not in _described(part))

    def _types(self, *types: syntax.Type) -> Iterator[Entry]:
        for type_ in types:
            yield from self._names.type(type_, self._variables)

    def _own(self, node: syntax.Node | syntax.Each) -> Iterator[Entry]:
        """The entries for a node, and for the names in it that are not expressions."""
        body, names = self._body, self._names
        match node:
            case syntax.Name():
                yield self._name(node)
                return
            case syntax.Select() if body.meaning(node.span):
                yield self._name(syntax.Name(node.span, node.span.text))
                return
            case syntax.Lambda():
                taken, given = body.type_of(node.pattern), body.type_of(node.body)
                parameters = taken.items if isinstance(taken, Product) else (taken,)
                yield entry(node.span, _signature(parameters, given, node.span))
                return
            case syntax.Select(span, value, key):
                label = Span(span.source, span.end - len(str(key)), span.end)
                yield names.field(label, body.type_of(value), body.type_of(node))
            case syntax.Update():
                for name, field in zip(node.labels, node.fields, strict=True):
                    yield names.field(name.span, body.type_of(node.value), body.type_of(field))
            case syntax.Construct() | syntax.ConstructorPattern():
                yield names.constructor(node.name, type_ := body.type_of(node))
                for name, part in zip(node.labels[::-1], node.fields[::-1], strict=False):
                    yield names.field(name.span, type_, body.type_of(part), node.name.text.rpartition(".")[2])
            case syntax.Call():
                yield from self._callee(node)
            case syntax.When(case=syntax.ConstructorPattern(name=name)):
                yield names.constructor(name, None)
            case syntax.Equation(type=written) if written:
                yield from self._types(written)
        if isinstance(node, syntax.Expression | syntax.Pattern):
            yield entry(node.span, None if node.span in self._wrong else body.type_of(node))

    def _callee(self, call: syntax.Call) -> Iterator[Entry]:
        name = call.name
        match self._body.meaning(name.span):
            case BuiltIn():
                arguments = [self._body.type_of(argument) for argument in call.arguments]
                signature = _signature(arguments, self._body.type_of(call), name.span)
                yield entry(name.span, typed(name.text, signature) or name.text, "Built in.")
            case FunctionSymbol() | FunctionParameter() | Extern() | Scalar():
                yield self._name(name)

    def _name(self, name: syntax.Name) -> Entry:
        match meaning := self._body.meaning(name.span):
            case Local():
                return entry(name.span, typed(name.text, self._body.variable(meaning)), "", meaning.name.span)
            case FunctionParameter():
                return entry(
                    name.span, typed(name.text, shown(meaning.type, name.span)), "", meaning.name.span
                )
            case FunctionSymbol():
                text, comment = self._names.heading(meaning.span)
                return entry(name.span, text + self._instance(name.span, meaning), comment, meaning.span)
            case Extern():
                return entry(name.span, *self._names.heading(meaning.span), meaning.span)
            case Scalar():
                return self._names.type_name(name, self._variables)
            case BuiltIn():
                return entry(name.span, name.text, "Built in.")
        if stream := self._streams.get(name.text):
            declared = typed(name.text, stream.type.span.one_line)
            is_node = isinstance(self._written, syntax.ReactiveNode)
            return entry(name.span, declared if is_node else f"stream {declared}", "", stream.name.span)
        return next(self._names.constant(name), entry(name.span))

    def _instance(self, name: Span, symbol: FunctionSymbol) -> str:
        """What the type variables of a function stand for at one mention."""
        applied = self._body.applied(name)
        types = [self._body.declared(argument) for argument in applied.arguments] if applied else []
        pairs = zip(symbol.definition.variables, types, strict=False)
        chosen = ", ".join(f"{variable.text} = {type_}" for variable, type_ in pairs if type_)
        return chosen and f"\n// here with {chosen}"


def _described(node: object) -> tuple[str, ...]:
    """The parts that have their entries with that of the node."""
    if isinstance(node, syntax.AsPattern):
        return ()
    return ("name", "labels", "type", "case")


def _streams(definition: syntax.ReactiveNode | syntax.Network) -> Iterator[syntax.Parameter]:
    yield from definition.outputs
    for statement in definition.body if isinstance(definition, syntax.Network) else ():
        yield from statement.declared if isinstance(statement, syntax.Streams) else ()


def _signature(parameters: Sequence[Type | None], result: Type | None, span: Span) -> str:
    known = [type_ for type_ in parameters if type_]
    return spelled_function(known, result, False, span) if result and len(known) == len(parameters) else ""
