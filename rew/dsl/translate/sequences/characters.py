"""The characters of a `str`, which is kept as UTF-8. Every byte begins one, unless it continues one."""

from __future__ import annotations

from rew.dsl.translate.sequences.ranges import Run
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax


def count_characters(w: Writer, text: syntax.Expression) -> syntax.Expression:
    byte, count = w.temporary(), w.temporary()
    return w.loop(syntax.Each(byte(), text), [count], [0], w("add", count, w.cast("int", _begins(w, byte))))


def characters(w: Writer, text: Mention) -> Run:
    """Each is a slice between two of the offsets where one begins or the text ends."""
    i = w.temporary()
    is_start = w("or", w("eq", i, w("len", text)), _begins(w, w("index", text, i)))
    at = w.kept(syntax.Comprehension(w.span, w.counting(i, w("add", w("len", text), 1)), is_start, i()))
    return Run(
        w.kept(w("sub", w("len", at), 1)),
        lambda k: w("slice", text, w("index", at, k), w("index", at, w("add", k, 1))),
    )


def each_character(outer: Writer, text: syntax.Expression) -> syntax.Expression:
    """As an array of strings."""
    w = outer.inner()
    run, k = characters(w, w.shared(text)), w.temporary()
    return w.done(w.collect(w.counting(k, run.length), run.item(k)))


def _begins(w: Writer, byte: Operand) -> syntax.Expression:
    return w("ne", w("bit_and", byte, 0xC0), 0x80)
