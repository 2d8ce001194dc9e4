"""Turns tail calls into jumps, and the choice of a child into arithmetic.

Which way a search goes is a coin toss for the branch predictor. So jumps that differ only in the child
they take are merged into one that computes the child, and the memory further down is asked for early.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rew.deps.effects import Model, descends
from rew.lang.types import BOOL, U64
from rew.paths.cycles import cycles
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Argument, Block, Call, Child, Expr, Let, Place, Procedure, Step, Version

MOST_PREFETCHED_PLANES = 3


def _tail_call(block: Block) -> Call | None:
    last = next((step for step in reversed(block.steps) if not isinstance(step, plan.ClauseStart)), None)
    return last if isinstance(last, Call) and block.end == plan.Return(last.results) else None


def _tail_calls(block: Block) -> Iterator[Call]:
    if call := _tail_call(block):
        yield call
    elif not isinstance(block.end, plan.Sweep):
        for inner in traverse.blocks(block.end):
            yield from _tail_calls(inner)


def looped(procedures: Mapping[Version, Procedure]) -> dict[Version, Procedure]:
    loops = cycles({key: [call.version for call in _tail_calls(p.body)] for key, p in procedures.items()})

    def visit(block: Block, loop: tuple[Version, ...]) -> Block:
        if (call := _tail_call(block)) and call.version in loop:
            return Block(tuple(step for step in block.steps if step is not call), plan.TailCall(call))
        return merged(Block(block.steps, traverse.with_blocks(block.end, lambda inner: visit(inner, loop))))

    return {
        key: replace(p, body=visit(p.body, loops[key])) if loops[key] else p for key, p in procedures.items()
    }


def _speculable(block: Block) -> bool:
    return all(
        isinstance(step, plan.ClauseStart)
        or (isinstance(step, Let) and not traverse.reads_memory(step.value))
        for step in block.steps
    )


def _sides(end: plan.End) -> Iterator[tuple[Expr, Block, plan.TailCall, Block]]:
    """Each way to see an `if` as: on this condition jump at once, else do the other block."""
    if isinstance(end, plan.If):
        for condition, one, other in (
            (end.condition, end.then, end.otherwise),
            (traverse.negate(end.condition), end.otherwise, end.then),
        ):
            if isinstance(one.end, plan.TailCall) and _speculable(one):
                yield condition, one, one.end, other


def merged(block: Block) -> Block:
    """The block, with the jumps that its `if` chooses between made into one."""
    for condition, one, jump, other in _sides(block.end):
        if not _speculable(other):
            continue
        # Sinking may have put one definition into both branches.
        steps = tuple(dict.fromkeys(one.steps + other.steps))
        if isinstance(other.end, plan.TailCall) and (either := _either(condition, jump, other.end)):
            return Block(block.steps + steps, either)
        for further, second, next_jump, rest in _sides(other.end):
            if not traverse.reads_memory(further) and (either := _either(condition, jump, next_jump)):
                choice = plan.If(
                    plan.Op("bit_or", BOOL, (condition, further)), Block(second.steps, either), rest
                )
                return merged(Block(block.steps + steps, choice))
    return block


def _child(argument: Argument) -> Child | None:
    if isinstance(argument, Place) and argument.path:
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
            arguments.append(Child(first.parent, traverse.select(condition, first.index, second.index)))
        elif isinstance(left, Expr) and isinstance(right, Expr):
            arguments.append(traverse.select(condition, left, right))
        else:
            return None
    if not any(isinstance(argument, Child) for argument in arguments):
        return None
    if saved and other.saved:
        saved = tuple(traverse.select(condition, *both) for both in zip(saved, other.saved, strict=True))
    return plan.TailCall(replace(call, arguments=tuple(arguments)), saved)


def _most_calls(block: Block, cycle: tuple[Version, ...]) -> int:
    """The most recursive calls on any one way through the block."""
    return sum(
        sum(call.version in cycle for call in traverse.calls(item))
        + max((_most_calls(inner, cycle) for inner in traverse.blocks(item)), default=0)
        for item in (*block.steps, block.end)
    )


def goes_down_one_path(procedure: Procedure, model: Model) -> bool:
    cycle = model.cycles[procedure.version]
    recursive = [call for call in traverse.all_calls(procedure.body) if call.version in cycle]
    return _most_calls(procedure.body, cycle) == 1 and all(descends(procedure, call) for call in recursive)


def prefetching(procedure: Procedure, model: Model) -> Block:
    """Asks early for the planes that steer a recursion down one path, and back up."""
    if not goes_down_one_path(procedure, model):
        return procedure.body
    items = list(traverse.items(procedure.body))
    definitions: dict[Expr, Expr] = {item.variable: item.value for item in items if isinstance(item, Let)}
    steering = [
        e for item in items if isinstance(item, plan.If | plan.Switch) for e in traverse.expressions(item)
    ]
    steering += (
        a.index for call in traverse.all_calls(procedure.body) for a in call.arguments if isinstance(a, Child)
    )
    parts: dict[Expr, None] = {}
    for expression in steering:
        for part in traverse.subexpressions(expression):
            if part not in parts and part in definitions:
                steering.append(definitions[part])
            parts[part] = None
    root = procedure.roots[0]
    loads = (part for part in parts if isinstance(part, plan.Load) and part.place.root is root)
    planes = tuple(dict.fromkeys(load.plane for load in loads))[:MOST_PREFETCHED_PLANES]
    steps: tuple[Step, ...] = (plan.Prefetch(root, planes), *procedure.body.steps)
    return Block(steps, procedure.body.end)


def keeps_its_trees(procedure: Procedure, call: Call) -> bool:
    """Whether a procedure calls itself on the same arrays and functions, and within the same trees."""

    def stays(parameter: plan.Parameter, argument: Argument) -> bool:
        if isinstance(argument, Place | Child):
            return (argument if isinstance(argument, Place) else argument.parent).root is parameter
        return isinstance(parameter, plan.Var) or argument is parameter

    return all(map(stays, (*procedure.parameters, *procedure.built), (*call.arguments, *call.built)))


def _interleavable(procedure: Procedure, model: Model) -> bool:
    """Whether it is a read-only loop down its own trees, so that many of them can take turns."""
    summary = model.summaries[procedure.version]
    simple = (
        plan.ClauseStart
        | Let
        | plan.Check
        | plan.Prefetch
        | plan.ValueBlock
        | plan.Yield
        | plan.Return
        | plan.Fail
    )
    control = traverse.Choice | plan.TailCall

    return (
        model.cycles[procedure.version] == (procedure.version,)
        and not summary.may_diverge
        and all(root.kind == "borrowed" for root in procedure.roots)
        and all(isinstance(item, simple | control) for item in traverse.items(procedure.body))
        and all(keeps_its_trees(procedure, call) for call in traverse.all_calls(procedure.body))
    )


def opening_of(model: Model, entry: Procedure) -> tuple[tuple[Step, ...], Call] | None:
    """How the entry starts a descent that can be interleaved: by being one, or by computing its arguments."""
    if any(root.kind == "owned" for root in entry.roots):
        return None
    if _interleavable(entry, model):
        arguments = tuple(plan.Place(p) if isinstance(p, plan.Root) else p for p in entry.parameters)
        return (), Call(entry.version, arguments, (), ())
    *steps, last = entry.body.steps or [None]
    if not (isinstance(last, Call) and entry.body.end == plan.Return(last.results)):
        return None
    straight = all(isinstance(step, plan.ClauseStart | plan.Let) for step in steps)
    descent = _interleavable(model.procedures[last.version], model)
    return (entry.body.steps[:-1], last) if straight and descent else None
