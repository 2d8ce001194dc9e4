"""What the layouts with planes share: a root is a tree and a position in it, and a node is a slot."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import cgen

from rew.emit.c.declarations import branch
from rew.emit.functions.scope import Code
from rew.emit.layouts.layout import Layout, Passing
from rew.lang.types import PTR, Variant
from rew.paths.plan.ir import Address, Borrow, Child, Load, Node, Open, Place, Rearrange, Root, Tag, Take, Var
from rew.paths.stores import ArrayPlane, Plane, Store

LARGEST_LOCAL_TREE = 2048  # bytes of the C stack


class Planar(Layout):
    __slots__ = ()

    @staticmethod
    @abstractmethod
    def slots_for(store: Store, layers: int, nodes: int) -> int:
        """How many slots hold any term of that extent."""

    @abstractmethod
    def slot(self, place: Place) -> str:
        """The index into the planes of the node at a place."""

    @abstractmethod
    def is_blank(self, place: Place) -> str: ...

    @abstractmethod
    def is_far(self, root: Root) -> str:
        """Whether the node at a root is unlikely to be in the cache."""

    @abstractmethod
    def sweep(self, root: Root) -> str:
        """The runtime function that calls back with runs of slots."""

    @abstractmethod
    def move(self, rearrange: Rearrange) -> Code:
        """The rearrangement, slot by slot."""

    def has_tag(self, tag: Tag, value: int) -> str | None:
        return None if value else self.is_blank(tag.place)

    def field(self, place: Place, plane: Plane) -> str:
        return f"{self.scope.plane(place.root, plane)}[{self.slot(place)}]"

    def cell_address(self, place: Place, plane: ArrayPlane) -> str:
        return f"REW_CELL({self.handle(place.root)}, {plane.offset}, {plane.bytes}, {self.slot(place)})"

    def row(self, first: Place) -> tuple[str, ...]:
        return self.argument(first, "written")

    def argument(self, place: Place | Child, passing: Passing) -> tuple[str, ...]:
        if isinstance(place, Place):
            return self.handle(place.root), self.position(place)
        index = self.printed(place.index)
        index = index if isinstance(place.index, Var) else f"({index})"
        return self.handle(place.parent.root), f"{self.position(place.parent.below(0))} + {index}"

    def handle(self, root: Root) -> str:
        return self.scope.tree(root)

    def operands(self, place: Place, variant: Variant | None = None) -> str:
        return ", ".join(self.argument(place, "read"))

    def address(self, address: Address) -> str:
        tree, position = self.argument(address.place, "read")
        return f"(void *){tree}" if address.type == PTR else f"({position})"

    def view(self, step: Borrow) -> tuple[str, ...]:
        tree = self.printed(step.tree)
        tree = tree if isinstance(step.tree, Var) else f"({tree})"
        return f"(const rew_tree *){tree}", self.printed(step.position)

    def open(self, step: Open) -> Code:
        scope, name = self.scope, self.scope.fresh(step.root.name)
        scope.bound.bind(step.root, (name, "REW_ROOT"))
        code: Code = [cgen.Statement(f"rew_tree {name}[1]")]
        store, operands = step.root.store, f"{name}, {scope.store(step.root)}"
        # A plane skips its first element, and its stride is a multiple of eight.
        stride = step.extent and (self.slots_for(store, *step.extent) + 8) // 8 * 8
        if stride and stride * store.slot_bytes <= LARGEST_LOCAL_TREE:
            planes = scope.fresh(f"{name}_planes")
            code.append(cgen.Statement(f"REW_LOCAL_PLANES({planes}, {stride * store.slot_bytes})"))
            code.append(cgen.Statement(f"rew_scratch_local({operands}, {planes}, {stride})"))
        else:
            code.append(scope.attempt(f"rew_scratch_open(cx, {operands})"))
        return code + scope.opened(step.root, f"rew_scratch_close({name})")

    def rearrange(self, rearrange: Rearrange) -> Code:
        """A scratch tree that replaces a whole tree can hand over its memory instead of being copied."""
        top = Place(rearrange.root)
        match rearrange.takes:
            case (Take(Place(Root(kind="scratch") as source, ()), ()),) if source.store is top.root.store:
                with self.scope:
                    copying = self.move(rearrange)
                return [branch(f"!rew_adopt({self.operands(top)}, {self.operands(Place(source))})", copying)]
        return self.move(rearrange)

    def write(self, root: Root, node: Node, slot: str, retag: bool) -> Code:
        """Stores the node's changed fields, and its tag if asked."""
        code: Code = []
        if retag and node.tag:
            code.append(cgen.Assign(f"{self.scope.tags(root)}[{slot}]", self.printed(node.tag)))
        elif retag:
            tag = root.store.tags[node.constructor] if node.constructor else root.store.hole
            name = node.constructor.name if node.constructor else "a hole"
            code.append(cgen.Assign(f"{self.scope.tags(root)}[{slot}]", f"{tag} /* {name} */"))
        return code + [
            cgen.Assign(f"{self.scope.plane(root, p)}[{slot}]", self.printed(v)) for p, v in node.fields
        ]

    def prefetch(self, place: Place, planes: Sequence[Plane]) -> Code:
        return [branch(self.is_far(place.root), self.requests(place, planes))]

    def prefetch_field(self, load: Load) -> Code:
        return self.asking(load.place, [self.scope.plane(load.place.root, load.plane)])

    def requests(self, place: Place, planes: Sequence[Plane]) -> Code:
        """Asks for all that steers a descent at a place."""
        return self.asking(place, self.steering(place.root, planes))

    def asking(self, place: Place, arrays: Sequence[str]) -> Code:
        return [cgen.Statement(f"rew_prefetch({array}, {self.slot(place)})") for array in arrays]

    def steering(self, root: Root, planes: Sequence[Plane]) -> list[str]:
        return [self.scope.tags(root), *(self.scope.plane(root, plane) for plane in planes)]
