"""A checked program to the files of a package."""

from __future__ import annotations

import hashlib
import pickle
import shutil
from collections.abc import Sequence
from pathlib import Path

from rew.lang.limits import with_deep_stack
from rew.lang.program import Program
from rew.native import cache
from rew.native.interface import INTERFACE_FILE
from rew.python.extension import building, native
from rew.python.loading.library import ProgramRecipe, Recipe
from rew.python.packages import contents as files
from rew.python.packages.contents import Contents
from rew.python.packages.stubs import stubs


def write_package(
    program: Program, recipe: Recipe | ProgramRecipe, linked: Sequence[str], folder: Path
) -> tuple[list[Path], tuple[str, ...]]:
    """Fill `folder`, which has the library of the `linked` externs already.

    Gives the files in an order in which they may replace those of an earlier build, and the notices.
    """
    notices = building.build(program, recipe.name, recipe.file_name, folder, tuned=False)
    shutil.copy(native.compiled_extension(tuned=False), folder)
    interface = pickle.loads((folder / INTERFACE_FILE).read_bytes())
    compiled = [folder / name for name in files.COMPILED if (folder / name).exists()]
    prefix = f"{hashlib.sha256(repr([*map(cache.file_digest, compiled)]).encode()).hexdigest()[:16]}-"
    others = {
        files.CONTENTS_FILE: pickle.dumps(Contents(recipe, cache.code_digest(), prefix, tuple(linked))),
        files.TYPED_FILE: b"",
        files.STUBS_FILE: with_deep_stack(stubs, interface, isinstance(recipe, ProgramRecipe)).encode(),
        files.INIT_FILE: files.INIT.encode(),
    }
    for name, data in others.items():
        (folder / name).write_bytes(data)
    renamed = [file.rename(folder / f"{prefix}{file.name}") for file in compiled]
    return [*renamed, *(folder / name for name in others)], notices
