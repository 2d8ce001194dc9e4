"""`rew.load` and `rew.compile`: a spec as a Python module."""

from __future__ import annotations

import functools
import inspect
import os
import pickle
import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from rew.lang.diagnostics import alternatives
from rew.lang.errors import GENERIC_HINT
from rew.lang.types import LAYOUT_NAMES, Constructor, Layout, Variant
from rew.native import cache
from rew.native.interface import Machine, Signature
from rew.pickles import pickled_in
from rew.python.calls.call import Callee, Linked
from rew.python.calls.function import Function
from rew.python.calls.leaves import is_value
from rew.python.calls.nodes import Node
from rew.python.dask.references import reference
from rew.python.errors import SpecWarning, WrongValue, wrong_type
from rew.python.files import checked_path
from rew.python.loading.classes import annotation, python_names
from rew.python.loading.library import Library, recipe_of, spec_library
from rew.python.loading.members import Family, Member, Scope, scope_of
from rew.python.trees.tree import Tree

if TYPE_CHECKING:
    from rew.lang.check.checker import Checked

_Path: TypeAlias = str | os.PathLike[str]

_Package = TypeVar("_Package", bound=ModuleType)

_RECIPE_FILE = "recipe.pickle"


@overload
def load(path: _Package, *, externs: Mapping[str, object] | None = None) -> _Package: ...


@overload
def load(
    path: _Path,
    *,
    layout: Layout = "bfs",
    externs: Mapping[str, object] | None = None,
    include: Iterable[_Path] = (),
) -> Module: ...


@pickled_in("rew.python.module")
def load(
    path: _Path | ModuleType,
    *,
    layout: Layout = "bfs",
    externs: Mapping[str, object] | None = None,
    include: Iterable[_Path] = (),
) -> ModuleType:
    """Compile a `.rew` file, or find it in the cache.

    `layout` is for the types that do not name their own. `externs` has a Python callable or a C function for
    each `extern`. `include` lists more folders for `use`. A faulty spec raises `rew.SpecError`.

    Given an imported package of `rewc build --python`, it makes a module of that with these `externs`.
    """
    if isinstance(path, ModuleType) and (linked := vars(path).get("_rew_linked")) and linked.library.package:
        if layout != "bfs" or include:
            raise WrongValue("a package is compiled already; give `rewc build` the layout and the folders")
        return Module(linked.library, _checked_externs(externs))
    from rew.lang.parse.files import read_source

    file, folders = checked_path(path), _folders(include)
    if file.suffix == ".py":
        raise WrongValue(f"{file} is Python: import it, and its functions compile when they are called")

    def check() -> Checked:
        from rew.frontend import check_file

        return check_file(file, layout=layout, include=folders)

    return _module(file.stem, file, read_source(file).text, layout, folders, check, externs)


@pickled_in("rew.python.module")
def compile(
    text: str,
    *,
    layout: Layout = "bfs",
    externs: Mapping[str, object] | None = None,
    include: Iterable[_Path] = (),
) -> Module:
    """As `load`, for the text of a spec. Its own folder, for `use`, is the working one."""
    if not isinstance(text, str):
        raise wrong_type("the text of a spec", "a str", text, "rew.load reads a file")
    if re.fullmatch(r"[^\s(]+\.rew", text) and not text.startswith("//"):
        raise WrongValue(f"{text!r} is the name of a file, not the text of a spec; rew.load reads a file")
    folders = _folders(include)

    def check() -> Checked:
        from rew.frontend import check_text

        return check_text(text, layout=layout, include=folders)

    return _module("spec", Path(), text, layout, folders, check, externs)


def _folders(include: Iterable[_Path]) -> list[Path]:
    is_list = isinstance(include, Iterable) and not isinstance(include, str | bytes)
    return [checked_path(folder, "a folder in `include`") for folder in (include if is_list else [include])]


def _checked_externs(externs: Mapping[str, object] | None) -> Mapping[str, object]:
    if not isinstance(externs, Mapping | None):
        raise wrong_type("externs", "a mapping from names to functions", externs)
    return externs or {}


def _module(
    name: str,
    place: Path,
    text: str,
    layout: Layout,
    folders: list[Path],
    check: Callable[[], Checked],
    externs: Mapping[str, object] | None,
) -> Module:
    if layout not in LAYOUT_NAMES:
        raise WrongValue(f"layout must be {alternatives(map(repr, LAYOUT_NAMES))}, not {layout!r}")
    externs = _checked_externs(externs)

    def build(folder: Path) -> cache.Built:
        checked = check()
        recipe = recipe_of(name, place, text, layout, checked.sources)
        spec_library(recipe, checked.program if recipe.is_source_of(checked.program) else None)
        (folder / _RECIPE_FILE).write_bytes(pickle.dumps(recipe))
        return cache.Built(checked.sources, [warning.render() for warning in checked.warnings])

    places = (str(path.absolute()) for path in (place, *folders))
    entry = cache.cached(["python spec", name, text, layout, *places], build)
    library, notices = spec_library(pickle.loads((entry.folder / _RECIPE_FILE).read_bytes()))
    for note in dict.fromkeys((*entry.notes, *notices)):
        warnings.warn(note, SpecWarning, stacklevel=3)
    return Module(library, externs)


