"""A `.py` file as a spec: run it as a module, then check the types and functions that it defines."""

from __future__ import annotations

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import get_origin

from rew.dsl.definition import Definition, definition_of
from rew.dsl.translate.files import PythonFile
from rew.dsl.translate.gather import gather
from rew.dsl.translate.types.classes import has_fields, is_adt
from rew.lang.check.checker import Checked
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.parse.files import read_source
from rew.lang.types import Layout


def check_python_file(
    path: str | os.PathLike[str], *, layout: Layout = "bfs", for_proofs: bool = False
) -> Checked:
    """An exception in the file is a `SpecError` too. What it prints goes to standard error, and a change
    of the working folder is undone."""
    name = os.fspath(path)
    file = PythonFile(name, [line + "\n" for line in read_source(name).text.split("\n")[:-1]])
    with _imported(name, file) as module:
        roots = _roots(module)
        if not roots:
            hint = "define subclasses of `rew.Adt`, and functions with `@rew.rewrite` or `@rew.function`"
            raise SpecError([Diagnostic("this file defines nothing to compile", file.line_span(0), hint)])
        checked = gather(roots, layout, _aliases(module), for_proofs).checked
        return replace(checked, sources=tuple(dict.fromkeys([Path(name).absolute(), *_user_modules()])))


def _package_of(path: Path) -> list[Path]:
    """The folders of the packages that hold a file, outermost first. None, if they cannot be imported."""
    folders = takewhile(lambda f: f.name.isidentifier() and (f / "__init__.py").is_file(), path.parents)
    found = list(folders)[::-1]
    return found if found and path.stem.isidentifier() and found[0].name not in sys.modules else []


@contextmanager
def _imported(name: str, file: PythonFile) -> Iterator[ModuleType]:
    """A module that is not `__main__`. It can import from its package, and its neighbours as a script can."""
    path = Path(os.path.abspath(name))
    package = _package_of(path)
    search = [str(folder.parent) for folder in (*package[:1], path)]
    top = package[0].name if package else f"{path.stem} (a spec)" if path.stem in sys.modules else path.stem
    sys.path[:0] = search
    try:
        with _reporting(name, file), redirect_stdout(sys.stderr), chdir(os.curdir):
            if package:
                dotted = ".".join([*(folder.name for folder in package), path.stem])
                module = import_module(dotted.removesuffix(".__init__"))
            else:
                module = sys.modules[top] = ModuleType(top)
                module.__file__ = name
                exec(compile(path.read_bytes(), name, "exec", dont_inherit=True), vars(module))
        yield module
    finally:
        sys.path[:] = [folder for folder in sys.path if not any(folder is ours for ours in search)]
        for loaded in [loaded for loaded in sys.modules if f"{loaded}.".startswith(f"{top}.")]:
            del sys.modules[loaded]


@contextmanager
def _reporting(name: str, file: PythonFile) -> Iterator[None]:
    spellings = (name, os.path.abspath(name))
    try:
        yield
    except SpecError:
        raise
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename in spellings]
        line, said = lines[-1] if lines else 0, str(error)
        if isinstance(error, SyntaxError) and error.filename in spellings:
            line, said = error.lineno, error.msg
        raise SpecError([Diagnostic(f"{type(error).__name__}: {said}", file.line_span(line or 0))]) from error


def _roots(module: ModuleType) -> list[Definition | type]:
    """The public functions at the module's top level, imported ones too, and the types that it defines."""
    roots: list[Definition | type] = []
    for name, value in list(vars(module).items()):
        if is_adt(value):
            if value.__module__ == module.__name__ and value._rew_type._rew_constructors:
                roots.append(value)
        elif (
            not name.startswith("_") and (definition := definition_of(value)) and definition.kind != "extern"
        ):
            roots.append(definition)
    return roots


def _aliases(module: ModuleType) -> dict[str, object]:
    """The public names for instances of generic classes, as in `Numbers = Stack[int]`."""
    meant = {
        name: value.__value__ if type(value).__name__ == "TypeAliasType" else value
        for name, value in vars(module).items()
        if name[0] != "_"
    }
    return {
        name: value
        for name, value in meant.items()
        if has_fields(get_origin(value)) and not value.__parameters__
    }


def _user_modules() -> Iterator[Path]:
    """The files of the imported modules that are not installed, any of which may have shaped the program."""
    installed = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None)
        ours = name.partition(".")[0] in ("rew", "__main__")
        if isinstance(file, str) and not ours and not any(map(Path(file).is_relative_to, installed)):
            yield Path(file).absolute()
