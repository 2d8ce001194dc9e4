"""Import a scikit-learn random forest, prune it in place, and predict. Needs the `examples` extra."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import rew

spec = rew.load(Path(__file__).with_name("forest.rew"))
TREE: rew.TreeType = spec.tree


def import_tree(estimator: DecisionTreeRegressor) -> rew.Tree:
    """scikit-learn keeps a tree as a node table already, so no Python runs per node."""
    table = estimator.tree_
    is_split = table.children_left >= 0
    mean = table.value[:, 0, 0]
    risk = table.impurity * table.weighted_n_node_samples / table.weighted_n_node_samples[0]
    return TREE.from_arrays(
        np.where(is_split, "Split", "Leaf"),
        np.column_stack([table.children_left, table.children_right]),
        {
            "feature": table.feature,
            "threshold": table.threshold,
            "nan_below": table.missing_go_to_left,
            "mean": mean,
            "risk": risk,
            "answer": mean,
            "leaf_risk": risk,
        },
    )


def predict(trees: list[rew.Tree], rows: ArrayLike) -> NDArray[np.float64]:
    rows = np.ascontiguousarray(rows, dtype=np.float32)
    total = np.zeros(len(rows))
    for tree in trees:
        total += spec.predict.many(tree, rows)
    return total / len(trees)


def fit(rows: ArrayLike, targets: ArrayLike, **options: float) -> RandomForestRegressor:
    return RandomForestRegressor(n_estimators=50, random_state=0, **options).fit(rows, targets)


def main() -> None:
    rows, targets = load_diabetes(return_X_y=True)
    rows[np.random.default_rng(0).random(rows.shape) < 0.05] = np.nan  # Some were not measured.
    forest = fit(rows, targets)
    trees = [import_tree(estimator) for estimator in forest.estimators_]
    np.testing.assert_array_equal(predict(trees, rows), forest.predict(rows))
    print(f"imported: {sum(tree.size for tree in trees)} nodes, predictions equal scikit-learn's")

    for alpha in (2.0, 20.0, 200.0):
        spec.prune.each(trees, alpha)
        pruned = fit(rows, targets, ccp_alpha=alpha)
        np.testing.assert_array_equal(predict(trees, rows), pruned.predict(rows))
        nodes = sum(tree.size for tree in trees)
        assert nodes == sum(estimator.tree_.node_count for estimator in pruned.estimators_)
        print(f"pruned at {alpha}: {nodes} nodes, predictions equal scikit-learn's")


if __name__ == "__main__":
    main()
