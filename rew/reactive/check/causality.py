"""The order in which things can be computed within a tick, and the error if there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import TypeAlias, TypeVar

from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.reactive import ir
from rew.reactive.ir import Equation, Equations, Stream

_Item = TypeVar("_Item")
# An equation, and the names of the instances that it lies in, outermost first.
_Placed: TypeAlias = tuple[Equation, tuple[str, ...]]

_MOST_LISTED = 20


def ordered(node: Equations) -> list[Equation]:
    """Each after those that it needs. Which inputs an instance needs is not known yet, so none is counted."""
    defining = node.defining

    def reads(equation: Equation) -> Iterable[Stream]:
        return ir.formulas(equation)[0].reads if isinstance(equation, ir.Definition | ir.Delay) else ()

    needs = {each: [defining[s] for s in reads(each) if s in defining] for each in node.equations}
    return acyclic(needs, lambda each: (each, ()))


def acyclic(needs: Mapping[_Item, Iterable[_Item]], equation_of: Callable[[_Item], _Placed]) -> list[_Item]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise SpecError([_cycle([equation_of(item) for item in error.args[1][:0:-1]])]) from None


def _cycle(cycle: Sequence[_Placed]) -> Diagnostic:
    """Each needs the next, and the last needs the first. It is told as the outermost node in it sees it."""
    first = min(cycle, key=lambda each: (len(each[1]), not each[0].defined[0].is_named, each[0].span.start))
    start = cycle.index(first)
    cycle = [each for each, _ in groupby([*cycle[start:], *cycle[:start], first])][:-1] or [first]
    streams = [_needed(each, cycle[n - 1][0]) for n, (each, _) in enumerate(cycle)]
    names = [
        ".".join([*within[len(first[1]) :], stream.name]) if stream.is_named else stream.shown
        for stream, (_, within) in zip(streams, cycle, strict=True)
    ]
    names.append(names[0])
    way = " -> ".join(names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "..."])
    needs = [Note(f"`{names[n]}` needs `{names[n + 1]}` here", e.span) for n, (e, _) in enumerate(cycle)]
    hint = f"read one of them from the tick before, as in `0 fby {names[0]}`"
    message = f"`{names[0]}` needs itself within a tick, in a cycle: {way}"
    return Diagnostic(message, streams[0].span, hint, tuple(needs[:_MOST_LISTED]))


def _needed(equation: Equation, by: Equation) -> Stream:
    read = {stream for formula in ir.formulas(by) for stream in formula.reads}
    return next((stream for stream in equation.defined if stream in read), equation.defined[0])
