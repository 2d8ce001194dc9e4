"""One symbolic heap that the ways out of a branch can all reach. To find it changes none of them.

What the ways agree on stays as it is. A scalar that differs is a variable of the value block. A tree that
differs becomes a view if it is only read, and otherwise gets a *home*, to which each way moves its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice
from typing import TypeAlias

from rew.lang.flatten import TreeType, links
from rew.lang.program import Variable
from rew.lang.source import Span
from rew.lang.types import Array
from rew.paths.lower.memory.heap import Cell, Heap, lenders, surroundings
from rew.paths.lower.memory.values import Known, Opaque, Part, Shape, Tree, Vacant, Value, trees_of
from rew.paths.ownership.liveness import READ, Liveness, Need, Point
from rew.paths.plan.ir import Expr, Lit, Place, Root, Var
from rew.paths.stores import Store
from rew.paths.trees import children, inline_at, trees

# One tree for each way.
Trees: TypeAlias = tuple[Tree, ...]


class Price(IntEnum):
    """The most that a join may cost."""

    NOTHING = 0  # the ways differ in no tree that is still needed
    MOVES = 1
    COPIES = 2  # or a scratch tree


@dataclass(frozen=True, slots=True)
class Meeting:
    """Where ways may be joined. `going` says where a tree will end.

    A rule that `normalizes` would have to visit a joined tree again, which is as costly as a copy.
    """

    point: Point
    liveness: Liveness
    going: Callable[[Need, TreeType], Place | None]
    span: Span
    normalizes: bool


def agreement(base: Heap, ways: list[Heap], meeting: Meeting, price: Price) -> Agreement | None:
    """None if to join these ways would cost more than the price."""
    found = Agreement(base, ways, meeting, price)
    try:
        found.carry()
        found.choose_homes()
    except _TooCostly:
        return None
    return found


class _TooCostly(Exception):
    pass


@dataclass(frozen=True, slots=True)
class View:
    """Each way has its tree at a place, or else that is a small constant."""

    trees: Trees
    places: tuple[Place | None, ...]
    store: Store
    lenders: list[Place]


@dataclass(slots=True)
class Agreement:
    """`scalars` has the variable for each row of values that the ways yield."""

    base: Heap
    ways: list[Heap]
    meeting: Meeting
    price: Price
    scalars: dict[tuple[Expr, ...], Var] = field(default_factory=dict)
    joined: dict[tuple[bool | int, ...], Opaque] = field(default_factory=dict)
    views: dict[Opaque, View] = field(default_factory=dict)
    moving: dict[Opaque, tuple[Trees, Place | None]] = field(default_factory=dict)  # and where each is going
    homes: dict[Place, Opaque] = field(default_factory=dict)
    pinned: dict[Place, None] = field(default_factory=dict)
    kept: set[Opaque] = field(default_factory=set)
    claimed: set[tuple[Heap, Opaque]] = field(default_factory=set)
    sources: list[tuple[Heap, Place, Opaque]] = field(default_factory=list)  # of the parts that move
    homeless: list[Opaque] = field(default_factory=list)
    values: dict[Variable, Value] = field(default_factory=dict)

    def pay(self, price: Price) -> None:
        if price > self.price:
            raise _TooCostly

    # What the ways carry.

    def carry(self) -> None:
        base, point = self.base, self.meeting.point
        differing = any(variable not in base.values for variable, _ in point.needs)
        self.pay(Price.MOVES if differing else Price.NOTHING)
        found: dict[tuple[Variable, int], Tree] = {}
        if differing or any(way.writes != base.writes for way in self.ways):
            for (variable, n), need in sorted(
                point.needs.items(), key=lambda each: each[0][0] not in base.values
            ):
                own = tuple(trees_of(way.values[variable])[n] for way in self.ways)
                found[variable, n] = self.tree(own, need, trees(variable.type)[n], variable.name)
        for variable in islice(self.ways[0].values, len(base.values), None):
            if self.meeting.liveness.is_live(variable, point):
                own_trees = (found.get((variable, n), Vacant()) for n in range(len(trees(variable.type))))
                self.values[variable] = self.parts(
                    [way.values[variable] for way in self.ways], own_trees, variable.name
                )

    def parts(self, rows: Sequence[Value], own_trees: Iterator[Tree], name: str) -> Value:
        def part(column: tuple[Part, ...]) -> Part:
            if isinstance(column[0], Tree):
                return next(own_trees)
            if len(set(column)) == 1:
                return column[0]
            known: list[Known] = [each for each in column if isinstance(each, Var | Lit)]
            return self.scalar(
                tuple(way.scalar(each) for way, each in zip(self.ways, known, strict=True)), name
            )

        return tuple([part(column) for column in zip(*rows, strict=True)])

    def scalar(self, column: tuple[Expr, ...], name: str) -> Var:
        return self.scalars.setdefault(column, Var(name, column[0].type))

    def tree(self, own: Trees, need: Need, type_: TreeType, name: str) -> Tree:
        """One tree that stands for those of all the ways."""
        if not need:
            return Vacant()
        if all(tree is own[0] for tree in own):
            for opaque in self.base.needed(own[0], need):
                self.keep(opaque)
            return own[0]
        known = [way.tree(tree) for way, tree in zip(self.ways, own, strict=True)]
        read = need.returned or not need.consumed
        if (key := (read, *map(id, known))) in self.joined:
            return self.joined[key]
        whole = Opaque(type_, name)
        if not (read and self.view(whole, own)):
            shapes = [tree for tree in known if isinstance(tree, Shape)]
            alike = len(shapes) == len(own) and len({shape.constructor for shape in shapes}) == 1
            if alike and (read or not any(map(_standing, self.ways, own))):
                columns = zip(
                    zip(*(shape.children for shape in shapes), strict=True),
                    children(shapes[0].constructor).items(),
                    strict=True,
                )
                below = (self.tree(column, need.below(n), kind, "") for column, (n, kind) in columns)
                return Shape(shapes[0].constructor, self.parts([shape.parts for shape in shapes], below, ""))
            if need.returned:
                raise _TooCostly  # What is returned must stay inside its lender.
            self.pay(Price.COPIES if self.meeting.normalizes else Price.MOVES)
            self.move(whole, own, need)
        self.joined[key] = whole
        return whole

    def keep(self, opaque: Opaque) -> None:
        """A subtree from before the branch stays where it was, unless some way has moved it."""
        if opaque in self.kept:
            return
        self.kept.add(opaque)
        for place in self.base.locate(opaque):
            if all(way.holds(place, opaque) for way in self.ways):
                return self.pin(place)
        self.pay(Price.MOVES)
        self.move(opaque, (opaque,) * len(self.ways), READ)

    def pin(self, place: Place) -> None:
        for lender in surroundings(place):
            if lender.root in self.base.writable and lender not in self.pinned:
                self.pinned[lender] = None
                if any(lender.contains(source) for _, source, _ in self.sources):
                    self.pay(Price.COPIES)

    def view(self, whole: Opaque, own: Trees) -> bool:
        base, places = self.base, list(map(Heap.lendable, self.ways, own))
        within = list(dict.fromkeys(self.known_above(at) for p in places if p for at in lenders(p)))
        for n, (way, tree) in enumerate(zip(self.ways, own, strict=True)):
            # A constant that happens to stand inside the lenders of the others serves as well as any.
            inside = (p for p in way.locate(tree) if any(lender.contains(p) for lender in within))
            places[n] = places[n] or next(inside, None)
        pairs = zip(self.ways, places, strict=True)
        stores = list(dict.fromkeys(p.root.store for way, p in pairs if p and not way.extent_at(p)))
        store = stores[0] if stores else base.context.homes[whole.type]
        if isinstance(whole.type, Array) and not all(p and base.store_at(p).counted for p in places):
            if links(whole.type.element) or not all(p and _keeps_address(p) for p in places):
                return False
            store = base.context.homes.window(whole.type, None)
        else:
            places = [place if place and place.root.store is store else None for place in places]
        small = all(
            place or way.extent(tree) for way, tree, place in zip(self.ways, own, places, strict=True)
        )
        if not (small and all(map(self.is_intact, within))):
            return False
        self.views[whole] = View(own, tuple(places), store, within)
        for lender in within:
            self.pin(lender)
        return True

    def is_intact(self, place: Place) -> bool:
        """Whether it holds on every way what it did before them."""
        if place.root.kind == "borrowed" or place.root in self.base.context.extents:
            return not any(place.root in way.closed for way in self.ways)
        cells = [(at, cell) for at, cell in self.base.cells.items() if place.contains(at)]
        return bool(cells) and all(_holds(way, at, cell) for way in self.ways for at, cell in cells)

    def known_above(self, place: Place) -> Place:
        """The lowest place at or above one that was known before the branch."""
        while place.path and place not in self.base.cells:
            place = Place(place.root, place.path[:-1])
        return place

    def move(self, whole: Opaque, own: Trees, need: Need) -> None:
        """A copy costs nothing here if it would surely be made later."""
        own = tuple(map(Heap.remains, self.ways, own))
        for way, tree in zip(self.ways, own, strict=True):
            for part in way.subtrees(tree):
                if not isinstance(part, Opaque):
                    continue
                place = next((place for place in way.locate(part) if place.root in way.writable), None)
                if not place:
                    self.pay(Price.MOVES if need.surely or way.extent(part) else Price.COPIES)
                elif (way, part) in self.claimed or any(lender.contains(place) for lender in self.pinned):
                    self.pay(Price.COPIES)
                else:
                    self.claimed.add((way, part))
                    self.sources.append((way, place, whole))
        self.moving[whole] = own, self.meeting.going(need, whole.type)

    # Where they put it.

    def choose_homes(self) -> None:
        """Those that stand somewhere already choose first."""
        homeless = list(self.moving)
        for candidates in (self.standing_places, self.other_places):
            homeless = [whole for whole in homeless if not self.settle(whole, candidates(whole))]
        exchange = any(
            home.root is not place.root and any(map(place.overlaps, self.homes))
            for home, whole in self.homes.items()
            for _, place, owner in self.sources
            if owner is whole
        )
        stores = [self.store(whole) for whole in (homeless if not exchange else self.moving)]
        self.pay(
            Price.NOTHING if all(not store.pool or store.pool.counted for store in stores) else Price.COPIES
        )
        self.homeless = homeless

    def near(self, whole: Opaque) -> Root | None:
        """A root that some of its parts come from."""
        roots = (place.root for _, place, owner in self.sources if owner is whole)
        return next(
            (root for root in roots if isinstance(whole.type, Array) or root.store.holds(whole.type)), None
        )

    def store(self, whole: Opaque) -> Store:
        """That of a scratch tree for it."""
        return (
            self.base.home(whole.type, near.store)
            if (near := self.near(whole))
            else self.base.context.homes[whole.type]
        )

    def standing_places(self, whole: Opaque) -> list[Place]:
        own, wanted = self.moving[whole]
        votes = Counter(place for places in map(_standing, self.ways, own) for place in places)
        known = (place for place in votes if place == wanted or self.known_above(place) == place)
        return sorted(known, key=lambda place: (-votes[place], place != wanted))

    def other_places(self, whole: Opaque) -> list[Place]:
        parts = [self.known_above(place) for _, place, owner in self.sources if owner is whole]
        above = (Place(part.root, part.path[:n]) for part in parts for n in range(len(part.path), -1, -1))
        around = sorted(dict.fromkeys(above), key=lambda place: -sum(map(place.contains, parts)))
        return [*filter(None, [self.moving[whole][1]]), *around]

    def settle(self, whole: Opaque, candidates: Sequence[Place]) -> bool:
        sources = (place for _, place, owner in self.sources if owner is whole)
        stores = {pool for place in sources if (pool := self.base.store_at(place).pool)}
        for place in candidates:
            admitted = all(heap.admits(place, whole.type) for heap in (self.base, *self.ways))
            fits = admitted and stores <= {place.root.store.pool}
            outer = [*surroundings(place)][1:]
            fits &= not any(
                at.overlaps(p) for at in outer for p in (*self.homes, *(s for _, s, _ in self.sources))
            )
            if (
                fits
                and self.is_available(place.root)
                and not any(map(place.overlaps, [*self.homes, *self.pinned]))
            ):
                self.homes[place] = whole
                self.pinned |= dict.fromkeys(outer)
                return True
        return False

    def is_available(self, root: Root) -> bool:
        """A scratch tree that one way has opened can be opened before them all instead."""
        if root in self.base.writable:
            return all(root in way.writable for way in self.ways)
        host = self.base.context.hosts.get(root)
        opened = any(root in way.scratch and root in way.writable for way in self.ways)
        opened &= not any(root in way.closed for way in self.ways)
        return opened and (not host or self.is_available(host))

    def is_written(self) -> bool:
        return bool(self.moving) or any(way.writes != self.base.writes for way in self.ways)

    def memory(self) -> tuple[dict[Place, Cell | Opaque], list[dict[Place, Tree]]]:
        """What the writable roots hold after the join, and for each way what it must put where."""
        cells: dict[Place, Cell | Opaque] = {}
        targets: list[dict[Place, Tree]] = [{} for _ in self.ways]
        pending = list(map(Place, reversed(self.base.writable)))
        while pending:
            if whole := self.homes.get(place := pending.pop()):
                cells[place] = whole
                for own, tree in zip(targets, self.moving[whole][0], strict=True):
                    own[place] = tree
                continue
            cell = self.base.cells.get(place)
            above_home = any(map(place.contains, self.homes))
            intact = cell is not None and all(_holds(way, place, cell) for way in self.ways)
            if isinstance(cell, Opaque) or (cell and cell.is_blank):
                robbed = any(place.contains(source) for _, source, _ in self.sources)
                if intact and (any(p.contains(place) for p in self.pinned) or not (above_home or robbed)):
                    cells[place] = cell
                    continue
                intact = False
            if intact or above_home or any(map(place.contains, self.pinned)):
                cells[place] = cell if cell and intact else Cell(None)
                arrays = (step for heap in (self.base, *self.ways) for step in heap.inline_steps(place))
                coming = (at.path[-1] for at in self.homes if at.path and place.below(at.path[-1]) == at)
                steps = dict.fromkeys([*range(place.root.store.arity), *arrays, *coming])
                pending += [place.below(step) for step in reversed(steps)]
                continue
            for own, way in zip(targets, self.ways, strict=True):
                own |= {} if way.is_dead(place) else {place: Vacant()}
        return cells, targets


def _keeps_address(place: Place) -> bool:
    """Whether the elements there keep their address: they are in no planes, and in no node that may be
    unshared."""
    inside = (lender.root for lender in surroundings(place) if inline_at(lender.path))
    own = [place.root] if inline_at(place.path) else []
    return all(root.store.counted and root.kind == "borrowed" for root in (*own, *inside))


def _standing(way: Heap, tree: Tree) -> list[Place]:
    """Where a tree is that can be left there. A constant stands nowhere in particular."""
    return [place for place in way.locate(tree) if place.root in way.writable] if way.opaques(tree) else []


def _holds(way: Heap, place: Place, cell: Cell | Opaque) -> bool:
    if isinstance(cell, Opaque):
        return way.holds(place, cell)
    own = way.cells.get(place)
    alike = (
        isinstance(own, Cell)
        and own.constructor is cell.constructor
        and all(map(way.same, own.fields, cell.fields))
    )
    return alike or (cell.is_blank and own is None)
