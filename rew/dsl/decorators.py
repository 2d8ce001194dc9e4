"""`@rew.function`, `@rew.rewrite`, `@rew.normalize` and `@rew.extern`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Literal, ParamSpec, TypeVar, cast, overload

from rew.dsl.definition import Definition, Kind, definition_of
from rew.dsl.definition_site import DefinitionSite
from rew.dsl.embedded import Embedded, outdate
from rew.dsl.plain import listing, normalizing
from rew.pickles import restore_fields
from rew.python.errors import WrongType

if TYPE_CHECKING:
    from rew.dsl.overloads import FunctionDecorator, RewriteDecorator

_P = ParamSpec("_P")
_R = TypeVar("_R")
_F = TypeVar("_F", bound=Callable[..., object])


@dataclass(frozen=True)
class _Decorator:
    """Stands bare, as in `@rew.rewrite`, or with options, as in `@rew.rewrite(atomic=True)`."""

    kind: Literal["function", "rewrite", "normalize"]
    inplace: bool = False
    atomic: bool = False
    total: bool = False

    __setstate__ = restore_fields

    def __call__(
        self,
        function: Callable[_P, _R] | None = None,
        /,
        *,
        inplace: bool = False,
        atomic: bool = False,
        total: bool = False,
    ) -> Embedded[_P, _R] | _Decorator:
        inplace, atomic, total = inplace or self.inplace, atomic or self.atomic, total or self.total
        if function is None:
            return _Decorator(self.kind, inplace, atomic, total)
        definition = _definition(self.kind, function, inplace=inplace, atomic=atomic, total=total)
        yields = inspect.isgeneratorfunction(definition.function)
        plain = listing(function) if yields else function
        return Embedded(normalizing(plain) if self.kind == "normalize" else plain, definition)


function = cast("FunctionDecorator", _Decorator("function"))
"""Compile a function that reads its arguments, and returns a plain value or builds a tree."""

rewrite = cast("RewriteDecorator", _Decorator("rewrite"))
"""Compile a function whose result replaces its first parameter in place."""

normalize = cast("RewriteDecorator", _Decorator("normalize"))
"""Compile rules that are applied to every subterm of the first parameter until none changes one."""


@overload
def extern(function: _F, /) -> _F: ...


@overload
def extern(*, pure: bool = False) -> Callable[[_F], _F]: ...


def extern(function: _F | None = None, /, *, pure: bool = False) -> _F | Callable[[_F], _F]:
    """Let compiled code call a function of scalars, which stays ordinary Python."""

    def mark(function: _F) -> _F:
        vars(function)["_rew_extern"] = _definition("extern", function, pure=pure)
        return function

    return mark if function is None else mark(function)


def _definition(kind: Kind, function: object, **options: bool) -> Definition:
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise WrongType(f"@rew.{kind} goes on a `def`, not on {function!r}")
    if kind != "extern" and hasattr(function, "__wrapped__"):
        raise WrongType(
            f"@rew.{kind} cannot compile what another decorator has wrapped; put it nearest the `def`"
        )
    if replaced := definition_of(function.__globals__.get(function.__qualname__)):
        outdate(replaced)
    chosen = tuple(name for name, value in options.items() if value)
    return Definition(kind, function, chosen, DefinitionSite.of(function))
