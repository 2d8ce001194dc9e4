"""Computes the constants that a sweep mentions before it starts, where nobody can tell.

A constant may fail or never end. So it is moved only if it can do neither, or if the recursion is sure to
need it as soon as its root is not blank.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from rew.deps.effects import Model
from rew.lang.types import Constructor, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Let, Step, Var, Version
from rew.paths.stores import blank


def hoisted(cases: Mapping[Constructor, Block], model: Model) -> tuple[list[Call], dict[Constructor, Block]]:
    """The calls to make first, and the cases with their results in place of them."""
    called = dict.fromkeys(call.version for block in cases.values() for call in traverse.all_calls(block))
    constants = [version for version in called if model.procedures[version].kind == "constant"]
    needed = _needed(cases, model) if constants else set()
    calls = {
        version: Call(
            version, (), (), tuple(Var(version.routine, t) for t in model.procedures[version].results)
        )
        for version in constants
        if version in needed or model.summaries[version].speculable
    }

    def replaced(step: Step) -> Iterable[Step]:
        if isinstance(step, Call) and step.version in calls:
            return map(Let, step.results, calls[step.version].results)
        return [step]

    return [*calls.values()], {c: traverse.rewritten(b, replaced) if calls else b for c, b in cases.items()}


def _needed(cases: Mapping[Constructor, Block], model: Model) -> set[Version]:
    """What is called for every stored node of every type, there or below. By induction on the tree, it may be
    assumed of a child, unless that may be a blank which does not call it."""

    def surely(block: Block, below: Mapping[Variant, Collection[Version]]) -> set[Version]:
        found: set[Version] = set()
        for item in (*block.steps, block.end):
            if isinstance(item, Call):
                callee = model.procedures[item.version]
                found.update(below.get(callee.subject, ()) if callee.roots else [item.version])
            elif isinstance(item, plan.ValueBlock | plan.If | plan.Switch):
                found |= set.intersection(*[surely(inner, below) for inner in traverse.blocks(item)])
        return found

    at_blank = {c.variant: surely(block, {}) for c, block in cases.items() if c is blank(c.variant)}
    stored = [block for c, block in cases.items() if c is not blank(c.variant)]
    needed = {call.version for block in cases.values() for call in traverse.all_calls(block)}
    while True:
        below = {c.variant: needed & at_blank.get(c.variant, needed) for c in cases}
        if (fewer := needed.intersection(*(surely(block, below) for block in stored))) == needed:
            return needed
        needed = fewer
