"""The private functions between a caller and a compiled definition.

The *checked call* refuses arguments that are wrong, and puts the trees in order after a fault.
The *range* makes many such calls over columns, for `_many`, `_each` and the hosts.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cgen

from rew.emit.api.naming import Api, all_of
from rew.emit.api.prototypes import Callback, Elements, Plain, Prototype, Tree
from rew.emit.c.declarations import Routine, Table, braced, declare, pointer_to, statements, when
from rew.emit.c.names import c_type, string
from rew.emit.functions.entries import Entry
from rew.lang.types import BOOL, Scalar

# Interleaved descents take dense columns, so others go through this many scalars on the stack.
_GATHERED = 2048
_FEWEST_INTERLEAVED = 32

_Uses: TypeAlias = Sequence[tuple[str, str]]  # each tree, and whether it is read or written


@dataclass(frozen=True, slots=True)
class EntryPoints:
    checked: str
    charges: bool  # it may take memory, so its caller must open an account
    batch: str  # the initialiser of its `rew_batch`
    for_calls: cgen.Generable
    for_batches: tuple[cgen.Generable, ...]


def entry_points(api: Api, entry: Entry, prototype: Prototype, reentrant: bool) -> EntryPoints:
    """A module is `reentrant` if any of its definitions has outside effects, which may call it again."""
    uses = [
        (t.name, "REW_WRITER" if t.written else "REW_READER")
        for t in (*prototype.given, *prototype.built)
        if reentrant
    ]
    checked = _checked(api, entry, prototype, uses)
    columns = _Columns(prototype)
    loop = _range(api, entry, prototype, checked.name, columns, uses)
    others = Table("uint32_t", api.names.private(f"{entry.function.name}_others"))
    others.add(*(columns.number[tree.name] for tree in prototype.given if tree is not prototype.subject))
    written = sum(tree.written for tree in prototype.given)
    subject = columns.number[prototype.subject.name] if prototype.subject else "REW_NONE"
    effects = written > 0, bool(prototype.built), entry.effects.external
    batch = braced(
        (loop.name, len(columns.number), subject, *effects, others.length, others.address, written > 1)
    )
    unshares = any(tree.written and api.stores[tree.type].counted for tree in prototype.given)
    charges = entry.effects.may_exhaust or unshares or not _is_direct(entry, prototype)
    for_batches = loop.definition("REW_OUTLINE"), *others.definition()
    return EntryPoints(checked.name, charges, batch, checked.definition("REW_HOT"), for_batches)


def _is_direct(entry: Entry, prototype: Prototype) -> bool:
    """With one tree in all there is nothing to keep apart, and the call costs a few instructions."""
    reads_only = not any(tree.written for tree in prototype.given)
    return not prototype.built and (reads_only or (len(prototype.given) == 1 and not entry.backup))


def _checked(api: Api, entry: Entry, prototype: Prototype, uses: _Uses) -> Routine:
    trees = (*prototype.given, *prototype.built)
    written = [tree for tree in trees if tree.written]
    direct = _is_direct(entry, prototype)
    parameters, arguments = ["rew_call *cx"], ["cx"]
    for value in (*prototype.parameters, *prototype.built):
        match value:
            case Tree(name, _, place):
                parameters.append(f"{'' if value.written else 'const '}rew_tree *{name}")
                parameters += [] if value.built else [f"rew_pos {place}"]
                operand = f"operands[{trees.index(value)}]"
                given = (name, place) if direct else (f"{operand}.tree", f"{operand}.place")
                owned = direct and value.written and api.stores[value.type].counted
                arguments += ["rew_written"] if owned else _passed(api, value, *given)
            case Plain():
                parameters += [declare(c_type(scalar), name) for scalar, name in value.scalars]
                arguments += [name for _, name in value.scalars]
            case Elements(name, _, second) | Callback(name, _, second):
                parameters += value.declarations
                arguments += [name, second]
    parameters += [declare(pointer_to(c_type(scalar)), name) for scalar, name in prototype.outputs]
    arguments += (name for _, name in prototype.outputs)
    call = f"rew_located(cx, {entry.symbol}({', '.join(arguments)}))"

    origin = prototype.subject or next(iter(prototype.built), None)
    body = [
        *statements(*(f"REW_TRY(rew_check_use({tree}, {use}))" for tree, use in uses)),
        *_checks(api, prototype),
        *statements(*(f"REW_CLAIM({tree}, {use})" for tree, use in uses if entry.effects.external)),
        cgen.Statement(f"rew_call_begin(cx, {origin.name if origin else 'NULL'})"),
    ]
    counted = [tree for tree in prototype.given if api.stores[tree.type].counted]
    if entry.effects.shares:
        body += statements(*(f"rew_publish_at({t.name}, {t.place})" for t in counted if not t.written))
    if entry.effects.counts:
        body.append(cgen.Assign("cx->cache", "rew_cache_for(cx->origin)"))
        call = f"rew_conclude_counted(cx, {call})"
    if direct:
        for tree in (tree for tree in counted if tree.written):
            owning = f"REW_TRY(rew_own_link({tree.name}, {tree.place}, &rew_written))"
            body += statements("rew_link *rew_written", owning)
        outcome = f"rew_conclude_alone(cx, {written[0].name}, {call})" if written else call
    else:
        body += statements(
            f"rew_operand operands[{len(trees)}]",
            *(
                f"rew_operand_set(&operands[{i}], {t.name}, {t.place}, {_role(entry, t)})"
                for i, t in enumerate(trees)
            ),
            f"rew_status status = rew_prepare(operands, {len(trees)})",
        )
        body += [when("status == REW_OK", f"status = {call}")]
        outcome = f"rew_conclude(cx, operands, {len(trees)}, status)"
    body += statements(f"return {outcome}")
    return Routine("", "rew_status", api.names.private(f"{entry.function.name}_checked"), parameters, body)


def _passed(api: Api, tree: Tree, handle: str, place: str) -> list[str]:
    """A tree as a compiled definition takes it."""
    if not api.stores[tree.type].counted:
        return [handle, place]
    return [f"{'' if tree.written else '*'}rew_link_at({handle}, {place})"]


def _role(entry: Entry, tree: Tree) -> str:
    if tree.built:
        return "REW_BUILT_ASIDE" if entry.function.atomic else "REW_BUILT"
    return "REW_READ" if not tree.written else "REW_BACKED_UP" if entry.backup else "REW_WRITTEN"


def _holds(api: Api, tree: Tree, handle: str, place: str) -> str:
    return f"rew_holds({api.store(tree.type)}, {handle}, {place}, {api.schema.types[tree.type]})"


def _validity(api: Api, prototype: Prototype) -> list[str]:
    plain = (value for value in prototype.parameters if isinstance(value, Plain))
    return [c for value in plain for c in api.validity(value.type, [name for _, name in value.scalars])]


def _checks(api: Api, prototype: Prototype) -> Iterator[cgen.Generable]:
    for tree in prototype.given:
        refusal = f"return rew_refuse_place({tree.name}, {tree.place}, {api.schema.types[tree.type]})"
        yield when(f"REW_UNLIKELY(!{_holds(api, tree, tree.name, tree.place)})", refusal)
    for tree in prototype.built:
        yield cgen.Statement(f"REW_TRY(rew_check_result({tree.name}, {api.schema.types[tree.type]}))")
    if valid := _validity(api, prototype):
        refusal = f"return rew_refuse_selector({string(prototype.function.name)})"
        yield when(f"REW_UNLIKELY(!({all_of(valid)}))", refusal)


class _Columns:
    """The column of each tree, scalar, array and function, by its name."""

    def __init__(self, prototype: Prototype) -> None:
        self._subject = prototype.subject
        names: list[str] = []
        for value in (*prototype.parameters, *prototype.built):
            names += [name for _, name in value.scalars] if isinstance(value, Plain) else [value.name]
        names += (name for _, name in prototype.outputs)
        self.number = {name: number for number, name in enumerate(names)}

    def __getitem__(self, name: str) -> str:
        return f"columns[{self.number[name]}]"

    def arguments(self, value: Tree | Elements | Callback, row: str) -> list[str]:
        column = self[value.name]
        match value:
            case Tree():
                handle = "subject" if value is self._subject else f"(rew_tree *){column}.data"
                return [handle] if value.built else [handle, f"{column}.count"]
            case Elements():
                rows = pointer_to(c_type(value.element), const=True)
                return [f"({rows})rew_row(&{column}, {row})", f"{column}.count"]
            case Callback():
                return [f"({value.pointer()}){column}.function", f"{column}.data"]

    def element(self, scalar: Scalar, name: str) -> str:
        if scalar == BOOL:
            return f"*REW_ELEMENT(uint8_t, {self[name]}, i)"
        return f"*REW_ELEMENT({c_type(scalar)}, {self[name]}, i)"


def _range(
    api: Api, entry: Entry, prototype: Prototype, checked: str, columns: _Columns, uses: _Uses
) -> Routine:
    arguments = ["cx"]
    for value in (*prototype.parameters, *prototype.built):
        if isinstance(value, Plain):
            arguments += (columns.element(scalar, name) for scalar, name in value.scalars)
        else:
            arguments += columns.arguments(value, "i")
    outputs = [(scalar, name, f"out{index}") for index, (scalar, name) in enumerate(prototype.outputs)]
    arguments += (f"&{out}" for _, _, out in outputs)
    each = [
        *statements(*(f"{declare(c_type(scalar), out)} = 0" for scalar, _, out in outputs)),
        cgen.Statement("rew_status status = i > first && REW_POLL(cx) ? REW_BAD_INPUT : REW_OK"),
        when("status == REW_OK", f"status = {checked}({', '.join(arguments)})"),
        when("REW_UNLIKELY(status != REW_OK)", "*done = i", "return status"),
        *(when(f"{columns[name]}.data", f"{columns.element(s, name)} = {out}") for s, name, out in outputs),
    ]
    body = [
        *statements("(void)columns", "(void)subject"),
        *_interleaved(api, entry, prototype, columns, bool(uses)),
        cgen.For(cgen.Line("size_t i = first"), cgen.Line("i < end"), cgen.Line("i++"), cgen.Block(each)),
        cgen.Statement("return REW_OK"),
    ]
    parameters = ["rew_call *cx", "const rew_column *columns", "rew_tree *subject"]
    parameters += ["size_t first", "size_t end", "size_t *done"]
    return Routine("", "rew_status", api.names.private(f"{entry.function.name}_range"), parameters, body)


def _interleaved(
    api: Api, entry: Entry, prototype: Prototype, columns: _Columns, claimed: bool
) -> Iterator[cgen.Generable]:
    """Hands long ranges to the entry's batch, a piece at a time. Faulty arguments go one by one."""
    piece = min(512, _GATHERED // max(1, len(columns.number)))
    if not entry.batch or piece < _FEWEST_INTERLEAVED or _validity(api, prototype):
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
            for scalar, name in value.scalars:
                arguments.append(
                    f"({pointer_to(c_type(scalar), const=True)})rew_gather({through(scalar, name)}, count)"
                )
            continue
        given = columns.arguments(value, "first")
        arguments += _passed(api, value, *given) if isinstance(value, Tree) else given
        if isinstance(value, Tree):
            handle, place = given
            conditions += [f"rew_may_use({handle}, REW_READER)"] if claimed else []
            conditions.append(_holds(api, value, handle, place))
        elif isinstance(value, Elements):
            column = columns[value.name]
            conditions.append(f"(size_t){column}.step == {column}.count * {value.element.bits // 8}")
    results = [(pointer_to(c_type(scalar)), through(scalar, name)) for scalar, name in prototype.outputs]
    arguments += (f"({type_})rew_dense({where})" for type_, where in results)
    each = statements(
        f"size_t count = end - first < {piece} ? end - first : {piece}, finished = 0",
        f"rew_status status = rew_located(cx, {entry.batch}({', '.join(arguments)}))",
        *(f"rew_scatter({where}, status == REW_OK ? count : finished)" for _, where in results),
    )
    each += [when("status != REW_OK", "*done = first + finished", "return status")]
    loop = cgen.For(cgen.Line(), cgen.Line("first < end"), cgen.Line(f"first += {piece}"), cgen.Block(each))
    start = statements(*buffers, "rew_call_begin(cx, subject)")
    yield cgen.If(cgen.Line(all_of(conditions)), cgen.Block([*start, loop, cgen.Statement("return REW_OK")]))
