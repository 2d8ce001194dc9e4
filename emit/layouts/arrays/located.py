"""Where the elements of an array are, as C that works it out anew at each use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from rew.emit.functions.scope import Scope
from rew.emit.layouts.arrays.rows import Links, Row, row_of
from rew.emit.layouts.arrays.statics import stored_type
from rew.emit.layouts.counted import links as counted
from rew.emit.layouts.layout import Layout
from rew.lang.flatten import is_inline, links
from rew.lang.records import first_element, record
from rew.lang.types import Array, Scalar
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Elements, Expr, Place, Root
from rew.paths.stores import ArrayPlane
from rew.paths.trees import inline_at


def times(count: str, factor: int | str) -> str:
    if count.isdigit() and isinstance(factor, int):
        return str(int(count) * factor)
    return "0" if factor == 0 or count == "0" else count if factor == 1 else f"{factor} * {count}"


def plus(left: str, right: str) -> str:
    if left.isdigit() and right.isdigit():
        return str(int(left) + int(right))
    return left if right == "0" else right if left == "0" else f"({left} + {right})"


def bytes_after(address: str, offset: str) -> str:
    return address if offset == "0" else f"((char *){address} + {offset})"


@dataclass(frozen=True, slots=True)
class Located:
    """`data` is the address of the elements' bytes, and `length` a `size_t`. Neither needs brackets.

    Without a `row` the elements have no subtrees, or blank ones, or they are the rows of a matrix with so
    many `columns`. An inline array has a `record`, and a vector a `link` that can be assigned.
    """

    type: Array
    data: str
    length: str
    row: Row | None = None
    columns: str = ""
    record: str = ""
    link: str = ""

    @property
    def bytes(self) -> int:
        """Of each element."""
        return record(self.type.element).size

    @property
    def links(self) -> int:
        """Of each element."""
        return len(links(self.type.element))

    @property
    def window(self) -> tuple[str, ...]:
        """The values that a procedure takes to read it."""
        return *(self.row.values if self.row else ()), self.data, *filter(None, [self.columns]), self.length

    @property
    def owned(self) -> tuple[str, ...]:
        """Those that it takes to write an inline one."""
        return *(self.row.values if self.row else ()), self.record

    def onward(self, start: str, length: str) -> Located:
        """Some of the elements."""
        row, skipped = self.row and self.row.after(times(start, self.links)), times(start, self.bytes)
        if self.columns:
            assert isinstance(self.type.element, Array)
            skipped = times(times(start, self.columns), record(self.type.element.element).size)
        return Located(self.type.vector, bytes_after(self.data, skipped), length, row, self.columns)

    def inner(self, index: str, offset: int, link: int, type_: Array) -> Located:
        """An inline array in an element, a row of a matrix, or a vector that is blank."""
        element = self.onward(index, "1")
        if not is_inline(type_):
            return Located(type_, element.data, self.columns or "0")
        row = element.row.after(str(link)) if element.row and links(type_) else None
        return _inline(type_, bytes_after(element.data, str(offset)), row)

    def scalar(self, index: str, offset: int, type_: Scalar) -> str:
        """It can be assigned."""
        if type_.bits == 8 * self.bytes:
            return f"REW_AT({stored_type(type_)}, {self.data}, {index})"
        return f"REW_IN({stored_type(type_)}, {self.data}, {self.bytes}, {index}, {offset})"


def _inline(type_: Array, address: str, row: Row | None) -> Located:
    length = str(type_.capacity) if type_.fixed else f"(size_t)REW_LENGTH({address})"
    return Located(type_, bytes_after(address, str(first_element(type_))), length, row, record=address)


@dataclass(frozen=True, slots=True)
class Locator:
    """`operand` gives the C for an expression, in brackets if it needs them, and `of` the layout of a
    root."""

    scope: Scope
    operand: Callable[[Expr], str]
    of: Callable[[Root], Layout]

    def size(self, number: Expr) -> str:
        return str(int(number.value)) if isinstance(number, plan.Lit) else f"(size_t){self.operand(number)}"

    def wanted(self, number: Expr) -> str:
        """A size that no check has bounded, and so may not fit a `size_t`."""
        if isinstance(number, plan.Lit) and number.value < 1 << 30:
            return self.size(number)
        return f"rew_wanted({self.operand(number)})"

    def locate(self, array: Elements) -> Located:
        found = self.find(array, type_ := plan.array_type(array))
        return replace(found, length=str(type_.capacity)) if type_.fixed else found

    def find(self, array: Elements, type_: Array) -> Located:
        match array:
            case plan.Handle():
                data, *columns, length = self.scope.bound[array]
                return Located(type_.vector, data, length, columns="".join(columns))
            case plan.Static():
                return Located(type_.vector, self.scope.unit.statics.elements(array), str(len(array.rows)))
            case plan.Slice(whole, start, count):
                return self.locate(whole).onward(self.size(start), self.size(count))
            case plan.Inner(whole, index, offset, link):
                return self.locate(whole).inner(self.size(index), offset, link, type_)
            case plan.Whole(place):
                return self.at(place, type_)

    def at(self, place: Place, type_: Array) -> Located:
        scope, store = self.scope, place.root.store
        if inline := inline_at(place.path):
            node, layout = Place(place.root, place.path[:-1]), self.of(place.root)
            plane = store.cells[inline.constructor][inline.cell]
            assert isinstance(plane, ArrayPlane)
            row = row_of(scope, store, layout.row(node.below(inline.row[0]))) if inline.row else None
            return _inline(inline.type, scope.slots.get(place) or layout.cell_address(node, plane), row)
        if not isinstance(store, ArrayStore):
            link, count = counted.Links(scope).link(place), len(links(type_.element))
            row = Links(scope, store, f"rew_vector_links({link})") if count else None
            return Located(
                type_, f"rew_vector_data({link}, {count})", f"rew_vector_length({link})", row, link=link
            )
        values = scope.bound[place.root]
        row = row_of(scope, store.trees, values) if store.trees else None
        if store.layout == "inline":
            return _inline(store.type, values[-1], row)
        return Located(store.type, values[-2], values[-1], row)
