"""The C types of a module's variants, and the functions that every tree type has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter

import cgen

from rew.emit.api.naming import Api, is_struct
from rew.emit.c.declarations import Routine, declare, described, enclosed, statements
from rew.emit.c.names import c_type
from rew.lang.flatten import discriminant, mentioned
from rew.lang.types import U8, Constructor, Variant
from rew.paths.stores import blank


def kind_names(api: Api) -> dict[Variant, str]:
    """For each variant, the enum of its constructors."""
    return {variant: api.names.offered(f"{variant}_kind") for variant in api.types}


def type_definitions(api: Api, kinds: Mapping[Variant, str]) -> Iterator[cgen.Generable]:
    plain = {v: mentioned(v) for v in api.types if not v.is_tree}
    for variant in (*TopologicalSorter(plain).static_order(), *api.stores):
        enumerators = [cgen.Line(f"{api.enumerators[c]},") for c in variant.constructors]
        yield described(
            f"type {variant} = {' | '.join(map(_spelled, variant.constructors))}",
            _tree_type(api, variant) if variant.is_tree else _plain_type(api, variant),
            enclosed(f"typedef enum {kinds[variant]}", enumerators, f" {kinds[variant]}"),
        )
        if not variant.is_tree and is_struct(variant):
            for constructor in variant.constructors:
                yield _plain_maker(api, constructor).definition("REW_INLINE")


def _spelled(constructor: Constructor) -> str:
    fields = [f"{f.name}: {f.type}" if f.name else str(f.type) for f in constructor.fields]
    return f"{constructor.name}({', '.join(fields)})" if fields else constructor.name


def _tree_type(api: Api, variant: Variant) -> cgen.Generable:
    """Types that share a store share a struct, so that `_at` can take a tree whose root is another's."""
    name = api.types[variant]
    first = next(other for other, store in api.stores.items() if store is api.stores[variant])
    if first is not variant:
        return cgen.Statement(f"typedef {api.types[first]} {name}")
    members = [
        cgen.Line("rew_tree rew; /* private */"),
        cgen.Line("bool partial; /* a fault has left other terms where some were being rewritten */"),
    ]
    return enclosed(f"typedef struct {name}", [enclosed("union", members, "")], f" {name}")


def _plain_type(api: Api, variant: Variant) -> cgen.Generable:
    def members(c: Constructor) -> list[cgen.Generable]:
        return statements(*(declare(api.type(m.part.type), m.name) for m in api.members[c]))

    name, tag = api.types[variant], discriminant(variant)
    if not is_struct(variant):
        return cgen.Statement(f"typedef {c_type(tag or U8)} {name}")
    if not tag:
        return enclosed(f"typedef struct {name}", members(variant.constructors[0]), f" {name}")
    groups = [enclosed("struct", members(c), f" {api.groups[c]}") for c in variant.constructors if c.fields]
    return enclosed(f"typedef struct {name}", [cgen.Statement(f"{c_type(tag)} kind"), *groups], f" {name}")


def _plain_maker(api: Api, constructor: Constructor) -> Routine:
    name, members = api.types[constructor.variant], api.members[constructor]
    tagged = discriminant(constructor.variant)
    group = f"rew_made.{api.groups[constructor]}" if tagged else "rew_made"
    body = statements(
        f"{name} rew_made",
        "rew_clear(&rew_made, sizeof rew_made)",
        *([f"rew_made.kind = {api.enumerators[constructor]}"] if tagged else []),
        *(f"{group}.{member.name} = {member.name}" for member in members),
        "return rew_made",
    )
    parameters = [declare(api.type(member.part.type), member.name) for member in members]
    return Routine("", name, api.names.offered(f"make_{constructor.name}"), parameters, body)


