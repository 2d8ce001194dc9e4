"""Algebraic data types as Python classes.

Terms can be far deeper than Python's recursion limit, so comparing, hashing, printing and pickling
one never recurse. They can also share subterms, which only printing unfolds. An array is the same whether
it is given as a tuple, a list, bytes or one of NumPy's.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from types import new_class
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeGuard, dataclass_transform

from rew.lang.diagnostics import alternatives
from rew.lang.types import LAYOUT_NAMES, Layout, Type, Variant
from rew.python.errors import WrongValue

_HASHED_ITEMS = 1 << 16  # Of a term, in prefix order.
_FEW_ITEMS = 1 << 12  # A `repr` writes so many before it asks how many there are.
_MOST_SHOWN_ITEMS = 10**8
_ENDS = object()  # On a stack, it stands between a value, a tuple or a list and its items.
_ATOMS = frozenset([bool, int, float, str])


class FrontEnd(NamedTuple):
    """What `rew.dsl` does for the types that users define. It imports this package, never the reverse."""

    note: Callable[[type[Adt]], None]  # Called as each class is defined.
    compile: Callable[[object], object]  # Gives the `TreeType` for a class, or for one with type arguments.
    annotation: Callable[
        [Type, Callable[[Variant], type]], object
    ]  # Writes a type, given the variants' classes.
    source: Callable[[type[Adt]], str]  # Gives the text of the file or the cell that defined a class.
    # Gives the class that is annotated for each array in a constructor's fields, in prefix order.
    arrays: Callable[[type, Sequence[Type]], tuple[type, ...]]


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Adt:
    """The base of algebraic data types. A subclass is a type, and its subclasses are its constructors.

        class Shape(rew.Adt): ...
        class Empty(Shape): ...
        class Node(Shape):
            left: Shape
            key: int
            right: Shape

    Values are immutable, compare by structure and match by position. A type with fields of its own
    is its only constructor. `class Shape(rew.Adt, layout="linked")` chooses the layout.
    """

    _rew_type: ClassVar[type[Adt]]
    _rew_layout: ClassVar[Layout | None]
    _rew_constructors: ClassVar[list[type[Adt]]]
    _rew_indices: ClassVar[dict[tuple[str, str], int]]  # Of the constructors, by module and name.
    _rew_fields: ClassVar[tuple[str, ...]]
    _rew_front_end: ClassVar[FrontEnd]  # Set once `rew.dsl` is imported, which naming `rew.Adt` does.
    # Whether to call the class does more than store its arguments, as with a `__post_init__`.
    _rew_runs_code: ClassVar[bool]
    # What `==` compares: the class, unless it was made for a spec, whose loads agree with each other.
    _rew_identity: ClassVar[object]

    def __init_subclass__(cls, *, layout: Layout | None = None) -> None:
        super().__init_subclass__()
        parents = [base for base in cls.__bases__ if issubclass(base, Adt)]
        if len(parents) > 1:
            raise TypeError(f"{cls.__name__} cannot be a constructor of more than one type")
        if layout not in (None, *LAYOUT_NAMES):
            known = alternatives(map(repr, LAYOUT_NAMES))
            raise ValueError(f"the layout of {cls.__name__} must be {known}, not {layout!r}")
        if "__slots__" in vars(cls) and "_rew_fields" in vars(cls):
            raise TypeError(f"{cls.__name__} is a frozen dataclass already; remove `@dataclass(slots=True)`")
        (parent,) = parents
        if parent is not Adt:
            if parent._rew_type is not parent or parent._rew_fields:
                raise TypeError(f"{cls.__name__} cannot extend {parent.__name__}, which is a constructor")
            if layout:
                raise TypeError(f"a layout belongs on the type {parent.__name__}, not on {cls.__name__}")
        # Without a docstring, `dataclass` would evaluate the annotations to make one.
        cls.__doc__ = cls.__doc__ or f"The {'type' if parent is Adt else 'constructor'} {cls.__name__}."
        _make_dataclass(cls)
        _own_module_name(cls)
        cls._rew_identity = cls
        if hasattr(Adt, "_rew_front_end"):
            Adt._rew_front_end.note(cls)
        if parent is Adt:
            cls._rew_type, cls._rew_layout, cls._rew_indices = cls, layout, {}
            cls._rew_constructors = [cls] if cls._rew_fields else []
        elif not _is_being_unpickled():
            _enlist(cls, parent)

    if not TYPE_CHECKING:  # To a type checker, these would allow any attribute.

        def __setattr__(self, name, value):
            raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")

        def __delattr__(self, name):
            raise dataclasses.FrozenInstanceError(f"cannot delete field {name!r}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Adt):
            return NotImplemented
        pending: list[tuple[object, object]] = [(self, other)]
        met: dict[
            tuple[int, int], object
        ] = {}  # It keeps the rows of an array alive, and so their ids apart.
        while pending:
            a, b = pending.pop()
            if a is b:
                continue
            if isinstance(a, Adt) and isinstance(b, Adt) and a._rew_identity == b._rew_identity:
                if a._rew_fields and (pair := (id(a), id(b))) not in met:
                    met[pair] = None
                    pending += zip(fields_of(a), fields_of(b), strict=True)
            elif (left := _items(a)) is None or (right := _items(b)) is None:
                is_array = left is not None or _items(b) is not None
                if is_array or (isinstance(a, Adt) and isinstance(b, Adt)) or a != b:  # It may be a rew.Tree.
                    return False
            elif len(left) != len(right):
                return False
            elif (pair := (id(a), id(b))) not in met:
                met[pair] = a, b
                pending += zip(left, right, strict=True)
        return True

    def __hash__(self) -> int:
        start = islice(_flatten(self, alike=True), _HASHED_ITEMS)
        return hash(tuple((getattr(maker, "_rew_identity", maker), item) for maker, item in start))

    def __repr__(self) -> str:
        pieces: list[str] = []
        unfinished: list[list[int]] = []  # of each open bracket, the items printed and the items in all
        closers: list[str] = []
        for count, (maker, item) in enumerate(_flatten(self)):
            if count == _FEW_ITEMS and _is_too_long(self):
                return f"{''.join(pieces)[:100]}..."
            if unfinished and unfinished[-1][0]:
                pieces.append(", ")
            if unfinished:
                unfinished[-1][0] += 1
            if maker is None:
                pieces.append(repr(item))
            else:
                assert isinstance(item, int)
                pieces.append("(" if maker is tuple else "[" if maker is list else f"{maker.__name__}(")
                closers.append(",)" if maker is tuple and item == 1 else "]" if maker is list else ")")
                unfinished.append([0, item])
            while unfinished and unfinished[-1][0] == unfinished[-1][1]:
                unfinished.pop()
                pieces.append(closers.pop())
        return "".join(pieces)

    def __reduce__(self) -> tuple[object, ...]:
        return _unflatten, (_flatten_shared(self, whole_arrays=True),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _make_dataclass(cls: type[Adt]) -> None:
    has_own = "__init__" in vars(cls) or hasattr(cls, "__post_init__") or cls.__new__ is not object.__new__
    dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
    fields = dataclasses.fields(cls)  # type: ignore[arg-type]
    cls._rew_fields = tuple(field.name for field in fields)
    cls._rew_runs_code = has_own or not all(field.init for field in fields)
    # A `@dataclass(frozen=True)` on top refuses to replace the first two, and leaves the others alone.
    del cls.__setattr__, cls.__delattr__
    for method in ("__eq__", "__hash__", "__repr__"):
        setattr(cls, method, getattr(cls, method))


def _own_module_name(cls: type[Adt]) -> None:
    """Give a class a `__module__` that is not the very string that its base has.

    cloudpickle leaves out what a class shares with its base, and a load replaces the rest with copies. With a
    shared string, pickles of the class differ for three round trips, and Dask gives up on them after two.
    """
    line = vars(cls).get("__firstlineno__")  # Python drops it when the module is set.
    cls.__module__ = "".join(cls.__module__)
    if line:
        cls.__firstlineno__ = line  # type: ignore[attr-defined, unused-ignore]


def _enlist(constructor: type[Adt], type_: type[Adt]) -> None:
    """A class defined again, as when a notebook's cell is run twice, takes the place of the old one."""
    name, constructors = (constructor.__module__, constructor.__qualname__), type_._rew_constructors
    index = type_._rew_indices.setdefault(name, len(constructors))
    constructors[index : index + 1] = [constructor]


