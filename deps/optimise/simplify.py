"""Computes each value once, and only if it is used."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from rew.deps.effects import Model
from rew.deps.optimise.branchless import Flattening
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Expr, Let, Step, Var
from rew.paths.plan.regions import Region, meet


def simplify(block: Block, model: Model) -> Block:
    return _share(_straighten(prune(block, model)), model, {}, {})


def _straighten(block: Block) -> Block:
    """Replaces the joins that need no control flow."""

    def steps() -> Iterator[Step]:
        for step in block.steps:
            step = traverse.with_blocks(step, _straighten)
            if not isinstance(step, plan.ValueBlock):
                yield step
                continue
            values = Flattening().values(Block((), step.block.end))
            if values is None:
                yield step
            else:
                yield from (inner for inner in step.block.steps if not isinstance(inner, plan.ClauseStart))
                yield from map(Let, step.variables, values)

    return Block(tuple(steps()), traverse.with_blocks(block.end, _straighten))


@dataclass(frozen=True, slots=True)
class _Computed:
    results: tuple[Var, ...]
    reads: frozenset[Region]


def _question(step: Step) -> Hashable | None:
    """What two steps have in common if they give the same answer."""
    match step:
        case Let(_, value):
            return value
        case plan.Call(version, arguments, built):
            return version, arguments, built
        case plan.CallExternal(callee, arguments):
            return callee, arguments
        case plan.Compare(left, right):
            return left, right
        case plan.Check():
            return step
        case _:
            return None


def _share(
    block: Block, model: Model, outer: Mapping[Hashable, _Computed], renamed: Mapping[Expr, Expr]
) -> Block:
    computed, names = dict(outer), dict(renamed)

    def updated(item: traverse.AnyItem) -> traverse.AnyItem:
        item = traverse.with_expressions(item, lambda expression: traverse.substitute(expression, names))
        return traverse.with_blocks(item, lambda inner: _share(inner, model, computed, names))

    steps = []
    for step in map(updated, block.steps):
        if isinstance(step, Let) and isinstance(step.value, Var | plan.Lit):
            names[step.variable] = step.value
            continue
        effects = model.of(step)
        question = _question(step) if effects.repeatable else None
        if question in computed:
            names.update(zip(traverse.defined(step), computed[question].results, strict=True))
            continue
        if question is not None:
            computed[question] = _Computed(traverse.defined(step), effects.reads)
        if effects.writes:
            computed = {key: old for key, old in computed.items() if not meet(old.reads, effects.writes)}
        steps.append(step)
    return Block(tuple(steps), updated(block.end))


def prune(block: Block, model: Model, needed: set[Var] | None = None) -> Block:
    """Drops the steps whose results nobody uses and whose absence nobody can see.

    Adds to `needed` the variables that the block takes from outside.
    """
    live: set[Var] = set()

    def kept(item: traverse.AnyItem) -> traverse.AnyItem:
        live.update(*map(traverse.variables, traverse.expressions(item)))
        return traverse.with_blocks(item, lambda inner: prune(inner, model, live))

    end, steps = kept(block.end), []
    for step in reversed(block.steps):
        valued = isinstance(step, Let | plan.Call | plan.CallExternal | plan.Compare | plan.ValueBlock)
        if not (valued and live.isdisjoint(traverse.defined(step)) and model.of(step).droppable):
            live.difference_update(traverse.defined(step))
            steps.append(kept(step))
    if needed is not None:
        needed |= live
    return Block(tuple(reversed(steps)), end)


def revisiting(block: Block, model: Model) -> Block:
    """Makes a `normalize` visit all of each result again if its guards have external effects.

    To skip a subterm that is known to be normal is to skip its guards, and that must not show.
    """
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
        steps = tuple(step for step in block.steps if not isinstance(step, plan.Push))
        if hit and isinstance(block.end, plan.Yield | plan.NextItem):
            return Block(steps, plan.NextItem(plan.Place(worklist.cursor), 0))
        return Block(steps, traverse.with_blocks(block.end, lambda inner: again(inner, hit)))

    *visits, attempt = worklist.chores
    if not observable(attempt):
        return block
    return Block(block.steps, replace(worklist, chores=(*visits, again(attempt, False))))
