"""Which operations are *pure*: they end, cannot fail, and call nothing that the outside can see.

To run out of room or of stack is not to fail: a transformation may make that happen elsewhere, or not at all.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from rew.lang.program import Constant
from rew.lang.types import Arrow, Scalar
from rew.paths.core import ir as core
from rew.paths.core.graph import CallGraph
from rew.paths.core.ir import DIVISIONS, Block, Let, Routine
from rew.paths.match.automaton import covers
from rew.paths.ownership.origins import Origins


@dataclass(frozen=True, slots=True)
class Purity:
    routines: Mapping[str, bool]
    _blocks: dict[Block, bool] = field(default_factory=dict)

    def of(self, let: Let) -> bool:
        match let.operation:
            case core.Invoke(routine):
                return self.routines[routine]
            case core.Branch(block):
                return self.of_block(block)
            case core.InvokeExternal(callee):
                return isinstance(callee.type, Arrow) and callee.type.pure
            case core.Check():
                return False
            case core.Apply(operator, (_, divisor)) if operator in DIVISIONS:
                integral = isinstance(divisor.type, Scalar) and divisor.type.is_integer
                return not integral or (isinstance(divisor, Constant) and divisor.value != 0)
        return True

    def of_block(self, block: Block) -> bool:
        if block not in self._blocks:
            end, inside = block.end, [self.of(let) for let in block.lets]
            inside += [self.of_block(inner) for inner in core.blocks(end)]
            total = isinstance(end, core.Yield) or (
                isinstance(end, core.Case) and all(inside) and covers(end.arms)
            )
            self._blocks[block] = total and all(inside)
        return self._blocks[block]


def purity(graph: CallGraph, origins: Origins) -> Purity:
    """Of the routines that something calls."""
    found: dict[str, bool] = {}
    for group in (group for group in graph.groups if graph.callers[group[0]]):
        routines = [graph.routines[name] for name in group]
        found |= dict.fromkeys(group, True)
        loop = None if routines[1:] else routines[0].loop
        ends = not graph.cycles[group[0]] or all(each.total for each in routines)
        ends = ends or (loop.counted or loop.brief if loop else _descends(routines, origins))
        pure = ends and all(not each.normalizes and Purity(found).of_block(each.body) for each in routines)
        found |= dict.fromkeys(group, pure)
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
