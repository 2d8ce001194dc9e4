"""What a decorator notes about a function, to translate it later."""

from __future__ import annotations

from dataclasses import dataclass
from types import FunctionType
from typing import Literal, TypeAlias

from rew.dsl.definition_site import DefinitionSite
from rew.python.calls.function import Function

Kind: TypeAlias = Literal["function", "rewrite", "normalize", "extern"]


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """`options` are the names of those that are set: `inplace`, `atomic`, `total` or `pure`."""

    kind: Kind
    function: FunctionType
    options: tuple[str, ...]
    site: DefinitionSite


def definition_of(value: object) -> Definition | None:
    """The definition behind a decorated function. A wrapper copies attributes, but may do something else."""
    if isinstance(value, Function):
        return origin if isinstance(origin := vars(value).get("_origin"), Definition) else None
    found = vars(value).get("_rew_extern") if isinstance(value, FunctionType) else None
    return found if isinstance(found, Definition) and found.function is value else None
