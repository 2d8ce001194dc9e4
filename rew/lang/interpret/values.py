"""The values of the reference evaluator. A `ptr` is an `int`, and an array is a `list`, even a `str`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias, cast

from rew.lang.program import Number
from rew.lang.types import Constructor


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    constructor: Constructor
    fields: tuple[Value, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and equal(self, other)


@dataclass(slots=True, eq=False)
class Edited:
    """An array that an edit made, so that a chain of edits need not copy it. It never leaves the evaluator.

    The next edit takes its list, and leaves the way to undo that. If it is read after all, it makes a copy.
    """

    state: list[Value] | tuple[Edited, slice, list[Value]]

    def elements(self) -> list[Value]:
        if isinstance(state := self.state, tuple):
            undone = []
            while isinstance(state, tuple):
                undone.append(state)
                state = state[0].state
            self.state = state = state.copy()
            for _, place, old in reversed(undone):
                state[place] = old
        return state


Value: TypeAlias = "Number | Term | tuple[Value, ...] | list[Value] | Edited | Callable[..., Number]"


def parts(value: Value) -> Sequence[Value]:
    """Its fields, items or elements. Those of an array are good until the next edit."""
    if isinstance(value, Term):
        return value.fields
    return value.elements() if isinstance(value, Edited) else cast("Sequence[Value]", value)


def rebuilt(value: Value, new: list[Value]) -> Value:
    """The same with other parts."""
    if isinstance(value, Term):
        return Term(value.constructor, tuple(new))
    return tuple(new) if isinstance(value, tuple) else new


def spliced(array: Value, start: int, stop: int, new: Sequence[Value]) -> Edited:
    """The array with `new` in the place of its elements from `start` to `stop`."""
    elements = array.elements() if isinstance(array, Edited) else list(parts(array))
    result = Edited(elements)
    if isinstance(array, Edited):
        array.state = result, slice(start, start + len(new)), elements[start:stop]
    elements[start:stop] = new
    return result


def with_lists(value: Value) -> Value:
    """The same with a `list` for each `Edited`. What it shares stays shared."""
    done: dict[int, Value] = {}
    pending = [value]
    while pending:
        if isinstance(top := pending.pop(), int | float) or id(top) in done:
            continue
        inside = parts(top)
        if waiting := [part for part in inside if not isinstance(part, int | float) and id(part) not in done]:
            pending += top, *waiting
        else:
            done[id(top)] = rebuilt(top, [done.get(id(part), part) for part in inside])
    return done.get(id(value), value)


def equal(left: Value, right: Value) -> bool:
    """The language's `==`. Floats compare as IEEE says, so a value that holds NaN is not equal to itself."""
    return next(differences(left, right), None) is None


def differences(left: Value, right: Value) -> Iterator[tuple[Number, Number]]:
    """The numbers in which two values differ by `!=`, from left to right. A constructor counts as its index,
    and the length of an array comes after its elements."""
    pending: list[Iterator[tuple[Value, Value]]] = [iter([(left, right)])]
    met = set[tuple[int, int]]()
    while pending:
        match next(pending[-1], None):
            case None:
                pending.pop()
            case Term() as left, Term() as right:
                if left.constructor is not right.constructor:
                    yield left.constructor.index, right.constructor.index
                elif (pair := (id(left), id(right))) not in met:  # Terms may share their parts.
                    met.add(pair)
                    pending.append(zip(left.fields, right.fields, strict=True))
            case int() | float() as one, int() | float() as other:
                if one != other:
                    yield one, other
            case left, right:
                ones, others = parts(left), parts(right)
                pending.append(chain(zip(ones, others, strict=False), [(len(ones), len(others))]))
