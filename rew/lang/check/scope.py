"""What the names in a definition can mean: its variables, and the functions of the program."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang import syntax
from rew.lang.check.built_ins import BuiltIn
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.unify import Open
from rew.lang.program import Extern
from rew.lang.source import Source, Span
from rew.lang.types import Scalar, Type


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    """A parameter, or a variable of a pattern."""

    name: syntax.Name
    type: Open


@dataclass(frozen=True, slots=True, eq=False)
class FunctionSymbol:
    name: str
    parameters: tuple[Local, ...]
    result: Type
    is_constant: bool
    span: Span


# A call of a scalar type is a cast.
Meaning: TypeAlias = Local | FunctionSymbol | Extern | BuiltIn | Scalar
Locals: TypeAlias = dict[str, Local]


@dataclass(frozen=True, slots=True)
class Globals:
    """`visible` gives the files whose functions each file sees. One that it leaves out sees all.

    `numbered` names the variants whose values may stand as numbers, as those of Python's `IntEnum` do.
    """

    types: Declarations
    functions: Mapping[str, FunctionSymbol | Extern]
    visible: Mapping[Source, Set[Source]]
    numbered: Set[str] = frozenset()

    def function(self, name: syntax.Name) -> FunctionSymbol | Extern | None:
        found = self.functions.get(name.text)
        sources = self.visible.get(name.span.source)
        return found if found and (sources is None or found.span.source in sources) else None
