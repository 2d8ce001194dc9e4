"""`--depfile` makes make, Ninja and CMake build again when a used module changes, and only then."""

import os
import shlex
import shutil
import subprocess
import time

import pytest

from rew.cli import main
from support.command import REWC

ODD = "a b #1 $é"
COMMAND = "sh ../build.sh"
PROJECTS = {
    "make": ("build/Makefile", f"top.c:\n\t{COMMAND}\n-include top.d\n", [], "make -C build"),
    "ninja": (
        "build/build.ninja",
        f"rule rewc\n  command = {COMMAND}\n  depfile = top.d\nbuild top.c top.h: rewc\n",
        [],
        "ninja -C build",
    ),
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(top NONE)\nadd_custom_target(top ALL DEPENDS top.c)\n"
        f"add_custom_command(OUTPUT top.c top.h COMMAND {COMMAND} DEPFILE top.d)\n",
        ["cmake -B build"],
        "cmake --build build",
    ),
}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "top.rew").write_text("use inner\n")
    (tmp_path / ODD).mkdir()
    (tmp_path / ODD / "inner.rew").write_text("one : int = 1\n")
    return tmp_path


@pytest.mark.parametrize("tool", PROJECTS)
@pytest.mark.slow
def test_a_tool_follows_a_module_until_it_is_gone(here, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    file, text, setting_up, building = PROJECTS[tool]
    command = [*REWC, str(here / "top.rew"), "-I", str(here / ODD), "--depfile", "top.d"]
    (here / "build.sh").write_text(f"echo >> ../runs\n{shlex.join(command)}\n", encoding="utf-8")
    (here / "build").mkdir()
    (here / file).write_text(text)

    def runs(*edits):
        for path, content in edits:
            path.write_text(content)
            os.utime(path, ns=(time.time_ns(),) * 2)
        subprocess.run(building.split(), check=True, timeout=120)
        return len((here / "runs").read_text())

    for step in setting_up:
        subprocess.run(step.split(), check=True, timeout=120)
    assert [runs(), runs(), runs((here / ODD / "inner.rew", "two : int = 2\n")), runs()] == [1, 1, 2, 2]
    (here / ODD / "inner.rew").unlink()
    assert runs((here / "top.rew", "three : int = 3\n")) == 3


def test_relative_paths_stay_relative_and_linked_files_are_listed(here, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    (here / "code.c").write_text('#include "code.h"\n')
    (here / "code.h").write_text("int code;\n")
    assert main(["--depfile", "d", "top.rew", "-I", ODD, "-o", "o:", "--shared", "--link", "code.c"]) == 0
    library, module = next(here.glob("o:/lib*")).name, r"a\ b\ \#1\ $$é/inner.rew"
    assert (here / "d").read_text(encoding="utf-8").replace(" \\\n ", "").splitlines() == [
        rf"o\:/top.c o\:/top.h o\:/{library}: top.rew {module} code.c code.h",
        f"{module}:",
        "code.c:",
        "code.h:",
    ]


def test_what_a_python_spec_imports_is_listed(here):
    (here / "sizes.py").write_text("SIZE = 3\n")
    (here / "sums.py").write_text(
        "import rew, sizes\n@rew.function\ndef f() -> int:\n    return sizes.SIZE\n"
    )
    subprocess.run([*REWC, "sums.py", "--header-only", "--depfile=d"], check=True, timeout=120)
    assert (here / "d").read_text() == "sums.h: \\\n  sums.py \\\n  sizes.py\nsizes.py:\n"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--depfile", "top.rew"], "would be overwritten"),
        (["--depfile", "top.h"], "the same file"),
        (["--depfile", "no/top.d"], "cannot write to no/top.d"),
        (["--depfile", "top.d", "-o", "two\nlines"], "a line break"),
    ],
)
def test_a_depfile_that_cannot_be_written_stops_the_build(here, capsys, flags, said):
    assert main(["top.rew", "-I", ODD, *flags]) == 1
    assert said in capsys.readouterr().err
    assert not list(here.rglob("top.[chd]"))
