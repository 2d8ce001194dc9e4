"""What is in the cache runs without a C compiler, and a compiler that has changed builds anew."""

import shlex
import shutil
import sys

import pytest

from rew.native.toolchain import find_toolchain
from support.command import environment, rewc
from support.programs import output_of

pytestmark = pytest.mark.slow

SPEC = "extern more : int -> int\nnext (x : int) : int = more(x)\n"
PYTHON = """if True:
    import sys, rew
    modules = [rew.load(sys.argv[1], externs={"more": lambda x, n=n: x + n}) for n in (1, 2)]
    print(*(module.next(40) for module in modules))
    if sys.platform == "linux":
        print(*(line for line in open("/proc/self/maps") if ".so (deleted)" in line), end="")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm")
    (folder / "sums.rew").write_text(SPEC)
    (folder / "more.c").write_text("long long more(long long x) { return x + STEP; }\n")
    (folder / "bin").mkdir()
    return folder


def install_compiler(folder, step):
    """The only `cc` on the path that `variables` gives."""
    name, *rest = find_toolchain().compiler
    real, path = shlex.join([shutil.which(name), *rest]), shlex.quote(environment()["PATH"])
    (folder / "bin" / "cc").write_text(f'#!/bin/sh\nPATH={path} exec {real} -DSTEP={step} "$@"\n')
    (folder / "bin" / "cc").chmod(0o755)


def variables(folder):
    return {"PATH": str(folder / "bin"), "CC": "", "CFLAGS": "-O0", "REW_CACHE_DIR": str(folder / "cache")}


def test_the_command(folder):
    def run(*flags):
        return rewc("run", "sums.rew", "next", 40, "--link=more.c", *flags, cwd=folder, **variables(folder))

    for step in (1, 10):
        install_compiler(folder, step)
        assert [run().stdout, run("--interpret").stdout] == [f"{40 + step}\n"] * 2
    (folder / "bin" / "cc").unlink()
    assert [run().stdout, run("--interpret").stdout] == ["50\n"] * 2
    missed = run("--layout=linked")
    assert missed.returncode == 1 and "no C compiler was found; install one" in missed.stderr


def test_python_with_externs_whose_libraries_stay_on_the_disk(folder):
    install_compiler(folder, 1)
    assert output_of(sys.executable, "-c", PYTHON, folder / "sums.rew", **variables(folder)) == "41 42\n"
    (folder / "bin" / "cc").unlink()
    assert output_of(sys.executable, "-c", PYTHON, folder / "sums.rew", **variables(folder)) == "41 42\n"
