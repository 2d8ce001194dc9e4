"""Runs the C programs that share the nodes of counted trees between places, trees, threads and modules."""

import subprocess
import sys
from functools import cache

import pytest

from support.modules import PROGRAMS, cases, program
from support.programs import STRICT, build, module_files, output_of, require

RACES = "-O0", "-g", "-DREW_TINY", "-fsanitize=thread"


@pytest.mark.parametrize("case", cases("sharing"))
def test_sharing(case):
    output_of(program("sharing", "sharing", "counted"), case)


@pytest.mark.parametrize("case", cases("deep"))
def test_deep_terms(case):
    output_of(program("deep", "sharing", "counted", (*STRICT, "-O1")), case)


@pytest.mark.parametrize("case", cases("threads"))
def test_threads(case):
    output_of(program("threads", "sharing", "counted"), case)


@pytest.mark.parametrize("case", cases("threads"))
def test_threads_do_not_race(case):
    require(RACES, "clang")
    checked = program("threads", "sharing", "counted", RACES, "clang")
    output_of(checked, case, OMP_NUM_THREADS="1", TSAN_OPTIONS="ignore_noninstrumented_modules=1")


@cache
def plugin_files():
    spec = (
        "type list = Nil | Cons(int, list)\npush (l : list, x : int) : list = rewrite l { | _ -> Cons(x, l) }"
    )
    own = {name: (PROGRAMS / name).read_text() for name in ("plugin.c", "check.h")}
    return module_files(spec, layout="counted", header_only=True) | own


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    require(compiler="gcc")
    folder = tmp_path_factory.mktemp("plugin")
    for name, text in plugin_files().items():
        (folder / name).write_text(text)
    command = ["gcc", *STRICT, "-DPLUGIN", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "plugin.so"


@pytest.mark.skipif(sys.platform != "linux", reason="expects dlclose to unload")
@pytest.mark.parametrize("case", cases("plugin"))
def test_modules(case, plugin):
    output_of(build(plugin_files(), flags=(*STRICT, "-O0")), case, PLUGIN=str(plugin))
