"""REW from Python: the cost of a call, an ordered map against SortedDict and NumPy, and a forest.

Needs the `benchmarks` extra. Each part runs in a process of its own for each number of threads.
"""

from __future__ import annotations

import importlib.util
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import repeat

import harness
import numpy as np

import rew

KEYS = 1 << 20
CALLS = 500_000
ORDERED_MAP = "use btree with key = int, value = int"


def cffi_library(folder: str) -> object:
    """C functions that do nothing, behind a compiled cffi extension, which is cffi at its fastest."""
    import cffi

    ffi = cffi.FFI()
    ffi.cdef("int64_t same(int64_t); int64_t first(void *, int64_t, int64_t);")
    source = (
        "int64_t same(int64_t x) { return x; } int64_t first(void *t, int64_t k, int64_t v) { return k; }"
    )
    ffi.set_source("_bare", source)
    found = importlib.util.spec_from_file_location("_bare", ffi.compile(folder))
    return importlib.util.module_from_spec(found)


def calls() -> None:
    spec = rew.compile(f"{ORDERED_MAP}\nsame (x : int) : int = x")
    t = spec.from_sorted(range(7), range(7))
    with tempfile.TemporaryDirectory() as folder:
        bare = cffi_library(folder)

    def scalar(function: Callable[[int], int]) -> None:
        for _ in repeat(None, CALLS):
            function(3)

    def on_tree(function: Callable[[object, int, int], object], t: object) -> None:
        for _ in repeat(None, CALLS):
            function(t, 3, 0)

    def by_name(function: Callable[..., object]) -> None:
        for _ in repeat(None, CALLS):
            function(t, k=3, default=0)

    times = harness.compare(
        {
            "cffi 1": lambda: scalar(bare.lib.same),
            "cffi 3": lambda: on_tree(bare.lib.first, bare.ffi.NULL),
            "`same(3)`": lambda: scalar(spec.same),
            "`get(t, 3, 0)` among 7 keys": lambda: on_tree(spec.get, t),
            "`insert(t, 3, 0)` among 7 keys": lambda: on_tree(spec.insert, t),
            "`get(t, k=3, default=0)`": lambda: by_name(spec.get),
        }
    )
    one, three = times.pop("cffi 1"), times.pop("cffi 3")
    rows = [
        (name, harness.duration(time / CALLS), harness.duration(peer / CALLS), f"{time / peer:.1f}")
        for (name, time), peer in zip(times.items(), (one, three, three, three), strict=True)
    ]
    harness.table("One call", ["Call", "REW", "cffi, as many arguments", "Times cffi"], rows)


def against(title: str, times: dict[str, float], count: int, unit: str) -> None:
    ours = next(iter(times.values()))
    rows = [(name, harness.duration(time / count), f"{time / ours:.1f}") for name, time in times.items()]
    harness.table(title, ["", f"Time a {unit}", "Times REW"], rows)


def threads() -> str:
    return (
        "one thread" if os.environ["OMP_NUM_THREADS"] == "1" else f"{os.environ['OMP_NUM_THREADS']} threads"
    )


def random_keys() -> tuple[np.ndarray, np.ndarray]:
    """Distinct keys, and the same in another order."""
    random = np.random.default_rng(0)
    keys = random.permutation(np.unique(random.integers(0, 1 << 62, KEYS)))
    return keys, random.permutation(keys)


def lookups() -> None:
    from sortedcontainers import SortedDict

    spec, (keys, queries) = rew.compile(ORDERED_MAP), random_keys()
    t = spec.map.new()
    spec.insert.many(t, keys, ~keys)
    table, listed = SortedDict(zip(keys.tolist(), (~keys).tolist(), strict=True)), queries.tolist()
    ordered = np.sort(keys)
    values = ~ordered

    def sorting_first() -> np.ndarray:
        order = np.argsort(queries)
        found = np.empty_like(queries)
        found[order] = values[np.searchsorted(ordered, queries[order])]
        return found

    contenders = {
        "`get.many`": lambda: spec.get.many(t, queries, 0),
        "`SortedDict`, one by one": lambda: [table[key] for key in listed],
        "`numpy.searchsorted`": lambda: values[np.searchsorted(ordered, queries)],
        "`numpy.searchsorted`, sorting the queries first": sorting_first,
    }
    for contender in contenders.values():
        np.testing.assert_array_equal(contender(), ~queries)
    against(f"Looking up 2^20 random keys, {threads()}", harness.compare(contenders, 5), len(keys), "key")


def inserts() -> None:
    from sortedcontainers import SortedDict

    spec, (keys, _) = rew.compile(ORDERED_MAP), random_keys()
    listed = keys.tolist()

    def one_by_one() -> None:
        t, insert = spec.map.new(), spec.insert
        for key in listed:
            insert(t, key, key)

    def sorted_dict() -> None:
        table = SortedDict()
        for key in listed:
            table[key] = key

    contenders = {
        "`insert.many`": lambda: spec.insert.many(spec.map.new(), keys, keys),
        "`insert`, one by one": one_by_one,
        "`SortedDict`, one by one": sorted_dict,
    }
    against(f"Inserting 2^20 random keys, {threads()}", harness.compare(contenders, 3), len(keys), "key")


def forest() -> None:
    from sklearn.datasets import load_diabetes

    example = runpy.run_path(str(harness.HERE.parent / "examples/forest/forest.py"))
    known, targets = load_diabetes(return_X_y=True)
    fitted = example["fit"](known, targets, n_jobs=int(os.environ["OMP_NUM_THREADS"]))
    trees = [example["import_tree"](estimator) for estimator in fitted.estimators_]
    random = np.random.default_rng(0)
    rows = (random.choice(known, 100_000) + random.normal(0, 0.01, (100_000, known.shape[1]))).astype("f4")
    contenders = {
        "`predict.many` on each tree": lambda: example["predict"](trees, rows),
        "scikit-learn's `predict`": lambda: fitted.predict(rows),
    }
    np.testing.assert_allclose(*(contender() for contender in contenders.values()))
    title = f"A forest of {len(trees)} trees on 100,000 rows, {threads()}"
    against(title, harness.compare(contenders, 5), len(rows), "row")


PARTS = {calls: [1], lookups: [1, 2], inserts: [1], forest: [1, 2]}


def main(names: list[str]) -> None:
    if names[:1] == ["--here"]:
        return next(part for part in PARTS if part.__name__ == names[1])()
    print(harness.machine(), flush=True)
    for part, counts in PARTS.items():
        for count in counts if not names or part.__name__ in names else ():
            environment = {**os.environ, "OMP_NUM_THREADS": str(count)}
            subprocess.run([sys.executable, __file__, "--here", part.__name__], env=environment, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
