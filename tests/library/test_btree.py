"""The bundled B+ tree behaves as a dict whose keys are sorted, keeps its shape, and leaves its copies
alone."""

import random
import subprocess
import sys
from functools import cache
from itertools import pairwise
from math import inf, nan

import numpy as np
import pytest

import rew
from rew.frontend import check_text
from rew.lang.source import LIBRARY
from support.command import environment

TEXT = (LIBRARY / "btree.rew").read_text()
OWN = r"""
exchange (t : map, k : key, v : value) : (map, entry) =
  rewrite t { | _ -> update(t, k, NoEntry, \old -> (v, Entry(k, old))) }
fill (t : map, v : value) : map = rewrite t { | _ -> map_values(t, \_ -> v) }
"""
# The types and the width of a page; the keys to draw from; and the value for a number.
CHOICES = {
    "numbers": ("int", "int", 62, [-(2**63), *range(-9000, 9000, 3), 2**63 - 1], int),
    "narrow": ("f32", "u16", 6, [-inf, inf, -0.0, 2.0**-149, *(n / 4 for n in range(-200, 200))], int),
    "strings": ("str", "str", 6, ["", *(f"é{n:b}" for n in range(300))], str),
    "tuples": ("(u8, str)", "[f32; 1024]", 8, [(n % 7, str(n)) for n in range(200)], lambda n: (n,) * 1024),
}


