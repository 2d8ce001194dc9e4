"""Which definition a position lies in, so that inlined code needs to carry only its span."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict

from rew.lang.program import Program
from rew.lang.source import Site, Source, Span


class Sites:
    def __init__(self, program: Program) -> None:
        self._names: defaultdict[Source, list[Span]] = defaultdict(list)
        for name in sorted((f.span for f in program.definitions.values()), key=lambda span: span.start):
            self._names[name.source].append(name)

    def at(self, span: Span) -> Site:
        """Definitions do not nest, so it is the last one whose name comes before the span's end."""
        names = self._names[span.source]
        name = names[bisect_left(names, span.end, key=lambda each: each.start) - 1]
        return Site(span.source.name, span.line, span.column, name.text)
