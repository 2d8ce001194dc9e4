"""What the parts of inference share: the variables in scope, and the way back into an expression."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rew.lang import syntax
from rew.lang.check.infer.patterns import check_pattern
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Globals, Local, Locals
from rew.lang.check.unify import Open, Unknown, known
from rew.lang.namespaces import dotted


class Context(ABC):
    """`postponed` has what is to be checked once the type of a value is known, with that type."""

    def __init__(self, symbol: FunctionSymbol, globals_: Globals, results: InferenceResults) -> None:
        self.symbol, self.globals, self.results = symbol, globals_, results
        self.scope: dict[str, Local | FunctionParameter] = {p.name.text: p for p in symbol.parameters}
        self.postponed: list[tuple[Open, Callable[[], None]]] = []

    @abstractmethod
    def check(self, node: syntax.Expression, expected: Open) -> None: ...

    def infer(self, node: syntax.Expression) -> Open:
        self.check(node, type_ := Unknown())
        return known(type_)

    @contextmanager
    def binding(self, pattern: syntax.Pattern, type_: Open) -> Iterator[Locals]:
        """Check a pattern, and have its variables in the scope meanwhile."""
        bound: Locals = {}
        check_pattern(self.results, pattern, type_, bound, {})
        hidden = {name: self.scope[name] for name in bound if name in self.scope}
        self.scope.update(bound)
        yield bound
        for name in bound:
            del self.scope[name]
        self.scope.update(hidden)

    def member(self, node: syntax.Expression, *, past_variables: bool = False) -> syntax.Name | None:
        """`bids.size` as one name, if it is that of something in a module."""
        name = dotted(node) if isinstance(node, syntax.Select) else None
        if name and (past_variables or name.text.partition(".")[0] not in self.scope):
            return name if self.globals.types.names.is_module(name) else None
        return None
