"""The step that changes the nodes and subtrees under a root."""

from __future__ import annotations

from dataclasses import dataclass, field

from rew.lang.flatten import TreeType
from rew.lang.types import Constructor
from rew.paths.moves import Move, ParallelMove
from rew.paths.plan.ir.operands import (
    Expr,
    Lit,
    Place,
    Root,
)
from rew.paths.stores import Path, Plane


@dataclass(frozen=True, slots=True)
class Node:
    """A node after a rearrange: the old one from `origin`, if any, with these of its fields changed.

    Without a constructor it is a hole, which only holds up the subtrees below it. Or else its constructor has
    no planes and is known only at run time, by its `tag`.
    """

    path: Path
    constructor: Constructor | None
    origin: Path | None
    retagged: bool
    fields: tuple[tuple[Plane, Expr], ...]
    tag: Expr | None = None

    @property
    def unchanged(self) -> bool:
        return self.origin == self.path and not self.retagged and not self.fields


@dataclass(frozen=True, slots=True)
class Copy:
    """A subtree that is at `source` before the moves and at `settled` after them."""

    source: Place
    settled: Place
    destination: Path
    variant: TreeType


@dataclass(frozen=True, slots=True)
class Take:
    """A move from under another root. Below a counted node that has other owners it is a copy instead, so
    there it leaves something that must still be dropped."""

    source: Place
    destination: Path
    variant: TreeType


@dataclass(frozen=True, slots=True)
class Term:
    """A constant tree."""

    constructor: Constructor
    fields: tuple[Lit, ...]
    children: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Labelled:
    """For people: the constructor at a path, or the user's name for the `whole` subtree there."""

    path: Path
    label: str
    whole: bool


@dataclass(frozen=True, slots=True)
class Rearrange:
    """Rearranges all that is under a root at once. It fails, for want of room, only before it writes.

    Before, there are the nodes at the `origin`s and at `released`, and the subtrees at `stays`,
    `dropped` and the sources of `moves`. After, there are `nodes`, `stays` and the `destinations`.

    Only `counted` has `constants`, and `repeats` from one of the new `nodes` to another path. It also needs
    to know the constructors that were `matched` at the old nodes. The records of inline arrays are `carried`
    from old nodes to new ones.
    """

    root: Root
    nodes: tuple[Node, ...]
    stays: tuple[Path, ...] = ()
    moves: tuple[Move, ...] = ()
    released: tuple[Path, ...] = ()
    dropped: tuple[Path, ...] = ()
    copies: tuple[Copy, ...] = ()
    takes: tuple[Take, ...] = ()
    constants: tuple[tuple[Path, Term], ...] = ()
    repeats: tuple[Move, ...] = ()
    matched: tuple[tuple[Path, Constructor | None], ...] = ()
    carried: tuple[Move, ...] = ()
    before: tuple[Labelled, ...] = field(default=(), compare=False)
    after: tuple[Labelled, ...] = field(default=(), compare=False)

    @property
    def old_nodes(self) -> tuple[Path, ...]:
        return (*(node.origin for node in self.nodes if node.origin is not None), *self.released)

    @property
    def arrivals(self) -> tuple[Copy | Take, ...]:
        return (*self.copies, *self.takes)

    @property
    def destinations(self) -> tuple[Path, ...]:
        """Where whole subtrees come to."""
        coming = (*self.moves, *self.arrivals, *self.repeats)
        return (*(each.destination for each in coming), *(path for path, _ in self.constants))

    @property
    def parallel_move(self) -> ParallelMove:
        """What is to be done to the old slots before the nodes are written, where a place is a slot."""
        written = {node.path for node in self.nodes}
        cleared = tuple(sorted(path for path in self.old_nodes if path not in written))
        return ParallelMove(self.root.store.arity, self.moves, self.dropped, cleared)

    @property
    def keeps_shape(self) -> bool:
        """Whether it changes fields only."""
        in_place = all(node.origin == node.path and not node.retagged for node in self.nodes)
        return in_place and not (self.released or self.dropped or self.destinations or self.carried)
