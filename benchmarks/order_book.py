"""Times the order book of examples/order_book against std::map with a std::list at each price, on mimalloc.

The peer needs `apt-get install g++ libmimalloc-dev`.
"""

from __future__ import annotations

from contest import contest
from harness import HERE, PROGRAMS, build, duration, generate, machine, table, verdict

ROUNDS = 15
WORKLOADS = (20, 100), (50, 1_000), (200, 10_000), (2_000, 10_000), (20_000, 100_000)  # ticks, and orders


def main() -> None:
    module = generate(HERE.parent / "examples" / "order_book" / "book.rew")
    program = build("order_book", [module, PROGRAMS / "maps/order_book_timing.cpp"], ["-lmimalloc"], __doc__)
    print(machine())
    rows, ratios = [], []
    for spread, resting in WORKLOADS:
        label = f"{resting:,} over {spread:,} ticks"
        results = contest(label, {name: (program, name, spread, resting) for name in ("rew", "std")}, ROUNDS)
        ours, theirs = (figures["event"] for figures in results.values())
        ratios.append(ours / theirs)
        rows.append((label, duration(ours), duration(theirs), f"{ratios[-1]:.2f}"))
    table("One event of an order book", ["Orders", "REW", "std::map and std::list", "Ratio"], rows)
    verdict("The greatest ratio", max(ratios), at_most=1.2)


if __name__ == "__main__":
    main()
