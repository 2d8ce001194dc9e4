"""The classes of the arrays in a constructor's fields.

They are tuples, unless a class of the DSL is annotated with `list`, `bytes` or NumPy's arrays. Its values
then have those, so that its functions can run on them as plain Python.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from rew.lang.flatten import within
from rew.lang.types import Array, Constructor, Product, Type
from rew.python.adt import Adt
from rew.python.values.arrays import dtype_of

# One for each array in a type, in prefix order; or none, if all are tuples or strings.
ArrayClasses: TypeAlias = tuple[type, ...]


def array_classes(constructor: Constructor, cls: type) -> ArrayClasses:
    arrays = [part for part in within(*(f.type for f in constructor.fields)) if isinstance(part, Array)]
    if all(array.text for array in arrays) or hasattr(cls, "_rew_library"):  # which a spec's classes have
        return ()
    classes = Adt._rew_front_end.arrays(cls, [field.type for field in constructor.fields])
    return classes if {list, bytes, np.ndarray} & {*classes} else ()


def dealt(types: Iterable[Type], classes: ArrayClasses) -> Iterator[ArrayClasses]:
    """Those of each type in a row."""
    for type_ in types:
        count = sum(isinstance(part, Array) for part in within(type_)) if classes else 0
        yield classes[:count]
        classes = classes[count:]


def numpy_dtype(array: Array) -> np.dtype[Any]:
    """That of an array that is annotated as NumPy's, in any number of dimensions."""
    *_, innermost = within(array)
    return dtype_of(innermost)


def as_annotated(types: Iterable[Type], classes: ArrayClasses, values: Iterable[Any]) -> list[Any]:
    """Values in which every array is a tuple, with arrays of these classes instead."""
    types = list(types)
    return list(map(_converted, types, dealt(types, classes), values))


def _converted(type_: Type, classes: ArrayClasses, value: Any) -> Any:
    match type_, classes:
        case Product(items), [_, *_]:
            return tuple(as_annotated(items, classes, value))
        case Array(element, text=False) as array, [own, *inner]:
            if own is np.ndarray:
                return np.array(value, numpy_dtype(array))
            elements = (_converted(element, tuple(inner), item) for item in value)
            return own(elements) if own in (list, bytes) else tuple(elements)
    return value