def _is_being_unpickled() -> bool:
    """Whether cloudpickle is making the class that is being defined.

    It makes an empty one first, then fills it in, or throws it away if it has the real one already.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code is new_class.__code__ and frame.f_back:
            return "cloudpickle" in frame.f_back.f_globals.get("__name__", "")
    return False


def is_named_tuple(cls: object) -> TypeGuard[type[NamedTuple]]:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")


def tuple_of(cls: type[Any], items: Iterable[object]) -> object:
    """A tuple, named or not."""
    return tuple.__new__(cls, items)


def type_of(cls: type) -> type:
    """The class of the type that a constructor belongs to. A `NamedTuple` is both."""
    return cls._rew_type if issubclass(cls, Adt) else cls


def fields_of(value: Adt) -> list[object]:
    """The fields of a value, in order."""
    return [getattr(value, name) for name in value._rew_fields]


def maker_of(constructor: type[Adt]) -> Callable[..., Adt]:
    """The inverse of `fields_of`. As in unpickling, no code of the class's own runs."""
    if constructor._rew_runs_code or constructor.__init__.__code__.co_kwonlyargcount:
        return functools.partial(_restored, constructor)
    return constructor


def _restored(constructor: type[Adt], *fields: object) -> Adt:
    value = object.__new__(constructor)
    for name, field in zip(constructor._rew_fields, fields, strict=True):
        object.__setattr__(value, name, field)
    return value


