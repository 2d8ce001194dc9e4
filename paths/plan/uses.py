"""The variables, roots and handles that a piece of a plan defines and uses."""

from __future__ import annotations

from collections import Counter

from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import (
    OfArray,
    Read,
    array_places,
    outermost,
    variables,
)
from rew.paths.plan.ir import Block, Var
from rew.paths.plan.traverse import Item, arrays, blocks, calls, defined, expressions, parts, places, within


def used(item: Item) -> list[Var]:
    """The variables that the item reads, in its blocks too."""
    return [v for inner in within(item) for expression in expressions(inner) for v in variables(expression)]


def introduced(step: Item) -> tuple[plan.Parameter, ...]:
    """The variables and roots that a step defines for the rest of its block."""
    return (step.root,) if isinstance(step, plan.Open | plan.Borrow | plan.Focus) else defined(step)


def scopes(item: Item) -> list[tuple[Block, tuple[plan.Parameter, ...]]]:
    """The item's blocks, each with what the item defines for it."""
    match item:
        case plan.Worklist(_, cursor, inner):
            return [(block, (cursor,)) for block in inner]
        case plan.LinearRecursion(down, up, saved, results):
            return [(down, ()), (up, saved + results)]
        case plan.Sweep(cases=cases, captured=captured):
            return [(case.block, case.parameters + captured) for case in cases]
        case _:
            return [(block, ()) for block in blocks(item)]


def own_places(item: Item) -> list[plan.Place]:
    """The places that the item names, in its expressions too. A rearrange names its root."""
    own = parts(item)
    found = [part.place for part in own if isinstance(part, Read)]
    found += array_places(*(part.array for part in own if isinstance(part, OfArray)), *arrays(item))
    match item:
        case plan.Compare(left, right):
            found += left, right
        case plan.Rearrange(root):
            found += plan.Place(root), *(arrival.source for arrival in item.arrivals)
            found += (copy.settled for copy in item.copies)
        case plan.Open(_, plan.Root() as root) | plan.Close(root) | plan.Prefetch(root):
            found.append(plan.Place(root))
        case plan.Worklist(root) | plan.Sweep(root):
            found.append(plan.Place(root))
        case plan.Push(place) | plan.NextItem(place) | plan.Unshare(place) | plan.Fetch(place):
            found.append(place)
        case _:
            found += (place for call in calls(item) for place in places(call))
    return found


def mentioned(item: Item) -> list[plan.Parameter]:
    """The variables, roots and handles that the item itself uses, once for each use."""
    if isinstance(item, plan.Schedule):
        return [*item.given, *item.built]
    found: list[plan.Parameter] = [place.root for place in own_places(item)]
    read = arrays(item)
    for part in parts(item):
        if isinstance(part, Var):
            found.append(part)
        elif isinstance(part, OfArray):
            read.append(part.array)
    found += (whole for whole in map(outermost, read) if isinstance(whole, plan.Handle))
    given = (
        [item.callee]
        if isinstance(item, plan.CallExternal)
        else [a for c in calls(item) for a in c.arguments]
    )
    return found + [argument for argument in given if isinstance(argument, plan.Handle)]


def free(block: Block, known: dict[Block, Counter[plan.Parameter]]) -> Counter[plan.Parameter]:
    """How often the block uses each name that it does not define. `known` keeps the answers."""
    if block not in known:
        uses = known[block] = Counter()
        for item in (block.end, *reversed(block.steps)):
            for name in introduced(item):
                uses.pop(name, None)
            uses.update(mentioned(item))
            for inner, given in scopes(item):
                uses.update({name: n for name, n in free(inner, known).items() if name not in given})
    return known[block]
