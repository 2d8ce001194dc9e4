"""Numbers as C spells them."""

from __future__ import annotations

import math

from rew.emit.c.names import c_type
from rew.lang.types import BOOL, F32, I64
from rew.paths.plan.ir import Lit


def literal(constant: Lit) -> str:
    type_, value = constant.type, constant.value
    if type_.kind == "float":
        if math.isfinite(value):
            return constant.spelling + "f" * (type_ == F32)
        return f"{'-' * (value < 0)}({c_type(type_)}){'NAN' if math.isnan(value) else 'INFINITY'}"
    if type_ == BOOL:
        return "true" if value else "false"
    if type_.kind == "ptr":
        return f"(void *)UINT64_C({value})"
    if type_ == I64 and value == I64.least:
        return "INT64_MIN"
    if type_.kind == "unsigned" and type_.bits >= 32:
        return f"{int(value)}u"
    return str(int(value))
