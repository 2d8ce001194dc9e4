"""Forms, which tell the extension how Python has the values of a type: see `c/values/forms.h`.

The extension converts the common objects by itself, and hands any other to the `adapt` of its form.
"""

from __future__ import annotations

import ctypes
import sys
from collections import UserString
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from numbers import Integral, Real
from types import NoneType
from typing import Any, NoReturn, TypeAlias

import numpy as np

from rew.lang.diagnostics import alternatives
from rew.lang.types import U8, Array, Constructor, Product, Scalar, Variant
from rew.python.errors import WrongValue, shown, wrong_type
from rew.python.extension.native import KINDS, Handle
from rew.python.trees.stored import Stored
from rew.python.values.arrays import are_invalid
from rew.python.values.classes import Classes
from rew.python.values.containers import cells_of, is_list, is_row, named_columns
from rew.python.values.flat import constructor_of, items_of, to_scalar
from rew.python.values.packing import check_length, packed

# Stands in a message for the name of the part that is wrong, which is looked for only after a failure.
PART = "\0"

# The `rew_kind`s that follow the scalars.
_TUPLE, _PLAIN, _TREE, _ARRAY = range(len(KINDS), len(KINDS) + 4)
_NONE = 2**32 - 1

# What else stands for each of Python's own classes. The first that fits counts.
_LIKE: Mapping[type, tuple[type, ...]] = {
    NoneType: (),
    bool: (np.bool_,),
    int: (Integral,),
    float: (Real,),
    str: (bytes, bytearray, UserString),
    dict: (Mapping,),
    list: (Sequence, np.ndarray),
}


class Guise(IntEnum):
    TUPLE = 0
    LIST = 1
    TEXT = 2
    BYTES = 3
    DICT = 4
    INSTANCE = 5
    CONSTANT = 6
    FIELD = 7
    MEMBER = 8
    ROW = 9


class NoSuchRow(Exception):
    """What stands for a subtree in a table, and the type that it cannot be the row of."""


class _Packed(bytes):
    """Elements side by side, each of which is a value of its type."""


class _Item(ctypes.Structure):
    _fields_ = (
        ("form", ctypes.c_void_p),
        ("name", ctypes.py_object),
        ("cell", ctypes.c_uint32),
        ("link", ctypes.c_uint32),
    )


class Form(ctypes.Structure):
    """It does not keep the forms of its items alive."""

    _fields_ = (
        ("self", ctypes.c_void_p),
        ("made", ctypes.py_object),
        ("choices", ctypes.py_object),
        ("packed", ctypes.py_object),
        ("items", ctypes.POINTER(_Item)),
        ("offsets", ctypes.POINTER(ctypes.c_uint32)),
        *((name, ctypes.c_uint32) for name in ("kind", "guise", "count", "blank", "tag", "children", "size")),
        *((name, ctypes.c_uint32) for name in ("capacity", "fixed", "start", "bytes", "links")),
    )

    def __init__(self, kind: int, guise: Guise = Guise.TUPLE, **numbers: int) -> None:
        super().__init__(kind=kind, guise=guise, **numbers)
        self.self = id(self)

    @property
    def address(self) -> int:
        return ctypes.addressof(self)

    @property
    def is_row(self) -> bool:
        return bool(self.guise == Guise.ROW)

    def set_items(self, items: Iterable[Item]) -> None:
        rows = [_Item(form.address, sys.intern(name), cell, link) for form, name, cell, link in items]
        self.items, self.count = (_Item * len(rows))(*rows), len(rows)

    def set_offsets(self, offsets: Sequence[int]) -> None:
        self.offsets = (ctypes.c_uint32 * len(offsets))(*offsets)

    def step(self, value: Any, index: int) -> str:
        """How Python goes from a value to an item."""
        return f"[{index}]"


# Its form, its name, and the cells and links that come before it.
Item: TypeAlias = tuple[Form, str, int, int]


class ScalarForm(Form):
    def __init__(self, type_: Scalar) -> None:
        super().__init__(KINDS[type_])
        self.type = type_

    def adapt(self, value: object) -> object:
        return to_scalar(self.type, value, PART)


class TupleForm(Form):
    def __init__(self, type_: Product) -> None:
        super().__init__(_TUPLE)
        self.type = type_

    def adapt(self, value: object) -> object:
        return (*items_of(self.type, (*value,) if isinstance(value, list) else value, PART),)


