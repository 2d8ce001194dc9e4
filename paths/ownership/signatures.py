"""The ownership analysis: which trees each routine owns, which it borrows, and which results it can lend.

A signature says what a routine would like. A caller that still needs an argument lends it all the same, and
gets a version of the routine that builds its result elsewhere. How a definition is spelled, and `rewrite`
in particular, has no part in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rew.lang.source import Span
from rew.lang.types import Array
from rew.paths.core import ir as core
from rew.paths.core.graph import CallGraph, call_graph
from rew.paths.core.ir import Block, Let, Routine, Routines
from rew.paths.ownership.liveness import CONSUMED, NOTHING, READ, Liveness, Need, liveness
from rew.paths.ownership.origins import Lending, Origin, Origins, origins
from rew.paths.ownership.purity import Purity, purity
from rew.paths.ownership.stored import stored
from rew.paths.trees import trees


@dataclass(frozen=True, slots=True)
class Signature:
    """The ownership signature of a routine. Trees are counted across all its parameters.

    It *consumes* a tree if parts of that can reach its result, or if it takes the tree apart to build another
    of the same type. It also *owns* those that its recursion replaces as it goes, so that they are freed.
    Other trees of a result's type are `reusable`: it has no use for them but for their memory.
    """

    routine: Routine
    cycle: frozenset[str]
    lending: Lending | None
    consumed: frozenset[int] = frozenset()
    owned: frozenset[int] = frozenset()
    rebuilt: frozenset[int] = frozenset()  # those that it consumes only in the second way
    reusable: frozenset[int] = frozenset()
    matched: frozenset[int] = frozenset()  # those that it takes apart itself
    updated: frozenset[int] = frozenset()  # the arrays whose elements it may change
    stored: Mapping[int, Span] = field(default_factory=dict)  # those that it always puts in a node, and where
    renews: bool = False  # it could lend its results, but a recursion under it makes trees as it goes

    def borrowed_by(self, results: Sequence[Need]) -> bool:
        """Whether a caller with these needs is always best served by borrowed results."""
        returned, consumed = any(need.returned for need in results), any(need.consumed for need in results)
        return bool(self.lending) and (returned or not consumed)

    def needs(self, results: Sequence[Need], recursive: bool) -> list[Need]:
        """What a call needs of its arguments."""
        given = self.routine.trees
        if self.lending and self.borrowed_by(results):
            lent = replace(READ, returned=any(need.returned for need in results))
            return [lent if n in self.lending.lenders else READ for n in range(len(given))]
        taken = self.owned if recursive else self.consumed
        surely = not self.lending or any(need.surely for need in results)
        asked = [
            replace(CONSUMED, surely=surely, updated=n in self.updated) if n in taken else READ
            for n in range(len(given))
        ]
        free = sorted(taken)
        for type_, need in zip(trees(self.routine.result), results, strict=True):
            if (n := next((n for n in free if given[n] == type_), None)) is not None:
                free.remove(n)
                asked[n] = asked[n].bound_for(need.destination)
        return asked


@dataclass(frozen=True, slots=True)
class Flow:
    """What is known of a program whatever the order of its `Let`s."""

    origins: Origins
    purity: Purity


def flow(routines: Routines) -> Flow:
    graph = call_graph(routines)
    found = origins(graph)
    return Flow(found, purity(graph, found))


@dataclass(frozen=True, slots=True)
class Ownership:
    signatures: dict[str, Signature]
    _found: dict[tuple[str, bool], Liveness] = field(default_factory=dict)

    def liveness(self, name: str, lending: bool = False) -> Liveness:
        """In the versions of a routine that lend their results, or in those that build them."""
        if (name, lending) not in self._found:
            self.refresh(name, lending)
        return self._found[name, lending]

    def refresh(self, name: str, lending: bool = False) -> Liveness:
        own, result = self.signatures[name], replace(READ, returned=True) if lending else CONSUMED
        found = self._found[name, lending] = liveness(
            own.routine.body,
            [result.bound_for((n, ())) for n in range(len(trees(own.routine.result)))],
            lambda call, results: self.signatures[call.routine].needs(results, call.routine in own.cycle),
        )
        return found


def ownership(routines: Routines, flow: Flow) -> Ownership:
    graph = call_graph(routines)
    found, storing = Ownership({}), stored(graph)
    for group in graph.groups:
        for name in group:
            taken = frozenset(routines[name].targets if routines[name].normalizes else ())
            lending = flow.origins.lending[name]
            found.signatures[name] = Signature(routines[name], graph.cycles[name], lending, taken, taken)
        (inference := _Inference(graph, group, flow.origins.of, found)).run()
        renews = inference.each(inference.renews)
        for name in group:
            given, needs = core.components(*routines[name].parameters), found.liveness(name).entry
            matched = frozenset(n for n, tree in enumerate(given) if needs.get(tree, NOTHING).nodes)
            updated = frozenset(n for n, tree in enumerate(given) if needs.get(tree, NOTHING).updated)
            own, spans = found.signatures[name], storing[name]
            kept = {n: spans[given[n][0]] for n in sorted(own.consumed) if given[n][0] in spans}
            found.signatures[name] = replace(
                own, matched=matched, updated=updated, stored=kept, renews=renews
            )
    return found


@dataclass(frozen=True, slots=True)
class _Inference:
    """For one group of routines that call each other. Signatures only grow."""

    graph: CallGraph
    group: tuple[str, ...]
    origins: Mapping[str, Mapping[core.Component, Origin]]
    found: Ownership

    def run(self) -> None:
        self.solve()
        if self.each(self.reuse):
            self.solve()

    def each(self, rule: Callable[[Signature], bool]) -> bool:
        """Whether any signature has grown."""
        return sum(rule(self.found.signatures[name]) for name in self.group) > 0

    def solve(self) -> None:
        while True:
            self.graph.solve(self.group, self.consume)
            if not self.each(self.own):
                return

    def grow(self, name: str, consumed: Sequence[int] = (), owned: Sequence[int] = ()) -> bool:
        old = self.found.signatures[name]
        if old.routine.normalizes or (old.consumed.issuperset(consumed) and old.owned.issuperset(owned)):
            return False
        grown = replace(old, consumed=old.consumed.union(consumed), owned=old.owned.union(consumed, owned))
        self.found.signatures[name] = grown
        return True

    def consume(self, routine: Routine) -> bool:
        if not routine.trees:
            return False
        needs, given = self.found.refresh(routine.name).entry, core.components(*routine.parameters)
        return self.grow(routine.name, [n for n, tree in enumerate(given) if needs.get(tree, READ).consumed])

    def recursive(self, own: Signature) -> Iterator[tuple[Let, core.Invoke, list[Origin]]]:
        for let, call in core.invocations(own.routine.body) if own.cycle else ():
            if call.routine in own.cycle:
                yield let, call, [self.origins[own.routine.name][t] for t in core.components(*call.operands)]

    def own(self, own: Signature) -> bool:
        """A recursion owns the trees that it makes. A tail call takes over what its caller owned, or else
        that would have to be freed after it."""
        given = core.components(*own.routine.parameters)
        last, grown = set(_tail_calls(own.routine.body)), False
        for let, call, passed in self.recursive(own):
            handed = [given[n] for n in own.owned] if let in last else []
            owned = [n for n, o in enumerate(passed) if o.made or o.extent or any(map(o.lies_in, handed))]
            grown |= self.grow(call.routine, owned=owned)
        return grown

    def renews(self, own: Signature) -> bool:
        for _, call in core.invocations(own.routine.body) if own.lending else ():
            callee, origins = self.found.signatures[call.routine], self.origins[own.routine.name]
            passed = [origins[tree] for tree in core.components(*call.operands)]
            if callee.renews or (call.routine in own.cycle and any(o.made or o.extent for o in passed)):
                return True
        return False

    def reuse(self, own: Signature) -> bool:
        """A tree that is passed on whole and still needed afterwards is better left where it is."""
        routine, results = own.routine, trees(own.routine.result)
        alike = [
            n for n, type_ in enumerate(routine.trees) if type_ in results and not isinstance(type_, Array)
        ]
        if routine.normalizes or routine.loop or not alike:
            return False
        given, after = core.components(*routine.parameters), self.found.liveness(routine.name).after
        kept = {
            tree
            for let, _, passed in self.recursive(own)
            for origin in passed
            for tree, path in origin.parts
            if origin.exact and not path and tree in after[let].needs
        }
        spare = [n for n in alike if n not in own.consumed and given[n] not in kept]
        first = {routine.trees[n]: n for n in reversed(spare)}
        consumed = [
            n for type_, n in first.items() if all(routine.trees[k] is not type_ for k in own.consumed)
        ]
        self.found.signatures[routine.name] = replace(
            own, rebuilt=frozenset(consumed), reusable=frozenset(spare).difference(consumed)
        )
        return self.grow(routine.name, consumed)


def _tail_calls(block: Block) -> Iterator[Let]:
    if isinstance(block.end, core.Case):
        for arm in block.end.arms:
            yield from _tail_calls(arm.body)
    elif isinstance(block.end, core.Yield):
        yield from (let for let in block.lets[-1:] if let.variable is block.end.value)
