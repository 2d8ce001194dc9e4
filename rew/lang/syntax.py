"""The untyped syntax tree, which the parser and the Python front end both produce.

Names are still strings. Nodes are compared by identity, and none stands in two places.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from rew.lang.program import Operator
from rew.lang.source import Span

# A number is kept exact until its type is known, so that it is rounded only once.
Exact: TypeAlias = bool | int | Decimal


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Name(Node):
    """A name, wherever it stands: as a type, a variable in a pattern, or an expression.

    That of something in a named module has dots in it.
    """

    text: str


@dataclass(frozen=True, slots=True, eq=False)
class AppliedType(Node):
    name: Name
    arguments: tuple[Type, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OptionalType(Node):
    """Python's `X | None`."""

    present: Type


@dataclass(frozen=True, slots=True, eq=False)
class TupleType(Node):
    items: tuple[Type, ...]


@dataclass(frozen=True, slots=True, eq=False)
class ArrayType(Node):
    """The capacity is a literal, or the name of a constant."""

    element: Type
    capacity: Constant | Name | None = None
    fixed: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class ArrowType(Node):
    parameters: tuple[Type, ...]
    result: Type
    pure: bool


Type: TypeAlias = Name | AppliedType | OptionalType | TupleType | ArrayType | ArrowType


@dataclass(frozen=True, slots=True, eq=False)
class Constant(Node):
    """A literal, in a pattern or in an expression."""

    value: Exact


@dataclass(frozen=True, slots=True, eq=False)
class Absent(Node):
    """Python's `None`, in a pattern or in an expression."""


@dataclass(frozen=True, slots=True, eq=False)
class Wildcard(Node):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class AsPattern(Node):
    pattern: Pattern
    name: Name


