"""The private functions between a caller and a compiled definition: its checked call, and its range."""

from __future__ import annotations

from dataclasses import dataclass

import cgen

from rew.emit.api.checked import checked_call, is_direct
from rew.emit.api.naming import Api
from rew.emit.api.prototypes import Prototype
from rew.emit.api.ranges import Columns, join, range_of
from rew.emit.c.declarations import Table, braced
from rew.emit.functions.entries import Entry


@dataclass(frozen=True, slots=True)
class EntryPoints:
    checked: str
    charges: bool  # it may take memory, so its caller must open an account
    batch: str  # the initialiser of its `rew_batch`
    for_calls: cgen.Generable
    for_batches: tuple[cgen.Generable, ...]


def entry_points(api: Api, entry: Entry, prototype: Prototype, reentrant: bool) -> EntryPoints:
    """A module is `reentrant` if any of its definitions has outside effects, which may call it again."""
    uses = [
        (t.name, "REW_WRITER" if t.written else "REW_READER")
        for t in (*prototype.given, *prototype.built)
        if reentrant
    ]
    checked = checked_call(api, entry, prototype, uses)
    columns = Columns(prototype)
    loop = range_of(api, entry, prototype, checked.name, columns, bool(uses))
    joining = join(api, prototype, columns)
    others = Table("uint32_t", api.names.private(f"{entry.function.name}_others"))
    others.add(*(columns.number[tree.name] for tree in prototype.given if tree is not prototype.subject))
    written = sum(tree.written for tree in prototype.given)
    subject = columns.number[prototype.subject.name] if prototype.subject else "REW_NONE"
    effects = bool(written or prototype.state), bool(prototype.built), entry.effects.external
    beside = others.length, others.address, written > 1
    batch = braced(
        (loop.name, len(columns.number), subject, *effects, *beside, joining.name if joining else "NULL")
    )
    unshares = any(tree.written and api.stores[tree.type].counted for tree in prototype.given)
    charges = (
        entry.effects.may_exhaust or unshares or bool(prototype.arrays) or not is_direct(entry, prototype)
    )
    for_batches = *(r.definition("REW_OUTLINE") for r in (loop, joining) if r), *others.definition()
    return EntryPoints(checked.name, charges, batch, checked.definition("REW_HOT"), for_batches)
