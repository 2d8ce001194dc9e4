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
from rew.paths.plan.ir import Block, Call, Handle, Place, Procedure, Root, Step, Var, Version

MOST_REARRANGES = 64


def outlined(model: Model) -> tuple[Model, set[Version]]:
    """The model with the pieces added, and their versions."""
    procedures, summaries, pieces = dict(model.procedures), dict(model.summaries), set[Version]()

    def apart(routine: str, steps: Sequence[Step], later: set[Var]) -> Sequence[Step]:
        defined = {variable for step in steps for variable in traverse.defined(step)}
        if defined & later or not any(isinstance(step, plan.Rearrange) for step in steps):
            return steps
        body = Block(tuple(steps), plan.Return(()))
        parameters = [parameter for parameter in _mentioned(steps) if parameter not in defined]
        trees = tuple((root.store, root.kind != "borrowed") for root in parameters if isinstance(root, Root))
        version = Version(
            f"{routine} (clause {len(pieces) + 1})", trees, tuple(n for n, t in enumerate(trees) if t[1])
        )
        procedures[version] = Procedure(version, tuple(parameters), (), (), (), body)
        summaries[version] = model.of_block(body)
        pieces.add(version)
        return [Call(version, tuple(Place(p) if isinstance(p, Root) else p for p in parameters), (), ())]

    def visit(routine: str, block: Block) -> Block:
        end = traverse.with_blocks(block.end, lambda inner: visit(routine, inner))
        runs = [(straight, list(run)) for straight, run in groupby(block.steps, _is_straight)]
        steps: list[Step] = []
        for straight, run in reversed(runs):
            if straight and any(isinstance(step, plan.Rearrange) for step in run):
                run = list(apart(routine, run, {v for item in (*steps, end) for v in traverse.used(item)}))
            steps[:0] = run
        return Block(tuple(steps), end)

    for version, procedure in model.procedures.items():
        items = list(traverse.items(procedure.body))
        rearranges = sum(isinstance(item, plan.Rearrange) for item in items)
        if rearranges > MOST_REARRANGES and not any(isinstance(item, plan.Sweep) for item in items):
            procedures[version] = replace(procedure, body=visit(version.routine, procedure.body))
    return Model(procedures, {**model.cycles, **dict.fromkeys(pieces, ())}, summaries), pieces


def _is_straight(step: Step) -> bool:
    return isinstance(step, plan.Let | plan.Check | plan.Rearrange)


def _mentioned(steps: Sequence[Step]) -> list[plan.Parameter]:
    found: list[Var | Root | Handle] = []
    for step in steps:
        if isinstance(step, plan.Rearrange):
            found += step.root, *(arrival.source.root for arrival in step.arrivals)
        for part in (
            part for expression in traverse.expressions(step) for part in traverse.subexpressions(expression)
        ):
            match part:
                case Var():
                    found.append(part)
                case plan.Tag(place) | plan.Load(place) | plan.Address(place):
                    found.append(place.root)
                case plan.Length(array) | plan.Element(array):
                    found.append(array)
    return list(dict.fromkeys(found))
