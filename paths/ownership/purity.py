"""What can be seen of an operation besides its value, and so whether two of them may change places.

To run out of room or of stack is not to fail: a transformation may make that happen elsewhere, or not at all.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto

from rew.lang.program import Constant
from rew.lang.types import Arrow, Scalar
from rew.paths.core import ir as core
from rew.paths.core.graph import CallGraph
from rew.paths.core.ir import Block, Let, Routine
from rew.paths.match.automaton import covers
from rew.paths.ownership.origins import Origins

DIVISIONS = ("div", "mod", "floor_div", "floor_mod")


class Impurity(Flag):
    NONE = 0
    MAY_FAIL = auto()
    MAY_DIVERGE = auto()
    EXTERNAL = auto()


@dataclass(frozen=True, slots=True)
class Purity:
    routines: Mapping[str, Impurity]
    _blocks: dict[Block, Impurity] = field(default_factory=dict)

    def of(self, let: Let) -> Impurity:
        match let.operation:
            case core.Invoke(routine):
                return self.routines[routine]
            case core.Branch(block):
                return self.of_block(block)
            case core.InvokeExternal(callee) if not (isinstance(callee.type, Arrow) and callee.type.pure):
                return Impurity.EXTERNAL
            case core.Apply("index"):
                return Impurity.MAY_FAIL
            case core.Apply(operator, (_, divisor)) if operator in DIVISIONS:
                integral = isinstance(divisor.type, Scalar) and divisor.type.is_integer
                if integral and not (isinstance(divisor, Constant) and divisor.value):
                    return Impurity.MAY_FAIL
        return Impurity.NONE

    def may_stop(self, part: Let | core.Case) -> bool:
        """Of a case, only its own matching counts."""
        if isinstance(part, core.Case):
            return not covers(part.arms)
        return bool(self.of(part) & (Impurity.MAY_FAIL | Impurity.EXTERNAL))

    def of_block(self, block: Block) -> Impurity:
        if block not in self._blocks:
            total = isinstance(end := block.end, core.Yield) or (
                isinstance(end, core.Case) and covers(end.arms)
            )
            found = Impurity.NONE if total else Impurity.MAY_FAIL
            for part in {*map(self.of, block.lets), *map(self.of_block, core.blocks(block.end))}:
                found |= part
            self._blocks[block] = found
        return self._blocks[block]


def purity(graph: CallGraph, origins: Origins) -> Purity:
    found: dict[str, Impurity] = {}
    for group in graph.groups:
        routines = [graph.routines[name] for name in group]
        own = Impurity.MAY_FAIL if any(routine.normalizes for routine in routines) else Impurity.NONE
        if graph.cycles[group[0]] and not _descends(routines, origins):
            own |= Impurity.MAY_DIVERGE
        found |= dict.fromkeys(group, own)
        called = any(graph.callers[name] for name in group)  # or else nobody will ask
        for routine in routines if called else ():
            own |= Purity(found).of_block(routine.body)
        found |= dict.fromkeys(group, own)
    return Purity(found)


def _descends(group: list[Routine], origins: Origins) -> bool:
    """Whether there is one position at which every recursive call has a smaller tree than its caller."""
    names, positions = {routine.name for routine in group}, set(range(min(len(r.trees) for r in group)))
    for routine in group:
        given = core.components(*routine.parameters)
        for _, call in core.invocations(routine.body):
            if call.routine in names:
                passed = [origins.of[routine.name][tree] for tree in core.components(*call.operands)]
                positions = {
                    n
                    for n in positions
                    if passed[n].smaller and all(tree == given[n] for tree, _ in passed[n].parts)
                }
    return bool(positions)
