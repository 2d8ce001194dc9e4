"""The *range* of a definition makes many checked calls over columns, for `_many`, `_each` and the hosts."""

from __future__ import annotations

from collections.abc import Iterator

import cgen

from rew.emit.api.checked import elements_type, holds, passed, validity
from rew.emit.api.naming import Api, Cell
from rew.emit.api.prototypes import Callback, Elements, Output, Plain, Prototype, Tree
from rew.emit.api.validity import all_of, fits, in_record
from rew.emit.c.declarations import Routine, declare, loop, pointer_to, statements, when
from rew.emit.c.names import c_type
from rew.emit.functions.entries import Entry
from rew.lang.records import record
from rew.lang.types import BOOL, Array, Scalar

# Interleaved descents take dense columns, so others go through this many scalars on the stack.
_GATHERED = 2048
_FEWEST_INTERLEAVED = 32


class Columns:
    """The column of each tree, scalar, array and function, by its name."""

    def __init__(self, prototype: Prototype) -> None:
        self._subject = prototype.subject
        names: list[str] = []
        for value in (*prototype.parameters, *prototype.destinations):
            names += [name for _, name in value.cells] if isinstance(value, Plain) else [value.name]
        names += (name for _, name in prototype.scalars)
        self.number = {name: number for number, name in enumerate(names)}

    def __getitem__(self, name: str) -> str:
        return f"columns[{self.number[name]}]"

    def arguments(self, value: Tree | Elements | Callback | Output, row: str) -> list[str]:
        column = self[value.name]
        match value:
            case Tree():
                handle = "subject" if value is self._subject else f"(rew_tree *){column}.data"
                return [handle] if value.built else [handle, f"{column}.count"]
            case Elements(width=None):
                return [
                    f"({elements_type(value)})rew_row(&{column}, {row})",
                    f"rew_row_length(&{column}, {row})",
                ]
            case Elements():
                return [f"rew_stepped(&{column}, {row})", f"{column}.count", f"{column}.width"]
            case Output(is_vector=True):
                return [f"rew_collected_link(&{self.collector(value)}, {row})"]
            case Output():
                return [f"{column}.ragged ? {self._record(value)} : (void *)rew_stepped(&{column}, {row})"]
            case Callback():
                return [f"({value.pointer()}){column}.function", f"{column}.data"]

    def element(self, cell: Cell, name: str) -> str:
        if isinstance(cell, Array):
            return f"rew_stepped(&{self[name]}, i)"
        return f"*REW_ELEMENT({'uint8_t' if cell == BOOL else c_type(cell)}, {self[name]}, i)"

    def collector(self, array: Output) -> str:
        return f"collector{self.number[array.name]}"

    def opening(self, array: Output) -> Iterator[str]:
        yield f"rew_collector {self.collector(array)} = rew_collector_for(&{self[array.name]}, first)"
        if not array.is_vector:
            yield f"REW_RECORD({self._record(array)}, {record(array.type).size}) = {{0}}"

    def collected(self, array: Output) -> tuple[str, str]:
        """The calls that make room for the array of call i among the ragged results, and that add it."""
        own, link = self.collector(array), f"{self.collector(array)}.result"
        vector = f"rew_vector_data({link}, 0)", f"rew_vector_length({link})"
        elements, count = vector if array.is_vector else in_record(array.type, self._record(array))
        size = f"{count}, {record(array.type.element).size}"
        return f"rew_room_to_collect(cx, &{own}, {size})", f"rew_collect(&{own}, i, {elements}, {size})"

    def _record(self, array: Output) -> str:
        return f"record{self.number[array.name]}"


def range_of(
    api: Api, entry: Entry, prototype: Prototype, checked: str, columns: Columns, claimed: bool
) -> Routine:
    arguments, steps = ["cx"], []
    for value in (*prototype.parameters, *prototype.destinations):
        if isinstance(value, Plain):
            arguments += (columns.element(cell, name) for cell, name in value.cells)
        else:
            arguments += columns.arguments(value, "i")
        if isinstance(value, Elements) and not value.width:
            steps.append(f"rew_check_row(&{columns[value.name]}, i)")
    outputs = [(scalar, name, f"out{index}") for index, (scalar, name) in enumerate(prototype.scalars)]
    arguments += (f"&{out}" for _, _, out in outputs)
    collected = [columns.collected(array) for array in prototype.arrays]
    steps += [f"{checked}({', '.join(arguments)})", *(room for room, _ in collected)]

    def closing(end: str) -> list[str]:
        return [f"rew_collector_close(cx, &{columns.collector(array)}, {end})" for array in prototype.arrays]

    each = [
        *statements(*(f"{declare(c_type(scalar), out)} = 0" for scalar, _, out in outputs)),
        cgen.Statement("rew_status status = i > first && REW_POLL(cx) ? REW_BAD_INPUT : REW_OK"),
        *(when("status == REW_OK", f"status = {step}") for step in steps),
        when("REW_UNLIKELY(status != REW_OK)", "*done = i", *closing("SIZE_MAX"), "return status"),
        *statements(*(adding for _, adding in collected)),
        *(when(f"{columns[name]}.data", f"{columns.element(s, name)} = {out}") for s, name, out in outputs),
    ]
    body = [
        *statements("(void)columns", "(void)subject"),
        *_interleaved(api, entry, prototype, columns, claimed),
        *statements(*(text for array in prototype.arrays for text in columns.opening(array))),
        loop("size_t i = first", "i < end", "i++", each),
        *statements(*closing("end"), "return REW_OK"),
    ]
    parameters = ["rew_call *cx", "const rew_column *columns", "rew_tree *subject"]
    parameters += ["size_t first", "size_t end", "size_t *done"]
    return Routine("", "rew_status", api.names.private(f"{entry.function.name}_range"), parameters, body)


