"""What annotations tell of parameters, results and fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum

from numpy import ndarray

from rew.dsl.definition import Definition
from rew.dsl.definition_site import annotations_of
from rew.dsl.translate.analysis import facts
from rew.dsl.translate.analysis.facts import Fact
from rew.dsl.translate.annotations import Annotations, scalar_name
from rew.dsl.translate.registry import Registry, is_adt
from rew.dsl.translate.variants import names_for_fields
from rew.lang import syntax
from rew.lang.source import Span
from rew.lang.types import SCALARS
from rew.python.adt import Adt

_SOME_LIST = frozenset([object()])


class Declared:
    """Whatever may be or hold a list has some mark, which the user of a fact replaces with its own.

    A wrong annotation is reported where its owner is translated, not here.
    """

    def __init__(self) -> None:
        self._types: dict[object, dict[str, tuple[syntax.Type, Mapping[syntax.Type, type]]]] = {}
        self._holders: dict[type[Adt], bool] = {}

    def signature(self, definition: Definition, span: Span) -> dict[str, Fact]:
        """By the names of the parameters, and `return`."""
        return {name: self.fact(*read) for name, read in self._read(definition, span).items()}

    def fields(self, constructor: type[Adt], span: Span) -> dict[str, Fact]:
        return {name: self.fact(*read) for name, read in self._read(constructor, span).items()}

    def fact(self, type_: syntax.Type, classes: Mapping[syntax.Type, type]) -> Fact:
        class_ = classes.get(type_)
        match type_:
            case _ if class_ in (str, bytes):
                return facts.STR if class_ is str else facts.BYTES
            case _ if is_adt(class_):
                return self._variant(class_._rew_type, type_.span)
            case syntax.ArrayType():
                lists = frozenset() if class_ is tuple else _SOME_LIST
                return Fact(class_, (self.fact(type_.element, classes),), lists=lists)
            case syntax.TupleType():
                return facts.tuple_of([self.fact(item, classes) for item in type_.items])
            case syntax.ArrowType():  # Its one part is its result.
                return Fact(object, (self.fact(type_.result, classes),))
        return Fact(class_) if class_ else scalar(type_.text)

    def constant(self, value: object) -> Fact:
        match value:
            case bool() | float():
                return facts.BOOL if isinstance(value, bool) else facts.FLOAT
            case Enum():
                return Fact(type(value))
            case int():
                return facts.at_least(value)
            case str() | bytes():
                return facts.STR if isinstance(value, str) else facts.BYTES
            case tuple():
                return facts.tuple_of([self.constant(item) for item in value])
            case Adt():
                return Fact(value._rew_type)
        return scalar(scalar_name(type(value)) or "")

    def _variant(self, type_: type[Adt], span: Span) -> Fact:
        if type_ not in self._holders:
            reached, classes = [type_], set[type]()
            for each in reached:
                for constructor in each._rew_constructors:
                    for _, mentioned in self._read(constructor, span).values():
                        new = set(mentioned.values()) - classes
                        reached += [class_._rew_type for class_ in new if is_adt(class_)]
                        classes |= new
            self._holders[type_] = not classes.isdisjoint((list, Sequence, ndarray))
        return Fact(type_, lists=_SOME_LIST if self._holders[type_] else frozenset())

    def _read(
        self, owner: Definition | type[Adt], span: Span
    ) -> dict[str, tuple[syntax.Type, Mapping[syntax.Type, type]]]:
        if owner not in self._types:
            names: Mapping[str, object]
            if isinstance(owner, Definition):
                names, written = owner.site.names(), annotations_of(owner.function)
            else:
                names = names_for_fields(owner)
                written = {name: annotations_of(owner).get(name) for name in owner._rew_fields}
            reader = Annotations(Registry(), names)
            self._types[owner] = {name: (reader.read(a, span), reader.classes) for name, a in written.items()}
        return self._types[owner]


def scalar(name: str) -> Fact:
    """Of a type that has this name in the language."""
    type_ = SCALARS.get({"int": "i64", "float": "f64"}.get(name, name))
    kinds = {"unsigned": facts.NATURAL, "float": facts.FLOAT, "bool": facts.BOOL}
    return kinds.get(type_.kind, facts.INT) if type_ else facts.UNKNOWN
