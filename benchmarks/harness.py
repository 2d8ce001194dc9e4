"""What the benchmarks share: one set of flags for REW and its peers, fair timing, and Markdown tables.

A C or C++ benchmark includes programs/timing.h and prints `name<TAB>number` lines, which `run` collects.
"""

from __future__ import annotations

import math
import os
import platform
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
BUILD = HERE / "build"

# The optimisation that `rewc run` uses, so that the figures are those that a user gets.
FLAGS = (
    *("-O2", "-ftree-vectorize", "-falign-loops=32", "-fno-math-errno", "-ffp-contract=off", "-fopenmp"),
    *shlex.split(os.environ.get("CFLAGS", "")),
)

_Item = TypeVar("_Item")


def call(command: Sequence[str | Path], environment: Mapping[str, str] | None = None, hint: str = "") -> str:
    try:
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{shlex.join(map(str, command))}\nfailed: {error}\n{hint}".strip())
    return done.stdout


def generate(spec: Path, *options: str, folder: Path = BUILD) -> Path:
    """Runs `rewc build` into the folder, and gives the path of NAME.c."""
    call([Path(sys.executable).with_name("rewc"), "build", spec, "-o", folder, *options])
    return folder / f"{spec.stem}.c"


def build(
    name: str, sources: Sequence[Path], libraries: Sequence[str] = (), hint: str = "", folder: Path = BUILD
) -> Path:
    """Compiles C and C++ sources with the same flags and links them. `hint` says how to get the libraries."""
    folder.mkdir(parents=True, exist_ok=True)
    c, cxx = shlex.split(os.environ.get("CC", "cc")), shlex.split(os.environ.get("CXX", "c++"))
    objects = [folder / f"{name}.{source.name}.o" for source in sources]
    for source, target in zip(progress(sources, f"building {name}"), objects, strict=True):
        compiler = c if source.suffix == ".c" else [*cxx, "-std=c++17"]
        call([*compiler, *FLAGS, f"-I{PROGRAMS}", f"-I{folder}", "-c", source, "-o", target], hint=hint)
    linker = c if all(source.suffix == ".c" for source in sources) else cxx
    call([*linker, *FLAGS, *objects, "-o", folder / name, *libraries, "-lm"], hint=hint)
    return folder / name


def build_ocaml(name: str, sources: Sequence[Path], folder: Path = BUILD) -> Path:
    """Compiles and links OCaml modules, each of which may use those before it."""
    # Copies, because ocamlopt leaves its objects beside the sources.
    objects = folder / f"{name}.objects"
    objects.mkdir(parents=True, exist_ok=True)
    copies = [shutil.copy(source, objects) for source in sources]
    command = ["ocamlopt", "-O3", "-unsafe", "-inline", "200", "-I", objects, *copies, "-o", folder / name]
    call(command, hint="OCaml comes with `apt-get install ocaml`.")
    return folder / name


def run(program: Path, *arguments: object, threads: int = 1) -> dict[str, float]:
    """The figures that a benchmark reports, by name."""
    output = call([program, *map(str, arguments)], {**os.environ, "OMP_NUM_THREADS": str(threads)})
    return {name: float(value) for name, value in (line.split("\t") for line in output.splitlines())}


def compare(contenders: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Median seconds of Python callables that take turns, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in progress(range(rounds + 1), "timing"):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(own[1:]) for name, own in times.items()}


def on_one_thread_and_two(measure: Callable[[int], None]) -> None:
    """Runs the calling script again for each count, since thread pools are sized as a process starts."""
    if sys.argv[1:] == ["--here"]:
        return measure(int(os.environ["OMP_NUM_THREADS"]))
    print(machine(), flush=True)
    for count in "1", "2":
        environment = {**os.environ, "OMP_NUM_THREADS": count, "NUMBA_NUM_THREADS": count}
        subprocess.run([sys.executable, sys.argv[0], "--here"], env=environment, check=True)


def thread_count(threads: int) -> str:
    return "one thread" if threads == 1 else f"{threads} threads"


def progress(items: Sequence[_Item], label: str) -> Iterator[_Item]:
    """The items, counted on standard error if that is a terminal."""
    shown = sys.stderr.isatty()
    for done, item in enumerate(items):
        if shown:
            print(f"\r{label} [{done + 1}/{len(items)}]\x1b[K", end="", file=sys.stderr, flush=True)
        yield item
    if shown:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    unit, scale = next(
        ((u, s) for u, s in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= s), ("ns", 1e-9)
    )
    value = seconds / scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table whose first column is text and whose others are figures."""
    cells = [list(headers), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"### {title}\n")
    for first, *rest in cells:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def verdict(what: str, ratio: float, at_least: float = 0, at_most: float = math.inf) -> None:
    """Prints whether a ratio meets its target, which is one of the two bounds."""
    bound = f"at least {at_least}" if at_least else f"at most {at_most}"
    outcome = "meets" if at_least <= ratio <= at_most else "misses"
    print(f"{what} is {ratio:.2f}, which {outcome} the target of {bound}.\n", flush=True)


def machine() -> str:
    """The hardware and the compiler, to print above the tables."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    compiler = call([*shlex.split(os.environ.get("CC", "cc")), "--version"]).splitlines()[0]
    return f"{cpu}, {os.cpu_count()} cores; {compiler}; `{' '.join(FLAGS)}`\n"
