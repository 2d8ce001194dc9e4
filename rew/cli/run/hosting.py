"""Building the host program of `rewc run`. Only a cache miss comes here."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from rew.cli.console import progress
from rew.cli.run.externs import defined_externs, linkage_of
from rew.cli.run.session import PROGRAM, Linkage
from rew.cli.run.ticks import Ticks
from rew.compiler import check_costs, compile_program
from rew.emit.api import externs
from rew.emit.c.declarations import as_text
from rew.lang.limits import with_deep_stack
from rew.lang.program import Constant, Function, Program, Variable, ordinary
from rew.lang.types import BOOL
from rew.native.cache import Built
from rew.native.describe import interface_of
from rew.native.interface import INTERFACE_FILE, Interface, Machine
from rew.native.runtime import compiled_runtime
from rew.native.toolchain import Toolchain
from rew.paths.core.naming import definition_name

_OPENING = """#define REW_INTERLEAVES false
extern struct rew_tree rew_host_origin;
#define REW_HOST_ORIGIN (&rew_host_origin)
#include "rew_runtime.h"
"""


def build_host(program: Program, toolchain: Toolchain, linked: Sequence[Path], folder: Path) -> Built:
    source = folder / "spec.c"
    with ThreadPoolExecutor(1) as beside:
        runtime = beside.submit(compiled_runtime, Path(__file__).with_name("host.c"), "program", toolchain)
        linkage = linkage_of(program, defined_externs(program, toolchain, linked, folder))
        interface = with_deep_stack(interface_of, program, "spec")
        with progress("turning the spec into C"):
            source.write_bytes(_source(program, interface, linkage).encode())
        with progress("compiling the C"):
            notices = runtime.result().build([source, *linked], folder / PROGRAM)
    source.unlink()
    (folder / INTERFACE_FILE).write_bytes(with_deep_stack(pickle.dumps, (interface, linkage)))
    return Built([header for file in linked for header in toolchain.included(file)], notices)


def _source(program: Program, interface: Interface, linkage: Linkage) -> str:
    """Functions that need an extern which nothing defines are left out, so that the others still run."""
    if linkage.missing:
        check_costs(program)
    usable = {
        name: f for name, f in program.functions.items() if definition_name(name) not in linkage.missing
    }
    usable |= {f.name: f for machine in interface.machines.values() for f in lenders(machine)}
    defined = {name: program.externs[name] for name in linkage.defined}
    module = compile_program(
        replace(program, functions=usable, externs=defined), name="spec", file_name=attrgetter("name")
    )
    table = as_text([externs.table(module.adapters.values())])
    return _OPENING + module.externs + module.hosted + table


def lenders(machine: Machine) -> Iterator[Function]:
    """Functions that are never called, and whose parameters give the host room for a node's terms (see
    ticks.h)."""
    for ticks in Ticks(machine, streamed=False), Ticks(machine, streamed=True):
        parameters = tuple(Variable(p.name, p.type) for p in (*ticks.signature.parameters, *machine.outputs))
        body = Constant(BOOL, machine.step.span, True)
        yield ordinary(ticks.name, parameters, body, body.span)
