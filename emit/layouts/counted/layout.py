"""A place is a link, a node is a record, and a copy is a count."""

from __future__ import annotations

from collections.abc import Sequence

import cgen

from rew.emit.c.declarations import branch, statements
from rew.emit.functions.scope import Code
from rew.emit.layouts.counted.links import Links
from rew.emit.layouts.counted.rearrange import Rearranging
from rew.emit.layouts.layout import Layout, Passing
from rew.lang.flatten import children
from rew.lang.types import PTR, Variant
from rew.paths.plan.ir import Address, Borrow, Child, Open, Place, Rearrange, Root, Tag, Unshare
from rew.paths.stores import CACHE_LINE, WORD, ArrayPlane, Plane

LARGEST_INLINED_COPY = 12  # words


class Counted(Layout):
    __slots__ = ()

    @property
    def links(self) -> Links:
        return Links(self.scope)

    def find(self, place: Place) -> Code:
        return self.links.find(place)

    def tag(self, tag: Tag) -> str:
        node, words = self.links.node(tag.place), tag.place.root.store.words
        all_nodes = tag.variant and all(map(words, tag.variant.constructors))
        return f"{node}->tag" if all_nodes else f"rew_tag({node})"

    def has_tag(self, tag: Tag, value: int) -> str | None:
        """The link says it, unless it must tell two kinds of node apart."""
        node, store = self.links.node(tag.place), tag.place.root.store
        if not value:
            return f"!{node}"
        if not tag.variant:
            return None
        nodes = [store.tags[c] for c in tag.variant.constructors if store.words(c)]
        if value not in nodes:
            return f"{node} == REW_LEAF({value})"
        return f"rew_is_node({node})" if nodes == [value] else None

    def field(self, place: Place, plane: Plane) -> str:
        return f"{self.scope.unit.records.member(plane)}({self.links.node(place)})"

    def cell_address(self, place: Place, plane: ArrayPlane) -> str:
        return f"((char *){self.links.node(place)} + {plane.offset})"

    def row(self, first: Place) -> tuple[str, ...]:
        return (f"REW_WORDS({self.links.node(Place(first.root, first.path[:-1]))}) + {1 + first.path[-1]}",)

    def position(self, place: Place) -> str:
        return f"(uintptr_t){self.links.address(place)}"

    def argument(self, place: Place | Child, passing: Passing) -> tuple[str, ...]:
        if isinstance(place, Child):
            link = f"REW_CHILD({self.links.node(place.parent)}, {self.printed(place.index)})"
            return (link if passing == "read" else f"&{link}",)
        if passing == "read":
            return (self.links.node(place) if place.path else self.links.link(place),)
        return (self.links.address(place) if passing == "written" else self.links.taken(place),)

    def handle(self, root: Root) -> str:
        return self.scope.unit.records.view(root.store)

    def operands(self, place: Place, variant: Variant) -> str:
        number = self.scope.unit.schema.types[variant]
        return f"{self.handle(place.root)}, rew_addressed({self.links.address(place)}, {number})"

    def address(self, address: Address) -> str:
        """The link is all of it."""
        return f"(void *){self.links.node(address.place)}" if address.type == PTR else "0"

    def view(self, step: Borrow) -> tuple[str, ...]:
        return (f"(rew_link)({self.printed(step.tree)})",)

    def span(self, root: Root) -> str:
        return f"rew_guess_nodes({self.links.node(Place(root))})"

    def open(self, step: Open) -> Code:
        return [cgen.Assign(self.scope.declare(step.root)[0], "NULL"), *self.held(step.root)]

    def open_row(self, step: Open, places: int) -> tuple[tuple[str, ...], Code]:
        name = self.scope.fresh(f"{step.root.name}_links")
        closing = self.scope.opened(step.root, f"rew_drop_links(cx->cache, {name}, {places})", once=False)
        return (name,), [cgen.Assign(f"rew_word {name}[{places}]", "{{NULL}}"), *closing]

    def held(self, root: Root) -> Code:
        """From here on a fault closes a scratch tree, which does no harm if it is closed already."""
        return self.scope.opened(root, self.dropping(Place(root)), once=False)

    def unshare(self, step: Unshare) -> Code:
        found, store, constructor = self.find(step.place), step.place.root.store, step.constructor
        node, link = self.links.node(step.place), self.links.address(step.place)
        call = f"rew_unshare_any(cx->cache, cx->origin, {link})"
        if constructor and store.words(constructor) <= LARGEST_INLINED_COPY:
            call = f"rew_unshare(cx, {link}, {len(children(constructor))}, {store.size_class(constructor)})"
        copying = [self.scope.attempt(call), cgen.Assign(node, self.links.link(step.place))]
        return [*found, branch(f"!rew_is_own({node})", copying)]

    def rearrange(self, rearrange: Rearrange) -> Code:
        return Rearranging(self, self.links, rearrange).code()

    def drop(self, place: Place) -> Code:
        return statements(self.dropping(place))

    def dropping(self, place: Place) -> str:
        return f"rew_drop(cx->cache, {self.links.taken(place)})"

    def prefetch(self, place: Place, planes: Sequence[Plane]) -> Code:
        """A node whose size does not divide a cache line may end in the next."""
        store, node = place.root.store, self.links.node(place)
        sizes = [WORD * store.words(c) for c, own in store.planes.items() if not set(own).isdisjoint(planes)]
        last = max((size // WORD - 1 for size in sizes if CACHE_LINE % size), default=0)
        ending = [f"rew_prefetch(REW_WORDS({node}), {last})"] if last else []
        return statements(f"REW_PREFETCH({node})", *ending)

    def fetch(self, place: Place, lines: int) -> Code:
        return statements(f"rew_fetch_lines({self.links.node(place)}, {lines})")

    def prefetch_below(self, root: Root, planes: Sequence[Plane], sides: Sequence[int]) -> Code:
        """The links come with the fields that choose among them, so a search has no time to gain."""
        if root.kind == "borrowed" or len(sides) < 2:
            return []
        return statements(f"rew_prefetch_children({self.links.node(Place(root))}, {sides[0]}, {sides[-1]})")
