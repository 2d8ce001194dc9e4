"""What is known of a Python value before the checker has given it a type.

The language has one kind of array. Python has lists, tuples, strings and NumPy's arrays, on which the same
syntax means different things, and its lists can be shared.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce
from typing import TypeAlias, TypeVar

from numpy import ndarray

from rew.python.adt import Adt

_DEEPEST = 8  # Of what a join tells apart, so that `x = [x]` in a loop comes to an end.
_GREATEST = 4  # Of the lower bounds that are told apart, for the same reason.

Path: TypeAlias = tuple[int, ...]  # Indices of `parts`.


class Shared(Enum):
    """The marks of lists that can never be changed, each with the reason."""

    PARAMETER = "it may be the caller's list"
    FIELD = "it may be a field of a value"
    REPEATED = "it may stand in its list more than once"
    RETURNED = "the function that returned it may have put it in its list more than once"


class Product:
    """Stands for `tuple` where the length is known and is at least two, as in the language."""


class Function:
    """The class of a function argument, whose one part is its result."""


@dataclass(frozen=True, slots=True)
class Fact:
    """`class_` is `object` if it is not known, and `None` if no value gets here, as for an element of `[]`.

    `parts` are the items of a `Product`, or the one fact that holds of all the elements of an array. `least`
    is a lower bound of an integer that is not negative. Two lists may be the same only if their `lists` have
    a mark in common; a value whose inside is not followed has the marks of all the lists that it holds.

    `arguments` are those of a generic class, or the parameters of a function. One that is `optional` may be
    `None` instead.
    """

    class_: type | None
    parts: tuple[Fact, ...] = ()
    least: int | None = None
    lists: frozenset[Hashable] = frozenset()
    arguments: tuple[Fact, ...] = ()
    optional: bool = False

    @property
    def is_number(self) -> bool:
        return self.class_ in (int, float)

    @property
    def is_array(self) -> bool:
        return self.class_ in (list, tuple, str, bytes, ndarray, Sequence)

    @property
    def is_sequence(self) -> bool:
        return self.is_array or self.class_ is Product

    @property
    def is_matrix(self) -> bool:
        return self.class_ is self.element.class_ is ndarray

    @property
    def is_adt(self) -> bool:
        return self.class_ is not None and issubclass(self.class_, Adt)

    @property
    def element(self) -> Fact:
        """What holds of every item of a sequence."""
        if self.class_ in (None, str):
            return self
        return joined(*self.parts) if self.is_sequence else replace(UNKNOWN, lists=self.lists)

    @property
    def as_array(self) -> Fact:
        return replace(self, class_=tuple, parts=(self.element,)) if self.class_ is Product else self

    @property
    def class_name(self) -> str:
        return (tuple if self.class_ is Product else self.class_ or object).__name__

    @property
    def reach(self) -> frozenset[Hashable]:
        """The marks of all the lists in it."""
        return self.lists.union(*[part.reach for part in self.parts])

    def items(self, count: int) -> tuple[Fact, ...]:
        """What it unpacks to."""
        return self.parts if self.class_ is Product and len(self.parts) == count else (self.element,) * count

    def levels(self, path: Path = ()) -> Iterator[tuple[Path, Fact]]:
        """Itself and its parts, at any depth."""
        yield path, self
        for index, part in enumerate(self.parts):
            yield from part.levels((*path, index))

    def remarked(self, marks: Callable[[frozenset[Hashable]], frozenset[Hashable]]) -> Fact:
        """With other marks on each list in it."""
        parts = tuple([part.remarked(marks) for part in self.parts])
        return replace(self, parts=parts, lists=self.lists and marks(self.lists))

    def marked(self, *marks: Hashable) -> Fact:
        return self.remarked(lambda own: own.union(marks))


NOTHING, UNKNOWN, BOOL, INT, FLOAT = (Fact(class_) for class_ in (None, object, bool, int, float))
NATURAL, NONE = Fact(int, least=0), Fact(None, optional=True)
VARIABLE = Fact(TypeVar)  # In generic code, of a value whose type is a variable.
STR, BYTES = Fact(str, (UNKNOWN,)), Fact(bytes, (NATURAL,))


def at_least(least: int | None) -> Fact:
    return INT if least is None or least < 0 else Fact(int, least=min(least, _GREATEST))


def tuple_of(items: Sequence[Fact]) -> Fact:
    return Fact(Product, tuple(items)) if len(items) > 1 else Fact(tuple, (joined(*items),))


def field(declared: Fact, owner: Fact) -> Fact:
    return declared.remarked(lambda _: owner.lists | {Shared.FIELD})


def joined(*facts: Fact) -> Fact:
    """What holds of a value that is one of these."""
    return reduce(_join, facts, NOTHING)


def _join(one: Fact, other: Fact, depth: int = 0) -> Fact:
    if one.optional or other.optional:
        return replace(
            _join(replace(one, optional=False), replace(other, optional=False), depth), optional=True
        )
    if one.class_ is None or one == other:
        return other
    if other.class_ is None:
        return one
    classes: set[type | None] = {one.class_, other.class_}
    if classes == {int}:
        return INT if one.least is None or other.least is None else at_least(min(one.least, other.least))
    if classes == {int, float}:
        return FLOAT
    if one.is_sequence and other.is_sequence and depth < _DEEPEST:
        if classes != {Product} or len(one.parts) != len(other.parts):
            one, other = one.as_array, other.as_array
            classes = {one.class_, other.class_}
        # Of two classes, the one that allows less.
        class_ = (
            one.class_ if len(classes) == 1 else next((c for c in (str, ndarray) if c in classes), Sequence)
        )
        parts = tuple([_join(a, b, depth + 1) for a, b in zip(one.parts, other.parts, strict=True)])
        return Fact(class_, parts, lists=one.lists | other.lists)
    if TypeVar in classes and classes <= {TypeVar, int, float}:
        return FLOAT if float in classes else VARIABLE
    if len(classes) > 1 or one.parts or depth > _DEEPEST:
        return Fact(object, lists=one.reach | other.reach)
    arguments = tuple([_join(*pair, depth + 1) for pair in zip(one.arguments, other.arguments, strict=False)])
    return Fact(one.class_, lists=one.reach | other.reach, arguments=arguments)


def conformed(found: Fact, declared: Fact) -> Fact:
    """What is known of a value once it is stored under an annotation."""
    if found.optional and found.class_ is not None:
        return replace(conformed(replace(found, optional=False), declared), optional=True)
    if declared.arguments and declared.class_ is found.class_:
        return replace(found, arguments=declared.arguments)
    if declared.is_array and found.is_sequence and found.class_ is not str:
        return replace(found.as_array, parts=(conformed(found.element, declared.element),))
    if declared.class_ is found.class_ is Product:
        return tuple_of([conformed(*pair) for pair in zip(found.items(len(declared.parts)), declared.parts)])  # noqa: B905
    if found.class_ is None:
        return declared.remarked(lambda _: frozenset())
    return declared if declared.class_ is float or declared.least is not None else found
