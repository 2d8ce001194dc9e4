"""The functions and types of the embedded DSL, compiled when they are first used.

Each function is a program of its own, with all that it calls. Trees pass between them because a type is
kept in the same way in every program. Nothing native is imported until then.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, get_origin
from weakref import WeakSet

from rew.dsl.definition import Definition
from rew.dsl.definition_site import signature_of
from rew.lang.errors import GENERIC_HINT
from rew.lang.types import Variant
from rew.pickles import pickled_in
from rew.python.adt import type_of
from rew.python.by_value import calling_cloudpickle, class_token
from rew.python.calls.function import Function
from rew.python.dask.references import reference
from rew.python.errors import SpecWarning, WrongType, WrongValue

if TYPE_CHECKING:
    from rew.lang.program import Program
    from rew.python.calls.call import Callee
    from rew.python.loading.library import Library
    from rew.python.trees.tree import TreeType

P = ParamSpec("P")
R = TypeVar("R")

# True while a `py_func` runs, so that the functions it calls are plain Python too.
_as_python = ContextVar("as_python", default=False)

_translated_functions: WeakSet[Embedded[..., Any]] = WeakSet()
_compiled_types: dict[tuple[object, ...], Library] = {}
_ROOT = "instance'"


@dataclass(frozen=True, slots=True)
class Translation:
    """A checked program, with the Python objects that its names stand for.

    `entry` names the function, or the type, that was asked for. `classes` has the class, or the
    member of an `Enum`, for each constructor, and `externs` the code of each outside function.
    `reached` has the definitions of the functions that it was made from. `matrices` says of each item
    of the entry's result, with its tuples flattened, whether it is a matrix. It is empty if none is.
    """

    program: Program
    entry: str
    classes: Mapping[str, type | Enum]
    externs: Mapping[str, object]
    reached: frozenset[Definition] = frozenset()
    matrices: tuple[bool, ...] = ()


class Embedded(Function, Generic[P, R]):
    """A function of the DSL. It works in place on a `rew.Tree`; given values instead, it returns values."""

    py_func: Callable[P, R]

    def __init__(self, plain: Callable[P, R], origin: Definition | Translation) -> None:
        """The origin of a function that came from another process is its translation."""
        functools.update_wrapper(self, plain, updated=())
        self.__signature__ = signature_of(plain)
        self.py_func = _AsPython(self, plain)
        self._plain = plain
        self._origin = origin
        self._forget()

    def _forget(self) -> None:
        self._translation: Translation | None = None
        self._native: Callee | None = None
        self._forward_to(self._general)

    def _translated(self) -> Translation:
        if (translation := self._translation) is None:
            origin = self._origin
            translation = self._translation = _translate(origin) if isinstance(origin, Definition) else origin
            _translated_functions.add(self)
        return translation

    def _callee(self) -> Callee:
        if self._native is None:
            from rew.python.calls.call import Callee, Linked
            from rew.python.loading.library import embedded_library

            translation = self._translated()
            if translation.entry in translation.program.generic:
                raise WrongType(
                    f"`{translation.entry}` is generic, so only compiled code can call it; {GENERIC_HINT}"
                )
            library = embedded_library(translation.program, translation.classes)
            callee = Callee(
                Linked(library, translation.externs), library.interface.signatures[translation.entry]
            )
            if self._native is not None:  # Another thread was faster.
                return self._native
            self._native = callee
            # The extension takes only calls with a rew.Tree, and a `py_func` makes none of those.
            if any(isinstance(leaf.type, Variant) for leaf in callee.leaves) and not translation.matrices:
                self._forward_to(callee.direct(self.__signature__.parameters, self._general))
        return self._native

    def _general(self, /, *args: Any, **kwargs: Any) -> object:
        if _as_python.get():
            return self._plain(*args, **kwargs)
        result = self._callee().call(self._arguments(args, kwargs), takes_values=True)
        matrices = self._translated().matrices
        return _with_matrices(result, reversed(matrices)) if matrices else result

    def __reduce__(self) -> str | tuple[object, ...]:
        """By name, as any function. A worker may not have the script's names, so it also gets the program."""
        importable = _find(self.__module__, self.__qualname__) is self
        if importable and self.__module__ != "__main__":
            return self.__qualname__
        if named := reference(self):
            return named
        from rew.python.loading.programs import pickled

        translation = self._translated()
        program = pickled(translation.program)
        parameters = [p.replace(annotation=p.empty) for p in self.__signature__.parameters.values()]
        parts = program, translation.entry, dict(translation.classes), dict(translation.externs)
        arguments = (
            self.__module__,
            self.__qualname__,
            inspect.Signature(parameters),
            *parts,
            translation.matrices,
        )
        return _unpickled, arguments, self._plain if calling_cloudpickle() else None

    def __dask_tokenize__(self) -> object:
        """The program stands for the function, with all that it calls and the constants that it has read."""
        from rew.python.loading.programs import pickled

        translation = self._translated()
        program = hashlib.sha256(pickled(translation.program)).hexdigest()
        classes = [class_token(type(c) if isinstance(c, Enum) else c) for c in translation.classes.values()]
        defaults = [p.default for p in self.__signature__.parameters.values() if p.default is not p.empty]
        python = import_module("dask.base").normalize_token((defaults, dict(translation.externs)))
        return self.__module__, self.__qualname__, program, classes, python

    def __setstate__(self, plain: Callable[P, R]) -> None:
        """The Python function comes last, since it may refer to this one."""
        if isinstance(self._origin, Translation):
            self._plain = plain


