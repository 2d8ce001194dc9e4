"""Errors and warnings with their place in a source, and how a terminal shows them."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rew.lang.source import Span

_STYLES = {"error": "1;31", "warning": "1;35", "note": "1;36", "hint": "1;36", "place": "1", "caret": "1;32"}
_MARGIN = "    "
_MOST_BLAMED = 3
_CONTEXT = 100  # Characters shown on each side of the fault, when its line is a long one.


@dataclass(frozen=True, slots=True)
class Note:
    """Another place that has a part in a diagnostic."""

    message: str
    span: Span


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One that is `blamed` has the message of the first error behind it as its `cause`."""

    message: str
    span: Span
    hint: str | None = None
    notes: tuple[Note, ...] = ()
    severity: Literal["error", "warning", "note"] = "error"
    cause: str = ""

    def render(self, colour: bool = False) -> str:
        lines = _excerpt(self.severity, self.message, self.span, colour)
        if self.hint:
            lines.append(f"{_MARGIN}{_paint('hint:', 'hint', colour)} {_printable(self.hint)}")
        for note in self.notes:
            lines += _excerpt("note", note.message, note.span, colour)
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.render()


def in_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """The diagnostics by file and position, each once."""

    def shown(part: Diagnostic | Note) -> tuple[str, int, str]:
        return part.span.source.name, part.span.start, part.message

    distinct = {(shown(d), d.hint, *map(shown, d.notes)): d for d in diagnostics}
    return tuple(sorted(distinct.values(), key=lambda d: shown(d)[:2]))


def blamed(errors: Sequence[Diagnostic], context: str, span: Span) -> Diagnostic:
    """One error at the call or the `use` that has made other code wrong, which leads on to that code."""
    first, places = errors[0], list[Note]()
    for error in errors[:_MOST_BLAMED]:
        places += [Note(error.message, error.span)] * (error.span != span) + [*error.notes]
    cause = first.cause or first.message
    return Diagnostic(f"{context}: {cause}", span, first.hint, tuple(places), cause=cause)


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint that names the known spelling nearest to `name`, if one is near."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in known if candidate != name}
    nearest = get_close_matches(name.lower(), spellings, n=1, cutoff=0.65)
    return f"did you mean `{spellings[nearest[0]]}`?" if nearest else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def alternatives(choices: Iterable[str]) -> str:
    items = list(choices)
    return f"{', '.join(items[:-1])} or {items[-1]}" if len(items) > 1 else "".join(items)


def _excerpt(severity: str, message: str, span: Span, colour: bool) -> list[str]:
    text = span.source.text
    start = span.start - span.column + 1
    end = text.find("\n", span.start)
    end = len(text) if end < 0 else end
    first, last = max(start, span.start - _CONTEXT), min(end, span.start + _CONTEXT)
    before = ("..." if first > start else "") + _printable(text[first : span.start])
    shown = before + _printable(text[span.start : last]) + ("..." if last < end else "")
    indent = "".join("\t" if character == "\t" else " " * _width(character) for character in before)
    caret = "^".ljust(sum(map(_width, text[span.start : min(span.end, last)])), "~")
    place = _paint(f"{_printable(span.source.name)}:{span.line}:{span.column}:", "place", colour)
    heading = f"{place} {_paint(f'{severity}:', severity, colour)} {_printable(message)}"
    if not shown.strip():
        return [heading]
    return [heading, _MARGIN + shown, _MARGIN + indent + _paint(caret, "caret", colour)]


def _printable(text: str) -> str:
    """The text without the characters that a terminal would obey rather than show."""
    return "".join(c if c.isprintable() or c == "\t" else " " if c.isspace() else "\ufffd" for c in text)


def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text
