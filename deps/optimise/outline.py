"""Moves the clause bodies of a very large procedure into functions of their own.

A C compiler's time grows faster than the length of a function, and a thousand rules make a long one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rew.deps.effects import Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Handle, Place, Procedure, Root, Signature, Step, Var

MOST_PERMUTES = 64


def outlined(model: Model) -> tuple[Model, set[Signature]]:
    """The model with the pieces added, and their signatures."""
    procedures, summaries, pieces = dict(model.procedures), dict(model.summaries), set[Signature]()

    def apart(routine: str, steps: Sequence[Step], later: set[Var]) -> Sequence[Step]:
        defined = {variable for step in steps for variable in traverse.defined(step)}
        if defined & later or not any(isinstance(step, plan.Permute) for step in steps):
            return steps
        body = Block(tuple(steps), plan.Return(()))
        parameters = [parameter for parameter in _mentioned(steps) if parameter not in defined]
        trees = tuple((root.store, root.kind != "borrowed") for root in parameters if isinstance(root, Root))
        signature = Signature(
            f"{routine} (clause {len(pieces) + 1})", trees, tuple(n for n, t in enumerate(trees) if t[1])
        )
        procedures[signature] = Procedure(signature, tuple(parameters), (), (), (), body)
        summaries[signature] = model.of_block(body)
        pieces.add(signature)
        return [Call(signature, tuple(Place(p) if isinstance(p, Root) else p for p in parameters), (), ())]

    def visit(routine: str, block: Block) -> Block:
        end = traverse.with_blocks(block.end, lambda inner: visit(routine, inner))
        runs = [(straight, list(run)) for straight, run in groupby(block.steps, _is_straight)]
        steps: list[Step] = []
        for straight, run in reversed(runs):
            if straight and any(isinstance(step, plan.Permute) for step in run):
                run = list(apart(routine, run, {v for item in (*steps, end) for v in traverse.used(item)}))
            steps[:0] = run
        return Block(tuple(steps), end)

    for signature, procedure in model.procedures.items():
        items = list(traverse.items(procedure.body))
        permutes = sum(isinstance(item, plan.Permute) for item in items)
        if permutes > MOST_PERMUTES and not any(isinstance(item, plan.Sweep) for item in items):
            procedures[signature] = replace(procedure, body=visit(signature.routine, procedure.body))
    return Model(procedures, {**model.cycles, **dict.fromkeys(pieces, ())}, summaries), pieces


def _is_straight(step: Step) -> bool:
    return isinstance(step, plan.Let | plan.Check | plan.Permute)


def _mentioned(steps: Sequence[Step]) -> list[plan.Parameter]:
    found: list[Var | Root | Handle] = []
    for step in steps:
        if isinstance(step, plan.Permute):
            found += step.root, *(arrival.source.root for arrival in step.arrivals)
        for part in (
            part for expression in traverse.expressions(step) for part in traverse.subexpressions(expression)
        ):
            match part:
                case Var():
                    found.append(part)
                case plan.Tag(place) | plan.Load(place):
                    found.append(place.root)
                case plan.Length(array) | plan.Element(array):
                    found.append(array)
    return list(dict.fromkeys(found))
