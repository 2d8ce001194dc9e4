"""Fields by name, in terms of constructors and matches."""

from __future__ import annotations

from collections.abc import Callable

from rew.lang import program, syntax
from rew.lang.check.elaborate.context import Context
from rew.lang.check.elaborate.nodes import any_of, binding, match, never, use, with_values
from rew.lang.check.scope import Local
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, Constructor, Product, Type, Variant, is_plain, present


def construction(cx: Context, node: syntax.Construct, type_: Type) -> Expression:
    """The fields are evaluated as they are written."""
    assert isinstance(type_, Variant)
    index, positions = cx.results.constructed[node]
    constructor = type_.constructors[index]
    values = cx.expressions(node.fields, [constructor.fields[n].type for n in positions])
    order = sorted(range(len(positions)), key=positions.__getitem__)

    def built(value: Callable[[int], Expression]) -> Expression:
        return program.Construct(type_, node.span, constructor, tuple(map(value, order)))

    computed = [n for n in order if not isinstance(values[n], program.Constant | program.Use)]
    return (
        built(values.__getitem__) if computed == sorted(computed) else with_values(values, node.span, built)
    )


def selection(cx: Context, node: syntax.Select) -> Expression:
    """A lambda captures the field that it reads, and not the whole value, whose other parts may be
    changing."""
    type_, span = cx.types.of(node), node.span
    variable = Variable(node.key if isinstance(node.key, str) else "item", type_)
    if cx.outer and _is_sure(cx, node):
        cx.captured[variable] = selection(cx.outer, node)
        return use(variable, span)
    if (pattern := _having(present(cx.types.of(node.value)), node.key, variable, span)) is None:
        return never(cx.expression(node.value), type_, span)
    if not (cx.outer and _is_sure(cx, node.value) and is_plain(type_)):
        return match(cx.expression(node.value), span, (pattern, use(variable, span)))
    # The value may lack the field, which is a fault only if the lambda comes to read it.
    pair, inner = Variable(variable.name, Product((BOOL, type_))), Variable(variable.name, type_)
    found, lacking = (
        program.Tuple(pair.type, span, (program.Constant(BOOL, span, is_there), value))
        for is_there, value in ((True, use(variable, span)), (False, program.Unset(type_, span)))
    )
    cases = (pattern, found), (program.Wildcard(pattern.type, span), lacking)
    cx.captured[pair] = match(cx.outer.expression(node.value), span, *cases)
    there = program.LiteralPattern(BOOL, span, True), binding(inner, span)
    return match(use(pair, span), span, (program.TuplePattern(pair.type, span, there), use(inner, span)))


def _is_sure(cx: Context, node: syntax.Expression) -> bool:
    """Whether it is a variable from outside the lambda, or a part of one that is always there."""
    type_ = cx.types.of(node)
    if isinstance(type_, Variant) and type_.is_optional:
        return False
    if isinstance(node, syntax.Name):
        return isinstance(local := cx.results.meanings[node], Local) and cx.is_outer(local)
    if not isinstance(node, syntax.Select) or node in cx.results.stands_for or not _is_sure(cx, node.value):
        return False
    whole = cx.types.of(node.value)
    every = whole.constructors if isinstance(whole, Variant) else ()
    return all(any(field.name == node.key for field in constructor.fields) for constructor in every)


def _having(whole: Type, key: str | int, variable: Variable, span: Span) -> Pattern | None:
    """It has an alternative for each way in which a value can have the part."""
    type_ = variable.type

    def part(of: Type, chosen: bool) -> Pattern:
        return binding(variable, span) if chosen else program.Wildcard(of, span)

    patterns: list[Pattern] = []
    if isinstance(whole, Product) and isinstance(key, int):
        index = key + len(whole.items) if key < 0 else key
        if whole.items[index : index + 1] == (type_,):
            items = tuple(part(item, i == index) for i, item in enumerate(whole.items))
            patterns.append(program.TuplePattern(whole, span, items))
    for constructor in whole.constructors if isinstance(whole, Variant) else ():
        if any((field.name, field.type) == (key, type_) for field in constructor.fields):
            fields = tuple(part(field.type, field.name == key) for field in constructor.fields)
            patterns.append(program.ConstructorPattern(whole, span, constructor, fields))
    return any_of(patterns) if patterns else None


def update(cx: Context, node: syntax.Update) -> Expression:
    """The value is tested for the fields before the new ones are evaluated."""
    subject, span, labels = cx.expression(node.value), node.span, [label.text for label in node.labels]
    type_ = subject.type
    every = type_.constructors if isinstance(type_, Variant) else ()
    owners = [c for c in every if {field.name for field in c.fields}.issuperset(labels)]
    if not owners:
        return never(subject, type_, span)
    types = {field.name: field.type for field in owners[0].fields}
    values = cx.expressions(node.fields, [types[label] for label in labels])

    def rebuilt(constructor: Constructor, value: Callable[[int], Expression]) -> tuple[Pattern, Expression]:
        patterns, fields = list[Pattern](), list[Expression]()
        for field in constructor.fields:
            is_new, old = field.name in labels, Variable(field.name or "", field.type)
            patterns.append(program.Wildcard(field.type, span) if is_new else binding(old, span))
            fields.append(value(labels.index(str(field.name))) if is_new else use(old, span))
        pattern = program.ConstructorPattern(type_, span, constructor, tuple(patterns))
        return pattern, program.Construct(type_, span, constructor, tuple(fields))

    def tested(whole: Callable[[int], Expression]) -> Expression:
        test = any_of([instance_of(constructor, span) for constructor in owners])
        changed = with_values(
            values, span, lambda new: match(whole(0), span, *(rebuilt(c, new) for c in owners))
        )
        return match(whole(0), span, (test, changed))

    return with_values([subject], span, tested)


def instance_of(constructor: Constructor, span: Span) -> Pattern:
    fields = tuple(program.Wildcard(field.type, span) for field in constructor.fields)
    return program.ConstructorPattern(constructor.variant, span, constructor, fields)
