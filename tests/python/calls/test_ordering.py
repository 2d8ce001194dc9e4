"""`rank`, `sort_by` and the order of strings agree with Python at each length where their code changes."""

import math
import random
from bisect import bisect_left
from itertools import product

import numpy as np
import pytest

import rew

BOUNDS = 3, 4, 7, 15, 16, 32, 33, 70
SCALARS = {
    "i8": np.int8,
    "u32": np.uint32,
    "int": np.int64,
    "u64": np.uint64,
    "f32": np.float32,
    "float": np.float64,
}
SPEC = [
    *(f"within_{n} (xs : [int], k : int) : int = bounded_{n}(Row{n}(xs), k)" for n in BOUNDS),
    *(
        f"type row{n} = Row{n}(xs: [int; ..{n}]) bounded_{n} (r : row{n}, k : int) : int = rank(r.xs, k)"
        for n in BOUNDS
    ),
    *(f"rank_{t} (xs : [{t}], k : {t}) : int = rank(xs, k)" for t in SCALARS),
    *(f"order_{t} (xs : [{t}]) : [int] = sort_by([i for i in 0 .. len(xs)], \\i -> xs[i])" for t in SCALARS),
    "compared (a : str, b : str) : (bool, bool, bool) = (a < b, a == b, a > b)",
    "rank_str (xs : [str], k : str) : int = rank(xs, k)",
]


@pytest.fixture(scope="module")
def m():
    return rew.compile("\n".join(SPEC))


@pytest.mark.parametrize("bound", BOUNDS)
def test_rank_within_a_bound(m, bound):
    for length in range(bound + 1):
        xs = [n - n % 3 // 2 for n in range(length)]
        found = getattr(m, f"within_{bound}")
        assert [found(xs, k) for k in range(-1, length + 2)] == [
            bisect_left(xs, k) for k in range(-1, length + 2)
        ]


def drawn(rng, type_, length):
    """Numbers that spread, that cluster, and that lie at the ends of their type."""
    if np.issubdtype(type_, np.floating):
        corners = [0.0, -0.0, math.inf, -math.inf, math.nan, -math.nan, 1e-40, -1e-40]
        ways = lambda: rng.choice(corners), lambda: rng.gauss(0, 1), lambda: 1.5 ** rng.randrange(200)
    else:
        low, high = np.iinfo(type_).min, np.iinfo(type_).max
        ways = (
            lambda: rng.choice([low, high]),
            lambda: rng.randint(low, high),
            lambda: high >> rng.randrange(64),
        )
    mix = rng.sample(ways, rng.randint(1, 3))
    return np.array([rng.choice(mix)() for _ in range(length)], type_)


@pytest.mark.parametrize("name", SCALARS)
def test_sorting_and_ranking_numbers(m, name):
    rng = random.Random(name)
    for length in *range(70), 255, 256, 257, 1000, 20_000:
        xs = drawn(rng, SCALARS[name], length)
        assert getattr(m, f"order_{name}")(xs).tolist() == np.argsort(xs, kind="stable").tolist()
        keys = (xs := np.sort(xs))[xs == xs][:: 1 + length // 50]
        assert [getattr(m, f"rank_{name}")(xs, k) for k in keys] == np.searchsorted(xs, keys).tolist()


def test_strings_that_differ_at_any_byte(m):
    texts = sorted(
        b"a" * n + tail for n in range(19) for tail in (b"", b"\0", b"\xff", b"\xff\0\0\0\0\0\0\0z")
    )
    for a, b in product(texts, repeat=2):
        assert m.compared(a, b) == (a < b, a == b, a > b)
    assert [m.rank_str(texts, text) for text in texts] == list(range(len(texts)))
