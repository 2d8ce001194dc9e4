"""The compiler's passes, in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from rew.deps.effects import Model, model
from rew.deps.optimise.passes import optimise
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
from rew.paths.stores import Store, stores_of


@dataclass(frozen=True, slots=True)
class Planned:
    stores: Mapping[Variant, Store]
    lowered: Plans
    plans: Plans
    effects: Model


def planned(program: Program) -> Planned:
    stores = stores_of(program)  # how each type is kept
    harmless = _harmless(program, stores)
    lowered = lower(program, stores, harmless)  # each function as tests, calls and rearranges of places
    if verifying():
        verify(lowered, "lower")
    plans, effects = optimise(lowered)  # recursions raised to sweeps, loops and tasks
    if verifying():
        verify(plans, "optimise")
    return Planned(stores, lowered, plans, effects)


def verifying() -> bool:
    """Whether to check the result of each pass, as the tests do."""
    return bool(os.environ.get("REW_VERIFY"))


def _harmless(program: Program, stores: Mapping[Variant, Store]) -> Callable[[str], bool]:
    """Effects are known only of plans, so if lowering asks for any it gets those of a first draft."""

    @cache
    def droppable() -> set[str]:
        draft = lower(program, stores)
        summaries = model(draft.procedures).summaries
        return {name for name, signature in draft.entries.items() if summaries[signature].droppable}

    return lambda name: name in droppable()


def check_attributes(program: Program) -> None:
    """Raises `SpecError` for an `@inplace` that does not hold."""
    if any(function.inplace for function in program.functions.values()):
        _refuse_scratch(program, with_deep_stack(planned, program))


def compile_program(
    program: Program, *, name: str, prefix: str | None = None, header_only: bool = False
) -> Module:
    def passes() -> Module:
        done = planned(program)
        _refuse_scratch(program, done)
        names = Names(program, prefix or name)
        # Here each distinct set of moves is refined, checked for conflicts and scheduled, as a layout asks.
        functions = code(program, done.plans, done.effects, names)
        return module(program, done.stores, names, functions, name=name, header_only=header_only)

    return with_deep_stack(passes)


def _refuse_scratch(program: Program, done: Planned) -> None:
    if errors := list(scratch_errors(program, done.plans)):
        raise SpecError(errors)
