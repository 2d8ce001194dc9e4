"""How the time of each pass over a list grows with its length."""

from __future__ import annotations

from collections.abc import Sequence

from contest import contest
from harness import PROGRAMS, build, duration, generate, table

RESHAPING = "filter", "reverse"


def list_passes(layout: str, passes: Sequence[str], length: int, rounds: int) -> None:
    module = generate(PROGRAMS / "recursion/lists.rew", "--layout", layout)
    program = build(f"lists_{layout}", [module, PROGRAMS / "recursion/lists_timing.c"])
    mode = ["reshape"] if set(passes) & set(RESHAPING) else []
    lengths = length // 10, length
    short, long = (contest(f"{n:,} elements", {layout: (program, n, *mode)}, rounds)[layout] for n in lengths)
    rows = [
        [name.capitalize(), duration(short[name]), duration(long[name]), f"{long[name] / short[name]:.1f}"]
        for name in passes
    ]
    table(f"A `{layout}` list, on one thread", ["", *(f"{n:,} elements" for n in lengths), "Growth"], rows)
