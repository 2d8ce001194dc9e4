"""examples/store builds with make, and examples/cmake with CMake, and both work."""

import os
import shutil
import subprocess
import sysconfig
import time

import pytest

from support.command import ROOT, environment
from support.programs import STRICT, output_of, works


def built(example, folder, *commands):
    copy = folder / "with space"
    shutil.copytree(ROOT / "examples" / example, copy, ignore=shutil.ignore_patterns("build", "store"))
    return run_in(copy, *commands)


def run_in(copy, *commands):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    variables = environment(PATH=path, CFLAGS=" ".join(STRICT))
    for command in commands:
        done = subprocess.run(command, cwd=copy, env=variables, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
    return copy


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    if not shutil.which("make"):
        pytest.skip("needs make")
    make = ["make"] if works(("-fopenmp",)) else ["make", "OPENMP="]
    return built("store", tmp_path_factory.mktemp("store"), make) / "store"


def refusal(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stdout
    return done.returncode, done.stderr


def test_the_store_keeps_its_entries_between_runs(store, tmp_path):
    file = tmp_path / "prices"
    assert output_of(store, file, "list") == ""
    output_of(store, file, "put", 30, 1.5, -4, 2, 11, 0.1, 12, 7)
    output_of(store, file, "put", 30, 9.25)
    output_of(store, file, "delete", 12)
    assert output_of(store, file, "get", 30) == "9.25\n"
    assert refusal(store, file, "get", "12") == (1, "")
    assert output_of(store, file, "list") == "-4 2\n11 0.1\n30 9.25\n"
    assert output_of(store, file, "list", -4, 29) == "-4 2\n11 0.1\n"


def test_the_store_loses_nothing_to_bad_input(store, tmp_path):
    file, notes = tmp_path / "prices", tmp_path / "notes"
    output_of(store, file, "put", 1, 1)
    assert refusal(store, file, "put", "2", "2", "x", "3") == (2, "store: `x` is not a 64-bit integer\n")
    assert refusal(store, file, "put", "2")[1].startswith("usage:")
    assert output_of(store, file, "list") == "1 1\n"
    notes.write_text("not a store")
    assert refusal(store, notes, "put", "1", "1")[1].startswith("store: bad-input: ")
    assert notes.read_text() == "not a store"


def edit(file, text):
    """The file is then newer than all that has been built, however coarse the clock."""
    file.write_text(text)
    os.utime(file, ns=(time.time_ns(),) * 2)


def test_the_store_is_built_again_when_a_used_module_changes(store):
    (store.parent / "extra.rew").write_text("extra : int = 1\n")
    edit(store.parent / "store.rew", (store.parent / "store.rew").read_text() + "use extra\n")
    run_in(store.parent, ["make", "build/store.c"])
    edit(store.parent / "extra.rew", "renamed : int = 1\n")
    run_in(store.parent, ["make", "build/store.c"])
    assert "store_renamed" in (store.parent / "build" / "store.h").read_text()


@pytest.mark.parametrize(("generator", "tool"), [("Unix Makefiles", "make"), ("Ninja", "ninja")])
def test_the_cmake_example_counts_and_follows_a_used_module(tmp_path, generator, tool):
    if not all(map(shutil.which, ["cmake", tool, "c++"])):
        pytest.skip(f"needs CMake, {tool} and C++")
    build = ["cmake", "--build", "build"]
    folder = built("cmake", tmp_path, ["cmake", "-B", "build", "-G", generator], build)
    assert output_of(folder / "build" / "histogram", 3, -1, 3, 2, 3) == "-1: 1\n2: 1\n3: 3\n"
    edit(folder / "counts.rew", "use step\n" + (folder / "counts.rew").read_text().replace("+ 1", "+ step"))
    for step in (10, 100):
        edit(folder / "step.rew", f"step : u32 = {step}\n")
        run_in(folder, build)
        assert output_of(folder / "build" / "histogram", 3, 3) == f"3: {2 * step}\n"
