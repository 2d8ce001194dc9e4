"""The functions of Python, `math` and NumPy that compiled code may call, known by identity."""

from __future__ import annotations

import bisect
import builtins
import math
from collections.abc import Mapping

import numpy

from rew.lang.program import Operator

CALLABLE = (
    "compiled code calls functions marked @rew.function, @rew.rewrite, @rew.normalize or @rew.extern, casts, "
    "Python's own functions of numbers and sequences, and most functions of numbers in `math` and NumPy"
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

TO_FLOAT = (*UNARY, *BINARY, "fma", "degrees", "radians")
TO_BOOL = ("isnan", "isinf", "isfinite")
TO_INT = ("math.floor", "math.ceil", "math.trunc", "builtins.round")
TO_SAME = ("abs", "numpy.minimum", "numpy.maximum", "numpy.clip", "numpy.sign", "numpy.square")
_OF_PYTHON = [
    "range",
    "enumerate",
    "zip",
    "reversed",
    "len",
    "list",
    "tuple",
    "bytes",
    "sorted",
    "sum",
    "min",
    "max",
    "any",
    "all",
    "pow",
    "ord",
]
_SYNONYMS = {
    "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "power": "pow",
    "numpy.round": "numpy.rint",
}  # fmt: skip


def _names() -> dict[int, str]:
    """A name with a module means that module's function alone, and one without means any that has it."""
    modules = {"builtins": builtins, "math": math, "numpy": numpy}
    names = {id(getattr(builtins, name)): name for name in _OF_PYTHON}
    names[id(bisect.bisect_left)] = "bisect_left"
    for spelled in (*TO_FLOAT, *TO_BOOL, *TO_INT, *TO_SAME, *_SYNONYMS):
        home, _, name = spelled.rpartition(".")
        for module in [modules[home]] if home else modules.values():
            if hasattr(module, name):
                names[id(getattr(module, name))] = _SYNONYMS.get(spelled, spelled)
    return names


_NAMES = _names()


def known_name(callee: object) -> str | None:
    return _NAMES.get(id(callee))
