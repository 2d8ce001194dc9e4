"""Finds the definitions whose batches can take turns down their trees, so that their cache misses overlap."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from rew.deps.effects import Model
from rew.deps.optimise.descents import keeps_its_trees
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Call, Procedure, Step, Version

# Each definition that starts a descent gets a copy of it. Others than its own get none of a longer one.
LONGEST_COPIED_DESCENT = 200

_Simple = (
    plan.ClauseStart | plan.Let | plan.Check | plan.Prefetch | plan.ValueBlock | plan.Yield | plan.Return
    | plan.Fail | plan.TailCall | plan.If | plan.Switch | plan.JoinPoints | plan.Jump
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Batch:
    """Each element computes the `opening` steps, and then makes the call of a read-only loop."""

    opening: tuple[Step, ...]
    call: Call


def interleave_batches(model: Model) -> dict[str, Batch]:
    @cache
    def length(version: Version) -> int:
        return _descent_length(model.procedures[version], model)

    def batch(entry: Procedure) -> Batch | None:
        if any(root.kind == "owned" for root in entry.roots):
            return None
        if length(entry.version):
            arguments = tuple(plan.Place(p) if isinstance(p, plan.Root) else p for p in entry.parameters)
            return Batch((), Call(entry.version, arguments, (), ()))
        *steps, last = entry.body.steps or [None]
        if not (isinstance(last, Call) and entry.body.end == plan.Return(last.results)):
            return None
        straight = all(isinstance(step, plan.ClauseStart | plan.Let) for step in steps)
        copied = straight and 0 < length(last.version) <= LONGEST_COPIED_DESCENT
        return Batch(entry.body.steps[:-1], last) if copied else None

    entries = model.plans.entries.items()
    return {name: found for name, version in entries if (found := batch(model.procedures[version]))}


def _descent_length(procedure: Procedure, model: Model) -> int:
    """How many steps it has, if it is a read-only loop down its own trees, and otherwise 0."""
    if model.cycles[procedure.version] != (procedure.version,):
        return 0
    items = list(traverse.items(procedure.body))
    return len(items) * (
        not model.summaries[procedure.version].may_diverge
        and all(root.kind == "borrowed" for root in procedure.roots)
        and all(isinstance(item, _Simple) for item in items)
        and all(keeps_its_trees(procedure, call) for call in traverse.all_calls(procedure.body))
    )
