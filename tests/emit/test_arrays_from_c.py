"""Arrays through a module's header: as arguments, as results, in nodes and in handles of their own."""

import pytest

from support.modules import cases, program, runs
from support.programs import STRICT, output_of, require


@pytest.mark.parametrize("case", cases("array_calls"))
def test_calls(case):
    output_of(program("array_calls", "array_calls", "bfs"), case, OMP_NUM_THREADS="3")


@pytest.mark.parametrize(("case", "layout"), runs("array_fields"))
def test_accessors_and_handles(case, layout):
    output_of(program("array_fields", "array_fields", layout), case)


@pytest.mark.parametrize(
    ("name", "compiler", "language"),
    [
        ("array_calls", "clang++", ("-x", "c++", "-std=c++11", "-Wno-deprecated")),
        ("array_fields", "clang", ("-std=c11",)),
    ],
)
@pytest.mark.slow
def test_clang_and_cpp_with_the_usual_thresholds(name, compiler, language):
    require(compiler=compiler)
    built = program(name, name, "linked", (*STRICT[1:], *language), compiler)
    for case in cases(name):
        output_of(built, case, OMP_NUM_THREADS="1")  # The nodes that workers keep at hand would seem lost.
