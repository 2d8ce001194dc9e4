"""The built-in functions, and what the operators on arrays take and give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from rew.lang.check.unify import Kind
from rew.lang.program import Operator

SHIFTS: tuple[Operator, ...] = ("shift_left", "shift_right")


@dataclass(frozen=True, slots=True)
class BuiltIn:
    """`kind` is that of the operands, if they are numbers."""

    operator: Operator | Literal["sort_by"]
    arity: int
    kind: Kind = "any"


def _built_in(arity: int, kind: Kind, *operators: Operator | Literal["sort_by"]) -> dict[str, BuiltIn]:
    return {operator: BuiltIn(operator, arity, kind) for operator in operators}


BUILT_IN_FUNCTIONS: Mapping[str, BuiltIn] = {
    **_built_in(1, "number", "abs"),
    **_built_in(2, "number", "min", "max"),
    **_built_in(1, "float", "sqrt", "exp", "log", "log2", "floor", "ceil", "round"),
    **_built_in(1, "float", "sin", "cos", "tan", "tanh"),
    **_built_in(2, "float", "atan2", "pow"),
    **_built_in(3, "float", "fma"),
    **_built_in(1, "integer", "bit_not", "popcount", "leading_zeros", "trailing_zeros"),
    **_built_in(2, "integer", "bit_and", "bit_or", "bit_xor", *SHIFTS),
    **_built_in(1, "any", "len"),
    **_built_in(2, "any", "push", "remove_at", "rank", "sort_by"),
    **_built_in(3, "any", "set", "insert_at"),
}
# `key(x)` casts to the alias `key`, even if a built-in function has that name, unless it is one of these.
NEVER_CASTS = frozenset(("abs", "sqrt", "exp", "log", "floor", "len"))


Role: TypeAlias = Literal["array", "element", "index"]


class Signature(NamedTuple):
    operands: tuple[Role, ...]
    result: Role


ARRAY_OPERATORS: Mapping[str, Signature] = {
    "len": Signature(("array",), "index"),
    "index": Signature(("array", "index"), "element"),
    "slice": Signature(("array", "index", "index"), "array"),
    "concat": Signature(("array", "array"), "array"),
    "set": Signature(("array", "index", "element"), "array"),
    "push": Signature(("array", "element"), "array"),
    "insert_at": Signature(("array", "index", "element"), "array"),
    "remove_at": Signature(("array", "index"), "array"),
    "rank": Signature(("array", "element"), "index"),
}
