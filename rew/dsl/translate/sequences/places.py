"""Assignment: to a name, to a tuple of targets, and to an element of one of the function's own lists."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

from numpy import ndarray

from rew.dsl.translate import patterns
from rew.dsl.translate.analysis.facts import Fact, tuple_of
from rew.dsl.translate.analysis.names import captured, root
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences.characters import each_character
from rew.dsl.translate.sequences.classes import as_list, check_passed, converted, widened
from rew.dsl.translate.sequences.subscripts import position
from rew.dsl.translate.types.classes import field_names
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax
from rew.lang.diagnostics import counted
from rew.python.adt import is_named_tuple

_Reader = TypeVar("_Reader", bound=Reader)


@dataclass(frozen=True, slots=True)
class Place:
    """A variable and some indices below it, which have been evaluated."""

    reader: Reader
    w: Writer
    variable: ast.Name
    indices: tuple[Mention, ...] = ()

    def __call__(self) -> syntax.Expression:
        whole = self.reader.context.variable(self.variable.id, self.w.span, self.reader.variables)
        return reduce(lambda array, index: self.w("index", array, index), self.indices, whole)

    @property
    def holder(self) -> Place:
        return replace(self, indices=self.indices[:-1])

    def at(self, index: ast.expr) -> Place:
        evaluated = self.w.kept(position(self.reader, self.w, self, index))
        return replace(self, indices=(*self.indices, evaluated))

    def write(self, value: Operand) -> None:
        if self.indices:
            self.holder.write(self.w("set", self.holder, self.indices[-1], value))
        else:
            bind(self.reader, self.w, self.variable, self.w.node(value))


def list_at(reader: Reader, w: Writer, node: ast.expr, classes: Sequence[type] = (list,)) -> Place | None:
    """The place of a list that is about to be changed. `None` once an error has been reported."""
    variable, fact, indices = root(node), reader.fact(node), list[ast.expr]()
    inner, is_path = node, True
    while isinstance(inner, ast.Subscript):
        indices.append(inner.slice)
        is_path &= reader.fact(inner.value).is_array and not isinstance(inner.slice, ast.Slice | ast.Tuple)
        inner = inner.value
    text = ast.unparse(node)
    if not (isinstance(variable, ast.Name) and reader.context.is_local(variable) and is_path):
        reason = "only a list in a variable of the function, or in such a list, can be"
    elif fact.class_ is Sequence:
        reason = "it may be the caller's array"
    elif fact.class_ not in (*classes, None):
        reason = "it is not a list"
    else:
        return reduce(Place.at, reversed(indices), Place(reader, w, variable))
    hint = f"change a list of your own, as in `own = list({text})`" if fact.is_sequence else None
    reader.error(f"`{text}` cannot be changed: {reason}", node, hint)
    return None


def element_at(reader: Reader, w: Writer, node: ast.Subscript) -> Place | None:
    whole = reader.fact(node.value)
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) and whole.is_matrix else [node.slice]
    place = list_at(reader, w, node.value, (list, ndarray) if isinstance(node.ctx, ast.Store) else (list,))
    is_many = any(isinstance(index, ast.Slice | ast.Tuple) for index in indices)
    if place and (is_many or len(indices) != 1 + whole.is_matrix):
        hint = "write a loop" if whole.class_ is ndarray else "write a loop, or join slices with `+`"
        reader.error("only one element can be changed at a time", node, hint)
        return None
    return place and reduce(Place.at, indices, place)


def bind(reader: Reader, w: Writer, name: ast.Name, value: syntax.Expression) -> None:
    type_ = reader.context.declared_type(name.id)
    w.let(
        patterns.target(name, reader.context), syntax.Annotated(value.span, value, type_) if type_ else value
    )


def assign(reader: _Reader, w: Writer, target: ast.expr, value: syntax.Expression, fact: Fact) -> _Reader:
    """The whole target of a statement, for which a variable's annotation counts."""
    if not isinstance(target, ast.Name):
        return unpack(reader, w, target, value, fact)
    declared = reader.context.declared_fact(target.id)
    check_passed(fact, declared, value.span, reader.context)
    bind(reader, w, target, converted(w, value, fact, declared))
    return reader.assigning(captured(target))


def is_pattern(target: ast.expr, fact: Fact) -> bool:
    """Whether a target can be bound by a pattern that cannot fail."""
    is_tuple = not fact.is_array and not is_named_tuple(fact.class_)
    if isinstance(target, ast.Tuple | ast.List) and len(items := target.elts) > 1 and is_tuple:
        return all(map(is_pattern, items, fact.items(len(items))))
    return not isinstance(target, ast.Tuple | ast.List | ast.Subscript | ast.Starred)


def unpack(reader: _Reader, w: Writer, target: ast.expr, value: syntax.Expression, fact: Fact) -> _Reader:
    match target:
        case ast.Subscript():
            new = w.kept(converted(w, value, fact, reader.fact(target)))
            if place := element_at(reader, w, target):
                place.write(new)
            return reader
        case ast.Tuple() | ast.List() if is_named_tuple(fact.class_):
            whole, opened = w.shared(value), reader.context.declared.opened(fact, w.span)
            fields = [syntax.Select(w.span, whole(), name) for name in field_names(fact.class_)]
            parts = w.packed(fields) if fields[1:] else w.array(*fields)
            return unpack(reader, w, target, parts, tuple_of(opened.parts))
        case ast.Tuple(items) | ast.List(items) if not is_pattern(target, fact):
            if fact.is_array or len(items) < 2 or any(isinstance(item, ast.Starred) for item in items):
                return _unpack_array(
                    reader, w, target, items, converted(w, value, fact, fact.as_array), fact.as_array
                )
            names = [w.temporary() for _ in items]
            w.let(w.unpacking([name() for name in names]), value)
            for item, name, part in zip(items, names, fact.items(len(items)), strict=True):
                reader = unpack(reader, w, item, name(), part)
            return reader
    w.let(patterns.target(target, reader.context), value)
    return reader.assigning(captured(target))


def _unpack_array(
    reader: _Reader,
    w: Writer,
    target: ast.expr,
    items: Sequence[ast.expr],
    value: syntax.Expression,
    fact: Fact,
) -> _Reader:
    if fact.class_ is str:
        value = each_character(w, value)
    array = w.kept(value)
    star = next((index for index, item in enumerate(items) if isinstance(item, ast.Starred)), len(items))
    is_exact = star == len(items)
    count = len(items) - (not is_exact)
    message = f"expected {'' if is_exact else 'at least '}{counted(count, 'value')} to unpack"
    w.require(w("eq" if is_exact else "ge", w("len", array), count), message)
    for index, item in enumerate(items):
        if isinstance(item, ast.Starred):
            rest = w("slice", array, index, w("sub", w("len", array), count - index))
            reader = unpack(reader, w, item.value, as_list(w, rest, fact), Fact(list, (fact.element,)))
        else:
            at = index if index < star else w("sub", w("len", array), len(items) - index)
            reader = unpack(reader, w, item, widened(w, w("index", array, at), fact), fact.element)
    return reader
