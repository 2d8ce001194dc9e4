"""The bundled ordered map behaves as a dict whose keys are sorted, and stays an AVL tree."""

import random
import re
import sys
from functools import cache
from itertools import pairwise
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

import rew

# For each choice of types: the keys to draw from, and a bound on the values.
TYPES = {
    "key = int, value = int": ([-(2**63), *range(-300, 300, 3), 2**63 - 1], 2**63),
    "key = u8, value = ptr": (range(256), 2**64),
    "key = f32, value = u16": ([-inf, inf, nan, -0.0, 2.0**-149, *(n / 4 for n in range(-60, 60))], 2**16),
}
INTEGERS, BYTES, FLOATS = TYPES

pytestmark = pytest.mark.parametrize("layout", ["bfs", "linked"])


@pytest.fixture(autouse=True)
def unoptimised(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")


@cache
def module(types, layout):
    return rew.compile(f"use ordered_map with {types}", layout=layout)


def entries(m, t):
    """The entries in order and the height, of a tree whose heights must be right and balanced."""

    def walk(node):
        if node == m.Tip():
            return [], 0
        (before, left), (after, right) = walk(node.left), walk(node.right)
        assert abs(left - right) <= 1 and node.height == 1 + max(left, right)
        return [*before, (node.key, node.value), *after], node.height

    assert not t.partial
    return walk(t.value())


def check_queries(m, t, model, key, high, patience):
    def first(items):
        return next((m.Entry(*item) for item in items), m.NoEntry())

    def visit(*entry):
        visited.append(entry)
        return len(visited) < patience

    items, visited = sorted(model.items()), []
    inside = [(k, v) for k, v in items if key <= k <= high]
    assert entries(m, t)[0] == items
    assert (m.size(t), m.least(t), m.greatest(t)) == (len(items), first(items), first(items[::-1]))
    assert (m.get(t, key, 7), m.contains(t, key)) == (model.get(key, 7), key in model)
    assert m.at_or_above(t, key) == first((k, v) for k, v in items if k >= key)
    assert m.at_or_below(t, key) == first((k, v) for k, v in items[::-1] if k <= key)
    assert m.count_range(t, key, high) == len(inside)
    assert m.visit_range(t, key, high, visit) == (len(inside) < patience)
    assert visited == inside[:patience]


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.slow
def test_agrees_with_a_dict(types, layout):
    m, (keys, bound), draw = module(types, layout), TYPES[types], random.Random(4)
    t, model = m.map.new(), {}
    for step in range(600):
        key, value = draw.choice(keys), draw.randrange(bound)
        growing = step // 150 % 2 == 0
        weights = {"insert": 60 if growing else 10, "remove": 15, "remove held": 5 if growing else 70}
        weights |= {"map_values": 2, "rebuild": 2, "from_sorted": 2, "batches": 2}
        match draw.choices(list(weights), weights.values())[0]:
            case "insert" if key != key:
                with pytest.raises(rew.BadInput):
                    m.insert(t, key, value)
            case "insert":
                m.insert(t, key, value)
                model[key] = value
            case "remove" | "remove held" as action:
                gone = draw.choice(list(model)) if model and action == "remove held" else key
                m.remove(t, gone)
                model.pop(gone, None)
            case "map_values":
                m.map_values(t, value.__xor__)
                model = {k: v ^ value for k, v in model.items()}
            case "rebuild":
                m.rebuild(t)
                assert entries(m, t)[1] == len(model).bit_length()
            case "from_sorted":
                t = m.from_sorted(sorted(model), [model[k] for k in sorted(model)])
                assert entries(m, t)[1] == len(model).bit_length()
            case "batches":
                added = [k for k in draw.choices(keys, k=20) if k == k]
                m.insert.many(t, added, value)
                model |= dict.fromkeys(added, value)
                assert m.get.many(t, list(keys), 7).tolist() == [model.get(k, 7) for k in keys]
                assert m.contains.many(t, list(keys)).tolist() == [k in model for k in keys]
        check_queries(m, t, model, draw.choice([key, *draw.choices(keys)]), draw.choice(keys), 1 + step % 40)


def test_nan_is_never_a_key(layout):
    m = module(FLOATS, layout)
    t = m.from_sorted([-inf, 0.0, inf], [1, 2, 3])
    with pytest.raises(rew.BadInput):
        m.insert(t, nan, 4)
    m.remove(t, nan)
    m.insert(t, -0.0, 5)
    for low, high in (nan, inf), (-inf, nan), (nan, nan), (-inf, inf):
        check_queries(m, t, {-inf: 1, 0.0: 5, inf: 3}, low, high, 9)


@pytest.mark.parametrize(
    ("keys", "values"),
    [([2, 1], 2), ([1, 2, 2, 3], 4), ([1, 2, 3, 0], 4), ([1, 2], 1), ([], 1), ([nan], 1), ([1, nan, 2], 3)],
)
def test_from_sorted_refuses_all_but_ascending_keys_with_a_value_each(keys, values, layout):
    with pytest.raises(rew.BadInput):
        module(FLOATS, layout).from_sorted(keys, [0] * values)


def test_builders_give_the_least_height_at_every_size(layout):
    m, grown = module(INTEGERS, layout), module(INTEGERS, layout).map.new()
    for size in range(70):
        t, rebuilt = m.from_sorted(range(size), range(1, size + 1)), grown.copy()
        m.rebuild(rebuilt)
        assert entries(m, t) == ([(k, k + 1) for k in range(size)], size.bit_length())
        assert rebuilt == t
        m.insert(grown, size, size + 1)


def test_a_map_at_its_limit_refuses_an_insert_whole_and_can_still_remove(layout):
    m, draw = module(INTEGERS, layout), random.Random(5)
    t, model, refused = m.map.new(limit=31), {}, 0
    for _ in range(600):
        key, before = draw.randrange(60), t.copy()
        if draw.random() < 0.3:
            m.remove(t, key)
            model.pop(key, None)
        else:
            try:
                m.insert(t, key, -key)
                model[key] = -key
            except {"bfs": rew.TooDeep, "linked": rew.NoMemory}[layout]:
                refused += 1
                assert key not in model and t == before
        assert entries(m, t)[0] == sorted(model.items())
    assert refused > 20


def resident():
    return 1024 * int(re.search(r"Rss: +(\d+)", Path("/proc/self/smaps_rollup").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_rebuild_gives_memory_back(layout):
    m, keys = module(INTEGERS, layout), np.arange(1 << 18)
    t = m.from_sorted(keys, keys)
    m.remove.many(t, keys[keys % 64 != 0])
    before = resident()
    m.rebuild(t)
    assert before - resident() > 12 * len(keys)
    assert m.get.many(t, keys[::64], -1).tolist() == keys[::64].tolist()


def test_a_million_inserts_and_removes_at_a_steady_size_take_no_more_memory(layout):
    m, batches = module(INTEGERS, layout), np.random.default_rng(6).permutation(500_100).reshape(-1, 100)
    t, sizes = m.map.new(), set()
    m.insert.many(t, batches[0], 0)
    for old, new in pairwise(batches):
        m.insert.many(t, new, 0)
        sizes.add(t.nbytes)
        m.remove.many(t, old)
    assert entries(m, t)[0] == [(key, 0) for key in sorted(batches[-1])]
    # An AVL tree of 200 keys has 8 to 10 layers, so bfs may grow twice. A pool may not.
    assert len(sizes) <= {"bfs": 3, "linked": 1}[layout]
