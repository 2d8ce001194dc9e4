"""The type of every expression in one definition, and the meaning of every name.

The expected type is pushed inward, so that an error points at the smallest part that is wrong.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice

from rew.lang import limits, syntax
from rew.lang.check.built_ins import BUILT_IN_FUNCTIONS, NEVER_CASTS, BuiltIn
from rew.lang.check.infer.operators import Operators
from rew.lang.check.infer.patterns import check_pattern
from rew.lang.check.infer.results import InferenceResults, is_invalid, shown
from rew.lang.check.scope import FunctionSymbol, Globals, Local, Locals, Meaning
from rew.lang.check.types.declarations import BUILT_IN_TYPES
from rew.lang.check.unify import (
    INVALID,
    Open,
    OpenArray,
    OpenProduct,
    Unknown,
    known,
    open_leaves,
)
from rew.lang.diagnostics import Diagnostic, Note, counted, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.spelling import PythonSource, either
from rew.lang.types import BOOL, Arrow, Product, Scalar, Variant


def infer(
    body: syntax.Expression, symbol: FunctionSymbol, globals_: Globals, report: list[Diagnostic]
) -> InferenceResults:
    results = InferenceResults(globals_.types, globals_.numbered, report)
    _Inference(globals_, results).definition(body, symbol)
    results.check_settled()
    return results


class _Inference:
    def __init__(self, globals_: Globals, results: InferenceResults) -> None:
        self._globals = globals_
        self._results = results
        self._operators = Operators(results, self._check, self._infer)
        self._scope: Locals = {}
        self._in_clauses = 0  # How many of the nodes typed so far lie in finished clauses.
        self._early: list[tuple[syntax.Select, Open]] = []  # Of values whose type was not known yet.

    def definition(self, body: syntax.Expression, symbol: FunctionSymbol) -> None:
        self._scope = {parameter.name.text: parameter for parameter in symbol.parameters}
        with self._clause(symbol.span):
            if isinstance(body, syntax.Match):
                self._results.types[body] = symbol.result
                self._match(body, symbol.result)
            else:
                self._check(body, symbol.result)
        for node, part in self._early.copy():
            self._results.expect(node, self._select(node, known(self._results.types[node.value])), part)

    def _check(self, node: syntax.Expression, expected: Open) -> None:
        self._results.types[node] = expected
        match node:
            case syntax.Constant():
                self._results.literal(node, expected)
            case syntax.Name():
                self._results.expect(node, self._value(node), expected)
            case syntax.Construct():
                for field, type_ in zip(node.fields, self._results.field_types(node, expected), strict=True):
                    self._check(field, type_)
            case syntax.Tuple():
                for item, type_ in zip(node.items, self._results.item_types(node, expected), strict=True):
                    self._check(item, type_)
                if next(islice(open_leaves(expected), limits.SCALARS, None), None):
                    message = f"this tuple holds more scalars than the limit of {limits.SCALARS:,}"
                    raise SpecError([Diagnostic(message, node.span)])
            case syntax.Call():
                self._results.expect(node, self._call(node), expected)
            case syntax.Operation():
                result = self._operators.apply(node.operator, node.symbol, node.operands)
                self._results.expect(node, result, expected)
            case syntax.Annotated():
                annotated = self._results.annotations[node] = self._globals.types.resolve(node.type)
                self._check(node.value, annotated)
                self._results.expect(node, annotated, expected)
            case syntax.Select():
                self._results.expect(node, self._select(node, self._infer(node.value)), expected)
            case syntax.If():
                self._check(node.condition, BOOL)
                self._check(node.then, expected)
                self._check(node.otherwise, expected)
            case syntax.Match():
                if node.keyword in ("rewrite", "normalize"):
                    message = f"`{node.keyword}` stands only as the whole body of a definition"
                    self._results.error(
                        message, node.span, "use `match` here, or call a definition of its own"
                    )
                self._match(node, expected)
            case syntax.Text():
                self._results.text(node, expected)
            case syntax.ArrayOf():
                element = self._results.element_type(node, expected)
                for item in node.items:
                    self._check(item, element)
            case syntax.Comprehension():
                element = self._results.element_type(node, expected)
                with self._binding(node.each.pattern, self._each(node.each)):
                    if node.condition:
                        self._check(node.condition, BOOL)
                    self._check(node.element, element)
            case syntax.Loop():
                self._loop(node, expected)
            case syntax.SortBy():
                self._results.expect(node, self._sort(node), expected)
            case syntax.Lambda():
                hint = "define a function instead; a function parameter takes an `extern`"
                self._results.error("a lambda stands only as the key of `sort_by`", node.span, hint)

    def _infer(self, node: syntax.Expression) -> Open:
        type_ = Unknown()
        self._check(node, type_)
        return known(type_)

    def _match(self, node: syntax.Match, expected: Open) -> None:
        subject = self._infer(node.subject)
        if not node.clauses and node.keyword != "normalize":
            self._results.error(f"this `{node.keyword}` has no clauses", node.span)
        for clause in node.clauses:
            with self._clause(clause.span), self._binding(clause.pattern, subject):
                if clause.guard:
                    self._check(clause.guard, BOOL)
                self._check(clause.body, expected)

    def _loop(self, node: syntax.Loop, expected: Open) -> None:
        """Only Python's loops may carry their own variable, as they do if it is read afterwards."""
        element = self._each(node.each) if node.each else INVALID
        self._results.loop_states.append(expected)
        self._check(node.start, expected)
        with self._binding(node.pattern, expected) as carried:
            if node.condition:
                self._check(node.condition, BOOL)
            with self._binding(node.each.pattern, element) if node.each else nullcontext(Locals()) as bound:
                self._check(node.next, expected)
        if not isinstance(node.span.source, PythonSource):
            for name in bound.keys() & carried.keys():
                note = Note("it is first bound here", bound[name].name.span)
                self._results.error(
                    f"`{name}` is bound twice in one loop", carried[name].name.span, note=note
                )

    def _each(self, each: syntax.Each) -> Open:
        """The type of what a loop or a comprehension goes through."""
        if each.stop is None:
            counting = either(each.source.span, rew="0 .. n", python="range(n)")
            return self._operators.element(each.source, f"to count, write `{counting}`")
        symbol = either(each.source.span, rew="..", python="range")
        start, stop = (
            self._operators.numeric(bound, "integer", symbol) for bound in (each.source, each.stop)
        )
        self._results.expect(each.stop, stop, start)
        return start

    def _sort(self, node: syntax.SortBy) -> Open:
        with self._binding(node.pattern, element := self._operators.element(node.array)):
            self._results.as_number(node.key, self._infer(node.key))
        self._results.ordered.append(node.key)
        return OpenArray(element)

    def _sort_call(self, node: syntax.Call) -> Open:
        """A function's name stands for the lambda that calls it."""
        array, key = node.arguments
        if isinstance(key, syntax.Name):
            name = "x" if key.text != "x" else "y"
            call = syntax.Call(key.span, key, (syntax.Name(key.span, name),))
            key = syntax.Lambda(key.span, syntax.Name(key.span, name), call)
        if not isinstance(key, syntax.Lambda):
            hint = "name one, or write it in place: `sort_by(xs, \\x -> -x)`"
            self._results.error("the second argument of `sort_by` is a function", key.span, hint)
            return INVALID
        sort = self._results.sorts[node] = syntax.SortBy(node.span, array, key.pattern, key.body)
        return self._infer(sort)

    @contextmanager
    def _binding(self, pattern: syntax.Pattern, type_: Open) -> Iterator[Locals]:
        """Check a pattern, and have its variables in the scope meanwhile."""
        bound: Locals = {}
        check_pattern(self._results, pattern, type_, bound, {})
        hidden = {name: self._scope[name] for name in bound if name in self._scope}
        self._scope.update(bound)
        yield bound
        for name in bound:
            del self._scope[name]
        self._scope.update(hidden)

    @contextmanager
    def _clause(self, span: Span) -> Iterator[None]:
        """Hold what is checked inside to the limit on a clause's size."""
        before = self._results.size - self._in_clauses
        yield
        size = self._results.size - self._in_clauses - before
        self._in_clauses += size
        if size > limits.CLAUSE_SIZE:
            message = f"this clause has {size:,} parts, more than the limit of {limits.CLAUSE_SIZE:,}"
            self._results.error(message, span, "move a part into a function")

    def _value(self, name: syntax.Name) -> Open:
        """The type of a name that stands alone."""
        meaning = self._scope.get(name.text) or self._globals.function(name)
        if meaning:
            self._results.meanings[name] = meaning
        match meaning:
            case Local(type=type_) if not isinstance(type_, Arrow):
                return type_
            case FunctionSymbol(parameters=()):
                return meaning.result
            case None if name.text not in BUILT_IN_FUNCTIONS:
                names = chain(self._scope, self._globals.functions, self._globals.types.constructors)
                self._globals.types.unknown("name", name, names)
            case _:
                self._results.error(f"function `{name.text}` needs its arguments", name.span)
        return INVALID

    def _call(self, node: syntax.Call) -> Open:
        name, arguments = node.name, node.arguments
        meaning = self._callee(name, len(arguments))
        if meaning:
            self._results.meanings[name] = meaning
        match meaning:
            case FunctionSymbol():
                if self._counts_agree(node, len(meaning.parameters), meaning.span):
                    for argument, parameter in zip(arguments, meaning.parameters, strict=True):
                        self._argument(argument, parameter.type)
                    return meaning.result
            case Local(type=Arrow() as arrow) | Extern(type=arrow):
                if self._counts_agree(node, len(arrow.parameters)):
                    for argument, scalar in zip(arguments, arrow.parameters, strict=True):
                        self._check(argument, scalar)
                    return arrow.result
            case Scalar():
                if self._counts_agree(node, 1):
                    return self._operators.cast(arguments[0], meaning)
            case BuiltIn():
                if self._counts_agree(node, meaning.arity):
                    if meaning.operator == "sort_by":
                        return self._sort_call(node)
                    return self._operators.apply(meaning.operator, name.text, arguments)
        for argument in arguments:
            self._argument(argument, INVALID)
        return INVALID

    def _callee(self, name: syntax.Name, arguments: int) -> Meaning | None:
        """A variable hides a function only from where it could itself be called."""
        local, types = self._scope.get(name.text), self._globals.types
        if local and isinstance(local.type, Arrow):
            return local
        if function := self._globals.function(name):
            return function
        type_, built_in = types.named(name.text), BUILT_IN_FUNCTIONS.get(name.text)
        cast = type_ if isinstance(type_, Scalar) and type_.is_number else None
        if built_in and not (cast and arguments == 1 and name.text not in NEVER_CASTS):
            return built_in
        if cast:
            return cast
        if type_ is INVALID or (local and known(local.type) is INVALID):
            return None
        if local:
            self._results.error(
                f"`{name.text}` is not a function: it has type `{shown(local.type, name.span)}`", name.span
            )
        elif type_:
            hint = "compare instead, as in `x != 0`" if type_ == BOOL else None
            self._results.error(f"cannot cast to `{name.text}`, which is not a numeric type", name.span, hint)
        else:
            names = chain(self._globals.functions, BUILT_IN_FUNCTIONS, BUILT_IN_TYPES, types.constructors)
            types.unknown("function", name, names)
        return None

    def _counts_agree(self, node: syntax.Call, count: int, defined: Span | None = None) -> bool:
        if len(node.arguments) != count:
            message = f"`{node.name.text}` takes {counted(count, 'argument')}, not {len(node.arguments)}"
            self._results.error(
                message, node.span, note=Note("it is defined here", defined) if defined else None
            )
        return len(node.arguments) == count

    def _argument(self, node: syntax.Expression, expected: Open) -> None:
        """Functions are passed on by name, and are values nowhere else."""
        passed = self._passed(node)
        if not isinstance(expected, Arrow):
            if not (expected is INVALID and (passed or isinstance(node, syntax.Lambda))):
                self._check(node, expected)
        elif passed:
            usable = Arrow(passed.parameters, passed.result, passed.pure and expected.pure)
            if usable != expected and not is_invalid(passed) and not is_invalid(expected):
                self._results.mismatch(node, passed, expected)
        elif isinstance(node, syntax.Lambda):
            self._infer(node)
        elif isinstance(node, syntax.Name) and node.text not in self._scope and self._globals.function(node):
            extern = either(node.span, rew="an `extern`", python="a function marked `@rew.extern`")
            message = f"expected `{shown(expected, node.span)}`, found the definition `{node.text}`"
            self._results.error(message, node.span, f"only {extern} or a parameter can be passed here")
        elif (found := self._infer(node)) is not INVALID:
            self._results.mismatch(node, found, expected)

    def _passed(self, node: syntax.Expression) -> Arrow | None:
        if isinstance(node, syntax.Name):
            meaning = self._scope.get(node.text) or self._globals.function(node)
            if isinstance(meaning, Local | Extern) and isinstance(meaning.type, Arrow):
                self._results.meanings[node], self._results.types[node] = meaning, meaning.type
                return meaning.type
        return None

    def _select(self, node: syntax.Select, whole: Open) -> Open:
        key, hint = node.key, None
        if isinstance(whole, Unknown) and whole.kind == "any":  # As of `fail`, or an element of `[]`.
            self._early.append((node, part := Unknown()))
            return part
        if key == "value" and self._results.is_numbered(whole):
            return self._results.as_number(node.value, whole)
        if isinstance(whole, Product | OpenProduct) and isinstance(key, int):
            if -len(whole.items) <= key < len(whole.items):
                return whole.items[key]
        elif isinstance(whole, Variant) and isinstance(key, str):
            fields = [field for constructor in whole.constructors for field in constructor.fields]
            match list({field.type for field in fields if field.name == key}):
                case [type_]:
                    return type_
                case []:
                    hint = did_you_mean(key, (field.name for field in fields if field.name))
                case _:
                    hint = "its type differs between constructors, so bind it in a pattern"
        if whole is not INVALID:
            self._results.error(
                f"cannot select `{key}` from a value of type `{shown(whole, node.span)}`", node.span, hint
            )
        return INVALID
