"""What steps work on: places, arrays, expressions and the arguments of calls."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rew.lang.program import Extern, Number, Operator
from rew.lang.types import BOOL, I64, PTR, Array, Arrow, Scalar, Variant
from rew.paths.stores import Path, Plane, Store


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
