"""Loads and computes each value as late as it can: in the branches that use it, and after any call that
leaves it alone. A search tree's way down then touches only keys, and keeps nothing on the stack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from rew.deps.effects import Model
from rew.deps.optimise.simplify import prune
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Expr, Let, Step, Var
from rew.paths.plan.regions import meet, reads

DEEPEST_EXPRESSION = 12


def sink(block: Block, model: Model) -> Block:
    uses = Counter(
        v for item in traverse.items(block) for e in traverse.expressions(item) for v in traverse.variables(e)
    )
    return prune(_sink(block, model, {}, uses), model)


def _sink(block: Block, model: Model, outer: Mapping[Var, Expr], uses: Counter[Var]) -> Block:
    waiting = dict(outer)
    steps: list[Step] = []

    def define(variable: Var) -> None:
        if variable in waiting:
            value = ready(waiting.pop(variable), reading=True)
            steps.append(Let(variable, value))

    def ready(expression: Expr, reading: bool, depth: int = 0) -> Expr:
        """Defines what the expression needs. A value without a name that is used once is written in."""
        written: dict[Expr, Expr] = {}
        for variable in traverse.variables(expression):
            single = variable in waiting and not variable.name and uses[variable] == 1
            if (
                single
                and depth < DEEPEST_EXPRESSION
                and (reading or not traverse.reads_memory(waiting[variable]))
            ):
                written[variable] = ready(waiting.pop(variable), reading, depth + 1)
            else:
                define(variable)
        return traverse.substitute(expression, written) if written else expression

    def placed(item: traverse.AnyItem) -> traverse.AnyItem:
        # A rearrange stores its fields after it has moved things, so they must not read the tree.
        return traverse.with_expressions(
            item, lambda e: ready(e, reading=not isinstance(item, plan.Rearrange))
        )

    for step in block.steps:
        if isinstance(step, Let):
            waiting[step.variable] = step.value
            continue
        if isinstance(step, plan.ValueBlock):
            for variable in traverse.used(step):
                define(variable)
            step = plan.ValueBlock(step.variables, _sink(step.block, model, {}, uses))
        step = placed(step)
        if writes := model.of(step).writes:
            for variable in [v for v, value in waiting.items() if meet(reads(value), writes)]:
                define(variable)
        steps.append(step)
    end = traverse.with_blocks(placed(block.end), lambda inner: _sink(inner, model, waiting, uses))
    return Block(tuple(steps), end)
