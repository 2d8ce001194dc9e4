"""Turns a scheduled shuffle into a C function on the breadth-first layout.

A kernel is a table of its statements, and isl's loops over k, which hand the instances to the runtime in
order. The runtime wraps the loops over j and over tiles around them. A kernel thus stays a few lines long
however many planes the store has, and orbits of one shape share one copy of their loops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import cgen

from rew.emit.kernels_small import affine, small_case
from rew.emit.names import comment
from rew.paths.moves import Shuffle
from rew.paths.refine import Rotate, Statement, Stem, Transfer
from rew.paths.stores import Path, Store
from rew.schedule.loops import EXTENT, For, If, Loops, Run, spell
from rew.schedule.orbits import Schedule

_ONCE: Loops = (Run(0, 0),)

# What the runtime puts before the names of the functions that isl's loops call.
_CALLS = "rew_loop_"


def kernel(
    name: str, store: Store, store_symbol: str, schedule: Schedule, *, unroll: bool = True
) -> list[cgen.Generable]:
    """Defines `rew_status name(rew_tree *t, rew_pos p)`, which can fail only before it writes.

    With `unroll`, subtrees of a few nodes get straight-line code, at some cost in the C compiler's time.
    """
    shuffle, descriptor = schedule.shuffle, f"&{store_symbol}"
    summary = comment(", ".join(f"{Stem(m.source)} -> {Stem(m.destination)}" for m in shuffle.moves))
    if shuffle.arity == 1:
        return [summary, _function("REW_INLINE", name, list(_shift(shuffle, descriptor)))]
    groups = _groups(schedule)
    table = _table(f"{name}_statements", shuffle.arity, groups)
    body = [
        *_make_room(shuffle, descriptor),
        *(cgen.Statement(f"rew_bfs_drop({descriptor}, t, {_at(shuffle, path)})") for path in shuffle.dropped),
        *(
            cgen.Statement(f"rew_bfs_clear({descriptor}, t, {_at(shuffle, path)})")
            for path in shuffle.cleared
        ),
        *_extent(schedule),
        cgen.Value("rew_chain", "chain"),
        cgen.Statement("rew_chain_open(&chain, t, p)"),
        *_orbits(f"{name}_statements", groups),
        cgen.Statement("rew_chain_run(&chain)"),
        cgen.Statement("return REW_OK"),
    ]
    small = small_case(store, descriptor, schedule, f"{name}_tiled") if unroll else None
    if small is None:
        return [summary, table, _function("REW_OUTLINE", name, body)]
    tiled = _function("REW_OUTLINE", f"{name}_tiled", body)
    return [summary, table, tiled, _function("REW_INLINE", name, small)]


def _function(storage: str, name: str, body: list[cgen.Generable]) -> cgen.Generable:
    parameters = [cgen.Pointer(cgen.Value("rew_tree", "t")), cgen.Value("rew_pos", "p")]
    declaration = cgen.FunctionDeclaration(cgen.Value(f"{storage} rew_status", name), parameters)
    return cgen.FunctionBody(declaration, cgen.Block(body))


def _shift(shuffle: Shuffle, descriptor: str) -> Iterator[cgen.Generable]:
    """A list has room for only one move, and its orbits, one for each residue of k, add up to a memmove."""
    (move,) = shuffle.moves
    yield from _make_room(shuffle, descriptor)
    for path in shuffle.cleared:
        yield cgen.Statement(f"rew_bfs_clear({descriptor}, t, p + {len(path)})")
    yield cgen.Statement(f"rew_list_shift(t, p + {len(move.source)}, p + {len(move.destination)})")
    yield cgen.Statement("return REW_OK")


def _numbers(arity: int, path: Path) -> str:
    return ", ".join(str(n) if n < 2**63 else "REW_NOWHERE" for n in affine(arity, path))


def _at(shuffle: Shuffle, path: Path) -> str:
    return f"rew_bfs_at(p, {_numbers(shuffle.arity, path)})" if path else "p"


def _make_room(shuffle: Shuffle, descriptor: str) -> Iterator[cgen.Generable]:
    sinking = [move for move in shuffle.moves if len(move.destination) > len(move.source)]
    if not sinking:
        return
    yield cgen.Initializer(cgen.Value("uint64_t", "reach"), "0")
    for move in sinking:
        yield cgen.Assign(
            "reach", f"rew_bfs_reach(t, {_at(shuffle, move.source)}, {len(move.destination)}, reach)"
        )
    yield cgen.Statement(f"REW_TRY(rew_bfs_room({descriptor}, t, p, reach))")


def _extent(schedule: Schedule) -> Iterator[cgen.Generable]:
    """Bounds k by the longest spine. This must come first, since the orbits move the spines."""
    shuffle = schedule.shuffle
    sources = (s.source for orbit in schedule.orbits for s in orbit.statements if isinstance(s, Transfer))
    spines = dict.fromkeys((stem.head, stem.repeat) for stem in sources if stem.repeat)
    if spines:
        yield cgen.Initializer(cgen.Value("int", EXTENT), "1")
    for head, repeat in spines:
        start, step = _at(shuffle, head), _numbers(shuffle.arity, repeat)
        yield cgen.Assign(EXTENT, f"rew_bfs_spine(t, {start}, {step}, {EXTENT})")


# For each loop nest, the orbits that run it, each as its rows of the table.
_Groups = dict[Loops, list[tuple[tuple[str, Transfer], ...]]]


def _groups(schedule: Schedule) -> _Groups:
    groups: _Groups = defaultdict(list)
    for orbit in schedule.orbits:
        rows = tuple(row for statement in orbit.statements for row in _rows(statement))
        if isinstance(orbit.statements[0], Rotate):
            groups[_ONCE] += [(row,) for row in rows]
        else:
            groups[orbit.loops].append(rows)
    return groups


def _rows(statement: Statement) -> Iterator[tuple[str, Transfer]]:
    match statement:
        case Transfer():
            yield "REW_STEP_MOVE", statement
        case Rotate((pivot, *others), whole):
            for member in others:
                yield "REW_STEP_SWAP", Transfer(Stem(pivot), Stem(member), whole)


def _table(name: str, arity: int, groups: _Groups) -> cgen.Generable:
    lines = []
    for action, row in (row for orbits in groups.values() for rows in orbits for row in rows):
        paths = row.source.head, row.destination.head, row.source.repeat, row.source.tail
        numbers = ", ".join(f"{{{_numbers(arity, path)}}}" for path in paths)
        arrow = "<->" if action == "REW_STEP_SWAP" else "->"
        flags = action if row.whole else f"{action} | REW_STEP_SLOT"
        lines.append(cgen.Line(f"  {{{flags}, {numbers}}}, /* {row.source} {arrow} {row.destination} */"))
    return cgen.Collection([cgen.Line(f"static const rew_statement {name}[] = {{"), *lines, cgen.Line("};")])


def _orbits(table: str, groups: _Groups) -> Iterator[cgen.Generable]:
    first = 0
    for loops, orbits in groups.items():
        size = len(orbits[0])
        end = first + size * len(orbits)
        if len(orbits) == 1:
            yield from _loops(loops, table, first)
        else:
            start = f"const rew_statement *orbit = {table} + {first}"
            body = cgen.Block(list(_loops(loops, "orbit", 0)))
            yield _for(start, f"orbit < {table} + {end}", f"orbit += {size}", body)
        first = end


def _for(start: str, condition: str, update: str, body: cgen.Block) -> cgen.Generable:
    return cgen.For(cgen.Line(start), cgen.Line(condition), cgen.Line(update), body)


def _loops(loops: Loops, table: str, first: int) -> Iterator[cgen.Generable]:
    def block(inner: Loops) -> cgen.Block:
        return cgen.Block(list(_loops(inner, table, first)))

    for node in loops:
        match node:
            case Run(statement, k):
                yield cgen.Statement(
                    f"rew_chain_add(&chain, &{table}[{first + statement}], {spell(k, _CALLS)})"
                )
            case For(variable, start, condition, step, body):
                initial = f"int {variable} = {spell(start, _CALLS)}"
                yield _for(initial, spell(condition, _CALLS), f"{variable} += {step}", block(body))
            case If(condition, then, otherwise):
                test = cgen.Line(spell(condition, _CALLS))
                yield cgen.If(test, block(then), block(otherwise) if otherwise else None)
