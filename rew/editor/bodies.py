"""The checker's types and meanings, found again from the syntax as it was written.

A node or a network reaches the checker as a function that is built from copies of its parts. So everything is
looked up by its place. Where several things have one place, the last is the innermost, and the one written.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from rew.lang import syntax
from rew.lang.check.checker import Findings
from rew.lang.check.infer.results import Applied, is_invalid
from rew.lang.check.scope import FunctionSymbol, Local, Meaning
from rew.lang.check.unify import Open, settled
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.lang.types import Type

_Place = tuple[int, int]


class Body:
    """Of one definition."""

    def __init__(self, symbol: FunctionSymbol, findings: Findings) -> None:
        self.symbol = symbol
        self._results, self._exact = findings.inferred[symbol], findings.exact.get(symbol)
        results = self._results
        self._nodes = {_place(node.span): node for node in results.types}
        self._of_class = {(type(node), _place(node.span)): node for node in results.types}
        named = [
            *((p.name, p) for p in symbol.parameters),
            *results.meanings.items(),
            *results.passed.items(),
        ]
        self._meanings: dict[_Place, Meaning] = {
            _place(name.span): meaning
            for name, meaning in named
            if isinstance(name, syntax.Name) and name.text == "".join(name.span.text.split())
        }
        self._applied = {
            _place((node.name if isinstance(node, syntax.Call) else node).span): applied
            for node, applied in results.applied.items()
        }

    def meaning(self, span: Span) -> Meaning | None:
        return self._meanings.get(_place(span))

    def applied(self, name: Span) -> Applied | None:
        return self._applied.get(_place(name))

    def type_of(self, node: syntax.Node) -> Type | None:
        match node:
            case syntax.Fby(first=same) | syntax.When(value=same) | syntax.Restart(instance=same):
                return self.type_of(same)
            case syntax.Name() if isinstance(local := self.meaning(node.span), Local):
                return self.variable(local)
        place = _place(node.span)
        if (typed := self._of_class.get((type(node), place)) or self._nodes.get(place)) is None:
            return None
        exact = self._exact
        return _valid(self._results.types[typed], lambda open_: exact.of(typed) if exact else settled(open_))

    def variable(self, local: Local) -> Type | None:
        exact = self._exact
        return _valid(local.type, lambda open_: exact.variable(local) if exact else settled(open_))

    def declared(self, type_: Open) -> Type | None:
        """A part of a signature, at one mention."""
        return _valid(type_, self._exact.declared if self._exact else settled)


def _valid(type_: Open, settle: Callable[[Open], Type]) -> Type | None:
    with suppress(SpecError):  # To settle a type may make an instance, past some limit.
        return None if is_invalid(type_) else settle(type_)
    return None


def _place(span: Span) -> _Place:
    return span.start, span.end
