"""Runs the C programs that call a module's functions, on every layout."""

import sys

import pytest

from support.modules import PLANAR, PROGRAMS, layout_flags, program, runs, spec_files
from support.programs import STRICT, build, module_files, output_of, require


@pytest.mark.parametrize(("case", "layout"), runs("calls"))
def test_calls(case, layout):
    output_of(program("calls", "calls", layout), case, OMP_NUM_THREADS="3")


@pytest.mark.parametrize(("case", "layout"), runs("allocations"))
def test_failing_each_allocation_in_turn(case, layout, tmp_path):
    output_of(program("allocations", "calls", layout), case, FILE=str(tmp_path / "tree"))


@pytest.mark.parametrize(("case", "layout"), runs("faults"))
def test_the_place_of_a_fault(case, layout):
    output_of(program("faults", "faults", layout), case, OMP_NUM_THREADS="3")


@pytest.mark.parametrize(("case", "layout"), runs("callbacks"))
def test_a_callback_that_uses_the_trees_of_its_call(case, layout):
    output_of(program("callbacks", "callbacks", layout), case)


@pytest.mark.parametrize(("case", "layout"), runs("further"))
def test_a_rewrite_that_returns_further_trees(case, layout):
    output_of(program("further", "further", layout), case)


def test_a_callback_that_throws_gives_up_the_tree_that_it_was_reading():
    require(compiler="g++")
    main = """#include "spec.h"
    int main() {
      spec_tree t;
      spec_tree_init(&t, nullptr), spec_insert(&t, 1);
      try {
        spec_sum_by(&t, [](int64_t key, void *) -> int64_t { throw key; }, nullptr, nullptr);
      } catch (int64_t) {
        puts(rew_status_text(spec_insert(&t, 2)));
      }
    }"""
    files = module_files((PROGRAMS / "callbacks.rew").read_text(), header_only=True) | {"main.cpp": main}
    assert output_of(build(files, ["main.cpp"], compiler="g++")) == "ok\n"


@pytest.mark.skipif(sys.platform != "linux", reason="replaces malloc as ELF allows")
@pytest.mark.parametrize("layout", PLANAR)
def test_a_tree_on_the_callers_buffer_never_allocates(layout, tmp_path):
    own = {name: (PROGRAMS / name).read_text() for name in ("buffer.c", "no_allocation.c", "check.h")}
    flags = *STRICT, "-O0", *layout_flags(layout)
    output_of(build(spec_files("calls", layout) | own, flags=flags), tmp_path / "tree")
