"""What the rest of a routine needs of each tree, path by path. This runs backwards.

After `match t { Node(l, _, _) -> ... }`, a later `right(t)` keeps `t` alive but not `l`, which may therefore
be consumed. What is not needed may be gone. The rest of a `Need` only decides how much is copied.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from rew.lang import program as source
from rew.lang.flatten import links
from rew.lang.program import Variable
from rew.lang.types import Array, holds_tree
from rew.paths.core import ir as core
from rew.paths.core.ir import Block, Component, Let
from rew.paths.stores import Path
from rew.paths.trees import children, is_vector, trees

MOST_PATHS = 64  # Past this many, the deepest are taken together.


class InElement(NamedTuple):
    """One of the trees of the element that an update stores."""

    array: core.Atom
    element: Hashable
    tree: int


# A position in one of the trees of a routine's result, or of an element.
Destination: TypeAlias = tuple[int | InElement, Path]
Paths: TypeAlias = frozenset[Path]


@dataclass(frozen=True, slots=True)
class Need:
    """The `nodes` that are tested, the `subtrees` that are used whole, and which of those are `consumed`."""

    nodes: Paths = frozenset()
    subtrees: Paths = frozenset()
    consumed: Paths = frozenset()
    surely: bool = False  # all of it is consumed, whichever way the routine goes
    returned: bool = False  # the routine's borrowed result may lie in it
    ends: tuple[tuple[Path, Destination], ...] = ()  # where some of its subtrees are likely to end
    updated: bool = False  # it is an array whose elements may be changed

    def __bool__(self) -> bool:
        return bool(self.nodes or self.subtrees)

    @property
    def destination(self) -> Destination | None:
        """Where all of it is going, or would best stand for one of its subtrees to be where that is going."""
        for path, (tree, end) in sorted(self.ends, key=lambda each: bool(each[0])):
            if end[max(0, len(end) - len(path)) :] == path:
                return tree, end[: len(end) - len(path)]
        return None

    @property
    def enters_vector(self) -> bool:
        tree, _ = self.destination or (0, ())
        return isinstance(tree, InElement) and is_vector(tree.array.type)

    def bound_for(self, destination: Destination | None) -> Need:
        return replace(self, ends=(((), destination),) if destination else ())

    def plus(self, earlier: Need) -> Need:
        known = dict(self.ends)
        return Need(
            self.nodes | earlier.nodes,
            self.subtrees | earlier.subtrees,
            self.consumed | earlier.consumed,
            self.surely or earlier.surely,
            self.returned or earlier.returned,
            (*self.ends, *(each for each in earlier.ends if each[0] not in known))[:MOST_PATHS],
            self.updated or earlier.updated,
        )

    def below(self, child: int) -> Need:
        """What this asks of a child."""

        def inside(paths: Paths) -> Paths:
            return frozenset(path[1:] for path in paths if not path or path[0] == child)

        ends = tuple(
            (path[1:], (tree, end if path else (*end, child)))
            for path, (tree, end) in self.ends
            if not path or path[0] == child
        )
        nodes, subtrees, consumed = map(inside, (self.nodes - {()}, self.subtrees, self.consumed))
        return Need(nodes, subtrees, consumed, self.surely, self.returned, ends)

    def above(self, path: Path) -> Need:
        """What this asks of a tree that has it at a path."""
        if not path:
            return self
        nodes, subtrees, consumed = (
            frozenset(path + way for way in ways) for ways in (self.nodes, self.subtrees, self.consumed)
        )
        ends = tuple((path + way, end) for way, end in self.ends)
        return Need(nodes, subtrees, consumed, False, self.returned, ends)

    def widened(self) -> Need:
        need = self
        while len(need.nodes) + len(need.subtrees) > MOST_PATHS:
            depth = max(map(len, need.nodes | need.subtrees)) - 1
            nodes = frozenset(path for path in need.nodes if len(path) <= depth)
            subtrees = frozenset(path[:depth] for path in need.subtrees | (need.nodes - nodes))
            consumed = frozenset(path[:depth] for path in need.consumed)
            need = replace(need, nodes=nodes, subtrees=subtrees, consumed=consumed)
        return need


_ALL: Paths = frozenset({()})
NOTHING, READ = Need(), Need(subtrees=_ALL)
CONSUMED = Need(subtrees=_ALL, consumed=_ALL, surely=True)

Needs: TypeAlias = Mapping[Component, Need]
# What a call needs of its tree arguments, given what is needed of its results.
Calling: TypeAlias = Callable[[core.Invoke, list[Need]], Sequence[Need]]


@dataclass(frozen=True, slots=True)
class Point:
    """Just after a `Let`. `remaining` counts the text from here to the end of the routine."""

    needs: Needs
    remaining: int
    builds: bool  # on some way from here, a node is constructed


@dataclass(frozen=True, slots=True)
class Liveness:
    entry: Needs
    after: Mapping[Let, Point]
    last_uses: Mapping[Variable, int]

    def is_live(self, variable: Variable, point: Point) -> bool:
        """For a variable that is in scope there."""
        return self.last_uses.get(variable, point.remaining) < point.remaining


def liveness(body: Block, results: Sequence[Need], calling: Calling) -> Liveness:
    tracing = _Tracing(calling)
    return Liveness(tracing.block(body, results, {}), tracing.after, tracing.last_uses)


def _add(needs: dict[Component, Need], more: Iterable[tuple[Component, Need]]) -> None:
    for tree, need in more:
        if need and (old := needs.get(tree)) is not need:
            needs[tree] = old.plus(need) if old else need


def _before(later: Needs, defined: Sequence[Component], uses: Iterable[tuple[Component, Need]]) -> Needs:
    if not (uses := list(uses)) and not defined:
        return later
    needs = dict(later)
    for tree in defined:
        needs.pop(tree, None)
    _add(needs, uses)
    return needs


@dataclass(slots=True)
class _Tracing:
    calling: Calling
    after: dict[Let, Point] = field(default_factory=dict)
    last_uses: dict[Variable, int] = field(default_factory=dict)
    remaining: int = 0
    builds: bool = False

    def note(self, part: Let | core.End) -> None:
        for atom in core.operands(part):
            if isinstance(atom, Variable):
                self.last_uses.setdefault(atom, self.remaining)
        self.remaining += 1

    def block(self, block: Block, results: Sequence[Need], later: Needs) -> Needs:
        """What is needed at its start."""
        match end := block.end:
            case core.Yield(value):
                needs = _before(later, (), zip(core.components(value), results, strict=True))
            case core.Case():
                needs = self.case(end, results, later)
            case core.Abort():
                needs = {}
        self.note(end)
        for let in reversed(block.lets):
            self.after[let] = Point(needs, self.remaining, self.builds)
            needs = self.let(let, needs)
            self.builds |= isinstance(let.operation, core.Build) and bool(let.operation.operands)
            self.note(let)
        return needs

    def let(self, let: Let, later: Needs) -> Needs:
        defined = core.components(let.variable)
        results = [later.get(tree, NOTHING) for tree in defined]
        if isinstance(operation := let.operation, core.Pack | core.Item):
            return _before(later, defined, zip(core.aliased(operation), results, strict=True))
        given = core.components(*core.operands(let))
        asked: Sequence[Need]
        match operation:
            case core.Branch(block):
                return self.block(block, results, _before(later, defined, ()))
            case core.Build() if results:
                asked = [results[0].below(step) for step in children(operation.constructor)]
            case core.OnArray():
                asked = _of_operands(operation, results, len(given))
            case core.Invoke():
                asked = self.calling(operation, results)
            case _:
                asked = [READ] * len(given)
        return _before(later, defined, zip(given, asked, strict=True))

    def case(self, case: core.Case, results: Sequence[Need], later: Needs) -> Needs:
        """Of several arms the last, which is the usual one, says where a tree is going."""
        needs: dict[Component, Need] = {}
        ways: list[Needs] = []
        builds_later = builds = self.builds
        for arm in reversed(case.arms):
            self.builds = builds_later
            own = self.block(arm.body, results, later)
            builds |= self.builds
            if arm.guard:  # It changes no tree, so what is needed after it is of no concern inside.
                reads = self.block(arm.guard, (), {}).items()
                own = _before(own, (), ((tree, Need(need.nodes, need.subtrees)) for tree, need in reads))
            own = _before(own, core.components(*core.bound(arm.pattern)), _matching(case, arm.pattern, own))
            _add(needs, own.items())
            ways += [] if isinstance(arm.body.end, core.Abort) else [own]
        self.builds = builds
        for tree, need in needs.items():
            if need is not later.get(tree):
                surely = need.surely and all(way.get(tree, NOTHING).surely for way in ways)
                needs[tree] = (need if surely == need.surely else replace(need, surely=False)).widened()
        return needs


def moves_element(take: core.OnArray, needs: Sequence[Need]) -> bool:
    """Whether it pays to own the array. Plain bytes are copied either way, unless they change where they
    are."""
    array = take.operands[0].type
    assert isinstance(array, Array)
    parts = zip(trees(array.element), needs, strict=True)
    return any(need.consumed and (need.updated or links(part)) for part, need in parts)


def _of_operands(operation: core.OnArray, results: Sequence[Need], count: int) -> list[Need]:
    """An array that nothing needs is not made."""
    returned, consumed = any(need.returned for need in results), any(need.consumed for need in results)
    maybe = replace(CONSUMED, surely=False)
    match operation.action:
        case "take" if moves_element(operation, results):
            return [maybe]
        case "open":
            return [maybe]
        case "compare":
            return [READ, READ]
        case "len" | "rank" | "index" | "take":
            return [replace(READ, returned=returned)]
        case _ if not any(results):
            return [NOTHING] * count
        case "slice" | "convert":
            moves = consumed and (operation.is_prefix or holds_tree(operation.operands[0].type))
            need = replace(maybe if moves else READ, returned=returned)
            return [need.bound_for(results[0].destination) if moves and operation.is_prefix else need]
        case "list":
            return [CONSUMED] * count
    changed = replace(CONSUMED, updated=True).bound_for(results[0].destination)
    if operation.action in ("set", "push", "insert"):
        parts = (InElement(operation.operands[0], operation.element, n) for n in range(count - 1))
        return [changed, *(CONSUMED.bound_for((part, ())) for part in parts)]
    return [changed, *[READ if operation.action == "concat" else CONSUMED] * (count - 1)][:count]


def _matching(case: core.Case, pattern: source.Pattern, inside: Needs) -> Iterable[tuple[Component, Need]]:
    for part, places in core.placed(case, pattern):
        if isinstance(part, source.ConstructorPattern) and part.constructor.variant.is_tree:
            yield places[0][0], Need(nodes=frozenset({places[0][1]}))
        elif isinstance(part, source.Binding):
            for name, (tree, path) in zip(core.components(part.variable), places, strict=True):
                if name in inside:
                    yield tree, inside[name].above(path)
