"""The steps that compute, call, keep scratch trees and prefetch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rew.lang.flatten import TreeType
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.types import Arrow, Constructor, Variant
from rew.paths.plan.ir.operands import (
    Argument,
    Elements,
    Expr,
    Handle,
    Parameter,
    Place,
    Root,
    Var,
    Window,
)
from rew.paths.stores import Plane, Store

FaultKind: TypeAlias = Literal[
    "no-match", "divide-by-zero", "out-of-bounds", "step-limit", "bad-input", "deadlock"
]


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    span: Span
    message: str = ""


@dataclass(frozen=True, slots=True)
class Borrowed:
    """A result that is returned as its `Address`: inside an argument, or else in the first spare root."""

    store: Store


@dataclass(frozen=True, slots=True)
class Version:
    """One way to call a routine, for which it is compiled once.

    `trees` has the store of each tree argument, and whether the callee owns it. `results` has for each
    tree of the result the owned argument whose place it takes, or else the store to build it in.
    Other owned arguments are left dead. `spares` are further roots, given dead after those to build in.
    The routine's trees at the positions `handles` are not among `trees`.
    """

    routine: str
    trees: tuple[tuple[Store, bool], ...]
    results: tuple[int | Store | Borrowed, ...]
    spares: tuple[Store, ...] = ()
    handles: tuple[int, ...] = ()

    def root(self, position: int) -> int:
        """Which of `trees` has that position among all the routine's."""
        return position - sum(handle < position for handle in self.handles)

    def owns(self, position: int) -> bool:
        n = self.root(position)
        return position not in self.handles and n < len(self.trees) and self.trees[n][1]

    @property
    def handed(self) -> tuple[int, ...]:
        """On `counted`, each of those other owned arguments is a whole scratch tree. It is handed over as one
        link, and is the callee's to close."""
        trees = enumerate(self.trees)
        return tuple(n for n, (store, owned) in trees if store.counted and owned and n not in self.results)


@dataclass(frozen=True, slots=True)
class ClauseStart:
    """Starts the last of `clauses`, which stands inside the others and has these names for scalars."""

    clauses: tuple[Span, ...]
    names: tuple[tuple[Var, str], ...]


@dataclass(frozen=True, slots=True)
class Let:
    variable: Var
    value: Expr


@dataclass(frozen=True, slots=True)
class Check:
    """An `out-of-bounds` has `shown` the index and the length."""

    condition: Expr
    fault: Fault
    shown: tuple[Expr, ...] = ()


@dataclass(frozen=True, slots=True)
class Call:
    """One that may move planes is given the records of the inline arrays in them `apart`, as copies."""

    version: Version
    arguments: tuple[Argument, ...]
    built: tuple[Place, ...]
    results: tuple[Var, ...]
    apart: bool = False


@dataclass(frozen=True, slots=True)
class CallExternal:
    callee: Handle | Extern
    arguments: tuple[Expr, ...]
    result: Var

    @property
    def pure(self) -> bool:
        return isinstance(self.callee.type, Arrow) and self.callee.type.pure


@dataclass(frozen=True, slots=True)
class Compare:
    left: Place
    right: Place
    equal: Var
    variant: Variant


@dataclass(frozen=True, slots=True)
class Unshare:
    """Copies the counted node at a place, if it has other owners. Those above it have none. No term
    changes."""

    place: Place
    constructor: Constructor | None


@dataclass(frozen=True, slots=True)
class Open:
    """Makes a blank scratch tree, which exchanges subtrees with the tree that it is `beside`.

    One that will hold no more than `extent`, in layers and in nodes, needs no allocation. One that is `early`
    only holds a copy which the result needs anyway.
    """

    root: Root
    beside: Root | None
    reason: str
    span: Span
    extent: tuple[int, int] | None = None
    early: bool = False


@dataclass(frozen=True, slots=True)
class Borrow:
    """Defines a view, from the two halves of an `Address`."""

    root: Root
    tree: Expr
    position: Expr


@dataclass(frozen=True, slots=True)
class Close:
    root: Root


@dataclass(frozen=True, slots=True)
class Fork:
    """Independent calls. The fault, if any, is that of the first.

    If it `builds`, they may take and free memory. Before other threads run them, the counted nodes that two
    of them might count are published: all of the trees that are `shared`, the elements of the vectors that
    are `consumed`, and what has several owners in the trees that are `rewritten`.
    """

    calls: tuple[Call, ...]
    builds: bool = False
    shared: tuple[Place | Window, ...] = ()
    consumed: tuple[Place, ...] = ()
    rewritten: tuple[Place, ...] = ()


@dataclass(frozen=True, slots=True)
class Schedule:
    """Lets the scheduler of the definition `name` make its calls, and fill the vectors that are `built`.

    The calls may read the procedure's `parameters`, of which this has the parts of each. All else that they
    take and give is the scheduler's own, and is no name of the procedure.
    """

    name: str
    scheduler: object
    calls: tuple[Call, ...]
    parameters: tuple[tuple[Parameter, ...], ...]
    built: tuple[Root, ...]
    span: Span

    @property
    def given(self) -> tuple[Parameter, ...]:
        return tuple(part for parameter in self.parameters for part in parameter)


@dataclass(frozen=True, slots=True)
class Prefetch:
    """These planes will soon be read some way below the root. `sides` are the children that the recursion may
    go down to and come back from."""

    root: Root
    planes: tuple[Plane, ...]
    sides: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Fetch:
    """So many cache lines of the counted node at a place may soon be read."""

    place: Place
    lines: int


@dataclass(frozen=True, slots=True)
class FetchAhead:
    """The same for the node at one of the links of an element, if the array has that element."""

    array: Elements
    index: Expr
    link: int
    lines: int


@dataclass(frozen=True, slots=True)
class Push:
    """Leaves a work item for the `Worklist` around it."""

    place: Place
    kind: int


@dataclass(frozen=True, slots=True)
class PushElements:
    """The same for each tree in an array's elements, the last first, whose type has one of these kinds."""

    array: Elements
    kinds: tuple[TreeType, ...]


@dataclass(frozen=True, slots=True)
class Count:
    """Counts one step of a `normalize` against the limit."""


@dataclass(frozen=True, slots=True)
class Probe:
    """A call that gives up, without a trace, once it has cost a small part of a sweep over `root`."""

    call: Call
    root: Root
    finished: Var


@dataclass(frozen=True, slots=True)
class Spend:
    """Takes one unit of the fuel of the `Probe` that this procedure runs under."""
