"""A match's automaton as blocks that test tags and scalars."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from rew.lang.flatten import discriminant
from rew.lang.program import Variable
from rew.lang.types import BOOL, Constructor, Product, Scalar, Type, Variant
from rew.paths.core.ir import Arm, Term
from rew.paths.lower.heap import Heap
from rew.paths.lower.values import Opaque, Shape, Value, field_types, item, payload, scalars_of, trees_of
from rew.paths.match import automaton as matching
from rew.paths.match.automaton import Accept, Access, Head, State
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Block, Expr, Label, Lit, Var
from rew.paths.plan.traverse import equals


class _Impossible(Exception):
    """A state needs one tree to have two constructors, as when the subject is `(t, t)`."""


@dataclass(slots=True)
class Decision:
    """`condition` lowers a guard and `body` a clause's body, once `bind` has named what the pattern binds."""

    subject: Value
    type: Type
    bind: Callable[[Variable, Value], None]
    condition: Callable[[Heap, Term], Expr]
    body: Callable[[Heap, Term], Block]
    miss: plan.End
    labels: dict[State, Label] = field(default_factory=dict)
    jumped_to: set[State] = field(default_factory=set)

    def automaton(self, frame: Heap, arms: tuple[Arm, ...]) -> State:
        return matching.automaton(arms, lambda access: self.known(frame, access))

    def lower(self, frame: Heap, start: State) -> Block:
        self.labels = {state: Label() for state in matching.shared(start)}
        if not self.labels:
            return self.state(frame, start)
        first = self.state(frame.branch(), start)
        reached = ((state, label) for state, label in self.labels.items() if state in self.jumped_to)
        if others := tuple((label, self.state(frame.branch(), state)) for state, label in reached):
            return frame.finish(plan.JoinPoints(first, others))
        frame.steps += first.steps
        return frame.finish(first.end)

    def known(self, frame: Heap, access: Access) -> Head | None:
        value, type_ = self.subject, self.type
        for step in access:
            if step[0] and step[0].variant.is_tree and not isinstance(frame.tree(trees_of(value)[0]), Shape):
                return None
            value, type_ = _descend(frame, value, type_, *step)
        if isinstance(type_, Variant) and type_.is_tree:
            tree = frame.tree(trees_of(value)[0])
            return tree.constructor if isinstance(tree, Shape) else None
        if isinstance(type_, Variant) and not discriminant(type_):
            return type_.constructors[0]
        if not isinstance(scalar := frame.scalar(scalars_of(value)[0]), Lit):
            return None
        return type_.constructors[int(scalar.value)] if isinstance(type_, Variant) else scalar.value

    def part(self, frame: Heap, access: Access) -> tuple[Value, Type]:
        value, type_ = self.subject, self.type
        for step in access:
            value, type_ = _descend(frame, value, type_, *step)
        return value, type_

    def learn(self, frame: Heap, access: Access, head: Head) -> None:
        value, _ = self.part(frame, access)
        if isinstance(head, Constructor) and head.variant.is_tree:
            _shape(frame, value, head)
        elif not isinstance(head, Constructor) or discriminant(head.variant):
            scalar = scalars_of(value)[0]
            # What equals 0.0 may be -0.0.
            if isinstance(scalar, Var) and scalar.type.kind != "float":
                frame.constants[scalar] = Lit(
                    scalar.type, head.index if isinstance(head, Constructor) else head
                )

    def goto(self, frame: Heap, state: State) -> Block:
        if state not in self.labels:
            return self.state(frame, state)
        self.jumped_to.add(state)
        return frame.finish(plan.Jump(self.labels[state]))

    def state(self, frame: Heap, state: State) -> Block:
        try:
            return self.possible_state(frame, state)
        except _Impossible:
            return frame.finish(self.miss)

    def possible_state(self, frame: Heap, state: State) -> Block:
        match state:
            case matching.Miss():
                return frame.finish(self.miss)
            case matching.Test():
                return self.test(frame, state)
            case Accept(arm):
                self.enter(frame, state)
                return self.body(frame, arm.body)
            case matching.Guard(accept, otherwise):
                outer = frame.clauses
                self.enter(frame, accept)
                assert accept.arm.guard
                condition = self.condition(frame, accept.arm.guard)
                taken, passed = frame.branch(), frame.branch()
                passed.clauses = outer
                then = (
                    self.goto(taken, accept) if accept in self.labels else self.body(taken, accept.arm.body)
                )
                return frame.finish(plan.If(condition, then, self.goto(passed, otherwise)))

    def enter(self, frame: Heap, accept: Accept) -> None:
        for access, head in matching.certain(accept.arm.pattern):
            self.learn(frame, access, head)
        names = []
        for variable, access in accept.bindings:
            value, type_ = self.part(frame, access)
            self.bind(accept.arm.renamed[variable], value)
            if isinstance(type_, Scalar) and isinstance(value[0], Var):
                names.append((value[0], variable.name))
            elif isinstance(type_, Variant) and type_.is_tree and isinstance(value[0], Opaque):
                frame.names[value[0]] = variable.name
        if accept.arm.span:
            frame.clauses += (accept.arm.span,)
            frame.steps.append(plan.ClauseStart(frame.clauses, tuple(names)))

    def test(self, frame: Heap, test: matching.Test) -> Block:
        value, type_ = self.part(frame, test.access)
        if (seen := self.known(frame, test.access)) is not None:
            return self.goto(frame, dict(test.cases).get(seen) or test.default or matching.Miss())
        subject: Expr
        if isinstance(type_, Variant) and type_.is_tree:
            subject = plan.Tag(frame.locate(trees_of(value)[0])[0])
        else:
            subject = scalars_of(value)[0]

        def number(head: Head) -> int:
            if not isinstance(head, Constructor):
                return int(head)
            return subject.place.root.store.tags[head] if isinstance(subject, plan.Tag) else head.index

        def follow(state: State, heads: list[Head]) -> Block:
            inner = frame.branch()
            if len(heads) == 1 and state not in self.labels:
                self.learn(inner, test.access, heads[0])
            return self.goto(inner, state)

        exact = subject.type.kind != "float"
        groups: dict[State, list[Head]] = {}
        for head, state in sorted(test.cases, key=lambda case: number(case[0]) if exact else 0):
            if state is not test.default:
                groups.setdefault(state, []).append(head)
        default = follow(test.default, []) if test.default else follow(*groups.popitem())
        if not groups:
            frame.steps += default.steps
            return frame.finish(default.end)
        branches = [(heads, follow(state, heads)) for state, heads in groups.items()]
        if subject.type == BOOL:
            (((head,), block),) = branches
            return frame.finish(
                plan.If(subject, block, default) if head else plan.If(subject, default, block)
            )
        if exact:
            listed = (
                plan.Branch(
                    tuple(map(number, heads)),
                    tuple(h.name for h in heads if isinstance(h, Constructor)),
                    block,
                )
                for heads, block in branches
            )
            return frame.finish(plan.Switch(subject, tuple(listed), default))
        for heads, block in reversed(branches):
            first, *more = (
                equals(subject, Lit(subject.type, h)) for h in heads if not isinstance(h, Constructor)
            )
            for other in more:
                first = plan.Op("bit_or", BOOL, (first, other))
            default = Block((), plan.If(first, block, default))
        return frame.finish(default.end)


def _descend(
    frame: Heap, value: Value, type_: Type, head: Constructor | None, index: int
) -> tuple[Value, Type]:
    if head is None:
        assert isinstance(type_, Product)
        return item(value, type_.items, index), type_.items[index]
    fields = _shape(frame, value, head).parts if head.variant.is_tree else payload(value, head)
    return item(fields, field_types(head), index), head.fields[index].type


def _shape(frame: Heap, value: Value, head: Constructor) -> Shape:
    if (shape := frame.learn(trees_of(value)[0], head)).constructor is not head:
        raise _Impossible
    return shape
