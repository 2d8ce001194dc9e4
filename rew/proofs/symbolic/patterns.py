"""Matching symbolic values: the ways on which a pattern holds, and those on which it does not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rew.lang import program as ir
from rew.lang.types import Array, Constructor
from rew.proofs.symbolic.arrays import Arrays
from rew.proofs.symbolic.integers import Integers
from rew.proofs.symbolic.states import State, Ways, items_of
from rew.proofs.symbolic.values import Data, Elements, Shape, Value, constructed, field_names, size
from rew.schedule.polynomial.algebra import Polynomial, polynomial

_Parted: TypeAlias = tuple[list[State], list[State]]


class Patterns:
    """Up to `misses` ways on which the earlier patterns have failed stay apart."""

    def __init__(self, ways: Ways, integers: Integers, arrays: Arrays) -> None:
        self.misses = 4
        self._ways = ways
        self._integers = integers
        self._arrays = arrays

    def match(self, state: State, pattern: ir.Pattern, value: Value) -> _Parted:
        match pattern, value:
            case ir.Binding(), _:
                hits, misses = self.match(state, pattern.pattern, value)
                return [hit.binding(pattern.variable, value) for hit in hits], misses
            case ir.Wildcard(), _:
                return [state], []
            case ir.LiteralPattern(), Polynomial():
                ways = self._integers.compared(state, "eq", value, polynomial(int(pattern.value)))
                return [s for s, equal in ways if equal], [s for s, equal in ways if not equal]
            case ir.LiteralPattern(), _:
                return [state], [state]
            case ir.TuplePattern(), _:
                return self._each(state, pattern.items, items_of(value))
            case ir.OrPattern(), _:
                hits, misses = [], [state]
                for alternative in pattern.alternatives:
                    more, misses = self.match_any(state, misses, alternative, value)
                    hits += more
                return hits, misses
            case ir.ConstructorPattern(), Data():
                return self._constructor(state, pattern, value)
            case ir.ArrayPattern(), Elements():
                return self._array(state, pattern, value)
        raise AssertionError(f"{pattern} cannot match {value}")

    def match_any(self, before: State, states: Sequence[State], pattern: ir.Pattern, value: Value) -> _Parted:
        """For the ways from `before` on which the earlier patterns have failed."""
        parted = [self.match(s, pattern, value) for s in self._ways.share_states(before, states, self.misses)]
        return [s for hits, _ in parted for s in hits], [s for _, misses in parted for s in misses]

    def opened(self, state: State, data: Data, constructor: Constructor) -> list[tuple[State, Shape]]:
        """The way on which a value of unknown shape has this constructor, if it can."""
        fields = []
        for field, name in zip(constructor.fields, field_names(constructor, data.name), strict=True):
            state, value = self._ways.unknown(state, field.type, name)
            fields.append(value)
        shape = Shape(constructor, tuple(fields))
        state = state.shaped(data, shape).knowing(zero=[data.size - constructed(constructor, fields).size])
        tag = [] if data.tag is None else [data.tag - constructor.index, constructor.index - data.tag]
        return [(s, shape) for s in self._ways.assume(state, *tag)]

    def _each(self, before: State, patterns: Sequence[ir.Pattern], values: Sequence[Value]) -> _Parted:
        hits, misses = [before], []
        for pattern, value in zip(patterns, values, strict=True):
            parted = [self.match(hit, pattern, value) for hit in hits]
            hits = self._ways.share_states(before, [s for own, _ in parted for s in own], before.width)
            misses += [s for _, own in parted for s in own]
        return hits, misses

    def _constructor(self, state: State, pattern: ir.ConstructorPattern, data: Data) -> _Parted:
        wanted, known = pattern.constructor, data.shape or state.shapes.get(data, frozenset())
        if isinstance(known, Shape):
            return (
                self._each(state, pattern.fields, known.fields)
                if known.constructor is wanted
                else ([], [state])
            )
        if wanted in known:
            return [], [state]
        hits, misses = list[State](), list[State]()
        for start, shape in self.opened(state, data, wanted):
            hits, misses = self._each(start, pattern.fields, shape.fields)
        if left := [c.index for c in data.variant.constructors if c is not wanted and c not in known]:
            tag = [] if data.tag is None else [data.tag - min(left), max(left) - data.tag]
            misses = [*self._ways.assume(state.shaped(data, known | {wanted}), *tag), *misses]
        return hits, misses

    def _array(self, state: State, pattern: ir.ArrayPattern, array: Elements) -> _Parted:
        type_ = pattern.type
        assert isinstance(type_, Array)
        count, hits, misses = len(pattern.items), list[State](), list[State]()
        operator: ir.Operator = "ge" if pattern.rest else "eq"
        for way, fits in self._integers.compared(state, operator, array.length, polynomial(count)):
            if not fits:
                misses.append(way)
                continue
            if type_.text and all(isinstance(item, ir.LiteralPattern) for item in pattern.items):
                patterns, values = list[ir.Pattern](), list[Value]()  # The bytes of a string tell nothing.
                misses += [way] * bool(count)
            else:
                patterns, values = list(pattern.items), []
                for i in range(count):
                    way, element = self._arrays.element(way, array, polynomial(i), type_.element)
                    values.append(element)
            if pattern.rest:
                way, rest = self._arrays.part(way, array, array.length - count, type_)
                way = way.knowing(array.size - count - size(*values) - rest.size)
                patterns, values = [*patterns, pattern.rest], [*values, rest]
            own_hits, own_misses = self._each(way, patterns, values)
            hits += own_hits
            misses += own_misses
        return hits, misses
