"""The integers that are known before types are: the counts of arrays, and the ends of ranges and slices."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rew.lang import syntax
from rew.lang.errors import DivideByZero
from rew.lang.program import Operator
from rew.lang.types import I64, Scalar

_OPERATORS = ("add", "sub", "mul", "div", "mod", "floor_div", "floor_mod", "neg")
_FUNCTIONS: dict[str, Operator] = {
    "min": "min",
    "max": "max",
    "shift_left": "shift_left",
    "shift_right": "shift_right",
}


class Constants:
    """An integer is known if it is made of literals, constants, casts of those, and arithmetic."""

    def __init__(
        self, definitions: Sequence[syntax.Definition], integer_type: Callable[[syntax.Type], Scalar | None]
    ) -> None:
        self.definitions = {
            d.name.text: d for d in definitions if isinstance(d, syntax.Function | syntax.Extern)
        }
        self._integer_type = integer_type
        self._values: dict[str, int | None] = {}

    def value(
        self,
        node: syntax.Expression,
        type_: Scalar = I64,
        is_local: Callable[[syntax.Name], bool] = lambda _: False,
    ) -> int | None:
        """Arithmetic wraps in `type_`, as it does at run time."""
        match node:
            case syntax.Constant(value=int() as value) if not isinstance(value, bool):
                return value
            case syntax.Name() if not is_local(node):
                return self._named(node.text)
            case syntax.Operation(operator=operator) if operator in _OPERATORS:
                return _computed(operator, type_, [self.value(o, type_, is_local) for o in node.operands])
            case syntax.Call(name=name) if name.text not in self.definitions and not is_local(name):
                values = [self.value(argument, type_, is_local) for argument in node.arguments]
                match node.arguments:
                    case [_, _] if name.text in _FUNCTIONS:
                        return _computed(_FUNCTIONS[name.text], type_, values)
                    case [syntax.Name() | syntax.Constant()] if self._integer_type(name):
                        return _computed("cast", type_, values)
        return None

    def _named(self, name: str) -> int | None:
        if name not in self._values:
            self._values[name] = None  # A cycle is reported with the functions.
            definition = self.definitions.get(name)
            if isinstance(definition, syntax.Function) and definition.parameters is None:
                type_ = self._integer_type(definition.result)
                self._values[name] = type_ and self.value(definition.body, type_)
        return self._values[name]


def _computed(operator: Operator, type_: Scalar, operands: Sequence[int | None]) -> int | None:
    from rew.lang.interpret.arithmetic import compute

    values = [value for value in operands if value is not None]
    if len(values) < len(operands):
        return None
    try:
        return int(compute(operator, type_, *values))
    except DivideByZero:
        return None
