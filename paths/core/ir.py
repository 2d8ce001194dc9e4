"""The core language: a definition with its helpers inlined and every intermediate value named.

The order of a block's `Let`s is the order of evaluation. Control flow in the middle of a block is a
`Branch`, whose ways meet again at the next `Let`: a join point, which may carry any value.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from rew.lang import program as source
from rew.lang.flatten import TreeType
from rew.lang.program import Constant, Extern, Operator, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import Constructor, Product, Type
from rew.paths.stores import Path
from rew.paths.trees import children, trees

Atom: TypeAlias = Variable | Constant | Extern

# One of the trees of a variable, which may be a tuple.
Component: TypeAlias = tuple[Variable, int]


@dataclass(frozen=True, slots=True, eq=False)
class Build:
    constructor: Constructor
    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Pack:
    """A tuple; or, with one operand, another name for it; or all the parts of a plain variant with arrays."""

    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    whole: Variable
    index: int


@dataclass(frozen=True, slots=True, eq=False)
class Undefined:
    """A value that nothing will look at."""


@dataclass(frozen=True, slots=True, eq=False)
class Apply:
    operator: Operator
    operands: tuple[Atom, ...]
    span: Span


DIVISIONS = ("div", "mod", "floor_div", "floor_mod")
Relation: TypeAlias = Literal["lt", "le", "eq"]


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    """Gives the index as an `int`. It is `out-of-bounds` if that is negative or not so related to the limit.
    A `message` has `%s` for the index and may have `%zu` for the limit."""

    index: Atom
    relation: Relation
    limit: Atom
    message: str
    span: Span


# These take: an array; it and a key; it and another; it and an index; it, a start and a count; an array of
# another storage; it, an index and an element; it and an element; it and an index; it and another; an array;
# a length; elements; nothing.
Action: TypeAlias = Literal[
    "len", "rank", "compare", "index", "take", "open", "slice", "convert",
    "set", "insert", "push", "remove", "concat", "sort", "room", "list", "unset",
]  # fmt: skip
UPDATES = ("set", "insert", "push", "remove", "concat", "sort")


@dataclass(frozen=True, slots=True, eq=False)
class OnArray:
    """It cannot fail: its indices are right, and the result fits its type.

    A `take` is an `index` whose element is not read again through the same variable. A `set` replaces what it
    has taken if they have the same `element`. An `open` takes such an element only for the sake of its place.
    """

    action: Action
    operands: tuple[Atom, ...]
    span: Span
    element: Hashable = None
    fresh: bool = False  # the element that it replaces is unset

    @property
    def is_prefix(self) -> bool:
        start = self.operands[1] if self.action == "slice" else None
        return isinstance(start, Constant) and start.value == 0


@dataclass(frozen=True, slots=True, eq=False)
class Invoke:
    routine: str
    operands: tuple[Atom, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class InvokeExternal:
    callee: Atom
    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Branch:
    """What a block yields."""

    block: Block
    span: Span


# These only arrange values, and so cost nothing until the result is needed in memory.
Structural: TypeAlias = Build | Pack | Item | Undefined
Operation: TypeAlias = Structural | Apply | Check | OnArray | Invoke | InvokeExternal | Branch


@dataclass(frozen=True, slots=True, eq=False)
class Let:
    variable: Variable
    operation: Operation


@dataclass(frozen=True, slots=True, eq=False)
class Arm:
    """A clause. It has no span if the user did not write it as one."""

    pattern: Pattern
    guard: Block | None
    body: Block
    span: Span | None


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    subject: Atom
    arms: tuple[Arm, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Yield:
    value: Atom
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Abort:
    message: str
    span: Span


End: TypeAlias = Case | Yield | Abort


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """`size` counts the `Let`s and ends at any depth. `joins` says whether a join point carries a tree."""

    lets: tuple[Let, ...]
    end: End
    size: int = field(init=False, repr=False)
    joins: bool = field(init=False, repr=False)

    def __post_init__(self) -> None:
        inner = [block for part in (*self.lets, self.end) for block in blocks(part)]
        object.__setattr__(self, "size", len(self.lets) + 1 + sum(block.size for block in inner))
        object.__setattr__(self, "joins", any(map(joins, (*self.lets, self.end))))


@dataclass(frozen=True, slots=True)
class Looping:
    """What is known of a loop. It ends if it is `counted` or `brief`, and if it is `brief`, soon enough that
    nobody need interrupt it. It is given the `rewritten` trees of its state without other owners."""

    counted: bool
    brief: bool
    rewritten: frozenset[int]


@dataclass(frozen=True, slots=True, eq=False)
class Routine:
    """A definition, or a worker or a loop of one. If it `normalizes`, its body is the `Case` on `target` that
    is tried at each subterm. If it is `scheduled`, its body only says that it may fail: it consumes nothing,
    and makes its results."""

    name: str
    span: Span
    parameters: tuple[Variable, ...]
    result: Type
    body: Block
    target: Variable | None = None
    normalizes: bool = False
    loop: Looping | None = None
    scheduled: source.Scheduled | None = None
    total: bool = False  # it is proved to end for all arguments

    @property
    def trees(self) -> tuple[TreeType, ...]:
        """Those of the parameters, which are counted across all of them."""
        return tuple(tree for parameter in self.parameters for tree in trees(parameter.type))

    @property
    def targets(self) -> tuple[int, ...]:
        return tuple(n for n, (owner, _) in enumerate(components(*self.parameters)) if owner is self.target)


Routines: TypeAlias = Mapping[str, Routine]


def blocks(part: Let | End) -> list[Block]:
    """The blocks just inside a `Let` or an end."""
    if isinstance(part, Let):
        return [part.operation.block] if isinstance(part.operation, Branch) else []
    arms = part.arms if isinstance(part, Case) else ()
    return [block for arm in arms for block in (arm.guard, arm.body) if block]


def with_blocks(block: Block, change: Callable[[Block], Block]) -> Block:
    """The block with those just inside it changed."""
    lets = [
        Let(let.variable, Branch(change(branch.block), branch.span))
        if isinstance(branch := let.operation, Branch)
        else let
        for let in block.lets
    ]
    if isinstance(end := block.end, Case):
        arms = [
            Arm(arm.pattern, arm.guard and change(arm.guard), change(arm.body), arm.span) for arm in end.arms
        ]
        end = replace(end, arms=tuple(arms))
    return Block(tuple(lets), end)


def either(subject: Atom, pattern: Pattern, then: Block, otherwise: Block) -> Branch:
    arms = (
        Arm(pattern, None, then, None),
        Arm(source.Wildcard(pattern.type, pattern.span), None, otherwise, None),
    )
    return Branch(Block((), Case(subject, arms, pattern.span)), pattern.span)


def joins(part: Let | End) -> bool:
    """Whether it is or holds a join point that carries a tree."""
    if isinstance(part, Let) and isinstance(part.operation, Branch) and trees(part.variable.type):
        return True
    return any(block.joins for block in blocks(part))


def within(*parts: Let | End) -> Iterator[Let | End]:
    """These, and every `Let` and end inside them, in the order of the text."""
    pending = list(reversed(parts))
    while pending:
        yield (part := pending.pop())
        for block in reversed(blocks(part)):
            pending += block.end, *reversed(block.lets)


def invocations(block: Block) -> Iterator[tuple[Let, Invoke]]:
    for part in within(*block.lets, block.end):
        if isinstance(part, Let) and isinstance(part.operation, Invoke):
            yield part, part.operation


def operands(part: Let | End) -> tuple[Atom, ...]:
    """What a `Let` or an end mentions itself, apart from its blocks."""
    match part.operation if isinstance(part, Let) else part:
        case Build(operands=atoms) | Pack(atoms) | Apply(operands=atoms) | Invoke(operands=atoms):
            return atoms
        case OnArray(operands=atoms):
            return atoms
        case Check(index, _, limit):
            return index, limit
        case InvokeExternal(callee, atoms):
            return callee, *atoms
        case Item(atom) | Case(atom) | Yield(atom):
            return (atom,)
    return ()


def mentions(let: Let) -> set[Variable]:
    """The variables that it uses at any depth, its own among them."""
    return {atom for part in within(let) for atom in operands(part) if isinstance(atom, Variable)}


def free(block: Block) -> list[Variable]:
    """The variables that it uses but does not define, in the order of the text."""
    parts = list(within(*block.lets, block.end))
    own = {part.variable for part in parts if isinstance(part, Let)}
    own.update(v for part in parts if isinstance(part, Case) for arm in part.arms for v in bound(arm.pattern))
    used = dict.fromkeys(atom for part in parts for atom in operands(part))
    return [atom for atom in used if isinstance(atom, Variable) and atom not in own]


def components(*atoms: Atom) -> list[Component]:
    return [(atom, n) for atom in atoms if isinstance(atom, Variable) for n in range(len(trees(atom.type)))]


def aliased(operation: Pack | Item) -> list[Component]:
    """The trees that the operation gives new names to."""
    if isinstance(operation, Pack):
        return components(*operation.operands)
    whole = operation.whole.type
    assert isinstance(whole, Product)
    if not (own := len(trees(whole.items[operation.index]))):
        return []
    before = sum(len(trees(item)) for item in whole.items[: operation.index])
    return components(operation.whole)[before : before + own]


def subpatterns(pattern: Pattern) -> tuple[Pattern, ...]:
    match pattern:
        case source.Binding():
            return (pattern.pattern,)
        case source.ConstructorPattern(fields=parts) | source.TuplePattern(items=parts):
            return parts
        case source.OrPattern():
            return pattern.alternatives
        case source.ArrayPattern():
            return (*pattern.items, pattern.rest) if pattern.rest else pattern.items
    return ()


def with_subpatterns(pattern: Pattern, change: Callable[[Pattern], Pattern]) -> Pattern:
    parts = tuple([change(part) for part in subpatterns(pattern)])
    match pattern:
        case source.Binding(type_, span, variable):
            return source.Binding(type_, span, variable, parts[0])
        case source.ConstructorPattern(type_, span, constructor):
            return source.ConstructorPattern(type_, span, constructor, parts)
        case source.TuplePattern(type_, span) | source.OrPattern(type_, span):
            return type(pattern)(type_, span, parts)
    return pattern


def bound(pattern: Pattern) -> Iterator[Variable]:
    if isinstance(pattern, source.Binding):
        yield pattern.variable
    for part in subpatterns(pattern)[: 1 if isinstance(pattern, source.OrPattern) else None]:
        yield from bound(part)


def placed(case: Case, pattern: Pattern) -> Iterator[tuple[Pattern, list[tuple[Component, Path]]]]:
    """Each part of a pattern that holds trees, and for each of those where it lies in the subject."""
    pending: list[tuple[Pattern, list[tuple[Component, Path]]]]
    pending = [(pattern, [(component, ()) for component in components(case.subject)])]
    while pending:
        pattern, places = pending.pop()
        if not places:
            continue
        yield pattern, places
        parts = subpatterns(pattern)
        if isinstance(pattern, source.Binding | source.OrPattern):
            pending += [(part, places) for part in parts]
            continue
        counts = [len(trees(part.type)) for part in parts]
        if isinstance(pattern, source.ConstructorPattern) and pattern.constructor.variant.is_tree:
            ((component, path),) = places
            places = [(component, (*path, step)) for step in children(pattern.constructor)]
        elif isinstance(pattern, source.ConstructorPattern):
            earlier = pattern.constructor.variant.constructors[: pattern.constructor.index]
            places = places[sum(len(children(each)) for each in earlier) :]
        for part, count in zip(parts, counts, strict=True):
            pending.append((part, places[:count]))
            places = places[count:]
