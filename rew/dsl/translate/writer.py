"""Short ways to write the syntax that one Python construct unfolds into."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal, TypeAlias

from rew.lang import program, syntax
from rew.lang.source import Span

Operator: TypeAlias = program.Operator | Literal["and", "or", "real"]

# Each makes a new node at each call, since none may stand in two places.
Mention: TypeAlias = Callable[[], syntax.Expression]
Temporary: TypeAlias = Callable[[], syntax.Name]

Operand: TypeAlias = syntax.Expression | Mention | int


def let(pattern: syntax.Pattern, value: syntax.Expression, body: syntax.Expression) -> syntax.Expression:
    return syntax.Match(pattern.span, "let", value, (syntax.Clause(pattern.span, pattern, None, body),))


class Writer:
    """Writes the construct at `span`, which messages call `symbol`. To call it applies an operator.

    What is bound or required on the way is put, in that order, around the body that `done` is given.
    """

    def __init__(self, span: Span, symbol: str, serials: Callable[[], int]) -> None:
        self.span = span
        self.symbol = symbol
        self._serials = serials
        self._steps: list[Callable[[syntax.Expression], syntax.Expression]] = []

    def __call__(self, operator: Operator, *operands: Operand) -> syntax.Expression:
        return syntax.Operation(self.span, operator, self.symbol, tuple(map(self.node, operands)))

    def inner(self) -> Writer:
        """A writer for a part that has bindings of its own."""
        return Writer(self.span, self.symbol, self._serials)

    def node(self, operand: Operand) -> syntax.Expression:
        if isinstance(operand, int):
            return syntax.Constant(self.span, operand)
        return operand() if callable(operand) else operand

    def fold(self, operator: Operator, operands: Sequence[syntax.Expression]) -> syntax.Expression:
        return reduce(lambda left, right: self(operator, left, right), operands)

    def cast(self, type_: str, value: Operand) -> syntax.Expression:
        return syntax.Operation(self.span, "cast", type_, (self.node(value),))

    def convert(self, type_: str, value: Operand) -> syntax.Expression:
        """A cast, also to `bool`."""
        return self("ne", self.cast("float", value), 0) if type_ == "bool" else self.cast(type_, value)

    def real(self, value: Operand) -> syntax.Expression:
        operand = self.node(value)
        return syntax.Operation(operand.span, "real", self.symbol, (operand,))

    def choose(self, condition: Operand, then: Operand, otherwise: Operand) -> syntax.Expression:
        return syntax.If(self.span, self.node(condition), self.node(then), self.node(otherwise))

    def array(self, *items: Operand) -> syntax.Expression:
        return syntax.ArrayOf(self.span, tuple(map(self.node, items)))

    def packed(self, items: Sequence[Operand]) -> syntax.Expression:
        """Any number of values as one."""
        if len(items) > 1:
            return syntax.Tuple(self.span, tuple(map(self.node, items)))
        return self.node(items[0] if items else True)

    def unpacking(self, names: Sequence[syntax.Pattern]) -> syntax.Pattern:
        """The pattern for what is `packed`."""
        if len(names) > 1:
            return syntax.TuplePattern(self.span, tuple(names))
        return names[0] if names else syntax.Wildcard(self.span)

    def counting(self, index: Temporary, stop: Operand) -> syntax.Each:
        return syntax.Each(index(), self.node(0), self.node(stop))

    def collect(self, each: syntax.Each, element: Operand) -> syntax.Expression:
        return syntax.Comprehension(self.span, each, None, self.node(element))

    def loop(
        self,
        each: syntax.Each | None,
        state: Sequence[Temporary],
        start: Sequence[Operand],
        next_: Operand,
        condition: Operand | None = None,
    ) -> syntax.Expression:
        pattern, going = self.unpacking([name() for name in state]), condition
        test = None if going is None else self.node(going)
        return syntax.Loop(self.span, each, pattern, self.packed(start), test, self.node(next_))

    def exists(self, each: syntax.Each, test: Operand) -> syntax.Expression:
        found = self.temporary()
        return self.loop(each, [found], [False], test, self("not", found))

    def variable(self, name: str) -> Temporary:
        return lambda: syntax.Name(self.span, name)

    def temporary(self) -> Temporary:
        """A variable that no Python name can hide."""
        return self.variable(f"value'{self._serials()}")

    def let(self, pattern: syntax.Pattern, value: Operand) -> None:
        bound = self.node(value)
        self._steps.append(lambda body: let(pattern, bound, body))

    def require(self, condition: Operand, message: str) -> None:
        self._steps.append(lambda body: self.choose(condition, body, syntax.Fail(self.span, message)))

    def kept(self, operand: Operand) -> Mention:
        """Evaluate a value now, to mention it many times, whatever is assigned meanwhile."""
        value = self.node(operand)
        if isinstance(value, syntax.Constant):
            return lambda: replace(value)
        if isinstance(value, syntax.Construct) and not value.fields:
            return lambda: replace(value, name=replace(value.name))
        name = replace(self.temporary()(), span=value.span)
        self.let(name, value)
        return lambda: replace(name)

    def shared(self, operand: Operand) -> Mention:
        """As `kept`, where nothing is assigned meanwhile."""
        value = self.node(operand)
        return (lambda: replace(value)) if isinstance(value, syntax.Name) else self.kept(value)

    def done(self, body: Operand) -> syntax.Expression:
        return reduce(lambda inner, step: step(inner), reversed(self._steps), self.node(body))
