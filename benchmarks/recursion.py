"""Times recursive functions on a full tree against an array and a pointer tree, and on a long list."""

from __future__ import annotations

import argparse

from harness import HERE, build, duration, generate, machine, progress, run, table
from lists import list_passes


def tree(layers: int) -> None:
    program = build("recursion", [generate(HERE / "recursion.rew"), HERE / "recursion_timing.c"])
    figures = {threads: run(program, layers, threads=threads) for threads in progress((1, 2), "threads")}
    rows = []
    for name in "map", "sum":
        for threads, own in figures.items():
            rew, array, pointer = (own[f"{name} {contender}"] for contender in ("rew", "array", "pointer"))
            times = map(duration, (rew, array, pointer))
            rows.append([name.capitalize(), threads, *times, f"{rew / array:.2f}", f"{rew / pointer:.2f}"])
    headers = ["", "Threads", "REW", "Array loop", "Pointer tree", "REW / array", "REW / pointers"]
    table(f"A full tree of {layers} layers", headers, rows)
    mirrors = {
        title: [own[f"mirror {name}"] for own in figures.values()]
        for name, title in (("rew", "REW"), ("pointer", "Pointer tree"))
    }
    rows = [
        [title, duration(one), duration(two), f"{one / two:.2f}"] for title, (one, two) in mirrors.items()
    ]
    table("Its recursive mirror", ["", "One thread", "Two threads", "Speed-up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tree", "list"])
    parser.add_argument("--layers", type=int, default=23, help="of the tree")
    parser.add_argument("--length", type=int, default=1_000_000, help="of the list")
    given = parser.parse_args()
    print(machine())
    if given.only != "list":
        tree(given.layers)
    if given.only != "tree":
        list_passes("bfs", ["build", "map", "sum", "print"], given.length, rounds=7)


if __name__ == "__main__":
    main()
