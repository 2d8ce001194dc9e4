"""A rearrangement as memory has it, where an inline array is no child of its node but a part of it.

Such an array's row of children goes with the other subtrees, so on `bfs` it is scheduled with them. Its
record is carried from node to node. What comes from elsewhere is filled in afterwards.
"""

from __future__ import annotations

from dataclasses import replace

from rew.lang.flatten import links
from rew.lang.records import record
from rew.lang.types import Array
from rew.paths.homes import ArrayStore
from rew.paths.lower.memory.heap import Heap
from rew.paths.moves import Move
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Place
from rew.paths.stores import Path
from rew.paths.trees import Inline, children, inline_at


def is_filled(step: plan.Rearrange, arrival: plan.Copy | plan.Take) -> bool:
    """Whether it is an array that comes element by element, and not as a link."""
    stores = step.root.store, arrival.source.root.store
    return bool(inline_at(arrival.destination)) or any(isinstance(store, ArrayStore) for store in stores)


def physical_steps(heap: Heap, step: plan.Rearrange) -> list[plan.Step]:
    root, filled = step.root, [arrival for arrival in step.arrivals if is_filled(step, arrival)]
    fills = [_fill(heap, Place(root, arrival.destination), arrival) for arrival in filled]
    if isinstance(root.store, ArrayStore):
        emptied = step.dropped and root.store.trees
        return [*([plan.Empty(heap.elements(Place(root), root.store.type))] if emptied else []), *fills]
    # No record may be left unset while a later step can fail.
    plain = [fill for fill in fills if not links(fill.array.type)]
    known = {*step.stays, *(move.destination for move in step.moves)}
    known.update(fill.array.place.path for fill in plain if isinstance(fill.array, plan.Whole))
    made = (node for node in step.nodes if node.constructor and (node.retagged or node.origin != node.path))
    unset = [
        plan.Fill(plan.Whole(Place(root, path), inline.type), None)
        for node in made
        for inline in (children(node.constructor) if node.constructor else ())
        if isinstance(inline, Inline)
        and (path := (*node.path, inline)) not in known
        and record(inline.type).size
    ]
    rest = physical(step)
    changes = not rest.keeps_shape or any(node.fields for node in rest.nodes)
    return [*[rest] * changes, *unset, *plain, *(fill for fill in fills if fill not in plain)]


def physical(step: plan.Rearrange) -> plan.Rearrange:
    """Without the arrays that are filled in."""
    going = [*(Move(path, path) for path in step.stays), *step.moves]
    pairs = [pair for move in going for pair in zip(_row(move.source), _row(move.destination), strict=True)]
    origins = {node.path: node.origin if step.root.store.pooled else node.path for node in step.nodes}
    carried = (
        move
        for move in going
        if (inline := inline_at(move.destination)) and record(inline.type).size
        if (origins[move.destination[:-1]], inline) != (move.source[:-1], move.source[-1])
    )
    return replace(
        step,
        stays=tuple(source for source, destination in pairs if source == destination),
        moves=tuple(
            sorted(Move(source, destination) for source, destination in pairs if source != destination)
        ),
        dropped=tuple(sorted(path for whole in step.dropped for path in _row(whole))),
        copies=tuple(copy for copy in step.copies if not is_filled(step, copy)),
        takes=tuple(take for take in step.takes if not is_filled(step, take)),
        carried=tuple(carried),
        before=_labelled(step.before),
        after=_labelled(step.after),
    )


def _labelled(labels: tuple[plan.Labelled, ...]) -> tuple[plan.Labelled, ...]:
    def spread(whole: plan.Labelled) -> list[plan.Labelled]:
        row = enumerate(_row(whole.path))
        return [plan.Labelled(path, f"{whole.label}[{n}]", True) for n, path in row]

    listed = (each for whole in labels for each in (spread(whole) if inline_at(whole.path) else [whole]))
    return tuple(sorted(listed, key=lambda each: each.path))


def _row(path: Path) -> list[Path]:
    return [(*path[:-1], child) for child in inline.row] if (inline := inline_at(path)) else [path]


def _fill(heap: Heap, place: Place, arrival: plan.Copy | plan.Take) -> plan.Fill:
    type_ = arrival.variant
    assert isinstance(type_, Array)
    source = arrival.settled if isinstance(arrival, plan.Copy) else arrival.source
    moves = isinstance(arrival, plan.Take) and bool(links(type_))
    return plan.Fill(heap.elements(place, type_), heap.elements(source, type_), moves=moves)
