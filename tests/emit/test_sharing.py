"""Runs the C programs that share the nodes of counted trees between places, trees, threads and modules."""

import subprocess
import sys

import pytest

from support.modules import PROGRAMS, cases, program
from support.programs import STRICT, build, module_files, output_of, require

RACES = "-O0", "-g", "-DREW_TINY", "-fsanitize=thread"


@pytest.mark.parametrize("case", cases("sharing"))
def test_sharing(case):
    output_of(program("sharing", "sharing", "counted"), case)


@pytest.mark.parametrize("case", cases("deep"))
@pytest.mark.slow
def test_deep_terms(case):
    output_of(program("deep", "sharing", "counted", (*STRICT, "-O1")), case)


@pytest.mark.parametrize("case", cases("threads"))
def test_threads(case):
    output_of(program("threads", "sharing", "counted"), case)


@pytest.mark.parametrize("case", cases("threads"))
@pytest.mark.slow
def test_threads_do_not_race(case):
    require(RACES, "clang")
    checked = program("threads", "sharing", "counted", RACES, "clang")
    output_of(checked, case, OMP_NUM_THREADS="1", TSAN_OPTIONS="ignore_noninstrumented_modules=1")


@pytest.mark.skipif(sys.platform != "linux", reason="expects dlclose to unload")
@pytest.mark.parametrize("case", cases("plugin"))
def test_modules(case, tmp_path):
    require(compiler="gcc")
    spec = "type list = Nil | Cons(int, list)\n"
    spec += "push (l : list, x : int) : list = rewrite l { | _ -> Cons(x, l) }\n"
    spec += "reset (l : list) : list = rewrite l { | _ -> Cons(7, Nil) }" * ("constant" in case)
    files = module_files(spec, layout="counted", header_only=True)
    files |= {name: (PROGRAMS / name).read_text() for name in ("plugin.c", "check.h")}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    flags = "-DPLUGIN", *["-DCONSTANT"] * ("constant" in case), "-shared", "-fPIC"
    subprocess.run(["gcc", *STRICT, *flags, "plugin.c", "-o", "plugin.so", "-lm"], cwd=tmp_path, check=True)
    output_of(build(files, flags=(*STRICT, "-O0")), case, PLUGIN=str(tmp_path / "plugin.so"))
