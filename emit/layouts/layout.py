"""All that the generated functions need from a layout. Nothing else knows how a path becomes an address."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rew.emit.functions.scope import Code, Scope
from rew.lang.types import Variant
from rew.paths.plan.ir import (
    Address,
    Borrow,
    Child,
    Copy,
    Expr,
    Open,
    Place,
    Rearrange,
    Root,
    Tag,
    Take,
)
from rew.paths.stores import ArrayPlane, Plane

# What a callee does with a tree: it reads it, writes it where it is, or is handed it.
Passing: TypeAlias = Literal["read", "written", "handed"]


@dataclass(frozen=True, slots=True)
class Layout(ABC):
    """`printed` gives the C for an expression, and `of` the layout of another root."""

    scope: Scope
    printed: Callable[[Expr], str]
    of: Callable[[Root], Layout]

    @abstractmethod
    def find(self, place: Place) -> Code:
        """Works out once where a node is that is about to be matched, if that takes any work."""

    @abstractmethod
    def tag(self, tag: Tag) -> str: ...

    @abstractmethod
    def has_tag(self, tag: Tag, value: int) -> str | None:
        """A test that is quicker than to read the tag, if there is one."""

    @abstractmethod
    def field(self, place: Place, plane: Plane) -> str: ...

    @abstractmethod
    def cell_address(self, place: Place, plane: ArrayPlane) -> str:
        """That of the record of one of a node's inline arrays."""

    @abstractmethod
    def row(self, first: Place) -> tuple[str, ...]:
        """The C values of the row of a node's children that starts at a place."""

    @abstractmethod
    def position(self, place: Place) -> str:
        """The `rew_pos` of a place, as a worklist or a table of tests keeps it."""

    @abstractmethod
    def argument(self, place: Place | Child, passing: Passing) -> tuple[str, ...]:
        """The C values that stand for a root. A jump may change only the last."""

    @abstractmethod
    def handle(self, root: Root) -> str:
        """The `rew_tree` through which the runtime reads the root's places."""

    @abstractmethod
    def operands(self, place: Place, variant: Variant) -> str:
        """The tree and the position, as the runtime's functions for every layout take them."""

    def source(self, arrival: Copy | Take) -> str:
        """Those of a subtree that comes from any layout."""
        assert isinstance(arrival.variant, Variant), "an array comes as a link, or is filled in"
        return self.of(arrival.source.root).operands(arrival.source, arrival.variant)

    @abstractmethod
    def address(self, address: Address) -> str: ...

    @abstractmethod
    def view(self, step: Borrow) -> tuple[str, ...]:
        """The values of a root at an address."""

    @abstractmethod
    def span(self, root: Root) -> str:
        """Roughly how many slots the subtree may take."""

    @abstractmethod
    def open(self, step: Open) -> Code:
        """Makes a scratch tree, which a fault then closes."""

    @abstractmethod
    def open_row(self, step: Open, places: int) -> tuple[tuple[str, ...], Code]:
        """The same for the row of an inline array, whose values it gives."""

    @abstractmethod
    def rearrange(self, rearrange: Rearrange) -> Code: ...

    @abstractmethod
    def drop(self, place: Place) -> Code:
        """Gives up the source of a `Take`, once it has been copied to another store."""

    @abstractmethod
    def prefetch(self, place: Place, planes: Sequence[Plane]) -> Code:
        """Asks for the node at a place, which need not be there, if it is unlikely to be in the cache."""

    @abstractmethod
    def prefetch_below(self, root: Root, planes: Sequence[Plane], sides: Sequence[int]) -> Code:
        """Asks for what a descent will need a few steps from here, if that is known."""
