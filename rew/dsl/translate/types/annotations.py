"""Python annotations to types."""

from __future__ import annotations

import re
import typing
from collections import ChainMap
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from types import GenericAlias, UnionType
from typing import Any

import numpy

from rew.dsl import scalars
from rew.dsl.bounds import Exactly, UpTo
from rew.dsl.definition import Definition
from rew.dsl.scalars import PURE, FixedWidth
from rew.dsl.translate.registry import Registry, is_enum
from rew.dsl.translate.types import classes
from rew.dsl.translate.types.classes import has_fields
from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.lang.types import SCALARS, Array, Product, Type, Variant
from rew.python.adt import type_of

# The name of a type that has been refused. A `Broken` definition of it keeps the checker quiet.
REFUSED = "?"

_AT_RUN_TIME = "what an annotation names must exist at run time, not only under `TYPE_CHECKING`"
_KNOWN = (
    "the types are bool, int, float, rew.i32 and its kin, str, bytes, Adt, NamedTuple and Enum classes, "
    "and tuples, lists and `| None` of these"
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

    `classes` has the Python class of each array, variant and type variable that has been read, and
    `variables` the names of the last. A constructor's type variables are `renamed` to those of its type.
    """

    registry: Registry
    names: Mapping[str, object]
    classes: dict[syntax.Type, type] = field(default_factory=dict)
    variables: dict[str, None] = field(default_factory=dict)
    renamed: Mapping[object, object] = field(default_factory=dict)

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
        if has_fields(annotation) or is_enum(annotation):
            return self._of_class(annotation, self.registry.variant(annotation, span))
        if has_fields(origin):
            given = dict(zip(classes.variables(origin), arguments, strict=False))
            passed = types([given.get(each, each) for each in classes.base_arguments(origin)])
            return self._of_class(
                origin, syntax.AppliedType(span, self.registry.variant(origin, span), passed)
            )
        if isinstance(annotation, typing.TypeVar):
            if has_fields(annotation.__bound__):  # Its subclasses are constructors, not other types.
                return types([annotation.__bound__])[0]
            self.variables[name := variable_name(self.renamed.get(annotation, annotation))] = None
            return self._of_class(typing.TypeVar, syntax.Name(span, name))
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
            names = (member.name if isinstance(member, syntax.AppliedType) else member for member in members)
            if len({name.text if isinstance(name, syntax.Name) else name for name in names}) > 1:
                return self._refuse("a union must be of the constructors of one Adt, or with `None`", span)
            return members[0] if len(members) == len(arguments) else syntax.OptionalType(span, members[0])
        if hasattr(origin or annotation, "__value__"):  # `type` statements, and `NDArray` in a recent NumPy.
            aliased = getattr(origin or annotation, "__value__")  # noqa: B009
            given = dict(zip(getattr(origin, "__type_params__", ()), arguments, strict=False))
            own = (
                tuple(given.get(each) for each in getattr(aliased, "__parameters__", ()))
                if given
                else arguments
            )
            return types([aliased[own] if own else aliased])[0]
        shown = annotation.__name__ if isinstance(annotation, type) else repr(annotation)
        if annotation is None:
            hint = "a rewrite returns the new tree, and an extern some scalar, which may be ignored"
            return self._refuse("`None` is a type only in `X | None`", span, hint)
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


def variable_name(variable: object) -> str:
    return str(getattr(variable, "__name__", variable))


def of_fields(constructor: type, registry: Registry) -> Annotations:
    renamed = zip(classes.base_arguments(constructor), classes.variables(type_of(constructor)), strict=False)
    return Annotations(registry, classes.names_for_fields(constructor), renamed=dict(renamed))


def of_signature(definition: Definition, registry: Registry, *further: dict[str, object]) -> Annotations:
    own: dict[str, object] = {
        each.__name__: each for each in getattr(definition.function, "__type_params__", ())
    }
    return Annotations(registry, ChainMap(own, definition.site.names(), *further))


def annotation_of(type_: Type, class_of: Callable[[Variant], Any]) -> Any:
    """An annotation that is read as this type."""

    def each(types: Iterable[Type]) -> tuple[Any, ...]:
        return tuple([annotation_of(part, class_of) for part in types])

    match type_:
        case Variant(is_optional=True):
            return each(type_.arguments)[0] | None
        case Variant():
            return class_of(type_)[each(type_.arguments)] if type_.arguments else class_of(type_)
        case Product():
            return GenericAlias(tuple, each(type_.items))
        case Array(element, capacity, fixed, text):
            array = str if text else GenericAlias(tuple, (*each([element]), ...))
            return typing.Annotated[array, (Exactly if fixed else UpTo)(capacity)] if capacity else array
    return {"int": int, "float": float, "bool": bool}.get(str(type_)) or getattr(scalars, str(type_))
