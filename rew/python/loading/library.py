"""A compiled program, loaded: from a spec's text or from the DSL, through the cache.

A spec goes through two entries. The first is keyed by where it is and holds its `Recipe`; the second is
keyed by the recipe and holds the library. So a pickle that carries only the recipe finds the library
that `rew.load` built, and can build it on a machine that does not have the files.
"""

from __future__ import annotations

import functools
import hashlib
import itertools
import pickle
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from rew.lang.source import LIBRARY, Source
from rew.lang.types import Layout
from rew.native import cache
from rew.native.interface import INTERFACE_FILE, LIBRARY_FILE, Interface
from rew.native.toolchain import find_toolchain
from rew.pickles import pickled_in
from rew.python.dask.references import reference
from rew.python.extension import native
from rew.python.loading.classes import spec_classes
from rew.python.trees.tree import Types

if TYPE_CHECKING:
    from rew.lang.program import Program


BUNDLED = "library"  # The folder of a recipe for bundled modules, whose names the user's may have too.


@pickled_in("rew.python.library")
@dataclass(frozen=True, slots=True)
class Recipe:
    """All that decides what a spec compiles to. `modules` are the names and texts of the files it uses."""

    name: str
    text: str
    modules: tuple[tuple[str, str], ...]
    layout: Layout

    def key(self) -> list[str]:
        return [self.name, self.text, self.layout, *(part for module in self.modules for part in module)]

    def file_name(self, source: Source) -> str:
        """What a fault calls the spec or a module. Where it lay is not part of a recipe."""
        names = (Path(name).name for name, text in self.modules if text == source.text)
        return next(names, f"{self.name}.rew")

    def is_source_of(self, program: Program) -> bool:
        """It is not if a file was saved after the checker had read it."""
        spans = [v.span for v in program.variants.values()] + [f.span for f in program.definitions.values()]
        return {span.source.text for span in spans} <= {self.text, *(text for _, text in self.modules)}

    def check(self) -> Program:
        from rew.frontend import check_file

        with tempfile.TemporaryDirectory(prefix="rew-") as folder:
            main = "the spec.rew"  # No module can have this name.
            (bundled := Path(folder, BUNDLED)).mkdir()
            for name, text in (*reversed(self.modules), (main, self.text)):
                Path(folder, name).write_text(text, encoding="utf-8", errors="replace")
            return check_file(Path(folder, main), layout=self.layout, include=[bundled]).program


def recipe_of(name: str, place: Path, text: str, layout: Layout, sources: Sequence[Path]) -> Recipe:
    """That of the spec at `place`, for which the checker has looked at `sources`."""
    from rew.lang.parse.files import read_source

    used = [file for file in sources if file != place.absolute() and file.is_file()]
    modules = ((f"{BUNDLED}/{f.name}" if f.parent == LIBRARY else f.name, read_source(f).text) for f in used)
    return Recipe(name, text, tuple(modules), layout)


@pickled_in("rew.python.library")
@dataclass(frozen=True, slots=True)
class ProgramRecipe:
    """That of a file of the DSL, which may import anything and so is kept as its pickled `program`."""

    name: str
    program: bytes

    def key(self) -> list[str | bytes]:
        return [self.name, self.program]

    def file_name(self, source: Source) -> str:
        return Path(source.name).name

    def check(self) -> Program:
        program: Program = pickle.loads(self.program)
        return program


