"""The header's inline functions that walk a tree, and that build one node by node.

An address depends on the store, so a type that lives inside another's tree has a second set of them
under that tree's name.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import cgen

from rew.emit.api.array_accessors import handle_accessors, has_arrays, node_accessors
from rew.emit.api.naming import Api, Member
from rew.emit.api.validity import all_of
from rew.emit.c.declarations import Routine, braced, declare, described, statements, when
from rew.emit.c.names import scalar_member
from rew.emit.layouts.addresses import TREE, addresses
from rew.lang.flatten import TreeType
from rew.lang.types import Array, Constructor, Scalar, Variant, holds_tree
from rew.paths.stores import Store, blank


def private_functions(api: Api) -> dict[str, Routine]:
    """The functions of the runtime that the inline accessors call, by their names there."""
    read, written = ["const rew_tree *t", "rew_pos position"], ["rew_tree *t", "rew_pos position"]
    offered = {"make": ("rew_status", [*written, "uint32_t constructor", "const rew_scalar *scalars"])}
    if any(store.counted for store in api.stores.values()):
        offered |= {
            "tag_at": ("unsigned", read),
            "node_at": ("char *", read),
            "below": ("rew_pos", [*read, "uint32_t child"]),
            "own_node": ("rew_status", [*written, "unsigned tag", "char **node"]),
        }

    def routine(name: str, result: str, parameters: list[str]) -> Routine:
        given = [
            "t",
            "rew_given(position)",
            *(declared.split()[-1].lstrip("*") for declared in parameters[2:]),
        ]
        body = statements(f"return rew_tree_{name}({', '.join(given)})")
        return Routine("Private.", result, api.names.private(f"tree_{name}"), parameters, body)

    return {name: routine(name, *signature) for name, signature in offered.items() if api.stores}


def _walked(api: Api) -> Iterator[tuple[Variant, TreeType]]:
    """Each variant of each store, with the type of the trees that keep it so."""
    roots: dict[Store, TreeType] = {}
    for type_ in api.offered:
        roots.setdefault(api.stores[type_], type_)
    for store, root in roots.items():
        yield from ((v, v if api.stores[v] is store else root) for v in store.variants)


def accessors(
    api: Api, kinds: Mapping[Variant, str], private: Mapping[str, Routine]
) -> Iterator[cgen.Generable]:
    for variant, root in _walked(api):
        writer, own = _Accessors(api, root, {n: r.name for n, r in private.items()}), root is variant
        inside = "" if own else f" inside a `{root}`"
        yield described(
            f"Walking and building a `{variant}`{inside}, from REW_ROOT down. A field may be got or set "
            "only where the node is of its constructor. A maker replaces the subterm at a position, "
            "and gives the new node the smallest children."
        )
        routines = [
            writer.kind_at(variant, kinds[variant], "kind_at" if own else f"{api.stem(variant)}_kind_at")
        ]
        for constructor in variant.constructors:
            routines += writer.of_constructor(constructor)
        yield from (routine.definition("REW_INLINE") for routine in routines)


def array_accessors(api: Api) -> Iterator[Routine]:
    """Those that are not inline."""
    for variant, root in _walked(api):
        for constructor in variant.constructors:
            yield from node_accessors(api, root, constructor)
    for type_ in api.stores:
        yield from handle_accessors(api, type_) if isinstance(type_, Array) else ()


class _Accessors:
    def __init__(self, api: Api, root: TreeType, private: Mapping[str, str]) -> None:
        store = api.stores[root]
        self._api, self._store, self._root, self._maker = api, store, root, private["make"]
        self._addresses = addresses(store, private)
        self._read = [f"const {api.type(root)} *t", "rew_pos position"]
        self._written = [f"{api.type(root)} *t", "rew_pos position"]

    def _name(self, suffix: str) -> str:
        return self._api.names.offered(f"{self._api.stem(self._root)}_{suffix}")

    def kind_at(self, variant: Variant, kind: str, suffix: str) -> Routine:
        """The tags of a type are consecutive, but for its blank's."""
        tags, hidden = self._store.numbers, blank(variant)
        first = min((tags[c] for c in variant.constructors if tags[c]), default=1)
        index = f"tag - {first}"
        if hidden:
            index = f"!tag ? {hidden.index} : {index} + (tag >= {first + hidden.index})"
        body = statements(*self._addresses.tag(), f"return ({kind})({index})")
        return Routine("", kind, self._name(suffix), self._read, body)

    def of_constructor(self, constructor: Constructor) -> Iterator[Routine]:
        members = self._api.members[constructor]
        simple = [member for member in members if not has_arrays(member.part.type)]
        for member in simple:
            field = self._api.field_name(self._root, constructor, member.part)
            if holds_tree(member.part.type):
                yield self._child(field, member.part.child)
            else:
                yield from self._field(field, member, constructor)
        if len(simple) == len(members):
            yield self._make(constructor, [m for m in members if not holds_tree(m.part.type)])

    def _child(self, field: str, index: int) -> Routine:
        body = statements("(void)t", f"return {self._addresses.child(index)}")
        return Routine("", "rew_pos", self._name(field), self._read, body)

    def _field(self, field: str, member: Member, constructor: Constructor) -> Iterator[Routine]:
        planes = self._store.planes[constructor][member.part.index :]
        type_, values = self._api.type(member.part.type), self._api.flattened(member.part.type, "value")
        cells = [
            (self._addresses.field(plane), value) for plane, (_, value) in zip(planes, values, strict=False)
        ]
        unused = [] if cells else ["(void)t", "(void)position", "(void)value"]
        if isinstance(member.part.type, Scalar):
            get = [f"return {cells[0][0]}"]
        else:
            get = [f"{type_} value", "rew_clear(&value, sizeof value)", *unused]
            get += [*(f"{value} = {cell}" for cell, value in cells), "return value"]
        yield Routine(
            "",
            type_,
            self._name(field),
            self._read,
            statements(*(self._addresses.reading() if cells else ()), *get),
        )
        valid = self._api.validity.of(member.part.type, [value for _, value in values])
        body = [when(f"!({all_of(valid)})", "return REW_BAD_INPUT")] if valid else []
        body += self._addresses.writing(constructor) if cells else []
        body += statements(*unused, *(f"{cell} = {value}" for cell, value in cells), "return REW_OK")
        parameters = [*self._written, declare(type_, "value")]
        yield Routine("", "rew_status", self._name(f"set_{field}"), parameters, body)

    def _make(self, constructor: Constructor, fields: list[Member]) -> Routine:
        values = [value for m in fields for value in self._api.flattened(m.part.type, m.name)]
        stored = (f"{scalar_member(s)} = {value}" for s, value in values if isinstance(s, Scalar))
        number = self._api.schema.constructors[constructor]
        body = statements(
            *([f"rew_scalar scalars[{len(values)}] = {braced([braced([0])])}"] if values else []),
            *(f"(void){m.name}" for m in fields if not any(self._api.flattened(m.part.type, m.name))),
            *(f"scalars[{i}].{assigned}" for i, assigned in enumerate(stored)),
            f"return {self._maker}({TREE}, position, {number}, {'scalars' if values else 'NULL'})",
        )
        parameters = [*self._written, *(declare(self._api.type(m.part.type), m.name) for m in fields)]
        return Routine(
            "",
            "rew_status",
            self._name(f"make_{self._api.within(self._root, constructor)}"),
            parameters,
            body,
        )
