"""The adapters through which a module calls outside code.

Compiled functions call an extern as they call a function parameter: with a context after its arguments.
An adapter has that shape. It passes the call on to a C symbol, or to what a host has bound at run time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import cgen

from rew.emit.c.declarations import Routine, braced, declare, described, statements, when
from rew.emit.c.names import Names, c_type, scalar_member, string
from rew.lang.program import Extern
from rew.lang.types import Arrow


def linked(names: Names, externs: Iterable[Extern]) -> Iterator[cgen.Generable]:
    """Adapters that call the C symbols of the externs' names."""
    for extern in externs:
        symbol = names.private(f"c_{extern.name}")
        yield described(
            "", *statements(f"{_declarator(symbol, extern.type)} REW_SYMBOL({string(extern.name)})")
        )
        yield _forwarding(names.extern(extern), extern.type, symbol)


def table(adapters: Iterable[str], name: str = "rew_externs", linkage: str = "") -> cgen.Generable:
    """For a host to take a function argument from."""
    entries = braced([*(f"(void (*)(void)){adapter}" for adapter in adapters), "NULL"])
    return described("", *statements(f"{linkage}void (*const {name}[])(void) = {entries}"))


def bound(adapters: Mapping[Extern, str], arrows: Sequence[Arrow]) -> Iterator[cgen.Generable]:
    """Adapters that call what the host puts in `rew_bound`, which has a `rew_outside` for each extern.

    `rew_outside_calls` has a function for each of `arrows`, which calls the `rew_outside` in its context.
    """
    every = dict.fromkeys([*arrows, *(extern.type for extern in adapters)])
    callers = {arrow: f"rew_outside_call_{index}" for index, arrow in enumerate(every)}
    yield cgen.Statement(f"static rew_outside rew_bound[{len(adapters) + 1}]")
    for arrow, name in callers.items():
        yield _thunk_caller(f"{name}_thunk", arrow)
        yield _adapter(name, arrow, _outside_call(arrow, f"{name}_thunk"))
    yield table(callers.values(), "rew_outside_calls", "static ")
    for index, (extern, name) in enumerate(adapters.items()):
        yield _forwarding(name, extern.type, callers[extern.type], f"&rew_bound[{index}]")


def _arguments(arrow: Arrow) -> list[str]:
    return [f"rew_{index}" for index in range(len(arrow.parameters))]


def _declarator(name: str, arrow: Arrow) -> str:
    return f"{declare(c_type(arrow.result), name)}({', '.join(map(c_type, arrow.parameters)) or 'void'})"


def _adapter(name: str, arrow: Arrow, body: Sequence[cgen.Generable]) -> cgen.Generable:
    parameters = [*map(declare, map(c_type, arrow.parameters), _arguments(arrow)), "void *rew_context"]
    return Routine("", c_type(arrow.result), name, parameters, body).definition("REW_INLINE")


def _forwarding(name: str, arrow: Arrow, callee: str, *more: str) -> cgen.Generable:
    call = f"{callee}({', '.join([*_arguments(arrow), *more])})"
    return _adapter(name, arrow, statements("(void)rew_context", f"return {call}"))


def _native_call(arrow: Arrow, function: str, arguments: Iterable[str]) -> str:
    return f"(({_declarator('(*)', arrow)}){function})({', '.join(arguments)})"


def _thunk_caller(name: str, arrow: Arrow) -> cgen.Generable:
    """For a function that is both native and hosted, which the host's REW_CALL_THUNK calls through this."""
    arguments = (f"values[{index}].{scalar_member(s)}" for index, s in enumerate(arrow.parameters))
    result = f"(rew_scalar){{.{scalar_member(arrow.result)} = {_native_call(arrow, 'thunk', arguments)}}}"
    body = statements("(void)values", f"return {result}")
    parameters = ["void (*thunk)(void)", "const rew_scalar *values"]
    return Routine("", "rew_scalar", name, parameters, body).definition("REW_INLINE")


def _outside_call(arrow: Arrow, thunk_caller: str) -> list[cgen.Generable]:
    arguments = _arguments(arrow)
    kinds = braced(f"REW_{scalar.name.upper()}" for scalar in (*arrow.parameters, arrow.result))
    values = [f"{{.{scalar_member(s)} = {x}}}" for s, x in zip(arrow.parameters, arguments, strict=True)]
    hosted = f"REW_CALL_HOSTED(callee->hosted, kinds, {len(arguments)}, values)"
    thunk = f"REW_CALL_THUNK({thunk_caller}, callee->native, values)"
    return [
        cgen.Statement("const rew_outside *callee = (const rew_outside *)rew_context"),
        when("!callee->hosted", f"return {_native_call(arrow, 'callee->native', arguments)}"),
        *statements(
            f"static const char kinds[] = {kinds}",
            f"const rew_scalar values[] = {braced(values or ['{0}'])}",
            f"return (callee->native ? {thunk} : {hosted}).{scalar_member(arrow.result)}",
        ),
    ]


def listed(externs: Iterable[Extern]) -> Iterator[cgen.Generable]:
    """For the header. Only a comment, since the caller's own headers may declare a name otherwise."""
    if lines := [f"{_declarator(extern.name, extern.type)};" for extern in externs]:
        yield described("\n".join(["The program must define these, with C linkage:", *lines]))
