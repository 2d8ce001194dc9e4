"""The C names that are in scope at one point of a function, and how a fault leaves from there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

import cgen

from rew.emit.c.declarations import branch, declare, when
from rew.emit.c.names import c_type, local
from rew.emit.functions.unit import Unit
from rew.lang.flatten import is_matrix
from rew.lang.source import Span
from rew.lang.types import Array, Arrow
from rew.paths.homes import ArrayStore
from rew.paths.plan.ir import Handle, Parameter, Place, Root, Var
from rew.paths.scoped import Scoped
from rew.paths.stores import Plane

Code = list[cgen.Generable]

_local = lru_cache(maxsize=1024)(local)


def returning(status: str) -> Code:
    return [cgen.Statement(f"return {status}")]


def label(name: str) -> cgen.Generable:
    return cgen.Line(f"{name}:;")


def goto(name: str) -> cgen.Generable:
    return cgen.Statement(f"goto {name}")


def _window(matrix: bool) -> dict[str, str]:
    return {"data": "const void *{}", **({"columns": "size_t {}"} if matrix else {}), "count": "size_t {}"}


@dataclass(frozen=True, slots=True)
class Scratch:
    """An open scratch tree. A fault puts its status in a `variable` and jumps to a `label`, which closes the
    tree and goes on to the one that was opened before it. So the C for a fault is the same however many are.

    `flag` and `closing` are parts of that code, which change if the tree is closed out of turn.
    """

    root: Root
    close: str
    once: bool
    variable: str
    label: str
    flag: cgen.Collection
    closing: cgen.Collection


@dataclass(slots=True)
class Scope:
    """`bound` has a name for each of a parameter's `values`. What happens inside a `with` is forgotten at its
    end.

    `span` is the clause or definition that is blamed if the runtime fails. Without one, the caller's is."""

    unit: Unit
    leave: Callable[[str], Code] = returning
    trying: str | None = "REW_TRY({})"  # a short way to leave with a call's status
    bound: Scoped[Parameter, tuple[str, ...]] = field(default_factory=Scoped)
    taken: Scoped[str, int] = field(default_factory=Scoped)  # with the last number that was put after each
    hints: Scoped[Var, str] = field(default_factory=Scoped)
    slots: Scoped[Place, str] = field(default_factory=Scoped)  # variables that hold where a node or record is
    scratch: tuple[Scratch, ...] = ()
    serial: Iterator[int] = field(default_factory=lambda: count(1))  # for labels, which C does not scope
    span: Span | None = None
    watched: bool = True  # a write to a caller's tree must be noted
    piece: bool = False  # its scratch trees are its caller's
    vectorised: bool = False  # it is a loop whose rounds may run side by side, and so should not branch
    _outer: list[tuple[tuple[Scratch, ...], Span | None]] = field(default_factory=list)

    def __enter__(self) -> None:
        self._outer.append((self.scratch, self.span))
        for table in self.bound, self.taken, self.hints, self.slots:
            table.__enter__()

    def __exit__(self, *_: object) -> None:
        self.scratch, self.span = self._outer.pop()
        for table in self.bound, self.taken, self.hints, self.slots:
            table.__exit__()

    def leaving(self, variable: str, target: str) -> Scope:
        """The same names, but faults go to a label, with their status in a variable."""
        return replace(
            self,
            leave=lambda status: [cgen.Assign(variable, status), goto(target)],
            trying=f"REW_TRY_ELSE({{}}, {variable}, {target})",
        )

    def reserve(self, *names: str) -> None:
        for name in names:
            self.taken.bind(name, 1)

    def fresh(self, hint: str) -> str:
        name = stem = _local(hint or "v")
        if stem.startswith(f"{self.unit.names.prefix}__"):
            name = stem = f"v_{stem}"
        number = self.taken.get(stem, 1)
        while name in self.taken or name in ("cx", "status"):
            number += 1
            name = f"{stem}{number}"
        self.taken.bind(stem, number)
        if name != stem:
            self.taken.bind(name, 1)
        return name

    def declare(self, parameter: Parameter) -> list[str]:
        """Names a variable, and gives the C declarations that it comes to."""
        hint = self.hints.get(parameter, parameter.name) if isinstance(parameter, Var) else parameter.name
        name, (_, *others) = self.fresh(hint), self.values(parameter)
        self.bound.bind(parameter, (name, *(self.fresh(f"{name}_{other}") for other in others)))
        return self.declarations(parameter)

    def declarations(self, parameter: Parameter, name: str = "") -> list[str]:
        """Under its own names, unless one is given for them all."""
        forms = self.values(parameter).values()
        names = [name] * len(forms) if name else self.bound[parameter]
        return [form.format(own) for form, own in zip(forms, names, strict=True)]

    def values(self, parameter: Parameter) -> dict[str, str]:
        """How to declare each of the C values that it comes to, by what that is."""
        match parameter:
            case Var(type=type_):
                return {"value": declare(c_type(type_), "{}")}
            case Handle(type=Array() as array):
                return _window(is_matrix(array.vector))
            case Handle(type=Arrow(parameters, result)):
                types = ", ".join([*map(c_type, parameters), "void *"])
                return {"function": declare(c_type(result), f"(*{{}})({types})"), "context": "void *{}"}
        assert isinstance(parameter, Root)
        store, const = parameter.store, "const " * (parameter.kind == "borrowed")
        place = {"tree": f"{const}rew_tree *{{}}", "at": "rew_pos {}"}
        if not isinstance(store, ArrayStore):
            return {"link": f"rew_link {'*' * self.is_addressed(parameter)}{{}}"} if store.counted else place
        row = {} if not store.trees else {"links": f"{const}rew_word *{{}}"} if store.trees.counted else place
        return row | ({"record": "void *{}"} if store.layout == "inline" else _window(matrix=False))

    def is_addressed(self, root: Root) -> bool:
        """Whether a counted root is the address of its link, and not that link itself."""
        return root.kind == "owned" or (root.kind == "scratch" and self.piece)

    def tree(self, root: Root) -> str:
        return self.bound[root][0]

    def store(self, root: Root) -> str:
        return f"&{self.unit.names.store(root.store.pool or root.store)}"

    def plane(self, root: Root, plane: Plane) -> str:
        return f"{self.unit.plane(root.store, plane.name, plane.type, plane.offset)}({self.tree(root)})"

    def tags(self, root: Root) -> str:
        return self.plane(root, Plane(f"{root.store.name}_tags", root.store.tag_type, 0))

    def opened(self, root: Root, close: str, once: bool = True) -> Code:
        """From here on, a fault runs `close` on its way out. `once` says that it must not run twice."""
        variable = self.scratch[-1].variable if self.scratch else self.fresh("fault")
        declared: Code = [] if self.scratch else [cgen.Assign(f"rew_status {variable}", "REW_OK")]
        onward = [goto(self.scratch[-1].label)] if self.scratch else self.leave(variable)
        flag, closing = cgen.Collection([]), cgen.Collection([cgen.Statement(close)])
        self.scratch += (
            own := Scratch(root, close, once, variable, f"release_{next(self.serial)}", flag, closing),
        )
        return [*declared, flag, branch("0", [label(own.label), closing, *onward])]

    def closed(self, root: Root) -> Code:
        own = next(each for each in reversed(self.scratch) if each.root is root)
        code: Code = [cgen.Statement(own.close)]
        if own.once and own is not self.scratch[-1]:
            # No name of the user's starts so.
            flag = f"rew_must_{own.label}"
            own.flag.contents, own.closing.contents = (
                [cgen.Assign(f"bool {flag}", "true")],
                [when(flag, own.close)],
            )
            code.append(cgen.Assign(flag, "false"))
        self.forget(root)
        return code

    def forget(self, root: Root) -> None:
        self.scratch = tuple([each for each in self.scratch if each.root is not root])

    def fault(self, status: str) -> Code:
        if not self.scratch:
            return self.leave(status)
        return [cgen.Assign(self.scratch[-1].variable, status), goto(self.scratch[-1].label)]

    def attempt(self, call: str, undo: Code | None = None) -> cgen.Generable:
        """Runs a call that gives a status, and leaves with it unless it is `REW_OK`. A fault arises here."""
        site = self.span and self.unit.sites.address(self.span)
        return self.forward(f"rew_at(cx, {site}, {call})" if site else call, undo)

    def forward(self, call: str, undo: Code | None = None) -> cgen.Generable:
        """The same for a call whose faults have their sites already."""
        if self.scratch and not undo:
            return cgen.Statement(
                f"REW_TRY_ELSE({call}, {self.scratch[-1].variable}, {self.scratch[-1].label})"
            )
        if self.trying and not undo:
            return cgen.Statement(self.trying.format(call))
        failed = branch("REW_UNLIKELY(status != REW_OK)", [*(undo or []), *self.fault("status")])
        return cgen.Block([cgen.Statement(f"rew_status status = {call}"), failed])
