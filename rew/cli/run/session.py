"""What `rewc run` and its two engines, compiled and interpreted, say to each other.

The interface is cached beside the compiled program, so that a call can be checked without the compiler.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Source, Span
from rew.lang.types import Arrow

PROGRAM, INTERFACE = "host", "interface.pickle"  # The files of a cache entry.


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str
    is_tree: bool
    rewritten: bool
    arrow: Arrow | None


@dataclass(frozen=True, slots=True)
class Signature:
    """`missing` has an error for each extern that the function may call and that nothing defines."""

    name: str
    parameters: tuple[Parameter, ...]
    result: str
    returns_tree: bool
    span: Span
    missing: tuple[Diagnostic, ...]

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(f'{p.name} : {p.type}' for p in self.parameters)}) : {self.result}"


@dataclass(frozen=True, slots=True)
class Outside:
    """An extern: its place in the table of those that are defined, or else the error that says it is not."""

    type: Arrow
    index: int | Diagnostic


@dataclass(frozen=True, slots=True)
class Interface:
    functions: Mapping[str, Signature]
    externs: Mapping[str, Outside]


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
    """Call with the arguments given so far, and print or save the result. The rewritten one is used up."""

    streamed: Term | None = None


Step: TypeAlias = Term | TreeFile | Callback | Call


@dataclass(frozen=True, slots=True)
class Failure:
    step: Step
    fault: str
    detail: str
    offset: int | None = None  # in characters of a term


class Engine(Protocol):
    def perform(self, steps: Sequence[Step]) -> Failure | None:
        """Take the steps in order, up to the first that fails."""
