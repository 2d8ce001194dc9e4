"""The C types of a module's variants, of its arrays, and of the tuples in those."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from graphlib import TopologicalSorter

import cgen

from rew.emit.api.naming import Api, is_fixed, is_struct, suffix
from rew.emit.c.declarations import Routine, declare, described, enclosed, pointer_to, statements
from rew.emit.c.names import c_type
from rew.emit.tables.schema import parts
from rew.lang.flatten import TreeType, dependencies, discriminant, untupled
from rew.lang.records import LENGTH, record
from rew.lang.types import U8, Array, Constructor, Product, Scalar, Type, Variant


def kind_names(api: Api) -> dict[Variant, str]:
    """For each variant, the enum of its constructors."""
    variants = (v for v in api.types if isinstance(v, Variant) and v not in api.boxes)
    return {v: api.names.offered(f"{api.stem(v)}_kind") for v in variants}


def result_methods(api: Api) -> Iterator[Routine]:
    for type_, name in api.types.items():
        if isinstance(type_, Array) and type_.capacity is None and not type_.is_tree:
            doc = "Frees the array's memory, and leaves it empty. Twice does no harm."
            body = statements("rew_set_result(array, NULL)")
            yield Routine(doc, "void", api.method(type_, "free"), [f"{name} *array"], body)


def type_definitions(
    api: Api, kinds: Mapping[Variant, str], aliases: Mapping[str, Type]
) -> Iterator[cgen.Generable]:
    """Those of all the types that have been asked for, each after the types of its members."""
    pending, needs = [type_ for type_ in api.types if type_ not in api.stores], dict[Type, list[Type]]()
    for type_ in pending:
        if type_ not in needs:
            needs[type_] = [inner for inner in _inside(type_) if not isinstance(inner, Scalar)]
            pending += needs[type_]
    arrays = (type_ for type_ in api.schema.types if isinstance(type_, Array))
    records = {variant for array in arrays for variant in dependencies(array)}
    for type_ in (*TopologicalSorter(needs).static_order(), *api.stores):
        if isinstance(type_, Variant) and type_ in api.boxes:
            yield described("Private.", _tree_type(api, type_))
            continue
        if isinstance(type_, Variant):
            yield from _variant(api, type_, kinds[type_], records)
            others = [n for n, meant in aliases.items() if meant is type_ and n != api.stem(type_)]
            yield from statements(
                *(
                    f"typedef {api.type(type_)} {api.names.offered(name)}"
                    for name in others
                    if type_.arguments
                )
            )
            continue
        own = [api.names.offered(name) for name, meant in aliases.items() if meant == type_]
        yield described(
            _summary(type_),
            *_structural(api, type_),
            *statements(*(f"typedef {api.type(type_)} {name}" for name in own)),
        )


def _inside(type_: Type) -> list[Type]:
    """The types that its members are declared with."""
    match type_:
        case Array(element):
            return [element]
        case Variant(constructors=constructors):
            members = untupled(*(field.type for c in constructors for field in c.fields))
        case _:
            members = untupled(type_)
    return [member.element if is_fixed(member) else member for member in members]


def _summary(type_: Type) -> str:
    if isinstance(type_, Array) and type_.capacity is None and not type_.is_tree:
        return f"{type_} as a result. Set it to zero at first. Each call replaces it, and reuses its memory."
    return str(type_)


def _variant(api: Api, variant: Variant, kind: str, records: Set[Variant]) -> Iterator[cgen.Generable]:
    enumerators = [cgen.Line(f"{api.enumerators[c]},") for c in variant.constructors]
    yield described(
        f"type {variant} = {' | '.join(map(_spelled, variant.constructors))}",
        *([_tree_type(api, variant)] if variant.is_tree else _plain_type(api, variant, variant in records)),
        enclosed(f"typedef enum {kind}", enumerators, f" {kind}"),
    )
    if not variant.is_tree and is_struct(variant):
        for constructor in variant.constructors:
            yield _plain_maker(api, constructor).definition("REW_INLINE")


def _spelled(constructor: Constructor) -> str:
    fields = [f"{f.name}: {f.type}" if f.name else str(f.type) for f in constructor.fields]
    return f"{constructor.name}({', '.join(fields)})" if fields else constructor.name


def _struct(name: str, members: Iterable[cgen.Generable]) -> cgen.Generable:
    return enclosed(f"typedef struct {name}", members, f" {name}")


def _member(api: Api, type_: Type, name: str, in_record: bool = True) -> cgen.Generable:
    """A record aligns its widest scalars as 64-bit systems do."""
    held = type_.element if is_fixed(type_) else type_
    wide = in_record and isinstance(held, Scalar) and held.bits == 64
    return cgen.Statement(f"{'REW_WIDE ' * wide}{api.member(type_, name)}")


def _sized(api: Api, type_: Type) -> cgen.Generable:
    return cgen.Statement(f"REW_SIZED({api.type(type_)}, {record(type_).size})")


def _tree_type(api: Api, type_: TreeType) -> cgen.Generable:
    """Types that share a store share a struct, so that `_at` can take a tree whose root is another's."""
    name, own = api.type(type_), api.stores[type_]
    first = next(other for other, store in api.stores.items() if store is own)
    if first != type_ and own.variants:
        return cgen.Statement(f"typedef {api.type(first)} {name}")
    members = [
        cgen.Line("rew_tree rew; /* private */"),
        cgen.Line("bool partial; /* a fault has left other terms where some were being rewritten */"),
    ]
    return _struct(name, [enclosed("union", members, "")])


