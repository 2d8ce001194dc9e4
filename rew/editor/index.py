"""What is known of each place in one text. It holds nothing of the checker's, so it can leave its process."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rew.lang.source import Source, Span


class Entry(NamedTuple):
    """The `summary` is in REW's own notation, and is empty if nothing is known."""

    start: int
    end: int
    summary: str = ""
    comment: str = ""
    definition: Span | None = None


@dataclass(frozen=True, slots=True)
class Index:
    """Entries nest as expressions do. It is not `complete` if the checker has not seen some definition."""

    source: Source
    entries: Sequence[Entry]
    complete: bool

    def at(self, edited: Source, offset: int) -> Entry | None:
        """The innermost entry around a character of this text, or of an edited one. Of that, only what stands
        before all its changes or after them is known."""
        if edited == self.source:
            return self._around(offset)
        old, new = self.source.text, edited.text
        before, growth = _in_common(old, new), len(new) - len(old)
        after = len(old) - _in_common(old[before:][::-1], new[before:][::-1])

        def moved(start: int, end: int) -> tuple[int, int] | None:
            return (
                (start, end) if end <= before else (start + growth, end + growth) if start >= after else None
            )

        if before <= offset < after + growth:
            return None
        entry = self._around(offset if offset < before else offset - growth)
        if not entry or not (place := moved(entry.start, entry.end)):
            return None
        if (definition := entry.definition) and definition.source == self.source:
            target = moved(definition.start, definition.end)
            definition = target and Span(edited, *target)
        return Entry(*place, entry.summary, entry.comment, definition)

    def _around(self, offset: int) -> Entry | None:
        if not self.source.text[offset : offset + 1].strip():
            return None
        around = (entry for entry in self.entries if entry.start <= offset < entry.end)
        found = min(around, key=lambda entry: entry.end - entry.start, default=None)
        return found if found and (found.summary or found.definition) else None


def _in_common(old: str, new: str) -> int:
    """How many characters two texts both begin with."""
    return bisect_left(range(len(old)), True, key=lambda last: not new.startswith(old[: last + 1]))
