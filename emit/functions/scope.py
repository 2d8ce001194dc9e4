"""The C names that are in scope at one point of a function, and how a fault leaves from there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count

import cgen

from rew.emit.c.declarations import branch, declare
from rew.emit.c.names import c_type, local
from rew.emit.functions.unit import Unit
from rew.lang.types import Array
from rew.paths.plan.ir import Handle, Parameter, Place, Root, Var
from rew.paths.stores import Plane

Code = list[cgen.Generable]


def returning(status: str) -> Code:
    return [cgen.Statement(f"return {status}")]


@dataclass(slots=True)
class Scope:
    """`bound` has one name for a scalar, and two for the rest: a tree and a place in it, elements and
    their count, a function and its context. `cleanups` release what is open, should a fault leave."""

    unit: Unit
    leave: Callable[[str], Code] = returning
    bound: dict[Parameter, tuple[str, ...]] = field(default_factory=dict)
    taken: set[str] = field(default_factory=lambda: {"cx", "status"})
    hints: dict[Var, str] = field(default_factory=dict)
    cleanups: dict[Root, str] = field(default_factory=dict)
    slots: dict[Place, str] = field(default_factory=dict)  # variables that hold where a place's node is
    trying: str | None = "REW_TRY({})"  # a short way to leave with a call's status

    def inner(self) -> Scope:
        return replace(
            self,
            bound=dict(self.bound),
            taken=set(self.taken),
            hints=dict(self.hints),
            cleanups=dict(self.cleanups),
            slots=dict(self.slots),
        )

    def leaving(self, variable: str, label: str) -> Scope:
        """An inner scope whose faults go to a label, with their status in a variable."""
        return replace(
            self.inner(),
            leave=lambda status: [cgen.Assign(variable, status), cgen.Statement(f"goto {label}")],
            trying=f"REW_TRY_ELSE({{}}, {variable}, {label})",
        )

    def fresh(self, hint: str) -> str:
        stem = local(hint or "v")
        if stem.startswith(f"{self.unit.names.prefix}__"):
            stem = f"v_{stem}"
        name = (
            stem
            if stem not in self.taken
            else next(n for i in count(2) if (n := f"{stem}{i}") not in self.taken)
        )
        self.taken.add(name)
        return name

    def declare(self, parameter: Parameter) -> list[str]:
        """Names a variable, and gives the C declarations that it comes to."""
        if isinstance(parameter, Var):
            self.bound[parameter] = (self.fresh(self.hints.get(parameter, parameter.name)),)
        else:
            second = (
                "at"
                if isinstance(parameter, Root)
                else "count"
                if isinstance(parameter.type, Array)
                else "context"
            )
            name = self.fresh(parameter.name)
            self.bound[parameter] = name, self.fresh(f"{name}_{second}")
        return declarations(parameter, self.bound[parameter])

    def tree(self, root: Root) -> str:
        return self.bound[root][0]

    def store(self, root: Root) -> str:
        return f"&{self.unit.names.store(root.store)}"

    def plane(self, root: Root, plane: Plane) -> str:
        return f"{self.unit.plane(root.store, plane.name, plane.type, plane.offset)}({self.tree(root)})"

    def tags(self, root: Root) -> str:
        return self.plane(root, Plane(f"{root.store.name}_tags", root.store.tag_type, 0))

    def fault(self, status: str, first: Code | None = None) -> Code:
        closing = map(cgen.Statement, reversed(self.cleanups.values()))
        return [*(first or []), *closing, *self.leave(status)]

    def attempt(self, call: str, undo: Code | None = None) -> cgen.Generable:
        """Runs a call that gives a status, and leaves with it unless it is `REW_OK`."""
        if self.trying and not self.cleanups and not undo:
            return cgen.Statement(self.trying.format(call))
        failed = branch("REW_UNLIKELY(status != REW_OK)", self.fault("status", undo))
        return cgen.Block([cgen.Statement(f"rew_status status = {call}"), failed])


def declarations(parameter: Parameter, names: tuple[str, ...]) -> list[str]:
    match parameter:
        case Var(type=type_):
            return [declare(c_type(type_), names[0])]
        case Root(kind=kind):
            return [f"{'const ' * (kind == 'borrowed')}rew_tree *{names[0]}", f"rew_pos {names[1]}"]
        case Handle(type=Array(element)):
            return [declare(c_type(element), f"const *{names[0]}"), f"size_t {names[1]}"]
        case Handle(type=arrow):
            assert not isinstance(arrow, Array)
            types = ", ".join([*map(c_type, arrow.parameters), "void *"])
            return [declare(c_type(arrow.result), f"(*{names[0]})({types})"), f"void *{names[1]}"]
