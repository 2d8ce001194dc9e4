"""Keep an ordered map on a Dask cluster, with a B-tree for each range of keys, and lose a worker."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster, wait

import rew

prices = rew.load(Path(__file__).with_name("prices.rew"))


def read_shard(low, high):
    """Stands for reading a file: every third product from `low` up to `high` has a price."""
    products = np.arange(low + -low % 3, high, 3)
    return prices.from_sorted(products, np.sqrt(products))


class ShardedMap:
    """Shard i has the keys from `bounds[i]` up to `bounds[i + 1]`, and stays on the worker that built it."""

    def __init__(self, client, bounds):
        self.client, self.bounds = client, bounds
        self.shards = [client.submit(read_shard, low, high) for low, high in pairwise(bounds)]
        wait(self.shards)

    def get(self, keys, default):
        """Each shard answers all of its keys in one call."""
        homes = np.searchsorted(self.bounds[1:-1], keys, side="right")
        asked = [
            self.client.submit(prices.get.many, shard, keys[homes == index], default, pure=False)
            for index, shard in enumerate(self.shards)
        ]
        values = np.empty(len(keys))
        for index, answers in enumerate(self.client.gather(asked)):
            values[homes == index] = answers
        return values


def report(client, values):
    print(f"{len(client.nthreads())} working: {len(values):,} answers, whose sum is {values.sum():,.0f}")


def main(products=30_000_000, queries=1_000_000, shards=6):
    keys = np.random.default_rng(0).integers(0, products, queries)
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=no_dashboard)
    with cluster, Client(cluster) as client:
        rew.upload(client, prices)
        sharded = ShardedMap(client, np.linspace(0, products, shards + 1, dtype=int))
        before = sharded.get(keys, 0.0)
        report(client, before)

        # The worker hands nothing over. Dask builds its shards again on the other.
        (address,) = client.who_has()[sharded.shards[0].key]
        (nanny,) = (each for each in cluster.workers.values() if each.worker_address == address)
        cluster.sync(nanny.close)
        after = sharded.get(keys, 0.0)
        report(client, after)
    return keys, before, after


if __name__ == "__main__":
    main()
