"""Sequences that are never made, but worked out by position."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rew.dsl.translate.writer import Mention, Writer
from rew.lang import syntax


@dataclass(frozen=True, slots=True)
class Run:
    """`item` gives the element at a position. A `length` below 0 stands for 0."""

    length: Mention
    item: Callable[[Mention], syntax.Expression]


def stepped(w: Writer, start: Mention, stop: Mention, step: Mention | int) -> Run:
    """Python's `range`."""
    if step == 1:
        return Run(w.kept(w("sub", stop, start)), lambda k: w("add", start, k))
    if step == -1:
        return Run(w.kept(w("sub", start, stop)), lambda k: w("sub", start, k))
    length = w("neg", w("floor_div", w("sub", start, stop), step))
    return Run(w.kept(length), lambda k: w("add", start, w("mul", k, step)))


def backwards(w: Writer, run: Run) -> Run:
    return Run(run.length, lambda k: run.item(lambda: w("sub", w("sub", run.length, 1), k)))


def of_array(w: Writer, array: Mention) -> Run:
    return Run(lambda: w("len", array), lambda k: w("index", array, k))


def reversed_array(w: Writer, array: syntax.Expression) -> syntax.Expression:
    run, k = backwards(w, of_array(w, w.kept(array))), w.temporary()
    return w.collect(w.counting(k, run.length), run.item(k))
