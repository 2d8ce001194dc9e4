"""The user's C compiler: finding it, naming it for the cache, and running it.

Finding and naming start no process, since a cache hit does both. A build first tries every optional
flag; only if that fails does it ask which of them the compiler takes.
"""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from rew.lang.errors import Error
from rew.pickles import pickled_in

Product: TypeAlias = Literal["program", "library"]

# A vector loop that happens to straddle a cache line is a sixth slower, so loops are aligned.
_BASE_FLAGS = (
    "-O2",
    "-ftree-vectorize",
    "-falign-loops=32",
    "-fno-math-errno",
    "-ffp-contract=off",
    "-pthread",
)
_OPENMP = "-fopenmp"
_OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
_PLAIN_PROBE = "#include <stdio.h>\nint main(void) { return 0; }\n"
_INSTALL = (
    "install one (`apt install build-essential`, `dnf install gcc`, or `xcode-select --install` "
    "on macOS), or name one in CC"
)


@pickled_in("rew.toolchain")
class BuildError(Error):
    """There is no C compiler, or it failed. `output` is what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(f"{message}\n{output}".rstrip())
        self.output = output


@dataclass(frozen=True, slots=True)
class Toolchain:
    compiler: tuple[str, ...]
    flags: tuple[str, ...] = ()  # these come after ours, and so override them

    def identity(self) -> list[str]:
        """All that a native build's bytes depend on, besides its sources."""
        programs = filter(None, map(shutil.which, self.compiler))
        stamps = [f"{os.path.realpath(p)} {(s := os.stat(p)).st_size} {s.st_mtime_ns}" for p in programs]
        return [shlex.join(self.compiler), shlex.join(self.flags), *stamps, _processor()]

    def build(
        self,
        product: Product,
        sources: Sequence[Path],
        output: Path,
        *,
        native: bool = True,
        flags: Sequence[str] = (),
    ) -> tuple[str, ...]:
        """Compile and link `sources`, which may also be objects and libraries. Returns notices for the user.

        `native` tunes for this machine's processor, so the result may not run on another.
        """
        fixed = [*(("-shared", "-fPIC") if product == "library" else ()), *flags]
        files = [source.absolute() for source in sources]
        fixed += [f"-Wl,-rpath,{file.parent}" for file in files if {".so", ".dylib"} & set(file.suffixes)]
        wanted = [_OPENMP, *([_native_flag()] if native else [])]
        usable = wanted
        done = self._link([*fixed, *wanted], files, output)
        if done.returncode:
            usable = self._usable(wanted, output.parent)
            if usable != wanted:
                done = self._link([*fixed, *usable], files, output)
        self._require(done)
        if _OPENMP in usable:
            return ()
        return (f"`{shlex.join(self.compiler)}` has no OpenMP, so this build runs on one thread",)

    def compile(self, product: Product, source: Path, output: Path, *, flags: Sequence[str] = ()) -> None:
        """An object for native builds of such products. It uses only the optional flags that they will."""
        usable = self._usable([_OPENMP, _native_flag()], output.parent)
        own = [*(["-fPIC"] if product == "library" else []), *flags, *usable]
        files = ["-c", str(source.absolute()), "-o", str(output.absolute())]
        # CFLAGS may have some for the linker.
        self._require(
            self._run([*_BASE_FLAGS, *own, *files, *self.flags, "-Wno-unused-command-line-argument"])
        )

    def included(self, source: Path) -> list[Path]:
        """The file itself and, if it is C, the user's headers that it includes."""
        source = source.absolute()
        if source.suffix != ".c":
            return [source]
        done = self._run(["-MM", "-MT", "rule", *self.flags, "-w", str(source)])
        rule = done.stdout.partition("rule:")[2].replace("\\\n", " ") if done.returncode == 0 else ""
        words = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\.|\S)+", rule))
        return [source, *(Path(word).absolute() for word in words)]

    def _require(self, done: subprocess.CompletedProcess[str]) -> None:
        if done.returncode:
            raise BuildError(f"the C compiler `{shlex.join(self.compiler)}` failed", done.stdout)

    def _usable(self, wanted: Sequence[str], folder: Path) -> list[str]:
        if self._probe(wanted, _OPENMP_PROBE, folder).returncode == 0:
            return list(wanted)
        plain = self._probe([], _PLAIN_PROBE, folder)
        if plain.returncode:
            command = shlex.join([*self.compiler, *self.flags])
            raise BuildError(f"`{command}` cannot build a C program; check CC and CFLAGS", plain.stdout)
        return [
            flag
            for flag in wanted
            if self._probe([flag], _OPENMP_PROBE if flag == _OPENMP else _PLAIN_PROBE, folder).returncode == 0
        ]

    def _probe(self, flags: Sequence[str], text: str, folder: Path) -> subprocess.CompletedProcess[str]:
        source, program = folder / ".probe.c", folder / ".probe"
        try:
            source.write_text(text, encoding="ascii")
            return self._link(flags, [source.absolute()], program)
        finally:
            source.unlink(missing_ok=True)
            program.unlink(missing_ok=True)

    def _link(
        self, flags: Sequence[str], files: Sequence[Path], output: Path
    ) -> subprocess.CompletedProcess[str]:
        target = ["-o", str(output.absolute())]
        return self._run([*_BASE_FLAGS, *flags, *map(str, files), *target, *self.flags, "-lm"])

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self.compiler, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="surrogateescape",
            )
        except OSError as error:
            raise BuildError(f"cannot run the C compiler `{self.compiler[0]}`: {error.strerror}") from None


def find_toolchain() -> Toolchain:
    """The compiler that CC names, else the first of cc, gcc and clang; with the flags in CFLAGS."""
    compiler = _words("CC") or tuple(filter(shutil.which, ("cc", "gcc", "clang")))[:1]
    if not compiler:
        raise BuildError(f"no C compiler was found; {_INSTALL}")
    if not shutil.which(compiler[0]):
        raise BuildError(f"the C compiler `{compiler[0]}`, named in CC, was not found; {_INSTALL}")
    return Toolchain(compiler, _words("CFLAGS"))


def _words(variable: str) -> tuple[str, ...]:
    text = os.environ.get(variable, "")
    if os.path.isfile(text):
        return (text,)
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise BuildError(f"cannot read {variable}: {str(error).lower()}") from None


def _native_flag() -> str:
    return "-march=native" if platform.machine().lower() in ("x86_64", "amd64", "i686") else "-mcpu=native"


def _processor() -> str:
    """The model and features of the processor. Where the system does not list them, the machine's name."""
    wanted = ("model name", "flags", "Features", "CPU implementer", "CPU part", "isa")
    lines = []
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as listing:
            while line := listing.readline().strip():
                if line.startswith(wanted):
                    lines.append(line)
    except OSError:
        pass
    return "\n".join([sys.platform, platform.machine(), *(lines or [platform.node()])])
