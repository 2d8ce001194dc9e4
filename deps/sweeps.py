"""Raises a recursion that visits every node once to a flat loop over the planes.

A map keeps the shape and changes fields. A fold combines the results of its children by one associative
and commutative operator. Either may be a group of procedures, one for each tree type. They are
recognised on the plan, constructor by constructor, so it does not matter how they were spelled.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rew.deps.branchless import Flattening
from rew.deps.effects import Model
from rew.deps.simplify import simplify
from rew.lang.program import Operator
from rew.lang.types import Constructor, Scalar, Variant
from rew.paths import plan, walk
from rew.paths.plan import Block, Call, Expr, Let, Lit, Place, Procedure, Root, Var
from rew.paths.stores import Plane, blank, children, reached


class _NotASweep(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NotASweep


def _identity(operator: Operator, type_: Scalar) -> Lit:
    ones = -1 if type_.kind == "signed" else type_.greatest
    special = {"mul": 1, "min": type_.greatest, "max": type_.least, "bit_and": ones}
    return Lit(type_, special.get(operator, 0))


def swept(procedure: Procedure, model: Model) -> Block | None:
    """The procedure's body as a sweep, if it is a map or a fold."""
    summary = model.summaries[procedure.signature]
    # In any order, the first fault is the same only if there is one kind.
    alike = len(summary.faults) <= 1 and not (summary.faults and summary.endless)
    if not (model.cycles[procedure.signature] and summary.threadable and alike):
        return None
    try:
        return _Group(model, _members(procedure, model)).sweep(procedure)
    except _NotASweep:
        return None


def _members(leader: Procedure, model: Model) -> dict[Variant, Procedure]:
    def form(procedure: Procedure) -> object:
        others = [parameter.type for parameter in procedure.parameters if not isinstance(parameter, Root)]
        return procedure.signature.trees, procedure.signature.results, procedure.results, others

    _require(len(leader.roots) == 1 and leader.types)
    _require(leader.signature.results == (0,) if not leader.results else leader.roots[0].kind == "borrowed")
    members, pending = {leader.types[0]: leader}, [leader]
    for member in pending:
        for callee in (model.procedures[call.signature] for call in walk.all_calls(member.body)):
            if callee.roots and callee not in pending:
                _require(form(callee) == form(leader) and callee.types[0] not in members)
                members[callee.types[0]] = callee
                pending.append(callee)
    return members


def _others(values: tuple[plan.Argument | plan.Parameter, ...]) -> list[plan.Argument | plan.Parameter]:
    return [value for value in values if not isinstance(value, Root | Place)]


def _specialised(
    block: Block, tag: plan.Tag, value: int, shared: Mapping[plan.Label, Block], budget: list[int]
) -> Block:
    """The block for one value of a tag, with its jumps written out."""
    budget[0] -= 1
    _require(budget[0] > 0)

    def inner(block: Block) -> Block:
        return _specialised(block, tag, value, shared, budget)

    def known(item: walk.AnyItem) -> walk.AnyItem:
        return walk.with_expressions(item, lambda e: walk.substitute(e, {tag: Lit(tag.type, value)}))

    steps = tuple(walk.with_blocks(known(step), inner) for step in block.steps)
    match end := known(block.end):
        case plan.Switch(Lit(value=number), branches, default):
            rest = inner(next((branch.block for branch in branches if number in branch.values), default))
        case plan.If(Lit(value=holds), then, otherwise):
            rest = inner(then if holds else otherwise)
        case plan.Shared(first, others):
            rest = _specialised(first, tag, value, {**shared, **dict(others)}, budget)
        case plan.Jump(label):
            rest = inner(shared[label])
        case _:
            rest = Block((), walk.with_blocks(end, inner))
    return Block(steps + rest.steps, rest.end)


@dataclass(frozen=True, slots=True)
class _Trail:
    """What has happened on one way through a block. `sums` says of each variable that depends on the
    children's results which of them it combines."""

    covered: tuple[int, ...] = ()
    calls: tuple[Call, ...] = ()
    sums: Mapping[Var, Expr | None] = field(default_factory=dict)


