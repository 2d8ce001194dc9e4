"""The pieces of C that every case of a kernel is made of: places, room, zeroing and isl's loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import cgen

from rew.emit.c.declarations import Routine, branch, loop
from rew.paths.moves import ParallelMove
from rew.paths.stores import Path
from rew.schedule.loops import For, If, Loops, Run, printed

# What the runtime puts before the names of the functions that isl's loops call.
_CALLS = "rew_loop_"


def affine(arity: int, path: Path) -> tuple[int, int]:
    """The scale and the offset that take a place to the one that the path leads to."""
    offset = 0
    for child in path:
        offset = arity * offset + 1 + child
    return arity ** len(path), offset


def numbers(arity: int, path: Path) -> str:
    return ", ".join(str(n) if n < 2**63 else "REW_NOWHERE" for n in affine(arity, path))


def place(arity: int, path: Path) -> str:
    """The place below `p`. One far enough down to overflow saturates instead."""
    scale, offset = affine(arity, path)
    if not path:
        return "p"
    if scale == 1:
        return f"p + {offset}"
    return f"{scale} * p + {offset}" if scale <= 2**16 else f"rew_bfs_at(p, {numbers(arity, path)})"


def kernel(linkage: str, name: str, body: Sequence[cgen.Generable]) -> cgen.Generable:
    return Routine("", "rew_status", name, ("rew_tree *t", "rew_pos p"), body).definition(linkage)


def loop_nest(loops: Loops, call: Callable[[int, str], str]) -> Iterator[cgen.Generable]:
    """isl's loops. `call` prints the instance k of a statement."""
    for node in loops:
        match node:
            case Run(statement, k):
                yield cgen.Statement(call(statement, printed(k, _CALLS)))
            case For(variable, start, condition, step, body):
                initial, update = f"int {variable} = {printed(start, _CALLS)}", f"{variable} += {step}"
                yield loop(initial, printed(condition, _CALLS), update, list(loop_nest(body, call)))
            case If(condition, then, otherwise):
                yes, no = (list(loop_nest(side, call)) for side in (then, otherwise))
                yield branch(printed(condition, _CALLS), yes, no or None)


def make_room(parallel: ParallelMove, descriptor: str) -> Iterator[cgen.Generable]:
    """Grows the tree once, by exactly what the subtrees that sink need."""
    sinking = [move for move in parallel.moves if len(move.destination) > len(move.source)]
    if not sinking:
        return
    yield cgen.Initializer(cgen.Value("uint64_t", "reach"), "0")
    for move in sinking:
        source = place(parallel.arity, move.source)
        yield cgen.Assign("reach", f"rew_bfs_reach(t, {source}, {len(move.destination)}, reach)")
    yield cgen.Statement(f"REW_TRY(rew_bfs_room({descriptor}, t, p, reach))")


def zero(parallel: ParallelMove, descriptor: str) -> Iterator[cgen.Generable]:
    for action, paths in ("drop", parallel.dropped), ("clear", parallel.cleared):
        for path in paths:
            yield cgen.Statement(f"rew_bfs_{action}({descriptor}, t, {place(parallel.arity, path)})")
