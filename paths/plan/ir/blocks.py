"""Blocks, the ways in which they end, and procedures."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rew.lang.flatten import TreeType
from rew.lang.program import Operator
from rew.lang.source import Span
from rew.lang.types import Constructor, Scalar, Variant
from rew.paths.plan.ir.arrays import Empty, Fill, Focus, Keep, Own, Put, Sort, Splice
from rew.paths.plan.ir.operands import (
    Expr,
    Lit,
    Load,
    Parameter,
    Place,
    Root,
    Tag,
    Var,
)
from rew.paths.plan.ir.rearrange import Rearrange
from rew.paths.plan.ir.steps import (
    Borrow,
    Call,
    CallExternal,
    Check,
    ClauseStart,
    Close,
    Compare,
    Count,
    Fault,
    Fetch,
    FetchAhead,
    Fork,
    Let,
    Open,
    Prefetch,
    Probe,
    Push,
    PushElements,
    Schedule,
    Spend,
    Unshare,
    Version,
)


@dataclass(frozen=True, slots=True)
class ValueBlock:
    """Runs a block, whose `Yield`s set the variables.

    It may write trees. All its `Yield`s leave memory in one state, with the same scratch trees open.
    """

    variables: tuple[Var, ...]
    block: Block


Step: TypeAlias = (
    ClauseStart | Let | Check | Call | CallExternal | Compare | Rearrange | Open | Close | ValueBlock
    | Fork | Borrow | Prefetch | Fetch | FetchAhead | Push | Count | Probe | Spend | Unshare
    | Own | Splice | Put | Fill | Sort | Empty | Keep | Focus | PushElements | Schedule
)  # fmt: skip


# Ends of blocks.


@dataclass(frozen=True, slots=True)
class If:
    condition: Expr
    then: Block
    otherwise: Block


@dataclass(frozen=True, slots=True)
class Branch:
    """A case of a switch. `names` are the constructors that its values stand for."""

    values: tuple[int, ...]
    names: tuple[str, ...]
    block: Block


@dataclass(frozen=True, slots=True)
class Switch:
    subject: Expr
    branches: tuple[Branch, ...]
    default: Block


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    pass


@dataclass(frozen=True, slots=True)
class JoinPoints:
    """A block that can jump to the others, as each of them can to later ones. No write precedes a jump."""

    first: Block
    others: tuple[tuple[Label, Block], ...]


@dataclass(frozen=True, slots=True)
class Jump:
    label: Label


@dataclass(frozen=True, slots=True)
class Test:
    """A row of a `Table`: the next state for some values of the subject, and for all others."""

    subject: Tag | Load
    cases: tuple[tuple[int, int], ...]
    default: int


@dataclass(frozen=True, slots=True)
class Table:
    """Switches and join points under one root, as data. The states are the `tests` and then the `exits`.

    An exit may jump to a label of `resumed`, and so go on from that state. On every way to a test, there has
    been one at the parent of its place.
    """

    tests: tuple[Test, ...]
    start: int
    resumed: tuple[tuple[Label, int], ...]
    exits: tuple[Block, ...]


@dataclass(frozen=True, slots=True)
class Yield:
    """Ends the innermost `ValueBlock` or work item."""

    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Return:
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Fail:
    fault: Fault


@dataclass(frozen=True, slots=True)
class TailCall:
    """A tail call in a cycle of them: a jump. A linear recursion saves values for the way back."""

    call: Call
    saved: tuple[Expr, ...] | None = None


@dataclass(frozen=True, slots=True)
class LinearRecursion:
    """A recursion down one path that has work left on the way back, as two loops.

    In `down`, each call that had work left is a `TailCall` with values for `saved`. `up` is that work, given
    `saved` and the callee's `results`, with the roots where they were. It does nothing if they are `settled`.
    """

    down: Block
    up: Block
    saved: tuple[Var, ...]
    results: tuple[Var, ...]
    settled: Expr


@dataclass(frozen=True, slots=True)
class Worklist:
    """Does work item 0 at `start` and then the pushed ones, latest first, each with `cursor` at its place.

    All kinds but the last visit a subterm. One that `remembers` what they made of a shared one visits it
    once.
    """

    start: Root
    cursor: Root
    kinds: tuple[Block, ...]
    remembers: bool = False


@dataclass(frozen=True, slots=True)
class NextItem:
    """Goes straight on to another work item."""

    place: Place
    kind: int


@dataclass(frozen=True, slots=True)
class Reduction:
    operator: Operator
    identity: Lit
    start: Var | Lit


@dataclass(frozen=True, slots=True)
class SweepCase:
    """What a sweep does at the nodes of one constructor.

    The block has its own names for the procedure's parameters, and its root stands at the node. If it is
    `dense` it is straight, and harmless in any slot, dead or alive, so it can run without a test.
    """

    constructor: Constructor
    parameters: tuple[Parameter, ...]
    block: Block
    dense: bool


@dataclass(frozen=True, slots=True)
class Sweep:
    """Runs the cases at each node below the root, in any order, and reduces what they return.

    Beyond their parameters, the cases see only the variables in `captured`.
    """

    root: Root
    cases: tuple[SweepCase, ...]
    reductions: tuple[Reduction, ...]
    captured: tuple[Var, ...] = ()


End: TypeAlias = (
    If | Switch | JoinPoints | Jump | Table | Yield | Return | Fail | TailCall | LinearRecursion
    | Worklist | NextItem | Sweep
)  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    steps: tuple[Step, ...]
    end: End


@dataclass(frozen=True, slots=True, eq=False)
class Procedure:
    """A `constant` is computed at most once. A `piece` was outlined, and pushes to its caller's worklist.

    `span` is the name of its definition. A piece has none, since several clauses may share it.
    """

    version: Version
    parameters: tuple[Parameter, ...]
    types: tuple[TreeType, ...]  # of the roots among the parameters
    built: tuple[Root, ...]
    results: tuple[Scalar, ...]
    body: Block
    span: Span | None
    kind: Literal["function", "constant", "piece"] = "function"
    brief: bool = False  # it is a loop whose own rounds soon end
    total: bool = False  # it is proved to end for all arguments

    @property
    def roots(self) -> tuple[Root, ...]:
        return (*(p for p in self.parameters if isinstance(p, Root)), *self.built)

    @property
    def subject(self) -> Variant:
        """The type of its first root, if it is known to be that of nodes."""
        type_ = self.types[0]
        assert isinstance(type_, Variant)
        return type_

    @property
    def handed(self) -> tuple[Root, ...]:
        """The parameters that are scratch trees of its own."""
        return tuple(self.roots[n] for n in self.version.handed)


@dataclass(frozen=True, slots=True, eq=False)
class Plans:
    """Every procedure that is needed, and for each definition the one that is called from outside."""

    procedures: Mapping[Version, Procedure]
    entries: Mapping[str, Version]
