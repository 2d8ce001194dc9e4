"""A match's automaton as blocks that test tags and scalars."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from rew.lang.flatten import discriminant, payload
from rew.lang.program import Number
from rew.lang.types import BOOL, Constructor, Product, Scalar, Type, Variant
from rew.paths.core import ir as core
from rew.paths.core.ir import Arm
from rew.paths.lower.memory.heap import Heap, Split
from rew.paths.lower.memory.values import Opaque, Shape, Value, field_types, item, scalars_of, trees_of
from rew.paths.match import automaton
from rew.paths.match.automaton import Accept, Access, Head, State
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import among, negate
from rew.paths.plan.ir import Block, Expr, Label, Lit, Var
from rew.paths.trees import trees


class _Impossible(Exception):
    """A state needs one tree to have two constructors, as when the subject is `(t, t)`."""


@dataclass(slots=True)
class Decision:
    """`condition` lowers a guard. `accepted` gathers the heaps at which the clauses' bodies begin."""

    subject: Value
    type: Type
    condition: Callable[[Heap, core.Block], Expr]
    miss: plan.End
    accepted: list[tuple[Heap, Arm]] = field(default_factory=list)
    labels: dict[State, Label] = field(default_factory=dict)
    jumped_to: set[State] = field(default_factory=set)

    def start(self, heap: Heap, arms: tuple[Arm, ...]) -> State:
        return automaton.automaton(arms, lambda access: self.known(heap, access))

    def lower(self, heap: Heap, start: State) -> list[tuple[Heap, Arm]]:
        self.labels = {state: Label() for state in automaton.shared(start)}
        self.state(first := heap.branch() if self.labels else heap, start)
        ways, labels = [first], []
        for state, label in self.labels.items():
            if state in self.jumped_to:
                ways.append(heap.branch())
                labels.append(label)
                self.state(ways[-1], state)

        def close(blocks: list[Block]) -> Block:
            others = tuple(zip(labels, blocks[1:], strict=True))
            return Block((), plan.JoinPoints(blocks[0], others)) if others else blocks[0]

        if self.labels:
            heap.end = Split(ways, close)
        return self.accepted

    def known(self, heap: Heap, access: Access) -> Head | None:
        value, type_ = self.subject, self.type
        for step in access:
            if step[0] and step[0].variant.is_tree and not isinstance(heap.tree(trees_of(value)[0]), Shape):
                return None
            value, type_ = _descend(heap, value, type_, *step)
        if isinstance(type_, Variant) and type_.is_tree:
            tree = heap.tree(trees_of(value)[0])
            return tree.constructor if isinstance(tree, Shape) else None
        if isinstance(type_, Variant) and not discriminant(type_):
            return type_.constructors[0]
        if not isinstance(scalar := heap.scalar(scalars_of(value)[0]), Lit):
            return None
        return type_.constructors[int(scalar.value)] if isinstance(type_, Variant) else scalar.value

    def part(self, heap: Heap, access: Access) -> tuple[Value, Type]:
        value, type_ = self.subject, self.type
        for step in access:
            value, type_ = _descend(heap, value, type_, *step)
        return value, type_

    def learn(self, heap: Heap, access: Access, head: Head) -> None:
        value, _ = self.part(heap, access)
        if isinstance(head, Constructor) and head.variant.is_tree:
            _shape(heap, value, head)
        elif not isinstance(head, Constructor) or discriminant(head.variant):
            scalar = scalars_of(value)[0]
            # What equals 0.0 may be -0.0.
            if isinstance(scalar, Var) and scalar.type.kind != "float":
                heap.constants[scalar] = Lit(
                    scalar.type, head.index if isinstance(head, Constructor) else head
                )

    def goto(self, heap: Heap, state: State) -> None:
        if state in self.labels:
            self.jumped_to.add(state)
            heap.end = plan.Jump(self.labels[state])
        else:
            self.state(heap, state)

    def state(self, heap: Heap, state: State) -> None:
        try:
            match state:
                case automaton.Miss():
                    heap.end = self.miss
                case automaton.Test():
                    self.test(heap, state)
                case Accept(arm):
                    self.enter(heap, state)
                    self.accepted.append((heap, arm))
                case automaton.Guard():
                    self.guard(heap, state)
        except _Impossible:
            heap.end = self.miss

    def guard(self, heap: Heap, guard: automaton.Guard) -> None:
        outer, accept = heap.clauses, guard.then
        self.enter(heap, accept)
        assert accept.arm.guard
        condition = self.condition(heap, accept.arm.guard)
        taken, passed = heap.branch(), heap.branch()
        heap.clauses = passed.clauses = outer
        if accept in self.labels:
            self.goto(taken, accept)
        else:
            self.accepted.append((taken, accept.arm))
        self.goto(passed, guard.otherwise)
        heap.end = Split([taken, passed], lambda blocks: Block((), plan.If(condition, *blocks)), condition)

    def enter(self, heap: Heap, accept: Accept) -> None:
        for access, head in automaton.certain(accept.arm.pattern):
            self.learn(heap, access, head)
        names = []
        for variable, access in accept.bindings:
            value, type_ = self.part(heap, access)
            heap.values[variable] = value
            if variable.name and isinstance(type_, Scalar) and isinstance(value[0], Var):
                names.append((value[0], variable.name))
            elif (
                variable.name
                and not isinstance(type_, Product)
                and trees(type_)
                and isinstance(value[0], Opaque)
            ):
                heap.names[value[0]] = variable.name
        if accept.arm.span:
            heap.clauses += (accept.arm.span,)
            heap.steps.append(plan.ClauseStart(heap.clauses, tuple(names)))

    def test(self, heap: Heap, test: automaton.Test) -> None:
        value, type_ = self.part(heap, test.access)
        if (seen := self.known(heap, test.access)) is not None:
            return self.goto(heap, dict(test.cases).get(seen) or test.default or automaton.Miss())
        subject: Expr
        if isinstance(type_, Variant) and type_.is_tree:
            subject = plan.Tag(heap.locate(trees_of(value)[0])[0], type_)
        else:
            subject = scalars_of(value)[0]
        groups: dict[State, list[Head]] = {}
        for head, state in sorted(test.cases, key=lambda case: _number(subject, case[0])):
            if state is not test.default:
                groups.setdefault(state, []).append(head)
        groups |= {test.default: []} if test.default else {}
        ways = [heap.branch() for _ in groups] if len(groups) > 1 else [heap]
        for way, (state, heads) in zip(ways, groups.items(), strict=True):
            if len(heads) == 1 and state not in self.labels:
                self.learn(way, test.access, heads[0])
            self.goto(way, state)
        if len(ways) > 1:
            *cases, _ = groups.values()
            first = _among(subject, cases[0]) if len(cases) == 1 and len(cases[0]) == 1 else None
            heap.end = Split(ways, partial(_switch, subject, cases), first)


