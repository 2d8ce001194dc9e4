"""Computes each value once, and only if it is used."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from rew.deps.effects import Model
from rew.deps.optimise.branchless import Flattening
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import substitute
from rew.paths.plan.ir import Block, Expr, Let, Step, Var
from rew.paths.plan.regions import Region, meet, reads
from rew.paths.scoped import Scoped

_Valued = plan.Call | plan.CallExternal | plan.Compare | plan.ValueBlock


def simplify(model: Model) -> Model:
    return model.each(lambda procedure: simplified(procedure.body, model))


def simplified(block: Block, model: Model) -> Block:
    sharing = _Sharing(model)
    block = sharing.block(traverse.rewritten(pruned(block, model), _straightened))
    return traverse.substituted(block, sharing.named) if sharing.named else block


def _straightened(step: Step) -> Sequence[Step]:
    """A value block that needs no control flow is replaced by its steps."""
    if isinstance(step, plan.ValueBlock) and (values := Flattening().ending(step.block.end)) is not None:
        return [*step.block.steps, *map(Let, step.variables, values)]
    return (step,)


def _question(step: Step) -> Hashable | None:
    """What two steps have in common if they give the same answer."""
    match step:
        case plan.Call(version, arguments, built):
            return version, arguments, built
        case plan.CallExternal(callee, arguments):
            return callee, arguments
        case plan.Compare(left, right):
            return left, right
        case plan.Check(condition):
            return (condition,)
        case _:
            return None


@dataclass(slots=True)
class _Sharing:
    """`perishable` has what the answers read, for those that a write can spoil. `named` has a stand-in for
    each variable without a name that turns out to hold what the user has named."""

    model: Model
    answers: Scoped[Hashable, tuple[Var, ...]] = field(default_factory=Scoped)
    perishable: Scoped[Hashable, frozenset[Region]] = field(default_factory=Scoped)
    aliases: Scoped[Expr, Expr] = field(default_factory=Scoped)
    unnamed: set[Expr] = field(default_factory=set)
    named: dict[Expr, Expr] = field(default_factory=dict)

    def block(self, block: Block) -> Block:
        steps: list[Step] = []
        with self.answers, self.perishable, self.aliases:
            while True:
                steps += [new for step in block.steps if (new := self.step(step))]
                end = traverse.with_expressions(block.end, self.value)
                if not (taken := traverse.taken(end)):
                    break
                block = taken
            if isinstance(end, plan.Worklist):
                self.forget(self.model.of(end).writes)
            return Block(tuple(steps), traverse.with_blocks(end, self.block))

    def value(self, expression: Expr) -> Expr:
        return substitute(expression, self.aliases) if self.aliases else expression

    def step(self, step: Step) -> Step | None:
        """Nothing, if its answer is known."""
        if isinstance(step, Let):
            if isinstance(value := self.value(step.value), Var | plan.Lit):
                self.alias(step.variable, value)
                return None
            fresh = self.ask(value, (step.variable,), reads(value))
            return (step if value is step.value else Let(step.variable, value)) if fresh else None
        if isinstance(step, plan.ClauseStart):
            names = [(v, name) for variable, name in step.names if isinstance(v := self.value(variable), Var)]
            for variable, name in names:
                self.name(variable, name)
            return plan.ClauseStart(step.clauses, tuple(names))
        step = traverse.with_blocks(traverse.with_expressions(step, self.value), self.block)
        effects = self.model.of(step)
        self.forget(effects.writes)
        question = _question(step) if effects.repeatable else None
        return step if self.ask(question, traverse.defined(step), effects.reads) else None

    def ask(self, question: Hashable | None, results: tuple[Var, ...], read: frozenset[Region]) -> bool:
        """Says whether the question is new. If not, the results stand for those of its first answer."""
        if (answer := self.answers.get(question)) is not None:
            for result, earlier in zip(results, answer, strict=True):
                self.alias(result, earlier)
            return False
        self.unnamed.update([result for result in results if not result.name])
        if question is not None:
            self.answers.bind(question, results)
            if read and any(region.place.root.kind != "borrowed" for region in read):
                self.perishable.bind(question, read)
        return True

    def forget(self, writes: frozenset[Region]) -> None:
        for question in [q for q, read in self.perishable.items() if meet(read, writes)] if writes else ():
            self.answers.unbind(question)
            self.perishable.unbind(question)

    def alias(self, variable: Var, value: Expr) -> None:
        self.aliases.bind(variable, value)
        self.name(value, variable.name)

    def name(self, value: Expr, name: str) -> None:
        if name and value in self.unnamed:
            self.named.setdefault(value, Var(name, value.type))


def pruned(block: Block, model: Model) -> Block:
    """Without the steps whose results nobody uses and whose absence nobody can see."""
    live: set[Var] = set()

    def kept(item: traverse.AnyItem) -> traverse.AnyItem:
        live.update([part for part in traverse.parts(item) if isinstance(part, Var)])
        return traverse.with_blocks(item, visit)

    def visit(block: Block) -> Block:
        end, steps = kept(block.end), []
        for step in reversed(block.steps):
            results = traverse.defined(step)
            if live.isdisjoint(results) and (
                isinstance(step, Let) or (isinstance(step, _Valued) and model.of(step).droppable)
            ):
                continue
            live.difference_update(results)
            steps.append(kept(step))
        return Block(tuple(reversed(steps)), end)

    return visit(block)


def drop_unreached(model: Model) -> Model:
    reached = traverse.reached(model.procedures, model.plans.entries.values())
    plans = plan.Plans({procedure.version: procedure for procedure in reached}, model.plans.entries)
    return Model(plans, model.cycles, model.summaries)
