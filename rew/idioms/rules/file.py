"""The text of a `.pat` file, cut into rules: `c { pattern } when { condition } = { replacement }`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rew.idioms.c.text import blanked
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Source, Span

_HINT = "a rule is `c { function } = { function }`, with an optional `when { condition }` before the `=`"


@dataclass(frozen=True, slots=True)
class Written:
    """What stands between each pair of braces."""

    pattern: Span
    condition: Span | None
    replacement: Span


def written_rules(source: Source) -> list[Written]:
    if not (rules := list(_Reader(source).rules())):
        raise SpecError([Diagnostic("there is no rule in this file", Span(source, 0, 0), _HINT)])
    return rules


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source, self.at = source, 0
        self.code = blanked(source.text.encode("ascii", "replace")).decode()  # A byte for each character

    def rules(self) -> Iterator[Written]:
        while not self._take(r"\Z"):
            self._expect("c")
            pattern = self._braces()
            condition = self._braces() if self._take(r"when\b") else None
            self._expect("=")
            yield Written(pattern, condition, self._braces())

    def _take(self, token: str) -> bool:
        found = re.compile(rf"\s*({token})?").match(self.code, self.at)
        assert found
        self.at = found.end()
        return found[1] is not None

    def _expect(self, token: str) -> None:
        if not self._take(re.escape(token) + r"\b" * token.isalpha()):
            at = min(self.at, len(self.code) - 1)
            raise SpecError([Diagnostic(f"expected `{token}`", Span(self.source, at, at), _HINT)])

    def _braces(self) -> Span:
        self._expect("{")
        start, depth = self.at, 1
        for brace in re.compile("[{}]").finditer(self.code, start):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                self.at = brace.end()
                return Span(self.source, start, brace.start())
        raise SpecError([Diagnostic("this `{` is never closed", Span(self.source, start - 1, start))])
