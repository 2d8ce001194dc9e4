"""Fields by name, in terms of constructors and matches."""

from __future__ import annotations

from collections.abc import Callable

from rew.lang import program, syntax
from rew.lang.check.elaborate.context import Context
from rew.lang.check.elaborate.nodes import any_of, binding, match, never, use, with_values
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import Constructor, Product, Type, Variant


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


def selection(subject: Expression, key: str | int, type_: Type, span: Span) -> Expression:
    """A match with an alternative for each way in which the subject can have the part."""
    whole, variable = subject.type, Variable(key if isinstance(key, str) else "item", type_)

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
    return (
        match(subject, span, (any_of(patterns), use(variable, span)))
        if patterns
        else never(subject, type_, span)
    )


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
