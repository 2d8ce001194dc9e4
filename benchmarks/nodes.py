"""Filters of scalars against the same in C, and the median of examples/median against pandas.

Needs the `benchmarks` extra.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import harness
import numpy as np
import pandas as pd
from harness import HERE, PROGRAMS, duration, table, verdict

import rew

WIDTHS = 100, 1000, 10_000, 100_000, 1_000_000
TICKS = 1_000_000


def filters() -> None:
    sources = [
        harness.generate(PROGRAMS / "streams/filters.rew"),
        PROGRAMS / "streams/filters_peers.c",
        PROGRAMS / "streams/filters_timing.c",
    ]
    times = harness.run(harness.build("filters", sources))
    jobs = [f"{name} {method}" for name in ("smooth", "meter") for method in ("step", "run")]
    pairs = {job: (times[f"{job} REW"], times[f"{job} C"]) for job in jobs}
    rows = [(f"`{j.replace(' ', '_')}`", *map(duration, p), f"{p[0] / p[1]:.2f}") for j, p in pairs.items()]
    table("A tick of a filter", ["", "REW", "C", "Times C"], rows)
    verdict("The worst of REW's times over C's", max(a / b for a, b in pairs.values()), at_most=1.1)


def medians(width: int) -> tuple[float, float]:
    """Seconds for a tick, in REW and in pandas. REW's window is full already, and pandas' has to fill."""
    xs = np.random.default_rng(width).random(width + TICKS)
    state, series = rew.load(HERE.parent / "examples/median/median.rew").median.new(), pd.Series(xs)
    np.testing.assert_array_equal(state.run(xs, width), series.rolling(width).median())
    fresh = iter(np.random.default_rng(0).random((4, TICKS)))
    contenders: dict[str, Callable[[], object]] = {
        "REW": lambda: state.run(next(fresh), width),
        "pandas": lambda: series.rolling(width).median(),
    }
    times = harness.compare(contenders, 3)
    return times["REW"] / TICKS, times["pandas"] / len(xs)


def main() -> None:
    print(harness.machine(), flush=True)
    filters()
    times = {width: medians(width) for width in WIDTHS}
    rows = [
        (f"{width:,}", *map(duration, (ours, ours / math.log2(width), theirs)), f"{ours / theirs:.2f}")
        for width, (ours, theirs) in times.items()
    ]
    table("A tick of a sliding median", ["Width", "REW", "Over log₂ width", "pandas", "Times pandas"], rows)
    verdict("At 1,000, REW's time over pandas'", times[1000][0] / times[1000][1], at_most=1.0)


if __name__ == "__main__":
    main()
