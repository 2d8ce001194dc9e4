"""The record in which a machine keeps the plain part of its state, and how a call works on it.

Its scalars are read before the call and written after a success. Its arrays are rewritten where they are.
"""

from __future__ import annotations

from dataclasses import dataclass

import cgen

from rew.emit.api.naming import Api, Cell
from rew.emit.c.declarations import branch, declare, enclosed, statements, when
from rew.emit.c.names import c_type, string
from rew.emit.functions.entries import Entry
from rew.lang.flatten import labelled, untupled
from rew.lang.program import Machine
from rew.lang.records import record
from rew.lang.types import Array, Scalar


@dataclass(frozen=True, slots=True)
class Record:
    """`name` is that of its struct. On the systems that have hosts, it is laid out as `Machine.record` is."""

    machine: Machine
    name: str
    cells: tuple[tuple[Cell, str], ...]

    @property
    def has_arrays(self) -> bool:
        return any(isinstance(cell, Array) for cell, _ in self.cells)

    def definition(self) -> cgen.Generable:
        members = statements("bool partial", *(_member(cell, name) for cell, name in self.cells))
        return enclosed(f"typedef struct {self.name}", members, f" {self.name}")

    def arguments(self) -> list[str]:
        return [f"rew_state->{name}" for _, name in self.cells]

    def results(self) -> list[str]:
        return [f"&rew_next_{name}" for cell, name in self.cells if isinstance(cell, Scalar)]

    def opening(self, address: str, entry: Entry) -> list[cgen.Generable]:
        is_tick = entry.function.name == self.machine.name
        may_be_partial = is_tick and bool(entry.effects.writes or entry.function.target)
        refusal = f"return rew_refuse_partial({string(self.machine.name)})"
        nexts = (
            f"{declare(c_type(c), f'rew_next_{name}')} = 0" for c, name in self.cells if isinstance(c, Scalar)
        )
        return [
            cgen.Statement(f"{self.name} *rew_state = ({self.name} *){address}"),
            *[when("REW_UNLIKELY(rew_state->partial)", refusal)] * may_be_partial,
            *statements(
                *[f"{self.name} rew_before = *rew_state"] * (entry.backup and self.has_arrays), *nexts
            ),
        ]

    def closing(self, outcome: str, entry: Entry) -> list[cgen.Generable]:
        kept = [
            f"rew_state->{name} = rew_next_{name}" for cell, name in self.cells if isinstance(cell, Scalar)
        ]
        if entry.function.name != self.machine.name:
            kept, failed = [*kept, "rew_state->partial = false"], ["rew_state->partial = true"]
        elif entry.backup:
            failed = ["*rew_state = rew_before"] * self.has_arrays
        else:
            failed = ["rew_state->partial = cx->wrote"] * bool(entry.effects.writes)
        return [branch(f"REW_LIKELY({outcome} == REW_OK)", statements(*kept), statements(*failed) or None)]


def record_of(api: Api, machine: Machine) -> Record:
    scope, items = api.scope("partial"), untupled(machine.state(machine.step).type)
    parts = (
        part
        for name, item in zip(machine.names, items, strict=True)
        for part in labelled(item, name or "held")
    )
    cells = tuple((p.type, scope.fresh(p.label)) for p in parts if isinstance(p.type, Scalar | Array))
    return Record(machine, api.names.private(f"{machine.name}_record"), cells)


def _member(cell: Cell, name: str) -> str:
    layout = record(cell)
    wide = "REW_WIDE " * (layout.alignment == 8)
    if isinstance(cell, Scalar):
        return wide + declare(c_type(cell), name)
    if cell.fixed and isinstance(cell.element, Scalar):
        return wide + declare(c_type(cell.element), f"{name}[{cell.capacity}]")
    return f"{wide}uint{8 * layout.alignment}_t {name}[{layout.size // layout.alignment}]"
