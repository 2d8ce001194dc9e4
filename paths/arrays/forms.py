"""Comprehensions, conversions and array patterns, in terms of loops, tests and single elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rew.lang import program as source
from rew.lang.flatten import is_inline, links, untupled
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.records import record
from rew.lang.types import BOOL, I64, Array, Product, Type, holds_tree, is_plain
from rew.paths.arrays.phrases import Brief, Outermost, Phrases, Room, Unchecked
from rew.paths.core.ir import bound, subpatterns, with_subpatterns
from rew.paths.trees import untexted

LONGEST_SPELLED_OUT = 8  # A longer pattern of literals is compared by a loop.
LARGEST_SIFTED = 64  # bytes of an element, and operations to make it

_Named = source.Use | source.Constant | source.Tuple | source.Construct
_CHEAP = {
    "add", "sub", "mul", "neg", "not", "abs", "min", "max", "cast", "len",
    "bit_and", "bit_or", "bit_xor", "bit_not", "shift_left", "shift_right",
}  # fmt: skip


def comprehension(node: source.Comprehension) -> Expression:
    say, each, type_ = Phrases(node.span), node.each, node.type
    assert isinstance(type_, Array)
    if in_place := _by_index(node):
        return in_place
    out, count = Variable("out", type_), Variable("count", I64)
    roomy = is_inline(type_) and bool(links(type_.element))  # Then a subtree can be built at its place.
    if node.condition and not (roomy or _is_sifted(node)):
        pushed = Unchecked(type_, node.span, "push", (say.use(out), node.element))
        next_ = say.choose(node.condition, pushed, say.use(out))
        return source.Loop(
            type_, node.span, each, say.naming(out), source.ArrayOf(type_, node.span, ()), None, next_
        )
    blank = isinstance(node.element, source.Construct) and not node.element.fields
    known = all(isinstance(end, source.Constant) for end in (each.source, each.stop))
    if blank and type_.fixed and known and not _may_miss(each.pattern):
        return source.ArrayOf(type_, node.span, (node.element,) * (type_.capacity or 0))

    def filled(length: Expression, first: Expression, stop: Expression | None = None) -> Expression:
        start = say.pack(Room(type_, node.span, length), say.number(0))

        def stored(kept: Expression) -> Expression:
            changed = say.initial(say.use(out), say.use(count), node.element)
            return say.pack(changed, say.apply("add", say.use(count), kept))

        if not node.condition:
            next_ = stored(say.number(1))
        elif roomy:
            next_ = say.choose(node.condition, stored(say.number(1)), say.pack(say.use(out), say.use(count)))
        else:
            next_ = say.let(say.cast(node.condition, I64), stored)
        rounds = source.Each(each.pattern, first, stop)
        loop = Brief(start.type, node.span, rounds, say.naming(out, count), start, None, next_)
        if not node.condition:
            return say.unpack(loop, lambda out, _: out)
        return say.unpack(loop, lambda out, n: Unchecked(type_, node.span, "slice", (out, say.number(0), n)))

    def counted(first: Expression, stop: Expression) -> Expression:
        length = say.apply("sub", say.cast(stop, I64), say.cast(first, I64))
        return filled(say.choose(say.apply("lt", first, stop), length, say.number(0)), first, stop)

    def mapped(xs: Expression) -> Expression:
        """Subtrees stay where they are."""
        if node.condition or untexted(xs.type) != untexted(type_) or not links(type_.element):
            return filled(say.length(xs), xs)
        return say.loop(
            say.length(xs),
            [xs],
            lambda out, i: say.put(out, i, say.bind(each.pattern, say.at(out, i), node.element)),
        )

    if stop := each.stop:
        return say.let(each.source, lambda first: say.let(stop, lambda stop: counted(first, stop)))
    return say.let(each.source, mapped)


def _by_index(node: source.Comprehension) -> Expression | None:
    """`[f(xs[i]) for i in 0 .. len(xs)]` leaves subtrees where they are too. Its state hides `xs`."""
    match _uncast(node.each.source), node.each.stop and _uncast(node.each.stop), node.each.pattern:
        case (
            source.Constant(value=0),
            source.Primitive(operator="len", operands=(source.Use(variable=xs),)),
            source.Binding(variable=i),
        ) if not node.condition and untexted(xs.type) == untexted(node.type) and holds_tree(xs.type):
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
    say = Phrases(node.span)
    next_ = say.put(say.use(xs), say.use(i), node.element)
    return Brief(xs.type, node.span, node.each, say.naming(xs), say.use(xs), None, next_)


def _uncast(value: Expression) -> Expression:
    match value:
        case source.Primitive(operator="cast", operands=(inner,)) if inner.type == value.type:
            return inner
    return value


def _variable(value: Expression) -> Variable | None:
    return inner.variable if isinstance(inner := _uncast(value), source.Use) else None


def _is_sifted(node: source.Comprehension) -> bool:
    """Whether a filter can do without a branch: it writes every element, and counts those that it keeps. For
    that an element must be cheap and cannot fail, and there must be room for them all."""
    assert isinstance(node.type, Array)
    parts = list(source.subexpressions(node.element))
    cheap = all(
        isinstance(part, _Named) or (isinstance(part, source.Primitive) and part.operator in _CHEAP)
        for part in parts
    )
    small = is_plain(node.element.type) and record(node.element.type).size <= LARGEST_SIFTED
    return cheap and small and len(parts) <= LARGEST_SIFTED and (not node.each.stop or is_inline(node.type))


def literal(node: source.ArrayOf) -> Expression | None:
    """One whose subtrees come from calls is filled in one element after another, so that each has a place."""
    assert isinstance(node.type, Array)
    calls = any(isinstance(part, source.Call) for part in source.subexpressions(node))
    if not (calls and is_inline(node.type) and links(node.type.element)):
        return None
    say = Phrases(node.span)
    array: Expression = Room(node.type, node.span, say.number(len(node.items)))
    for n, item in enumerate(node.items):
        array = say.initial(array, say.number(n), item)
    return array


def conversion(node: source.Convert) -> Expression | None:
    """None if only the storage of the outermost array changes."""
    say, old, new = Phrases(node.span), node.value.type, node.type

    def converted(value: Expression, type_: Type) -> Expression:
        return source.Convert(type_, node.span, value)

    if isinstance(new, Product):
        return say.unpack(node.value, lambda *items: say.pack(*map(converted, items, new.items)))
    assert isinstance(old, Array) and isinstance(new, Array)
    if untexted(old.element) == untexted(new.element):
        return None
    item = Variable("", old.element)
    outer = Outermost(replace(new, element=old.element), node.span, node.value, new)
    each = source.Each(say.naming(item), outer, None)
    return source.Comprehension(new, node.span, each, None, converted(say.use(item), new.element))


def without_arrays(clause: source.Clause) -> source.Clause:
    """Each array pattern only names its array. The guard tests that, and both it and the body take it
    apart."""
    postponed: list[tuple[Expression, Pattern]] = []

    def outer(pattern: Pattern) -> Pattern:
        if not _has_arrays(pattern):
            return pattern
        if not isinstance(pattern, source.ArrayPattern | source.OrPattern):
            return with_subpatterns(pattern, outer)
        say, whole = Phrases(pattern.span), Variable("", pattern.type)
        postponed.append((say.use(whole), pattern))
        return say.naming(whole)

    def binding(body: Expression) -> Expression:
        for value, pattern in postponed:
            body = _bound(value, pattern, body)
        return body

    pattern, say = outer(clause.pattern), Phrases(clause.pattern.span)
    if not postponed:
        return clause
    tests = [*(_test(*each) for each in postponed), *([binding(clause.guard)] if clause.guard else [])]
    return source.Clause(pattern, _all(say, tests), binding(clause.body), clause.span)


def _has_arrays(pattern: Pattern) -> bool:
    return isinstance(pattern, source.ArrayPattern) or any(map(_has_arrays, subpatterns(pattern)))


def _all(say: Phrases, tests: Sequence[Expression]) -> Expression:
    return say.both(tests[0], _all(say, tests[1:])) if tests[1:] else tests[0]


def _parts(array: Expression, pattern: source.ArrayPattern) -> list[tuple[Expression, Pattern]]:
    say = Phrases(pattern.span)
    parts = [(say.at(array, say.number(n)), item) for n, item in enumerate(pattern.items)]
    if pattern.rest:
        operands = array, say.number(len(parts)), say.length(array)
        parts.append((Unchecked(pattern.rest.type, pattern.span, "slice", operands), pattern.rest))
    return parts


def _test(value: Expression, pattern: Pattern) -> Expression:
    say = Phrases(pattern.span)
    yes, no = (say.number(answer, BOOL) for answer in (True, False))
    if not isinstance(pattern, source.ArrayPattern):
        choices = pattern.alternatives if isinstance(pattern, source.OrPattern) else (pattern,)
        return say.match(value, *((each, yes) for each in choices), (say.anything(value.type), no))
    literals = [say.number(p.value, p.type) for p in pattern.items if isinstance(p, source.LiteralPattern)]
    if len(literals) == len(pattern.items) > LONGEST_SPELLED_OUT and not pattern.rest:
        assert isinstance(value.type, Array)
        return say.apply("eq", value, source.ArrayOf(value.type.vector, pattern.span, tuple(literals)))
    fits = say.apply("ge" if pattern.rest else "eq", say.length(value), len(pattern.items))
    return _all(say, [fits, *(_test(*part) for part in _parts(value, pattern) if _may_miss(part[1]))])


def _may_miss(pattern: Pattern) -> bool:
    naming = isinstance(pattern, source.Binding | source.TuplePattern | source.Wildcard)
    return not naming or any(map(_may_miss, subpatterns(pattern)))


def _bound(value: Expression, pattern: Pattern, body: Expression) -> Expression:
    """The body, with the names of a pattern that is known to match."""
    say, names = Phrases(pattern.span), list(bound(pattern))
    if not names:
        return body
    if isinstance(pattern, source.ArrayPattern):
        for part in reversed(_parts(value, pattern)):
            body = _bound(*part, body)
        return body
    if isinstance(pattern, source.OrPattern):
        found = say.match(value, *((each, say.pack(*map(say.use, names))) for each in pattern.alternatives))
        return say.match(found, (say.naming(*names), body))
    return say.match(value, (pattern, body))


def entry(function: source.Function, name: str) -> source.Function | None:
    """What is called from outside, if that must turn vectors with subtrees into inline arrays or back."""

    def outside(type_: Type) -> Type:
        if isinstance(type_, Product):
            return Product(tuple([outside(item) for item in type_.items]))
        return type_.vector if isinstance(type_, Array) and type_.is_tree else type_

    types = [*(parameter.type for parameter in function.parameters), function.result]
    if not any(isinstance(part, Array) and part.is_tree and part != part.vector for part in untupled(*types)):
        return None
    say, given = Phrases(function.span), {p: Variable(p.name, outside(p.type)) for p in function.parameters}
    arguments = tuple(source.Convert(p.type, function.span, say.use(own)) for p, own in given.items())
    call = source.Call(function.result, function.span, function.name, arguments)
    return replace(
        function,
        name=name,
        parameters=tuple(given.values()),
        result=(result := outside(function.result)),
        body=source.Convert(result, function.span, call),
        target=function.target and given[function.target],
    )
