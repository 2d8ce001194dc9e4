"""Find the neighbours of points in space with a k-d tree, and check them by brute force."""

from pathlib import Path

import numpy as np

import rew

spec = rew.load(Path(__file__).with_name("kd_tree.rew"))


def main(count: int = 100_000, radius: float = 0.1) -> None:
    random = np.random.default_rng(0)
    points, queries = random.normal(size=(count, 3)), random.normal(size=(100, 3))
    tree = spec.build(points)
    print(f"{count:,} points lie in a tree of depth {tree.depth}")

    nearest = spec.nearest.many(tree, queries)  # For each query, a structured array of distances and rows.
    within = spec.within.many(tree, queries, radius)
    for query, neighbours, rows in zip(queries, nearest, within, strict=True):
        distances = np.linalg.norm(points - query, axis=1)
        np.testing.assert_array_equal(neighbours["row"], distances.argsort()[:10])
        np.testing.assert_array_equal(np.sort(rows), np.flatnonzero(distances <= radius))
    print(f"the ten nearest are {nearest.values['distance'].mean():.3f} away on average")
    print(f"up to {np.diff(within.offsets).max()} are within {radius}, as brute force finds too")


if __name__ == "__main__":
    main()
