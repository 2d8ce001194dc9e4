"""A shift-reduce parser that follows the grammar's table, and is fed one token at a time."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from rew.lang.parse.generate import TABLE, checksum, generate
from rew.lang.parse.lexer import Token


class Rule(NamedTuple):
    """Replaces the last `length` symbols by `origin`, whose tree is called `name` or is the one symbol's.

    In `kept`, `i` makes symbol i a child, `~i` takes over its children, and `None` is an absent `[part]`.
    """

    origin: str
    length: int
    name: str | None
    kept: Sequence[int | None]


class Table(NamedTuple):
    """`terminals` names each keyword and symbol. In `actions`, `n` goes to state n, and `~n` is rule n."""

    terminals: Mapping[str, str]
    rules: Sequence[Rule]
    actions: Sequence[Mapping[str, int]]


class ParseTree(NamedTuple):
    name: str
    children: list[Any]  # Trees, tokens and `None`, as the rule says.
    start: int
    end: int


@cache
def table() -> Table:
    stored = json.loads(TABLE.read_bytes())
    if stored["checksum"] != checksum():  # The grammar is being edited.
        stored = generate()
    return Table(stored["terminals"], [Rule(*rule) for rule in stored["rules"]], stored["actions"])


class Parser:
    def __init__(self) -> None:
        _, self._rules, self._actions = table()
        self._states = [0]
        self._values: list[Any] = []
        self._end = 0  # of the last token

    @property
    def choices(self) -> Mapping[str, int]:
        """Holds each terminal that may come next, and perhaps a few more."""
        return self._actions[self._states[-1]]

    @property
    def tree(self) -> ParseTree:
        """The whole, once `$END` has been fed."""
        tree: ParseTree = self._values[0]
        return tree

    def feed(self, terminal: str, token: Token) -> bool:
        """Whether the token can stand here. If it cannot, the parser is of no more use."""
        actions, states, values = self._actions, self._states, self._values
        while (action := actions[states[-1]].get(terminal)) is not None:
            if action >= 0:
                states.append(action)
                values.append(token)
                self._end = token.end
                return True
            origin, length, name, kept = self._rules[~action]
            first = len(values) - length
            if name:
                start = values[first].start if length else token.start
                values[first:] = [ParseTree(name, _children(values[first:], kept), start, self._end)]
            states[first + 1 :] = [actions[states[first]][origin]]
        return False

    def accepts(self, terminal: str) -> bool:
        """Whether `feed` would take the terminal."""
        states = self._states.copy()
        while (action := self._actions[states[-1]].get(terminal)) is not None and action < 0:
            rule = self._rules[~action]
            states[len(states) - rule.length :] = [self._actions[states[-1 - rule.length]][rule.origin]]
        return action is not None


def _children(symbols: Sequence[Any], kept: Sequence[int | None]) -> list[Any]:
    children: list[Any] = []
    for index in kept:
        if index is None or index >= 0:
            children.append(None if index is None else symbols[index])
        elif children:
            children += symbols[~index].children
        else:
            children = symbols[~index].children  # Not a copy, so that a long list takes linear time.
    return children
