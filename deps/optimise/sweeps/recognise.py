"""Raises a recursion that visits every node once to a flat loop over the planes.

Such a recursion is a group of procedures, one for each tree type. It is taken constructor by
constructor, checked to be a map or a fold (see `folds`), and stripped of its recursive calls.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from rew.deps.effects import Model
from rew.deps.optimise.branchless import Flattening, dense
from rew.deps.optimise.descents import goes_down_one_path
from rew.deps.optimise.simplify import simplify
from rew.deps.optimise.sweeps.folds import NotASweep, Proof, identity, operators_of, others, require
from rew.lang.program import Operator
from rew.lang.types import BOOL, Constructor, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Expr, Let, Lit, Place, Procedure, Reduction, Var
from rew.paths.stores import blank

LARGEST_CASE = 256  # blocks


@dataclass(frozen=True, slots=True)
class _Accumulator:
    """The parameter, counted without the tree, that a fold threads through its calls."""

    position: int
    operator: Operator

    def of(self, procedure: Procedure) -> Var:
        variable = others(procedure.parameters)[self.position]
        assert isinstance(variable, Var)
        return variable


def swept(procedure: Procedure, model: Model) -> Block | None:
    """The procedure's body as a sweep, if it is a map or a fold."""
    summary = model.summaries[procedure.version]
    # In any order, the first fault is the same only if there is one kind.
    alike = len(summary.faults) <= 1 and not (summary.faults and summary.may_diverge)
    if not (model.cycles[procedure.version] and summary.threadable and alike):
        return None
    try:
        members = _members(procedure, model)
    except NotASweep:
        return None
    for operator, accumulator in _guesses(procedure, model):
        with suppress(NotASweep):
            return _Group(model, members, accumulator).sweep(procedure, operator)
    return None


def _guesses(procedure: Procedure, model: Model) -> Iterator[tuple[Operator | None, _Accumulator | None]]:
    """What to try to prove: the operator, where the proof cannot find it, and the accumulator."""
    if procedure.results != (BOOL,):
        yield None, None
        yield from ((accumulator.operator, accumulator) for accumulator in _accumulators(procedure))
    elif model.summaries[procedure.version].droppable and not goes_down_one_path(procedure, model):
        yield from (("bit_or", None), ("bit_and", None))


def _accumulators(procedure: Procedure) -> Iterator[_Accumulator]:
    applied = {
        part.operator
        for item in traverse.items(procedure.body)
        for expression in traverse.expressions(item)
        for part in traverse.subexpressions(expression)
        if isinstance(part, plan.Op)
    }
    for position, parameter in enumerate(others(procedure.parameters)):
        if isinstance(parameter, Var) and procedure.results == (parameter.type,):
            possible = operators_of(parameter.type)
            yield from (_Accumulator(position, o) for o in possible if o in applied or o == "add")


def _members(leader: Procedure, model: Model) -> dict[Variant, Procedure]:
    def form(procedure: Procedure) -> object:
        types = [p.type for p in procedure.parameters if not isinstance(p, plan.Root)]
        return procedure.version.trees, procedure.version.results, procedure.results, types

    require(len(leader.roots) == 1 and leader.types)
    require(leader.roots[0].kind == "borrowed" if leader.results else leader.version.results == (0,))
    members, pending = {leader.types[0]: leader}, [leader]
    for member in pending:
        parts = (
            p
            for i in traverse.items(member.body)
            for e in traverse.expressions(i)
            for p in traverse.subexpressions(e)
        )
        require(not any(isinstance(part, plan.Address) for part in parts))
        for callee in (model.procedures[call.version] for call in traverse.all_calls(member.body)):
            if callee.roots and callee not in pending:
                require(form(callee) == form(leader) and callee.types[0] not in members)
                members[callee.types[0]] = callee
                pending.append(callee)
    return members


def _specialised(body: Block, tag: plan.Tag, value: int) -> Block:
    """The block for one value of a tag, with its jumps written out."""
    shared: dict[plan.Label, Block] = {}
    visited = 0

    def known(item: traverse.AnyItem) -> traverse.AnyItem:
        return traverse.with_expressions(item, lambda e: traverse.substitute(e, {tag: Lit(tag.type, value)}))

    def visit(block: Block) -> Block:
        nonlocal visited
        require((visited := visited + 1) <= LARGEST_CASE)
        steps = tuple(traverse.with_blocks(known(step), visit) for step in block.steps)
        match end := known(block.end):
            case plan.Switch(Lit(value=number), branches, default):
                rest = visit(next((branch.block for branch in branches if number in branch.values), default))
            case plan.If(Lit(value=holds), then, otherwise):
                rest = visit(then if holds else otherwise)
            case plan.JoinPoints(first, later):
                shared.update(later)
                rest = visit(first)
            case plan.Jump(label):
                rest = visit(shared[label])
            case _:
                rest = Block((), traverse.with_blocks(end, visit))
        return Block(steps + rest.steps, rest.end)

    return visit(body)


