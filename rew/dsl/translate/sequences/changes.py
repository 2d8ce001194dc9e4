"""The methods and statements that change a list. Each gives the variable that holds it a new value."""

from __future__ import annotations

import ast

from rew.dsl.translate.analysis.names import read
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences.functions import sorted_by
from rew.dsl.translate.sequences.iteration import iterator_name
from rew.dsl.translate.sequences.operators import first_index, spliced
from rew.dsl.translate.sequences.places import Place, element_at, list_at
from rew.dsl.translate.sequences.ranges import reversed_array
from rew.dsl.translate.sequences.subscripts import clamped, position
from rew.dsl.translate.writer import Writer
from rew.lang import syntax


def call_changing(
    reader: Reader, w: Writer, node: ast.Call, owner: ast.expr, method: str
) -> syntax.Expression:
    """Gives what `pop` takes out."""
    if (place := list_at(reader, w, owner)) is None:
        return syntax.Fail(w.span)
    element, options = reader.fact(owner).element, {keyword.arg: keyword.value for keyword in node.keywords}
    match method, node.args if method == "sort" or not options else None:
        case "append", [value]:
            place.write(w("push", place, w.kept(reader.read_as(value, element))))
        case "extend", [iterable]:
            extend(reader, w, place, owner, iterable)
        case "insert", [index, value]:
            at = clamped(reader, w, place, index)
            place.write(w("insert_at", place, at, w.kept(reader.read_as(value, element))))
        case "pop", [] | [_] as index:
            at = w.kept(position(reader, w, place, index[0]) if index else w("sub", w("len", place), 1))
            taken = w.kept(w("index", place, at))
            place.write(w("remove_at", place, at))
            return taken()
        case "remove", [value]:
            place.write(w("remove_at", place, first_index(reader, w, place, reader.fact(owner), value)))
        case "clear", []:
            place.write(w("slice", place, 0, 0))
        case "reverse", []:
            place.write(reversed_array(w, place()))
        case "sort", [] if ordered := sorted_by(reader, w.inner(), place(), owner, options):
            _check_unseen(reader, place, options.get("key"), "while it is sorted")
            place.write(ordered)
        case _:
            reader.error(f"this call of `{method}` cannot be compiled", node)
    return syntax.Fail(w.span)


def extend(reader: Reader, w: Writer, place: Place, owner: ast.expr, iterable: ast.expr) -> None:
    if isinstance(iterable, ast.GeneratorExp) or iterator_name(reader, iterable) not in (None, "range"):
        _check_unseen(reader, place, iterable, "while it grows")
    place.write(w("concat", place, w.kept(spliced(reader, iterable, reader.fact(owner)))))


def delete(reader: Reader, w: Writer, target: ast.expr) -> None:
    if not isinstance(target, ast.Subscript):
        reader.error("only an element of a list can be deleted", target)
    elif place := element_at(reader, w, target):
        place.holder.write(w("remove_at", place.holder, place.indices[-1]))


def _check_unseen(reader: Reader, place: Place, running: ast.expr | None, when: str) -> None:
    """Python runs some arguments in the middle of the change."""
    if running and place.variable.id in read(running):
        reader.error(
            f"this would see `{place.variable.id}` {when}", running, "let it read a copy of the list"
        )
