"""Random type definitions, and random terms of any type."""

import json
import math
import struct
from dataclasses import dataclass
from functools import cache

from rew.lang.flatten import children, contained, is_matrix, named, reached, trees, untupled, within
from rew.lang.records import record
from rew.lang.source import Source, Span
from rew.lang.types import (
    BOOL,
    F32,
    I64,
    LAYOUT_NAMES,
    PTR,
    SCALARS,
    STR,
    Array,
    Constructor,
    Field,
    Product,
    Scalar,
    Variant,
)

NOWHERE = Span(Source("random", ""), 0, 0)
NUMBERS = [scalar for scalar in SCALARS.values() if scalar.is_number]
FLOAT_CORNERS = [0.0, -0.0, 0.1, -1.5, 2.5, 255.9, -128.9, 2.0**31, -(2.0**63), 2.0**64, 1e-40, 3e38]
STRINGS = ["", "a", "a", "ab", "b", "é", '"\\\n', "longer than the smallest node can hold"]


@dataclass(frozen=True)
class World:
    """The types of one spec. Scalars come from a short palette, so that variables often fit."""

    scalars: list
    plains: list
    trees: list
    text: str
    arrays: list  # Those in the types, and a few more. Without any, arrays are only ever parameters.


def random_world(rng, storage=None):
    """The `storage` of arrays in fields is `inline`, or `vector` for any, or None for no arrays."""
    scalars = [I64, *rng.sample([*SCALARS.values(), BOOL], 2)]
    plains, forest, lines = [], [], []
    for number in range(rng.randint(0, 2)):
        variant = Variant(f"p{number}", "bfs", NOWHERE)
        fields = [_plain_fields(rng, scalars, plains, 0) for _ in range(rng.randint(1, 3))]
        plains.append(_define(variant, _arrayed(rng, fields, storage and "inline")))
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        forest += _recursive_group(rng, scalars, plains, forest, storage)
    if rng.random() < 0.3:
        option = Variant(f"t{len(forest)}", "bfs", NOWHERE, is_tree=True)
        held = [rng.choice(forest), *_plain_fields(rng, scalars, plains, 0)]
        forest.append(_define(option, _arrayed(rng, [[], held] if rng.random() < 0.7 else [held], storage)))
    for variant in plains + forest:
        pinned = variant.is_tree and rng.random() < 0.15 and storage != "vector"
        layout = f"@layout({rng.choice(LAYOUT_NAMES)}) " if pinned else ""
        lines.append(f"{layout}type {variant} = {_cases(variant)}")
    arrays = []
    if storage:
        fields = [
            field.type for variant in plains + forest for c in variant.constructors for field in c.fields
        ]
        more = [_array_of(rng, rng.choice(kinds), "vector") for kinds in (scalars, scalars + plains, forest)]
        arrays = [*dict.fromkeys(part for part in within(*fields, *more, STR) if isinstance(part, Array))]
    return World(scalars, plains, forest, "\n".join(lines), arrays)


def _arrayed(rng, constructors, storage):
    """Some of the fields become arrays."""

    def field(type_):
        if isinstance(type_, Product) and rng.random() < 0.5:
            return Product(tuple(map(field, type_.items)))
        if rng.random() < (0.55 if trees(type_) else 0.3):
            return _array_of(rng, type_, storage)
        return STR if storage == "vector" and not trees(type_) and rng.random() < 0.2 else type_

    return [list(map(field, fields)) for fields in constructors] if storage else constructors


def _array_of(rng, element, storage):
    if rng.random() < 0.12:
        element = Product((STR if storage == "vector" and rng.random() < 0.6 else I64, element))
    if rng.random() < 0.12:
        element = (
            Array(element)
            if storage == "vector" and rng.random() < 0.5
            else Array(element, 2, rng.random() < 0.5)
        )
    if storage == "vector" and rng.random() < 0.6:
        return Array(element)
    capacity = rng.choice([1, 2, 2, 3, 4] if trees(element) else [1, 2, 2, 3, 3, 4, 4, 7, 7, 20])
    large = record(element).size > 100  # Arrays of arrays of it must stay within the limit.
    return Array(element, 1 if large else capacity, rng.random() < 0.45)


