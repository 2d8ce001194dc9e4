"""The straight-line case of a kernel, for a subtree of a few layers.

Most rotations in a search tree move a handful of nodes, and listing steps and walking tiles would cost
several times the moves. If one load shows a shallow layer to be dead, only a few instances of the schedule
can be live, and they are written out in its order as copies of fixed size.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rew.paths.moves import ParallelMove
from rew.paths.refine import Rotate, Transfer
from rew.paths.stores import Path, Store
from rew.schedule.loops import instances
from rew.schedule.orbits import Orbit

# The layers that the straight-line case covers, unless the pattern itself is deeper.
_LAYERS = 3
# The most tags that are loaded to find that the next layer is dead.
_WIDEST = 32
# The most copies, over all planes, that are written out.
_MOST_COPIES = 96


@dataclass(frozen=True, slots=True)
class Instance:
    """The `count` slots from `source` on, in its layer, go to those from `destination` on."""

    source: Path
    destination: Path
    count: int
    swap: bool


@dataclass(frozen=True, slots=True)
class SmallCase:
    """The instances that read within the first `layers` layers, in the order of the schedule."""

    layers: int
    instances: tuple[Instance, ...]

    @property
    def deepest(self) -> int:
        return max((len(instance.destination) for instance in self.instances), default=0)


def small_case(store: Store, parallel: ParallelMove, orbits: Sequence[Orbit]) -> SmallCase | None:
    """None if it would not pay."""
    arity = parallel.arity
    usual = max(depth for depth in range(_LAYERS + 1) if arity**depth <= _WIDEST)
    layers = max(usual, *(len(p) + 1 for p in parallel.cleared), *(len(m.source) for m in parallel.moves))
    if layers == 0 or arity**layers > _WIDEST:
        return None
    found = SmallCase(layers, tuple(each for orbit in orbits for each in _instances(orbit, arity, layers)))
    planes = 1 + sum(len(own) for own in store.planes.values())
    pays = len(found.instances) * planes <= _MOST_COPIES and arity**found.deepest <= _WIDEST**2
    return found if pays else None


def _instances(orbit: Orbit, arity: int, layers: int) -> Iterator[Instance]:
    order = list(instances(orbit.loops, layers))
    for j in range(layers if orbit.statements[0].whole else 1):
        down, count = (0,) * j, arity**j
        for index, k in order:
            match orbit.statements[index]:
                case Transfer(source, destination) if len(source.at(k)) + j < layers:
                    yield Instance(source.at(k) + down, destination.at(k) + down, count, swap=False)
                case Rotate((pivot, *others)) if len(pivot) + j < layers:
                    yield from (Instance(pivot + down, other + down, count, swap=True) for other in others)