class Library(Types):
    """A loaded program, whose files in `folder` have names that begin with `prefix`.

    One from a package has that `package`'s name, and `externs` for those that a module is not given.
    """

    def __init__(
        self, folder: Path, origin: Recipe | ProgramRecipe | Mapping[str, type | Enum], prefix: str = ""
    ) -> None:
        interface: Interface = pickle.loads((folder / f"{prefix}{INTERFACE_FILE}").read_bytes())
        self.recipe = None if isinstance(origin, Mapping) else origin
        self.is_dsl = not isinstance(origin, Recipe)
        self.path = folder / f"{prefix}{LIBRARY_FILE}"
        self.package: str | None = None
        self.externs: dict[str, object] = {}
        named = origin if isinstance(origin, Mapping) else spec_classes(interface, self, self.is_dsl)
        super().__init__(interface, native.open_module(self.path), named)

    def lend_copy(self, borrower: object) -> int:
        """The address of the library or of a copy, whose externs are the borrower's for as long as it
        lives."""
        idle = _idle.setdefault(self.address, [self.address])
        try:
            address = idle.pop()
        except IndexError:
            address = native.open_module(_unused_copy(self.path))
        weakref.finalize(borrower, idle.append, address)
        return address

    @property
    def is_importable(self) -> bool:
        return hasattr(sys.modules.get(self.package or ""), "_rew_linked")

    @functools.cached_property
    def _deflated(self) -> bytes:
        assert self.recipe, "what the DSL defines is pickled through its classes"
        return zlib.compress(pickle.dumps(self.recipe), zlib.Z_BEST_COMPRESSION)

    def __reduce__(self) -> tuple[object, ...]:
        if self.is_importable:
            return _imported, (self.package,)
        return reference(self) or (_inflated, (self._deflated, self.path.parent.name))

    def __dask_tokenize__(self) -> object:
        return self._digest

    @functools.cached_property
    def _digest(self) -> str:
        assert self.recipe
        return hashlib.sha256(ascii([self.package, *self.recipe.key()]).encode()).hexdigest()


_idle: dict[int, list[int]] = {}  # Of each library, by its address, the copies that nothing has borrowed.
_loaded: dict[tuple[Recipe | ProgramRecipe, str], Library] = {}  # by the name of its folder too
_copy_numbers: dict[Path, Iterator[int]] = {}


def _unused_copy(library: Path) -> Path:
    """A process loads a file only once. So each copy is an entry, and processes share their nth copies."""

    def build(folder: Path) -> cache.Built:
        shutil.copy(library, folder)
        return cache.Built()

    number = next(_copy_numbers.setdefault(library, itertools.count()))
    return cache.cached(["python copy", str(library), str(number)], build).folder / library.name


def _entry(
    key: list[str | bytes], name: str, program: Callable[[], Program], file_name: Callable[[Source], str]
) -> cache.Entry:
    def build(folder: Path) -> cache.Built:
        from rew.python.extension import building

        return cache.Built(notes=building.build(program(), name, file_name, folder))

    return cache.cached(["python library", *key, *find_toolchain().identity()], build)


def spec_entry(recipe: Recipe | ProgramRecipe, program: Program | None = None) -> cache.Entry:
    """`program` saves checking the recipe again."""
    return _entry([*recipe.key()], recipe.name, lambda: program or recipe.check(), recipe.file_name)


def spec_library(
    recipe: Recipe | ProgramRecipe, program: Program | None = None
) -> tuple[Library, tuple[str, ...]]:
    """The library of a spec, and the notices of its build."""
    entry = spec_entry(recipe, program)
    key = recipe, entry.folder.name
    return _loaded.get(key) or _loaded.setdefault(key, Library(entry.folder, recipe)), entry.notes


def embedded_library(program: Program, classes: Mapping[str, type | Enum]) -> Library:
    from rew.python.loading.programs import pickled

    entry = _entry([pickled(program)], "embedded", lambda: program, attrgetter("name"))
    return Library(entry.folder, classes)


@pickled_in("rew.python.library")
@functools.cache
def _unpickled(recipe: Recipe | ProgramRecipe, build: str = "") -> Library:
    """A process may have several builds of one recipe, as under different `CFLAGS`."""
    return _loaded.get((recipe, build)) or spec_library(recipe)[0]


@pickled_in("rew.python.library")
@functools.cache
def _inflated(recipe: bytes, build: str) -> Library:
    return _unpickled(pickle.loads(zlib.decompress(recipe)), build)


@pickled_in("rew.python.library")
def _imported(package: str) -> Library:
    library: Library = import_module(package)._rew_linked.library
    return library
