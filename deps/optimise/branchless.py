"""Control flow that only computes, as conditional expressions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice

from rew.lang.types import BOOL, Constructor
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Expr, Label, Let, Place, Root, Var
from rew.paths.stores import Plane

LARGEST_EXPRESSION = 96

Values = tuple[Expr, ...]


@dataclass(slots=True)
class Flattening:
    """A `Let` that is `harmless` wherever it runs is lifted out. Others are written in at their uses."""

    harmless: Callable[[Expr], bool] = lambda _: False
    lifted: list[Let] = field(default_factory=list)
    labels: dict[Label, Values] = field(default_factory=dict)

    def values(self, block: Block, known: Mapping[Expr, Expr] | None = None) -> Values | None:
        """What the block yields or returns, unless it does more than compute or that is too large."""
        names = dict(known or {})
        for step in block.steps:
            if isinstance(step, Let):
                value = traverse.substitute(step.value, names)
                if self.harmless(value):
                    self.lifted.append(Let(step.variable, value))
                elif _is_small(value):
                    names[step.variable] = value
                else:
                    return None
            elif not isinstance(step, plan.ClauseStart):
                return None
        values = self.ending(block.end, names)
        return values if values is not None and all(map(_is_small, values)) else None

    def ending(self, end: plan.End, names: Mapping[Expr, Expr]) -> Values | None:
        match end:
            case plan.Yield(values) | plan.Return(values):
                return tuple(traverse.substitute(value, names) for value in values)
            case plan.Jump(label):
                return self.labels.get(label)
            case plan.JoinPoints(first, others):
                for label, block in reversed(others):
                    if (shared := self.values(block, names)) is None:
                        return None
                    self.labels[label] = shared
                return self.values(first, names)
            case plan.If(condition, then, default):
                choices = [(condition, then)]
            case plan.Switch(subject, branches, default) if sum(len(b.values) for b in branches) <= 8:
                choices = [(_among(subject, branch.values), branch.block) for branch in branches]
            case _:
                return None
        rest = self.values(default, names)
        for condition, block in reversed(choices):
            if rest is None or (taken := self.values(block, names)) is None:
                return None
            test = traverse.substitute(condition, names)
            rest = tuple(traverse.select(test, *sides) for sides in zip(taken, rest, strict=True))
        return rest


def _among(subject: Expr, values: tuple[int, ...]) -> Expr:
    tests = (traverse.equals(subject, plan.Lit(subject.type, value)) for value in values)
    return reduce(lambda one, other: plan.Op("bit_or", BOOL, (one, other)), tests)


def _is_small(expression: Expr) -> bool:
    return not any(islice(traverse.subexpressions(expression), LARGEST_EXPRESSION, None))


def dense(block: Block, root: Root, constructor: Constructor) -> Block | None:
    """A sweep's case without branches, if it can then run in any slot."""
    here = Place(root)
    rearranges = [item for item in traverse.items(block) if isinstance(item, plan.Rearrange)]
    planes = list(dict.fromkeys(plane for p in rearranges for node in p.nodes for plane, _ in node.fields))

    def returning(block: Block, stored: Mapping[Plane, Expr]) -> Block:
        """Returns the fields instead of storing them."""
        for step in block.steps:
            if isinstance(step, plan.Rearrange):
                stored = {**stored, **dict(step.nodes[0].fields)}
        steps = tuple(step for step in block.steps if not isinstance(step, plan.Rearrange))
        if planes and isinstance(block.end, plan.Return):
            return Block(steps, plan.Return(tuple(stored.get(p, plan.Load(here, p)) for p in planes)))
        return Block(steps, traverse.with_blocks(block.end, lambda inner: returning(inner, stored)))

    def harmless(expression: Expr) -> bool:
        return all(
            len(part.place.path) <= isinstance(part, plan.Tag)
            if isinstance(part, plan.Tag | plan.Load)
            else not isinstance(part, plan.Element)
            for part in traverse.subexpressions(expression)
        )

    flattening = Flattening(harmless)
    values = flattening.values(returning(block, {}))
    if values is None or not all(map(harmless, values)):
        return None
    # A block that was reached in several ways has been written out, so it defines its variables again.
    firsts = {step.variable: step for step in reversed(flattening.lifted)}
    lifted = tuple(dict.fromkeys(step for step in flattening.lifted if step == firsts[step.variable]))
    if not planes:
        return Block(lifted, plan.Return(values))
    fields = tuple((plane, Var("", plane.type)) for plane in planes)
    store = plan.Rearrange(root, (plan.Node((), constructor, (), False, fields),))
    return Block((*lifted, *map(Let, (new for _, new in fields), values), store), plan.Return(()))
