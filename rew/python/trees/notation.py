"""The forms of a tree type and of all that it holds, and conversion by them.

Types may nest more deeply than Python's stack, so nothing here recurses.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum, auto
from functools import partial
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from rew.lang import flatten
from rew.lang.errors import BadInput
from rew.lang.records import first_element, record
from rew.lang.types import U8, Array, Constructor, Product, Scalar, Type, Variant, is_plain
from rew.native.interface import Storage
from rew.python.adt import is_named_tuple
from rew.python.extension.native import Handle, NativeType, extension
from rew.python.trees.forms import (
    PART,
    ArrayForm,
    ConstructorForm,
    Form,
    Guise,
    Item,
    ScalarForm,
    TupleForm,
    VariantForm,
)
from rew.python.values.annotated import ArrayClasses, dealt, numpy_dtype
from rew.python.values.classes import Classes

# From a value to one of its parts: each form on the way, its object, and the index of the item that is taken.
Way: TypeAlias = list[tuple[Form, Any, int]]

_STEPS_SHOWN = 6  # at each end of a way


class Style(IntEnum):
    OBJECTS = auto()  # of the constructors' classes
    LISTS = auto()  # the same, with a list for every array
    BUILTINS = auto()  # the same, but for the constructors that one of Python's own classes can stand for
    ROWS = auto()  # of a node table


class Notation:
    """How Python has the terms of one type.

    `counted` gives a counted tree with the term of a `rew.Tree`, and `native` a variant's native type.
    """

    def __init__(
        self,
        library: Classes,
        storage: Storage,
        root: flatten.TreeType,
        style: Style,
        counted: Callable[[Any, Variant, str], Handle],
        native: Callable[[Variant], NativeType],
    ) -> None:
        self._library, self._style, self._counted, self._native = library, style, counted, native
        self._members = {member.constructor: member for member in storage.members}
        self._numbers = {constructor: number for number, constructor in enumerate(self._members)}
        self._forms: dict[object, Form] = {}
        self._pending: list[tuple[Form, ArrayClasses]] = []
        self.root = self._form(root)
        while self._pending:
            self._fill(*self._pending.pop())

    def write(self, tree: Handle, value: object, what: str) -> None:
        """Give a new counted tree the term of a value, which messages call `what`."""
        way: Way = []
        try:
            extension().from_value(tree, self.root.address, value, None, way)
        except BadInput as error:
            error.args = (_placed(error.message, way, what),)
            raise error from None

    def read(self, tree: Handle, rows: list[Any] | None = None) -> Any:
        return extension().to_value(tree, self.root.address, self._style != Style.OBJECTS, rows)

    def _form(self, type_: Type, classes: ArrayClasses = ()) -> Form:
        """All strings have one form, so that one object may serve them all."""
        is_nested = isinstance(type_, Product) or (isinstance(type_, Array) and not type_.text)
        key = (id(type_), classes) if is_nested else type_
        if key not in self._forms:
            self._forms[key] = form = self._new(type_, classes)
            self._pending.append((form, classes))
        return self._forms[key]

    def _new(self, type_: Type, classes: ArrayClasses) -> Form:
        match type_:
            case Scalar():
                return ScalarForm(type_)
            case Product():
                return TupleForm(type_)
            case Array():
                return self._array(type_, self._class_of(type_, classes))
        assert isinstance(type_, Variant)
        if self._library.members(type_):
            return VariantForm(self._library, type_, Guise.MEMBER, {}, self._counted)
        guise = Guise.ROW if self._style == Style.ROWS and type_.is_tree else Guise.INSTANCE
        bare = _bare(type_) if self._style == Style.BUILTINS and not type_.is_optional else {}
        return VariantForm(self._library, type_, guise, bare, self._counted)

    def _class_of(self, array: Array, classes: ArrayClasses) -> type | None:
        if array.text or self._style == Style.BUILTINS:
            return _builtin(array)
        if classes:
            return classes[0]
        if self._style == Style.ROWS and isinstance(array.element, Scalar):
            return np.ndarray
        return tuple if self._style == Style.OBJECTS else list

    def _array(self, array: Array, cls: type | None) -> Form:
        if cls is not np.ndarray:
            return ArrayForm(self._library, array, _GUISES.get(cls, Guise.TUPLE))
        is_flat = isinstance(array.element, Scalar)
        form = ArrayForm(self._library, array, Guise.BYTES if is_flat else Guise.LIST)
        form.made = partial(np.frombuffer if is_flat else np.array, dtype=numpy_dtype(array))
        return form

    def _fill(self, form: Form, classes: ArrayClasses) -> None:
        match form:
            case TupleForm(type=Product(items)):
                form.set_items(self._in_a_row([("", item) for item in items], 0, classes))
            case ArrayForm(type=array):
                each = record(array.element)
                form.bytes, form.links = each.size, len(flatten.links(array.element))
                form.start = first_element(array)
                form.set_offsets(each.offsets)
                forms = [self._form(array.element, classes[1:])]
                if form.guise == Guise.DICT:
                    self._forms[id(form)] = pairs = ArrayForm(self._library, array, Guise.LIST)
                    self._pending.append((pairs, classes))
                    forms.append(pairs)
                form.set_items((item, "", 0, 0) for item in forms)
            case VariantForm(type=variant):
                form.set_items((self._constructor(form, c), "", 0, 0) for c in variant.constructors)
                form.made = self._native(variant) if variant.is_tree else None
                if form.is_row:
                    form.choices = {self._numbers[c]: c.index for c in variant.constructors}

    def _constructor(self, variant: VariantForm, constructor: Constructor) -> Form:
        cls, classes = self._library.classes.get(constructor), ArrayClasses()
        fields = [
            *zip(self._library.field_names(constructor), (f.type for f in constructor.fields), strict=True)
        ]
        if variant.is_row:
            form = ConstructorForm(constructor, Guise.ROW, self._numbers[constructor])
        elif constructor in variant.bare.values() or variant.type.is_optional:
            form = ConstructorForm(constructor, Guise.FIELD if fields else Guise.CONSTANT, None)
        elif fields:
            guise, made = (
                (Guise.TUPLE, partial(tuple.__new__, cls)) if is_named_tuple(cls) else (Guise.INSTANCE, cls)
            )
            form = ConstructorForm(constructor, guise, made)
            classes = self._library.arrays(constructor) if self._style == Style.OBJECTS else ()
        else:
            form = ConstructorForm(constructor, Guise.CONSTANT, self._library.value(constructor, []))
        if member := self._members.get(constructor):
            form.tag, form.size, form.children = member.node.tag, member.node.size, len(member.children)
            form.set_offsets(member.node.offsets)
        first = 0 if member or not fields else flatten.payload(constructor).start
        form.set_items(self._row(constructor) if variant.is_row else self._in_a_row(fields, first, classes))
        self._forms[constructor] = form
        return form

    def _in_a_row(
        self, items: Sequence[tuple[str, Type]], cell: int, classes: ArrayClasses
    ) -> Iterator[Item]:
        link, types = 0, [type_ for _, type_ in items]
        for (name, type_), own in zip(items, dealt(types, classes), strict=True):
            yield self._form(type_, own), name, cell, link
            cell, link = cell + len(flatten.cells(type_)), link + len(flatten.links(type_))

    def _row(self, constructor: Constructor) -> Iterator[Item]:
        """A table has a column for each part. A plain array goes as the bytes of its cell."""
        cell = link = 0
        for part in flatten.field_parts(constructor):
            if isinstance(part, Array) and is_plain(part):
                yield self._form(Array(U8, record(part).size, fixed=True), (bytes,)), "", cell, link
            else:
                yield self._form(part), "", cell, link
            cell, link = cell + len(flatten.cells(part)), link + len(flatten.links(part))


_GUISES: Mapping[type | None, Guise] = {
    str: Guise.TEXT,
    bytes: Guise.BYTES,
    dict: Guise.DICT,
    list: Guise.LIST,
}


def _builtin(type_: Type) -> type | None:
    """The one among Python's own classes that holds the values of a type."""
    match type_:
        case Scalar(kind=kind):
            return float if kind == "float" else bool if kind == "bool" else int
        case Array(text=True):
            return str
        case Array(Product((Array(text=True), _))):
            return dict
    return list if isinstance(type_, Array) else None


