"""Where it matters whether a sequence is a list, a tuple, a string or a NumPy array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum

from numpy import ndarray

from rew.dsl.translate.analysis.facts import Fact, Product, Shared
from rew.dsl.translate.context import Context
from rew.dsl.translate.writer import Operand, Writer
from rew.lang import syntax
from rew.lang.source import Span

_CONVERSIONS = {
    "Sequence": "`list(...)`",
    "str": "`.decode()` of bytes",
    "bytes": "`.encode()` or `bytes(...)`",
}


def converted(outer: Writer, value: syntax.Expression, found: Fact, wanted: Fact) -> syntax.Expression:
    """A Python tuple is a tuple of the language until an array is wanted, and an integer is one until a float
    is."""
    if not _differs(found, wanted):
        return value
    w = outer.inner()
    if found.optional and wanted.optional:
        kept = w.shared(value)
        inner = converted(w, kept(), replace(found, optional=False), wanted)
        return w.done(w.choose(w("eq", kept, syntax.Absent(w.span)), syntax.Absent(w.span), inner))
    if wanted.class_ is float:
        return w.real(value)
    if isinstance(value, syntax.Tuple | syntax.ArrayOf):
        items = list(value.items)
    elif found.class_ is Product:
        names = [w.temporary() for _ in found.parts]
        w.let(w.unpacking([name() for name in names]), value)
        items = [name() for name in names]
    else:
        name = w.temporary()
        return w.collect(syntax.Each(name(), value), converted(w, name(), found.element, wanted.element))
    parts = zip(items, found.items(len(items)), wanted.items(len(items)), strict=True)
    items = [converted(w, *part) for part in parts]
    return w.done(w.array(*items) if wanted.is_array else w.packed(items))


def _differs(found: Fact, wanted: Fact) -> bool:
    return any(
        (one.class_ is Product and other.is_array) or (one.class_, other.class_) == (int, float)
        for one, other in _levels(found, wanted)
    )


def widened(w: Writer, element: Operand, array: Fact) -> syntax.Expression:
    """An element as Python sees it. That of `bytes` is an `int`."""
    return w.cast("int", element) if array.class_ is bytes else w.node(element)


def as_list(w: Writer, array: syntax.Expression, fact: Fact) -> syntax.Expression:
    name = w.temporary()
    return w.collect(syntax.Each(name(), array), widened(w, name, fact)) if fact.class_ is bytes else array


def check_passed(found: Fact, declared: Fact, span: Span, context: Context) -> None:
    """What receives a sequence is translated for the class that it declares."""
    for one, other in _pairs(found, declared):
        have, want = one.as_array.class_, other.as_array.class_
        is_strict = want in (tuple, str, bytes) or have is str or (want is list and have in (tuple, bytes))
        is_strict |= want is list and have is ndarray and Shared.PARAMETER not in one.lists
        if is_strict and have is not want:
            hint = f"write {_CONVERSIONS.get(other.class_name, f'`{other.class_name}(...)`')}"
            context.error(f"expected a `{other.class_name}`, found a `{one.class_name}`", span, hint)
            return


def check_operands(symbol: str, left: Fact, right: Fact, span: Span, context: Context) -> None:
    """Refuse an operator that would not treat two sequences as it does arrays."""
    hint = "make both lists with `list(...)`, or loop over the elements"
    for one, other in _pairs(left, right):
        classes = {one.as_array.class_, other.as_array.class_}
        if ndarray in classes:
            context.error(f"`{symbol}` on whole NumPy arrays cannot be compiled", span, hint)
        elif Sequence in classes:
            context.error(f"what `{symbol}` does to a `Sequence` depends on its class", span, hint)
        elif len(classes) > 1:
            message = f"`{symbol}` does not go between a `{one.class_name}` and a `{other.class_name}`"
            context.error(message, span, "convert one to the class of the other")
        elif symbol not in ("+", "*"):
            continue
        return


def check_ordered(fact: Fact, span: Span, context: Context) -> None:
    """The language orders variants by their constructors, which Python does not."""
    for path, level in fact.levels():
        class_ = level.class_ or object
        if level.is_adt or (issubclass(class_, Enum) and (path or not issubclass(class_, int))):
            hint = (
                "compare its fields"
                if level.is_adt
                else "compare numbers, such as `int(...)` of an `IntEnum`"
            )
            context.error(f"values of `{level.class_name}` have no order here", span, hint)
            return


def _pairs(one: Fact, other: Fact) -> Iterator[tuple[Fact, Fact]]:
    """The sequences that stand at the same place in two values."""
    return (pair for pair in _levels(one, other) if all(fact.is_sequence for fact in pair))


def _levels(one: Fact, other: Fact) -> Iterator[tuple[Fact, Fact]]:
    """Two values, and their parts that stand at the same place."""
    yield one, other
    if one.is_sequence and other.is_sequence and str not in (one.class_, other.class_):
        count = max(len(one.parts), len(other.parts))
        for pair in zip(one.items(count), other.items(count), strict=True):
            yield from _levels(*pair)
