"""The copies that lowering could not avoid, and why."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from rew.lang.source import Span


class Why(Enum):
    """The reason for a copy, and the way out."""

    USED_TWICE = "it is still needed", "use it only once, or finish reading it before it is rewritten"
    LENT = (
        "it is still needed after this call",
        "take what is needed from it before the call, or from the call's result",
    )
    KEPT = "the caller keeps it", "make it the subject of `rewrite`, or return only what is read from it"
    VIEW = (
        "it lies somewhere inside another tree",
        "finish reading it before that tree changes, or have the call that finds it take it out",
    )
    CONSTRUCTED = "it is part of a new tree that is only read", "pass the parts as arguments of their own"
    OTHER_STORE = "it moves to a tree of another type", "keep both trees inside one type that holds them"
    UNBOUNDED = (
        "its array is made elsewhere until its length is known to fit",
        "give that a bound which fits, as in `for i in 0 .. min(n, 4)`",
    )
    INTRICATE = "the moves are too intricate to schedule", "split the clause, or use the linked layout"
    UPDATED = "it is changed while it is still needed", "finish reading it before it is changed"
    PART = "it lies in another array", "only read it, or change the whole at its last use"
    LARGE = "it is part of a very large term", "build the term in several calls"


@dataclass(frozen=True, slots=True)
class Copied:
    """A copy of a subtree whose size has no bound. `name` is empty if the user gave it none.
    No layout would share a `vector` that is copied."""

    name: str
    why: Why
    span: Span
    vector: bool = False
