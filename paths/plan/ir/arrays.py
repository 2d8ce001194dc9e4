"""The steps that change an array, or reach into one."""

from __future__ import annotations

from dataclasses import dataclass

from rew.paths.plan.ir.operands import (
    Elements,
    Expr,
    Root,
)


@dataclass(frozen=True, slots=True)
class Own:
    """Copies a vector, if it has other owners. No term changes."""

    array: Elements


@dataclass(frozen=True, slots=True)
class Splice:
    """Drops `removed` elements from a position on, and leaves a gap of `added` ones there, whose trees are
    dead. Without a position that is at the end. A vector becomes the procedure's own."""

    array: Elements
    at: Expr | None
    removed: Expr
    added: Expr


@dataclass(frozen=True, slots=True)
class Put:
    """Stores scalars in an element, each at its offset."""

    array: Elements
    index: Expr
    fields: tuple[tuple[int, Expr], ...]


@dataclass(frozen=True, slots=True)
class Fill:
    """Gives a dead array the elements of another, or none; or `appends` them to a live one. If it `moves`
    their trees, those are left dead. A vector gets `room` for so many more, unless it may share a
    constant's."""

    array: Elements
    source: Elements | None
    appends: bool = False
    moves: bool = False
    room: Expr | None = None


@dataclass(frozen=True, slots=True)
class Sort:
    """Puts the first half of a vector in the order of its keys, and spoils those and the other half. Each
    element is a number of 64 bits and a position."""

    array: Elements


@dataclass(frozen=True, slots=True)
class Empty:
    """Drops all the trees of an inline array."""

    array: Elements


@dataclass(frozen=True, slots=True)
class Keep:
    """Drops all the trees of an inline array but one, which becomes the first."""

    array: Elements
    index: Expr


@dataclass(frozen=True, slots=True)
class Focus:
    """Defines a root at one of the links of an element, which may be known to be `dead`."""

    root: Root
    array: Elements
    index: Expr
    link: int
    dead: bool = False
