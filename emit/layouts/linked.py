"""The linked layout: a place is a link in a pool of nodes, and a move is one write."""

from __future__ import annotations

from collections.abc import Sequence

import cgen

from rew.emit.functions.scope import Code
from rew.emit.layouts.planar import Planar
from rew.lang.types import U32
from rew.paths.plan.ir import Open, Place, Rearrange, Root, Tag, Take
from rew.paths.stores import Path, Plane, Store

PREFETCHED_CHILDREN = 4
MOST_INLINED_NODES = 16


class Linked(Planar):
    __slots__ = ()

    @staticmethod
    def slots_for(store: Store, layers: int, nodes: int) -> int:
        return nodes + 1

    def links(self, root: Root) -> str:
        return self.scope.plane(root, Plane(f"{root.store.name}_links", U32, root.store.tag_type.bits // 8))

    def link(self, root: Root, node: str, index: int) -> str:
        arity = root.store.arity
        first = node if arity == 1 else f"{arity} * (rew_pos){node}"
        return f"{first} + {index}" if index else first

    def position(self, place: Place) -> str:
        if not place.path:
            return self.scope.bound[place.root][1]
        return self.link(place.root, self.slot(Place(place.root, place.path[:-1])), place.path[-1])

    def slot(self, place: Place) -> str:
        return self.scope.slots.get(place) or self.cell(place)

    def cell(self, place: Place) -> str:
        return f"{self.links(place.root)}[{self.position(place)}]"

    def find(self, place: Place) -> Code:
        if place in self.scope.slots:
            return []
        name = self.scope.fresh("_".join(["node", *map(str, place.path)]))
        found = cgen.Assign(f"uint32_t {name}", self.cell(place))
        self.scope.slots.bind(place, name)
        return [found]

    def tag(self, tag: Tag) -> str:
        return f"{self.scope.tags(tag.place.root)}[{self.slot(tag.place)}]"

    def is_blank(self, place: Place) -> str:
        return f"!{self.slot(place)}"

    def span(self, root: Root) -> str:
        return f"{self.scope.tree(root)}->slots"

    def is_far(self, root: Root) -> str:
        return f"{self.span(root)} > REW_NEAR_SLOTS"

    def sweep(self, root: Root) -> str:
        return "rew_linked_sweep"

    def drop(self, place: Place) -> Code:
        pool = f"{self.scope.store(place.root)}, {self.scope.tree(place.root)}"
        return [
            cgen.Statement(f"rew_linked_drop({pool}, {self.slot(place)})"),
            cgen.Assign(self.cell(place), "0"),
        ]

    def prefetch_below(self, root: Root, planes: Sequence[Plane], sides: Sequence[int]) -> Code:
        """Every child is asked for while the test that chooses one is still waiting for its fields."""
        children = range(root.store.arity) if 1 < root.store.arity <= PREFETCHED_CHILDREN else ()
        return [request for index in children for request in self.requests(Place(root, (index,)), planes)]

    def requests(self, place: Place, planes: Sequence[Plane]) -> Code:
        links = cgen.Statement(f"rew_prefetch({self.links(place.root)}, {self.position(place.below(0))})")
        return [*Planar.requests(self, place, planes), links]

    def steering(self, root: Root, planes: Sequence[Plane]) -> list[str]:
        """Where there is only one kind of node, its link says all that its tag would."""
        return Planar.steering(self, root, planes)[root.store.hole == 2 :]

    def open(self, step: Open) -> Code:
        """Beside another tree, a scratch tree is a link in the same pool, so that moves stay moves."""
        if not step.beside:
            return Planar.open(self, step)
        code = self.scratch_root(step.root, self.handle(step.beside))
        closing = (
            f"rew_linked_close_scratch_root({self.scope.store(step.root)}, {self.operands(Place(step.root))})"
        )
        return code + self.scope.opened(step.root, closing)

    def scratch_root(self, root: Root, tree: str) -> Code:
        scope, name = self.scope, self.scope.fresh(root.name)
        scope.bound.bind(root, (tree, name))
        opening = scope.attempt(f"rew_linked_open_scratch_root({scope.store(root)}, {tree}, &{name})")
        return [cgen.Assign(f"rew_pos {name}", "0"), opening]

    def open_row(self, step: Open, places: int) -> tuple[tuple[str, ...], Code]:
        """A scratch root is the first link of a node, so the other links follow it."""
        code = self.open(step)
        code += [] if step.beside else self.scratch_root(step.root, self.handle(step.root))
        return self.scope.bound[step.root], code

    def move(self, rearrange: Rearrange) -> Code:
        scope, root = self.scope, rearrange.root
        pool, links = f"{scope.store(root)}, {scope.tree(root)}", self.links(root)
        old = {
            *rearrange.old_nodes,
            *rearrange.stays,
            *rearrange.dropped,
            *(move.source for move in rearrange.moves),
        }
        reads: Code = []

        def read(path: Path) -> str:
            """The node that is at a path before anything is written."""
            if path and Place(root, path) not in scope.slots:
                read(path[:-1])
            reads.extend(self.find(Place(root, path)))
            return scope.slots[Place(root, path)]

        # What each place holds afterwards: the node from an old path, or a new one by its name.
        code, after = self.arrivals(rearrange)
        held: dict[Path, Path | str] = {path: path for path in rearrange.stays}
        held |= {move.destination: move.source for move in rearrange.moves}
        held |= after
        writes: Code = []
        unborn: dict[Path, str] = {}
        for node in rearrange.nodes:
            if node.origin is None:
                held[node.path] = unborn[node.path] = scope.fresh("fresh")
            else:
                held[node.path] = node.origin
        new = "rew_linked_new" if len(unborn) <= MOST_INLINED_NODES else "rew_linked_new_apart"

        def named(path: Path) -> str:
            """A new node is taken only once it is needed, or a large term would keep the C compiler long."""
            if path in unborn:
                writes.append(cgen.Assign(f"uint32_t {unborn.pop(path)}", f"{new}({pool})"))
            content = held.get(path, "0")
            return content if isinstance(content, str) else read(content)

        def unchanged(path: Path, was: Path) -> bool:
            return held.get(path) == (was if was in old else None)

        for node in rearrange.nodes:
            if node.retagged or node.fields:
                writes.extend(self.write(root, node, named(node.path), node.retagged))
            for index in range(root.store.arity):
                child = (*node.path, index)
                if node.origin is None or not unchanged(child, (*node.origin, index)):
                    writes.append(
                        cgen.Assign(f"{links}[{self.link(root, named(node.path), index)}]", named(child))
                    )
        if not unchanged((), ()):
            writes.append(cgen.Assign(self.cell(Place(root)), named(())))
        writes += (cgen.Statement(f"rew_linked_drop({pool}, {read(path)})") for path in rearrange.dropped)
        writes += (cgen.Statement(f"rew_linked_release({pool}, {read(path)})") for path in rearrange.released)
        for take in rearrange.takes:
            if take.source.root.store is root.store:
                taken = f"rew_linked_take({pool}, {self.operands(take.source)}, {after[take.destination]})"
                reads.append(cgen.Assign(after[take.destination], taken))
            else:
                writes += self.of(take.source.root).drop(take.source)
        return code + reads + writes

    def arrivals(self, rearrange: Rearrange) -> tuple[Code, dict[Path, str]]:
        """All that can fail: copying what is duplicated or lies in another pool, and room for new nodes."""
        scope, root = self.scope, rearrange.root
        pool = f"{scope.store(root)}, {scope.tree(root)}"
        arriving = rearrange.arrivals
        copies = scope.fresh("copies") if arriving else ""
        names = {arrival.destination: f"{copies}[{n}]" for n, arrival in enumerate(arriving)}
        code: Code = [cgen.Assign(f"uint32_t {copies}[{len(names)}]", "{0}")] if arriving else []
        undo: Code = (
            [cgen.Statement(f"rew_linked_drop_all({pool}, {copies}, {len(names)})")] if arriving else []
        )
        for arrival in arriving:
            call = f"rew_linked_copy(cx, {pool}, {self.source(arrival)}, &{names[arrival.destination]})"
            if isinstance(arrival, Take) and arrival.source.root.store is root.store:
                call = (
                    f"rew_same_pool({scope.tree(root)}, {scope.tree(arrival.source.root)}) ? REW_OK : {call}"
                )
            code.append(scope.attempt(call, undo))
        if fresh := sum(node.origin is None for node in rearrange.nodes):
            code.append(scope.attempt(f"rew_linked_room({pool}, {fresh})", undo))
        return code, names
