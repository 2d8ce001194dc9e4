"""The straight-line case of a kernel, for a subtree of a few layers.

Most rotations in a search tree move a handful of nodes, and listing steps and walking tiles would cost
several times the moves. If one load shows a shallow layer to be dead, only a few instances of the schedule
can be live, and they are written out in its order as copies of fixed size.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cgen

from rew.emit.c.declarations import when
from rew.emit.layouts.bfs.parts import place
from rew.paths.refine import Rotate, Transfer
from rew.paths.stores import Path, Store
from rew.schedule.loops import instances
from rew.schedule.orbits import Schedule

# The layers that the straight-line case covers, unless the pattern itself is deeper.
_LAYERS = 3
# The most tags that are loaded to find that the next layer is dead.
_WIDEST = 32
# The most copies, over all planes, that are written out.
_MOST_COPIES = 96


@dataclass(frozen=True, slots=True)
class _Block:
    """One instance: the `count` slots from `source` on, in its layer, go to those from `destination` on."""

    source: Path
    destination: Path
    count: int
    swap: bool


def small_case(
    store: Store, descriptor: str, schedule: Schedule, general: str
) -> list[cgen.Generable] | None:
    """The body of a kernel that calls `general` for all but small subtrees; None if it would not pay."""
    parallel, arity = schedule.parallel, schedule.parallel.arity
    usual = max(depth for depth in range(_LAYERS + 1) if arity**depth <= _WIDEST)
    layers = max(
        [usual, *(len(path) + 1 for path in parallel.cleared), *(len(move.source) for move in parallel.moves)]
    )
    if layers == 0 or arity**layers > _WIDEST:
        return None
    blocks = list(_blocks(schedule, layers))
    planes = 1 + sum(len(own) for own in store.planes.values())
    deepest = max((len(block.destination) for block in blocks), default=0)
    if len(blocks) * planes > _MOST_COPIES or arity**deepest > _WIDEST**2:
        return None

    below = place(arity, (0,) * layers)
    tests = [
        f"!rew_bfs_has({descriptor}, t, p, {layers - 1})",
        f"!rew_bfs_ends({descriptor}, t, p, {layers}, {below}, {arity**layers})",
    ]
    if deepest >= layers:
        sinking = [block for block in blocks if len(block.destination) >= layers]
        cramped = f"!rew_bfs_has({descriptor}, t, p, {deepest})"
        live = " || ".join(
            f"rew_bfs_any({descriptor}, t, {place(arity, b.source)}, {b.count})" for b in sinking
        )
        tests.append(cramped if any(block.swap for block in sinking) else f"({cramped} && ({live}))")
    body: list[cgen.Generable] = [when(" ||\n".join(tests), f"return {general}(t, p)")]
    for path in parallel.dropped:
        if len(path) < layers:
            body.append(cgen.Statement(f"rew_bfs_drop({descriptor}, t, {place(arity, path)})"))
    if blocks or parallel.cleared:
        body.append(cgen.Initializer(cgen.Value("rew_tree", "own"), "*t"))
    for path in parallel.cleared:
        body.append(cgen.Statement(f"rew_slot_set_tag({descriptor}, &own, {place(arity, path)}, 0)"))
    for block in blocks:
        ends = f"{place(arity, block.source)}, {place(arity, block.destination)}"
        action = "swap" if block.swap else "move"
        body.append(cgen.Statement(f"rew_bfs_{action}_few({descriptor}, &own, {ends}, {block.count})"))
    return [*body, cgen.Statement("return REW_OK")]


def _blocks(schedule: Schedule, layers: int) -> Iterator[_Block]:
    """The instances that read within the first `layers` layers, in the order of the schedule."""
    for orbit in schedule.orbits:
        order = list(instances(orbit.loops, layers))
        for j in range(layers if orbit.statements[0].whole else 1):
            down, count = (0,) * j, schedule.parallel.arity**j
            for index, k in order:
                match orbit.statements[index]:
                    case Transfer(source, destination) if len(source.at(k)) + j < layers:
                        yield _Block(source.at(k) + down, destination.at(k) + down, count, swap=False)
                    case Rotate((pivot, *others)) if len(pivot) + j < layers:
                        yield from (_Block(pivot + down, other + down, count, swap=True) for other in others)
