"""The explanation as plain data. It is the JSON, and the text and the pictures are drawn from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from rew.compiler import Planned, planned
from rew.deps.atomic import stopping_late
from rew.deps.conflicts import Progression
from rew.deps.optimise.descents import goes_down_one_path, opening_of
from rew.deps.optimise.linear import linear_recursion
from rew.emit.functions.expressions import LAYOUTS
from rew.emit.functions.procedures import describe
from rew.explain.notation import Notation, place
from rew.lang.program import Program
from rew.lang.source import Span
from rew.paths import refine
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Labelled, Place, Procedure
from rew.paths.plan.regions import Region
from rew.paths.stores import Path
from rew.schedule import orbits
from rew.schedule.loops import printed_loops

Entry = TypeVar("Entry")


@dataclass(frozen=True, slots=True)
class Move:
    """`kind` is move, copy or drop. The paths count children; one that is outside this tree is None."""

    kind: str
    name: str
    text: str
    source: Path | None
    destination: Path | None


@dataclass(frozen=True, slots=True)
class Statement:
    """`part_of` is the source of the move that it was refined from."""

    name: str
    text: str
    time: str
    part_of: Path


@dataclass(frozen=True, slots=True)
class Conflict:
    """The reader runs before the writer."""

    reader: str
    writer: str
    text: str


@dataclass(frozen=True, slots=True)
class Orbit:
    statements: tuple[Statement, ...]
    conflicts: tuple[Conflict, ...]
    loops: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rearrange:
    """One set of moves. `steps` says whether the paths in its texts count fields or children."""

    tree: str
    layout: str
    arity: int
    steps: str
    before: tuple[Labelled, ...]
    after: tuple[Labelled, ...]
    moves: tuple[Move, ...]
    writes: tuple[str, ...]
    schedule: tuple[Orbit, ...]
    parallel: str | None


@dataclass(frozen=True, slots=True)
class Scratch:
    reason: str
    file: str
    line: int


@dataclass(slots=True)
class Clause:
    """`depth` counts the clauses around it. Those of an inlined helper stand inside its caller's."""

    text: str
    file: str
    line: int
    depth: int
    calls: list[str] = field(default_factory=list)
    permutes: list[Rearrange] = field(default_factory=list)
    scratch: list[Scratch] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Effects:
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    grows: bool
    may_fail: tuple[str, ...]
    outside: bool


@dataclass(frozen=True, slots=True)
class Function:
    """One compiled version. It is `public` if it is the one that is called from outside."""

    name: str
    version: str
    public: bool
    effects: Effects
    compiled: tuple[str, ...]
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class Report:
    functions: tuple[Function, ...]


def report(program: Program, function: str | None) -> Report:
    """For one function, the report also has what that calls."""
    done = planned(program)
    entries = done.plans.entries
    late = stopping_late(done.effects)
    functions = []
    for procedure in traverse.reached(
        done.plans.procedures, [entries[function]] if function else entries.values()
    ):
        version = procedure.version
        summary, public = done.effects.summaries[version], entries.get(version.routine) == version
        compiled = list(_compiled(procedure, done, public))
        if public and program.functions[version.routine].atomic:
            compiled.append(f"atomic {'by a copy of the tree' if version in late else 'without a copy'}")
        faults = tuple(sorted(summary.faults))
        effects = Effects(
            _regions(summary.reads), _regions(summary.writes), summary.grows, faults, summary.external
        )
        definition = program.definitions.get(version.routine)
        clauses = _clauses(
            done.lowered.procedures[version].body, definition.body.span if definition else None
        )
        functions.append(
            Function(version.routine, describe(procedure), public, effects, tuple(compiled), clauses)
        )
    return Report(tuple(functions))


def _regions(regions: frozenset[Region]) -> tuple[str, ...]:
    widest = (one for one in regions if not any(other != one and other.covers(one) for other in regions))
    return tuple(sorted(place(region.place) + ".φ*" * region.deep for region in widest))


def _operator(reduction: plan.Reduction) -> str:
    if isinstance(reduction.identity.value, bool):
        return "&&" if reduction.identity.value else "||"
    return reduction.operator


