"""Source text, and positions in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1] / "library"


@dataclass(frozen=True, slots=True)
class Source:
    """A decoded file whose lines all end in a line feed."""

    name: str
    text: str = field(repr=False)

    @property
    def is_bundled(self) -> bool:
        return Path(self.name).parent == LIBRARY

    @property
    def is_built_in(self) -> bool:
        """Whether it is the Python in which the DSL spells such functions as `str.split`."""
        return Path(self.name).is_relative_to(LIBRARY.parent / "dsl")

    def at(self, line: int, column: int) -> Span:
        start = _line_starts(self.text)[line - 1] + column - 1
        return Span(self, start, start)


@dataclass(frozen=True, slots=True)
class NamedSource(Source):
    """A file as one `use ... as` brings it in. The program has its names with the `prefix`."""

    prefix: str


@dataclass(frozen=True, slots=True)
class Span:
    """The characters `start` up to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def one_line(self) -> str:
        """Its text, with one space for each run of white space."""
        return " ".join(self.text.split())

    @property
    def excerpt(self) -> str:
        """As much of that as a message quotes."""
        return text if len(text := self.one_line) <= 40 else f"{text[:37]}..."

    @property
    def line(self) -> int:
        return bisect_right(_line_starts(self.source.text), self.start)

    @property
    def column(self) -> int:
        return self.start - _line_starts(self.source.text)[self.line - 1] + 1


@dataclass(frozen=True, slots=True)
class Site:
    """Where a fault can arise at run time."""

    file: str
    line: int
    column: int
    function: str


@lru_cache(maxsize=16)
def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in re.finditer("\n", text))]
