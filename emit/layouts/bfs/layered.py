"""The case of a kernel for subtrees that fit the cache: one copy for each layer of each move."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cgen

from rew.emit.c.declarations import Routine, braced, branch, loop, statements, when
from rew.emit.layouts.bfs.parts import kernel, loop_nest, make_room, place, zero
from rew.paths.moves import ParallelMove
from rew.paths.stores import Store
from rew.schedule.layers import Layering, Nest
from rew.schedule.loops import EXTENT

# Up to this many planes, the copies of narrow layers are written out for each plane.
_MOST_PLANES = 8


def layer_steps(store: Store, symbol: str) -> Iterator[cgen.Generable]:
    """The move, the swap and the drop of one layer, specialised to a store, which all its kernels share."""
    unrolled = "true" if sum(len(own) for own in store.cells.values()) <= _MOST_PLANES else "false"
    parameters = "const rew_tree *t", "rew_pos from", "rew_pos to", "int k"
    for action in "move", "swap", "drop":
        call = f"rew_bfs_on_layer(&{symbol}, t, REW_STEP_{action.upper()}, from, to, k, {unrolled})"
        step = Routine("", "void", f"{symbol}_{action}_layer", parameters, statements(call))
        yield step.definition("REW_OUTLINE")


def layered_case(
    name: str, symbol: str, parallel: ParallelMove, found: Layering, general: str
) -> cgen.Generable:
    """Defines `name`, which calls `general` for large subtrees."""
    arity, descriptor = parallel.arity, f"&{symbol}"

    def move(nest: Nest, index: int, k: str) -> str:
        source, destination = nest.moves[index].source, nest.moves[index].destination
        return f"{symbol}_move_layer(t, {place(arity, source)}, {place(arity, destination)}, {k})"

    body: list[cgen.Generable] = [
        cgen.Initializer(cgen.Value("int", EXTENT), f"rew_bfs_layers({descriptor}, t, p, REW_WIDEST_LAYER)"),
        when(f"{EXTENT} == 0", f"return {general}(t, p)"),
    ]
    sinks = max(len(move.destination) - len(move.source) for move in parallel.moves)
    if sinks > 0:
        deepest_layer = f"{EXTENT} + {sinks - 1}" if sinks > 1 else EXTENT
        cramped = f"!rew_bfs_has({descriptor}, t, p, {deepest_layer})"
        body.append(branch(cramped, list(make_room(parallel, descriptor))))
    for path in parallel.dropped:
        drop = f"{symbol}_drop_layer(t, {place(arity, path)}, {place(arity, path)}, k)"
        body.append(_layers(len(path), statements(drop)))
    body += zero(replace(parallel, dropped=()), descriptor)
    for nest in found.nests:
        body += loop_nest(nest.loops, partial(move, nest))
    for cycle in found.cycles:
        pivot, *others = (place(arity, member) for member in cycle.members)
        swaps = statements(*(f"{symbol}_swap_layer(t, {pivot}, {other}, k)" for other in others))
        if others[1:]:
            places = cgen.Assign("uint64_t places[]", braced([pivot, *others]))
            turned = f"rew_bfs_turn_layer({descriptor}, t, places, {len(cycle.members)}, k)"
            swaps = [places, when(turned, "continue"), *swaps]
        body.append(_layers(len(cycle.members[0]), swaps))
    body.append(cgen.Statement("return REW_OK"))

    return kernel("REW_OUTLINE", name, body)


def _layers(depth: int, body: list[cgen.Generable]) -> cgen.Generable:
    """For each layer k of a subtree that starts so far down."""
    return loop("int k = 0", f"k < {EXTENT} - {depth}", "k += 1", body)
