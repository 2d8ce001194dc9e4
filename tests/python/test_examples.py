"""The Python examples."""

import functools
import json
import runpy
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / name / f"{name}.py"))


def test_a_forest_predicts_as_scikit_learn_does_before_and_after_pruning(capsys):
    pytest.importorskip("sklearn")
    example("forest")["main"]()
    sizes = [int(line.split(": ")[1].split()[0]) for line in capsys.readouterr().out.splitlines()]
    assert len(sizes) == 4 and sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("fitted_with_nan", [False, True])
def test_a_forest_routes_nan_and_values_beside_a_threshold_as_scikit_learn_does(fitted_with_nan):
    pytest.importorskip("sklearn")
    forest, random = example("forest"), np.random.default_rng(0)
    rows = 1000 + random.integers(0, 20, (100, 3)) * float(np.spacing(np.float32(1000)))  # Adjacent as f32.
    holed = np.where(random.random(rows.shape) < 0.2, np.nan, rows)
    known, targets = holed if fitted_with_nan else rows, random.normal(size=len(rows))
    trees = [forest["import_tree"](estimator) for estimator in forest["fit"](known, targets).estimators_]
    asked = np.concatenate([rows, holed, holed + random.normal(0, 1e-4, rows.shape)])
    for alpha in (0.0, 0.02):
        if alpha:
            forest["spec"].prune.each(trees, alpha)
        expected = forest["fit"](known, targets, ccp_alpha=alpha).predict(asked)
        np.testing.assert_array_equal(forest["predict"](trees, asked), expected)


def test_boosted_trees_predict_as_lightgbm_does(capsys):
    pytest.importorskip("lightgbm")
    example("boosted")["main"](trees=5)
    assert capsys.readouterr().out.startswith("5 trees: 100000 predictions equal")


@pytest.mark.parametrize("fitted_with_nan", [False, True])
def test_boosted_trees_route_odd_values_as_lightgbm_does(fitted_with_nan):
    pytest.importorskip("lightgbm")
    boosted, random = example("boosted"), np.random.default_rng(0)
    rows, targets = boosted["sample"](3000, seed=0)
    known = rows if fitted_with_nan else np.nan_to_num(rows)
    model = boosted["fit"](known, targets > 0, 10, objective="binary", num_threads=1)
    splits = model.trees_to_dataframe().dropna(subset="threshold")
    assert {"<=", "=="} == set(splits.decision_type)
    thresholds = splits.threshold[splits.decision_type == "<="].to_numpy(float)
    odd = [np.nan, np.inf, -np.inf, 0.0, -0.0, -0.5, -1, 2.7, 99, 100, 1e10, 1e300]
    asked = np.concatenate(
        [rows, random.choice(odd, (1000, 20)), random.choice(thresholds[abs(thresholds) > 1e-30], (1000, 20))]
    )
    forest, predict = boosted["import_forest"](model), boosted["spec"].predict.many
    np.testing.assert_array_equal(predict(forest, asked), model.predict(asked, raw_score=True))
    assert len(predict(forest, asked[:0])) == 0
    with pytest.raises(rew.OutOfBounds):
        predict(forest, asked[:, :2])


