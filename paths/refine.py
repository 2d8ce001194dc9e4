"""Refines a parallel move into statements whose blocks of slots are either equal or disjoint.

Whole subtrees overlap: a pull-up reads inside what it writes. Moves are therefore linked where one's
destination is another's source, and split until every chain of them is a cycle, slides along one
spine `v` (up or down), or ends in free space. A sliding chain then unrolls into the regular paths
`u v^k w`, and two statements touch the same slots exactly when their paths are the same word.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from rew.paths.moves import Move, ParallelMove
from rew.paths.stores import Path

LONGEST_CHAIN = 128


@dataclass(frozen=True, slots=True)
class Stem:
    """The paths `head repeat^k tail` for every k >= 0; a single path if `repeat` is empty."""

    head: Path
    repeat: Path = ()
    tail: Path = ()

    def at(self, k: int) -> Path:
        return self.head + self.repeat * k + self.tail

    def __str__(self) -> str:
        head, repeat, tail = (
            "".join(f".{child}" for child in p) for p in (self.head, self.repeat, self.tail)
        )
        return f"{head}({repeat})^k{tail}" if repeat else head + tail or "root"


@dataclass(frozen=True, slots=True)
class Transfer:
    """`S[j, k]`: layer j below `source.at(k)` goes to layer j below `destination.at(k)`.

    Both stems have the same `repeat` and `tail`. Unless `whole`, only the slot itself moves: j is 0.
    """

    source: Stem
    destination: Stem
    whole: bool


@dataclass(frozen=True, slots=True)
class Rotate:
    """`Rotate[j]`: layer j below each member goes to the next member. The first is the shallowest."""

    members: tuple[Path, ...]
    whole: bool


Statement: TypeAlias = Transfer | Rotate


@dataclass(frozen=True, slots=True)
class _Chain:
    """Moves of which each one's destination is the next one's source."""

    moves: tuple[Move, ...]

    @property
    def start(self) -> Path:
        return self.moves[0].source

    @property
    def end(self) -> Path:
        return self.moves[-1].destination


def refine(parallel: ParallelMove) -> tuple[Statement, ...]:
    """Statements that together do the moves, each slot having at most one reader and one writer."""
    *_, (subtrees, slots) = _splitting(parallel.moves, parallel.arity)
    statements: list[Statement] = []
    for chain in _link(subtrees):
        sliding = comparable(chain.start, chain.end) and chain.start != chain.end
        statements += _slide(chain, subtrees, parallel.arity) if sliding else _plain(chain, whole=True)
    for chain in _link(slots):
        statements += _plain(chain, whole=False)
    return tuple(statements)


@lru_cache(maxsize=4096)
def is_intricate(moves: tuple[Move, ...], arity: int) -> bool:
    """Whether refining would give more than can be scheduled in seconds.

    Turning a left comb into a right one doubles the statements, and the longest chain, with each level.
    """
    longest, most = max(LONGEST_CHAIN, len(moves)), LONGEST_CHAIN * (arity + len(moves))
    return any(
        len(subtrees) > most or any(len(chain.moves) > longest for chain in _link(subtrees))
        for subtrees, _ in _splitting(moves, arity)
    )


def _splitting(moves: Iterable[Move], arity: int) -> Iterator[tuple[set[Move], set[Move]]]:
    """The moves of subtrees and of single slots, at first and after each split. The sets change in place."""
    subtrees, slots = set(moves), set[Move]()
    yield subtrees, slots
    while overlap := _find_overlap(subtrees):
        chain, below = overlap
        inner, leaves = _complete(below, arity)
        subtrees -= set(chain.moves)
        for move in chain.moves:
            subtrees.update(Move(move.source + w, move.destination + w) for w in leaves)
            slots.update(Move(move.source + w, move.destination + w) for w in inner)
        yield subtrees, slots


def cycles(parallel: ParallelMove) -> tuple[Rotate, ...]:
    """The moves that form cycles as they stand."""
    closed = (chain for chain in _link(set(parallel.moves)) if chain.start == chain.end)
    return tuple(Rotate(tuple(move.source for move in chain.moves), whole=True) for chain in closed)


def _link(moves: set[Move]) -> Iterator[_Chain]:
    """The maximal chains, and then the cycles, each from its shallowest source."""
    unvisited = {move.source: move for move in moves}
    written = {move.destination for move in moves}
    for source in sorted(unvisited, key=lambda path: (path in written, len(path), path)):
        chain = []
        while source in unvisited:
            chain.append(unvisited.pop(source))
            source = chain[-1].destination
        if chain:
            yield _Chain(tuple(chain))


def comparable(a: Path, b: Path) -> bool:
    """Whether one is a prefix of the other, so that their subtrees overlap."""
    return a[: len(b)] == b[: len(a)]


def _below(top: Path, paths: Iterable[Path]) -> list[Path]:
    """The paths that lie strictly below `top`, as seen from there."""
    return [path[len(top) :] for path in paths if len(path) > len(top) and path[: len(top)] == top]


def _find_overlap(moves: set[Move]) -> tuple[_Chain, list[Path]] | None:
    """A chain that must be split, and the paths inside one of its ends that it must be split along."""
    sources, destinations = [move.source for move in moves], [move.destination for move in moves]
    above_source = {path[:n] for path in sources for n in range(len(path))}
    above_destination = {path[:n] for path in destinations for n in range(len(path))}
    for chain in _link(moves):
        if comparable(chain.start, chain.end):
            continue
        if chain.end in above_source:
            return chain, _below(chain.end, sources)
        if chain.start in above_destination:
            return chain, _below(chain.start, destinations)
    return None


def _complete(paths: list[Path], arity: int) -> tuple[list[Path], list[Path]]:
    """The inner nodes and the leaves of the paths' trie, once every inner node has all its children.

    Splitting by the whole trie at once is what makes refinement end; one level at a time does not.
    """
    inner = {path[:n] for path in paths for n in range(len(path))}
    leaves = {(*node, child) for node in inner for child in range(arity)} - inner
    return sorted(inner), sorted(leaves)


def _slide(chain: _Chain, moves: set[Move], arity: int) -> Iterator[Statement]:
    """Unrolls a chain whose start is below its end, or the reverse, along the spine between the two."""
    if len(chain.start) > len(chain.end):
        spine, below = chain.start[len(chain.end) :], _below(chain.end, (m.source for m in moves))
    else:
        spine, below = chain.end[len(chain.start) :], _below(chain.start, (m.destination for m in moves))
    inner, leaves = _complete(below, arity)
    for whole, tails in (True, [leaf for leaf in leaves if leaf != spine]), (False, inner):
        for tail in tails:
            for move in chain.moves:
                yield Transfer(Stem(move.source, spine, tail), Stem(move.destination, spine, tail), whole)


def _plain(chain: _Chain, *, whole: bool) -> list[Statement]:
    if chain.start == chain.end:
        return [Rotate(tuple(move.source for move in chain.moves), whole)]
    return [Transfer(Stem(move.source), Stem(move.destination), whole) for move in chain.moves]
