"""Finds the recursions that rewrite every subtree of a counted tree, each once.

Any node of such a tree might have owners in two tasks, and it takes a walk to find those that do. For these
recursions the walk is no longer than the work. And one is enough, since no call is given a subtree that has
been rewritten or has gained an owner.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from rew.deps.effects import Model
from rew.lang.types import Constructor, holds_tree
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Place, Procedure, Root, Step, Version
from rew.paths.trees import children


def visits_all(model: Model, version: Version) -> bool:
    """Whether the procedures of its cycle are such a recursion."""
    return all(_Visit(model, model.procedures[member]).all() for member in model.cycles[version])


def rewritten(call: Call) -> list[Place]:
    """The counted trees that it is given to own."""
    given = zip(traverse.places(call), call.version.trees, strict=False)
    return [place for place, (store, owned) in given if owned and store.pool and store.pool.counted]


@dataclass(frozen=True, slots=True)
class _State:
    """The subtrees that are still to be visited, and those that no longer may be."""

    pending: frozenset[Place]
    spoiled: frozenset[Place] = frozenset()

    def is_spoiled(self, place: Place) -> bool:
        return any(map(place.overlaps, self.spoiled))

    def without(self, *done: Place) -> _State:
        left = (place for place in self.pending if not any(each.contains(place) for each in done))
        return replace(self, pending=frozenset(left))

    def spoiling(self, *places: Place) -> _State:
        return replace(self, spoiled=self.spoiled.union(places))

    def knowing(self, place: Place, constructor: Constructor) -> _State:
        """A node gives way to its children."""
        if place not in self.pending:
            return self
        below = (place.below(step) for step, type_ in children(constructor).items() if holds_tree(type_))
        return replace(self, pending=(self.pending - {place}).union(below))

    def rearranged(self, step: plan.Rearrange) -> _State:
        top = Place(step.root)
        moves = {top.below(*move.source): top.below(*move.destination) for move in step.moves}

        def moved(place: Place) -> Place:
            source = next((source for source in moves if source.contains(place)), None)
            return moves[source].below(*place.path[len(source.path) :]) if source else place

        rest = self.without(*(top.below(*path) for path in step.dropped))
        rest = rest.spoiling(*(arrival.source for arrival in step.arrivals))
        return replace(rest, pending=frozenset(map(moved, rest.pending))).spoiling(
            *(destination for source, destination in moves.items() if rest.is_spoiled(source)),
            *(top.below(*each.destination) for each in step.arrivals),
            *(top.below(*path) for repeat in step.repeats for path in (repeat.source, repeat.destination)),
        )


@dataclass(slots=True)
class _Visit:
    model: Model
    procedure: Procedure
    joins: dict[plan.Label, Block] = field(default_factory=dict)
    seen: set[tuple[Block, _State]] = field(default_factory=set)

    def all(self) -> bool:
        roots = (p for p in self.procedure.parameters if isinstance(p, Root) and p.kind == "owned")
        given = frozenset(Place(root) for root in roots if root.store.pool and root.store.pool.counted)
        return not self.procedure.handed and self.block(self.procedure.body, _State(given))

    def block(self, block: Block, state: _State) -> bool:
        if (block, state) in self.seen:
            return True
        self.seen.add((block, state))
        for step in block.steps:
            if not (after := self.step(step, state)):
                return False
            state = after
        match block.end:
            case plan.Return():
                return not state.pending
            case plan.Jump(label):
                return self.block(self.joins[label], state)
            case plan.JoinPoints(first, others):
                self.joins.update(others)
                return self.block(first, state)
            case plan.Switch(plan.Tag(place, variant), branches, default) if variant:
                chosen = {name: branch.block for branch in branches for name in branch.names}
                ways = ((chosen.get(c.name, default), state.knowing(place, c)) for c in variant.constructors)
                return all(self.block(*way) for way in ways)
            case plan.If() | plan.Switch() | plan.Fail():
                return all(self.block(way, state) for way in traverse.blocks(block.end))
        return False

    def step(self, step: Step, state: _State) -> _State | None:
        if isinstance(step, plan.Rearrange):
            return state.rearranged(step)
        effects = self.model.of(step)
        touched = effects.writes | effects.reads if effects.shares else effects.writes
        after = state.spoiling(*(region.place for region in touched if region.deep))
        calls = (call for item in traverse.within(step) for call in traverse.calls(item))
        if not any(self.model.recursive(self.procedure.version, call) for call in calls):
            return after
        if not isinstance(step, Call):
            return None
        given = rewritten(step)
        own = (place in step.arguments and place.root in self.procedure.parameters for place in given)
        return after.without(*given) if all(own) and not any(map(state.is_spoiled, given)) else None
