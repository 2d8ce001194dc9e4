"""The Python objects that a program has reached so far, and the names that they go by in it."""

from __future__ import annotations

import re
from collections import deque
from enum import Enum, Flag
from typing import TypeGuard

from rew.dsl.definition import Definition
from rew.dsl.definition_site import DefinitionSite
from rew.dsl.translate.files import PythonFile
from rew.lang import syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.python.adt import type_of


def is_enum(value: object) -> TypeGuard[type[Enum]]:
    return isinstance(value, type) and issubclass(value, Enum) and not issubclass(value, Flag)


def is_constructor_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]\w*", name, re.ASCII))


class Registry:
    """`pending` holds what has been named but not yet translated, with the place that first named it.

    `int_enums` are the enums of integers that are named, and `members` has theirs under names that stand in
    until it is known whether each is a constructor or a number.
    """

    def __init__(self) -> None:
        self.pending: deque[tuple[Definition | type, Span]] = deque()
        self.report: list[Diagnostic] = []
        self._files: dict[tuple[str, int], PythonFile] = {}
        self._types: dict[tuple[str, str], type] = {}
        self.functions: dict[Definition, str] = {}
        self._taken: set[str] = set()
        self.int_enums: dict[type[Enum], Span] = {}
        self.members: dict[str, Enum] = {}

    def file(self, site: DefinitionSite) -> PythonFile:
        key = (site.filename, id(site.lines))
        if key not in self._files:
            self._files[key] = PythonFile(site.filename, site.lines)
        return self._files[key]

    def function(self, definition: Definition, span: Span) -> syntax.Name:
        """Functions of one name, from two modules or one factory, are told apart by a prime."""
        if definition not in self.functions:
            name = definition.function.__name__
            while name in self._taken:
                name += "'"
            self._taken.add(name)
            self.functions[definition] = name
            self.pending.append((definition, span))
        return syntax.Name(span, self.functions[definition])

    def variant(self, class_: type, span: Span) -> syntax.Name:
        """The type that a class is, or is a constructor of."""
        type_ = type_of(class_)
        if (known := self._types.get(place := (type_.__module__, type_.__qualname__))) is None:
            self._types[place] = type_
            self.pending.append((type_, span))
            if issubclass(type_, Enum) and issubclass(type_, int):
                self.int_enums.setdefault(type_, span)
        elif known is not type_:
            message = f"`{type_.__name__}` has been defined again, and this program uses both definitions"
            raise SpecError([Diagnostic(message, span, "run the definitions that mention it again too")])
        return syntax.Name(span, type_.__name__)

    def constructor(self, constructor: type | Enum, span: Span) -> syntax.Name:
        if isinstance(constructor, Enum):
            self.variant(type(constructor), span)
            return syntax.Name(span, constructor.name)
        self.variant(constructor, span)
        return syntax.Name(span, constructor.__name__)

    def member(self, member: Enum, span: Span) -> syntax.Name:
        """Of an enum of integers. Its class is no variant of the program for this alone."""
        self.int_enums.setdefault(type(member), span)
        name = f"{id(type(member))}.{member.name}"
        self.members[name] = member
        return syntax.Name(span, name)

    def type_name(self, class_: type[Enum]) -> str:
        """As annotations name it, if any do."""
        return class_.__name__ if class_ in self._types.values() else str(id(class_))

    def error(self, message: str, span: Span, hint: str | None = None) -> syntax.Fail:
        """Report an error, and return what may stand in for an expression of any type."""
        self.report.append(Diagnostic(message, span, hint))
        return syntax.Fail(span)
