"""What a decorator notes about a function, to translate it later."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from types import FunctionType
from typing import Literal, TypeAlias

from rew.dsl.definition_site import DefinitionSite
from rew.dsl.embedded import Embedded
from rew.dsl.translation import Translation
from rew.python.adt import Adt
from rew.python.errors import SpecWarning

Kind: TypeAlias = Literal["function", "rewrite", "normalize", "extern"]


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """`options` are the names of those that are set: `inplace`, `atomic` or `pure`."""

    kind: Kind
    function: FunctionType
    options: tuple[str, ...]
    site: DefinitionSite

    def __call__(self) -> Translation:
        """The program made of this function and all that it reaches."""
        return _translate(self)


def definition_of(value: object) -> Definition | None:
    """The definition behind a decorated function. A wrapper copies attributes, but may do something else."""
    if isinstance(value, Embedded):
        return value._translate if isinstance(value._translate, Definition) else None
    found = vars(value).get("_rew_extern") if isinstance(value, FunctionType) else None
    return found if isinstance(found, Definition) and found.function is value else None


def translate_type(type_: type[Adt]) -> Translation:
    """The program made of a type and all that it holds."""
    return _translate(type_._rew_type)


def _translate(root: Definition | type[Adt]) -> Translation:
    from rew.dsl.translate.gather import gather

    gathered = gather([root], "bfs")
    for warning in gathered.checked.warnings:
        warnings.warn_explicit(warning.message, SpecWarning, warning.span.source.name, warning.span.line)
    entry = root.function.__name__ if isinstance(root, Definition) else root.__name__
    return Translation(gathered.checked.program, entry, gathered.classes, gathered.externs, gathered.reached)