@pytest.mark.parametrize("options", [{"zero_as_missing": True}, {"objective": "multiclass", "num_class": 3}])
def test_a_model_that_boosted_trees_would_get_wrong_is_refused(options):
    pytest.importorskip("lightgbm")
    boosted = example("boosted")
    rows, targets = boosted["sample"](300, seed=0)
    with pytest.raises(ValueError, match=r"one output|zero_as_missing"):
        boosted["import_forest"](boosted["fit"](rows, targets // 1 % 3, 2, num_threads=1, **options))


def test_games_searched_to_the_end_reach_their_minimax_value():
    @functools.cache
    def value(row):
        return max(sum(row[-n:]) - value(row[:-n]) for n in (1, 2, 3)) if row else 0

    games = example("game_trees")
    coins = np.random.default_rng(1).integers(-9, 10, (200, 7))
    assert games["play"](coins, 7, lambda moves: moves).tolist() == [
        value(tuple(row)) for row in coins.tolist()
    ]
    games["main"](games=50, length=10)


def test_the_standard_librarys_arithmetic_simplifies_to_the_same_values(capsys):
    library = Path(sysconfig.get_path("stdlib"))
    example("simplify")["main"]([library / f"{name}.py" for name in ("_pydecimal", "calendar", "random")])
    words = capsys.readouterr().out.splitlines()[1].replace(",", "").split()
    assert int(words[0]) > int(words[3]) > 500


def test_a_k_d_tree_finds_what_brute_force_does(capsys):
    kd_tree, random = example("kd_tree"), np.random.default_rng(0)
    kd_tree["main"](count=5000, radius=0.3)
    assert "5,000 points" in capsys.readouterr().out
    spec, step = kd_tree["spec"], np.spacing(1.0)
    on_a_grid, adjacent = random.integers(0, 3, (500, 3)), 1 + step * random.integers(0, 2, (300, 3))
    for points in (on_a_grid, adjacent, np.ones((100, 3)), np.eye(3), np.empty((0, 3))):
        tree, distances = spec.build(points), np.linalg.norm(points - 1, axis=1)
        assert spec.nearest(tree, (1, 1, 1))["distance"].tolist() == sorted(distances)[:10]
        for radius in (0, step, 1):
            assert (
                sorted(spec.within(tree, (1, 1, 1), radius)) == np.flatnonzero(distances <= radius).tolist()
            )
    with pytest.raises(rew.BadInput, match="not finite"):
        spec.build([[0, np.nan, 0]])


def test_json_is_cleaned_as_the_benchmarks_plain_python_cleans_it(capsys, monkeypatch):
    cleaner = example("clean_json")
    cleaner["main"]([EXAMPLES / "clean_json/sample.json"])
    assert json.loads(capsys.readouterr().out) == [
        {"name": "Zoë Marsh", "subscribed": True, "age": 41, "phones": ["555 0134"]},
        {"name": "Ibrahim Diallo", "subscribed": False, "scores": [0, 7.5]},
    ]
    monkeypatch.syspath_prepend(benchmarks := EXAMPLES.with_name("benchmarks"))
    peer = runpy.run_path(str(benchmarks / "clean_json.py"))
    records = json.loads(peer["records"](2000))
    for data in (records, [[[]]], {"value": {"value": " yes"}, "_": 1}, [False, 0, 0.0], " " * 10**5 + "x"):
        assert json.dumps(cleaner["clean"](data)) == json.dumps(peer["plain"](data))


def test_barnes_hut_comes_near_the_sum_over_all_pairs(capsys):
    barnes_hut = example("barnes_hut")
    barnes_hut["main"](count=3000)
    assert 0 < float(capsys.readouterr().out.split(" by ")[1].split("%")[0]) < 1
    build, gravity = barnes_hut["build"], barnes_hut["gravity"]
    coinciding = np.tile([1.0, 1.0, 1.0, 0.5], (20, 1))
    for stars in (barnes_hut["cluster"](200), coinciding, np.empty((0, 4))):
        tree = build(stars)
        assert tree.value() == build.py_func([barnes_hut["Body"](*star) for star in stars])
        assert gravity(tree, 0.5, 0, -1) == pytest.approx(gravity.py_func(tree, 0.5, 0, -1), rel=1e-12)
    with pytest.raises(rew.BadInput, match="needs a place and a mass"):
        build([(0, np.nan, 0, 1)])


def test_a_sharded_map_gives_the_same_answers_after_it_loses_a_worker(capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setenv("CFLAGS", "-O0")
    keys, before, after = example("sharded_map")["main"](products=30_000, queries=1000)
    assert before.tolist() == after.tolist() == np.where(keys % 3, 0, np.sqrt(keys)).tolist()
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == ["2 working", "1 working"]