def random_wrapper(rng, world, name, tree):
    """A type that holds trees but never itself, and its definition."""
    variant = Variant(name, "bfs", NOWHERE, is_tree=True)
    constructors = []
    for number in range(rng.randint(1, 3)):
        held = [rng.choice([tree, tree, *world.trees]) for _ in range(rng.randint(not number, 2))]
        fields = held + _plain_fields(rng, world.scalars, world.plains, 0)
        constructors.append(rng.sample(fields, len(fields)))
    _define(variant, constructors)
    return variant, f"type {variant} = {_cases(variant)}"


def _cases(variant):
    return " | ".join(applied(c, [str(field.type) for field in c.fields]) for c in variant.constructors)


def _plain_fields(rng, scalars, plains, least):
    def one():
        if rng.random() < 0.1:
            return Product((one(), one()))
        return rng.choice(plains if plains and rng.random() < 0.25 else [I64, *scalars])

    return [one() for _ in range(rng.randint(least, 2))]


def _recursive_group(rng, scalars, plains, earlier, storage):
    size = rng.choice([1, 1, 1, 2])
    group = [Variant(f"t{len(earlier) + n}", "bfs", NOWHERE, is_tree=True) for n in range(size)]
    arity = rng.choice([1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, rng.randint(5, 8)])
    arity = min(arity, 2) if storage else arity
    for index, variant in enumerate(group):
        constructors = [[] if rng.random() < 0.75 else _plain_fields(rng, scalars, plains, 1)]
        if rng.random() < 0.3:
            constructors.append(_plain_fields(rng, scalars, plains, 0))
        for number in range(rng.choice([1, 1, 1, 2, 3])):
            held = [group[(index + 1) % size]]
            for _ in range(rng.randint(0, arity - 1) if number else arity - 1):
                held.append(rng.choice(earlier if earlier and rng.random() < 0.2 else group))
            fields = held + _plain_fields(rng, scalars, plains, 0 if number else 1)
            rng.shuffle(fields)
            if len(fields) > 1 and rng.random() < 0.12:
                fields[:2] = [Product(tuple(fields[:2]))]
            constructors.append(fields)
        if rng.random() < 0.3:
            rng.shuffle(constructors)
        _define(variant, _arrayed(rng, constructors, storage))
    return group


def _define(variant, constructors):
    variant.constructors = tuple(
        Constructor(
            f"{chr(ord('A') + index)}{variant.name}",
            variant,
            index,
            tuple(Field(None, type_) for type_ in fields),
            NOWHERE,
        )
        for index, fields in enumerate(constructors)
    )
    return variant


def applied(constructor, fields):
    return f"{constructor.name}({', '.join(fields)})" if fields else constructor.name


def tupled(items):
    return f"({', '.join(items)})"


@cache
def arity(variant):
    return max([1, *(len(children(c)) for inside in reached(variant) for c in inside.constructors)])


@cache
def _height(variant, above=frozenset()):
    if variant in above:
        return math.inf
    return min(_height_with(c, above | {variant}) for c in variant.constructors)


def _height_with(constructor, above=frozenset()):
    return 1 + max(
        (_height(child, above) for field in constructor.fields for child in _needed(field.type)), default=0
    )


def _needed(type_):
    """The trees that even the least value holds."""
    for part in untupled(type_):
        if isinstance(part, Array):
            yield from _needed(part.element) if part.fixed else ()
        elif isinstance(part, Variant) and part.is_tree:
            yield part


def _has_subtrees(type_):
    return any(variant.is_tree for variant in named(type_))


