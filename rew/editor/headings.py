"""A definition as it is shown where it is mentioned: without its body, and with its comment."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from rew.lang.parse.boundaries import Passage, passages
from rew.lang.source import Span

_MOST_LINES = 20


class Heading(NamedTuple):
    text: str
    comment: str


def heading(name: Span, *, whole: bool = False) -> Heading:
    """Of the definition that gives this name."""
    listed = _passages(name.source.text)
    passage = listed[bisect_right(listed, name.start, key=lambda each: each.tokens[0].start) - 1]
    end = passage.tokens[-1].end
    if not whole:
        end = next((token.start for token in passage.tokens if token.text in ("=", "{")), end)
    *lines, rest = f"{name.source.text[passage.tokens[0].start : end].rstrip()}\n".split("\n", _MOST_LINES)
    return Heading("\n".join(lines) + "\n..." * bool(rest), passage.doc)


@lru_cache(maxsize=16)
def _passages(text: str) -> list[Passage]:
    return list(passages(text))
