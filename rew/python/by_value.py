"""The classes of a script or a notebook, which other processes cannot import.

cloudpickle sends such a class by value, attribute by attribute, and Dask names a task by a hash of that.
"""

from __future__ import annotations

import dataclasses
import functools
import sys
import zlib
from collections.abc import Callable
from types import FunctionType
from typing import TypeAlias

from rew.python.adt import Adt

Dumps: TypeAlias = Callable[[object], bytes]

# The functions of a class that Python and `dataclasses` write themselves.
_GENERATED = frozenset({"__init__", "__setattr__", "__delattr__", "__annotate__", "__annotate_func__"})


def calling_cloudpickle() -> Dumps | None:
    """If cloudpickle called the `__reduce__` that asks, its `dumps`. Some libraries have their own copy."""
    names = sys._getframe(2).f_globals
    return names.get("dumps") if "cloudpickle" in names.get("__name__", "") else None


def bundle(dumps: Dumps, classes: tuple[type, ...]) -> bytes | None:
    """A deflated pickle of the classes that is made only once, if some go by value and it cannot go out of
    date."""
    by_value = [cls for cls in classes if cls.__module__ == "__main__"]
    return _dumped(dumps, classes) if by_value and all(map(_is_only_data, by_value)) else None


@functools.lru_cache
def _dumped(dumps: Dumps, classes: tuple[type, ...]) -> bytes:
    return zlib.compress(dumps(classes), zlib.Z_BEST_COMPRESSION)


def _is_only_data(cls: type) -> bool:
    """Whether an `Adt` or an `Enum` has no method or class variable. Those may change, or read what does."""
    if issubclass(cls, Adt):
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        if cls._rew_runs_code or any(callable(field.default_factory) for field in fields):
            return False
    data = cls._rew_fields if issubclass(cls, Adt) else getattr(cls, "__members__", ())
    for name, value in vars(cls).items():
        if type(value) is FunctionType:
            if value.__module__ == "__main__" and name not in _GENERATED:
                return False
        elif not (name[0] == name[-1] == "_" or name.startswith("_rew_") or name in data):
            return False
    return True


def class_token(cls: type) -> tuple[str, ...]:
    """What tells a class of the DSL from another of the same structure, alike in every process."""
    has_code = cls.__module__ == "__main__" and issubclass(cls, Adt) and not _is_only_data(cls)
    return cls.__module__, cls.__qualname__, Adt._rew_front_end.source(cls) if has_code else ""
