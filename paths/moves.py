"""A set of moves inside one tree: the unit that is refined, scheduled and turned into a kernel."""

from __future__ import annotations

from dataclasses import dataclass

from rew.paths.stores import Path


@dataclass(frozen=True, slots=True, order=True)
class Move:
    """The whole subtree at `source` goes to `destination`."""

    source: Path
    destination: Path


@dataclass(frozen=True, slots=True)
class ParallelMove:
    """Moves that happen at once, below one place, in a store of the given arity.

    No source is a prefix of another, nor is any destination, and no move is the identity. First the
    subtrees at `dropped` and the single nodes at `cleared` are zeroed; after that, every live slot at or
    below a destination is at or below a source. Whatever no move writes to is left dead.
    """

    arity: int
    moves: tuple[Move, ...]
    dropped: tuple[Path, ...]
    cleared: tuple[Path, ...]
