"""`many` and `each`: one call for each element of the arguments that are arrays or lists.

Each leaf of the arguments is either shared by all calls or a column with an element for each. The batch
is a single native call, unless it builds trees or the trees that vary are not the runtime's to vary.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set, ValuesView
from dataclasses import dataclass, replace

import numpy as np

from rew.lang.errors import BadInput, Fault
from rew.lang.flatten import width
from rew.lang.types import Array, Product, Scalar, Type, Variant, holds_tree
from rew.python.calls.call import Callee, Leaf
from rew.python.calls.outcomes import Outcomes
from rew.python.errors import WrongType, WrongValue, wrong_type
from rew.python.trees import values
from rew.python.trees.arrays import NDArray, address_of, detached, dtype_of
from rew.python.trees.cells import converted
from rew.python.trees.containers import as_array, named_columns
from rew.python.trees.tree import Tree


@dataclass(frozen=True, slots=True)
class _Column:
    """One leaf in all calls. If it `varies`, `data` has an element or a row for each."""

    leaf: Leaf
    data: object
    varies: bool

    @property
    def elements(self) -> NDArray | list[Tree]:
        assert isinstance(self.data, np.ndarray | list)
        return self.data

    def native(self) -> object:
        if not isinstance(self.data, np.ndarray):
            return self.data
        length = self.data.shape[-1] if isinstance(self.leaf.type, Array) else 1
        return address_of(self.data), length * self.data.itemsize if self.varies else 0, length


def many(callee: Callee, arguments: Sequence[object]) -> object:
    """Stops at the first fault."""
    columns = _columns(callee, arguments)
    for column in columns:
        if column.varies and isinstance(column.leaf.type, Variant):
            raise wrong_type(column.leaf.what, "one rew.Tree", column.data, "`each` takes a list of them")
    count = _count(callee, columns)
    results = [np.empty(count, dtype_of(scalar)) for scalar in callee.scalars]
    built: list[list[Tree]] = [[] for _ in callee.built]
    columns = _separated(callee, columns) if count else columns
    if callee.built:
        for index in range(count):
            _one(callee, columns, index, results, built)
    elif count:
        leaves = [column.native() for column in columns]
        callee.library.extension.batch(
            callee.binding, tuple(leaves), tuple(map(address_of, results)), count, (), 0
        )
    return _returned(callee, callee.signature.returned, count, iter(results), iter(built))


def each(callee: Callee, arguments: Sequence[object]) -> object:
    """Runs every tree, and then raises the first fault."""
    columns = _columns(callee, arguments)
    trees = [column for column in columns if isinstance(column.leaf.type, Variant)]
    if not trees:
        raise WrongType(
            f"{callee.signature.name} takes no tree; `many` calls it for each element of an array"
        )
    subject = next((column for column in trees if column.leaf.rewritten), trees[0])
    if not isinstance(subjects := subject.data, list):
        raise wrong_type(subject.leaf.what, "a list of trees", subjects)
    count = _count(callee, columns)
    if callee.writes and len(set(map(id, subjects))) < count:
        raise WrongValue(f"the same tree is given twice to {callee.signature.name}.each")
    results = [np.zeros(count, dtype_of(scalar)) for scalar in callee.scalars]
    built: list[list[Tree]] = [[] for _ in callee.built]
    others = [column for column in trees if column is not subject]
    columns = _separated(callee, columns, subjects) if others else columns
    if callee.built or any(c.varies or c.leaf.rewritten for c in others) or any(t._owner for t in subjects):
        faults = []
        for index in range(count):
            try:
                _one(callee, columns, index, results, built)
            except Fault as fault:
                faults.append(fault)
    else:
        faults = _all_at_once(callee, columns, subjects, results) if count else []
    if faults:
        faults[0].all = tuple(faults)
        raise faults[0]
    return _returned(callee, callee.signature.returned, count, iter(results), iter(built))


def _separated(callee: Callee, columns: list[_Column], subjects: Iterable[Tree] = ()) -> list[_Column]:
    """All calls read a shared tree as it was before the first, even if they rewrite it."""
    if not callee.writes:
        return columns
    apart = callee.separate([column.data for column in columns], subjects)
    return [c if data is c.data else replace(c, data=data) for c, data in zip(columns, apart, strict=True)]


def _all_at_once(
    callee: Callee, columns: list[_Column], trees: list[Tree], results: list[NDArray]
) -> list[Fault]:
    leaves = [None if column.data is trees else column.native() for column in columns]
    outcomes = Outcomes(len(trees))
    handles = tuple([tree._handle for tree in trees])
    addresses = tuple(map(address_of, results))
    try:
        callee.library.extension.batch(
            callee.binding, tuple(leaves), addresses, len(trees), handles, address_of(outcomes.statuses)
        )
    except Fault:
        if not (faults := outcomes.faults()):  # It is a callback's, or the trees could not be claimed.
            raise
        return faults
    return []


def _one(
    callee: Callee, columns: list[_Column], index: int, results: list[NDArray], built: list[list[Tree]]
) -> None:
    """Make one of the calls by itself."""
    try:
        scalars, trees = callee.run([_element(column, index) for column in columns])
    except Fault as fault:
        fault.at(index)
        raise
    for result, scalar in zip(results, scalars, strict=True):
        result[index] = scalar
    for made, tree in zip(built, trees, strict=True):
        made.append(tree)


def _element(column: _Column, index: int) -> object:
    element = column.elements[index] if column.varies else column.data
    return np.asarray(element).item() if isinstance(column.leaf.type, Scalar) else element


def _columns(callee: Callee, arguments: Sequence[object]) -> list[_Column]:
    flat: list[object] = []
    for parameter, argument, label in zip(callee.signature.parameters, arguments, callee.labels, strict=True):
        flat += _transposed(callee, parameter.type, argument, label)
    return [_column(callee, leaf, given) for leaf, given in zip(callee.leaves, flat, strict=True)]


def _transposed(callee: Callee, type_: Type, given: object, what: str) -> list[object]:
    """One object for each leaf. A tuple may hold columns, and a list holds whole tuples or variants."""
    if isinstance(given, Iterator | Set | ValuesView):
        given = list(given)
    if isinstance(type_, Product) and hasattr(given, "__array__"):
        given = _as_columns(given)
    if isinstance(type_, Product) and isinstance(given, tuple):
        parts = zip(type_.items, values.items_of(type_, given, what), strict=True)
        return [leaf for item, part in parts for leaf in _transposed(callee, item, part, what)]
    if not isinstance(type_, Product) and (holds_tree(type_) or not isinstance(type_, Variant)):
        return [given]
    flat: list[object] = []
    if hasattr(given, "__array__"):
        array = as_array(given)
        given = list(array) if array.ndim else array[()]
    if not isinstance(given, list | tuple):
        values.flatten(callee.library, type_, given, what, flat)
        return flat
    for index, element in enumerate(given):
        whole = tuple(element) if isinstance(element, list) else element
        try:
            values.flatten(callee.library, type_, whole, f"an element of {what}", flat)
        except BadInput as error:
            error.at(index)
            raise
    count = width(type_)
    return [flat[index::count] for index in range(count)]


def _as_columns(given: object) -> object:
    """A structured array, a data frame or a matrix as a tuple of columns, with their types and masks."""
    if columns := named_columns(given):
        return tuple([column for _, column in columns])
    array = as_array(given)
    array = array if hasattr(array, "_mask") else np.asarray(array)  # The rows of an np.matrix are 2-D.
    return tuple(array.T) if array.ndim == 2 else given


def _column(callee: Callee, leaf: Leaf, given: object) -> _Column:
    match leaf.type:
        case Scalar() as scalar:
            array, own_dimensions = converted(scalar, given, leaf.what, (0, 1)), 0
        case Array(scalar):
            array, own_dimensions = converted(scalar, given, leaf.what, (1, 2)), 1
        case Variant() if isinstance(given, Iterable) and not isinstance(given, Tree | str):
            return _Column(leaf, _trees(callee, leaf, given), True)
        case _:
            return _Column(leaf, callee.prepare(leaf, given), False)
    return _Column(leaf, detached(array) if callee.writes else array, array.ndim > own_dimensions)


def _trees(callee: Callee, leaf: Leaf, given: Iterable[object]) -> list[Tree]:
    assert isinstance(leaf.type, Variant)
    wanted = callee.library.types[leaf.type]

    def checked(index: int, tree: object) -> Tree:
        try:
            return callee.tree(leaf, tree)
        except BadInput as error:
            error.at(index)
            raise

    return [t if type(t) is Tree and t._type is wanted else checked(n, t) for n, t in enumerate(given)]


def _count(callee: Callee, columns: list[_Column]) -> int:
    lengths = {len(column.elements): column.leaf.what for column in columns if column.varies}
    if not lengths:
        raise WrongType(f"{callee.signature.name}.many needs an argument with an element for each call")
    if len(lengths) > 1:
        raise WrongValue("the lengths differ: " + ", ".join(f"{what} has {n}" for n, what in lengths.items()))
    return next(iter(lengths))


def _returned(
    callee: Callee, type_: Type | None, count: int, scalars: Iterator[NDArray], trees: Iterator[list[Tree]]
) -> object:
    """An array for each scalar of the result, and a list for each variant or tree."""
    match type_:
        case None:
            return None
        case Product(items):
            return tuple([_returned(callee, item, count, scalars, trees) for item in items])
        case Variant(is_tree=True):
            return next(trees)
        case Variant():
            columns = [next(scalars).tolist() for _ in range(width(type_))]
            flat = (scalar for row in zip(*columns, strict=True) for scalar in row)
            return [values.unflatten(callee.library, type_, flat, iter(())) for _ in range(count)]
        case _:
            return next(scalars)
