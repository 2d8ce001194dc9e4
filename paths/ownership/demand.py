"""Which parts of its free variables a term still looks at.

After `match t { Node(l, _, _) -> ... }`, a later `right(t)` keeps `t` alive, but not `l`, which may
therefore be used up. Unlike `flow`, this is no advice: a subtree that is not demanded may be gone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rew.paths.core import ir as core
from rew.paths.core.ir import Term
from rew.paths.lower.heap import Heap
from rew.paths.lower.values import Opaque, Shape, Tree
from rew.paths.ownership.flow import Slot, aliased, matched, slots, tested
from rew.paths.stores import Path


@dataclass(frozen=True, slots=True)
class Demand:
    """The node at a path or, if `whole`, its subtree."""

    path: Path
    whole: bool


_WHOLE = frozenset({Demand((), whole=True)})


@dataclass(frozen=True, slots=True)
class Demands:
    _found: dict[Term, Mapping[Slot, frozenset[Demand]]] = field(default_factory=dict)

    def of(self, term: Term) -> Mapping[Slot, frozenset[Demand]]:
        if term not in self._found:
            found: dict[Slot, frozenset[Demand]] = {}
            for slot, demands in self._find(term):
                if slot[0] in term.extent.free:
                    found[slot] = found[slot] | demands if slot in found else demands
            self._found[term] = found
        return self._found[term]

    def _find(self, term: Term) -> Iterator[tuple[Slot, frozenset[Demand]]]:
        match term:
            case core.Yield(value):
                yield from ((slot, _WHOLE) for slot in slots(value))
            case core.Bind(variable, operation, body):
                yield from (later := self.of(body)).items()
                if isinstance(operation, core.Nested):
                    yield from self.of(operation.term).items()
                elif isinstance(operation, core.Pack | core.Item):
                    names = zip(slots(variable), aliased(operation), strict=True)
                    yield from ((old, later[new]) for new, old in names if new in later)
                else:
                    yield from ((slot, _WHOLE) for slot in slots(*core.uses(operation)))
            case core.Case(_, arms):
                for arm in arms:
                    for subject, path in tested(term, arm):
                        yield subject, frozenset({Demand(path, whole=False)})
                    for inner in map(self.of, arm.terms):
                        yield from inner.items()
                        for slot, subject, path in matched(term, arm):
                            below = (Demand(path + d.path, d.whole) for d in inner.get(slot, ()))
                            yield subject, frozenset(below)


def demanded(frame: Heap, tree: Tree, demands: Iterable[Demand]) -> list[Opaque]:
    """The subtrees that must stay in memory to meet the demands. A node that was matched needs none."""
    kept: set[Opaque] = set()
    for demand in demands:
        part, path = frame.tree(tree), demand.path
        while path and isinstance(part, Shape) and path[0] < len(part.children):
            part, path = frame.tree(part.children[path[0]]), path[1:]
        if isinstance(part, Opaque) or (demand.whole and not path):
            kept.update(frame.opaques(part))
    return [opaque for opaque in frame.opaques(tree) if opaque in kept]
