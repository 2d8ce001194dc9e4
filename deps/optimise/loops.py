"""Turns the tail calls on a cycle into jumps. Procedures that jump to each other share one loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rew.deps import effects
from rew.deps.effects import Model
from rew.deps.optimise.descents import merged
from rew.paths.cycles import components, cycles
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Plans, Procedure, Version


def _tail_call(block: Block) -> Call | None:
    last = next((step for step in reversed(block.steps) if not isinstance(step, plan.ClauseStart)), None)
    return (
        last if isinstance(last, Call) and not last.apart and block.end == plan.Return(last.results) else None
    )


def _tail_calls(block: Block) -> Iterator[Call]:
    if call := _tail_call(block):
        yield call
    elif not isinstance(block.end, plan.Sweep):
        for inner in traverse.blocks(block.end):
            yield from _tail_calls(inner)


def loop_tail_calls(model: Model) -> Model:
    """A constant is remembered when it returns, so it is never jumped to."""

    def targets(procedure: Procedure) -> list[Version]:
        called = (call.version for call in _tail_calls(procedure.body))
        return [version for version in called if model.procedures[version].kind != "constant"]

    loops = cycles({version: targets(procedure) for version, procedure in model.procedures.items()})

    def visit(block: Block, loop: tuple[Version, ...]) -> Block:
        if (call := _tail_call(block)) and loops[call.version] is loop:
            return Block(tuple(step for step in block.steps if step is not call), plan.TailCall(call))
        return merged(Block(block.steps, traverse.with_blocks(block.end, lambda inner: visit(inner, loop))))

    looped = model.each(lambda p: visit(p.body, loops[p.version]) if loops[p.version] else p.body)
    # A jump takes no stack, which the summaries say.
    return effects.model(looped.plans) if any(loops.values()) else model


@dataclass(frozen=True, slots=True, eq=False)
class LoopGroup:
    """Two or more procedures that jump to each other, and those of them that are called as well."""

    members: tuple[Version, ...]
    entries: tuple[Version, ...]


def loop_groups(plans: Plans) -> tuple[LoopGroup, ...]:
    jumps: dict[Version, list[Version]] = {version: [] for version in plans.procedures}
    called = set(plans.entries.values())
    for version, procedure in plans.procedures.items():
        for item in traverse.items(procedure.body):
            if isinstance(item, plan.TailCall):
                jumps[version].append(item.call.version)
            elif made := traverse.calls(item):
                called.update(call.version for call in made)
    groups = (members for members in components(cycles(jumps)) if members[1:])
    return tuple(LoopGroup(members, tuple(m for m in members if m in called)) for members in groups)
