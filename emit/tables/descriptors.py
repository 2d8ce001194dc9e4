"""The constant tables by which one runtime parses, prints, copies, saves and repairs the trees of any spec.

The structs are those of runtime/base/store.h, initialised by position because C++ must accept them too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeGuard
from zlib import crc32

import cgen

from rew.emit.c.declarations import Table, braced, described
from rew.emit.c.names import Names, string
from rew.emit.layouts import addresses
from rew.emit.tables.schema import Part, Schema, components, constructor_parts, parts, smallest, value_parts
from rew.lang.flatten import (
    TreeType,
    cells,
    children,
    dependencies,
    is_inline,
    links,
    scalars,
    trees,
    untupled,
    within,
)
from rew.lang.program import Function, Program
from rew.lang.records import first_element, has_invalid_bytes, record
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
        self._cells = Table("rew_plane", names.private("element_cells"))
        self._arrays = Table("rew_array_type", names.private("array_types"))
        self._types = Table("rew_type", names.private("types"))
        self.symbol = names.private("schema")
        self.parameters: dict[Function, int] = {}
        for type_ in schema.types:
            self._add_type(type_)
        for function in program.exported.values():
            self.parameters[function] = self._add_fields([(p.name, p.type) for p in function.parameters])

    def definitions(self, stores: Sequence[Store]) -> Iterator[cgen.Generable]:
        tables = (
            self._lists,
            self._parts,
            self._fields,
            self._constructors,
            self._cells,
            self._arrays,
            self._types,
        )
        arrays = self._types.address, self._constructors.address, self._fields.address
        definitions = [definition for table in tables for definition in table.definition()]
        layouts = [store.layout for store in stores]
        fingerprint = crc32(f"{cgen.Collection(definitions)}{layouts}".encode())
        row = braced((*arrays, self._types.length, self._constructors.length, f"{fingerprint}u"))
        held = [plane.type for store in stores for own in store.cells.values() for plane in own]
        held += (type_ for type_ in self._schema.types if isinstance(type_, Array))
        if PTR in _held(*held):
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
        listed = reached = array = "NULL"
        chosen: tuple[Constructor | None, ...] = None, None
        if isinstance(type_, Variant):
            name, first, count = type_.name, self._constructors.length, len(type_.constructors)
            self._add_constructors(type_)
            chosen = (
                (blank(type_), self._smallest.get(type_)) if type_.is_tree else (None, type_.constructors[0])
            )
        else:
            is_root = isinstance(type_, Array) and type_.is_tree  # Python finds it by its name.
            name, count = str(type_)[: None if is_root else _LONGEST_NAME], len(components(type_))
            first = self._add_fields([(None, component) for component in components(type_)])
            if isinstance(type_, Product):
                listed = self._add_parts(parts(type_.items))
            elif isinstance(type_, Array):
                listed, array = self._add_parts(value_parts(type_.element)), self._add_array(type_)
        if _is_deep(type_):
            reached = self._lists.add(*(self._schema.types[v] for v in dependencies(type_)), _NONE)
        sizes = first, count, *(len(flattened(type_)) for flattened in (scalars, trees, cells, links))
        numbers = (self._schema.constructors[c] if c else _NONE for c in chosen)
        row = string(name), _kind(type_), *sizes, *numbers, reached, listed, array, *_compared(type_)
        self._types.add(braced(row))

    def _add_array(self, array: Array) -> str:
        element, numbers = array.element, self._schema.types
        placed = zip(cells(element), record(element).offsets, strict=True)
        own = self._cells.add(*(_plane("NULL", offset, cell) for cell, offset in placed))
        below = self._lists.add(*(numbers[child] for child in links(element)))
        room = (_NONE, 0) if array.capacity is None else (array.capacity, first_element(array))
        sizes = record(element).size, len(links(element))
        flags = array.fixed, array.text, _is_bitwise(element), has_invalid_bytes(element)
        return self._arrays.add(braced((numbers[element], *room, *sizes, own, below, *flags)))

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
        rows = ((self._schema.types[p.type], p.cell, p.child, p.opens, p.closes, p is own[-1]) for p in own)
        return self._parts.add(*map(braced, rows))

    def _store(self, number: int, store: Store) -> Iterator[cgen.Generable]:
        def table(element: str, hint: str) -> Table:
            return Table(element, self._names.private(f"{store.name}_{hint}"))

        below, planes = table("uint32_t", "children"), table("rew_plane", "planes")
        shapes, tags = table("rew_shape", "shapes"), table("uint16_t", "tags")
        members = table("uint32_t", "members")
        numbers, nothing = self._schema.constructors, braced((_NONE, 0, 0, 0, "NULL", 0, 0, False, False))
        shapes.add(nothing)
        for c in sorted((c for c in store.numbers if store.numbers[c]), key=store.numbers.__getitem__):
            types = below.add(*(self._schema.types[child] for child in children(c)))
            node = (store.tags[c], store.size_class(c)) if store.counted else (0, 0)
            held = planes.length, len(store.cells[c]), len(children(c)), types
            arrays = any(is_inline(cell.type) for cell in store.cells[c])
            shapes.add(braced((numbers[c], *held, *node, _has_choices(c), arrays)))
            planes.add(*(_plane(string(p.name[:1000]), p.offset, p.type) for p in store.cells[c]))
        shapes.add(nothing)
        tags.add(*(store.numbers.get(c, 0) for c in numbers))
        members.add(*sorted(numbers[c] for c in store.tags))
        for filled in (below, planes, shapes, tags, members):
            yield from filled.definition()
        sizes = store.arity, store.tag_type.bits // 8, store.slot_bytes, store.hole, planes.length
        tables = planes.address, shapes.address, tags.address, members.length, members.address
        own = number, store.counted, addresses.links(store), addresses.first_child(store)
        row = *own, *sizes, *tables, f"&{self.symbol}", f"&rew_{store.layout}_layout"
        yield cgen.Line(f"REW_UNUSED static const rew_store {self._names.store(store)} =")
        yield cgen.Statement(f"    {braced(row)}")


def _plane(name: str, offset: int, cell: Scalar | Array) -> str:
    return braced((name, offset, _kind(cell), record(cell).size))


def _held(*types: Type) -> set[Type]:
    """These types, and what their tuples, arrays and plain variants hold at any depth."""
    found: set[Type] = set()
    pending = [*types]
    while pending:
        for part in within(pending.pop()):
            if part not in found and isinstance(part, Variant) and not part.is_tree:
                pending += (member.type for c in part.constructors for member in c.fields)
            found.add(part)
    return found


def _is_bitwise(element: Type) -> bool:
    own = [part for part in untupled(element) if cells(part)]
    exact = all(
        part.fixed and _is_bitwise(part.element)
        if isinstance(part, Array)
        else isinstance(part, Scalar) and part.kind != "float"
        for part in own
    )
    return exact and sum(record(part).size for part in own) == record(element).size


def _is_deep(type_: Type) -> TypeGuard[TreeType]:
    return isinstance(type_, Array) or (isinstance(type_, Variant) and type_.is_tree)


def _compared(type_: Type) -> tuple[bool, bool]:
    """Whether a tree or an array may hold a float, and whether each bit of each node counts."""
    if not _is_deep(type_):
        return False, False
    constructors = [c for variant in dependencies(type_) for c in variant.constructors]
    held = set(within(type_, *(member.type for c in constructors for member in c.fields)))
    floats = any(isinstance(part, Scalar) and part.kind == "float" for part in held)
    whole = all(part.bits == 64 if isinstance(part, Scalar) else isinstance(part, Variant) for part in held)
    whole = whole and not any(map(_has_choices, constructors))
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
