"""`Adt` and `Enum` classes to variants."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Iterator, Mapping
from enum import Enum

from rew.dsl.definition_site import annotations_of, site_of
from rew.dsl.translate.annotations import Annotations
from rew.dsl.translate.registry import Registry, VariantClass, is_constructor_name
from rew.lang import syntax
from rew.lang.source import Span
from rew.python.adt import Adt


def constructors_of(class_: VariantClass) -> dict[str, type[Adt] | Enum]:
    if issubclass(class_, Enum):
        return {member.name: member for member in class_}
    return {constructor.__name__: constructor for constructor in class_._rew_constructors}


def variant(class_: VariantClass, mention: Span, registry: Registry) -> syntax.Variant:
    """An `Enum` does not note where it was defined, so its errors point at a `mention` of it."""
    attributes: tuple[syntax.Attribute, ...] = ()
    if issubclass(class_, Enum):
        name = syntax.Name(mention, class_.__name__)
        constructors = [syntax.Constructor(syntax.Name(mention, member.name), ()) for member in class_]
    else:
        name = class_name(class_, registry)
        constructors = [
            syntax.Constructor(class_name(constructor, registry), tuple(_fields(constructor, registry)))
            for constructor in class_._rew_constructors
        ]
        if class_._rew_layout:
            attributes = (syntax.Attribute(name.span, "layout", syntax.Name(name.span, class_._rew_layout)),)
    if not constructors:
        hint = f"give it subclasses, as in `class Leaf({name.text}): ...`"
        registry.error(f"type `{name.text}` has no constructors", name.span, hint)
    for spelled in (constructor.name for constructor in constructors):
        if not is_constructor_name(spelled.text):
            message = f"constructor `{spelled.text}` must be written in ASCII and begin with a capital"
            registry.error(message, spelled.span, "that is how a term shows it as text")
    return syntax.Variant(name, tuple(constructors), attributes)


def class_name(class_: type[Adt], registry: Registry) -> syntax.Name:
    site = site_of(class_)
    file = registry.file(site)
    node = file.definition(class_.__name__, site.line)
    return syntax.Name(file.name_span(node) if node else file.line_span(site.line), class_.__name__)


def names_for_fields(constructor: type[Adt]) -> Mapping[str, object]:
    """What annotations may mention. The type's own classes are found even if they are nested in another."""
    type_ = constructor._rew_type
    own: dict[str, object] = {each.__name__: each for each in (type_, *type_._rew_constructors)}
    return ChainMap(own, site_of(constructor).names())


def _fields(constructor: type[Adt], registry: Registry) -> Iterator[syntax.Field]:
    site = site_of(constructor)
    file = registry.file(site)
    node = file.definition(constructor.__name__, site.line)
    spans = {
        statement.target.id: file.span(statement.annotation)
        for statement in (node.body if node else ())
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }
    annotations = Annotations(registry, names_for_fields(constructor))
    written = annotations_of(constructor)
    for name in constructor._rew_fields:
        span = spans.get(name) or file.line_span(site.line)
        yield syntax.Field(syntax.Name(span, name), annotations.read(written.get(name), span))


def array_classes(constructor: type[Adt]) -> tuple[type, ...]:
    """The class that is annotated for each array in the fields, in prefix order."""
    site, registry, written = site_of(constructor), Registry(), annotations_of(constructor)
    annotations = Annotations(registry, names_for_fields(constructor))
    span = registry.file(site).line_span(site.line)
    pending = [annotations.read(written.get(name), span) for name in reversed(constructor._rew_fields)]
    found = []
    while pending:
        class_ = annotations.classes.get(type_ := pending.pop())
        if isinstance(type_, syntax.TupleType):
            pending += reversed(type_.items)
        elif isinstance(type_, syntax.ArrayType):
            found.append(class_ or tuple)
            pending.append(type_.element)
        elif class_ is str:
            found.append(str)
    return tuple(found)
