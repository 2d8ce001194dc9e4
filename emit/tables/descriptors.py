"""The constant tables by which one runtime parses, prints, copies, saves and repairs the trees of any spec.

The structs are those of runtime/base/store.h, initialised by position because C++ must accept them too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from zlib import crc32

import cgen

from rew.emit.c.declarations import Table, braced, described
from rew.emit.c.names import Names, string
from rew.emit.layouts.addresses import first_child, links
from rew.emit.tables.schema import Part, Schema, components, constructor_parts, parts, smallest
from rew.lang.flatten import children, dependencies, scalars, trees
from rew.lang.program import Function, Program
from rew.lang.types import PTR, Array, Arrow, Constructor, Product, Scalar, Type, Variant
from rew.paths.stores import EXACT_WORDS, Store, blank

_NONE = "REW_NONE"
_LONGEST_NAME = 200  # of a tuple type, which only messages show


class Descriptors:
    """`symbol` is the module's `rew_schema`, and `parameters` finds a function's among its fields."""

    def __init__(self, program: Program, schema: Schema, names: Names) -> None:
        self._schema, self._names = schema, names
        self._smallest = smallest(program.variants.values())
        self._lists = Table("uint32_t", names.private("type_lists"))
        self._parts = Table("rew_part", names.private("parts"))
        self._fields = Table("rew_field", names.private("fields"))
        self._constructors = Table("rew_constructor", names.private("constructors"))
        self._types = Table("rew_type", names.private("types"))
        self.symbol = names.private("schema")
        self.parameters: dict[Function, int] = {}
        for type_ in schema.types:
            self._add_type(type_)
        for function in program.functions.values():
            self.parameters[function] = self._add_fields([(p.name, p.type) for p in function.parameters])

    def definitions(self, stores: Sequence[Store]) -> Iterator[cgen.Generable]:
        tables = self._lists, self._parts, self._fields, self._constructors, self._types
        arrays = self._types.address, self._constructors.address, self._fields.address
        definitions = [definition for table in tables for definition in table.definition()]
        layouts = [store.layout for store in stores]
        fingerprint = crc32(f"{cgen.Collection(definitions)}{layouts}".encode())
        row = braced((*arrays, self._types.length, self._constructors.length, f"{fingerprint}u"))
        if any(plane.type == PTR for store in stores for own in store.planes.values() for plane in own):
            lines = (
                "#if UINTPTR_MAX != UINT64_MAX",
                '#error "a field of type ptr needs 64-bit pointers"',
                "#endif",
            )
            yield described("", *map(cgen.Line, lines))
        yield described(
            "The module's types.",
            *definitions,
            cgen.Statement(f"REW_UNUSED static const rew_schema {self.symbol} = {row}"),
        )
        for number, store in enumerate(dict.fromkeys(stores)):
            yield described(f"How a `{store.name}` is kept.", *self._store(number, store))

    def _add_type(self, type_: Type) -> None:
        listed = reached = "NULL"
        chosen: tuple[Constructor | None, ...] = None, None
        if isinstance(type_, Variant):
            name, first, count = type_.name, self._constructors.length, len(type_.constructors)
            self._add_constructors(type_)
            chosen = (
                (blank(type_), self._smallest.get(type_)) if type_.is_tree else (None, type_.constructors[0])
            )
            if type_.is_tree:
                reached = self._lists.add(*(self._schema.types[v] for v in dependencies(type_)), _NONE)
        else:
            name, count = str(type_)[:_LONGEST_NAME], len(components(type_))
            first = self._add_fields([(None, component) for component in components(type_)])
            if isinstance(type_, Product):
                listed = self._add_parts(parts(type_.items))
        sizes = first, count, len(scalars(type_)), len(trees(type_))
        numbers = (self._schema.constructors[c] if c else _NONE for c in chosen)
        row = string(name), _kind(type_), *sizes, *numbers, reached, listed, *_compared(type_)
        self._types.add(braced(row))

    def _add_constructors(self, variant: Variant) -> None:
        for c, own in constructor_parts(variant):
            first = self._add_fields([(member.name, member.type) for member in c.fields])
            row = string(c.name), self._schema.types[variant], first, len(c.fields), self._add_parts(own)
            self._constructors.add(braced(row))

    def _add_fields(self, fields: Sequence[tuple[str | None, Type]]) -> int:
        rows = [braced((string(name) if name else "NULL", self._schema.types[t])) for name, t in fields]
        self._fields.add(*rows)
        return self._fields.length - len(rows)

    def _add_parts(self, own: Sequence[Part]) -> str:
        rows = ((self._schema.types[p.type], p.index, p.opens, p.closes, p is own[-1]) for p in own)
        return self._parts.add(*map(braced, rows))

    def _store(self, number: int, store: Store) -> Iterator[cgen.Generable]:
        def table(element: str, hint: str) -> Table:
            return Table(element, self._names.private(f"{store.name}_{hint}"))

        below, planes = table("uint32_t", "children"), table("rew_plane", "planes")
        shapes, tags = table("rew_shape", "shapes"), table("uint16_t", "tags")
        members = table("uint32_t", "members")
        numbers, nothing = self._schema.constructors, braced((_NONE, 0, 0, 0, "NULL", 0, 0, False))
        shapes.add(nothing)
        for c in sorted((c for c in store.numbers if store.numbers[c]), key=store.numbers.__getitem__):
            types = below.add(*(self._schema.types[child] for child in children(c)))
            node = (store.tags[c], store.size_class(c)) if store.counted else (0, 0)
            held = planes.length, len(store.planes[c]), len(children(c)), types
            shapes.add(braced((numbers[c], *held, *node, _has_choices(c))))
            rows = (
                (string(p.name[:1000]), p.offset, _kind(p.type), p.type.bits // 8) for p in store.planes[c]
            )
            planes.add(*map(braced, rows))
        shapes.add(nothing)
        tags.add(*(store.numbers.get(c, 0) for c in numbers))
        members.add(*sorted(numbers[c] for c in store.tags))
        for filled in (below, planes, shapes, tags, members):
            yield from filled.definition()
        sizes = store.arity, store.tag_type.bits // 8, store.slot_bytes, store.hole, planes.length
        tables = planes.address, shapes.address, tags.address, members.length, members.address
        own = number, store.counted, links(store), first_child(store)
        row = *own, *sizes, *tables, f"&{self.symbol}", f"&rew_{store.layout}_layout"
        yield cgen.Line(f"REW_UNUSED static const rew_store {self._names.store(store)} =")
        yield cgen.Statement(f"    {braced(row)}")


def _compared(type_: Type) -> tuple[bool, bool]:
    """Whether a tree may hold a float, and whether every word of every node counts, bit for bit."""
    variants = dependencies(type_) if isinstance(type_, Variant) and type_.is_tree else []
    constructors = [c for variant in variants for c in variant.constructors]
    held = {scalar for c in constructors for member in c.fields for scalar in scalars(member.type)}
    floats = any(scalar.kind == "float" for scalar in held)
    whole = all(scalar.bits == 64 for scalar in held) and not any(map(_has_choices, constructors))
    unpadded = all(len(parts(member.type for member in c.fields)) < EXACT_WORDS for c in constructors)
    return floats, whole and unpadded and not floats


def _has_choices(constructor: Constructor) -> bool:
    own = parts(member.type for member in constructor.fields)
    return any(isinstance(part.type, Variant) and not part.type.is_tree for part in own)


def _kind(type_: Type) -> str:
    match type_:
        case Scalar(name):
            return f"REW_{name.upper()}"
        case Variant():
            return "REW_TREE" if type_.is_tree else "REW_PLAIN"
        case Product():
            return "REW_TUPLE"
        case Array():
            return "REW_ARRAY"
        case Arrow():
            return "REW_ARROW"
