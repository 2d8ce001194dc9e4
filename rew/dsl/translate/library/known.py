"""The functions of Python, `math` and NumPy that compiled code may call, known by identity."""

from __future__ import annotations

import ast
import bisect
import builtins
import math
from collections.abc import Mapping

import numpy

from rew.dsl.scalars import FixedWidth
from rew.dsl.translate.types.annotations import scalar_name
from rew.lang.program import Operator

CALLABLE = (
    "compiled code calls functions marked @rew.function, @rew.rewrite, @rew.normalize or @rew.extern, casts, "
    "Python's own functions of numbers and sequences, and most functions of scalars in `math` and NumPy"
)

# Functions from floats to a float that are one operator, by the number of their arguments.
UNARY: Mapping[str, Operator] = {
    "sqrt": "sqrt", "cbrt": "cbrt", "exp": "exp", "exp2": "exp2", "expm1": "expm1", "erf": "erf",
    "log": "log", "log2": "log2", "log10": "log10", "log1p": "log1p", "fabs": "abs",
    "sin": "sin", "cos": "cos", "tan": "tan", "asin": "asin", "acos": "acos", "atan": "atan",
    "sinh": "sinh", "cosh": "cosh", "tanh": "tanh",
    "numpy.floor": "floor", "numpy.ceil": "ceil", "numpy.rint": "rint",
}  # fmt: skip
BINARY: Mapping[str, Operator] = {
    "atan2": "atan2", "hypot": "hypot", "copysign": "copysign", "math.fmod": "mod", "math.pow": "pow",
}  # fmt: skip

TO_FLOAT = (*UNARY, *BINARY, "fma", "degrees", "radians", "numpy.trunc")
TO_BOOL = ("isnan", "isinf", "isfinite")
TO_INT = ("math.floor", "math.ceil", "math.trunc", "builtins.round")
TO_SAME = (
    "abs", "numpy.minimum", "numpy.maximum", "numpy.fmin", "numpy.fmax", "numpy.clip", "numpy.sign",
    "numpy.square",
)  # fmt: skip
NEW_ARRAYS = ("array", "zeros", "ones", "empty", "full", "zeros_like", "ones_like", "empty_like")
_OTHERS = {
    builtins: (
        "range", "enumerate", "zip", "reversed", "len", "list", "tuple", "bytes", "str", "sorted", "sum",
        "min", "max", "any", "all", "next", "pow", "divmod", "ord", "chr",
    ),
    bisect: ("bisect_left", "bisect_right"),
    math: ("prod", "gcd", "isqrt", "isclose"),
    numpy: NEW_ARRAYS,
}  # fmt: skip
_SYNONYMS = {
    "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "power": "pow",
    "numpy.round": "numpy.rint", "deg2rad": "radians", "rad2deg": "degrees",
}  # fmt: skip


def _names() -> dict[int, str]:
    """A name with a module means that module's function alone, and one without means any that has it."""
    modules = {"builtins": builtins, "math": math, "numpy": numpy}
    names = {id(getattr(module, name)): name for module, own in _OTHERS.items() for name in own}
    for spelled in (*TO_FLOAT, *TO_BOOL, *TO_INT, *TO_SAME, *_SYNONYMS):
        home, _, name = spelled.rpartition(".")
        for module in [modules[home]] if home else modules.values():
            if hasattr(module, name):
                names[id(getattr(module, name))] = _SYNONYMS.get(spelled, spelled)
    return names


_NAMES = _names()


def known_name(callee: object) -> str | None:
    return _NAMES.get(id(callee))


def array_parts(call: ast.Call, name: str) -> tuple[ast.expr, ast.expr | None, ast.expr | None] | None:
    """Of a call that makes a NumPy array: what it is made from, what it is filled with, and its `dtype`."""
    names = ["fill_value", "dtype"] if name == "full" else ["dtype"]
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    given |= zip(names, call.args[1:], strict=False)
    is_whole = len(given) == len(call.args) + len(call.keywords) - 1 and {*names[:-1]} <= {*given} <= {*names}
    return (call.args[0], given.get("fill_value"), given.get("dtype")) if is_whole else None


def dtype_name(dtype: object) -> str | None:
    """`rew.i32` and its kin are no dtypes to NumPy."""
    return None if getattr(dtype, "__module__", None) == FixedWidth.__module__ else scalar_name(dtype)
