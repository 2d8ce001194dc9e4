"""The effect model. It alone says when a step may be shared, dropped, reordered or run in parallel.

Each procedure has one summary, computed to a fixed point: the regions that it reads and writes, whether
it can grow a tree, how it can fail, and whether the outside can see it run. To run out of room or of
stack is not to fail: a transformation may make that happen elsewhere, or not at all.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from rew.lang.flatten import links
from rew.paths.cycles import components, cycles
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import array_places
from rew.paths.plan.ir import Block, Call, FaultKind, Place, Plans, Procedure, Version
from rew.paths.plan.regions import Region, holder, meet, reads, rearranged, regions, subtrees, updated
from rew.paths.plan.traverse import Item
from rew.paths.trees import is_vector


@dataclass(frozen=True, slots=True)
class Effects:
    reads: frozenset[Region] = frozenset()
    writes: frozenset[Region] = frozenset()
    faults: frozenset[FaultKind] = frozenset()
    grows: bool = False  # it may need more room in a tree, or a scratch tree
    frees: bool = False  # it may give nodes back to a pool
    counts: bool = False  # it may take or free counted nodes, or change their counts
    shares: bool = False  # it may give a counted node another owner
    external: bool = False
    calls_out: bool = False  # it calls an extern or a function that was passed in, pure or not
    may_diverge: bool = False  # it has a recursion that does not descend a tree
    may_exhaust: bool = False  # it may run out of room or stack, or be stopped by its host
    unproved: bool = False  # it may diverge, and no `@total` says that it only takes long

    @property
    def repeatable(self) -> bool:
        """Whether running it once is as good as running it twice."""
        return not (self.writes or self.ordered)

    @property
    def droppable(self) -> bool:
        """Whether, but for its results, nobody can tell if it ran."""
        return self.repeatable and not (self.faults or self.unproved)

    @property
    def speculable(self) -> bool:
        """Whether it may run where the program would not run it. That a call ends is not enough: it may take
        all the stack, or 2**64 steps."""
        return self.droppable and not self.may_diverge

    @property
    def builds(self) -> bool:
        """Whether it may take memory or give it back, or change a count."""
        return self.grows or self.frees or self.counts

    @property
    def ordered(self) -> bool:
        """Whether it must keep its turn, whatever its regions are."""
        return self.external or "step-limit" in self.faults

    @property
    def threadable(self) -> bool:
        """Whether it changes nothing but its own regions."""
        return not (self.ordered or self.builds)

    def disturbs(self, other: Effects) -> bool:
        return meet(self.writes, other.reads | other.writes) or meet(other.writes, self.reads)

    def may_overlap(self, later: Effects) -> bool:
        """Whether `later` may run at the same time as a task, which is abandoned if this one fails."""
        return not (self.ordered or later.ordered or self.disturbs(later))


_NONE = Effects()


def together(parts: Iterable[Effects]) -> Effects:
    every = set(parts)
    if len(every) == 1:
        return every.pop()
    return Effects(
        frozenset().union(*(part.reads for part in every)),
        frozenset().union(*(part.writes for part in every)),
        frozenset().union(*(part.faults for part in every)),
        any(part.grows for part in every),
        any(part.frees for part in every),
        any(part.counts for part in every),
        any(part.shares for part in every),
        any(part.external for part in every),
        any(part.calls_out for part in every),
        any(part.may_diverge for part in every),
        any(part.may_exhaust for part in every),
        any(part.unproved for part in every),
    )


def _rearranging(rearrange: plan.Rearrange) -> Effects:
    changed = [node for node in rearrange.nodes if not node.unchanged]
    deepest = max(map(len, rearrange.old_nodes), default=-1)
    store, sources = rearrange.root.store, [arrival.source.root.store for arrival in rearrange.arrivals]
    if store.counted:
        grows = any(node.origin is None for node in changed) or not all(source.counted for source in sources)
    else:
        grows = (
            bool(rearrange.arrivals)
            or any(node.origin is None or len(node.path) > deepest for node in changed)
            or any(len(move.destination) > len(move.source) for move in rearrange.moves)
        )
    return Effects(
        reads=subtrees(*(copy.source for copy in rearrange.copies)),
        writes=rearranged(rearrange),
        grows=grows,
        frees=store.pooled and bool(rearrange.released or rearrange.dropped),
        counts=store.counted or any(take.source.root.store.counted for take in rearrange.takes),
        shares=store.counted and any(copy.source.root.store.counted for copy in rearrange.copies),
        may_exhaust=grows,
    )


def _scheduling(step: plan.Schedule) -> Effects:
    """Apart from its calls."""
    return Effects(
        reads=subtrees(*(Place(each) for each in step.given if isinstance(each, plan.Root))),
        writes=subtrees(*map(Place, step.built)),
        faults=frozenset({"deadlock", "bad-input"}),
        grows=True,
        counts=True,
        may_diverge=True,
        may_exhaust=True,
    )


def shared_vector(item: Item) -> Place | None:
    """A vector that is filled with the whole of another becomes a second owner of that."""
    match item:
        case plan.Fill(array, plan.Whole(place, type_), appends=False, room=None):
            return place if is_vector(array.type) and is_vector(type_) else None
    return None


def _updating(step: traverse.Update) -> Effects:
    arrays = traverse.arrays(step)
    places, vector = array_places(*arrays), is_vector(step.array.type)
    has_trees = bool(links(plan.array_type(step.array).element)) and not isinstance(step, plan.Put)
    pools = [place.root.store.pool for place in places] if has_trees else []
    counted, planar = (any(pool and pool.counted == kind for pool in pools) for kind in (True, False))
    grows = (vector or planar) and not isinstance(step, plan.Put | plan.Sort | plan.Empty)
    return Effects(
        reads=subtrees(*places) | reads(*traverse.expressions(step)),
        writes=frozenset() if isinstance(step, plan.Own) else updated(step),
        grows=grows,
        frees=planar,
        counts=counted or (vector and not isinstance(step, plan.Put | plan.Sort)),
        shares=(counted and isinstance(step, plan.Fill) and not step.moves) or bool(shared_vector(step)),
        may_exhaust=grows,
    )


@dataclass(frozen=True, slots=True)
class Model:
    """Plans, with the cycles of their calls and a summary of each procedure."""

    plans: Plans
    cycles: Mapping[Version, tuple[Version, ...]]
    summaries: dict[Version, Effects]
    _blocks: dict[Block, Effects] = field(default_factory=dict)

    @property
    def procedures(self) -> Mapping[Version, Procedure]:
        return self.plans.procedures

    def recursive(self, caller: Version, call: Call) -> bool:
        return bool(cycle := self.cycles[caller]) and self.cycles[call.version] is cycle

    def each(self, change: Callable[[Procedure], Block]) -> Model:
        """With other bodies, for which the summaries still hold."""
        procedures = {version: replace(p, body=change(p)) for version, p in self.procedures.items()}
        return Model(Plans(procedures, self.plans.entries), self.cycles, self.summaries)

    def of(self, item: Item) -> Effects:
        """The effects of a step or of an end, with the blocks in it."""
        if not (blocks := traverse.blocks(item)):
            return self.own(item)
        inner = together([self.own(item), *[self.of_block(block) for block in blocks]])
        if not isinstance(item, plan.Worklist | plan.Sweep):
            return inner
        root = item.start if isinstance(item, plan.Worklist) else item.root
        whole, kept = subtrees(Place(root)), [r for r in inner.reads if r.place.root.kind == "borrowed"]
        writes = whole if inner.writes and root.kind == "owned" else frozenset()
        others = kept if isinstance(item, plan.Worklist) else []
        counts = inner.counts or root.store.counted
        return replace(inner, reads=whole.union(others), writes=writes, counts=counts, may_exhaust=True)

    def of_block(self, block: Block) -> Effects:
        if block not in self._blocks:
            values = [step.value for step in block.steps if isinstance(step, plan.Let)]
            others = [self.of(item) for item in (*block.steps, block.end) if not isinstance(item, plan.Let)]
            self._blocks[block] = together([Effects(reads(*values)), *others] if values else others)
        return self._blocks[block]

    def summary(self, procedure: Procedure) -> Effects:
        """What the summaries of its callees make of it. A piece may be given an element without its array."""
        effects, roots = replace(self, _blocks={}).of_block(procedure.body), set(procedure.roots)
        elements = frozenset(Region(Place(root), True) for root in roots if root.within)
        return replace(
            effects,
            reads=elements.union(region for region in effects.reads if region.place.root in roots),
            writes=elements.union(region for region in effects.writes if region.place.root in roots),
            unproved=effects.unproved and not procedure.total,
        )

    def own(self, item: Item) -> Effects:
        seen = reads(*traverse.expressions(item))
        match item:
            case plan.Check(fault=fault) | plan.Fail(fault):
                return Effects(seen, faults=frozenset({fault.kind}))
            case plan.Count() | plan.Spend():
                return Effects(faults=frozenset({"step-limit"}))
            case plan.CallExternal():
                return Effects(seen, external=not item.pure, calls_out=True, may_exhaust=True)
            case plan.Compare(left, right):
                return Effects(subtrees(left, right), may_exhaust=True)
            case plan.Rearrange():
                return _rearranging(item)
            case plan.Unshare():
                return Effects(grows=True, counts=True, may_exhaust=True)
            case plan.Open(plan.Root(store=store)):
                planar = bool(store.pool and not store.pool.counted)
                return Effects(grows=planar, counts=bool(store.pool) and not planar, may_exhaust=planar)
            case plan.Close(root):
                return Effects(
                    writes=subtrees(Place(root)), counts=bool(root.store.pool and root.store.pool.counted)
                )
            case plan.Focus(plan.Root(at=Place(root, path))):
                return Effects(seen.union(regions(Place(root, path[:-1]), False)))
            case plan.Focus(_, array) | plan.PushElements(array):
                return Effects(seen | subtrees(*array_places(array)))
            case _ if isinstance(item, traverse.Update):
                return _updating(item)
            case plan.Probe(call):
                effects = self.own(call)
                return replace(effects, faults=effects.faults - {"step-limit"})
            case Call() | plan.TailCall() | plan.Fork():
                seen |= subtrees(*array_places(*traverse.arrays(item)))
                return together([Effects(seen), *map(self.calling, traverse.calls(item))])
            case plan.Schedule():
                return together([_scheduling(item), *map(self.calling, item.calls)])
            case _:
                return Effects(seen) if seen else _NONE

    def calling(self, call: Call) -> Effects:
        """The callee's summary, seen from the caller. What lies below an argument's root becomes all of it,
        which is what keeps the summaries of recursive procedures finite."""
        summary = self.summaries[call.version]
        given = dict(zip(self.procedures[call.version].roots, traverse.places(call), strict=True))
        picked = any(isinstance(argument, plan.Child | plan.Window) for argument in call.arguments)

        def seen(touched: frozenset[Region]) -> frozenset[Region]:
            return frozenset(
                region
                for r in touched
                for region in regions(given[r.place.root], r.deep or picked or bool(r.place.path))
            )

        handed = subtrees(*map(Place, traverse.handed(call)))
        writes, counts = seen(summary.writes) | handed, summary.counts or bool(handed)
        return replace(summary, reads=seen(summary.reads), writes=writes, counts=counts)


def model(plans: Plans) -> Model:
    made = {
        version: [(item, call) for item in traverse.items(procedure.body) for call in traverse.calls(item)]
        for version, procedure in plans.procedures.items()
    }
    callees = {version: dict.fromkeys(call.version for _, call in own) for version, own in made.items()}
    found = Model(plans, cycles(callees), dict.fromkeys(made, _NONE))
    for group in components(found.cycles):
        callers: dict[Version, dict[Version, None]] = {version: {} for version in group}
        common = [found.summary(found.procedures[version]) for version in group]
        if not found.cycles[group[0]]:
            found.summaries[group[0]] = common[0]
            continue
        for version in group:
            for item, call in made[version]:
                if found.recursive(version, call):
                    callers[call.version][version] = None
                    caller = plans.procedures[version]
                    looping = caller.brief and call.version.routine == version.routine
                    within = plans.procedures[call.version].kind == "piece"  # whose own calls tell
                    diverges = not (descends(caller, call) or looping or within)
                    deepens = not isinstance(item, plan.TailCall)
                    common.append(Effects(may_diverge=diverges, may_exhaust=deepens, unproved=diverges))
        # The members of a cycle differ only in their regions.
        flags = together(common)
        for version, own in zip(group, common, strict=False):
            found.summaries[version] = replace(flags, reads=own.reads, writes=own.writes)
        _settle(found, callers)
    return found


def _settle(found: Model, callers: Mapping[Version, Iterable[Version]]) -> None:
    """Carries regions from callees to callers until none changes."""
    pending = OrderedDict.fromkeys(callers)
    while pending:
        version, _ = pending.popitem(last=False)
        if (summary := found.summary(found.procedures[version])) != found.summaries[version]:
            found.summaries[version] = summary
            pending.update(dict.fromkeys(callers[version]))


def descends(procedure: Procedure, call: Call) -> bool:
    """Whether the call's first tree lies strictly inside the procedure's first."""
    first, place = next(((a, at) for a in call.arguments if (at := traverse.place_of(a))), (None, None))
    if place is None or not procedure.types:
        return False
    deeper = isinstance(first, plan.Child) or bool(place.path or place.root.within)
    return deeper and holder(place.root) is procedure.roots[0]
