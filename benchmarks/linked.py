"""Times the linked layout: a simplifier against OCaml, large rule sets, and a long list.

The peer needs `apt-get install ocaml`.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from pathlib import Path

from contest import contest, generate_as
from harness import BUILD, HERE, build, call, duration, generate, machine, run, table
from lists import list_passes
from rule_sets import rule_set

ROUNDS = 5
CHECKED_NODES = 1001


def build_ocaml(source: Path) -> Path:
    # A copy, because ocamlopt leaves its objects beside the source, and they would be taken for REW's.
    program = BUILD / f"{source.stem}_ocaml"
    copy = shutil.copyfile(source, program.with_suffix(".ml"))
    call(["ocamlopt", "-O3", "-unsafe", "-inline", "200", copy, "-o", program], hint=__doc__)
    return program


def simplify(given: argparse.Namespace) -> None:
    module = generate(HERE / "terms.rew", "-I", str(HERE.parent / "examples" / "simplify"))
    ours, peer = build("terms", [module, HERE / "terms_timing.c"]), build_ocaml(HERE / "terms.ml")
    rows = []
    for size in given.nodes:
        commands = {"rew": (ours, size), "ocaml": (peer, size), "tuned": (peer, size, "tuned")}
        results = contest(f"{size:,} nodes", commands, ROUNDS)
        rew, *others = (figures["simplify"] for figures in results.values())
        rows.append([f"{size:,}", *map(duration, (rew, *others)), f"{min(others) / rew:.2f}"])
    headers = ["Nodes", "REW", "OCaml", "OCaml, never collecting", "Faster OCaml / REW"]
    table("Simplifying a term, for each node", headers, rows)


def children_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def build_rules(count: int) -> tuple[Path, float, float]:
    """The program for so many rules, checked against the evaluator, and the seconds to C and from C."""
    BUILD.mkdir(exist_ok=True)
    spec = BUILD / f"rules_{count}.rew"
    spec.write_text(rule_set(count))
    start = children_time()
    module = generate_as("terms", spec, "-I", str(HERE))
    generated = children_time()
    program = build(spec.stem, [module, HERE / "terms_timing.c"])
    built = children_time()
    rewc = Path(sys.executable).with_name("rewc")
    expected = call([rewc, "run", "--interpret", "-I", HERE, spec, "answer", str(CHECKED_NODES)])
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
    parser.add_argument("--rules", type=int, nargs="+", default=[10, 100, 1000], help="the sets' sizes")
    parser.add_argument("--length", type=int, default=1_000_000, help="of the list")
    given = parser.parse_args()
    print(machine())
    for part in given.only:
        parts[part](given)


if __name__ == "__main__":
    main()
