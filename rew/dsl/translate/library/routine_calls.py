"""Calls of the routines, and the f-strings that are made of such calls."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TypeVar

from rew.dsl.definition_site import signature_of
from rew.dsl.translate.analysis.facts import Fact
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library.routines import ROUTINES
from rew.dsl.translate.sequences.characters import count_characters
from rew.dsl.translate.sequences.iteration import listed
from rew.dsl.translate.writer import Mention, Writer
from rew.lang import syntax


def of_routine(
    reader: Reader,
    w: Writer,
    name: str,
    arguments: Sequence[ast.expr],
    keywords: Sequence[ast.keyword] = (),
) -> syntax.Expression | None:
    if (routine := ROUTINES.get((name, len(arguments)))) is None:
        return None
    context, parameters = reader.context, signature_of(routine.function).parameters
    declared = context.signature(routine, arguments[0])
    given = dict(zip(parameters, arguments, strict=False))
    for keyword in keywords:
        if keyword.arg is None or keyword.arg not in parameters or keyword.arg in given:
            return None
        given[keyword.arg] = keyword.value
    values = {key: w.shared(_argument(reader, node, declared[key])) for key, node in given.items()}
    _require(w, name, list(values.values()))
    passed = [
        values[key]() if key in values else context.constant(p.default, w.span)
        for key, p in parameters.items()
    ]
    return w.done(syntax.Call(w.span, context.registry.function(routine, w.span), tuple(passed)))


def as_text(reader: Reader, node: ast.expr) -> syntax.Expression:
    """Python's `str`."""
    w, class_ = reader.context.writer(node, "str"), reader.fact(node).class_
    if class_ is str:
        return reader.read(node)
    if class_ is bool:
        return w.choose(reader.read(node), syntax.Text(w.span, b"True"), syntax.Text(w.span, b"False"))
    if class_ is not int:
        hint = "for a type variable, take a function that makes the text" if class_ is TypeVar else None
        return reader.error("compiled code makes text only of a `str`, an `int` or a `bool`", node, hint)
    number = w.shared(reader.read(node))
    name = reader.context.registry.function(ROUTINES["decimal", 2], w.span)
    return w.done(syntax.Call(w.span, name, (w.cast("int", number), w("ge", number, 0))))


def as_integer(reader: Reader, w: Writer, text: ast.expr) -> syntax.Expression:
    """Python's `int` of a `str`."""
    name = reader.context.registry.function(ROUTINES["integer", 1], w.span)
    number, is_one = w.temporary(), w.temporary()
    w.let(w.unpacking([number(), is_one()]), syntax.Call(w.span, name, (reader.read(text),)))
    w.require(is_one(), "int() of a string that is no integer")
    return w.done(number())


def formatted(reader: Reader, node: ast.JoinedStr) -> syntax.Expression:
    w = reader.context.writer(node, "+")
    parts: list[syntax.Expression] = [syntax.Text(w.span, b"")]
    for part in node.values:
        if isinstance(part, ast.FormattedValue) and (part.format_spec or part.conversion != -1):
            return reader.error("a format or a conversion in an f-string cannot be compiled", node)
        parts.append(
            as_text(reader, part.value) if isinstance(part, ast.FormattedValue) else reader.read(part)
        )
    return w.fold("concat", parts[1:] or parts)


def _argument(reader: Reader, node: ast.expr, declared: Fact) -> syntax.Expression:
    if declared.class_ is Sequence:
        return listed(reader, node)
    if declared.class_ is float:
        return reader.context.writer(node).cast("float", reader.read(node))
    return reader.integer(node) if declared.class_ is int else reader.passed(node, declared)


def _require(w: Writer, name: str, arguments: Sequence[Mention]) -> None:
    match name, arguments:
        case "isqrt", [n]:
            w.require(w("ge", n, 0), "isqrt() of a negative number")
        case "chr", [code]:
            is_code = w("and", w("ge", code, 0), w("le", code, 0x10FFFF))
            is_surrogate = w("eq", w("shift_right", code, 11), 0xD800 >> 11)
            w.require(w("and", is_code, w("not", is_surrogate)), "chr() of a number that is no character")
        case "ord", [text]:
            w.require(w("eq", count_characters(w, text()), 1), "ord() takes one character")
        case "str.split", [_, separator]:
            w.require(w("ne", w("len", separator), 0), "empty separator")
