"""The heads of definitions: their parameters, results and attributes, and what they rewrite."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rew.lang import limits, syntax
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.types.generics import as_themselves, bindings
from rew.lang.check.unify import INVALID, FunctionType, declared
from rew.lang.diagnostics import Diagnostic, did_you_mean
from rew.lang.flatten import untupled, within
from rew.lang.namespaces import function_key, qualified
from rew.lang.program import Extern
from rew.lang.source import Source, Span
from rew.lang.spelling import either, spelled
from rew.lang.types import I64, Arrow, Product, Scalar, Type, Variant, holds_tree

_ATTRIBUTES = ("inplace", "atomic", "total")


class Signatures:
    """`declared` has the functions by their keys, and `symbols` even those that are defined twice."""

    def __init__(
        self, definitions: Sequence[syntax.Definition], types: Declarations, report: list[Diagnostic]
    ):
        self.declared: dict[str, FunctionSymbol | Extern] = {}
        self.externs: dict[str, Extern] = {}
        self.symbols: list[FunctionSymbol] = []
        self._in_files: dict[tuple[Source, str], FunctionSymbol | Extern] = {}
        self._types = types
        self._report = report
        for definition in definitions:
            if isinstance(definition, syntax.Extern):
                self._declare(definition, self._extern(definition))
            elif isinstance(definition, syntax.Function):
                self.symbols.append(symbol := self.symbol(definition, as_themselves(definition.variables)))
                self._declare(definition, symbol)
                self._check_head(symbol)

    def symbol(self, definition: syntax.Function, arguments: tuple[Type, ...]) -> FunctionSymbol:
        name, bound = definition.name, bindings(definition.variables, arguments)
        result, parameters = self._types.resolve(definition.result, bound), list[Local | FunctionParameter]()
        for parameter in definition.parameters or ():
            if isinstance(type_ := self._types.parameter(parameter.type, bound), FunctionType):
                parameters.append(FunctionParameter(parameter.name, type_))
            else:
                parameters.append(Local(parameter.name, type_))
        recursive = self._types.variants.measures.recursive
        if definition.parameters is None and not recursive.isdisjoint(untupled(result)):
            hint = f"a function can build it: `{name.text} () : {result} = ...`"
            self._error(f"a constant must be plain, but `{result}` is a tree", definition.result.span, hint)
        return FunctionSymbol(qualified(name), definition, arguments, tuple(parameters), result)

    def target(self, symbol: FunctionSymbol) -> Local | None:
        """The parameter whose trees the definition replaces."""
        body = symbol.definition.body
        if not isinstance(body, syntax.Match) or body.keyword in ("match", "let"):
            return None
        name = body.subject.text if isinstance(body.subject, syntax.Name) else None
        target = next((p for p in symbol.parameters if p.name.text == name), None)
        if not isinstance(target, Local):
            self._error(f"`{body.keyword}` takes the name of a parameter", body.subject.span)
            return None
        type_, result = declared(target.type), symbol.result
        if INVALID in within(type_, result):
            return None
        span = symbol.definition.result.span
        given, returned = spelled(type_, span), spelled(result, span)
        if body.keyword == "rewrite":
            if result != type_ and not (isinstance(result, Product) and result.items[0] == type_):
                message = f"a `rewrite` of `{name}` returns `{given}`, not `{returned}`"
                pair = spelled(Product((type_, I64)), span)
                reader = either(span, rew="match", python="@rew.function")
                hint = f"other results may follow it, as in `{pair}`; to read `{name}`, use `{reader}`"
                self._error(message, span, hint)
        elif not (isinstance(type_, Variant) and type_.is_tree):
            self._error(f"`normalize` takes a tree, not `{given}`", body.subject.span)
        elif result != type_:
            self._error(f"a `normalize` of `{name}` returns `{given}`, not `{returned}`", span)
        return target if holds_tree(type_) else None

    def _declare(self, definition: syntax.Function | syntax.Extern, found: FunctionSymbol | Extern) -> None:
        name = definition.name
        first = self._in_files.setdefault((name.span.source, name.text), found)
        if (
            first is not found
            or (first := self.declared.setdefault(function_key(definition), found)) is not found
        ):
            self._types.twice("function", name, first.span)

    def _extern(self, definition: syntax.Extern) -> Extern:
        """It names a C function, so it has no prefix, and named modules share it."""
        name, type_ = definition.name, self._types.parameter(definition.type)
        if not isinstance(type_, FunctionType):
            if type_ is not INVALID:
                hint = f"one without parameters is `extern {name.text} : () -> int`"
                self._error(f"an `extern` is a function, not `{type_}`", definition.type.span, hint)
            return Extern(name.text, Arrow((), INVALID, pure=False), name.span)
        *parameters, result = self._scalars(definition.type, type_)
        extern = Extern(name.text, Arrow(tuple(parameters), result, type_.pure or definition.pure), name.span)
        first = self.externs.setdefault(name.text, extern)
        if qualified(first_name := replace(name, span=first.span)) == qualified(name):
            return extern
        if first.type != extern.type:
            self._types.twice("extern", name, first_name.span)
        return first

    def _scalars(self, written: syntax.Type, function: FunctionType) -> Iterator[Scalar]:
        parts = [declared(part) for part in (*function.parameters, function.result)]
        places = (*written.parameters, written.result) if isinstance(written, syntax.ArrowType) else ()
        for part, place in zip(parts, places or [written] * len(parts), strict=True):
            if not isinstance(part, Scalar):
                found = spelled(part, place.span)
                self._error(f"an outside function takes and returns scalars, not `{found}`", place.span)
            yield part if isinstance(part, Scalar) else INVALID

    def _check_head(self, symbol: FunctionSymbol) -> None:
        definition, name = symbol.definition, symbol.definition.name
        self._types.check_variables(definition.variables)
        self._types.check_distinct("parameter", (parameter.name for parameter in symbol.parameters))
        if len(symbol.parameters) > limits.PARAMETERS:
            self._error(f"`{name.text}` has more parameters than the limit of {limits.PARAMETERS}", name.span)
        for attribute in definition.attributes:
            if attribute.name not in _ATTRIBUTES:
                hint = (
                    did_you_mean(attribute.name, _ATTRIBUTES)
                    or "they take `@inplace`, `@atomic` and `@total`"
                )
                self._error(f"`@{attribute.name}` is not an attribute of functions", attribute.span, hint)
            elif attribute.argument:
                self._error(f"`@{attribute.name}` takes no argument", attribute.argument.span)
            elif attribute.name == "atomic" and symbol.is_generic:
                message = (
                    f"only a call from outside can be atomic, and there is none of the generic `{name.text}`"
                )
                self._error(message, attribute.span, "mark the definition that calls it")

    def _error(self, message: str, span: Span, hint: str | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint))
