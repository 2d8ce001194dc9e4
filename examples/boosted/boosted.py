"""Import a LightGBM model, and run all its trees on all rows in one call. Needs the `examples` extra."""

from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

import rew

spec = rew.load(Path(__file__).with_name("boosted.rew"))


def import_tree(node: dict[str, Any]) -> Any:
    if "leaf_value" in node:
        return spec.Leaf(node["leaf_value"])
    feature, threshold = node["split_feature"], node["threshold"]
    yes, no = import_tree(node["left_child"]), import_tree(node["right_child"])
    if node["decision_type"] == "==":
        return spec.Category(feature, np.bincount([int(code) for code in threshold.split("||")]) > 0, yes, no)
    # If training met no NaN in this feature, LightGBM takes one for zero.
    or_nan = node["default_left"] if node["missing_type"] == "NaN" else threshold >= 0
    return spec.Number(feature, threshold, or_nan, yes, no)


def import_forest(model: lightgbm.Booster) -> rew.Tree:
    """The forest's predictions are the model's raw scores."""
    trees = model.dump_model()["tree_info"]
    if model.num_model_per_iteration() > 1 or any(map(model.params.get, ["zero_as_missing", "linear_tree"])):
        raise ValueError("the model must have one output, and neither `zero_as_missing` nor `linear_tree`")
    return rew.Tree(spec.Forest([import_tree(tree["tree_structure"]) for tree in trees]))


def sample(count: int, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rows of two categories and eighteen numbers, of which a twentieth are missing, and their targets."""
    random = np.random.default_rng(seed)
    rows = np.column_stack([random.integers(0, [12, 100], (count, 2)), random.normal(size=(count, 18))])
    targets = np.sin(rows[:, :2] ** 2).sum(1) + np.sin(2 * rows[:, 2:]) @ np.linspace(1, 0, 18)
    targets += rows[:, 2] * rows[:, 3] + random.normal(0, 0.5, count)
    rows[random.random(rows.shape) < 0.05] = np.nan
    return rows, targets


def fit(
    rows: NDArray[np.float64], targets: NDArray[np.float64], trees: int, **options: Any
) -> lightgbm.Booster:
    data = lightgbm.Dataset(rows, targets, categorical_feature=[0, 1])
    return lightgbm.train({"verbose": -1, **options}, data, trees)


def main(trees: int = 100) -> None:
    model = fit(*sample(20_000, seed=0), trees)
    forest, (rows, _) = import_forest(model), sample(100_000, seed=1)
    np.testing.assert_array_equal(spec.predict.many(forest, rows), model.predict(rows, raw_score=True))
    print(f"{model.num_trees()} trees: {len(rows)} predictions equal LightGBM's")


if __name__ == "__main__":
    main()
