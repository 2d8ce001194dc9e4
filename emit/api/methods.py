"""The functions that every tree type has, and those of them that an array with subtrees has too."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from rew.emit.api.naming import Api
from rew.emit.c.declarations import Routine, statements
from rew.lang.flatten import TreeType
from rew.lang.types import Array, Variant
from rew.paths.stores import blank


def _method(
    api: Api, type_: TreeType, result: str, name: str, doc: str, parameters: list[str], call: str
) -> Routine:
    body = statements(call if result == "void" else f"return {call}")
    return Routine(doc, result, api.method(type_, name), parameters, body)


def hosted_methods(api: Api, type_: TreeType) -> Iterator[Routine]:
    """Those for text and files, which a freestanding build leaves out."""
    fallible = partial(_method, api, type_, "rew_status")
    t, const_t = f"{api.type(type_)} *t", f"const {api.type(type_)} *t"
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
    if isinstance(type_, Array):
        return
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


def tree_methods(api: Api, type_: TreeType) -> Iterator[Routine]:
    method = partial(_method, api, type_)
    fallible = partial(method, "rew_status")
    own, store = api.type(type_), api.store(type_)
    first = blank(type_) if isinstance(type_, Variant) else None
    made = (
        "an empty array"
        if isinstance(type_, Array)
        else f"a tree that {f'holds `{first.name}`' if first else 'is unset'}"
    )
    t, const_t = f"{own} *t", f"const {own} *t"
    extent = ["uint64_t layers", "uint64_t nodes"]
    yield fallible(
        "init",
        f"Makes {made}. `options` may be NULL.",
        [t, "const rew_options *options"],
        f"rew_tree_init(&t->rew, {store}, {api.schema.types[type_]}, options)",
    )
    yield method(
        "void", "free", "Frees the tree's memory. Twice does no harm.", [t], "rew_tree_free(&t->rew)"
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
    if isinstance(type_, Array):
        return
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
        "size_t",
        "bytes",
        "The bytes that its slots span now, or its counted nodes take.",
        [const_t],
        "rew_tree_bytes(&t->rew)",
    )
    yield method(
        "size_t",
        "bytes_for",
        "The size of a buffer for what `reserve` would make room for, or SIZE_MAX if none is that large.",
        extent,
        f"rew_bytes_for({store}, layers, nodes)",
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
