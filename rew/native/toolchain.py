"""The user's C compiler: finding it, naming it for the cache, and running it.

Finding and naming start no process, since a cache hit does both. They even do without the compiler, if the
cache remembers it. Before its first build, a process tries which optional flags give programs that run.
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
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from rew.lang.errors import Error
from rew.native.cache import recalled, remember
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
_OPENMP = ("-fopenmp",)
# On 32 bits the default is the x87, whose arithmetic is not IEEE double.
_SSE = ("-msse2", "-mfpmath=sse")
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64", "i386", "i686")
_NATIVE = ("-march=native" if _IS_X86 else "-mcpu=native",)
_PROBE = """\
#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
int main(void) { _Exit(omp_get_max_threads() < 1); }
#else
int main(void) { _Exit(0); }
#endif
"""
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


class _Reach(IntEnum):
    """How far a trial program gets."""

    NOWHERE = 0
    BUILT = 1
    RUN = 2


@dataclass(frozen=True, slots=True)
class _Trial:
    reach: _Reach
    output: str


_trials: dict[tuple[str, ...], _Trial] = {}


@dataclass(frozen=True, slots=True)
class Toolchain:
    compiler: tuple[str, ...]
    flags: tuple[str, ...] = ()  # these come after ours, and so override them
    remembered: str | None = None  # the stamp of a compiler that is gone, so that its builds are found

    def identity(self) -> list[str]:
        """All that a native build's bytes depend on, besides its sources."""
        return [self.remembered or _stamp(self.compiler), shlex.join(self.flags), _processor()]

    def optional_flags(self, *, native: bool = True) -> list[str]:
        """Those with which a program gets as far as it does without them.

        To link is not enough: musl-gcc links glibc's libgomp, and the program then cannot start.
        """
        wanted = [_OPENMP, *[_SSE] * _IS_X86, *[_NATIVE] * native]
        if self._trial([flag for flags in wanted for flag in flags]).reach < _Reach.RUN:
            wanted = [flags for flags in wanted if self._trial(flags).reach >= self._trial(()).reach]
        return [flag for flags in wanted for flag in flags]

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
        optional = self.optional_flags(native=native)
        self._require(self._link([*fixed, *optional], files, output))
        if set(_OPENMP) <= set(optional):
            return ()
        return (f"`{shlex.join(self.compiler)}` has no OpenMP, so this build runs on one thread",)

    def compile(
        self, product: Product, source: Path, output: Path, *, native: bool = True, flags: Sequence[str] = ()
    ) -> None:
        """An object for builds of such products. It uses only the optional flags that they will."""
        own = [*(["-fPIC"] if product == "library" else []), *flags, *self.optional_flags(native=native)]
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

    def accepts(self, source: Path, flags: Sequence[str]) -> bool:
        """Whether it finds no error in a C file."""
        return not self._run([*flags, "-fsyntax-only", "-w", "-x", "c", str(source.absolute())]).returncode

    def own_headers(self) -> Path | None:
        """The folder of `stddef.h` and the other headers that come with the compiler."""
        folder = Path(self._run(["-print-file-name=include"]).stdout.strip())
        return folder if folder.is_absolute() and folder.is_dir() else None

    def _require(self, done: subprocess.CompletedProcess[str]) -> None:
        if not done.returncode:
            return
        if (plain := self._trial(())).reach is _Reach.NOWHERE:
            command = shlex.join([*self.compiler, *self.flags])
            raise BuildError(f"`{command}` cannot build a C program; check CC and CFLAGS", plain.output)
        raise BuildError(f"the C compiler `{shlex.join(self.compiler)}` failed", done.stdout)

    def _trial(self, flags: Sequence[str]) -> _Trial:
        import tempfile

        if (key := (*self.identity(), *flags)) not in _trials:
            with tempfile.TemporaryDirectory(prefix="rew-") as folder:
                source, program = Path(folder, "probe.c"), Path(folder, "probe")
                source.write_text(_PROBE, encoding="ascii")
                done = self._link(flags, [source], program)
                reach = _Reach.NOWHERE if done.returncode else _Reach.RUN if _runs(program) else _Reach.BUILT
            _trials[key] = _Trial(reach, done.stdout)
        return _trials[key]

    def _link(
        self, flags: Sequence[str], files: Sequence[Path], output: Path
    ) -> subprocess.CompletedProcess[str]:
        target = ["-o", str(output.absolute())]
        return self._run([*_BASE_FLAGS, *flags, *map(str, files), *target, *self.flags, "-lm"])

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        if self.remembered:
            raise _not_found(self.compiler)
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
    """The compiler that CC names, else the first of cc, gcc and clang; with the flags in CFLAGS.

    If there is none, the one that was last found stands in for it, and can only name its earlier builds.
    """
    named, flags = _words("CC"), _words("CFLAGS")
    compiler = named or tuple(filter(shutil.which, ("cc", "gcc", "clang")))[:1]
    key = ["compiler", shlex.join(named), sys.prefix, _processor()]
    if compiler and shutil.which(compiler[0]):
        remember(key, _stamp(compiler))
        return Toolchain(compiler, flags)
    if stamp := recalled(key):
        return Toolchain(compiler, flags, stamp)
    raise _not_found(compiler)


def _not_found(named: Sequence[str]) -> BuildError:
    if named:
        return BuildError(f"the C compiler `{named[0]}`, named in CC, was not found; {_INSTALL}")
    return BuildError(f"no C compiler was found; {_INSTALL}")


def _stamp(compiler: Sequence[str]) -> str:
    programs = filter(None, map(shutil.which, compiler))
    stamps = [f"{os.path.realpath(p)} {(s := os.stat(p)).st_size} {s.st_mtime_ns}" for p in programs]
    return "\n".join([shlex.join(compiler), *stamps])


def _runs(program: Path) -> bool:
    try:
        done = subprocess.run([program], stdin=subprocess.DEVNULL, capture_output=True, cwd=program.parent)
    except OSError:
        return False
    return done.returncode == 0


def _words(variable: str) -> tuple[str, ...]:
    text = os.environ.get(variable, "")
    if os.path.isfile(text):
        return (text,)
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise BuildError(f"cannot read {variable}: {str(error).lower()}") from None


@cache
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
