"""Finds which instance of a statement must read a block before which other instance overwrites it.

After refinement, blocks are equal or disjoint, so a conflict is a word in both the language of a source
stem and that of a destination stem, at equal j. greenery intersects the two. A stem has at most one word
of each length, so the lengths of the common words name the instances exactly, and they are affine.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from math import gcd
from typing import TYPE_CHECKING, TypeVar

from rew.paths.moves import Move
from rew.paths.refine import Statement, Stem, Transfer, comparable
from rew.paths.stores import Path

if TYPE_CHECKING:
    from greenery import Fsm  # type: ignore[import-untyped]

_Statement = TypeVar("_Statement")


@dataclass(frozen=True, slots=True, order=True)
class Progression:
    """`first + n * period` for every n >= 0."""

    first: int
    period: int


@dataclass(frozen=True, slots=True, order=True)
class Conflict:
    """For each j and n, instance k = `reads`(n) of `reader` comes before k = `writes`(n) of `writer`.

    Statements are named by their index. One that does not repeat has only k = 0.
    """

    reader: int
    writer: int
    reads: Progression
    writes: Progression

    def relation(self) -> str:
        """The conflict in isl's notation. The statements' names are ours: users' would break its parser."""
        return (
            f"S{self.reader}[j, k] -> S{self.writer}[j, l] : j >= 0 and exists n : n >= 0"
            f" and k = {self.reads.first} + {self.reads.period}n"
            f" and l = {self.writes.first} + {self.writes.period}n"
        )


def conflicts(statements: Sequence[Statement]) -> tuple[Conflict, ...]:
    """All conflicts. A `Rotate` has none: it is the only reader and the only writer of its members."""
    transfers = {index: s for index, s in enumerate(statements) if isinstance(s, Transfer)}
    writers = defaultdict(set)
    for index, transfer in transfers.items():
        for ending in _endings(transfer.destination):
            writers[transfer.whole, ending].add(index)
    found = []
    for reader, transfer in transfers.items():
        candidates = {w for ending in _endings(transfer.source) for w in writers[transfer.whole, ending]}
        for writer in candidates:
            for reads, writes in _meetings(transfer.source, transfers[writer].destination):
                found.append(Conflict(reader, writer, reads, writes))
    return tuple(sorted(found))


def layer_conflicts(moves: Sequence[Move]) -> tuple[Conflict, ...]:
    """The conflicts of unrefined moves, whose instance k is all of layer k.

    The words of `a φ*` and `b φ*` are common from the longer of a and b on, or never.
    """
    return tuple(
        Conflict(reader, writer, Progression(max(gap, 0), 1), Progression(max(-gap, 0), 1))
        for (reader, a), (writer, b) in product(enumerate(moves), repeat=2)
        if comparable(a.source, b.destination)
        for gap in [len(b.destination) - len(a.source)]
    )


def components(
    statements: Sequence[_Statement], edges: Sequence[Conflict]
) -> Iterator[tuple[tuple[_Statement, ...], tuple[Conflict, ...]]]:
    """The groups of statements that conflicts connect, each with its conflicts renumbered to match."""
    touching = defaultdict(list)
    for edge in edges:
        touching[edge.reader].append(edge)
        touching[edge.writer].append(edge)
    seen = set()
    for first in range(len(statements)):
        if first in seen:
            continue
        members = [first]
        seen.add(first)
        for index in members:
            fresh = {end for edge in touching[index] for end in (edge.reader, edge.writer)} - seen
            seen |= fresh
            members += sorted(fresh)
        local = {index: position for position, index in enumerate(members)}
        inside = {
            replace(e, reader=local[e.reader], writer=local[e.writer]) for m in members for e in touching[m]
        }
        yield tuple(statements[index] for index in members), tuple(sorted(inside))


def _endings(stem: Stem) -> set[Path]:
    """The last letters of a stem's words. Wide nodes have many statements, but few with the same ending."""
    return {stem.at(0)[-1:], stem.at(1)[-1:]}


