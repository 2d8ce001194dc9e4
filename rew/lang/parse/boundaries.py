"""Where each definition of a file begins, and the comment above it.

Definitions have no terminator, and `n : int = m` before `f (x : int) ...` needs more lookahead
than an LALR parser has. But no expression holds a colon, so the heads of definitions show in the
tokens alone. Parsing each definition apart also keeps a syntax error from hiding the next one.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rew.lang.parse.lexer import Token, tokens

RESERVED = frozenset(("if", "then", "else", "let", "in", "match", "fail", "true", "false", "_"))
FOLLOW_OPERANDS = frozenset(("if", "then", "else", "in", "as", "for", "with", "when", "fby", "every"))


@dataclass(frozen=True, slots=True)
class Passage:
    """The tokens of one definition. `head` is the index of the first one after its attributes."""

    tokens: Sequence[Token]
    head: int
    doc: str


def passages(text: str) -> Iterator[Passage]:
    code: list[Token] = []
    comments: dict[int, list[Token]] = {}
    for token in tokens(text):
        if token.kind == "comment":
            comments.setdefault(len(code), []).append(token)
        else:
            code.append(token)
    boundaries = _Boundaries(text, code)
    start = 0
    while start < len(code):
        head = boundaries.after_attributes(start)
        end = min(boundaries.after_body(head), len(code))
        while end < len(code) and not boundaries.begins_definition(end):
            end += 1
        docs = (_doc(text, comments.get(i, ()), code[i]) for i in (start, head) if i < len(code))
        yield Passage(code[start:end], head - start, next(filter(None, docs), ""))
        start = end


class _Boundaries:
    def __init__(self, text: str, code: Sequence[Token]) -> None:
        self._text = text
        self._code = code
        self._closers: dict[int, int] = {}
        self._in_braces: list[bool] = []
        parentheses, braces = list[int](), list[int]()
        for index, token in enumerate(code):
            opened = parentheses if token.text in ("(", ")") else braces
            if token.text in ("(", "{"):
                opened.append(index)
            elif token.text in (")", "}") and opened:
                self._closers[opened.pop()] = index
            self._in_braces.append(bool(braces))

    def after_attributes(self, index: int) -> int:
        while self._at(index) == "@" and self._is_word(index + 1):
            index += 5 if self._at(index + 2) == "(" and self._at(index + 4) == ")" else 2
        return index

    def after_body(self, head: int) -> int:
        """No definition begins before this. The body of a node or a network has colons of its own."""
        if not self._has_body(head):
            return head + 1
        for index in range(head + 2, len(self._code)):
            if self._at(index) == "{" and index in self._closers:
                return self._closers[index] + 1
            if self._begins_line(index) and self._at(index) != "returns" and self.begins_definition(index):
                return index
        return len(self._code)

    def begins_definition(self, index: int) -> bool:
        if not self._is_word(index):
            return self._at(index) == "@"
        word, before, after = self._at(index), self._at(index - 1), self._at(index + 1)
        if before in ("@", "."):
            return False
        if self._has_body(index):
            return True
        if word in ("type", "use", "extern") and self._is_word(index + 1):
            if after in RESERVED or after in ("as", "when"):
                return self._begins_line(index)
            if after in ("for", "with") and self._expects_operand(index - 1):
                return False
            return word == "extern" or not self._is_head(index + 1)
        if before == "extern" or (before == "pure" and self._at(index - 2) == "extern"):
            return False
        if after == "=":  # A constant without its type is an error, but one of its own.
            return self._begins_line(index) and before not in ("let", "type", "with", "(", ",", "as")
        if word == "of" and self._code[index - 1].kind == "constructor":
            return self._begins_line(index) and self._is_head(index)
        if after == ":" and (before in ("(", ",", "let") or (before == "with" and self._in_braces[index])):
            return False
        return self._is_head(index)

    def _has_body(self, index: int) -> bool:
        """Whether a node or a network begins here. Either word may also end the definition before a
        function."""
        if self._at(index) not in ("node", "network") or not self._is_word(index + 1):
            return False
        rest = self._after_variables(index + 2)
        if self._at(rest) != "(" or self._at(index + 1) in FOLLOW_OPERANDS:
            return False
        after = self._at(self._closers.get(rest, rest) + 1)
        return after == "returns" or (after != ":" and (not index or self._begins_line(index)))

    def _is_head(self, index: int) -> bool:
        """Whether the tokens from here on read `name :`, `name (...) :` or `name (name :`, with or without
        type variables."""
        rest = self._after_variables(index + 1)
        if self._at(rest) != "(":
            return self._at(rest) == ":"
        if self._code[index].kind == "word" and self._at(rest + 2) == ":":
            return True
        closer = self._closers.get(rest)
        if closer is None:
            return False
        after = self._at(closer + 1)
        return after == ":" or (after == "=" and self._begins_line(index) and self._is_function(index))

    def _after_variables(self, index: int) -> int:
        end = index + 1
        while self._at(index) == "<" and (self._is_word(end) or self._at(end) == ","):
            end += 1
        return end + 1 if self._at(index) == "<" and self._at(end) == ">" else index

    def _is_function(self, index: int) -> bool:
        return self._code[index].kind == "word" and self._at(index) not in RESERVED | {"with"}

    def _expects_operand(self, index: int) -> bool:
        if self._code[index].kind == "symbol":
            return self._at(index) not in (")", "]", "}", ">")
        return self._at(index) in ("in", "else")

    def _at(self, index: int) -> str:
        return self._code[index].text if 0 <= index < len(self._code) else ""

    def _is_word(self, index: int) -> bool:
        return index < len(self._code) and self._code[index].kind in ("word", "constructor")

    def _begins_line(self, index: int) -> bool:
        return self._text[self._code[index].start - 1] == "\n"


def _doc(text: str, comments: Sequence[Token], following: Token) -> str:
    """The comments that stand on lines of their own just above a token."""
    lines: list[str] = []
    for comment in reversed(comments):
        start = comment.start
        while start and text[start - 1] != "\n" and text[start - 1].isspace():
            start -= 1
        if (start and text[start - 1] != "\n") or text.count("\n", comment.end, following.start) > 1:
            break
        if comment.text.startswith("//"):
            lines.append(comment.text.lstrip("/").removeprefix(" ").rstrip())
        else:
            lines.append(inspect.cleandoc(comment.text[2:-2].strip("*")).strip())
        following = comment
    return "\n".join(reversed(lines)).strip()
