"""Task networks: a pipeline of tree rewrites on one thread and on two, its memory, and the cost of a task."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Mapping
from pathlib import Path

from contest import Figures
from harness import HERE, PROGRAMS, build, duration, generate, machine, progress, run, table, verdict

ROUNDS = 5
TASKS = 5_000_000
PIPELINES = [(4, 200_000), (8, 10_000), (12, 500), (16, 24)]  # The depth of the trees, and their number.
TASK_KINDS = {
    "empty": "That is empty",
    "chain": "That adds to the one before",
    "brief": "The same, with a team",
}


def in_turn(program: Path, calls: Mapping[str, tuple[int, tuple[object, ...]]]) -> dict[str, Figures]:
    """The median figures of calls that have their threads and their arguments, and must agree."""
    runs: dict[str, list[Figures]] = {name: [] for name in calls}
    for name in progress([*calls] * ROUNDS, "timing"):
        threads, arguments = calls[name]
        runs[name].append(run(program, *arguments, threads=threads))
    if len({one["answer sum"] for own in runs.values() for one in own}) > 1:
        sys.exit(f"the answers differ: {runs}")
    return {name: {f: statistics.median(one[f] for one in own) for f in own[0]} for name, own in runs.items()}


def pipelines(program: Path) -> None:
    rows, speed_ups = [], {}
    for depth, count in PIPELINES:
        network = "slopes", count, depth
        found = in_turn(
            program, {"loop": (1, ("loop", count, depth)), "one": (1, network), "two": (2, network)}
        )
        speed_ups[depth] = found["one"]["time"] / found["two"]["time"]
        times = (duration(each["time"] / count) for each in found.values())
        rows.append([f"{2**depth:,}", *times, f"{speed_ups[depth]:.2f}"])
    headers = ["Leaves", "A plain loop", "One thread", "Two threads", "Speed-up"]
    table("One tree through the pipeline", headers, rows)
    verdict("The speed-up with 4,096 leaves", speed_ups[12], at_least=1.6)


def memory(program: Path) -> None:
    rows = []
    for count in 500, 5_000, 50_000:
        peaks = (run(program, "slopes", count, 8, threads=threads)["bytes"] for threads in (1, 2))
        rows.append([f"{count:,}", *(f"{peak / 2**20:.1f} MiB" for peak in peaks)])
    table(
        "The peak memory of the process, with 256 leaves a tree", ["Trees", "One thread", "Two threads"], rows
    )


def tasks(program: Path) -> None:
    rows, slowest = [], 0.0
    for name, label in TASK_KINDS.items():
        found = in_turn(program, {str(threads): (threads, (name, TASKS)) for threads in (1, 2)})
        seconds = [each["time"] / TASKS for each in found.values()]
        rows.append([label, *map(duration, seconds)])
        slowest = max(slowest, *seconds)
    table("The cost of a task", ["A task", "One thread", "Two threads"], rows)
    verdict("The greatest of these in microseconds", slowest * 1e6, at_most=1)


if __name__ == "__main__":
    print(machine())
    module = generate(PROGRAMS / "streams/networks.rew", "-I", str(HERE.parent / "examples" / "pipeline"))
    built = build("networks", [module, PROGRAMS / "streams/networks_timing.c"])
    for measure in pipelines, memory, tasks:
        measure(built)
