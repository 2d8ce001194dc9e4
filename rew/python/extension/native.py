"""The extension: the C in `c/`, compiled on first use and kept in the cache, or taken from a package.

It keeps the trees of all specs, and makes the calls. ctypes only opens libraries; no call of a user's
goes through it.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple, NewType, NoReturn, Protocol, TypeAlias

from rew.lang.errors import FAULTS, BadInput
from rew.lang.types import SCALARS
from rew.native import cache
from rew.native.runtime import Runtime, compiled_runtime
from rew.native.toolchain import BuildError, find_toolchain
from rew.python.errors import FileError, WrongType, fault_of

Number: TypeAlias = bool | int | float
Handle = NewType("Handle", object)
NativeType = NewType("NativeType", object)
Binding = NewType("Binding", object)

# The `rew_kind` of each scalar.
KINDS = {scalar: kind for kind, scalar in enumerate(SCALARS.values())}

EXTENSION_FILE = "extension.so"

_SOURCES = Path(__file__).with_name("c")


class Role(IntEnum):
    """What a leaf of a call is: `role` in c/calls/calls.h."""

    SCALAR = 0
    ARRAY = 1
    FUNCTION = 2
    MADE_RECORD = 3
    MADE_VECTOR = 4
    MADE_TEXT = 5
    READ_TREE = 6
    WRITTEN_TREE = 7


class ArrayLayout(NamedTuple):
    """An array of plain elements among the leaves of a call."""

    least: int  # elements
    most: int
    dimensions: int  # of a buffer of scalars that a direct call can take for it, or -1
    width: int  # its second dimension, or -1 for any
    bytes: int  # of its record
    first: int  # the offset of the elements there
    dtype: object  # of an element


class Extension(Protocol):
    """The extension's functions, each described where it is defined. A `module` is an address."""

    def scalar(self, kind: int, value: object, /) -> Number: ...
    def tree_type(self, module: int, name: str, fingerprint: int, storage: int, /) -> NativeType: ...
    def twin(self, type_: NativeType, numbers: int, /) -> NativeType: ...

    def new(self, type_: NativeType, limit: int, step_limit: int, memory_limit: int = 0, /) -> Handle: ...
    def copy(self, to: Handle, source: Handle, /) -> None: ...
    def equal(self, a: Handle, b: Handle, /) -> bool: ...
    def measure(self, tree: Handle, /) -> tuple[int, int]: ...
    def state(self, tree: Handle, /) -> tuple[bool, bool, int, int]: ...
    def nbytes(self, tree: Handle, /) -> int: ...
    def adjust(self, tree: Handle, partial: int, step_limit: int, /) -> None: ...
    def memory_limit(self, tree: Handle, /) -> tuple[int, int]: ...
    def limit_memory(self, tree: Handle, memory_limit: int, /) -> None: ...
    def reserve(self, tree: Handle, layers: int, nodes: int, /) -> None: ...
    def shrink(self, tree: Handle, /) -> None: ...
    def lend(self, tree: Handle, /) -> tuple[object, int, int, int]: ...

    def text(self, tree: Handle, enough: int, /) -> bytes: ...
    def parse(self, tree: Handle, text: bytes, /) -> None: ...
    def encode(self, tree: Handle, /) -> bytes: ...
    def decode(self, tree: Handle, data: bytes, /) -> None: ...
    def save(self, tree: Handle, path: bytes, /) -> None: ...
    def load(self, tree: Handle, path: bytes, /) -> None: ...
    def to_table(self, tree: Handle, allocate: Callable[[int], int], /) -> None: ...
    def from_table(self, tree: Handle, rows: int, addresses: int, root: int, /) -> None: ...

    def unfold(self, tree: Handle, twin: Handle, /) -> None: ...
    def from_value(self, tree: Handle, form: int, value: object, rows: object, way: list[Any], /) -> None: ...
    def to_value(self, tree: Handle, form: int, unfolds: bool, rows: object, /) -> Any: ...
    def fields(
        self,
        tree: Handle,
        form: int,
        choose: Callable[[int], tuple[int, int]],
        window: Callable[[Any, Handle], object],
        longest: int,
        /,
    ) -> tuple[Any, ...]: ...

    def bind_extern(self, module: int, index: int, function: object, /) -> None: ...
    def binding(
        self, module: int, name: str, leaves: tuple[object, ...], results: bytes, serial: bool, /
    ) -> Binding: ...
    def direct(
        self,
        binding: Binding,
        names: tuple[str, ...],
        general: Callable[..., object],
        shape: Callable[..., object] | None,
        /,
    ) -> Callable[..., object]: ...
    def call(self, binding: Binding, leaves: tuple[object, ...], /) -> tuple[Any, ...]: ...
    def take_rows(self, tree: Handle, dtype: object, /) -> tuple[Any, ...]: ...
    def batch(
        self,
        binding: Binding,
        leaves: tuple[object, ...],
        results: tuple[int, ...],
        count: int,
        trees: tuple[Handle, ...],
        statuses: int,
        /,
    ) -> tuple[Any, ...]: ...


