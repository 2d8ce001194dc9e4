"""The plan: a function as a decision tree over places, the same for every layout.

Plain values are scalars, each assigned once. Trees are never values: they stand at places, and blocks
test, compute, call and rearrange them there.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rew.lang.flatten import TreeType
from rew.lang.program import Extern, Number, Operator
from rew.lang.source import Span
from rew.lang.types import BOOL, I64, PTR, Array, Arrow, Constructor, Scalar, Variant
from rew.paths.moves import Move, ParallelMove
from rew.paths.stores import Path, Plane, Store

FaultKind: TypeAlias = Literal[
    "no-match", "divide-by-zero", "out-of-bounds", "step-limit", "bad-input", "deadlock"
]


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    span: Span
    message: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Root:
    """A place that is known only at run time.

    A borrowed root with `lenders` is a *view*: it lies somewhere inside one of those places, and is valid
    until one of them is written. Otherwise two roots overlap only if both are borrowed, or one is in
    an element of the array that it is `within`. If that is always the same child, the root is `at` it.
    """

    name: str
    store: Store
    kind: Literal["borrowed", "owned", "scratch"]
    lenders: tuple[Place, ...] = ()
    within: Place | None = None
    at: Place | None = None


@dataclass(frozen=True, slots=True)
class Place:
    root: Root
    path: Path = ()

    def below(self, *path: int) -> Place:
        return Place(self.root, self.path + path)

    def contains(self, other: Place) -> bool:
        return self.root is other.root and other.path[: len(self.path)] == self.path

    def overlaps(self, other: Place) -> bool:
        return self.contains(other) or other.contains(self)


@dataclass(frozen=True, slots=True, eq=False)
class Handle:
    """A function that was passed in, or a window on plain elements or a matrix. Nothing writes those
    meanwhile."""

    name: str
    type: Array | Arrow


# Arrays. Each is worked out anew wherever it is used, since planes move and nodes are unshared.


@dataclass(frozen=True, slots=True)
class Whole:
    place: Place
    type: Array


@dataclass(frozen=True, slots=True, eq=False)
class Static:
    """A constant: the scalars of each element. Its trees are all blank."""

    type: Array
    rows: tuple[tuple[Lit, ...], ...]


@dataclass(frozen=True, slots=True)
class Slice:
    array: Elements
    start: Expr
    count: Expr

    @property
    def type(self) -> Array:
        return array_type(self.array).vector


@dataclass(frozen=True, slots=True)
class Inner:
    """An inline array in an element, after so many of its bytes and links; or a row of a matrix."""

    array: Elements
    index: Expr
    offset: int
    link: int
    type: Array


Elements: TypeAlias = Handle | Whole | Static | Slice | Inner


def array_type(array: Elements) -> Array:
    assert isinstance(array.type, Array)
    return array.type


# Expressions. None faults or changes anything, but those that read must stay behind their tests.


@dataclass(frozen=True, slots=True, eq=False)
class Var:
    name: str
    type: Scalar


@dataclass(frozen=True, slots=True)
class Lit:
    type: Scalar
    value: Number = field(compare=False)
    spelling: str = field(init=False, repr=False)  # tells 0.0 from -0.0, and makes a NaN equal itself

    def __post_init__(self) -> None:
        exact = float(self.value) if self.type.kind == "float" else int(self.value)
        object.__setattr__(self, "spelling", repr(exact))


@dataclass(frozen=True, slots=True)
class Tag:
    """A layout may read it faster if it is told the `variant` that stands there."""

    place: Place
    variant: Variant | None = field(default=None, compare=False)

    @property
    def type(self) -> Scalar:
        return self.place.root.store.tag_type


@dataclass(frozen=True, slots=True)
class Load:
    place: Place
    plane: Plane

    @property
    def type(self) -> Scalar:
        return self.plane.type


@dataclass(frozen=True, slots=True)
class Address:
    """Half of where a place is: its tree if the type is `ptr`, and its position there if it is `u64`."""

    place: Place
    type: Scalar


@dataclass(frozen=True, slots=True)
class Op:
    """`bit_and` and `bit_or` also serve for `bool`, without a branch."""

    operator: Operator
    type: Scalar
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Select:
    """Evaluates only the side that it takes."""

    condition: Expr
    then: Expr
    otherwise: Expr

    @property
    def type(self) -> Scalar:
        return self.then.type


@dataclass(frozen=True, slots=True)
class Length:
    array: Elements
    type: Scalar = I64


@dataclass(frozen=True, slots=True)
class Element:
    """The scalar at an offset in an element."""

    array: Elements
    index: Expr
    offset: int
    type: Scalar


@dataclass(frozen=True, slots=True)
class Rank:
    """How many elements, which are scalars and ascend, are less than the key."""

    array: Elements
    key: Expr
    type: Scalar = I64


@dataclass(frozen=True, slots=True)
class First:
    """The address of the plain elements."""

    array: Elements
    type: Scalar = PTR


@dataclass(frozen=True, slots=True)
class IdleThreads:
    """Whether there may be threads to spare for a `Fork`."""

    type: Scalar = BOOL


def sliced(array: Elements, start: Expr, count: Expr) -> Slice:
    if isinstance(array, Slice):
        return Slice(array.array, Op("add", I64, (array.start, start)), count)
    return Slice(array, start, count)


Expr: TypeAlias = (
    Var | Lit | Tag | Load | Address | Op | Select | Length | Element | Rank | First | IdleThreads
)

TRUE, FALSE = Lit(BOOL, True), Lit(BOOL, False)


@dataclass(frozen=True, slots=True)
class Child:
    """The child of a place that an expression picks."""

    parent: Place
    index: Expr


@dataclass(frozen=True, slots=True)
class Window:
    """Elements that are lent. The callee has them as a root if they have `subtrees`, and else as a handle."""

    array: Elements
    subtrees: bool


Argument: TypeAlias = Expr | Place | Child | Window | Handle | Extern
Parameter: TypeAlias = Var | Root | Handle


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


# Steps.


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


@dataclass(frozen=True, slots=True)
class Unshare:
    """Copies the counted node at a place, if it has other owners. Those above it have none. No term
    changes."""

    place: Place
    constructor: Constructor | None


@dataclass(frozen=True, slots=True)
class Own:
    """The same for a vector."""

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
class ValueBlock:
    """Runs a block, whose `Yield`s set the variables.

    It may write trees. All its `Yield`s leave memory in one state, with the same scratch trees open.
    """

    variables: tuple[Var, ...]
    block: Block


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
