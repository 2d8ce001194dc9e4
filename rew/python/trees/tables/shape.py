"""Which columns the node table of a type has."""

from __future__ import annotations

from collections.abc import Iterator

from rew.lang.flatten import field_parts, links, untupled
from rew.lang.records import record
from rew.lang.types import Array, Type, Variant, is_plain
from rew.native.interface import Member, Plane, Storage


class TableShape:
    """Unless the type `has_vectors`, the subtrees in its arrays are children like any others.

    `planes` are the columns of NumPy's own dtypes. An array of nothing but subtrees has none: its length is
    the number of its children.
    """

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.has_vectors = any(isinstance(c, Array) for member in storage.members for c in member.children)
        self.planes = {plane.name: plane for plane in storage.planes if self._is_column(plane)}
        # Of each member's children, whether every such node has it.
        self.children = [[*self._children(member)] for member in storage.members]
        self.arity = max(map(len, self.children), default=0)

    def _is_column(self, plane: Plane) -> bool:
        if isinstance(plane.type, Array) and plane.type.is_tree:
            return not self.has_vectors and record(plane.type.element).size > 0
        return True

    def _children(self, member: Member) -> Iterator[bool]:
        for part in field_parts(member.constructor):
            if isinstance(part, Variant) or not self.has_vectors:
                yield from _always_there(part)


def _always_there(type_: Type) -> list[bool]:
    found: list[bool] = []
    for part in untupled(type_):
        if isinstance(part, Array) and part.fixed:
            found += _always_there(part.element) * (part.capacity or 0)
        elif not is_plain(part):
            found += [isinstance(part, Variant)] * len(links(part))
    return found
