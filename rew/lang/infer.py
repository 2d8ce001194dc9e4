"""The type of every pattern and expression in one definition, and the meaning of every name.

The expected type is pushed inward, so that an error points at the smallest part that is wrong.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

from rew.lang import limits, syntax
from rew.lang.declarations import BUILT_IN_TYPES, INVALID
from rew.lang.diagnostics import Diagnostic, Note, counted
from rew.lang.errors import SpecError
from rew.lang.numbers import fitted
from rew.lang.program import Extern
from rew.lang.scope import BUILT_IN_FUNCTIONS, Globals, Local, Locals, Meaning, Signature
from rew.lang.source import Span
from rew.lang.types import BOOL, F64, I64, Array, Arrow, Product, Scalar
from rew.lang.unify import Kind, Open, OpenProduct, Unknown, known, open_leaves, settled, unify

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("sqrt", "exp", "log", "floor"), "float"),
    **dict.fromkeys(("bit_and", "bit_or", "bit_xor", "shift_left", "shift_right"), "integer"),
}
_UNARY = ("neg", "not", "abs", "sqrt", "exp", "log", "floor", "len")
_PLURALS = {"number": "numbers", "integer": "integers", "float": "floats"}


class Inference:
    def __init__(self, globals_: Globals, report: list[Diagnostic]) -> None:
        self.types: dict[syntax.Node, Open] = {}
        self.meanings: dict[syntax.Name, Meaning] = {}
        self._globals = globals_
        self._report = report
        self._literals: list[syntax.Constant] = []
        self._casts: list[syntax.Expression] = []
        self._size = 0

    def definition(self, body: syntax.Expression, signature: Signature) -> bool:
        """Check a body. False if it has an error, or touches something that has one."""
        reported = len(self._report)
        scope = {parameter.name.text: parameter for parameter in signature.parameters}
        if isinstance(body, syntax.Match):
            self.types[body] = signature.result
            self._match(body, signature.result, scope)
        else:
            self._check(body, signature.result, scope)
        self._check_size(signature.span)
        self._check_settled()
        return len(self._report) == reported and not any(map(_is_invalid, self.types.values()))

    def _check(self, node: syntax.Expression, expected: Open, scope: Locals) -> None:
        self.types[node] = expected
        self._size += 1
        match node:
            case syntax.Constant():
                self._literal(node, expected)
            case syntax.Name():
                self._expect(node, self._value(node, scope), expected)
            case syntax.Construct():
                for field, type_ in zip(node.fields, self._field_types(node, expected), strict=True):
                    self._check(field, type_, scope)
            case syntax.Tuple():
                for item, type_ in zip(node.items, self._item_types(node, expected), strict=True):
                    self._check(item, type_, scope)
                if next(islice(open_leaves(expected), limits.SCALARS, None), None):
                    message = f"this tuple holds more scalars than the limit of {limits.SCALARS:,}"
                    raise SpecError([Diagnostic(message, node.span)])
            case syntax.Call():
                self._expect(node, self._call(node, scope), expected)
            case syntax.Operation():
                result = self._operation(node.operator, node.symbol, node.operands, scope)
                self._expect(node, result, expected)
            case syntax.Annotated():
                annotated = self._globals.types.resolve(node.type)
                self._check(node.value, annotated, scope)
                self._expect(node, annotated, expected)
            case syntax.If():
                self._check(node.condition, BOOL, scope)
                self._check(node.then, expected, scope)
                self._check(node.otherwise, expected, scope)
            case syntax.Match():
                if node.keyword in ("rewrite", "normalize"):
                    message = f"`{node.keyword}` stands only as the whole body of a definition"
                    self._error(message, node.span, "use `match` here, or call a definition of its own")
                self._match(node, expected, scope)

    def _infer(self, node: syntax.Expression, scope: Locals) -> Open:
        type_ = Unknown()
        self._check(node, type_, scope)
        return known(type_)

    def _match(self, node: syntax.Match, expected: Open, scope: Locals) -> None:
        subject = self._infer(node.subject, scope)
        if not node.clauses and node.keyword != "normalize":
            self._error(f"this `{node.keyword}` has no clauses", node.span)
        outer_size = self._size
        for clause in node.clauses:
            self._size = 0
            bound: dict[str, Local] = {}
            self._pattern(clause.pattern, subject, bound, {})
            inner = {**scope, **bound}
            if clause.guard:
                self._check(clause.guard, BOOL, inner)
            self._check(clause.body, expected, inner)
            self._check_size(clause.span)
        self._size = outer_size

    def _value(self, name: syntax.Name, scope: Locals) -> Open:
        """The type of a name that stands alone."""
        meaning = scope.get(name.text) or self._globals.function(name)
        if meaning:
            self.meanings[name] = meaning
        match meaning:
            case Local(type=Array()):
                hint = f"index it, take `len({name.text})`, or pass it on"
                self._error(f"array `{name.text}` cannot be used as a value", name.span, hint)
            case Local(type=type_) if not isinstance(type_, Arrow):
                return type_
            case Signature(parameters=()):
                return meaning.result
            case None if name.text not in BUILT_IN_FUNCTIONS:
                names = [*scope, *self._globals.functions, *self._globals.types.constructors]
                self._globals.types.unknown("name", name, names)
            case _:
                self._error(f"function `{name.text}` needs its arguments", name.span)
        return INVALID

    def _call(self, node: syntax.Call, scope: Locals) -> Open:
        name, arguments = node.name, node.arguments
        meaning = self._callee(name, scope)
        if meaning:
            self.meanings[name] = meaning
        match meaning:
            case Signature():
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
                    self._infer(arguments[0], scope)
                    self._casts.append(arguments[0])
                    return meaning
            case str():
                if self._counts_agree(node, 1 if meaning in _UNARY else 2):
                    return self._operation(meaning, name.text, arguments, scope)
        for argument in arguments:
            self._argument(argument, INVALID, scope)
        return INVALID

    def _callee(self, name: syntax.Name, scope: Locals) -> Meaning | None:
        """A variable hides a function only from where it could itself be called."""
        local, types = scope.get(name.text), self._globals.types
        if local and isinstance(local.type, Arrow):
            return local
        if function := self._globals.function(name) or BUILT_IN_FUNCTIONS.get(name.text):
            return function
        type_ = types.named(name.text)
        if isinstance(type_, Scalar) and type_.is_number:
            return type_
        if type_ is INVALID or (local and known(local.type) is INVALID):
            return None
        if local:
            self._error(f"`{name.text}` is not a function: it has type `{settled(local.type)}`", name.span)
        elif type_:
            hint = "compare instead, as in `x != 0`" if type_ == BOOL else None
            self._error(f"cannot cast to `{name.text}`, which is not a numeric type", name.span, hint)
        else:
            names = [*self._globals.functions, *BUILT_IN_FUNCTIONS, *BUILT_IN_TYPES, *types.constructors]
            types.unknown("function", name, names)
        return None

    def _counts_agree(self, node: syntax.Call, count: int, defined: Span | None = None) -> bool:
        if len(node.arguments) != count:
            message = f"`{node.name.text}` takes {counted(count, 'argument')}, not {len(node.arguments)}"
            self._error(message, node.span, note=Note("it is defined here", defined) if defined else None)
        return len(node.arguments) == count

    def _argument(self, node: syntax.Expression, expected: Open, scope: Locals) -> None:
        """Arrays and functions are passed on by name, and are values nowhere else."""
        passed = self._passed(node, scope)
        if not isinstance(expected, Array | Arrow):
            if not (passed and expected is INVALID):
                self._check(node, expected, scope)
        elif isinstance(passed, Arrow) and isinstance(expected, Arrow):
            usable = Arrow(passed.parameters, passed.result, passed.pure and expected.pure)
            if usable != expected and not _is_invalid(passed) and not _is_invalid(expected):
                self._mismatch(node, passed, expected)
        elif passed:
            if not _is_invalid(passed) and not _is_invalid(expected):
                self._expect(node, passed, expected)
        elif isinstance(node, syntax.Name) and node.text not in scope and self._globals.function(node):
            hint = "only an `extern` or a parameter can be passed here"
            self._error(f"expected `{expected}`, found the definition `{node.text}`", node.span, hint)
        elif (found := self._infer(node, scope)) is not INVALID:
            self._mismatch(node, found, expected)

    def _passed(self, node: syntax.Expression, scope: Locals) -> Array | Arrow | None:
        if isinstance(node, syntax.Name):
            meaning = scope.get(node.text) or self._globals.function(node)
            if isinstance(meaning, Local | Extern) and isinstance(meaning.type, Array | Arrow):
                self.meanings[node], self.types[node] = meaning, meaning.type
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
                self._check(rest[0], self._infer(first, scope), scope)
                return BOOL
            case "len":
                self._element(first, scope)
                return I64
            case "index":
                self._numeric(rest[0], "integer", symbol, scope)
                return self._element(first, scope)
        type_ = self._numeric(first, _KINDS.get(operator, "number"), symbol, scope)
        for operand in rest:
            if operator in ("shift_left", "shift_right"):
                self._numeric(operand, "integer", symbol, scope)
            else:
                self._check(operand, type_, scope)
        if operator in ("lt", "le", "gt", "ge"):
            return BOOL
        if operator == "true_div" and not unify(type_, Unknown("float")):
            return F64
        return type_

    def _numeric(self, node: syntax.Expression, kind: Kind, symbol: str, scope: Locals) -> Open:
        type_ = self._infer(node, scope)
        if unify(type_, Unknown(kind)):
            return type_
        hint = _cast_hint(type_, F64 if kind == "float" else I64)
        self._error(f"`{symbol}` takes {_PLURALS[kind]}, not `{settled(type_)}`", node.span, hint)
        return INVALID

    def _element(self, node: syntax.Expression, scope: Locals) -> Open:
        found = self._passed(node, scope) or self._infer(node, scope)
        if isinstance(found, Array):
            return found.element
        if found is not INVALID:
            self._error(f"expected an array, found `{settled(found)}`", node.span)
        return INVALID

    def _pattern(self, node: syntax.Pattern, expected: Open, bound: dict[str, Local], shared: Locals) -> None:
        """`shared` holds the variables that an earlier alternative of an or-pattern has bound."""
        self.types[node] = expected
        self._size += 1
        match node:
            case syntax.Name():
                self._bind(node, expected, bound, shared)
            case syntax.Constant():
                self._literal(node, expected)
            case syntax.AsPattern():
                self._pattern(node.pattern, expected, bound, shared)
                self._bind(node.name, expected, bound, shared)
            case syntax.ConstructorPattern():
                for field, type_ in zip(node.fields, self._field_types(node, expected), strict=True):
                    self._pattern(field, type_, bound, shared)
            case syntax.TuplePattern():
                for item, type_ in zip(node.items, self._item_types(node, expected), strict=True):
                    self._pattern(item, type_, bound, shared)
            case syntax.OrPattern():
                sides = [dict(bound) for _ in node.alternatives]
                for alternative, side in zip(node.alternatives, sides, strict=True):
                    self._pattern(alternative, expected, side, {**shared, **bound})
                    bound.update(side)
                for alternative, side in zip(node.alternatives, sides, strict=True):
                    if missing := [name for name in bound if name not in side]:
                        message = f"`{missing[0]}` must be bound on both sides of `|`, and is not on this one"
                        self._error(message, alternative.span)

    def _bind(self, name: syntax.Name, type_: Open, bound: dict[str, Local], shared: Locals) -> None:
        if first := bound.get(name.text):
            hint = "to ask for equal values, use two names and a guard: `when a == b`"
            note = Note("it is first bound here", first.name.span)
            self._error(f"`{name.text}` is bound twice in one pattern", name.span, hint, note)
        elif (other := shared.get(name.text)) and not unify(other.type, type_):
            message = (
                f"`{name.text}` has type `{settled(type_)}` here, but `{settled(other.type)}` before `|`"
            )
            self._error(message, name.span)
        self.meanings[name] = bound[name.text] = shared.get(name.text) or Local(name, type_)

    def _field_types(self, node: syntax.Construct | syntax.ConstructorPattern, expected: Open) -> list[Open]:
        types, count = self._globals.types, len(node.fields)
        constructor = types.constructors.get(node.name.text)
        if constructor is None:
            types.unknown("constructor", node.name, types.constructors)
            self._give_up(node, expected)
            return [INVALID] * count
        self._expect(node, constructor.variant, expected)
        fields: list[Open] = [field.type for field in constructor.fields]
        if len(fields) == count:
            return fields
        hint = f"it is `{constructor.name}({', '.join(map(str, fields))})`" if fields else None
        self._error(f"`{constructor.name}` has {counted(len(fields), 'field')}, not {count}", node.span, hint)
        return [INVALID] * count

    def _item_types(self, node: syntax.Tuple | syntax.TuplePattern, expected: Open) -> Sequence[Open]:
        found, count = known(expected), len(node.items)
        if isinstance(found, Product | OpenProduct) and len(found.items) == count:
            return found.items
        product = OpenProduct(tuple(Unknown() for _ in node.items))
        if unify(product, expected):
            return product.items
        self._error(f"expected `{settled(expected)}`, found a tuple of {count}", node.span)
        return [INVALID] * count

    def _literal(self, node: syntax.Constant, expected: Open) -> None:
        if isinstance(node.value, bool):
            self._expect(node, BOOL, expected)
        elif unify(Unknown("float" if isinstance(node.value, Decimal) else "number"), expected):
            self._literals.append(node)
        else:
            found = "float" if isinstance(node.value, Decimal) else "int"
            self._error(f"expected `{settled(expected)}`, found the {found} `{node.span.text}`", node.span)

    def _check_settled(self) -> None:
        """Check what had to wait until every type was known."""
        for literal in self._literals:
            type_ = settled(self.types[literal])
            if isinstance(type_, Scalar) and type_.is_number and fitted(literal.value, type_) is None:
                hint = f"`{type_}` holds {type_.least} to {type_.greatest}" if type_.is_integer else None
                self._error(f"`{literal.span.text}` does not fit in `{type_}`", literal.span, hint)
        for operand in self._casts:
            type_ = settled(self.types[operand])
            if type_ not in (BOOL, INVALID) and not (isinstance(type_, Scalar) and type_.is_number):
                self._error(f"a cast takes a number or a `bool`, not `{type_}`", operand.span)

    def _check_size(self, span: Span) -> None:
        if self._size > limits.CLAUSE_SIZE:
            message = f"this clause has {self._size:,} parts, more than the limit of {limits.CLAUSE_SIZE:,}"
            self._error(message, span, "move a part into a function")

    def _expect(self, node: syntax.Node, found: Open, expected: Open) -> None:
        if found is INVALID:
            self._give_up(node, expected)
        elif not unify(found, expected):
            self._mismatch(node, found, expected)

    def _give_up(self, node: syntax.Node, expected: Open) -> None:
        self.types[node] = INVALID
        unify(INVALID, expected)

    def _mismatch(self, node: syntax.Node, found: Open, expected: Open) -> None:
        message = f"expected `{settled(expected)}`, found `{settled(found)}`"
        self._error(message, node.span, _cast_hint(found, expected))

    def _error(self, message: str, span: Span, hint: str | None = None, note: Note | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint, (note,) if note else ()))


def _cast_hint(found: Open, expected: Open) -> str | None:
    have, want = settled(found), settled(expected)
    if isinstance(have, Scalar) and isinstance(want, Scalar) and have.is_number and want.is_number:
        return f"numbers are never converted silently; write `{want}(...)`"
    return None


def _is_invalid(type_: Open) -> bool:
    match type_:
        case Array():
            return type_.element is INVALID
        case Arrow():
            return INVALID in (*type_.parameters, type_.result)
        case _:
            return any(leaf is INVALID for leaf in open_leaves(type_))
