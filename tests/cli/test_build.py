"""`rewc build`, `check` and `explain`, and what all commands share."""

import ctypes
import json
import os
import pty
import subprocess

import pytest

from rew.cli import console, main
from support.command import REWC, ROOT, environment, rewc
from support.programs import STRICT, build, output_of

PULL_UP = (ROOT / "examples/pull_up.rew").read_text()
USER = """
#include "%s.h"
int main(void) {
  const char text[] = "Node(Empty, 1, Node(Empty, 2, Empty))";
  p_tree t;
  if (p_tree_init(&t, NULL) || p_tree_parse(&t, text, sizeof text - 1) || p_pull_up(&t)) return 1;
  return p_tree_print(&t, stdout);
}
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shapes.rew").write_text(PULL_UP)
    return tmp_path


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "flags", "suffixes"), [("2 é-x", [], [".c", ".h"]), ("shapes", ["--header-only"], [".h"])]
)
def test_the_output_compiles_and_runs(here, name, flags, suffixes):
    (here / f"{name}.rew").write_text(PULL_UP)
    assert main(["--prefix", "p", f"{name}.rew", "-o", "new/out", *flags]) == 0
    files = contents(here / "new/out")
    assert sorted(files) == [name + suffix for suffix in suffixes]
    assert (
        output_of(build(files | {"main.c": USER % name}, flags=(*STRICT, "-O0"))).strip()
        == "Node(Empty, 2, Empty)"
    )


def test_a_shared_library_holds_the_linked_code(here, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    (here / "sums.rew").write_text("extern more : int -> int\nnext (x : int) : int = more(x)\n")
    (here / "more.c").write_text("long long more(long long x) { return x + 1; }\n")
    assert main(["build", "sums.rew", "--shared", "--link", "more.c"]) == 0
    result = ctypes.c_int64()
    assert ctypes.CDLL(str(*here.glob("libsums.*"))).sums_next(ctypes.c_int64(41), ctypes.byref(result)) == 0
    assert result.value == 42


@pytest.mark.parametrize(("addition", "flags"), [("oops", []), ("k : int = 1", ["--shared", "--link=bad.c"])])
def test_a_failed_build_leaves_earlier_output_whole(here, addition, flags):
    assert main(["shapes.rew", "-o", "out"]) == 0
    before = contents(here / "out")
    (here / "shapes.rew").write_text(PULL_UP + addition)
    (here / "bad.c").write_text("not C")
    assert main(["shapes.rew", "-o", "out", *flags]) == 1
    assert contents(here / "out") == before


def test_a_linked_file_is_never_overwritten(here, capsys):
    (here / "shapes.c").write_text("int mine;\n")
    assert main(["shapes.rew", "--link", "shapes.c"]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert (here / "shapes.c").read_text() == "int mine;\n"


def test_modules_are_found_in_include_folders(here):
    (here / "lib").mkdir()
    (here / "shapes.rew").rename(here / "lib/shapes.rew")
    (here / "top.rew").write_text("use shapes\n")
    assert [main(["check", "top.rew"]), main(["-I", "lib", "check", "top.rew"])] == [1, 0]


def test_strict_makes_a_warning_fail(here, capsys):
    (here / "gap.rew").write_text("f (x : int) : int = match x { | 0 -> 1 }\n")
    assert [main(["check", "gap.rew"]), main(["check", "--strict", "gap.rew"])] == [0, 1]
    assert capsys.readouterr().err.count("warning:") == 2


@pytest.mark.parametrize("command", ["check", "build"])
def test_c_names_that_collide_show_both_definitions(here, capsys, command):
    (here / "shapes.rew").write_text(f"{PULL_UP}pull_up_at (x : int) : int = x\n")
    assert main([command, "shapes.rew"]) == 1
    said = capsys.readouterr().err
    assert "`shapes_pull_up_at`" in said
    assert "shapes.rew:4:1:" in said and "shapes.rew:12:1:" in said


def test_explain_prints_the_chosen_format(here, capsys):
    assert main(["explain", "shapes.rew", "pull_up", "--format", "json"]) == 0
    assert "pull_up" in json.dumps(json.loads(capsys.readouterr().out))


def test_a_python_spec_gives_a_header(here):
    (here / "sums.py").write_text(
        "import rew\n\n@rew.function\ndef double(x: int) -> int:\n    return 2 * x\n"
    )
    assert rewc("sums.py", cwd=here).returncode == 0
    assert "sums_double(" in (here / "sums.h").read_text()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ([], 2, "name a spec"),
        (["chek", "shapes.rew"], 2, "did you mean `check`"),
        (["shapes.rew", "--layout", "dfs"], 2, "'bfs', 'linked', 'counted'"),
        (["shapes.rew", "--prefix", "a-b"], 2, "cannot begin a C name"),
        (["shapes.rew", "--shared", "--header-only"], 2, "not allowed"),
        (["explain", "shapes.rew", "pullup"], 2, "did you mean `pull_up`"),
        (["missing.rew"], 1, "cannot read"),
        (["check", "."], 1, "cannot read"),
        (["shapes.rew", "-o", "shapes.rew"], 1, "not a folder"),
        (["--version"], 0, "rewc 0."),
        (["--help"], 0, "explain"),
        (["run", "--help"], 0, "--interpret"),
    ],
)
def test_statuses(here, capsys, words, status, said):
    assert main(words) == status
    assert said in capsys.readouterr()[bool(status)]


def test_a_fault_in_rew_itself_is_a_message(here, capsys, monkeypatch):
    monkeypatch.delenv("REW_DEBUG", raising=False)
    monkeypatch.setattr("rew.frontend.check_file", lambda *_, **__: {}["lost"])
    assert main(["check", "shapes.rew"]) == 1
    assert "internal error: KeyError: 'lost'" in capsys.readouterr().err


@pytest.mark.parametrize(("no_color", "coloured"), [(None, True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    screen, terminal = pty.openpty()
    variables = environment(NO_COLOR=no_color, TERM="xterm")
    subprocess.run([*REWC, "check", "missing.rew"], stderr=terminal, env=variables)
    assert (b"\x1b[1;31m" in os.read(screen, 4096)) == coloured


def test_long_work_shows_progress_on_a_terminal_and_erases_it(monkeypatch):
    screen, terminal = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with open(terminal, "w") as stream:
        monkeypatch.setattr("sys.stderr", stream)
        with console.progress("compiling"):
            assert b"rewc: compiling" in os.read(screen, 4096)
        assert os.read(screen, 4096).endswith(b"\r\x1b[K")
