"""Lets independent recursive calls run as tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rew.deps.effects import Model
from rew.deps.optimise.tasks.partition import Gathered, Task, gather
from rew.deps.optimise.tasks.rounds import Rounds, rounds
from rew.lang.types import Array
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Expr, Place, Plans, Procedure, Root, Step, Var, Version
from rew.paths.plan.uses import free
from rew.paths.stores import Store


def fork_calls(model: Model) -> Model:
    pieces: list[Procedure] = []
    cycles = dict(model.cycles)

    def forked(procedure: Procedure) -> Block:
        if not model.cycles[procedure.version]:
            return procedure.body
        known, body = len(pieces), _Forking(procedure, model, rounds(procedure), pieces).block
        changed = body(procedure.body)
        cycles.update((piece.version, model.cycles[procedure.version]) for piece in pieces[known:])
        return changed

    rest, own = model.each(forked), {piece.version: piece for piece in pieces}
    summaries = {version: model.summary(piece) for version, piece in own.items()}
    return Model(Plans({**rest.procedures, **own}, model.plans.entries), cycles, model.summaries | summaries)


def heeding(model: Model) -> frozenset[Version]:
    """The procedures that may keep a task for ever, while another has failed or waits to grow a tree."""
    items = (item for procedure in model.procedures.values() for item in traverse.items(procedure.body))
    forks = (item for item in items if isinstance(item, plan.Fork | plan.Schedule))
    forks = (f for f in forks if model.of(f).faults or (isinstance(f, plan.Fork) and f.builds))
    reached = traverse.reached(model.procedures, (call.version for fork in forks for call in fork.calls))
    return frozenset(p.version for p in reached if model.summaries[p.version].may_diverge)


@dataclass
class _Forking:
    procedure: Procedure
    model: Model
    rounds: Rounds
    pieces: list[Procedure]
    known: dict[Block, Counter[plan.Parameter]] = field(default_factory=dict)

    @cached_property
    def pinned(self) -> frozenset[Store]:
        """The stores whose planes must not move at some point at which a task would let another grow them."""
        found: set[Store] = set()
        for procedure in traverse.reached(self.model.procedures, [self.procedure.version]):
            for item in traverse.items(procedure.body):
                if isinstance(item, plan.Sweep) and self.model.of(item).may_diverge:
                    found.add(item.root.store)
                for call in traverse.calls(item):
                    summary = self.model.summaries[call.version]
                    if (summary.may_diverge or summary.builds) and not call.apart:
                        found.update(place.root.store for place in traverse.records(call))
        return frozenset(found)

    def worthwhile(self, step: Step) -> bool:
        if not isinstance(step, Call) or not self.model.recursive(self.procedure.version, step) or step.apart:
            return False
        if self.model.summaries[step.version].builds and any(
            place.root.store.pool in self.pinned for place in traverse.places(step)
        ):
            return False
        arrays = (a for a in step.arguments if isinstance(a, plan.Handle) and isinstance(a.type, Array))
        return bool(traverse.places(step) or traverse.arrays(step) or any(arrays))

    def block(self, block: Block) -> Block:
        end = traverse.with_blocks(block.end, self.block)
        steps = [traverse.with_blocks(step, self.block) for step in block.steps]
        done: list[Step] = []
        position = 0
        while position < len(steps):
            if not (found := gather(steps, position, self.model, self.rounds, self.worthwhile)):
                done.append(steps[position])
                position += 1
                continue
            done += found.before
            position = found.end
            together = self.together(found, Block((*found.after, *steps[position:]), end))
            if position == len(steps) and isinstance(end, plan.Return):
                # Without a fork, the last call may still be a tail call.
                ways = Block(together, end), Block(found.in_turn, end)
                return Block(tuple(done), plan.If(plan.IdleThreads(), *ways))
            done.append(
                _either(together, found.in_turn, free(Block(tuple(steps[position:]), end), self.known))
            )
        return Block(tuple(done), end)

    def together(self, found: Gathered, rest: Block) -> tuple[Step, ...]:
        needed = free(rest, self.known)
        calls = tuple(self.call(task, needed) for task in found.tasks)
        shared = dict.fromkeys(each for task in found.tasks for each in task.shared)
        consumed = (vector for task in found.tasks for vector in task.consumed)
        builds = any(task.effects.builds for task in found.tasks)
        rewritten = (place for task in found.tasks for place in task.rewritten)
        fork = plan.Fork(calls, builds, tuple(shared), tuple(consumed), tuple(rewritten))
        return *found.opened, fork, *found.after

    def call(self, task: Task, needed: Collection[plan.Parameter]) -> Call:
        """A task of several steps becomes a procedure, which gives the variables that are `needed` later."""
        match task.steps:
            case (Call() as call,):
                return call
        results = tuple(v for step in task.steps for v in traverse.defined(step) if v in needed)
        body, own = Block(task.steps, plan.Return(results)), self.procedure
        first = own.roots[: bool(own.types)]  # the tree that the recursion descends
        parameters = tuple(sorted(free(body, {}), key=lambda parameter: parameter not in first))
        trees = tuple((p.store, p.kind != "borrowed") for p in parameters if isinstance(p, Root))
        name = f"{own.version.routine} (task {len(self.pieces) + 1})"
        version = Version(name, trees, tuple(n for n, (_, owned) in enumerate(trees) if owned))
        types = own.types[: parameters[:1] == first]
        scalars = tuple(result.type for result in results)
        self.pieces.append(Procedure(version, parameters, types, (), scalars, body, own.span, "piece"))
        return Call(version, tuple(Place(p) if isinstance(p, Root) else p for p in parameters), (), results)


def _either(together: Sequence[Step], in_turn: Sequence[Step], needed: Collection[plan.Parameter]) -> Step:
    """Forks if there are threads to spare, and otherwise pays one test for it."""
    results = tuple(v for step in in_turn for v in traverse.defined(step) if v in needed)
    inner: dict[Expr, Expr] = {result: Var("", result.type) for result in results}
    ways = (
        traverse.substituted(Block(tuple(way), plan.Yield(results)), inner) for way in (together, in_turn)
    )
    return plan.ValueBlock(results, Block((), plan.If(plan.IdleThreads(), *ways)))
