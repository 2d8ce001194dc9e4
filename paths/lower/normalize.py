"""`normalize` as chores on an explicit stack, so that the depth of a term costs no C stack.

One chore tries the clauses at a node. The others, one for each type, visit a subterm that may be in
any state: they leave chores for its children and then for its root. After a hit only the new parts of
the result get chores, because the subterms that a pattern binds are normal already.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rew.lang.flatten import children, reached
from rew.lang.types import Constructor, Variant
from rew.paths.lower.heap import Heap
from rew.paths.lower.values import Shape, Tree
from rew.paths.match import automaton as matching
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Block, Place, Root

Chore = tuple[Place, int]


@dataclass(frozen=True, slots=True)
class Chores:
    """Chore n visits a `types[n]`, the first being the type that is normalized; the last one tries."""

    cursor: Root
    types: tuple[Variant, ...]
    rewritable: frozenset[Constructor]

    @staticmethod
    def of(cursor: Root, subject: Variant, start: matching.State) -> Chores:
        inside = reached(subject)
        holders = (
            v for v in cursor.store.variants if v in inside and v is not subject and subject in reached(v)
        )
        rewritable = set(subject.constructors)
        if isinstance(start, matching.Test):
            cases = dict(start.cases)
            rewritable = {c for c in rewritable if not isinstance(cases.get(c, start.default), matching.Miss)}
        return Chores(cursor, (subject, *holders), frozenset(rewritable))

    def visit(self, place: Place, type_: Variant) -> list[Chore]:
        return [(place, self.types.index(type_))] if type_ in self.types else []

    def attempt(self, place: Place, constructor: Constructor) -> list[Chore]:
        return [(place, len(self.types))] if constructor in self.rewritable else []

    def visiting(self, type_: Variant) -> Block:
        here = Place(self.cursor)
        alike: dict[tuple[Chore, ...], list[Constructor]] = {}
        for constructor in type_.constructors:
            below = (self.visit(here.below(n), child) for n, child in enumerate(children(constructor)))
            chores = *(chore for part in below for chore in part), *self.attempt(here, constructor)
            alike.setdefault(chores, []).append(constructor)
        tags = self.cursor.store.tags
        *branches, last = (
            plan.Branch(tuple(tags[c] for c in group), tuple(c.name for c in group), in_order(chores))
            for chores, group in alike.items()
        )
        return Block((), plan.Switch(plan.Tag(here), tuple(branches), last.block)) if branches else last.block

    def after_hit(self, frame: Heap, result: Tree, normal: Sequence[Place], before: Heap) -> Block:
        """The chores for a result. `normal` are the places of `before` that hold normal terms."""

        def chores(tree: Tree, place: Place, type_: Variant) -> Iterator[Chore]:
            if any(before.holds(old, tree) for old in normal):
                return
            if not isinstance(shape := frame.tree(tree), Shape):
                yield from self.visit(place, type_)
                return
            for n, (child, kind) in enumerate(zip(shape.children, children(shape.constructor), strict=True)):
                yield from chores(child, place.below(n), kind)
            yield from self.attempt(place, shape.constructor)

        return in_order(list(chores(result, Place(self.cursor), self.types[0])))


def in_order(chores: Sequence[Chore]) -> Block:
    if not chores:
        return Block((), plan.Yield(()))
    return Block(tuple(plan.Push(*chore) for chore in reversed(chores[1:])), plan.NextItem(*chores[0]))
