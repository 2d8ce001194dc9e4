"""How the values of a type are kept: as scalars in planes, and as child slots.

A store covers a root type and every tree type that it reaches, so a list alone and a list inside a
binary tree are kept differently. Each scalar of each constructor has a plane of its own.

On `counted` a node is a record that depends only on its constructor, and a plane is one field of those
records. So plans keep all such trees in one store, the *heap*, and a type's own store only says what it can
hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from rew.lang.flatten import TreeType, children, is_inline, is_matrix, labelled_fields, reached, trees
from rew.lang.program import Program
from rew.lang.records import record
from rew.lang.types import U8, U16, Array, Constructor, Layout, Scalar, Variant

# A word over child indices. A constructor's children are its trees, counted from zero.
Path: TypeAlias = tuple[int, ...]
# The layers and the nodes that a term takes in a store.
Extent: TypeAlias = tuple[int, int]

WORD, EXACT_WORDS = 8, 32  # a counted node of more words is padded, as runtime/base/node.h says
CACHE_LINE = 64


_COUNTED: Layout = "counted"


def cache_lines(size: int) -> int:
    """How many it takes to hold so many bytes."""
    return -(-size // CACHE_LINE)


def blank(variant: Variant) -> Constructor | None:
    """The constructor that has tag 0 and takes no room: the first without fields."""
    return next((c for c in variant.constructors if not c.fields), None)


def extent_of(constructor: Constructor, below: Sequence[Extent]) -> Extent:
    if constructor is blank(constructor.variant):
        return 0, 0
    return 1 + max((layers for layers, _ in below), default=0), 1 + sum(nodes for _, nodes in below)


def widest(extents: Iterable[Extent | None]) -> Extent | None:
    """One that covers all that are given."""
    given = [extent for extent in extents if extent]
    return (max(layers for layers, _ in given), max(nodes for _, nodes in given)) if given else None


@dataclass(frozen=True, slots=True)
class Plane:
    """The array of one scalar of one constructor. `offset` is the bytes a slot has in earlier planes, or on
    `counted` those that its node has before it."""

    name: str
    type: Scalar
    offset: int

    @property
    def bytes(self) -> int:
        return self.type.bits // 8


@dataclass(frozen=True, slots=True)
class ArrayPlane:
    """The same for one inline array, as its `Record` has it. One that has only children takes no bytes."""

    name: str
    type: Array
    offset: int

    @property
    def bytes(self) -> int:
        return record(self.type).size


@dataclass(frozen=True, slots=True, eq=False)
class Store:
    """The planes are, in order: the tags, on `linked` `arity` 32-bit links a slot, and the fields.

    `numbers` tell all its constructors apart, but for the blanks. They are also the `tags` that memory holds,
    except that a counted node has its constructor's position in its own type.
    """

    name: str
    layout: Layout | Literal["inline", "window"]
    variants: tuple[Variant, ...] = field(repr=False)
    arity: int = field(repr=False)
    tag_type: Scalar = field(repr=False)
    tags: Mapping[Constructor, int] = field(repr=False)
    numbers: Mapping[Constructor, int] = field(repr=False)
    cells: Mapping[Constructor, tuple[Plane | ArrayPlane, ...]] = field(repr=False)
    planes: Mapping[Constructor, tuple[Plane, ...]] = field(repr=False)  # the cells that are scalars
    slot_bytes: int = field(repr=False)

    @property
    def pooled(self) -> bool:
        """Whether disjoint subtrees get their nodes from, and give them back to, one shared pool."""
        return self.layout != "bfs"

    @property
    def counted(self) -> bool:
        return self.layout == "counted"

    @property
    def pool(self) -> Store | None:
        """Where the nodes below a root of this store are."""
        return self

    def holds(self, type_: TreeType) -> bool:
        """Whether a root may be of that type."""
        return self.counted and type_.capacity is None if isinstance(type_, Array) else type_ in self.variants

    @property
    def hole(self) -> int:
        """The tag of a node that stands above finished subtrees but is not built yet."""
        return max(self.numbers.values(), default=0) + 1

    def words(self, constructor: Constructor | None) -> int:
        """The size of a counted node. It is 0 for a constructor that holds nothing, and so needs none, and
        for a hole."""
        if not constructor or not (self.cells[constructor] or children(constructor)):
            return 0
        fields = sum(plane.bytes for plane in self.cells[constructor])
        words = 1 + len(children(constructor)) + -(-fields // WORD)
        return words if words <= EXACT_WORDS else -(-words // EXACT_WORDS) * EXACT_WORDS

    def size_class(self, constructor: Constructor) -> int:
        """The same as the runtime numbers it."""
        words = self.words(constructor)
        return words if words <= EXACT_WORDS else EXACT_WORDS - 1 + words // EXACT_WORDS


def stores_of(program: Program) -> dict[TreeType, Store]:
    """The store of each type that a tree's handle may have: the tree types, and then the arrays with subtrees
    that definitions take or give. Types of one layout that reach each other share one."""
    variants = [variant for variant in program.variants.values() if variant.is_tree]
    passed = [p.type for f in program.functions.values() for p in f.parameters if not is_matrix(p.type)]
    passed += (function.result for function in program.functions.values())
    roots = dict.fromkeys([*variants, *(tree for type_ in passed for tree in trees(type_))])
    shared: dict[tuple[Layout, tuple[Variant, ...]], Store] = {}
    stores = {}
    for root in roots:
        inside = reached(root)
        name, layout = (root.name, root.layout) if isinstance(root, Variant) else ("array", _COUNTED)
        key = layout, tuple(variant for variant in variants if variant in inside)
        if key not in shared:
            shared[key] = _store(name, *key)
        stores[root] = shared[key]
    return stores


def heap_of(stores: Mapping[TreeType, Store], elements: Set[Variant]) -> Store:
    """The store of all that any counted type can hold, and of the `elements` of vectors."""
    counted = [store for store in stores.values() if store.counted]
    held = {variant for store in counted for variant in store.variants} | elements
    variants = tuple(variant for variant in stores if isinstance(variant, Variant) and variant in held)
    return next((store for store in counted if store.variants == variants), None) or _store(
        "heap", _COUNTED, variants
    )


def as_counted(store: Store) -> Store:
    """How the same types would be kept on `counted`."""
    return store if store.counted else _store(store.name, _COUNTED, store.variants)


def _store(name: str, layout: Layout, variants: tuple[Variant, ...]) -> Store:
    constructors = [c for variant in variants for c in variant.constructors]
    blanks = {blank(variant) for variant in variants}
    tagged = {c: tag for tag, c in enumerate((c for c in constructors if c not in blanks), start=1)}
    arity = max((len(children(c)) for c in constructors), default=0)
    tag_type = U8 if len(tagged) < 255 and layout != "counted" else U16
    offset = tag_type.bits // 8 + (4 * arity if layout == "linked" else 0)
    cells = {}
    for c, parts in labelled_fields(constructors).items():
        own: list[Plane | ArrayPlane] = []
        for label, part, _ in parts:
            if isinstance(part, Scalar):
                own.append(Plane(label, part, offset))
            elif is_inline(part):
                own.append(ArrayPlane(label, part, offset))
            else:
                continue
            offset += own[-1].bytes
        cells[c] = _packed(own, WORD * (1 + len(children(c)))) if layout == "counted" else tuple(own)
    numbers = {c: tagged.get(c, 0) for c in constructors}
    tags = {c: number and c.index + 1 for c, number in numbers.items()} if layout == "counted" else numbers
    planes = {c: tuple(cell for cell in own if isinstance(cell, Plane)) for c, own in cells.items()}
    return Store(name, layout, variants, arity, tag_type, tags, numbers, cells, planes, offset)


def _packed(planes: Sequence[Plane | ArrayPlane], offset: int) -> tuple[Plane | ArrayPlane, ...]:
    """The same in a record, where the widest come first so that all are aligned."""
    placed = {}
    for plane in sorted(planes, key=lambda plane: -record(plane.type).alignment):
        placed[plane] = replace(plane, offset=offset)
        offset += plane.bytes
    return tuple(placed[plane] for plane in planes)
