"""A checked program to the files of a cache entry: its library, and the interface that describes it.

This module imports the compiler, so it is imported only on a miss.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rew.compiler import compile_program
from rew.emit.api import externs
from rew.emit.c.declarations import as_text
from rew.lang.limits import with_deep_stack
from rew.lang.program import Program
from rew.lang.source import Source
from rew.native.describe import interface_of
from rew.native.interface import INTERFACE_FILE, LIBRARY_FILE
from rew.python.extension.native import compile_library, compiled_extension, extension, runtime


def build(
    program: Program,
    name: str,
    file_name: Callable[[Source], str],
    folder: Path,
    *,
    small: bool = False,
    tuned: bool = True,
) -> tuple[str, ...]:
    """Fill `folder`, and return the C compiler's notices. A `small` build gives up speed to be done
    sooner."""
    source = folder / "spec.c"
    with ThreadPoolExecutor(1) as beside:
        shared = beside.submit(runtime, tuned)
        # The very first load needs this too. A failure shows when it is next asked for.
        beside.submit(extension) if tuned else beside.submit(compiled_extension, tuned)
        module = compile_program(program, name="spec", small=small, file_name=file_name)
        interface = with_deep_stack(interface_of, program, name)
        (folder / INTERFACE_FILE).write_bytes(with_deep_stack(pickle.dumps, interface))
        adapters = as_text(externs.bound(module.adapters, interface.arrows))
        source.write_text(adapters + module.hosted, encoding="utf-8")
        notices = compile_library(shared.result(), "module.c", folder / LIBRARY_FILE, *["-O0"] * small)
    source.unlink()
    return notices
