"""What the names in a definition can mean: its variables, and the functions of the program."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang import syntax
from rew.lang.check.built_ins import BuiltIn
from rew.lang.check.types.declarations import Declarations
from rew.lang.check.types.generics import Bindings, bindings
from rew.lang.check.unify import FunctionType, Open
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.types import Scalar, Type


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    """A parameter, or a variable of a pattern."""

    name: syntax.Name
    type: Open


@dataclass(frozen=True, slots=True, eq=False)
class FunctionParameter:
    name: syntax.Name
    type: FunctionType


@dataclass(frozen=True, slots=True, eq=False)
class FunctionSymbol:
    """A definition, with its type variables standing for the `types`. To its callers they are themselves."""

    name: str
    definition: syntax.Function
    types: tuple[Type, ...]
    parameters: tuple[Local | FunctionParameter, ...]
    result: Type

    @property
    def span(self) -> Span:
        return self.definition.name.span

    @property
    def bound(self) -> Bindings:
        return bindings(self.definition.variables, self.types)

    @property
    def is_constant(self) -> bool:
        return self.definition.parameters is None

    @property
    def functions(self) -> list[FunctionParameter]:
        return [parameter for parameter in self.parameters if isinstance(parameter, FunctionParameter)]

    @property
    def is_generic(self) -> bool:
        """Whether it has only instances, since it takes types, or a function that C could not give."""
        return bool(self.types) or not all(parameter.type.outside for parameter in self.functions)


# A call of a scalar type is a cast.
Meaning: TypeAlias = Local | FunctionParameter | FunctionSymbol | Extern | BuiltIn | Scalar
Locals: TypeAlias = dict[str, Local]


@dataclass(frozen=True, slots=True)
class Globals:
    """`numbered` names the variants whose values may stand as numbers, as those of Python's `IntEnum` do."""

    types: Declarations
    functions: Mapping[str, FunctionSymbol | Extern]
    numbered: Set[str] = frozenset()

    def function(self, name: syntax.Name) -> FunctionSymbol | Extern | None:
        return self.functions.get(self.types.names.key("function", name))