@dataclass(frozen=True, slots=True)
class _Group:
    model: Model
    members: Mapping[Variant, Procedure]
    accumulator: _Accumulator | None

    def sweep(self, leader: Procedure, operator: Operator | None) -> Block:
        proof = Proof(frozenset(self.members), {0: operator} if operator else {})
        blocks = {c: self.case(c, proof) for variant in self.members for c in variant.constructors}
        require(len(proof.operators) == len(leader.results))
        identities = tuple(identity(proof.operators[n], type_) for n, type_ in enumerate(leader.results))
        starts = (self.accumulator.of(leader),) if self.accumulator else identities
        reductions = tuple(
            Reduction(proof.operators[n], each, starts[n]) for n, each in enumerate(identities)
        )
        empty = {v: _constant(blocks.pop(c)) for v in self.members if (c := blank(v))}
        # A vector unit's `min` and `max` treat zeros and NaN otherwise.
        vectorisable = all(type_.kind != "float" for type_ in leader.results)
        cases = []
        for constructor, block in blocks.items():
            member = self.members[constructor.variant]
            alone = simplify(self.alone(block, member, empty, identities), self.model)
            straight = dense(alone, member.roots[0], constructor) if vectorisable else None
            if not straight or straight.steps or straight.end != plan.Return(identities):
                cases.append(
                    plan.SweepCase(constructor, member.parameters, straight or alone, bool(straight))
                )
        root = leader.roots[0]
        body = Block((), plan.Sweep(root, tuple(cases), reductions))
        if not (nothing := blank(leader.types[0])):
            return body
        values = empty[leader.types[0]]
        if self.accumulator:
            values = (plan.Op(self.accumulator.operator, starts[0].type, (starts[0], *values)),)
        branch = plan.Branch((0,), (nothing.name,), Block((), plan.Return(values)))
        return Block((), plan.Switch(plan.Tag(Place(root)), (branch,), body))

    def case(self, constructor: Constructor, proof: Proof) -> Block:
        """What is done at one constructor, starting from an accumulator that holds nothing."""
        member = self.members[constructor.variant]
        root = member.roots[0]
        block = _specialised(member.body, plan.Tag(Place(root)), root.store.tags[constructor])
        if not self.accumulator:
            proof.check(member, constructor, block, ())
            return block
        total = self.accumulator.of(member)
        block = self.unthreaded(block, self.accumulator, total)
        proof.check(member, constructor, block, (total,))
        return traverse.substituted(block, {total: identity(self.accumulator.operator, total.type)})

    def unthreaded(self, block: Block, accumulator: _Accumulator, total: Var) -> Block:
        """Writes `f(child, a)` as `a + f(child, 0)`, which holds if the proof of the fold goes through."""
        steps: list[plan.Step] = []
        for step in block.steps:
            if not (isinstance(step, Call) and traverse.places(step)):
                steps.append(step)
                continue
            callee = self.model.procedures[step.version]
            index, part = callee.parameters.index(accumulator.of(callee)), Var("", total.type)
            given = step.arguments[index]
            assert isinstance(given, Expr)
            arguments = (*step.arguments[:index], total, *step.arguments[index + 1 :])
            steps.append(replace(step, arguments=arguments, results=(part,)))
            steps.append(Let(step.results[0], plan.Op(accumulator.operator, total.type, (given, part))))
        end = traverse.with_blocks(block.end, lambda inner: self.unthreaded(inner, accumulator, total))
        return Block(tuple(steps), end)

    def alone(
        self,
        block: Block,
        member: Procedure,
        empty: Mapping[Variant, tuple[Expr, ...]],
        identities: tuple[Lit, ...],
    ) -> Block:
        """What one node contributes. That includes its blank children, which no sweep visits."""

        def within(inner: Block) -> Block:
            return self.alone(inner, member, empty, identities)

        steps: list[plan.Step] = []
        for step in block.steps:
            if not (isinstance(step, Call) and traverse.places(step)):
                steps.append(traverse.with_blocks(step, within))
                continue
            callee, tag = self.model.procedures[step.version], plan.Tag(traverse.places(step)[0])
            pairs = zip(others(callee.parameters), others(member.parameters), strict=True)
            names: dict[Expr, Expr] = {a: b for a, b in pairs if isinstance(a, Var) and isinstance(b, Var)}
            blanks = (traverse.substitute(value, names) for value in empty.get(callee.types[0], identities))
            is_blank = traverse.equals(tag, Lit(tag.type, 0))
            steps += map(
                Let,
                step.results,
                (traverse.select(is_blank, *both) for both in zip(blanks, identities, strict=True)),
            )
        return Block(tuple(steps), traverse.with_blocks(block.end, within))


def _constant(block: Block) -> tuple[Expr, ...]:
    """What a block returns, in terms of the scalar parameters alone."""
    values = Flattening().values(block)
    require(values is not None)
    require(
        not any(
            isinstance(part, plan.Length) for value in values or () for part in traverse.subexpressions(value)
        )
    )
    return values or ()
