"""Random type definitions, and random terms of any type."""

import math
import struct
from dataclasses import dataclass
from functools import cache

from rew.lang.flatten import children, reached, trees
from rew.lang.source import Source, Span
from rew.lang.types import (
    BOOL,
    F32,
    I64,
    LAYOUT_NAMES,
    SCALARS,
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


@dataclass(frozen=True)
class World:
    """The types of one spec. Scalars come from a short palette, so that variables often fit."""

    scalars: list
    plains: list
    trees: list
    text: str


def random_world(rng):
    scalars = [I64, *rng.sample([*SCALARS.values(), BOOL], 2)]
    plains, forest, lines = [], [], []
    for number in range(rng.randint(0, 2)):
        variant = Variant(f"p{number}", "bfs", NOWHERE)
        fields = [_plain_fields(rng, scalars, plains, 0) for _ in range(rng.randint(1, 3))]
        plains.append(_define(variant, fields))
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        forest += _recursive_group(rng, scalars, plains, forest)
    if rng.random() < 0.3:
        option = Variant(f"t{len(forest)}", "bfs", NOWHERE, is_tree=True)
        held = [rng.choice(forest), *_plain_fields(rng, scalars, plains, 0)]
        forest.append(_define(option, [[], held] if rng.random() < 0.7 else [held]))
    for variant in plains + forest:
        pinned = variant.is_tree and rng.random() < 0.15
        layout = f"@layout({rng.choice(LAYOUT_NAMES)}) " if pinned else ""
        lines.append(f"{layout}type {variant} = {_cases(variant)}")
    return World(scalars, plains, forest, "\n".join(lines))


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


def _recursive_group(rng, scalars, plains, earlier):
    size = rng.choice([1, 1, 1, 2])
    group = [Variant(f"t{len(earlier) + n}", "bfs", NOWHERE, is_tree=True) for n in range(size)]
    arity = rng.choice([1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, rng.randint(5, 8)])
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
        _define(variant, constructors)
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
    return max(len(children(c)) for inside in reached(variant) for c in inside.constructors)


@cache
def _height(variant, above=frozenset()):
    if variant in above:
        return math.inf
    return min(_height_with(c, above | {variant}) for c in variant.constructors)


def _height_with(constructor, above=frozenset()):
    return 1 + max((_height(child, above) for child in children(constructor)), default=0)


@cache
def lowest(variant):
    """The constructors with which a term ends soonest."""
    return [c for c in variant.constructors if _height_with(c) == _height(variant)]


@cache
def branching(variant):
    """The constructors that have subtrees."""
    return [c for c in variant.constructors if children(c)]


@cache
def _holders(constructor):
    return [index for index, field in enumerate(constructor.fields) if trees(field.type)]


def least_term(type_):
    match type_:
        case Scalar():
            return "false" if type_ == BOOL else "0"
        case Product(items):
            return tupled(map(least_term, items))
        case Array():
            return "[]"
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


def random_term(rng, type_, nodes, corners=0.1):
    """A term of about `nodes` nodes in each tree: bushy, ragged or thin, and shallow enough for `bfs`."""
    thin = rng.choice([0, 0.2, 0.2, 0.8])
    spread = rng.choice([3, 9, 99])
    widest = max(map(arity, trees(type_)), default=1)

    def term(type_, nodes, depth):
        match type_:
            case Scalar():
                return random_scalar(rng, type_, corners, spread)
            case Array(element):
                return f"[{', '.join(term(element, 0, 0) for _ in range(rng.choice([0, 1, 4, 10, 10])))}]"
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

    return term(type_, nodes, 40 if widest == 1 else int(9 / math.log2(widest)))
