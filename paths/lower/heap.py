"""The state of lowering at one point of a function: the steps so far, and what memory holds after them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rew.lang.source import Span
from rew.lang.types import Constructor
from rew.paths.lower.values import Known, Opaque, Shape, Tree, Vacant, field_types, unknown
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Block, End, Expr, Lit, Place, Root, Step, Var
from rew.paths.stores import Store, blank


@dataclass(frozen=True, slots=True)
class Cell:
    """One node in memory. Its children have cells of their own. Without a constructor it is a hole."""

    constructor: Constructor | None
    fields: tuple[Known, ...] = ()

    @property
    def is_blank(self) -> bool:
        return self.constructor is not None and self.constructor is blank(self.constructor.variant)


@dataclass(slots=True)
class Heap:
    """A place that is not in `cells`, and not inside an opaque subtree, is dead."""

    cells: dict[Place, Cell | Opaque]
    writable: tuple[Root, ...]
    clauses: tuple[Span, ...] = ()
    committed: bool = False  # a tree-returning function has been called, so a fault may leave changes
    matched: dict[Opaque, Shape] = field(default_factory=dict)
    constants: dict[Var, Lit] = field(default_factory=dict)
    names: dict[Opaque, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def branch(self) -> Heap:
        """A frame for a block that starts here."""
        return replace(
            self,
            cells=dict(self.cells),
            matched=dict(self.matched),
            constants=dict(self.constants),
            names=dict(self.names),
            steps=[],
        )

    def finish(self, end: End) -> Block:
        return Block(tuple(self.steps), end)

    def let(self, value: Expr, name: str = "") -> Known:
        if isinstance(value, Var | Lit):
            return value
        self.steps.append(plan.Let(variable := Var(name, value.type), value))
        return variable

    def scalar(self, value: Known) -> Known:
        return self.constants.get(value, value) if isinstance(value, Var) else value

    def same(self, left: Known, right: Known) -> bool:
        return self.scalar(left) == self.scalar(right)

    def tree(self, tree: Tree) -> Tree:
        return self.matched.get(tree, tree) if isinstance(tree, Opaque) else tree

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

    def spread(self, tree: Tree, place: Place) -> Iterator[tuple[Place, Cell | Opaque]]:
        """The cells of a tree that stands at a place, parents first."""
        pending = [(place, tree)]
        while pending:
            place, tree = pending.pop()
            if isinstance(tree := self.tree(tree), Shape):
                yield place, Cell(tree.constructor, tree.fields)
                pending += reversed([(place.below(n), child) for n, child in enumerate(tree.children)])
            elif isinstance(tree, Opaque):
                yield place, tree

    def fill(self, place: Place, tree: Tree) -> None:
        self.cells.update(self.spread(tree, place))

    def vacate(self, place: Place) -> None:
        self.cells = {at: cell for at, cell in self.cells.items() if not place.contains(at)}

    def opaques(self, *trees: Tree) -> list[Opaque]:
        """The subtrees without which these trees are lost."""
        return list(dict.fromkeys(tree for tree in self.subtrees(*trees) if isinstance(tree, Opaque)))

    def subtrees(self, *trees: Tree) -> Iterator[Tree]:
        pending = list(reversed(trees))
        while pending:
            yield (tree := self.tree(pending.pop()))
            pending += reversed(tree.children) if isinstance(tree, Shape) else ()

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
        children = tree.children + (Vacant(),) * (place.root.store.arity - len(tree.children))
        return all(map(self.same, cell.fields, tree.fields)) and all(
            self.holds(place.below(index), child) for index, child in enumerate(children)
        )

    def locate(self, tree: Tree) -> list[Place]:
        """The places that hold the whole of a tree."""
        if isinstance(tree := self.tree(tree), Opaque):
            return [place for place, cell in self.cells.items() if cell is tree]
        return [place for place in self.cells if self.holds(place, tree)]

    def clear_of(self, tree: Tree, places: Iterable[Place]) -> list[Place]:
        """The places that hold a tree and overlap none of the given ones."""
        others = list(places)
        return [place for place in self.locate(tree) if not any(map(place.overlaps, others))]

    def labelled(self, root: Root) -> tuple[plan.Labelled, ...]:
        def label(cell: Cell | Opaque) -> str:
            if isinstance(cell, Opaque):
                return self.names.get(cell, cell.name or "_")
            return cell.constructor.name if cell.constructor else "?"

        own = sorted(place.path for place in self.cells if place.root is root)
        cells = ((path, self.cells[Place(root, path)]) for path in own)
        return tuple(plan.Labelled(path, label(cell), isinstance(cell, Opaque)) for path, cell in cells)

    def open_scratch(self, store: Store, beside: Root | None, reason: str, span: Span) -> Place:
        root = Root("scratch", store, "scratch")
        if beside and (beside.kind == "scratch" or beside not in self.writable):
            beside = None
        self.steps.append(plan.Open(root, beside, reason, span))
        self.writable += (root,)
        return Place(root)

    def close_scratch(
        self, needed: Iterable[Opaque], busy: Iterable[Place] = (), consumed: Sequence[Place] = ()
    ) -> None:
        """Closes the scratch trees that hold nothing of what is needed, and no busy place.

        A copy at a place that is about to be `consumed` is no reason to let the original go.
        """
        needed, roots = list(needed), {place.root for place in busy}
        for root in reversed(self.writable):
            if root.kind != "scratch" or root in roots:
                continue
            if all(self.clear_of(opaque, [Place(root), *consumed]) for opaque in needed):
                self.steps.append(plan.Close(root))
                self.vacate(Place(root))
                self.writable = tuple(other for other in self.writable if other is not root)
