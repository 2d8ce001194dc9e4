"""Turns the tail calls on a cycle into jumps. Procedures that jump to each other share one loop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rew.deps import effects
from rew.deps.effects import Model
from rew.deps.optimise.loops.descents import merged
from rew.paths.core.naming import is_loop
from rew.paths.cycles import components, cycles
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Plans, Procedure, Version

LARGEST_REPEATED = 40  # steps of a loop that is inlined in several places
LARGEST_WALK = 120  # steps, over all its calls, of a function that is inlined in its own loops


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


def inlined(model: Model) -> frozenset[Version]:
    """The procedures whose C is to stand where they are called. They check no stack of their own, so every
    cycle of calls keeps one that is not.

    A loop is inlined, so that its state can stay in registers. But a small function that recurs only from its
    loops is inlined in those instead, so that a node whose children are not visited costs no call.
    """
    grouped = {member for group in loop_groups(model.plans) for member in group.members}
    steps = {version: list(traverse.items(p.body)) for version, p in model.procedures.items()}
    calls = {v: [item.version for item in items if isinstance(item, Call)] for v, items in steps.items()}
    callers = Counter(callee for callees in calls.values() for callee in callees)
    loops = {
        v: [callee for callee in calls[v] if is_loop(callee.routine)] for v in calls if is_loop(v.routine)
    }
    chosen: set[Version] = set()

    def size(version: Version, without: Collection[Version] = ()) -> int:
        return len(steps[version]) + sum(size(c) for c in calls[version] if c in chosen and c not in without)

    for loop, cycle in cycles(loops).items():
        if not cycle and loop not in grouped and (callers[loop] == 1 or size(loop) <= LARGEST_REPEATED):
            chosen.add(loop)
    for version in model.cycles:
        procedure = model.procedures.get(version)  # Some have been optimised away.
        if not procedure or version in loops or version in grouped or procedure.kind != "function":
            continue
        recurring = {c.version for c in traverse.all_calls(procedure.body) if model.recursive(version, c)}
        is_walk = recurring and recurring <= chosen & loops.keys() & {*calls[version]}
        if is_walk and size(version, recurring) * callers[version] <= LARGEST_WALK:
            chosen = chosen - recurring | {version}
    return frozenset(chosen)


def visited(model: Model, procedure: Procedure) -> list[plan.Root]:
    """The arrays of counted subtrees that a loop of a recursion reads. Their nodes are worth a prefetch."""
    steps = list(traverse.items(procedure.body))
    if not procedure.brief or not any(
        isinstance(s, Call) and model.recursive(procedure.version, s) for s in steps
    ):
        return []
    return [
        root
        for root in procedure.roots
        if isinstance(root.store, ArrayStore)
        and root.kind == "borrowed"
        and root.store.layout == "window"
        and root.store.trees
        and root.store.trees.counted
    ]
