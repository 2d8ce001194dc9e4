"""Loads and computes each value as late as it can: in the branches that use it, and after any call that
leaves it alone. A search tree's way down then touches only keys, and keeps nothing on the stack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from rew.deps.effects import Model
from rew.deps.optimise.simplify import pruned
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import reads_memory, subexpressions, substitute, variables
from rew.paths.plan.ir import Block, Expr, Let, Parameter, Procedure, Step, Var
from rew.paths.plan.regions import Region, meet, reads
from rew.paths.plan.uses import free
from rew.paths.scoped import Scoped

# Each branch that uses a value computes it for itself. A load may be repeated at every use, and any other
# value if that comes to no more than so many parts of expressions.
MOST_REPEATED = 64


class _Waiting(NamedTuple):
    """`weight` counts the parts of the value, and of all the waiting values that it needs."""

    value: Expr
    weight: int
    variables: list[Var]


def sink(model: Model) -> Model:
    def sunk(procedure: Procedure) -> Block:
        uses = Counter([part for part in traverse.all_parts(procedure.body) if isinstance(part, Var)])
        return pruned(_Sinking(model, uses).block(procedure.body), model)

    return model.each(sunk)


@dataclass(slots=True)
class _Sinking:
    """`perishable` has what the waiting values read, for those that a write can change."""

    model: Model
    uses: Counter[Var]
    waiting: Scoped[Var, _Waiting] = field(default_factory=Scoped)
    perishable: Scoped[Var, frozenset[Region]] = field(default_factory=Scoped)
    free: dict[Block, Counter[Parameter]] = field(default_factory=dict)

    def block(self, block: Block) -> Block:
        steps: list[Step] = []
        with self.waiting, self.perishable:
            for step in block.steps:
                if isinstance(step, Let):
                    self.postpone(step, steps)
                elif isinstance(step, plan.ValueBlock):
                    self.value_block(step, steps)
                else:
                    step = self.placed(step, steps)
                    self.before_writes(step, steps)
                    steps.append(step)
            end = self.placed(block.end, steps)
            if isinstance(end, plan.Worklist):
                for variable in list(self.waiting):
                    self.define(variable, steps)
            end = traverse.with_blocks(end, self.block)
        return Block(tuple(steps), end)

    def postpone(self, step: Let, steps: list[Step]) -> None:
        parts = subexpressions(step.value)
        inputs = [part for part in parts if isinstance(part, Var)]
        weight = len(parts) + sum([self.waiting[v].weight for v in inputs if v in self.waiting])
        if weight > 1 and weight * self.uses[step.variable] > MOST_REPEATED:
            steps.append(Let(step.variable, self.ready(step.value, inputs, steps)))
            return
        self.waiting.bind(step.variable, _Waiting(step.value, weight, inputs))
        if (read := reads(step.value)) and any(region.place.root.kind != "borrowed" for region in read):
            self.perishable.bind(step.variable, read)

    def value_block(self, step: plan.ValueBlock, steps: list[Step]) -> None:
        """A value goes into the block if all its uses are there."""
        used = free(step.block, self.free) if self.waiting else Counter()
        own = {name: n == self.uses[name] for name, n in used.items() if isinstance(name, Var)}
        for variable, inside in own.items():
            if not inside:
                self.define(variable, steps)
        self.before_writes(step, steps, but=own)
        steps.append(traverse.with_blocks(step, self.block))
        for variable in own:
            if variable in self.waiting:
                self.take(variable)

    def before_writes(self, step: Step, steps: list[Step], but: Container[Var] = ()) -> None:
        if self.perishable and (writes := self.model.of(step).writes):
            for variable in [v for v, read in self.perishable.items() if v not in but and meet(read, writes)]:
                self.define(variable, steps)

    def placed(self, item: traverse.AnyItem, steps: list[Step]) -> traverse.AnyItem:
        # These use their operands after they have begun to write, so those must not read the tree.
        reading = not isinstance(item, plan.Rearrange | traverse.Update)
        return traverse.with_expressions(item, lambda e: self.ready(e, variables(e), steps, reading))

    def take(self, variable: Var) -> _Waiting:
        if variable in self.perishable:
            self.perishable.unbind(variable)
        return self.waiting.unbind(variable)

    def define(self, variable: Var, steps: list[Step]) -> None:
        if variable in self.waiting:
            value, _, inputs = self.take(variable)
            steps.append(Let(variable, self.ready(value, inputs, steps)))

    def ready(self, expression: Expr, inputs: list[Var], steps: list[Step], reading: bool = True) -> Expr:
        """Defines what the expression needs. A value without a name that is used once is written in."""
        written: dict[Expr, Expr] = {}
        for variable in inputs:
            single = not variable.name and self.uses[variable] == 1 and variable in self.waiting
            if single and (reading or not reads_memory(self.waiting[variable].value)):
                value, _, needed = self.take(variable)
                written[variable] = self.ready(value, needed, steps, reading)
            else:
                self.define(variable, steps)
        return substitute(expression, written) if written else expression
