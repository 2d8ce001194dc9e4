"""What it costs to send a small tree in one of Dask's messages, by where its type comes from."""

from __future__ import annotations

import sys
from functools import partial
from importlib import import_module

import harness
from distributed import Client, LocalCluster
from distributed.protocol import deserialize, serialize

import rew

TRIPS = 200
SPEC = harness.HERE.parent / "examples/search_tree.rew"


class Plain(rew.Adt): ...


class Leaf(Plain): ...


class Fork(Plain):
    left: Plain
    key: int
    right: Plain


class Rich(rew.Adt):
    def is_empty(self) -> bool:
        return isinstance(self, Tip)


class Tip(Rich): ...


class Bin(Rich):
    left: Rich
    key: int
    right: Rich


def there_and_back(tree: rew.Tree) -> None:
    for _ in range(TRIPS):
        deserialize(*serialize(tree))


def costs(trees: dict[str, rew.Tree]) -> list[tuple[int, str]]:
    times = harness.compare({name: partial(there_and_back, tree) for name, tree in trees.items()})
    return [(sum(map(len, serialize(trees[n])[1])), harness.duration(times[n] / TRIPS)) for n in trees]


def main() -> None:
    print(harness.machine(), flush=True)
    harness.generate(SPEC, "--python")
    sys.path.append(str(harness.BUILD))
    package, loaded = import_module(SPEC.stem), rew.load(SPEC)
    trees = {
        "A package": package.tree.parse("Node(Empty, 1, Empty)"),
        "A loaded spec": loaded.tree.parse("Node(Empty, 1, Empty)"),
        "A script's classes": rew.Tree(Fork(Leaf(), 1, Leaf())),
        "The same, with a method": rew.Tree(Bin(Tip(), 1, Tip())),
    }
    whole = costs(trees)
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=no_dashboard)
    with cluster, Client(cluster) as client:
        rew.upload(client, loaded, Plain, Rich)
        rows = [(name, *a, *b) for name, a, b in zip(trees, whole, costs(trees), strict=True)]
    harness.table(
        "A tree of three nodes", ["Its type is of", "Bytes", "Time", "Uploaded: bytes", "Time"], rows
    )


if __name__ == "__main__":
    main()