class _Namespace(ModuleType):
    def _rew_fill(self, scope: Scope, make: Callable[[Member], object]) -> None:
        modules = {
            m.name: _NamedModule(self, m, make) for m in scope.members.values() if isinstance(m, Scope)
        }
        self.__all__ = [name for name in scope.members if not name.startswith("_")]
        self._rew_generic = scope.generic
        for name, member in (*scope.members.items(), *scope.written.items()):
            if not name.startswith("__"):
                vars(self).setdefault(
                    name, modules[member.name] if isinstance(member, Scope) else make(member)
                )

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_rew_generic", ()):
            raise AttributeError(f"`{name}` is generic, so only the spec can call it; {GENERIC_HINT}")
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [name for name in vars(self) if name.isidentifier()]

    def _rew_reference(self, member: object) -> tuple[object, ...]:
        """How a member is pickled."""
        return getattr, (self, next(name for name, each in vars(self).items() if each is member))


class _NamedModule(_Namespace):
    def __init__(self, owner: _Namespace, scope: Scope, make: Callable[[Member], object]) -> None:
        name = scope.name
        super().__init__(f"{owner.__name__}.{name}", f"The types and functions of the module `{name}`.")
        self._rew_owner = owner
        self._rew_fill(scope, make)

    def __reduce__(self) -> tuple[object, ...]:
        return self._rew_owner._rew_reference(self)


@pickled_in("rew.python.module")
class Module(_Namespace):
    """A compiled spec. Its attributes are its types, constructors, functions, nodes and named modules."""

    def __init__(self, library: Library, externs: Mapping[str, object]) -> None:
        interface = library.interface
        super().__init__(interface.name, f"The types and functions of the REW spec `{interface.name}`.")
        self._rew_linked = Linked(library, externs)
        made: dict[int, object] = {}  # A member may have several names.

        def make(member: Member) -> object:
            if id(member) not in made:
                made[id(member)] = self._rew_member(member)
            return made[id(member)]

        self._rew_fill(scope_of(interface, is_dsl=library.is_dsl), make)

    def _rew_member(self, member: Member) -> object:
        library = self._rew_linked.library
        match member:
            case Variant():
                return library.types.get(member) or library.base(member)
            case Family(variant):
                return library.base(variant)
            case Constructor():
                return library.classes[member]
            case Signature():
                return _SpecFunction(self, member)
            case Machine():
                return Node(self._rew_linked, member, self._rew_reference)

    def __repr__(self) -> str:
        return f"<rew.Module {self.__name__}>"

    def __reduce__(self) -> tuple[object, ...]:
        library, externs = self._rew_linked.library, self._rew_linked.externs
        if externs:
            return reference(self) or (Module, (library, externs))
        return (import_module, (library.package,)) if library.is_importable else (_shared, (library,))

    def __dask_tokenize__(self) -> object:
        externs = import_module("dask.base").normalize_token(self._rew_linked.externs)
        return self._rew_linked.library.__dask_tokenize__(), externs

    def _rew_parts(self) -> dict[Hashable, object]:
        return {self._rew_linked.library: self._rew_linked.library, self: self}


@pickled_in("rew.python.module")
@functools.cache
def _shared(library: Library) -> Module:
    """A worker gets the function anew with each task."""
    return Module(library, {})


class _SpecFunction(Function):
    def __init__(self, module: Module, signature: Signature) -> None:
        linked = module._rew_linked
        self._native = callee = Callee(linked, signature)
        self._home = module
        self.__name__ = self.__qualname__ = signature.name
        self.__module__ = module.__name__
        self.__signature__ = _python_signature(callee)
        self.__doc__ = _documentation(callee)
        self.__wrapped__ = self._general
        self._forward_to(callee.direct(self.__signature__.parameters, self._general))

    def _callee(self) -> Callee:
        return self._native

    def _general(self, /, *args: object, **kwargs: object) -> object:
        return self._native.call(self._arguments(args, kwargs))

    def __reduce__(self) -> tuple[object, ...]:
        return self._home._rew_reference(self)

    def __dask_tokenize__(self) -> object:
        return self._home.__dask_tokenize__(), self.__name__

    def _rew_parts(self) -> dict[Hashable, object]:
        return self._home._rew_parts()


def _python_signature(callee: Callee) -> inspect.Signature:
    def of_variant(variant: Variant) -> object:
        return Tree if variant.is_tree and not is_value(variant) else callee.library.base(variant)

    signature = callee.signature
    names = python_names(parameter.name for parameter in signature.parameters)
    parameters = [
        inspect.Parameter(
            name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation(p.type, of_variant)
        )
        for name, p in zip(names, signature.parameters, strict=True)
    ]
    returned = annotation(callee.returned, of_variant) if callee.returned else None
    return inspect.Signature(parameters, return_annotation=returned)


def _documentation(callee: Callee) -> str:
    """The comment above the definition, and then its types as the spec has them."""
    signature = callee.signature
    parameters = ", ".join(f"{p.name} : {p.type}" for p in signature.parameters)
    effects = [f"rewrites `{p.name}` in place" for p in signature.parameters if p.rewritten]
    effects = [] if callee.returned == signature.result else effects
    effects += [f"returns {callee.returned}"] if callee.returned else []
    return f"{signature.doc}\n\n{signature.name} ({parameters}) {' and '.join(effects)}.".strip()
