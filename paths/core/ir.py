"""The core language: a definition with its helpers inlined and every intermediate value named.

The order of the `Bind`s is the order of evaluation, and control flow that yields a tree stands only
at the end of a term. So at each call, what is still needed is just the free variables of the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from rew.lang.program import Constant, Extern, Operator, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import Constructor, Type

Atom: TypeAlias = Variable | Constant | Extern


@dataclass(frozen=True, slots=True, eq=False)
class Build:
    constructor: Constructor
    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Pack:
    """A tuple; or, with one operand, another name for it."""

    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    whole: Variable
    index: int


@dataclass(frozen=True, slots=True, eq=False)
class Apply:
    operator: Operator
    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Invoke:
    routine: str
    operands: tuple[Atom, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class InvokeOutside:
    callee: Atom
    operands: tuple[Atom, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Nested:
    """Control flow that yields a plain value. It changes no tree that exists outside it."""

    term: Term


Operation: TypeAlias = Build | Pack | Item | Apply | Invoke | InvokeOutside | Nested


def variables(*atoms: Atom) -> frozenset[Variable]:
    return frozenset(atom for atom in atoms if isinstance(atom, Variable))


def uses(operation: Operation) -> frozenset[Variable]:
    match operation:
        case Nested(term):
            return term.extent.free
        case Item(whole):
            return variables(whole)
        case InvokeOutside(callee, operands):
            return variables(callee, *operands)
        case _:
            return variables(*operation.operands)


@dataclass(frozen=True, slots=True)
class Extent:
    """A term's free variables, its size with shared parts written out, and its number of `Yield`s."""

    free: frozenset[Variable]
    size: int
    exits: int


@dataclass(frozen=True, slots=True, eq=False)
class Bind:
    variable: Variable
    operation: Operation
    body: Term
    extent: Extent = field(init=False, repr=False)

    def __post_init__(self) -> None:
        rest = self.body.extent
        own = self.operation.term.extent.size if isinstance(self.operation, Nested) else 1
        free = (rest.free - {self.variable}) | uses(self.operation)
        object.__setattr__(self, "extent", Extent(free, own + rest.size, rest.exits))


@dataclass(frozen=True, slots=True, eq=False)
class Arm:
    """A clause. `renamed` gives this copy's variable for each of the pattern's; an `if` has no span."""

    pattern: Pattern
    renamed: Mapping[Variable, Variable]
    guard: Term | None
    body: Term
    span: Span | None

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.guard, self.body) if self.guard else (self.body,)


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    subject: Atom
    arms: tuple[Arm, ...]
    extent: Extent = field(init=False, repr=False)

    def __post_init__(self) -> None:
        free = variables(self.subject).union(
            *(term.extent.free.difference(arm.renamed.values()) for arm in self.arms for term in arm.terms)
        )
        size = 1 + sum(term.extent.size for arm in self.arms for term in arm.terms)
        exits = sum(arm.body.extent.exits for arm in self.arms)
        object.__setattr__(self, "extent", Extent(free, size, exits))


@dataclass(frozen=True, slots=True, eq=False)
class Yield:
    value: Atom

    @property
    def extent(self) -> Extent:
        return Extent(variables(self.value), 1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Abort:
    @property
    def extent(self) -> Extent:
        return Extent(frozenset(), 1, 0)


Term: TypeAlias = Bind | Case | Yield | Abort


@dataclass(frozen=True, slots=True, eq=False)
class Routine:
    """A definition, or a piece of one that was too large to repeat. If it `normalizes`, its body is the
    `Case` on `target` that is tried at each subterm."""

    name: str
    span: Span
    parameters: tuple[Variable, ...]
    result: Type
    body: Term
    target: Variable | None = None
    normalizes: bool = False


def straight(term: Term) -> tuple[list[Bind], Term]:
    """The `Bind`s that a term starts with, and the rest of it."""
    binds = []
    while isinstance(term, Bind):
        binds.append(term)
        term = term.body
    return binds, term


def invoked(term: Term) -> Iterator[str]:
    """The routines that a term calls."""
    while isinstance(term, Bind):
        match term.operation:
            case Invoke(routine):
                yield routine
            case Nested(inner):
                yield from invoked(inner)
        term = term.body
    if isinstance(term, Case):
        for arm in term.arms:
            for inner in arm.terms:
                yield from invoked(inner)


def graft(term: Term, variable: Variable, rest: Term) -> Term:
    """`term`, going on with `rest` wherever it yields."""
    match term:
        case Bind():
            return Bind(term.variable, term.operation, graft(term.body, variable, rest))
        case Case(subject, arms):
            return Case(subject, tuple(replace(arm, body=graft(arm.body, variable, rest)) for arm in arms))
        case Yield(value):
            return Bind(variable, Pack((value,)), rest)
        case Abort():
            return term
