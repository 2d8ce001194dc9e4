"""The explanation as plain data. It is the JSON, and the text and the pictures are drawn from it."""

from __future__ import annotations

from dataclasses import dataclass, field

from rew.explain.nodes import Node
from rew.paths.plan.ir import Labelled
from rew.paths.stores import Path


@dataclass(frozen=True, slots=True)
class Move:
    """`kind` is move, copy or drop, and on `counted` also share or constant.

    The paths count children. One that is outside this tree as it was, or as it will be, is None.
    """

    kind: str
    name: str
    text: str
    source: Path | None
    destination: Path | None


@dataclass(frozen=True, slots=True)
class Statement:
    """`part_of` is the source of the move that it was refined from."""

    name: str
    text: str
    time: str
    part_of: Path


@dataclass(frozen=True, slots=True)
class Conflict:
    """The reader runs before the writer."""

    reader: str
    writer: str
    text: str


@dataclass(frozen=True, slots=True)
class Orbit:
    statements: tuple[Statement, ...]
    conflicts: tuple[Conflict, ...]
    loops: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rearrange:
    """One set of moves. `steps` says whether the paths in its texts count fields or children.

    On `bfs`, its kernel tries the `small` case and the `layered` loops, if any, before the `schedule`.
    On `counted`, it `releases` the matched nodes that it does not reuse.
    """

    tree: str
    layout: str
    arity: int
    steps: str
    before: tuple[Labelled, ...]
    after: tuple[Labelled, ...]
    moves: tuple[Move, ...]
    writes: tuple[str, ...]
    releases: tuple[str, ...]
    schedule: tuple[Orbit, ...]
    parallel: str | None
    small: tuple[str, ...]
    layered: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Scratch:
    """A `counted` one is only a link, and a `local` one an array on the stack."""

    reason: str
    file: str
    line: int
    counted: bool
    local: bool

    def __str__(self) -> str:
        return self.reason + "; it is only a link" * self.counted + "; it is a local variable" * self.local


@dataclass(slots=True)
class Clause:
    """`depth` counts the clauses around it. Those of an inlined helper stand inside its caller's.

    It `unshares` counted nodes that it is about to write: each is copied if it has another owner.
    """

    text: str
    file: str
    line: int
    depth: int
    calls: list[str] = field(default_factory=list)
    unshares: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
    permutes: list[Rearrange] = field(default_factory=list)
    scratch: list[Scratch] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Effects:
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    grows: bool
    may_fail: tuple[str, ...]
    outside: bool


@dataclass(frozen=True, slots=True)
class Function:
    """One compiled version. It is `public` if it is the one that is called from outside."""

    name: str
    version: str
    public: bool
    effects: Effects
    compiled: tuple[str, ...]
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class Report:
    functions: tuple[Function, ...]
    nodes: tuple[Node, ...]
