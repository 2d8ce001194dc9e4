"""The passes over plans, in order. Each asks the effect model what it may do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from rew.deps.effects import Model, model
from rew.deps.optimise.descents import looped, prefetching
from rew.deps.optimise.forks import forked
from rew.deps.optimise.simplify import revisiting, simplify
from rew.deps.optimise.sink import sink
from rew.deps.optimise.sweeps.recognise import swept
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Plans, Procedure, Version


def optimise(plans: Plans) -> tuple[Plans, Model]:
    def each(effects: Model, change: Callable[[Procedure, Model], Block]) -> Mapping[Version, Procedure]:
        return {key: replace(p, body=change(p, effects)) for key, p in effects.procedures.items()}

    effects = model(plans.procedures)
    effects = replace(
        effects, procedures=each(effects, lambda p, known: simplify(revisiting(p.body, known), known))
    )
    effects = model(looped(each(effects, lambda p, known: swept(p, known) or forked(p, known))))
    finished = each(effects, lambda p, known: sink(prefetching(p, known), known))
    procedures = {p.version: p for p in traverse.reached(finished, plans.entries.values())}
    return Plans(procedures, plans.entries), replace(effects, procedures=procedures)
