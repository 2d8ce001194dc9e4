"""NumPy views of a tree's own memory, by slot. Each keeps that memory alive."""

from __future__ import annotations

from rew.lang.records import record
from rew.native.interface import Storage
from rew.python.extension.native import Handle, extension
from rew.python.trees.arrays import NDArray, view
from rew.python.trees.shape import TableShape


def planes_of(shape: TableShape, tree: Handle) -> dict[str, NDArray]:
    pin, address, stride, slots = extension().lend(tree)
    return {
        name: view(pin, address + stride * p.offset + record(p.type).size, p.type, slots, writable=p.any_bits)
        for name, p in shape.planes.items()
    }


def tags_of(storage: Storage, tree: Handle) -> NDArray:
    pin, address, _, slots = extension().lend(tree)
    return view(pin, address + storage.tag_type.bits // 8, storage.tag_type, slots, writable=False)
