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
from rew.paths.builder import Builder, Room, Sorted, element_of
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

    def comparison(
        self, make: Builder, operator: Operator, left: Expression, right: Expression
    ) -> Expression:
        def compared(a: Expression, b: Expression) -> Expression:
            if operator in ("eq", "ne"):
                return (
                    self.equal(make, a, b) if operator == "eq" else make.apply("not", self.equal(make, a, b))
                )
            a, b = (b, a) if operator in ("gt", "ge") else (a, b)
            return self.precedes(make, [a], [b], make.number(operator in ("le", "ge"), BOOL), total=False)

        return make.let(left, lambda a: make.let(right, lambda b: compared(a, b)))

    def precedes(
        self,
        make: Builder,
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
            return self.precedes(make, [*xs, *lefts], [*ys, *rights], tie, total)

        match a.type:
            case Product() | Variant(is_tree=False, constructors=(_,)) if (
                width(a.type) + len(lefts) <= MOST_CHAINED
            ):
                return make.unpack(a, lambda *xs: make.unpack(b, lambda *ys: then(xs, ys)))
            case Scalar(kind=kind) if not (total and kind == "float"):
                return make.either(make.apply("lt", a, b), make.both(make.apply("eq", a, b), then((), ())))
        return make.let(
            self.order(make, a, b, total),
            lambda order: make.either(
                make.apply("lt", order, 0), make.both(make.apply("eq", order, 0), then((), ()))
            ),
        )

    def equal(self, make: Builder, a: Expression, b: Expression) -> Expression:
        if not has_arrays(a.type):
            return make.apply("eq", a, b)
        if isinstance(a.type, Variant):
            return make.apply("eq", self.order(make, a, b, total=False), 0)
        if isinstance(a.type, Product):

            def all_equal(lefts: Sequence[Expression], rights: Sequence[Expression]) -> Expression:
                first = self.equal(make, lefts[0], rights[0])
                return make.both(first, all_equal(lefts[1:], rights[1:])) if lefts[1:] else first

            return make.unpack(a, lambda *lefts: make.unpack(b, lambda *rights: all_equal(lefts, rights)))
        if element_of(a.type) == U8:
            is_as_long = make.apply("eq", make.length(a), make.length(b))
            return make.both(is_as_long, make.apply("eq", self.order(make, a, b, total=False), 0))
        return make.loop(
            make.length(a),
            [make.apply("eq", make.length(a), make.length(b))],
            lambda _, i: make.let(
                make.at(a, i), lambda x: make.let(make.at(b, i), lambda y: self.equal(make, x, y))
            ),
            lambda same: same,
        )

    def order(self, make: Builder, a: Expression, b: Expression, total: bool) -> Expression:
        """Of two variables. In the `total` order a NaN equals a NaN and follows every number."""
        match a.type:
            case Scalar():
                return _scalar_order(make, a, b, total)
            case Product():
                return make.unpack(
                    a, lambda *xs: make.unpack(b, lambda *ys: self.in_turn(make, xs, ys, total))
                )
            case Variant(is_tree=True) as variant:
                return source.Call(I8, make.span, self.function(make, variant, total), (a, b))
            case Variant() as variant:
                return self.by_constructor(make, variant, a, b, total)
            case Array(element) if element == U8:
                return source.Primitive(I8, make.span, "compare", (a, b))
        common = make.loop(
            make.apply("min", make.length(a), make.length(b)),
            [make.number(0, I8)],
            lambda _, i: self.of_any(make, make.at(a, i), make.at(b, i), total),
            lambda order: make.apply("eq", order, 0),
        )
        return _unless_equal(make, common, self.of_any(make, make.length(a), make.length(b), total))

    def of_any(self, make: Builder, left: Expression, right: Expression, total: bool) -> Expression:
        return make.let(left, lambda a: make.let(right, lambda b: self.order(make, a, b, total)))

    def in_turn(
        self, make: Builder, lefts: Sequence[Expression], rights: Sequence[Expression], total: bool
    ) -> Expression:
        if not lefts:
            return make.number(0, I8)
        first = self.order(make, lefts[0], rights[0], total)
        return (
            _unless_equal(make, first, self.in_turn(make, lefts[1:], rights[1:], total))
            if lefts[1:]
            else first
        )

    def by_constructor(
        self, make: Builder, variant: Variant, a: Expression, b: Expression, total: bool
    ) -> Expression:
        def pattern(constructor: Constructor, names: Sequence[Variable] = ()) -> Pattern:
            fields = map(make.naming, names) if names else (make.anything(f.type) for f in constructor.fields)
            return source.ConstructorPattern(variant, make.span, constructor, tuple(fields))

        def position(value: Expression) -> Expression:
            return make.match(value, *((pattern(c), make.number(c.index)) for c in variant.constructors))

        clauses = []
        for constructor in (each for each in variant.constructors if each.fields):
            xs, ys = ([Variable("", member.type) for member in constructor.fields] for _ in range(2))
            order = self.in_turn(make, [*map(make.use, xs)], [*map(make.use, ys)], total)
            clauses.append((make.all_of([pattern(constructor, xs), pattern(constructor, ys)]), order))
        pair = make.pack(a, b)
        return make.match(
            pair, *clauses, (make.anything(pair.type), self.of_any(make, position(a), position(b), total))
        )

    def function(self, make: Builder, variant: Variant, total: bool) -> str:
        if (variant, total) not in self._names:
            name = self._names[variant, total] = f"{self.definition} (order {len(self._names) + 1})"
            a, b = Variable("a", variant), Variable("b", variant)
            body = self.by_constructor(make, variant, make.use(a), make.use(b), total)
            self.functions.append(Function(name, (a, b), I8, body, None, False, False, "", make.span))
        return self._names[variant, total]

    def rank(self, make: Builder, array: Expression, key: Expression) -> Expression:
        """A binary search in which only the data, and no branch, depends on the key. The runtime has one for
        numbers."""

        def search(xs: Expression, k: Expression) -> Expression:
            def past(low: Expression, count: Expression) -> Expression:
                last = make.at(xs, make.apply("sub", make.apply("add", low, count), 1))
                if not is_plain(key.type):
                    return make.choose(make.apply("lt", last, k), make.apply("add", low, count), low)
                less = make.cast(make.apply("lt", last, k), I64)
                return make.apply("add", low, make.apply("bit_and", make.apply("neg", less), count))

            def halved(low: Expression, count: Expression) -> Expression:
                half = make.apply("shift_right", count, 1)
                return make.let(half, lambda half: make.pack(past(low, half), make.apply("sub", count, half)))

            start = [make.number(0), make.length(xs)]
            found = make.loop(None, start, halved, lambda _, count: make.apply("gt", count, 1))
            return make.unpack(found, lambda low, n: make.choose(make.apply("gt", n, 0), past(low, n), low))

        return make.let(array, lambda xs: make.let(key, lambda k: search(xs, k)))

    def sorted(self, make: Builder, sort: source.SortBy) -> Expression:
        """The keys are sorted with their positions, and the elements taken from those. The runtime sorts a
        vector of numbers, and all else is merged."""
        assert isinstance(sort.type, Array)
        key, pairs = sort.key, Array(Product((sort.key.type, I64)), sort.type.capacity)
        if not is_plain(pairs) or record(pairs).size > limits.PLAIN_BYTES:
            pairs = pairs.vector
        if by_digits := pairs.capacity is None and isinstance(key.type, Scalar):
            key = make.cast(key, {"float": F64, "signed": I64}.get(key.type.kind, U64))
            pairs = Array(Product((key.type, I64)), None)

        def filled(room: Room, n: Expression, element: Callable[[Expression], Expression]) -> Expression:
            return make.loop(n, [room], lambda out, i: make.put(out, i, element(i)))

        def of(xs: Expression, n: Expression) -> Expression:
            room = Room(pairs, make.span, make.apply("add", n, n) if by_digits else n)
            keyed = filled(room, n, lambda i: make.pack(make.bind(sort.pattern, make.at(xs, i), key), i))
            return make.let(
                Sorted(pairs, make.span, keyed) if by_digits else self.merge_sorted(make, keyed, n),
                lambda done: filled(
                    Room(sort.type, make.span, n),
                    n,
                    lambda i: make.unpack(make.at(done, i), lambda _, at: make.at(xs, at)),
                ),
            )

        return make.let(sort.array, lambda xs: make.let(make.length(xs), lambda n: of(xs, n)))

    def merge_sorted(self, make: Builder, keyed: Expression, n: Expression) -> Expression:
        passes = make.loop(
            None,
            [keyed, Room(keyed.type, make.span, n), make.number(1)],
            lambda runs, spare, width: make.pack(
                self.merged(make, runs, spare, width, n), runs, make.apply("mul", width, 2)
            ),
            lambda _runs, _spare, width: make.apply("lt", width, n),
        )
        return make.unpack(passes, lambda runs, *_: runs)

    def merged(
        self, make: Builder, runs: Expression, spare: Expression, width: Expression, n: Expression
    ) -> Expression:
        """Each two neighbouring runs of that width as one."""

        def key(index: Expression) -> Expression:
            return make.unpack(make.at(runs, index), lambda key, _: key)

        def pair(out: Expression, first: Expression, middle: Expression, end: Expression) -> Expression:
            def step(out: Expression, left: Expression, right: Expression, i: Expression) -> Expression:
                later = make.apply("lt", self.of_any(make, key(right), key(left), total=True), 0)
                spent = make.choose(make.apply("lt", left, middle), later, make.number(True, BOOL))
                return make.let(
                    make.cast(make.both(make.apply("lt", right, end), spent), I64),
                    lambda right_first: make.pack(
                        make.put(
                            out,
                            make.apply("add", first, i),
                            make.at(runs, make.choose(make.apply("ne", right_first, 0), right, left)),
                        ),
                        make.apply("add", left, make.apply("bit_xor", right_first, 1)),
                        make.apply("add", right, right_first),
                    ),
                )

            done = make.loop(make.apply("sub", end, first), [out, first, middle], step)
            return make.unpack(done, lambda out, *_: make.pack(out, end))

        def after(index: Expression, then: Callable[[Expression], Expression]) -> Expression:
            return make.let(make.apply("min", make.apply("add", index, width), n), then)

        whole = make.loop(
            None,
            [spare, make.number(0)],
            lambda out, first: after(
                first, lambda middle: after(middle, lambda end: pair(out, first, middle, end))
            ),
            lambda _, first: make.apply("lt", first, n),
        )
        return make.unpack(whole, lambda out, _: out)


def _unless_equal(make: Builder, first: Expression, rest: Expression) -> Expression:
    return make.let(first, lambda order: make.choose(make.apply("eq", order, 0), rest, order))


def _scalar_order(make: Builder, a: Expression, b: Expression, total: bool) -> Expression:
    def holds(operator: Operator, left: Expression, right: Expression) -> Expression:
        return make.cast(make.apply(operator, left, right), I8)

    order = make.apply("sub", holds("gt", a, b), holds("lt", a, b))
    if not (isinstance(a.type, Scalar) and a.type.kind == "float"):
        return order
    if total:
        return make.apply("add", order, make.apply("sub", holds("ne", a, a), holds("ne", b, b)))
    open_ = make.apply("bit_or", holds("ne", a, a), holds("ne", b, b))
    return make.apply("add", order, make.apply("add", open_, open_))
