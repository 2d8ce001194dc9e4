"""The compiler's passes, in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rew.deps.atomic import backups
from rew.deps.conflicts import conflicts
from rew.deps.effects import Model, model
from rew.deps.optimise.constants import remember_constants
from rew.deps.optimise.descents import prefetch_descents
from rew.deps.optimise.forks import fork_calls
from rew.deps.optimise.interleave import Batch, interleave_batches
from rew.deps.optimise.linear import loop_linear_recursion
from rew.deps.optimise.loops import LoopGroup, loop_groups, loop_tail_calls
from rew.deps.optimise.outline import outline_clauses
from rew.deps.optimise.revisit import revisit_results
from rew.deps.optimise.simplify import drop_unreached, simplify
from rew.deps.optimise.sink import sink
from rew.deps.optimise.sweeps.recognise import raise_sweeps
from rew.emit.c.names import Names
from rew.emit.functions.procedures import code
from rew.emit.module import Module, module
from rew.lang.errors import SpecError
from rew.lang.limits import with_deep_stack
from rew.lang.program import Program
from rew.lang.types import Variant
from rew.paths.lower.routines import lower
from rew.paths.ownership.inplace import scratch_errors
from rew.paths.plan.ir import Plans
from rew.paths.plan.verify import verify
from rew.paths.refine import refine
from rew.paths.stores import Store, stores_of
from rew.schedule.kernels import Kernel, StoreMove, kernels, store_moves
from rew.schedule.orbits import orbits


@dataclass(frozen=True, slots=True)
class Planned:
    """With the kernels, this is all that is decided: `emit` prints it, and `explain` reports it."""

    stores: Mapping[Variant, Store]
    lowered: Plans
    effects: Model
    backups: frozenset[str]
    batches: Mapping[str, Batch]
    groups: tuple[LoopGroup, ...]

    @property
    def plans(self) -> Plans:
        return self.effects.plans


def planned(program: Program) -> Planned:
    stores = stores_of(program)  # how each type is kept
    harmless = _harmless(program, stores)
    lowered = lower(program, stores, harmless)  # each function as tests, calls and rearranges of places
    if verifying():
        verify(lowered, "lower")
    effects = _through(
        model(lowered),  # what each procedure reads and writes, and how it can fail
        revisit_results,  # no visible guard of a `normalize` is skipped
        simplify,  # each value once, and only if it is used
        remember_constants,  # each constant once in a process
        raise_sweeps,  # maps and folds as loops over the planes
        fork_calls,  # independent recursive calls as tasks
        loop_tail_calls,  # tail calls as jumps, and the choice of a child as arithmetic
        prefetch_descents,  # the planes that steer a search, asked for early
        sink,  # each value as late as it can be
        drop_unreached,  # no procedure that nothing calls any more
    )
    copied = backups(effects, [name for name, f in program.functions.items() if f.atomic])  # for `@atomic`
    effects = _through(
        effects,
        loop_linear_recursion,  # a loop down and a loop back
        outline_clauses,  # no C function of a thousand clause bodies
    )
    batches = interleave_batches(effects)  # the descents that take turns in `_many`
    groups = loop_groups(effects.plans)  # one loop for procedures that jump to each other
    return Planned(stores, lowered, effects, copied, batches, groups)


def scheduled(moves: Sequence[StoreMove]) -> dict[StoreMove, Kernel]:
    """On `bfs`, an order for each distinct set of moves that is safe in place. A list needs none."""
    refined = {parallel: refine(parallel) for _, parallel in moves if parallel.arity > 1}  # regular paths
    before = {parallel: conflicts(refined[parallel]) for parallel in refined}  # by greenery
    ordered = {parallel: orbits(refined[parallel], before[parallel]) for parallel in refined}  # by isl
    return kernels(moves, ordered)  # with the cases for small subtrees, and for those that fit the cache


def compile_program(
    program: Program, *, name: str, prefix: str | None = None, header_only: bool = False
) -> Module:
    def passes() -> Module:
        done = planned(program)
        _refuse_scratch(program, done)
        moves = scheduled(store_moves(done.plans))
        names = Names(program, prefix or name)
        functions = code(program, names, done.effects, done.backups, done.batches, done.groups, moves)
        return module(program, done.stores, names, functions, name=name, header_only=header_only)

    return with_deep_stack(passes)


def check_attributes(program: Program) -> None:
    """Raises `SpecError` for an `@inplace` that does not hold."""
    if any(function.inplace for function in program.functions.values()):
        _refuse_scratch(program, with_deep_stack(planned, program))


def verifying() -> bool:
    """Whether to check the result of each pass, as the tests do."""
    return bool(os.environ.get("REW_VERIFY"))


def _through(effects: Model, *passes: Callable[[Model], Model]) -> Model:
    for each in passes:
        before, effects = effects, each(effects)
        if verifying():
            verify(effects.plans, each.__name__, before.plans)
    return effects


def _harmless(program: Program, stores: Mapping[Variant, Store]) -> Callable[[str], bool]:
    """Effects are known only of plans, so if lowering asks for any it gets those of a first draft."""

    @cache
    def droppable() -> set[str]:
        draft = lower(program, stores)
        summaries = model(draft).summaries
        return {name for name, signature in draft.entries.items() if summaries[signature].droppable}

    return lambda name: name in droppable()


def _refuse_scratch(program: Program, done: Planned) -> None:
    if errors := list(scratch_errors(program, done.plans)):
        raise SpecError(errors)
