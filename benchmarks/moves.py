"""Times single moves against memcpy and against hand-written C."""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path

from harness import (
    PROGRAMS,
    build,
    duration,
    generate,
    machine,
    progress,
    run,
    table,
    thread_count,
    verdict,
)

KINDS = "pull-up", "pull-down", "rotation", "double rotation", "swap", "four-cycle"
LAYERS = 4, 8, 12, 16, 18, 20
PROCESSES = 5


def large(program: Path) -> None:
    rows = []
    for kind in progress(KINDS, "24 layers"):
        figures = {}
        for mode in "warm", "cold", "scratch":
            figures |= run(program, mode, 24, kind, threads=2)
        ratios = (f"{figures[name] / figures['memcpy']:.2f}" for name in ("rew", "layered", "recursive"))
        times = (duration(figures[name]) for name in ("memcpy", "rew"))
        cold, scratch = duration(figures["cold"]), f"{figures['scratch'] / 1e6:.1f} MB"
        rows.append([kind, f"{figures['bytes'] / 1e6:.0f} MB", *times, *ratios, cold, scratch])
    headers = "REW / memcpy", "Layers / memcpy", "Recursion / memcpy", "First call", "Scratch"
    table("A full tree of 24 layers, two threads", ["Move", "Moved", "memcpy", "REW", *headers], rows)


def sizes(program: Path) -> None:
    """Each figure is the median of several processes, since each has its own luck with pages."""

    def ratio(kind: str, layers: int, threads: int) -> float:
        runs = (run(program, "warm", layers, kind, threads=threads) for _ in range(PROCESSES))
        return statistics.median(figures["rew"] / figures["layered"] for figures in runs)

    for threads in 1, 2:
        ratios = {
            kind: [ratio(kind, layers, threads) for layers in LAYERS] for kind in progress(KINDS, "sizes")
        }
        rows = [[kind, *(f"{each:.2f}" for each in own)] for kind, own in ratios.items()]
        table(f"REW / Layers by size, {thread_count(threads)}", ["Move", *(f"2^{n}" for n in LAYERS)], rows)
        verdict(
            "From 2^8 nodes on, the greatest ratio", max(max(own[1:]) for own in ratios.values()), at_most=1.3
        )


def small(program: Path) -> None:
    seven, zigzag = run(program, "seven", 3), run(program, "zigzag", 28, threads=2)
    rows = [
        ("Rotation of 7 nodes", duration(seven["rew"])),
        ("  by hand, layer by layer, given the heights", duration(seven["layered"])),
        ("  by hand, for exactly these 7 nodes", duration(seven["unrolled"])),
        ("First rotation of a zigzag path 28 deep", duration(zigzag["seconds"])),
        ("  resident memory of that tree", f"{zigzag['bytes'] / 1e6:.1f} MB"),
        (
            "100,000 random search trees of ten nodes",
            f"{run(program, 'forest', 100_000)['bytes'] / 1e6:.0f} MB",
        ),
    ]
    table("Small and sparse trees", ["Case", "Cost"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (large, sizes, small)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts))
    only = parser.parse_args().only
    program = build("moves", [generate(PROGRAMS / "moves/moves.rew"), PROGRAMS / "moves/moves_timing.c"])
    print(machine())
    for part in [parts[only]] if only else parts.values():
        part(program)


if __name__ == "__main__":
    main()
