"""The functions and types of the embedded DSL, compiled when they are first used.

Each function is a program of its own, with all that it calls. Trees pass between them because a type is
kept in the same way in every program. Nothing native is imported until then.
"""

from __future__ import annotations

import functools
import inspect
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from rew.lang.types import Variant
from rew.python.adt import Adt
from rew.python.errors import WrongValue
from rew.python.function import Function
from rew.python.translation import Translation

if TYPE_CHECKING:
    from rew.python.calls import Callee
    from rew.python.library import Library
    from rew.python.tree import Tree

P = ParamSpec("P")
R = TypeVar("R")

# True while a `py_func` runs, so that the functions it calls are plain Python too.
_as_python = ContextVar("as_python", default=False)

_compiled_types: dict[tuple[type[Adt], ...], tuple[Library, Variant]] = {}


class Embedded(Function, Generic[P, R]):
    """A function of the DSL. It works in place on a `rew.Tree`; given values instead, it returns values."""

    py_func: Callable[P, R]

    def __init__(self, plain: Callable[P, R], translate: Callable[[], Translation]) -> None:
        @functools.wraps(plain)
        def py_func(*args: P.args, **kwargs: P.kwargs) -> R:
            token = _as_python.set(True)
            try:
                return plain(*args, **kwargs)
            finally:
                _as_python.reset(token)

        functools.update_wrapper(self, plain, updated=())
        self.__signature__ = inspect.signature(plain)
        self.py_func = py_func
        self.translate = translate
        self._plain = plain
        self._native: Callee | None = None
        self._forward_to(self._general)

    if TYPE_CHECKING:

        @overload
        def __call__(self, tree: Tree, /, *args: Any, **kwargs: Any) -> Any: ...
        @overload
        def __call__(self, first: Any, tree: Tree, /, *args: Any, **kwargs: Any) -> Any: ...
        @overload
        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def _callee(self) -> Callee:
        if self._native is None:
            from rew.python.calls import Callee, Linked
            from rew.python.library import embedded_library

            translation = self.translate()
            library = embedded_library(translation.program, translation.classes)
            callee = Callee(
                Linked(library, translation.externs), library.interface.signatures[translation.entry]
            )
            if self._native is not None:  # Another thread was faster.
                return self._native
            self._native = callee
            # The core takes only calls with a rew.Tree, and a `py_func` makes none of those.
            if any(isinstance(leaf.type, Variant) for leaf in callee.leaves):
                self._forward_to(callee.direct(self.__signature__.parameters, self._general))
        return self._native

    def _general(self, /, *args: Any, **kwargs: Any) -> object:
        if _as_python.get():
            return self._plain(*args, **kwargs)
        return _call(self._callee(), self._arguments(args, kwargs))

    def __reduce__(self) -> str | tuple[object, ...]:
        """By name, as any function. A worker may not have the script's names, so it also gets the program."""
        importable = _find(self.__module__, self.__qualname__) is self
        if importable and self.__module__ != "__main__":
            return self.__qualname__
        from rew.lang.limits import with_deep_stack

        translation = self.translate()
        program = with_deep_stack(pickle.dumps, translation.program)
        parts = program, translation.entry, dict(translation.classes), dict(translation.externs)
        return _unpickled, (self.__module__, self.__qualname__, *parts)


def _call(callee: Callee, arguments: Sequence[object]) -> object:
    """If the trees are given as values, the result is the value that the function is declared to return."""
    from rew.python.tree import Tree
    from rew.python.values import unflatten

    library, flat = callee.library, callee.flatten(arguments)
    as_values = any(isinstance(given, Adt) for given in flat) and not any(
        leaf.rewritten and isinstance(given, Tree) for leaf, given in zip(callee.leaves, flat, strict=True)
    )
    flat = [
        library.types[leaf.type].new(given)
        if isinstance(leaf.type, Variant) and isinstance(given, Adt)
        else given
        for leaf, given in zip(callee.leaves, flat, strict=True)
    ]
    scalars, built = callee.run(flat)
    if as_values:
        rewritten = [tree for leaf, tree in zip(callee.leaves, flat, strict=True) if leaf.rewritten]
        trees = (tree.value() for tree in (*rewritten, *built) if isinstance(tree, Tree))
        return unflatten(library, callee.signature.result, iter(scalars), trees)
    returned = callee.signature.returned
    return unflatten(library, returned, iter(scalars), iter(built)) if returned else None


def _find(module: str, qualified_name: str) -> object:
    found: object = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


def _unpickled(
    module: str,
    qualified_name: str,
    program: bytes,
    entry: str,
    classes: Mapping[str, type[Adt] | Enum],
    externs: Mapping[str, object],
) -> Function:
    if isinstance(known := _find(module, qualified_name), Embedded):
        return known
    translation = Translation(pickle.loads(program), entry, classes, externs)

    def plain(*args: object, **kwargs: object) -> object:
        raise WrongValue(f"{qualified_name} came to this process compiled, without its Python source")

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(p.name, kind) for p in translation.program.functions[entry].parameters]
    vars(plain)["__signature__"] = inspect.Signature(parameters)
    plain.__module__, plain.__name__, plain.__qualname__ = module, entry, qualified_name
    return Embedded(plain, lambda: translation)


def compiled_type(cls: type[Adt]) -> tuple[Library, Variant]:
    """A program with just the type of this class. It is compiled again if its constructors have changed."""
    classes = (cls._rew_type, *cls._rew_constructors)
    if classes not in _compiled_types:
        _compiled_types[classes] = _compile_type(cls._rew_type)
    return _compiled_types[classes]


def _compile_type(cls: type[Adt]) -> tuple[Library, Variant]:
    from rew.dsl import translate_type
    from rew.python.library import embedded_library

    translation = translate_type(cls)
    library = embedded_library(translation.program, translation.classes)
    return library, library.interface.variants[translation.entry]