@pytest.fixture(autouse=True)
def unoptimised(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    @cache
    def load(name):
        (key, value, most, *_), folder = CHOICES[name], tmp_path_factory.mktemp(name)
        assert "\n_most : int = 62\n" in TEXT
        if most != 62:
            (folder / "btree.rew").write_text(TEXT.replace("_most : int = 62", f"_most : int = {most}"))
        return rew.compile(f"use btree with key = {key}, value = {value}{OWN}", include=[folder])

    return load


def walked(m, t, most):
    """The entries in order, and how many leaves hold them. The tree must be as its module says."""

    def walk(page, bound, is_root=False):
        assert (most // 4 if bound else 1) <= len(page.keys) <= most
        if isinstance(page, m.LeafPage):
            assert len(page.keys) == len(page.values)
            return [list(zip(page.keys, page.values, strict=True))], 0
        assert len(page.keys) == len(page.kids) > is_root and (not bound or page.keys[-1] == bound[0])
        below = list(map(walk, page.kids, [*((key,) for key in page.keys[:-1]), bound]))
        for key, ((before, _), (after, _)) in zip(page.keys, pairwise(below), strict=False):
            assert before[-1][-1][0] <= key < after[0][0][0]
        (height,) = {height for _, height in below}
        return [leaf for leaves, _ in below for leaf in leaves], height + 1

    assert not t.partial
    if (whole := t.value()) == m.Tip():
        return [], 0
    leaves, _ = walk(whole.root, (), is_root=True)
    entries = [entry for leaf in leaves for entry in leaf]
    assert whole.size == len(entries) and entries[-1][0] <= whole.top
    return entries, len(leaves)


def plain(result):
    return result.value() if isinstance(result, rew.Tree) else result


def check_queries(m, t, model, low, high, default):
    def first(items):
        return next((m.Entry(*item) for item in items), m.NoEntry())

    items = sorted(model.items())
    inside = [(k, v) for k, v in items if low <= k <= high]
    assert (m.size(t), plain(m.least(t)), plain(m.greatest(t))) == (
        len(items),
        first(items),
        first(items[::-1]),
    )
    assert np.array_equal(m.get(t, low, default), model.get(low, default))
    assert m.contains(t, low) == (low in model)
    assert plain(m.at_or_above(t, low)) == first((k, v) for k, v in items if k >= low)
    assert plain(m.at_or_below(t, low)) == first((k, v) for k, v in items[::-1] if k <= low)
    assert m.count_range(t, low, high) == len(inside)
    assert list(m.keys_in(t, low, high)) == [k for k, _ in inside]
    if hasattr(m, "visit_range"):
        visited, patience = [], 1 + default % 90
        assert m.visit_range(t, low, high, lambda *e: visited.append(e) or len(visited) < patience) == (
            len(inside) < patience
        )
        assert visited == inside[:patience]


@pytest.mark.parametrize("name", CHOICES)
@pytest.mark.slow
def test_agrees_with_a_dict(name, module):
    m, (*_, most, keys, value_of), draw = module(name), CHOICES[name], random.Random(4)
    t, model, snapshots = m.empty(), {}, []
    for step in range(160 if name == "tuples" else 400):
        growing, some = step // 80 % 2 == 0, draw.choices(keys, k=draw.randrange(len(keys) // 12))
        values = [value_of(draw.randrange(999)) for _ in some]
        weights = {
            "insert": 20 * growing + 2,
            "insert_all": 8 * growing,
            "append": 4,
            "remove": 4,
            "update": 2,
        }
        weights |= {
            "remove held": 20 * (not growing),
            "fill": 1,
            "rebuild": 1,
            "from_sorted": 1,
            "snapshot": 4,
        }
        match action := draw.choices(list(weights), weights.values())[0]:
            case "insert" | "append":
                for key, value in zip(sorted(some) if action == "append" else some, values, strict=True):
                    m.insert(t, key, value)
                    model[key] = value
            case "insert_all":
                m.insert_all(t, some, values)
                model |= zip(some, values, strict=True)
            case "remove" | "remove held":
                held = sorted(model)[draw.randrange(len(model) // 2 + 1) :][: len(some)]
                for key in some if action == "remove" else held:
                    m.remove(t, key)
                    model.pop(key, None)
            case "update":
                for key, value in zip(some[:9], values, strict=False):
                    assert plain(m.exchange(t, key, value)) == (
                        m.Entry(key, model[key]) if key in model else m.NoEntry()
                    )
                    model |= {key: value} if key in model else {}
            case "fill":
                m.fill(t, value_of(step))
                model = dict.fromkeys(model, value_of(step))
            case "rebuild":
                m.rebuild(t)
                assert walked(m, t, most)[1] == -(-len(model) // most)
            case "from_sorted":
                t = m.from_sorted(sorted(model), [model[key] for key in sorted(model)])
            case "snapshot":
                snapshots.append((t.copy(), t.value()))
        assert walked(m, t, most)[0] == sorted(model.items())
        check_queries(m, t, model, *draw.choices(keys, k=2), value_of(step))
        if name != "tuples" and step % 20 == 0:
            assert list(m.get.many(t, keys, value_of(7))) == [model.get(key, value_of(7)) for key in keys]
    assert snapshots and all(copy.value() == then for copy, then in snapshots)


def test_nan_is_never_a_key(module):
    m, model = module("narrow"), {-inf: 1, inf: 3} | dict.fromkeys(range(-20, 20), 2)
    t = m.from_sorted(sorted(model), [model[key] for key in sorted(model)])
    before = t.copy()
    for refused in lambda: m.insert(t, nan, 4), lambda: m.insert_all(t, [99, nan], [1, 2]):
        with pytest.raises(rew.BadInput, match="NaN"):
            refused()
    with pytest.raises(rew.BadInput, match="as many"):
        m.insert_all(t, [99], [])
    assert t == before and m.exchange(t, nan, 1) == m.NoEntry()
    m.remove(t, nan)
    for low, high in (nan, inf), (-inf, nan), (nan, nan), (-inf, inf):
        check_queries(m, t, model, low, high, 50)


@pytest.mark.parametrize(("keys", "values"), [([2, 1], 2), ([1, 2, 2], 3), ([1, 2], 1), ([], 1), ([nan], 1)])
def test_from_sorted_refuses_all_but_ascending_keys_with_a_value_each(keys, values, module):
    with pytest.raises(rew.BadInput):
        module("narrow").from_sorted(keys, [0] * values)


@pytest.mark.parametrize(("order", "fill"), [(1, 0.97), (-1, 0.75), (0, 0.78)])
def test_pages_stay_full(order, fill, module):
    m, keys = module("numbers"), np.random.default_rng(1).permutation(40_000)
    m.insert.many(t := m.map.new(), np.sort(keys)[::order] if order else keys, 0)
    assert len(keys) >= fill * 62 * walked(m, t, 62)[1]


@pytest.mark.parametrize("shared", [False, True])
def test_an_update_that_meets_the_memory_limit_changes_nothing(shared, module):
    m, keys = module("numbers"), np.random.default_rng(2).permutation(30_000)
    t, refusals = m.map.new(memory_limit=20_000), 0
    for update, count in (m.insert.many, len(keys)), (m.remove.many, 0):
        left = keys
        while len(left):
            _snapshot, size = t.copy() if shared else None, m.size(t)
            try:
                update(t, left, *[0] * bool(count))
            except rew.NoMemory:
                refusals += 1
            assert not t.partial and m.size(t) != size
            left = left[abs(m.size(t) - size) :]
            assert m.contains.many(t, left[:1]).tolist() in ([], [not count])
        assert [key for key, _ in walked(m, t, 62)[0]] == list(range(count))
    assert refusals > 20


def test_a_value_that_passes_the_memory_limit_changes_nothing(module):
    m = module("strings")
    m.insert(t := m.map.new(memory_limit=100_000), "a", "small")
    for key in "ab":
        with pytest.raises(rew.NoMemory):
            m.insert(t, key, "x" * 400_000)
        assert not t.partial and walked(m, t, 6)[0] == [("a", "small")]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_insert_that_the_system_refuses_changes_nothing(module):
    script = f"""
import mmap, resource, numpy as np, rew
m = rew.compile({f"use btree with key = int, value = int{OWN}"!r})
keys = np.random.default_rng(3).permutation(2_000_000)
m.insert(t := m.empty(), -1, -1)
now = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
resource.setrlimit(resource.RLIMIT_AS, (now + (12 << 20), resource.RLIM_INFINITY))
try:
    m.insert.many(t, keys, keys)
except rew.NoMemory:
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    done = m.size(t) - 1
    m.insert(t, -2, -2)
    print(t.partial, done > 100_000, np.array_equal(m.keys_in(t, 0, len(keys)), np.sort(keys[:done])))
"""
    module("numbers")
    done = subprocess.run([sys.executable, "-c", script], env=environment(), capture_output=True, text=True)
    assert done.stdout == "False True True\n", done.stderr


def test_it_has_every_function_of_the_ordered_map():
    theirs, ours = (check_text(f"use {name}").program for name in ("ordered_map", "btree"))
    assert {*theirs.generic} <= {*ours.generic}
    for name, function in theirs.functions.items():
        own = ours.functions[name]
        assert [(p.name, str(p.type)) for p in own.parameters] == [
            (p.name, str(p.type)) for p in function.parameters
        ]
        assert str(own.result) == str(function.result)
