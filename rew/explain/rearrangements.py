"""Reports one rearrangement: its moves, and on `bfs` the cases of its kernel."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from rew.deps.conflicts import Progression
from rew.explain.model import (
    Conflict,
    Move,
    Orbit,
    Rearrange,
    Statement,
)
from rew.explain.notation import Notation, place, term
from rew.paths import refine
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place
from rew.paths.stores import Path
from rew.schedule.kernels import Kernel
from rew.schedule.layers import Layering, Nest
from rew.schedule.loops import EXTENT, printed_loops
from rew.schedule.small import SmallCase


def rearrangement_report(rearrange: plan.Rearrange, kernel: Kernel | None) -> Rearrange:
    store, notation = rearrange.root.store, Notation.of(rearrange.root.store)
    old, new = ({each.path: each.label for each in side} for side in (rearrange.before, rearrange.after))

    def arrival(kind: str, source: Place, destination: Path) -> Move:
        inside = source.root is rearrange.root
        text = f"{notation.path(source.path) if inside else place(source)} → {notation.path(destination)}"
        return Move(kind, new[destination], text, source.path if inside else None, destination)

    def repeat(source: Path, destination: Path) -> Move:
        text = f"new {notation.path(source)} → {notation.path(destination)}"
        return Move("share", new[destination], text, None, destination)

    def written(node: plan.Node) -> str:
        memory = "new" if node.origin is None else f"reuses {notation.path(node.origin)}"
        return f"{new[node.path]} at {notation.path(node.path)}" + f" ({memory})" * store.counted

    moves = [
        *(arrival("move", Place(rearrange.root, move.source), move.destination) for move in rearrange.moves),
        *(
            arrival("move" if take.source.root.store is store else "copy", take.source, take.destination)
            for take in rearrange.takes
        ),
        *(
            arrival(
                "share" if store.counted and c.source.root.store.counted else "copy", c.source, c.destination
            )
            for c in rearrange.copies
        ),
        *(repeat(each.source, each.destination) for each in rearrange.repeats),
        *(
            Move("constant", term(what), f"→ {notation.path(at)}", None, at)
            for at, what in rearrange.constants
        ),
        *(Move("drop", old[path], f"{notation.path(path)} → ⊥", path, None) for path in rearrange.dropped),
    ]
    writes = tuple(written(node) for node in rearrange.nodes if not node.unchanged)
    released = (at for at, was in rearrange.matched if at in rearrange.released and store.words(was))
    schedule = tuple(_orbits(kernel, notation)) if kernel else ()
    parallel = "every (layer j, tile) is a task of its own, with no barrier; n is the longest live spine"
    if store.arity == 1:
        parallel = "none: in a list, a move is one memmove"
    return Rearrange(
        rearrange.root.name,
        store.layout,
        store.arity,
        "fields" if notation.fields else "children",
        rearrange.before,
        rearrange.after,
        tuple(moves),
        writes,
        tuple(f"{old[path]} at {notation.path(path)}" for path in released),
        schedule,
        parallel if kernel else None,
        tuple(_small(kernel.small, notation)) if kernel and kernel.small else (),
        tuple(_layered(kernel.layered, notation)) if kernel and kernel.layered else (),
    )


def _small(small: SmallCase, notation: Notation) -> Iterator[str]:
    yield f"a subtree of at most {small.layers} layers: these copies, in this order"
    for instance in small.instances:
        source, destination = notation.path(instance.source), notation.path(instance.destination)
        slots = f", {instance.count} slots" * (instance.count > 1)
        yield f"  {source} {'↔' if instance.swap else '→'} {destination}{slots}"


def _layered(layering: Layering, notation: Notation) -> Iterator[str]:
    def copy(nest: Nest, index: int, k: str) -> str:
        move = nest.moves[index]
        return f"layer {k} of {notation.path(move.source)} → {notation.path(move.destination)}"

    yield f"a subtree of {EXTENT} layers that fits the cache: one copy for each layer of each move"
    for nest in layering.nests:
        yield from (f"  {line}" for line in printed_loops(nest.loops, partial(copy, nest)))
    for cycle in layering.cycles:
        pivot, *others = map(notation.path, cycle.members)
        yield f"  for (k = 0; k < {EXTENT} - {len(cycle.members[0])}; k += 1)"
        yield from (f"    layer k of {pivot} ↔ {other}" for other in others)


def _orbits(found: Kernel, notation: Notation) -> Iterator[Orbit]:
    def instance(progression: Progression) -> str:
        first, period = progression.first, progression.period
        varying = f"{period if period > 1 else ''}k"
        return str(first) if not period else f"{varying} + {first}" if first else varying

    def run(names: list[str], statement: int, k: str) -> str:
        return f"{names[statement]}[j, {k}]"

    def part_of(statement: refine.Statement) -> Path:
        path = statement.source.head if isinstance(statement, refine.Transfer) else statement.members[0]
        return next(move.source for move in found.parallel.moves if refine.comparable(move.source, path))

    earlier = 0
    for orbit in found.orbits:
        names = [f"S{earlier + n}" for n in range(len(orbit.statements))]
        earlier += len(names)
        statements = (
            Statement(name, notation.statement(statement), f"({', '.join(time)})", part_of(statement))
            for name, statement, time in zip(names, orbit.statements, orbit.times, strict=True)
        )
        conflicts = (
            Conflict(
                reader, writer, f"{reader}[j, {instance(c.reads)}] before {writer}[j, {instance(c.writes)}]"
            )
            for c in orbit.conflicts
            for reader, writer in [(names[c.reader], names[c.writer])]
        )
        heading = "parallel for (j, tile)" if orbit.statements[0].whole else "single slots, at j = 0"
        chain = printed_loops(orbit.loops, partial(run, names))
        yield Orbit(tuple(statements), tuple(conflicts), (heading, *(f"  {line}" for line in chain)))
