"""Asks early for counted nodes that span several cache lines.

A search visits nodes in no order that the processor could foresee, and would wait for each line in turn.
"""

from __future__ import annotations

from collections.abc import Iterator

from rew.deps.effects import Model
from rew.lang.flatten import links
from rew.lang.types import I64, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Place, Procedure, Step
from rew.paths.scoped import Scoped
from rew.paths.stores import WORD, Store, cache_lines

MOST_FETCHED_LINES = 24  # of all children together; more would only queue
WIDE = range(3, 17)  # lines of a node. A search reads too few of a wider one.


def fetch_children(model: Model) -> Model:
    """For a search that may come back for another child, as in a k-d tree. A whole traversal needs no help,
    since it follows the order of memory."""
    return model.each(lambda p: _fetching(p, model) if _searches_counted_nodes(p, model) else p.body)


def _lines(store: Store, variant: Variant) -> int:
    return cache_lines(WORD * max(map(store.words, variant.constructors)))


def _searches_counted_nodes(procedure: Procedure, model: Model) -> bool:
    if not (model.cycles[procedure.version] and procedure.types and isinstance(procedure.types[0], Variant)):
        return False
    return procedure.roots[0].kind == "borrowed" and procedure.roots[0].store.counted


def _fetching(procedure: Procedure, model: Model) -> Block:
    root, variant, end = procedure.roots[0], procedure.types[0], procedure.body.end
    assert isinstance(variant, Variant)
    lines = _lines(root.store, variant)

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


def fetch_elements(model: Model) -> Model:
    """A recursion fetches each wide node that it takes from an array, as in a B-tree. One that goes on to
    other elements afterwards fetches ahead: the next but one if it counts through them, and else the next."""
    return model.each(
        lambda p: _with_fetches(p, model) if model.cycles[p.version] and p.kind != "piece" else p.body
    )


def _with_fetches(procedure: Procedure, model: Model) -> Block:
    items = list(traverse.items(procedure.body))
    loops = any(isinstance(item, plan.TailCall) and item.saved is None for item in items)
    calls = (item for item in items if loops and isinstance(item, Call))
    in_turn = {place.root for call in calls for place in traverse.places(call)}
    fetched: Scoped[tuple[plan.Elements, plan.Expr, int], bool] = Scoped()

    def requests(step: plan.Focus) -> Iterator[Step]:
        variant, store = links(plan.array_type(step.array).element)[step.link], step.root.store
        if step.dead or not (store.counted and isinstance(variant, Variant)):
            return
        if (lines := _lines(store, variant)) not in WIDE:
            return
        is_foreseen = step.root in in_turn and step.index in procedure.parameters
        if (element := (step.array, step.index, step.link)) not in fetched and not is_foreseen:
            fetched.bind(element, True)
            yield plan.Fetch(Place(step.root), lines)
        if step.root in in_turn:
            index = plan.Op("add", I64, (step.index, plan.Lit(I64, 2 if is_foreseen else 1)))
            yield plan.FetchAhead(step.array, index, step.link, lines)

    def visit(block: Block) -> Block:
        with fetched:
            steps: list[Step] = []
            for step in block.steps:
                steps += (
                    traverse.with_blocks(step, visit),
                    *(requests(step) if isinstance(step, plan.Focus) else ()),
                )
            return Block(tuple(steps), traverse.with_blocks(block.end, visit))

    return visit(procedure.body) if any(isinstance(item, plan.Focus) for item in items) else procedure.body
