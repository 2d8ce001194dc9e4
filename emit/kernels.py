"""Turns a scheduled shuffle into a C function on the breadth-first layout.

A kernel is a table of its statements, and isl's loops over k, which hand the instances to the runtime in
order. The runtime wraps the loops over j and over tiles around them. A kernel thus stays a few lines long
however many planes the store has, and orbits of one shape share one copy of their loops. Two shortcuts may
stand before this general case, for subtrees of a few nodes and for those that fit the cache.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import cgen

from rew.emit.kernels_layered import layered_case
from rew.emit.kernels_parts import function, loop, loop_nest, make_room, numbers, place, zero
from rew.emit.kernels_small import small_case
from rew.emit.names import comment
from rew.paths.moves import Shuffle
from rew.paths.refine import Rotate, Stem, Transfer
from rew.paths.stores import Store
from rew.schedule.loops import EXTENT, Loops, Run
from rew.schedule.orbits import Schedule

_PARAMETERS = "rew_tree *t", "rew_pos p"


@dataclass(frozen=True, slots=True)
class _Row:
    """A `rew_statement`."""

    transfer: Transfer
    swap: bool = False


# For each loop nest, the orbits that run it, each as its rows of the table.
_Groups: TypeAlias = dict[Loops, list[tuple[_Row, ...]]]


def kernel(
    name: str, store: Store, store_symbol: str, schedule: Schedule, *, unroll: bool = True
) -> list[cgen.Generable]:
    """Defines `rew_status name(rew_tree *t, rew_pos p)`, which can fail only before it writes.

    `unroll` adds the shortcuts, at some cost in our time and in the C compiler's.
    """
    shuffle, descriptor = schedule.shuffle, f"&{store_symbol}"
    summary = comment(", ".join(f"{Stem(m.source)} -> {Stem(m.destination)}" for m in shuffle.moves))
    if shuffle.arity == 1:
        return [summary, function("REW_INLINE rew_status", name, _PARAMETERS, _shift(shuffle, descriptor))]
    tiled, by_layers = f"{name}_tiled", f"{name}_layered"
    layered = layered_case(by_layers, store, descriptor, shuffle, tiled) if unroll else None
    rest = by_layers if layered else tiled
    small = small_case(store, descriptor, schedule, rest) if unroll else None
    entry = function(
        "REW_INLINE rew_status", name, _PARAMETERS, small or [cgen.Statement(f"return {rest}(t, p)")]
    )
    return [summary, *_tiled_case(tiled, descriptor, schedule), *(layered or ()), entry]


def _shift(shuffle: Shuffle, descriptor: str) -> list[cgen.Generable]:
    """A list has room for only one move, and its orbits, one for each residue of k, add up to a memmove."""
    (move,) = shuffle.moves
    return [
        *make_room(shuffle, descriptor),
        *zero(shuffle, descriptor),
        cgen.Statement(f"rew_list_shift(t, {place(1, move.source)}, {place(1, move.destination)})"),
        cgen.Statement("return REW_OK"),
    ]


def _tiled_case(name: str, descriptor: str, schedule: Schedule) -> list[cgen.Generable]:
    shuffle, groups, table = schedule.shuffle, _groups(schedule), f"{name}_statements"
    body = [
        *make_room(shuffle, descriptor),
        *zero(shuffle, descriptor),
        *_extent(schedule),
        cgen.Value("rew_chain", "chain"),
        cgen.Statement("rew_chain_open(&chain, t, p)"),
        *_orbits(table, groups),
        cgen.Statement("rew_chain_run(&chain)"),
        cgen.Statement("return REW_OK"),
    ]
    return [_table(table, shuffle.arity, groups), function("REW_OUTLINE rew_status", name, _PARAMETERS, body)]


def _extent(schedule: Schedule) -> Iterator[cgen.Generable]:
    """Bounds k by the longest spine. This must come first, since the orbits move the spines."""
    arity = schedule.shuffle.arity
    sources = (s.source for orbit in schedule.orbits for s in orbit.statements if isinstance(s, Transfer))
    spines = dict.fromkeys((stem.head, stem.repeat) for stem in sources if stem.repeat)
    if spines:
        yield cgen.Initializer(cgen.Value("int", EXTENT), "1")
    for head, repeat in spines:
        yield cgen.Assign(
            EXTENT, f"rew_bfs_spine(t, {place(arity, head)}, {numbers(arity, repeat)}, {EXTENT})"
        )


def _groups(schedule: Schedule) -> _Groups:
    groups: _Groups = defaultdict(list)
    for orbit in schedule.orbits:
        match orbit.statements:
            case (Rotate((pivot, *others), whole),):
                for member in others:
                    groups[Run(0, 0),].append((_Row(Transfer(Stem(pivot), Stem(member), whole), swap=True),))
            case statements:
                groups[orbit.loops].append(tuple(_Row(s) for s in statements if isinstance(s, Transfer)))
    return groups


def _table(name: str, arity: int, groups: _Groups) -> cgen.Generable:
    lines = []
    for row in (row for orbits in groups.values() for rows in orbits for row in rows):
        source, destination = row.transfer.source, row.transfer.destination
        paths = ", ".join(
            f"{{{numbers(arity, p)}}}" for p in (source.head, destination.head, source.repeat, source.tail)
        )
        action, arrow = ("REW_STEP_SWAP", "<->") if row.swap else ("REW_STEP_MOVE", "->")
        flags = action if row.transfer.whole else f"{action} | REW_STEP_SLOT"
        lines.append(cgen.Line(f"  {{{flags}, {paths}}}, /* {source} {arrow} {destination} */"))
    return cgen.Collection([cgen.Line(f"static const rew_statement {name}[] = {{"), *lines, cgen.Line("};")])


def _orbits(table: str, groups: _Groups) -> Iterator[cgen.Generable]:
    first = 0
    for loops, orbits in groups.items():
        size = len(orbits[0])
        end = first + size * len(orbits)
        if len(orbits) == 1:
            yield from _listing(loops, table, first)
        else:
            start = f"const rew_statement *orbit = {table} + {first}"
            yield loop(start, f"orbit < {table} + {end}", f"orbit += {size}", _listing(loops, "orbit", 0))
        first = end


def _listing(loops: Loops, table: str, first: int) -> list[cgen.Generable]:
    return list(loop_nest(loops, lambda index, k: f"rew_chain_add(&chain, &{table}[{first + index}], {k})"))
