"""`rewc build --python`. As in any build, the files are finished in a hidden folder first."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rew.cli.console import progress, say_note
from rew.cli.depfile import depfile
from rew.cli.options import Build
from rew.cli.outputs import drafts_in, publish, writing
from rew.cli.run.externs import defined_externs, extern_table
from rew.lang.check.checker import Checked
from rew.lang.errors import Error
from rew.lang.parse.files import read_source
from rew.lang.program import Program
from rew.native.toolchain import find_toolchain
from rew.python.loading.classes import python_names
from rew.python.loading.library import ProgramRecipe, Recipe, recipe_of
from rew.python.loading.programs import pickled
from rew.python.packages import contents as files
from rew.python.packages.writing import write_package


def build_package(command: Build, found: Checked, read: Sequence[Path]) -> None:
    """`read` are the files for the depfile."""
    spec = command.spec.path
    (name,) = python_names([spec.stem], taken=["rew"])
    package = command.folder / name
    with writing(package):
        _require_ours(package, command.depfile)
        command.folder.mkdir(parents=True, exist_ok=True)
        with drafts_in(command.folder) as drafts:
            with progress(f"compiling the package {name}"):
                linked = _link_externs(found.program, command.linked, drafts)
                written, notices = write_package(found.program, _recipe(command, found), linked, drafts)
            finals = {draft: package / draft.name for draft in written}
            if command.depfile:
                fixed = [final for final in finals.values() if not files.COMPILED_NAME.fullmatch(final.name)]
                (drafts / "depfile").write_bytes(depfile(fixed[::-1], spec, read))
                finals[drafts / "depfile"] = command.depfile
            earlier = _compiled_in(package)
            package.mkdir(exist_ok=True)
            publish(finals, [*found.sources, *command.linked])
    for file in earlier.difference(finals.values()):
        with suppress(OSError):
            file.unlink()
    for note in (*notices, *_notes(name, command, [e for e in found.program.externs if e not in linked])):
        say_note(note)


def _recipe(command: Build, found: Checked) -> Recipe | ProgramRecipe:
    spec = command.spec.path
    if spec.suffix == ".py":
        return ProgramRecipe(spec.stem, pickled(found.program))
    recipe = recipe_of(spec.stem, spec, read_source(spec).text, command.spec.layout, found.sources)
    if not recipe.is_source_of(found.program):
        raise Error(f"{spec} or one of its modules changed during the build")
    return recipe


def _link_externs(program: Program, linked: Sequence[Path], folder: Path) -> list[str]:
    """Make a library of those that the linked files or the C library define, and give their names."""
    toolchain = find_toolchain()
    if defined := defined_externs(program, toolchain, linked, folder):
        # The table makes the linker take each from its archive. The flag lets the user's code call its own
        # functions, even where Python has loaded others of the same names.
        (table := folder / "externs.c").write_bytes(extern_table(program, defined).encode())
        flags = ["-Wl,-Bsymbolic"] * (sys.platform != "darwin")
        toolchain.build("library", [table, *linked], folder / files.EXTERNS_FILE, native=False, flags=flags)
    return [extern.name for extern in defined]


def _compiled_in(package: Path) -> set[Path]:
    return {file for file in package.glob("*") if files.COMPILED_NAME.fullmatch(file.name)}


def _require_ours(package: Path, listing: Path | None) -> None:
    """A package that rewc wrote may also hold files of the user's, which stay. Without its `__init__.py`, as
    after `make clean`, it may hold only what a build writes."""
    if not os.path.lexists(package) or _is_generated(package / files.INIT_FILE):
        return
    if not package.is_dir():
        raise Error(f"cannot write the package {package}: it is not a folder")
    ours = {package / "__pycache__", package / files.TYPED_FILE, *package.glob(".rewc-*")}
    if compiled := _compiled_in(package):
        ours |= {*compiled, package / files.CONTENTS_FILE}
    for file in set(package.iterdir()) - ours:
        if not _is_generated(file) and not (listing and file.resolve() == listing.resolve()):
            raise Error(f"{package} is a folder that rewc did not write; move it, or choose a place with -o")


def _is_generated(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as text:
        return text.readline(len(files.BANNER)) == files.BANNER


def _notes(name: str, command: Build, unlinked: Sequence[str]) -> list[str]:
    notes = []
    if name != command.spec.path.stem:
        notes.append(f"the package is called `{name}`, so that Python can import it")
    if name in sys.stdlib_module_names:
        notes.append(f"Python has a module `{name}` of its own; put the package inside another")
    if (hidden := command.folder / f"{name}.py").is_file():
        notes.append(f"`import {name}` now finds the package and not {hidden}")
    if unlinked:
        listed = ", ".join(f"`{extern}`" for extern in unlinked)
        notes.append(
            f"nothing defines {listed}; give the code with --link, or `rew.load({name}, externs=...)`"
        )
    return notes