def _number(subject: Expr, head: Head) -> Number:
    if not isinstance(head, Constructor):
        return head
    return subject.place.root.store.tags[head] if isinstance(subject, plan.Tag) else head.index


def _among(subject: Expr, heads: list[Head]) -> Expr:
    if subject.type == BOOL:
        return subject if heads[0] else negate(subject)
    return among(subject, [Lit(subject.type, _number(subject, head)) for head in heads])


def _switch(subject: Expr, cases: list[list[Head]], blocks: list[Block]) -> Block:
    """There is a block for each case, and then the default."""
    *listed, default = blocks
    if subject.type == BOOL:
        return Block((), plan.If(subject, *(blocks if cases[0][0] else blocks[::-1])))
    if subject.type.kind == "float":
        for heads, block in zip(reversed(cases), reversed(listed), strict=True):
            default = Block((), plan.If(_among(subject, heads), block, default))
        return default
    branches = (
        plan.Branch(
            tuple(int(_number(subject, head)) for head in heads),
            tuple(head.name for head in heads if isinstance(head, Constructor)),
            block,
        )
        for heads, block in zip(cases, listed, strict=True)
    )
    return Block((), plan.Switch(subject, tuple(branches), default))


def _descend(
    heap: Heap, value: Value, type_: Type, head: Constructor | None, index: int
) -> tuple[Value, Type]:
    if head is None:
        assert isinstance(type_, Product)
        return item(value, type_.items, index), type_.items[index]
    fields = _shape(heap, value, head).parts if head.variant.is_tree else value[payload(head)]
    return item(fields, field_types(head), index), head.fields[index].type


def _shape(heap: Heap, value: Value, head: Constructor) -> Shape:
    if (shape := heap.learn(trees_of(value)[0], head)).constructor is not head:
        raise _Impossible
    return shape
