"""What `rewc run` and its two engines, compiled and interpreted, say to each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Site, Source, Span

PROGRAM = "host"  # The file of a cache entry.
RAW_BYTES = "surrogateescape"  # So that the reader can refuse one that is not UTF-8 at its place.


@dataclass(frozen=True, slots=True)
class Linkage:
    """The externs that are `defined`, in the order of their table, and an error for each of the others.

    `missing` has those errors for each function that may call such an extern.
    """

    defined: tuple[str, ...]
    undefined: Mapping[str, Diagnostic]
    missing: Mapping[str, tuple[Diagnostic, ...]]


@dataclass(frozen=True, slots=True)
class Term:
    """An argument as text. Its source may be only the part of a stream from `first_line` on."""

    parameter: int
    span: Span
    first_line: int = 1

    def at(self, offset: int | None = None) -> Span:
        """The place of one character, or of all the term, in the whole input."""
        skipped = self.first_line - 1
        source = Source(self.span.source.name, "\n" * skipped + self.span.source.text)
        start = skipped + self.span.start
        if offset is None:
            return Span(source, start, skipped + self.span.end)
        return Span(source, start + offset, start + offset + 1)


@dataclass(frozen=True, slots=True)
class TreeFile:
    parameter: int
    name: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Callback:
    parameter: int
    index: int


@dataclass(frozen=True, slots=True)
class Call:
    """Call with the arguments given so far, and print or save the result. The rewritten one is consumed."""

    streamed: Term | None = None


Step: TypeAlias = Term | TreeFile | Callback | Call


@dataclass(frozen=True, slots=True)
class Failure:
    step: Step
    fault: str
    detail: str
    offset: int | None = None  # in characters of a term
    site: Site | None = None
    tick: int = 0  # of a node


class Engine(Protocol):
    def perform(self, steps: Sequence[Step]) -> Failure | None:
        """Take the steps in order, up to the first that fails."""

    def cut(self, parameter: int, text: str) -> Sequence[int]:
        """The start and the end of each term of the parameter's type. An unfinished last one has no end.

        A term that is wrong, or that runs on as `1,2` does, ends where the text does. To read it says why.
        """
