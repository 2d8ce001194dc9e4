"""The explanation as plain data. It is the JSON, and the text and the pictures are drawn from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from rew.compiler import Planned, planned, scheduled
from rew.deps.conflicts import Progression
from rew.emit.functions.heading import describe
from rew.explain.nodes import Node, node_report
from rew.explain.notation import Notation, elements, place, term
from rew.lang.program import Program
from rew.lang.source import Span
from rew.lang.types import I64
from rew.networks.emission import is_light
from rew.networks.network import Network
from rew.paths import refine
from rew.paths.core.naming import definition_name, is_loop, worker_name
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Labelled, Place, Procedure
from rew.paths.plan.regions import Region
from rew.paths.stores import Path
from rew.reactive.check.typed import is_formula
from rew.schedule.kernels import Kernel, StoreMove, store_move, store_moves
from rew.schedule.layers import Layering, Nest
from rew.schedule.loops import EXTENT, printed_loops
from rew.schedule.small import SmallCase

Entry = TypeVar("Entry")


@dataclass(frozen=True, slots=True)
class Move:
    """`kind` is move, copy or drop, and on `counted` also share or constant.

    The paths count children. One that is outside this tree as it was, or as it will be, is None.
    """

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
    """One set of moves. `steps` says whether the paths in its texts count fields or children.

    On `bfs`, its kernel tries the `small` case and the `layered` loops, if any, before the `schedule`.
    On `counted`, it `releases` the matched nodes that it does not reuse.
    """

    tree: str
    layout: str
    arity: int
    steps: str
    before: tuple[Labelled, ...]
    after: tuple[Labelled, ...]
    moves: tuple[Move, ...]
    writes: tuple[str, ...]
    releases: tuple[str, ...]
    schedule: tuple[Orbit, ...]
    parallel: str | None
    small: tuple[str, ...]
    layered: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Scratch:
    """A `counted` one is only a link, and a `local` one an array on the stack."""

    reason: str
    file: str
    line: int
    counted: bool
    local: bool

    def __str__(self) -> str:
        return self.reason + "; it is only a link" * self.counted + "; it is a local variable" * self.local


@dataclass(slots=True)
class Clause:
    """`depth` counts the clauses around it. Those of an inlined helper stand inside its caller's.

    It `unshares` counted nodes that it is about to write: each is copied if it has another owner.
    """

    text: str
    file: str
    line: int
    depth: int
    calls: list[str] = field(default_factory=list)
    unshares: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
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
    nodes: tuple[Node, ...]


def report(program: Program, function: str | None) -> Report:
    """For one function, the report also has what that calls. A procedure that a pass has made out of another
    is reported as a part of that."""
    done = planned(program)
    entries, kernels = done.plans.entries, scheduled(store_moves(done.plans))
    partners = {version: group.members for group in done.groups for version in group.members}
    functions, starts = [], {machine.start.name for machine in program.machines}
    for procedure in traverse.reached(
        done.plans.procedures,
        [entries[function]] if function else (v for name, v in entries.items() if name not in starts),
    ):
        if not (lowered := done.lowered.procedures.get(version := procedure.version)):
            continue
        name, summary = definition_name(version.routine), done.effects.summaries[version]
        compiled, public = (
            list(_compiled(procedure, done, len(partners.get(version, ())))),
            entries.get(name) == version,
        )
        if version.routine == worker_name(name):
            compiled.append("its result comes back as its fields, without the constructor")
        if public and name in done.batches:
            compiled.append("batches interleave their descents")
        if public and program.functions[name].atomic:
            counted = all(store.counted for store, owned in version.trees if owned)
            backup = "by a count on the old tree" if counted else "by a copy of the tree"
            compiled.append(f"atomic {backup if name in done.backups else 'without a copy'}")
        faults = tuple(sorted(summary.faults))
        effects = Effects(
            _regions(summary.reads), _regions(summary.writes), summary.grows, faults, summary.external
        )
        whole = procedure.span if is_loop(version.routine) else None
        clauses = _clauses(lowered, whole or program.definitions[name].body.span, kernels)
        shown = name if version.routine == worker_name(name) else version.routine
        heading = describe(replace(procedure, version=replace(version, routine=shown)))
        functions.append(Function(name, heading, public, effects, tuple(compiled), clauses))
    machines = (each for each in program.exported_machines if function in (None, each.name))
    return Report(tuple(functions), tuple(map(node_report, machines)))


def _regions(regions: frozenset[Region]) -> tuple[str, ...]:
    widest = (one for one in regions if not any(other != one and other.covers(one) for other in regions))
    return tuple(sorted(place(region.place) + ".φ*" * region.deep for region in widest))


def _operator(reduction: plan.Reduction) -> str:
    if isinstance(reduction.identity.value, bool):
        return "&&" if reduction.identity.value else "||"
    return reduction.operator


def _compiled(procedure: Procedure, done: Planned, partners: int) -> Iterator[str]:
    """`partners` counts the procedures of its loop group."""
    items, version = list(traverse.items(procedure.body)), procedure.version
    kinds, jumps = set(map(type, items)), [item for item in items if isinstance(item, plan.TailCall)]
    if procedure.kind == "constant":
        yield "a constant, computed at most once"
    if plan.Probe in kinds:
        yield "a recursion if that ends early"
    for item in items:
        if isinstance(item, plan.Sweep):
            form = "vector" if all(case.dense for case in item.cases) else "flat"
            operators = ", ".join(map(_operator, item.reductions))
            what = f"a fold by {operators}: a parallel reduction" if operators else "a map: a parallel loop"
            yield f"{'otherwise ' * (plan.Probe in kinds)}{what} over the planes ({form})"
    if plan.Table in kinds:
        yield "tests as a table"
    if plan.Worklist in kinds:
        remembers = any(isinstance(item, plan.Worklist) and item.remembers for item in items)
        yield "a worklist to normal form" + ", which visits a shared subterm once" * remembers
    if is_loop(version.routine) and jumps:
        checks = sum(isinstance(item, plan.Check) and item.fault.kind == "out-of-bounds" for item in items)
        yield f"a loop with {checks or 'no'} bounds check{'s' * (checks != 1)}"
    elif any(jump.saved is None for jump in jumps):
        yield "tail calls as a loop" + f", which {partners} functions share" * bool(partners)
    if isinstance(recursion := procedure.body.end, plan.LinearRecursion):
        yield "a loop down and a loop back" + ", which stops when nothing changes" * (
            recursion.settled != plan.FALSE
        )
    if any(isinstance(item, plan.Call) and done.effects.recursive(version, item) for item in items):
        yield "recursion on the C stack"
    if plan.Prefetch in kinds:
        picked = any(isinstance(argument, plan.Child) for jump in jumps for argument in jump.call.arguments)
        yield "a descent" + ", picking each child without a branch" * picked
    if plan.Fork in kinds:
        yield "independent calls as parallel tasks, above a size cut-off"
    for item in items:
        if isinstance(item, plan.Schedule):
            light = is_light(done.effects, item)
            yield "a network, whose tasks " + (
                "are too brief to share, and run on one thread" if light else "run on a team of threads"
            )
    if not done.effects.cycles[version] and kinds.isdisjoint([plan.Sweep, plan.Worklist, plan.Schedule]):
        yield "straight code"
    if any(
        isinstance(item, plan.Call) and done.plans.procedures[item.version].kind == "piece" for item in items
    ):
        yield "clause bodies in functions of their own"


def _clauses(procedure: Procedure, whole: Span, kernels: Mapping[StoreMove, Kernel]) -> tuple[Clause, ...]:
    """The clauses in the order of the source, each with what is done between its start and the next's."""
    routine = procedure.version.routine
    found: dict[tuple[Span, ...], Clause] = {}

    def clause(spans: tuple[Span, ...]) -> Clause:
        if spans not in found:
            span = spans[-1] if spans else whole
            found[spans] = Clause(span.one_line, span.source.name, span.line, len(spans[1:]))
        return found[spans]

    def visit(block: Block, spans: tuple[Span, ...], nested: bool) -> None:
        """Clauses that are `nested` in a value block count only if something is done in them."""
        for item in (*block.steps, block.end):
            match item:
                case plan.ClauseStart():
                    spans = item.clauses
                    if not nested:
                        clause(spans)
                case plan.Call() if not (is_loop(routine) and item.version.routine == routine):
                    _add(clause(spans).calls, _call(item))
                case plan.Schedule(scheduler=Network() as network):
                    for task, call in zip(network.tasks, item.calls, strict=True):
                        _add(clause((task.span,)).calls, call.version.routine)
                case plan.Rearrange():
                    key = store_move(item)
                    _add(clause(spans).permutes, _rearrange(item, kernels.get(key) if key else None))
                case plan.Unshare():
                    _add(clause(spans).unshares, place(item.place))
                case plan.Own(array):
                    _add(clause(spans).unshares, elements(array))
                case plan.Splice() | plan.Put() | plan.Keep() | plan.Fill() if said := _update(item):
                    _add(clause(spans).arrays, said)
                case plan.Open(root=plan.Root(store=store), reason=reason, span=span):
                    local = store.layout == "inline" and (not store.pool or store.pool.counted)
                    scratch = Scratch(reason, span.source.name, span.line, store.counted, local)
                    _add(clause(spans).scratch, scratch)
            for inner in traverse.blocks(item):
                visit(inner, spans, nested or isinstance(item, plan.ValueBlock))

    visit(procedure.body, (), False)
    in_order = sorted(found, key=lambda spans: [(span.source.name, span.start) for span in spans])
    return tuple(found[spans] for spans in in_order)


