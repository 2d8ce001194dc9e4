"""Recursions down one path: the choice of a child becomes arithmetic.

Which way a search goes is a coin toss for the branch predictor. So jumps that differ only in the child
they take are merged into one that computes the child, and the memory further down is asked for early.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rew.deps.effects import Model, descends
from rew.deps.optimise.branchless import Flattening, eager
from rew.lang.types import BOOL, U64, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import is_small, negate, reads_memory, select, subexpressions
from rew.paths.plan.ir import Argument, Block, Call, Child, Expr, Let, Place, Procedure, Step
from rew.paths.plan.regions import holder
from rew.paths.trees import inline_at

MOST_PREFETCHED_PLANES = 3


def _speculable(block: Block) -> bool:
    """But for the nodes that it unshares."""
    return all(
        isinstance(step, plan.ClauseStart | plan.Unshare)
        or (isinstance(step, Let) and not reads_memory(step.value))
        for step in block.steps
    )


def _unshared(block: Block) -> list[Step]:
    return [step for step in block.steps if isinstance(step, plan.Unshare)]


def _sides(end: plan.End) -> Iterator[tuple[Expr, Block, plan.TailCall, Block]]:
    """Each way to see an `if` as: on this condition jump at once, else do the other block."""
    if isinstance(end, plan.If):
        for condition, one, other in (
            (end.condition, end.then, end.otherwise),
            (negate(end.condition), end.otherwise, end.then),
        ):
            if isinstance(one.end, plan.TailCall) and _speculable(one):
                yield condition, one, one.end, other


def merged(block: Block) -> Block:
    """The block, with the jumps that its `if` chooses between made into one."""
    for condition, one, jump, other in _sides(block.end):
        if not _speculable(other):
            continue
        steps = (*(step for step in one.steps if not isinstance(step, plan.Unshare)), *other.steps)
        alike = _unshared(one) == _unshared(other)
        if alike and isinstance(other.end, plan.TailCall) and (either := _either(condition, jump, other.end)):
            return Block(block.steps + steps, either)
        for further, second, next_jump, rest in _sides(other.end):
            cheap = is_small(further) and not reads_memory(further)
            alike = _unshared(one) == _unshared(second) and not _unshared(other)
            if cheap and alike and (either := _either(condition, jump, next_jump)):
                choice = plan.If(
                    plan.Op("bit_or", BOOL, (condition, further)), Block(second.steps, either), rest
                )
                return merged(Block(block.steps + steps, choice))
    return block


def _child(argument: Argument) -> Child | None:
    if isinstance(argument, Place) and argument.path and not inline_at(argument.path):
        return Child(Place(argument.root, argument.path[:-1]), plan.Lit(U64, argument.path[-1]))
    return argument if isinstance(argument, Child) else None


def _either(condition: Expr, one: plan.TailCall, other: plan.TailCall) -> plan.TailCall | None:
    call, saved = one.call, one.saved
    if (call.version, call.built, saved is None) != (
        other.call.version,
        other.call.built,
        other.saved is None,
    ):
        return None
    arguments: list[Argument] = []
    for left, right in zip(call.arguments, other.call.arguments, strict=True):
        first, second = _child(left), _child(right)
        if left == right:
            arguments.append(left)
        elif first and second and first.parent == second.parent:
            arguments.append(Child(first.parent, select(condition, first.index, second.index)))
        elif isinstance(left, Expr) and isinstance(right, Expr):
            arguments.append(select(condition, left, right))
        else:
            return None
    if not any(isinstance(argument, Child) for argument in arguments):
        return None
    if saved and other.saved:
        saved = tuple(select(condition, *both) for both in zip(saved, other.saved, strict=True))
    either = plan.TailCall(replace(call, arguments=tuple(arguments)), saved)
    return either if all(map(is_small, traverse.expressions(either))) else None


def choose_eagerly(model: Model) -> Model:
    """The test that picks a child gets no branch either, where one would spare only arithmetic."""

    def chosen(procedure: Procedure) -> Block:
        items = list(traverse.items(procedure.body))
        if not (choosing := _needed(_picks(procedure), items)):
            return procedure.body

        def flattened(step: Step) -> Iterator[Step]:
            if isinstance(step, plan.ValueBlock) and not choosing.keys().isdisjoint(step.variables):
                yield traverse.with_blocks(step, _yielding_eagerly)
            elif isinstance(step, Let) and step.variable in choosing:
                yield traverse.with_expressions(step, eager)
            else:
                yield step

        return traverse.rewritten(procedure.body, flattened)

    return model.each(chosen)


def _yielding_eagerly(block: Block) -> Block:
    values = Flattening().ending(block.end)
    if values is None or any(map(reads_memory, values)):
        return Block(block.steps, traverse.with_blocks(block.end, _yielding_eagerly))
    return Block(block.steps, plan.Yield(tuple(map(eager, values))))


def _picks(procedure: Procedure) -> list[Expr]:
    """The indices of the children that it chooses at run time."""
    arguments = (argument for call in traverse.all_calls(procedure.body) for argument in call.arguments)
    return [argument.index for argument in arguments if isinstance(argument, Child)]


def _needed(expressions: Iterable[Expr], items: Iterable[traverse.Item]) -> dict[Expr, None]:
    """Their parts, and those of the values of their variables, the nearest first."""
    definitions: dict[Expr, Expr] = {item.variable: item.value for item in items if isinstance(item, Let)}
    pending, parts = list(expressions), dict[Expr, None]()
    for expression in pending:
        for part in subexpressions(expression):
            if part not in parts and part in definitions:
                pending.append(definitions[part])
            parts[part] = None
    return parts


def goes_down_one_path(procedure: Procedure, model: Model) -> bool:
    def recursive(item: traverse.Item) -> list[Call]:
        return [call for call in traverse.calls(item) if model.recursive(procedure.version, call)]

    def most_calls(block: Block) -> int:
        """On any one way through the block. A call that does not descend counts as too many."""
        total = 0
        for item in (*block.steps, block.end):
            total += sum([1 if descends(procedure, call) else 2 for call in recursive(item)])
            total += max([most_calls(inner) for inner in traverse.blocks(item)], default=0)
        return total

    of_nodes = bool(procedure.types) and isinstance(procedure.types[0], Variant)
    return bool(model.cycles[procedure.version]) and of_nodes and most_calls(procedure.body) == 1


def prefetch_descents(model: Model) -> Model:
    """A piece must not look at the subtrees that other tasks are writing."""
    return model.each(
        lambda p: _prefetching(p, model) if p.kind != "piece" and goes_down_one_path(p, model) else p.body
    )


def _prefetching(procedure: Procedure, model: Model) -> Block:
    """Asks early for the planes that steer a recursion down one path, and back up."""
    items = list(traverse.items(procedure.body))
    tests = (
        e for item in items if isinstance(item, plan.If | plan.Switch) for e in traverse.expressions(item)
    )
    parts = _needed([*tests, *_picks(procedure)], items)
    root = procedure.roots[0]
    loads = (part for part in parts if isinstance(part, plan.Load) and part.place.root is root)
    planes = tuple(dict.fromkeys(load.plane for load in loads))[:MOST_PREFETCHED_PLANES]
    calls = (item for item in items if isinstance(item, Call) and model.recursive(procedure.version, item))
    places = (argument for call in calls for argument in call.arguments if isinstance(argument, Place))
    steps_down = (place.path[0] for place in places if place.root is root and place.path)
    sides = sorted({step for step in steps_down if not inline_at((step,))})
    steps: tuple[Step, ...] = (plan.Prefetch(root, planes, tuple(sides)), *procedure.body.steps)
    return Block(steps, procedure.body.end)


def keeps_its_trees(procedure: Procedure, call: Call) -> bool:
    """Whether a procedure calls itself on the same arrays and functions, and within the same trees."""

    def stays(parameter: plan.Parameter, argument: Argument) -> bool:
        if isinstance(argument, Place) and inline_at(argument.path):
            return False
        if isinstance(argument, Place | Child):
            return holder((argument if isinstance(argument, Place) else argument.parent).root) is parameter
        return isinstance(parameter, plan.Var) or argument is parameter

    return all(map(stays, (*procedure.parameters, *procedure.built), (*call.arguments, *call.built)))
