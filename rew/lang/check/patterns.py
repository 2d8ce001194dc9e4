"""The types of a pattern's parts, and the variables that it binds."""

from __future__ import annotations

from rew.lang import syntax
from rew.lang.check.results import InferenceResults
from rew.lang.check.scope import Local, Locals
from rew.lang.check.unify import Open, settled, unify
from rew.lang.diagnostics import Note


def check_pattern(
    results: InferenceResults, node: syntax.Pattern, expected: Open, bound: dict[str, Local], shared: Locals
) -> None:
    """Check a pattern, and add its variables to `bound`.

    `shared` holds the variables that an earlier alternative of an or-pattern has bound.
    """
    results.types[node] = expected
    match node:
        case syntax.Name():
            _bind(results, node, expected, bound, shared)
        case syntax.Constant():
            results.literal(node, expected)
        case syntax.AsPattern():
            check_pattern(results, node.pattern, expected, bound, shared)
            _bind(results, node.name, expected, bound, shared)
        case syntax.ConstructorPattern():
            for field, type_ in zip(node.fields, results.field_types(node, expected), strict=True):
                check_pattern(results, field, type_, bound, shared)
        case syntax.TuplePattern():
            for item, type_ in zip(node.items, results.item_types(node, expected), strict=True):
                check_pattern(results, item, type_, bound, shared)
        case syntax.OrPattern():
            sides = [dict(bound) for _ in node.alternatives]
            for alternative, side in zip(node.alternatives, sides, strict=True):
                check_pattern(results, alternative, expected, side, {**shared, **bound})
                bound.update(side)
            for alternative, side in zip(node.alternatives, sides, strict=True):
                if missing := [name for name in bound if name not in side]:
                    message = f"`{missing[0]}` must be bound on both sides of `|`, and is not on this one"
                    results.error(message, alternative.span)


def _bind(
    results: InferenceResults, name: syntax.Name, type_: Open, bound: dict[str, Local], shared: Locals
) -> None:
    if first := bound.get(name.text):
        hint = "to ask for equal values, use two names and a guard: `when a == b`"
        note = Note("it is first bound here", first.name.span)
        results.error(f"`{name.text}` is bound twice in one pattern", name.span, hint, note)
    elif (other := shared.get(name.text)) and not unify(other.type, type_):
        message = f"`{name.text}` has type `{settled(type_)}` here, but `{settled(other.type)}` before `|`"
        results.error(message, name.span)
    results.meanings[name] = bound[name.text] = shared.get(name.text) or Local(name, type_)
