"""Builds pieces of a checked program, for the forms that are defined in terms of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rew.lang import program as source
from rew.lang.program import Expression, Number, Operator, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, I64, Array, Product, Type, Variant


@dataclass(frozen=True, slots=True, eq=False)
class Unchecked(source.Primitive):
    """Its indices are known to be right, and its array has room."""


@dataclass(frozen=True, slots=True, eq=False)
class Initial(Unchecked):
    """A `set` of an element that is unset."""


@dataclass(frozen=True, slots=True, eq=False)
class Room(source.Unset):
    """An array of so many elements that are unset."""

    length: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Outermost(source.Convert):
    """The first step of a conversion to `whole`, which leaves the elements as they are."""

    whole: Array


@dataclass(frozen=True, slots=True, eq=False)
class Sorted(source.Convert):
    """Its value after a `plan.Sort`."""


@dataclass(frozen=True, slots=True, eq=False)
class Brief(source.Loop):
    """It has no more rounds than some array has elements."""


_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


@dataclass(frozen=True, slots=True)
class Builder:
    span: Span

    def number(self, value: Number, type_: Type = I64) -> source.Constant:
        return source.Constant(type_, self.span, value)

    def use(self, variable: Variable) -> source.Use:
        return source.Use(variable.type, self.span, variable)

    def naming(self, *variables: Variable) -> Pattern:
        """Binds one variable, or several to the items of a tuple."""
        names = tuple(source.Binding(v.type, self.span, v, self.anything(v.type)) for v in variables)
        return self.all_of(names) if names[1:] else names[0]

    def all_of(self, items: Sequence[Pattern]) -> Pattern:
        return source.TuplePattern(Product(tuple(item.type for item in items)), self.span, tuple(items))

    def anything(self, type_: Type) -> Pattern:
        return source.Wildcard(type_, self.span)

    def pack(self, *items: Expression) -> Expression:
        whole = Product(tuple(item.type for item in items))
        return source.Tuple(whole, self.span, items) if items[1:] else items[0]

    def apply(self, operator: Operator, first: Expression, *others: Expression | int) -> Expression:
        """An operator on operands of one type."""
        rest = (self.number(each, first.type) if isinstance(each, int) else each for each in others)
        result = BOOL if operator in _COMPARISONS else first.type
        return source.Primitive(result, self.span, operator, (first, *rest))

    def cast(self, value: Expression, type_: Type) -> Expression:
        return value if value.type == type_ else source.Primitive(type_, self.span, "cast", (value,))

    def choose(self, condition: Expression, then: Expression, otherwise: Expression) -> Expression:
        return source.If(then.type, self.span, condition, then, otherwise)

    def both(self, first: Expression, second: Expression) -> Expression:
        """`first` cannot fail."""
        if isinstance(second, source.Constant):
            return first if second.value else second
        return self.choose(first, second, self.number(False, BOOL))

    def either(self, first: Expression, second: Expression) -> Expression:
        never = isinstance(second, source.Constant) and not second.value
        return first if never else self.choose(first, self.number(True, BOOL), second)

    def match(self, subject: Expression, *clauses: tuple[Pattern, Expression]) -> Expression:
        listed = tuple(source.Clause(pattern, None, body, None) for pattern, body in clauses)
        return source.Match(clauses[0][1].type, self.span, subject, listed)

    def bind(self, pattern: Pattern, value: Expression, body: Expression) -> Expression:
        """A pattern of the user's, which is blamed if it does not match."""
        return Builder(pattern.span).match(value, (pattern, body))

    def let(self, value: Expression, body: Callable[[Expression], Expression]) -> Expression:
        named = Variable("", value.type)
        return self.match(value, (self.naming(named), body(self.use(named))))

    def unpack(self, value: Expression, body: Callable[..., Expression]) -> Expression:
        """`body` is given the items of a tuple, or the fields of a type that has one constructor."""
        if isinstance(value.type, Variant):
            (only,) = value.type.constructors
            fields = [Variable("", member.type) for member in only.fields]
            pattern = source.ConstructorPattern(value.type, self.span, only, tuple(map(self.naming, fields)))
            return self.match(value, (pattern, body(*map(self.use, fields))))
        assert isinstance(value.type, Product)
        items = [Variable("", item) for item in value.type.items]
        return self.match(value, (self.naming(*items), body(*map(self.use, items))))

    def length(self, array: Expression) -> Expression:
        return source.Primitive(I64, self.span, "len", (array,))

    def at(self, array: Expression, index: Expression) -> Expression:
        return Unchecked(element_of(array.type), self.span, "index", (array, index))

    def put(self, array: Expression, index: Expression, value: Expression) -> Expression:
        return Unchecked(array.type, self.span, "set", (array, index, value))

    def initial(self, array: Expression, index: Expression, value: Expression) -> Expression:
        return Initial(array.type, self.span, "set", (array, index, value))

    def loop(
        self,
        rounds: Expression | None,
        start: Sequence[Expression],
        next_: Callable[..., Expression],
        while_: Callable[..., Expression] | None = None,
    ) -> Expression:
        """Both functions are given the items of the state, and `next_` then the round if those are
        counted."""
        state, counter = [Variable("", each.type) for each in start], Variable("i", I64)
        uses, first = [*map(self.use, state)], self.pack(*start)
        each = source.Each(self.naming(counter), self.number(0), rounds) if rounds else None
        body = next_(*uses, self.use(counter)) if rounds else next_(*uses)
        return Brief(first.type, self.span, each, self.naming(*state), first, while_ and while_(*uses), body)


def element_of(array: Type) -> Type:
    assert isinstance(array, Array)
    return array.element
