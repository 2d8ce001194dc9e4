"""The tokens of a term as text, and errors that say where and what was expected, in the C reader's words."""

from __future__ import annotations

import re

from rew.lang.errors import BadInput
from rew.lang.parse.lexer import comment_end

NAME = re.compile(r"[A-Za-z_][\w']*", re.ASCII)

_BLANKS = re.compile(
    r"(?:[ \t-\r\x85\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff\udca0]++|//[^\n\r]*+)*+"
)
_TOKEN = re.compile(r"(?!0[xX])(?=\.?\d)(?:[eE][-+]|[\w'.])*|[\w']*", re.ASCII)
_SPLIT_NUMBER = re.compile(r"(?<=[0-9]),[0-9]|(?<=[0-9],)[0-9]")
_SPACED_NUMBER = re.compile(r"(?<=[0-9] )0[0-9]")
_LINE_END = re.compile(r"\r\n?|\n")
_LONGEST_QUOTE = 40


class Scanner:
    """`at` is where the next token starts, or the blanks before it. After an error, it is its place."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self) -> str:
        """Move to the next token, and give its first character. An endless comment gives none."""
        while True:
            self.match(_BLANKS)
            if not self.sees("(*"):
                return self.text[self.at : self.at + 1].strip("\0")
            if (end := comment_end(self.text, self.at)) is None:
                return ""
            self.at = end

    def is_done(self) -> bool:
        return not self.peek() and self.at == len(self.text)

    def sees(self, spelling: str) -> bool:
        return self.text.startswith(spelling, self.at)

    def match(self, pattern: re.Pattern[str]) -> str:
        """Take what matches right here, if anything does."""
        found = pattern.match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def token(self) -> str:
        """The name or the number that starts here, well formed or not."""
        found = _TOKEN.match(self.text, self.at)
        return found[0] if found else ""

    def take(self, symbol: str) -> bool:
        found = self.peek() == symbol
        self.at += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            raise self.expected(f"`{symbol}`")

    def opens(self) -> int:
        count = 0
        while self.take("("):
            count += 1
        return count

    def closes(self, count: int) -> None:
        """Each may follow a trailing comma."""
        for _ in range(count):
            self.take(",")
            self.expect(")")

    def expected(self, what: str, name: str | None = None) -> BadInput:
        self.peek()
        named = f" `{name[:120]}`" if name else ""
        return self.refusal(f"expected {what}{named}, found {self._found()}{self._likely_cause()}")

    def refusal(self, message: str) -> BadInput:
        lines = _LINE_END.split(self.text[: self.at])
        return BadInput(f"{len(lines)}:{len(lines[-1]) + 1}: {message}")

    def _found(self) -> str:
        if self.at == len(self.text):
            return "the end of the input"
        if self.sees("(*"):
            return "a comment that is never closed with `*)`"
        first = self.text[self.at]
        if self.at < 2 and (first == "\0" or (self.sees(f"{first}\0") and len(self.text) > 3)):
            return "what looks like UTF-16; save the text as UTF-8"
        if " " < first < "\x7f":
            return f"`{quoted(self.token() or first)}`"
        if "\udc80" <= first <= "\udcff":
            return f"the byte 0x{ord(first) & 0xFF:02x}, which is not UTF-8"
        return "bytes that are not UTF-8" if first == "\ufffd" else f"the character U+{ord(first):04X}"

    def _likely_cause(self) -> str:
        if "..." in self.text[self.at : self.at + len(self.token()) + 3]:
            return (
                "; the text was cut short at `...`, so print all of it, as with str(tree) or array.tolist()"
            )
        if self.sees("--"):
            return "; NumPy prints `--` for a masked entry, so fill those in first"
        if self.sees("np."):
            return "; of NumPy's values, only numbers, strings and arrays of them are read"
        if _SPACED_NUMBER.match(self.text, self.at):
            return "; write one number as 1000, and two as 1 0"
        if _SPLIT_NUMBER.match(self.text, self.at):
            return "; a number holds no comma, so write it as 1000 or 1.5"
        return ""


def quoted(token: str) -> str:
    return token if len(token) <= _LONGEST_QUOTE else f"{token[:_LONGEST_QUOTE]}..."
