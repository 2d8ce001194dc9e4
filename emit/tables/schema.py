"""Numbers a program's types, constructors and fields, as the runtime's tables refer to them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rew.lang.flatten import cells, links, payload, scalars, untupled, within
from rew.lang.program import Function, Program
from rew.lang.types import SCALARS, Array, Arrow, Constructor, Product, Type, Variant, holds_tree
from rew.paths.stores import blank


@dataclass(frozen=True, slots=True)
class Schema:
    """The scalars come first, in the order of the runtime's `rew_kind`, and the variants next.
    Then come the arrays, since only the first 32,768 types can be those of places."""

    types: Mapping[Type, int]
    constructors: Mapping[Constructor, int]


def schema_of(program: Program) -> Schema:
    constructors = [c for variant in program.variants.values() for c in variant.constructors]
    types: dict[Type, int] = {}
    shown = [member.type for c in constructors for member in c.fields]
    shown += (type_ for function in program.exported.values() for type_ in _signature(function))
    arrays = (each for part in within(*shown) if isinstance(part, Array) for each in (part, part.vector))
    pending: list[Type] = [*SCALARS.values(), *program.variants.values(), *arrays, *shown]
    for type_ in pending:
        if type_ not in types:
            types[type_] = len(types)
            pending += components(type_)
    return Schema(types, {c: index for index, c in enumerate(constructors)})


def _signature(function: Function) -> tuple[Type, ...]:
    return *(parameter.type for parameter in function.parameters), function.result


def components(type_: Type) -> tuple[Type, ...]:
    """The types that a type without a name is made of."""
    match type_:
        case Product(items):
            return items
        case Array(element):
            return (element,)
        case Arrow(parameters, result):
            return (*parameters, result)
        case _:
            return ()


@dataclass(frozen=True, slots=True)
class Part:
    """One of a list of values, once every tuple among them is opened up."""

    type: Type
    path: tuple[int, ...]  # which value, and then which item of each tuple
    index: int = 0  # among the trees if it is one, else that of its first scalar
    cell: int = 0  # how many cells come before it, in a node or in an element
    child: int = 0  # and how many children
    opens: int = 0  # the parentheses before and after it, when the list is written as a tuple
    closes: int = 0


def parts(types: Iterable[Type], first_cell: int = 0) -> tuple[Part, ...]:
    numbered, tree, scalar, cell, child = [], 0, first_cell, first_cell, 0
    for part in _opened(tuple(types), ()):
        numbered.append(
            replace(part, index=tree if holds_tree(part.type) else scalar, cell=cell, child=child)
        )
        tree += holds_tree(part.type)
        scalar += len(scalars(part.type))
        cell += len(cells(part.type))
        child += len(links(part.type))
    return tuple(numbered)


def value_parts(type_: Type) -> tuple[Part, ...]:
    """Those of one value, which has no parentheses but its own."""
    return parts(type_.items) if isinstance(type_, Product) else (Part(type_, ()),)


def _opened(types: Sequence[Type], path: tuple[int, ...]) -> list[Part]:
    found = []
    for index, type_ in enumerate(types):
        here = (*path, index)
        found += _opened(type_.items, here) if isinstance(type_, Product) else [Part(type_, here)]
    if found:
        found[0] = replace(found[0], opens=found[0].opens + 1)
        found[-1] = replace(found[-1], closes=found[-1].closes + 1)
    return found


def constructor_parts(variant: Variant) -> Iterator[tuple[Constructor, tuple[Part, ...]]]:
    """A node counts its cells from zero. A plain value has its discriminant and every constructor's."""
    for constructor in variant.constructors:
        first = 0 if variant.is_tree else payload(constructor).start
        yield constructor, parts((member.type for member in constructor.fields), first)


def _needed(constructor: Constructor) -> list[Variant]:
    """The trees that a node has even if all its arrays are as short as they can be."""
    found, pending = [], untupled(*(member.type for member in constructor.fields))
    for part in pending:
        if isinstance(part, Array) and part.fixed and part.is_tree:
            pending += untupled(part.element) * (part.capacity or 0)
        elif isinstance(part, Variant) and part.is_tree:
            found.append(part)
    return found


def smallest(variants: Iterable[Variant]) -> dict[Variant, Constructor]:
    """For each tree type with a finite value, the root of the one with fewest layers, and then nodes."""
    roots = [variant for variant in variants if variant.is_tree]
    best = {variant: c for variant in roots if (c := blank(variant))}
    cost = dict.fromkeys(best, (0, 0))
    candidates = [(c, _needed(c)) for variant in roots if variant not in best for c in variant.constructors]
    improved = True
    while improved:
        improved = False
        candidates.reverse()  # Definitions may come top down or bottom up.
        for constructor, below in candidates:
            if not all(child in cost for child in below):
                continue
            layers = 1 + max((cost[child][0] for child in below), default=0)
            own, variant = (layers, 1 + sum(cost[child][1] for child in below)), constructor.variant
            if variant not in cost or (own, constructor.index) < (cost[variant], best[variant].index):
                best[variant], cost[variant], improved = constructor, own, True
    return best
