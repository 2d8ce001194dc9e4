"""The instances that a program needs: of a definition for some types and functions, and of a lambda.

A lambda is lifted into a function of its own, which takes the variables that it mentions as further
parameters. The instance that is given it takes those in its place, and calls it by name. So the later passes
see only ordinary helpers, and inline them as they would the user's.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from rew.lang import limits
from rew.lang.check.scope import FunctionSymbol
from rew.lang.check.types.generics import Origin
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.program import Extern, Function
from rew.lang.source import Span
from rew.lang.types import Arrow, Type

_LONGEST_NAME = 60


@dataclass(frozen=True, slots=True)
class Closure:
    """What is known of a function argument while compiling.

    The `callee` is a lifted lambda, an extern, or the type of a C function that is the one `captured` value.
    """

    callee: str | Extern | Arrow
    parameters: tuple[Type, ...]
    result: Type
    captured: tuple[Type, ...] = ()
    names: tuple[str, ...] = field(default=(), compare=False)
    size: int = 1

    @staticmethod
    def outside(callee: Extern | Arrow, name: str) -> Closure:
        if isinstance(callee, Extern):
            return Closure(callee, callee.type.parameters, callee.type.result)
        return Closure(callee, callee.parameters, callee.result, (callee,), (name,))


@dataclass(frozen=True, slots=True)
class Instance:
    """`closures` has one for each function parameter."""

    name: str
    symbol: FunctionSymbol
    types: tuple[Type, ...]
    closures: tuple[Closure, ...]
    origin: Origin | None


class Instances:
    """`pending` are those that have a name but no body yet."""

    def __init__(self) -> None:
        self.pending: deque[Instance] = deque()
        self.lambdas: dict[str, Function] = {}
        self._names: dict[Hashable, str] = {}
        self._uses = Counter[str]()

    def of(
        self,
        symbol: FunctionSymbol,
        types: tuple[Type, ...],
        closures: tuple[Closure, ...],
        span: Span,
        outer: Origin | None,
    ) -> str:
        if (key := (symbol, types, closures)) not in self._names:
            listed = ",".join(map(str, types)).replace(" ", "")
            origin = Origin(
                symbol.definition, types, len(listed) + sum(c.size for c in closures), span, outer
            )
            origin.require_end(len(closures))
            name = self._name(key, f"{symbol.name}<{listed if len(listed) <= _LONGEST_NAME else ''}>", span)
            self.pending.append(Instance(name, symbol, types, closures, origin))
        return self._names[key]

    def add(self, whole: Instance) -> None:
        """A generic definition as it stands is its own instance for its own variables."""
        self._names[whole.symbol, whole.types, whole.closures] = whole.name

    def lifted(self, key: Hashable, function: Function) -> str:
        """The name of a lambda's function. Those with one key are the same."""
        if key not in self._names:
            name = self._name(key, function.name, function.body.span)
            self.lambdas[name] = replace(function, name=name)
        return self._names[key]

    def _name(self, key: Hashable, stem: str, span: Span) -> str:
        if len(self._names) == limits.INSTANCES:
            message = f"more instances of functions and lambdas than the limit of {limits.INSTANCES:,}"
            raise SpecError([Diagnostic(message, span)])
        self._uses[stem] += 1
        name = self._names[key] = stem if self._uses[stem] == 1 else f"{stem}{self._uses[stem]}"
        return name