class ConstructorForm(Form):
    def __init__(self, constructor: Constructor, guise: Guise, made: object) -> None:
        super().__init__(_TUPLE, guise)
        self.constructor, self.made = constructor, made

    def part_name(self, index: int) -> str:
        """What a message calls a field."""
        field = self.constructor.fields[index]
        if isinstance(field.type, Variant) and field.type.is_tree:
            return "a subtree"
        if self.constructor.variant.is_optional:
            return "what is not None"
        return f"field {field.name or index} of {self.constructor.name}"

    def step(self, value: Any, index: int) -> str:
        return "" if self.guise == Guise.FIELD else f".{self.items[index].name}"


class ArrayForm(Form):
    """That of a dict has a second item: the form of the same pairs in a list."""

    def __init__(self, library: Classes, type_: Array, guise: Guise) -> None:
        capacity = _NONE if type_.capacity is None else type_.capacity
        super().__init__(_ARRAY, guise, capacity=capacity, fixed=type_.fixed)
        self.library, self.type, self.packed = library, type_, _Packed

    def adapt(self, value: Any) -> object:
        element = self.type.element
        value = (
            str(value) if isinstance(value, UserString) else value
        )  # Its items would be strings without end.
        is_text = isinstance(value, str | bytes) and element == U8
        if isinstance(value, Mapping) and self.guise == Guise.DICT:
            items: Any = dict(value.items())
        elif not is_text and not self._may_be(value):
            raise wrong_type(PART, "a str" if self.type.text else f"an array {self.type}", value)
        elif self.bytes and not self.type.is_tree and (is_text or not is_list(value)):
            elements = packed(self.library, self.type, value, PART)
            if (invalid := are_invalid(element, elements)).any():
                raise WrongValue(f"index {invalid.argmax()} of {PART} is no `{element}`")
            return _Packed(elements.tobytes())
        else:
            items = cells_of(value, PART)
        check_length(self.type, len(items), PART)
        return items

    def _may_be(self, value: object) -> bool:
        """A tuple of numbers is no string, so that it cannot pass for a key of a dict."""
        if isinstance(value, Stored) or (self.type.text and is_list(value)):
            return False
        return is_row(value) or bool(named_columns(value))

    def step(self, value: Any, index: int) -> str:
        if self.guise != Guise.DICT:
            return f"[{index}]"
        return "".join(f"[{shown(key)}]" for key in [*value][index // 2 : index // 2 + 1])

    def refuse_key(self, key: str) -> NoReturn:
        raise WrongValue(f"a `{self.type}` has the key {shown(key)} twice, which a dict cannot")


class VariantForm(Form):
    """`bare` has the constructors that are written as one of Python's own classes, by that class. `counted`
    gives a counted tree with the term of any `rew.Tree`."""

    choices: dict[Any, int]

    def __init__(
        self,
        library: Classes,
        type_: Variant,
        guise: Guise,
        bare: Mapping[type, Constructor],
        counted: Callable[[Any, Variant, str], Handle],
    ) -> None:
        blank = next((c.index for c in type_.constructors if not c.fields), 0)
        super().__init__(_TREE if type_.is_tree else _PLAIN, guise, blank=blank)
        self.library, self.type, self.bare, self.counted = library, type_, bare, counted
        if guise == Guise.MEMBER:
            self.choices = {id(member): index for index, member in enumerate(library.members(type_))}
        elif guise != Guise.ROW:
            keys: dict[Constructor, type] = {c: cls for cls, c in bare.items()}
            classes = {c: keys.get(c) or library.classes.get(c) for c in type_.constructors}
            self.choices = {cls: c.index for c, cls in classes.items() if cls}

    def adapt(self, value: object) -> object:
        """A class that is new, such as that of another load of the spec, is known from then on."""
        if self.is_row:
            raise NoSuchRow(value, self.type)
        if isinstance(value, Stored) and self.type.is_tree and not self.type.is_optional:
            return self.counted(value, self.type, PART)
        like = next((cls for cls, others in _LIKE.items() if isinstance(value, (cls, *others))), object)
        if not (constructor := self.bare.get(like) or (like is int and self.bare.get(float))):
            if self.bare and self.library.constructor(self.type, value) in (None, *self.bare.values()):
                own = [*self.choices][: len(self.type.constructors)]
                names = ("None" if cls is NoneType else cls.__name__ for cls in own)
                raise wrong_type(PART, f"{alternatives(names)}, for a `{self.type}`", value)
            constructor = constructor_of(self.library, self.type, value, PART)
        self.choices[type(value)] = constructor.index
        return value
