"""The type of every expression in one definition, and the meaning of every name.

The expected type is pushed inward, so that an error points at the smallest part that is wrong.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, islice

from rew.lang import limits, syntax
from rew.lang.check.declarations import BUILT_IN_TYPES, INVALID
from rew.lang.check.patterns import check_pattern
from rew.lang.check.results import InferenceResults, cast_hint, is_invalid, shown
from rew.lang.check.scope import (
    ARRAY_OPERATORS,
    BUILT_IN_FUNCTIONS,
    NEVER_CASTS,
    BuiltIn,
    FunctionSymbol,
    Globals,
    Local,
    Locals,
    Meaning,
    Role,
    Signature,
)
from rew.lang.check.unify import (
    ARRAYS,
    Kind,
    Open,
    OpenArray,
    OpenProduct,
    Unknown,
    known,
    open_leaves,
    unify,
)
from rew.lang.diagnostics import Diagnostic, Note, counted, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.numbers import fitted
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.spelling import PythonSource, either
from rew.lang.types import BOOL, F64, I64, PTR, Arrow, Product, Scalar, Variant

_PLURALS = {"number": "numbers", "integer": "integers", "float": "floats"}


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
        self._in_clauses = 0  # How many of the nodes typed so far lie in finished clauses.
        self._early: list[tuple[syntax.Select, Open]] = []  # Of values whose type was not known yet.

    def definition(self, body: syntax.Expression, symbol: FunctionSymbol) -> None:
        scope = {parameter.name.text: parameter for parameter in symbol.parameters}
        with self._clause(symbol.span):
            if isinstance(body, syntax.Match):
                self._results.types[body] = symbol.result
                self._match(body, symbol.result, scope)
            else:
                self._check(body, symbol.result, scope)
        for node, part in self._early.copy():
            self._results.expect(node, self._select(node, known(self._results.types[node.value])), part)

    def _check(self, node: syntax.Expression, expected: Open, scope: Locals) -> None:
        self._results.types[node] = expected
        match node:
            case syntax.Constant():
                self._results.literal(node, expected)
            case syntax.Name():
                self._results.expect(node, self._value(node, scope), expected)
            case syntax.Construct():
                for field, type_ in zip(node.fields, self._results.field_types(node, expected), strict=True):
                    self._check(field, type_, scope)
            case syntax.Tuple():
                for item, type_ in zip(node.items, self._results.item_types(node, expected), strict=True):
                    self._check(item, type_, scope)
                if next(islice(open_leaves(expected), limits.SCALARS, None), None):
                    message = f"this tuple holds more scalars than the limit of {limits.SCALARS:,}"
                    raise SpecError([Diagnostic(message, node.span)])
            case syntax.Call():
                self._results.expect(node, self._call(node, scope), expected)
            case syntax.Operation():
                result = self._operation(node.operator, node.symbol, node.operands, scope)
                self._results.expect(node, result, expected)
            case syntax.Annotated():
                annotated = self._results.annotations[node] = self._globals.types.resolve(node.type)
                self._check(node.value, annotated, scope)
                self._results.expect(node, annotated, expected)
            case syntax.Select():
                self._results.expect(node, self._select(node, self._infer(node.value, scope)), expected)
            case syntax.If():
                self._check(node.condition, BOOL, scope)
                self._check(node.then, expected, scope)
                self._check(node.otherwise, expected, scope)
            case syntax.Match():
                if node.keyword in ("rewrite", "normalize"):
                    message = f"`{node.keyword}` stands only as the whole body of a definition"
                    self._results.error(
                        message, node.span, "use `match` here, or call a definition of its own"
                    )
                self._match(node, expected, scope)
            case syntax.Text():
                self._results.text(node, expected)
            case syntax.ArrayOf():
                element = self._results.element_type(node, expected)
                for item in node.items:
                    self._check(item, element, scope)
            case syntax.Comprehension():
                element = self._results.element_type(node, expected)
                with self._binding(node.each.pattern, self._each(node.each, scope), scope):
                    if node.condition:
                        self._check(node.condition, BOOL, scope)
                    self._check(node.element, element, scope)
            case syntax.Loop():
                self._loop(node, expected, scope)
            case syntax.SortBy():
                self._results.expect(node, self._sort(node, scope), expected)
            case syntax.Lambda():
                hint = "define a function instead; a function parameter takes an `extern`"
                self._results.error("a lambda stands only as the key of `sort_by`", node.span, hint)

    def _infer(self, node: syntax.Expression, scope: Locals) -> Open:
        type_ = Unknown()
        self._check(node, type_, scope)
        return known(type_)

    def _match(self, node: syntax.Match, expected: Open, scope: Locals) -> None:
        subject = self._infer(node.subject, scope)
        if not node.clauses and node.keyword != "normalize":
            self._results.error(f"this `{node.keyword}` has no clauses", node.span)
        for clause in node.clauses:
            with self._clause(clause.span), self._binding(clause.pattern, subject, scope):
                if clause.guard:
                    self._check(clause.guard, BOOL, scope)
                self._check(clause.body, expected, scope)

    def _loop(self, node: syntax.Loop, expected: Open, scope: Locals) -> None:
        each = node.each and (node.each.pattern, self._each(node.each, scope))
        self._check(node.start, expected, scope)
        with self._binding(node.pattern, expected, scope) as carried:
            if node.condition:
                self._check(node.condition, BOOL, scope)
            with self._binding(*each, scope) if each else nullcontext(Locals()) as bound:
                self._check(node.next, expected, scope)
        # Python's loops carry their own variable, if it is read afterwards.
        for name in bound.keys() & carried.keys() if not isinstance(node.span.source, PythonSource) else ():
            note = Note("it is first bound here", bound[name].name.span)
            self._results.error(f"`{name}` is bound twice in one loop", carried[name].name.span, note=note)

    def _each(self, each: syntax.Each, scope: Locals) -> Open:
        """The type of what a loop or a comprehension goes through."""
        if each.stop is None:
            return self._element(
                each.source,
                scope,
                f"to count, write `{either(each.source.span, rew='0 .. n', python='range(n)')}`",
            )
        symbol = either(each.source.span, rew="..", python="range")
        start, stop = (self._numeric(bound, "integer", symbol, scope) for bound in (each.source, each.stop))
        self._results.expect(each.stop, stop, start)
        return start

    def _sort(self, node: syntax.SortBy, scope: Locals) -> Open:
        with self._binding(node.pattern, element := self._element(node.array, scope), scope):
            self._results.as_number(node.key, self._infer(node.key, scope))
        self._results.ordered.append(node.key)
        return OpenArray(element)

    def _sort_call(self, node: syntax.Call, scope: Locals) -> Open:
        """A function's name stands for the lambda that calls it."""
        array, key = node.arguments
        if isinstance(key, syntax.Name):
            name = "x" if key.text != "x" else "y"
            call = syntax.Call(key.span, key, (syntax.Name(key.span, name),))
            key = syntax.Lambda(key.span, syntax.Name(key.span, name), call)
        if not isinstance(key, syntax.Lambda):
            hint = "name one, or write it in place: `sort_by(xs, \\x -> -x)`"
            self._results.error("the key of `sort_by` is a function", key.span, hint)
            return INVALID
        sort = self._results.sorts[node] = syntax.SortBy(node.span, array, key.pattern, key.body)
        return self._infer(sort, scope)

    @contextmanager
    def _binding(self, pattern: syntax.Pattern, type_: Open, scope: Locals) -> Iterator[Locals]:
        """Check a pattern, and have its variables in the scope meanwhile."""
        bound: Locals = {}
        check_pattern(self._results, pattern, type_, bound, {})
        hidden = {name: scope[name] for name in bound if name in scope}
        scope.update(bound)
        yield bound
        for name in bound:
            del scope[name]
        scope.update(hidden)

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

    def _value(self, name: syntax.Name, scope: Locals) -> Open:
        """The type of a name that stands alone."""
        meaning = scope.get(name.text) or self._globals.function(name)
        if meaning:
            self._results.meanings[name] = meaning
        match meaning:
            case Local(type=type_) if not isinstance(type_, Arrow):
                return type_
            case FunctionSymbol(parameters=()):
                return meaning.result
            case None if name.text not in BUILT_IN_FUNCTIONS:
                names = chain(scope, self._globals.functions, self._globals.types.constructors)
                self._globals.types.unknown("name", name, names)
            case _:
                self._results.error(f"function `{name.text}` needs its arguments", name.span)
        return INVALID

    def _call(self, node: syntax.Call, scope: Locals) -> Open:
        name, arguments = node.name, node.arguments
        meaning = self._callee(name, len(arguments), scope)
        if meaning:
            self._results.meanings[name] = meaning
        match meaning:
            case FunctionSymbol():
                if self._counts_agree(node, len(meaning.parameters), meaning.span):
                    for argument, parameter in zip(arguments, meaning.parameters, strict=True):
                        self._argument(argument, parameter.type, scope)
                    return meaning.result
            case Local(type=Arrow() as arrow) | Extern(type=arrow):
                if self._counts_agree(node, len(arrow.parameters)):
                    for argument, scalar in zip(arguments, arrow.parameters, strict=True):
                        self._check(argument, scalar, scope)
                    return arrow.result
            case Scalar():
                if self._counts_agree(node, 1):
                    return self._cast(arguments[0], meaning, scope)
            case BuiltIn():
                if self._counts_agree(node, meaning.arity):
                    if meaning.operator == "sort_by":
                        return self._sort_call(node, scope)
                    return self._operation(meaning.operator, name.text, arguments, scope)
        for argument in arguments:
            self._argument(argument, INVALID, scope)
        return INVALID

    def _callee(self, name: syntax.Name, arguments: int, scope: Locals) -> Meaning | None:
        """A variable hides a function only from where it could itself be called."""
        local, types = scope.get(name.text), self._globals.types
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

    def _argument(self, node: syntax.Expression, expected: Open, scope: Locals) -> None:
        """Functions are passed on by name, and are values nowhere else."""
        passed = self._passed(node, scope)
        if not isinstance(expected, Arrow):
            if not (expected is INVALID and (passed or isinstance(node, syntax.Lambda))):
                self._check(node, expected, scope)
        elif passed:
            usable = Arrow(passed.parameters, passed.result, passed.pure and expected.pure)
            if usable != expected and not is_invalid(passed) and not is_invalid(expected):
                self._results.mismatch(node, passed, expected)
        elif isinstance(node, syntax.Lambda):
            self._infer(node, scope)
        elif isinstance(node, syntax.Name) and node.text not in scope and self._globals.function(node):
            extern = either(node.span, rew="an `extern`", python="a function marked `@rew.extern`")
            message = f"expected `{shown(expected, node.span)}`, found the definition `{node.text}`"
            self._results.error(message, node.span, f"only {extern} or a parameter can be passed here")
        elif (found := self._infer(node, scope)) is not INVALID:
            self._results.mismatch(node, found, expected)

    def _passed(self, node: syntax.Expression, scope: Locals) -> Arrow | None:
        if isinstance(node, syntax.Name):
            meaning = scope.get(node.text) or self._globals.function(node)
            if isinstance(meaning, Local | Extern) and isinstance(meaning.type, Arrow):
                self._results.meanings[node], self._results.types[node] = meaning, meaning.type
                return meaning.type
        return None

    def _operation(
        self, operator: str, symbol: str, operands: Sequence[syntax.Expression], scope: Locals
    ) -> Open:
        first, rest = operands[0], operands[1:]
        match operator:
            case "and" | "or" | "not":
                for operand in operands:
                    self._check(operand, BOOL, scope)
                return BOOL
            case "eq" | "ne":
                self._equality(first, rest[0], symbol, scope)
                return BOOL
            case "cast":
                return self._cast(first, BUILT_IN_TYPES[symbol], scope)
            case "real":
                type_ = self._numeric(first, "number", symbol, scope)
                return type_ if unify(type_, Unknown("float")) else F64
            case "lt" | "le" | "gt" | "ge":
                self._ordering(first, rest[0], symbol, scope)
                return BOOL
        if signature := ARRAY_OPERATORS.get(operator):
            return self._on_array(signature, symbol, operands, scope)
        built_in = BUILT_IN_FUNCTIONS.get(operator)
        type_ = self._numeric(first, built_in.kind if built_in else "number", symbol, scope)
        errors = self._results.errors
        for operand in rest:
            if operator in ("shift_left", "shift_right"):
                self._numeric(operand, "integer", symbol, scope)
            else:
                self._check(operand, type_, scope)
        # If the operands disagree, there is no saying which of their types the result should have.
        return type_ if self._results.errors == errors else INVALID

    def _on_array(
        self, signature: Signature, symbol: str, operands: Sequence[syntax.Expression], scope: Locals
    ) -> Open:
        element = self._element(operands[0], scope)
        array = INVALID if element is INVALID else self._results.types[operands[0]]
        types: dict[Role, Open] = {"array": array, "element": element, "index": I64}
        for operand, role in zip(operands[1:], signature.operands[1:], strict=True):
            if role == "index":
                self._numeric(operand, "integer", symbol, scope)
            else:
                self._check(operand, types[role], scope)
        return types[signature.result]

    def _ordering(
        self, left: syntax.Expression, right: syntax.Expression, symbol: str, scope: Locals
    ) -> None:
        type_ = self._results.as_number(left, self._infer(left, scope))
        if type_ in (BOOL, PTR):
            message = (
                f"`{symbol}` takes numbers, tuples, arrays and variants, not `{shown(type_, left.span)}`"
            )
            self._results.error(message, left.span)
            type_ = INVALID
        elif not isinstance(type_, Scalar):
            self._results.ordered.append(left)
        self._check(right, type_, scope)

    def _equality(
        self, left: syntax.Expression, right: syntax.Expression, symbol: str, scope: Locals
    ) -> None:
        results, type_ = self._results, self._infer(left, scope)
        if symbol == "is":  # Python's, by which no member of an enum is its number.
            if not unify(other := self._infer(right, scope), type_):
                hint = "compare a number with `==`" if isinstance(type_, Scalar) else None
                message = f"expected `{shown(type_, right.span)}`, found `{shown(other, right.span)}`"
                results.error(message, right.span, hint)
        elif not results.is_numbered(type_):
            self._check(right, type_, scope)
        elif (other := self._infer(right, scope)) is not type_:
            results.expect(right, other, results.as_number(left, type_))

    def _cast(self, operand: syntax.Expression, target: Scalar, scope: Locals) -> Scalar:
        """A literal that fits takes the target's type, as `u64(0xffffffffffffffff)` must."""
        is_number = isinstance(operand, syntax.Constant) and not isinstance(operand.value, bool)
        if isinstance(operand, syntax.Constant) and is_number and fitted(operand.value, target) is not None:
            self._check(operand, target, scope)
        else:
            self._results.as_number(operand, self._infer(operand, scope))
            self._results.cast_operands.append(operand)
        return target

    def _numeric(self, node: syntax.Expression, kind: Kind, symbol: str, scope: Locals) -> Open:
        type_ = self._results.as_number(node, self._infer(node, scope))
        if unify(type_, Unknown(kind)):
            return type_
        hint = cast_hint(type_, F64 if kind == "float" else I64, node.span)
        if symbol == "+" and isinstance(type_, ARRAYS):
            hint = either(node.span, rew="arrays and strings are joined by `++`", python="") or None
        message = f"`{symbol}` takes {_PLURALS[kind]}, not `{shown(type_, node.span)}`"
        self._results.error(message, node.span, hint)
        return INVALID

    def _element(self, node: syntax.Expression, scope: Locals, hint: str | None = None) -> Open:
        found = self._infer(node, scope)
        if found is not INVALID and (element := self._results.element_of(node, found)):
            return element
        if found is not INVALID:
            self._results.error(f"expected an array, found `{shown(found, node.span)}`", node.span, hint)
        return INVALID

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
