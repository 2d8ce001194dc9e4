"""The subtrees of an array's elements: a row of neighbouring places, on each layout.

Positions and lengths are the C for a `size_t`, and count places, not elements.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cgen

from rew.emit.c.declarations import braced, branch, statements
from rew.emit.functions.scope import Code, Scope
from rew.lang.flatten import TreeType
from rew.paths.stores import Store


@dataclass(frozen=True, slots=True)
class Row(ABC):
    """`first` is the first place, to which a number can be added."""

    scope: Scope
    store: Store
    first: str

    def after(self, places: str) -> Self:
        return replace(self, first=self.first if places == "0" else f"{self.first} + {places}")

    @property
    @abstractmethod
    def values(self) -> tuple[str, ...]:
        """As a procedure takes it."""

    @abstractmethod
    def root(self, written: bool) -> tuple[str, ...]:
        """The values of a root at the first place."""

    @property
    @abstractmethod
    def position(self) -> str:
        """Of the first place, as a worklist keeps it."""

    @abstractmethod
    def splice(self, length: str, at: str, removed: str, added: str) -> Code:
        """Drops some subtrees, and leaves a gap of dead places there."""

    @abstractmethod
    def dropping(self, count: str) -> str: ...

    @abstractmethod
    def fill(self, source: Row, count: str, types: Sequence[TreeType], moves: bool) -> Code:
        """Gives dead places the subtrees of another row, whose `types` repeat."""

    @abstractmethod
    def described(self, types: Sequence[TreeType]) -> str:
        """As a `rew_subtrees`."""

    def emptied(self, count: str, moves: bool) -> Code:
        return statements(self.dropping(count)) if moves else []


class Links(Row):
    """On `counted` a place is a `rew_word *`."""

    __slots__ = ()

    @property
    def values(self) -> tuple[str, ...]:
        return (self.first,)

    def root(self, written: bool) -> tuple[str, ...]:
        return (f"{'&' * written}({self.first})->link",)

    @property
    def position(self) -> str:
        return f"(uintptr_t)({self.first})"

    def splice(self, length: str, at: str, removed: str, added: str) -> Code:
        return statements(f"rew_splice_links(cx->cache, {self.first}, {length}, {at}, {removed}, {added})")

    def dropping(self, count: str) -> str:
        return f"rew_drop_links(cx->cache, {self.first}, {count})"

    def fill(self, source: Row, count: str, types: Sequence[TreeType], moves: bool) -> Code:
        if isinstance(source, Links):
            return statements(
                f"rew_{'move' if moves else 'share'}_links({self.first}, {source.first}, {count})"
            )
        view = self.scope.unit.records.view(self.store)
        call = f"rew_import_links(cx, {view}, {self.first}, {', '.join(source.values)}, {count})"
        return [*self.cleared(count), self.scope.attempt(call), *source.emptied(count, moves)]

    def cleared(self, count: str) -> Code:
        """The links past the end of a vector mean nothing until this has run."""
        return statements(f"rew_clear_links({self.first}, {count})")

    def described(self, types: Sequence[TreeType]) -> str:
        unit = self.scope.unit
        numbers = unit.statics.numbers(tuple(unit.schema.types[type_] for type_ in types))
        return braced([unit.records.view(self.store), 0, self.first, numbers, len(types)])


@dataclass(frozen=True, slots=True)
class Places(Row):
    """In planes a place is a position in a `tree`."""

    tree: str

    @property
    def values(self) -> tuple[str, ...]:
        return self.tree, self.first

    def root(self, written: bool) -> tuple[str, ...]:
        return self.values

    @property
    def position(self) -> str:
        return self.first

    @property
    def operands(self) -> str:
        return f"&{self.scope.unit.names.store(self.store)}, {self.tree}, {self.first}"

    def splice(self, length: str, at: str, removed: str, added: str) -> Code:
        return statements(
            f"rew_{self.store.layout}_splice({self.operands}, {length}, {at}, {removed}, {added})"
        )

    def dropping(self, count: str) -> str:
        return f"rew_{self.store.layout}_splice({self.operands}, {count}, 0, {count}, 0)"

    def fill(self, source: Row, count: str, types: Sequence[TreeType], moves: bool) -> Code:
        row = self.scope.fresh("row")
        copying = [
            cgen.Assign(f"const rew_subtrees {row}", source.described(types)),
            self.scope.attempt(f"rew_{self.store.layout}_copy_row(cx, {self.operands}, &{row}, {count})"),
            *source.emptied(count, moves),
        ]
        if not (moves and self.store.pooled and source.store is self.store and isinstance(source, Places)):
            return copying
        moving = statements(f"rew_linked_move_row({self.operands}, {source.first}, {count})")
        return [branch(f"rew_same_pool({self.tree}, {source.tree})", moving, copying)]

    def described(self, types: Sequence[TreeType]) -> str:
        return braced([self.tree, f"(rew_pos)({self.first})", "NULL", "NULL", 0])


def row_of(scope: Scope, store: Store, values: Sequence[str]) -> Row:
    return Links(scope, store, values[0]) if store.counted else Places(scope, store, values[1], values[0])
