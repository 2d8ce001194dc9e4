"""The C functions through which a module calls outside code, which is chosen only when it is loaded.

There is one adapter for each signature. Its context is an `outside` (core/bridge.h), and it calls either
that C function or, through the core, that Python one. An extern is an adapter with a fixed context.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cgen

from rew.emit.c.names import c_type
from rew.lang.types import Arrow, Scalar


def adapters(externs: Mapping[str, Arrow], arrows: Sequence[Arrow]) -> str:
    """The text of `adapters.c`. The table of adapters starts with those of `arrows`, in order."""
    names = {arrow: f"adapter_{n}" for n, arrow in enumerate(dict.fromkeys([*arrows, *externs.values()]))}
    table = ", ".join([*(f"(void (*)(void)){name}" for name in names.values()), "NULL"])
    parts = [
        cgen.Statement(f"static outside externs[{len(externs) + 1}]"),
        *(_adapter(name, arrow) for arrow, name in names.items()),
        cgen.Statement(f"static void (*const adapters[])(void) = {{{table}}}"),
        *(_extern(name, arrow, names[arrow], n) for n, (name, arrow) in enumerate(externs.items())),
    ]
    return f"{cgen.Module(parts)}\n"


def _arguments(arrow: Arrow) -> list[str]:
    return [f"x{index}" for index in range(len(arrow.parameters))]


def _declaration(name: str, arrow: Arrow, *more: cgen.Declarator) -> cgen.FunctionDeclaration:
    parameters = [*map(cgen.Value, map(c_type, arrow.parameters), _arguments(arrow)), *more]
    return cgen.FunctionDeclaration(cgen.Value(f"REW_INLINE {c_type(arrow.result)}", name), parameters)


def _member(scalar: Scalar) -> str:
    return "u8" if scalar.kind == "bool" else scalar.name


def _adapter(name: str, arrow: Arrow) -> cgen.Generable:
    arguments = _arguments(arrow)
    pointer = f"{c_type(arrow.result)} (*)({', '.join(map(c_type, arrow.parameters)) or 'void'})"
    kinds = ", ".join(f"REW_{scalar.name.upper()}" for scalar in (*arrow.parameters, arrow.result))
    values = ", ".join(f"{{.{_member(s)} = {x}}}" for s, x in zip(arrow.parameters, arguments, strict=True))
    native = cgen.Statement(f"return (({pointer})callee->native)({', '.join(arguments)})")
    python = f"rew_core->call_python(callee->python, kinds, {len(arguments)}, values)"
    body = [
        cgen.Statement("const outside *callee = context"),
        cgen.If(cgen.Line("callee->native"), cgen.Block([native])),
        cgen.Statement(f"static const char kinds[] = {{{kinds}}}"),
        cgen.Statement(f"const rew_scalar values[] = {{{values or '{0}'}}}"),
        cgen.Statement(f"return {python}.{_member(arrow.result)}"),
    ]
    return cgen.FunctionBody(_declaration(name, arrow, cgen.Value("void *", "context")), cgen.Block(body))


def _extern(name: str, arrow: Arrow, adapter: str, index: int) -> cgen.Generable:
    call = f"return {adapter}({', '.join([*_arguments(arrow), f'&externs[{index}]'])})"
    declaration = _declaration(f"bound_extern_{name}", arrow)
    return cgen.FunctionBody(declaration, cgen.Block([cgen.Statement(call)]))