@dataclass(slots=True)
class _Group:
    model: Model
    members: Mapping[Variant, Procedure]
    operators: dict[int, Operator] = field(default_factory=dict)

    def case(self, constructor: Constructor) -> Block:
        member = self.members[constructor.variant]
        root = member.roots[0]
        return _specialised(member.body, plan.Tag(Place(root)), root.store.tags[constructor], {}, [256])

    def sweep(self, leader: Procedure) -> Block:
        blocks = {c: self.case(c) for variant in self.members for c in variant.constructors}
        for constructor, block in blocks.items():
            self.check(constructor, block, _Trail())
        _require(len(self.operators) == len(leader.results))
        reductions = tuple(
            plan.Reduction(self.operators[n], _identity(self.operators[n], type_))
            for n, type_ in enumerate(leader.results)
        )
        empty = {}
        for variant in self.members:
            if constructor_ := blank(variant):
                values = Flattening().values(blocks.pop(constructor_))
                parts = [part for value in values or () for part in walk.subexpressions(value)]
                _require(values is not None and not any(isinstance(part, plan.Length) for part in parts))
                empty[variant] = values or ()
        cases = []
        for constructor, block in blocks.items():
            member = self.members[constructor.variant]
            alone = simplify(self.alone(block, member, empty, reductions), self.model)
            dense = _dense(alone, member.roots[0], constructor)
            idle = (
                dense and not dense.steps and dense.end == plan.Return(tuple(r.identity for r in reductions))
            )
            if not idle:
                cases.append(plan.SweepCase(constructor, member.parameters, dense or alone, bool(dense)))
        root = leader.roots[0]
        body = Block((), plan.Sweep(root, tuple(cases), reductions))
        if not (nothing := blank(leader.types[0])):
            return body
        branch = plan.Branch((0,), (nothing.name,), Block((), plan.Return(empty[leader.types[0]])))
        return Block((), plan.Switch(plan.Tag(Place(root)), (branch,), body))

    def check(self, constructor: Constructor, block: Block, trail: _Trail) -> None:
        member = self.members[constructor.variant]
        here = Place(member.roots[0])
        for item in (*block.steps, block.end):
            if not member.results:
                # Another thread may be writing the fields of any other node.
                inside = (e for inner in walk.within(item) for e in walk.expressions(inner))
                loads = (
                    part for e in inside for part in walk.subexpressions(e) if isinstance(part, plan.Load)
                )
                _require(all(load.place == here for load in loads))
            match item:
                case Let(variable, value) if not trail.sums.keys().isdisjoint(walk.variables(value)):
                    trail = replace(trail, sums={**trail.sums, variable: value})
                case Call() if places := walk.places(item):
                    _require(places[0].root is here.root and len(places[0].path) == 1)
                    _require(_others(item.arguments) == _others(member.parameters))
                    sums = {**trail.sums, **dict.fromkeys(item.results)}
                    trail = _Trail(trail.covered + places[0].path, (*trail.calls, item), sums)
                case plan.Return(values):
                    visited = [not reached(child).isdisjoint(self.members) for child in children(constructor)]
                    _require(all(trail.covered.count(n) == 1 for n, due in enumerate(visited) if due))
                    for n, value in enumerate(values):
                        _require(self.combined(value, n, trail) == Counter(c.results[n] for c in trail.calls))
                case plan.If() | plan.Switch():
                    _require(trail.sums.keys().isdisjoint(walk.variables(walk.expressions(item)[0])))
                    for inner in walk.blocks(item):
                        self.check(
                            constructor,
                            inner,
                            replace(trail, covered=trail.covered + _blank(item, inner, trail)),
                        )
                case plan.Permute():
                    _require(item.keeps_shape and all(node.unchanged or not node.path for node in item.nodes))
                case _:
                    _require(trail.sums.keys().isdisjoint(walk.used(item)))
                    _require(
                        not any(walk.places(c) for inner in walk.within(item) for c in walk.calls(inner))
                    )
                    _require(not any(isinstance(i, plan.Compare | plan.Drain) for i in walk.within(item)))

    def combined(self, value: Expr, component: int, trail: _Trail) -> Counter[Var]:
        """The children's results that a value combines with things that do not depend on them."""

        def parts(inner: Expr) -> Counter[Var]:
            return self.combined(inner, component, trail)

        if trail.sums.keys().isdisjoint(walk.variables(value)):
            return Counter()
        match value:
            case Var():
                definition = trail.sums[value]
                return parts(definition) if definition else Counter([value])
            case plan.Select(condition, then, otherwise):
                both = parts(then)
                _require(trail.sums.keys().isdisjoint(walk.variables(condition)) and both == parts(otherwise))
                return both
            case plan.Op("sub", type_, (left, right)) if type_.is_integer and not parts(right):
                _require(self.operators.setdefault(component, "add") == "add")
                return parts(left)
            case plan.Op(
                "add" | "mul" | "min" | "max" | "bit_and" | "bit_or" | "bit_xor", type_, (left, right)
            ):
                _require(
                    type_.is_integer
                    and self.operators.setdefault(component, value.operator) == value.operator
                )
                found = parts(left) + parts(right)
                _require(max(found.values()) == 1)
                return found
        raise _NotASweep

    def alone(
        self,
        block: Block,
        member: Procedure,
        empty: Mapping[Variant, tuple[Expr, ...]],
        reductions: tuple[plan.Reduction, ...],
    ) -> Block:
        """What one node contributes. That includes its blank children, which no sweep visits."""
        steps: list[plan.Step] = []
        for step in block.steps:
            if not (isinstance(step, Call) and walk.places(step)):
                steps.append(step)
                continue
            callee, tag = self.model.procedures[step.signature], plan.Tag(walk.places(step)[0])
            pairs = zip(_others(callee.parameters), _others(member.parameters), strict=True)
            names: dict[Expr, Expr] = {a: b for a, b in pairs if isinstance(a, Var) and isinstance(b, Var)}
            for n, (result, reduction) in enumerate(zip(step.results, reductions, strict=True)):
                value: Expr = reduction.identity
                if callee.types[0] in empty:
                    own = walk.substitute(empty[callee.types[0]][n], names)
                    value = walk.select(walk.equals(tag, Lit(tag.type, 0)), own, value)
                steps.append(Let(result, value))
        return Block(
            tuple(steps), walk.with_blocks(block.end, lambda b: self.alone(b, member, empty, reductions))
        )


