"""The compiler's passes, in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rew.deps.atomic import backups, watched
from rew.deps.conflicts import conflicts
from rew.deps.effects import Model, model
from rew.deps.optimise.constants import remember_constants
from rew.deps.optimise.loops.descents import choose_eagerly, prefetch_descents
from rew.deps.optimise.loops.fetches import fetch_children, fetch_elements
from rew.deps.optimise.loops.interleave import Inlined, interleave_batches
from rew.deps.optimise.loops.linear import loop_linear_recursion
from rew.deps.optimise.loops.tail_calls import LoopGroup, loop_groups, loop_tail_calls
from rew.deps.optimise.outline import outline_clauses
from rew.deps.optimise.revisit import revisit_results
from rew.deps.optimise.simplify import drop_unreached, simplify
from rew.deps.optimise.sink import sink
from rew.deps.optimise.sweeps.recognise import raise_sweeps
from rew.deps.optimise.tabulate import tabulate_tests
from rew.deps.optimise.tasks.forks import fork_calls
from rew.emit.c.names import Names
from rew.emit.functions.procedures import code
from rew.emit.module import Module, module
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.flatten import TreeType
from rew.lang.limits import with_deep_stack
from rew.lang.program import Program
from rew.lang.source import Source
from rew.paths.arrays.updates import fuse_updates, take_elements
from rew.paths.core.helpers import LARGEST_HELPER, TRIVIAL_HELPER
from rew.paths.core.inline import inline
from rew.paths.core.ir import Routines
from rew.paths.core.verify import verify as verify_core
from rew.paths.costs import inplace_errors, notes
from rew.paths.lower.routines import Lowered, lower
from rew.paths.ownership.hoist import hoist
from rew.paths.ownership.signatures import flow, ownership
from rew.paths.ownership.unbox import unbox
from rew.paths.plan.ir import Plans, Version
from rew.paths.plan.verify import verify
from rew.paths.refine import refine
from rew.paths.stores import Store, stores_of
from rew.schedule.kernels import Kernel, StoreMove, kernels, store_moves
from rew.schedule.orbits import orbits


@dataclass(frozen=True, slots=True)
class Planned:
    """With the kernels, this is all that is decided: `emit` prints it, and `explain` reports it."""

    stores: Mapping[TreeType, Store]
    kept: Mapping[TreeType, Store]
    lowered: Plans
    effects: Model
    backups: frozenset[str]
    watched: frozenset[Version]
    batches: Mapping[str, Inlined]
    groups: tuple[LoopGroup, ...]

    @property
    def plans(self) -> Plans:
        return self.effects.plans


def lowering(program: Program, stores: Mapping[TreeType, Store], largest: int = LARGEST_HELPER) -> Lowered:
    total = {name for name, _ in program.total}
    core = _verified("inline", inline(program.definitions, largest, total))  # helpers written out
    core = _verified("fuse", fuse_updates(core))  # bounded arrays updated in the type that they end in
    core = _verified("unbox", unbox(core))  # results that only wrap trees returned as their parts
    known = flow(core)  # where each tree comes from, and what is pure
    core = _verified("hoist", hoist(core, known))  # readers ahead of the calls that consume what they read
    core = _verified("take", take_elements(core))  # the last reads of elements
    owners = ownership(core, known)  # what is live, owned and borrowed
    public, machines = program.functions, program.machines
    lowered = lower(owners, stores, public, machines)  # tests, calls and rearrangements of places
    if verifying():
        verify(lowered.plans, "lower")
    return lowered


def planned(program: Program, *, small: bool = False) -> Planned:
    """`small` optimises for size: it makes no tasks, and inlines only trivial helpers. The analysis of
    `rewc raise` then takes a quarter of the C, and of the time to compile."""
    stores = stores_of(program)  # how each type is kept
    first = lowering(program, stores, TRIVIAL_HELPER if small else LARGEST_HELPER)
    lowered, kept = first.plans, first.homes.kept
    effects = _through(
        model(lowered),  # what each procedure reads and writes, and how it can fail
        revisit_results,  # no visible guard of a `normalize` is skipped
        simplify,  # each value once, and only if it is used
        remember_constants,  # each constant once in a process
        raise_sweeps,  # maps and folds as loops over the planes
        *[fork_calls] * (not small),  # independent recursive calls as tasks
        loop_tail_calls,  # tail calls as jumps, and the choice of a child as arithmetic
        choose_eagerly,  # and its test without branches
        prefetch_descents,  # the planes that steer a search, asked for early
        sink,  # each value as late as it can be
        drop_unreached,  # no procedure that nothing calls any more
    )
    copied = backups(effects, [name for name, f in program.functions.items() if f.atomic])  # for `@atomic`
    effects = _through(
        effects,
        loop_linear_recursion,  # a loop down and a loop back
        fetch_children,  # the large nodes that a search may come back for, asked for early
        fetch_elements,  # and those in arrays, whole
        outline_clauses,  # no C function of a thousand clause bodies
        tabulate_tests,  # nor of ten thousand jumps
    )
    batches = interleave_batches(effects)  # the descents that take turns in `_many`
    groups = loop_groups(effects.plans)  # one loop for procedures that jump to each other
    return Planned(stores, kept, lowered, effects, copied, watched(effects.plans), batches, groups)


def scheduled(moves: Sequence[StoreMove]) -> dict[StoreMove, Kernel]:
    """On `bfs`, an order for each distinct set of moves that is safe in place. A list needs none."""
    refined = {parallel: refine(parallel) for _, parallel in moves if parallel.arity > 1}  # regular paths
    before = {parallel: conflicts(refined[parallel]) for parallel in refined}  # by greenery
    ordered = {parallel: orbits(refined[parallel], before[parallel]) for parallel in refined}  # by isl
    return kernels(moves, ordered)  # with the cases for small subtrees, and for those that fit the cache


def compile_program(
    program: Program,
    *,
    name: str,
    prefix: str | None = None,
    header_only: bool = False,
    line_directives: bool = False,
    small: bool = False,
    file_name: Callable[[Source], str] = lambda source: os.path.basename(source.name),
) -> Module:
    """`file_name` is what a fault calls a source. By default the C does not depend on where its spec lies."""

    def passes() -> Module:
        done = planned(program, small=small)
        _refuse_scratch(program, done.lowered)
        moves = scheduled(store_moves(done.plans))
        names = Names(program, prefix or name)
        functions = code(
            program,
            names,
            done.effects,
            done.backups,
            done.watched,
            done.batches,
            done.groups,
            moves,
            file_name,
            line_directives,
        )
        return module(program, done.stores, done.kept, names, functions, name=name, header_only=header_only)

    return with_deep_stack(passes)


def check_costs(program: Program) -> tuple[Diagnostic, ...]:
    """The notes on what it copies. Raises `SpecError` for an `@inplace` that does not hold."""

    def passes() -> tuple[Diagnostic, ...]:
        lowered = lowering(program, stores_of(program))
        _refuse_scratch(program, lowered.plans)
        return notes(program, lowered)

    return with_deep_stack(passes)


def verifying() -> bool:
    """Whether to check the result of each pass, as the tests do."""
    return bool(os.environ.get("REW_VERIFY"))


def _through(effects: Model, *passes: Callable[[Model], Model]) -> Model:
    for each in passes:
        before, effects = effects, each(effects)
        if verifying():
            verify(effects.plans, each.__name__, before.plans)
    return effects


def _verified(after: str, core: Routines) -> Routines:
    if verifying():
        verify_core(core, after)
    return core


def _refuse_scratch(program: Program, lowered: Plans) -> None:
    if marked := {name: helper for name, helper in program.helpers.items() if helper.inplace}:
        others = {name: f for name, f in program.definitions.items() if name not in marked}
        alone = replace(program, functions=marked, helpers=others)  # Each as if it were called from outside.
        _refuse_own_scratch(alone, lowering(alone, stores_of(alone)).plans)
    _refuse_own_scratch(program, lowered)


def _refuse_own_scratch(program: Program, lowered: Plans) -> None:
    """A call whose result is not used may be dropped, and its scratch with it."""
    suspect = any(inplace_errors(program, lowered))
    if suspect and (errors := list(inplace_errors(program, simplify(model(lowered)).plans))):
        raise SpecError(errors)
