"""The bytes of a C file: its directives, and where text may go in around a run of statements."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rew.idioms.c.nodes import LOOPS, Kind, Node
from rew.idioms.c.tree import Unit
from rew.idioms.terms import Refusal
from rew.lang.source import Source, Span

NEWLINE = re.compile(rb"\r\n?|\n")
_INERT = re.compile(
    rb"""\A\xef\xbb\xbf|\\[ \t]*(?:\r\n?|\n)|/\*.*?\*/|//(?:\\[ \t]*(?:\r\n?|\n)|[^\r\n])*"""
    rb"""|"(?:\\\r\n|\\.|[^"\\\r\n])*"|'(?:\\\r\n|\\.|[^'\\\r\n])*'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rb"(?:^|(?<=[\r\n]))[ \t\f\v]*(#[ \t]*(\w*)([^\r\n]*))")
_IDENTIFIER = re.compile(rb"\b[A-Za-z_]\w*")
_SEMICOLON = re.compile(rb"\s*;")

# Pragmas that only say how to run the loop after them, and those that belong to no statement.
_HINT = re.compile(
    r"(omp (parallel for|simd)|GCC (ivdep|unroll|novector)|clang loop|(no)?unroll|ivdep|(no)?vector|simd)\b"
)
_UNBOUND = re.compile(r"(scop|endscop|region|endregion|message|(GCC|clang) diagnostic|omp barrier)\b")
# Those that ask nothing of the loops inside their statement.
_SHALLOW = re.compile(
    r"(?!.*\b(collapse|ordered|simd)\b)"
    r"(omp (parallel|for|single|master|critical|sections?|task)|(GCC )?unroll)\b"
)
_COLLAPSE = re.compile(r"\bcollapse ?\( ?(\d+) ?\)")


def blanked(text: bytes) -> bytes:
    """With spaces for comments, spliced line ends and the insides of literals."""

    def blank(found: re.Match[bytes]) -> bytes:
        quote = found[0][:1] if found[0][:1] in b"\"'" else b""
        return quote + b" " * (len(found[0]) - 2 * len(quote)) + quote

    return _INERT.sub(blank, text)


def identifiers(text: bytes) -> set[str]:
    return {word.decode() for word in set(_IDENTIFIER.findall(blanked(text)))}


def span_in(name: str, text: bytes, offset: int) -> Span:
    """For a message about this byte."""

    def decoded(data: bytes) -> str:
        return NEWLINE.sub(b"\n", data).decode("utf-8-sig", "replace")

    start = len(decoded(text[:offset]))
    return Span(Source(name, decoded(text) + "\n"), start, start)


@dataclass(frozen=True, slots=True)
class Directive:
    start: int
    end: int
    name: str
    rest: str

    @property
    def is_bound(self) -> bool:
        """Whether it is a pragma that may belong to the next statement."""
        return self.name == "pragma" and not _UNBOUND.match(self.rest)

    @property
    def nesting(self) -> int:
        """1 if it opens a conditional, and -1 if it closes one."""
        return self.name.startswith("if") - (self.name == "endif")

    def __str__(self) -> str:
        return f"#{self.name} {self.rest}".rstrip()


def directives(code: bytes) -> list[Directive]:
    """Those of blanked text."""
    return [
        Directive(*found.span(1), found[2].decode(), " ".join(found[3].decode(errors="replace").split()))
        for found in _DIRECTIVE.finditer(code)
    ]


def _with_conditionals(leading: Sequence[Directive]) -> Sequence[Directive]:
    """Those that belong to the statement after them: from its first pragma on, or the `#if` around that."""
    first = next((n for n, directive in enumerate(leading) if directive.is_bound), len(leading))
    while first and min(accumulate(directive.nesting for directive in leading[first:]), default=0) < 0:
        first -= 1
    return leading[first:]


@dataclass(frozen=True, slots=True)
class Sharing:
    """The variables that a run's OpenMP pragmas add up, and those of which each thread has its own."""

    summed: frozenset[str]
    private: frozenset[str]


def _sharing(pragmas: Sequence[Directive]) -> Sharing | None:
    if not (clauses := " ".join(d.rest for d in pragmas if d.rest.startswith("omp"))):
        return None

    def listed(opening: str) -> frozenset[str]:
        return frozenset(identifiers(" ".join(re.findall(opening + "([^)]*)", clauses)).encode()))

    return Sharing(listed(r"reduction ?\( ?[-+] ?:"), listed(r"private ?\("))


@dataclass(frozen=True, slots=True)
class Placement:
    """The bytes of a run, with any pragmas of its own."""

    start: int
    end: int
    sharing: Sharing | None
    stands_alone: bool  # It is the whole body of an `if` or a loop, without braces.


