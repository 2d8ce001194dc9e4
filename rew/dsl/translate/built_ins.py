"""The functions of Python and of `math` that compiled code may call, known by identity and not by name."""

from __future__ import annotations

import builtins
import math

from rew.dsl.translate.annotations import scalar_name
from rew.dsl.translate.context import Context, Mention
from rew.dsl.translate.nodes import Operator, apply, fold, real
from rew.lang import syntax
from rew.lang.source import Span

CALLABLE = (
    "compiled code calls functions marked @rew.function, @rew.rewrite, @rew.normalize or @rew.extern, "
    "casts, min, max, abs, len, isinstance, and math's sqrt, exp, log, floor, ceil, fabs, fmod and isnan"
)


_KNOWN = (
    min, max, abs, len, math.sqrt, math.exp, math.log, math.fabs, math.floor, math.ceil, math.fmod,
    math.isnan,
)  # fmt: skip


def is_built_in(callee: object) -> bool:
    return scalar_name(callee) is not None or any(callee is known for known in _KNOWN)


def built_in(
    callee: object, arguments: list[syntax.Expression], span: Span, context: Context
) -> syntax.Expression | None:
    if (type_ := scalar_name(callee)) and type_ != "ptr" and len(arguments) == 1:
        if type_ == "bool":
            return apply(
                span, "ne", "bool", apply(span, "cast", "float", *arguments), syntax.Constant(span, 0)
            )
        return apply(span, "cast", type_, *arguments)
    match callee, arguments:
        case ((builtins.min | builtins.max), [_, _, *_]):
            extreme: Operator = "min" if callee is min else "max"
            return fold(span, extreme, extreme, arguments)
        case builtins.abs, [x]:
            return apply(span, "abs", "abs", x)
        case builtins.len, [x]:
            return apply(span, "len", "len", x)
        case math.sqrt, [x]:
            return _on_float(span, "sqrt", x)
        case math.exp, [x]:
            return _on_float(span, "exp", x)
        case math.log, [x]:
            return _on_float(span, "log", x)
        case math.fabs, [x]:
            return _on_float(span, "abs", x)
        case ((math.floor | math.ceil), [x]):
            return context.shared(x, lambda x: _rounded(span, x, upward=callee is math.ceil))
        case math.fmod, [x, y]:
            return apply(span, "mod", "fmod", real(x, "fmod"), real(y, "fmod"))
        case math.isnan, [x]:
            return context.shared(real(x, "isnan"), lambda x: apply(span, "ne", "isnan", x(), x()))
    return None


def _rounded(span: Span, x: Mention, upward: bool) -> syntax.Expression:
    """A whole number is cast as it is, since a float would not hold every integer."""
    symbol = "ceil" if upward else "floor"

    def flipped(value: syntax.Expression) -> syntax.Expression:
        return apply(span, "neg", symbol, value) if upward else value

    def nearest() -> syntax.Expression:
        return flipped(apply(span, "floor", symbol, flipped(real(x(), symbol))))

    is_whole = apply(span, "eq", symbol, nearest(), real(x(), symbol))
    return syntax.If(span, is_whole, apply(span, "cast", "int", x()), apply(span, "cast", "int", nearest()))


def _on_float(span: Span, operator: Operator, value: syntax.Expression) -> syntax.Expression:
    return apply(span, operator, operator, real(value, operator))
