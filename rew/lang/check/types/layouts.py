"""The layout of each variant: the default, what its attribute chooses, or `counted` if it has to be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from rew.lang import syntax
from rew.lang.diagnostics import Diagnostic, alternatives
from rew.lang.flatten import field_types, named, within
from rew.lang.spelling import spelled
from rew.lang.types import LAYOUT_NAMES, Array, Layout, Type, Variant

_HINT = f"a type takes {alternatives(f'`@layout({name})`' for name in LAYOUT_NAMES)}"


class Layouts:
    def __init__(self) -> None:
        # For each variant that reaches a vector, the nearest one, and the part of a field that leads to it.
        self._vectors: dict[Variant, tuple[Array, Type]] = {}

    def find_vectors(self, new: Collection[Variant]) -> None:
        holders: defaultdict[Type, list[Variant]] = defaultdict(list)
        for variant in new:
            for part in within(*field_types(variant)):
                holders[part].append(variant)
        pending: list[tuple[Array, Type]]
        pending = [(part, part) for part in holders if isinstance(part, Array) and part.capacity is None]
        pending += [
            (self._vectors[v][0], v) for v in holders if isinstance(v, Variant) and v in self._vectors
        ]
        for vector, held in pending:
            for variant in holders[held]:
                if variant not in self._vectors:
                    self._vectors[variant] = vector, held
                    pending.append((vector, variant))

    def choose(self, variant: Variant, definition: syntax.Variant, arguments: Sequence[Type]) -> None:
        """An instance is kept as the first tree among its arguments is, so that `Some(t)` moves nothing."""
        inherited = (each.layout for each in named(*arguments) if each.is_tree)
        wished = _wished(definition) or next(inherited, variant.layout)
        variant.layout = "counted" if variant in self._vectors else wished

    def errors(self, variant: Variant, definition: syntax.Variant) -> Iterator[Diagnostic]:
        """Those of its attributes."""
        first = next((attribute for attribute in definition.attributes if attribute.name == "layout"), None)
        for attribute in definition.attributes:
            span = attribute.span
            match attribute.name, attribute.argument and attribute.argument.text:
                case "layout", _ if attribute is not first:
                    yield Diagnostic("a type has only one `@layout`", span)
                case "layout", "bfs" | "linked" as name if variant in self._vectors:
                    vector, held = self._vectors[variant]
                    where = "" if held is vector else f" inside `{held}`"
                    message = (
                        f"`{variant}` holds `{spelled(vector, span)}`{where}, so its layout is `counted`"
                    )
                    bounded = spelled(Array(vector.element, 16), span)
                    yield Diagnostic(message, span, f"to keep `{name}`, give that a bound, as in `{bounded}`")
                case "layout", other if other not in LAYOUT_NAMES:
                    message = f"unknown layout `{other}`" if other else "`@layout` needs the layout's name"
                    yield Diagnostic(message, span, _HINT)
                case other, _ if other != "layout":
                    yield Diagnostic(f"`@{other}` is not an attribute of types", span, _HINT)


def _wished(definition: syntax.Variant) -> Layout | None:
    wishes = [a.argument.text for a in definition.attributes if a.name == "layout" and a.argument]
    return next((name for name in LAYOUT_NAMES if name in wishes), None)
