"""`Adt`, `NamedTuple` and `Enum` classes to variants."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum

from rew.dsl.definition_site import annotations_of, site_of
from rew.dsl.translate.registry import Registry, is_constructor_name
from rew.dsl.translate.types import classes
from rew.dsl.translate.types.annotations import Annotations, of_fields, variable_name
from rew.dsl.translate.types.classes import is_adt, nowhere
from rew.lang import syntax
from rew.lang.flatten import within
from rew.lang.source import Span
from rew.lang.types import Array, Product, Type


def constructors_of(class_: type) -> dict[str, type | Enum]:
    if issubclass(class_, Enum):
        return {member.name: member for member in class_}
    return {constructor.__name__: constructor for constructor in classes.constructors(class_)}


def variant(class_: type, mention: Span, registry: Registry) -> syntax.Variant:
    """Only an `Adt` notes where it was defined, so the errors of the others point at a `mention`."""
    name, attributes = class_name(class_, mention, registry), list[syntax.Attribute]()
    constructors = [
        syntax.Constructor(syntax.Name(mention, text), ())
        if isinstance(made, Enum)
        else syntax.Constructor(class_name(made, mention, registry), tuple(_fields(made, mention, registry)))
        for text, made in constructors_of(class_).items()
    ]
    if is_adt(class_) and class_._rew_layout:
        attributes.append(syntax.Attribute(name.span, "layout", syntax.Name(name.span, class_._rew_layout)))
    if not constructors:
        hint = f"give it subclasses, as in `class Leaf({name.text}): ...`"
        registry.error(f"type `{name.text}` has no constructors", name.span, hint)
    for spelled in (constructor.name for constructor in constructors):
        if not is_constructor_name(spelled.text):
            message = f"constructor `{spelled.text}` must be written in ASCII and begin with a capital"
            registry.error(message, spelled.span, "that is how a term shows it as text")
    variables = tuple(syntax.Name(name.span, variable_name(each)) for each in classes.variables(class_))
    return syntax.Variant(name, tuple(constructors), tuple(attributes), variables)


def with_nullable(variants: Sequence[syntax.Variant]) -> list[syntax.Variant]:
    """A type that holds its own `X | None`, as `left: Node | None` does, gets `None` as a constructor.

    So it has no more nodes than one that is written with an `Empty`.
    """
    mentions = {
        v.name.text: set(_mentions(f.type for c in v.constructors for f in c.fields)) for v in variants
    }

    def is_nullable(name: str) -> bool:
        reached, pending = set[tuple[str, bool]](), [name]
        for each in pending:
            new = mentions.get(each, set()) - reached
            reached |= new
            pending += [other for other, _ in new]
        return (name, True) in reached

    optional = {name for own in mentions.values() for name, is_optional in own if is_optional}
    return [replace(v, nullable=v.name.text in optional and is_nullable(v.name.text)) for v in variants]


def _mentions(types: Iterable[syntax.Type], is_optional: bool = False) -> Iterator[tuple[str, bool]]:
    for type_ in types:
        match type_:
            case syntax.Name():
                yield type_.text, is_optional
            case syntax.AppliedType():
                yield type_.name.text, is_optional
                yield from _mentions(type_.arguments)
            case syntax.OptionalType():
                yield from _mentions([type_.present], True)
            case syntax.TupleType():
                yield from _mentions(type_.items)
            case syntax.ArrayType():
                yield from _mentions([type_.element])


def class_name(class_: type, mention: Span | None, registry: Registry) -> syntax.Name:
    if not is_adt(class_):
        return syntax.Name(mention or nowhere(class_), class_.__name__)
    site = site_of(class_)
    file = registry.file(site)
    node = file.definition(class_.__name__, site.line)
    return syntax.Name(file.name_span(node) if node else file.line_span(site.line), class_.__name__)


def _fields(constructor: type, mention: Span, registry: Registry) -> Iterator[syntax.Field]:
    spans: Mapping[str, Span] = {}
    if is_adt(constructor):
        site = site_of(constructor)
        file = registry.file(site)
        node, mention = file.definition(constructor.__name__, site.line), file.line_span(site.line)
        spans = {
            statement.target.id: file.span(statement.annotation)
            for statement in (node.body if node else ())
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
        }
    annotations, written = of_fields(constructor, registry), annotations_of(constructor)
    for name in classes.field_names(constructor):
        span, what = spans.get(name, mention), f"field `{name}` of `{constructor.__name__}`"
        type_ = annotations.read(written[name], span) if name in written else annotations.missing(what, span)
        yield syntax.Field(syntax.Name(span, name), type_)


def array_classes(constructor: type, types: Sequence[Type]) -> tuple[type, ...]:
    """The class that is annotated for each array in fields of these types, in prefix order."""
    annotations, written = of_fields(constructor, Registry()), annotations_of(constructor)
    fields = (
        annotations.read(written.get(name), nowhere(constructor)) for name in classes.field_names(constructor)
    )
    return tuple(
        class_ for pair in zip(fields, types, strict=True) for class_ in _array_classes(annotations, *pair)
    )


def _array_classes(annotations: Annotations, written: syntax.Type, type_: Type) -> Iterator[type]:
    match written, type_:
        case syntax.TupleType(), Product():
            for pair in zip(written.items, type_.items, strict=True):
                yield from _array_classes(annotations, *pair)
        case syntax.ArrayType(), Array():
            yield annotations.classes.get(written, tuple)
            yield from _array_classes(annotations, written.element, type_.element)
        case _:
            yield from (str if part.text else tuple for part in within(type_) if isinstance(part, Array))
