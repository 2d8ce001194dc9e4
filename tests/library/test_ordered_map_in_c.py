"""Runs the cases of ordered_map_checks.c and btree_checks.c under the sanitizers."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from support.modules import LAYOUTS, ON_CHECKED_RUNTIME, PROGRAMS, checked_runtime
from support.programs import build, files_of, module_of, output_of

CHECKS = {name: Path(__file__).with_name(f"{name}_checks.c").read_text() for name in ("ordered_map", "btree")}


def cases(module):
    return re.findall(r"\bCASE\((\w+)\)", CHECKS[module])


@cache
def program(module, replaced="", layout="bfs"):
    files = files_of(replace(module_of(f"use {module} {replaced}", layout=layout), external_runtime=True))
    files["spec.c"] += ON_CHECKED_RUNTIME
    files |= {"main.c": CHECKS[module], "check.h": (PROGRAMS / "check.h").read_text()}
    return build(files, ["main.c"], checked_runtime())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("ordered_map"))
@pytest.mark.slow
def test_ordered_map(case, layout):
    output_of(program("ordered_map", layout=layout), case)


@pytest.mark.parametrize("case", cases("btree"))
@pytest.mark.slow
def test_btree(case):
    output_of(program("btree", "with key = str"), case)
