"""The exact type of each expression and variable: what inference found, and how each array is stored.

Storage flows forward from the parameters, fields and literals. Each expression gets the least storage that is
known to hold its value, so that an array whose length has a bound never allocates. A type argument gets
the least storage that holds all that it is given.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from functools import reduce
from itertools import count

from rew.lang import syntax
from rew.lang.check.built_ins import ARRAY_OPERATORS, BuiltIn
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.types.storage import holding, least, stored, unbounded
from rew.lang.check.unify import (
    Argument,
    FunctionType,
    Open,
    OpenArray,
    OpenProduct,
    OpenVariant,
    declared,
    exact,
    settled,
)
from rew.lang.types import OPTIONAL, STR, U8, Array, Product, Scalar, Type, Variant, is_plain, present

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_PATIENCE = 3  # Rounds of a loop after which an array that still grows is taken to have no bound.


class ExactTypes:
    """The `resizing` definitions get vectors for their type variables, since no bound is sure to hold."""

    def __init__(
        self,
        symbol: FunctionSymbol,
        results: InferenceResults,
        types: Declarations,
        resizing: Set[FunctionSymbol],
    ) -> None:
        self._results, self._constants, self._resizing = results, types.constants, resizing
        self._storage = types.variants.storage
        self._tuples: dict[OpenProduct, Product] = {}
        self._types: dict[syntax.Node, Type] = {}
        self._common: dict[syntax.Node, Type] = {}
        meanings = results.meanings.items()
        self._hidden: set[syntax.Node] = {
            name
            for name, m in meanings
            if isinstance(m, Local | FunctionParameter) or name.text in symbol.bound
        }
        self._hidden.update(results.fields)
        self._widens = False
        if results.has_storage:
            self._settle(symbol.definition.body)

    def of(self, node: syntax.Node) -> Type:
        return self._storage.real(self._types[node]) if node in self._types else self._inferred(node)

    def variable(self, local: Local) -> Type:
        """That of its first binding, if `|` gives it several."""
        found = self._types.get(local.name)
        return self._storage.real(found) if found else self._unbound(local)

    def declared(self, type_: Open) -> Type:
        return self._storage.real(declared(type_))

    def common(self, node: syntax.Node) -> Type | None:
        """The type in which the operands of a comparison meet, or the elements of an operation on arrays."""
        return self._storage.real(self._common[node]) if node in self._common else None

    def _inferred(self, node: syntax.Node) -> Type:
        """Exact only if it holds no array."""
        return settled(self._results.types[node], self._tuples)

    def _unbound(self, local: Local) -> Type:
        """A parameter's, or any variable's if nothing has storage."""
        return local.type if isinstance(local.type, Variant) else settled(local.type, self._tuples)

    def _settle(self, body: syntax.Expression) -> None:
        """A type argument may be given what it gave before, so this goes on until none grows."""
        free = [argument for argument in self._results.arguments if argument.exactly is None]
        for rounds in count():
            before, self._widens = [argument.storage for argument in free], rounds >= _PATIENCE
            self._types, self._tuples = {}, {}
            for argument in reversed(free):  # The instances inside it may have changed.
                shape = least(settled(argument))
                argument.storage = self._storage.join(shape, argument.storage or shape)
            self._expression(body)
            if before == [argument.storage for argument in free]:
                return

    def _give(self, found: Type, place: Open) -> None:
        """A value goes to a place whose type may have type arguments in it."""
        match exact(place), present(found):
            case Argument(storage=storage) as argument, _ if storage:
                argument.storage = self._storage.join(storage, found, widen=self._widens)
            case OpenProduct(items), Product(parts):
                for part, item in zip(parts, items, strict=True):
                    self._give(part, item)
            case OpenArray(element), Array() as array:
                self._give(array.element, element)
            case OpenVariant(generic, [inner]), value if generic.name == OPTIONAL:
                self._give(value, inner)

    def _call(self, node: syntax.Call | syntax.Name, arguments: Sequence[syntax.Expression]) -> Type:
        applied = self._results.applied[node]
        pairs = list(zip(map(self._results.meant, arguments), applied.parameters, strict=True))
        for argument, place in pairs:
            if not isinstance(place, FunctionType):
                self._give(self._expression(argument), place)
        for argument, place in pairs:
            if isinstance(place, FunctionType):
                self._give(
                    self._function(argument, [declared(each) for each in place.parameters]), place.result
                )
        if self._results.meanings[node.name if isinstance(node, syntax.Call) else node] in self._resizing:
            for each in applied.arguments:
                self._give(unbounded(declared(each)), each)
        return declared(applied.result)

    def _function(self, node: syntax.Expression, parameters: Sequence[Type]) -> Type:
        """What a function argument gives."""
        if isinstance(node, syntax.Lambda):
            self._pattern(node.pattern, parameters[0] if len(parameters) == 1 else Product(tuple(parameters)))
            return self._expression(node.body)
        return declared(self._results.passed[node].type.result)

    def _fields(self, node: syntax.Construct | syntax.Update) -> None:
        for field, place in zip(node.fields, self._results.fields[node], strict=True):
            self._give(self._expression(field), place)

    def _expression(self, node: syntax.Expression) -> Type:
        meant = self._results.meant(node)
        type_ = self._types[node] = self._types[meant] = self._found(meant) or least(self._inferred(meant))
        return type_

    def _expressions(self, *nodes: syntax.Expression | None) -> list[Type]:
        return [self._expression(node) for node in nodes if node]

    def _found(self, node: syntax.Expression) -> Type | None:
        """`None` if the node gives no array."""
        match node:
            case syntax.Name() if isinstance(local := self._results.meanings[node], Local):
                return self._types.get(local.name) or self._unbound(local)
            case syntax.Name():
                return self._call(node, ())
            case syntax.Absent():
                return self._storage.optional(least(self._inferred(node)))
            case syntax.Construct():
                self._fields(node)
            case syntax.Update():
                self._expression(node.value)
                self._fields(node)
            case syntax.Tuple():
                return Product(tuple(self._expressions(*node.items)))
            case syntax.Call() if node in self._results.applied:
                return self._call(node, node.arguments)
            case syntax.Call() | syntax.Operation() if applied := self._applied(node):
                return self._operation(node, *applied)
            case syntax.Call():
                self._expressions(*node.arguments)
            case syntax.Annotated():
                self._expression(node.value)
                return self._results.annotations[node]
            case syntax.Select():
                whole = present(self._expression(node.value))
                if isinstance(whole, Product) and isinstance(node.key, int):
                    return whole.items[node.key]
                return declared(self._results.fields[node][0]) if isinstance(whole, Variant) else None
            case syntax.If():
                _, then, otherwise = self._expressions(node.condition, node.then, node.otherwise)
                return self._storage.join(then, otherwise)
            case syntax.Match():
                subject = self._expression(node.subject)
                return self._joined([self._clause(clause, subject) for clause in node.clauses])
            case syntax.Text():
                return STR
            case syntax.ArrayOf():
                element = self._joined(self._expressions(*node.items)) or least(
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

    def _joined(self, types: Sequence[Type]) -> Type | None:
        return reduce(self._storage.join, types) if types else None

    def _compared(self, operator: str, operands: Sequence[syntax.Expression], types: Sequence[Type]) -> Type:
        """A string that is only compared need not make a vector of the other side. `None` has no order."""
        left, right = (
            stored(U8, len(operand.value), fixed=True) if isinstance(operand, syntax.Text) else type_
            for operand, type_ in zip(operands, types, strict=True)
        )
        both = self._storage.join(left, right)
        return both if operator in ("eq", "ne") else present(both)

    def _clause(self, clause: syntax.Clause, subject: Type) -> Type:
        self._pattern(clause.pattern, subject)
        return self._expressions(clause.guard, clause.body)[-1]

    def _loop(self, node: syntax.Loop) -> Type:
        """An inner loop starts from what it came to before, so nesting does not multiply the rounds."""
        if node.each:
            self._each(node.each)
        start = self._expression(node.start)
        carried = start = self._storage.join(self._types.get(node, start), start)
        for rounds in count():
            next_ = self._round(node, carried)
            if (grown := self._storage.join(carried, next_, widen=rounds >= _PATIENCE)) == carried:
                break
            carried = grown
        # The body may cut an array to a bound that the first rounds did not reach.
        if rounds > _PATIENCE and (narrow := self._storage.join(start, next_)) != carried:
            if self._storage.join(narrow, self._round(node, narrow)) == narrow:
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
        self._pattern(each.pattern, present(source))
        start, (stop, is_exact) = self._value(each.source), self._bound(each.stop)
        return (None, False) if start is None or stop is None else (stop - start, is_exact)

    def _operation(
        self, node: syntax.Node, operator: str, operands: Sequence[syntax.Expression]
    ) -> Type | None:
        types = self._expressions(*operands)
        if operator in _COMPARISONS:
            self._common[node] = self._compared(operator, operands, types)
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
        element = self._common[node] = self._storage.join(array.element, types[-1])
        return holding(array, element) if operator == "set" else None

    def _appended(self, node: syntax.Node, left: Array, right: Array) -> Array:
        element = self._common[node] = self._storage.join(left.element, right.element)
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
        return self._constants.value(node, type_, self._hidden)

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
        match node, present(type_):
            case syntax.AsPattern(), _:
                inside = (node.pattern, type_), (node.name, type_)
            case syntax.OrPattern(), _:
                inside = ((alternative, type_) for alternative in node.alternatives)
            case syntax.ConstructorPattern(), _:
                inside = zip(node.fields, map(declared, self._results.fields[node]), strict=True)
            case syntax.TuplePattern(), Product(items):
                inside = zip(node.items, items, strict=True)
            case syntax.ArrayPattern(), Array() as array:
                inside = [(item, array.element) for item in node.items]
                inside += [(node.rest, _shortened(array))] if node.rest else []
        for pattern, part in inside:
            self._pattern(pattern, part)


def as_array(type_: Type) -> Array:
    array = present(type_)
    assert isinstance(array, Array)
    return array


def _shortened(array: Array) -> Array:
    return Array(array.element, array.capacity, text=array.text)
