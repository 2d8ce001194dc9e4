"""Finds the definitions whose batches can take turns down their trees, so that their cache misses overlap."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from rew.deps.effects import Model
from rew.deps.optimise.descents import keeps_its_trees
from rew.deps.optimise.simplify import pruned
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Procedure, Step, Version
from rew.paths.plan.traverse import Item

# Each definition that starts a descent gets a copy of it. So that has at most so many steps.
LONGEST_COPY = 200

_Simple = (
    plan.ClauseStart | plan.Let | plan.Check | plan.Prefetch | plan.ValueBlock | plan.Yield | plan.Return
    | plan.Fail | plan.Borrow | plan.Focus | plan.If | plan.Switch | plan.JoinPoints | plan.Jump
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Batch:
    """Each element computes the `opening` steps, and then makes the call of a read-only loop.

    `body` is that loop's, except that it goes on with the rest of the definition where it would return.
    """

    opening: tuple[Step, ...]
    call: Call
    body: Block


def interleave_batches(model: Model) -> dict[str, Batch]:
    @cache
    def descent(version: Version) -> list[Item]:
        return _descent(model.procedures[version], model)

    def batch(entry: Procedure) -> Batch | None:
        if any(root.kind == "owned" for root in entry.roots):
            return None
        if descent(entry.version):
            arguments = tuple(plan.Place(p) if isinstance(p, plan.Root) else p for p in entry.parameters)
            return Batch((), Call(entry.version, arguments, (), ()), entry.body)
        steps = entry.body.steps
        opening = tuple(takewhile(lambda step: isinstance(step, plan.ClauseStart | plan.Let), steps))
        call = next(iter(steps[len(opening) :]), None)
        if not (isinstance(call, Call) and 0 < len(loop := descent(call.version)) <= LONGEST_COPY):
            return None
        rest = Block(steps[len(opening) + 1 :], entry.body.end)
        items, returns = list(traverse.items(rest)), sum(isinstance(item, plan.Return) for item in loop)
        if returns * (len(opening) + len(items)) > LONGEST_COPY or not all(
            isinstance(i, _Simple) for i in items
        ):
            return None
        # What the opening has computed is not kept from turn to turn.
        again = [step for step in opening if isinstance(step, plan.Let)]

        def continued(block: Block) -> Block:
            if not isinstance(block.end, plan.Return):
                return Block(block.steps, traverse.with_blocks(block.end, continued))
            results = map(plan.Let, call.results, block.end.values)
            onward = pruned(Block((*results, *again, *rest.steps), rest.end), model)
            return Block(block.steps + onward.steps, onward.end)

        return Batch(opening, call, continued(model.procedures[call.version].body))

    entries = model.plans.entries.items()
    return {name: found for name, version in entries if (found := batch(model.procedures[version]))}


def _descent(procedure: Procedure, model: Model) -> list[Item]:
    """Its steps, if it is a read-only loop down its own trees."""
    if model.cycles[procedure.version] != (procedure.version,):
        return []
    items = list(traverse.items(procedure.body))
    suits = (
        not model.summaries[procedure.version].may_diverge
        and all(root.kind == "borrowed" for root in procedure.roots)
        and all(isinstance(item, _Simple | plan.TailCall) for item in items)
        and all(keeps_its_trees(procedure, call) for call in traverse.all_calls(procedure.body))
    )
    return items if suits else []
