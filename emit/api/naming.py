"""What a module's types and definitions are called in its header, and how a value looks there.

A tuple is its separate values, unless it is an element. A plain variant is a small integer if it has no
fields, and otherwise a struct with a member for each cell, so that an array of them is a set of columns.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeGuard, get_args

from rew.emit.api.validity import Validity
from rew.emit.c.declarations import declare
from rew.emit.c.names import Names, c_type, identifier, local
from rew.emit.tables.schema import Part, Schema, constructor_parts, schema_of
from rew.lang.flatten import TreeType, cells, discriminant, untupled
from rew.lang.program import Program
from rew.lang.source import Span
from rew.lang.types import Array, Constructor, Product, Scalar, Type, Variant
from rew.paths.stores import Store

# The functions that every tree type is promised. All else about a type gives way to the user's own names.
_METHODS = ("init", "free", "parse", "print")

Form: TypeAlias = Literal["", "_at", "_many", "_each"]
FORMS: tuple[Form, ...] = get_args(Form)

Cell: TypeAlias = Scalar | Array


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
    def __init__(self, program: Program, stores: Mapping[TreeType, Store], names: Names) -> None:
        self.names, self.stores = names, stores
        self.schema: Schema = schema_of(program)
        self.validity = Validity(names)
        self.types: dict[Type, str] = {}
        self.enumerators: dict[Constructor, str] = {}
        self.methods: dict[tuple[Type, str], str] = {}
        self.members: dict[Constructor, tuple[Member, ...]] = {}
        self.groups: dict[Constructor, str] = {}  # the member that holds a plain constructor's fields
        self._owners: defaultdict[str, list[Variant]] = defaultdict(list)  # by the name of a constructor
        by_depth = sorted(program.aliases.items(), key=lambda alias: alias[0].count("."))
        self._aliases = {t: name for name, t in by_depth[::-1] if isinstance(t, Variant) and t.arguments}
        self._functions = {identifier(name + form) for name in program.functions for form in FORMS}
        self.boxes = {machine.box for machine in program.machines if machine.box}  # They get no functions.
        for variant in sorted(program.variants.values(), key=self._gives_way):
            if variant in self.boxes:
                self.types[variant] = names.private(variant.name)
            else:
                self._name(variant)

    @property
    def offered(self) -> list[TreeType]:
        """The types of the handles that a user may have."""
        return [type_ for type_ in self.stores if type_ not in self.boxes]

    def _gives_way(self, variant: Variant) -> bool:
        """An instance without an alias has a name that the user has not chosen."""
        return bool(variant.arguments) and variant not in self._aliases

    def _name(self, variant: Variant) -> None:
        def claimed(suffix: str, what: str, span: Span) -> str:
            if self._gives_way(variant):
                return self.names.offered(suffix + "_" * (identifier(suffix) in self._functions))
            return self.names.promised(suffix, what, span)

        stem = self.stem(variant)
        self.types[variant] = claimed(stem, f"the type `{stem}`", variant.span)
        for method in _METHODS if variant.is_tree else ():
            what = f"the `{method}` function of the type `{stem}`"
            self.methods[variant, method] = claimed(f"{stem}_{method}", what, variant.span)
        groups = self.scope("kind")
        for c, own in constructor_parts(variant):
            suffix = f"{c.name}_" if c.name == stem else c.name  # As a record of the DSL is named.
            self.enumerators[c] = claimed(self.beside(variant, suffix), f"the constructor `{c.name}`", c.span)
            self._owners[c.name].append(variant)
            self.groups[c] = groups.fresh(c.name)
            scope = self.scope("t", "position", "scalars") if variant.is_tree else self.scope()
            self.members[c] = tuple(Member(scope.fresh(label(c, part)), part) for part in own)

    def stem(self, type_: Type) -> str:
        """What a type is called, before the module's prefix."""
        match type_:
            case Product():
                return "_".join([*map(self.stem, untupled(type_)), "tuple"])
            case Array(element, int() as capacity, fixed):
                return f"{self.stem(element)}_{'array' if fixed else 'upto'}{capacity}"
            case Array(element, text=False):
                return f"{self.stem(element)}_array"
            case Variant(arguments=[_, *_] as arguments):
                family = "optional" if type_.is_optional else type_.family
                return self._aliases.get(type_) or "_".join([family, *map(self.stem, arguments)])
            case _:
                return str(type_)

    def beside(self, variant: Variant, suffix: str) -> str:
        """What something of one constructor is called. Instances share their constructors' names."""
        return f"{self.stem(variant)}_{suffix}" if variant.arguments else variant.prefix + suffix

    def within(self, root: TreeType, constructor: Constructor) -> str:
        """What the accessors of a tree call a constructor, whose name another type in it may have too."""
        variant, name = constructor.variant, constructor.name
        is_clear = variant is root or sum(v in self.stores[root].variants for v in self._owners[name]) == 1
        return name if is_clear else f"{self.stem(variant)}_{name}"

    def field_name(self, root: TreeType, constructor: Constructor, part: Part) -> str:
        """What they call a part of its node."""
        return f"{self.within(root, constructor)}_{label(constructor, part).removeprefix('_')}"

    def scope(self, *taken: str) -> Scope:
        return Scope(self.names.prefix, *taken)

    def store(self, type_: TreeType) -> str:
        """The address of the descriptor of a tree type's own store."""
        return f"&{self.names.store(self.stores[type_])}"

    def type(self, type_: Type) -> str:
        """The C type of a value. A tuple or an array is given one when this is first asked."""
        if isinstance(type_, Scalar):
            return c_type(type_)
        if type_ not in self.types:
            self.types[type_] = self.names.offered(self.stem(type_))
        return self.types[type_]

    def element(self, array: Array) -> str:
        return "char" if array.text else self.type(array.element)

    def member(self, type_: Type, name: str) -> str:
        """The declaration of a member, where a fixed array needs no struct around it."""
        if is_fixed(type_):
            return declare(self.element(type_), f"{name}[{type_.capacity}]")
        return declare(self.type(type_), name)

    def method(self, type_: Type, name: str) -> str:
        return self.methods.get((type_, name)) or self.names.offered(f"{self.stem(type_)}_{name}")

    def paths(self, type_: Type) -> Iterator[str]:
        """What follows a plain value's name to reach each of its cells, in the order of the planes."""
        if not isinstance(type_, Variant):
            yield ""
            return
        if discriminant(type_):
            yield ".kind" if is_struct(type_) else ""
        for c in type_.constructors:
            group = f".{self.groups[c]}" if discriminant(type_) else ""
            for member in self.members[c]:
                yield from (f"{group}.{member.name}{path}" for path in self.paths(member.part.type))

    def flattened(self, type_: Type, value: str) -> list[tuple[Cell, str]]:
        """Each cell of a plain value: a scalar as itself, and an array as its address."""
        found = self.addresses(type_, value)
        return [(cell, at if isinstance(cell, Array) else at.removeprefix("&")) for cell, at in found]

    def addresses(self, type_: Type, value: str) -> list[tuple[Cell, str]]:
        return list(zip(cells(type_), (f"&{value}{path}" for path in self.paths(type_)), strict=True))


def is_struct(variant: Variant) -> bool:
    return any(constructor.fields for constructor in variant.constructors)


def is_fixed(type_: Type) -> TypeGuard[Array]:
    return isinstance(type_, Array) and type_.fixed
