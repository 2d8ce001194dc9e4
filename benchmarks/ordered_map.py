"""Times the bundled maps, btree and ordered_map, against absl::btree_map, std::map and a pointer AVL tree.

The peers need `apt-get install g++ libabsl-dev libmimalloc-dev`.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from chart import Panel, chart
from contest import Figures, contest, generate_as
from harness import PROGRAMS, build, duration, generate, machine, table, verdict

OURS = {"btree": "btree", "bfs": "ordered_map, bfs", "linked": "ordered_map, linked"}
CONTENDERS = OURS | {"absl": "absl::btree_map", "std": "std::map", "avl": "Pointer AVL"}
MEASURES = {
    "insert": "Insert",
    "sorted insert": "Sorted insert",
    "find": "Find",
    "batched find": "Batched find",
    "remove": "Remove",
    "sum": "Sum of values, a key",
    "insert all": "Insert 65,536 more",
    "read-heavy": "Mix of 90% finds",
    "update-heavy": "Mix of 50% finds",
    "bytes": "Resident bytes a key",
    "slowest insert": "Slowest insert",
    "slowest remove": "Slowest remove",
}
# The least speed of `btree` over `absl::btree_map`, for the first measures.
TARGETS = {16: (1.0, 0.8, 1.3, 2.5, 1.0, 5), 20: (1.3, 1.0, 1.3, 3.5, 1.3, 8, 3)}
CHARTED = 20


def whole(value: float) -> str:
    return f"{value:.1f}"


def measured(program: Path, names: Sequence[str], bits: int, rounds: int) -> dict[str, Figures]:
    def part(name: str, order: str, rounds: int) -> dict[str, Figures]:
        commands = {each: (program, name, each, order, bits) for each in names}
        return contest(f"2^{bits} {order} keys, {name}", commands, rounds)

    speed, bulk, ascending = (
        part(*each, rounds) for each in (("speed", "random"), ("bulk", "random"), ("fill", "sorted"))
    )
    slowest = part("slowest", "random", 1)  # It makes its own passes.
    return {
        name: {**speed[name], **bulk[name], **slowest[name], "sorted insert": ascending[name]["insert"]}
        for name in names
    }


def panels(results: Mapping[str, Figures], names: Mapping[str, str]) -> list[Panel]:
    return [
        Panel(
            title,
            {names[name]: figures[measure] for name, figures in results.items()},
            whole if measure == "bytes" else duration,
        )
        for measure, title in MEASURES.items()
    ]


def show(title: str, measures: Sequence[Panel]) -> None:
    rows = [[measure.title, *map(measure.spell, measure.bars.values())] for measure in measures]
    table(title, ["", *measures[0].bars], rows)


def summarise(pairs: Mapping[str, tuple[Figures, Figures]]) -> None:
    rows = [
        [title, *(f"{theirs[measure] / ours[measure]:.2f}" for ours, theirs in pairs.values())]
        for measure, title in MEASURES.items()
    ]
    table("How many times as good as absl::btree_map", ["", *pairs], rows)


def judge(bits: int, ours: Figures, theirs: Figures) -> None:
    for measure, target in zip(MEASURES, TARGETS.get(bits, ()), strict=False):
        verdict(f"With 2^{bits} keys, the speed of `{measure}`", theirs[measure] / ours[measure], target)
    if bits == CHARTED:
        verdict("The number of bytes a key", ours["bytes"], at_most=23)
        verdict("The slowest insert, in ms,", 1000 * ours["slowest insert"], at_most=1)


def draw(path: Path, measures: Sequence[Panel]) -> None:
    title = f"An ordered map of {2**CHARTED:,} 64-bit keys and values, on one thread"
    note = "Time for one operation. Shorter is better, each panel has its own scale, and the best is in bold."
    path.write_text(chart(title, note, measures, OURS.values()), encoding="utf-8")


def compact(program: Path, rounds: int) -> None:
    commands = {
        f"{title}, `{way}`": (program, way, name, "random", CHARTED)
        for name, title in OURS.items()
        for way in ("from_sorted", "rebuild")
    }
    rows = [
        [
            name,
            whole(figures["bytes"]),
            *(duration(figures[m]) for m in ("build", "find", "batched find", "sum")),
        ]
        for name, figures in contest("compact", commands, rounds).items()
    ]
    headers = ["After", "Resident bytes a key", "Its time a key", "Find", "Batched find", "Sum"]
    table(f"Compact maps of 2^{CHARTED} keys", headers, rows)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, nargs="+", default=[16, 20, 23], help="for 2^BITS keys")
    parser.add_argument(
        "--all", type=int, nargs="*", default=[CHARTED], metavar="BITS", help="run all contenders"
    )
    parser.add_argument(
        "--strings", type=int, nargs="*", default=[16, 20], metavar="BITS", help="and string keys"
    )
    parser.add_argument("--rounds", type=int, help="default: 15, or 3 for strings and above 2^20 keys")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw 2^20 keys into this file")
    given = parser.parse_args()
    if given.chart and CHARTED not in given.bits:
        parser.error("the chart needs 2^20 keys")
    return given


def main() -> None:
    given = options()
    modules = [
        generate_as(name, PROGRAMS / "maps/ordered_map_u64.rew", "--layout", name)
        for name in ("bfs", "linked")
    ]
    modules += (generate(PROGRAMS / f"maps/btree_{key}.rew") for key in ("u64", "str"))
    libraries = ["-lmimalloc", "-labsl_throw_delegate", "-labsl_strings"]
    program = build(
        "ordered_map", [*modules, PROGRAMS / "maps/ordered_map_timing.cpp"], libraries, hint=__doc__
    )
    print(machine())
    pairs: dict[str, tuple[Figures, Figures]] = {}
    for bits, kind in [*((bits, "") for bits in given.bits), *((bits, "-str") for bits in given.strings)]:
        names = {f"{name}{kind}": CONTENDERS[name] for name in ("btree", "absl")}
        title, is_slow = f"2^{bits} {'strings' if kind else 'numbers'}", bits > 20 or bool(kind)
        results = measured(program, list(names), bits, given.rounds or (3 if is_slow else 15))
        if bits in given.all and not kind:
            results |= measured(program, [name for name in CONTENDERS if name not in names], bits, 3)
            names, results = CONTENDERS, {name: results[name] for name in CONTENDERS}
        show(title, measures := panels(results, names))
        pairs[title] = results[f"btree{kind}"], results[f"absl{kind}"]
        if not kind:
            judge(bits, *pairs[title])
        if given.chart and (bits, kind) == (CHARTED, ""):
            draw(given.chart, measures)
    summarise(pairs)
    if CHARTED in given.all:
        compact(program, given.rounds or 3)


if __name__ == "__main__":
    main()
