"""What type checkers see of a compiled function. Nothing imports this at run time.

In a body, or given values, a function is as it was declared, with parameters `P` and the result `R`. But a
parameter of an `Adt` class also takes a `rew.Tree`, which changes the result. Python's types cannot map one
list of parameters to another, so each of the first four positions has overloads for the last tree of a call.
"""

# The overloads overlap on purpose, and mypy cannot match an implementation with those that restrict `self`.
# mypy: disable-error-code="misc, overload-overlap"

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import (
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    TypeVarTuple,
    overload,
)

from rew.python.adt import Adt
from rew.python.calls.function import Function
from rew.python.trees.tree import Tree

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

# The first parameters, one of an `Adt` class, and the rest.
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
V = TypeVar("V", bound=Adt)
Q = ParamSpec("Q")
Items = TypeVarTuple("Items")

_Plain: TypeAlias = "float | Enum | tuple[_Plain, ...]"
Plain = TypeVar("Plain", bound=_Plain)
Declared = TypeVar("Declared", covariant=True)


# `Declared` repeats `P` and `R` as a callable, since only there does mypy check the bound of `V`.
_Takes: TypeAlias = "Compiled[..., Any, Any, Callable[P, Any]]"
_BuildsFrom: TypeAlias = "Builder[..., Any, Callable[P, Any]]"


class Compiled(Function, Generic[P, R, T, Declared]):
    """A rewrite, whose `T` is the rest of `R`, or a function of which all of `R` is plain.

    The first argument decides: a tree gives `T`, and a value gives `R`.
    """

    py_func: Compiled[P, R, R, Declared]

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self: _Takes[Concatenate[V, Q]], a: Tree, /, *args: Q.args, **kwargs: Q.kwargs) -> T: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, V, Q]], a: Tree, b: Tree, /, *args: Q.args, **kwargs: Q.kwargs
    ) -> T: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, B, V, Q]],
        a: Tree,
        b: B | Tree,
        c: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> T: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, B, C, V, Q]],
        a: Tree,
        b: B | Tree,
        c: C | Tree,
        d: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> T: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, V, Q]], a: A, b: Tree, /, *args: Q.args, **kwargs: Q.kwargs
    ) -> R: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, B, V, Q]],
        a: A,
        b: B | Tree,
        c: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> R: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[A, B, C, V, Q]],
        a: A,
        b: B | Tree,
        c: C | Tree,
        d: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> R: ...
    @overload
    def __call__(
        self: _Takes[Concatenate[tuple[V, *Items], Q]],
        a: tuple[Tree, *tuple[object, ...]],
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> Any: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


class Builder(Function, Generic[P, R, Declared]):
    """A function that returns an `Adt`, which may be plain or a tree. Given a tree, its result is `Any`.

    This is not a `Compiled` with `Any` for `T`, since mypy would find its calls ambiguous.
    """

    py_func: Compiled[P, R, R, Declared]

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(
        self: _BuildsFrom[Concatenate[V, Q]], a: Tree, /, *args: Q.args, **kwargs: Q.kwargs
    ) -> Any: ...
    @overload
    def __call__(
        self: _BuildsFrom[Concatenate[A, V, Q]], a: A | Tree, b: Tree, /, *args: Q.args, **kwargs: Q.kwargs
    ) -> Any: ...
    @overload
    def __call__(
        self: _BuildsFrom[Concatenate[A, B, V, Q]],
        a: A | Tree,
        b: B | Tree,
        c: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> Any: ...
    @overload
    def __call__(
        self: _BuildsFrom[Concatenate[A, B, C, V, Q]],
        a: A | Tree,
        b: B | Tree,
        c: C | Tree,
        d: Tree,
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> Any: ...
    @overload
    def __call__(
        self: _BuildsFrom[Concatenate[tuple[V, *Items], Q]],
        a: tuple[Tree, *tuple[object, ...]],
        /,
        *args: Q.args,
        **kwargs: Q.kwargs,
    ) -> Any: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


_Compiled: TypeAlias = Compiled[P, R, T, Callable[P, R]]


class RewriteDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, V], /) -> _Compiled[P, V, None]: ...
    @overload
    def __call__(self, function: Callable[P, tuple[V, T]], /) -> _Compiled[P, tuple[V, T], T]: ...
    @overload
    def __call__(
        self, function: Callable[P, tuple[V, *Items]], /
    ) -> _Compiled[P, tuple[V, *Items], tuple[*Items]]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Builder[P, R, Callable[P, R]]: ...
    @overload
    def __call__(self, /, *, inplace: bool = False, atomic: bool = False, total: bool = False) -> Self: ...


class FunctionDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, Plain], /) -> _Compiled[P, Plain, Plain]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Builder[P, R, Callable[P, R]]: ...
    @overload
    def __call__(self, /, *, inplace: bool = False, atomic: bool = False, total: bool = False) -> Self: ...
