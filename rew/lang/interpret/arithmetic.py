"""What each operator means on numbers. The functions of floats are the C library's own."""

from __future__ import annotations

import ctypes
import ctypes.util
import math
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from rew.lang.errors import DivideByZero
from rew.lang.numbers import nearest, single, wrapped
from rew.lang.program import Number, Operator
from rew.lang.types import Scalar

_AS_IN_PYTHON: Mapping[Operator, Callable[..., Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg, "abs": abs,
    "not": operator.not_, "bit_not": operator.invert,
    "bit_and": operator.and_, "bit_or": operator.or_, "bit_xor": operator.xor,
}  # fmt: skip
_C_NAMES: Mapping[Operator, str] = {"mod": "fmod"}


def compute(name: Operator, type_: Scalar, *operands: Number) -> Number:
    """Apply an operator whose result has the given type."""
    if name == "cast":
        return _cast(operands[0], type_)
    if name in _AS_IN_PYTHON:
        return narrowed(_AS_IN_PYTHON[name](*operands), type_)
    if type_.kind == "float":
        return narrowed(_on_floats(name, type_, *operands), type_)
    if len(operands) == 1:
        return _counted_bits(name, type_.bits, int(operands[0]) % (1 << type_.bits))
    return wrapped(_on_integers(name, type_, *map(int, operands)), type_)


def narrowed(value: Number, type_: Scalar) -> Number:
    """A Python number as a value of the type, wrapped or rounded."""
    if type_.kind == "bool":
        return bool(value)
    if type_.kind == "float":
        return float(value) if type_.bits == 64 else single(value)
    return wrapped(int(value), type_)


def _cast(value: Number, type_: Scalar) -> Number:
    if isinstance(value, float) and type_.is_integer:
        return 0 if math.isnan(value) else int(max(type_.least, min(value, type_.greatest)))
    if isinstance(value, int) and type_.kind == "float":
        return nearest(value, type_)
    return narrowed(value, type_)


def _counted_bits(name: Operator, width: int, bits: int) -> int:
    if name == "popcount":
        return bits.bit_count()
    if name == "leading_zeros":
        return width - bits.bit_length()
    return (bits & -bits).bit_length() - 1 if bits else width


def _on_integers(name: Operator, type_: Scalar, left: int, right: int) -> int:
    match name:
        case "min":
            return min(left, right)
        case "max":
            return max(left, right)
        case "shift_left":
            return left << right % type_.bits
        case "shift_right":
            return left >> right % type_.bits
    if right == 0:
        raise DivideByZero
    quotient = left // right
    if name in ("div", "mod") and quotient < 0 and left % right:
        quotient += 1
    return quotient if name in ("div", "floor_div") else left - quotient * right


def _on_floats(name: Operator, type_: Scalar, *operands: float) -> float:
    match name, operands:
        case "div" | "floor_div", (left, 0):
            return left * math.copysign(math.inf, operands[1])
        case "floor_mod", (_, 0):
            return math.nan
        case "min" | "max", _:
            # C's fmin and fmax, which leave open which of two zeros they give. Here -0.0 is the lesser.
            numbers = [number for number in operands if not math.isnan(number)] or [math.nan]
            return (min if name == "min" else max)(numbers, key=lambda x: (x, math.copysign(1, x)))
        case "div", (left, right):
            return left / right
        case "floor_div", (left, right):
            return left // right
        case "floor_mod", (left, right):
            return left % right
    return _c_function(_C_NAMES.get(name, name), type_.bits, len(operands))(*operands)


@cache
def _c_function(name: str, bits: int, arity: int) -> Callable[..., float]:
    function = _libm()[name if bits == 64 else f"{name}f"]
    function.restype = real = ctypes.c_double if bits == 64 else ctypes.c_float
    function.argtypes = [real] * arity
    return function


@cache
def _libm() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("m"))
