"""Proves that a recursion asks whether any node, or every node, has some property.

`||` and `&&` are control flow in a plan, and skip children, so `folds` cannot see them as operators.
Here the test is one of meaning: if any stored child answers true, so does its parent, whatever the other
children and the fields may be. The answer is then the `||` of what each node would say if its children
all said false. With true and false exchanged, it is an `&&`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rew.lang.types import BOOL
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import operands
from rew.paths.plan.ir import Block, Call, Expr, Place, Var

# What is known of each variable. Only truth values ever are.
_Known = dict[Var, bool | None]


def decides(child: Place, answer: bool, block: Block) -> bool:
    """Whether the block, which has no jumps, surely returns `answer` if the child is stored and gives it."""
    ends = _Supposing(child, answer).ends(block, {})
    return all(isinstance(end, plan.Return) and values == (answer,) for end, values in ends)


@dataclass(frozen=True, slots=True)
class _Supposing:
    child: Place
    answer: bool

    def ends(self, block: Block, known: _Known) -> Iterator[tuple[plan.End, tuple[bool | None, ...]]]:
        """Each way that the block may still end, with its values."""
        for step in block.steps:
            match step:
                case plan.Let(variable, value):
                    known[variable] = self.truth(value, known)
                case Call(results=(result,)) if traverse.places(step) == [self.child]:
                    known[result] = self.answer
                case plan.ValueBlock(variables, inner):
                    ways = list(self.ends(inner, known))
                    yield from (way for way in ways if not isinstance(way[0], plan.Yield))
                    columns = zip(*(v for end, v in ways if isinstance(end, plan.Yield)), strict=True)
                    known.update(zip(variables, (_agreed(*column) for column in columns), strict=False))
        if isinstance(block.end, plan.If | plan.Switch):
            for taken in self.open_ways(block.end, known):
                yield from self.ends(taken, known)
        else:
            yield block.end, tuple(self.truth(value, known) for value in traverse.expressions(block.end))

    def open_ways(self, test: plan.If | plan.Switch, known: _Known) -> list[Block]:
        if isinstance(test, plan.If):
            holds = self.truth(test.condition, known)
            return [
                way for way, side in ((test.then, True), (test.otherwise, False)) if holds in (None, side)
            ]
        if (value := self.truth(test.subject, known)) is not None:
            return [next((branch.block for branch in test.branches if value in branch.values), test.default)]
        stored = test.subject == plan.Tag(self.child)
        return [*(b.block for b in test.branches if not (stored and b.values == (0,))), test.default]

    def truth(self, expression: Expr, known: _Known) -> bool | None:
        if expression.type != BOOL:
            return None
        parts = [self.truth(operand, known) for operand in operands(expression)]
        match expression:
            case plan.Lit(value=value):
                return bool(value)
            case Var():
                return known.get(expression)
            case plan.Select():
                condition, then, otherwise = parts
                return _agreed(then, otherwise) if condition is None else then if condition else otherwise
            case plan.Op("bit_or" | "bit_and" as operator):
                absorbing = operator == "bit_or"
                return absorbing if absorbing in parts else _agreed(*parts)
            case plan.Op("eq" | "ne" as operator, _, (plan.Tag(self.child), plan.Lit(value=0))):
                return operator == "ne"
            case plan.Op("eq" | "ne" as operator) if None not in parts:
                return (parts[0] == parts[1]) == (operator == "eq")
            case plan.Op("not") if None not in parts:
                return not parts[0]
        return None


def _agreed(*values: bool | None) -> bool | None:
    return values[0] if len(set(values)) == 1 else None
