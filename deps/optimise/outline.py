"""Moves the clause bodies of a very large procedure into functions of their own.

A C compiler's time grows faster than the length of a function, and a thousand rules make a long one. What
stays behind only tests and calls.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import groupby

from rew.deps.effects import Model
from rew.lang.types import Scalar
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Lit, Parameter, Place, Plans, Procedure, Root, Step, Var, Version
from rew.paths.plan.uses import free, mentioned

MOST_REARRANGES = 64

_Straight = plan.Let | plan.Check | plan.Rearrange | plan.Unshare | plan.Count | plan.Push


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
    """It works backwards, and `live` has what later steps use. Runs alike but for tags share a piece."""

    routine: str
    pieces: list[Procedure]
    shared: dict[tuple[Step, ...], Procedure] = field(default_factory=dict)
    variables: dict[tuple[int, Scalar], Var] = field(default_factory=dict)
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
        self.live.update(mentioned(item))
        return traverse.with_blocks(item, self.block)

    def call(self, run: tuple[Step, ...]) -> Call | None:
        if not any(isinstance(step, plan.Rearrange) for step in run):
            return None
        if any(variable in self.live for step in run for variable in traverse.defined(step)):
            return None
        lent = {place.root for view in self.live if isinstance(view, Root) for place in view.lenders}
        if lent and not lent.isdisjoint(free(Block(run, plan.Return(())), {})):
            return None  # A piece owns even the trees that it only copies from.
        tags: dict[Parameter, Lit] = {}
        run = tuple(self.untagged(step, tags) if isinstance(step, plan.Rearrange) else step for step in run)
        if run not in self.shared:
            body = Block(run, plan.Return(()))
            parameters = tuple(free(body, {}))
            roots = [parameter for parameter in parameters if isinstance(parameter, Root)]
            if any(root.lenders or root.within for root in roots):
                return None
            trees = tuple((root.store, root.kind != "borrowed") for root in roots)
            name = f"{self.routine} (clause {len(self.pieces) + 1})"
            version = Version(name, trees, tuple(n for n, (_, owned) in enumerate(trees) if owned))
            self.shared[run] = Procedure(version, parameters, (), (), (), body, None, "piece")
            self.pieces.append(self.shared[run])
        piece = self.shared[run]
        arguments = tuple(Place(p) if isinstance(p, Root) else tags.get(p, p) for p in piece.parameters)
        return Call(piece.version, arguments, (), ())

    def untagged(self, rearrange: plan.Rearrange, tags: dict[Parameter, Lit]) -> plan.Rearrange:
        """With a variable for each constructor that has no planes. `tags` gains their values."""
        store, nodes = rearrange.root.store, []
        for node in rearrange.nodes:
            if node.constructor and not store.cells[node.constructor] and not store.counted:
                tag = None
                if node.retagged or (node.origin != node.path and not store.pooled):
                    tag = self.variables.setdefault((len(tags), store.tag_type), Var("tag", store.tag_type))
                    tags[tag] = Lit(store.tag_type, store.tags[node.constructor])
                node = replace(node, constructor=None, tag=tag)
            nodes.append(node)
        return replace(rearrange, nodes=tuple(nodes))
