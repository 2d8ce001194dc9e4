"""Results that only wrap trees are returned as their parts.

`Split(tree, int, tree)` or `Some(int, heap)` has a store of its own, so to build one would copy the trees
into it, and to match it would copy them out. A call that is matched at once goes instead to a twin of its
function, which returns a tuple: which constructor it is, and places for the fields, which constructors
share. Trees in a tuple are separate values, so they stay where they are.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from rew.lang import program as source
from rew.lang.flatten import children, reached, trees
from rew.lang.program import Clause, Expression, Function, Pattern, Variable
from rew.lang.source import Span
from rew.lang.types import BOOL, Constructor, Product, Scalar, Type, Variant
from rew.paths.stores import blank


def unboxed(definitions: Mapping[str, Function]) -> dict[str, Function]:
    """The definitions, calling twins where they can, and those twins."""
    unboxing = _Unboxing(definitions)
    done = {name: replace(f, body=unboxing.within(f.body)) for name, f in definitions.items()}
    for function, parts in unboxing.wanted:
        body = unboxing.within(unboxing.returning(function.body, parts))
        done[_twin(function.name)] = replace(
            function, name=_twin(function.name), result=parts.type, body=body
        )
    return done


def _twin(name: str) -> str:
    return f"{name} (unboxed)"


def _mapped(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The expression with those just inside it changed."""

    def each(parts: tuple[Expression, ...]) -> tuple[Expression, ...]:
        return tuple([change(part) for part in parts])

    def clauses(old: tuple[Clause, ...]) -> tuple[Clause, ...]:
        return tuple([replace(c, guard=c.guard and change(c.guard), body=change(c.body)) for c in old])

    match expression:
        case source.Call() | source.OutsideCall():
            return replace(expression, arguments=each(expression.arguments))
        case source.Primitive():
            return replace(expression, operands=each(expression.operands))
        case source.Construct():
            return replace(expression, fields=each(expression.fields))
        case source.Tuple():
            return replace(expression, items=each(expression.items))
        case source.If(type_, span, condition, then, otherwise):
            return source.If(type_, span, change(condition), change(then), change(otherwise))
        case source.Match():
            return replace(
                expression, subject=change(expression.subject), clauses=clauses(expression.clauses)
            )
        case source.Normalize():
            return replace(expression, clauses=clauses(expression.clauses))
    return expression


def _filler(type_: Type, span: Span) -> Expression | None:
    """A value that costs nothing, for a place that a constructor does not use."""
    if isinstance(type_, Scalar):
        return source.Constant(type_, span, False if type_ == BOOL else 0)
    if isinstance(type_, Variant) and type_.is_tree:
        return source.Construct(type_, span, empty, ()) if (empty := blank(type_)) else None
    assert isinstance(type_, Product | Variant)
    types = type_.items if isinstance(type_, Product) else [f.type for f in type_.constructors[0].fields]
    parts = tuple(part for each in types if (part := _filler(each, span)))
    if len(parts) < len(types):
        return None
    if isinstance(type_, Product):
        return source.Tuple(type_, span, parts)
    return source.Construct(type_, span, type_.constructors[0], parts)


