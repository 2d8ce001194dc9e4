"""The types of a checked program. Aliases are gone; variants are compared by identity."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from rew.lang.source import Span

Layout: TypeAlias = Literal["bfs", "linked", "counted"]
LAYOUT_NAMES: tuple[Layout, ...] = get_args(Layout)

# Python's `int | None` is the variant `int? = None | Some(int)`.
OPTIONAL, ABSENT = "?", "None"


@dataclass(frozen=True, slots=True)
class Scalar:
    name: str
    kind: Literal["signed", "unsigned", "float", "bool", "ptr"]
    bits: int

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.kind == "float"

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.kind == "signed" else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1

    def __str__(self) -> str:
        return {"i64": "int", "f64": "float"}.get(self.name, self.name)


I8, I16, I32, I64 = (Scalar(f"i{bits}", "signed", bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Scalar(f"u{bits}", "unsigned", bits) for bits in (8, 16, 32, 64))
F32, F64 = (Scalar(f"f{bits}", "float", bits) for bits in (32, 64))
BOOL = Scalar("bool", "bool", 8)
PTR = Scalar("ptr", "ptr", 64)
SCALARS = {s.name: s for s in (I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, BOOL, PTR)}
BUILT_IN_TYPES = {**SCALARS, "int": I64, "float": F64}


@dataclass(eq=False)
class Variant:
    """A sum type, which is a tree if it is recursive or is not plain. Types refer to each other, so the
    checker fills in `constructors` and `is_tree` later. It has no slots, so that one from a pickle without
    `arguments` has the default.

    The name of one in a named module has a prefix, and that of an instance has arguments: `bids.list<int>`.
    """

    name: str
    layout: Layout
    span: Span = field(repr=False)
    constructors: tuple[Constructor, ...] = field(default=(), repr=False)
    is_tree: bool = False
    arguments: tuple[Type, ...] = field(default=(), repr=False)

    @property
    def prefix(self) -> str:
        """That of its module."""
        return self.family[: self.family.rfind(".") + 1]

    @property
    def family(self) -> str:
        """The name of its definition, which the instances of a generic one share."""
        return OPTIONAL if self.is_optional else self.name.partition("<")[0]

    @property
    def is_optional(self) -> bool:
        return self.name.endswith(OPTIONAL)

    @property
    def absent(self) -> Constructor | None:
        """In a program of the DSL, the constructor that stands for `None`."""
        return next((c for c in (*self.constructors[:1], *self.constructors[-1:]) if c.name == ABSENT), None)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Field:
    name: str | None
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Constructor:
    name: str
    variant: Variant = field(repr=False)
    index: int = field(repr=False)
    fields: tuple[Field, ...] = field(repr=False)
    span: Span = field(repr=False)

    @property
    def qualified(self) -> str:
        """Its name in the program, which it shares only with its like in other instances."""
        return self.variant.prefix + self.name


@dataclass(frozen=True, slots=True, eq=False)
class Product:
    """A tuple of two or more items. Tuples may nest more deeply than Python's stack, so nothing recurses."""

    items: tuple[Type, ...]

    def tokens(self) -> tuple[Type | str, ...]:
        """The type as it is written: punctuation, and the types that are not tuples."""
        found: list[Type | str] = []
        pending: list[Type | str] = [self]
        while pending:
            if isinstance(next_ := pending.pop(), Product):
                pending.append(")")
                for item in reversed(next_.items):
                    pending += item, ", "
                pending[-1] = "("
            else:
                found.append(next_)
        return tuple(found)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Product) and self.tokens() == other.tokens())

    def __hash__(self) -> int:
        return hash(self.tokens())

    def __str__(self) -> str:
        return "".join(map(str, self.tokens()))


@dataclass(frozen=True)
class Array:
    """One with a `capacity` is *inline*: it lies inside whatever holds it, and if it is `fixed` it is always
    full. Any other is a *vector*, which is a counted node of its own. `text` only changes how it is
    written."""

    element: Type
    capacity: int | None = None
    fixed: bool = False
    text: bool = False

    @property
    def is_tree(self) -> bool:
        """Whether it has subtrees, and so crosses to C and to Python as a counted tree does."""
        return not is_plain(self.element)

    @property
    def vector(self) -> Array:
        """The same without a bound."""
        return Array(self.element, text=self.text)

    def fits(self, length: int) -> bool:
        return self.capacity is None or (length == self.capacity if self.fixed else length <= self.capacity)

    def __setstate__(self, state: list[Type] | dict[str, object]) -> None:
        """The first pickles have a list of just the element."""
        self.__dict__.update({"element": state[0]} if isinstance(state, list) else state)

    def __str__(self) -> str:
        if self.capacity is None:
            return "str" if self.text else f"[{self.element}]"
        return f"[{self.element}; {'' if self.fixed else '..'}{self.capacity}]"


STR = Array(U8, text=True)


@dataclass(frozen=True, slots=True)
class Arrow:
    """The type of a function parameter or of an outside function."""

    parameters: tuple[Scalar, ...]
    result: Scalar
    pure: bool

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.parameters))
        parameters = listed if len(self.parameters) == 1 else f"({listed})"
        return f"{'pure ' if self.pure else ''}{parameters} -> {self.result}"


Type: TypeAlias = Scalar | Variant | Product | Array | Arrow


def present(type_: Type) -> Type:
    """The `X` of Python's `X | None`, and any other type itself."""
    return type_.arguments[0] if isinstance(type_, Variant) and type_.is_optional else type_


def holds_tree(type_: Type) -> bool:
    """Whether this is a tree type or an array with subtrees, or a tuple with one inside."""
    inside = type_.tokens() if isinstance(type_, Product) else (type_,)
    return any(isinstance(part, Variant | Array) and part.is_tree for part in inside)


def is_plain(type_: Type) -> bool:
    """Whether all of a value can lie inside a node: it holds no tree and no vector."""
    inside = type_.tokens() if isinstance(type_, Product) else (type_,)
    return not holds_tree(type_) and all(
        part.capacity is not None for part in inside if isinstance(part, Array)
    )
