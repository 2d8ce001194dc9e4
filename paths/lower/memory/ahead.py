"""Makes nodes ahead of their time, where they will stay, so that a call needs no copy.

On `counted` there is no need: a link moves for nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang.source import Span
from rew.lang.types import Product
from rew.paths.lower.memory.arrange import arrange
from rew.paths.lower.memory.heap import Heap
from rew.paths.lower.memory.values import Opaque, Shape, Tree, field_types, type_of, undefined
from rew.paths.plan.ir import Place
from rew.paths.trees import inline_at


def make_node(heap: Heap, array: Place, kept: Sequence[Opaque], span: Span) -> bool:
    """Makes the node that an array is to lie in, unless something that is `kept` would have to move. Its
    fields are zero until the procedure knows them."""
    inline, node = inline_at(array.path), Place(array.root, array.path[:-1])
    if not inline or not inline.row or array.root.store.counted or heap.admits(array, inline.type):
        return False
    constructor = inline.constructor
    if not (is_free(heap, node, kept) and heap.admits(node, constructor.variant)):
        return False
    arrange(heap, {node: Shape(constructor, undefined(Product(field_types(constructor))))}, kept, span)
    return True


def make_tree(heap: Heap, tree: Tree, place: Place, kept: Sequence[Opaque], span: Span) -> None:
    """Puts a constructed tree where it is going, to be read there. A small one is as well read in a copy."""
    if heap.locate(tree) or heap.extent(tree) or place.root.store.counted:
        return
    parts = heap.opaques(tree)
    others = [opaque for opaque in kept if opaque not in parts]
    if is_free(heap, place, others) and heap.admits(place, type_of(tree)):
        arrange(heap, {place: tree}, others, span)


def is_free(heap: Heap, place: Place, kept: Sequence[Opaque]) -> bool:
    taken = any(root.within.overlaps(place) for root in heap.taken if root.within)
    return place.root in heap.writable and not taken and all(heap.clear_of(tree, [place]) for tree in kept)
