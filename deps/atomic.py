"""Whether a procedure can stop after it has written. If not, `@atomic` needs no copy."""

from __future__ import annotations

from rew.deps.effects import Effects, Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Version


def _writes(effects: Effects) -> bool:
    return any(region.place.root.kind != "scratch" for region in effects.writes)


def _stops(effects: Effects) -> bool:
    return bool(effects.faults) or effects.may_exhaust or effects.may_diverge


def stopping_late(model: Model) -> set[Version]:
    """The procedures that may fault, or run out of room or stack, once they have changed a tree."""
    found: set[Version] = set()

    def late(block: Block, written: bool) -> bool:
        for item in (*block.steps, block.end):
            branches = isinstance(item, plan.If | plan.Switch | plan.JoinPoints)
            if branches:
                return any(late(inner, written) for inner in traverse.blocks(item))
            effects = model.of(item)
            piecemeal = isinstance(item, plan.Worklist | plan.Sweep | plan.Fork) or any(
                call.version in found for call in traverse.calls(item)
            )
            if _stops(effects) and (written or (piecemeal and _writes(effects))):
                return True
            written |= _writes(effects)
        return False

    while more := [s for s, p in model.procedures.items() if s not in found and late(p.body, False)]:
        found.update(more)
    return found