def _bare(variant: Variant) -> dict[type, Constructor]:
    """The constructors that need no name: each is the only one that some class of Python's could be."""
    claims: dict[type | None, list[Constructor]] = defaultdict(list)
    for constructor in variant.constructors:
        if len(fields := constructor.fields) < 2:
            claims[_builtin(fields[0].type) if fields else NoneType].append(constructor)
    return {cls: claimed[0] for cls, claimed in claims.items() if cls and len(claimed) == 1}


def _placed(message: str, way: Way, what: str) -> str:
    """A message about the end of a way, which begins at `what`."""
    ends = [way] if len(way) <= 2 * _STEPS_SHOWN else [way[:_STEPS_SHOWN], way[-_STEPS_SHOWN:]]
    steps = " ... ".join("".join(form.step(value, index) for form, value, index in end) for end in ends)
    forms = [form for form, _, _ in way]
    if PART in message and any(form.guise == Guise.FIELD for form in forms):  # The user wrote no constructor.
        is_key = forms[-1].guise == Guise.DICT and way[-1][2] % 2 == 0
        return message.replace(PART, f"{'the key ' * is_key}{steps} of {what}" if steps else what)
    is_obvious = not steps or (len(way) == 1 and not isinstance(forms[0], ArrayForm))
    return message.replace(PART, _part_name(way, what)) + ("" if is_obvious else f" (at {steps} of {what})")


def _part_name(way: Way, what: str) -> str:
    words = []
    for form, _, index in reversed(way):
        if isinstance(form, ConstructorForm):
            what = form.part_name(index)
            break
        if form.guise == Guise.DICT:
            words.append("a value in" if index % 2 else "a key of")
        else:
            words.append("an element of" if isinstance(form, ArrayForm) else "an item of")
    return " ".join([*words[:_STEPS_SHOWN], what])
