"""The externs of a run: which of them the linked files and libc define, and which functions need them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from rew.cli.run.session import Linkage
from rew.lang import program as ir
from rew.lang.diagnostics import Diagnostic
from rew.native.toolchain import BuildError, Toolchain


def extern_table(program: ir.Program, chosen: Sequence[ir.Extern]) -> str:
    """A C file that holds only the table of these externs."""
    from rew.emit.api import externs
    from rew.emit.c.amalgamation import public_header, runtime_for
    from rew.emit.c.declarations import as_text
    from rew.emit.c.names import Names

    names = Names(program, "spec")
    code = as_text([*externs.linked(names, chosen), externs.table(map(names.extern, chosen))])
    return public_header() + runtime_for(code) + code


def defined_externs(
    program: ir.Program, toolchain: Toolchain, linked: Sequence[Path], folder: Path
) -> list[ir.Extern]:
    """The linker is asked, because only it knows; its messages differ too much between systems to be read."""
    source, output = folder / "probe.c", folder / "probe"

    def link(externs: Sequence[ir.Extern]) -> None:
        use = "int main(int count, char **words) { (void)words; return !rew_externs[count]; }\n"
        source.write_bytes((extern_table(program, externs) + use).encode())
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


def linkage_of(program: ir.Program, defined: Sequence[ir.Extern]) -> Linkage:
    undefined = {extern: _undefined(extern) for extern in program.externs.values() if extern not in defined}
    missing = {}
    if undefined:
        mentions = {name: set(_mentions(function.body)) for name, function in program.definitions.items()}
        for name in program.functions:
            reached = _externs_reached(name, mentions)
            if errors := tuple(error for extern, error in undefined.items() if extern in reached):
                missing[name] = errors
    by_name = {extern.name: error for extern, error in undefined.items()}
    return Linkage(tuple(extern.name for extern in defined), by_name, missing)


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