def _compiled(procedure: Procedure, done: Planned, public: bool) -> Iterator[str]:
    model, items = done.effects, list(traverse.items(procedure.body))
    cycle = model.cycles[procedure.version]
    for item in items:
        if isinstance(item, plan.Sweep):
            form = "vector" if all(case.dense for case in item.cases) else "flat"
            operators = ", ".join(map(_operator, item.reductions))
            what = f"a fold by {operators}: a parallel reduction" if operators else "a map: a parallel loop"
            yield f"{what} over the planes ({form})"
    if any(isinstance(item, plan.Worklist) for item in items):
        yield "a worklist to normal form"
    if any(isinstance(item, plan.TailCall) for item in items):
        yield "tail calls as a loop"
    if both_ways := linear_recursion(procedure, model):
        items = list(traverse.items(both_ways.down))
        yield "a loop down and a loop back" + ", which stops when nothing changes" * (
            both_ways.settled != plan.FALSE
        )
    if any(isinstance(item, plan.Call) and item.version in cycle for item in items):
        yield "recursion on the C stack"
    if goes_down_one_path(procedure, model):
        picked = any(
            isinstance(a, plan.Child)
            for item in items
            for call in traverse.calls(item)
            for a in call.arguments
        )
        yield "a descent" + ", picking each child without a branch" * picked
    if any(isinstance(item, plan.Fork) for item in items):
        yield "independent calls as parallel tasks, above a size cut-off"
    if public and opening_of(model, procedure):
        yield "batches interleave their descents"
    if not cycle and not any(isinstance(item, plan.Sweep | plan.Worklist) for item in items):
        yield "straight code"


def _clauses(body: Block, whole: Span | None) -> tuple[Clause, ...]:
    """The clauses in the order of the source, each with what is done between its start and the next's."""
    found: dict[tuple[Span, ...], Clause] = {}

    def clause(spans: tuple[Span, ...]) -> Clause:
        if spans not in found:
            span = spans[-1] if spans else whole
            text = " ".join(span.text.split()) if span else ""
            found[spans] = Clause(
                text, span.source.name if span else "", span.line if span else 0, len(spans[1:])
            )
        return found[spans]

    def visit(block: Block, spans: tuple[Span, ...], nested: bool) -> None:
        for item in (*block.steps, block.end):
            match item:
                case plan.ClauseStart() if not nested:
                    clause(spans := item.clauses)
                case plan.Call():
                    _add(clause(spans).calls, _call(item))
                case plan.Rearrange():
                    _add(clause(spans).permutes, _rearrange(item))
                case plan.Open(reason=reason, span=span):
                    _add(clause(spans).scratch, Scratch(reason, span.source.name, span.line))
            for inner in traverse.blocks(item):
                visit(inner, spans, nested or isinstance(item, plan.ValueBlock))

    visit(body, (), False)
    return tuple(found[spans] for spans in sorted(found, key=lambda spans: [span.start for span in spans]))


def _add(listed: list[Entry], entry: Entry) -> None:
    if entry not in listed:
        listed.append(entry)


def _call(call: plan.Call) -> str:
    verbs = ["consuming" if owned else "reading" for _, owned in call.version.trees]
    verbs = ["in place at" if n in call.version.results else verb for n, verb in enumerate(verbs)]
    uses = zip([*verbs, *("building at" for _ in call.built)], traverse.places(call), strict=True)
    return f"{call.version.routine} {', '.join(f'{verb} {place(at)}' for verb, at in uses)}".strip()


def _rearrange(rearrange: plan.Rearrange) -> Rearrange:
    store, notation = rearrange.root.store, Notation.of(rearrange.root.store)
    old, new = ({each.path: each.label for each in side} for side in (rearrange.before, rearrange.after))

    def arrival(kind: str, source: Place, destination: Path) -> Move:
        inside = source.root is rearrange.root
        text = f"{notation.path(source.path) if inside else place(source)} → {notation.path(destination)}"
        return Move(kind, new[destination], text, source.path if inside else None, destination)

    moves = [
        *(arrival("move", Place(rearrange.root, move.source), move.destination) for move in rearrange.moves),
        *(
            arrival("move" if take.source.root.store is store else "copy", take.source, take.destination)
            for take in rearrange.takes
        ),
        *(arrival("copy", copy.source, copy.destination) for copy in rearrange.copies),
        *(Move("drop", old[path], f"{notation.path(path)} → ⊥", path, None) for path in rearrange.dropped),
    ]
    writes = tuple(
        f"{new[node.path]} at {notation.path(node.path)}" for node in rearrange.nodes if not node.unchanged
    )
    moving = LAYOUTS[store.layout].parallel_move(rearrange) if rearrange.moves else None
    schedule = tuple(_orbits(orbits.schedule(moving), notation)) if moving else ()
    parallel = "every (layer j, tile) is a task of its own, with no barrier; n is the longest live spine"
    if store.arity == 1:
        parallel = "none: in a list, each chain is one memmove"
    return Rearrange(
        rearrange.root.name,
        store.layout,
        store.arity,
        "fields" if notation.fields else "children",
        rearrange.before,
        rearrange.after,
        tuple(moves),
        writes,
        schedule,
        parallel if schedule else None,
    )


def _orbits(found: orbits.Schedule, notation: Notation) -> Iterator[Orbit]:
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
