"""The types of a pattern's parts, and the variables that it binds."""

from __future__ import annotations

from rew.lang import syntax
from rew.lang.check.infer.results import InferenceResults, shown
from rew.lang.check.scope import Local, Locals
from rew.lang.check.unify import Open, unify
from rew.lang.diagnostics import Note
from rew.lang.spelling import either


def check_pattern(
    results: InferenceResults, node: syntax.Pattern, expected: Open, bound: Locals, shared: Locals
) -> None:
    """Check a pattern, and add its variables to `bound`.

    `shared` gathers every variable of the whole pattern, so that the alternatives of `|` bind the same ones.
    """
    results.types[node] = expected
    match node:
        case syntax.Name():
            _bind(results, node, expected, bound, shared)
        case syntax.Constant():
            results.literal(node, expected)
        case syntax.Absent():
            results.absent(node)
        case syntax.AsPattern():
            check_pattern(results, node.pattern, expected, bound, shared)
            _bind(results, node.name, expected, bound, shared)
        case syntax.ConstructorPattern():
            for field, type_ in zip(node.fields, results.field_types(node, expected), strict=True):
                check_pattern(results, field, type_, bound, shared)
        case syntax.TuplePattern():
            for item, type_ in zip(node.items, results.item_types(node, expected), strict=True):
                check_pattern(results, item, type_, bound, shared)
        case syntax.Text():
            results.text(node, expected)
        case syntax.ArrayPattern():
            element = results.element_type(node, expected)
            for item in node.items:
                check_pattern(results, item, element, bound, shared)
            if node.rest:
                check_pattern(results, node.rest, expected, bound, shared)
        case syntax.OrPattern():
            before, sides = len(bound), []
            for alternative in node.alternatives:
                check_pattern(results, alternative, expected, bound, shared)
                sides.append(dict(reversed([bound.popitem() for _ in range(len(bound) - before)])))
            every = {name: local for side in sides for name, local in side.items()}
            bound.update(every)
            for alternative, side in zip(node.alternatives, sides, strict=True):
                if missing := next((name for name in every if name not in side), None):
                    message = f"`{missing}` must be bound on both sides of `|`, and is not on this one"
                    results.error(message, alternative.span)


def _bind(results: InferenceResults, name: syntax.Name, type_: Open, bound: Locals, shared: Locals) -> None:
    if first := bound.get(name.text):
        guard = either(name.span, rew="when", python="if")
        hint = f"to ask for equal values, use two names and a guard: `{guard} a == b`"
        note = Note("it is first bound here", first.name.span)
        results.error(f"`{name.text}` is bound twice in one pattern", name.span, hint, note)
    elif (other := shared.get(name.text)) and not unify(other.type, type_):
        here, before = shown(type_, name.span), shown(other.type, name.span)
        results.error(f"`{name.text}` has type `{here}` here, but `{before}` before `|`", name.span)
    results.meanings[name] = bound[name.text] = shared.setdefault(name.text, Local(name, type_))
