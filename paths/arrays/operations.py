"""The operators on arrays as checks, followed by actions that cannot fail."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from rew.lang.program import Constant, Operator, Variable
from rew.lang.source import Span
from rew.lang.types import I64, Array, Type
from rew.paths.core import ir as core
from rew.paths.core.ir import Action, Atom, Let, Operation
from rew.paths.scoped import Scoped
from rew.paths.trees import erased


@dataclass(frozen=True, slots=True)
class Known:
    """What is known of the variables of one definition: how each is defined, and how long some arrays are."""

    definitions: dict[Variable, Operation] = field(default_factory=dict)
    lengths: dict[Atom, Atom] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Operations:
    """Appends to `lets`. `earlier` has the lengths that have been taken and the checks that have been made on
    the way there. To repeat one after a call would keep that from being a tail call."""

    known: Known
    lets: list[Let]
    span: Span
    earlier: Scoped[Hashable, Atom] = field(default_factory=Scoped)

    def once(self, key: Hashable, operation: Operation) -> Atom:
        if key not in self.earlier:
            self.earlier.bind(key, self.let(I64, operation))
        return self.earlier[key]

    def let(self, type_: Type, operation: Operation, name: str = "") -> Variable:
        self.lets.append(Let(variable := Variable(name, type_), operation))
        self.known.definitions[variable] = operation
        return variable

    def number(self, value: int) -> Constant:
        return Constant(I64, self.span, value)

    def apply(self, operator: Operator, *operands: Atom, type_: Type = I64) -> Atom:
        match operator, operands:
            case "add" | "sub", (left, Constant(value=0)):
                return left
            case "add" | "sub", (Constant(value=int() as a), Constant(value=int() as b)) if min(a, b) >= 0:
                if max(a, b) < 1 << 62 and type_ == I64:
                    return self.number(a + b if operator == "add" else a - b)
            case "cast", (value,) if value.type == type_:
                return value
        return self.let(type_, core.Apply(operator, operands, self.span))

    def act(
        self,
        action: Action,
        type_: Type,
        *operands: Atom,
        length: Atom | None = None,
        name: str = "",
        fresh: bool = False,
    ) -> Atom:
        result = self.let(type_, core.OnArray(action, operands, self.span, fresh=fresh), name)
        if length:
            self.known.lengths[result] = length
        return result

    def length(self, array: Atom) -> Atom:
        assert isinstance(array.type, Array)
        if array.type.fixed:
            return self.number(array.type.capacity or 0)
        return self.known.lengths.get(array) or self.once(array, core.OnArray("len", (array,), self.span))

    def checked(self, index: Atom, relation: core.Relation, limit: Atom, message: str = "") -> Atom:
        if isinstance(index, Constant) and isinstance(limit, Constant):
            room = limit.value - index.value
            if index.value >= 0 and (room == 0 if relation == "eq" else room >= (relation == "lt")):
                return self.number(int(index.value))
        return self.once((index, relation, limit), core.Check(index, relation, limit, message, self.span))

    def primitive(
        self, operator: Operator, type_: Type, given: Sequence[Atom], checks: bool, name: str
    ) -> Atom:
        array, *others = given

        def inside(
            index: Atom, relation: core.Relation, limit: Atom | None = None, message: str = ""
        ) -> Atom:
            if not checks:
                return self.apply("cast", index)
            return self.checked(index, relation, limit or self.length(array), message)

        match operator:
            case "len":
                return self.length(array)
            case "rank" | "compare":
                return self.act(operator, type_, array, *others, name=name)
            case "index":
                return self.act("index", type_, array, inside(others[0], "lt"), name=name)
            case "slice":
                end = inside(others[1], "le")
                start = inside(others[0], "le", end, "a slice cannot start at %s and end at %zu")
                count = self.apply("sub", end, start)
                return self.act("slice", type_, array, start, count, length=count, name=name)
            case "set":
                index, length = inside(others[0], "lt"), self.known.lengths.get(array)
                return self.act(
                    "set", type_, self.stored(array, type_), index, others[1], length=length, name=name
                )
        assert isinstance(type_, Array)
        old, room = self.length(array), replace(type_, fixed=False)
        action: Action
        if operator == "remove_at":
            assert isinstance(array.type, Array)
            action, others, room = "remove", [inside(others[0], "lt", old)], replace(array.type, fixed=False)
        elif operator == "insert_at":
            action, others = "insert", [inside(others[0], "le", old), others[1]]
        else:
            action = "push" if operator == "push" else "concat"
        more = self.length(others[0]) if action == "concat" else self.number(1)
        new = self.apply("sub" if action == "remove" else "add", old, more)
        changed = self.act(action, room, self.stored(array, room, old), *others, length=new, name=name)
        return self.stored(changed, type_)

    def stored(self, array: Atom, type_: Type, length: Atom | None = None) -> Atom:
        """The same array in another storage, which it fits."""
        if erased(array.type) == erased(type_):
            return array
        length = length or self.length(array)
        match self.known.definitions.get(array) if isinstance(array, Variable) else None:
            case core.OnArray("slice", (whole, *_) as operands) if erased(whole.type) == erased(type_):
                # Back in the storage that it was cut from, it may stay where it is.
                return self.act("slice", type_, *operands, length=length, name=_name(array))
            case core.OnArray("convert", (whole,)) if erased(whole.type) == erased(type_):
                return whole
        return self.act("convert", type_, array, length=length, name=_name(array))

    def converted(self, array: Atom, type_: Array, shown: Array) -> Atom:
        old = array.type
        assert isinstance(old, Array)
        roomy = type_.capacity is None or (not type_.fixed and (old.capacity or 0) <= type_.capacity)
        if erased(old) == erased(type_) or (roomy and (old.capacity is not None or type_.capacity is None)):
            return self.stored(array, type_)
        message = f"an array of length %s does not fit `{shown}`"
        limit = self.number(type_.capacity or 0)
        length = self.checked(self.length(array), "eq" if type_.fixed else "le", limit, message)
        return self.stored(array, type_, length)


def _name(atom: Atom) -> str:
    return atom.name if isinstance(atom, Variable) else ""
