"""Moves what only reads a tree ahead of a call that could otherwise consume it.

In `Node(insert(l, x), total(l), r)` the sum is taken first, and `l` need not be copied. Likewise, where only
constructors wait for a call, all else goes before it, so that it becomes a tail call. Two operations change
places only if one of them is pure.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rew.lang.program import Variable
from rew.paths.core import ir as core
from rew.paths.core.ir import Block, Component, Let, Routine, Routines
from rew.paths.ownership.origins import Origin, either
from rew.paths.ownership.purity import Purity
from rew.paths.ownership.signatures import Flow
from rew.paths.trees import trees


def hoist(routines: Routines, flow: Flow) -> dict[str, Routine]:
    return {
        name: replace(routine, body=_Hoisting(flow.origins.of[name], flow.purity).block(routine.body))
        for name, routine in routines.items()
    }


def _rewrites(let: Let) -> bool:
    """Whether it is or holds a call that gives a tree, or an update of an array."""
    parts = (part for part in core.within(let) if isinstance(part, Let))
    return any(
        _updates(part) or (isinstance(part.operation, core.Invoke) and trees(part.variable.type))
        for part in parts
    )


def _updates(let: Let) -> bool:
    return isinstance(let.operation, core.OnArray) and let.operation.action in core.UPDATES


def _needs_its_check(let: Let) -> bool:
    """Whether it is safe only after a check that it does not mention."""
    return _updates(let) or (
        isinstance(let.operation, core.OnArray) and let.operation.action in ("slice", "convert")
    )


def _reads(let: Let) -> bool:
    return not trees(let.variable.type) or (
        isinstance(let.operation, core.OnArray) and let.operation.action == "index"
    )


@dataclass(frozen=True, slots=True)
class _Hoisting:
    origins: Mapping[Component, Origin]
    purity: Purity

    def block(self, block: Block) -> Block:
        block = core.with_blocks(block, self.block)
        if not any(map(_rewrites, block.lets[:-1])):
            return block
        facts = {let: self.facts(let) for let in block.lets}
        lets = list(block.lets)
        for let in reversed(block.lets):
            if facts[let].rewrites:
                start = lets.index(let)
                lets[start:] = _reordered([facts[each] for each in lets[start:]], block.end)
        return Block(tuple(lets), block.end)

    def facts(self, let: Let) -> _Facts:
        uses = core.mentions(let)
        reads = either(self.origins[tree] for tree in core.components(*uses))
        return _Facts(let, uses, reads, self.purity.of(let), _rewrites(let))


@dataclass(frozen=True, slots=True, eq=False)
class _Facts:
    let: Let
    uses: set[Variable]
    reads: Origin
    pure: bool
    rewrites: bool


def _reordered(row: list[_Facts], end: core.End) -> list[Let]:
    """The row starts with the call."""
    call, *rest = row
    waiting, pure, free = {call.let.variable}, call.pure, []
    last = isinstance(end, core.Yield)
    for each in rest:
        if waiting.isdisjoint(each.uses) and (pure or each.pure) and not _needs_its_check(each.let):
            free.append(each)
        else:
            waiting.add(each.let.variable)
            pure &= each.pure
            last &= isinstance(each.let.operation, core.Structural | core.Invoke)
    early: set[_Facts] = set()
    wanted: set[Variable] = set()
    ordered = False  # an impure one goes early, so all that are before it do
    for each in reversed(free):
        reader = _reads(each.let) and (last or each.reads.meets(call.reads))
        if reader or each.let.variable in wanted or (ordered and not each.pure):
            early.add(each)
            wanted |= each.uses
            ordered |= not each.pure
    return [each.let for each in sorted(row, key=lambda each: each not in early)]
