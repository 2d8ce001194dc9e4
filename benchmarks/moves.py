"""Times single moves against memcpy and against hand-written C."""

from __future__ import annotations

import argparse
from pathlib import Path

from harness import HERE, build, duration, generate, machine, progress, run, table

KINDS = "pull-up", "pull-down", "rotation", "double rotation", "swap", "four-cycle"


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
    rows = []
    for kind, layers in progress([(kind, layers) for kind in KINDS for layers in range(4, 25, 4)], "sizes"):
        both = [run(program, "warm", layers, kind, threads=threads) for threads in (1, 2)]
        times = (duration(figures[name]) for figures in both for name in ("rew", "layered", "recursive"))
        rows.append([kind, f"2^{layers}", *times])
    headers = [f"{name}, {threads}" for threads in (1, 2) for name in ("REW", "Layers", "Recursion")]
    table("By size, on 1 and on 2 threads", ["Move", "Nodes", *headers], rows)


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
    program = build("moves", [generate(HERE / "moves.rew"), HERE / "moves_timing.c"])
    print(machine())
    for part in [parts[only]] if only else parts.values():
        part(program)


if __name__ == "__main__":
    main()
