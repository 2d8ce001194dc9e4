"""In `set(xs, i, f(k))`, the element is *opened* before the call, so that `f` can build its tree there."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from rew.lang.flatten import links
from rew.lang.program import Variable
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Let, OnArray
from rew.paths.trees import trees


def with_openings(
    lets: Sequence[Let], replacing: Collection[Variable], defined: Mapping[Variable, Let]
) -> tuple[Let, ...]:
    """`replacing` has the results of the `set`s that are the last uses of their arrays."""
    openings: dict[int, list[Let]] = {}
    for position, let in enumerate(lets):
        if let.variable in replacing and isinstance(update := let.operation, OnArray):
            array, index, value = update.operands
            index = _original(index, defined)
            if links(value.type) and (start := _first_call(lets, position, array, index, value)) is not None:
                opening = replace(update, action="open", operands=(array, index))
                openings.setdefault(start, []).append(Let(Variable("", value.type), opening))
    return tuple(each for position, let in enumerate(lets) for each in (*openings.get(position, ()), let))


def _original(index: Atom, defined: Mapping[Variable, Let]) -> Atom:
    """A check that has been removed leaves another name for its index."""
    let = defined.get(index) if isinstance(index, Variable) else None
    if let and isinstance(let.operation, core.Pack):
        return _original(let.operation.operands[0], defined)
    return index


def _first_call(lets: Sequence[Let], end: int, array: Atom, index: Atom, value: Atom) -> int | None:
    """Of those that build the value, and after which nothing else defines or reads the element."""
    first, sources = None, {value}
    for position in reversed(range(end)):
        let = lets[position]
        parts = [part for part in core.within(let) if isinstance(part, Let)]
        measures = isinstance(let.operation, OnArray) and let.operation.action == "len"
        if let.variable in (array, index) or (array in core.mentions(let) and not measures):
            break
        if let.variable in sources and trees(let.variable.type):
            sources |= core.mentions(let)
            first = position if any(isinstance(part.operation, core.Invoke) for part in parts) else first
    return first
