"""REW's positions, diagnostics and entries, as the language server protocol has them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from rew.editor.index import Entry
from rew.editor.jobs import resolved
from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Source, Span

_MOST_DIAGNOSTICS = 1_000
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


@dataclass(frozen=True, slots=True)
class Translator:
    """The `codec` counts columns as the client does. `uris` has the client's own URI for each open text,
    by its resolved path or its name."""

    codec: PositionCodec
    uris: Mapping[Path | str, str]

    def offset(self, source: Source, position: types.Position) -> int:
        lines = _lines(source.text)
        if position.line >= len(lines):
            return len(source.text)
        units, column = position.character, 0
        for character in lines[position.line]:
            if (units := units - self.codec.client_num_units(character)) < 0:
                break
            column += 1
        return source.at(position.line + 1, column + 1).start

    def range(self, span: Span) -> types.Range:
        return types.Range(self._position(span.source, span.start), self._position(span.source, span.end))

    def location(self, span: Span) -> types.Location:
        name = span.source.name
        uri = self.uris.get(name) or self.uris.get(resolved(Path(name))) or Path(name).absolute().as_uri()
        return types.Location(uri, self.range(span))

    def diagnostics(self, found: Iterable[Diagnostic]) -> list[types.Diagnostic]:
        return [
            types.Diagnostic(
                self.range(each.span),
                f"{each.message}\nhint: {each.hint}" if each.hint else each.message,
                severity=_SEVERITIES[each.severity],
                source="rewc",
                related_information=[
                    types.DiagnosticRelatedInformation(self.location(note.span), note.message)
                    for note in each.notes
                ],
            )
            for each in sorted(found, key=lambda each: _SEVERITIES[each.severity])[:_MOST_DIAGNOSTICS]
        ]

    def hover(self, source: Source, entry: Entry) -> types.Hover:
        fence = "`" * max(3, entry.summary.count("`") + 1)  # A comment within a type may hold any.
        text = f"{fence}rew\n{entry.summary}\n{fence}\n\n{entry.comment}".rstrip()
        place = self.range(Span(source, entry.start, entry.end))
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), place)

    def _position(self, source: Source, offset: int) -> types.Position:
        point = Span(source, offset, offset)
        before = source.text[offset - point.column + 1 : offset]
        return types.Position(
            point.line - 1, len(before) if before.isascii() else self.codec.client_num_units(before)
        )


@lru_cache(maxsize=4)
def _lines(text: str) -> list[str]:
    return text.split("\n")
