"""Finds the arrays of which each round of a loop touches one element, and later rounds only later ones.

A round and the rest of its loop are then independent, as two calls on the children of a node are.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from rew.deps.effects import Effects
from rew.lang.types import I64, Array
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Call, Expr, Lit, Op, Place, Procedure, Root, Step, Var
from rew.paths.plan.regions import Region, subtrees

_THIS, _LATER = 0, 1


@dataclass(frozen=True, slots=True)
class Rounds:
    """`passed` has for each of the loop's calls of itself the arrays in which it moves on. The elements of
    those that are `filled` are dead until their round comes."""

    passed: dict[Call, frozenset[Root]]
    filled: frozenset[Root]

    def apart(self, step: Step, effects: Effects) -> Effects:
        """With the elements as two subtrees of their array: this round's, and the later ones."""
        onward = isinstance(step, Call) and step in self.passed
        if not onward and any(
            item in self.passed for item in traverse.within(step) if isinstance(item, Call)
        ):
            return effects
        arrays = (
            self.passed[step]
            if isinstance(step, Call) and onward
            else frozenset().union(*self.passed.values())
        )

        def narrowed(regions: Collection[Region]) -> frozenset[Region]:
            part = _LATER if onward else _THIS
            return frozenset(
                Region(Place(r.place.root, (part,)), True) if r.place.root in arrays else r for r in regions
            )

        return replace(effects, reads=narrowed(effects.reads), writes=narrowed(effects.writes))

    @property
    def built(self) -> frozenset[Region]:
        return subtrees(*map(Place, self.filled))


def rounds(procedure: Procedure) -> Rounds:
    items = list(traverse.items(procedure.body))
    again = [item for item in items if isinstance(item, Call) and item.version == procedure.version]
    values: dict[Expr, Expr] = {item.variable: item.value for item in items if isinstance(item, plan.Let)}
    given = {call: dict(zip(procedure.parameters, call.arguments, strict=True)) for call in again}
    passed, filled = {call: frozenset[Root]() for call in again}, set[Root]()

    def advances(call: Call, counter: Var) -> bool:
        argument = given[call][counter]
        return (values.get(argument, argument) if isinstance(argument, Var) else argument) == Op(
            "add", I64, (counter, Lit(I64, 1))
        )

    for root, type_ in zip(procedure.roots, procedure.types, strict=False):
        if not (again and root.kind == "owned" and isinstance(type_, Array)):
            continue
        others = [item for item in items if not (isinstance(item, Call) and item in given)]
        indices = {index for item in others for index in _indices(item, root)}
        indices.update(index for call in again for index in _read(call, root))
        counter = indices.pop() if len(indices) == 1 else None
        if not isinstance(counter, Var) or counter not in procedure.parameters:
            continue
        only_passed = all(
            given[call][root] == Place(root)
            and [place.root for place in traverse.places(call)].count(root) == 1
            for call in again
        )
        if only_passed and all(given[call][counter] is counter or advances(call, counter) for call in again):
            passed |= {call: passed[call] | {root} for call in again if advances(call, counter)}
            foci = (
                item for item in items if isinstance(item, plan.Focus) and item.root.within == Place(root)
            )
            filled.update([root] if all(focus.dead for focus in foci) else [])
    return Rounds(passed, frozenset(filled))


def _indices(item: traverse.Item, root: Root) -> Iterator[Expr | None]:
    """Of the elements that it touches, with None for any."""
    yield from _read(item, root)
    bare = traverse.with_expressions(item, lambda value: Var("", value.type))
    if isinstance(bare, plan.Focus | plan.Put) and _is_whole(bare.array, root):
        assert isinstance(item, plan.Focus | plan.Put)
        yield item.index
    elif root in traverse.mentioned(bare):
        yield None


def _read(item: traverse.Item, root: Root) -> Iterator[Expr | None]:
    for part in traverse.parts(item):
        if isinstance(part, plan.Element) and _is_whole(part.array, root):
            yield part.index
        elif not (isinstance(part, plan.Length) and _is_whole(part.array, root)):
            places = traverse.array_places(part.array) if isinstance(part, traverse.OfArray) else []
            places += [part.place] if isinstance(part, traverse.Read) else []
            yield from [None] * any(place.root is root for place in places)


def _is_whole(array: plan.Elements, root: Root) -> bool:
    return isinstance(array, plan.Whole) and array.place == Place(root)