@dataclass(frozen=True, slots=True, eq=False)
class ConstructorPattern(Node):
    """The `labels` name the last of the fields. If there are any, fields may be left out."""

    name: Name
    fields: tuple[Pattern, ...]
    labels: tuple[Name, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class TuplePattern(Node):
    items: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OrPattern(Node):
    alternatives: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Text(Node):
    """A string, in a pattern or in an expression."""

    value: bytes


@dataclass(frozen=True, slots=True, eq=False)
class ArrayPattern(Node):
    items: tuple[Pattern, ...]
    rest: Pattern | None = None


Pattern: TypeAlias = (
    Name
    | Constant
    | Text
    | Absent
    | Wildcard
    | AsPattern
    | ConstructorPattern
    | TuplePattern
    | OrPattern
    | ArrayPattern
)


@dataclass(frozen=True, slots=True, eq=False)
class Construct(Node):
    """The `labels` name the last of the fields."""

    name: Name
    fields: tuple[Expression, ...]
    labels: tuple[Name, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Update(Node):
    """`{ value with label = field, ... }`."""

    value: Expression
    labels: tuple[Name, ...]
    fields: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Tuple(Node):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Call(Node):
    """Of a definition, an extern, a function parameter, a built-in function or a cast."""

    name: Name
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Operation(Node):
    """An operator, which no definition can hide. `symbol` is its spelling, for messages.

    A `cast` has the name of its type for a symbol. `real` turns an integer into a float of the width
    that is wanted and leaves a float as it is, as Python does before `/` or `math.sqrt`.
    """

    operator: Operator | Literal["and", "or", "real"]
    symbol: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Annotated(Node):
    """An expression that must have the given type."""

    value: Expression
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Select(Node):
    """A field or a member of a named module; or in Python, a tuple's item by its index."""

    value: Expression
    key: str | int


@dataclass(frozen=True, slots=True, eq=False)
class If(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Clause(Node):
    """`implied` marks a clause that the user did not write, which may be dead without a warning."""

    pattern: Pattern
    guard: Expression | None
    body: Expression
    implied: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Match(Node):
    keyword: Literal["match", "let", "rewrite", "normalize"]
    subject: Expression
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Fail(Node):
    message: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class ArrayOf(Node):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Each:
    """`pattern in source`, or with a `stop`, `pattern in source .. stop`."""

    pattern: Pattern
    source: Expression
    stop: Expression | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Comprehension(Node):
    each: Each
    condition: Expression | None
    element: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Loop(Node):
    """As the checked program's."""

    each: Each | None
    pattern: Pattern
    start: Expression
    condition: Expression | None
    next: Expression


@dataclass(frozen=True, slots=True, eq=False)
class SortBy(Node):
    array: Expression
    pattern: Pattern
    key: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Lambda(Node):
    """It stands only as an argument. The pattern is for the tuple of its parameters, unless it has one."""

    pattern: Pattern
    body: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Unset(Node):
    """As the checked program's. It has any type."""


@dataclass(frozen=True, slots=True, eq=False)
class Fby(Node):
    """This and the next three stand only in reactive nodes, and never reach the checker."""

    first: Expression
    later: Expression


@dataclass(frozen=True, slots=True, eq=False)
class When(Node):
    """`value`, at the ticks where the `variable` matches the `case`."""

    value: Expression
    variable: Name
    case: Constant | ConstructorPattern


@dataclass(frozen=True, slots=True, eq=False)
class Merge(Node):
    variable: Name
    arms: tuple[Clause, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Restart(Node):
    instance: Call
    condition: Expression


@dataclass(frozen=True, slots=True, eq=False)
class OneOrMany(Node):
    """A variable that must have the given type, or be an array of that."""

    value: Name
    type: Type


Expression: TypeAlias = (
    Name | Constant | Construct | Tuple | Call | Operation | Annotated | Select | If | Match | Fail
    | Text | ArrayOf | Comprehension | Loop | SortBy | Lambda | Unset | Update | Absent
    | Fby | When | Merge | Restart | OneOrMany
)  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Attribute(Node):
    name: str
    argument: Name | None


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    name: Name | None
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Constructor:
    name: Name
    fields: tuple[Field, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Variant:
    """One that is `nullable` has Python's `None` as a last constructor, and is its own optional type."""

    name: Name
    constructors: tuple[Constructor, ...]
    attributes: tuple[Attribute, ...] = ()
    variables: tuple[Name, ...] = ()
    nullable: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Alias:
    name: Name
    type: Type
    variables: tuple[Name, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Parameter:
    name: Name
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A definition. A constant has `None` for its parameters."""

    name: Name
    parameters: tuple[Parameter, ...] | None
    result: Type
    body: Expression
    attributes: tuple[Attribute, ...] = ()
    doc: str = ""
    variables: tuple[Name, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Equation(Node):
    pattern: Pattern
    type: Type | None
    value: Expression


@dataclass(frozen=True, slots=True, eq=False)
class ReactiveNode:
    """The checker gets a function in its place, as it does for a `Network`."""

    name: Name
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    equations: tuple[Equation, ...]
    attributes: tuple[Attribute, ...]
    doc: str


@dataclass(frozen=True, slots=True, eq=False)
class Streams(Node):
    declared: tuple[Parameter, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Task(Node):
    outputs: tuple[Name | Wildcard, ...]
    value: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Repetition(Node):
    each: Each
    body: tuple[Statement, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Choice(Node):
    condition: Expression
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...]


Statement: TypeAlias = Streams | Task | Repetition | Choice


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    name: Name
    parameters: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    body: tuple[Statement, ...]
    attributes: tuple[Attribute, ...]
    doc: str
    variables: tuple[Name, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Extern:
    name: Name
    type: Type
    pure: bool


@dataclass(frozen=True, slots=True, eq=False)
class Use:
    module: Name
    replacements: tuple[Alias, ...]
    name: Name | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Broken:
    """What could not be read, with the names it may have defined: their uses draw no more errors.

    A missing module or an unclosed comment may have defined any name, and has `None`.
    """

    names: frozenset[str] | None


Definition: TypeAlias = Variant | Alias | Function | ReactiveNode | Network | Extern | Broken


def bound_by(pattern: Pattern) -> Iterator[Name]:
    match pattern:
        case Name():
            yield pattern
        case AsPattern():
            yield from (*bound_by(pattern.pattern), pattern.name)
        case OrPattern():
            yield from bound_by(pattern.alternatives[0])
        case ConstructorPattern(fields=parts) | TuplePattern(items=parts):
            yield from (name for part in parts for name in bound_by(part))
        case ArrayPattern():
            yield from (name for part in (*pattern.items, pattern.rest) if part for name in bound_by(part))
