"""Raises a recursion that visits every node once to a flat loop over the planes.

Such a recursion is a group of procedures, one for each tree type. It is taken constructor by
constructor, checked to be a map or a fold (see `folds`), and stripped of its recursive calls.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from rew.deps import effects
from rew.deps.effects import Effects, Model, together
from rew.deps.optimise.branchless import Flattening, dense
from rew.deps.optimise.loops.descents import goes_down_one_path
from rew.deps.optimise.simplify import simplified
from rew.deps.optimise.sweeps.cases import NotASweep, cases, require
from rew.deps.optimise.sweeps.folds import Proof, identity, operators_of, others, visits
from rew.deps.optimise.sweeps.hoist import hoisted
from rew.deps.optimise.sweeps.probes import probed, probes
from rew.lang.flatten import children, reached
from rew.lang.program import Operator
from rew.lang.types import BOOL, Constructor, Variant
from rew.paths.cycles import components
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import equals, negate, select, subexpressions, substitute
from rew.paths.plan.ir import Block, Call, Expr, Let, Lit, Place, Plans, Procedure, Step, Var, Version
from rew.paths.plan.uses import own_places
from rew.paths.stores import blank
from rew.paths.trees import inline_at


def raise_sweeps(model: Model) -> Model:
    raised: dict[Version, Procedure] = {}
    for cycle in components(model.cycles):
        if model.cycles[cycle[0]]:
            with suppress(NotASweep):
                raised.update((p.version, p) for p in _raised([model.procedures[v] for v in cycle], model))
    return effects.model(Plans({**model.procedures, **raised}, model.plans.entries)) if raised else model


@dataclass(frozen=True, slots=True)
class _Accumulator:
    """The parameter, counted without the tree, that a fold threads through its calls."""

    position: int
    operator: Operator

    def of(self, procedure: Procedure) -> Var:
        variable = others(procedure.parameters)[self.position]
        assert isinstance(variable, Var)
        return variable


def _raised(leaders: Sequence[Procedure], model: Model) -> list[Procedure]:
    """The procedures of a cycle as sweeps, and the probes that those need."""
    members = _members(leaders[0], model)
    require({member.version for member in members.values()}.issuperset(each.version for each in leaders))
    written = {c: block for member in members.values() for c, block in cases(member).items()}
    constants, blocks = hoisted(written, model)
    items = (item for block in blocks.values() for item in traverse.items(block))
    at_nodes = together(model.own(item) for item in items if not visits(item))
    require(at_nodes.threadable and _in_any_order(at_nodes, [model.summaries[c.version] for c in constants]))
    group = _Group(model, members, blocks, at_nodes.speculable)
    for operator, accumulator in group.guesses(leaders):
        with suppress(NotASweep):
            swept, identities = group.swept(operator, accumulator)
            break
    else:
        raise NotASweep

    skips = any(child not in members for c in blocks for child in children(c))
    stops = leaders[0].results == (BOOL,) or bool(leaders[0].results and at_nodes.faults)
    found = probes(members) if skips or stops else []
    captured = tuple(result for call in constants for result in call.results)
    for leader in leaders:
        reductions = (
            plan.Reduction(o, i, accumulator.of(leader) if accumulator else i) for o, i in identities
        )
        sweep = plan.Sweep(leader.roots[0], swept, tuple(reductions), captured)
        body = probed(leader, sweep) if skips or stops else Block((), sweep)
        body = Block((*constants, *body.steps), body.end)
        if nothing := blank(leader.subject):
            branch = plan.Branch((0,), (nothing.name,), written[nothing])
            body = Block((), plan.Switch(plan.Tag(Place(sweep.root)), (branch,), body))
        found.append(replace(leader, body=body))
    return found


def _in_any_order(at_nodes: Effects, constants: Sequence[Effects]) -> bool:
    """Whether the outcome is the same whichever fails first: there is one kind of fault, or one source."""
    risky = [part for part in (at_nodes, *constants) if part.faults or part.may_diverge]
    every = together(risky)
    alike = len(every.faults) <= 1 and not (every.faults and every.may_diverge)
    return alike or (len(risky) == 1 and risky[0] is not at_nodes)


def _members(leader: Procedure, model: Model) -> dict[Variant, Procedure]:
    def form(procedure: Procedure) -> object:
        version, types = (
            procedure.version,
            [p.type for p in procedure.parameters if not isinstance(p, plan.Root)],
        )
        return version.trees, version.results, version.spares, procedure.results, types

    require(len(leader.roots) == 1 and leader.types and leader.roots[0].store.layout in ("bfs", "linked"))
    require(isinstance(leader.types[0], Variant))
    reads = leader.roots[0].kind == "borrowed"
    require(reads == bool(leader.results) and leader.version.results == (() if reads else (0,)))
    members, pending = {leader.subject: leader}, [leader]
    for member in pending:
        for item in traverse.items(member.body):
            require(not isinstance(item, plan.Open | plan.Borrow | plan.Worklist | traverse.Update))
            require(not any(inline_at(place.path) for place in own_places(item)))
            require(not isinstance(item, plan.Rearrange) or item.keeps_shape)
            if isinstance(item, Call) and visits(item):
                callee = model.procedures[item.version]
                require(form(callee) == form(leader) and isinstance(callee.types[0], Variant))
                if callee.subject not in members:
                    pending.append(callee)
                require(members.setdefault(callee.subject, callee) is callee)
    return members


@dataclass(frozen=True, slots=True)
class _Group:
    model: Model
    members: Mapping[Variant, Procedure]
    blocks: Mapping[Constructor, Block]
    speculable: bool

    def guesses(self, leaders: Sequence[Procedure]) -> Iterator[tuple[Operator | None, _Accumulator | None]]:
        """What to try to prove: the operator, where the proof cannot find it, and the accumulator."""
        first = leaders[0]
        if first.results == (BOOL,):
            if self.speculable and not all(goes_down_one_path(leader, self.model) for leader in leaders):
                yield from (("bit_or", None), ("bit_and", None))
            return
        yield None, None
        for position, parameter in enumerate(others(first.parameters)):
            if isinstance(parameter, Var) and first.results == (parameter.type,):
                # One that no call changes is no accumulator.
                calls = (call for block in self.blocks.values() for call in traverse.all_calls(block))
                given = {others(call.arguments)[position] for call in calls if visits(call)}
                if given - {others(member.parameters)[position] for member in self.members.values()}:
                    yield from ((o, _Accumulator(position, o)) for o in operators_of(parameter.type))

    def swept(
        self, operator: Operator | None, accumulator: _Accumulator | None
    ) -> tuple[tuple[plan.SweepCase, ...], list[tuple[Operator, Lit]]]:
        """The cases, and for each component of the result its operator with that operator's identity."""

        @cache
        def is_due(child: Variant) -> bool:
            return child in self.members or not self.members.keys().isdisjoint(reached(child))

        operators = {0: operator} if operator else {}
        blocks = {}
        for constructor, block in self.blocks.items():
            member = self.members[constructor.variant]
            total = accumulator.of(member) if accumulator else None
            block = self.unthreaded(block, accumulator, member) if accumulator else block
            due = [n for n, child in enumerate(children(constructor)) if is_due(child)]
            Proof(member, constructor, due, operators, self.speculable, total).check(block)
            if accumulator and total:
                block = traverse.substituted(block, {total: identity(accumulator.operator, total.type)})
            blocks[constructor] = block
        results = member.results
        require(len(operators) == len(results))
        identities = tuple(identity(operators[n], type_) for n, type_ in enumerate(results))
        empty = {v: _constant(blocks.pop(c)) for v in self.members if (c := blank(v))}
        # A vector unit's `min` and `max` treat zeros and NaN otherwise.
        vectorisable = all(type_.kind != "float" for type_ in results)
        found = []
        for constructor, block in blocks.items():
            member = self.members[constructor.variant]
            alone = simplified(self.alone(block, member, empty, identities), self.model)
            straight = dense(alone, member.roots[0], constructor) if vectorisable else None
            if not straight or straight.steps or straight.end != plan.Return(identities):
                found.append(
                    plan.SweepCase(constructor, member.parameters, straight or alone, bool(straight))
                )
        return tuple(found), [(operators[n], each) for n, each in enumerate(identities)]

    def unthreaded(self, block: Block, accumulator: _Accumulator, member: Procedure) -> Block:
        """Writes `f(child, a)` as `a + f(child, 0)`, which holds if the proof of the fold goes through."""

        def apart(step: Step) -> list[Step]:
            if not (isinstance(step, Call) and visits(step)):
                return [step]
            callee, total = self.model.procedures[step.version], accumulator.of(member)
            index, part = callee.parameters.index(accumulator.of(callee)), Var("", total.type)
            given = step.arguments[index]
            assert isinstance(given, Expr)
            arguments = (*step.arguments[:index], total, *step.arguments[index + 1 :])
            combined = plan.Op(accumulator.operator, total.type, (given, part))
            return [replace(step, arguments=arguments, results=(part,)), Let(step.results[0], combined)]

        return traverse.rewritten(block, apart)

    def alone(
        self,
        block: Block,
        member: Procedure,
        empty: Mapping[Variant, tuple[Expr, ...] | plan.Fail],
        identities: tuple[Lit, ...],
    ) -> Block:
        """What one node contributes. That includes its blank children, which no sweep visits."""

        def unvisited(step: Step) -> Iterable[Step]:
            if not (isinstance(step, Call) and visits(step)):
                return [step]
            callee, tag = self.model.procedures[step.version], plan.Tag(traverse.places(step)[0])
            pairs = zip(others(callee.parameters), others(member.parameters), strict=True)
            names: dict[Expr, Expr] = {a: b for a, b in pairs if isinstance(a, Var) and isinstance(b, Var)}
            is_blank = equals(tag, Lit(tag.type, 0))
            if isinstance(outcome := empty.get(callee.subject, identities), plan.Fail):
                return [
                    plan.Check(negate(is_blank), outcome.fault),
                    *map(Let, step.results, identities),
                ]
            blanks = (substitute(value, names) for value in outcome)
            values = (select(is_blank, *both) for both in zip(blanks, identities, strict=True))
            return map(Let, step.results, values)

        return traverse.rewritten(block, unvisited)


def _constant(block: Block) -> tuple[Expr, ...] | plan.Fail:
    """How a block fails, or what it returns in terms of the scalar parameters alone."""
    if isinstance(block.end, plan.Fail) and all(isinstance(step, plan.ClauseStart) for step in block.steps):
        return block.end
    require((values := Flattening().values(block)) is not None)
    require(not any(isinstance(part, plan.Length) for part in subexpressions(*values or ())))
    return values or ()
