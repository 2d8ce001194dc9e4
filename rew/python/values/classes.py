"""The Python classes of a program's constructors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum
from types import NoneType

from rew.lang.types import Constructor, Variant
from rew.python.adt import Adt, maker_of, tuple_of, type_of
from rew.python.values.annotated import ArrayClasses, array_classes, as_annotated


class Classes:
    """What stands for each of a program's constructors: a class, or a member of an `Enum`.

    In the DSL the class may be a `NamedTuple`, or that of `None`. The other constructor of an `X | None` has
    no class, and is written as its field.
    """

    def __init__(self, variants: Iterable[Variant], named: Mapping[str, type | Enum]) -> None:
        objects: dict[Constructor, type | Enum] = {
            c: named.get(c.qualified, NoneType)
            for variant in variants
            for c in variant.constructors[: 1 if variant.is_optional else None]
        }
        self.classes = {c: cls for c, cls in objects.items() if not isinstance(cls, Enum)}
        self.has_none = NoneType in self.classes.values()
        self._members = {c: member for c, member in objects.items() if isinstance(member, Enum)}
        self._constructors = {(c.variant, identity_of(made)): c for c, made in objects.items()}
        self._arrays: dict[Constructor, ArrayClasses] = {}

    def constructor(self, variant: Variant, value: object) -> Constructor | None:
        """The one that a value of the type is made by."""
        if variant.is_optional:
            return variant.constructors[value is not None]
        return self._constructors.get(
            (variant, identity_of(value if isinstance(value, Enum) else type(value)))
        )

    def value(self, constructor: Constructor, fields: list[object]) -> object:
        if constructor in self._members:
            return self._members[constructor]
        if (cls := self.classes.get(constructor, NoneType)) is NoneType:
            return fields[0] if fields else None
        if arrays := self.arrays(constructor):
            fields = as_annotated((field.type for field in constructor.fields), arrays, fields)
        return maker_of(cls)(*fields) if issubclass(cls, Adt) else tuple_of(cls, fields)

    def fields(self, constructor: Constructor, value: object) -> list[object]:
        """The inverse of `value`."""
        if constructor.variant.is_optional:
            return [value] * len(constructor.fields)
        return [getattr(value, name) for name in self.field_names(constructor)]

    def field_names(self, constructor: Constructor) -> tuple[str, ...]:
        cls = self.classes.get(constructor, NoneType)
        return cls._rew_fields if issubclass(cls, Adt) else tuple(f.name or "_0" for f in constructor.fields)

    def arrays(self, constructor: Constructor) -> ArrayClasses:
        if constructor not in self._arrays:
            cls = self.classes.get(constructor)
            self._arrays[constructor] = array_classes(constructor, cls) if cls else ()
        return self._arrays[constructor]

    def members(self, variant: Variant) -> list[Enum]:
        """Those of the `Enum` that stands for a type, in order, if one does."""
        return [self._members[c] for c in variant.constructors if c in self._members]

    def base(self, variant: Variant) -> type:
        """The class of all values of a type, and of the other instances of a generic one."""
        if (first := variant.constructors[0]) in self._members:
            return type(self._members[first])
        return type_of(self.classes[first])

    def classes_of(self, variants: Iterable[Variant]) -> tuple[type, ...]:
        """The class of each type, and then those of its constructors."""
        found: list[type] = []
        for variant in variants:
            found += self.base(variant), *(self.classes[c] for c in variant.constructors if c in self.classes)
        return tuple(cls for cls in found if cls is not NoneType)


def identity_of(made: object) -> object:
    return (type(made), made.name) if isinstance(made, Enum) else getattr(made, "_rew_identity", made)
