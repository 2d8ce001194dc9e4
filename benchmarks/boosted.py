"""The boosted trees of examples/boosted against LightGBM's `predict`. Needs the `benchmarks` extra.

Both get the same C-ordered rows of float64 and as many threads, and give the same raw scores to the last bit.
"""

from __future__ import annotations

import runpy
from functools import partial

import harness
import numpy as np

ROWS, TREES = 50_000, 100
LEAVES = 31, 255  # The first is LightGBM's default.
TARGET = 0.4


def measure(threads: int) -> None:
    example = runpy.run_path(str(harness.HERE.parent / "examples/boosted/boosted.py"))
    known, (rows, _) = example["sample"](20_000, seed=0), example["sample"](ROWS, seed=1)
    times = {}
    for leaves in LEAVES:
        model = example["fit"](*known, TREES, num_leaves=leaves, num_threads=1)
        contenders = {
            "REW": partial(example["spec"].predict.many, example["import_forest"](model), rows),
            "LightGBM": partial(model.predict, rows, raw_score=True, num_threads=threads),
        }
        np.testing.assert_array_equal(*(contender() for contender in contenders.values()))
        times[leaves] = list(harness.compare(contenders, 9).values())
    where = harness.thread_count(threads)
    harness.table(
        f"{TREES} boosted trees on {ROWS:,} rows, {where}",
        ["Leaves of a tree", "REW", "LightGBM", "Times LightGBM"],
        [
            (leaves, *map(harness.duration, pair), f"{pair[0] / pair[1]:.2f}")
            for leaves, pair in times.items()
        ],
    )
    for leaves, (ours, theirs) in times.items():
        what = f"With {leaves} leaves on {where}, REW's time over LightGBM's"
        harness.verdict(what, ours / theirs, at_most=TARGET)


if __name__ == "__main__":
    harness.on_one_thread_and_two(measure)
