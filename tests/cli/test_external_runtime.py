"""`--external-runtime`: many modules, and one copy of the runtime."""

import ctypes
import subprocess

import pytest

from rew.cli import main
from support.command import ROOT
from support.programs import STRICT, output_of, require

PULL_UP = (ROOT / "examples/pull_up.rew").read_text()
LAYOUTS = ["bfs", "linked", "counted"]
USE = """
  %(m)s_tree %(m)s;
  if (%(m)s_tree_init(&%(m)s, NULL) || %(m)s_tree_parse(&%(m)s, text, sizeof text - 1)) return 1;
  if (%(m)s_pull_up(&%(m)s) || %(m)s_tree_print(&%(m)s, stdout)) return 1;
  %(m)s_tree_free(&%(m)s);
"""
MAIN = (
    "".join(f'#include "{layout}.h"\n' for layout in LAYOUTS)
    + 'int main(void) {\n  const char text[] = "Node(Empty, 1, Node(Empty, 2, Empty))";'
    + "".join(USE % {"m": layout} for layout in LAYOUTS)
    + "}\n"
)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(MAIN)
    for layout in LAYOUTS:
        (tmp_path / f"{layout}.rew").write_text(PULL_UP)
        flags = ["--header-only"] * (layout == "linked")
        assert main([f"{layout}.rew", "--layout", layout, "--external-runtime", *flags]) == 0
    return tmp_path


def complaints(*command):
    return subprocess.run(command, capture_output=True, text=True).stderr


def test_modules_in_c_and_cpp_share_one_runtime(here):
    require(compiler="g++", flags=("-x", "c++"))
    assert all("vsnprintf" not in (here / name).read_text() for name in ("bfs.c", "linked.h", "counted.c"))
    assert complaints("gcc", *STRICT, "-fopenmp", "-c", "rew_runtime.c", "bfs.c") == ""
    cpp = ["g++", "-Wall", "-Werror", "-fopenmp", "rew_runtime.o", "bfs.o", "-x", "c++"]
    assert complaints(*cpp, "counted.c", "main.c") == ""
    assert output_of(here / "a.out") == "Node(Empty, 2, Empty)" * 3


def test_one_translation_unit_has_the_runtime_first(here):
    files = ["rew_runtime.c", "bfs.c", "counted.c", "main.c"]
    (here / "all.c").write_text("".join(f'#include "{name}"\n' for name in files))
    assert complaints("cc", *STRICT, "all.c", "-lm") == ""
    assert output_of(here / "a.out") == "Node(Empty, 2, Empty)" * 3
    (here / "all.c").write_text("".join(f'#include "{name}"\n' for name in reversed(files)))
    assert "must come before its modules" in complaints("cc", "-E", "all.c")


def test_the_runtime_is_written_again_only_if_it_differs(here):
    header, source = here / "rew_runtime.h", here / "rew_runtime.c"
    text, written = header.read_text(), source.stat().st_mtime_ns
    header.write_text(text.replace("#define REW_RUNTIME ", "#define REW_RUNTIME 1 + "))
    assert "another release" in complaints("cc", "-E", "bfs.c")
    assert main(["bfs.rew", "--external-runtime", "--depfile", "bfs.d"]) == 0
    assert (header.read_text(), source.stat().st_mtime_ns) == (text, written)
    assert (here / "bfs.d").read_text().startswith("bfs.c bfs.h:")


def test_a_shared_library_has_the_runtime_inside(here, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    (here / "sums.rew").write_text("ratio (a : int, b : int) : int = a / b")
    assert main(["sums.rew", "--external-runtime", "--shared"]) == 0
    ratio, result = ctypes.CDLL(here / "libsums.so").sums_ratio, ctypes.c_int64()
    assert ratio(ctypes.c_int64(7), ctypes.c_int64(2), ctypes.byref(result)) == 0 and result.value == 3


def test_a_spec_cannot_have_the_name_of_the_runtime(here, capsys):
    (here / "rew_runtime.rew").write_text(PULL_UP)
    assert main(["rew_runtime.rew", "--external-runtime"]) == 2
    assert "another name" in capsys.readouterr().err