def _meetings(a: Stem, b: Stem) -> Iterator[tuple[Progression, Progression]]:
    """The pairs (k, l) for which `a.at(k) == b.at(l)`."""
    gap, stride = len(a.at(0)) - len(b.at(0)), gcd(len(a.repeat), len(b.repeat))
    if (gap % stride if stride else gap) or not (rest := _cancel(a, b)):
        return
    a, b = _rename(*rest)
    for lengths in _common_lengths(a, b):
        yield _instances(a, lengths), _instances(b, lengths)


def _instances(stem: Stem, lengths: Progression) -> Progression:
    if not stem.repeat:
        return Progression(0, 0)
    return Progression(
        (lengths.first - len(stem.at(0))) // len(stem.repeat), lengths.period // len(stem.repeat)
    )


def _cancel(a: Stem, b: Stem) -> tuple[Stem, Stem] | None:
    """The stems without the literal prefix and suffix that they share, or None if those differ."""
    for _ in range(2):
        a, b = (stem if stem.repeat else Stem(stem.at(0)) for stem in (a, b))
        shared = min(len(a.head), len(b.head))
        if a.head[:shared] != b.head[:shared]:
            return None
        a, b = (Stem(s.tail[::-1], s.repeat[::-1], s.head[shared:][::-1]) for s in (a, b))
    return a, b


def _rename(a: Stem, b: Stem) -> tuple[Stem, Stem]:
    """Numbers the letters in order of appearance, so that most questions have been asked before."""
    numbers = {letter: n for n, letter in enumerate(dict.fromkeys(a.at(1) + b.at(1)))}
    a, b = (Stem(*(tuple(numbers[x] for x in part) for part in (s.head, s.repeat, s.tail))) for s in (a, b))
    return a, b


@lru_cache(maxsize=4096)
def _common_lengths(a: Stem, b: Stem) -> tuple[Progression, ...]:
    """The lengths of the words of both stems, from the intersection's live states after each letter."""
    letters = len(set(a.at(1) + b.at(1)))
    both = _automaton(a, letters) & _automaton(b, letters)
    live = {state for state in both.states if both.islive(state)}
    seen: dict[frozenset[int], int] = {}
    states = frozenset({both.initial} & live)
    while states not in seen:
        seen[states] = len(seen)
        states = frozenset(after for state in states for after in both.map[state].values() if after in live)
    period = len(seen) - seen[states]
    return tuple(
        Progression(length, period if length >= seen[states] else 0)
        for reached, length in seen.items()
        if reached & both.finals
    )


def _automaton(stem: Stem, letters: int) -> Fsm:
    """The stem's automaton by the subset construction: parsing a regex for it takes far longer.

    greenery wants a complete map, over an alphabet that covers all of Unicode.
    """
    from greenery import Charclass, Fsm  # It takes long to import.

    word = stem.at(1)
    loop, tail = len(stem.head), len(stem.head) + len(stem.repeat)
    symbols = [Charclass(chr(ord("a") + letter)) for letter in range(letters)]
    other = ~Charclass("".join(chr(ord("a") + letter) for letter in range(letters)))

    def closure(positions: set[int]) -> frozenset[int]:
        return frozenset(positions | {loop, tail} if positions & {loop, tail} else positions)

    numbers = {frozenset[int](): 0, closure({0}): 1}
    pending = list(numbers)
    table = {}
    for positions in pending:
        row = {other: 0}
        for letter, symbol in enumerate(symbols):
            after = closure({at + 1 for at in positions if word[at : at + 1] == (letter,)})
            if after not in numbers:
                numbers[after] = len(numbers)
                pending.append(after)
            row[symbol] = numbers[after]
        table[numbers[positions]] = row
    finals = {number for positions, number in numbers.items() if len(word) in positions}
    return Fsm(alphabet=[*symbols, other], states=table, initial=1, finals=finals, map=table)
