"""`rew.load` and `rew.compile`: a spec as a Python module."""

from __future__ import annotations

import inspect
import os
import pickle
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from rew.lang.diagnostics import alternatives
from rew.lang.errors import GENERIC_HINT
from rew.lang.source import LIBRARY
from rew.lang.types import LAYOUT_NAMES, Layout, Type, Variant
from rew.native import cache
from rew.native.interface import Signature
from rew.pickles import pickled_in
from rew.python.calls.call import Callee, Linked
from rew.python.calls.function import Function
from rew.python.calls.leaves import is_value
from rew.python.calls.nodes import Node
from rew.python.errors import SpecWarning, WrongValue, wrong_type
from rew.python.files import checked_path
from rew.python.loading.classes import annotation, python_names
from rew.python.loading.library import BUNDLED, Library, Recipe, spec_library
from rew.python.trees.tree import Tree

if TYPE_CHECKING:
    from rew.lang.check.checker import Checked

_Path: TypeAlias = str | os.PathLike[str]

_RECIPE_FILE = "recipe.pickle"


@pickled_in("rew.python.module")
def load(
    path: _Path,
    *,
    layout: Layout = "bfs",
    externs: Mapping[str, object] | None = None,
    include: Iterable[_Path] = (),
) -> Module:
    """Compile a `.rew` file, or find it in the cache.

    `layout` is for the types that do not name their own. `externs` has a Python callable or a C function for
    each `extern`. `include` lists more folders for `use`. A faulty spec raises `rew.SpecError`.
    """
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
    if not isinstance(externs, Mapping | None):
        raise wrong_type("externs", "a mapping from names to functions", externs)

    def build(folder: Path) -> cache.Built:
        from rew.lang.parse.files import read_source

        checked = check()
        used = [file for file in checked.sources if file != place.absolute() and file.is_file()]
        names = [f"{BUNDLED}/{file.name}" if file.parent == LIBRARY else file.name for file in used]
        recipe = Recipe(
            name, text, tuple(zip(names, (read_source(file).text for file in used), strict=True)), layout
        )
        # A file that was saved meanwhile must not be cached under its other text.
        texts = {text, *(module for _, module in recipe.modules)}
        program = checked.program
        spans = [v.span for v in program.variants.values()] + [f.span for f in program.definitions.values()]
        spec_library(recipe, program if {span.source.text for span in spans} <= texts else None)
        (folder / _RECIPE_FILE).write_bytes(pickle.dumps(recipe))
        return cache.Built(checked.sources, [warning.render() for warning in checked.warnings])

    places = (str(path.absolute()) for path in (place, *folders))
    entry = cache.cached(["python spec", name, text, layout, *places], build)
    library, notices = spec_library(pickle.loads((entry.folder / _RECIPE_FILE).read_bytes()))
    for note in dict.fromkeys((*entry.notes, *notices)):
        warnings.warn(note, SpecWarning, stacklevel=3)
    return Module(library, externs or {})


class _Namespace(ModuleType):
    """Members by their names in the spec, where those of a named module have a prefix. Without a member, a
    name is that of a generic definition."""

    def _fill(self, members: Sequence[tuple[str, object]]) -> None:
        own, modules = list[tuple[str, object]](), dict[str, list[tuple[str, object]]]()
        for name, member in members:
            if "." in name.partition("<")[0]:
                module, _, rest = name.partition(".")
                modules.setdefault(module, []).append((rest, member))
            elif member is not None and "<" not in name:
                own.append((name, member))
        own += ((name, _NamedModule(self, name, inside)) for name, inside in modules.items())
        spellings = python_names(name for name, _ in own)
        self.__all__ = [spelling for spelling in spellings if not spelling.startswith("_")]
        self._rew_generic = [name for name, member in members if member is None]
        for spelling, (_, member) in zip(spellings, own, strict=True):
            setattr(self, spelling, member)
        for name, member in (*own, *members):  # For `getattr` with a name as the spec spells it.
            if member is not None and not name.startswith("__"):
                vars(self).setdefault(name, member)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_rew_generic", ()):
            raise AttributeError(f"`{name}` is generic, so only the spec can call it; {GENERIC_HINT}")
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)

    def _reference(self, member: object) -> tuple[object, ...]:
        """How a member is pickled."""
        return getattr, (self, next(name for name, each in vars(self).items() if each is member))


class _NamedModule(_Namespace):
    def __init__(self, owner: _Namespace, name: str, members: Sequence[tuple[str, object]]) -> None:
        super().__init__(f"{owner.__name__}.{name}", f"The types and functions of the module `{name}`.")
        self._rew_owner = owner
        self._fill(members)

    def __reduce__(self) -> tuple[object, ...]:
        return self._rew_owner._reference(self)


@pickled_in("rew.python.module")
class Module(_Namespace):
    """A compiled spec. Its attributes are its types, constructors, functions, nodes and named modules."""

    def __init__(self, library: Library, externs: Mapping[str, object]) -> None:
        interface = library.interface
        super().__init__(interface.name, f"The types and functions of the REW spec `{interface.name}`.")
        self._rew_linked = Linked(library, externs)
        types: dict[str, Type] = {**interface.variants, **interface.aliases}
        boxes = [machine.box for machine in interface.machines.values()]
        variants = {name: t for name, t in types.items() if isinstance(t, Variant) and t not in boxes}
        members: list[tuple[str, object]] = [
            *((name, library.types.get(v) or library.base(v)) for name, v in variants.items()),
            *{v.family: library.base(v) for v in variants.values() if v.arguments}.items(),
            *{
                constructor.qualified: cls
                for constructor, cls in library.classes.items()
                if constructor.variant not in boxes
            }.items(),
            *((name, _SpecFunction(self, signature)) for name, signature in interface.signatures.items()),
            *(
                (name, Node(self._rew_linked, each, self._reference))
                for name, each in interface.machines.items()
            ),
            *((name, None) for name in interface.generic),
        ]
        synonyms: dict[str, list[str]] = {}
        for name, key in interface.synonyms:
            synonyms.setdefault(key, []).append(name)
        self._fill(members + [(name, member) for key, member in members for name in synonyms.get(key, ())])

    def __repr__(self) -> str:
        return f"<rew.Module {self.__name__}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Module, (self._rew_linked.library, self._rew_linked.externs)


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
        return self._home._reference(self)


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
