"""A recursion down one path that has work left on the way back, as two loops.

The way down is a descent like any other, which also notes at each step what the way back will need. The
way back stops at once when it is certain that each level above would only pass the same results on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from rew.deps.effects import Model
from rew.deps.optimise.loops.descents import goes_down_one_path, keeps_its_trees, merged
from rew.lang.types import BOOL, U32
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import negate, substitute
from rew.paths.plan.ir import Block, Call, ClauseStart, Expr, Lit, Parameter, Procedure, Root, Step, Var
from rew.paths.plan.uses import free
from rew.paths.scoped import Scoped

MOST_SAVED = 64  # Dozens of levels of them are kept on the C stack.


def loop_linear_recursion(model: Model) -> Model:
    return model.each(lambda procedure: _two_loops(procedure, model) or procedure.body)


class _Unsuitable(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Way:
    """What is left to do after the recursive call of any of these blocks."""

    sites: list[Block]
    rest: Block


def _two_loops(procedure: Procedure, model: Model) -> Block | None:
    own = procedure.version
    if model.cycles[own] != (own,) or own.handed or not goes_down_one_path(procedure, model):
        return None
    recursive = [call for call in traverse.all_calls(procedure.body) if call.version == own]
    if not all(keeps_its_trees(procedure, call) and not call.apart for call in recursive):
        return None
    parameters = enumerate(procedure.parameters)
    invariant = {p for n, p in parameters if all(call.arguments[n] is p for call in recursive)}
    split = _Split(procedure, invariant, tuple(Var("below", scalar) for scalar in procedure.results))
    try:
        ways = split.ways_back(procedure.body, frozenset(), ())
    except _Unsuitable:
        return None
    if not ways:
        return None
    up, down = split.choice(ways), _defined_once(split.down(procedure.body))
    saved = (*split.saved.values(), *[split.site] * (len(split.numbers) > 1))
    return Block((), plan.LinearRecursion(down, up, saved, split.results, _settled(up, split.results)))


@dataclass(slots=True)
class _Split:
    """Each block with a recursive call has a number, and `needs` some of the variables that are `saved`."""

    procedure: Procedure
    invariant: set[Parameter]
    results: tuple[Var, ...]
    site: Var = field(default_factory=lambda: Var("site", U32))
    numbers: dict[Block, int] = field(default_factory=dict)
    needs: dict[Block, set[Var]] = field(default_factory=dict)
    saved: dict[Var, Var] = field(default_factory=dict)
    names: dict[Var, str] = field(default_factory=dict)

    def recurses(self, step: Step) -> TypeGuard[Call]:
        return isinstance(step, Call) and step.version == self.procedure.version

    def ways_back(self, block: Block, scratch: frozenset[Root], start: tuple[ClauseStart, ...]) -> list[_Way]:
        """`start` has the clause that the block is in, if any, which the way back then starts with too."""
        if isinstance(block.end, plan.Worklist):
            raise _Unsuitable
        for position, step in enumerate(block.steps):
            if self.recurses(step):
                if scratch:
                    raise _Unsuitable
                self.numbers[block], self.needs[block] = len(self.numbers), set()
                rest = self.rest(block, position, [block], start)
                return [
                    _Way(
                        [block],
                        traverse.substituted(rest, dict(zip(step.results, self.results, strict=True))),
                    )
                ]
            scratch = scratch.difference(traverse.handed(step))
            match step:
                case ClauseStart(_, names):
                    self.names.update(names)
                    start = (step,)
                case plan.Open(root) | plan.Close(root):
                    scratch ^= {root}
                case plan.ValueBlock(variables, inner) if ways := self.ways_back(inner, scratch, start):
                    sites = [site for way in ways for site in way.sites]
                    rest = self.rest(block, position, sites, start)
                    return [
                        _Way(
                            sites,
                            Block((plan.ValueBlock(variables, self.choice(ways)), *rest.steps), rest.end),
                        )
                    ]
        return [way for inner in traverse.blocks(block.end) for way in self.ways_back(inner, scratch, start)]

    def rest(
        self, block: Block, position: int, sites: Sequence[Block], start: tuple[ClauseStart, ...]
    ) -> Block:
        """What follows a step, in terms of saved values. One that sinking has left to it is never saved."""
        rest, results = (
            Block(start + block.steps[position + 1 :], block.end),
            traverse.defined(block.steps[position]),
        )
        later = [name for name in free(rest, {}) if name not in self.invariant and name not in results]
        needed = [name for name in reversed(later) if isinstance(name, Var)]
        for variable in needed:
            self.saved.setdefault(variable, Var(self.names.get(variable, variable.name), variable.type))
        lost = any(isinstance(name, Root) and name not in self.procedure.roots for name in later)
        if lost or len(self.saved) > MOST_SAVED or not _is_closed(rest):
            raise _Unsuitable
        for site in sites:
            self.needs[site].update(needed)
        return traverse.substituted(rest, {variable: self.saved[variable] for variable in needed})

    def choice(self, ways: Sequence[_Way]) -> Block:
        *others, last = ways
        branches = tuple(plan.Branch(tuple(self.numbers[s] for s in w.sites), (), w.rest) for w in others)
        return Block((), plan.Switch(self.site, branches, last.rest)) if others else last.rest

    def down(self, block: Block) -> Block:
        steps: list[Step] = []
        for step in block.steps:
            if self.recurses(step):
                values = [v if v in self.needs[block] else Lit(v.type, 0) for v in self.saved]
                values += [Lit(U32, self.numbers[block])] * (len(self.numbers) > 1)
                return Block(tuple(steps), plan.TailCall(step, tuple(values)))
            steps.append(step := traverse.with_blocks(step, self.down))
            if isinstance(step, plan.ValueBlock) and not _yields(step.block):
                return Block((*steps[:-1], *step.block.steps), step.block.end)
        return merged(Block(tuple(steps), traverse.with_blocks(block.end, self.down)))


def _yields(block: Block) -> bool:
    return isinstance(block.end, plan.Yield) or any(map(_yields, traverse.blocks(block.end)))


def _is_closed(block: Block) -> bool:
    """Whether it jumps only within itself. What follows a call in a guard goes on to other clauses."""
    items = list(traverse.items(block))
    labels = {label for item in items if isinstance(item, plan.JoinPoints) for label, _ in item.others}
    return all(item.label in labels for item in items if isinstance(item, plan.Jump))


def _defined_once(block: Block) -> Block:
    """Sinking may have put one definition into several branches, of which some are now merged."""
    seen: Scoped[Var, bool] = Scoped()

    def visit(block: Block) -> Block:
        steps = []
        with seen:
            for step in block.steps:
                if isinstance(step, plan.Let):
                    if step.variable in seen:
                        continue
                    seen.bind(step.variable, True)
                steps.append(traverse.with_blocks(step, visit))
            return Block(tuple(steps), traverse.with_blocks(block.end, visit))

    return visit(block)


def _settled(up: Block, results: tuple[Var, ...]) -> Expr:
    """A condition on the callee's results under which all that is left is to return them."""
    for flag in (result for result in results if result.type == BOOL):
        for value in plan.FALSE, plan.TRUE:
            try:
                returned = _outcomes(up, {flag: value})
            except _Unsuitable:
                continue
            if set(returned) == {tuple(value if result is flag else result for result in results)}:
                return flag if value.value else negate(flag)
    return plan.FALSE


def _outcomes(block: Block, known: dict[Expr, Expr]) -> list[tuple[Expr, ...]]:
    """What a block that only computes may yield or return. `known` gains the variables that equal others."""
    ways: list[tuple[Expr, ...]]
    for step in block.steps:
        if isinstance(step, plan.Let):
            ways = [(substitute(step.value, known),)]
        elif isinstance(step, plan.ValueBlock):
            ways = _outcomes(step.block, known)
        elif isinstance(step, ClauseStart):
            continue
        else:
            raise _Unsuitable
        for variable, values in zip(traverse.defined(step), zip(*ways, strict=True), strict=False):
            known[variable] = (
                values[0] if len(set(values)) == 1 and isinstance(values[0], Var | Lit) else variable
            )
    end = traverse.with_expressions(block.end, lambda value: substitute(value, known))
    if isinstance(end, plan.Yield | plan.Return):
        return [end.values]
    if not isinstance(end, traverse.Choice):
        raise _Unsuitable
    ways_on = [taken] if (taken := traverse.taken(end)) else traverse.blocks(end)
    return [values for inner in ways_on for values in _outcomes(inner, known)]
