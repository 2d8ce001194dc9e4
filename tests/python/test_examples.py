"""The Python examples."""

import functools
import runpy
import sysconfig
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / name / f"{name}.py"))


def test_a_forest_predicts_as_scikit_learn_does_before_and_after_pruning(capsys):
    pytest.importorskip("sklearn")
    example("forest")["main"]()
    sizes = [int(line.split(": ")[1].split()[0]) for line in capsys.readouterr().out.splitlines()]
    assert len(sizes) == 4 and sizes == sorted(set(sizes), reverse=True)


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
