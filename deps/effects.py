"""The effect model. It alone says when a step may be shared, dropped, reordered or run in parallel.

Each procedure has one summary, computed to a fixed point: the regions that it reads and writes, whether
it can grow a tree, how it can fail, and whether the outside can see it run. To run out of room or of
stack is not to fail: a transformation may make that happen elsewhere, or not at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rew.paths.cycles import cycles
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Expr, Fault, Place, Procedure, Version
from rew.paths.plan.regions import Region, meet, reads, rearranged, regions, subtrees
from rew.paths.plan.traverse import Item


@dataclass(frozen=True, slots=True)
class Effects:
    reads: frozenset[Region] = frozenset()
    writes: frozenset[Region] = frozenset()
    faults: frozenset[Fault] = frozenset()
    grows: bool = False  # it may need more room in a tree, or a scratch tree
    frees: bool = False  # it may give nodes back to a pool
    external: bool = False
    may_diverge: bool = False  # it has a recursion that does not descend a tree
    may_exhaust: bool = False  # it may run out of room or stack, or be stopped by its host

    @property
    def repeatable(self) -> bool:
        """Whether running it once is as good as running it twice."""
        return not (self.writes or self.external or "step-limit" in self.faults)

    @property
    def droppable(self) -> bool:
        """Whether, but for its results, nobody can tell if it ran."""
        return self.repeatable and not (self.faults or self.may_diverge)

    @property
    def threadable(self) -> bool:
        """Whether it changes nothing but its own regions."""
        return not (self.external or self.grows or self.frees or "step-limit" in self.faults)

    def disturbs(self, other: Effects) -> bool:
        return meet(self.writes, other.reads | other.writes) or meet(other.writes, self.reads)

    def may_overlap(self, later: Effects) -> bool:
        """Whether `later` may run at the same time, and so even if this one fails."""
        stuck = bool(self.faults) and later.may_diverge
        return self.threadable and later.threadable and not stuck and not self.disturbs(later)


def together(parts: Iterable[Effects]) -> Effects:
    every = list(parts)
    return Effects(
        frozenset().union(*(part.reads for part in every)),
        frozenset().union(*(part.writes for part in every)),
        frozenset().union(*(part.faults for part in every)),
        any(part.grows for part in every),
        any(part.frees for part in every),
        any(part.external for part in every),
        any(part.may_diverge for part in every),
        any(part.may_exhaust for part in every),
    )


def _rearranging(rearrange: plan.Rearrange) -> Effects:
    changed = [node for node in rearrange.nodes if not node.unchanged]
    deepest = max(map(len, rearrange.old_nodes), default=-1)
    grows = (
        bool(rearrange.arrivals)
        or any(node.origin is None or len(node.path) > deepest for node in changed)
        or any(len(move.destination) > len(move.source) for move in rearrange.moves)
    )
    return Effects(
        reads=subtrees(*(copy.source for copy in rearrange.copies)),
        writes=rearranged(rearrange),
        grows=grows,
        frees=rearrange.root.store.pooled and bool(rearrange.released or rearrange.dropped),
        may_exhaust=grows,
    )


@dataclass(frozen=True, slots=True)
class Model:
    procedures: Mapping[Version, Procedure]
    cycles: Mapping[Version, tuple[Version, ...]]
    summaries: dict[Version, Effects]

    def of(self, item: Item) -> Effects:
        """The effects of a step or of an end, with the blocks in it."""
        if isinstance(item, plan.Worklist | plan.Sweep):
            inner = together(self.of_block(block) for block in traverse.blocks(item))
            root = item.start if isinstance(item, plan.Worklist) else item.root
            whole, kept = subtrees(Place(root)), [r for r in inner.reads if r.place.root.kind == "borrowed"]
            writes = whole if inner.writes and root.kind == "owned" else frozenset()
            others = kept if isinstance(item, plan.Worklist) else []
            return replace(inner, reads=whole.union(others), writes=writes, may_exhaust=True)
        return self.of_items([item]) if traverse.blocks(item) else self.own(item)

    def of_block(self, block: Block) -> Effects:
        return self.of_items([*block.steps, block.end])

    def of_items(self, items: list[Item]) -> Effects:
        parts: list[Effects] = []
        evaluated: list[Expr] = []
        for item in items:
            if isinstance(item, plan.Worklist | plan.Sweep):
                parts.append(self.of(item))
                continue
            if traverse.computes(item) and not isinstance(item, plan.CallExternal):
                evaluated += traverse.expressions(item)
            else:
                parts.append(self.own(item))
            for block in traverse.blocks(item):
                items += *block.steps, block.end
        return together([Effects(reads(*evaluated)), *parts])

    def own(self, item: Item) -> Effects:
        seen = reads(*traverse.expressions(item))
        match item:
            case plan.Check(fault=fault) | plan.Fail(fault):
                return Effects(seen, faults=frozenset({fault}))
            case plan.Count():
                return Effects(faults=frozenset({"step-limit"}))
            case plan.CallExternal():
                return Effects(seen, external=not item.pure, may_exhaust=True)
            case plan.Compare(left, right):
                return Effects(subtrees(left, right), may_exhaust=True)
            case plan.Rearrange():
                return _rearranging(item)
            case plan.Open():
                return Effects(grows=True, may_exhaust=True)
            case plan.Close(root):
                return Effects(writes=subtrees(Place(root)))
            case Call() | plan.TailCall() | plan.Fork():
                return together([Effects(seen), *map(self.calling, traverse.calls(item))])
            case _:
                return Effects(seen)

    def calling(self, call: Call) -> Effects:
        """The callee's summary, seen from the caller. What lies below an argument's root becomes all of it,
        which is what keeps the summaries of recursive procedures finite."""
        summary = self.summaries[call.version]
        given = dict(zip(self.procedures[call.version].roots, traverse.places(call), strict=True))
        picked = any(isinstance(argument, plan.Child) for argument in call.arguments)

        def seen(touched: frozenset[Region]) -> frozenset[Region]:
            return frozenset(
                region
                for r in touched
                for region in regions(given[r.place.root], r.deep or picked or bool(r.place.path))
            )

        return replace(summary, reads=seen(summary.reads), writes=seen(summary.writes))


def model(procedures: Mapping[Version, Procedure]) -> Model:
    callees = {
        key: dict.fromkeys(c.version for c in traverse.all_calls(p.body)) for key, p in procedures.items()
    }
    found = Model(procedures, cycles(callees), dict.fromkeys(procedures, Effects()))
    for group in dict.fromkeys(cycle or (version,) for version, cycle in found.cycles.items()):
        while True:
            before = [found.summaries[version] for version in group]
            for version in group:
                found.summaries[version] = _summary(found, procedures[version])
            if not found.cycles[group[0]] or before == [found.summaries[version] for version in group]:
                break
    return found


def _summary(found: Model, procedure: Procedure) -> Effects:
    effects, roots = found.of_block(procedure.body), procedure.roots
    recursive = [
        (item, call)
        for item in traverse.items(procedure.body)
        for call in traverse.calls(item)
        if call.version in found.cycles[procedure.version]
    ]
    return replace(
        effects,
        reads=frozenset(region for region in effects.reads if region.place.root in roots),
        writes=frozenset(region for region in effects.writes if region.place.root in roots),
        may_diverge=effects.may_diverge or not all(descends(procedure, call) for _, call in recursive),
        may_exhaust=effects.may_exhaust or any(not isinstance(item, plan.TailCall) for item, _ in recursive),
    )


def descends(procedure: Procedure, call: Call) -> bool:
    """Whether the call's first tree lies strictly inside the procedure's first."""
    first = next((a for a in call.arguments if isinstance(a, Place | plan.Child)), None)
    if first is None or not procedure.types:
        return False
    place, deeper = (first.parent, True) if isinstance(first, plan.Child) else (first, bool(first.path))
    return deeper and place.root is procedure.roots[0]