def _blank(test: plan.If | plan.Switch, taken: Block, trail: _Trail) -> tuple[int, ...]:
    """The child, if any, that is blank on this branch and is not visited: there is nothing in it to miss."""
    if not (isinstance(test, plan.Switch) and isinstance(test.subject, plan.Tag)):
        return ()
    place = test.subject.place
    is_blank = any(branch.block is taken and branch.values == (0,) for branch in test.branches)
    visited = any(place in walk.places(call) for call in (*trail.calls, *walk.all_calls(taken)))
    return place.path if is_blank and len(place.path) == 1 and not visited else ()


def _dense(block: Block, root: Root, constructor: Constructor) -> Block | None:
    """The block without branches, if it can then run in any slot."""
    here = Place(root)
    permutes = [item for item in walk.items(block) if isinstance(item, plan.Permute)]
    planes = list(dict.fromkeys(plane for p in permutes for node in p.nodes for plane, _ in node.fields))

    def returning(block: Block, stored: Mapping[Plane, Expr]) -> Block:
        """Returns the fields instead of storing them."""
        for step in block.steps:
            if isinstance(step, plan.Permute):
                stored = {**stored, **dict(step.nodes[0].fields)}
        steps = tuple(step for step in block.steps if not isinstance(step, plan.Permute))
        if planes and isinstance(block.end, plan.Return):
            return Block(steps, plan.Return(tuple(stored.get(p, plan.Load(here, p)) for p in planes)))
        return Block(steps, walk.with_blocks(block.end, lambda inner: returning(inner, stored)))

    def harmless(expression: Expr) -> bool:
        return all(
            len(part.place.path) <= isinstance(part, plan.Tag)
            if isinstance(part, plan.Tag | plan.Load)
            else not isinstance(part, plan.Element)
            for part in walk.subexpressions(expression)
        )

    flattening = Flattening(harmless)
    values = flattening.values(returning(block, {}))
    if values is None or not all(map(harmless, values)):
        return None
    lifted = tuple({step.variable: step for step in flattening.lifted}.values())
    if not planes:
        return Block(lifted, plan.Return(values))
    fields = tuple((plane, Var("", plane.type)) for plane in planes)
    store = plan.Permute(root, (plan.Node((), constructor, (), False, fields),))
    return Block((*lifted, *map(Let, (new for _, new in fields), values), store), plan.Return(()))
