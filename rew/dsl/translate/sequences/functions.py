"""Python's functions of sequences."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from enum import Enum

from rew.dsl.translate.analysis.facts import Fact
from rew.dsl.translate.nodes import Mention, Writer
from rew.dsl.translate.reader import Reader
from rew.dsl.translate.sequences import text
from rew.dsl.translate.sequences.classes import check_operands, check_ordered
from rew.dsl.translate.sequences.iteration import Fold, listed
from rew.dsl.translate.sequences.ranges import reversed_array
from rew.lang import syntax

Options = Mapping[str | None, ast.expr]


def of_sequence(reader: Reader, w: Writer, node: ast.Call, name: str) -> syntax.Expression | None:
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    match name, node.args, list(options):
        case "len", [sequence], []:
            fact = reader.fact(sequence)
            return (
                text.characters(w, reader.read(sequence))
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
        case "bisect_left", [sequence, key], []:
            _check_key(reader, key, reader.fact(key), reader.fact(sequence).element)
            return w("rank", reader.array(sequence), reader.read_as(key, reader.fact(sequence).element))
        case "sorted", [iterable], _:
            return sorted_by(reader, w, listed(reader, iterable), iterable, options)
        case "sum", [iterable, *start], [] | ["start"] if len(start) + len(options) < 2:
            return _sum(reader, w, iterable, [*start, *options.values()])
        case "any" | "all", [iterable], []:
            return _quantified(reader, w, iterable, name == "all")
        case "min" | "max", [iterable], _ if {*options} <= {"key", "default"}:
            return _extreme(reader, w, name, iterable, options)
        case "min" | "max", [_, _, *_], _ if {*options} <= {"key"}:
            if not options and not reader.fact(node).is_sequence:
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
            return reader.error(
                "a `key` must be a `lambda` of one parameter", other, "write `key=lambda x: f(x)`"
            )
    _check_key(reader, node, fact, fact)
    return w.done(w.cast("int", key) if issubclass(fact.class_ or object, Enum) else key)


def _check_key(reader: Reader, node: ast.expr, one: Fact, other: Fact) -> None:
    span = reader.context.span(node)
    check_ordered(one, span, reader.context)
    check_operands("<", one, other, span, reader.context)


def _sum(reader: Reader, w: Writer, iterable: ast.expr, start: Sequence[ast.expr]) -> syntax.Expression:
    total, counts = w.temporary(), reader.fact(iterable).element.class_ is bool
    fold = Fold([total], lambda x: w("add", total, w.cast("int", x) if counts else x))
    return fold.over(reader, iterable, [reader.read(start[0]) if start else 0])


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
    start = [False, syntax.Unset(w.span), syntax.Unset(w.span)]
    w.let(w.unpacking([each() for each in state]), Fold(state, step).over(reader, iterable, start))
    return w.done(w.choose(found, best, otherwise))
