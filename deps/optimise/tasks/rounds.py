"""Finds the arrays of which each round of a loop touches one element, and later rounds only later ones.

A round and the rest of its loop are then independent, as two calls on the children of a node are.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rew.deps.effects import Effects
from rew.lang.types import I64, Array
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import Read
from rew.paths.plan.ir import Call, Expr, Lit, Op, Place, Procedure, Root, Step, Var
from rew.paths.plan.regions import Region, reads, subtrees
from rew.paths.plan.traverse import Item
from rew.paths.plan.uses import mentioned

_THIS, _LATER = 0, 1
_Load = Read | plan.Element | plan.Rank | plan.First
_Narrow = plan.Focus | plan.Put | plan.Element | plan.Length  # Each touches one element at most.


@dataclass(frozen=True, slots=True)
class Rounds:
    """`onward` has for each of the loop's calls of itself the arrays in which it moves on. The elements in
    `unbuilt` are dead until their round comes."""

    onward: dict[Call, frozenset[Root]]
    unbuilt: frozenset[Region]

    @property
    def arrays(self) -> frozenset[Root]:
        return frozenset().union(*self.onward.values())

    def apart(self, step: Step, effects: Effects) -> Effects:
        """With the elements as two subtrees of their array: this round's, and the later ones."""
        if not self.arrays:
            return effects
        again = [
            call for item in traverse.within(step) for call in traverse.calls(item) if call in self.onward
        ]
        if not again:
            return _narrowed(effects, self.arrays, _THIS)
        return _narrowed(effects, self.onward[again[0]], _LATER) if again == [step] else effects


def _narrowed(effects: Effects, arrays: frozenset[Root], part: int) -> Effects:
    def narrowed(region: Region) -> Region:
        return Region(Place(root, (part,)), True) if (root := region.place.root) in arrays else region

    read, written = (frozenset(map(narrowed, each)) for each in (effects.reads, effects.writes))
    return replace(effects, reads=read, writes=written)


def rounds(procedure: Procedure) -> Rounds:
    items = list(traverse.items(procedure.body))
    again = [item for item in items if isinstance(item, Call) and item.version == procedure.version]
    others = [item for item in items if not (isinstance(item, Call) and item.version == procedure.version)]
    values: dict[object, object] = {item.variable: item.value for item in items if isinstance(item, plan.Let)}
    onward, unbuilt = dict.fromkeys(again, frozenset[Root]()), list[Place]()

    def given(call: Call, parameter: plan.Parameter) -> object:
        argument = call.arguments[procedure.parameters.index(parameter)]
        return values.get(argument, argument)

    for root, type_ in zip(procedure.roots, procedure.types, strict=False):
        if not (again and root.kind == "owned" and isinstance(type_, Array)):
            continue
        indices = {index for item in others for index in _indices(item, root)}
        counter = indices.pop() if len(indices) == 1 else None
        if not (isinstance(counter, Var) and counter in procedure.parameters):
            continue
        next_ = Op("add", I64, (counter, Lit(I64, 1)))
        passed = (given(call, root) == Place(root) and _only_passes(call, root) for call in again)
        if all(passed) and all(given(call, counter) in (counter, next_) for call in again):
            onward |= {call: onward[call] | {root} for call in again if given(call, counter) == next_}
            foci = (item for item in others if isinstance(item, plan.Focus) and _is_whole(item.array, root))
            unbuilt += [Place(root)] * all(focus.dead for focus in foci)
    return Rounds(onward, subtrees(*unbuilt))


def _only_passes(call: Call, root: Root) -> bool:
    """Whether no other argument lies in the array, or is read from an element."""
    loads = (part for part in traverse.parts(call) if isinstance(part, _Load))
    touched = [*(region for place in traverse.places(call) for region in subtrees(place)), *reads(*loads)]
    return sum(region.place.root is root for region in touched) == 1


def _indices(item: Item, root: Root) -> Iterator[Expr | None]:
    """Of the elements that it names, with None for any."""
    named = mentioned(item).count(root)
    for part in (item, *traverse.parts(item)):
        if isinstance(part, _Narrow) and _is_whole(part.array, root):
            named -= 1
            yield from () if isinstance(part, plan.Length) else (part.index,)
    yield from [None] * named


def _is_whole(array: plan.Elements, root: Root) -> bool:
    return isinstance(array, plan.Whole) and array.place == Place(root)