def _plain_type(api: Api, variant: Variant, in_record: bool) -> list[cgen.Generable]:
    def members(c: Constructor) -> list[cgen.Generable]:
        return [_member(api, m.part.type, m.name, in_record) for m in api.members[c]]

    name, tag = api.types[variant], discriminant(variant)
    if not is_struct(variant):
        return statements(f"typedef {c_type(tag or U8)} {name}")
    groups = [enclosed("struct", members(c), f" {api.groups[c]}") for c in variant.constructors if c.fields]
    own = [cgen.Statement(f"{c_type(tag)} kind"), *groups] if tag else members(variant.constructors[0])
    return [_struct(name, own), *([_sized(api, variant)] if in_record else [])]


def _structural(api: Api, type_: Type) -> list[cgen.Generable]:
    name = api.type(type_)
    match type_:
        case Product(items):
            members = [_member(api, part.type, suffix(part.path)) for part in parts(items)]
        case Array(is_tree=True):
            return [_tree_type(api, type_)]
        case Array(capacity=None):
            elements = declare(pointer_to(api.element(type_), const=True), "data")
            return [
                _struct(
                    name, [*statements(elements, "size_t length"), cgen.Line("rew_link rew; /* private */")]
                )
            ]
        case Array():
            length = [] if type_.fixed else [_member(api, LENGTH, "length")]
            members = [*length, _member(api, replace(type_, fixed=True), "data")]
        case _:
            raise AssertionError(type_)
    return [_struct(name, members), _sized(api, type_)]


def _plain_maker(api: Api, constructor: Constructor) -> Routine:
    name, tagged = api.types[constructor.variant], discriminant(constructor.variant)
    group = f"rew_made.{api.groups[constructor]}" if tagged else "rew_made"
    parameters, body = [], [f"{name} rew_made", "rew_clear(&rew_made, sizeof rew_made)"]
    body += [f"rew_made.kind = {api.enumerators[constructor]}"] if tagged else []
    for member in api.members[constructor]:
        type_, own = member.part.type, f"{group}.{member.name}"
        if is_fixed(type_):
            parameters.append(declare(pointer_to(api.element(type_), const=True), member.name))
            body.append(f"rew_copy_bytes({own}, {member.name}, sizeof {own})")
        else:
            parameters.append(declare(api.type(type_), member.name))
            body.append(f"{own} = {member.name}")
    symbol = api.names.offered(api.beside(constructor.variant, f"make_{constructor.name}"))
    return Routine("", name, symbol, parameters, statements(*body, "return rew_made"))
