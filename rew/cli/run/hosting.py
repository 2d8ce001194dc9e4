"""Building the host program of `rewc run`. Only a cache miss comes here."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from rew.cli.console import progress
from rew.cli.run.externs import defined_externs, extern_table, interface_of
from rew.cli.run.session import INTERFACE, PROGRAM
from rew.compiler import check_attributes, compile_program
from rew.lang.program import Program
from rew.native.cache import Built
from rew.native.toolchain import Toolchain


def build_host(program: Program, toolchain: Toolchain, linked: Sequence[Path], folder: Path) -> Built:
    """Functions that need an extern which nothing defines are left out, so that the others still run."""
    defined = defined_externs(program, toolchain, linked, folder)
    interface = interface_of(program, defined)
    usable = {name: f for name, f in program.functions.items() if not interface.functions[name].missing}
    with progress("turning the spec into C"):
        if len(usable) < len(program.functions):
            check_attributes(program)
        module = compile_program(replace(program, functions=usable), name="spec")
    texts = {
        "spec.h": module.header,
        "spec.c": module.source,
        "externs.c": extern_table(defined),
        **{
            name: files("rew.cli.run").joinpath(name).read_text("utf-8")
            for name in ("host.c", "host_values.h")
        },
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    with progress("compiling the C"):
        notices = toolchain.build(
            "program", [folder / "host.c", folder / "externs.c", *linked], folder / PROGRAM
        )
    for name in texts:
        (folder / name).unlink()
    (folder / INTERFACE).write_bytes(pickle.dumps(interface))
    return Built([header for file in linked for header in toolchain.included(file)], notices)
