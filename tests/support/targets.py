"""Building and running C programs for other systems than this one, with Debian's cross compilers."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from rew.native.cache import Built, cached
from rew.native.toolchain import BuildError

HERE = Path(__file__).parent
FREESTANDING = "-DREW_FREESTANDING"


@dataclass(frozen=True)
class Target:
    """`runner` comes before the program. `sources` are files of this folder that each program needs."""

    compiler: tuple
    runner: tuple = ()
    link: tuple = ()
    sources: tuple = ()
    suffix: str = ""
    freestanding: bool = False
    hosted: tuple = ()  # the flags for a file of the same program that has the whole runtime

    def build(self, files, flags=("-O1",), objects=()):
        """The program made of `files`, a mapping from names to text."""
        files = files | {name: (HERE / name).read_text() for name in self.sources}
        return self._made(f"program{self.suffix}", files, flags, [*map(str, objects), *self.link, "-lm"])

    def compile(self, files, flags):
        """The object of the one .c file among them."""
        return self._made("object.o", files, flags, ["-c"])

    def _made(self, name, files, flags, rest):
        command = [*self.compiler, *flags, *(own for own in files if own.endswith(".c")), "-o", name, *rest]

        def make(folder):
            for own, text in files.items():
                (folder / own).write_text(text, encoding="utf-8")
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise BuildError(f"{self.compiler[0]} failed", done.stderr)
            return Built()

        return (
            cached(["target", *command, *(part for file in files.items() for part in file)], make).folder
            / name
        )

    def command(self, program, *words):
        return [*self.runner, program, *map(str, words)]

    def output_of(self, program, *words, stdin="", cwd=None):
        """What a program prints. It must succeed."""
        done = subprocess.run(
            self.command(program, *words),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=environment(),
            cwd=cwd,
            timeout=300,
        )
        assert done.returncode == 0, f"status {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[:6000]}"
        return done.stdout


def environment():
    """Wine gets a Windows of its own, and names files in the locale's encoding."""
    prefix = Path(tempfile.gettempdir(), f"rew-wine-{os.getuid()}")
    return os.environ | {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}


def _cortex(processor):
    """Programs reach the outside by semihosting. The board's Cortex-M55 runs the code of all smaller ones."""
    return Target(
        ("arm-none-eabi-gcc", f"-mcpu={processor}", "-mthumb"),
        ("qemu-system-arm", "-M", "mps3-an547", "-nodefaults", "-display", "none", "-semihosting", "-kernel"),
        ("--specs=rdimon.specs", "-Wl,-Ttext-segment=0x60000000,--section-start=.vectors=0"),
        ("cortex_m.c",),
        freestanding=True,
        hosted=("-mcpu=cortex-m3", "-D_Thread_local=", "-Daligned_alloc=memalign"),
    )


_SLOW_CALLS = "--no-turbo-fast-api-calls"  # With fast ones, Node's WASI may crash once the memory has grown.
_MINGW = "x86_64-w64-mingw32-gcc"
TARGETS = {
    "wasm": Target(
        ("clang", "--target=wasm32-wasi"),
        ("node", "--no-warnings", _SLOW_CALLS, str(HERE / "wasi.mjs")),
        ("-Wl,-z,stack-size=1048576",),
        suffix=".wasm",
    ),
    "windows": Target((_MINGW,), ("wine",), ("-static", "-pthread"), suffix=".exe"),
    "windows-openmp": Target((_MINGW, "-fopenmp"), ("wine",), ("-static",), suffix=".exe"),
    "freestanding": Target(("gcc",), freestanding=True),
    "cortex-m0": _cortex("cortex-m0"),
    "cortex-m4": _cortex("cortex-m4"),
}


@cache
def _builds(target):
    try:
        return bool(
            shutil.which(target.compiler[0]) and target.build({"main.c": "int main(void) { return 0; }"})
        )
    except BuildError:
        return False


def required(name, *, to_run=True):
    """The target of that name. The test is skipped on a machine that cannot build for it, or run it."""
    target = TARGETS[name]
    if not _builds(target):
        pytest.skip(f"needs {' '.join(target.compiler)}")
    if to_run and target.runner and not shutil.which(target.runner[0]):
        pytest.skip(f"needs {target.runner[0]}")
    return target
