"""`rewc build`. Every file is finished in a hidden folder first, so a failure leaves earlier output whole."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rew.cli.console import WrongCall, progress, say_note
from rew.cli.depfile import depfile
from rew.cli.options import Build
from rew.cli.outputs import drafts_in, publish, writing
from rew.cli.specs import checked_aloud, require_files
from rew.compiler import compile_program
from rew.emit.module import Module
from rew.lang.errors import SpecError
from rew.native.toolchain import find_toolchain


def build(command: Build) -> None:
    if command.prefix is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", command.prefix):
        hint = "use letters, digits and `_`, beginning with a letter"
        raise WrongCall(f"the prefix `{command.prefix}` cannot begin a C name", hint)
    require_files(command.linked)
    found, name = checked_aloud(command.spec), command.spec.path.stem
    with progress(f"turning {command.spec.path.name} into C"):
        module = compile_program(
            found.program, name=name, prefix=command.prefix, header_only=command.header_only
        )
    if module.collisions:
        raise SpecError(module.collisions)
    if command.linked and not command.shared:
        say_note("only --shared links anything; compile the files given to --link with your own program")
    with writing(command.folder):
        command.folder.mkdir(parents=True, exist_ok=True)
        with drafts_in(command.folder) as drafts:
            finals = {draft: command.folder / draft.name for draft in _write(module, name, command, drafts)}
            if command.depfile:
                text = depfile(list(finals.values()), command.spec.path, _files_read(found.sources, command))
                (drafts / "depfile").write_bytes(text)
                finals[drafts / "depfile"] = command.depfile
            publish(finals, [*found.sources, *command.linked])


def _files_read(sources: Sequence[Path], command: Build) -> list[Path]:
    linked = command.linked if command.shared else ()
    included = (header for file in linked for header in find_toolchain().included(file))
    return [*filter(Path.is_file, sources), *included]


def _write(module: Module, name: str, command: Build, folder: Path) -> list[Path]:
    header, source = folder / f"{name}.h", folder / f"{name}.c"
    header.write_bytes(module.header.encode())
    if command.header_only:
        return [header]
    source.write_bytes(module.source.encode())
    if not command.shared:
        return [source, header]
    library = folder / f"lib{name}.{'dylib' if sys.platform == 'darwin' else 'so'}"
    with progress(f"compiling {library.name}"):
        notices = find_toolchain().build("library", [source, *command.linked], library, native=False)
    for notice in notices:
        say_note(notice)
    return [source, header, library]