def _add(listed: list[Entry], entry: Entry) -> None:
    if entry not in listed:
        listed.append(entry)


def _call(call: plan.Call) -> str:
    verbs = ["consuming" if owned else "reading" for _, owned in call.version.trees]
    verbs = ["in place at" if n in call.version.results else verb for n, verb in enumerate(verbs)]
    verbs = ["taking over" if n in call.version.handed else verb for n, verb in enumerate(verbs)]
    uses = zip([*verbs, *("building at" for _ in call.built)], traverse.places(call), strict=True)
    routine = call.version.routine
    name = routine if is_loop(routine) or is_formula(routine) else definition_name(routine)
    return f"{name} {', '.join(f'{verb} {place(at)}' for verb, at in uses)}".strip()


def _update(step: plan.Splice | plan.Put | plan.Keep | plan.Fill) -> str | None:
    array = elements(step.array)
    match step:
        case plan.Splice(at=None):
            return f"lengthens {array}"
        case plan.Splice():
            return f"{'removes from' if step.added == plan.Lit(I64, 0) else 'inserts into'} {array}, in place"
        case plan.Put():
            return f"writes an element of {array}, in place"
        case plan.Keep():
            return f"makes one child in {array} the first, and drops the others"
    verb = "appends" if step.appends else "moves" if step.moves else "copies"
    return f"{verb} {elements(step.source)} to {array}" if step.source else None


def _rearrange(rearrange: plan.Rearrange, kernel: Kernel | None) -> Rearrange:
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
