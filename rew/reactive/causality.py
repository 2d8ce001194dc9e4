"""The order in which things can be computed within a tick, and the error if there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import TypeVar

from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.reactive import ir
from rew.reactive.ir import Equation, Equations, Stream, excerpt

_Item = TypeVar("_Item")

_MOST_LISTED = 20


def ordered(node: Equations) -> list[Equation]:
    """Each after those that it needs. Which inputs an instance needs is not known yet, so none is counted."""
    defining = {stream: equation for equation in node.equations for stream in equation.defined}

    def reads(equation: Equation) -> Iterable[Stream]:
        return ir.formulas(equation)[0].reads if isinstance(equation, ir.Definition | ir.Delay) else ()

    needs = {each: [defining[s] for s in reads(each) if s in defining] for each in node.equations}
    return acyclic(needs, ir.spans)


def acyclic(
    needs: Mapping[_Item, Iterable[_Item]], spans: Callable[[_Item], tuple[Span, Span]]
) -> list[_Item]:
    """`spans` gives those of an item's variable and of its equation."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise SpecError([_cycle([spans(item) for item in error.args[1][:0:-1]])]) from None


def _cycle(cycle: Sequence[tuple[Span, Span]]) -> Diagnostic:
    """Each needs the next, and the last needs the first."""
    start = min(range(len(cycle)), key=lambda n: (not cycle[n][0].text.isidentifier(), cycle[n][0].start))
    cycle = [each for each, _ in groupby([*cycle[start:], *cycle[:start]])]
    names = [excerpt(variable) for variable, _ in (*cycle, cycle[0])]
    way = " -> ".join(names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "..."])
    needs = (Note(f"`{names[n]}` needs `{names[n + 1]}` here", span) for n, (_, span) in enumerate(cycle))
    hint = (
        f"take one of them from the tick before, as in `0 fby {names[0]}`; only what follows `fby` is delayed"
    )
    message = f"`{names[0]}` needs itself within a tick, in a cycle: {way}"
    return Diagnostic(message, cycle[0][0], hint, tuple(needs)[:_MOST_LISTED])
