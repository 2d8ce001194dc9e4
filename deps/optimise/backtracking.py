"""Searches that may come back for another child, as in a k-d tree: the children are fetched at once.

Such a search visits nodes in no order that the processor could foresee, and waits for each line of a large
node in turn. A whole traversal needs no help, since it follows the order of memory.
"""

from __future__ import annotations

from rew.deps.effects import Model
from rew.lang.types import Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Place, Procedure
from rew.paths.stores import CACHE_LINE, WORD

MOST_FETCHED_LINES = 24  # of all children together; more would only queue


def fetch_children(model: Model) -> Model:
    return model.each(lambda p: _fetching(p, model) if _searches_counted_nodes(p, model) else p.body)


def _searches_counted_nodes(procedure: Procedure, model: Model) -> bool:
    if not (model.cycles[procedure.version] and procedure.types and isinstance(procedure.types[0], Variant)):
        return False
    return procedure.roots[0].kind == "borrowed" and procedure.roots[0].store.counted


def _fetching(procedure: Procedure, model: Model) -> Block:
    root, variant, end = procedure.roots[0], procedure.types[0], procedure.body.end
    assert isinstance(variant, Variant)
    lines = -(-WORD * max(map(root.store.words, variant.constructors)) // CACHE_LINE)

    def children(calls: list[Call]) -> list[Place]:
        own = (each for call in calls if call.version == procedure.version for each in call.arguments)
        return [each for each in own if isinstance(each, Place) and each.root is root and len(each.path) == 1]

    def visits(block: Block) -> tuple[int, int]:
        """The fewest and the most, on any way through the block."""
        fewest = most = 0
        for item in (*block.steps, block.end):
            own, ways = len(children(list(traverse.calls(item)))), [*map(visits, traverse.blocks(item))]
            fewest += own + min((low for low, _ in ways), default=0)
            most += own + max((high for _, high in ways), default=0)
        return fewest, most

    def case(block: Block) -> Block:
        fewest, most = visits(block)
        if most < 2 or fewest == most:
            return block
        places = sorted(set(children(list(traverse.all_calls(block)))), key=lambda place: place.path)
        each = min(lines, MOST_FETCHED_LINES // len(places))
        return Block((*(plan.Fetch(place, each) for place in places if each), *block.steps), block.end)

    on_tag = (
        isinstance(end, plan.Switch)
        and isinstance(end.subject, plan.Tag)
        and end.subject.place == Place(root)
    )
    if lines < 2 or not on_tag:
        return procedure.body
    return Block(procedure.body.steps, traverse.with_blocks(end, case))
