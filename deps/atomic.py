"""Faults after a write: which procedures must note their writes, and where `@atomic` needs a copy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from rew.deps.effects import Effects, Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Plans, Version


def _writes(effects: Effects) -> bool:
    return any(region.place.root.kind != "scratch" for region in effects.writes)


def _stops(effects: Effects) -> bool:
    return bool(effects.faults) or effects.may_exhaust or effects.may_diverge


def watched(plans: Plans) -> frozenset[Version]:
    """The procedures that may run under a `rewrite` from outside."""
    rewrites = (version for version in plans.entries.values() if any(owned for _, owned in version.trees))
    return frozenset(procedure.version for procedure in traverse.reached(plans.procedures, rewrites))


def backups(model: Model, atomic: Collection[str]) -> frozenset[str]:
    """Those of the definitions that may fault, or run out of room or stack, once they have changed a tree."""
    entries, late = model.plans.entries, list[Version]()
    writers: defaultdict[Version, list[Version]] = defaultdict(list)  # the callers whose trees each changes

    def visit(version: Version, block: Block, written: bool) -> bool:
        """Says whether a tree may have been written by the time that the block yields."""
        for item in (*block.steps, block.end):
            if isinstance(item, plan.ValueBlock | plan.If | plan.Switch | plan.JoinPoints):
                ways = [visit(version, inner, written) for inner in traverse.blocks(item)]
                written = any(ways)
                continue
            effects = model.of(item)
            piecemeal = _writes(effects) and isinstance(
                item, plan.Worklist | plan.Sweep | plan.Fork | plan.Fill
            )
            if _stops(effects) and (written or piecemeal):
                late.append(version)
            for call in traverse.calls(item) if _writes(effects) else ():
                writers[call.version].append(version)
            written |= _writes(effects)
        return written and not isinstance(block.end, plan.Fail)

    for procedure in traverse.reached(model.procedures, (entries[name] for name in atomic)):
        visit(procedure.version, procedure.body, False)
    for version in late:
        late += writers.pop(version, ())
    found = set(late)
    return frozenset(name for name in atomic if entries[name] in found)
