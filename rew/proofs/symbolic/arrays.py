"""What the operators on arrays give. A way goes on past one only if its indices lay inside the array."""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang import program as ir
from rew.lang.types import Array, Type
from rew.proofs.symbolic.states import Outcome, State, Ways, number
from rew.proofs.symbolic.values import Elements, Value, size
from rew.schedule.polynomial.algebra import Polynomial

MAX_LENGTH = 2**56  # No address space holds more.

OPERATORS = ("index", "len", "slice", "concat", "set", "push", "insert_at", "remove_at", "rank")


class Arrays:
    """It has `limited` a length once it has used `MAX_LENGTH`. A counter that chases the end of a growing
    array is then known not to wrap, though it never arrives."""

    def __init__(self, ways: Ways) -> None:
        self.limited = False
        self._ways = ways

    def apply(
        self, state: State, node: ir.Primitive, array: Elements, others: Sequence[Value]
    ) -> list[Outcome]:
        type_, length = node.operands[0].type, array.length
        assert isinstance(type_, Array)
        self.limited |= type_.capacity is None
        state = state.knowing(length, (MAX_LENGTH if type_.capacity is None else type_.capacity) - length)
        match node.operator, others:
            case "len", []:
                return [(state, length)]
            case "rank", _:
                state, count = self._ways.unknown(state, node.type)
                return [(state.knowing(number(count), length - number(count)), count)]
            case "concat", [Elements() as more]:
                return [(state, Elements(length + more.length, array.size + more.size))]
            case "push", [new]:
                return [(state, pushed(array, new))]
            case "insert_at", [Polynomial() as i, new]:
                return [(s, pushed(array, new)) for s in self._ways.assume(state, i, length - i)]
            case "slice", [Polynomial() as a, Polynomial() as b]:
                return [
                    self.part(s, array, b - a, type_) for s in self._ways.assume(state, a, b - a, length - b)
                ]
            case "index" | "set" | "remove_at", [Polynomial() as i, *new]:
                found: list[Outcome] = []
                for inside in self._ways.assume(state, i, length - 1 - i):
                    inside, old = self.element(inside, array, i, type_.element)
                    edited = Elements(
                        length - 1 + len(new), array.size - 1 - size(old) + len(new) + size(*new)
                    )
                    found.append((inside, old if node.operator == "index" else edited))
                return found
        return [self._ways.unknown(state, node.type)]

    def element(self, state: State, array: Elements, index: Polynomial, type_: Type) -> Outcome:
        if (array, index) in state.results:
            return state, state.results[array, index]
        state, element = self._ways.unknown(state, type_, "element")
        state = state.remembering((array, index), element)
        return state.knowing(array.size - array.length - size(element)), element

    def part(self, state: State, array: Elements, length: Polynomial, type_: Array) -> tuple[State, Elements]:
        """Some `length` of its elements."""
        state, part = self.of_length(state, length, type_)
        return state.knowing(array.size - array.length - (part.size - length)), part

    def of_length(self, state: State, length: Polynomial, type_: Array) -> tuple[State, Elements]:
        state, new = self._ways.unknown(state, type_.vector, "part")
        assert isinstance(new, Elements)
        weight = new.size - new.length
        return state, Elements(length, length + weight)


def pushed(array: Elements, *new: Value) -> Elements:
    return Elements(array.length + len(new), array.size + len(new) + size(*new))
