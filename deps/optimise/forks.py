"""Lets independent recursive calls run as tasks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rew.deps.effects import Effects, Model, together
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Procedure, Step, Var


def fork_calls(model: Model) -> Model:
    return model.each(lambda p: _forked(p, model) if model.cycles[p.version] else p.body)


def _forked(procedure: Procedure, model: Model) -> Block:
    def worthwhile(call: Call) -> bool:
        return model.recursive(procedure.version, call) and bool(traverse.places(call)) and not call.apart

    def visit(block: Block) -> Block:
        end = traverse.with_blocks(block.end, visit)
        done: list[Step] = []
        position = 0
        while position < len(block.steps):
            step = block.steps[position]
            eligible = isinstance(step, Call) and worthwhile(step)
            if not (eligible and (found := _gather(block.steps, position, model, worthwhile))):
                done.append(traverse.with_blocks(step, visit))
                position += 1
                continue
            done += found.before
            position = found.end
            if position == len(block.steps) and not found.after and isinstance(end, plan.Return):
                # Without a fork, the last call may still be a tail call.
                ways = Block((plan.Fork(found.calls),), end), Block(found.calls, end)
                return Block(tuple(done), plan.If(plan.IdleThreads(), *ways))
            done += _either(found.calls), *found.after
        return Block(tuple(done), end)

    return visit(procedure.body)


@dataclass(frozen=True, slots=True)
class _Gathered:
    """The steps up to position `end`, in another order."""

    before: list[Step]
    calls: tuple[Call, ...]
    after: list[Step]
    end: int


def _gather(
    steps: Sequence[Step], start: int, model: Model, worthwhile: Callable[[Call], bool]
) -> _Gathered | None:
    """The call at `start` and those that can join it, if any can."""
    before: list[Step] = []
    calls: list[Call] = []
    after: list[Step] = []
    results: set[Var] = set()
    called = postponed = Effects()
    marks = 0, 0, start
    for position in range(start, len(steps)):
        if not (isinstance(step := steps[position], Call) or traverse.only_computes(step)):
            break
        effects, independent = model.of(step), results.isdisjoint(traverse.used(step))
        if isinstance(step, Call):
            joins = independent and worthwhile(step) and called.may_overlap(effects)
            if not joins or postponed.disturbs(effects):
                break
            calls.append(step)
            called, marks = together([called, effects]), (len(before), len(after), position + 1)
        elif independent and not called.disturbs(effects):
            before.append(step)
            continue
        else:
            after.append(step)
            postponed = together([postponed, effects])
        results.update(traverse.defined(step))
    return _Gathered(before[: marks[0]], tuple(calls), after[: marks[1]], marks[2]) if calls[1:] else None


def _either(calls: tuple[Call, ...]) -> Step:
    """Forks if there are threads to spare, and otherwise pays one test for it."""
    inner = tuple(
        replace(call, results=tuple(Var("", result.type) for result in call.results)) for call in calls
    )
    end = plan.Yield(tuple(result for call in inner for result in call.results))
    choice = plan.If(plan.IdleThreads(), Block((plan.Fork(inner),), end), Block(inner, end))
    return plan.ValueBlock(tuple(result for call in calls for result in call.results), Block((), choice))
