"""Times the bundled ordered map against std::map, absl::btree_map and a pointer AVL tree.

The peers need `apt-get install g++ libabsl-dev libmimalloc-dev`.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from chart import Panel, chart
from contest import Figures, contest, generate_as
from harness import HERE, build, duration, machine, table

LAYOUTS = "bfs", "linked"
CONTENDERS = {
    "bfs": "REW",
    "linked": "REW, linked",
    "std": "std::map",
    "btree": "absl::btree_map",
    "avl": "Pointer AVL",
}
MEASURES = {
    "insert": "Insert",
    "find": "Find",
    "batched find": "Batched find",
    "remove": "Remove",
    "sum": "Sum of values, a key",
    "read-heavy": "Mix of 90% finds",
    "update-heavy": "Mix of 50% finds",
    "bytes": "Resident bytes a key",
    "slowest insert": "Slowest insert",
    "slowest remove": "Slowest remove",
}
PARTS = "speed", "slowest", "compact"
ORDERS = "random", "sorted"
CHARTED = 20, "random"


def whole(value: float) -> str:
    return f"{value:.0f}"


def panels(results: Mapping[str, Figures]) -> list[Panel]:
    return [
        Panel(
            title,
            {CONTENDERS[name]: figures[measure] for name, figures in results.items()},
            whole if measure == "bytes" else duration,
        )
        for measure, title in MEASURES.items()
        if all(measure in figures for figures in results.values())
    ]


def show(title: str, measures: Sequence[Panel]) -> None:
    """Prints the figures, and how many times REW is better than the two maps that people use."""
    names = list(measures[0].bars)
    peers = [peer for peer in ("std::map", "absl::btree_map") if {peer, "REW"} <= set(names)]
    rows = [
        [
            measure.title,
            *map(measure.spell, measure.bars.values()),
            *(ratio(measure.bars[peer] / measure.bars["REW"]) for peer in peers),
        ]
        for measure in measures
    ]
    table(title, ["", *names, *(f"{peer} / REW" for peer in peers)], rows)


def ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"1/{1 / value:,.0f}"


def draw(path: Path, measures: Sequence[Panel]) -> None:
    """Charts the slower of the two slowest operations, which makes nine panels."""
    *steady, insert, remove = measures
    slowest = {name: max(insert.bars[name], remove.bars[name]) for name in insert.bars}
    title = f"An ordered map of {2 ** CHARTED[0]:,} {CHARTED[1]} 64-bit keys and values, on one thread"
    note = "Time for one operation. Shorter is better, each panel has its own scale, and the best is in bold."
    ours = [CONTENDERS[layout] for layout in LAYOUTS]
    svg = chart(title, note, [*steady, Panel("Slowest single operation", slowest, duration)], ours)
    path.write_text(svg, encoding="utf-8")


def compact(program: Path, rounds: Mapping[int, int]) -> None:
    rows = []
    for bits in rounds:
        commands = {
            f"`{way}`, {layout}": (program, way, layout, "random", bits)
            for layout in LAYOUTS
            for way in ("from_sorted", "rebuild")
        }
        for name, figures in contest(f"compact, 2^{bits}", commands, rounds[bits]).items():
            times = (duration(figures[measure]) for measure in ("build", "find", "batched find", "sum"))
            rows.append([name, f"2^{bits}", f"{figures['bytes']:.1f}", *times])
    headers = ["After", "Keys", "Resident bytes a key", "Its time a key", "Find", "Batched find", "Sum"]
    table("Compact maps", headers, rows)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, nargs="+", default=[16, 20, 23], help="for 2^BITS keys")
    parser.add_argument("--order", choices=ORDERS, nargs="+", default=ORDERS)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--contenders", choices=CONTENDERS, nargs="+", default=list(CONTENDERS))
    parser.add_argument("--rounds", type=int, help="default: 3, or 1 above 2^20 keys")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw 2^20 random keys into this file")
    given = parser.parse_args()
    if given.chart and not {*CHARTED, "speed", "slowest"} <= {*given.bits, *given.order, *given.only}:
        parser.error("the chart needs `speed` and `slowest` on 2^20 random keys")
    return given


def main() -> None:
    given = options()
    modules = [generate_as(layout, HERE / "ordered_map_u64.rew", "--layout", layout) for layout in LAYOUTS]
    libraries = ["-lmimalloc", "-labsl_throw_delegate"]
    program = build("ordered_map", [*modules, HERE / "ordered_map_timing.cpp"], libraries, hint=__doc__)
    print(machine())
    parts = [part for part in ("speed", "slowest") if part in given.only]
    rounds = {bits: given.rounds or (3 if bits <= 20 else 1) for bits in given.bits}
    for bits in given.bits if parts else ():
        for order in given.order:
            title, measures = f"2^{bits} keys in {order} order", []
            for part in parts:
                commands = {name: (program, part, name, order, bits) for name in given.contenders}
                times = rounds[bits] if part == "speed" else 1  # `slowest` makes its own passes
                measures += panels(contest(f"{title}, {part}", commands, times))
            show(title, measures)
            if given.chart and (bits, order) == CHARTED:
                draw(given.chart, measures)
    if "compact" in given.only:
        compact(program, rounds)


if __name__ == "__main__":
    main()
