"""The few shapes of C declaration and statement that generated code is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap

import cgen

from rew.emit.c.names import comment

_WIDTH = 100


def as_text(nodes: Iterable[cgen.Generable]) -> str:
    return "".join(f"{line.rstrip()}\n" for node in nodes for line in node.generate())


def c_linkage(code: str) -> str:
    opening, closing = (cgen.IfDef("__cplusplus", [cgen.Line(text)], []) for text in ('extern "C" {', "}"))
    return f"{as_text([opening])}{code}\n{as_text([closing])}"


def declare(type_: str, name: str) -> str:
    return f"{type_}{name}" if type_.endswith("*") else f"{type_} {name}"


def pointer_to(type_: str, *, const: bool = False) -> str:
    if const:
        type_ = f"{type_}const" if type_.endswith("*") else f"const {type_}"
    return declare(type_, "*")


def braced(values: Iterable[object]) -> str:
    """An initialiser. Booleans are spelled as in C."""
    return "{" + ", ".join(str(v).lower() if isinstance(v, bool) else str(v) for v in values) + "}"


def when(condition: str, *body: str) -> cgen.Generable:
    return branch(condition, statements(*body))


def branch(
    condition: str, then: Sequence[cgen.Generable], otherwise: Sequence[cgen.Generable] | None = None
) -> cgen.Generable:
    """cgen leaves an `else` dangling unless each side is a block."""
    return cgen.If(
        cgen.Line(condition), cgen.Block(then), None if otherwise is None else cgen.Block(otherwise)
    )


def switch(
    subject: str,
    cases: Iterable[tuple[Sequence[str], list[cgen.Generable]]],
    braced: Callable[[list[cgen.Generable]], list[cgen.Generable]] = lambda code: [cgen.Block(code)],
) -> list[cgen.Generable]:
    """No case may fall through."""
    body: list[cgen.Generable] = []
    for heads, code in cases:
        if len(code) == 1 and isinstance(code[0], cgen.Statement):
            body += *map(cgen.Line, heads[:-1]), cgen.Line(f"{heads[-1]} {code[0]}")
        else:
            body += *map(cgen.Line, heads), *braced(code)
    return [cgen.Line(f"switch ({subject})"), *braced(body)]


def loop(start: str, condition: str, update: str, body: Sequence[cgen.Generable]) -> cgen.Generable:
    return cgen.For(cgen.Line(start), cgen.Line(condition), cgen.Line(update), cgen.Block(body))


def statements(*texts: str) -> list[cgen.Generable]:
    return [cgen.Statement(text) for text in texts]


def described(doc: str, *declarations: cgen.Generable) -> cgen.Generable:
    """Declarations set off from what comes before, below their comment if they have one."""
    lines = [line for paragraph in doc.split("\n") for line in wrap(paragraph, _WIDTH) or [""]]
    return cgen.Collection([cgen.Line(), *([comment("\n".join(lines))] if doc else []), *declarations])


def enclosed(opening: str, lines: Iterable[cgen.Generable], closing: str) -> cgen.Generable:
    """The members of a struct, an enum or an array, one to a line."""
    inner = [cgen.Line(f"  {text}") for line in lines for text in line.generate()]
    return cgen.Collection([cgen.Line(f"{opening} {{"), *inner, cgen.Line(f"}}{closing};")])


class Table:
    """A constant array that is filled row by row. ISO C has no empty array, so an empty one is NULL."""

    def __init__(self, element: str, name: str) -> None:
        self._element, self._name = element, name
        self._lines: list[str] = []
        self.length = 0

    def add(self, *rows: object) -> str:
        """Appends rows, on one line if they fit, and gives the address of the first."""
        address = f"{self._name} + {self.length}" if rows else "NULL"
        texts = [f"{row}," for row in rows]
        short = all(" " not in text for text in texts)
        self._lines += wrap(" ".join(texts), _WIDTH, break_long_words=False) if short else texts
        self.length += len(rows)
        return address

    @property
    def address(self) -> str:
        return self._name if self.length else "NULL"

    def definition(self) -> Iterator[cgen.Generable]:
        if self.length:
            element = f"{self._element}const" if self._element.endswith("*") else f"const {self._element}"
            yield enclosed(f"REW_UNUSED static {element} {self._name}[] =", map(cgen.Line, self._lines), "")


@dataclass(frozen=True, slots=True)
class Routine:
    """A C function. Where it goes, and with what linkage, is for the caller to say."""

    doc: str
    result: str
    name: str
    parameters: Sequence[str]
    body: Sequence[cgen.Generable]
    origin: Sequence[cgen.Generable] = ()  # the mark of its line in the spec

    def prototype(self, linkage: str) -> cgen.Generable:
        return described(self.doc, *self._heading(linkage, ";"))

    def definition(self, linkage: str, *, documented: bool = True) -> cgen.Generable:
        whole = *self.origin, *self._heading(linkage, ""), cgen.Block(self.body)
        return described(self.doc if documented else "", *whole)

    def _heading(self, linkage: str, end: str) -> list[cgen.Generable]:
        lines = [f"{linkage} {declare(self.result, self.name)}("]
        for index, parameter in enumerate(self.parameters or ["void"]):
            if index and len(lines[-1]) + len(parameter) > _WIDTH:
                lines[-1:] = [f"{lines[-1]},", f"    {parameter}"]
            else:
                lines[-1] += f", {parameter}" if index else parameter
        lines[-1] += f"){end}"
        return [cgen.Line(line) for line in lines]