def join(api: Api, prototype: Prototype, columns: Columns) -> Routine | None:
    """What ends a batch whose results may be ragged."""
    if not prototype.arrays:
        return None
    joined = (
        f"rew_join(cx, &{columns[a.name]}, n, kept, {record(a.type.element).size}, status)"
        for a in prototype.arrays
    )
    body = statements("rew_status status = REW_OK", *(f"status = {call}" for call in joined), "return status")
    parameters = ["const rew_call *cx", "const rew_column *columns", "size_t n", "size_t kept"]
    return Routine("", "rew_status", api.names.private(f"{prototype.function.name}_join"), parameters, body)


def _checks_arrays(api: Api, prototype: Prototype) -> bool:
    """Whether it has arrays that are more to check or to deliver than an interleaved batch can."""
    given = [value for value in prototype.parameters if isinstance(value, Elements)]
    cells = [cell for value in prototype.parameters if isinstance(value, Plain) for cell, _ in value.cells]
    return (
        bool(prototype.arrays)
        or any(isinstance(cell, Array) for cell in cells)
        or any(v.width or api.validity.of_elements(v.type.element, v.name, v.length) for v in given)
    )


def _interleaved(
    api: Api, entry: Entry, prototype: Prototype, columns: Columns, claimed: bool
) -> Iterator[cgen.Generable]:
    """Hands long ranges to the entry's batch, a piece at a time. Faulty arguments go one by one."""
    piece = min(512, _GATHERED // max(1, len(columns.number)))
    if (
        not entry.batch
        or prototype.state
        or piece < _FEWEST_INTERLEAVED
        or validity(api, prototype)
        or _checks_arrays(api, prototype)
    ):
        return
    conditions, buffers, arguments = (
        ["REW_INTERLEAVES", "end - first > 1"],
        [],
        ["cx", "0", "count", "&finished"],
    )

    def through(scalar: Scalar, name: str) -> str:
        buffer = f"buffer{columns.number[name]}"
        buffers.append(f"{declare(c_type(scalar), buffer)}[{piece}] = {{0}}")
        return f"&{columns[name]}, first, {buffer}, sizeof *{buffer}"

    for value in prototype.parameters:
        if isinstance(value, Plain):
            for scalar, name in value.cells:
                assert isinstance(scalar, Scalar)
                arguments.append(
                    f"({pointer_to(c_type(scalar), const=True)})rew_gather({through(scalar, name)}, count)"
                )
            continue
        given = columns.arguments(value, "first")
        arguments += passed(api, value, *given) if isinstance(value, Tree) else given
        if isinstance(value, Tree):
            handle, place = given
            conditions += [f"rew_may_use({handle}, REW_READER)"] if claimed else []
            conditions.append(holds(api, value, handle, place))
        elif isinstance(value, Elements):
            column = columns[value.name]
            arguments.append(f"{column}.step")
            conditions += [f"!{column}.offsets", f"{column}.data", *fits(value.type, f"{column}.count")]
    results = [(pointer_to(c_type(scalar)), through(scalar, name)) for scalar, name in prototype.scalars]
    arguments += (f"({type_})rew_dense({where})" for type_, where in results)
    each = statements(
        f"size_t count = end - first < {piece} ? end - first : {piece}, finished = 0",
        f"rew_status status = rew_located(cx, {entry.batch}({', '.join(arguments)}))",
        *(f"rew_scatter({where}, status == REW_OK ? count : finished)" for _, where in results),
    )
    each += [when("status != REW_OK", "*done = first + finished", "return status")]
    pieces = loop("", "first < end", f"first += {piece}", each)
    start = statements(*buffers, "rew_call_begin(cx, subject)")
    yield cgen.If(
        cgen.Line(all_of(conditions)), cgen.Block([*start, pieces, cgen.Statement("return REW_OK")])
    )
