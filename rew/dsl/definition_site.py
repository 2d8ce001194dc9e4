"""Where a class or a function was defined, noted at that moment.

The DSL translates on first use, so that definitions may refer to later ones. By then the file may
have been edited, and the function whose locals a string annotation names may have returned.
"""

from __future__ import annotations

import inspect
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType, FunctionType

from rew.dsl.source_lines import source_lines
from rew.pickles import pickled_in

if sys.version_info >= (3, 14):
    import annotationlib

_SITE = "_rew_surroundings"  # Pickles of classes hold the attribute's name, so it cannot change.


@pickled_in("rew.python.surroundings")
@dataclass(frozen=True, slots=True, eq=False)
class DefinitionSite:
    """`lines` is empty where there is no source. `frames` are those of the enclosing functions."""

    filename: str
    lines: Sequence[str]
    line: int
    mentioned: Collection[str]
    module: dict[str, object]
    frames: tuple[FrameType, ...] = ()

    @staticmethod
    def of(owner: type | FunctionType) -> DefinitionSite:
        callers = []
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            if frame.f_globals.get("__name__", "builtins") == owner.__module__:
                callers.append(frame)
        module: dict[str, object] = {}
        code, line = None, 1
        if isinstance(owner, FunctionType):
            module, code, line = owner.__globals__, owner.__code__, owner.__code__.co_firstlineno
        elif callers:
            module, code, line = callers[0].f_globals, callers[0].f_code, callers[0].f_lineno
        filename, lines = (code.co_filename, source_lines(code, module)) if code else ("<unknown>", ())
        frames = tuple(
            f for f in callers if owner.__qualname__.startswith(f"{f.f_code.co_qualname}.<locals>.")
        )
        mentioned = tuple(sorted(set(re.findall(r"\w+", str([*annotations_of(owner).values()])))))
        return DefinitionSite(filename, lines, line, mentioned, module, frames)

    def names(self) -> dict[str, object]:
        """What the names in the annotations mean now."""
        scopes = ChainMap(self.enclosing(), self.module)
        return {name: scopes[name] for name in self.mentioned if name in scopes}

    def enclosing(self) -> dict[str, object]:
        """The variables of the enclosing functions."""
        return {name: value for frame in reversed(self.frames) for name, value in frame.f_locals.items()}

    def __reduce__(self) -> tuple[object, ...]:
        """cloudpickle sends the definitions of a notebook by value, and frames cannot be sent."""
        return DefinitionSite, (self.filename, self.lines, self.line, self.mentioned, self.names())


Surroundings = DefinitionSite  # As the pickles of release 0.1 name it.


def note_site(class_: type) -> None:
    setattr(class_, _SITE, DefinitionSite.of(class_))


def site_of(class_: type) -> DefinitionSite:
    """A class that was made for a spec may have none noted."""
    return vars(class_).get(_SITE) or DefinitionSite.of(class_)


def annotations_of(owner: Callable[..., object]) -> Mapping[str, object]:
    """From Python 3.14 on, a bare annotation may name what is not defined yet. Then all come as strings."""
    try:
        return inspect.get_annotations(owner)
    except NameError:
        if sys.version_info >= (3, 14):
            return annotationlib.get_annotations(owner, format=annotationlib.Format.STRING)
        raise


@pickled_in("rew.python.surroundings")
def signature_of(function: Callable[..., object]) -> inspect.Signature:
    """With annotations as in `annotations_of`."""
    try:
        return inspect.signature(function)
    except NameError:
        if sys.version_info >= (3, 14):
            return inspect.signature(function, annotation_format=annotationlib.Format.STRING)
        raise
