"""examples/store builds with make, and examples/cmake with CMake, and both work."""

import os
import shutil
import subprocess
import sysconfig
import time

import pytest

from support.command import ROOT, environment
from support.programs import STRICT, output_of, works

pytestmark = pytest.mark.slow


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


SEVERAL = """cmake_minimum_required(VERSION 3.20)
project(several C)
set(CMAKE_C_VISIBILITY_PRESET hidden)
find_package(REW REQUIRED)
%s
add_executable(main main.c)
target_link_libraries(main PRIVATE both)
"""
SEVERAL_FILES = {
    "modules/base.rew": "base : int = 10\n",
    "specs/one.rew": "use base\nextern twice : int -> int\nfirst (x : int) : int = twice(x) + base\n",
    "two.py": "import rew\n\n@rew.function\ndef second(x: int) -> int:\n    return 100 // x\n",
    "twice.c": "#include <stdint.h>\nint64_t twice(int64_t x) { return 2 * x; }\n",
    "main.c": """#include "one.h"
#include "two.h"
int main(void) {
  int64_t a, b;
  if (one_first(3, &a) || two_second(5, &b) || two_second(0, NULL) != REW_DIVIDE_BY_ZERO) return 1;
  return printf("%d %d\\n", (int)a, (int)b) < 0;
}
""",
}


def cmake_project(folder, call):
    if not all(map(shutil.which, ["cmake", "ninja"])):
        pytest.skip("needs CMake and Ninja")
    for name, text in {**SEVERAL_FILES, "CMakeLists.txt": SEVERAL % call}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return ["cmake", "-B", "build", "-G", "Ninja", f"-DREW_DIR={ROOT / 'rew/share'}"]


def test_a_cmake_library_takes_several_specs_externs_and_flags(tmp_path):
    call = "rew_add_library(both SHARED specs/one.rew two.py twice.c OPTIONS -I modules --external-runtime)"
    run_in(tmp_path, cmake_project(tmp_path, call), ["ninja", "-C", "build"])
    assert output_of(tmp_path / "build/main") == "16 20\n"
    edit(tmp_path / "modules/base.rew", "base : int = 1000\n")
    compiled = {file: file.stat().st_mtime_ns for file in tmp_path.glob("build/**/*.o")}
    run_in(tmp_path, ["ninja", "-C", "build"])
    assert output_of(tmp_path / "build/main") == "1006 20\n"
    again = {file.name for file, time in compiled.items() if file.stat().st_mtime_ns != time}
    assert again == {"one.c.o", "main.c.o"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("twice.c", "no .rew or .py file"), ("two.py OPTIONS --shared", "takes no --shared")],
)
def test_a_wrong_call_of_the_cmake_function_is_explained(tmp_path, arguments, words):
    with pytest.raises(AssertionError) as failure:
        run_in(tmp_path, cmake_project(tmp_path, f"rew_add_library(both {arguments})"))
    assert words in " ".join(str(failure.value).split())
