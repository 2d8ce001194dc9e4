"""`rewc build`. Every file is finished in a hidden folder first, so a failure leaves earlier output whole."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rew.cli.console import WrongCall, progress, say_note
from rew.cli.options import Build
from rew.cli.specs import checked_aloud, require_files
from rew.compiler import compile_program
from rew.emit.module import Module
from rew.lang.errors import Error, SpecError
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
    try:
        command.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rewc-", dir=command.folder) as drafts:
            _write(module, name, command, Path(drafts))
            _move(Path(drafts), command.folder, [*found.sources, *command.linked])
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise Error(f"cannot write to {command.folder}: {reason}") from None


def _write(module: Module, name: str, command: Build, folder: Path) -> None:
    (folder / f"{name}.h").write_bytes(module.header.encode())
    if command.header_only:
        return
    source = folder / f"{name}.c"
    source.write_bytes(module.source.encode())
    if command.shared:
        library = f"lib{name}.{'dylib' if sys.platform == 'darwin' else 'so'}"
        with progress(f"compiling {library}"):
            notices = find_toolchain().build(
                "library", [source, *command.linked], folder / library, native=False
            )
        for notice in notices:
            say_note(notice)


def _move(drafts: Path, folder: Path, inputs: Sequence[Path]) -> None:
    moves = [(draft, folder / draft.name) for draft in sorted(drafts.iterdir())]
    for _, final in moves:
        if final.is_dir():
            raise Error(f"cannot write {final}: it is a folder")
        if final.exists() and any(os.path.exists(file) and final.samefile(file) for file in inputs):
            raise Error(
                f"{final} is an input of this build and would be overwritten; choose a folder with -o"
            )
    for draft, final in moves:
        draft.replace(final)
