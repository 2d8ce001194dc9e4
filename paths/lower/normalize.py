"""`normalize` as a loop over a worklist, so that the depth of a term costs no C stack.

One kind of work item tries the clauses at a node. The others, one for each type, visit a subterm that may be
in any state: they leave items for its children and then for its root. After a hit only the new parts of the
result get items, because the subterms that a pattern binds are normal already.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import TypeAlias

from rew.lang.flatten import TreeType, is_inline, reached, within
from rew.lang.program import Variable
from rew.lang.types import Array, Constructor, Variant
from rew.paths.core import ir as core
from rew.paths.lower.blocks import Lowering
from rew.paths.lower.memory.heap import Heap
from rew.paths.lower.memory.sharing import unshare_above
from rew.paths.lower.memory.values import Shape, Tree, trees_of
from rew.paths.match import automaton
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import array_places
from rew.paths.plan.ir import Block, Place, Root
from rew.paths.trees import children, is_vector, tree_type

# A place and the kind of its item, or an array with items in its elements.
WorkItem: TypeAlias = plan.Push | plan.PushElements


def normalize(lowering: Lowering, heap: Heap) -> Block:
    routine, (root,) = lowering.signature.routine, lowering.results.ends
    case, target = routine.body.end, routine.target
    assert isinstance(case, core.Case) and target and isinstance(target.type, Variant)
    cursor, (subject,) = Root("subterm", root.store, "owned"), trees_of(heap.values[target])
    heap.vacate(Place(root))
    heap.fill(Place(cursor), subject)
    heap.writable, heap.context.types[cursor] = (cursor,), target.type
    lowering = replace(lowering, results=replace(lowering.results, ends=(cursor,)))

    decision = lowering.decision(heap, target, plan.Yield(()))
    start = decision.start(heap, case.arms)
    kinds, result = _Kinds.of(cursor, target.type, start), Variable("", target.type)
    for hit, arm in decision.lower(heap, start):
        hit.steps.append(plan.Count())
        hit.committed = True
        for way in lowering.block(hit, arm.body, result):
            lowering.results.settle(way, way.values[result], arm.span or routine.span)
            normal = _normal(way, subject)
            items = list(kinds.new(way, trees_of(way.values[result])[0], Place(cursor), target.type, normal))
            unshare_above(way, map(_place, items))
            rest = _in_order(items)
            way.steps += rest.steps
            way.end = rest.end
    blocks = *map(kinds.visiting, kinds.types), heap.block()
    return Block((), plan.Worklist(root, cursor, blocks, remembers=root.store.counted))


def _normal(heap: Heap, subject: Tree) -> set[Tree]:
    """What lies below the subject, and the elements and arrays that have only been made of that."""
    found = set(list(heap.subtrees(subject))[1:])
    for tree, operands in heap.context.made_of.items():
        if all(heap.tree(operand) in found for operand in operands):
            found.update(heap.subtrees(tree))
    return found


@dataclass(frozen=True, slots=True)
class _Kinds:
    """Kind n visits a `types[n]`, the first being the type that is normalized. The last kind tries."""

    cursor: Root
    types: tuple[TreeType, ...]
    rewritable: frozenset[Constructor]

    @staticmethod
    def of(cursor: Root, subject: Variant, start: automaton.State) -> _Kinds:
        inside = reached(subject)
        variants = [variant for variant in cursor.store.variants if variant in inside]
        fields = within(*(f.type for variant in variants for c in variant.constructors for f in c.fields))
        vectors = dict.fromkeys(
            tree_type(type_) for type_ in fields if isinstance(type_, Array) and is_vector(type_)
        )
        holders = (each for each in (*variants, *vectors) if each is not subject and subject in reached(each))
        rewritable = set(subject.constructors)
        if isinstance(start, automaton.Test):
            cases = dict(start.cases)
            rewritable = {
                c for c in rewritable if not isinstance(cases.get(c, start.default), automaton.Miss)
            }
        return _Kinds(cursor, (subject, *holders), frozenset(rewritable))

    def visit(self, place: Place, type_: TreeType) -> list[WorkItem]:
        if is_inline(type_):
            return (
                [plan.PushElements(plan.Whole(place, type_), self.types)]
                if self.types[0] in reached(type_)
                else []
            )
        return [plan.Push(place, self.types.index(type_))] if type_ in self.types else []

    def attempt(self, place: Place, constructor: Constructor) -> list[WorkItem]:
        return [plan.Push(place, len(self.types))] if constructor in self.rewritable else []

    def visiting(self, type_: TreeType) -> Block:
        here, store = Place(self.cursor), self.cursor.store
        if isinstance(type_, Array):
            whole = plan.Whole(here, type_)
            return Block((plan.Own(whole), plan.PushElements(whole, self.types)), plan.Yield(()))
        alike: dict[tuple[WorkItem, ...], list[Constructor]] = {}
        for constructor in type_.constructors:
            below = (self.visit(here.below(n), child) for n, child in children(constructor).items())
            items = *(item for part in below for item in part), *self.attempt(here, constructor)
            alike.setdefault(items, []).append(constructor)

        def branch(items: Sequence[WorkItem], group: Sequence[Constructor]) -> plan.Branch:
            block = _in_order(items)
            if store.counted and any(_place(item).path for item in items):
                block = Block((plan.Unshare(here, None), *block.steps), block.end)
            return plan.Branch(tuple(store.tags[c] for c in group), tuple(c.name for c in group), block)

        *branches, last = map(branch, alike.keys(), alike.values())
        switch = plan.Switch(plan.Tag(here, type_), tuple(branches), last.block)
        return Block((), switch) if branches else last.block

    def new(
        self, heap: Heap, tree: Tree, place: Place, type_: TreeType, normal: Set[Tree]
    ) -> Iterator[WorkItem]:
        """The items for a result, children first."""
        if (tree := heap.tree(tree)) in normal:
            return
        if not isinstance(tree, Shape):
            yield from self.visit(place, type_)
            return
        for child, (n, kind) in zip(tree.children, children(tree.constructor).items(), strict=True):
            yield from self.new(heap, child, place.below(n), kind, normal)
        yield from self.attempt(place, tree.constructor)


def _in_order(items: Sequence[WorkItem]) -> Block:
    if not items or isinstance(first := items[0], plan.PushElements):
        return Block(tuple(reversed(items)), plan.Yield(()))
    return Block(tuple(reversed(items[1:])), plan.NextItem(first.place, first.kind))


def _place(item: WorkItem) -> Place:
    return item.place if isinstance(item, plan.Push) else array_places(item.array)[0]
