"""A recursion down one path that has work left on the way back, as two loops.

The way down is a descent like any other, which also notes at each step what the way back will need. The
way back stops at once when it is certain that each level above would only pass the same results on.
"""

from __future__ import annotations

from dataclasses import dataclass

from rew.deps.effects import Model
from rew.deps.optimise.descents import goes_down_one_path, keeps_its_trees, merged
from rew.lang.types import U32
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Expr, Lit, Procedure, Var


@dataclass(frozen=True, slots=True)
class LinearRecursion:
    """`down` has an `TailCall` with the values of `saved` for each call that is not a tail call. `up` is what
    follows such a call, given `saved` and the callee's `results`; it does nothing if they are `settled`."""

    down: Block
    up: Block
    saved: tuple[Var, ...]
    results: tuple[Var, ...]
    settled: Expr


def linear_recursion(procedure: Procedure, model: Model) -> LinearRecursion | None:
    own = procedure.version
    if model.cycles[own] != (own,) or not goes_down_one_path(procedure, model):
        return None
    items = list(traverse.items(procedure.body))
    recursive = [call for call in traverse.all_calls(procedure.body) if call.version == own]
    if any(isinstance(item, plan.Open | plan.Borrow | plan.Worklist) for item in items):
        return None
    results = tuple(Var("below", scalar) for scalar in procedure.results)
    rests = _continuations(procedure.body, procedure, results)
    pending = sum(isinstance(item, Call) and item.version == own for item in items)
    if not rests or len(rests) != pending or not all(keeps_its_trees(procedure, call) for call in recursive):
        return None
    if not all(map(_is_closed, rests.values())):
        return None

    parameters = enumerate(procedure.parameters)
    steady = {p for n, p in parameters if all(call.arguments[n] is p for call in recursive)}
    needs = {
        block: [v for v in _free(rest) if v not in steady and v not in results]
        for block, rest in rests.items()
    }
    carried = list(dict.fromkeys(variable for needed in needs.values() for variable in needed))
    site, order = Var("site", U32), list(rests)
    several = len(rests) > 1

    def down(block: Block) -> Block:
        if block not in rests:
            return merged(Block(block.steps, traverse.with_blocks(block.end, down)))
        position, call = _recursive_call(block, procedure) or (0, recursive[0])
        values = (variable if variable in needs[block] else Lit(variable.type, 0) for variable in carried)
        return Block(
            block.steps[:position], plan.TailCall(call, (*values, *[Lit(U32, order.index(block))] * several))
        )

    *others, up = rests.values()
    if several:
        branches = (plan.Branch((n,), (), rest) for n, rest in enumerate(others))
        up = Block((), plan.Switch(site, tuple(branches), up))
    idle = {_idle_when(rest, results) for rest in rests.values()}
    settled = idle.pop() if len(idle) == 1 else plan.FALSE
    return LinearRecursion(down(procedure.body), up, (*carried, *[site] * several), results, settled)


def _recursive_call(block: Block, procedure: Procedure) -> tuple[int, Call] | None:
    found = (
        (n, s) for n, s in enumerate(block.steps) if isinstance(s, Call) and s.version == procedure.version
    )
    return next(found, None)


def _continuations(block: Block, procedure: Procedure, results: tuple[Var, ...]) -> dict[Block, Block]:
    """For each block that makes a recursive call, what it does afterwards."""
    if found := _recursive_call(block, procedure):
        position, call = found
        names: dict[Expr, Expr] = dict(zip(call.results, results, strict=True))
        return {block: traverse.substituted(Block(block.steps[position + 1 :], block.end), names)}
    inner = (_continuations(each, procedure, results) for each in traverse.blocks(block.end))
    return {key: rest for part in inner for key, rest in part.items()}


def _is_closed(block: Block) -> bool:
    """Whether it jumps only within itself. What follows a call in a guard goes on to other clauses."""
    items = list(traverse.items(block))
    labels = {label for item in items if isinstance(item, plan.JoinPoints) for label, _ in item.others}
    return all(item.label in labels for item in items if isinstance(item, plan.Jump))


def _free(block: Block) -> list[Var]:
    """A value that sinking has left to each branch is defined in the block, and so never saved."""

    def visit(block: Block, outer: frozenset[Var]) -> list[Var]:
        found, bound = [], set(outer)
        for item in (*block.steps, block.end):
            found += [
                v
                for expression in traverse.expressions(item)
                for v in traverse.variables(expression)
                if v not in bound
            ]
            found += [v for inner in traverse.blocks(item) for v in visit(inner, frozenset(bound))]
            bound.update(traverse.defined(item))
        return found

    return list(dict.fromkeys(visit(block, frozenset())))


def _idle_when(rest: Block, results: tuple[Var, ...]) -> Expr:
    """A condition on the callee's results under which all that is left is to return them."""

    def passes_on(block: Block, known: dict[Expr, Expr]) -> bool:
        if not isinstance(block.end, plan.Return) or not all(
            isinstance(s, plan.ClauseStart) for s in block.steps
        ):
            return False
        return all(
            value in (result, known.get(result))
            for value, result in zip(block.end.values, results, strict=True)
        )

    if all(isinstance(step, plan.ClauseStart) for step in rest.steps) and isinstance(
        test := rest.end, plan.If
    ):
        flag = test.condition if test.condition in results else traverse.negate(test.condition)
        for condition, side in (
            (test.condition, test.then),
            (traverse.negate(test.condition), test.otherwise),
        ):
            if flag in results and passes_on(side, {flag: plan.TRUE if condition == flag else plan.FALSE}):
                return condition
    return plan.FALSE
