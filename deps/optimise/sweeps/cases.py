"""A procedure's body, constructor by constructor, as plain decision trees that a proof can follow."""

from __future__ import annotations

from dataclasses import dataclass, field

from rew.lang.types import BOOL, Constructor
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import substitute
from rew.paths.plan.ir import Block, Expr, Let, Lit, Place, Procedure, Step, Var


class NotASweep(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise NotASweep


def cases(member: Procedure) -> dict[Constructor, Block]:
    """Jumps are written out. So is the way on from a value block that visits a child or writes, except in a
    recursion on truth values, whose proof sees through those. Together they may be a few times the body."""
    root, constructors = member.roots[0], member.subject.constructors
    size = sum(1 for _ in traverse.items(member.body))
    writing = _Expansion(2048 + 8 * size + 32 * len(constructors), opens=member.results != (BOOL,))
    found = {}
    for constructor in constructors:
        tag = plan.Tag(Place(root))
        writing.known[tag] = Lit(tag.type, root.store.tags[constructor])
        found[constructor] = writing.block(member.body, None)
    return found


@dataclass(frozen=True, slots=True)
class _Continuation:
    """What follows a value block that is being written out."""

    variables: tuple[Var, ...]
    block: Block
    outer: _Continuation | None


@dataclass(slots=True)
class _Expansion:
    allowance: int
    opens: bool
    known: dict[Expr, Expr] = field(default_factory=dict)
    labels: dict[plan.Label, Block] = field(default_factory=dict)
    touching: dict[Block, bool] = field(default_factory=dict)

    def touches_trees(self, block: Block) -> bool:
        if block not in self.touching:
            self.touching[block] = any(
                isinstance(item, plan.Rearrange)
                or any(map(traverse.places, traverse.calls(item)))
                or any(map(self.touches_trees, traverse.blocks(item)))
                for item in (*block.steps, block.end)
            )
        return self.touching[block]

    def settled(self, item: traverse.AnyItem) -> traverse.AnyItem:
        self.allowance -= 1
        require(self.allowance)
        return traverse.with_expressions(item, lambda value: substitute(value, self.known))

    def noted(self, step: Let) -> Let:
        self.known[step.variable] = step.value if isinstance(step.value, Lit) else step.variable
        return step

    def block(self, block: Block, after: _Continuation | None) -> Block:
        steps: list[Step] = []
        while True:
            for position, step in enumerate(block.steps):
                if self.opens and isinstance(step, plan.ValueBlock) and self.touches_trees(step.block):
                    after = _Continuation(
                        step.variables, Block(block.steps[position + 1 :], block.end), after
                    )
                    block = step.block
                    break
                step = traverse.with_blocks(self.settled(step), lambda inner: self.block(inner, None))
                steps.append(self.noted(step) if isinstance(step, Let) else step)
            else:
                match end := self.settled(block.end):
                    case plan.JoinPoints(block, others):
                        self.labels.update(others)
                    case plan.Jump(label):
                        block = self.labels[label]
                    case plan.Yield(values) if after:
                        steps += map(self.noted, map(Let, after.variables, values))
                        block, after = after.block, after.outer
                    case _ if taken := traverse.taken(end):
                        block = taken
                    case _:
                        break
        return Block(tuple(steps), traverse.with_blocks(end, lambda inner: self.block(inner, after)))
