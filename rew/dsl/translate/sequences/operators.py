"""Displays of sequences, and `+`, `*` and `in` on them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import groupby

from numpy import ndarray

from rew.dsl.translate.analysis.facts import Fact, joined
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences import text
from rew.dsl.translate.sequences.classes import check_operands, converted
from rew.dsl.translate.sequences.iteration import Fold, listed
from rew.dsl.translate.writer import Mention, Writer
from rew.lang import syntax


def display(reader: Reader, node: ast.List | ast.Tuple) -> syntax.Expression:
    """One that is an array: a list, or a tuple that is short or has a `*`."""
    w, whole = reader.context.writer(node, "*"), reader.fact(node)
    parts = []
    for is_starred, items in groupby(node.elts, lambda item: isinstance(item, ast.Starred)):
        if is_starred:
            parts += [spliced(reader, item.value, whole) for item in items if isinstance(item, ast.Starred)]
        else:
            parts.append(w.array(*[reader.read_as(item, whole.element) for item in items]))
    return w.fold("concat", parts) if parts else w.array()


def spliced(reader: Reader, iterable: ast.expr, into: Fact) -> syntax.Expression:
    return converted(
        reader.context.writer(iterable), listed(reader, iterable), reader.fact(iterable).as_array, into
    )


def concatenated(
    w: Writer, left: syntax.Expression, first: Fact, reader: Reader, right: ast.expr
) -> syntax.Expression:
    check_operands("+", first, reader.fact(right), w.span, reader.context)
    both = joined(first.as_array, reader.fact(right).as_array)
    return w("concat", converted(w, left, first, both), reader.read_as(right, both))


def repeated(w: Writer, sequence: syntax.Expression, count: syntax.Expression) -> syntax.Expression:
    if isinstance(sequence, syntax.ArrayOf) and len(sequence.items) == 1:
        item = w.kept(sequence.items[0])
        return w.collect(w.counting(w.temporary(), count), item)
    part, made = w.kept(sequence), w.temporary()
    return w.loop(w.counting(w.temporary(), count), [made], [w("slice", part, 0, 0)], w("concat", made, part))


def is_in(reader: Reader, w: Writer, item: Mention, fact: Fact, whole: ast.expr) -> syntax.Expression:
    among = reader.fact(whole)
    if among.class_ is str or (among.class_ is bytes and fact.is_sequence):
        check_operands("in", fact, among, w.span, reader.context)
        return text.contains(w, w.shared(reader.read(whole)), item)
    if among.element.class_ is ndarray:
        return reader.error("`in` on a matrix cannot be compiled", whole, "loop over its rows")
    found = w.temporary()
    return Fold([found], _equals(reader, w, item, fact, among), lambda: w("not", found)).over(
        reader, whole, [False]
    )


def occurrences(reader: Reader, w: Writer, array: Mention, among: Fact, node: ast.expr) -> syntax.Expression:
    """Python's `count`."""
    equals = _equals(reader, w, w.kept(reader.read(node)), reader.fact(node), among)
    each, count = w.temporary(), w.temporary()
    return w.loop(syntax.Each(each(), array()), [count], [0], w("add", count, w.cast("int", equals(each()))))


def first_index(reader: Reader, w: Writer, array: Mention, among: Fact, node: ast.expr) -> Mention:
    """Python's `index`."""
    equals, k = _equals(reader, w, w.kept(reader.read(node)), reader.fact(node), among), w.temporary()
    going = w("and", w("lt", k, w("len", array)), w("not", equals(w("index", array, k))))
    index = w.kept(w.loop(None, [k], [0], w("add", k, 1), going))
    w.require(w("lt", index, w("len", array)), "the value is not in the sequence")
    return index


def _equals(
    reader: Reader, w: Writer, item: Mention, fact: Fact, among: Fact
) -> Callable[[syntax.Expression], syntax.Expression]:
    check_operands("==", fact, among.element, w.span, reader.context)
    both = joined(fact, among.element)
    return lambda element: w(
        "eq", converted(w, element, among.element, both), converted(w, item(), fact, both)
    )
