"""Where each tree comes from: a part of a parameter, a small constant, or something newly made.

This runs forwards, and to a fixed point over the call graph. It finds the routines whose results can be
borrowed from their arguments, and the recursions that go down a tree.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.flatten import reached
from rew.lang.types import Array, Constructor
from rew.paths.core import ir as core
from rew.paths.core.graph import CallGraph
from rew.paths.core.ir import Atom, Block, Component, Routine
from rew.paths.stores import Extent, Path, extent_of, widest
from rew.paths.trees import trees

MOST_PARTS = 16  # Past this many, the parts of one tree are taken together.
LARGEST_CONSTANT = 16  # nodes

Parts: TypeAlias = frozenset[tuple[Component, Path]]


@dataclass(frozen=True, slots=True)
class Origin:
    """What a tree may be: a subtree within one of `parts`, a term within `extent` that has no part of
    any other, or, if it is `made`, anything put together from those. By default it is nothing at all."""

    parts: Parts = frozenset()
    extent: Extent | None = None
    made: bool = False
    made_below: bool = False  # so may its subtrees be
    exact: bool = True  # it is one of the parts itself
    smaller: bool = True  # it is a proper subtree of a parameter

    def below(self, path: Path) -> Origin:
        if not path:
            return self
        parts = frozenset((tree, start + path) for tree, start in self.parts) if self.exact else self.parts
        smaller = not self.made and self.extent is None
        return replace(self, parts=parts, made=self.made_below, smaller=smaller)

    def meets(self, other: Origin) -> bool:
        return any(
            tree == same and path[: len(way)] == way[: len(path)]
            for tree, path in self.parts
            for same, way in other.parts
        )

    def lies_in(self, tree: Component) -> bool:
        return any(whole == tree for whole, _ in self.parts)


def either(origins: Iterable[Origin]) -> Origin:
    if len(every := set(origins)) == 1:
        return every.pop()
    parts: Parts = frozenset().union(*(origin.parts for origin in every))
    exact = len(parts) <= MOST_PARTS and all(origin.exact for origin in every)
    if len(parts) > MOST_PARTS:
        ways: dict[Component, list[Path]] = {}
        for tree, path in parts:
            ways.setdefault(tree, []).append(path)
        parts = frozenset((tree, _above(paths)) for tree, paths in ways.items())
    return Origin(
        parts,
        widest(origin.extent for origin in every),
        any(origin.made for origin in every),
        any(origin.made_below for origin in every),
        exact,
        all(origin.smaller for origin in every),
    )


def _above(paths: list[Path]) -> Path:
    """The longest path that they all begin with."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*paths, strict=False))
    return tuple(column[0] for column in columns)


@dataclass(frozen=True, slots=True)
class Lending:
    """Each tree that a routine returns lies within one of its `lenders`, or else has that tree's extent."""

    lenders: frozenset[int]
    extents: tuple[Extent | None, ...]


@dataclass(frozen=True, slots=True)
class Origins:
    """`of` has each tree of each routine. A routine that makes its results has no `Lending`."""

    of: Mapping[str, Mapping[Component, Origin]]
    lending: Mapping[str, Lending | None]


def origins(graph: CallGraph) -> Origins:
    found: dict[str, Mapping[Component, Origin]] = {}
    lending: dict[str, Lending | None] = {
        name: Lending(frozenset(), (None,) * len(results)) if results and not routine.normalizes else None
        for name, routine in graph.routines.items()
        for results in [trees(routine.result)]
    }

    def update(routine: Routine) -> bool:
        given = core.components(*routine.parameters)
        tracing = _Tracing(lending, {tree: Origin(frozenset({(tree, ())}), smaller=False) for tree in given})
        results = tracing.block(routine.body, {}, len(trees(routine.result)))
        found[routine.name], old = tracing.found, lending[routine.name]
        if old is None or any(result.made for result in results):
            lending[routine.name] = None
        else:
            lenders = (n for n, tree in enumerate(given) if any(r.lies_in(tree) for r in results))
            extents = map(widest, zip(old.extents, (result.extent for result in results), strict=True))
            lending[routine.name] = Lending(old.lenders.union(lenders), tuple(extents))
        return lending[routine.name] != old

    for group in graph.groups:
        graph.solve(group, update)
        while barren := [n for n in group if (own := lending[n]) and not _can_lend(graph.routines[n], own)]:
            lending.update(dict.fromkeys(barren))
            graph.solve(group, update)
    return Origins(found, lending)


