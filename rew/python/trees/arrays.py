"""NumPy arrays of REW's scalars: the user's, converted without loss, and views of a tree's memory."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from rew.lang.types import Scalar
from rew.python.errors import DoesNotFit, WrongType, WrongValue
from rew.python.trees.values import to_scalar

NDArray: TypeAlias = npt.NDArray[Any]


@functools.cache
def dtype_of(scalar: Scalar) -> np.dtype[Any]:
    letter = {"signed": "i", "unsigned": "u", "ptr": "u", "float": "f", "bool": "b"}[scalar.kind]
    return np.dtype(f"{letter}{scalar.bits // 8}")


def address_of(array: NDArray) -> int:
    return int(array.__array_interface__["data"][0])


def as_array(value: object, what: str) -> NDArray:
    try:
        return np.asarray(value)
    except ValueError:
        raise WrongValue(f"{what} has rows of different lengths") from None


def converted(scalar: Scalar, value: object, what: str, dimensions: tuple[int, ...]) -> NDArray:
    """`value` as a contiguous array of `scalar`; itself, if it is one. No integer is ever cut or wrapped."""
    dtype = dtype_of(scalar)
    array = as_array(value, what)
    if array.ndim == 0 and 0 in dimensions:
        return np.array(to_scalar(scalar, value if array.dtype == object else array.item(), what), dtype)
    if array.ndim not in dimensions:
        expected = " or ".join(f"{count}-D" for count in dimensions if count)
        error = WrongValue if array.ndim else WrongType
        raise error(f"{what} must be a {expected} array of {scalar}, but its shape is {array.shape}")
    # NumPy makes floats of a list's integers if they fit no one integer type.
    guessed = not isinstance(value, np.ndarray) and array.dtype.kind == "f" and dtype.kind != "f"
    if array.dtype == object or guessed:
        items = [to_scalar(scalar, item, f"an element of {what}") for item in np.array(value, object).flat]
        return np.array(items, dtype).reshape(array.shape)
    if array.dtype != dtype and array.size:
        array = _cast(array, scalar, what)
    return np.array(array, dtype, order="C", copy=True) if _needs_copy(array, dtype) else array


def _needs_copy(array: NDArray, dtype: np.dtype[Any]) -> bool:
    return array.dtype != dtype or not (array.flags.c_contiguous and array.flags.aligned)


def _cast(array: NDArray, scalar: Scalar, what: str) -> NDArray:
    if array.dtype.kind not in ("biuf" if scalar.kind == "float" else "biu"):
        raise WrongType(f"{what} must hold values of type {scalar}, but its dtype is {array.dtype}")
    if scalar.kind != "float":
        greatest = 1 if scalar.kind == "bool" else scalar.greatest
        for extreme in (int(array.min()), int(array.max())):
            if not scalar.least <= extreme <= greatest:
                raise DoesNotFit(f"{what} holds {extreme}, which does not fit in {scalar}")
    try:
        with np.errstate(over="raise", under="ignore"):
            return array.astype(dtype_of(scalar))
    except FloatingPointError:
        raise DoesNotFit(f"{what} holds a number that does not fit in {scalar}") from None


class _Lent:
    """Memory of a tree, which lasts as long as `pin` does."""

    def __init__(self, pin: object, address: int, dtype: np.dtype[Any], length: int, writable: bool) -> None:
        self._pin = pin
        self.__array_interface__ = {
            "version": 3,
            "data": (address, not writable),
            "typestr": dtype.str,
            "shape": (length,),
        }


def view(pin: object, address: int, scalar: Scalar, length: int, *, writable: bool) -> NDArray:
    """An array over a tree's memory. NumPy refuses to make a read-only one writable."""
    if not length:
        return np.empty(0, dtype_of(scalar))
    return np.asarray(_Lent(pin, address, dtype_of(scalar), length, writable))


def detached(array: NDArray) -> NDArray:
    """The array, or a copy if it is a view of some tree, which a rewrite could change under its reader."""
    base: object = array
    while base is not None and not isinstance(base, _Lent):
        base = base.obj if isinstance(base, memoryview) else getattr(base, "base", None)
    return array if base is None else array.copy()
