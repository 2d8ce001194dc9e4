"""A value in another type that differs only in storage: of its arrays, or in whether it may be `None`."""

from __future__ import annotations

from rew.lang import program
from rew.lang.check.elaborate.context import Context
from rew.lang.check.elaborate.nodes import binding, match, use
from rew.lang.check.types.storage import holding, misfit
from rew.lang.flatten import within
from rew.lang.program import Expression, Variable
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import Array, Product, Type, Variant


def converted(cx: Context, value: Expression, wanted: Type) -> Expression:
    found, span = value.type, value.span
    if found is wanted or found == wanted:
        return value
    if not any(isinstance(part, Variant) and part.is_optional for part in within(found, wanted)):
        check_fit(cx, found, wanted, span)
        return program.Convert(wanted, span, value)
    match found, wanted:
        case Variant(is_optional=True, constructors=[absent, some]), _:
            inner = Variable("", some.fields[0].type)
            held = program.ConstructorPattern(found, span, some, (binding(inner, span),))
            if isinstance(wanted, Variant) and wanted.absent:
                instead: Expression = program.Construct(wanted, span, wanted.absent, ())
            else:
                instead = program.Fail(wanted, span, f"expected `{spelled(wanted, span)}`, found `None`")
            missing = program.ConstructorPattern(found, span, absent, ())
            return match(value, span, (held, converted(cx, use(inner, span), wanted)), (missing, instead))
        case _, Variant(is_optional=True, constructors=[_, some]):
            return program.Construct(wanted, span, some, (converted(cx, value, some.fields[0].type),))
        case Product(items), Product(others):
            parts = [Variable("", item) for item in items]
            pattern = program.TuplePattern(found, span, tuple(binding(part, span) for part in parts))
            each = [converted(cx, use(part, span), other) for part, other in zip(parts, others, strict=True)]
            return match(value, span, (pattern, program.Tuple(wanted, span, tuple(each))))
    assert isinstance(found, Array) and isinstance(wanted, Array)
    element = Variable("", found.element)
    if found.element == wanted.element:
        check_fit(cx, found, wanted, span)
        return program.Convert(wanted, span, value)
    over, new = (
        program.Each(binding(element, span), value, None),
        converted(cx, use(element, span), wanted.element),
    )
    return converted(cx, program.Comprehension(holding(found, wanted.element), span, over, None, new), wanted)


def check_fit(cx: Context, found: Type, wanted: Type, span: Span) -> None:
    if arrays := misfit(found, wanted):
        array, room = arrays
        length = f"{'' if array.fixed else 'at most '}{array.capacity}"
        cx.error(f"an array of length {length} does not fit `{spelled(room, span)}`", span)
