"""All that the generated functions need from a layout. Nothing else knows how a path becomes an address."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cgen

from rew.emit.functions.scope import Code, Scope
from rew.paths.plan.ir import Expr, Node, Open, Place, Rearrange, Root
from rew.paths.stores import Plane, Store

LARGEST_LOCAL_TREE = 2048  # bytes of the C stack


@dataclass(frozen=True, slots=True)
class Layout(ABC):
    """`printed` gives the C for an expression, and `of` the layout of another root."""

    scope: Scope
    printed: Callable[[Expr], str]
    of: Callable[[Root], Layout]

    @staticmethod
    @abstractmethod
    def slots_for(store: Store, layers: int, nodes: int) -> int:
        """How many slots hold any term of that extent."""

    @abstractmethod
    def position(self, place: Place) -> str:
        """The `rew_pos` of a place."""

    @abstractmethod
    def child(self, parent: Place, index: str) -> str:
        """The `rew_pos` of a child that is picked at run time."""

    @abstractmethod
    def slot(self, place: Place) -> str:
        """The index into the planes of the node at a place."""

    @abstractmethod
    def tag(self, place: Place) -> str: ...

    @abstractmethod
    def is_blank(self, place: Place) -> str: ...

    @abstractmethod
    def span(self, root: Root) -> str:
        """Roughly how many slots the subtree may take."""

    @abstractmethod
    def rearrange(self, rearrange: Rearrange) -> Code: ...

    @abstractmethod
    def drop(self, place: Place) -> Code: ...

    @abstractmethod
    def sweep(self, root: Root) -> str:
        """The runtime function that calls back with runs of slots."""

    @abstractmethod
    def prefetch_below(self, root: Root, planes: Sequence[Plane]) -> Code:
        """Asks for what a descent will need a few steps from here, if that is known."""

    @abstractmethod
    def is_far(self, root: Root) -> str:
        """Whether the node at a root is unlikely to be in the cache."""

    def find(self, place: Place) -> Code:
        """Works out once where a node is that is about to be matched, if that takes any work."""
        return []

    def prefetch(self, place: Place, planes: Sequence[Plane]) -> Code:
        """Asks for the node at a place, which need not be there."""
        arrays = self.steering(place.root, planes)
        return [cgen.Statement(f"rew_prefetch({array}, {self.slot(place)})") for array in arrays]

    def steering(self, root: Root, planes: Sequence[Plane]) -> list[str]:
        return [self.scope.tags(root), *(self.scope.plane(root, plane) for plane in planes)]

    def open(self, step: Open) -> Code:
        """Makes a scratch tree, which a fault then closes."""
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

    def operands(self, place: Place) -> str:
        """The tree and the position, as the runtime takes them."""
        return f"{self.scope.tree(place.root)}, {self.of(place.root).position(place)}"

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
