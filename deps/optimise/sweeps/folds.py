"""Proves that a recursion is a map or a fold, from its plan and so however it was spelled.

On every way through it, each child is visited once, with the other arguments as they were. A map then
changes only the fields of its own node. A fold uses each child's result once, and only as an operand of
one operator that is associative and commutative, which on floats only `min` and `max` are. For `||` and `&&`,
see `any_all`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rew.deps.optimise.sweeps.any_all import decides
from rew.lang.flatten import children, reached
from rew.lang.program import Operator
from rew.lang.types import BOOL, Constructor, Scalar, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Argument, Block, Call, Expr, Lit, Parameter, Place, Procedure, Root, Var

OPERATORS: tuple[Operator, ...] = ("add", "mul", "min", "max", "bit_and", "bit_or", "bit_xor")


class NotASweep(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise NotASweep


def operators_of(type_: Scalar) -> tuple[Operator, ...]:
    return OPERATORS if type_.is_integer else ("min", "max") if type_.kind == "float" else ()


def identity(operator: Operator, type_: Scalar) -> Lit:
    if type_.kind == "float":
        return Lit(type_, math.nan)
    if type_ == BOOL:
        return Lit(type_, operator == "bit_and")
    ones = -1 if type_.kind == "signed" else type_.greatest
    return Lit(type_, {"mul": 1, "min": type_.greatest, "max": type_.least, "bit_and": ones}.get(operator, 0))


def others(values: Sequence[Argument | Parameter]) -> list[Argument | Parameter]:
    """The arguments or parameters that are not the tree."""
    return [value for value in values if not isinstance(value, Root | Place)]


@dataclass(frozen=True, slots=True)
class _Trail:
    """One way through a block, so far.

    `operands` are the accumulator and the children's results, each a variable for each component, and
    `sums` has the definition of every variable that depends on them.
    """

    covered: tuple[int, ...]
    calls: tuple[Call, ...]
    operands: tuple[tuple[Var, ...], ...]
    sums: Mapping[Var, Expr | None]

    def independent(self, variables: Sequence[Var]) -> bool:
        return self.sums.keys().isdisjoint(variables)


@dataclass(frozen=True, slots=True)
class Proof:
    """`operators` gathers the operator of each component of the result."""

    types: frozenset[Variant]
    operators: dict[int, Operator]

    def check(
        self, member: Procedure, constructor: Constructor, block: Block, totals: tuple[Var, ...]
    ) -> None:
        if not member.results:
            # Another thread may be writing the fields of any other node.
            parts = (
                p
                for i in traverse.items(block)
                for e in traverse.expressions(i)
                for p in traverse.subexpressions(e)
            )
            require(not any(isinstance(part, plan.Load) and part.place.path for part in parts))
        due = [n for n, child in enumerate(children(constructor)) if reached(child) & self.types]
        if member.results == (BOOL,):
            self.any_all(member, due, block)
        else:
            self.follow(
                member, due, block, _Trail((), (), (totals,) if totals else (), dict.fromkeys(totals))
            )

    def any_all(self, member: Procedure, due: list[int], block: Block) -> None:
        """A sweep reaches nodes that the recursion would skip, so all that it does there must be cheap."""
        for item in traverse.items(block):
            require(not isinstance(item, plan.Compare | plan.Worklist | plan.CallExternal))
            if isinstance(item, Call) and traverse.places(item):
                _visited(member, item)
        answer = self.operators[0] == "bit_or"
        require(all(decides(Place(member.roots[0], (child,)), answer, block) for child in due))

    def follow(self, member: Procedure, due: list[int], block: Block, trail: _Trail) -> None:
        for item in (*block.steps, block.end):
            match item:
                case plan.Let(variable, value) if not trail.independent(traverse.variables(value)):
                    trail = replace(trail, sums={**trail.sums, variable: value})
                case Call(results=results) if traverse.places(item):
                    covered = (*trail.covered, _visited(member, item))
                    sums = {**trail.sums, **dict.fromkeys(results)}
                    trail = _Trail(covered, (*trail.calls, item), (*trail.operands, results), sums)
                case plan.Return(values):
                    require(all(trail.covered.count(child) == 1 for child in due))
                    for n, value in enumerate(values):
                        require(self.combined(value, n, trail) == Counter(each[n] for each in trail.operands))
                case plan.If(subject) | plan.Switch(subject):
                    require(trail.independent(traverse.variables(subject)))
                    for inner in traverse.blocks(item):
                        covered = trail.covered + _blank(item, inner, trail)
                        self.follow(member, due, inner, replace(trail, covered=covered))
                case plan.Rearrange():
                    require(item.keeps_shape and all(node.unchanged or not node.path for node in item.nodes))
                case _:
                    require(trail.independent(traverse.used(item)))
                    for part in traverse.within(item):
                        require(not isinstance(part, plan.Compare | plan.Worklist))
                        require(not any(map(traverse.places, traverse.calls(part))))

    def combined(self, value: Expr, component: int, trail: _Trail) -> Counter[Var]:
        """The operands that a value combines, with each other and with things that do not depend on them."""

        def parts(inner: Expr) -> Counter[Var]:
            return self.combined(inner, component, trail)

        def uses(operator: Operator) -> None:
            require(operator in operators_of(value.type))
            require(self.operators.setdefault(component, operator) == operator)

        if trail.independent(traverse.variables(value)):
            return Counter()
        match value:
            case Var():
                return parts(definition) if (definition := trail.sums[value]) else Counter([value])
            case plan.Select(condition, then, otherwise):
                both = parts(then)
                require(trail.independent(traverse.variables(condition)) and both == parts(otherwise))
                return both
            case plan.Op("sub", _, (left, right)) if trail.independent(traverse.variables(right)):
                uses("add")
                return parts(left)
            case plan.Op(operator, _, (left, right)) if operator in OPERATORS:
                uses(operator)
                found = parts(left) + parts(right)
                require(max(found.values()) == 1)
                return found
        raise NotASweep


def _visited(member: Procedure, call: Call) -> int:
    """The child that a recursive call is on. The other arguments must be as they were."""
    place = traverse.places(call)[0]
    require(place.root is member.roots[0] and len(place.path) == 1)
    require(others(call.arguments) == others(member.parameters))
    return place.path[0]


def _blank(test: plan.If | plan.Switch, taken: Block, trail: _Trail) -> tuple[int, ...]:
    """The child, if any, that is blank on this branch and is not visited: there is nothing in it to miss."""
    if not (isinstance(test, plan.Switch) and isinstance(test.subject, plan.Tag)):
        return ()
    place = test.subject.place
    is_blank = any(branch.block is taken and branch.values == (0,) for branch in test.branches)
    visited = any(place in traverse.places(call) for call in (*trail.calls, *traverse.all_calls(taken)))
    return place.path if is_blank and len(place.path) == 1 and not visited else ()