@dataclass(frozen=True, slots=True)
class _Parts:
    """The tuple that stands for a variant. Its first item is one of the `kinds`, which have no fields, and
    `seats` has the item of each field of each constructor."""

    variant: Variant
    kinds: Variant
    type: Product
    seats: Mapping[Constructor, tuple[int, ...]]

    @staticmethod
    def of(variant: Variant) -> _Parts | None:
        if any(variant in reached(child) for c in variant.constructors for child in children(c)):
            return None
        kinds = Variant(variant.name, variant.layout, variant.span)
        kinds.constructors = tuple(replace(c, variant=kinds, fields=()) for c in variant.constructors)
        items: list[Type] = [kinds]
        seats = {}
        for constructor in variant.constructors:
            own: list[int] = []
            for member in constructor.fields:
                free = (n for n, item in enumerate(items) if item == member.type and n not in own)
                own.append(next(free, len(items)))
                items += [member.type] * (own[-1] == len(items))
            seats[constructor] = tuple(own)
        unused = {item for own in seats.values() for n, item in enumerate(items) if n not in own}
        fillable = all(_filler(item, variant.span) for item in unused)
        return _Parts(variant, kinds, Product(tuple(items)), seats) if fillable else None

    def value(self, constructor: Constructor, fields: tuple[Expression, ...], span: Span) -> Expression:
        """The fields are evaluated in the order of their seats."""
        given = dict(zip(self.seats[constructor], fields, strict=True))
        given[0] = source.Construct(self.kinds, span, self.kinds.constructors[constructor.index], ())
        items = (given.get(n) or _filler(item, span) for n, item in enumerate(self.type.items))
        return source.Tuple(self.type, span, tuple(filter(None, items)))

    def pattern(self, pattern: Pattern) -> Pattern | None:
        """None if the pattern names the whole."""
        span = pattern.span
        match pattern:
            case source.Wildcard():
                return source.Wildcard(self.type, span)
            case source.OrPattern(alternatives=alternatives):
                each = tuple(filter(None, map(self.pattern, alternatives)))
                return source.OrPattern(self.type, span, each) if len(each) == len(alternatives) else None
            case source.ConstructorPattern(constructor=constructor, fields=fields):
                given = dict(zip(self.seats[constructor], fields, strict=True))
                kind = self.kinds.constructors[constructor.index]
                given[0] = source.ConstructorPattern(self.kinds, span, kind, ())
                items = (
                    given.get(n) or source.Wildcard(item, span) for n, item in enumerate(self.type.items)
                )
                return source.TuplePattern(self.type, span, tuple(items))
        return None

    def opened(self, constructor: Constructor, span: Span) -> tuple[Pattern, tuple[Expression, ...]]:
        """A pattern that names each field, and those names."""
        names = [Variable(member.name or "", member.type) for member in constructor.fields]
        bound = tuple(source.Binding(v.type, span, v, source.Wildcard(v.type, span)) for v in names)
        uses = tuple(source.Use(v.type, span, v) for v in names)
        return source.ConstructorPattern(self.variant, span, constructor, bound), uses

    def unboxing(self, boxed: Expression) -> Expression:
        if isinstance(boxed, source.Construct):
            seats = self.seats[boxed.constructor]
            if list(seats) == sorted(seats):
                return self.value(boxed.constructor, boxed.fields, boxed.span)
        clauses = []
        for constructor in self.seats:
            pattern, fields = self.opened(constructor, boxed.span)
            clauses.append(Clause(pattern, None, self.value(constructor, fields, boxed.span), None))
        return source.Match(self.type, boxed.span, boxed, tuple(clauses))

    def boxing(self, parts: Expression) -> Expression:
        clauses = []
        for constructor in self.seats:
            pattern, fields = self.opened(constructor, parts.span)
            clauses.append(
                Clause(pattern, None, source.Construct(self.variant, parts.span, constructor, fields), None)
            )
        return source.Match(self.variant, parts.span, parts, self.clauses(tuple(clauses)) or ())

    def clauses(self, clauses: tuple[Clause, ...]) -> tuple[Clause, ...] | None:
        changed = tuple(replace(c, pattern=p) for c in clauses if (p := self.pattern(c.pattern)))
        return changed if len(changed) == len(clauses) else None


@dataclass(frozen=True, slots=True)
class _Unboxing:
    definitions: Mapping[str, Function]
    parts: dict[Variant, _Parts | None] = field(default_factory=dict)
    wanted: list[tuple[Function, _Parts]] = field(default_factory=list)

    def twin(self, call: Expression) -> tuple[Expression, _Parts] | None:
        """The call of the twin. A function that is given the variant works in its store, and needs none."""
        if not (isinstance(call, source.Call) and isinstance(call.type, Variant) and call.type.is_tree):
            return None
        if call.type not in self.parts:
            self.parts[call.type] = _Parts.of(call.type)
        function, parts = self.definitions[call.function], self.parts[call.type]
        if not parts or any(call.type in reached(t) for p in function.parameters for t in trees(p.type)):
            return None
        if all(function is not known for known, _ in self.wanted):
            self.wanted.append((function, parts))
        return replace(call, type=parts.type, function=_twin(call.function)), parts

    def within(self, expression: Expression) -> Expression:
        expression = _mapped(expression, self.within)
        if not (isinstance(expression, source.Match) and (found := self.twin(expression.subject))):
            return expression
        call, parts = found
        if clauses := parts.clauses(expression.clauses):
            return replace(expression, subject=call, clauses=clauses)
        return replace(expression, subject=parts.boxing(call))

    def returning(self, expression: Expression, parts: _Parts) -> Expression:
        """The expression, with parts in the place of its result. Tail calls stay tail calls."""
        match expression:
            case source.If(then=then, otherwise=otherwise):
                then, otherwise = (self.returning(side, parts) for side in (then, otherwise))
                return replace(expression, type=parts.type, then=then, otherwise=otherwise)
            case source.Match(clauses=clauses):
                clauses = tuple(replace(c, body=self.returning(c.body, parts)) for c in clauses)
                return replace(expression, type=parts.type, clauses=clauses)
            case source.Fail():
                return replace(expression, type=parts.type)
        found = self.twin(expression)
        return found[0] if found else parts.unboxing(expression)
