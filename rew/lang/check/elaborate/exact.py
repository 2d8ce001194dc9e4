"""The exact type of each expression and variable: what inference found, and how each array is stored.

Storage flows forward from the parameters, fields and literals. Each expression gets the least storage that is
known to hold its value, so that an array whose length has a bound never allocates.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import count

from rew.lang import syntax
from rew.lang.check.built_ins import ARRAY_OPERATORS, BuiltIn
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.scope import FunctionSymbol, Local
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.types.storage import holding, join, least, real, stored
from rew.lang.check.unify import OpenProduct, settled
from rew.lang.types import STR, U8, Array, Product, Scalar, Type, Variant, is_plain

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_PATIENCE = 3  # Rounds of a loop after which an array that still grows is taken to have no bound.


class ExactTypes:
    def __init__(self, body: syntax.Expression, results: InferenceResults, declared: Declarations) -> None:
        self._results = results
        self._declared = declared
        self._tuples: dict[OpenProduct, Product] = {}
        self._types: dict[syntax.Node, Type] = {}
        self._common: dict[syntax.Node, Type] = {}
        self._variables = {name for name, meaning in results.meanings.items() if isinstance(meaning, Local)}
        if results.has_arrays:
            self._expression(body)

    def of(self, node: syntax.Node) -> Type:
        return real(self._types[node]) if node in self._types else self._inferred(node)

    def variable(self, local: Local) -> Type:
        """That of its first binding, if `|` gives it several."""
        found = self._types.get(local.name)
        return real(found) if found else settled(local.type, self._tuples)

    def common(self, node: syntax.Node) -> Type | None:
        """The type in which the operands of a comparison meet, or the elements of an operation on arrays."""
        return real(self._common[node]) if node in self._common else None

    def _inferred(self, node: syntax.Node) -> Type:
        """Exact only if it holds no array."""
        return settled(self._results.types[node], self._tuples)

    def _expression(self, node: syntax.Expression) -> Type:
        type_ = self._types[node] = self._found(node) or least(self._inferred(node))
        return type_

    def _expressions(self, *nodes: syntax.Expression | None) -> list[Type]:
        return [self._expression(node) for node in nodes if node]

    def _found(self, node: syntax.Expression) -> Type | None:
        """`None` if the node gives no array."""
        match node:
            case syntax.Name():
                return self._named(node)
            case syntax.Construct():
                self._expressions(*node.fields)
            case syntax.Tuple():
                return Product(tuple(self._expressions(*node.items)))
            case syntax.Call() if node in self._results.sorts:
                return self._expression(self._results.sorts[node])
            case syntax.Call() | syntax.Operation() if applied := self._applied(node):
                return self._operation(node, *applied)
            case syntax.Call():
                self._expressions(*node.arguments)
                callee = self._results.meanings[node.name]
                return callee.result if isinstance(callee, FunctionSymbol) else None
            case syntax.Annotated():
                self._expression(node.value)
                return self._results.annotations[node]
            case syntax.Select():
                return _part(self._expression(node.value), node.key)
            case syntax.If():
                _, then, otherwise = self._expressions(node.condition, node.then, node.otherwise)
                return join(then, otherwise)
            case syntax.Match():
                subject = self._expression(node.subject)
                return _joined([self._clause(clause, subject) for clause in node.clauses])
            case syntax.Text():
                return STR
            case syntax.ArrayOf():
                element = _joined(self._expressions(*node.items)) or least(
                    as_array(self._inferred(node)).element
                )
                return stored(element, len(node.items), fixed=True)
            case syntax.Comprehension():
                capacity, fixed = self._each(node.each)
                element, *_ = self._expressions(node.element, node.condition)
                return stored(element, capacity, fixed and not node.condition)
            case syntax.Loop():
                return self._loop(node)
            case syntax.SortBy():
                array = as_array(self._expression(node.array))
                self._pattern(node.pattern, array.element)
                self._expression(node.key)
                return array
        return None

    def _named(self, name: syntax.Name) -> Type | None:
        match meaning := self._results.meanings[name]:
            case Local():
                return self._types.get(meaning.name) or settled(meaning.type)
            case FunctionSymbol():
                return meaning.result
        return None

    def _clause(self, clause: syntax.Clause, subject: Type) -> Type:
        self._pattern(clause.pattern, subject)
        return self._expressions(clause.guard, clause.body)[-1]

    def _loop(self, node: syntax.Loop) -> Type:
        """An inner loop starts from what it came to before, so nesting does not multiply the rounds."""
        if node.each:
            self._each(node.each)
        start = self._expression(node.start)
        carried = start = join(self._types.get(node, start), start)
        for rounds in count():
            next_ = self._round(node, carried)
            if (grown := join(carried, next_, widen=rounds >= _PATIENCE)) == carried:
                break
            carried = grown
        # The body may cut an array to a bound that the first rounds did not reach.
        if rounds > _PATIENCE and (narrow := join(start, next_)) != carried:
            if join(narrow, self._round(node, narrow)) == narrow:
                return narrow
            self._round(node, carried)
        return carried

    def _round(self, node: syntax.Loop, carried: Type) -> Type:
        self._pattern(node.pattern, carried)
        return self._expressions(node.condition, node.next)[-1]

    def _each(self, each: syntax.Each) -> tuple[int | None, bool]:
        """The most rounds that there can be, and whether there are always so many."""
        source = self._expressions(each.source, each.stop)[0]
        if each.stop is None:
            array = as_array(source)
            self._pattern(each.pattern, array.element)
            return array.capacity or None, array.fixed
        self._pattern(each.pattern, source)
        start, (stop, is_exact) = self._value(each.source), self._bound(each.stop)
        return (None, False) if start is None or stop is None else (stop - start, is_exact)

    def _operation(
        self, node: syntax.Node, operator: str, operands: Sequence[syntax.Expression]
    ) -> Type | None:
        types = self._expressions(*operands)
        if operator in _COMPARISONS:
            self._common[node] = _compared(operands, types)
        if operator not in ARRAY_OPERATORS:
            return None
        array = as_array(types[0])
        match operator:
            case "len":
                return None
            case "index":
                return array.element
            case "slice":
                return self._slice(array, *operands[1:])
            case "remove_at":
                return _shortened(array)
            case "concat":
                return self._appended(node, array, as_array(types[1]))
            case "push" | "insert_at":
                return self._appended(node, array, Array(types[-1], 1, fixed=True))
        element = self._common[node] = join(array.element, types[-1])
        return holding(array, element) if operator == "set" else None

    def _appended(self, node: syntax.Node, left: Array, right: Array) -> Array:
        element = self._common[node] = join(left.element, right.element)
        capacity = left.capacity + right.capacity if left.capacity and right.capacity else None
        return stored(element, capacity, left.fixed and right.fixed, left.text or right.text)

    def _slice(self, array: Array, first: syntax.Expression, last: syntax.Expression) -> Array:
        """Strings and subtrees stay in a vector if they are in one, since they would have to be copied."""
        start, (stop, is_exact) = self._value(first), self._bound(last)
        if array.capacity is None:
            is_bounded = not array.text and is_plain(array.element)
        else:
            is_bounded = stop is not None and (stop < array.capacity or (is_exact and stop == array.capacity))
        if stop is None or not is_bounded:
            return _shortened(array)
        return stored(array.element, stop - max(start or 0, 0), is_exact and start is not None and start >= 0)

    def _value(self, node: syntax.Expression) -> int | None:
        type_ = self._inferred(node)
        assert isinstance(type_, Scalar)
        return self._declared.constants.value(node, type_, self._variables)

    def _bound(self, node: syntax.Expression) -> tuple[int | None, bool]:
        """The most that an integer can be, and whether it is always that."""
        match self._applied(node):
            case "len", [operand]:
                array = as_array(self._types[operand])
                return array.capacity or None, array.fixed
            case "cast", [operand] if self._inferred(operand) == self._inferred(node):
                return self._bound(operand)
            case "min", operands if self._value(node) is None:
                bounds = [
                    bound for bound, _ in [self._bound(operand) for operand in operands] if bound is not None
                ]
                return min(bounds, default=None), False
        return self._value(node), True

    def _applied(self, node: syntax.Expression) -> tuple[str, Sequence[syntax.Expression]] | None:
        """The operator and the operands, whichever way they are written."""
        if isinstance(node, syntax.Call) and isinstance(
            meaning := self._results.meanings[node.name], BuiltIn
        ):
            return meaning.operator, node.arguments
        return (node.operator, node.operands) if isinstance(node, syntax.Operation) else None

    def _pattern(self, node: syntax.Pattern, type_: Type) -> None:
        self._types[node] = type_
        inside: Iterable[tuple[syntax.Pattern, Type]] = ()
        match node, type_:
            case syntax.AsPattern(), _:
                inside = (node.pattern, type_), (node.name, type_)
            case syntax.OrPattern(), _:
                inside = ((alternative, type_) for alternative in node.alternatives)
            case syntax.ConstructorPattern(), _:
                fields = self._declared.constructors[node.name.text].fields
                inside = zip(node.fields, (field.type for field in fields), strict=True)
            case syntax.TuplePattern(), Product():
                inside = zip(node.items, type_.items, strict=True)
            case syntax.ArrayPattern(), Array():
                inside = [(item, type_.element) for item in node.items]
                inside += [(node.rest, _shortened(type_))] if node.rest else []
        for pattern, part in inside:
            self._pattern(pattern, part)


def as_array(type_: Type) -> Array:
    assert isinstance(type_, Array)
    return type_


def _joined(types: Sequence[Type]) -> Type | None:
    return reduce(join, types) if types else None


def _shortened(array: Array) -> Array:
    return Array(array.element, array.capacity, text=array.text)


def _compared(operands: Sequence[syntax.Expression], types: Sequence[Type]) -> Type:
    """A string that is only compared need not make a vector of the other side."""
    left, right = (
        stored(U8, len(operand.value), fixed=True) if isinstance(operand, syntax.Text) else type_
        for operand, type_ in zip(operands, types, strict=True)
    )
    return join(left, right)


def _part(whole: Type, key: str | int) -> Type | None:
    if isinstance(whole, Product) and isinstance(key, int):
        return whole.items[key]
    constructors = whole.constructors if isinstance(whole, Variant) else ()
    return next((field.type for c in constructors for field in c.fields if field.name == key), None)