def _items(value: Any) -> Sequence[object] | None:
    """Those of a tuple, or of an array of any class."""
    if type(value) in _ATOMS:
        return None
    if isinstance(value, tuple | list | bytes):
        return value
    is_array = hasattr(type(value), "tolist") and getattr(value, "ndim", None) != 0
    return value.tolist() if is_array else None


def _flatten(value: object, *, alike: bool = False) -> Iterator[tuple[type | None, object]]:
    """A term in prefix order: (class, number of items) for a value, a tuple or a list, and (None, itself) for
    the rest. With `alike`, every array is a tuple."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Adt):
            yield type(item), len(item._rew_fields)
            pending += reversed(fields_of(item))
        elif (alike or type(item) in (tuple, list)) and (items := _items(item)) is not None:
            yield list if isinstance(item, list) and not alike else tuple, len(items)
            pending += reversed(items)
        else:
            yield None, item


def _flatten_shared(value: Adt, *, whole_arrays: bool = False) -> list[tuple[type | None, object]]:
    """The same, with (Adt, n) for all but the last occurrence of a value, which is n items from the end.

    With `whole_arrays`, one of numbers or strings is a single item.
    """
    backwards: list[tuple[type | None, object]] = []
    positions: dict[int, int] = {}
    open_lists: set[int] = set()
    pending: list[object] = [value]
    while pending:
        item = pending.pop()
        if item is _ENDS:
            if isinstance(item := pending.pop(), tuple):
                backwards.append((type(item) if is_named_tuple(type(item)) else tuple, len(item)))
            elif isinstance(item, list):
                open_lists.remove(id(item))
                backwards.append((list, len(item)))
            elif isinstance(item, Adt):
                positions[id(item)] = len(backwards)
                backwards.append((type(item), len(item._rew_fields)))
        elif isinstance(item, Adt):
            if not item._rew_fields:
                backwards.append((type(item), 0))
            elif id(item) in positions:
                backwards.append((Adt, positions[id(item)]))
            else:
                pending += item, _ENDS, *fields_of(item)
        elif isinstance(item, tuple | list) and not (whole_arrays and _ATOMS.issuperset(map(type, item))):
            if isinstance(item, list):
                if id(item) in open_lists:
                    raise WrongValue("the value contains itself")
                open_lists.add(id(item))
            pending += item, _ENDS, *item
        else:
            backwards.append((None, item))
    return backwards[::-1]


def _is_too_long(value: Adt) -> bool:
    try:
        return _unfolded_items(value) > _MOST_SHOWN_ITEMS
    except WrongValue:
        return True


def _unfolded_items(value: Adt) -> int:
    """How many `_flatten` gives."""
    counts: list[int] = []
    every: list[int] = []
    for maker, item in reversed(_flatten_shared(value)):
        number = item if maker and isinstance(item, int) else 0
        counts.append(every[number] if maker is Adt else 1 + sum(counts.pop() for _ in range(number)))
        every.append(counts[-1])
    return counts.pop()


def _unflatten(prefix: list[tuple[type | None, object]]) -> object:
    built: list[object] = []
    every: list[object] = []
    for maker, item in reversed(prefix):
        if maker is None:
            built.append(item)
        else:
            assert isinstance(item, int)
            if maker is Adt:
                built.append(every[item])
            else:
                items = [built.pop() for _ in range(item)]
                if issubclass(maker, Adt):
                    built.append(maker_of(maker)(*items))
                else:
                    built.append(items if maker is list else tuple_of(maker, items))
        every.append(built[-1])
    return built.pop()
