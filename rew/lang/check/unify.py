"""Types while they are being inferred.

Parameters and results are annotated, so all that is ever open is the type of a literal or of `fail`, and the
type arguments of something generic. Unification lets it flow from any side, and what nothing decides is `int`
or `float`.

Types that differ only in storage are the same here: arrays of one element type, and Python's `X` and `X |
None`. How each value is stored is found afterwards, in `exact.py`. But nothing converts one instance of a
variant to another, so there the type arguments must be the same *exactly*.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from rew.lang.check.types.generics import Generic, TypeVariable
from rew.lang.source import Span
from rew.lang.types import F64, I64, OPTIONAL, Array, Arrow, Product, Scalar, Type, Variant, present

Kind: TypeAlias = Literal["any", "number", "integer", "float"]

# Stands for a type whose error has been reported. It agrees with every other, so no more follow.
INVALID = Scalar("?", "ptr", 8)


@dataclass(slots=True, eq=False)
class Unknown:
    """Some type of the given kind, until it is found to be the same as another."""

    kind: Kind = "any"
    same_as: Open | None = None


@dataclass(slots=True, eq=False)
class Argument:
    """What a type variable stands for at one mention of something generic.

    Unless it has to be `exactly` some other type, it gets the least `storage` that holds all that it is
    given.
    """

    shape: Unknown = field(default_factory=Unknown)
    exactly: Open | None = None
    storage: Type | None = None


@dataclass(frozen=True, slots=True, eq=False)
class OpenProduct:
    items: tuple[Open, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OpenArray:
    """One that was declared is stored `like` that declaration."""

    element: Open
    like: Array = field(default=Array(INVALID))


@dataclass(frozen=True, slots=True, eq=False)
class OpenVariant:
    generic: Generic
    arguments: tuple[Open, ...]
    span: Span


Open: TypeAlias = Type | Unknown | Argument | OpenProduct | OpenArray | OpenVariant
ARRAYS = (Array, OpenArray)
PRODUCTS = (Product, OpenProduct)


@dataclass(frozen=True, slots=True, eq=False)
class FunctionType:
    """That of a parameter. It is the type of no value."""

    parameters: tuple[Open, ...]
    result: Open
    pure: bool

    @staticmethod
    def of(arrow: Arrow) -> FunctionType:
        return FunctionType(arrow.parameters, arrow.result, arrow.pure)

    @property
    def outside(self) -> Arrow | None:
        """The same as the type of a C function, if it has only scalars."""
        scalars = [type_ for type_ in (*self.parameters, self.result) if type(type_) is Scalar]
        is_all = len(scalars) > len(self.parameters)
        return Arrow(tuple(scalars[:-1]), scalars[-1], self.pure) if is_all else None


def known(type_: Open) -> Open:
    """What has been found out about the outermost part of a type."""
    found = type_
    while True:
        if isinstance(found, Unknown) and found.same_as is not None:
            found = found.same_as
        elif isinstance(found, Argument):
            found = found.shape
        elif isinstance(found, OpenVariant) and found.generic.name == OPTIONAL:
            found = found.arguments[0]
        elif isinstance(found, Variant) and found.is_optional:
            found = present(found)
        else:
            break
    if isinstance(type_, Unknown) and found is not type_:
        type_.same_as = found
    return found


def unify(left: Open, right: Open) -> bool:
    """Make two types the same, if they can be."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        left, right = known(left), known(right)
        if left is right:
            continue
        if isinstance(left, Unknown):
            agree = _bind(left, right)
        elif isinstance(right, Unknown):
            agree = _bind(right, left)
        elif agree := left is INVALID or right is INVALID:
            for leaf in (*open_leaves(left), *open_leaves(right)):
                if isinstance(leaf, Unknown):
                    leaf.same_as = INVALID
        elif isinstance(left, PRODUCTS) and isinstance(right, PRODUCTS):
            agree = len(left.items) == len(right.items)
            pairs = zip(reversed(left.items), reversed(right.items), strict=False)
            pending += [(one, other) for one, other in pairs if one is not other]
        elif isinstance(left, ARRAYS) and isinstance(right, ARRAYS):
            agree = True
            pending.append((left.element, right.element))
        else:
            agree = _unify_exactly(left, right)
        if not agree:
            return False
    return True


def open_leaves(type_: Open) -> Iterator[Open]:
    pending = [type_]
    while pending:
        if parts := _parts(type_ := known(pending.pop())):
            pending += reversed(parts)
        else:
            yield type_


def dimensions(type_: Open) -> int:
    """How often a value can be indexed."""
    return 1 + dimensions(found.element) if isinstance(found := known(type_), ARRAYS) else 0


