"""The types of the fields that are read or changed by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rew.lang import syntax
from rew.lang.check.infer.context import Context
from rew.lang.check.infer.results import shown
from rew.lang.check.types.generics import TypeVariable, as_themselves
from rew.lang.check.unify import INVALID, PRODUCTS, Open, OpenVariant, Unknown, known
from rew.lang.diagnostics import did_you_mean
from rew.lang.source import Span
from rew.lang.spelling import either
from rew.lang.types import Variant


def select(cx: Context, node: syntax.Select, expected: Open) -> None:
    results, whole = cx.results, cx.infer(node.value)
    _once_known(cx, whole, lambda found: results.expect(node, _part(cx, node, found), expected))


def update(cx: Context, node: syntax.Update, expected: Open) -> None:
    results = cx.results
    cx.check(node.value, expected)
    results.check_labels(node.labels)
    types: list[Open] = [Unknown() for _ in node.fields]

    def check_fields(whole: Open) -> None:
        errors = results.errors
        results.fields[node] = found = [_field(cx, whole, label.text, label.span) for label in node.labels]
        for field, type_, wanted in zip(node.fields, types, found, strict=True):
            results.expect(field, type_, wanted)
        labels, variant = {label.text for label in node.labels}, _variant(whole)
        if (
            results.errors == errors
            and variant
            and not any(
                labels <= {field.name for field in constructor.fields} for constructor in variant.constructors
            )
        ):
            results.error(f"no constructor of `{shown(whole, node.span)}` has all these fields", node.span)

    _once_known(cx, expected, check_fields)
    for field, type_ in zip(node.fields, types, strict=True):
        cx.check(field, type_)


def _once_known(cx: Context, type_: Open, check: Callable[[Open], None]) -> None:
    """The type of `fail`, or of an element of `[]`, is known only from what follows, or never."""
    if isinstance(found := known(type_), Unknown) and found.kind == "any":
        cx.postponed.append((type_, lambda: check(known(type_))))
    else:
        check(found)


def _part(cx: Context, node: syntax.Select, whole: Open) -> Open:
    key, results = node.key, cx.results
    if key == "value" and results.is_numbered(whole):
        return results.as_number(node.value, whole)
    if isinstance(whole, PRODUCTS) and isinstance(key, int) and -len(whole.items) <= key < len(whole.items):
        return whole.items[key]
    results.fields[node] = [type_ := _field(cx, whole, key, node.span)]
    return type_


def _field(cx: Context, whole: Open, key: str | int, span: Span) -> Open:
    """What a type variable has is checked in each instance."""
    if whole is INVALID or isinstance(whole, TypeVariable):
        return INVALID
    if isinstance(whole, Unknown) and whole.kind == "any":
        return Unknown()
    variant, hint = _variant(whole), None
    fields = (
        [field for constructor in variant.constructors for field in constructor.fields] if variant else []
    )
    match list({field.type for field in fields if field.name == key}):
        case [type_]:
            return cx.globals.types.variants.opened(type_, dict(_arguments(whole)), span)
        case []:
            part = "field" if isinstance(key, str) else "item"
            message = f"a value of type `{shown(whole, span)}` has no {part} `{key}`"
            hint = did_you_mean(str(key), (field.name for field in fields if field.name))
            if isinstance(whole, PRODUCTS) and isinstance(key, str):
                hint = either(
                    span, rew="a tuple is taken apart by a pattern", python="index it, or unpack it"
                )
        case _:
            message = f"the field `{key}` has different types in the constructors of `{shown(whole, span)}`"
            hint = "bind it in a pattern"
    cx.results.error(message, span, hint)
    return INVALID


def _variant(whole: Open) -> Variant | None:
    """A generic one with its variables standing for themselves."""
    if isinstance(whole, OpenVariant):
        whole = whole.generic.instance(as_themselves(whole.generic.definition.variables), whole.span)
    return whole if isinstance(whole, Variant) else None


def _arguments(whole: Open) -> Iterator[tuple[Open, Open]]:
    if isinstance(whole, OpenVariant):
        yield from zip(as_themselves(whole.generic.definition.variables), whole.arguments, strict=True)
