"""Comprehensions, conversions and array patterns, in terms of loops, tests and single elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rew.lang import program as source
from rew.lang.flatten import is_inline, links, untupled
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.records import record
from rew.lang.types import BOOL, I64, Array, Product, Type, holds_tree, is_plain
from rew.paths.builder import Brief, Builder, Outermost, Room, Unchecked
from rew.paths.core.ir import bound, subpatterns, with_subpatterns
from rew.paths.trees import erased

LONGEST_SPELLED_OUT = 8  # A longer pattern of literals is compared by a loop.
LARGEST_BRANCHLESS = 64  # bytes of an element, and operations to make it

_Named = source.Use | source.Constant | source.Tuple | source.Construct
_CHEAP = {
    "add", "sub", "mul", "neg", "not", "abs", "min", "max", "cast", "len",
    "bit_and", "bit_or", "bit_xor", "bit_not", "shift_left", "shift_right",
}  # fmt: skip


def comprehension(node: source.Comprehension) -> Expression:
    make, each, type_ = Builder(node.span), node.each, node.type
    assert isinstance(type_, Array)
    if in_place := _by_index(node):
        return in_place
    out, count = Variable("out", type_), Variable("count", I64)
    roomy = is_inline(type_) and bool(links(type_.element))  # Then a subtree can be built at its place.
    if node.condition and not (roomy or _is_branchless(node)):
        pushed = Unchecked(type_, node.span, "push", (make.use(out), node.element))
        next_ = make.choose(node.condition, pushed, make.use(out))
        return source.Loop(
            type_, node.span, each, make.naming(out), source.ArrayOf(type_, node.span, ()), None, next_
        )
    blank = isinstance(node.element, source.Construct) and not node.element.fields
    known = all(isinstance(end, source.Constant) for end in (each.source, each.stop))
    if blank and type_.fixed and known and not _may_miss(each.pattern):
        return source.ArrayOf(type_, node.span, (node.element,) * (type_.capacity or 0))

    def filled(length: Expression, first: Expression, stop: Expression | None = None) -> Expression:
        start = make.pack(Room(type_, node.span, length), make.number(0))

        def stored(kept: Expression) -> Expression:
            changed = make.initial(make.use(out), make.use(count), node.element)
            return make.pack(changed, make.apply("add", make.use(count), kept))

        if not node.condition:
            next_ = stored(make.number(1))
        elif roomy:
            next_ = make.choose(
                node.condition, stored(make.number(1)), make.pack(make.use(out), make.use(count))
            )
        else:
            next_ = make.let(make.cast(node.condition, I64), stored)
        rounds = source.Each(each.pattern, first, stop)
        loop = Brief(start.type, node.span, rounds, make.naming(out, count), start, None, next_)
        if not node.condition:
            return make.unpack(loop, lambda out, _: out)
        return make.unpack(
            loop, lambda out, n: Unchecked(type_, node.span, "slice", (out, make.number(0), n))
        )

    def counted(first: Expression, stop: Expression) -> Expression:
        length = make.apply("sub", make.cast(stop, I64), make.cast(first, I64))
        return filled(make.choose(make.apply("lt", first, stop), length, make.number(0)), first, stop)

    def mapped(xs: Expression) -> Expression:
        """Subtrees stay where they are."""
        if node.condition or erased(xs.type) != erased(type_) or not links(type_.element):
            return filled(make.length(xs), xs)
        return make.loop(
            make.length(xs),
            [xs],
            lambda out, i: make.put(out, i, make.bind(each.pattern, make.at(out, i), node.element)),
        )

    if stop := each.stop:
        return make.let(each.source, lambda first: make.let(stop, lambda stop: counted(first, stop)))
    return make.let(each.source, mapped)


def _by_index(node: source.Comprehension) -> Expression | None:
    """`[f(xs[i]) for i in 0 .. len(xs)]` leaves subtrees where they are too. Its state hides `xs`."""
    match _uncast(node.each.source), node.each.stop and _uncast(node.each.stop), node.each.pattern:
        case (
            source.Constant(value=0),
            source.Primitive(operator="len", operands=(source.Use(variable=xs),)),
            source.Binding(variable=i),
        ) if not node.condition and erased(xs.type) == erased(node.type) and holds_tree(xs.type):
            pass
        case _:
            return None
    parts = list(source.subexpressions(node.element))
    operations = [
        (part.operator, *map(_variable, part.operands))
        for part in parts
        if isinstance(part, source.Primitive)
    ]
    indexed, measured = operations.count(("index", xs, i)), operations.count(("len", xs))
    if not indexed or sum(_variable(part) is xs for part in parts) > indexed + measured:
        return None
    make = Builder(node.span)
    next_ = make.put(make.use(xs), make.use(i), node.element)
    return Brief(xs.type, node.span, node.each, make.naming(xs), make.use(xs), None, next_)


def _uncast(value: Expression) -> Expression:
    match value:
        case source.Primitive(operator="cast", operands=(inner,)) if inner.type == value.type:
            return inner
    return value


def _variable(value: Expression) -> Variable | None:
    return inner.variable if isinstance(inner := _uncast(value), source.Use) else None


def _is_branchless(node: source.Comprehension) -> bool:
    """Whether a filter can do without a branch: it writes every element, and counts those that it keeps. For
    that an element must be cheap and cannot fail, and there must be room for them all."""
    assert isinstance(node.type, Array)
    parts = list(source.subexpressions(node.element))
    cheap = all(
        isinstance(part, _Named) or (isinstance(part, source.Primitive) and part.operator in _CHEAP)
        for part in parts
    )
    small = is_plain(node.element.type) and record(node.element.type).size <= LARGEST_BRANCHLESS
    return (
        cheap and small and len(parts) <= LARGEST_BRANCHLESS and (not node.each.stop or is_inline(node.type))
    )


def literal(node: source.ArrayOf) -> Expression | None:
    """One whose subtrees come from calls is filled in one element after another, so that each has a place."""
    assert isinstance(node.type, Array)
    calls = any(isinstance(part, source.Call) for part in source.subexpressions(node))
    if not (calls and is_inline(node.type) and links(node.type.element)):
        return None
    make = Builder(node.span)
    array: Expression = Room(node.type, node.span, make.number(len(node.items)))
    for n, item in enumerate(node.items):
        array = make.initial(array, make.number(n), item)
    return array


def conversion(node: source.Convert) -> Expression | None:
    """None if only the storage of the outermost array changes."""
    make, old, new = Builder(node.span), node.value.type, node.type

    def converted(value: Expression, type_: Type) -> Expression:
        return source.Convert(type_, node.span, value)

    if isinstance(new, Product):
        return make.unpack(node.value, lambda *items: make.pack(*map(converted, items, new.items)))
    assert isinstance(old, Array) and isinstance(new, Array)
    if erased(old.element) == erased(new.element):
        return None
    item = Variable("", old.element)
    outer = Outermost(replace(new, element=old.element), node.span, node.value, new)
    each = source.Each(make.naming(item), outer, None)
    return source.Comprehension(new, node.span, each, None, converted(make.use(item), new.element))


def without_arrays(clause: source.Clause) -> source.Clause:
    """Each array pattern only names its array. The guard tests that, and both it and the body take it
    apart."""
    postponed: list[tuple[Expression, Pattern]] = []

    def outer(pattern: Pattern) -> Pattern:
        if not _has_arrays(pattern):
            return pattern
        if not isinstance(pattern, source.ArrayPattern | source.OrPattern):
            return with_subpatterns(pattern, outer)
        make, whole = Builder(pattern.span), Variable("", pattern.type)
        postponed.append((make.use(whole), pattern))
        return make.naming(whole)

    def binding(body: Expression) -> Expression:
        for value, pattern in postponed:
            body = _bound(value, pattern, body)
        return body

    pattern, make = outer(clause.pattern), Builder(clause.pattern.span)
    if not postponed:
        return clause
    tests = [*(_test(*each) for each in postponed), *([binding(clause.guard)] if clause.guard else [])]
    return source.Clause(pattern, _all(make, tests), binding(clause.body), clause.span)


def _has_arrays(pattern: Pattern) -> bool:
    return isinstance(pattern, source.ArrayPattern) or any(map(_has_arrays, subpatterns(pattern)))


def _all(make: Builder, tests: Sequence[Expression]) -> Expression:
    return make.both(tests[0], _all(make, tests[1:])) if tests[1:] else tests[0]


def _parts(array: Expression, pattern: source.ArrayPattern) -> list[tuple[Expression, Pattern]]:
    make = Builder(pattern.span)
    parts = [(make.at(array, make.number(n)), item) for n, item in enumerate(pattern.items)]
    if pattern.rest:
        operands = array, make.number(len(parts)), make.length(array)
        parts.append((Unchecked(pattern.rest.type, pattern.span, "slice", operands), pattern.rest))
    return parts


def _test(value: Expression, pattern: Pattern) -> Expression:
    make = Builder(pattern.span)
    yes, no = (make.number(answer, BOOL) for answer in (True, False))
    if not isinstance(pattern, source.ArrayPattern):
        choices = pattern.alternatives if isinstance(pattern, source.OrPattern) else (pattern,)
        return make.match(value, *((each, yes) for each in choices), (make.anything(value.type), no))
    literals = [make.number(p.value, p.type) for p in pattern.items if isinstance(p, source.LiteralPattern)]
    if len(literals) == len(pattern.items) > LONGEST_SPELLED_OUT and not pattern.rest:
        assert isinstance(value.type, Array)
        return make.apply("eq", value, source.ArrayOf(value.type.vector, pattern.span, tuple(literals)))
    fits = make.apply("ge" if pattern.rest else "eq", make.length(value), len(pattern.items))
    return _all(make, [fits, *(_test(*part) for part in _parts(value, pattern) if _may_miss(part[1]))])


def _may_miss(pattern: Pattern) -> bool:
    naming = isinstance(pattern, source.Binding | source.TuplePattern | source.Wildcard)
    return not naming or any(map(_may_miss, subpatterns(pattern)))


def _bound(value: Expression, pattern: Pattern, body: Expression) -> Expression:
    """The body, with the names of a pattern that is known to match."""
    make, names = Builder(pattern.span), list(bound(pattern))
    if not names:
        return body
    if isinstance(pattern, source.ArrayPattern):
        for part in reversed(_parts(value, pattern)):
            body = _bound(*part, body)
        return body
    if isinstance(pattern, source.OrPattern):
        found = make.match(
            value, *((each, make.pack(*map(make.use, names))) for each in pattern.alternatives)
        )
        return make.match(found, (make.naming(*names), body))
    return make.match(value, (pattern, body))


def entry(function: source.Function, name: str) -> source.Function | None:
    """What is called from outside, if that must turn vectors with subtrees into inline arrays or back."""

    def outside(type_: Type) -> Type:
        if isinstance(type_, Product):
            return Product(tuple([outside(item) for item in type_.items]))
        return type_.vector if isinstance(type_, Array) and type_.is_tree else type_

    types = [*(parameter.type for parameter in function.parameters), function.result]
    if not any(isinstance(part, Array) and part.is_tree and part != part.vector for part in untupled(*types)):
        return None
    make, given = Builder(function.span), {p: Variable(p.name, outside(p.type)) for p in function.parameters}
    arguments = tuple(source.Convert(p.type, function.span, make.use(own)) for p, own in given.items())
    call = source.Call(function.result, function.span, function.name, arguments)
    return replace(
        function,
        name=name,
        parameters=tuple(given.values()),
        result=(result := outside(function.result)),
        body=source.Convert(result, function.span, call),
        target=function.target and given[function.target],
    )
