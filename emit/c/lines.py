"""`#line` directives, by which debuggers and profilers show the spec in place of its C.

A directive numbers the lines after it one by one, but all the C of a clause comes from one line of the spec.
So the functions are written with a mark where each definition or clause begins, and the finished file then
gets a directive before every line that a mark covers.
"""

from __future__ import annotations

import re

import cgen

from rew.emit.c.amalgamation import bare
from rew.emit.c.names import string
from rew.lang.source import Span

_MARK = re.compile(r"\s*#line ")


def mark(span: Span) -> cgen.Generable:
    """It covers the rest of the braces that it stands in or else the function below it."""
    return cgen.Line(_directive(span.line, span.source.name))


def numbered(text: str, name: str) -> str:
    """The file `name`, whose lines that no mark covers are its own."""
    lines: list[str] = []
    marks: list[str | None] = [None]  # for each depth of braces
    elsewhere = False
    for line, code in zip(text.split("\n"), bare(text).split("\n"), strict=True):
        if _MARK.match(code):
            marks[-1] = line.strip()
            continue
        if code.strip() and (marks[-1] or elsewhere):
            lines.append(marks[-1] or _directive(len(lines) + 2, name))
            elsewhere = bool(marks[-1])
        lines.append(line)
        for brace in re.findall("[{}]", code):
            marks = [*marks, marks[-1]] if brace == "{" else marks[:-1]
        if code.startswith("}") or not marks:  # A function ends.
            marks = [None]
    return "\n".join(lines)


def _directive(line: int, file: str) -> str:
    return f"#line {line} {string(file)}"
