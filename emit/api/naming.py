"""What a module's types and definitions are called in its header, and how a value looks there.

A tuple is always its separate values. A plain variant is a small integer if it has no fields, and
otherwise a struct with a member for each of its scalars, so that an array of them is a set of columns.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rew.emit.c.names import Names, c_type, local
from rew.emit.tables.schema import Part, Schema, constructor_parts, schema_of
from rew.lang.flatten import discriminant, scalars
from rew.lang.program import Program
from rew.lang.types import Constructor, Scalar, Type, Variant
from rew.paths.stores import Store

# The functions that every tree type is promised. All else about a type gives way to the user's own names.
_METHODS = ("init", "free", "parse", "print")


class Scope:
    """The names of one parameter list or one struct."""

    def __init__(self, prefix: str, *taken: str) -> None:
        self._prefix, self._taken = f"{prefix}_", set(taken)

    def fresh(self, text: str) -> str:
        name = text if text[0] == "_" and text[1:2].isdigit() else local(text)
        if name.startswith(self._prefix):
            name = f"_0{name}"  # It must not hide a name of the module's.
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


@dataclass(frozen=True, slots=True)
class Member:
    """A part of a constructor, with its name as a member or a parameter."""

    name: str
    part: Part


def suffix(path: Sequence[int]) -> str:
    return "".join(f"_{index}" for index in path)


def label(constructor: Constructor, part: Part) -> str:
    """A field's name, or `_0` for a first field without one, with the way into its tuples."""
    name = constructor.fields[part.path[0]].name
    return name + suffix(part.path[1:]) if name else suffix(part.path)


class Api:
    def __init__(self, program: Program, stores: Mapping[Variant, Store], names: Names) -> None:
        self.names, self.stores = names, stores
        self.schema: Schema = schema_of(program)
        self.types: dict[Variant, str] = {}
        self.enumerators: dict[Constructor, str] = {}
        self.methods: dict[tuple[Variant, str], str] = {}
        self.members: dict[Constructor, tuple[Member, ...]] = {}
        self.groups: dict[Constructor, str] = {}  # the member that holds a plain constructor's fields
        for variant in program.variants.values():
            self._name(variant)

    def _name(self, variant: Variant) -> None:
        self.types[variant] = self.names.promised(variant.name, f"the type `{variant}`", variant.span)
        for method in _METHODS if variant.is_tree else ():
            what = f"the `{method}` function of the type `{variant}`"
            self.methods[variant, method] = self.names.promised(f"{variant}_{method}", what, variant.span)
        groups = self.scope("kind")
        for c, own in constructor_parts(variant):
            self.enumerators[c] = self.names.promised(c.name, f"the constructor `{c.name}`", c.span)
            self.groups[c] = groups.fresh(c.name)
            scope = self.scope("t", "position", "scalars") if variant.is_tree else self.scope()
            self.members[c] = tuple(Member(scope.fresh(label(c, part)), part) for part in own)

    def scope(self, *taken: str) -> Scope:
        return Scope(self.names.prefix, *taken)

    def store(self, variant: Variant) -> str:
        """The address of the descriptor of a tree type's own store."""
        return f"&{self.names.store(self.stores[variant])}"

    def type(self, type_: Type) -> str:
        """The C type of a scalar or a variant."""
        if isinstance(type_, Scalar):
            return c_type(type_)
        assert isinstance(type_, Variant)
        return self.types[type_]

    def paths(self, type_: Type) -> Iterator[str]:
        """What follows a plain value's name to reach each of its scalars, in the order of the planes."""
        if not isinstance(type_, Variant):
            yield ""
            return
        if discriminant(type_):
            yield ".kind" if is_struct(type_) else ""
        for c in type_.constructors:
            group = f".{self.groups[c]}" if discriminant(type_) else ""
            for member in self.members[c]:
                yield from (f"{group}.{member.name}{path}" for path in self.paths(member.part.type))

    def flattened(self, type_: Type, value: str) -> list[tuple[Scalar, str]]:
        return list(zip(scalars(type_), (value + path for path in self.paths(type_)), strict=True))

    def validity(self, type_: Type, values: Sequence[str]) -> list[str]:
        """The conditions under which these scalars are a value of a plain type."""
        if not isinstance(type_, Variant):
            return []
        tag, count = discriminant(type_), len(type_.constructors)
        conditions = [f"{values[0]} < {count}"] if tag and count <= tag.greatest else []
        for c in type_.constructors:
            own = [self.validity(m.part.type, values[m.part.index :]) for m in self.members[c]]
            inner = [condition for found in own for condition in found]
            conditions += [f"({values[0]} != {c.index} || ({all_of(inner)}))"] if tag and inner else inner
        return conditions


def is_struct(variant: Variant) -> bool:
    return any(constructor.fields for constructor in variant.constructors)


def all_of(conditions: Iterable[str]) -> str:
    return " && ".join(conditions)
