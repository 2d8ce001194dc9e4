"""What the header's accessors and the runtime's tables need from a layout.

Both serve any place of a tree, and not those of a plan, so they have no `Layout` to ask. An accessor has the
tree `t` and a `position` in it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import cgen

from rew.emit.c.declarations import statements, when
from rew.emit.c.names import c_type
from rew.lang.types import BOOL, U8, Constructor
from rew.paths.stores import Plane, Store

TREE = "&t->rew"


def links(store: Store) -> int:
    """As a `rew_store` has it."""
    return store.tag_type.bits // 8 if store.layout == "linked" else 0


def first_child(store: Store) -> int:
    """As a `rew_store` has it."""
    return int(store.layout == "bfs")


def _element(plane: Plane) -> str:
    return c_type(U8 if plane.type == BOOL else plane.type)


@dataclass(frozen=True, slots=True)
class Slots:
    store: Store

    @property
    def slot(self) -> str:
        return (
            f"REW_PLANE({TREE}, uint32_t, {links(self.store)})[position]" if links(self.store) else "position"
        )

    def tag(self) -> list[str]:
        """Statements that define `tag`, at a position that need not exist."""
        read = f"REW_PLANE({TREE}, {c_type(self.store.tag_type)}, 0)[slot]"
        return [f"uint64_t slot = {self.slot}", f"int tag = slot < ({TREE})->slots ? {read} : 0"]

    def child(self, index: int) -> str:
        """A position."""
        return f"(rew_pos){self.store.arity} * {self.slot} + {first_child(self.store) + index}"

    def reading(self) -> list[str]:
        """The statements that come before a `field` is read."""
        return []

    def writing(self, constructor: Constructor) -> list[cgen.Generable]:
        return []

    def field(self, plane: Plane) -> str:
        return f"REW_PLANE({TREE}, {_element(plane)}, {plane.offset})[{self.slot}]"


@dataclass(frozen=True, slots=True)
class Paths:
    """A position in a counted tree is a path, which the module's `private` functions follow."""

    store: Store
    private: Mapping[str, str]

    def tag(self) -> list[str]:
        return [f"int tag = (int){self.private['tag_at']}({TREE}, position)"]

    def child(self, index: int) -> str:
        return f"{self.private['below']}({TREE}, position, {index})"

    def reading(self) -> list[str]:
        return [f"char *rew_record = {self.private['node_at']}({TREE}, position)"]

    def writing(self, constructor: Constructor) -> list[cgen.Generable]:
        own = f"{self.private['own_node']}({TREE}, position, {self.store.numbers[constructor]}, &rew_record)"
        return [
            *statements("char *rew_record", f"rew_status status = {own}"),
            when("status", "return status"),
        ]

    def field(self, plane: Plane) -> str:
        return f"*({_element(plane)} *)(void *)(rew_record + {plane.offset})"


def addresses(store: Store, private: Mapping[str, str]) -> Slots | Paths:
    return Paths(store, private) if store.counted else Slots(store)