def array_depth(type_: Open) -> int:
    """How many arrays lie within each other in a type."""
    deepest, pending = 0, [(type_, 0)]
    while pending:
        type_, depth = pending.pop()
        depth += isinstance(type_ := known(type_), ARRAYS)
        deepest = max(deepest, depth)
        pending += ((part, depth) for part in _parts(type_))
    return deepest


def settled(type_: Open, done: dict[OpenProduct, Product] | None = None) -> Type:
    """The type as far as it is known, with defaults for the rest. Once all is known, `done` saves work."""
    match found := known(type_):
        case Unknown():
            return F64 if found.kind == "float" else I64
        case OpenProduct():
            done = {} if done is None else done
            if found not in done:
                done[found] = Product(tuple([settled(item, done) for item in found.items]))
            return done[found]
        case OpenArray():
            return replace(found.like, element=settled(found.element, done))
        case _:
            return declared(found)


def declared(type_: Open) -> Type:
    """A type that was written in something generic, with the storage that it has at one mention."""
    match found := exact(type_):
        case Argument() | Unknown():
            return (isinstance(found, Argument) and found.storage) or settled(found)
        case OpenProduct():
            return Product(tuple([declared(item) for item in found.items]))
        case OpenArray():
            return replace(found.like, element=declared(found.element))
        case OpenVariant():
            return found.generic.instance([declared(each) for each in found.arguments], found.span)
        case _:
            return found


def exact(type_: Open) -> Open:
    while isinstance(type_, Argument) and type_.exactly is not None:
        type_ = type_.exactly
    return type_


def _parts(type_: Open) -> Sequence[Open]:
    if isinstance(type_, PRODUCTS):
        return type_.items
    if isinstance(type_, ARRAYS):
        return (type_.element,)
    return type_.arguments if isinstance(type_, OpenVariant) else ()


def _unify_exactly(left: Open, right: Open) -> bool:
    left, right = exact(left), exact(right)
    if left is right:
        return True
    if isinstance(right, Argument) or (isinstance(right, OpenVariant) and not isinstance(left, Argument)):
        left, right = right, left
    match left:
        case Argument():
            if (agree := unify(left, right)) and not _mentions(right, left):
                left.exactly = right
            return agree
        case _ if left is INVALID or right is INVALID:
            return unify(left, right)
        case OpenVariant(generic, own):
            if isinstance(right, OpenVariant) and right.generic is generic:
                others: Sequence[Open] = right.arguments
            elif generic.name == OPTIONAL and not (isinstance(right, Variant) and right.is_optional):
                others = [right] * _is_nullable(right)
            else:
                others = (
                    right.arguments if isinstance(right, Variant) and right.family == generic.name else ()
                )
        case Product(own) | OpenProduct(own) if isinstance(right, PRODUCTS):
            others = right.items
        case Array() | OpenArray() if isinstance(right, ARRAYS) and _storage(left) == _storage(right):
            own, others = (left.element,), (right.element,)
        case _:
            return left == right
    return len(own) == len(others) and all([*map(_unify_exactly, own, others)])


def _mentions(type_: Open, argument: Argument) -> bool:
    """Only `X | None` can, since it has the shape of `X`."""
    while isinstance(type_ := exact(type_), OpenVariant) and type_.generic.name == OPTIONAL:
        type_ = type_.arguments[0]
    return type_ is argument


def _is_nullable(type_: Open) -> bool:
    if isinstance(type_, OpenVariant):
        return type_.generic.definition.nullable
    return isinstance(type_, Variant) and type_.absent is not None


def _storage(array: Array | OpenArray) -> Array:
    return replace(array if isinstance(array, Array) else array.like, element=INVALID)


def _bind(unknown: Unknown, other: Open) -> bool:
    if isinstance(other, Unknown):
        kinds = {unknown.kind, other.kind}
        if kinds == {"integer", "float"}:
            return False
        if other.kind == "any" or unknown.kind in ("integer", "float"):
            other.kind = unknown.kind
    elif unknown.kind == "any":
        is_open = isinstance(other, OpenProduct | OpenArray | OpenVariant)
        if is_open and any(leaf is unknown for leaf in open_leaves(other)):
            return False
    elif other is not INVALID and not _has_kind(other, unknown.kind):
        return False
    unknown.same_as = other
    return True


def _has_kind(type_: Open, kind: Kind) -> bool:
    if not isinstance(type_, Scalar) or isinstance(type_, TypeVariable):
        return isinstance(type_, TypeVariable)
    return type_.is_number and (kind == "number" or type_.is_integer == (kind == "integer"))
