"""Control flow that only computes, as conditional expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from rew.lang.types import BOOL, Constructor
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import (
    OfArray,
    among,
    is_small,
    negate,
    reads_memory,
    select,
    subexpressions,
    substitute,
)
from rew.paths.plan.ir import Block, Expr, Label, Let, Place, Root, Var

Values = tuple[Expr, ...]

_QUICK = {
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "not",
    "add",
    "sub",
    "mul",
    "neg",
    "abs",
    "cast",
    "bit_and",
    "bit_or",
}


@dataclass(slots=True)
class Flattening:
    """A `Let` that is `harmless` wherever it runs is lifted out. Others are written in at their uses."""

    harmless: Callable[[Expr], bool] = lambda _: False
    lifted: list[Let] = field(default_factory=list)
    names: dict[Expr, Expr] = field(default_factory=dict)
    labels: dict[Label, Values] = field(default_factory=dict)
    _holders: dict[Expr, Var] = field(default_factory=dict)

    def values(self, block: Block) -> Values | None:
        """What the block yields or returns, unless it does more than compute or that is too large."""
        for step in block.steps:
            if isinstance(step, Let):
                value = substitute(step.value, self.names)
                if self.harmless(value):
                    self.lift(step.variable, value)
                elif is_small(value):
                    self.names[step.variable] = value
                else:
                    return None
            elif not isinstance(step, plan.ClauseStart):
                return None
        return self.ending(block.end)

    def lift(self, variable: Var, value: Expr) -> None:
        """Several branches may compute one value, and define one variable in different ways."""
        if isinstance(value, Var | plan.Lit):
            self.names[variable] = value
            return
        if value not in self._holders:
            self._holders[value] = Var(variable.name, variable.type)
            self.lifted.append(Let(self._holders[value], value))
        self.names[variable] = self._holders[value]

    def ending(self, end: plan.End) -> Values | None:
        match end:
            case plan.Yield(values) | plan.Return(values):
                return _if_small(substitute(value, self.names) for value in values)
            case plan.Jump(label):
                return self.labels.get(label)
            case plan.JoinPoints(first, others):
                for label, block in reversed(others):
                    if (shared := self.values(block)) is None:
                        return None
                    self.labels[label] = shared
                return self.values(first)
            case plan.If(condition, then, default):
                choices = [(condition, then)]
            case plan.Switch(subject, branches, default) if sum(len(b.values) for b in branches) <= 8:
                choices = [
                    (
                        among(subject, [plan.Lit(subject.type, v) for v in branch.values]),
                        branch.block,
                    )
                    for branch in branches
                ]
            case _:
                return None
        rest = self.values(default)
        for condition, block in reversed(choices):
            if rest is None or (taken := self.values(block)) is None:
                return None
            test = substitute(condition, self.names)
            rest = _if_small(select(test, *sides) for sides in zip(taken, rest, strict=True))
        return rest


def _if_small(values: Iterable[Expr]) -> Values | None:
    listed = tuple(values)
    return listed if all(map(is_small, listed)) else None


def eager(condition: Expr) -> Expr:
    """A truth that is used as a number, with `&` and `|` where the right side is harmless."""
    match condition:
        case plan.Op("not", _, (inner,)):
            return negate(eager(inner))
        case plan.Select(left, right, plan.FALSE) if _is_harmless(right):
            return plan.Op("bit_and", BOOL, (eager(left), eager(right)))
        case plan.Select(left, plan.TRUE, right) if _is_harmless(right):
            return plan.Op("bit_or", BOOL, (eager(left), eager(right)))
    return condition


def _is_harmless(expression: Expr) -> bool:
    operators = (part.operator for part in subexpressions(expression) if isinstance(part, plan.Op))
    return not reads_memory(expression) and set(operators) <= _QUICK


def dense(block: Block, root: Root, constructor: Constructor) -> Block | None:
    """A sweep's case without branches, if it can then run in any slot."""
    here = Place(root)
    rearranges = [item for item in traverse.items(block) if isinstance(item, plan.Rearrange)]
    planes = list(dict.fromkeys(plane for p in rearranges for node in p.nodes for plane, _ in node.fields))

    def returning(block: Block, outer: Mapping[Expr, Expr]) -> Block:
        """Returns the fields instead of storing them. `stored` has what a load would give by now."""
        stored, steps = dict(outer), []
        for step in block.steps:
            if isinstance(step, plan.Rearrange):
                stored.update((plan.Load(here, p), value) for node in step.nodes for p, value in node.fields)
            else:
                steps.append(traverse.with_expressions(step, lambda e: substitute(e, stored)))
        if planes and isinstance(block.end, plan.Return):
            loads = (plan.Load(here, plane) for plane in planes)
            return Block(tuple(steps), plan.Return(tuple(stored.get(load, load) for load in loads)))
        end = traverse.with_expressions(block.end, lambda value: substitute(value, stored))
        return Block(tuple(steps), traverse.with_blocks(end, lambda inner: returning(inner, stored)))

    def harmless(expression: Expr) -> bool:
        return all(
            len(part.place.path) <= isinstance(part, plan.Tag)
            if isinstance(part, plan.Tag | plan.Load)
            else not (isinstance(part, OfArray) and reads_memory(part))
            for part in subexpressions(expression)
        )

    flattening = Flattening(harmless)
    values = flattening.values(returning(block, {}))
    if values is None or not all(map(harmless, values)):
        return None
    lifted = tuple(flattening.lifted)
    if not planes:
        return Block(lifted, plan.Return(values))
    fields = tuple((plane, Var("", plane.type)) for plane in planes)
    store = plan.Rearrange(root, (plan.Node((), constructor, (), False, fields),))
    return Block((*lifted, *map(Let, (new for _, new in fields), values), store), plan.Return(()))
