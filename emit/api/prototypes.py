"""A definition's parameters and results as the separate values that C passes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from rew.emit.api.naming import Api, suffix
from rew.emit.c.declarations import declare, pointer_to
from rew.emit.c.names import c_type
from rew.emit.tables.schema import parts
from rew.lang.flatten import scalars, trees
from rew.lang.program import Function
from rew.lang.types import Array, Arrow, Product, Scalar, Type, Variant

# What the generated bodies call their own variables.
_OWN = "columns", "cx", "done", "n", "operands", "position", "status", "statuses"


@dataclass(frozen=True, slots=True)
class Tree:
    """A tree that is read or rewritten, or with `built`, one for a result."""

    name: str
    type: Variant
    place: str
    written: bool
    built: bool


@dataclass(frozen=True, slots=True)
class Plain:
    name: str
    type: Type
    scalars: tuple[tuple[Scalar, str], ...]  # each with a name of its own


@dataclass(frozen=True, slots=True)
class Elements:
    name: str
    element: Scalar
    length: str

    @property
    def declarations(self) -> list[str]:
        return [declare(pointer_to(c_type(self.element), const=True), self.name), f"size_t {self.length}"]


@dataclass(frozen=True, slots=True)
class Callback:
    name: str
    type: Arrow
    context: str

    def pointer(self, name: str = "") -> str:
        parameters = ", ".join([*map(c_type, self.type.parameters), "void *"])
        return declare(c_type(self.type.result), f"(*{name})({parameters})")

    @property
    def declarations(self) -> list[str]:
        return [self.pointer(self.name), f"void *{self.context}"]


Value: TypeAlias = Tree | Plain | Elements | Callback


@dataclass(frozen=True, slots=True)
class Prototype:
    function: Function
    parameters: tuple[Value, ...]
    results: tuple[Tree | Plain, ...]  # without the rewritten trees

    @property
    def given(self) -> tuple[Tree, ...]:
        return tuple(value for value in self.parameters if isinstance(value, Tree))

    @property
    def built(self) -> tuple[Tree, ...]:
        return tuple(value for value in self.results if isinstance(value, Tree))

    @property
    def outputs(self) -> tuple[tuple[Scalar, str], ...]:
        return tuple(s for value in self.results if isinstance(value, Plain) for s in value.scalars)

    @property
    def subject(self) -> Tree | None:
        """The tree that `_at` and `_each` are about: the first rewritten, or else the first."""
        return min(self.given, key=lambda tree: not tree.written, default=None)


def prototype(api: Api, function: Function) -> Prototype:
    scope = api.scope(*_OWN)

    def plain(name: str, type_: Type) -> Plain:
        if isinstance(type_, Scalar):
            return Plain(name, type_, ((type_, name),))
        return Plain(
            name, type_, tuple((s, scope.fresh(f"{name}_{i}")) for i, s in enumerate(scalars(type_)))
        )

    parameters: list[Value] = []
    for part in parts(parameter.type for parameter in function.parameters):
        variable = function.parameters[part.path[0]]
        name = scope.fresh(variable.name + suffix(part.path[1:]))
        match part.type:
            case Variant(is_tree=True) as variant:
                written = variable is function.target
                parameters.append(Tree(name, variant, scope.fresh(f"{name}_at"), written, built=False))
            case Array(element):
                parameters.append(Elements(name, element, scope.fresh(f"{name}_length")))
            case Arrow() as arrow:
                parameters.append(Callback(name, arrow, scope.fresh(f"{name}_context")))
            case _:
                parameters.append(plain(name, part.type))

    rewritten = len(trees(function.target.type)) if function.target else 0
    results: list[Tree | Plain] = []
    for part in parts(function.result.items if isinstance(function.result, Product) else [function.result]):
        name = "result" + suffix(part.path) * isinstance(function.result, Product)
        if not (isinstance(part.type, Variant) and part.type.is_tree):
            results.append(plain(scope.fresh(name), part.type))
        elif part.index >= rewritten:
            results.append(Tree(scope.fresh(name), part.type, "REW_ROOT", written=True, built=True))
    return Prototype(function, tuple(parameters), tuple(results))
