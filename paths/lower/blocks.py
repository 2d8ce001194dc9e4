"""Lowers a routine's blocks by running them on symbolic values.

Constructing a tree costs nothing until a call, a join or the end of the procedure needs it at some place;
then all that has piled up becomes one rearrangement.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rew.lang.flatten import TreeType, is_inline, scalars
from rew.lang.program import Constant, Extern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, Product, Scalar
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Let
from rew.paths.lower.agreement import Meeting, Price
from rew.paths.lower.arrays import ArrayAction
from rew.paths.lower.calls.convention import CallSite, convention
from rew.paths.lower.calls.placement import call
from rew.paths.lower.calls.results import Results
from rew.paths.lower.calls.tail import lend_last, run_last
from rew.paths.lower.decide import Decision
from rew.paths.lower.joins import join, straighten
from rew.paths.lower.memory.ahead import make_node, make_tree
from rew.paths.lower.memory.arrange import forgotten
from rew.paths.lower.memory.copies import Why
from rew.paths.lower.memory.elements import opened
from rew.paths.lower.memory.heap import Heap
from rew.paths.lower.memory.scratch import close_unneeded
from rew.paths.lower.memory.values import (
    Opaque,
    Shape,
    Value,
    construct,
    item,
    scalars_of,
    trees_of,
    undefined,
    unknown,
)
from rew.paths.lower.primitives import apply, check, equality
from rew.paths.ownership.liveness import CONSUMED, NOTHING, InElement, Liveness, Need, Needs
from rew.paths.ownership.signatures import Ownership, Signature
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import negate
from rew.paths.plan.ir import Handle, Lit, Place, Var
from rew.paths.trees import inline_at, trees

# Ways that stay apart repeat the rest of their block. They are joined at any price before that makes a block
# this many times as long.
MOST_GROWTH = 16

# `let b = Node(a, 1, a) in let c = Node(b, 1, b) in ...` doubles with each line. Past this many nodes, a
# constructed tree is built at once and forgotten.
LARGEST_SHAPE = 512


@dataclass(frozen=True, slots=True)
class _Tail:
    """All that is left of the procedure once a block has yielded `variable`. It only constructs."""

    variable: Variable
    lets: tuple[Let, ...]
    result: Atom

    def after(self, lets: Sequence[Let], end: core.Yield) -> tuple[Let, ...]:
        return *lets, Let(self.variable, core.Pack((end.value,))), *self.lets


@dataclass(frozen=True)
class Lowering:
    signature: Signature
    ownership: Ownership
    liveness: Liveness
    results: Results

    @cached_property
    def item_names(self) -> dict[tuple[Variable, int], str]:
        """The parts of a tuple take the names of the `let` that takes it apart."""
        body = self.signature.routine.body
        lets = (part for part in core.within(*body.lets, body.end) if isinstance(part, Let))
        return {
            (o.whole, o.index): let.variable.name for let in lets if isinstance(o := let.operation, core.Item)
        }

    def body(self, heap: Heap) -> plan.Block:
        routine = self.signature.routine
        result = Variable("", routine.result)
        self.block(heap, routine.body, _Tail(result, (), result))
        return heap.block()

    def block(self, top: Heap, block: core.Block, then: Variable | _Tail) -> list[Heap]:
        """Gives the ways that have bound the variable. With a tail there are none: they have all returned."""
        ways, repeats, remaining = [top], top.repeats, block.size
        built = sum(isinstance(let.operation, core.Build) for let in block.lets)
        calls_from, constructs_from = _tail_starts(block) if isinstance(then, _Tail) else (block.size,) * 2
        for index, part in enumerate((*block.lets, block.end)):
            if len(ways) > 1:
                ways = self.joined(top, ways, block, index, repeats * (remaining + built) / block.size)
            for way in ways:
                way.repeats = repeats * len(ways)
                if index and way.scratch:
                    self.tidy(way, block.lets[index - 1])
            if not isinstance(part, Let):
                return [after for way in ways for after in self.end(way, part, then)]
            if isinstance(then, _Tail) and isinstance(block.end, core.Yield):
                if index >= calls_from and isinstance(part.operation, core.Invoke):
                    rest = then.after(block.lets[index:], block.end)
                    ways = [
                        way for way in ways if not self.tail_calls(way, rest, then.result, block.end.span)
                    ]
                elif index + 1 == constructs_from and isinstance(part.operation, core.Branch):
                    # Each way builds the result itself, so a call under a constructor is a tail call.
                    tail = _Tail(part.variable, then.after(block.lets[index + 1 :], block.end), then.result)
                    for way in ways:
                        self.block(way, part.operation.block, tail)
                    return []
            ways = [after for way in ways for after in self.let(way, part)]
            remaining -= 1 + sum(inner.size for inner in core.blocks(part))
        raise AssertionError("a block has an end")

    def joined(self, top: Heap, ways: list[Heap], block: core.Block, index: int, grows: float) -> list[Heap]:
        """The ways that go on at a `Let`. `grows` is what each adds to the code, as a share of the block."""
        last = block.lets[index - 1]
        match last.operation:
            case core.Branch(span=span) | core.Invoke(span=span) | core.OnArray("len", span=span):
                pass  # After a `len`, ways that gave different arrays may differ only in a number.
            case _:
                return ways
        if len(ways) * grows <= MOST_GROWTH and _settles(ways, block, index):
            return ways
        normalizes = self.signature.routine.normalizes
        meeting = Meeting(self.liveness.after[last], self.liveness, self.going, span, normalizes)
        due = core.joins(_next_control(block, index)) or len(ways) * grows > MOST_GROWTH
        ways = join(top, meeting, Price.MOVES if due else Price.NOTHING)
        return join(top, meeting, Price.COPIES) if len(ways) > 1 and len(ways) * grows > MOST_GROWTH else ways

    def tidy(self, heap: Heap, last: Let) -> None:
        """What a borrowed result has been found in must stay, even once it is all matched."""
        if not (heap.context.lenders or isinstance(last.operation, core.Structural)):
            close_unneeded(heap, _needed(heap, self.liveness.after[last].needs))

    def end(self, heap: Heap, end: core.End, then: Variable | _Tail) -> list[Heap]:
        match end:
            case core.Abort(message, span):
                heap.end = plan.Fail(plan.Fault("bad-input", span, message))
            case core.Case(subject, arms, span):
                decision = self.decision(heap, subject, plan.Fail(plan.Fault("no-match", span)))
                accepted = decision.lower(heap, decision.start(heap, arms))
                heap.yields = then if heap.end and isinstance(then, Variable) else None
                return [way for start, arm in accepted for way in self.block(start, arm.body, then)]
            case core.Yield(value) if isinstance(then, Variable):
                heap.values[then] = _value(heap, value)
                return [heap]
            case core.Yield() if isinstance(then, _Tail):
                for let in then.after((), end):
                    heap.values[let.variable] = self.operation(heap, let)
                self.results.give(heap, _value(heap, then.result), end.span)
        return []

    def decision(self, heap: Heap, subject: Atom, miss: plan.End) -> Decision:
        return Decision(_value(heap, subject), subject.type, self.guard, miss)

    def guard(self, heap: Heap, guard: core.Block) -> plan.Expr:
        """It may change nothing that exists outside it, since other clauses may follow."""
        inner, holds, result = heap.branch(), Variable("", BOOL), Var("", BOOL)
        inner.writable = inner.scratch = inner.spares = ()
        inner.taken = {}
        for way in self.block(inner, guard, holds):
            close_unneeded(way, ())
            way.end = plan.Yield(scalars_of(way.values[holds]))
        heap.steps.append(plan.ValueBlock((result,), inner.block()))
        return result

    def let(self, heap: Heap, let: Let) -> list[Heap]:
        match let.operation:
            case core.Branch(block):
                return self.branch(heap, block, let.variable)
            case core.Invoke() as invoke:
                self.invoke(heap, let, invoke, self.liveness.after[let].needs)
            case core.OnArray() as action:
                heap.values[let.variable] = self.on_array(heap, let, action)
            case _:
                heap.values[let.variable] = self.operation(heap, let)
        return [heap]

    def on_array(self, heap: Heap, let: Let, action: core.OnArray) -> Value:
        needs = self.liveness.after[let].needs
        own = [needs.get(tree, NOTHING) for tree in core.components(let.variable)]
        rest = {tree: need for tree, need in needs.items() if tree[0] is not let.variable} if own else {}
        others = {tree: need for tree, need in rest.items() if (tree[0],) != action.operands[:1]}
        operands = [_value(heap, operand) for operand in action.operands]
        wanted = self.going(own[0], trees(let.variable.type)[0], heap) if own else None
        needed = _needed(heap, rest), _needed(heap, others)
        lowered = ArrayAction(heap, action, let.variable, operands, own, wanted, *needed)
        value, given = lowered.value(), [tree for operand in operands for tree in trees_of(operand)]
        heap.context.made_of.update((tree, given) for tree in trees_of(value) if isinstance(tree, Opaque))
        return value

    def branch(self, heap: Heap, block: core.Block, variable: Variable) -> list[Heap]:
        clauses, start = heap.clauses, len(heap.steps)
        if len(ways := self.block(heap, block, variable)) != 1:
            return ways
        (way,) = straighten(heap)
        way.clauses = clauses
        # Nothing is left of its clauses, so what follows belongs to the one around them.
        heap.steps[start:] = [step for step in heap.steps[start:] if not isinstance(step, plan.ClauseStart)]
        return [way]

    def operation(self, heap: Heap, let: Let) -> Value:
        variable = let.variable
        match let.operation:
            case core.Pack(operands):
                return _value(heap, *operands)
            case core.Item(whole, index):
                assert isinstance(whole.type, Product)
                value = item(heap.values[whole], whole.type.items, index)
                match value:  # A parameter is not among the `names`, and so keeps its own.
                    case (Opaque() as tree,) if variable.name and tree in heap.names:
                        heap.names[tree] = variable.name
                return value
            case core.Undefined():
                return undefined(variable.type)
            case core.Build(constructor, operands):
                match value := construct(constructor, _value(heap, *operands)):
                    case (Shape() as shape,) if shape.size > LARGEST_SHAPE and not heap.context.lenders:
                        store, span = heap.context.homes[constructor.variant], self.signature.routine.span
                        return (forgotten(heap, shape, store, Why.LARGE, span),)
                return value
            case core.Check(index, _, limit) as checked:
                return (heap.let(check(heap, checked, _value(heap, index, limit))),)
            case core.Apply("eq" | "ne" as operator, (left, right), span):
                same = equality(heap, left.type, _value(heap, left), _value(heap, right), span)
                return (heap.let(same if operator == "eq" else negate(same), variable.name),)
            case core.Apply(operator, operands, span):
                assert isinstance(variable.type, Scalar)
                return (
                    heap.let(
                        apply(heap, operator, variable.type, _value(heap, *operands), span), variable.name
                    ),
                )
            case core.InvokeExternal(callee, operands):
                (function,), result = _value(heap, callee), Var(variable.name, scalars(variable.type)[0])
                assert isinstance(function, Handle | Extern)
                heap.steps.append(plan.CallExternal(function, scalars_of(_value(heap, *operands)), result))
                return (result,)
        raise AssertionError("calls and branches depend on what follows them")

    def going(self, need: Need, type_: TreeType, heap: Heap | None = None) -> Place | None:
        """Only a heap can tell where an element is."""
        match need.destination:
            case int(n), path if self.results.ends:
                root = self.results.ends[n]
            case InElement() as part, path if heap and (found := opened(heap, part)):
                root = found
            case _:
                return None
        fits = inline.type == type_ if (inline := inline_at(path)) else root.store.holds(type_)
        return Place(root, path) if fits and not (path and is_inline(type_) and not inline) else None

    def site(self, heap: Heap, let: Let, invoke: core.Invoke) -> CallSite:
        """As if the result were consumed, and nothing else needed."""
        variable = let.variable
        types = variable.type.items if isinstance(variable.type, Product) else (variable.type,)
        names = (self.item_names.get((variable, n), variable.name) for n in range(len(types)))
        results = tuple(
            part for type_, name in zip(types, names, strict=True) for part in unknown([type_], name)
        )
        count, callee = len(trees(variable.type)), self.ownership.signatures[invoke.routine]
        return CallSite(
            callee,
            _value(heap, *invoke.operands),
            results,
            invoke.span,
            [CONSUMED] * count,
            [None] * count,
            (),
        )

    def invoke(self, heap: Heap, let: Let, invoke: core.Invoke, needs: Needs) -> None:
        own = [needs.get(tree, NOTHING) for tree in core.components(let.variable)]
        others = {tree: need for tree, need in needs.items() if tree[0] is not let.variable}
        bound_for = [
            (trees_of(heap.values[variable])[n], place, need.surely)
            for (variable, n), need in others.items()
            if () in need.subtrees and (place := self.going(need, trees(variable.type)[n]))
        ]
        wanted = [
            self.going(need, type_, heap) for need, type_ in zip(own, trees(let.variable.type), strict=True)
        ]
        site = replace(
            self.site(heap, let, invoke),
            needs=own,
            wanted=wanted,
            needed=_needed(heap, others),
            bound_for=[(tree, place) for tree, place, _ in bound_for],
            builds=self.liveness.after[let].builds,
        )
        kept = [*site.needed, *heap.opaques(*site.given)]
        for tree, place, surely in bound_for:
            if surely and any(tree is given for given in site.given):
                make_tree(heap, tree, place, kept, site.span)
        for place in filter(None, wanted):
            make_node(heap, place, kept, site.span)
        # Beyond that, a function that returns no tree changes none of the result's, in case it faults.
        spared = () if own or heap.committed else tuple(r for r in heap.writable if r in self.results.ends)
        heap.writable = tuple(root for root in heap.writable if root not in spared)
        call(heap, site, convention(heap, site))
        heap.writable = spared + heap.writable
        heap.values[let.variable] = site.results

    def tail_calls(self, heap: Heap, lets: Sequence[Let], result: Atom, span: Span) -> bool:
        """Ends the procedure, if its last call is a recursive one whose result needs no more work."""
        *_, (last, invoke) = ((let, let.operation) for let in lets if isinstance(let.operation, core.Invoke))
        if invoke.routine not in self.signature.cycle or (
            self.results.ends and not trees(last.variable.type)
        ):
            return False
        sites, ahead = [], heap.branch()
        for let in lets:
            match let.operation:
                case core.Invoke() as invoke:
                    sites.append(self.site(ahead, let, invoke))
                    ahead.values[let.variable] = sites[-1].results
                case core.Build(constructor, operands):
                    ahead.values[let.variable] = construct(constructor, _value(ahead, *operands))
                case _:
                    ahead.values[let.variable] = self.operation(ahead, let)
        value = _value(ahead, result)
        if any(isinstance(tree, Shape) and tree.size > LARGEST_SHAPE for tree in trees_of(value)):
            return False
        if heap.context.lenders:
            done = len(sites) == 1 and lend_last(heap, sites[0], value, self.results.last)
        else:
            done = run_last(heap, sites, self.results.final(value), self.results.last)
        if done:
            self.results.give(heap, value, span)
        return done


def _value(heap: Heap, *atoms: Atom) -> Value:
    parts: Value = ()
    for atom in atoms:
        if isinstance(atom, Constant):
            assert isinstance(atom.type, Scalar)
            parts += (Lit(atom.type, atom.value),)
        else:
            parts += (atom,) if isinstance(atom, Extern) else heap.values[atom]
    return parts


def _needed(heap: Heap, needs: Needs) -> list[Opaque]:
    each = (heap.needed(trees_of(heap.values[variable])[n], need) for (variable, n), need in needs.items())
    return list(dict.fromkeys(opaque for some in each for opaque in some))


def _settles(ways: Sequence[Heap], block: core.Block, index: int) -> bool:
    """Whether the next thing is to test what the ways have just given, and each has given another constant.
    So `if is_empty(t) then … else …` learns as much as a match on `t` does."""
    given = tested = block.lets[index - 1].variable
    answers = {way.values[given][:1] for way in ways}
    if len(answers) < len(ways) or not all(answer and isinstance(answer[0], Lit) for answer in answers):
        return False
    following: Let | core.End
    for following in (*block.lets[index : index + 2], block.end):
        match following:
            case Let(variable, core.Apply("not", (operand,))) if operand is tested:
                tested = variable
            case core.Case(subject) | Let(_, core.Branch(core.Block((), core.Case(subject)))):
                return subject is tested
            case _:
                break
    return False


def _next_control(block: core.Block, start: int) -> Let | core.End:
    """The first call or branch from some `Let` on."""
    later = (block.lets[index] for index in range(start, len(block.lets)))
    return next((let for let in later if isinstance(let.operation, core.Branch | core.Invoke)), block.end)


def _tail_starts(block: core.Block) -> tuple[int, int]:
    """Where the rest of a block is only independent calls and constructors, and where only constructors."""
    calls = constructs = len(block.lets)
    awaited: set[Atom] = set()
    for let in reversed(block.lets):
        is_call = isinstance(let.operation, core.Invoke)
        if not (isinstance(let.operation, core.Structural) or is_call) or (
            is_call and let.variable in awaited
        ):
            break
        if is_call or let.variable in awaited:
            awaited.update(core.operands(let))
        constructs -= constructs == calls and not is_call
        calls -= 1
    return calls, constructs
