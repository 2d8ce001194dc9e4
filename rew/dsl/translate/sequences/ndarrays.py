"""NumPy's ways to make a vector or a matrix."""

from __future__ import annotations

import ast

from numpy import ndarray

from rew.dsl.translate.analysis.facts import Fact, Product
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library.known import array_parts, dtype_name
from rew.dsl.translate.sequences.iteration import iterator_name, listed
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax


def new_array(reader: Reader, w: Writer, node: ast.Call, name: str) -> syntax.Expression | None:
    if (parts := array_parts(node, name)) is None:
        return None
    source, fill, dtype = parts
    type_ = dtype_name(reader.context.peek(dtype)) if dtype else None
    if dtype and not type_:
        return reader.error("expected a class of numbers, such as `np.int32`", dtype)
    if name == "array":
        return w.done(_copied(reader, w, source, type_))
    if name.endswith("_like"):
        if reader.fact(source).class_ is not ndarray:
            return reader.error("expected a NumPy array", source)
        return _mapped(w, reader.read(source), reader.fact(source), type_, int(name == "ones_like"))
    shape = reader.fact(source)
    if shape.class_ is Product and len(shape.parts) > 2:
        return reader.error("an array has one axis or two in compiled code", source)
    extents = _extents(w, reader.read(source), shape)
    if fill:
        made: Operand = w.kept(_element(w, reader.read(fill), reader.fact(fill), type_))
    else:
        made = w.convert(type_ or "float", int(name == "ones"))
    for extent in reversed(extents):
        w.require(w("ge", extent, 0), "negative dimensions are not allowed")
        made = w.collect(w.counting(w.temporary(), extent), made)
    return w.done(made)


def _extents(w: Writer, shape: syntax.Expression, fact: Fact) -> list[Mention]:
    whole = w.kept(shape)
    given = [whole()]
    if fact.class_ is Product:
        given = [syntax.Select(w.span, whole(), axis) for axis in (0, 1)]
    elif fact.is_array:
        w.require(w("eq", w("len", whole), 1), "a shape of unknown length must have one axis")
        given = [w("index", whole, 0)]
    return [w.kept(w.cast("int", w("bit_or", extent, 0))) for extent in given]


def _copied(reader: Reader, w: Writer, source: ast.expr, type_: str | None) -> syntax.Expression:
    fact = reader.fact(source).as_array
    if fact.class_ is ndarray and not type_:
        return reader.read(source)
    leaf = fact.element.element if fact.element.is_sequence else fact.element
    is_lazy = isinstance(source, ast.GeneratorExp) or iterator_name(reader, source) not in (None, "range")
    if is_lazy or bytes in (fact.class_, fact.element.class_) or leaf.class_ not in (int, float, bool):
        return reader.error("expected a list of numbers, or a list of rows of numbers", source)
    if not fact.element.is_sequence:
        return _mapped(w, listed(reader, source), fact, type_)
    rows, row = w.kept(reader.read_as(source, Fact(list, (fact.element.as_array,)))), w.temporary()
    differs = w("ne", w("len", row), w("len", w("index", rows, 0)))
    w.require(w("not", w.exists(syntax.Each(row(), rows()), differs)), "the rows differ in length")
    return _mapped(w, rows(), fact, type_)


def _mapped(
    w: Writer, value: syntax.Expression, fact: Fact, type_: str | None, fill: int | None = None
) -> syntax.Expression:
    """With each number converted, or replaced by `fill`."""
    if fact.is_sequence:
        part = w.temporary()
        return w.collect(syntax.Each(part(), value), _mapped(w, part(), fact.element, type_, fill))
    if fill is None:
        return _element(w, value, fact, type_)
    if type_ or fact.class_ is bool:
        return w.convert(type_ or "bool", fill)
    return w.choose(True, fill, value)  # The other branch gives the literal its type.


def _element(w: Writer, value: syntax.Expression, fact: Fact, type_: str | None) -> syntax.Expression:
    """An array of integers stays one, whatever is stored in it later."""
    if type_ or fact.class_ is int:
        return w.convert(type_ or "int", value)
    return w.real(value) if fact.class_ is float else value