class _AsPython(Generic[P, R]):
    """A `py_func`. A tree among its arguments stands for its value."""

    def __init__(self, owner: Embedded[P, R], plain: Callable[P, R]) -> None:
        functools.update_wrapper(self, plain, updated=())
        self._owner = owner

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        positional, named = map(_as_value, args), {name: _as_value(given) for name, given in kwargs.items()}
        token = _as_python.set(True)
        try:
            return self._owner._plain(*positional, **named)
        finally:
            _as_python.reset(token)

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self._owner, "py_func")


def _with_matrices(result: Any, last_first: Iterator[bool]) -> object:
    """It goes backwards, since a result lacks the trees at its start that were rewritten in place."""
    import numpy

    if type(result) is tuple:
        return tuple([_with_matrices(item, last_first) for item in reversed(result)][::-1])
    if next(last_first) and len(set(map(len, result))) < 2:
        return numpy.stack(result) if result else numpy.empty((0, 0))
    return result


def _as_value(given: Any) -> Any:
    if type(given) is tuple:
        return tuple(map(_as_value, given))
    trees = sys.modules.get("rew.python.trees.tree")  # Until it is imported, there are none.
    return given.value() if trees and isinstance(given, trees.Tree) else given


def outdate(definition: Definition) -> None:
    """A definition has been replaced, as when a notebook's cell is edited. Its callers are compiled anew."""
    for function in list(_translated_functions):
        if function._translation and definition in function._translation.reached:
            function._forget()


def _find(module: str, qualified_name: str) -> object:
    found: object = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


@pickled_in("rew.python.embedded")
def _unpickled(
    module: str,
    qualified_name: str,
    signature: inspect.Signature,
    program: bytes,
    entry: str,
    classes: Mapping[str, type | Enum],
    externs: Mapping[str, object],
    matrices: tuple[bool, ...] = (),
) -> Function:
    # A worker that has run the script too may have been sent copies of its classes.
    known = _find(module, qualified_name)
    if isinstance(known, Embedded) and all(map(_is_at_home, classes.values())):
        return known
    translation = Translation(pickle.loads(program), entry, classes, externs, matrices=matrices)

    def plain(*args: object, **kwargs: object) -> object:
        raise WrongValue(f"{qualified_name} came to this process compiled, without its Python source")

    vars(plain)["__signature__"] = signature
    plain.__module__, plain.__name__, plain.__qualname__ = module, entry, qualified_name
    return Embedded(plain, translation)


def _is_at_home(made: type | Enum) -> bool:
    cls = type(made) if isinstance(made, Enum) else made
    return _find(cls.__module__, cls.__qualname__) is cls


def compiled_type(annotation: Any) -> TreeType:
    """That of a program with just this class, or this instance of one. It is compiled again if its
    constructors have changed."""
    from rew.python.loading.library import embedded_library

    class_ = get_origin(annotation) or annotation
    key = (annotation, *getattr(class_, "_rew_constructors", ()))
    if key not in _compiled_types:
        translation = _translate(class_, {} if class_ is annotation else {_ROOT: annotation})
        _compiled_types[key] = embedded_library(translation.program, translation.classes)
    library, name = _compiled_types[key], class_.__name__
    if isinstance(
        variant := library.interface.aliases.get(_ROOT) or library.interface.variants.get(name), Variant
    ):
        return library.of(variant)
    name = type_of(class_).__name__
    raise WrongValue(
        f"`{name}` is generic, so say which instance you mean: `rew.tree_type({name}[int]).new(value)`"
    )


def _translate(root: Definition | type, aliases: Mapping[str, object] | None = None) -> Translation:
    """The program made of a function or a type, and all that it reaches."""
    from rew.dsl.translate.gather import gather, matrices_of

    gathered = gather([root], "bfs", aliases)
    for warning in gathered.checked.warnings:
        warnings.warn_explicit(warning.message, SpecWarning, warning.span.source.name, warning.span.line)
    entry = root.function.__name__ if isinstance(root, Definition) else root.__name__
    program = gathered.checked.program
    function = program.functions.get(entry)
    matrices = matrices_of(root, function.span) if isinstance(root, Definition) and function else ()
    return Translation(program, entry, gathered.classes, gathered.externs, gathered.reached, matrices)
