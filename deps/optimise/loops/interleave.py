"""Plans the batches whose calls go down their trees side by side.

One descent waits for each node before it knows the next, and often guesses wrongly which kind it is. So a
group of calls, the *lanes*, runs in step. The definition is cut into *stages*: where it calls what leads to
a descent, where a loop goes round, and where a descent goes on in several ways by the kind of its node. A
stage runs for all the lanes that wait at it, one after another, and so their loads overlap.

Nothing is written, and every call ends. So only a fault can show the order, and the first lane's is kept.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from rew.deps.effects import Model
from rew.deps.optimise.loops.fetches import WIDE
from rew.lang.records import record
from rew.lang.types import Arrow
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import outermost
from rew.paths.plan.ir import Block, Call, Expr, Label, Procedure, Step, TailCall, Version
from rew.paths.plan.traverse import Item
from rew.paths.plan.uses import free
from rew.paths.stores import cache_lines
from rew.paths.trees import inline_at

# A batch has a copy of each procedure that leads to a descent, for each call of it. So a definition that
# calls any comes to at most so many steps.
LONGEST_COPY = 400

# To sort the lanes by the kinds of their nodes costs a test for each kind.
MOST_KINDS = 4

_Simple = (
    plan.ClauseStart | plan.Let | plan.Check | plan.Prefetch | plan.ValueBlock | plan.Yield | plan.Return
    | plan.Fail | plan.Borrow | plan.Focus | plan.Fetch | plan.If | plan.Switch | plan.JoinPoints | plan.Jump
    | Call | TailCall
)  # fmt: skip

_Request = plan.Prefetch | plan.Fetch  # A batch makes its own.

# The block that hands on these results, in the place of a `Return` or a `Yield`.
_Continuation = Callable[[tuple[Expr, ...]], Block]


@dataclass(frozen=True, slots=True)
class Stage:
    """A `Jump` to its label leaves a lane waiting here, and asks for the fields and elements that are `late`.

    The arrays that it `searches` are asked for a few lanes ahead. For all lanes at once, that would be more
    requests than a processor keeps.
    """

    label: Label
    block: Block
    late: tuple[plan.Load | plan.Element, ...]
    searches: tuple[plan.Whole, ...]


@dataclass(frozen=True, slots=True)
class Inlined:
    """A copy of a procedure, for the lanes that have come to the `entrance`.

    Its `rounds` run in order until no lane waits at the first, where its own tail calls go. Then the stages
    run from which there is no way back. It returns by a jump to a stage of its caller.
    """

    entrance: TailCall
    procedure: Procedure
    rounds: tuple[Stage | Inlined, ...]
    afterwards: tuple[Stage | Inlined, ...]

    @property
    def parts(self) -> tuple[Stage | Inlined, ...]:
        return self.rounds + self.afterwards

    @property
    def stages(self) -> list[Stage]:
        """Its own, without those of its callees."""
        return [part for part in self.parts if isinstance(part, Stage)]

    @property
    def start(self) -> Label:
        return self.stages[0].label


def interleave_batches(model: Model) -> dict[str, Inlined]:
    @cache
    def length(version: Version) -> int:
        """Of its copy, with those that it needs. It is 0 if there can be none, or it leads to no descent."""
        procedure = model.procedures[version]
        items = list(traverse.items(procedure.body))
        if not _suits(procedure, items, model):
            return 0
        copies = sum(length(item.version) for item in items if isinstance(item, Call))
        return len(items) + copies if copies or requests(procedure) else 0

    def batch(entry: Procedure) -> Inlined | None:
        called = [item.version for item in traverse.items(entry.body) if isinstance(item, Call)]
        if not length(entry.version) or (any(map(length, called)) and length(entry.version) > LONGEST_COPY):
            return None
        arguments = tuple(plan.Place(p) if isinstance(p, plan.Root) else p for p in entry.parameters)
        whole = Call(entry.version, arguments, (), ())
        return _inlined(whole, lambda values: Block((), plan.Return(values)), model, length)

    entries = model.plans.entries.items()
    return {name: found for name, version in entries if (found := batch(model.procedures[version]))}


def requests(procedure: Procedure) -> list[plan.Prefetch]:
    """A descent has one."""
    return [step for step in procedure.body.steps if isinstance(step, plan.Prefetch)]


def _suits(procedure: Procedure, items: list[Item], model: Model) -> bool:
    """Whether it only reads, is sure to end, and has no recursion but a loop of its own."""
    version, effects = procedure.version, model.summaries[procedure.version]
    return (
        procedure.kind == "function"
        and model.cycles[version] in ((), (version,))
        and not (effects.may_diverge or effects.calls_out)
        and effects.threadable
        and all(root.kind == "borrowed" for root in procedure.roots)
        and not any(isinstance(p, plan.Handle) and isinstance(p.type, Arrow) for p in procedure.parameters)
        and all(isinstance(item, _Simple) for item in items)
        and not any(isinstance(item, Call) and item.version == version for item in items)
    )


def _inlined(call: Call, returning: _Continuation, model: Model, copied: Callable[[Version], int]) -> Inlined:
    procedure = model.procedures[call.version]
    cutting = _Cutting(model, copied, procedure, returning)
    body = traverse.rewritten(procedure.body, lambda step: () if isinstance(step, _Request) else (step,))
    cutting.stage(Label(), body, None, cutting.rounds)
    parts = _sparing([*cutting.rounds, *cutting.afterwards])
    return Inlined(TailCall(call), procedure, parts[: len(cutting.rounds)], parts[len(cutting.rounds) :])


def _sparing(parts: list[Stage | Inlined]) -> tuple[Stage | Inlined, ...]:
    """If the searches end in leaves of a kind of their own, the other nodes are few enough to be in the
    cache."""
    searching = [part for part in parts if isinstance(part, Stage) and part.searches]
    inner = [s for s in searching if any(isinstance(item, TailCall) for item in traverse.items(s.block))]
    spared = {stage.label: replace(stage, searches=()) for stage in inner if inner != searching}
    return tuple(spared.get(part.label, part) if isinstance(part, Stage) else part for part in parts)


@dataclass(slots=True)
class _Cutting:
    """Cuts one procedure into stages, each of which comes after all that jump to it."""

    model: Model
    copied: Callable[[Version], int]
    procedure: Procedure
    returning: _Continuation
    rounds: list[Stage | Inlined] = field(default_factory=list)
    afterwards: list[Stage | Inlined] = field(default_factory=list)

    def stage(
        self,
        label: Label,
        block: Block,
        yielding: _Continuation | None,
        among: list[Stage | Inlined] | None = None,
    ) -> plan.Jump:
        among = self.place(block) if among is None else among
        position = len(among)
        own, late = self.block(block, yielding), tuple(_late(self.procedure, block))
        among.insert(position, Stage(label, own, late, _searched(self.procedure, own)))
        return plan.Jump(label)

    def place(self, block: Block) -> list[Stage | Inlined]:
        return self.rounds if _goes_on(block) else self.afterwards

    def block(self, block: Block, yielding: _Continuation | None) -> Block:
        """What a lane does before it first waits."""
        for n, step in enumerate(block.steps):
            if any(map(self.cuts, traverse.within(step))):
                entering = self.entering(step, Block(block.steps[n + 1 :], block.end), yielding)
                return Block(block.steps[:n] + entering.steps, entering.end)
        ending = self.ending(block.end, yielding)
        return Block(block.steps + ending.steps, ending.end)

    def entering(self, step: Step, rest: Block, yielding: _Continuation | None) -> Block:
        """The start of a call or a value block that has stages. The `rest` is one more."""
        label, results = Label(), traverse.defined(step)

        def resuming(values: tuple[Expr, ...]) -> Block:
            return Block(tuple(map(plan.Let, results, values)), plan.Jump(label))

        last = rest.end == plan.Return(results) and all(isinstance(s, plan.ClauseStart) for s in rest.steps)
        after = self.returning if last else resuming
        if isinstance(step, plan.ValueBlock):
            start = self.block(step.block, after)
            if not last:
                self.stage(label, rest, yielding)
            return start
        assert isinstance(step, Call)
        self.place(rest).append(callee := _inlined(step, after, self.model, self.copied))
        if not last:
            self.stage(label, rest, yielding)
        return Block((), callee.entrance)

    def ending(self, end: plan.End, yielding: _Continuation | None) -> Block:
        def apart(block: Block) -> Block:
            return Block((), self.stage(Label(), block, yielding))

        def inner(block: Block) -> Block:
            return apart(block) if _late(self.procedure, block) else self.block(block, yielding)

        match end:
            case plan.Return(values):
                return self.returning(values)
            case plan.Yield(values) if yielding:
                return yielding(values)
            case plan.Switch() if self.cuts(end):
                return Block((), traverse.with_blocks(end, apart))
            case plan.JoinPoints(first, others) if any(map(self.cuts, traverse.within(end))):
                start = inner(first)
                for label, block in others:
                    self.stage(label, block, yielding)
                return start
        return Block((), traverse.with_blocks(end, inner))

    def cuts(self, item: Item) -> bool:
        if isinstance(item, plan.Switch) and isinstance(item.subject, plan.Tag) and requests(self.procedure):
            cases = traverse.blocks(item)
            return (
                len(cases) <= MOST_KINDS
                and sum(_goes_on(c) or bool(_searched(self.procedure, c)) for c in cases) > 1
            )
        return isinstance(item, Call) and bool(self.copied(item.version))


def _searched(procedure: Procedure, block: Block) -> tuple[plan.Whole, ...]:
    """The wide arrays of a descent's counted node, in which the block ranks a key."""
    ranks = (part for part in traverse.all_parts(block) if isinstance(part, plan.Rank))
    return tuple(dict.fromkeys(filter(None, (_wide(procedure, rank.array) for rank in ranks))))


