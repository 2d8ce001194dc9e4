"""The breadth-first layout: slot p has the children A·p+1 … A·p+A, and a move costs what it moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cgen

from rew.emit.c.declarations import declare
from rew.emit.c.names import c_type
from rew.emit.functions.scope import Code
from rew.emit.layouts.planar import Planar
from rew.paths.plan.ir import Open, Place, Rearrange, Root, Tag
from rew.paths.stores import CACHE_LINE, Plane, Store

# How many nodes of a layer a descent asks for ahead of time.
PREFETCHED_NODES = 16


def _number(value: int) -> str:
    """A place too deep for 64 bits is never reached: making room for it fails first."""
    return str(value) if value < 2**31 else f"UINT64_C({value % 2**64})"


class BreadthFirst(Planar):
    __slots__ = ()

    @staticmethod
    def slots_for(store: Store, layers: int, nodes: int) -> int:
        return sum(int(store.arity**layer) for layer in range(layers))

    def position(self, place: Place) -> str:
        arity, top, offset = place.root.store.arity, self.scope.bound[place.root][1], 0
        for index in place.path:
            offset = arity * offset + 1 + index
        scale = arity ** len(place.path)
        scaled = top if scale == 1 else f"{_number(scale)} * {top}"
        return f"{scaled} + {_number(offset)}" if offset else scaled

    def slot(self, place: Place) -> str:
        return self.position(place)

    def find(self, place: Place) -> Code:
        return []

    def tag(self, tag: Tag) -> str:
        return f"rew_slot_tag({self.scope.store(tag.place.root)}, {self.operands(tag.place)})"

    def is_blank(self, place: Place) -> str:
        return f"!{self.tag(Tag(place))}"

    def span(self, root: Root) -> str:
        return f"{self.scope.tree(root)}->slots / ({self.scope.bound[root][1]} + 1)"

    def is_far(self, root: Root) -> str:
        return f"{self.position(Place(root))} > REW_NEAR_SLOTS"

    def sweep(self, root: Root) -> str:
        return "rew_bfs_sweep"

    def drop(self, place: Place) -> Code:
        return [cgen.Statement(f"rew_bfs_drop({self.scope.store(place.root)}, {self.operands(place)})")]

    def open_row(self, step: Open, places: int) -> tuple[tuple[str, ...], Code]:
        code, tree = self.open(step), self.handle(step.root)
        return (tree, "(rew_pos)1"), [
            *code,
            self.scope.attempt(f"rew_bfs_open_row({self.scope.store(step.root)}, {tree})"),
        ]

    def prefetch_below(self, root: Root, planes: Sequence[Plane], sides: Sequence[int]) -> Code:
        """The descendants of a node at one depth are neighbours, so a line or two holds them all."""
        arity = root.store.arity
        if not 1 < arity <= PREFETCHED_NODES:
            return []
        depth = max(d for d in range(1, PREFETCHED_NODES) if arity**d <= PREFETCHED_NODES)
        first = self.position(Place(root, (0,) * depth))
        sizes = [root.store.tag_type.bits // 8, *(plane.type.bits // 8 for plane in planes)]
        return [
            cgen.Statement(f"rew_prefetch({array}, {first}{f' + {skipped}' if skipped else ''})")
            for array, size in zip(self.steering(root, planes), sizes, strict=True)
            for skipped in range(0, arity**depth, CACHE_LINE // size)
        ]

    def move(self, rearrange: Rearrange) -> Code:
        scope, root = self.scope, rearrange.root
        top, store = Place(root), scope.store(root)
        code: Code = []
        deepest = max((len(node.path) for node in rearrange.nodes), default=-1)
        if deepest > max(map(len, rearrange.old_nodes), default=-1):
            code.append(scope.attempt(f"rew_bfs_room({store}, {self.operands(top)}, {deepest})"))
        for arrival in rearrange.arrivals:
            operands = f"{self.operands(top)}, {len(arrival.destination)}, {self.source(arrival)}"
            code.append(scope.attempt(f"rew_bfs_room_for({store}, {operands})"))

        writes: Code = []
        for node in rearrange.nodes:
            slot, displaced = self.slot(top.below(*node.path)), node.origin != node.path
            writes += self.write(root, node, slot, displaced or node.retagged)
            if node.origin is None or node.constructor is None or not displaced:
                continue
            stored = dict(node.fields)
            for plane in root.store.planes[node.constructor]:
                if plane not in stored:
                    name, array = scope.fresh(plane.name), scope.plane(root, plane)
                    old = f"{array}[{self.slot(top.below(*node.origin))}]"
                    code.append(cgen.Assign(declare(c_type(plane.type), name), old))
                    writes.append(cgen.Assign(f"{array}[{slot}]", name))

        moves = rearrange.parallel_move
        if moves.moves:
            code.append(scope.attempt(f"{scope.unit.kernels[root.store, moves][0]}({self.operands(top)})"))
        else:
            code += (line for path in moves.dropped for line in self.drop(top.below(*path)))
            code += (
                cgen.Assign(f"{scope.tags(root)}[{self.slot(top.below(*p))}]", "0") for p in moves.cleared
            )
        code += writes
        settled = tuple(replace(copy, source=copy.settled) for copy in rearrange.copies)
        for arrival in replace(rearrange, copies=settled).arrivals:
            operands = f"{self.operands(top.below(*arrival.destination))}, {self.source(arrival)}"
            code.append(cgen.Statement(f"rew_bfs_copy({store}, {operands})"))
        return code + [
            line for take in rearrange.takes for line in self.of(take.source.root).drop(take.source)
        ]
