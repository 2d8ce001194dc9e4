"""Moves the clause bodies of a very large procedure into functions of their own.

A C compiler's time grows faster than the length of a function, and a thousand rules make a long one. What
stays behind only tests and calls.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import groupby

from rew.deps.effects import Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Parameter, Place, Plans, Procedure, Root, Step, Version

MOST_REARRANGES = 64

_Straight = plan.Let | plan.Check | plan.Rearrange | plan.Count | plan.Push


def outline_clauses(model: Model) -> Model:
    pieces: list[Procedure] = []

    def outlined(procedure: Procedure) -> Block:
        items = list(traverse.items(procedure.body))
        rearranges = sum(isinstance(item, plan.Rearrange) for item in items)
        if rearranges <= MOST_REARRANGES or any(isinstance(item, plan.Sweep) for item in items):
            return procedure.body
        return _Outlining(procedure.version.routine, pieces).block(procedure.body)

    rest, own = model.each(outlined), {piece.version: piece for piece in pieces}
    return Model(
        Plans({**rest.procedures, **own}, model.plans.entries),
        {**model.cycles, **dict.fromkeys(own, ())},
        {**model.summaries, **{piece.version: model.of_block(piece.body) for piece in pieces}},
    )


@dataclass(slots=True)
class _Outlining:
    """It works backwards, and `live` has what later steps use. Equal runs of steps share one piece."""

    routine: str
    pieces: list[Procedure]
    calls: dict[tuple[Step, ...], Call] = field(default_factory=dict)
    live: set[Parameter] = field(default_factory=set)

    def block(self, block: Block) -> Block:
        end, steps = self.passed(block.end), list[Step]()
        for straight, backwards in groupby(reversed(block.steps), lambda step: isinstance(step, _Straight)):
            run = tuple(backwards)[::-1]
            call = self.call(run) if straight else None
            steps += [self.passed(step) for step in ([call] if call else reversed(run))]
        return Block(tuple(reversed(steps)), end)

    def passed(self, item: traverse.AnyItem) -> traverse.AnyItem:
        self.live.difference_update(traverse.defined(item))
        self.live.update(traverse.mentioned(item))
        return traverse.with_blocks(item, self.block)

    def call(self, run: tuple[Step, ...]) -> Call | None:
        if not any(isinstance(step, plan.Rearrange) for step in run):
            return None
        if any(variable in self.live for step in run for variable in traverse.defined(step)):
            return None
        if run not in self.calls:
            body = Block(run, plan.Return(()))
            parameters = tuple(traverse.free(body, {}))
            roots = [parameter for parameter in parameters if isinstance(parameter, Root)]
            if any(root.lenders for root in roots):
                return None
            trees = tuple((root.store, root.kind != "borrowed") for root in roots)
            name = f"{self.routine} (clause {len(self.pieces) + 1})"
            version = Version(name, trees, tuple(n for n, (_, owned) in enumerate(trees) if owned))
            self.pieces.append(Procedure(version, parameters, (), (), (), body, "piece"))
            self.calls[run] = Call(
                version, tuple(Place(p) if isinstance(p, Root) else p for p in parameters), (), ()
            )
        return self.calls[run]
