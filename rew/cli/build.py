"""`rewc build`. Every file is finished in a hidden folder first, so a failure leaves earlier output whole."""

from __future__ import annotations

import filecmp
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rew.cli.console import WrongCall, progress, say_note
from rew.cli.depfile import depfile
from rew.cli.options import Build
from rew.cli.outputs import drafts_in, publish, writing
from rew.cli.specs import checked_aloud, require_files
from rew.compiler import compile_program
from rew.emit.c.amalgamation import RUNTIME, external_runtime
from rew.emit.c.lines import numbered
from rew.emit.module import Module
from rew.lang.errors import SpecError
from rew.native.toolchain import find_toolchain


def build(command: Build) -> None:
    if command.prefix is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", command.prefix):
        hint = "use letters, digits and `_`, beginning with a letter"
        raise WrongCall(f"the prefix `{command.prefix}` cannot begin a C name", hint)
    if command.python and (command.prefix or command.external_runtime or command.line_directives):
        raise WrongCall(
            "--python writes no C, so it takes no --prefix, --external-runtime or --line-directives"
        )
    require_files(command.linked)
    found, name = checked_aloud(command.spec), command.spec.path.stem
    if command.python:
        from rew.cli.package import build_package

        return build_package(command, found, _files_read(found.sources, command) if command.depfile else ())
    if command.external_runtime and name == RUNTIME:
        raise WrongCall(f"--external-runtime writes {RUNTIME}.h itself", "give the spec another name")
    with progress(f"turning {command.spec.path.name} into C"):
        module = compile_program(
            found.program,
            name=name,
            prefix=command.prefix,
            header_only=command.header_only,
            line_directives=command.line_directives,
        )
    if module.collisions:
        raise SpecError(module.collisions)
    if command.linked and not command.shared:
        say_note("only --shared and --python link; compile the files given to --link with your own program")
    with writing(command.folder):
        command.folder.mkdir(parents=True, exist_ok=True)
        with drafts_in(command.folder) as drafts:
            runtime = _write_runtime(drafts) if command.external_runtime else []
            own = _write(replace(module, external_runtime=command.external_runtime), command, drafts)
            finals = {draft: command.folder / draft.name for draft in own}
            if command.depfile:
                text = depfile(list(finals.values()), command.spec.path, _files_read(found.sources, command))
                (drafts / "depfile").write_bytes(text)
                finals[drafts / "depfile"] = command.depfile
            for draft in runtime:  # Many modules share it, and none is to make the others compile again.
                final = command.folder / draft.name
                if not (final.is_file() and filecmp.cmp(draft, final, shallow=False)):
                    finals[draft] = final
            publish(finals, [*found.sources, *command.linked])


def _files_read(sources: Sequence[Path], command: Build) -> list[Path]:
    linked = command.linked if command.shared or command.python else ()
    included = (header for file in linked for header in find_toolchain().included(file))
    return [*filter(Path.is_file, sources), *included]


def _write_runtime(folder: Path) -> list[Path]:
    files = [folder / f"{RUNTIME}.h", folder / f"{RUNTIME}.c"]
    for file, text in zip(files, external_runtime(), strict=True):
        file.write_bytes(text.encode())
    return files


def _write(module: Module, command: Build, folder: Path) -> list[Path]:
    def written(suffix: str, text: str) -> Path:
        file = folder / f"{module.name}{suffix}"
        text = numbered(text, str(command.folder / file.name)) if command.line_directives else text
        file.write_bytes(text.encode())
        return file

    header = written(".h", module.header)
    if command.header_only:
        return [header]
    source = written(".c", module.source)
    if not command.shared:
        return [source, header]
    library = folder / f"lib{module.name}.{'dylib' if sys.platform == 'darwin' else 'so'}"
    sources = [source, *[folder / f"{RUNTIME}.c"] * command.external_runtime, *command.linked]
    with progress(f"compiling {library.name}"):
        notices = find_toolchain().build("library", sources, library, native=False)
    for notice in notices:
        say_note(notice)
    return [source, header, library]
