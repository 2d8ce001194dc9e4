"""What the functions of one module share: the names of procedures, planes and kernels."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import cgen

from rew.deps.effects import Model
from rew.emit.c.lines import mark
from rew.emit.c.names import Names, c_type
from rew.emit.functions.sites import SiteTable
from rew.emit.layouts.arrays.statics import Statics
from rew.emit.layouts.bfs.kernels import kernels
from rew.emit.layouts.counted.records import Records
from rew.emit.tables.schema import Schema
from rew.lang.source import Span
from rew.lang.types import BOOL, U8, Scalar
from rew.paths.plan.ir import SweepCase, Version
from rew.paths.stores import Store
from rew.schedule.kernels import Kernel, StoreMove


@dataclass(slots=True)
class Unit:
    """Each thing is defined when it is first named. `helpers` go after the prototypes of the procedures."""

    names: Names
    model: Model
    procedures: Mapping[Version, str]
    kernels: Mapping[StoreMove, tuple[str, Kernel]]
    sites: SiteTable
    schema: Schema
    statics: Statics
    watched: Collection[Version]
    inlined: Collection[Version]
    heeding: Collection[Version]
    line_directives: bool
    rounds_floats: bool = False
    multiplies_floats: bool = False
    helpers: list[cgen.Generable] = field(default_factory=list)
    tasks: dict[tuple[Version, str], tuple[str, str]] = field(default_factory=dict)
    forks: dict[tuple[tuple[Version, ...], bool, tuple[str, ...]], str] = field(default_factory=dict)
    sweeps: dict[tuple[SweepCase, ...], tuple[str, str]] = field(default_factory=dict)
    _planes: dict[tuple[Store, int], str] = field(default_factory=dict)
    _heading: list[cgen.Generable] = field(default_factory=list)

    @property
    def records(self) -> Records:
        return self.statics.records

    def origin(self, span: Span | None) -> list[cgen.Generable]:
        """Says that the code which follows comes from there."""
        return [mark(span)] if span and self.line_directives else []

    def plane(self, store: Store, name: str, type_: Scalar, offset: int) -> str:
        """A macro that gives the plane of a tree."""
        if (store, offset) not in self._planes:
            macro = self._planes[store, offset] = self.names.private(name)
            element = c_type(U8 if type_ == BOOL else type_)
            self._heading.append(cgen.Define(f"{macro}(t)", f"REW_PLANE(t, {element}, {offset})"))
        return self._planes[store, offset]

    def heading(self) -> Iterator[cgen.Generable]:
        yield from self._heading
        yield from self.records.definitions
        yield from self.sites.definition()
        yield cgen.Line()
        yield from kernels(self.kernels.values(), self.names.store)
