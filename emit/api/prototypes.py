"""A definition's parameters and results as the separate values that C passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rew.emit.api.naming import Api, Cell, suffix
from rew.emit.api.state import Record
from rew.emit.c.declarations import declare
from rew.emit.c.names import c_type
from rew.emit.tables.schema import Part, parts
from rew.lang.flatten import TreeType, cells, is_matrix, trees
from rew.lang.program import Function, Machine
from rew.lang.types import Array, Arrow, Product, Scalar, Type

# What the generated bodies call their own variables.
_OWN = "columns", "cx", "done", "n", "operands", "position", "status", "statuses"


@dataclass(frozen=True, slots=True)
class Tree:
    """A tree or an array with subtrees that is read or rewritten, or with `built`, one for a result."""

    name: str
    type: TreeType
    place: str
    written: bool
    built: bool


@dataclass(frozen=True, slots=True)
class Plain:
    """A scalar or a plain variant. One with a `record` is the address of a machine's."""

    name: str
    type: Type
    cells: tuple[tuple[Cell, str], ...]  # each with a name of its own
    record: Record | None = None


@dataclass(frozen=True, slots=True)
class Elements:
    """An argument that is an array of plain elements, or with a `width`, a matrix."""

    name: str
    type: Array
    length: str
    width: str | None = None
    offsets: str | None = None  # of the strings of a `_many`

    @property
    def row(self) -> Array:
        """The array of the elements that lie side by side."""
        return self.type.element if self.width and isinstance(self.type.element, Array) else self.type

    @property
    def sizes(self) -> list[str]:
        return [self.length, self.width] if self.width else [self.length]


@dataclass(frozen=True, slots=True)
class Output:
    """An array of plain elements in a result: a vector, an inline array, or a cell of a `Plain`."""

    name: str
    type: Array
    offsets: str | None = None  # of the vectors that a batch gathers

    @property
    def is_vector(self) -> bool:
        return self.type.capacity is None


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
    results: tuple[Tree | Plain | Output, ...]  # without the rewritten trees

    @property
    def given(self) -> tuple[Tree, ...]:
        return tuple(value for value in self.parameters if isinstance(value, Tree))

    @property
    def built(self) -> tuple[Tree, ...]:
        return tuple(value for value in self.results if isinstance(value, Tree))

    @property
    def destinations(self) -> tuple[Tree | Output, ...]:
        """Where the trees and the arrays of the result are built."""
        found: list[Tree | Output] = []
        for value in self.results:
            if isinstance(value, Plain):
                found += (Output(name, cell) for cell, name in value.cells if isinstance(cell, Array))
            else:
                found.append(value)
        return tuple(found)

    @property
    def arrays(self) -> tuple[Output, ...]:
        return tuple(value for value in self.destinations if isinstance(value, Output))

    @property
    def scalars(self) -> tuple[tuple[Scalar, str], ...]:
        """Those of the result."""
        plain = (value for value in self.results if isinstance(value, Plain))
        return tuple(
            (cell, name) for value in plain for cell, name in value.cells if isinstance(cell, Scalar)
        )

    @property
    def state(self) -> Plain | None:
        return next((value for value in self.parameters if isinstance(value, Plain) and value.record), None)

    @property
    def subject(self) -> Tree | None:
        """The tree that `_at` and `_each` are about: the first rewritten, or else the first."""
        return min(self.given, key=lambda tree: not tree.written, default=None)


def prototype(api: Api, function: Function, record: Record | None = None) -> Prototype:
    """With a `record`, the function is one of its machine's, as the outside sees it."""
    scope = api.scope(*_OWN, *["s"] * bool(record))
    state = record and record.machine.state(function)

    def plain(name: str, type_: Type) -> Plain:
        if isinstance(type_, Scalar):
            return Plain(name, type_, ((type_, name),))
        return Plain(name, type_, tuple((c, scope.fresh(f"{name}_{i}")) for i, c in enumerate(cells(type_))))

    parameters: list[Value] = []
    for part in parts(parameter.type for parameter in function.parameters):
        variable = function.parameters[part.path[0]]
        is_kept = record and (variable is state or variable is function.target)
        name = scope.fresh("kept_" * bool(is_kept) + variable.name + suffix(part.path[1:]))
        match part.type:
            case Array() as matrix if is_matrix(variable.type):
                sizes = scope.fresh(f"{name}_rows"), scope.fresh(f"{name}_columns")
                parameters.append(Elements(name, matrix, *sizes))
            case _ if held := trees(part.type):
                written = variable is function.target
                parameters.append(Tree(name, held[0], scope.fresh(f"{name}_at"), written, built=False))
            case Array() as array:
                offsets = scope.fresh(f"{name}_offsets") if array.text else None
                parameters.append(Elements(name, array, scope.fresh(f"{name}_length"), offsets=offsets))
            case Scalar() as address if variable is state:
                parameters.append(Plain(name, address, ((address, name),), record))
            case Arrow() as arrow:
                parameters.append(Callback(name, arrow, scope.fresh(f"{name}_context")))
            case _:
                parameters.append(plain(name, part.type))

    rewritten = len(trees(function.target.type)) if function.target else 0
    results: list[Tree | Plain | Output] = []
    for name, part in _results(function, record.machine if record else None):
        if (held := trees(part.type)) and rewritten:
            rewritten -= 1
        elif held:
            results.append(Tree(scope.fresh(name), held[0], "REW_ROOT", written=True, built=True))
        elif isinstance(part.type, Array):
            offsets = scope.fresh(f"{name}_offsets") if part.type.capacity is None else None
            results.append(Output(scope.fresh(name), part.type, offsets))
        else:
            results.append(plain(scope.fresh(name), part.type))
    return Prototype(function, tuple(parameters), tuple(results))


def _results(function: Function, machine: Machine | None) -> Iterator[tuple[str, Part]]:
    """Those of a tick have the names of the outputs."""
    result = function.result
    if machine and function.name == machine.name:
        named = [*filter(None, [function.target]), *machine.outputs]
        yield from (
            (named[p.path[0]].name + suffix(p.path[1:]), p) for p in parts(each.type for each in named)
        )
    elif isinstance(result, Product):
        yield from (("result" + suffix(part.path), part) for part in parts(result.items))
    else:
        yield "result", parts([result])[0]
