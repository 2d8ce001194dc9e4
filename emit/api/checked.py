"""The *checked call* of a definition refuses arguments that are wrong, and puts its trees and its results in
order afterwards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import cgen

from rew.emit.api.naming import Api
from rew.emit.api.prototypes import Callback, Elements, Output, Plain, Prototype, Tree
from rew.emit.api.state import Record
from rew.emit.api.validity import in_record, refusal, returns
from rew.emit.c.declarations import Routine, declare, pointer_to, statements, when
from rew.emit.c.names import c_type
from rew.emit.functions.entries import Entry
from rew.lang.records import first_element, record
from rew.lang.types import Array, Scalar

_Uses: TypeAlias = Sequence[tuple[str, str]]  # each tree, and whether it is read or written


def is_direct(entry: Entry, prototype: Prototype) -> bool:
    """With one tree in all there is nothing to keep apart, and the call costs a few instructions."""
    reads_only = not any(tree.written for tree in prototype.given)
    return not prototype.built and (reads_only or (len(prototype.given) == 1 and not entry.backup))


def checked_call(api: Api, entry: Entry, prototype: Prototype, uses: _Uses) -> Routine:
    trees = (*prototype.given, *prototype.built)
    written = [tree for tree in trees if tree.written]
    direct = is_direct(entry, prototype)
    parameters, arguments = ["rew_call *cx"], ["cx"]
    for value in (*prototype.parameters, *prototype.destinations):
        match value:
            case Tree(name, _, place):
                parameters.append(f"{'' if value.written else 'const '}rew_tree *{name}")
                parameters += [] if value.built else [f"rew_pos {place}"]
                operand = f"operands[{trees.index(value)}]"
                given = (name, place) if direct else (f"{operand}.tree", f"{operand}.place")
                owned = direct and value.written and api.stores[value.type].counted
                arguments += ["rew_written"] if owned else passed(api, value, *given)
            case Plain(name, record=Record() as kept):
                parameters.append(f"void *{name}")
                arguments += kept.arguments()
            case Plain():
                for cell, name in value.cells:
                    parameters.append(
                        declare(c_type(cell) if isinstance(cell, Scalar) else "const void *", name)
                    )
                    arguments += in_record(cell, name) if isinstance(cell, Array) else [name]
            case Elements(name):
                parameters += [f"const void *{name}", *(f"size_t {size}" for size in value.sizes)]
                arguments += [f"({elements_type(value)})rew_addressable({name})", *reversed(value.sizes)]
            case Callback(name, _, context):
                parameters += value.declarations
                arguments += [name, context]
            case Output(name):
                parameters.append(f"{'rew_link' if value.is_vector else 'void'} *{name}")
                arguments.append(name if value.is_vector else f"rew_own_{name}")
    parameters += [declare(pointer_to(c_type(scalar)), name) for scalar, name in prototype.scalars]
    state = prototype.state
    arguments += state.record.results() if state and state.record else []
    arguments += (name for _, name in prototype.scalars)
    call = f"rew_located(cx, {entry.symbol}({', '.join(arguments)}))"

    origin = prototype.subject or next(iter(prototype.built), None)
    body = [
        *statements(*(f"REW_TRY(rew_check_use({tree}, {use}))" for tree, use in uses)),
        *_checks(api, prototype),
        *(state.record.opening(state.name, entry) if state and state.record else ()),
        *statements(*(f"REW_CLAIM({tree}, {use})" for tree, use in uses if entry.effects.external)),
        cgen.Statement(f"rew_call_begin(cx, {origin.name if origin else 'NULL'})"),
    ]
    counted = [tree for tree in prototype.given if api.stores[tree.type].counted]
    if entry.effects.shares:
        body += statements(*(f"rew_publish_at({t.name}, {t.place})" for t in counted if not t.written))
    vectors = [array for array in prototype.arrays if array.is_vector]
    if entry.effects.counts or vectors:
        body.append(cgen.Assign("cx->cache", "rew_cache_for(cx->origin)"))
        call = f"rew_conclude_counted(cx, {call})"
    effects = entry.effects
    if any(tree.written for tree in counted) and effects.grows and not (effects.external or entry.backup):
        call = f"rew_end_rewrite(rew_begin_rewrite(cx) ? {call} : REW_NO_MEMORY)"
    if direct:
        for tree in (tree for tree in counted if tree.written):
            owning = f"REW_TRY(rew_own_link({tree.name}, {tree.place}, &rew_written))"
            body += statements("rew_link *rew_written", owning)
        body += _opening(api, prototype)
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
        body += [*_opening(api, prototype), when("status == REW_OK", f"status = {call}")]
        outcome = f"rew_conclude(cx, operands, {len(trees)}, status)"
    if prototype.arrays or state:
        body += [cgen.Statement(f"rew_status rew_outcome = {outcome}"), *map(_closing, prototype.arrays)]
        body += state.record.closing("rew_outcome", entry) if state and state.record else []
        body += statements(*["rew_withdraw_offer(cx->cache)"] * bool(vectors))
        outcome = "rew_outcome"
    body += statements(f"return {outcome}")
    return Routine("", "rew_status", api.names.private(f"{entry.function.name}_checked"), parameters, body)


def _opening(api: Api, prototype: Prototype) -> Iterator[cgen.Generable]:
    """An inline array is built aside: the caller's may be an argument, and is written only on success.

    The block of an earlier vector is not offered to a call that could leave it in a tree, nearly empty.
    """
    given = [value.name for value in prototype.parameters if isinstance(value, Elements)]
    keeps = any(t.written and api.stores[t.type].counted for t in (*prototype.given, *prototype.built))
    for array in prototype.arrays:
        own = f"rew_own_{array.name}"
        if array.is_vector:
            read = " || ".join(f"rew_lies_in(*{array.name}, {name})" for name in given) or "false"
            aside = "true" if keeps else read
            yield cgen.Statement(f"rew_link {own} = rew_open_result(cx, {array.name}, {aside})")
        else:
            maybe_unwritten = array not in prototype.results
            yield cgen.Statement(f"REW_RECORD({own}, {record(array.type).size}){' = {0}' * maybe_unwritten}")


def _closing(array: Output) -> cgen.Generable:
    own, each = f"rew_own_{array.name}", record(array.type.element).size
    if array.is_vector:
        return cgen.Statement(f"rew_close_result(cx, {array.name}, {own}, {each}, rew_outcome)")
    used = f"{first_element(array.type)} + {in_record(array.type, own)[1]} * {each}"
    return when(f"rew_outcome == REW_OK && {array.name}", f"memcpy({array.name}, {own}, {used})")


def elements_type(value: Elements) -> str:
    element = value.row.element
    return pointer_to(c_type(element) if isinstance(element, Scalar) else "void", const=True)


def passed(api: Api, tree: Tree, handle: str, place: str) -> list[str]:
    """A tree as a compiled definition takes it."""
    if not api.stores[tree.type].counted:
        return [handle, place]
    return [f"{'' if tree.written else '*'}rew_link_at({handle}, {place})"]


def _role(entry: Entry, tree: Tree) -> str:
    if tree.built:
        return "REW_BUILT_ASIDE" if entry.function.atomic else "REW_BUILT"
    return "REW_READ" if not tree.written else "REW_BACKED_UP" if entry.backup else "REW_WRITTEN"


def holds(api: Api, tree: Tree, handle: str, place: str) -> str:
    return f"rew_holds({api.store(tree.type)}, {handle}, {place}, {api.schema.types[tree.type]})"


def validity(api: Api, prototype: Prototype) -> list[str]:
    plain = (value for value in prototype.parameters if isinstance(value, Plain))
    return [c for value in plain for c in api.validity.of(value.type, (name for _, name in value.cells))]


def _checks(api: Api, prototype: Prototype) -> Iterator[cgen.Generable]:
    for tree in prototype.given:
        refused = f"return rew_refuse_place({tree.name}, {tree.place}, {api.schema.types[tree.type]})"
        yield when(f"REW_UNLIKELY(!{holds(api, tree, tree.name, tree.place)})", refused)
    for tree in prototype.built:
        yield cgen.Statement(f"REW_TRY(rew_check_result({tree.name}, {api.schema.types[tree.type]}))")
    whose, plain = prototype.function.name, (v.type for v in prototype.parameters if isinstance(v, Plain))
    yield from returns(refusal(validity(api, prototype), whose, *plain))
    for value in prototype.parameters:
        if isinstance(value, Elements) and not value.width:
            yield from returns(api.validity.refusals(value.type, value.name, value.length, value.name, whose))
