"""Play thousands of games at once. Each keeps its search tree, which is re-rooted in place on every move."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rew

spec = rew.load(Path(__file__).with_name("coins.rew"))
Integers = NDArray[np.int64]


def play(coins: Integers, depth: int, opponent: Callable[[Integers], Integers]) -> Integers:
    """The first player's lead in each row of `coins`. That player looks `depth` moves ahead.

    `opponent(moves)` is told the moves that the same search recommends, and returns its own.
    """
    games, length = coins.shape
    sums = np.pad(coins.cumsum(axis=1), ((0, 0), (1, 0)))
    start = rew.Tree(spec.Open(length))
    trees = [start.copy() for _ in range(games)]
    leads = np.zeros(games, np.int64)
    for sign in itertools.cycle((1, -1)):
        spec.explore.each(trees, depth)
        moves, _ = spec.best.each(trees, sums)
        if not moves.any():
            break
        leads += sign * spec.play.each(trees, moves if sign > 0 else opponent(moves), sums)
    return leads


def main(games: int = 4000, length: int = 30) -> None:
    random = np.random.default_rng(0)
    coins = random.integers(-9, 10, (games, length))
    for depth in (1, 3, 6):
        leads = play(coins, depth, lambda _: random.integers(1, 4, games))
        print(f"looking {depth} ahead: won {np.mean(leads > 0):.1%} of {games} games against chance")


if __name__ == "__main__":
    main()