def _wide(procedure: Procedure, array: plan.Elements) -> plan.Whole | None:
    whole, roots = outermost(array), (request.root for request in requests(procedure))
    if not (isinstance(whole, plan.Whole) and whole.place.root in roots and whole.place.root.store.counted):
        return None
    is_own = len(whole.place.path) == 1 and inline_at(whole.place.path)
    return whole if is_own and cache_lines(record(whole.type).size) in WIDE else None


def _late(procedure: Procedure, block: Block) -> list[plan.Load | plan.Element]:
    """What a descent needs of the node where it ends, and has not asked for on its way. The fields of a
    counted node come with it."""
    if not isinstance(block.end, plan.Return):
        return []
    parts = dict.fromkeys(part for item in (*block.steps, block.end) for part in traverse.parts(item))
    fields = (
        load
        for request in requests(procedure)
        for load in parts
        if isinstance(load, plan.Load) and load.place == plan.Place(request.root)
        if load.plane not in request.planes and not request.root.store.counted
    )
    given = free(block, {})
    elements = (
        part
        for part in parts
        if isinstance(part, plan.Element)
        and part.index in given
        and part.array == _wide(procedure, part.array)
        if part.array not in _searched(procedure, procedure.body)
    )
    return [*fields, *elements]


def _goes_on(block: Block) -> bool:
    """Whether it may lead to another round."""
    return any(isinstance(item, TailCall | plan.Yield | plan.Jump) for item in traverse.items(block))
