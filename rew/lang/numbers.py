"""Exact numbers to the values of fixed-width types, and floats back to their shortest text."""

from __future__ import annotations

import math
import struct
from decimal import Decimal

from rew.lang.types import Scalar


def fitted(exact: int | Decimal, type_: Scalar) -> int | float | None:
    """The value of a literal in a type, or `None` if it does not fit."""
    if type_.kind != "float":
        return exact if isinstance(exact, int) and type_.least <= exact <= type_.greatest else None
    value = nearest(exact, type_)
    return None if math.isinf(value) and Decimal(exact).is_finite() else value


def wrapped(value: int, type_: Scalar) -> int:
    least = type_.least
    return (value - least) % (1 << type_.bits) + least


def nearest(exact: int | Decimal, type_: Scalar) -> float:
    """The float of a type that is nearest to an exact number, with ties to even."""
    exact = Decimal(exact)
    double = float(exact)
    if type_.bits == 64 or not math.isfinite(double):
        return double
    # Rounding twice can break a tie that the first rounding made. Rounding to odd makes none.
    error = exact.compare(Decimal.from_float(double))
    if error and not struct.pack("<d", double)[0] & 1:
        double = math.nextafter(double, math.copysign(math.inf, error))
    return single(double)


def single(value: float) -> float:
    """A double rounded to `f32`."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def shortest(value: float, type_: Scalar) -> str:
    """The fewest digits that read back as `value` in its type, spelled as Python's `repr`."""
    if type_.bits == 64 or not math.isfinite(value):
        return repr(value)
    for digits in range(9):
        mantissa, exponent = f"{abs(value):.{digits}e}".replace(".", "").split("e")
        # Above a power of two the floats are twice as far apart as below it, so the next decimal
        # up may read back when the nearest one does not.
        for significand in (int(mantissa), int(mantissa) + 1):
            candidate = Decimal(f"{significand}e{int(exponent) - digits}")
            if nearest(candidate, type_) == abs(value):
                return repr(math.copysign(float(candidate), value))
    raise ValueError(f"{value!r} is not an f32")
