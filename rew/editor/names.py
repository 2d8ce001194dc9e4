"""Entries for the names that mean the same throughout a file: modules, types, constructors and fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from rew.editor.headings import Heading, heading
from rew.editor.index import Entry
from rew.lang import syntax
from rew.lang.check.types.declarations import Declarations
from rew.lang.source import Source, Span
from rew.lang.types import Type, Variant


def entry(span: Span, summary: object = None, comment: str = "", definition: Span | None = None) -> Entry:
    return Entry(span.start, span.end, str(summary or ""), comment, definition)


def typed(name: str, type_: object) -> str:
    return f"{name} : {type_}" if type_ else ""


class Names:
    def __init__(self, types: Declarations) -> None:
        self.types = types
        self.heading = cache(heading)

    def use(self, use: syntax.Use, module: Source) -> Iterator[Entry]:
        start = Span(module, 0, 0)
        for name in filter(None, (use.module, use.name)):
            yield entry(name.span, f"use {use.module.text}", module.name, start)
        for alias in use.replacements:
            original = self.types.definition(
                self.types.names.key("type", syntax.Name(start, alias.name.text))
            )
            yield entry(alias.name.span, *self._type_heading(alias), original.name.span if original else None)
            yield from self.type(alias.type, ())

    def declaration(self, definition: syntax.Variant | syntax.Alias | syntax.Extern) -> Iterator[Entry]:
        name = definition.name
        if isinstance(definition, syntax.Extern):
            yield entry(name.span, *self.heading(name.span), name.span)
            yield from self.type(definition.type, ())
            return
        yield entry(name.span, *self._type_heading(definition), name.span)
        types: list[syntax.Type] = [*definition.variables]
        if isinstance(definition, syntax.Alias):
            types.append(definition.type)
        for constructor in definition.constructors if isinstance(definition, syntax.Variant) else ():
            yield self.constructor(constructor.name, None)
            for field in constructor.fields:
                types.append(field.type)
                if label := field.name:
                    yield entry(label.span, typed(label.text, field.type.span.one_line), "", label.span)
        for type_ in types:
            yield from self.type(type_, definition.variables)

    def type(self, written: syntax.Type, variables: Sequence[syntax.Name]) -> Iterator[Entry]:
        inside: Sequence[syntax.Type] = ()
        match written:
            case syntax.Name():
                yield self.type_name(written, variables)
            case syntax.AppliedType():
                inside = (written.name, *written.arguments)
            case syntax.TupleType():
                inside = written.items
            case syntax.ArrowType():
                inside = (*written.parameters, written.result)
            case syntax.ArrayType():
                inside = (written.element,)
                yield from (
                    self.constant(written.capacity) if isinstance(written.capacity, syntax.Name) else ()
                )
        for part in inside:
            yield from self.type(part, variables)

    def type_name(self, name: syntax.Name, variables: Sequence[syntax.Name]) -> Entry:
        if variable := next((each for each in variables if each.text == name.text), None):
            return entry(name.span, name.text, "A type variable.", variable.span)
        if definition := self.types.definition(self.types.names.key("type", name)):
            return entry(name.span, *self._type_heading(definition), definition.name.span)
        return entry(name.span, name.text, "Built in.") if self.types.named(name) else entry(name.span)

    def constant(self, name: syntax.Name) -> Iterator[Entry]:
        if definition := self.types.constants.definition(name):
            yield entry(name.span, *self.heading(definition.name.span, whole=True), definition.name.span)

    def constructor(self, name: syntax.Name, type_: Type | None) -> Entry:
        """With the fields that it has in this instance of its type, if that is known."""
        if (constructor := self.types.constructor(name)) is None:
            return entry(name.span)
        if isinstance(type_, Variant) and type_.family == constructor.variant.family:
            constructor = type_.constructors[constructor.index]
        listed = ", ".join(f"{f.name}: " * bool(f.name) + str(f.type) for f in constructor.fields)
        summary = typed(constructor.name + f"({listed})" * bool(listed), constructor.variant)
        return entry(name.span, summary, self.heading(constructor.span).comment, constructor.span)

    def field(self, span: Span, owner: Type | None, type_: Type | None, within: str | None = None) -> Entry:
        """It is defined in the constructor that it stands `within`, or else in the first that has it."""
        variant = self.types.definition(owner.family) if isinstance(owner, Variant) else None
        declared = (
            field.name.span
            for constructor in (variant.constructors if isinstance(variant, syntax.Variant) else ())
            for field in constructor.fields
            if field.name and field.name.text == span.text and within in (None, constructor.name.text)
        )
        return entry(span, typed(span.text, type_), "", next(declared, None))

    def _type_heading(self, definition: syntax.Variant | syntax.Alias) -> Heading:
        """An alias that a `use` has replaced is shown with its replacement."""
        name = definition.name
        if isinstance(definition, syntax.Variant):
            return self.heading(name.span, whole=True)
        variables = ", ".join(variable.text for variable in definition.variables)
        text = f"type {name.text}{variables and f'<{variables}>'} = {definition.type.span.one_line}"
        return Heading(text, self.heading(name.span).comment)
