"""Which clauses of a match can never be taken, and which terms no clause takes.

This is Maranget's matrix method, with one walk for all clauses. The problem is NP-hard, so the walk
leaves every case that can teach it nothing new or that it has met before, and gives up after a fixed
amount of work.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain, count
from typing import NamedTuple, TypeAlias

from rew.lang import program
from rew.lang.types import BOOL, Array, Constructor, Product, Scalar, Variant

_WORK = 2_000_000  # Patterns looked at.


class _Tuple(NamedTuple):
    length: int


class _Array(Enum):
    """An array is taken apart as a list would be. The value is the number of parts."""

    EMPTY = 0
    FIRST_AND_REST = 2


class _Suffix(NamedTuple):
    """What an array pattern asks of the elements from `start` on."""

    pattern: program.ArrayPattern
    start: int


# What a pattern asks of the top of a term: a constructor, a value, to be a tuple, or to have an element.
_Head: TypeAlias = Constructor | program.Number | _Tuple | _Array
_Test: TypeAlias = program.Pattern | _Suffix
_Cell: TypeAlias = _Test | None


@dataclass(frozen=True, slots=True)
class Coverage:
    dead: tuple[int, ...]
    missed: str | None


class _Row(NamedTuple):
    """What is left to match of a clause. `None` matches anything.

    A row is not `wanted` in a case if some other case will reach it whenever this one does.
    """

    cells: tuple[_Cell, ...]
    clause: int
    guarded: bool
    wanted: bool


class _OutOfWork(Exception):
    pass


def coverage(clauses: Sequence[program.Clause], *, exhaustive: bool) -> Coverage | None:
    """The dead clauses and, if the match must be `exhaustive`, a missed term. `None` if too costly."""
    rows = [_Row((_cell(c.pattern),), index, c.guard is not None, True) for index, c in enumerate(clauses)]
    walk = _Walk()
    try:
        missed = walk.split(rows, 1, exhaustive)
    except (_OutOfWork, RecursionError):  # The walk goes one deeper for each part that any clause tests.
        return None
    dead = tuple(index for index in range(len(clauses)) if index not in walk.reached)
    return Coverage(dead, missed[0] if missed else None)


class _Walk:
    def __init__(self) -> None:
        self.reached: set[int] = set()
        self._work = 0
        self._met: set[object] = set()

    def split(self, rows: list[_Row], width: int, seeking: bool) -> list[str] | None:
        """Mark the rows that some terms reach. When `seeking`, return terms that reach none."""
        self._spend(len(rows) * (width + 1))
        rows = list(dict.fromkeys(rows))
        for index, row in enumerate(rows):
            if not row.guarded and not any(row.cells):
                rows, seeking = rows[: index + 1], False
                break
        while rows and not seeking and (not rows[-1].wanted or rows[-1].clause in self.reached):
            rows.pop()
        tested = next(((row, i) for row in rows for i, cell in enumerate(row.cells) if cell), None)
        if tested is None:
            self.reached.update(row.clause for row in rows)
            return ["_"] * width if seeking else None
        # The alternatives of `|` often leave the same case behind, apart from columns that nothing tests.
        columns = tuple(filter(any, zip(*(row.cells for row in rows), strict=True)))
        if (case := (columns, tuple(row[1:] for row in rows), seeking)) in self._met:
            return None  # Had it missed a term, the search would have ended there.
        self._met.add(case)
        row, column = tested
        test = row.cells[column]
        assert test is not None
        return self._split_column(rows, column, _heads(test), seeking)

    def _split_column(
        self, rows: list[_Row], column: int, heads: Iterable[_Head], seeking: bool
    ) -> list[str] | None:
        width = len(rows[0].cells)
        cases: dict[_Head, list[tuple[int, _Row]]] = {}
        others: list[tuple[int, _Row]] = []
        for order, (row, cell) in enumerate((r, c) for r in rows for c in _alternatives(r.cells[column])):
            self._spend(width)
            if cell is None:
                others.append((order, row))
            elif _is_possible(head := _head(cell), cell):
                cases.setdefault(head, []).append((order, _spliced(row, column, _fields(cell), row.wanted)))

        missed = None
        absent = next((head for head in heads if head not in cases), None)
        if absent is not None:
            missed = self.split([_spliced(r, column, (), r.wanted) for _, r in others], width - 1, seeking)
            if missed is not None:
                missed.insert(column, _shown(absent, ["_"] * _arity(absent)) if cases else "_")
            seeking = False
        for head, own in cases.items():
            arity = _arity(head)
            blanks = (None,) * arity
            self._spend(len(others))
            rest = [
                (order, _spliced(row, column, blanks, row.wanted and absent is None))
                for order, row in others
                if absent is None or order < own[-1][0]
            ]
            found = self.split([row for _, row in sorted(own + rest)], width - 1 + arity, seeking)
            if found is not None:
                found[column : column + arity] = [_shown(head, found[column : column + arity])]
                missed, seeking = found, False
        return missed

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _WORK:
            raise _OutOfWork


def _cell(pattern: program.Pattern) -> _Cell:
    while isinstance(pattern, program.Binding):
        pattern = pattern.pattern
    if isinstance(pattern, program.ArrayPattern):
        return _suffix(pattern, 0)
    return None if isinstance(pattern, program.Wildcard) else pattern


def _suffix(pattern: program.ArrayPattern, start: int) -> _Cell:
    """A rest is only ever a name or `_`."""
    return None if pattern.rest and start == len(pattern.items) else _Suffix(pattern, start)


def _alternatives(cell: _Cell) -> Iterator[_Cell]:
    if isinstance(cell, program.OrPattern):
        for alternative in cell.alternatives:
            yield from _alternatives(_cell(alternative))
    else:
        yield cell


def _spliced(row: _Row, column: int, cells: tuple[_Cell, ...], wanted: bool) -> _Row:
    return _Row(row.cells[:column] + cells + row.cells[column + 1 :], row.clause, row.guarded, wanted)


def _is_possible(head: _Head, test: _Test) -> bool:
    """Nothing matches `nan`, or a length that the array cannot have."""
    return head in _heads(test) if isinstance(test, _Suffix) else head == head


def _head(pattern: _Test) -> _Head:
    match pattern:
        case _Suffix(whole, start):
            return _Array.EMPTY if start == len(whole.items) else _Array.FIRST_AND_REST
        case program.ConstructorPattern():
            return pattern.constructor
        case program.LiteralPattern():
            return pattern.value
        case _:
            assert isinstance(pattern.type, Product)
            return _Tuple(len(pattern.type.items))


def _fields(pattern: _Test) -> tuple[_Cell, ...]:
    match pattern:
        case _Suffix(whole, start) if start < len(whole.items):
            return _cell(whole.items[start]), _suffix(whole, start + 1)
        case program.ConstructorPattern(fields=parts) | program.TuplePattern(items=parts):
            return tuple(map(_cell, parts))
        case _:
            return ()


def _heads(test: _Test) -> Iterable[_Head]:
    """Those that a term can have where it meets this test."""
    pattern, start = test if isinstance(test, _Suffix) else (test, 0)
    match type_ := pattern.type:
        case Array(capacity=capacity) if capacity == start:
            return (_Array.EMPTY,)
        case Array(fixed=fixed):
            return (_Array.FIRST_AND_REST,) if fixed else _Array
        case Variant():
            return type_.constructors
        case Product():
            return (_Tuple(len(type_.items)),)
        case Scalar() if type_ == BOOL:
            return (False, True)
        case Scalar() if type_.is_integer:
            return chain(range(type_.greatest + 1), range(-1, type_.least - 1, -1))
        case _:
            return map(float, count())


def _arity(head: _Head) -> int:
    if isinstance(head, Constructor):
        return len(head.fields)
    if isinstance(head, _Array):
        return head.value
    return head.length if isinstance(head, _Tuple) else 0


def _shown(head: _Head, fields: Sequence[str]) -> str:
    if head is _Array.EMPTY:
        return "[]"
    if head is _Array.FIRST_AND_REST:
        first, rest = fields
        return f"[{first}" + {"_": ", .. _]", "[]": "]"}.get(rest, f", {rest[1:]}")
    listed = f"({', '.join(fields)})" if fields else ""
    if isinstance(head, Constructor):
        return head.name + listed
    return listed or str(head).lower()
