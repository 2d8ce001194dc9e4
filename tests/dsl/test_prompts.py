"""Functions that are defined at a prompt or in a cell, in the real Python and IPython."""

import re
import subprocess
import sys

import pytest

from support.command import environment

DEFINITION = """\
@rew.function
def double(x: int) -> int:
    return {} * x

"""
USE = "print('result', double(21))\n"
KEEPS_INPUT = sys.version_info >= (3, 13)


def python(*words, typed=""):
    done = subprocess.run(
        [sys.executable, *words], input=typed, capture_output=True, text=True, env=environment(), timeout=120
    )
    return done.stdout + done.stderr


def test_cells_under_a_magic(tmp_path):
    pytest.importorskip("IPython")
    cells = ["import rew"]
    for factor, magic in enumerate(["%%time", "%%time", "%%timeit -n1 -r1", "%%prun -q", "%%capture"], 2):
        cells += [
            f"{magic}\n\n%pwd\n{DEFINITION.format(factor)}rew.kept = double",
            "print('result', rew.kept(10))",
        ]
    cells += ["%%time\nclass Named(rew.Adt):\n    name: set", "rew.tree_type(Named)"]
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(ipython_dir={str(tmp_path)!r}, colors="nocolor")
for cell in {cells!r}:
    shell.run_cell(cell)
"""
    said = python("-c", script)
    assert re.findall(r"result (\d+)", said) == ["20", "30", "40", "50", "60"], said
    assert "<timed exec>:2:11: error: `set` is not a type" in said


@pytest.mark.skipif(not KEEPS_INPUT, reason="needs Python 3.13")
def test_the_prompt_in_a_terminal(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    variables = environment(TERM="xterm", NO_COLOR=1, PYTHON_HISTORY=tmp_path / "history")
    with pexpect.spawn(sys.executable, ["-q"], env=variables, timeout=60, encoding="utf-8") as prompt:
        for factor in (2, 3):
            prompt.expect(">>> ")
            prompt.send(f"import rew\n@rew.function\ndef double(x: int) -> int: return {factor} * x\n\n")
            prompt.send(USE)
            prompt.expect(f"result {factor * 21}")


@pytest.mark.parametrize("way", ["-i", "-c"])
def test_the_plain_prompt_and_a_command(way):
    text = f"import rew\n{DEFINITION.format(2)}{USE}"
    said = python("-i", typed=text) if way == "-i" else python("-c", text)
    assert ("result 42" if KEEPS_INPUT else "before 3.13") in said


def test_where_no_source_is_kept_the_error_says_what_to_do():
    with_exec = f"import rew\nexec({DEFINITION.format(2)!r})\n{USE}"
    for said in python("-", typed=f"import rew\n{DEFINITION.format(2)}{USE}"), python("-c", with_exec):
        assert "the source of `double` is not available" in said
        assert "define it in a file" in said
