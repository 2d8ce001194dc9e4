"""Python's functions of sequences."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TypeVar

from rew.dsl.translate.analysis.facts import INT, Fact
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences import text
from rew.dsl.translate.sequences.characters import count_characters
from rew.dsl.translate.sequences.classes import check_operands, check_ordered, converted
from rew.dsl.translate.sequences.iteration import Fold, listed
from rew.dsl.translate.sequences.ranges import reversed_array
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax

Options = Mapping[str | None, ast.expr]


def of_sequence(reader: Reader, w: Writer, node: ast.Call, name: str) -> syntax.Expression | None:
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    match name, node.args, list(options):
        case "len", [sequence], []:
            fact = reader.fact(sequence)
            return (
                count_characters(w, reader.read(sequence))
                if fact.class_ is str
                else w("len", reader.array(sequence))
            )
        case "list" | "tuple", [], []:
            return w.array()
        case "list" | "tuple", [iterable], []:
            return listed(reader, iterable)
        case "bytes", [iterable], []:
            return text.as_bytes(reader, w, iterable)
        case "ord", [character], []:
            known = character.value if isinstance(character, ast.Constant) else reader.context.peek(character)
            return w.node(ord(known)) if isinstance(known, str | bytes) and len(known) == 1 else None
        case "bisect_left" | "bisect_right", [sequence, key], []:
            _check_key(reader, key, reader.fact(key), reader.fact(sequence).element)
            both = reader.array(sequence), reader.read_as(key, reader.fact(sequence).element)
            if reader.fact(sequence).class_ is bytes:
                return w.done(_among_bytes(w, w.shared(both[0]), w.shared(both[1]), name == "bisect_right"))
            return w("rank", *both) if name == "bisect_left" else w.done(_past(w, *map(w.shared, both)))
        case "next", [ast.GeneratorExp() as generator, *default], [] if len(default) < 2:
            return _next(reader, w, generator, default, reader.fact(node))
        case "sorted", [iterable], _:
            return sorted_by(reader, w, listed(reader, iterable), iterable, options)
        case "sum" | "prod", [iterable, *start], [] | ["start"] if len(start) + len(options) < 2:
            return _total(reader, w, node, iterable, [*start, *options.values()], is_sum=name == "sum")
        case "any" | "all", [iterable], []:
            return _quantified(reader, w, iterable, name == "all")
        case "min" | "max", [iterable], _ if {*options} <= {"key", "default"}:
            return _extreme(reader, w, name, iterable, options)
        case "min" | "max", [_, _, *_], _ if {*options} <= {"key"}:
            if not (options or reader.fact(node).is_sequence or reader.fact(node).class_ is TypeVar):
                return w.fold(
                    "min" if name == "min" else "max",
                    [reader.read_as(each, reader.fact(node)) for each in node.args],
                )
            among = ast.copy_location(ast.List(node.args, ast.Load()), node)
            reader.context.facts[among] = Fact(list, (reader.fact(node),))
            return _extreme(reader, w, name, among, options)
    return None


def sorted_by(
    reader: Reader, w: Writer, array: syntax.Expression, of: ast.expr, options: Options
) -> syntax.Expression | None:
    """A reversed sort is stable too, so it is a sort between two reversals."""
    if not {*options} <= {"key", "reverse"}:
        return None
    element = w.temporary()
    key = _key(reader, w, element, of, options)
    if "reverse" not in options:
        return syntax.SortBy(w.span, array, element(), key)
    given = w.kept(array)
    descends = w.kept(reader.test(options["reverse"]))

    def turned(value: Mention) -> syntax.Expression:
        inner = w.inner()
        return w.choose(descends, inner.done(reversed_array(inner, value())), value)

    return w.done(turned(w.kept(syntax.SortBy(w.span, turned(given), element(), key))))


def _key(
    reader: Reader, outer: Writer, element: Mention, of: ast.expr, options: Options
) -> syntax.Expression:
    """What an element `of` an iterable is ordered by."""
    w = outer.inner()
    match options.get("key"):
        case None:
            node, fact, key = of, reader.fact(of).element, element()
        case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), node):
            w.let(w.variable(name)(), element)
            fact, key = reader.fact(node), reader.assigning([name]).read(node)
        case other:
            return reader.error("a `key` must be a function's name or a `lambda` of one parameter", other)
    _check_key(reader, node, fact, fact)
    return w.done(w.cast("int", key) if issubclass(fact.class_ or object, Enum) else key)


def _check_key(reader: Reader, node: ast.expr, one: Fact, other: Fact) -> None:
    span = reader.context.span(node)
    check_ordered(one, span, reader.context)
    check_operands("<", one, other, span, reader.context)


def _past(w: Writer, array: Mention, key: Mention) -> syntax.Expression:
    """How many elements of an ascending array are at most the key."""
    state = low, high = w.temporary(), w.temporary()
    body = w.inner()
    middle = body.kept(w("shift_right", w("add", low, high), 1))
    halves = w.packed([low, middle]), w.packed([w("add", middle, 1), high])
    half = body.done(w.choose(w("lt", key, w("index", array, middle)), *halves))
    return syntax.Select(w.span, w.loop(None, state, [0, w("len", array)], half, w("lt", low, high)), 0)


def _among_bytes(w: Writer, array: Mention, key: Mention, past: bool) -> syntax.Expression:
    """The key is an `int`, which need not be a byte."""
    least = w.kept(w("add", w("min", w.cast("int", key), 256), int(past)))
    return w.choose(w("gt", least, 255), w("len", array), w("rank", array, w.cast("u8", w("max", least, 0))))


def _next(
    reader: Reader, w: Writer, generator: ast.GeneratorExp, default: Sequence[ast.expr], result: Fact
) -> syntax.Expression:
    state = found, first = w.temporary(), w.temporary()
    otherwise: Operand = syntax.Fail(w.span, "next() found nothing")
    if default:
        otherwise = w.kept(reader.read_as(default[0], result))
    element = reader.fact(generator).element
    fold = Fold(state, lambda x: w.packed([True, converted(w, x, element, result)]), lambda: w("not", found))
    w.let(w.unpacking([found(), first()]), fold.over(reader, generator, [False, syntax.Unset(w.span)]))
    return w.done(w.choose(found, first, otherwise))


def _total(
    reader: Reader, w: Writer, node: ast.Call, iterable: ast.expr, start: Sequence[ast.expr], is_sum: bool
) -> syntax.Expression:
    total, element, result = w.temporary(), reader.fact(iterable).element, reader.fact(node)

    def step(x: syntax.Expression) -> syntax.Expression:
        number, fact = (w.cast("int", x), INT) if element.class_ is bool else (x, element)
        return w("add" if is_sum else "mul", total, converted(w, number, fact, result))

    first: Operand = reader.read_as(start[0], result) if start else int(not is_sum)
    return Fold([total], step).over(reader, iterable, [first])


def _quantified(reader: Reader, w: Writer, iterable: ast.expr, is_all: bool) -> syntax.Expression:
    holds, element = w.temporary(), reader.fact(iterable).element
    going = holds if is_all else lambda: w("not", holds)
    return Fold([holds], lambda x: reader.truth(x, element, iterable), going).over(reader, iterable, [is_all])


def _extreme(reader: Reader, w: Writer, name: str, iterable: ast.expr, options: Options) -> syntax.Expression:
    """The first of the least or the greatest, found by the comparisons that Python makes."""
    state = found, best, best_key = w.temporary(), w.temporary(), w.temporary()

    def step(value: syntax.Expression) -> syntax.Expression:
        body = w.inner()
        element = body.kept(value)
        key = body.shared(_key(reader, body, element, iterable, options))
        wins = w("or", w("not", found), w("lt" if name == "min" else "gt", key, best_key))
        return body.done(w.choose(wins, w.packed([True, element, key]), w.packed(state)))

    otherwise: Mention = lambda: syntax.Fail(w.span, f"{name}() of an empty sequence")  # noqa: E731
    if "default" in options:
        otherwise = w.kept(reader.read_as(options["default"], reader.fact(iterable).element))
    start: list[Operand] = [False, syntax.Unset(w.span), syntax.Unset(w.span)]
    w.let(w.unpacking([each() for each in state]), Fold(state, step).over(reader, iterable, start))
    return w.done(w.choose(found, best, otherwise))
