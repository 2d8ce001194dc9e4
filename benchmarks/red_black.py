"""Times red-black insertion on the linked layout against std::map on mimalloc, and a bare call from C.

The peer needs `apt-get install g++ libmimalloc-dev`.
"""

from __future__ import annotations

from contest import contest
from harness import HERE, build, duration, generate, machine, table

ROUNDS = 5
WORKLOADS = (20, "random"), (16, "random"), (20, "sorted")


def main() -> None:
    sources = [generate(HERE / "red_black.rew"), HERE / "red_black_timing.cpp"]
    program = build("red_black", sources, ["-lmimalloc"], hint=__doc__)
    print(machine())
    rows, calls = [], []
    for bits, order in WORKLOADS:
        label = f"2^{bits}, {order}"
        results = contest(label, {name: (program, name, order, bits) for name in ("rew", "std")}, ROUNDS)
        own, peer = results["rew"], results["std"]
        times = duration(own["insert"]), duration(peer["insert"]), f"{peer['insert'] / own['insert']:.2f}"
        rows.append((label, *times, f"{own['bytes']:.0f}", f"{peer['bytes']:.0f}"))
        calls.append(own["call"])
    headers = "Keys", "REW", "std::map", "Times as fast", "Bytes a key, REW", "std::map"
    table("Red-black insertion", headers, rows)
    print(f"A call from C that only looks at the root takes {duration(sorted(calls)[1])}.")


if __name__ == "__main__":
    main()
