"""Comparisons of values that are not scalars, and what rests on them: `rank` and `sort_by`.

An *order* is -1, 0 or 1 as the left value is less, equal or greater, and 2 if a NaN leaves that open.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rew.lang import limits
from rew.lang import program as source
from rew.lang.flatten import width
from rew.lang.program import Expression, Function, Operator, Pattern, Variable
from rew.lang.records import record
from rew.lang.types import (
    BOOL,
    F64,
    I8,
    I64,
    U8,
    U64,
    Array,
    Constructor,
    Product,
    Scalar,
    Type,
    Variant,
    is_plain,
)
from rew.paths.arrays.phrases import Phrases, Room, Sorted, element_of
from rew.paths.trees import trees

MOST_CHAINED = 8  # scalars that are compared by `<` and `==`, without an order


def has_arrays(type_: Type) -> bool:
    """Outside any tree type, for which the runtime has an equality of its own."""
    return any(isinstance(tree, Array) for tree in trees(type_))


@dataclass(slots=True)
class Orders:
    """`functions` gains one for the order of each tree type that a definition compares."""

    definition: str
    functions: list[Function] = field(default_factory=list)
    _names: dict[tuple[Variant, bool], str] = field(default_factory=dict)

    def comparison(self, say: Phrases, operator: Operator, left: Expression, right: Expression) -> Expression:
        def compared(a: Expression, b: Expression) -> Expression:
            if operator in ("eq", "ne"):
                return self.equal(say, a, b) if operator == "eq" else say.apply("not", self.equal(say, a, b))
            a, b = (b, a) if operator in ("gt", "ge") else (a, b)
            return self.precedes(say, [a], [b], say.number(operator in ("le", "ge"), BOOL), total=False)

        return say.let(left, lambda a: say.let(right, lambda b: compared(a, b)))

    def precedes(
        self,
        say: Phrases,
        lefts: Sequence[Expression],
        rights: Sequence[Expression],
        tie: Expression,
        total: bool,
    ) -> Expression:
        """Whether some variables are less than others, from left to right. If they are equal, it is the
        `tie`."""
        if not lefts:
            return tie
        (a, *lefts), (b, *rights) = lefts, rights

        def then(xs: Sequence[Expression], ys: Sequence[Expression]) -> Expression:
            return self.precedes(say, [*xs, *lefts], [*ys, *rights], tie, total)

        match a.type:
            case Product() | Variant(is_tree=False, constructors=(_,)) if (
                width(a.type) + len(lefts) <= MOST_CHAINED
            ):
                return say.unpack(a, lambda *xs: say.unpack(b, lambda *ys: then(xs, ys)))
            case Scalar(kind=kind) if not (total and kind == "float"):
                return say.either(say.apply("lt", a, b), say.both(say.apply("eq", a, b), then((), ())))
        return say.let(
            self.order(say, a, b, total),
            lambda order: say.either(
                say.apply("lt", order, 0), say.both(say.apply("eq", order, 0), then((), ()))
            ),
        )

    def equal(self, say: Phrases, a: Expression, b: Expression) -> Expression:
        if not has_arrays(a.type):
            return say.apply("eq", a, b)
        if isinstance(a.type, Variant):
            return say.apply("eq", self.order(say, a, b, total=False), 0)
        if isinstance(a.type, Product):

            def all_equal(lefts: Sequence[Expression], rights: Sequence[Expression]) -> Expression:
                first = self.equal(say, lefts[0], rights[0])
                return say.both(first, all_equal(lefts[1:], rights[1:])) if lefts[1:] else first

            return say.unpack(a, lambda *lefts: say.unpack(b, lambda *rights: all_equal(lefts, rights)))
        if element_of(a.type) == U8:
            is_as_long = say.apply("eq", say.length(a), say.length(b))
            return say.both(is_as_long, say.apply("eq", self.order(say, a, b, total=False), 0))
        return say.loop(
            say.length(a),
            [say.apply("eq", say.length(a), say.length(b))],
            lambda _, i: say.let(
                say.at(a, i), lambda x: say.let(say.at(b, i), lambda y: self.equal(say, x, y))
            ),
            lambda same: same,
        )

    def order(self, say: Phrases, a: Expression, b: Expression, total: bool) -> Expression:
        """Of two variables. In the `total` order a NaN equals a NaN and follows every number."""
        match a.type:
            case Scalar():
                return _scalar_order(say, a, b, total)
            case Product():
                return say.unpack(a, lambda *xs: say.unpack(b, lambda *ys: self.in_turn(say, xs, ys, total)))
            case Variant(is_tree=True) as variant:
                return source.Call(I8, say.span, self.function(say, variant, total), (a, b))
            case Variant() as variant:
                return self.by_constructor(say, variant, a, b, total)
            case Array(element) if element == U8:
                return source.Primitive(I8, say.span, "compare", (a, b))
        common = say.loop(
            say.apply("min", say.length(a), say.length(b)),
            [say.number(0, I8)],
            lambda _, i: self.of_any(say, say.at(a, i), say.at(b, i), total),
            lambda order: say.apply("eq", order, 0),
        )
        return _unless_equal(say, common, self.of_any(say, say.length(a), say.length(b), total))

    def of_any(self, say: Phrases, left: Expression, right: Expression, total: bool) -> Expression:
        return say.let(left, lambda a: say.let(right, lambda b: self.order(say, a, b, total)))

    def in_turn(
        self, say: Phrases, lefts: Sequence[Expression], rights: Sequence[Expression], total: bool
    ) -> Expression:
        if not lefts:
            return say.number(0, I8)
        first = self.order(say, lefts[0], rights[0], total)
        return (
            _unless_equal(say, first, self.in_turn(say, lefts[1:], rights[1:], total)) if lefts[1:] else first
        )

    def by_constructor(
        self, say: Phrases, variant: Variant, a: Expression, b: Expression, total: bool
    ) -> Expression:
        def pattern(constructor: Constructor, names: Sequence[Variable] = ()) -> Pattern:
            fields = map(say.naming, names) if names else (say.anything(f.type) for f in constructor.fields)
            return source.ConstructorPattern(variant, say.span, constructor, tuple(fields))

        def position(value: Expression) -> Expression:
            return say.match(value, *((pattern(c), say.number(c.index)) for c in variant.constructors))

        clauses = []
        for constructor in (each for each in variant.constructors if each.fields):
            xs, ys = ([Variable("", member.type) for member in constructor.fields] for _ in range(2))
            order = self.in_turn(say, [*map(say.use, xs)], [*map(say.use, ys)], total)
            clauses.append((say.all_of([pattern(constructor, xs), pattern(constructor, ys)]), order))
        pair = say.pack(a, b)
        return say.match(
            pair, *clauses, (say.anything(pair.type), self.of_any(say, position(a), position(b), total))
        )

    def function(self, say: Phrases, variant: Variant, total: bool) -> str:
        if (variant, total) not in self._names:
            name = self._names[variant, total] = f"{self.definition} (order {len(self._names) + 1})"
            a, b = Variable("a", variant), Variable("b", variant)
            body = self.by_constructor(say, variant, say.use(a), say.use(b), total)
            self.functions.append(Function(name, (a, b), I8, body, None, False, False, "", say.span))
        return self._names[variant, total]

    def rank(self, say: Phrases, array: Expression, key: Expression) -> Expression:
        """A binary search in which only the data, and no branch, depends on the key. The runtime has one for
        numbers."""

        def search(xs: Expression, k: Expression) -> Expression:
            def past(low: Expression, count: Expression) -> Expression:
                last = say.at(xs, say.apply("sub", say.apply("add", low, count), 1))
                if not is_plain(key.type):
                    return say.choose(say.apply("lt", last, k), say.apply("add", low, count), low)
                less = say.cast(say.apply("lt", last, k), I64)
                return say.apply("add", low, say.apply("bit_and", say.apply("neg", less), count))

            def halved(low: Expression, count: Expression) -> Expression:
                half = say.apply("shift_right", count, 1)
                return say.let(half, lambda half: say.pack(past(low, half), say.apply("sub", count, half)))

            start = [say.number(0), say.length(xs)]
            found = say.loop(None, start, halved, lambda _, count: say.apply("gt", count, 1))
            return say.unpack(found, lambda low, n: say.choose(say.apply("gt", n, 0), past(low, n), low))

        return say.let(array, lambda xs: say.let(key, lambda k: search(xs, k)))

    def sorted(self, say: Phrases, sort: source.SortBy) -> Expression:
        """The keys are sorted with their positions, and the elements taken from those. The runtime sorts a
        vector of numbers, and all else is merged."""
        assert isinstance(sort.type, Array)
        key, pairs = sort.key, Array(Product((sort.key.type, I64)), sort.type.capacity)
        if not is_plain(pairs) or record(pairs).size > limits.PLAIN_BYTES:
            pairs = pairs.vector
        if by_digits := pairs.capacity is None and isinstance(key.type, Scalar):
            key = say.cast(key, {"float": F64, "signed": I64}.get(key.type.kind, U64))
            pairs = Array(Product((key.type, I64)), None)

        def filled(room: Room, n: Expression, element: Callable[[Expression], Expression]) -> Expression:
            return say.loop(n, [room], lambda out, i: say.put(out, i, element(i)))

        def of(xs: Expression, n: Expression) -> Expression:
            room = Room(pairs, say.span, say.apply("add", n, n) if by_digits else n)
            keyed = filled(room, n, lambda i: say.pack(say.bind(sort.pattern, say.at(xs, i), key), i))
            return say.let(
                Sorted(pairs, say.span, keyed) if by_digits else self.merge_sorted(say, keyed, n),
                lambda done: filled(
                    Room(sort.type, say.span, n),
                    n,
                    lambda i: say.unpack(say.at(done, i), lambda _, at: say.at(xs, at)),
                ),
            )

        return say.let(sort.array, lambda xs: say.let(say.length(xs), lambda n: of(xs, n)))

    def merge_sorted(self, say: Phrases, keyed: Expression, n: Expression) -> Expression:
        passes = say.loop(
            None,
            [keyed, Room(keyed.type, say.span, n), say.number(1)],
            lambda runs, spare, width: say.pack(
                self.merged(say, runs, spare, width, n), runs, say.apply("mul", width, 2)
            ),
            lambda _runs, _spare, width: say.apply("lt", width, n),
        )
        return say.unpack(passes, lambda runs, *_: runs)

    def merged(
        self, say: Phrases, runs: Expression, spare: Expression, width: Expression, n: Expression
    ) -> Expression:
        """Each two neighbouring runs of that width as one."""

        def key(index: Expression) -> Expression:
            return say.unpack(say.at(runs, index), lambda key, _: key)

        def pair(out: Expression, first: Expression, middle: Expression, end: Expression) -> Expression:
            def step(out: Expression, left: Expression, right: Expression, i: Expression) -> Expression:
                later = say.apply("lt", self.of_any(say, key(right), key(left), total=True), 0)
                spent = say.choose(say.apply("lt", left, middle), later, say.number(True, BOOL))
                return say.let(
                    say.cast(say.both(say.apply("lt", right, end), spent), I64),
                    lambda right_first: say.pack(
                        say.put(
                            out,
                            say.apply("add", first, i),
                            say.at(runs, say.choose(say.apply("ne", right_first, 0), right, left)),
                        ),
                        say.apply("add", left, say.apply("bit_xor", right_first, 1)),
                        say.apply("add", right, right_first),
                    ),
                )

            done = say.loop(say.apply("sub", end, first), [out, first, middle], step)
            return say.unpack(done, lambda out, *_: say.pack(out, end))

        def after(index: Expression, then: Callable[[Expression], Expression]) -> Expression:
            return say.let(say.apply("min", say.apply("add", index, width), n), then)

        whole = say.loop(
            None,
            [spare, say.number(0)],
            lambda out, first: after(
                first, lambda middle: after(middle, lambda end: pair(out, first, middle, end))
            ),
            lambda _, first: say.apply("lt", first, n),
        )
        return say.unpack(whole, lambda out, _: out)


def _unless_equal(say: Phrases, first: Expression, rest: Expression) -> Expression:
    return say.let(first, lambda order: say.choose(say.apply("eq", order, 0), rest, order))


def _scalar_order(say: Phrases, a: Expression, b: Expression, total: bool) -> Expression:
    def holds(operator: Operator, left: Expression, right: Expression) -> Expression:
        return say.cast(say.apply(operator, left, right), I8)

    order = say.apply("sub", holds("gt", a, b), holds("lt", a, b))
    if not (isinstance(a.type, Scalar) and a.type.kind == "float"):
        return order
    if total:
        return say.apply("add", order, say.apply("sub", holds("ne", a, a), holds("ne", b, b)))
    open_ = say.apply("bit_or", holds("ne", a, a), holds("ne", b, b))
    return say.apply("add", order, say.apply("add", open_, open_))
