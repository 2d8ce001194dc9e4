"""Times red-black insertion on the linked and counted layouts against std::map on mimalloc, and a bare call.

The peer needs `apt-get install g++ libmimalloc-dev`.
"""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path

from contest import contest
from harness import BUILD, PROGRAMS, build, duration, generate, machine, table, verdict

ROUNDS = 5
LAYOUTS = "linked", "counted"
WORKLOADS = (20, "random"), (16, "random"), (20, "sorted")


def build_on(layout: str) -> Path:
    folder = BUILD / layout
    module = generate(PROGRAMS / "maps/red_black.rew", "--layout", layout, folder=folder)
    return build(
        "red_black", [module, PROGRAMS / "maps/red_black_timing.cpp"], ["-lmimalloc"], __doc__, folder
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layouts", choices=LAYOUTS, nargs="+", default=LAYOUTS)
    programs = {layout: build_on(layout) for layout in parser.parse_args().layouts}
    contenders = {f"`{layout}`": (program, "rew") for layout, program in programs.items()}
    ours = list(contenders)
    contenders["std::map"] = next(iter(programs.values())), "std"
    print(machine())
    rows, workloads = [], []
    for bits, order in WORKLOADS:
        label = f"2^{bits}, {order}"
        results = contest(label, {name: (*start, order, bits) for name, start in contenders.items()}, ROUNDS)
        times = (duration(figures["insert"]) for figures in results.values())
        ratios = (f"{results['std::map']['insert'] / results[name]['insert']:.2f}" for name in ours)
        rows.append((label, *times, *ratios, *(f"{figures['bytes']:.0f}" for figures in results.values())))
        workloads.append(results)
    headers = ["Keys", *contenders, *(f"std::map / {name}" for name in ours)]
    table("Red-black insertion", [*headers, *(f"Bytes a key, {name}" for name in contenders)], rows)
    for name in ours:
        call = statistics.median(results[name]["call"] for results in workloads)
        print(f"On {name}, a call from C that only looks at the root takes {duration(call)}.\n")
    if len(ours) == len(LAYOUTS):
        least = min(results["`linked`"]["insert"] / results["`counted`"]["insert"] for results in workloads)
        verdict("The least ratio of `linked` to `counted`", least, at_least=1)


if __name__ == "__main__":
    main()
