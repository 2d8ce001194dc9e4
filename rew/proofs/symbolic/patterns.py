"""Matching symbolic values: the ways on which a pattern holds, and those on which it does not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rew.lang import program as ir
from rew.lang.types import Array, Constructor, Variant
from rew.proofs.symbolic.arrays import Arrays
from rew.proofs.symbolic.integers import Integers
from rew.proofs.symbolic.states import State, Ways, items_of
from rew.proofs.symbolic.values import Data, Elements, Shape, Value, constructed, field_names, has_size, size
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
                return self._constructor(state, pattern.constructor, pattern.fields, value)
            case ir.ArrayPattern(), Elements():
                return self._array(state, pattern, value)
        raise AssertionError(f"{pattern} cannot match {value}")

    def match_any(self, before: State, states: Sequence[State], pattern: ir.Pattern, value: Value) -> _Parted:
        """For the ways from `before` on which the earlier patterns have failed."""
        parted = [self.match(s, pattern, value) for s in self._ways.share_states(before, states, self.misses)]
        return [s for hits, _ in parted for s in hits], [s for _, misses in parted for s in misses]

    def equal(self, state: State, a: Value, b: Value) -> _Parted | None:
        """To compare with the likes of `Nil` or `[]` is to match them. Of other values nothing is learnt."""
        for own, other in (a, b), (b, a):
            match own, other:
                case Data(), Data(shape=Shape(constructor, ())):
                    return self._constructor(state, constructor, (), own)
                case Elements(), Elements(length) if not length:
                    return self._ways.assume(state, -own.length), self._ways.assume(state, own.length - 1)
        return None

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

    def _constructor(
        self, state: State, wanted: Constructor, fields: Sequence[ir.Pattern], data: Data
    ) -> _Parted:
        known = data.shape or state.shapes.get(data, frozenset())
        if isinstance(known, Shape):
            return self._each(state, fields, known.fields) if known.constructor is wanted else ([], [state])
        if wanted in known:
            return [], [state]
        hits, misses = list[State](), list[State]()
        for start, shape in self.opened(state, data, wanted):
            hits, misses = self._each(start, fields, shape.fields)
        if left := [c for c in data.variant.constructors if c is not wanted and c not in known]:
            lacking = state.shaped(data, known | {wanted})
            misses = [*self._among(lacking, data, left), *misses]
        return hits, misses

    def _among(self, state: State, data: Data, constructors: Sequence[Constructor]) -> list[State]:
        """What follows for its tag or its size if it has one of these constructors."""
        if data.tag is not None:
            indices = [constructor.index for constructor in constructors]
            return self._ways.assume(state, data.tag - min(indices), max(indices) - data.tag)
        types = [[field.type for field in constructor.fields] for constructor in constructors]
        if not any(has_size(type_) for own in types for type_ in own):
            return [state.knowing(1 - data.size)]
        children = min(sum(isinstance(type_, Variant) and type_.is_tree for type_ in own) for own in types)
        return [state.knowing(data.size - 1 - children)]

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
