"""Join points: the ways out of a branch meet in one symbolic heap, so that what follows is lowered once.

What the ways agree on stays as it is. A scalar that differs is a variable of the value block. A tree that
differs becomes a view if it is only read, and otherwise gets a *home*, to which each way moves its own.

A join forgets what each way knew, and may move a subtree that must then move again. So ways that differ in
their trees stay apart until more would branch off them, and for longer if to join them would cost a copy: in
`Node(left(t), key(t), right(t))` the first match settles the others.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from itertools import islice
from typing import TypeAlias

from rew.lang.flatten import children, trees
from rew.lang.program import Variable
from rew.lang.source import Span
from rew.lang.types import Variant
from rew.paths.lower.arrange import arrange, copy_to
from rew.paths.lower.heap import Cell, Heap, Split, lenders
from rew.paths.lower.results import address
from rew.paths.lower.scratch import close, forget, hold, open_bounded, open_scratch
from rew.paths.lower.values import Known, Opaque, Part, Shape, Tree, Vacant, Value, trees_of
from rew.paths.ownership.liveness import READ, Liveness, Need, Point
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Expr, Lit, Place, Root, Var
from rew.paths.stores import Store, widest

# One tree for each way.
Trees: TypeAlias = tuple[Tree, ...]


class Price(IntEnum):
    """The most that a join may cost."""

    NOTHING = 0  # the ways differ in no tree that is still needed
    MOVES = 1
    COPIES = 2  # or a scratch tree


@dataclass(frozen=True, slots=True)
class Meeting:
    """Where ways may be joined. `going` says where a tree will end. If it is `fussy`, what is known of the
    trees is worth a copy."""

    point: Point
    liveness: Liveness
    going: Callable[[Need, Variant], Place | None]
    span: Span
    fussy: bool


def join(top: Heap, meeting: Meeting, price: Price) -> list[Heap]:
    """Joins those of the ways below a heap that can be joined at that price, and gives all that then
    remain."""
    pending: list[tuple[Heap, Variable | None]] = [(top, None)]
    while pending:
        heap, refused = pending.pop()
        if not isinstance(split := heap.end, Split):
            continue
        if heap.yields and heap.yields is not refused:  # A branch is joined as a whole, or not at all.
            open_ways = [some for way in split.ways if (some := way.open_ways())]
            if open_ways[1:]:
                if _Join(heap, [way for some in open_ways for way in some], meeting, price).attempt():
                    continue
                refused = heap.yields
        pending += ((way, refused) for way in split.ways)
    return top.open_ways()


def straighten(heap: Heap) -> list[Heap]:
    """Where one of two ways only fails, a check does instead, and what follows is not nested in a branch."""
    while isinstance(split := heap.end, Split) and split.condition:
        first, second = split.ways
        lost, kept = (first, second) if isinstance(first.end, plan.Fail) else (second, first)
        if not isinstance(lost.end, plan.Fail) or not all(map(traverse.only_computes, lost.steps)):
            break
        condition = split.condition if kept is first else traverse.negate(split.condition)
        heap.steps += plan.Check(condition, lost.end.fault), *kept.steps
        kept.steps, kept.yields = heap.steps, heap.yields
        for member in fields(Heap):
            setattr(heap, member.name, getattr(kept, member.name))
    return heap.open_ways()


class _TooDear(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _View:
    """Each way has its tree at a place, or else that is a small constant."""

    trees: Trees
    places: tuple[Place | None, ...]
    store: Store
    lenders: list[Place]


@dataclass(slots=True)
class _Join:
    """Nothing is changed until it is certain that the join is worth its price."""

    base: Heap
    ways: list[Heap]
    meeting: Meeting
    price: Price
    scalars: dict[tuple[Expr, ...], Var] = field(default_factory=dict)
    joined: dict[tuple[bool | int, ...], Opaque] = field(default_factory=dict)
    views: dict[Opaque, _View] = field(default_factory=dict)
    moving: dict[Opaque, tuple[Trees, Place | None]] = field(default_factory=dict)  # and where each is going
    homes: dict[Place, Opaque] = field(default_factory=dict)
    pinned: dict[Place, None] = field(default_factory=dict)
    kept: set[Opaque] = field(default_factory=set)
    claimed: set[tuple[Heap, Opaque]] = field(default_factory=set)
    sources: list[tuple[Heap, Place, Opaque]] = field(default_factory=list)  # of the parts that move

    def attempt(self) -> bool:
        try:
            values = self.values()
            homeless = self.choose_homes()
        except _TooDear:
            return False
        self.commit(homeless)
        self.base.values |= values
        return True

    def pay(self, price: Price) -> None:
        if price > self.price:
            raise _TooDear

    # What the ways carry.

    def values(self) -> dict[Variable, Value]:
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
        values = {}
        for variable in islice(self.ways[0].values, len(base.values), None):
            if self.meeting.liveness.is_live(variable, point):
                own_trees = (found.get((variable, n), Vacant()) for n in range(len(trees(variable.type))))
                values[variable] = self.parts(
                    [way.values[variable] for way in self.ways], own_trees, variable.name
                )
        return values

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

    def tree(self, own: Trees, need: Need, type_: Variant, name: str) -> Tree:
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
                    children(shapes[0].constructor),
                    strict=True,
                )
                below = (
                    self.tree(column, need.below(n), kind, "") for n, (column, kind) in enumerate(columns)
                )
                return Shape(shapes[0].constructor, self.parts([shape.parts for shape in shapes], below, ""))
            if need.returned:
                raise _TooDear  # What is returned must stay inside its lender.
            self.pay(Price.COPIES if self.meeting.fussy else Price.MOVES)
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
        for lender in lenders(place):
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
        store = stores[0] if stores else base.context.stores[whole.type]
        places = [place if place and place.root.store is store else None for place in places]
        small = all(
            place or way.extent(tree) for way, tree, place in zip(self.ways, own, places, strict=True)
        )
        if not (small and all(map(self.is_intact, within))):
            return False
        self.views[whole] = _View(own, tuple(places), store, within)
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

    def choose_homes(self) -> list[Opaque]:
        """Gives the trees that find none. Those that stand somewhere already choose first."""
        homeless = list(self.moving)
        for candidates in (self.standing_places, self.other_places):
            homeless = [whole for whole in homeless if not self.settle(whole, candidates(whole))]
        exchange = any(
            home.root is not place.root and any(map(place.overlaps, self.homes))
            for home, whole in self.homes.items()
            for _, place, owner in self.sources
            if owner is whole
        )
        self.pay(Price.COPIES if homeless or exchange else Price.NOTHING)
        return homeless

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
        stores = {place.root.store for _, place, owner in self.sources if owner is whole}
        for place in candidates:
            fits = whole.type in place.root.store.variants and stores <= {place.root.store}
            if (
                fits
                and self.is_available(place.root)
                and not any(map(place.overlaps, [*self.homes, *self.pinned]))
            ):
                self.homes[place] = whole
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
                pending += [place.below(n) for n in reversed(range(place.root.store.arity))]
                continue
            for own, way in zip(targets, self.ways, strict=True):
                own |= {} if way.is_dead(place) else {place: Vacant()}
        return cells, targets

    # The join itself.

    def commit(self, homeless: Sequence[Opaque]) -> None:
        base, span = self.base, self.meeting.span
        written = self.is_written() or self.views
        used = [*self.homes, *(lender for view in self.views.values() for lender in view.lenders)]
        for root in dict.fromkeys(place.root for place in used):
            self.open_before(root)
        for root in reversed(base.scratch):
            if not all(root in way.scratch for way in self.ways):
                forget(base, root)
        for whole in homeless:
            near = next((place.root for _, place, owner in self.sources if owner is whole), None)
            store, reason = (
                near.store if near else base.context.stores[whole.type],
                "a tree that a branch gives",
            )
            spares, base.spares = base.spares, ()  # A way may be using them.
            self.homes[self.shared(open_scratch(base, store, near, reason, span))] = whole
            base.spares = spares
        addresses = {whole: self.addresses(whole, view) for whole, view in self.views.items()}
        if written:
            self.move_all()
        for n, way in enumerate(self.ways):
            way.end = plan.Yield(tuple(column[n] for column in self.scalars))
        steps, base.steps = base.steps, []
        steps.append(plan.ValueBlock(tuple(self.scalars.values()), base.block()))
        base.steps, base.end, base.yields = steps, None, None
        for whole, view in self.views.items():
            base.borrow(whole, view.store, view.lenders, addresses[whole])

    def open_before(self, root: Root) -> None:
        if root in self.base.scratch or not any(root in way.scratch for way in self.ways):
            return
        if host := self.base.context.hosts.get(root):
            self.open_before(host)
        for heap in islice(self.base.descendants(), 1, None):
            opening = [step for step in heap.steps if isinstance(step, plan.Open) and step.root is root]
            heap.steps = [step for step in heap.steps if step not in opening]
            self.base.steps += opening
        self.shared(Place(root))

    def shared(self, place: Place) -> Place:
        """Takes in that a scratch tree is open on every way."""
        for heap in (self.base, *self.ways):
            hold(heap, place.root)
        return place

    def addresses(self, whole: Opaque, view: _View) -> tuple[Var, Var]:
        span, found = self.meeting.span, []
        unplaced = [
            way.extent(t) for way, t, p in zip(self.ways, view.trees, view.places, strict=True) if not p
        ]
        if extent := widest(unplaced):
            view.lenders.append(self.shared(open_bounded(self.base, view.store, extent, span)))
        for way, tree, place in zip(self.ways, view.trees, view.places, strict=True):
            if not place:
                copy_to(way, tree, view.lenders[-1], span, None)
            found.append(address(way, place or view.lenders[-1]))
        first, second = zip(*found, strict=True)
        return self.scalar(first, ""), self.scalar(second, "")

    def move_all(self) -> None:
        base = self.base
        cells, targets = self.memory()
        for way, own in zip(self.ways, targets, strict=True):
            writes = way.writes
            arrange(way, own, (), self.meeting.span, list(self.pinned))
            way.committed |= way.writes != writes and any(place.root.kind == "owned" for place in own)
            for root in reversed(way.scratch):
                if root not in base.scratch:
                    close(way, root)
        for at, cell in base.cells.items():
            if at.root not in base.writable and all(Place(at.root) in way.cells for way in self.ways):
                cells[at] = cell
        base.cells, base.writes = cells, base.writes + 1
        base.committed = all(way.committed for way in self.ways)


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
