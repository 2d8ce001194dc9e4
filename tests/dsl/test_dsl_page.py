"""The DSL's page runs as a script and as a spec, and type checkers accept what users write."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest

from support.command import ROOT, rewc


@pytest.fixture
def script(tmp_path):
    page = (ROOT / "docs/dsl.md").read_text(encoding="utf-8")
    path = tmp_path / "shapes.py"
    path.write_text("\n\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), encoding="utf-8")
    return path


def test_the_examples_hold(script):
    assert str(runpy.run_path(str(script))["e"]) == "Num(6)"


def test_the_command_takes_the_same_file(script):
    assert rewc("run", str(script), "insert", "Empty", "7").stdout == "Node(Empty, 7, Empty)\n"


def test_mypy_accepts_the_programs_and_sees_a_wrong_call(script, tmp_path):
    pytest.importorskip("mypy")
    shutil.copy(ROOT / "tests/dsl/programs.py", tmp_path)
    (tmp_path / "wrong.py").write_text("from shapes import Empty, insert\ninsert(Empty(), 'one')\n")
    caller = "import rew, shapes\ndef f(t: rew.Tree) -> int: return shapes.total(t)\n"
    (tmp_path / "caller.py").write_text(caller)
    cache = ROOT / ".mypy_cache/dsl"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", f"--cache-dir={cache}", "."],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert re.findall(r"^(\S+): error", done.stdout, re.MULTILINE) == ["wrong.py:2"], done.stdout
