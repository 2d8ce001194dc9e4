"""Type variables, generic variants, and the chain of uses that leads to each instance of something generic.

A generic definition is checked once with its variables standing for themselves, and again for each instance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

from rew.lang import syntax
from rew.lang.diagnostics import Diagnostic, Note, blamed
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import Scalar, Type

_MOST_BETWEEN = 4  # Of the mentions that lead from the one that is blamed to an error.

# What each type variable in scope stands for.
Bindings: TypeAlias = Mapping[str, Type]


class TypeVariable(Scalar):
    """It is no other type, but passes for any number. Whether it is one is checked in each instance."""

    __slots__ = ()


def as_themselves(variables: Sequence[syntax.Name]) -> tuple[Type, ...]:
    return tuple(TypeVariable(name.text, "signed", 64) for name in variables)


def bindings(variables: Sequence[syntax.Name], types: Sequence[Type]) -> Bindings:
    return {name.text: type_ for name, type_ in zip(variables, types, strict=True)}


@dataclass(frozen=True, slots=True, eq=False)
class Generic:
    """A variant with type variables."""

    name: str
    definition: syntax.Variant
    instantiate: Callable[[Generic, tuple[Type, ...], Span], Type]

    def instance(self, arguments: Sequence[Type], span: Span) -> Type:
        return self.instantiate(self, tuple(arguments), span)


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """The mention that first asked for an instance, which may lie in an `outer` instance.

    `size` is that of the types and the functions that the instance is for.
    """

    definition: syntax.Variant | syntax.Alias | syntax.Function
    types: tuple[Type, ...]
    size: int
    span: Span
    outer: Origin | None

    def chain(self) -> Iterator[Origin]:
        origin: Origin | None = self
        while origin:
            yield origin
            origin = origin.outer

    def require_end(self, functions: int = 0) -> None:
        """Refuse a recursion that needs a larger instance in each round.

        A round may hand a larger argument from one parameter to the next. So it grows for ever only if it
        has grown more often than there are parameters, of types and of `functions`.
        """
        largest = growths = 0
        for origin in [each for each in self.chain() if each.definition is self.definition][::-1]:
            largest, growths = max(largest, origin.size), growths + (origin.size > largest)
        if growths <= len(self.types) + functions + 2:
            return
        name = self.definition.name.text
        if isinstance(self.definition, syntax.Function):
            grown = "type or function" if self.types and functions else "type" if self.types else "function"
            message = (
                f"compiling `{name}` would never end: each round of its recursion is for a larger {grown}"
            )
            hint = "pass on what it was given, and keep what changes in a value, such as a list"
        else:
            message = f"type `{name}` would never end: each level of it holds a larger instance of itself"
            hint = "give it the same type variables where it mentions itself"
        raise SpecError([Diagnostic(message, self.span, hint)])

    def __str__(self) -> str:
        pairs = zip(self.definition.variables, self.types, strict=True)
        chosen = ", ".join(f"{name.text} = {spelled(type_, self.span)}" for name, type_ in pairs)
        return f"in `{self.definition.name.text}`" + f" with `{chosen}`" * bool(chosen)


@contextmanager
def blaming(origin: Origin | None, report: list[Diagnostic]) -> Iterator[None]:
    """Turn the errors in an instance into one, at the mention outside all generic code that has led to it.

    Those that the definition has whatever its types have been reported already.
    """
    start = len(report)

    def at_origin(errors: Sequence[Diagnostic]) -> Diagnostic:
        assert origin
        *inner, outermost = origin.chain()
        error = blamed(errors, str(outermost), outermost.span)
        shown = {error.span, *(note.span for note in error.notes)}
        between = {each.span: Note(str(each), each.span) for each in inner if each.span not in shown}
        return replace(error, notes=(*[*between.values()][::-1][:_MOST_BETWEEN], *error.notes))

    try:
        yield
    except SpecError as error:
        raise SpecError([at_origin(error.diagnostics)]) if origin else error from None
    if origin and (errors := [each for each in report[start:] if each.severity == "error"]):
        report[start:] = [each for each in report[start:] if each.severity != "error"]
        if new := [each for each in errors if each not in report]:
            report.append(at_origin(new))
