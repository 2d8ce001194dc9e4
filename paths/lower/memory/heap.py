"""The symbolic heap: what memory holds at one point of a procedure, and the steps that lead there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field

from rew.lang.flatten import TreeType, is_inline, links
from rew.lang.program import Variable
from rew.lang.source import Span
from rew.lang.types import Array, Constructor
from rew.paths.homes import ArrayStore, Homes
from rew.paths.lower.memory.copies import Copied, Why
from rew.paths.lower.memory.values import Known, Opaque, Shape, Tree, Vacant, Value, field_types, unknown
from rew.paths.ownership.liveness import Need
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import outermost
from rew.paths.plan.ir import Block, Elements, End, Expr, Lit, Place, Root, Step, Var
from rew.paths.stores import Extent, Store, blank, extent_of, widest
from rew.paths.trees import Inline, children, inline_at


@dataclass(frozen=True, slots=True)
class Cell:
    """One node in memory. Its children have cells of their own. Without a constructor it is a hole."""

    constructor: Constructor | None
    fields: tuple[Known, ...] = ()

    @property
    def is_blank(self) -> bool:
        return self.constructor is not None and self.constructor is blank(self.constructor.variant)


@dataclass(frozen=True, slots=True)
class Context:
    """What all the heaps of one procedure share. If it returns borrowed results, they lie in its
    `lenders`."""

    version: plan.Version
    homes: Homes
    lenders: tuple[Root, ...] = ()
    types: dict[Root, TreeType] = field(default_factory=dict)  # of the roots at which results end
    extents: dict[Root, Extent] = field(default_factory=dict)  # of the scratch trees that have a bound
    hosts: dict[Root, Root] = field(default_factory=dict)  # of the scratch trees that share another's pool
    addresses: dict[Root, tuple[Var, Var]] = field(default_factory=dict)  # of the views
    arrays: dict[Root, Elements] = field(default_factory=dict)  # of the arrays that have no root in the plan
    foci: dict[Root, plan.Focus] = field(default_factory=dict)  # of the elements that have been taken
    made_of: dict[Tree, list[Tree]] = field(
        default_factory=dict
    )  # the operands of what an array's action gave
    read: set[Root] = field(default_factory=set)  # the parameters that no caller would give up
    copies: list[Copied] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Split:
    """Control goes on in one of the `ways`, whose blocks `close` puts together. If there are two, `condition`
    may say when it is the first."""

    ways: Sequence[Heap]
    close: Callable[[list[Block]], Block]
    condition: Expr | None = None


def lenders(place: Place) -> tuple[Place, ...]:
    """The places outside any view in which a place may lie."""
    return place.root.lenders or (place,)


def touches(place: Place, others: Iterable[Place]) -> bool:
    around = list(surroundings(place))
    return any(outer.overlaps(other) for other in others for outer in around)


def surroundings(place: Place) -> Iterator[Place]:
    """Its lenders, and the arrays whose taken elements those are in."""
    for lender in lenders(place):
        yield lender
        yield from surroundings(lender.root.within) if lender.root.within else ()


@dataclass(slots=True, eq=False)
class Heap:
    """A place that is not in `cells`, and not inside an opaque subtree, is dead.

    Until it has an `end`, more steps may be added. Heaps form a tree, which `block` turns into a plan.
    """

    context: Context
    cells: dict[Place, Cell | Opaque] = field(default_factory=dict)
    values: dict[Variable, Value] = field(default_factory=dict)
    writable: tuple[Root, ...] = ()
    scratch: tuple[Root, ...] = ()  # that is open, oldest first
    closed: tuple[Root, ...] = ()  # scratch that has been open
    spares: tuple[Root, ...] = ()  # dead roots that the caller has given, to be used as scratch
    clauses: tuple[Span, ...] = ()
    committed: bool = False  # a tree-returning function has been called, so a fault may leave changes
    writes: int = 0  # how often memory has changed
    repeats: int = 1  # how many heaps are lowering this same piece of the routine
    own: frozenset[Place] = frozenset()  # the counted nodes that surely have no other owner
    matched: dict[Opaque, Shape] = field(default_factory=dict)
    taken: dict[Root, tuple[Hashable, int]] = field(
        default_factory=dict
    )  # which element, and which part of it
    constants: dict[Var, Lit] = field(default_factory=dict)
    names: dict[Opaque, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    end: End | Split | None = None
    yields: Variable | None = None  # what its ways give, if its split is a whole match that none jumps out of

    def branch(self) -> Heap:
        """A heap for a block that starts here."""
        inner = copy(self)
        inner.cells, inner.values, inner.matched = dict(self.cells), dict(self.values), dict(self.matched)
        inner.constants, inner.names, inner.steps = dict(self.constants), dict(self.names), []
        inner.end, inner.yields, inner.taken = None, None, dict(self.taken)
        return inner

    def block(self) -> Block:
        assert self.end
        if not isinstance(self.end, Split):
            return Block(tuple(self.steps), self.end)
        rest = self.end.close([way.block() for way in self.end.ways])
        return Block((*self.steps, *rest.steps), rest.end)

    def descendants(self) -> Iterator[Heap]:
        pending = [self]
        while pending:
            yield (heap := pending.pop())
            pending += reversed(heap.end.ways) if isinstance(heap.end, Split) else ()

    def open_ways(self) -> list[Heap]:
        return [heap for heap in self.descendants() if heap.end is None]

    # Values.

    def let(self, value: Expr, name: str = "") -> Known:
        if isinstance(value, Var | Lit):
            return value
        self.steps.append(plan.Let(variable := Var(name, value.type), value))
        return variable

    def scalar(self, value: Known) -> Known:
        return self.constants.get(value, value) if isinstance(value, Var) else value

    def same(self, left: Known, right: Known) -> bool:
        return left is right or self.scalar(left) == self.scalar(right)

    def tree(self, tree: Tree) -> Tree:
        return self.matched.get(tree, tree) if isinstance(tree, Opaque) else tree

    def name(self, tree: Tree) -> str:
        return self.names.get(tree, tree.name) if isinstance(tree, Opaque) else ""

    def learn(self, tree: Tree, constructor: Constructor) -> Shape:
        """Takes in that a test has shown the tree's constructor, and loads its fields."""
        tree = self.tree(tree)
        if isinstance(tree, Shape):
            return tree
        assert isinstance(tree, Opaque)
        places = self.locate(tree)
        planes = iter(places[0].root.store.planes[constructor])
        parts = list(unknown(field_types(constructor), ""))
        for n, part in enumerate(parts):
            if isinstance(part, Var):
                plane = next(planes)
                parts[n] = self.let(plan.Load(places[0], plane), plane.name)
        shape = self.matched[tree] = Shape(constructor, tuple(parts))
        for place in places:
            self.fill(place, shape)
        return shape

    def subtrees(self, *trees: Tree) -> Iterator[Tree]:
        pending = list(reversed(trees))
        while pending:
            yield (tree := self.tree(pending.pop()))
            pending += reversed(tree.children) if isinstance(tree, Shape) else ()

    def opaques(self, *trees: Tree) -> list[Opaque]:
        """The subtrees without which these trees are lost."""
        return list(dict.fromkeys([tree for tree in self.subtrees(*trees) if isinstance(tree, Opaque)]))

    def needed(self, tree: Tree, need: Need) -> list[Opaque]:
        """The subtrees that must stay in memory to meet a need. A node that was matched needs none."""
        if not need or () in need.subtrees or not isinstance(shape := self.tree(tree), Shape):
            return self.opaques(tree) if need else []
        return [part for n, child in shape.below for part in self.needed(child, need.below(n))]

    def remains(self, tree: Tree) -> Tree:
        """The tree without the subtrees that are gone, since nothing needed them."""
        if isinstance(known := self.tree(tree), Opaque):
            return tree if known in self.cells.values() else Vacant()
        if not isinstance(known, Shape) or set(self.cells.values()).issuperset(self.opaques(known)):
            return tree
        return Shape(
            known.constructor, tuple(self.remains(p) if isinstance(p, Tree) else p for p in known.parts)
        )

    def extent(self, tree: Tree) -> Extent | None:
        """A bound on the tree's size, if there is one."""
        if isinstance(tree := self.tree(tree), Opaque):
            return next(filter(None, map(self.extent_at, self.locate(tree))), None)
        if isinstance(tree, Vacant):
            return 0, 0
        below = []
        for child in tree.children:
            if not (extent := self.extent(child)):
                return None
            below.append(extent)
        return extent_of(tree.constructor, below)

    def extent_at(self, place: Place) -> Extent | None:
        extents = [self.context.extents.get(lender.root) for lender in lenders(place)]
        return widest(extents) if all(extents) else None

    # Memory.

    def spread(self, tree: Tree, place: Place) -> Iterator[tuple[Place, Cell | Opaque]]:
        """The cells of a tree that stands at a place, parents first."""
        pending = [(place, tree)]
        while pending:
            place, tree = pending.pop()
            if isinstance(tree := self.tree(tree), Shape):
                yield place, Cell(tree.constructor, tree.fields)
                pending += reversed([(place.below(n), child) for n, child in tree.below])
            elif isinstance(tree, Opaque):
                yield place, tree

    def fill(self, place: Place, tree: Tree) -> None:
        self.cells.update(self.spread(tree, place))

    def vacate(self, place: Place) -> None:
        """Forgets what is at a place, and the views that may lie there."""
        self.writes += 1
        self.disown([place])
        self.cells = {
            at: cell
            for at, cell in self.cells.items()
            if not (
                touches(at, [place]) if at.root.lenders and not place.root.lenders else place.contains(at)
            )
        }

    def disown(self, places: Iterable[Place]) -> None:
        """Takes in that what lies at these places may have got other owners."""
        outer = [lender for place in places for lender in lenders(place)] if self.own else []
        self.own = frozenset(node for node in self.own if not any(at.contains(node) for at in outer))

    def untake(self, roots: Iterable[Root]) -> None:
        """Forgets elements that were taken, and those taken inside them. They stay in their arrays as they
        are."""
        gone = list(map(Place, roots))
        for root in [root for root in self.taken if touches(Place(root), gone)]:
            self.vacate(Place(root))
            self.writable = tuple(other for other in self.writable if other is not root)
            del self.taken[root]

    def store_at(self, place: Place) -> Store:
        inline = inline_at(place.path)
        return self.context.homes.inline(inline.type, place.root.store) if inline else place.root.store

    def home(self, type_: TreeType, near: Store) -> Store:
        """The store of a scratch tree for what has lain in another."""
        return self.context.homes.home(type_, [near]) if isinstance(type_, Array) else near

    def elements(self, place: Place, type_: Array) -> Elements:
        return self.context.arrays.get(place.root) or plan.Whole(place, type_)

    def is_static(self, place: Place) -> bool:
        return isinstance(self.context.arrays.get(place.root), plan.Static)

    def is_unbounded(self, source: Place, type_: Array, store: Store) -> bool:
        """Whether there is no bound on the cost of copying an array's elements to a store."""
        pools = self.store_at(source).pool, store.pool
        deep = bool(links(type_.element)) and not all(pool and pool.counted for pool in pools)
        whole = outermost(self.elements(source, type_))
        bounded = is_inline(type_) or (isinstance(whole, plan.Whole) and is_inline(whole.type))
        return (deep or not bounded) and not all(map(self.is_static, lenders(source)))

    def why_copied(self, source: Place, otherwise: Why) -> Why:
        if source.root.within and any(lender.root in self.context.read for lender in lenders(source)):
            return Why.PART
        if not any(lender.root in self.writable for lender in lenders(source)):
            return Why.KEPT if source.root.lenders or source.root.kind == "borrowed" else otherwise
        return (
            (Why.PART if isinstance(source.root.store, ArrayStore) else Why.VIEW)
            if source.root.lenders
            else otherwise
        )

    def inline_steps(self, place: Place) -> list[Inline]:
        """Those that lead from a place to arrays that are known to be there."""
        found = (
            inline_at(at.path) for at in self.cells if at.root is place.root and at.path[:-1] == place.path
        )
        return list(filter(None, found))

    def admits(self, place: Place, type_: TreeType) -> bool:
        """Whether a tree of that type may be put at a place. A counted node has room only for its own
        children, and does not know its type, so a repair must be able to tell that from where it stands."""
        if not self.store_at(place).holds(type_):
            return False
        if not place.path:
            return not place.root.store.counted or self.context.types.get(place.root, type_) == type_
        above = [Place(place.root, place.path[:depth]) for depth in range(len(place.path))]
        if not (place.root.store.counted or is_inline(type_)):
            rows = ([step.row for step in self.steps_from(at) if isinstance(step, Inline)] for at in above)
            return not any(child in row for child, own in zip(place.path, rows, strict=True) for row in own)
        parent = self.cells.get(above[-1])
        below = children(parent.constructor) if isinstance(parent, Cell) and parent.constructor else {}
        return below.get(place.path[-1]) == type_

    def steps_from(self, place: Place) -> Iterable[int]:
        cell = self.cells.get(place)
        return (
            children(cell.constructor)
            if isinstance(cell, Cell) and cell.constructor
            else self.inline_steps(place)
        )

    def is_dead(self, place: Place) -> bool:
        cell = self.cells.get(place)
        return cell is None or (isinstance(cell, Cell) and cell.is_blank)

    def holds(self, place: Place, tree: Tree) -> bool:
        tree, cell = self.tree(tree), self.cells.get(place)
        if isinstance(tree, Vacant):
            return self.is_dead(place)
        if isinstance(tree, Opaque):
            return cell is tree
        if not isinstance(cell, Cell) or cell.constructor is not tree.constructor:
            return False
        below = dict.fromkeys(range(place.root.store.arity), Vacant()) | dict(tree.below)
        return all(map(self.same, cell.fields, tree.fields)) and all(
            self.holds(place.below(step), child) for step, child in below.items()
        )

    def locate(self, tree: Tree) -> list[Place]:
        """The places that hold the whole of a tree."""
        if isinstance(tree := self.tree(tree), Opaque):
            return [place for place, cell in self.cells.items() if cell is tree]
        return [place for place in self.cells if self.holds(place, tree)]

    def whereabouts(self) -> Mapping[Opaque, list[Place]]:
        """Where each opaque subtree is, for those who would `locate` many."""
        found: dict[Opaque, list[Place]] = defaultdict(list)
        for place, cell in self.cells.items():
            if isinstance(cell, Opaque):
                found[cell].append(place)
        return found

    def clear_of(self, tree: Tree, places: Iterable[Place]) -> list[Place]:
        """The places that hold a tree, and that a write to the given ones would leave alone."""
        others = list(places)
        return [place for place in self.locate(tree) if not touches(place, others)]

    def lendable(self, tree: Tree) -> Place | None:
        """Where a view of the tree may point. A constant could happen to stand anywhere, but only what
        nobody will write is sure to stay."""
        places, context = self.locate(tree), self.context
        if not self.opaques(tree):
            sure = {*context.lenders, *context.extents} if context.lenders else None
            places = [
                place
                for place in places
                if all(at.root in sure if sure else at.root not in self.writable for at in lenders(place))
            ]
        return min(places, key=lambda p: sum(at.root in context.extents for at in lenders(p)), default=None)

    def labelled(self, root: Root) -> tuple[plan.Labelled, ...]:
        def label(cell: Cell | Opaque) -> str:
            if isinstance(cell, Opaque):
                return self.name(cell) or "_"
            return cell.constructor.name if cell.constructor else "?"

        own = sorted(
            ((at.path, cell) for at, cell in self.cells.items() if at.root is root), key=lambda x: x[0]
        )
        return tuple(plan.Labelled(path, label(cell), isinstance(cell, Opaque)) for path, cell in own)

    def borrow(self, tree: Opaque, store: Store, within: Iterable[Place], address: tuple[Var, Var]) -> None:
        """Takes in that the tree is at an address, inside one of some places."""
        outer = dict.fromkeys(lender for place in within for lender in lenders(place))
        view = Root(tree.name or "found", store, "borrowed", tuple(outer))
        self.context.addresses[view] = address
        self.steps.append(plan.Borrow(view, *address))
        self.fill(Place(view), tree)
