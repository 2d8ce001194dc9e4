"""Times the linked layout: a simplifier against OCaml, large rule sets, and a long list.

The simplifier also runs on the counted layout. The peer needs `apt-get install ocaml`.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path

from contest import contest, generate_as
from harness import BUILD, HERE, PROGRAMS, build, build_ocaml, call, duration, machine, run, table, verdict
from lists import list_passes
from rule_sets import rule_set

ROUNDS = 5
CHECKED_NODES = 1001
TARGET_NODES = 10**6
LAYOUTS = "linked", "counted"


def build_simplifier(layout: str) -> Path:
    """The example names its layout, so a copy with that word changed stands beside the spec that uses it."""
    folder = BUILD / layout
    folder.mkdir(parents=True, exist_ok=True)
    example = (HERE.parent / "examples" / "simplify" / "simplify.rew").read_text()
    (folder / "simplify.rew").write_text(re.sub(r"@layout\(\w+\)", f"@layout({layout})", example))
    module = generate_as("terms", PROGRAMS / "terms/terms.rew", "-I", str(PROGRAMS / "terms"), folder=folder)
    return build("terms", [module, PROGRAMS / "terms/terms_timing.c"], folder=folder)


def simplify(given: argparse.Namespace) -> None:
    ours = {layout: build_simplifier(layout) for layout in given.layouts}
    peer = build_ocaml("terms_ocaml", [PROGRAMS / "terms/scramble.ml", PROGRAMS / "terms/terms.ml"])
    rows, times = [], {}
    for size in given.nodes:
        commands = {layout: (program, size) for layout, program in ours.items()}
        commands |= {"ocaml": (peer, size), "tuned": (peer, size, "tuned")}
        results = contest(f"{size:,} nodes", commands, ROUNDS)
        own = times[size] = {name: figures["simplify"] for name, figures in results.items()}
        ratios = (f"{min(own['ocaml'], own['tuned']) / own[layout]:.2f}" for layout in ours)
        rows.append([f"{size:,}", *map(duration, own.values()), *ratios])
    names = [f"`{layout}`" for layout in ours]
    headers = ["Nodes", *names, "OCaml", "OCaml, never collecting", *(f"Faster OCaml / {n}" for n in names)]
    table("Simplifying a term, for each node", headers, rows)
    if "counted" in ours and TARGET_NODES in times:
        ratio = times[TARGET_NODES]["tuned"] / times[TARGET_NODES]["counted"]
        verdict(f"At {TARGET_NODES:,} nodes, OCaml that never collects / `counted`", ratio, at_least=1.3)


def children_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def build_rules(count: int) -> tuple[Path, float, float]:
    """The program for so many rules, checked against the evaluator, and the seconds to C and from C."""
    BUILD.mkdir(exist_ok=True)
    spec = BUILD / f"rules_{count}.rew"
    spec.write_text(rule_set(count))
    start = children_time()
    module = generate_as("terms", spec, "-I", str(PROGRAMS / "terms"))
    generated = children_time()
    program = build(spec.stem, [module, PROGRAMS / "terms/terms_timing.c"])
    built = children_time()
    rewc = Path(sys.executable).with_name("rewc")
    expected = call(
        [rewc, "run", "--interpret", "-I", PROGRAMS / "terms", spec, "answer", str(CHECKED_NODES)]
    )
    if run(program, CHECKED_NODES)["answer after"] != int(expected):
        sys.exit(f"{count} rules: the C and the evaluator give different normal forms")
    return program, generated - start, built - generated


def rules(given: argparse.Namespace) -> None:
    rows, fewest = [], None
    for count in given.rules:
        program, *building = build_rules(count)
        figures = contest(f"{count} rules", {"rew": (program, 1_000_001)}, ROUNDS)["rew"]
        fewest = fewest or figures
        matching = (
            f"{duration(figures[name])} ({figures[name] / fewest[name]:.2f})"
            for name in ("again", "simplify")
        )
        rows.append([f"{count:,}", *map(duration, building), *matching])
    headers = ["Rules", "To C", "C compiler", "Matching, a node (ratio)", "Normalizing, a node (ratio)"]
    table("Rule sets, on a term of a million nodes", headers, rows)


def long_list(given: argparse.Namespace) -> None:
    list_passes("linked", ["build", "map", "sum", "print", "filter", "reverse"], given.length, ROUNDS)


def main() -> None:
    parts = {"simplify": simplify, "rules": rules, "list": long_list}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--nodes", type=int, nargs="+", default=[10**5, 10**6, 10**7], help="to simplify")
    parser.add_argument("--layouts", choices=LAYOUTS, nargs="+", default=LAYOUTS, help="to simplify on")
    parser.add_argument("--rules", type=int, nargs="+", default=[10, 100, 1000], help="the sets' sizes")
    parser.add_argument("--length", type=int, default=1_000_000, help="of the list")
    given = parser.parse_args()
    print(machine())
    for part in given.only:
        parts[part](given)


if __name__ == "__main__":
    main()
