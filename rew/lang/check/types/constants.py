"""The integers that are known before types are: the counts of arrays, and the ends of ranges and slices."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from contextlib import suppress

from rew.lang import syntax
from rew.lang.check.built_ins import NEVER_CASTS, SHIFTS
from rew.lang.errors import DivideByZero
from rew.lang.namespaces import Namespaces, dotted, function_key
from rew.lang.program import Operator
from rew.lang.types import I64, Scalar

_OPERATORS: tuple[Operator, ...] = ("add", "sub", "mul", "div", "mod", "floor_div", "floor_mod", "neg")
_FUNCTIONS: tuple[Operator, ...] = ("min", "max", *SHIFTS)


class Constants:
    """An integer is known if it is made of literals, constants, casts of those, and arithmetic."""

    def __init__(
        self,
        definitions: Sequence[syntax.Definition],
        names: Namespaces,
        integer_type: Callable[[syntax.Type], Scalar | None],
    ) -> None:
        self.definitions = {
            function_key(d): d for d in definitions if isinstance(d, syntax.Function | syntax.Extern)
        }
        self._names = names
        self._integer_type = integer_type
        self._values: dict[syntax.Function, int | None] = {}

    def definition(self, name: syntax.Name) -> syntax.Function | syntax.Extern | None:
        return self.definitions.get(self._names.key("function", name))

    def value(
        self, node: syntax.Expression, type_: Scalar | None = None, hidden: Container[syntax.Node] = ()
    ) -> int | None:
        """Arithmetic wraps in `type_`, as it does at run time. The `hidden` nodes are variables, or their
        fields."""
        type_ = type_ or self._type(node) or I64
        match node:
            case syntax.Constant(value=int() as value) if not isinstance(value, bool):
                return value
            case syntax.Name() if node not in hidden:
                return self._named(node)
            case syntax.Select() if (name := dotted(node)) and node not in hidden:
                return self._named(name)
            case syntax.Operation(operator=operator) if operator in _OPERATORS:
                return _computed(operator, type_, [self.value(o, type_, hidden) for o in node.operands])
            case syntax.Operation(operator="cast", operands=[operand]) if self._type(node):
                return _computed("cast", type_, [self.value(operand, None, hidden)])
            case syntax.Call(name=name) if not self.definition(name) and name not in hidden:
                match node.arguments:
                    case [operand] if name.text not in NEVER_CASTS and self._integer_type(name):
                        return _computed("cast", type_, [self.value(operand, None, hidden)])
                    case [left, right] if name.text in _FUNCTIONS:
                        second = self.value(right, None if name.text in SHIFTS else type_, hidden)
                        return _computed(name.text, type_, [self.value(left, type_, hidden), second])
        return None

    def _type(self, node: syntax.Expression) -> Scalar | None:
        """That of an integer which is known, unless it has only literals."""
        operands: Sequence[syntax.Expression] = ()
        match node:
            case _ if (name := dotted(node)) and isinstance(
                definition := self.definition(name), syntax.Function
            ):
                return self._integer_type(definition.result)
            case syntax.Call(arguments=[_]):
                return self._integer_type(node.name)
            case syntax.Call():
                operands = node.arguments[:1] if node.name.text in SHIFTS else node.arguments
            case syntax.Operation(operator="cast"):
                return self._integer_type(syntax.Name(node.span, node.symbol))
            case syntax.Operation():
                operands = node.operands
        return next(filter(None, [self._type(operand) for operand in operands]), None)

    def _named(self, name: syntax.Name) -> int | None:
        definition = self.definition(name)
        if (
            not isinstance(definition, syntax.Function)
            or definition.parameters is not None
            or definition.variables
        ):
            return None
        if definition not in self._values:
            self._values[definition] = None  # A cycle is reported with the functions.
            with suppress(RecursionError):  # No limit bounds a chain of constants.
                type_ = self._integer_type(definition.result)
                self._values[definition] = self.value(definition.body, type_) if type_ else None
        return self._values[definition]


def _computed(operator: Operator, type_: Scalar, operands: Sequence[int | None]) -> int | None:
    from rew.lang.interpret.arithmetic import compute  # Slow to import, and seldom needed.

    values = [value for value in operands if value is not None]
    if len(values) < len(operands):
        return None
    try:
        return int(compute(operator, type_, *values))
    except DivideByZero:
        return None
