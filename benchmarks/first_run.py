"""The first `rewc run` of a spec that has just been edited, with the cache otherwise warm.

Each argument is another `rewc` command, such as that of an earlier release, to take turns with this one.
"""

from __future__ import annotations

import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import harness

ROUNDS = 5
CALLS = {"pull_up.rew": ["pull_up", "Empty"], "search_tree.rew": ["total", "Empty"]}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def edit_and_run(command: str, name: str, edit: int, folder: Path) -> tuple[float, float]:
    """The seconds that passed, and those that the processors worked."""
    spec = folder / name
    spec.write_text(f"{(harness.HERE.parent / 'examples' / name).read_text()}\nedit : int = {edit}\n")
    passed, worked = time.perf_counter(), processor_seconds()
    harness.call([command, "run", spec, *CALLS[name]], {**os.environ, "REW_CACHE_DIR": str(folder / "cache")})
    return time.perf_counter() - passed, processor_seconds() - worked


def main(others: list[str]) -> None:
    print(harness.machine(), flush=True)
    commands = [str(Path(sys.executable).with_name("rewc")), *others]
    times: dict[tuple[str, str], list[tuple[float, float]]] = {(n, c): [] for n in CALLS for c in commands}
    with tempfile.TemporaryDirectory() as folder:
        for edit in harness.progress(range(ROUNDS + 1), "timing"):
            for (name, command), own in times.items():
                own.append(edit_and_run(command, name, edit, Path(folder)))
    rows = [
        (
            f"{name}, `{command}`",
            *(harness.duration(statistics.median(t)) for t in zip(*own[1:], strict=True)),
        )
        for (name, command), own in times.items()
    ]
    harness.table("The first run after an edit", ["Spec and command", "Elapsed", "Processor"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