@dataclass(frozen=True, slots=True)
class _Opened:
    extension: Extension
    services: int


# A process has one extension, since all its trees and modules must agree on claims and pins. Threads that
# race to open it each append theirs, and all use the first.
_opened: list[_Opened] = []


def extension(ready: Path | None = None) -> Extension:
    """A package has one `ready`, which serves all modules if it comes first."""
    if not _opened:
        _opened.append(_open_extension(ready or compiled_extension()))
    return _opened[0].extension


def open_module(path: Path) -> int:
    """Load a spec's library for good, and give the address of its services."""
    extension()
    start = _open(path).rew_python_module
    start.argtypes, start.restype = [ctypes.c_void_p], ctypes.c_void_p
    return int(start(_opened[0].services))


def runtime(tuned: bool = True) -> Runtime:
    """What is `tuned` to this processor may not run on another."""
    return compiled_runtime(_SOURCES / "runtime.c", "library", find_toolchain(), native=tuned)


def compile_library(shared: Runtime, source: str, output: Path, *more: str) -> tuple[str, ...]:
    """Compile one of the files in `c/`, which may include files that lie beside `output`."""
    flags = ["-iquote", str(output.parent), *more]
    if sys.platform == "darwin":
        flags += ["-undefined", "dynamic_lookup"]
    return shared.build([_SOURCES / source], output, flags)


def _open(path: Path) -> ctypes.PyDLL:
    try:
        return ctypes.PyDLL(str(path))
    except OSError as error:
        raise BuildError(
            "a compiled library cannot be loaded; check CFLAGS and REW_CACHE_DIR", str(error)
        ) from None


def compiled_extension(tuned: bool = True) -> Path:
    def build(folder: Path) -> cache.Built:
        compile_library(runtime(tuned), "extension.c", folder / EXTENSION_FILE)
        return cache.Built()

    key = ["python extension", str(tuned), *find_toolchain().identity()]
    return cache.cached(key, build).folder / EXTENSION_FILE


def _open_extension(path: Path) -> _Opened:
    library = _open(path)
    start = library.rew_python_extension
    start.argtypes, start.restype = [ctypes.py_object] * 2, ctypes.py_object
    return _Opened(
        start(_raise, WrongType), ctypes.addressof(ctypes.c_char.in_dll(library, "rew_python_services"))
    )


def _raise(
    status: str,
    details: bytes,
    number: int,
    file: bytes | None,
    function: str | None,
    line: int,
    column: int,
    index: int,
) -> NoReturn:
    message = details.decode(errors="replace")
    if status not in FAULTS:
        raise FileError.numbered(number, message)
    if line and not file:
        message = f"line {line}, column {column}: {message}"
    fault = fault_of(FAULTS.get(status, BadInput), message, file, function, line, column)
    raise fault._at(index) if index >= 0 else fault
