"""Python annotations to types."""

from __future__ import annotations

import re
import typing
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from types import UnionType

import numpy

from rew.dsl.bounds import Exactly, UpTo
from rew.dsl.scalars import PURE, FixedWidth
from rew.dsl.translate.registry import Registry, is_adt, is_enum
from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.lang.types import SCALARS

# The name of a type that has been refused. A `Broken` definition of it keeps the checker quiet.
REFUSED = "?"

_AT_RUN_TIME = "what an annotation names must exist at run time, not only under `TYPE_CHECKING`"
_KNOWN = (
    "the types are bool, int, float, rew.i32 and its kin, str, bytes, Adt and Enum classes, "
    "and tuples and lists of these"
)


def scalar_name(class_: object) -> str | None:
    """The language's name for a class of numbers: Python's, NumPy's or REW's own."""
    if not isinstance(class_, type):
        return None
    if class_ in (bool, int, float) or issubclass(class_, FixedWidth):
        return class_.__name__
    if class_ in numpy.sctypeDict.values():
        dtype = numpy.dtype(class_)
        name = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"
        return name if name in SCALARS else None
    return None


@dataclass(frozen=True, slots=True)
class Annotations:
    """Reads the annotations of one class or function, whose strings mention `names`.

    `classes` has the Python class of each array and each variant that has been read.
    """

    registry: Registry
    names: Mapping[str, object]
    classes: dict[syntax.Type, type] = field(default_factory=dict)

    def read(self, annotation: object, span: Span, depth: int = 0) -> syntax.Type:
        if depth > limits.NESTING:
            raise SpecError([Diagnostic("this annotation holds itself; only an Adt can be recursive", span)])

        def types(annotations: Sequence[object]) -> tuple[syntax.Type, ...]:
            return tuple([self.read(item, span, depth + 1) for item in annotations])

        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if isinstance(annotation, str | typing.ForwardRef):
            text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
            try:
                value = eval(text, {n: self.names[n] for n in re.findall(r"\w+", text) if n in self.names})
            except Exception as error:
                return self._refuse(f"cannot evaluate the annotation `{text}`: {error}", span, _AT_RUN_TIME)
            return types([value])[0]
        if name := scalar_name(annotation):
            return syntax.Name(span, name)
        if is_adt(annotation) or is_enum(annotation):
            return self._of_class(annotation, self.registry.variant(annotation, span))
        if annotation is str:
            return self._of_class(str, syntax.Name(span, "str"))
        if annotation is bytes:
            return self._of_class(bytes, syntax.ArrayType(span, syntax.Name(span, "u8")))
        if isinstance(annotation, typing.NewType):
            return types([annotation.__supertype__])[0]
        if origin is typing.Final:
            return types(arguments)[0]
        if origin is typing.Annotated:
            (inner,) = types(arguments[:1])
            if isinstance(inner, syntax.ArrowType) and PURE in arguments[1:]:
                return syntax.ArrowType(span, inner.parameters, inner.result, pure=True)
            bounds = [bound for bound in arguments[1:] if isinstance(bound, Exactly | UpTo)]
            return self._bounded(inner, bounds, span) if bounds else inner
        if origin is tuple and len(arguments) > 1 and ... not in arguments:
            return syntax.TupleType(span, types(arguments))
        if (origin is list and len(arguments) == 1) or (origin is tuple and arguments[1:] == (...,)):
            return self._of_class(origin, syntax.ArrayType(span, types(arguments[:1])[0]))
        if origin in (Sequence, Iterable, Iterator, Generator) and arguments:
            return self._of_class(Sequence, syntax.ArrayType(span, types(arguments[:1])[0]))
        if origin is numpy.ndarray and len(arguments) == 2:
            array = types(typing.get_args(arguments[1]) or arguments[1:])[0]
            shape = typing.get_args(arguments[0])
            for _ in range(2 if len(shape) == 2 and ... not in shape else 1):
                array = self._of_class(origin, syntax.ArrayType(span, array))
            return array
        if origin is Callable and arguments and isinstance(arguments[0], list):
            return syntax.ArrowType(span, types(arguments[0]), types(arguments[1:])[0], pure=False)
        if origin in (UnionType, typing.Union):
            members = types([member for member in arguments if member is not type(None)])
            spellings = {member.text if isinstance(member, syntax.Name) else None for member in members}
            if len(members) == len(arguments) and len(spellings) == 1 and None not in spellings:
                return members[0]
            hint = "for `None`, add a constructor without fields" if type(None) in arguments else None
            return self._refuse("a union must be of the constructors of one Adt", span, hint)
        if hasattr(origin or annotation, "__value__"):  # `type` statements, and `NDArray` in a recent NumPy.
            aliased = getattr(origin or annotation, "__value__")  # noqa: B009
            return types([aliased[arguments] if arguments else aliased])[0]
        shown = annotation.__name__ if isinstance(annotation, type) else repr(annotation)
        if annotation is None:
            hint = "a rewrite returns the new tree, and an extern some scalar, which may be ignored"
            return self._refuse("compiled code has no `None`", span, hint)
        if annotation in (numpy.ndarray, list, tuple, Sequence):
            hint = "write `list[int]`, `tuple[int, ...]` or `NDArray[np.float64]`"
            return self._refuse(f"`{shown}` does not say what it holds", span, hint)
        if origin is tuple:
            return self._refuse(f"`{shown}` has too few items for a tuple", span, "write `tuple[int, ...]`")
        if isinstance(annotation, type) and issubclass(annotation, IntFlag):
            return self._refuse(f"`{shown}` is a set of bits", span, "write `int`: its members are numbers")
        return self._refuse(f"`{shown}` is not a type that REW can compile", span, _KNOWN)

    def missing(self, what: str, span: Span) -> syntax.Type:
        return self._refuse(f"{what} needs a type annotation", span)

    def _of_class(self, class_: type, type_: syntax.Type) -> syntax.Type:
        self.classes[type_] = class_
        return type_

    def _bounded(self, array: syntax.Type, bounds: Sequence[Exactly | UpTo], span: Span) -> syntax.Type:
        bound = bounds[0]
        if isinstance(array, syntax.Name) and array.text == REFUSED:
            return array
        if not isinstance(array, syntax.ArrayType):
            return self._refuse(f"`rew.{bound}` goes on a list, a `tuple[T, ...]` or `bytes`", span)
        if array.capacity is not None or len(bounds) > 1:
            return self._refuse("this array has two bounds on its length", span)
        capacity, fixed = syntax.Constant(span, bound.length), isinstance(bound, Exactly)
        return self._of_class(self.classes[array], syntax.ArrayType(span, array.element, capacity, fixed))

    def _refuse(self, message: str, span: Span, hint: str | None = None) -> syntax.Type:
        self.registry.error(message, span, hint)
        return syntax.Name(span, REFUSED)
