"""Definitions from either front end to a checked program, with all their faults reported together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import cast

from rew.lang import syntax
from rew.lang.check.elaborate.context import Typed
from rew.lang.check.elaborate.exact import ExactTypes
from rew.lang.check.elaborate.expressions import Elaboration
from rew.lang.check.infer.expressions import infer
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.instances import Closure, Instance, Instances
from rew.lang.check.scope import FunctionSymbol, Globals, Local
from rew.lang.check.signatures import Signatures
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.types.generics import blaming
from rew.lang.check.unify import FunctionType, declared
from rew.lang.diagnostics import Diagnostic, in_order
from rew.lang.errors import SpecError
from rew.lang.flatten import mentioned, named
from rew.lang.namespaces import Module, Namespaces, is_private
from rew.lang.program import Function, Program, subexpressions
from rew.lang.source import Source
from rew.lang.types import Arrow, Layout, Scalar, Type, Variant


@dataclass(frozen=True, slots=True)
class Checked:
    """`sources` are the files that were read, and the paths where a module was sought in vain."""

    program: Program
    warnings: tuple[Diagnostic, ...]
    sources: tuple[Path, ...]


@dataclass(slots=True)
class Findings:
    """What the checker has found out, even of a spec with errors. Only a well typed body is `exact`."""

    types: Declarations | None = None
    inferred: dict[FunctionSymbol, InferenceResults] = field(default_factory=dict)
    exact: dict[FunctionSymbol, ExactTypes] = field(default_factory=dict)


def check(
    definitions: Sequence[syntax.Definition],
    layout: Layout,
    *,
    reported: Sequence[Diagnostic] = (),
    modules: Mapping[Source, Module] | None = None,
    sources: Sequence[Path] = (),
    with_generics: bool = False,
    findings: Findings | None = None,
) -> Checked:
    """Raises `SpecError` if there is an error here, or among what the front end has `reported`.

    A program `with_generics` also has each generic definition as it stands, with its type variables and with
    outside functions of any type, unless it reads a field of a type variable. It can be proved, but not
    compiled.
    """
    report, names = list(reported), Namespaces(modules or {}, definitions)
    program = _Checker(definitions, names, layout, report, findings or Findings()).run(with_generics)
    if any(diagnostic.severity == "error" for diagnostic in report):
        raise SpecError(report)
    return Checked(program, in_order(report), tuple(sources))


@dataclass(frozen=True, slots=True)
class _Inferred:
    symbol: FunctionSymbol
    target: Local | None
    results: InferenceResults
    has_errors: bool


class _Checker:
    def __init__(
        self,
        definitions: Sequence[syntax.Definition],
        names: Namespaces,
        layout: Layout,
        report: list[Diagnostic],
        findings: Findings,
    ) -> None:
        self._report, self._findings = report, findings
        self._types = findings.types = Declarations(definitions, names, layout, report)
        self._signatures = Signatures(definitions, self._types, report)
        self._globals = Globals(self._types, self._signatures.declared)
        self._inferred = {symbol: self._infer(symbol) for symbol in self._signatures.symbols}
        findings.inferred = {symbol: inferred.results for symbol, inferred in self._inferred.items()}
        self._resizing = _resizing(self._inferred.values())
        self._typed: dict[tuple[FunctionSymbol, tuple[Type, ...]], Typed | None] = {}

    def run(self, with_generics: bool) -> Program:
        self._check_constants()
        instances, functions = Instances(), dict[str, Function]()
        for symbol in self._signatures.symbols:
            closures = tuple(Closure.outside(_as_outside(p.type), p.name.text) for p in symbol.functions)
            whole = Instance(symbol.name, symbol, symbol.types, closures, None)
            if symbol.is_generic and with_generics and self._inferred[symbol].results.well_typed:
                instances.add(whole)
            # What is generic and not kept is elaborated only for the warnings.
            is_kept = with_generics or not symbol.is_generic
            if (function := self._function(whole, instances if is_kept else None)) is not None:
                functions[symbol.name] = function
        public = {name: function for name, function in functions.items() if not is_private(name)}
        while instances.pending:
            instance = instances.pending.popleft()
            with blaming(instance.origin, self._report):
                if function := self._function(instance, instances):
                    functions[instance.name] = function
        functions |= instances.lambdas
        aliases = {
            name: meant
            for name, type_ in self._types.aliases.items()
            if (meant := type_.outside if isinstance(type_, FunctionType) else type_) and not is_private(name)
        }
        generic = (symbol.name for symbol in self._signatures.symbols if symbol.is_generic)
        return Program(
            self._variants(aliases.values(), functions.values()),
            aliases,
            public,
            self._signatures.externs,
            {name: function for name, function in functions.items() if name not in public},
            tuple(name for name in generic if (with_generics or name not in public) and not is_private(name)),
            self._types.names.synonyms(),
            total=tuple(
                (symbol.name, symbol.span)
                for symbol in self._signatures.symbols
                if any(attribute.name == "total" for attribute in symbol.definition.attributes)
            ),
        )

    def _infer(self, symbol: FunctionSymbol) -> _Inferred:
        before = len(self._report)
        target, results = self._signatures.target(symbol), infer(symbol, self._globals, self._report)
        return _Inferred(symbol, target, results, len(self._report) > before)

    def _function(self, instance: Instance, instances: Instances | None) -> Function | None:
        if (key := (instance.symbol, instance.types)) not in self._typed:
            self._typed[key] = self._with_types(*key)
        if (typed := self._typed[key]) is None:
            return None
        function = Elaboration(typed, instance, instances, self._report).function()
        return function if instances else None

    def _with_types(self, symbol: FunctionSymbol, types: tuple[Type, ...]) -> Typed | None:
        """`None` if it is not well typed."""
        inferred = self._inferred[symbol]
        if types != symbol.types and not inferred.has_errors:
            inferred = self._infer(self._signatures.symbol(symbol.definition, types))
        results, is_oversized = inferred.results, self._types.variants.measures.oversized
        if inferred.has_errors or not results.well_typed or (is_oversized and results.has_storage):
            return None
        exact = ExactTypes(inferred.symbol, results, self._types, self._resizing)
        self._findings.exact[inferred.symbol] = exact
        return Typed(inferred.symbol, inferred.target, results, exact)

    def _variants(self, aliases: Iterable[Type], functions: Iterable[Function]) -> dict[str, Variant]:
        """Those that are defined, and then by name the instances that the program has a use for."""
        defined = self._types.defined
        found = dict.fromkeys([*defined.values(), *named(*aliases, *_types_in(functions))])
        for variant in (pending := list(found)):
            pending += [held for held in mentioned(variant) if held not in found]
            found |= dict.fromkeys(mentioned(variant))
        return defined | {variant.name: variant for variant in sorted(found, key=str)}

    def _check_constants(self) -> None:
        needs = {
            symbol: [callee for callee in inferred.results.callees if callee.is_constant]
            for symbol, inferred in self._inferred.items()
            if symbol.is_constant
        }
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            cycle: list[FunctionSymbol] = error.args[1][::-1]
            names = " -> ".join(constant.name for constant in cycle)
            message = f"constant `{cycle[0].name}` depends on itself in a cycle: {names}"
            self._report.append(Diagnostic(message, cycle[0].span))


def _as_outside(type_: FunctionType) -> Arrow:
    *parameters, result = (cast(Scalar, declared(part)) for part in (*type_.parameters, type_.result))
    return Arrow(tuple(parameters), result, type_.pure)


def _types_in(functions: Iterable[Function]) -> Iterator[Type]:
    for function in functions:
        yield from (parameter.type for parameter in function.parameters)
        yield from {id(node.type): node.type for node in subexpressions(function.body)}.values()


def _resizing(definitions: Iterable[_Inferred]) -> set[FunctionSymbol]:
    """The generic definitions that may change the length of an array whose whole type is a variable."""
    generic = [each for each in definitions if each.symbol.types]
    found = {each.symbol for each in generic if each.results.resizes}
    while more := {each.symbol for each in generic if found.intersection(each.results.callees)} - found:
        found |= more
    return found
