"""What the classes of `rew.Adt` and of `NamedTuple` have in common: constructors, fields and type
variables."""

from __future__ import annotations

import sys
import typing
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

from rew.dsl.definition_site import site_of
from rew.lang.source import Span
from rew.lang.spelling import PythonSource
from rew.python.adt import Adt, is_named_tuple, type_of


def is_adt(value: object) -> TypeGuard[type[Adt]]:
    return isinstance(value, type) and issubclass(value, Adt) and value is not Adt


def has_fields(value: object) -> TypeGuard[type]:
    """Whether it is the class of a variant that is no `Enum`, or of one of its constructors."""
    return is_adt(value) or is_named_tuple(value)


def constructors(class_: type) -> Sequence[type]:
    """Those of its type."""
    return class_._rew_type._rew_constructors if is_adt(class_) else [class_]


def field_names(class_: type[Any]) -> tuple[str, ...]:
    return class_._rew_fields if is_adt(class_) else tuple(class_._fields)


def is_only_a_type(class_: type) -> bool:
    return class_ not in constructors(class_) and class_ is type_of(class_)


def variables(class_: type) -> tuple[object, ...]:
    return tuple(vars(class_).get("__parameters__", ()))


def base_arguments(class_: type) -> Sequence[object]:
    """What a constructor gives its type for each variable, as the `T` of `class Push(Stack[T])`."""
    type_, bases = type_of(class_), vars(class_).get("__orig_bases__", ())
    return next((typing.get_args(b) for b in bases if typing.get_origin(b) is type_), variables(type_))


def names_for_fields(constructor: type) -> Mapping[str, object]:
    """What annotations may mention. The type's own classes are found even if they are nested in another."""
    every = (type_of(constructor), *constructors(constructor), *variables(constructor))
    own: dict[str, object] = {getattr(each, "__name__", ""): each for each in every}
    if is_adt(constructor):
        return ChainMap(own, site_of(constructor).names())
    return ChainMap(own, getattr(sys.modules.get(constructor.__module__), "__dict__", {}))


def nowhere(class_: type) -> Span:
    """For what is said of a class that does not note where it was defined."""
    return Span(PythonSource(f"<class {class_.__name__}>", "\n"), 0, 0)
