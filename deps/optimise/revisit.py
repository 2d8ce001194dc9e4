"""Makes a `normalize` visit all of each result again if its guards have external effects.

To skip a subterm that is known to be normal is to skip its guards, and that must not show. To visit a shared
subterm once is also to skip the bodies of its rules.
"""

from __future__ import annotations

from dataclasses import replace

from rew.deps.effects import Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block


def revisit_results(model: Model) -> Model:
    return model.each(lambda p: _revisiting(p.body, model) if model.summaries[p.version].external else p.body)


def _revisiting(block: Block, model: Model) -> Block:
    if not isinstance(worklist := block.end, plan.Worklist):
        return block

    def observable(block: Block) -> bool:
        for step in block.steps:
            if isinstance(step, plan.Count):
                return False
            if model.of(step).external:
                return True
        return any(map(observable, traverse.blocks(block.end)))

    def again(block: Block, hit: bool) -> Block:
        hit |= plan.Count() in block.steps
        steps = tuple(step for step in block.steps if not isinstance(step, plan.Push | plan.PushElements))
        if hit and isinstance(block.end, plan.Yield | plan.NextItem):
            return Block(steps, plan.NextItem(plan.Place(worklist.cursor), 0))
        return Block(steps, traverse.with_blocks(block.end, lambda inner: again(inner, hit)))

    *visits, attempt = worklist.kinds
    kinds = (*visits, again(attempt, False) if observable(attempt) else attempt)
    return Block(block.steps, replace(worklist, kinds=kinds, remembers=False))