class Text:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        code = bytearray(blanked(unit.text))
        self.directives = directives(bytes(code))
        for directive in self.directives:
            code[directive.start : directive.end] = b" " * (directive.end - directive.start)
        self.code = bytes(code)  # without the directives too
        self._starts = [directive.start for directive in self.directives]
        self._marks = [0, *(found.end() for found in re.finditer(rb"[;{}:]", self.code))]
        self._lines = [0, *(found.end() for found in NEWLINE.finditer(unit.text))]
        first = NEWLINE.search(unit.text)
        self.newline = first[0].decode() if first else "\n"

    def line(self, offset: int) -> int:
        return bisect_right(self._lines, offset)

    def before(self, offset: int) -> bytes:
        """What its line has before it."""
        return self.unit.text[self._lines[self.line(offset) - 1] : offset]

    def between(self, start: int, end: int) -> list[Directive]:
        return self.directives[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def start(self, node: Node) -> int | None:
        extent = self.unit.extent(
            node.children[-1] if node.kind == Kind.ATTRIBUTED and node.children else node
        )
        return extent[0] if extent else None

    def _leading(self, node: Node) -> tuple[list[Directive], str]:
        """The directives just before a statement, and any macro there, which may hide a pragma."""
        if (start := self.start(node)) is None or not (above := node.parent):
            return [], ""
        floor = self._marks[bisect_right(self._marks, start) - 1]
        if above.kind in (*LOOPS, Kind.IF, Kind.SWITCH):
            floor = max(floor, self._header_end(above, start))
        elif self.code[floor:start].strip():
            floor = max([floor, *(extent[1] for n in node.earlier()[-1:] if (extent := self.unit.extent(n)))])
        return self.between(floor, start), " ".join(self.code[floor:start].decode(errors="replace").split())

    def _header_end(self, statement: Node, start: int) -> int:
        opening = self.start(statement) or 0
        if last := re.match(rb".*\b(else|do)\b", self.code[opening:start], re.DOTALL):
            return opening + last.end()
        depth = 0
        for mark in re.finditer(rb"[()]", self.code[opening:start]):
            if not (depth := depth + (1 if mark[0] == b"(" else -1)):
                return opening + mark.end()
        return start

    def barrier(self, node: Node) -> str | None:
        """A pragma before a statement, or what may be one, that keeps everything inside it as it is."""
        found, hidden = self._leading(node)
        deep = (d for d in found if d.is_bound and not _SHALLOW.match(_COLLAPSE.sub("", d.rest)))
        return hidden or next(map(str, deep), None)

    def collapsed(self, node: Node) -> int:
        """How many loops a pragma before a statement makes one of."""
        return max((int(n) for d in self._leading(node)[0] for n in _COLLAPSE.findall(d.rest)), default=1)

    def placement(self, run: Sequence[Node]) -> Placement:
        above = run[0].parent
        start, last, outer = self.start(run[0]), self.unit.extent(run[-1]), above and self.unit.extent(above)
        if start is None or not last or not outer or not above:
            raise Refusal("it stands in another file")
        previous = [extent[1] for node in run[0].earlier()[-1:] if (extent := self.unit.extent(node))]
        following = [at for node in run[-1].later()[:1] if (at := self.start(node)) is not None]
        end = last[1]
        semicolon = None if self.code[end - 1] in b";}" else _SEMICOLON.match(self.code, end)
        if semicolon and all(semicolon.end() <= offset for offset in following):
            end = semicolon.end()
        if (
            outer[0] >= start
            or any(offset > start for offset in previous)
            or any(offset < end for offset in following)
            or self._ends_more(above, end)
        ):
            raise Refusal("it shares a macro with other code")
        found, hidden = self._leading(run[0])
        if hidden:
            raise Refusal(f"`{hidden}` stands before it")
        start = next((directive.start for directive in _with_conditionals(found)), start)
        self._require_only_hints(inside := self.between(start, end))
        return Placement(start, end, _sharing(inside), above.kind != Kind.BLOCK)

    def _require_only_hints(self, inside: Sequence[Directive]) -> None:
        """A conditional may stand around them, as `#ifdef _OPENMP` does, but not around code."""
        opened = list[Directive]()
        for directive in inside:
            if directive.nesting > 0:
                opened.append(directive)
            elif opened and directive.name.startswith(("el", "endif")):
                if self.code[opened[-1].end : directive.start].strip():
                    break
                del opened[len(opened) + directive.nesting :]
            elif directive.name != "pragma" or not _HINT.match(directive.rest):
                raise Refusal(f"it is bound up with `{directive}`")
        if opened:
            raise Refusal(f"it is bound up with `{opened[-1]}`")

    def _ends_more(self, above: Node, end: int) -> bool:
        """Whether the text up to `end` also holds some of what follows in an enclosing statement."""
        while (extent := self.unit.extent(above)) and extent[1] <= end:
            following = (self.start(node) or 0 for node in above.later()[:1])
            if (
                above.kind in (Kind.BLOCK, Kind.DO)
                or any(offset < end for offset in following)
                or not above.parent
            ):
                return True
            above = above.parent
        return False

    def header(self, loop: Node) -> tuple[Node | None, Node | None, Node | None] | None:
        """The three parts of a `for`. libclang leaves out the empty ones, so the text has to tell."""
        parts = loop.children[:-1]
        if len(parts) == 3:
            return parts[0], parts[1], parts[2]
        start, body = self.start(loop), self.start(loop.children[-1])
        written = re.fullmatch(rb"for\s*\(([^;]*);([^;]*);([^;]*)\)\s*", self.code[start:body])
        if not written or sum(bool(part.strip()) for part in written.groups()) != len(parts):
            return None
        given = iter(parts)
        first, test, step = (next(given) if part.strip() else None for part in written.groups())
        return first, test, step
