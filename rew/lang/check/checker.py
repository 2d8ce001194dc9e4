"""Definitions from either front end to a checked program, with all their faults reported together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rew.lang import limits, syntax
from rew.lang.check.elaborate.exact import ExactTypes
from rew.lang.check.elaborate.expressions import Elaboration
from rew.lang.check.infer.expressions import infer
from rew.lang.check.scope import FunctionSymbol, Globals, Local
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.unify import INVALID, settled
from rew.lang.diagnostics import Diagnostic, did_you_mean, in_order
from rew.lang.errors import SpecError
from rew.lang.flatten import untupled, within
from rew.lang.program import Extern, Function, Program
from rew.lang.source import Source, Span
from rew.lang.spelling import either, spelled
from rew.lang.types import I64, Arrow, Layout, Product, Variant, holds_tree

_ATTRIBUTES = ("inplace", "atomic")


@dataclass(frozen=True, slots=True)
class Checked:
    """`sources` are the files that were read, and the paths where a module was sought in vain."""

    program: Program
    warnings: tuple[Diagnostic, ...]
    sources: tuple[Path, ...]


def check(
    definitions: Sequence[syntax.Definition],
    layout: Layout,
    *,
    reported: Sequence[Diagnostic] = (),
    visible: Mapping[Source, Set[Source]] | None = None,
    sources: Sequence[Path] = (),
) -> Checked:
    """Raises `SpecError` if there is an error here, or among what the front end has `reported`."""
    report = list(reported)
    program = _Checker(Declarations(definitions, layout, report), report).run(definitions, visible or {})
    if any(diagnostic.severity == "error" for diagnostic in report):
        raise SpecError(report)
    return Checked(program, in_order(report), tuple(sources))


class _Checker:
    def __init__(self, types: Declarations, report: list[Diagnostic]) -> None:
        self._types = types
        self._report = report
        self._declared: dict[str, FunctionSymbol | Extern] = {}
        self._constants_used: dict[FunctionSymbol, list[FunctionSymbol]] = {}

    def run(self, definitions: Sequence[syntax.Definition], visible: Mapping[Source, Set[Source]]) -> Program:
        bodies: list[tuple[syntax.Function, FunctionSymbol]] = []
        for definition in definitions:
            if isinstance(definition, syntax.Extern):
                self._declare(definition.name, self._extern(definition))
            elif isinstance(definition, syntax.Function):
                symbol = self._symbol(definition)
                self._declare(definition.name, symbol)
                bodies.append((definition, symbol))
        globals_ = Globals(self._types, self._declared, visible)
        functions = [self._function(definition, symbol, globals_) for definition, symbol in bodies]
        self._check_constants()
        return Program(
            self._types.variants,
            self._types.aliases,
            {function.name: function for function in functions if function},
            {name: extern for name, extern in self._declared.items() if isinstance(extern, Extern)},
        )

    def _declare(self, name: syntax.Name, declared: FunctionSymbol | Extern) -> None:
        if (first := self._declared.setdefault(name.text, declared)) is not declared:
            self._types.twice("function", name, first.span)

    def _extern(self, definition: syntax.Extern) -> Extern | FunctionSymbol:
        name, type_ = definition.name, self._types.resolve(definition.type, parameter=True)
        if isinstance(type_, Arrow):
            return Extern(name.text, replace(type_, pure=type_.pure or definition.pure), name.span)
        if type_ is not INVALID:
            hint = f"one without parameters is `extern {name.text} : () -> int`"
            self._error(f"an `extern` is a function, not `{type_}`", definition.type.span, hint)
        return FunctionSymbol(name.text, (), INVALID, True, name.span)

    def _symbol(self, definition: syntax.Function) -> FunctionSymbol:
        name, result = definition.name, self._types.resolve(definition.result)
        parameters = [
            Local(p.name, self._types.resolve(p.type, parameter=True)) for p in definition.parameters or ()
        ]
        names: dict[str, Local] = {}
        for parameter in parameters:
            if (first := names.setdefault(parameter.name.text, parameter)) is not parameter:
                self._types.twice("parameter", parameter.name, first.name.span)
        if len(parameters) > limits.PARAMETERS:
            self._error(f"`{name.text}` has more parameters than the limit of {limits.PARAMETERS}", name.span)
        if definition.parameters is None and not self._types.recursive.isdisjoint(untupled(result)):
            hint = f"a function can build it: `{name.text} () : {result} = ...`"
            self._error(f"a constant must be plain, but `{result}` is a tree", definition.result.span, hint)
        return FunctionSymbol(name.text, tuple(parameters), result, definition.parameters is None, name.span)

    def _function(
        self, definition: syntax.Function, symbol: FunctionSymbol, globals_: Globals
    ) -> Function | None:
        attributes = self._attributes(definition)
        target = self._target(definition, symbol)
        results = infer(definition.body, symbol, globals_, self._report)
        if symbol.is_constant:
            used = results.meanings.values()
            self._constants_used[symbol] = [
                m for m in used if isinstance(m, FunctionSymbol) and m.is_constant
            ]
        if not results.well_typed or (self._types.oversized and results.has_arrays):
            return None
        types = ExactTypes(definition.body, results, self._types)
        elaboration = Elaboration(results, types, self._types.constructors, self._report)
        return Function(
            name=symbol.name,
            parameters=tuple(map(elaboration.variable, symbol.parameters)),
            result=symbol.result,
            body=elaboration.expression(definition.body, symbol.result),
            target=elaboration.variable(target) if target else None,
            inplace="inplace" in attributes,
            atomic="atomic" in attributes,
            doc=definition.doc,
            span=symbol.span,
        )

    def _attributes(self, definition: syntax.Function) -> set[str]:
        for attribute in definition.attributes:
            if attribute.name not in _ATTRIBUTES:
                hint = did_you_mean(attribute.name, _ATTRIBUTES) or "they take `@inplace` and `@atomic`"
                self._error(f"`@{attribute.name}` is not an attribute of functions", attribute.span, hint)
            elif attribute.argument:
                self._error(f"`@{attribute.name}` takes no argument", attribute.argument.span)
        return {attribute.name for attribute in definition.attributes}

    def _target(self, definition: syntax.Function, symbol: FunctionSymbol) -> Local | None:
        """The parameter whose trees the definition replaces."""
        body = definition.body
        if not isinstance(body, syntax.Match) or body.keyword in ("match", "let"):
            return None
        name = body.subject.text if isinstance(body.subject, syntax.Name) else None
        target = next((p for p in symbol.parameters if p.name.text == name), None)
        if target is None:
            self._error(f"`{body.keyword}` takes the name of a parameter", body.subject.span)
            return None
        type_, result = settled(target.type), symbol.result
        if INVALID in within(type_, result):
            return None
        span = definition.result.span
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

    def _check_constants(self) -> None:
        try:
            TopologicalSorter(self._constants_used).prepare()
        except CycleError as error:
            cycle: list[FunctionSymbol] = error.args[1][::-1]
            names = " -> ".join(constant.name for constant in cycle)
            self._error(f"constant `{cycle[0].name}` depends on itself in a cycle: {names}", cycle[0].span)

    def _error(self, message: str, span: Span, hint: str | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint))
