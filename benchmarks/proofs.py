"""How much `rewc prove` proves of textbook rule sets and of the bundled library, and how soon.

Needs the `prove` extra.
"""

from __future__ import annotations

import time
from pathlib import Path

import harness
from harness import HERE, PROGRAMS, duration, table, verdict

from rew.frontend import check_file
from rew.proofs.driver import Search
from rew.proofs.verdicts import Verdict

ORDERS = {"in size": "size", "by the values": "polynomials", "path order": "paths", "dependency": "pairs"}
MODULES = "option", "list", "array", "priority_queue", "ordered_map", "btree"


def proved(path: Path) -> dict[str, tuple[Verdict, float]]:
    """Each definition that the file offers, with the seconds that its search and its check take."""
    program = check_file(path, for_proofs=True).program
    search, found = Search(program), {}
    for name, function in program.functions.items():
        if path.samefile(function.span.source.name) and not name.startswith("_"):
            start = time.process_time()
            found[name] = search.verdict(name), time.process_time() - start
    return found


def orders(found: Verdict) -> str:
    return ", ".join(order for words, order in ORDERS.items() if any(words in r for r in found.reasons))


def rule_sets() -> None:
    found = proved(PROGRAMS / "terms/proofs.rew")
    rows = [(f"`{name}`", v.kind, orders(v), duration(seconds)) for name, (v, seconds) in found.items()]
    table("Rule sets", ["Rule set", "Verdict", "By", "Time"], rows)
    times = [seconds for v, seconds in found.values() if v.kind == "ends"]
    print(f"{len(times)} of {len(found)} are proved, the slowest in {duration(max(times))}.")
    verdict("The share", len(times) / len(found), at_least=0.75)


def library() -> None:
    rows = []
    for module in MODULES:
        verdicts, times = zip(*proved(HERE.parent / f"rew/library/{module}.rew").values(), strict=True)
        counts = len(verdicts), sum(v.kind == "ends" for v in verdicts), sum(bool(v.bound) for v in verdicts)
        rows.append((f"`{module}`", *counts, duration(max(times)), duration(sum(times))))
    table("The bundled library", ["Module", "Functions", "Proved", "With a bound", "Slowest", "All"], rows)


if __name__ == "__main__":
    print(harness.machine(), flush=True)
    rule_sets()
    library()