@cache
def lowest(variant):
    """The constructors with which a term ends soonest."""
    return [c for c in variant.constructors if _height_with(c) == _height(variant)]


@cache
def branching(variant):
    """The constructors that have subtrees."""
    return [c for c in variant.constructors if _holders(c)]


@cache
def _holders(constructor):
    return [index for index, field in enumerate(constructor.fields) if _has_subtrees(field.type)]


def has_order(type_):
    return PTR not in contained(type_)


def least_term(type_):
    match type_:
        case Scalar():
            return "false" if type_ == BOOL else "0"
        case Product(items):
            return tupled(map(least_term, items))
        case Array(element):
            return f"[{', '.join(least_term(element) for _ in range(type_.capacity if type_.fixed else 0))}]"
    constructor = min(lowest(type_), key=lambda c: len(c.fields))
    return applied(constructor, [least_term(field.type) for field in constructor.fields])


def random_scalar(rng, scalar, corners=0.15, spread=9):
    if scalar == BOOL:
        return rng.choice(["true", "false"])
    if scalar.kind == "ptr":
        return hex(rng.getrandbits(rng.choice([2, 64])))
    if scalar.kind == "float":
        if rng.random() >= corners:
            return repr(rng.randint(-spread, 2 * spread) / 2)
        value = rng.choice([*FLOAT_CORNERS, math.inf, -math.inf, math.nan, rng.uniform(-9, 9)])
        return repr(struct.unpack("f", struct.pack("f", value))[0] if scalar == F32 else value)
    least, greatest = scalar.least, scalar.greatest
    if rng.random() >= corners:
        return str(rng.randint(max(least, -2), spread))
    edges = [least, least + 1, greatest, greatest - 1, greatest // 2 + 1, max(least, -1), 0, scalar.bits]
    return str(rng.choice([*edges, rng.randint(least, greatest)]))


def random_string(rng):
    return json.dumps(rng.choice(STRINGS), ensure_ascii=False)


def random_term(rng, type_, nodes, corners=0.1):
    """A term of about `nodes` nodes in each tree: bushy, ragged or thin, and shallow enough for `bfs`."""
    thin = rng.choice([0, 0.2, 0.2, 0.8])
    spread = rng.choice([3, 9, 99])
    widest = max(map(arity, trees(type_)), default=1)

    def term(type_, nodes, depth):
        match type_:
            case Scalar():
                return random_scalar(rng, type_, corners, spread)
            case Array(text=True):
                return random_string(rng)
            case Array(element):
                length = _random_length(rng, type_, nodes if depth > 0 else 0)
                return f"[{', '.join(term(element, nodes // length, depth) for _ in range(length))}]"
            case Product(items):
                return tupled(term(item, nodes, depth) for item in items)
        constructor = rng.choice((nodes > 0 and depth > 0 and branching(type_)) or lowest(type_))
        holders = _holders(constructor)
        shares = [1 + rng.random() if index in holders else 0 for index in range(len(constructor.fields))]
        if holders and rng.random() < thin:
            shares[rng.choice(holders)] = 100
        total = sum(shares) or 1
        sizes = (round((nodes - 1) * share / total) for share in shares)
        fields = zip(constructor.fields, sizes, strict=True)
        return applied(constructor, [term(field.type, size, depth - 1) for field, size in fields])

    if is_matrix(type_):
        type_ = Array(Array(type_.element.element, rng.randint(0, 4), fixed=True))
    return term(type_, nodes, 40 if widest == 1 else int(9 / math.log2(widest)))


def _random_length(rng, array, nodes):
    if array.fixed:
        return array.capacity
    if _has_subtrees(array) and nodes <= 0:
        return 0
    if array.capacity:
        return rng.choice([array.capacity, rng.randint(0, array.capacity), rng.randint(1, array.capacity)])
    return rng.choice([0, 1, 4, 10, 10] if isinstance(array.element, Scalar) else [0, 1, 2, 2, 3, 5])
