"""Turns the tail calls on a cycle into jumps. Procedures that jump to each other share one loop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rew.deps import effects
from rew.deps.effects import Model
from rew.deps.optimise.descents import merged
from rew.paths.core.naming import is_loop
from rew.paths.cycles import components, cycles
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Plans, Procedure, Version

LARGEST_REPEATED = 40  # steps of a loop that is inlined in several places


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


def inlined_loops(model: Model) -> frozenset[Version]:
    """The loops whose C is to stand where they are called, so that their state can stay in registers. They
    check no stack of their own, so none may lead back to itself but through a definition."""
    loops = {
        version: procedure for version, procedure in model.procedures.items() if is_loop(version.routine)
    }
    grouped = {member for group in loop_groups(model.plans) for member in group.members}
    calls = {
        version: [i.version for i in traverse.items(p.body) if isinstance(i, Call) and i.version in loops]
        for version, p in loops.items()
    }
    callers = Counter(
        item.version
        for p in model.procedures.values()
        for item in traverse.items(p.body)
        if isinstance(item, Call)
    )
    sizes: dict[Version, int] = {}
    for version, cycle in cycles(calls).items():
        size = len(list(traverse.items(loops[version].body))) + sum(
            sizes.get(inner, 0) for inner in calls[version]
        )
        if not cycle and version not in grouped and (size <= LARGEST_REPEATED or callers[version] == 1):
            sizes[version] = size
    return frozenset(sizes)
