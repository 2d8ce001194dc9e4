"""NumPy views of a tree's own memory, by slot. Each keeps that memory alive."""

from __future__ import annotations

import numpy as np

from rew.lang.records import record
from rew.python.adt import Adt
from rew.python.errors import WrongValue, wrong_type
from rew.python.extension.native import Handle, extension
from rew.python.trees.fields import Fields
from rew.python.values.arrays import NDArray, view
from rew.python.values.classes import identity_of


class Planes(Fields):
    __slots__ = ()

    @property
    def planes(self) -> dict[str, NDArray]:
        """A NumPy view of each field, by slot. Only the slots of the field's constructor mean anything.

        Writing to one changes the tree; those of `bool` and of a variant's choice are read-only. When the
        tree grows or shrinks it moves, and earlier views keep the old memory.
        """
        pin, address, stride, slots = extension().lend(self._own_handle())
        return {
            name: view(
                pin, address + stride * p.offset + record(p.type).size, p.type, slots, writable=p.any_bits
            )
            for name, p in self._type._shape.planes.items()
        }

    @property
    def live(self) -> NDArray:
        """A mask of the slots in use. A type's first constructor without fields uses none."""
        return self._tags().astype(bool)

    def slots_of(self, constructor: type[Adt]) -> NDArray:
        """A mask of the slots that hold this constructor."""
        storage, classes, wanted = self._type._storage, self._type._library.classes, identity_of(constructor)
        tags = [m.tag for m in storage.members if identity_of(classes.get(m.constructor)) == wanted]
        if not tags or constructor is None:
            raise wrong_type("the constructor", f"one that a `{self._type.name}` can hold", constructor)
        return np.isin(self._tags(), [tag for tag in tags if tag])

    def _tags(self) -> NDArray:
        tag = self._type._storage.tag_type
        pin, address, _, slots = extension().lend(self._own_handle())
        return view(pin, address + tag.bits // 8, tag, slots, writable=False)

    def _own_handle(self) -> Handle:
        if self.layout == "counted":
            raise WrongValue("a counted tree has no planes; `to_arrays` gives a copy of its fields")
        if self._owner:
            raise WrongValue("a subtree has no planes of its own; use the whole tree's, or those of a copy")
        return self._handle
