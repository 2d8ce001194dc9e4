"""What the parts of elaboration share: the types, the variables, and the way back into an expression."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, Self

from rew.lang import program, syntax
from rew.lang.check.elaborate.exact import ExactTypes
from rew.lang.check.elaborate.nodes import use
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.instances import Closure, Instance, Instances
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Local
from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Span
from rew.lang.types import Type


@dataclass(frozen=True, slots=True, eq=False)
class Typed:
    """A definition for one choice of types."""

    symbol: FunctionSymbol
    target: Local | None
    results: InferenceResults
    types: ExactTypes


class Given(NamedTuple):
    """A function argument, with the variables that hold what it has captured."""

    closure: Closure
    values: tuple[program.Variable, ...]

    @staticmethod
    def anew(closure: Closure) -> Given:
        return Given(closure, tuple(map(program.Variable, closure.names, closure.captured)))


class Context(ABC):
    """Makes the body of one instance, or of a lambda that lies in an `outer` body.

    Such a lambda has `captured` the variables that it needs of the outer one, each with its value there, and
    the `closures` of the functions that it mentions. Without `instances`, nothing that is made is kept.
    """

    def __init__(
        self,
        typed: Typed,
        instance: Instance,
        instances: Instances | None,
        report: list[Diagnostic],
        outer: Self | None = None,
    ) -> None:
        self.typed, self.results, self.types = typed, typed.results, typed.types
        self.instance, self.instances, self.report, self.outer = instance, instances, report, outer
        self.captured: dict[program.Variable, program.Expression] = {}
        self.closures: list[Closure] = []
        self._variables: dict[Local, program.Variable] = {}
        self._functions: dict[FunctionParameter, Given] = {}
        if outer is None:
            self._functions.update(
                zip(typed.symbol.functions, map(Given.anew, instance.closures), strict=True)
            )

    @abstractmethod
    def expression(self, node: syntax.Expression, wanted: Type | None = None) -> program.Expression:
        """In the `wanted` type, or else in its own, but never as one that may be `None`."""

    def expressions(
        self, nodes: Sequence[syntax.Expression], types: Sequence[Type | None] = ()
    ) -> tuple[program.Expression, ...]:
        return tuple([self.expression(node, type_) for node, type_ in zip_longest(nodes, types)])

    def inner(self) -> Self:
        return type(self)(self.typed, self.instance, self.instances, self.report, self)

    def bound(self, local: Local) -> program.Variable:
        """The variable of a parameter, or of a name in a pattern."""
        if local not in self._variables:
            self._variables[local] = program.Variable(local.name.text, self.types.variable(local))
        return self._variables[local]

    def variable(self, local: Local) -> program.Variable:
        """The same where it is used."""
        if local not in self._variables and self.outer:
            self.captured[self.bound(local)] = use(self.outer.variable(local), local.name.span)
        return self._variables[local]

    def is_outer(self, local: Local) -> bool:
        return local not in self._variables or self._variables[local] in self.captured

    def given(self, parameter: FunctionParameter) -> Given:
        if parameter not in self._functions and self.outer:
            closure, values = self.outer.given(parameter)
            own = self._functions[parameter] = Given.anew(closure)
            self.captured |= {
                new: use(old, parameter.name.span) for new, old in zip(own.values, values, strict=True)
            }
            self.closures.append(closure)
        return self._functions[parameter]

    def error(self, message: str, span: Span, hint: str | None = None) -> None:
        self.report.append(Diagnostic(message, span, hint))

    def warn(self, message: str, span: Span, hint: str | None = None) -> None:
        self.report.append(Diagnostic(message, span, hint, severity="warning"))
