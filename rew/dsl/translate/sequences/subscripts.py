"""Indices and slices, with Python's meaning."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from numpy import ndarray

from rew.dsl.translate.analysis.facts import Fact, Product, Shared
from rew.dsl.translate.expressions.folding import folded_integer
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences.characters import characters
from rew.dsl.translate.sequences.classes import widened
from rew.dsl.translate.sequences.ranges import stepped
from rew.dsl.translate.types.classes import field_names
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax
from rew.python.adt import is_named_tuple

_MATRIX = (
    "annotate a matrix as `np.ndarray[tuple[int, int], np.dtype[np.float64]]`; index lists as `xs[i][j]`"
)


def subscript(reader: Reader, node: ast.Subscript) -> syntax.Expression:
    w, whole = reader.context.writer(node, "[]"), reader.fact(node.value)
    constant = folded_integer(node.slice, reader.context)
    match node.value, node.slice:
        case ast.Attribute(array, "shape"), _ if (
            reader.fact(array).class_ is ndarray and constant is not None
        ):
            extents = _extents(w, w.shared(reader.read(array)), reader.fact(array))
            if -len(extents) <= constant < len(extents):
                return w.done(extents[constant])
            return reader.error(f"this array has no axis {constant}", node, _MATRIX)
        case _, ast.Tuple([row, column]) if whole.is_matrix and not isinstance(row, ast.Slice):
            return w.done(_indexed(reader, w, _indexed(reader, w, reader.read(node.value), row), column))
        case _, ast.Tuple():
            if whole.is_matrix:
                return reader.error("a matrix takes one row and then a column or a slice", node)
            return reader.error("only a matrix takes two indices", node, _MATRIX)
        case _ if whole.class_ is str:
            return w.done(_of_text(reader, w, w.shared(reader.read(node.value)), node.slice))
        case _ if is_named_tuple(whole.class_) and constant is not None:
            names = field_names(whole.class_)
            key = names[constant] if -len(names) <= constant < len(names) else constant
            return syntax.Select(w.span, reader.read(node.value), key)
        case _ if constant is not None and (whole.class_ is Product or not whole.is_sequence):
            return syntax.Select(w.span, reader.read(node.value), constant)
    item = _indexed(
        reader, w, reader.array(node.value), node.slice, wraps=not _is_given_numbers(reader, node.value)
    )
    return w.done(item if isinstance(node.slice, ast.Slice) else widened(w, item, whole))


def dimensions(reader: Reader, node: ast.Attribute) -> syntax.Expression:
    """An attribute of a NumPy array."""
    w = reader.context.writer(node, node.attr)
    extents = _extents(w, w.shared(reader.read(node.value)), reader.fact(node.value))
    if node.attr not in ("shape", "size"):
        return reader.error("of a NumPy array's attributes, only `shape` and `size` compile", node)
    if node.attr == "size":
        return w.done(w.fold("mul", extents))
    return w.done(w.packed(extents) if len(extents) > 1 else w.array(*extents))


def position(reader: Reader, w: Writer, array: Mention, index: ast.expr) -> syntax.Expression:
    """An index that counts from the end if it is negative."""
    if not may_be_negative(reader, index):
        return reader.read(index)
    if folded_integer(index, reader.context) is not None:
        return w("add", w("len", array), reader.read(index))
    i = w.kept(reader.integer(index))
    return w.choose(w("lt", i, 0), w("add", i, w("len", array)), i)


def may_be_negative(reader: Reader, index: ast.expr) -> bool:
    constant = folded_integer(index, reader.context)
    return reader.fact(index).least is None if constant is None else constant < 0


def clamped(reader: Reader, w: Writer, array: Mention, index: ast.expr, least: int = 0) -> Mention:
    """An index moved into the range from `least` to the length plus `least`, as the bounds of a slice are."""
    i = w.kept(reader.integer(index))
    from_start = w("min", i, w("add", w("len", array), least) if least else w("len", array))
    if not may_be_negative(reader, index):
        return w.kept(from_start)
    return w.kept(w.choose(w("lt", i, 0), w("max", w("add", i, w("len", array)), least), from_start))


def _indexed(
    reader: Reader, w: Writer, value: syntax.Expression, index: ast.expr, wraps: bool = True
) -> syntax.Expression:
    if isinstance(index, ast.Slice):
        return _sliced(reader, w, w.shared(value), index)
    if not may_be_negative(reader, index) or (not wraps and folded_integer(index, reader.context) is None):
        return w("index", value, reader.read(index))
    array = w.shared(value)
    return w("index", array, position(reader, w, array, index))


def _of_text(reader: Reader, w: Writer, text: Mention, index: ast.expr) -> syntax.Expression:
    """The subscript is applied to the numbers of the characters."""
    if not isinstance(index, ast.Slice) and folded_integer(index, reader.context) is None:
        message = "a `str` is kept as UTF-8, so each such index would search it for its character"
        return reader.error(message, index, "loop over it, or index its `list(...)` or its `.encode()`")
    run, k, made = characters(w, text), w.temporary(), w.temporary()
    chosen = w.kept(_indexed(reader, w, w.collect(w.counting(k, run.length), k), index))
    if not isinstance(index, ast.Slice):
        return run.item(chosen)
    return w.loop(
        syntax.Each(k(), chosen()), [made], [syntax.Text(w.span, b"")], w("concat", made, run.item(k))
    )


def _sliced(reader: Reader, w: Writer, array: Mention, node: ast.Slice) -> syntax.Expression:
    step = folded_integer(node.step, reader.context) if node.step else 1
    if not step:
        return reader.error(
            "the step of a slice must be a constant other than 0", node, "use a comprehension"
        )
    ends: list[Operand] = [0, w("len", array)] if step > 0 else [w("sub", w("len", array), 1), -1]
    start, stop = [
        clamped(reader, w, array, bound, 0 if step > 0 else -1) if bound else w.kept(end)
        for bound, end in zip((node.lower, node.upper), ends, strict=True)
    ]
    if step == 1:
        return w("slice", array, w("min", start, stop) if node.lower and node.upper else start, stop)
    run, k = stepped(w, start, stop, step), w.temporary()
    return w.collect(w.counting(k, run.length), w("index", array, run.item(k)))


def _extents(w: Writer, array: Mention, fact: Fact) -> list[syntax.Expression]:
    columns = w.choose(w("eq", w("len", array), 0), 0, w("len", w("index", array, 0)))
    return [w("len", array), columns] if fact.is_matrix else [w("len", array)]


def _is_given_numbers(reader: Reader, node: ast.expr) -> bool:
    """Whether this is a parameter of the kind for which a negative variable is out of bounds."""
    fact = reader.fact(node)
    is_given = (
        isinstance(node, ast.Name) and node.id in reader.context.passed and Shared.PARAMETER in fact.lists
    )
    return is_given and fact.class_ in (list, Sequence, ndarray) and fact.element.class_ in (int, float, bool)
