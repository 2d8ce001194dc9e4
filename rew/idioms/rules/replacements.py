"""The second side of a rule, to the text that goes into a program.

A function of one expression is written out at each place. Any other is copied once, and called.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rew.idioms.c.nodes import Kind, Node
from rew.idioms.c.text import blanked, directives, identifiers
from rew.idioms.rules.rule import Headers, Hole, Replacement
from rew.idioms.rules.sides import Side, parameters


def replacement_of(side: Side, function: Node, name: str, known: dict[object, Headers]) -> Replacement:
    """`name` is for the function, if it has to be copied. Rules with one prelude share what is `known`."""
    unit, text = side.unit, side.unit.text
    start, end = unit.extent(function) or (0, 0)
    prelude = tuple(_pieces(text[:start] + b"\n" + text[end:]))
    if prelude not in known:
        known[prelude] = _headers(side)
    if call := _written_out(side, function):
        copy = ""
    else:
        holes = [Hole(index, is_argument=True) for index in range(len(parameters(function)))]
        call = (f"{name}(", *[piece for hole in holes for piece in (", ", hole)][1:], ")")
        at, own = unit.position(function), unit.spelling(function).encode()
        lead = re.sub(rb"\b(static|extern)\s+", b"", text[start:at])
        indent = text[text.rfind(b"\n", 0, start) + 1 : start]
        copied = indent * indent.isspace() + b"static " + lead + name.encode() + text[at + len(own) : end]
        copy = textwrap.dedent(copied.decode())
    needs = identifiers(" ".join(piece for piece in call if isinstance(piece, str)).encode())
    mentions = identifiers("\n".join([*prelude, copy]).encode()) | needs
    return Replacement(call, prelude, copy, frozenset(needs), frozenset(mentions), known[prelude])


def _pieces(text: bytes) -> Iterator[str]:
    """The leading includes one by one, so that rules can share them, and then the rest."""
    code, done = blanked(text), 0
    for directive in directives(code):
        if directive.name != "include" or code[done : directive.start].strip():
            break
        yield text[directive.start : directive.end].decode().rstrip()
        done = directive.end
    if code[done:].strip():
        yield textwrap.dedent(text[done:].decode()).strip()


def _headers(side: Side) -> Headers:
    unit, scanned = side.unit, [_scanned(path) for path in side.unit.included()]
    tested = frozenset[str]().union(*(tested for _, tested in scanned))
    sensitive = frozenset[str]().union(*(names for names, _ in scanned)) - tested
    return Headers(frozenset(macro.name for macro in unit.macros), frozenset(unit.system_names()), sensitive)


@cache
def _scanned(header: Path) -> tuple[set[str], set[str]]:
    """The names in a header, and those that its conditions test."""
    text = header.read_bytes()
    tests = " ".join(d.rest for d in directives(blanked(text)) if d.name in ("if", "ifdef", "ifndef", "elif"))
    return identifiers(text), identifiers(tests.encode())


def _written_out(side: Side, function: Node) -> tuple[str | Hole, ...]:
    """The body with holes, if it is one expression that means the same with arguments for its parameters."""
    unit = side.unit
    match function.children[-1].children:
        case [Node(Kind.RETURN, children=[expression])] if expression.kind == Kind.CALL:
            pass
        case [expression] if expression.kind in (Kind.CALL, Kind.COMPOUND_ASSIGNMENT, Kind.BINARY):
            pass
        case _:
            return ()
    own = [unit.declaration(node) for node in parameters(function)]
    if any(declaration.type.has_rows for declaration in own) or not (extent := unit.extent(expression)):
        return ()
    (done, end), pieces = extent, list[str | Hole]()
    if re.search(rb"#|//|\\\n", unit.text[done:end]):
        return ()
    for node in expression.walk():
        if node.kind >= Kind.ATTRIBUTED:
            return ()
        if node.kind != Kind.NAME or (declaration := unit.declaration(node)) not in own:
            continue
        user = node.parent
        if unit.is_in_macro(node) or not user or user.kind != Kind.UNEXPOSED_EXPRESSION:
            return ()  # It is not simply read.
        while user.kind == Kind.UNEXPOSED_EXPRESSION and user.parent:
            user = user.parent
        is_element = user.kind == Kind.UNARY and unit.operator(user) == "*"
        start, stop = unit.extent(user if is_element else node) or (0, 0)
        pieces += [
            unit.text[done:start].decode(),
            Hole(own.index(declaration), is_element, user.kind == Kind.CALL),
        ]
        done = stop
    pieces.append(unit.text[done:end].decode())
    return tuple(re.sub(r"\s*\n\s*", " ", piece) if isinstance(piece, str) else piece for piece in pieces)
