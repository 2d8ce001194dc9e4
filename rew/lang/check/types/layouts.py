"""The layout of each variant: the default, what its attribute chooses, or `counted` if it has to be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from rew.lang import syntax
from rew.lang.diagnostics import Diagnostic, alternatives
from rew.lang.flatten import field_types, within
from rew.lang.spelling import spelled
from rew.lang.types import LAYOUT_NAMES, Array, Type, Variant

_HINT = f"a type takes {alternatives(f'`@layout({name})`' for name in LAYOUT_NAMES)}"


def choose_layouts(definitions: Mapping[Variant, syntax.Variant]) -> Iterator[Diagnostic]:
    """Set the layout of each variant that is not to have the default, and yield the errors."""
    vectors = _vectors_reached(definitions)
    for variant, definition in definitions.items():
        first = next((attribute for attribute in definition.attributes if attribute.name == "layout"), None)
        for attribute in definition.attributes:
            span = attribute.span
            match attribute.name, attribute.argument and attribute.argument.text:
                case "layout", _ if attribute is not first:
                    yield Diagnostic("a type has only one `@layout`", span)
                case "layout", "bfs" | "linked" as name if variant in vectors:
                    vector, held = vectors[variant]
                    where = "" if held is vector else f" inside `{held}`"
                    message = (
                        f"`{variant}` holds `{spelled(vector, span)}`{where}, so its layout is `counted`"
                    )
                    bounded = spelled(Array(vector.element, 16), span)
                    yield Diagnostic(message, span, f"to keep `{name}`, give that a bound, as in `{bounded}`")
                case "layout", name if name in LAYOUT_NAMES:
                    variant.layout = name
                case "layout", other:
                    message = f"unknown layout `{other}`" if other else "`@layout` needs the layout's name"
                    yield Diagnostic(message, span, _HINT)
                case other, _:
                    yield Diagnostic(f"`@{other}` is not an attribute of types", span, _HINT)
        if variant in vectors:
            variant.layout = "counted"


def _vectors_reached(variants: Iterable[Variant]) -> dict[Variant, tuple[Array, Type]]:
    """For each variant that reaches a vector, the nearest one, and the part of a field that leads to it."""
    holders: defaultdict[Type, list[Variant]] = defaultdict(list)
    for variant in variants:
        for part in within(*field_types(variant)):
            holders[part].append(variant)
    pending: list[tuple[Array, Type]]
    pending = [(part, part) for part in holders if isinstance(part, Array) and part.capacity is None]
    found: dict[Variant, tuple[Array, Type]] = {}
    for vector, held in pending:
        for variant in holders[held]:
            if variant not in found:
                found[variant] = vector, held
                pending.append((vector, variant))
    return found
