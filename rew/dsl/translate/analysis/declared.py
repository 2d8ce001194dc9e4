"""What annotations tell of parameters, results and fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeAlias, TypeVar

from numpy import ndarray

from rew.dsl.definition import Definition
from rew.dsl.definition_site import annotations_of
from rew.dsl.translate.analysis import facts
from rew.dsl.translate.analysis.facts import Fact, joined
from rew.dsl.translate.registry import Registry
from rew.dsl.translate.types import classes
from rew.dsl.translate.types.annotations import (
    Annotations,
    of_fields,
    of_signature,
    scalar_name,
    variable_name,
)
from rew.dsl.translate.types.classes import has_fields, nowhere
from rew.lang import syntax
from rew.lang.source import Span
from rew.lang.types import SCALARS
from rew.python.adt import is_named_tuple, type_of

_SOME_LIST = frozenset([object()])

# What is known of the values of each type variable, at one call.
Bound: TypeAlias = Mapping[str, Fact]


@dataclass(frozen=True, slots=True)
class _Written:
    types: Mapping[str, syntax.Type]
    annotations: Annotations


class Declared:
    """Whatever may be or hold a list has some mark, which the user of a fact replaces with its own.

    A wrong annotation is reported where its owner is translated, not here.
    """

    def __init__(self) -> None:
        self._written: dict[object, _Written] = {}
        self._holders: dict[type, bool] = {}

    def signature(self, owner: Definition | type, span: Span, bound: Bound | None = None) -> dict[str, Fact]:
        """By the names of the fields; or of the parameters, and `return`."""
        written = self._read(owner, span)
        return {name: self.fact(t, written.annotations.classes, bound) for name, t in written.types.items()}

    def bound(self, owner: Definition | type, given: Mapping[str, Fact], span: Span) -> Bound:
        """For a call with these arguments."""
        written = self._read(owner, span)
        own = written.annotations.variables if isinstance(owner, Definition) else _variables(owner)
        bound = dict.fromkeys(own, facts.NOTHING)
        for name in given.keys() & written.types.keys() if bound else ():
            for variable, fact in _matched(written.types[name], given[name]):
                if variable in bound:
                    bound[variable] = joined(bound[variable], _as_argument(fact))
        return bound

    def fields(self, constructor: type, whole: Fact, span: Span) -> dict[str, Fact]:
        """Those of a constructor, in a value of which this is known."""
        return self.signature(
            constructor, span, dict(zip(_variables(constructor), whole.arguments, strict=False))
        )

    def field(self, whole: Fact, name: str, span: Span) -> Fact:
        """The same for whichever constructor has it."""
        every = classes.constructors(whole.class_) if has_fields(whole.class_) else ()
        found = [fields[name] for each in every if name in (fields := self.fields(each, whole, span))]
        return joined(*found) if every else facts.UNKNOWN

    def opened(self, whole: Fact, span: Span) -> Fact:
        """A `NamedTuple` as the tuple of its fields."""
        if not is_named_tuple(whole.class_):
            return whole
        fields = self.fields(whole.class_, whole, span).values()
        return Fact(facts.Product, tuple(facts.field(each, whole) for each in fields))

    def fact(self, type_: syntax.Type, known: Mapping[syntax.Type, type], bound: Bound | None = None) -> Fact:
        def each(types: Sequence[syntax.Type]) -> tuple[Fact, ...]:
            return tuple([self.fact(part, known, bound) for part in types])

        class_ = known.get(type_)
        match type_:
            case syntax.OptionalType():
                return replace(self.fact(type_.present, known, bound), optional=True)
            case syntax.Name() if class_ is TypeVar:
                return (bound or {}).get(type_.text, facts.VARIABLE)
            case _ if class_ in (str, bytes):
                return facts.STR if class_ is str else facts.BYTES
            case _ if has_fields(class_):
                arguments = each(type_.arguments) if isinstance(type_, syntax.AppliedType) else ()
                return self.variant(type_of(class_), arguments, type_.span)
            case syntax.ArrayType():
                return Fact(
                    class_, each([type_.element]), lists=frozenset() if class_ is tuple else _SOME_LIST
                )
            case syntax.TupleType():
                return facts.tuple_of(each(type_.items))
            case syntax.ArrowType():
                return Fact(facts.Function, each([type_.result]), arguments=each(type_.parameters))
            case syntax.Name() if class_ is None:
                return scalar(type_.text)
        return Fact(class_)

    def constant(self, value: object) -> Fact:
        match value:
            case None:
                return facts.NONE
            case bool() | float():
                return facts.BOOL if isinstance(value, bool) else facts.FLOAT
            case Enum():
                return Fact(type(value))
            case int():
                return facts.at_least(value)
            case str() | bytes():
                return facts.STR if isinstance(value, str) else facts.BYTES
            case _ if has_fields(class_ := type(value)):
                given = {
                    name: self.constant(getattr(value, name))
                    for name in classes.field_names(class_)
                    if _variables(class_)
                }
                return Fact(
                    type_of(class_), arguments=tuple(self.bound(class_, given, nowhere(class_)).values())
                )
            case tuple():
                return facts.tuple_of([self.constant(item) for item in value])
        return scalar(scalar_name(type(value)) or "")

    def variant(self, type_: type, arguments: Sequence[Fact], span: Span) -> Fact:
        if type_ not in self._holders:
            reached, mentioned = [type_], set[type]()
            for each in reached:
                for constructor in classes.constructors(each):
                    new = set(self._read(constructor, span).annotations.classes.values()) - mentioned
                    reached += [type_of(class_) for class_ in new if has_fields(class_)]
                    mentioned |= new
            self._holders[type_] = not mentioned.isdisjoint((list, Sequence, ndarray))
        holds = self._holders[type_] or any(each.reach for each in arguments)
        return Fact(type_, lists=_SOME_LIST if holds else frozenset(), arguments=tuple(arguments))

    def _read(self, owner: Definition | type, span: Span) -> _Written:
        if owner not in self._written:
            if isinstance(owner, Definition):
                reader, written = of_signature(owner, Registry()), annotations_of(owner.function)
            else:
                reader = of_fields(owner, Registry())
                written = {name: annotations_of(owner).get(name) for name in classes.field_names(owner)}
            self._written[owner] = _Written(
                {name: reader.read(a, span) for name, a in written.items()}, reader
            )
        return self._written[owner]


def scalar(name: str) -> Fact:
    """Of a type that has this name in the language."""
    type_ = SCALARS.get({"int": "i64", "float": "f64"}.get(name, name))
    kinds = {"unsigned": facts.NATURAL, "float": facts.FLOAT, "bool": facts.BOOL}
    return kinds.get(type_.kind, facts.INT) if type_ else facts.UNKNOWN


def _variables(class_: type) -> list[str]:
    return [variable_name(each) for each in classes.variables(type_of(class_))]


def _matched(type_: syntax.Type, fact: Fact) -> Iterator[tuple[str, Fact]]:
    """Each name in a type, with what a value has in its place."""
    inside: Iterator[tuple[syntax.Type, Fact]] = iter(())
    match type_:
        case syntax.Name():
            yield type_.text, fact
        case syntax.OptionalType():
            yield from _matched(type_.present, replace(fact, optional=False))
        case syntax.ArrayType():
            yield from _matched(type_.element, fact.element)
        case syntax.TupleType():
            inside = zip(type_.items, fact.items(len(type_.items)), strict=True)
        case syntax.AppliedType():
            inside = zip(type_.arguments, fact.arguments, strict=False)
        case syntax.ArrowType() if fact.class_ is facts.Function:
            yield from _matched(type_.result, fact.parts[0])
    for pair in inside:
        yield from _matched(*pair)


def _as_argument(fact: Fact) -> Fact:
    """Generic code may compute with a number, and hand on a list to any place."""
    parts = tuple([_as_argument(part) for part in fact.parts]) if fact.class_ is not bytes else fact.parts
    return replace(fact, parts=parts, least=None, lists=fact.lists and _SOME_LIST)