def tree_methods(api: Api, variant: Variant) -> Iterator[Routine]:
    def method(name: str, doc: str, result: str, parameters: list[str], call: str) -> Routine:
        symbol = api.methods.get((variant, name)) or api.names.offered(f"{variant}_{name}")
        return Routine(
            doc, result, symbol, parameters, statements(call if result == "void" else f"return {call}")
        )

    def fallible(name: str, doc: str, parameters: list[str], call: str) -> Routine:
        return method(name, doc, "rew_status", parameters, call)

    own, store, first = api.types[variant], api.store(variant), blank(variant)
    t, const_t = f"{own} *t", f"const {own} *t"
    extent = ["uint64_t layers", "uint64_t nodes"]
    yield fallible(
        "init",
        f"Makes a tree that {f'holds `{first.name}`' if first else 'is unset'}. `options` may be NULL.",
        [t, "const rew_options *options"],
        f"rew_tree_init(&t->rew, {store}, {api.schema.types[variant]}, options)",
    )
    yield method(
        "free", "Frees the tree's memory. Twice does no harm.", "void", [t], "rew_tree_free(&t->rew)"
    )
    yield fallible(
        "parse",
        "Replaces the term by the one in the text. A failure changes nothing.",
        [t, "const char *text", "size_t length"],
        "rew_tree_parse(&t->rew, text, length)",
    )
    yield fallible(
        "print",
        "Prints the term on one line, without a newline.",
        [const_t, "FILE *file"],
        "rew_tree_print(&t->rew, REW_ROOT, rew_write_file, file)",
    )
    yield fallible(
        "format",
        "Prints as snprintf does: the text is cut to fit, and `length` gets its uncut length.",
        [const_t, "char *text", "size_t room", "size_t *length"],
        "rew_tree_format(&t->rew, text, room, length)",
    )
    yield fallible(
        "copy",
        "Makes `t` hold a copy of the term of `from`.",
        [t, f"const {own} *from"],
        "rew_tree_copy(&t->rew, &from->rew, REW_ROOT)",
    )
    yield fallible(
        "copy_at",
        "The same for a subterm of any tree of this module, `t` included. Pass that tree as REW_ANY(&tree).",
        [t, "const rew_tree *from", "rew_pos position"],
        "rew_tree_copy(&t->rew, from, rew_given(position))",
    )
    yield fallible(
        "equal",
        "Compares two terms as `==` does.",
        [const_t, f"const {own} *other", "bool *equal"],
        "rew_tree_equal(&t->rew, REW_ROOT, &other->rew, REW_ROOT, equal)",
    )
    yield fallible(
        "measure",
        "Counts the term's nodes and its levels, leaves included. Either pointer may be NULL.",
        [const_t, "uint64_t *size", "uint64_t *depth"],
        "rew_tree_measure(&t->rew, REW_ROOT, size, depth)",
    )
    yield fallible(
        "reserve",
        "Makes room for a term of so many layers and nodes. With `nodes` 0, for any term of those layers.",
        [t, *extent],
        "rew_tree_reserve(&t->rew, layers, nodes)",
    )
    yield fallible(
        "shrink", "Gives back the memory that the term does not need.", [t], "rew_tree_shrink(&t->rew)"
    )
    yield method(
        "bytes",
        "The bytes that its slots span now, or its counted nodes take.",
        "size_t",
        [const_t],
        "rew_tree_bytes(&t->rew)",
    )
    yield method(
        "bytes_for",
        "The size of a buffer for what `reserve` would make room for, or SIZE_MAX if none is that large.",
        "size_t",
        extent,
        f"rew_bytes_for({store}, layers, nodes)",
    )
    yield fallible(
        "save",
        "Writes the term to a file, which is replaced whole or not at all.",
        [const_t, "const char *path"],
        "rew_tree_save(&t->rew, path)",
    )
    yield fallible(
        "load",
        "Replaces the term by the one in a saved file. A failure changes nothing.",
        [t, "const char *path"],
        "rew_tree_load(&t->rew, path)",
    )
    yield fallible(
        "encode",
        "Saves to memory. `length` gets the bytes needed, and if they do not fit the fault is no-memory.",
        [const_t, "void *bytes", "size_t room", "size_t *length"],
        "rew_tree_encode_into(&t->rew, bytes, room, length)",
    )
    yield fallible(
        "decode",
        "Loads from memory.",
        [t, "const void *bytes", "size_t length"],
        "rew_tree_decode(&t->rew, bytes, length)",
    )
