"""The processor time from a spec to its C: for each kind of program at two sizes, and for awkward shapes."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

import harness
from kinds import KINDS
from shapes import SHAPES

from rew.compiler import compile_program
from rew.frontend import check_text


def compiled(spec: str) -> tuple[float, int]:
    """The least seconds of three runs, which leaves out Python's imports, and the lines of C."""
    times = []
    for _ in range(3):
        start = time.process_time()
        source = compile_program(check_text(spec).program, name="spec").source
        times.append(time.process_time() - start)
    return min(times), source.count("\n")


def growth(title: str, sizes: Mapping[Callable[[int], str], int]) -> None:
    rows = []
    for spec, size in harness.progress(list(sizes.items()), title):
        (small, _), (large, lines) = compiled(spec(size)), compiled(spec(10 * size))
        times = harness.duration(small), harness.duration(large), f"{large / small:.1f}"
        rows.append((spec.__name__, f"{size:,}", *times, f"{lines:,}"))
    harness.table(title, ["Spec", "Size", "Time", "At ten times the size", "Ratio", "Lines of C then"], rows)


def main() -> None:
    print(harness.machine(), flush=True)
    growth("Kinds of program", KINDS)
    growth("Awkward shapes", {shape: max(size // 10, 1) for shape, size in SHAPES.items()})


if __name__ == "__main__":
    main()
