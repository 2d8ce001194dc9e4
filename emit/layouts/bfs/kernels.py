"""Prints a kernel as a C function on the breadth-first layout.

A kernel is a table of its statements, and isl's loops over k, which hand the instances to the runtime in
order. The runtime wraps the loops over j and over tiles around them. A kernel thus stays a few lines long
however many planes the store has, and orbits of one shape share one copy of their loops. Two shortcuts may
stand before this general case, for subtrees of a few nodes and for those that fit the cache.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import cgen

from rew.emit.c.declarations import loop
from rew.emit.c.names import comment
from rew.emit.layouts.bfs.layered import layer_steps, layered_case
from rew.emit.layouts.bfs.parts import kernel, loop_nest, make_room, numbers, place, zero
from rew.emit.layouts.bfs.small import small_case
from rew.paths.moves import ParallelMove
from rew.paths.refine import Rotate, Stem, Transfer
from rew.paths.stores import Store
from rew.schedule.kernels import Kernel
from rew.schedule.loops import EXTENT, Loops, Run

_ONCE: Loops = (Run(0, 0),)


@dataclass(frozen=True, slots=True)
class _Row:
    """A `rew_statement`."""

    transfer: Transfer
    action: Literal["MOVE", "SWAP", "DROP"] = "MOVE"


# For each loop nest, the orbits that run it, each as its rows of the table.
_Groups: TypeAlias = dict[Loops, list[tuple[_Row, ...]]]


def kernels(
    named: Collection[tuple[str, Kernel]], symbol_of: Callable[[Store], str]
) -> Iterator[cgen.Generable]:
    """Defines `rew_status name(rew_tree *t, rew_pos p)` for each. It can fail only before it writes."""
    for store in dict.fromkeys(found.store for _, found in named if found.layered):
        yield from layer_steps(store, symbol_of(store))
    for name, found in named:
        yield cgen.Line()
        moves = ", ".join(f"{Stem(move.source)} -> {Stem(move.destination)}" for move in found.parallel.moves)
        yield comment(f"Moves, by child index: {moves}")
        yield from _cases(name, symbol_of(found.store), found)


def _cases(name: str, symbol: str, found: Kernel) -> Iterator[cgen.Generable]:
    """The first case that is tried has the kernel's own name."""
    descriptor = f"&{symbol}"
    if not found.orbits:
        yield kernel("REW_INLINE", name, _shift(found.parallel, descriptor))
        return
    general = f"{name}_tiled" if found.layered or found.small else name
    yield from _tiled_case(general, descriptor, found)
    if found.layered:
        tiled, general = general, f"{name}_layered" if found.small else name
        yield layered_case(general, symbol, found.parallel, found.layered, tiled)
    if found.small:
        yield kernel("REW_INLINE", name, small_case(found.parallel, found.small, descriptor, general))


def _shift(parallel: ParallelMove, descriptor: str) -> list[cgen.Generable]:
    """A list has room for only one move, and its orbits, one for each residue of k, add up to a memmove."""
    (move,) = parallel.moves
    return [
        *make_room(parallel, descriptor),
        *zero(parallel, descriptor),
        cgen.Statement(f"rew_list_shift(t, {place(1, move.source)}, {place(1, move.destination)})"),
        cgen.Statement("return REW_OK"),
    ]


def _tiled_case(name: str, descriptor: str, found: Kernel) -> list[cgen.Generable]:
    parallel, chained, table = found.parallel, found.chained, f"{name}_statements"
    groups, rest = _groups(found), tuple(path for path in parallel.dropped if path not in chained)
    body = [
        *make_room(parallel, descriptor),
        *zero(replace(parallel, dropped=rest), descriptor),
        *_extent(found),
        cgen.Value("rew_chain", "chain"),
        cgen.Statement("rew_chain_open(&chain, t, p)"),
        *_orbits(table, groups),
        cgen.Statement("rew_chain_run(&chain)"),
        cgen.Statement("return REW_OK"),
    ]
    return [_table(table, parallel.arity, groups), kernel("REW_OUTLINE", name, body)]


def _extent(found: Kernel) -> Iterator[cgen.Generable]:
    """Bounds k by the longest spine. This must come first, since the orbits move the spines."""
    arity = found.parallel.arity
    sources = (s.source for orbit in found.orbits for s in orbit.statements if isinstance(s, Transfer))
    spines = dict.fromkeys((stem.head, stem.repeat) for stem in sources if stem.repeat)
    if spines:
        yield cgen.Initializer(cgen.Value("int", EXTENT), "1")
    for head, repeat in spines:
        yield cgen.Assign(
            EXTENT, f"rew_bfs_spine(t, {place(arity, head)}, {numbers(arity, repeat)}, {EXTENT})"
        )


def _groups(found: Kernel) -> _Groups:
    groups: _Groups = defaultdict(list)
    for path in found.chained:
        groups[_ONCE].append((_Row(Transfer(Stem(path), Stem(path), whole=True), "DROP"),))
    for orbit in found.orbits:
        match orbit.statements:
            case (Rotate((pivot, *others), whole),):
                for member in others:
                    groups[_ONCE].append((_Row(Transfer(Stem(pivot), Stem(member), whole), "SWAP"),))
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
        flags = f"REW_STEP_{row.action}" + ("" if row.transfer.whole else " | REW_STEP_SLOT")
        other = {"MOVE": f" -> {destination}", "SWAP": f" <-> {destination}", "DROP": ""}[row.action]
        lines.append(cgen.Line(f"  {{{flags}, {paths}}}, /* {source}{other} */"))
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
