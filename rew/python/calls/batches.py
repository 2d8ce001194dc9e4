"""`many` and `each`: one call for each element of the arguments that are arrays or lists.

The batch is a single native call, unless it builds trees or what varies is not the runtime's to vary.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rew.lang.errors import Fault
from rew.lang.flatten import cells
from rew.lang.types import Array, Product, Scalar, Type, Variant
from rew.python.calls.call import Callee
from rew.python.calls.columns import Column, columns_of
from rew.python.calls.leaves import Leaf, is_value
from rew.python.calls.outcomes import Outcomes
from rew.python.calls.unpacking import listed, unpacked
from rew.python.errors import WrongType, WrongValue, wrong_type
from rew.python.trees.tree import Tree
from rew.python.values.arrays import NDArray, address_of, dtype_of
from rew.python.values.flat import unflatten
from rew.python.values.packing import packed_rows
from rew.python.values.ragged import Ragged, offsets_of


class _Results:
    """Those of all calls. `outputs` has a list for each tree or field, and a `Ragged` for each array."""

    def __init__(self, callee: Callee, columns: list[Column], count: int) -> None:
        self.callee, self.columns, self.count = callee, columns, count
        self.in_place = tuple([not columns[index].by_value for index in callee.targets])
        self.scalars = [np.zeros(self.count, dtype_of(scalar)) for scalar in callee.scalars]
        self.outputs: list[object] = []

    def all_at_once(self, subjects: list[Tree] | None = None, statuses: int = 0) -> None:
        """The runtime gathers the arrays. Only those inside a plain variant have a place for each call."""
        callee, count = self.callee, self.count
        leaves = [None if column.data is subjects else column.native() for column in self.columns]
        rooms = [
            np.zeros(count, dtype_of(leaf.type)) if leaf.is_field else np.empty(count + 1, np.int64)
            for leaf in callee.made
        ]
        for leaf, room in zip(callee.made, rooms, strict=True):
            leaves.append(
                Column(leaf, room, True).native() if leaf.is_field else (0, 0, 0, 0, address_of(room))
            )
        addresses = tuple(map(address_of, self.scalars))
        handles = tuple([tree._handle for tree in subjects or ()])
        gathered = callee.library.extension.batch(
            callee.binding, (*leaves,), addresses, count, handles, statuses
        )
        self.outputs = [
            listed(callee.library, leaf.type, room, is_field=True)
            if leaf.is_field
            else self._ragged(leaf.array, room, elements)
            for leaf, room, elements in zip(callee.made, rooms, gathered, strict=True)
        ]

    def one_by_one(self, faults: list[Fault] | None = None) -> None:
        """It stops at the first fault, unless there is a list for them."""
        _, leaves = self.callee.returns(self.in_place)
        made: list[list[object]] = [[] for _ in leaves]
        for index in range(self.count):
            try:
                scalars, outputs = self.callee.run([c.element(index) for c in self.columns], self.in_place)
            except Fault as fault:
                fault._at(index)
                if faults is None:
                    raise
                faults.append(fault)
                continue
            for result, scalar in zip(self.scalars, scalars, strict=True):
                result[index] = scalar
            for earlier, output in zip(made, outputs, strict=True):
                earlier.append(output)
        self.outputs = list(map(self._joined, leaves, made))

    def _joined(self, leaf: Leaf, made: list[Any]) -> object:
        if leaf.tree or leaf.is_field:
            made = [self.callee.finished(leaf, output) for output in made]
            if leaf.is_field or isinstance(leaf.type, Variant):
                return made
            return Ragged(offsets_of(list(map(len, made))), [element for row in made for element in row])
        lengths, elements = packed_rows(self.callee.library, leaf.array, made, "a result", is_batch=True)
        return self._ragged(leaf.array, offsets_of(lengths), elements)

    def _ragged(self, array: Array, offsets: NDArray, elements: NDArray) -> Ragged:
        return Ragged(
            offsets, elements if array.text else unpacked(self.callee.library, array, elements), array.text
        )

    def returned(self) -> object:
        type_, _ = self.callee.returns(self.in_place)
        return self._next(type_, iter(self.scalars), iter(self.outputs))

    def _next(self, type_: Type | None, scalars: Iterator[NDArray], outputs: Iterator[Any]) -> object:
        """An array for each scalar of the result, and a list for each variant or tree."""
        match type_:
            case None:
                return None
            case Product(items):
                return tuple([self._next(item, scalars, outputs) for item in items])
            case Scalar():
                return next(scalars)
            case Variant(is_tree=False):
                own = [next(scalars).tolist() for cell in cells(type_) if isinstance(cell, Scalar)]
                fields = [next(outputs) for cell in cells(type_) if isinstance(cell, Array)]
                flat = [chain.from_iterable(zip(*columns, strict=True)) for columns in (own, fields)]
                return [unflatten(self.callee.library, type_, *flat) for _ in range(self.count)]
            case _:
                return next(outputs)


def many(callee: Callee, arguments: Sequence[object]) -> object:
    """Stops at the first fault."""
    columns = columns_of(callee, arguments)
    for column in columns:
        if column.varies and column.leaf.tree and not is_value(column.leaf.type):
            raise wrong_type(column.leaf.what, "one rew.Tree", column.data, "`each` takes a list of them")
    return _in_turn(callee, columns, _count(callee, columns))


def in_turn(callee: Callee, arguments: Sequence[object], count: int | None) -> object:
    """The ticks of a node, whose inputs may be trees. Without inputs it needs their `count`."""
    columns = columns_of(callee, arguments)
    return _in_turn(callee, columns, _count(callee, columns, "run") if count is None else count)


def _in_turn(callee: Callee, columns: list[Column], count: int) -> object:
    results = _Results(callee, columns, count)
    if results.count:
        results.columns = _separated(callee, columns)
    if results.count and not callee.builds and all(column.is_native for column in columns):
        results.all_at_once()
    else:
        results.one_by_one()
    return results.returned()


def each(callee: Callee, arguments: Sequence[object]) -> object:
    """Runs every tree, and then raises the first fault."""
    columns = columns_of(callee, arguments)
    trees = [column for column in columns if column.leaf.tree]
    if not trees:
        raise WrongType(
            f"{callee.signature.name} takes no tree; `many` calls it for each element of an array"
        )
    subject = next((column for column in trees if column.leaf.rewritten), None) or next(
        (column for column in trees if column.varies or not is_value(column.leaf.type)), trees[0]
    )
    if not isinstance(subjects := subject.data, list):
        raise wrong_type(subject.leaf.what, "a list of trees", subjects)
    results = _Results(callee, columns, _count(callee, columns))
    if callee.writes and len(set(map(id, subjects))) < results.count:
        raise WrongValue(f"the same tree is given twice to {callee.signature.name}.each")
    others = [column for column in columns if column is not subject]
    if len(trees) > 1:
        results.columns = _separated(callee, columns, subjects)
    is_native = (subject.leaf.rewritten or subject is trees[0]) and not subject.by_value and not callee.builds
    is_native &= all(c.is_native and not c.leaf.rewritten for c in others) and not any(
        t._owner for t in subjects
    )
    faults: list[Fault] = []
    if is_native and subjects:
        outcomes = Outcomes(len(subjects))
        try:
            results.all_at_once(subjects, address_of(outcomes.statuses))
        except Fault:
            if not (faults := outcomes.faults()):  # It is a callback's, or the trees could not be claimed.
                raise
    else:
        results.one_by_one(faults)
    if faults:
        faults[0].all = tuple(faults)
        raise faults[0]
    return results.returned()


def _separated(callee: Callee, columns: list[Column], subjects: Iterable[Tree] = ()) -> list[Column]:
    """All calls read a shared tree as it was before the first, even if they rewrite it."""
    if not callee.writes:
        return columns
    apart = callee.separate([column.data for column in columns], subjects)
    return [c if data is c.data else replace(c, data=data) for c, data in zip(columns, apart, strict=True)]


def _count(callee: Callee, columns: list[Column], method: str = "many") -> int:
    lengths = {column.count: column.leaf.what for column in columns if column.varies}
    if not lengths:
        each = "tick; `step` runs a single one" if method == "run" else "call"
        raise WrongType(f"{callee.signature.name}.{method} needs an argument with an element for each {each}")
    if len(lengths) > 1:
        raise WrongValue("the lengths differ: " + ", ".join(f"{what} has {n}" for n, what in lengths.items()))
    return next(iter(lengths))
