"""The k-d tree of examples/kd_tree against SciPy's cKDTree. Needs the `benchmarks` extra.

SciPy is timed with its defaults, which cut at medians, and with cuts at midpoints, which build sooner.
Each ratio is to the faster of the two. Its queries get as many workers as REW has threads, but its build can
use only one.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import harness
import numpy as np
from scipy.spatial import cKDTree

import rew

POINTS, QUERIES = 1_000_000, 100_000
RADIUS = 0.02  # It holds about 33 points.
TARGETS = {"Build": 1.0, "Ten nearest": 0.7, "Within a radius": 0.6}
SETTINGS = {"medians": {}, "midpoints": {"balanced_tree": False, "compact_nodes": False}}


def jobs(threads: int) -> dict[str, dict[str, Callable[[], object]]]:
    """The contenders for each job, REW first. They are checked to agree."""
    spec = rew.load(harness.HERE.parent / "examples/kd_tree/kd_tree.rew")
    random = np.random.default_rng(0)
    points, queries = random.random((POINTS, 3)), random.random((QUERIES, 3))
    tree = spec.build(points)
    build = {"REW": partial(spec.build, points)}
    nearest = {"REW": partial(spec.nearest.many, tree, queries)}
    within = {"REW": partial(spec.within.many, tree, queries, RADIUS)}
    for name, options in SETTINGS.items():
        build[name] = partial(cKDTree, points, **options)
        peer = build[name]()
        nearest[name] = partial(peer.query, queries, 10, workers=threads)
        within[name] = partial(peer.query_ball_point, queries, RADIUS, workers=threads, return_sorted=False)
        np.testing.assert_array_equal(np.asarray(nearest["REW"]())["row"], nearest[name]()[1])
        assert [sorted(rows.tolist()) for rows in within["REW"]()] == list(map(sorted, within[name]()))
    return dict(zip(TARGETS, (build, nearest, within), strict=True))


def measure(threads: int) -> None:
    times = {job: list(harness.compare(contenders, 5).values()) for job, contenders in jobs(threads).items()}
    ratios = {job: ours / min(theirs) for job, (ours, *theirs) in times.items()}
    where = harness.thread_count(threads)
    harness.table(
        f"{POINTS:,} points and {QUERIES:,} queries, {where}",
        ["", "REW", *(f"SciPy, {name}" for name in SETTINGS), "Times SciPy"],
        [(job, *map(harness.duration, times[job]), f"{ratios[job]:.2f}") for job in times],
    )
    for job, target in TARGETS.items():
        harness.verdict(f"{job} on {where}: REW's time over SciPy's", ratios[job], at_most=target)


if __name__ == "__main__":
    harness.on_one_thread_and_two(measure)
