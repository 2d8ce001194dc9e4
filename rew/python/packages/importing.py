"""What a package does when it is imported."""

from __future__ import annotations

import ctypes
import pickle
import sys
import zipfile
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NoReturn

from rew.native import cache
from rew.native.toolchain import BuildError
from rew.python.errors import WrongValue
from rew.python.extension import native
from rew.python.loading.library import Library, spec_entry
from rew.python.loading.module import Module
from rew.python.packages.contents import CONTENTS_FILE, EXTERNS_FILE, Contents

_ADVICE = "build it again with `rewc build --python`"


class UnusablePackage(BuildError, ImportError):
    """A package that can neither be loaded nor compiled again."""


def _fill_package(namespace: dict[str, Any]) -> None:
    """Every package calls this as `rew._fill_package`, with its globals."""
    spec: ModuleSpec = namespace["__spec__"]
    try:
        folder = _folder_of(spec)
        contents: Contents = pickle.loads((folder / CONTENTS_FILE).read_bytes())
    except Exception as error:  # There is no telling how a damaged pickle fails.
        raise UnusablePackage(
            f"the package `{spec.name}` lacks a file, is damaged, or is of a later release of REW; {_ADVICE}",
            str(error),
        ) from None
    library = _library(spec.name, folder, contents)
    library.package = spec.name
    library.externs = {name: _missing(spec.name, name) for name in library.interface.externs}
    library.externs |= _linked(spec.name, folder, contents)
    made = vars(Module(library, {}))
    namespace.update({k: v for k, v in made.items() if k in ("__all__", "__doc__") or k[:2] != "__"})
    # Another thread may already wait for this very object, so it cannot be replaced.
    if getattr(module := sys.modules.get(spec.name), "__dict__", None) is namespace:
        module.__class__ = Module


def _folder_of(spec: ModuleSpec) -> Path:
    """A library cannot be loaded from a zip file, such as Dask's `upload_file` leaves, so it is unpacked."""
    assert spec.origin
    folder = Path(spec.origin).absolute().parent
    if not (archive := getattr(spec.loader, "archive", None)):
        return folder
    inside = zipfile.Path(archive, f"{folder.relative_to(Path(archive).absolute()).as_posix()}/")

    def unpack(target: Path) -> cache.Built:
        for file in filter(zipfile.Path.is_file, inside.iterdir()):
            (target / file.name).write_bytes(file.read_bytes())
        return cache.Built()

    return cache.cached(["python package", (inside / CONTENTS_FILE).read_bytes()], unpack).folder


def _library(name: str, folder: Path, contents: Contents) -> Library:
    """Its own if that can be used, and else one that is compiled here."""
    why, details = "was built by another release of REW", ""
    if contents.release == cache.code_digest():
        try:
            native.extension(folder / f"{contents.prefix}{native.EXTENSION_FILE}")
            return Library(folder, contents.recipe, contents.prefix)
        except (BuildError, OSError, EOFError, pickle.UnpicklingError) as error:
            why, details = "cannot be loaded on this machine", getattr(error, "output", str(error))
    try:
        return Library(spec_entry(contents.recipe).folder, contents.recipe)
    except BuildError as error:
        message = f"the package `{name}` {why}; {_ADVICE}, or let it compile itself here"
        raise UnusablePackage(message, f"{details}\n{error}".strip()) from None


def _linked(name: str, folder: Path, contents: Contents) -> dict[str, object]:
    """These are plain C functions, which serve every release."""
    if not contents.linked:
        return {}
    try:
        code = ctypes.CDLL(str(folder / f"{contents.prefix}{EXTERNS_FILE}"))
        return {extern: code[extern] for extern in contents.linked}
    except (OSError, AttributeError) as error:
        message = f"the externs of the package `{name}` cannot be loaded on this machine; {_ADVICE}"
        raise UnusablePackage(message, str(error)) from None


def _missing(package: str, extern: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object) -> NoReturn:
        advice = f"use `rew.load({package}, externs=...)`, or build the package with --link"
        raise WrongValue(f"there is no code for the extern `{extern}`; {advice}")

    return refuse