def _can_lend(routine: Routine, lending: Lending) -> bool:
    """All its results must lie in one store: that of the lenders or, if there are none, that of the first."""
    results = trees(routine.result)
    roots = [routine.trees[n] for n in lending.lenders] or results[:1]
    if any(isinstance(type_, Array) for type_ in (*results, *roots)):
        return False
    shared = set(results) <= {type_ for root in roots for type_ in reached(root)}
    return shared and bool(lending.lenders or all(lending.extents))


# The nodes that the patterns around have matched. To build one again from its own fields is to name it.
_Matched: TypeAlias = Mapping[tuple[Constructor, tuple[Atom, ...]], Origin]


@dataclass(frozen=True, slots=True)
class _Tracing:
    lending: Mapping[str, Lending | None]
    found: dict[Component, Origin]
    constants: dict[Component, Origin] = field(default_factory=dict)  # whether or not they were matched too

    def of(self, *atoms: Atom) -> list[Origin]:
        return [self.found[tree] for tree in core.components(*atoms)]

    def block(self, block: Block, matched: _Matched, count: int) -> list[Origin]:
        """The origins of the `count` trees that it yields."""
        for let in block.lets:
            results = core.components(let.variable)
            if results or isinstance(let.operation, core.Branch):
                self.found.update(zip(results, self.operation(let.operation, results, matched), strict=True))
        if isinstance(block.end, core.Yield):
            return self.of(block.end.value)
        ways = [[Origin()] * count]
        if isinstance(block.end, core.Case):
            for arm in block.end.arms:
                inner = {**matched, **self.match(block.end, arm.pattern)}
                if arm.guard:
                    self.block(arm.guard, inner, 0)
                ways.append(self.block(arm.body, inner, count))
        return list(map(either, zip(*ways, strict=True)))

    def match(self, case: core.Case, pattern: source.Pattern) -> _Matched:
        bound: dict[Component, list[Origin]] = {}
        matched, placed = {}, list(core.placed(case, pattern))
        certain = not any(isinstance(part, source.OrPattern) for part, _ in placed)
        for part, places in placed:
            here = [self.found[tree].below(path) for tree, path in places]
            if isinstance(part, source.Binding):
                for tree, origin in zip(core.components(part.variable), here, strict=True):
                    bound.setdefault(tree, []).append(origin)
            elif isinstance(part, source.ConstructorPattern) and certain and not here[0].made:
                names: tuple[Atom, ...] = tuple(
                    f.variable for f in part.fields if isinstance(f, source.Binding)
                )
                matched[part.constructor, names] = here[0]
        self.found.update({tree: either(ways) for tree, ways in bound.items()})
        return matched

    def operation(
        self, operation: core.Operation, results: list[Component], matched: _Matched
    ) -> list[Origin]:
        match operation:
            case core.Pack() | core.Item():
                return [self.found[tree] for tree in core.aliased(operation)]
            case core.Branch(block):
                return self.block(block, matched, len(results))
            case core.OnArray("index" | "take" | "slice" | "convert" as action, (array, *_)):
                (whole,) = self.of(array)
                inner = action in ("index", "take") and not whole.made
                return [replace(whole, exact=False, made_below=whole.made, smaller=inner)] * len(results)
            case core.OnArray(_, operands):
                parts = either(self.of(*operands)).parts
                return [Origin(parts | {(tree, ())}, None, True, True, False, False) for tree in results]
            case core.Build(constructor, operands):
                given = core.components(*operands)
                built = _built(constructor, [self.constants.get(tree) or self.found[tree] for tree in given])
                self.constants.update({results[0]: built} if not built.made else {})
                return [matched.get((constructor, operands)) or built]
            case core.Invoke(routine, operands):
                return _returned(self.lending[routine], self.of(*operands), results)
        return [Origin()] * len(results)


def _built(constructor: Constructor, children: list[Origin]) -> Origin:
    inside = either(children)
    extent = extent_of(constructor, [child.extent or (0, 0) for child in children])
    if inside.parts or inside.made or extent[1] > LARGEST_CONSTANT:
        return replace(inside, made=True, made_below=inside.made, exact=False, smaller=False)
    return Origin(extent=extent, smaller=False)


def _returned(lending: Lending | None, arguments: list[Origin], results: list[Component]) -> list[Origin]:
    lent = either(arguments[n] for n in lending.lenders) if lending else Origin()
    # Lenders must share a store, and a constant among several might not fit into that of the others.
    if not lending or lent.made or (lent.extent and len(lending.lenders) > 1):
        return [Origin(lent.parts | {(tree, ())}, None, True, True, not lending, False) for tree in results]
    return [
        Origin(lent.parts, widest([lent.extent, extent]), exact=False, smaller=lent.smaller and not extent)
        for extent in lending.extents
    ]
