"""The exceptions that REW raises: one for a faulty spec, and one for each run-time fault."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import ClassVar

from rew.lang.diagnostics import Diagnostic, in_order
from rew.lang.source import Site

_MOST_SHOWN = 100

GENERIC_HINT = "call it from a definition that has the types and the functions that you want"


class Error(Exception):
    """The base of every exception that REW raises."""


class SpecError(Error):
    """A spec that cannot be compiled, with all that was found wrong in it."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = in_order(diagnostics)
        super().__init__(self.diagnostics)

    def render(self, colour: bool = False) -> str:
        shown = self.diagnostics
        if len(shown) > _MOST_SHOWN:
            shown = tuple(sorted(shown, key=lambda d: d.severity != "error"))[:_MOST_SHOWN]
        lines = [diagnostic.render(colour) for diagnostic in shown]
        if left_out := len(self.diagnostics) - len(shown):
            lines.append(f"... and {left_out:,} more")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.render()


class Fault(Error):
    """A fault at run time. Its argument, if it has one, says more than `_meaning` does."""

    name: ClassVar[str]
    _meaning: ClassVar[str]
    index: int | None = None  # The element of a batch that it happened at.
    tick: int | None = None  # That of a node, counted from 0.
    all: tuple[Fault, ...] = ()  # Of the first fault of a batch that runs every tree: each of them.
    _site: Site | None = None

    def _at(self, index: int) -> Fault:
        self.index = index
        return self

    def _arose(self, site: Site) -> Fault:
        self._site = site
        return self

    @property
    def message(self) -> str:
        return str(self.args[0]) if self.args else self._meaning

    @property
    def file(self) -> str | None:
        """Where it arose. This, `line` and `function` are None if that was not in a definition."""
        return self._site.file if self._site else None

    @property
    def line(self) -> int | None:
        return self._site.line if self._site else None

    @property
    def function(self) -> str | None:
        return self._site.function if self._site else None

    def __str__(self) -> str:
        element = "" if self.index is None else f" (at index {self.index})"
        element = element if self.tick is None else f" (at tick {self.tick})"
        place = f", in `{self.function}` at {self.file}:{self.line}" if self._site else ""
        return f"{self.name}: {self.message}{element}{place}"


class NoMatch(Fault):
    name = "no-match"
    _meaning = "no clause matches"


class TooDeep(Fault):
    name = "too-deep"
    _meaning = "the term or the recursion is too deep"


class NoMemory(Fault):
    name = "no-memory"
    _meaning = "out of memory"


class DivideByZero(Fault):
    name = "divide-by-zero"
    _meaning = "an integer was divided by zero"


class OutOfBounds(Fault):
    name = "out-of-bounds"
    _meaning = "an index lies outside its array"


class StepLimit(Fault):
    name = "step-limit"
    _meaning = "no normal form was reached within the step limit"


class BadInput(Fault):
    name = "bad-input"
    _meaning = "the input was refused"


class Deadlock(Fault):
    name = "deadlock"
    _meaning = "some tasks of a network can never run"


FAULTS: Mapping[str, type[Fault]] = {fault.name: fault for fault in Fault.__subclasses__()}
