"""All that is decided about each set of moves on the breadth-first layout. Rearranges with the same moves
share one kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rew.paths.moves import ParallelMove
from rew.paths.plan import traverse
from rew.paths.plan.ir import Plans, Rearrange
from rew.paths.refine import Transfer, comparable
from rew.paths.stores import Path, Store
from rew.schedule.layers import Layering, layering
from rew.schedule.orbits import Orbit
from rew.schedule.small import SmallCase, small_case

# Only so many kernels get the two shortcuts, or a large rule set would keep the C compiler for minutes.
MOST_SHORTCUTS = 32

StoreMove: TypeAlias = tuple[Store, ParallelMove]


@dataclass(frozen=True, slots=True)
class Kernel:
    """It tries the `small` case, then the `layered` one, and then runs the `orbits` tile by tile.

    There the subtrees at `chained` are dropped along the way, and need no pass of their own. A list has room
    for only one move, which is a memmove and has no orbits.
    """

    store: Store
    parallel: ParallelMove
    orbits: tuple[Orbit, ...] = ()
    chained: tuple[Path, ...] = ()
    layered: Layering | None = None
    small: SmallCase | None = None


def store_move(rearrange: Rearrange) -> StoreMove | None:
    """What it needs a kernel for. In a pool a move is one link written, and needs none."""
    store = rearrange.root.store
    return (store, rearrange.parallel_move) if rearrange.moves and not store.pooled else None


def store_moves(plans: Plans) -> list[StoreMove]:
    items = (item for procedure in plans.procedures.values() for item in traverse.items(procedure.body))
    return list(
        dict.fromkeys(key for item in items if isinstance(item, Rearrange) and (key := store_move(item)))
    )


def kernels(
    moves: Sequence[StoreMove], ordered: Mapping[ParallelMove, tuple[Orbit, ...]]
) -> dict[StoreMove, Kernel]:
    found, count = {}, 0
    for store, parallel in moves:
        if not (orbits := ordered.get(parallel)):
            found[store, parallel] = Kernel(store, parallel)
            continue
        count += 1
        shortcuts = (
            (layering(parallel), small_case(store, parallel, orbits)) if count <= MOST_SHORTCUTS else ()
        )
        found[store, parallel] = Kernel(store, parallel, orbits, _chained(parallel, orbits), *shortcuts)
    return found


def _chained(parallel: ParallelMove, orbits: Sequence[Orbit]) -> tuple[Path, ...]:
    """The dropped subtrees that are exactly the block that a statement writes, or that no move writes to."""
    statements = (s for orbit in orbits for s in orbit.statements)
    blocks = {s.destination.at(0) for s in statements if isinstance(s, Transfer) and s.whole}
    written = [move.destination for move in parallel.moves]
    return tuple(p for p in parallel.dropped if p in blocks or not any(comparable(p, w) for w in written))
