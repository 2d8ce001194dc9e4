"""Takes the checks of indices out of a loop.

A check that the loop's range implies is removed. One whose index is the counter plus a loop invariant is made
for all rounds at once, before the first. The loop is then compiled twice, and runs without its checks if that
test holds. Otherwise it meets its fault in the right round.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.program import Constant, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, I64, U64, Array, Product, Type
from rew.paths.arrays.operations import Known, Operations
from rew.paths.core import ir as core
from rew.paths.core.ir import DIVISIONS, Atom, Block, Check, Let, OnArray, Yield, either
from rew.paths.trees import trees

# The way into nested tuples.
Items: TypeAlias = tuple[int, ...]
Source: TypeAlias = tuple[Atom, Items]


@dataclass(frozen=True, slots=True)
class Counter:
    variable: Variable
    start: Atom
    stop: Atom


@dataclass(frozen=True, slots=True)
class Round:
    """A loop: while the `condition` holds and the counter has not reached its stop, `body` gives the next
    state."""

    state: Variable
    start: Atom
    counter: Counter | None
    condition: Block | None
    body: Block
    span: Span


@dataclass(frozen=True, slots=True)
class Lengths:
    """`kept` has for each loop the arrays in its state whose lengths it does not change."""

    known: Known
    kept: Mapping[str, Collection[Items]]

    def source(self, value: Atom, items: Items = ()) -> Source:
        """The earliest array that is surely as long as this part of the value."""
        match self.known.definitions.get(value) if isinstance(value, Variable) else None:
            case core.Pack((same,)) | OnArray("set" | "convert", (same, *_)):
                return self.source(same, items)
            case core.Pack(operands) if items and isinstance(value.type, Product):
                return self.source(operands[items[0]], items[1:])
            case core.Item(whole, index):
                return self.source(whole, (index, *items))
            case core.Invoke(routine, operands) if items in self.kept.get(routine, ()):
                return self.source(operands[0], items)
            case core.Branch(block) if found := self.yielded(block, items):
                return found
        return value, items

    def yielded(self, block: Block, items: Items) -> Source | None:
        """The same for what a block yields, if all its ways agree."""
        found = {self.source(value, items) for value in _yields(block)}
        return found.pop() if len(found) == 1 else None


def _yields(block: Block) -> Iterator[Atom]:
    if isinstance(block.end, Yield):
        yield block.end.value
    for arm in block.end.arms if isinstance(block.end, core.Case) else ():
        yield from _yields(arm.body)


def _certain(block: Block) -> Iterator[Let]:
    """The `Let`s that are on every way through a block. A match with one arm only takes its subject apart."""
    for let in block.lets:
        yield from _certain(let.operation.block) if isinstance(let.operation, core.Branch) else [let]
    if isinstance(block.end, core.Case) and len(block.end.arms) == 1:
        yield from _certain(block.end.arms[0].body)


def _arrays(type_: Type, items: Items = ()) -> Iterator[tuple[Items, int]]:
    """Where the arrays of a value are in its tuples, and which of its trees each is."""
    before = 0
    if isinstance(type_, Array):
        yield items, 0
    for index, item in enumerate(type_.items if isinstance(type_, Product) else ()):
        yield from ((inner, before + n) for inner, n in _arrays(item, (*items, index)))
        before += len(trees(item))


@dataclass(frozen=True)
class Bounds:
    loop: Round
    lengths: Lengths

    @cached_property
    def kept(self) -> dict[Items, int]:
        state, body = self.loop.state, self.loop.body
        return {
            items: n
            for items, n in _arrays(state.type)
            if self.lengths.yielded(body, items) == (state, items)
        }

    @cached_property
    def rewritten(self) -> frozenset[int]:
        """Those of the kept arrays whose elements every round sets, as trees of the state."""
        actions = (let.operation for let in _certain(self.loop.body))
        sets = (each.operands[0] for each in actions if isinstance(each, OnArray) and each.action == "set")
        sources = map(self.lengths.source, sets)
        return frozenset(
            self.kept[at] for whole, at in sources if whole is self.loop.state and at in self.kept
        )

    def definition(self, atom: Atom) -> core.Operation | None:
        return self.lengths.known.definitions.get(atom) if isinstance(atom, Variable) else None

    def measured(self, length: Atom) -> Source | None:
        """The array whose length this is."""
        found = self.definition(length)
        return (
            self.lengths.source(found.operands[0])
            if isinstance(found, OnArray) and found.action == "len"
            else None
        )

    def identity(self, length: Atom) -> Hashable:
        """What two lengths share if they are surely equal."""
        if not (found := self.measured(length)):
            return length.value if isinstance(length, Constant) else length
        if found[0] is self.loop.state and found[1] in self.kept:
            found = self.lengths.source(self.loop.start, found[1])
        known = None if found[1] else self.lengths.known.lengths.get(found[0])
        return self.identity(known) if known else found

    def is_implied(self, check: core.Operation) -> bool:
        counter = self.loop.counter
        if not (
            counter
            and isinstance(check, Check)
            and check.relation == "lt"
            and check.index is counter.variable
        ):
            return False
        if not isinstance(counter.start, Constant) or counter.start.value < 0:
            return False
        stop, limit = self.identity(counter.stop), self.identity(check.limit)
        return stop <= limit if isinstance(stop, int) and isinstance(limit, int) else stop == limit

    def without_implied(self) -> tuple[Block, bool]:
        """The body without the checks that its range implies, and whether there were any."""
        body = self.loop.body
        lets = (part for part in core.within(*body.lets, body.end) if isinstance(part, Let))
        needless = {let for let in lets if self.is_implied(let.operation)}
        return _without(body, needless), bool(needless)

    def tested(self, body: Block) -> tuple[Block, Block] | None:
        """The test for all rounds, and the body without the checks that it covers."""
        if not (counter := self.loop.counter):
            return None
        hoisting = _Hoisting(self, counter, {each: each for each in core.free(body)})
        for own in (self.loop.state, counter.variable):
            hoisting.invariant.pop(own, None)
        for let in _certain(body):
            hoisting.take(let)
        if not hoisting.counts:
            return None
        return hoisting.test(), _without(body, hoisting.covered)


def _without(block: Block, checks: Collection[Let]) -> Block:
    def unchecked(let: Let) -> Let:
        check = let.operation
        assert isinstance(check, Check)
        same = core.Pack((check.index,))
        return Let(
            let.variable, same if check.index.type == I64 else core.Apply("cast", (check.index,), check.span)
        )

    def visit(block: Block) -> Block:
        lets = tuple(unchecked(let) if let in checks else let for let in block.lets)
        return core.with_blocks(Block(lets, block.end), visit)

    return visit(block) if checks else block


class _Hoisting:
    """Goes through a body. `invariant` has what stands before the loop for each value that no round changes.
    `stages` are worked out in turn, each only if the last one's condition has held."""

    def __init__(self, bounds: Bounds, counter: Counter, invariant: dict[Atom, Atom]) -> None:
        self.bounds, self.counter, self.invariant = bounds, counter, invariant
        self.ops = Operations(bounds.lengths.known, [], bounds.loop.span)
        self.stages: list[tuple[tuple[Let, ...], Atom]] = []
        self.offsets: dict[Atom, Atom] = {counter.variable: self.ops.number(0)}  # from the counter
        self.covered: set[Let] = set()
        self.checked: set[Atom] = set()
        self.counts = False

    def before(self, atom: Atom) -> Atom | None:
        return atom if isinstance(atom, Constant) else self.invariant.get(atom)

    def take(self, let: Let) -> None:
        ops, variable, loop = self.ops, let.variable, self.bounds.loop
        given = [found for atom in core.operands(let) if (found := self.before(atom))]
        if len(given) == len(core.operands(let)):
            self.take_invariant(let, tuple(given))
        elif (of := self.bounds.measured(variable)) and of[0] is loop.state and of[1] in self.bounds.kept:
            array = loop.start
            for item in of[1]:
                assert isinstance(array, Variable) and isinstance(array.type, Product)
                array = ops.let(array.type.items[item], core.Item(array, item))
            self.invariant[variable] = ops.length(array)
        match let.operation:
            case core.Apply("add" | "sub" as operator, (left, right)) if variable.type == I64:
                left, right = (right, left) if operator == "add" and right in self.offsets else (left, right)
                if left in self.offsets and (more := self.before(right)):
                    self.offsets[variable] = ops.apply(operator, self.offsets[left], more)
            case Check(index, "lt", limit) if index in self.offsets and (length := self.before(limit)):
                start, stop = (ops.apply("cast", end) for end in (self.counter.start, self.counter.stop))
                first = ops.apply("add", start, self.offsets[index])
                self.require("le", first, length)
                self.require("le", ops.apply("sub", stop, start), ops.apply("sub", length, first))
                self.covered.add(let)
                self.counts = True

    def take_invariant(self, let: Let, given: tuple[Atom, ...]) -> None:
        ops, type_ = self.ops, let.variable.type
        match let.operation:
            case core.Apply(operator) if operator not in DIVISIONS and not trees(given[0].type):
                self.invariant[let.variable] = ops.let(type_, core.Apply(operator, given, ops.span))
            case core.Item(_, index) if isinstance(given[0], Variable):
                self.invariant[let.variable] = ops.let(type_, core.Item(given[0], index))
            case OnArray("len"):
                self.invariant[let.variable] = ops.length(given[0])
            case OnArray("index", (_, index)) if index in self.checked:
                self.invariant[let.variable] = ops.act("index", type_, *given)
            case Check(_, "lt"):
                self.invariant[let.variable] = index = ops.apply("cast", given[0])
                self.require("lt", index, given[1])
                self.checked.add(let.variable)
                self.covered.add(let)

    def require(self, relation: core.Relation, left: Atom, right: Atom) -> None:
        ops = self.ops
        holds = ops.apply(
            relation, *(ops.apply("cast", side, type_=U64) for side in (left, right)), type_=BOOL
        )
        self.stages.append((tuple(ops.lets), holds))
        ops.lets.clear()

    def test(self) -> Block:
        span = self.ops.span
        no, block = (Block((), Yield(Constant(BOOL, span, answer), span)) for answer in (False, True))
        for lets, holds in reversed(self.stages):
            block = Block(lets, either(holds, source.LiteralPattern(BOOL, span, True), block, no).block.end)
        return block
