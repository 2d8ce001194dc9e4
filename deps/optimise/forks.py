"""Lets independent recursive calls run as tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rew.deps.effects import Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Procedure, Step, Var


def forked(procedure: Procedure, model: Model) -> Block:
    def worthwhile(step: Step) -> bool:
        return (
            isinstance(step, Call)
            and step.version in model.cycles[procedure.version]
            and bool(traverse.places(step))
        )

    def visit(block: Block) -> Block:
        end = traverse.with_blocks(block.end, visit)
        done: list[Step] = []
        rest = list(block.steps)
        while rest:
            if not worthwhile(rest[0]):
                done.append(traverse.with_blocks(rest.pop(0), visit))
                continue
            before, calls, after = _gather(rest, model, [worthwhile(step) for step in rest])
            if len(calls) == 1:
                done.append(rest.pop(0))
                continue
            done += before
            rest = after
            if not rest and isinstance(end, plan.Return):
                # Without a fork, the last call may still be a tail call.
                choice = plan.If(plan.IdleThreads(), Block((plan.Fork(calls),), end), Block(calls, end))
                return Block(tuple(done), choice)
            done.append(_either(calls))
        return Block(tuple(done), end)

    return visit(procedure.body)


def _gather(
    steps: Sequence[Step], model: Model, eligible: Sequence[bool]
) -> tuple[list[Step], tuple[Call, ...], list[Step]]:
    """The first step's call and those that can join it, with the steps to put before and after them."""
    before: list[Step] = []
    calls: list[Call] = []
    after: list[Step] = []
    results: set[Var] = set()
    gathered: tuple[list[Step], tuple[Call, ...], list[Step]] = [], (), []
    for position, step in enumerate(steps):
        effects, independent = model.of(step), results.isdisjoint(traverse.used(step))
        if isinstance(step, Call) and eligible[position] and independent:
            if not all(model.of(call).may_overlap(effects) for call in calls):
                break
            if any(model.of(other).disturbs(effects) for other in after):
                break
            calls.append(step)
            gathered = list(before), tuple(calls), [*after, *steps[position + 1 :]]
        elif not traverse.only_computes(step):
            break
        elif independent and not any(model.of(call).disturbs(effects) for call in calls):
            before.append(step)
            continue
        else:
            after.append(step)
        results.update(traverse.defined(step))
    return gathered


def _either(calls: tuple[Call, ...]) -> Step:
    """Forks if there are threads to spare, and otherwise pays one test for it."""
    inner = tuple(
        replace(call, results=tuple(Var("", result.type) for result in call.results)) for call in calls
    )
    end = plan.Yield(tuple(result for call in inner for result in call.results))
    choice = plan.If(plan.IdleThreads(), Block((plan.Fork(inner),), end), Block(inner, end))
    return plan.ValueBlock(tuple(result for call in calls for result in call.results), Block((), choice))
