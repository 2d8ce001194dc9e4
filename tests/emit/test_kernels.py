"""Compiled kernels do to sparse trees what their parallel moves mean, and nothing if there is no room."""

import os
import random
import subprocess
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import pytest

from rew import compiler
from rew.deps.conflicts import conflicts
from rew.emit.layouts.bfs.kernels import kernels
from rew.emit.layouts.bfs.parts import affine
from rew.frontend import check_text
from rew.paths.moves import Move, ParallelMove
from rew.paths.stores import stores_of
from rew.schedule import kernels as deciding
from support.moves import ROTATION, moved, moves_of, random_parallel_move, random_paths

SEED = int(os.environ.get("REW_TEST_SEED", "0"))
TINY = ["-DREW_TINY", "-O0", "-fopenmp", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def store_for(arity, wide_tags):
    fields = ", ".join(["t"] * arity + ["u64", "u8", "u32", "[u8; 3]"])
    others = "".join(f" | C{n}" for n in range(300 if wide_tags else 0))
    (store,) = stores_of(check_text(f"type t = Leaf | Node({fields}){others}").program).values()
    return store


def descriptor(symbol, store):
    """Every tag has all the planes, so that the driver can check them on every node."""
    planes = [plane for own in store.cells.values() for plane in own]
    rows = ", ".join(f"{{.offset = {plane.offset}, .bytes = {plane.bytes}}}" for plane in planes)
    shapes = ", ".join(["{0}", *[f"{{.plane_count = {len(planes)}}}"] * (store.hole - 1), "{0}"])
    return f"""
        static const rew_plane {symbol}_planes[] = {{{rows}}};
        static const rew_shape {symbol}_shapes[] = {{{shapes}}};
        static const rew_store {symbol} = {{
          .arity = {store.arity}, .tag_bytes = {store.tag_type.bits // 8}, .slot_bytes = {store.slot_bytes},
          .hole = {store.hole}, .plane_count = {len(planes)}, .planes = {symbol}_planes,
          .shapes = {symbol}_shapes, .first_child = 1, .layout = &rew_bfs_layout}};"""


def build(folder, parallels, flags, shortcuts):
    """Kernel n runs parallel move n, in a store with 16-bit tags if n is odd."""
    stores = {key: store_for(*key) for key in {(s.arity, n % 2) for n, s in enumerate(parallels)}}
    symbols = {store: f"store_{arity}_{wide}" for (arity, wide), store in sorted(stores.items())}
    keys = [(stores[parallel.arity, n % 2], parallel) for n, parallel in enumerate(parallels)]
    names = {key: f"kernel_{n}" for n, key in enumerate(keys)}
    table = [f"{{&{symbols[key[0]]}, {names[key]}}}" for key in keys]
    parts = ['#include "bfs/bfs.h"', *(descriptor(symbol, store) for store, symbol in symbols.items())]
    with patch.object(deciding, "MOST_SHORTCUTS", shortcuts):
        decided = compiler.scheduled(list(names))
    parts += map(str, kernels([(name, decided[key]) for key, name in names.items()], symbols.get))
    parts.append("static const struct { const rew_store *store; rew_status (*run)(rew_tree *, rew_pos); }")
    parts += [f"kernels[] = {{{', '.join(table)}}};", (Path(__file__).parent / "kernel_driver.c").read_text()]
    (folder / "kernels.c").write_text("\n".join(parts))
    runtime = files("rew.emit") / "runtime"
    subprocess.run(
        ["gcc", *STRICT, *flags, f"-I{runtime}", "kernels.c", "-o", "kernels"], cwd=folder, check=True
    )
    return folder / "kernels"


def trial(rng, n, parallel, slots, nodes):
    """A line of input for kernel n, and the line that it must print."""
    arity = parallel.arity
    layers = max(depth for depth in range(1, 40) if arity ** (depth - 1) <= slots)
    top = tuple(rng.randrange(arity) for _ in range(rng.choice([0, 0, 1, 2] if arity < 8 else [0])))

    def slot(path):
        return affine(arity, path)[1]

    def line(status, inside):
        whole = {**around, **{top + path: node for path, node in inside.items()}}
        return " ".join(
            [status, *(f"{s}:{tag}:{at}" for s, (tag, at) in sorted((slot(p), v) for p, v in whole.items()))]
        )

    outside = {(*top[:depth], child) for depth in range(len(top)) for child in range(arity)} | {()}
    around = {path: (1, slot(path)) for path in outside if path != top}
    tags = [1, 255, 256] if n % 2 else [1]
    before = {
        p: (rng.choice(tags), slot(top + p)) for p in sorted(random_paths(rng, parallel, layers, nodes))
    }
    after = moved(parallel, before)
    had, needs = (slot((0,) * (len(top) + max(map(len, tree), default=0) + 1)) for tree in (before, after))
    limit = had if rng.random() < 0.2 else max(had, 64 * slots)
    given = [*around.values(), *before.values()]
    request = [n, limit, slot(top), len(given), *(number for tag, at in given for number in (at, tag))]
    return " ".join(map(str, request)), line("ok", after) if needs <= limit else line("too-deep", before)


def mismatches(folder, parallels, flags, *, trees, shortcuts=1000, slots=3000, nodes=150):
    rng = random.Random(SEED)
    trials = [(s, *trial(rng, n, s, slots, nodes)) for n, s in enumerate(parallels) for _ in range(trees)]
    done = subprocess.run(
        [build(folder, parallels, flags, shortcuts)],
        input="\n".join(request for _, request, _ in trials),
        env={**os.environ, "OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    printed = done.stdout.splitlines()
    return [(*case, got) for case, got in zip(trials, printed, strict=True) if got != case[2]]


CLASSICS = [
    ROTATION,
    moves_of(2, "1>", dropped=["0"]),
    moves_of(2, ">0"),
    moves_of(2, "0>1", "1>0"),
    moves_of(2, "00>01", "01>10", "10>11", "11>00"),
    moves_of(2, "0>110", "110>0", "10>111", "111>10"),
    moves_of(2, "010>01", "011>10", "1>11"),
]


@pytest.mark.parametrize("shortcuts", [0, 1000])
def test_random_parallel_moves_of_every_arity_with_tiny_tiles(tmp_path, shortcuts):
    rng = random.Random(SEED + shortcuts)
    sizes = (
        [(1, 6)] * 8 + [(2, 5)] * 40 + [(3, 3)] * 10 + [(4, 3)] * 6 + [(5, 2), (8, 2), (64, 2), (70, 1)] * 2
    )
    parallels = CLASSICS + [random_parallel_move(rng, arity, nodes) for arity, nodes in sizes]
    assert mismatches(tmp_path, parallels, TINY, trees=20, shortcuts=shortcuts)[:1] == []


@pytest.mark.parametrize(
    "flags", [["-O2", "-fopenmp", "-DREW_STREAM_BYTES=1"], ["-O0"]], ids=["openmp", "serial"]
)
def test_large_trees_with_the_real_tiles(tmp_path, flags):
    parallels = [*CLASSICS, moves_of(3, "0>1", "1>20", "2>0")]
    assert mismatches(tmp_path, parallels, flags, trees=4, slots=2**19, nodes=4000)[:1] == []


def test_a_destination_too_deep_to_have_a_number_is_refused_unless_nothing_goes_there(tmp_path):
    far = ParallelMove(2, (Move((0,), (1,) * 80),), ((1,),), ((),))
    assert mismatches(tmp_path, [far], TINY, trees=30)[:1] == []


def test_a_conflict_turned_around_gives_wrong_trees(tmp_path, monkeypatch):
    def turned(statements):
        return tuple(
            replace(c, reads=c.writes, writes=c.reads) if c.reader == c.writer else c
            for c in conflicts(statements)
        )

    monkeypatch.setattr(compiler, "conflicts", turned)
    assert mismatches(tmp_path, [moves_of(2, "1>", dropped=["0"])], ["-O0"], trees=20, shortcuts=0)
