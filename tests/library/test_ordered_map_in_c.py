"""Runs the cases of ordered_map_checks.c under the sanitizers."""

import re
from functools import cache
from pathlib import Path

import pytest

from support.modules import LAYOUTS, PROGRAMS, checked_flags
from support.programs import build, module_files, output_of

CHECKS = Path(__file__).with_name("ordered_map_checks.c").read_text()


@cache
def program(layout):
    files = module_files("use ordered_map", layout=layout)
    files |= {"main.c": CHECKS, "check.h": (PROGRAMS / "check.h").read_text()}
    return build(files, ["main.c"], checked_flags())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", re.findall(r"\bCASE\((\w+)\)", CHECKS))
def test_case(case, layout):
    output_of(program(layout), case)
