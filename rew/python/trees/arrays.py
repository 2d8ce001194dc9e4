"""NumPy arrays of REW's scalars, and views of a tree's memory."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from rew.lang.types import Scalar

NDArray: TypeAlias = npt.NDArray[Any]


@functools.cache
def dtype_of(scalar: Scalar) -> np.dtype[Any]:
    letter = {"signed": "i", "unsigned": "u", "ptr": "u", "float": "f", "bool": "b"}[scalar.kind]
    return np.dtype(f"{letter}{scalar.bits // 8}")


def address_of(array: NDArray) -> int:
    return int(array.__array_interface__["data"][0])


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
