"""Runs the C programs that call a module's functions, on both layouts."""

import sys

import pytest

from support.modules import LAYOUTS, PROGRAMS, cases, program, spec_files
from support.programs import STRICT, build, output_of


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("calls"))
def test_calls(case, layout):
    output_of(program("calls", "calls", layout), case, OMP_NUM_THREADS="3")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("allocations"))
def test_failing_each_allocation_in_turn(case, layout, tmp_path):
    output_of(program("allocations", "calls", layout), case, FILE=str(tmp_path / "tree"))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("faults"))
def test_the_place_of_a_fault(case, layout):
    output_of(program("faults", "faults", layout), case, OMP_NUM_THREADS="3")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("callbacks"))
def test_a_callback_that_uses_the_trees_of_its_call(case, layout):
    output_of(program("callbacks", "callbacks", layout), case)


@pytest.mark.skipif(sys.platform != "linux", reason="replaces malloc as ELF allows")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tree_on_the_callers_buffer_never_allocates(layout, tmp_path):
    own = {name: (PROGRAMS / name).read_text() for name in ("buffer.c", "no_allocation.c", "check.h")}
    flags = *STRICT, "-O0", f"-DLINKED={int(layout == 'linked')}"
    output_of(build(spec_files("calls", layout) | own, flags=flags), tmp_path / "tree")
