"""What a host knows of a compiled program. It is cached beside the build, so that using one needs no
compiler. Types and constructors are the checker's own, and are compared by identity.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rew.lang.flatten import TreeType
from rew.lang.source import Span
from rew.lang.types import Array, Arrow, Constructor, Layout, Product, Scalar, Type, Variant

LIBRARY_FILE = "module.so"
INTERFACE_FILE = "interface.pickle"


@dataclass(frozen=True, slots=True)
class Plane:
    """One scalar or inline array of one constructor, the latter as its `Record` has it. If `any_bits` is
    false, some bit patterns are no value of it."""

    name: str
    type: Scalar | Array
    offset: int
    any_bits: bool


@dataclass(frozen=True, slots=True)
class Node:
    """A constructor as the counted layout keeps it: its heading's tag and size, and where its cells are."""

    tag: int
    size: int
    offsets: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Member:
    """A constructor as one storage keeps it. Whatever the layout, Python's values go by way of its `node`."""

    constructor: Constructor
    tag: int
    planes: tuple[Plane, ...]
    children: tuple[TreeType, ...]
    node: Node


@dataclass(frozen=True, slots=True)
class Storage:
    """How trees are kept. Programs whose storages have one fingerprint can work on each other's trees."""

    layout: Layout
    arity: int
    tag_type: Scalar
    members: tuple[Member, ...]
    fingerprint: int

    @property
    def planes(self) -> list[Plane]:
        return [plane for member in self.members for plane in member.planes]


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type
    rewritten: bool


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    result: Type
    doc: str
    span: Span

    def without(self, in_place: Iterable[bool]) -> Type | None:
        """What a caller gets: the result without the target's trees that are rewritten `in_place`."""
        dropped, done = iter(in_place), list[Type | None]()
        pending = [(self.result, False)]  # Tuples may nest more deeply than Python's stack.
        while pending:
            match pending.pop():
                case Product(items) as whole, False:
                    pending += [(whole, True), *((item, False) for item in reversed(items))]
                case Product(items), True:
                    kept = [item for _ in items if (item := done.pop())][::-1]
                    done.append(Product(tuple(kept)) if len(kept) > 1 else kept[0] if kept else None)
                case Variant(is_tree=True) | Array(is_tree=True) as tree, _:
                    done.append(None if next(dropped, False) else tree)
                case plain, _:
                    done.append(plain)
        return done.pop()

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(f'{p.name} : {p.type}' for p in self.parameters)}) : {self.result}"


@dataclass(frozen=True, slots=True)
class Machine:
    """A node. `step` takes each tree of the state, the address of its `record`, and the `inputs`. `start`
    takes that address, and builds the trees. The `box` is the type of the tree that has no name in the
    spec."""

    step: Signature
    start: Signature
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    record: Product
    box: Variant | None
    heading: str

    def __str__(self) -> str:
        return self.heading


@dataclass(frozen=True, slots=True)
class Interface:
    """`structures` has a digest of each type's definition, whatever its layout. Like `storages`, it also has
    the arrays with subtrees that functions take or give, as vectors. `arrows` are the types of the function
    parameters, in the order of the library's adapters. `generic` and `synonyms` are the program's."""

    name: str
    variants: Mapping[str, Variant]
    aliases: Mapping[str, Type]
    structures: Mapping[TreeType, int]
    storages: Mapping[TreeType, Storage]
    signatures: Mapping[str, Signature]
    machines: Mapping[str, Machine]
    externs: Mapping[str, Arrow]
    arrows: tuple[Arrow, ...]
    generic: tuple[str, ...]
    synonyms: tuple[tuple[str, str], ...]
