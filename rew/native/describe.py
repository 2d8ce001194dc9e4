"""A checked program to its `Interface`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from rew.lang import flatten
from rew.lang.flatten import TreeType
from rew.lang.program import Function, Machine, Program
from rew.lang.types import BOOL, Array, Arrow, Scalar, Variant
from rew.native import interface
from rew.native.interface import Interface, Member, Node, Parameter, Plane, Signature, Storage
from rew.paths import stores


def interface_of(program: Program, name: str) -> Interface:
    by_root = stores.stores_of(program)
    structures = {type_: _structure(type_) for type_ in dict.fromkeys([*program.variants.values(), *by_root])}
    storages = {store: _storage(store, structures) for store in set(by_root.values())}
    types = (p.type for function in program.functions.values() for p in function.parameters)
    return Interface(
        name,
        dict(program.variants),
        dict(program.aliases),
        structures,
        {root: storages[store] for root, store in by_root.items()},
        {name: _signature(function) for name, function in program.callable.items()},
        {machine.name: _machine(machine) for machine in program.exported_machines},
        {name: extern.type for name, extern in program.externs.items()},
        tuple(dict.fromkeys(type_ for type_ in types if isinstance(type_, Arrow))),
        program.generic,
        program.synonyms,
    )


def _digest(parts: Iterable[object]) -> int:
    return int.from_bytes(hashlib.sha256(repr(list(parts)).encode()).digest()[:8])


def _structure(root: TreeType) -> int:
    """A digest of the definitions of a type and of all that it names."""
    definitions = [
        (variant.name, [(c.name, [(f.name, str(f.type)) for f in c.fields]) for c in variant.constructors])
        for variant in flatten.dependencies(root)
    ]
    return _digest(definitions if isinstance(root, Variant) else [str(root), *definitions])


def _storage(store: stores.Store, structures: Mapping[TreeType, int]) -> Storage:
    assert store.layout != "inline" and store.layout != "window"
    members, twin = [], stores.as_counted(store)
    for constructor, own in store.cells.items():
        parts = (part for field in constructor.fields for part in flatten.labelled(field.type))
        free = (_takes_any_bits(p) for p in parts if isinstance(p.type, Scalar) or flatten.is_inline(p.type))
        planes = tuple(Plane(p.name, p.type, p.offset, flag) for p, flag in zip(own, free, strict=True))
        offsets = tuple(cell.offset for cell in twin.cells[constructor])
        node = Node(twin.tags[constructor], twin.size_class(constructor), offsets)
        members.append(
            Member(constructor, store.numbers[constructor], planes, flatten.children(constructor), node)
        )
    # A counted node depends only on its constructor, and not on the other types of its tree.
    neighbours = () if store.counted else store.variants
    fingerprint = _digest([store.layout, *(structures[variant] for variant in neighbours)])
    return Storage(store.layout, store.arity, store.tag_type, tuple(members), fingerprint)


def _takes_any_bits(part: flatten.Labelled) -> bool:
    if isinstance(part.type, Array):
        return part.type.fixed and all(map(_takes_any_bits, flatten.labelled(part.type.element)))
    return isinstance(part.type, Scalar) and part.type != BOOL and not part.is_discriminant


def _signature(function: Function) -> Signature:
    parameters = tuple(Parameter(p.name, p.type, p is function.target) for p in function.parameters)
    return Signature(function.name, parameters, function.result, function.doc, function.span)


def _machine(machine: Machine) -> interface.Machine:
    step, start = (_signature(function) for function in machine.outward.values())
    inputs, outputs = (
        tuple(Parameter(v.name, v.type, False) for v in own) for own in (machine.inputs, machine.outputs)
    )
    apart = (
        replace(p, type=part)
        for p in step.parameters
        for part in (flatten.untupled(p.type) if p.rewritten else [p.type])
    )
    step = replace(step, parameters=tuple(apart))
    return interface.Machine(step, start, inputs, outputs, machine.record, machine.box, str(machine))
