"""Turns the tests of a very large match into a table, which one small loop follows.

As code, the automaton of a thousand rules is ten thousand jumps, and keeps a C compiler for a minute. Tests
of tags and of small integers become rows. All else, guards included, stays code that the table leads to.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from rew.deps.effects import Model
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Expr, Label, Let, Parameter, Place
from rew.paths.plan.uses import free
from rew.paths.stores import Path

FEWEST_TESTS = 256
# So that a state fits in 32 bits, tests past these are left as code.
MOST_WORDS, MOST_PLACES = 2**19, 4096

# A test by its number, a block of code, or a join point that may not have been reached yet.
_Target: TypeAlias = int | Block | Label


def tabulate_tests(model: Model) -> Model:
    notes = _Notes()

    def visit(block: Block) -> Block:
        steps = tuple([traverse.with_blocks(step, visit) for step in block.steps])
        if isinstance(block.end, plan.Switch | plan.JoinPoints) and block not in notes.tried:
            table = _Tabulating(notes)
            start = table.target(Block((), block.end), frozenset())
            if len(table.tests) >= FEWEST_TESTS:
                return Block(steps, table.finished(start))
        return Block(steps, traverse.with_blocks(block.end, visit))

    def is_large(block: Block) -> bool:
        found = [item for item in traverse.items(block) if isinstance(item, plan.Switch | plan.Sweep)]
        return len(found) >= FEWEST_TESTS and not any(isinstance(item, plan.Sweep) for item in found)

    return model.each(lambda procedure: visit(procedure.body) if is_large(procedure.body) else procedure.body)


@dataclass(slots=True)
class _Notes:
    """The blocks that were tests of some table, however small, and the labels that each block jumps to."""

    tried: set[Block] = field(default_factory=set)
    labels: dict[Block, dict[Label, None]] = field(default_factory=dict)

    def jumps(self, block: Block) -> dict[Label, None]:
        if block not in self.labels:
            found = {block.end.label: None} if isinstance(block.end, plan.Jump) else {}
            for inner in traverse.blocks(block.end):
                found |= self.jumps(inner)
            for label in traverse.labels(block.end):
                found.pop(label, None)
            self.labels[block] = found
        return self.labels[block]


@dataclass(slots=True)
class _Test:
    subject: plan.Tag | plan.Load
    default: _Target
    cases: dict[int, _Target] = field(default_factory=dict)


@dataclass(slots=True)
class _Tabulating:
    """The loop finds a node from its parent, so each way to a test must have `seen` that.

    `loads` are the definitions that the table has swallowed, and `resumed` the labels that code jumps to.
    """

    notes: _Notes
    tests: list[_Test] = field(default_factory=list)
    loads: dict[Parameter | Expr, Let] = field(default_factory=dict)
    seen: dict[Label, frozenset[Path] | None] = field(default_factory=dict)
    joins: dict[Label, _Target] = field(default_factory=dict)
    resumed: dict[Label, None] = field(default_factory=dict)
    places: set[Path] = field(default_factory=set)
    words: int = 0

    def target(self, block: Block, seen: frozenset[Path]) -> _Target:
        loads = [step for step in block.steps if isinstance(step, Let) and isinstance(step.value, plan.Load)]
        self.loads.update((load.variable, load) for load in loads)
        match block.end if len(loads) == len(block.steps) else None:
            case plan.Jump(label) if label in self.seen:
                self.reach(label, seen)
                return label
            case plan.JoinPoints(first, others):
                self.notes.tried.add(block)
                self.seen.update((label, None) for label, _ in others)
                start = self.target(first, seen)
                for label, inner in others:
                    self.joins[label] = self.target(inner, self.seen[label] or frozenset())
                return start
            case plan.Switch(subject) as switch:
                read = self.loads[subject].value if subject in self.loads else subject
                if isinstance(read, plan.Tag | plan.Load) and self.admits(read.place, switch):
                    self.notes.tried.add(block)
                    return self.test(read, switch, seen)
        for label in self.notes.jumps(block):
            if label in self.seen:
                self.reach(label, seen)
                self.resumed[label] = None
        return block

    def admits(self, place: Place, switch: plan.Switch) -> bool:
        """A table looks at one tree, and a row has an entry for each value from its least to its greatest."""
        values = [value for branch in switch.branches for value in branch.values]
        least, greatest = min(values, default=-1), max(values, default=-1)
        dense = least >= 0 and greatest < min(2**32, least + 8 * len(values) + 32)
        if not dense or (self.tests and place.root is not self.tests[0].subject.place.root):
            return False
        places = {place.path[:depth] for depth in range(len(place.path) + 1)} - self.places
        words = self.words + greatest - least + 8 * (len(place.path) + 1)
        if words >= MOST_WORDS or (len(self.places) + len(places) + 1) * place.root.store.arity > MOST_PLACES:
            return False
        self.words = words
        self.places |= places
        return True

    def test(self, read: plan.Tag | plan.Load, switch: plan.Switch, seen: frozenset[Path]) -> int:
        """It starts with a test without cases for each node above that has not been seen."""
        first, path = len(self.tests), read.place.path
        above = [path[:depth] for depth in range(len(path)) if path[:depth] not in seen]
        for ancestor in above:
            self.tests.append(_Test(plan.Tag(Place(read.place.root, ancestor)), len(self.tests) + 1))
        self.tests.append(test := _Test(read, first))
        seen = seen.union(above, [path])
        for branch in switch.branches:
            test.cases.update(dict.fromkeys(branch.values, self.target(branch.block, seen)))
        test.default = self.target(switch.default, seen)
        return first

    def reach(self, label: Label, seen: frozenset[Path]) -> None:
        earlier = self.seen[label]
        self.seen[label] = seen if earlier is None else seen & earlier

    def finished(self, start: _Target) -> plan.Table:
        exits: list[Block] = []
        numbers: dict[Block | plan.End, int] = {}

        def state(target: _Target) -> int:
            while isinstance(target, Label):
                target = self.joins[target]
            if isinstance(target, int):
                return target
            key = target if target.steps or traverse.blocks(target.end) else target.end
            if key not in numbers:
                numbers[key] = len(self.tests) + len(exits)
                needed = [self.loads[name] for name in free(target, {}) if name in self.loads]
                exits.append(Block((*needed, *target.steps), target.end))
            return numbers[key]

        tests = tuple(
            plan.Test(
                test.subject, tuple((v, state(to)) for v, to in test.cases.items()), state(test.default)
            )
            for test in self.tests
        )
        first, resumed = state(start), tuple((label, state(label)) for label in self.resumed)
        return plan.Table(tests, first, resumed, tuple(exits))
