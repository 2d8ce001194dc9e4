"""The text that a piece of code was compiled from, wherever Python or IPython keeps it."""

from __future__ import annotations

import inspect
import linecache
from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import CellType, CodeType, FunctionType


def source_lines(code: CodeType, module: dict[str, object]) -> Sequence[str]:
    """All lines of the file, the cell or the input at a prompt. There are none if it was not kept."""
    linecache.checkcache(code.co_filename)
    if lines := linecache.getlines(code.co_filename, module):
        return lines
    # A recent Python keeps its prompt's input by code, and `inspect` looks there only for a function.
    function = FunctionType(code, module, closure=tuple(CellType() for _ in code.co_freevars))
    with suppress(OSError):
        return inspect.findsource(function)[0]
    return _cell_under_magic(code)


def _cell_under_magic(code: CodeType) -> Sequence[str]:
    """IPython does not keep a cell that `%%time` or its kin compile, but has it at hand while they run."""
    is_running = False
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_filename == code.co_filename:
            is_running = any(inner is code for inner in _within(frame.f_code))
        elif frame.f_code.co_qualname == "InteractiveShell.run_cell_magic" and is_running:
            shell, cell = frame.f_locals["self"], frame.f_locals["cell"]
            return [f"{line}\n" for line in shell.transform_cell(cell).split("\n")]
    return ()


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)
