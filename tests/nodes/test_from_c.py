"""Nodes through a module's header."""

import pytest

from support.modules import cases, program, runs
from support.programs import STRICT, output_of, require


@pytest.mark.parametrize(("case", "layout"), [run for run in runs("nodes") if run[1] != "linked"])
def test_calls(case, layout):
    output_of(program("nodes", "nodes", layout), case)


@pytest.mark.slow
def test_as_cpp():
    require(compiler="clang++")
    flags = "-x", "c++", "-std=c++11", "-Wno-deprecated", "-Wno-missing-field-initializers"
    built = program("nodes", "nodes", "linked", (*STRICT[1:], *flags), "clang++")
    for case in cases("nodes"):
        output_of(built, case)
