"""The code of an extern or of a function parameter: a Python callable, or a C function.

A C function from ctypes, cffi or Numba is called directly, without the GIL, so its declared signature is
held against the spec's first. A thunk is one that ctypes or cffi made of a Python function.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

from rew.lang.types import Arrow, Scalar
from rew.python.errors import WrongType, WrongValue, wrong_type

_NEEDS_GIL = 4  # ctypes' FUNCFLAG_PYTHONAPI
_CTYPES_KINDS = {"bhilq": "signed", "BHILQ": "unsigned", "fd": "float", "?": "bool", "P": "ptr"}


def outside_function(arrow: Arrow, function: Any, what: str) -> object:
    """The callable, or the address of a C function that the caller keeps alive. A thunk's is in a tuple."""
    native = function if isinstance(function, ctypes._CFuncPtr) else getattr(function, "ctypes", None)  # type: ignore[attr-defined]
    if isinstance(native, ctypes._CFuncPtr) and not native._flags_ & _NEEDS_GIL:  # type: ignore[attr-defined]
        if native.argtypes is not None:  # A library's function has none until the user declares them.
            _check(arrow, [_of_ctypes(type_) for type_ in (*native.argtypes, native.restype)], what)
        address = _not_null(ctypes.cast(native, ctypes.c_void_p).value, what)
        kept = native._objects.values() if isinstance(native._objects, dict) else ()
        is_thunk = any(type(item).__name__ == "CThunkObject" for item in kept)
        return (address,) if is_thunk else address
    if (backend := sys.modules.get("_cffi_backend")) and isinstance(function, backend.FFI.CData):
        ffi = backend.FFI()
        declared = ffi.typeof(function)
        if declared.kind != "function" or declared.ellipsis:
            raise wrong_type(what, f"a function {arrow}", function)
        _check(arrow, [_of_cffi(ffi, type_) for type_ in (*declared.args, declared.result)], what)
        address = _not_null(int(ffi.cast("uintptr_t", function)), what)
        is_thunk = type(function).__name__ == "__CDataOwnGC"
        return (address,) if is_thunk else address
    if not callable(function):
        raise wrong_type(what, f"a function {arrow}", function)
    return function


def _not_null(address: int | None, what: str) -> int:
    if not address:
        raise WrongValue(f"{what} is a null pointer")
    return address


def _of_ctypes(type_: Any) -> tuple[str, int] | None:
    code = getattr(type_, "_type_", None)
    if isinstance(code, type):
        return "ptr", 64
    kinds = [kind for codes, kind in _CTYPES_KINDS.items() if code and code in codes]
    return (kinds[0], 8 * ctypes.sizeof(type_)) if kinds else None


def _of_cffi(ffi: Any, type_: Any) -> tuple[str, int] | None:
    if type_.kind != "primitive":
        return ("ptr", 64) if type_.kind == "pointer" else None
    kind = {"float": "float", "double": "float", "_Bool": "bool"}.get(type_.cname)
    if kind is None and "Complex" not in type_.cname and "double" not in type_.cname:
        kind = "signed" if int(ffi.cast(type_, -1)) < 0 else "unsigned"
    return (kind, 8 * ffi.sizeof(type_)) if kind else None


def _check(arrow: Arrow, declared: Sequence[tuple[str, int] | None], what: str) -> None:
    wanted: list[Scalar] = [*arrow.parameters, arrow.result]
    if list(declared) != [(scalar.kind, scalar.bits) for scalar in wanted]:
        raise WrongType(f"{what} is a C function whose declared signature is not {arrow}")
