"""What the header's accessors and the runtime's tables need from a layout.

Both serve any place of a tree, and not those of a plan, so they have no `Layout` to ask.
"""

from __future__ import annotations

from dataclasses import dataclass

from rew.emit.c.names import c_type
from rew.lang.types import BOOL, U8
from rew.paths.stores import Plane, Store


@dataclass(frozen=True, slots=True)
class Addresses:
    """`tree` is the C for a `rew_tree *`. `links` and `first_child` are those of a `rew_store`."""

    store: Store
    table: str  # the runtime's `rew_layout`
    links: int
    first_child: int

    def slot(self, tree: str, position: str) -> str:
        return f"REW_PLANE({tree}, uint32_t, {self.links})[{position}]" if self.links else position

    def tag(self, tree: str, slot: str) -> str:
        """Of a slot that need not exist."""
        return f"{slot} < ({tree})->slots ? REW_PLANE({tree}, {c_type(self.store.tag_type)}, 0)[{slot}] : 0"

    def field(self, tree: str, position: str, plane: Plane) -> str:
        element = c_type(U8 if plane.type == BOOL else plane.type)
        return f"REW_PLANE({tree}, {element}, {plane.offset})[{self.slot(tree, position)}]"

    def child(self, tree: str, position: str, index: int) -> str:
        """A position."""
        return f"(rew_pos){self.store.arity} * {self.slot(tree, position)} + {self.first_child + index}"


def addresses(store: Store) -> Addresses:
    match store.layout:
        case "bfs":
            return Addresses(store, "rew_bfs_layout", links=0, first_child=1)
        case "linked":
            return Addresses(store, "rew_linked_layout", links=store.tag_type.bits // 8, first_child=0)
