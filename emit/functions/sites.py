"""The table of the places in a spec where its compiled code can fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import cgen

from rew.emit.c.declarations import Table, braced, described
from rew.emit.c.names import string
from rew.lang.program import Program
from rew.lang.sites import Sites
from rew.lang.source import Source, Span

_MESSAGE_BYTES = 319  # what a `rew_fault` holds


class SiteTable:
    def __init__(self, program: Program, symbol: str, file_name: Callable[[Source], str]) -> None:
        self._sites, self._file_name = Sites(program), file_name
        self._table = Table("rew_site", symbol)
        self._addresses: dict[tuple[Span, str | None], str] = {}

    def address(self, span: Span, message: str | None = None) -> str:
        """Without a message, the site keeps that of the runtime."""
        if (span, message) not in self._addresses:
            site, file = self._sites.at(span), self._file_name(span.source)
            said = "NULL" if message is None else string(_shortened(message))
            row = string(file), string(site.function), site.line, site.column, said
            self._addresses[span, message] = self._table.add(braced(row))
        return self._addresses[span, message]

    def definition(self) -> Iterator[cgen.Generable]:
        if self._addresses:
            yield described("Where a fault can arise.", *self._table.definition())


def _shortened(message: str) -> str:
    data = message.replace("\0", " ").encode(errors="replace")
    cut = data if len(data) <= _MESSAGE_BYTES else data[: _MESSAGE_BYTES - 3] + b"..."
    return cut.decode(errors="ignore")
