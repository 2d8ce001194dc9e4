"""The externs of a run: which of them the linked files and libc define, and which functions need them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import cgen

from rew.cli.run.session import Interface, Outside, Parameter, Signature
from rew.emit.c.names import c_type
from rew.lang import program as ir
from rew.lang.diagnostics import Diagnostic
from rew.lang.types import Arrow, Type, Variant
from rew.native.toolchain import BuildError, Toolchain

TABLE = "rew_host_externs"


def extern_table(externs: Sequence[ir.Extern]) -> str:
    """A C file with a table of the externs, each in the shape of a function parameter: it takes a context."""
    parts: list[cgen.Generable] = [cgen.Include("stdbool.h"), cgen.Include("stdint.h")]
    for index, extern in enumerate(externs):
        result = c_type(extern.type.result)
        parameters = [cgen.Value(c_type(type_), f"rew_{n}") for n, type_ in enumerate(extern.type.parameters)]
        adapter = cgen.FunctionDeclaration(
            cgen.Value(result, f"rew_extern_{index}"), [*parameters, cgen.Value("void *", "rew_context")]
        )
        call = f"return {extern.name}({', '.join(parameter.name for parameter in parameters)})"
        body = cgen.Block([cgen.Statement("(void)rew_context"), cgen.Statement(call)])
        listed = ", ".join(map(c_type, extern.type.parameters)) or "void"
        parts += [
            cgen.Statement(f"{result} {extern.name}({listed})"),
            cgen.FunctionBody(cgen.Static(adapter), body),
        ]
    entries = [*(f"(void (*)(void))rew_extern_{index}" for index in range(len(externs))), "0"]
    parts.append(cgen.Statement(f"void (*const {TABLE}[])(void) = {{{', '.join(entries)}}}"))
    return f"{cgen.Module(parts)}\n"


def defined_externs(
    program: ir.Program, toolchain: Toolchain, linked: Sequence[Path], folder: Path
) -> list[ir.Extern]:
    """The linker is asked, because only it knows; its messages differ too much between systems to be read."""
    source, output = folder / "probe.c", folder / "probe"

    def link(externs: Sequence[ir.Extern]) -> None:
        use = f"int main(int count, char **words) {{ (void)words; return !{TABLE}[count]; }}\n"
        source.write_bytes((extern_table(externs) + use).encode())
        try:
            toolchain.build("program", [source, *linked], output, native=False, flags=["-O0"])
        finally:
            source.unlink()
            output.unlink(missing_ok=True)

    def linkable(externs: list[ir.Extern]) -> list[ir.Extern]:
        try:
            link(externs)
        except BuildError:
            if len(externs) == len(program.externs):
                link([])  # If the linked files are at fault, this says how.
            half = len(externs) // 2
            return linkable(externs[:half]) + linkable(externs[half:]) if half else []
        return externs

    return linkable(list(program.externs.values())) if program.externs else []


def interface_of(program: ir.Program, defined: Sequence[ir.Extern]) -> Interface:
    externs = {
        name: Outside(extern.type, defined.index(extern) if extern in defined else _undefined(extern))
        for name, extern in program.externs.items()
    }
    lacking = len(defined) < len(externs)
    mentions = {name: set(_mentions(f.body)) for name, f in program.definitions.items()} if lacking else {}
    functions = {}
    for name, function in program.functions.items():
        needed = _externs_reached(name, mentions) if lacking else set()
        missing = tuple(_undefined(e) for e in program.externs.values() if e in needed and e not in defined)
        parameters = tuple(_parameter(variable, function) for variable in function.parameters)
        result = function.result
        functions[name] = Signature(name, parameters, str(result), _is_tree(result), function.span, missing)
    return Interface(functions, externs)


def _parameter(variable: ir.Variable, function: ir.Function) -> Parameter:
    arrow = variable.type if isinstance(variable.type, Arrow) else None
    return Parameter(
        variable.name, str(variable.type), _is_tree(variable.type), variable is function.target, arrow
    )


def _is_tree(type_: Type) -> bool:
    return isinstance(type_, Variant) and type_.is_tree


def _undefined(extern: ir.Extern) -> Diagnostic:
    return Diagnostic(
        f"nothing defines the extern `{extern.name}`", extern.span, "give its code with --link FILE"
    )


def _externs_reached(function: str, mentions: dict[str, set[str | ir.Extern]]) -> set[ir.Extern]:
    seen: set[str | ir.Extern] = {function}
    pending = [function]
    while pending:
        fresh = mentions[pending.pop()] - seen
        seen |= fresh
        pending += (name for name in fresh if isinstance(name, str))
    return {extern for extern in seen if isinstance(extern, ir.Extern)}


def _mentions(body: ir.Expression) -> Iterator[str | ir.Extern]:
    """The functions and externs that an expression names."""
    for node in ir.subexpressions(body):
        match node:
            case ir.Call(function=name):
                yield name
            case ir.OutsideCall(callee=ir.Extern() as extern) | ir.ExternValue(extern=extern):
                yield extern
