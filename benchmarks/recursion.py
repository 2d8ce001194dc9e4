"""Times recursive functions: on a full tree beside an array and a pointer tree, on a list, and building."""

from __future__ import annotations

import argparse

from harness import PROGRAMS, build, duration, generate, machine, progress, run, table
from lists import list_passes


def tree(layers: int) -> None:
    program = build(
        "recursion",
        [generate(PROGRAMS / "recursion/recursion.rew"), PROGRAMS / "recursion/recursion_timing.c"],
    )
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


def building(layers: int) -> None:
    titles = {
        "build": f"{layers} layers from a range",
        "map": "A map of that to a new tree",
        "partition": f"{layers - 3} layers by partitioning an array",
        "medium": "12 layers from a range",
        "small": "4 layers from a range",
    }
    for layout in "bfs", "linked", "counted":
        module = generate(PROGRAMS / "recursion/building.rew", "--layout", layout)
        figures = run(
            build(f"building_{layout}", [module, PROGRAMS / "recursion/building_timing.c"]), layers, threads=2
        )
        times = {title: (figures[f"{name} 1"], figures[f"{name} 2"]) for name, title in titles.items()}
        rows = [
            [title, duration(one), duration(two), f"{one / two:.2f}"] for title, (one, two) in times.items()
        ]
        table(f"Building a `{layout}` tree", ["", "One thread", "Two threads", "Speed-up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tree", "building", "list"])
    parser.add_argument("--layers", type=int, default=23, help="of the tree")
    parser.add_argument("--length", type=int, default=1_000_000, help="of the list")
    given = parser.parse_args()
    print(machine())
    if given.only in (None, "tree"):
        tree(given.layers)
    if given.only in (None, "building"):
        building(given.layers - 1)
    if given.only in (None, "list"):
        list_passes("bfs", ["build", "map", "sum", "print"], given.length, rounds=7)


if __name__ == "__main__":
    main()
