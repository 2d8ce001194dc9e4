"""C expressions to terms. Every conversion is explicit, and an address counts in the elements it leads to."""

from __future__ import annotations

import ctypes
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

from rew.idioms.c.nodes import Declaration, Kind, Node, Type
from rew.idioms.c.tree import Unit
from rew.idioms.terms import Address, Assign, CType, Integer, Load, Op, Real, Refusal, Symbol, Term, type_of

Limits: TypeAlias = Mapping[CType, tuple[int, int]]

ROW = "REW_ROW"  # The macro that gives the length of an array's rows

_PURE = re.compile(
    r"(fabs|sqrt|cbrt|exp|exp2|expm1|log|log2|log10|log1p|pow|hypot|a?(sin|cos|tan)h?|atan2|erfc?|floor|ceil"
    r"|round|trunc|fmin|fmax|fmod|fma|copysign)[fl]?|l{0,2}abs"
)
_MIRRORED = {">": "<", ">=": "<="}
_DEEPEST_CALL = 3
_OBSCURE = "it has an expression that rules cannot speak of"


@dataclass(frozen=True, slots=True)
class Name:
    """What a symbol stands for: a variable, a constant, or the length of a row of the variable `rows_of`."""

    text: str
    type: CType
    declaration: Declaration | None = None
    value: int | None = None
    rows_of: Declaration | None = None


class Expressions:
    """A rule's symbols are negative, and its constants are plain numbers. The increments and assignments
    inside an expression are gathered in `before` and `after`."""

    def __init__(self, unit: Unit, limits: Limits, *, is_rule: bool = False) -> None:
        self.unit, self.limits, self.is_rule = unit, limits, is_rule
        self.names: dict[int, Name] = {}
        self.before: list[Assign] = []
        self.after: list[Assign] = []
        self._symbols: dict[Name, Symbol] = {}
        self._variables: dict[Declaration, Symbol] = {}
        self._calls: list[Mapping[Declaration, Term]] = []  # The arguments of the helpers being written out

    @property
    def _keeps_names(self) -> bool:
        """Whether a constant's name will mean the same where the new text stands."""
        return not self.is_rule and not self._calls

    def symbol(self, name: Name) -> Symbol:
        if name not in self._symbols:
            number = -len(self.names) - 1 if self.is_rule else len(self.names)
            self.names[number], self._symbols[name] = name, Symbol(name.type, number)
        return self._symbols[name]

    def variable(self, declaration: Declaration) -> Symbol:
        if self._calls:
            raise Refusal(f"a function that it calls needs the variable `{declaration.name}`")
        if declaration not in self._variables:
            if declaration.type.is_volatile:
                raise Refusal(f"`{declaration.name}` is volatile")
            name = Name(declaration.name, declaration.type.value or CType.Pointer, declaration)
            self._variables[declaration] = self.symbol(name)
        return self._variables[declaration]

    def scalar(self, node: Node) -> CType:
        found = self.unit.type(node)
        if found.is_volatile:
            raise Refusal("it has a volatile access")
        if not (value := found.value):
            raise Refusal(f"it computes with a `{found.spelling}`")
        return value

    def value(self, node: Node) -> Term:
        match node.kind, node.children:
            case Kind.UNEXPOSED_EXPRESSION, [inner] if inner.kind >= Kind.UNEXPOSED_EXPRESSION:
                return self._cast(node, inner)
            case Kind.NAME, _:
                return self._name(node)
            case Kind.SUBSCRIPT | Kind.MEMBER, _:
                return self._load(node)
            case Kind.BINARY | Kind.COMPOUND_ASSIGNMENT, [left, right]:
                return self._binary(node, left, right)
            case Kind.PARENTHESES, [inner]:
                return self._macro(node) or self.value(inner)
            case Kind.INTEGER | Kind.REAL | Kind.CHARACTER | Kind.SIZEOF, _:
                return self._macro(node) or self._literal(node)
            case Kind.UNARY, [inner]:
                return self._unary(node, inner)
            case Kind.CAST, [*_, inner]:
                return self._cast(node, inner)
            case Kind.CONDITIONAL, [test, yes, no]:
                first = self.value(test)
                with self.without_effects():
                    return Op("?:", self.scalar(node), (first, self.value(yes), self.value(no)))
            case Kind.CALL, [callee, *arguments]:
                return self._call(node, callee, arguments)
        raise Refusal(_OBSCURE)

    @contextmanager
    def without_effects(self) -> Iterator[None]:
        count = len(self.before) + len(self.after)
        yield
        if len(self.before) + len(self.after) > count:
            raise Refusal("it changes something inside a condition or a call")

    def _place(self, node: Node) -> Term:
        """What an assignment writes to."""
        if self.unit.type(node).has_rows:
            raise Refusal("it moves a pointer to rows")
        return self.value(node)

    def _convert(self, term: Term, to: CType) -> Term:
        if (source := type_of(term)) is to:
            return term
        if CType.Pointer in (source, to):
            raise Refusal("it converts between a pointer and a number")
        match term:
            case Integer(_, n) if to.is_integer and self._holds(source, n, n) and self._holds(to, n, n):
                return Integer(to, n)
            case Integer(_, n) if to.is_real and self._holds(source, n, n) and abs(n) < 1 << 24:
                return Real(to, float(n))
            case Real(_, x) if to.is_real and (to is not CType.Float or 1e-37 < abs(x) < 1e38 or not x):
                return Real(to, ctypes.c_float(x).value if to is CType.Float else x)
        if source.is_real or to.is_real or to is CType.Boolean:
            return Op("convert", to, (term,))
        return Op("widen" if self._holds(to, *self.limits[source]) else "wrap", to, (term,))

    def _holds(self, type_: CType, least: int, greatest: int) -> bool:
        return self.limits[type_][0] <= least and greatest <= self.limits[type_][1]

    def _literal(self, node: Node) -> Term:
        value, type_ = self.unit.constant(node), self.scalar(node)
        if isinstance(value, int):
            return Integer(type_, value)
        if value is None or not math.isfinite(value) or type_ is CType.LongDouble:
            raise Refusal(_OBSCURE)
        return Real(type_, value)

    def _macro(self, node: Node) -> Term | None:
        """A size keeps its name, so that the raised program still follows the macro."""
        if not self._keeps_names or not self.unit.is_in_macro(node):
            return None
        if not (type_ := self.unit.type(node).scalar) or not type_.is_integer:
            return None
        names = (self.unit.declaration(part) for part in node.walk() if part.kind == Kind.NAME)
        if any(name.kind != Kind.ENUM_CONSTANT for name in names) or not (macro := self.unit.macro_of(node)):
            return None
        value = self.unit.constant(node)
        return self.symbol(Name(macro, type_, value=value)) if isinstance(value, int) else None

    def _name(self, node: Node) -> Term:
        declaration = self.unit.declaration(node)
        if declaration.kind == Kind.ENUM_CONSTANT:
            literal = self._literal(node)
            if not self._keeps_names or not isinstance(literal, Integer):
                return literal
            return self.symbol(Name(declaration.name, literal.type, declaration, literal.value))
        variable = (self._calls and self._calls[-1].get(declaration)) or self.variable(declaration)
        self.scalar(node)
        return self._flat(variable, declaration.type)

    def _flat(self, pointer: Term, type_: Type) -> Term:
        """A pointer to rows, as one to their elements. A rule's stands for either."""
        if self.is_rule or not (type_.element and type_.has_rows):
            return pointer
        return self._retyped(pointer, type_.element.leaf)

    def _retyped(self, pointer: Term, element: Type) -> Term:
        if element.is_volatile:
            raise Refusal("it has a volatile access")
        if not element.scalar or element.scalar is CType.Pointer:
            raise Refusal(f"it takes memory for an array of `{element.spelling}`")
        return Op(f"({'const ' * element.is_const}{element.scalar.value} *)", CType.Pointer, (pointer,))

    def _cast(self, node: Node, inner: Node) -> Term:
        term = self.value(inner)
        if (to := self.scalar(node)) is not CType.Pointer or type_of(term) is not CType.Pointer:
            return self._convert(term, to)
        old, new = self.unit.type(inner), self.unit.type(node)
        if not old.element or not new.element:
            raise Refusal(_OBSCURE)
        if old is new or old.element.leaf.bare == new.element.leaf.bare:
            return term
        if node.kind != Kind.CAST and self.unit.extent(node) != self.unit.extent(inner):
            raise Refusal(_OBSCURE)  # Such as `va_arg`
        return self._retyped(term, new.element.leaf)

    def _load(self, node: Node) -> Term:
        address, type_ = self._address(node), self.unit.type(node)
        if not type_.is_array:
            return self._flat(Load(self.scalar(node), address), type_)
        return self._retyped(address, type_.leaf) if node.kind == Kind.MEMBER else address

    def _address(self, node: Node) -> Term:
        match (node := node.unwrapped()).kind, node.children:
            case Kind.SUBSCRIPT, [left, right]:
                return self._moved("+", left, right)
            case Kind.UNARY, [inner] if self.unit.operator(node) == "*":
                return self.value(inner)
            case Kind.MEMBER, [owner] if (member := self.unit.declaration(node)).has_address:
                through = self.unit.type(owner).element
                start, record = (
                    (self.value(owner), through) if through else (self._address(owner), self.unit.type(owner))
                )
                if member.name.isidentifier():
                    return Op(f"->{member.name} of {record.bare}", CType.Pointer, (start,))
            case Kind.NAME, _ if (declaration := self.unit.declaration(node)).has_address:
                if not declaration.type.is_array and declaration.kind != Kind.FUNCTION:
                    return Address(self.variable(declaration).number)
        raise Refusal(_OBSCURE)

    def _moved(self, sign: str, pointer: Node, index: Node) -> Term:
        if not self.unit.type(pointer).element:
            pointer, index = index, pointer
        start, offset = self.value(pointer), self.value(index)
        element = self.unit.type(pointer).element
        if not element or self.unit.type(index).element or element.spelling.endswith("void"):
            raise Refusal("it subtracts pointers, or moves one that has no type")
        if element.is_array:
            offset = Op("*", CType.Long, (offset, self._row(pointer, element)))
        return Op(sign, CType.Pointer, (start, offset))

    def _row(self, pointer: Node, row: Type) -> Term:
        """The elements in a row. `sizeof` knows them even after the variable that gave them has changed."""
        levels = [row]
        while (inner := levels[-1].element) and inner.is_array:
            levels.append(inner)
        if self._keeps_names and (path := self._path(pointer)):
            root = next(self.unit.declaration(part) for part in pointer.walk() if part.kind == Kind.NAME)
            names = (
                Name(f"{ROW}({path}{'[0]' * depth})", CType.LongLong, value=level.length, rows_of=root)
                for depth, level in enumerate(levels)
            )
            return reduce(lambda a, b: Op("*", CType.Long, (a, b)), list[Term](map(self.symbol, names)))
        lengths = [level.length for level in levels if level.length is not None]
        if len(lengths) == len(levels):
            return Integer(CType.Long, math.prod(lengths))
        by_name = {declaration.name: symbol for declaration, symbol in self._variables.items()}
        product: Term = Integer(CType.Long, 1)
        for length in re.findall(r"\[(.*?)\]", row.spelling):
            if not self.is_rule or self._calls or not (length.isdigit() or length in by_name):
                raise Refusal("the length of a row is not a parameter, nor that of a named array")
            factor = Integer(CType.Long, int(length)) if length.isdigit() else by_name[length]
            product = Op("*", CType.Long, (product, factor))
        return product

    def _path(self, node: Node) -> str | None:
        """An expression with the same rows, and without effects."""
        match node.kind, node.children:
            case Kind.NAME, _:
                return self.unit.declaration(node).name
            case Kind.UNEXPOSED_EXPRESSION | Kind.PARENTHESES, [inner]:
                return self._path(inner)
            case Kind.SUBSCRIPT | Kind.UNARY, [inner, *_] if self.unit.type(inner).element:
                if node.kind == Kind.SUBSCRIPT or self.unit.operator(node) == "*":
                    return (path := self._path(inner)) and f"{path}[0]"
            case Kind.BINARY, [inner, _] if (
                self.unit.type(inner).element and self.unit.operator(node) in "+-"
            ):
                return self._path(inner)
            case Kind.MEMBER, [owner]:
                mark = "->" if self.unit.type(owner).element else "."
                return (path := self._path(owner)) and path + mark + self.unit.declaration(node).name
        return None

    def _unary(self, node: Node, inner: Node) -> Term:
        match operator := self.unit.operator(node):
            case "*":
                return self._load(node)
            case "&" if not self.unit.type(inner).is_array:
                return self._address(inner)
            case "+" | "__extension__":
                return self.value(inner)
            case "-" | "~" | "!":
                match operand := self.value(inner):
                    case Real(_, x) if operator == "-" and x:
                        return replace(operand, value=-x)
                    case Integer(CType.Int, n) if operator == "-":
                        return replace(operand, value=-n)
                return Op(operator, self.scalar(node), (operand,))
            case "++" | "--" | "_++" | "_--":
                step = self.increment(node)
                if operator.startswith("_") and not isinstance(step.place, Symbol):
                    raise Refusal("it increments an element inside an expression")
                (self.after if operator.startswith("_") else self.before).append(step)
                return step.place
        raise Refusal(_OBSCURE)

    def increment(self, node: Node) -> Assign:
        place, one = self._place(node.children[0]), Integer(CType.Int, 1)
        within = self._promoted(type_of(place))
        step = one if within is CType.Pointer else self._convert(one, within)
        return self._update(place, self.unit.operator(node)[-1], step, within)

    def _promoted(self, type_: CType) -> CType:
        return CType.Int if type_.is_integer and self._holds(CType.Int, *self.limits[type_]) else type_

    def _update(self, place: Term, operator: str, operand: Term, within: CType) -> Assign:
        value = Op(operator, within, (self._convert(place, within), operand))
        return Assign(place, self._convert(value, type_of(place)))

    def _binary(self, node: Node, left: Node, right: Node) -> Term:
        operator = self.unit.operator(node)
        if operator == "=" or node.kind == Kind.COMPOUND_ASSIGNMENT:
            place, operand = self._place(left), self.value(right)
            keeps_type = operator in ("<<=", ">>=") or type_of(place) is CType.Pointer
            within = self._promoted(type_of(place)) if keeps_type else type_of(operand)
            is_plain = operator == "="
            self.before.append(
                Assign(place, operand) if is_plain else self._update(place, operator[:-1], operand, within)
            )
            return place
        if operator == ",":
            raise Refusal("it has a comma inside an expression")
        if (type_ := self.scalar(node)) is CType.Pointer or (
            operator == "-" and self.unit.type(left).element
        ):
            return self._moved(operator, left, right)
        if operator in ("==", "!=") and self.unit.type(left).element:
            for pointer, other in (left, right), (right, left):
                if self._is_zero(other):
                    is_null = Op("!", type_, (self.value(pointer),))
                    return is_null if operator == "==" else Op("!", type_, (is_null,))
        first = self.value(left)
        if operator in ("&&", "||"):
            with self.without_effects():
                return Op(operator, type_, (first, self.value(right)))
        if operator in _MIRRORED:
            return Op(_MIRRORED[operator], type_, (self.value(right), first))
        return Op(operator, type_, (first, self.value(right)))

    def _is_zero(self, node: Node) -> bool:
        if node.kind in (Kind.CAST, Kind.PARENTHESES) or (
            node.kind == Kind.UNEXPOSED_EXPRESSION and len(node.children) == 1
        ):
            return self._is_zero(node.children[-1])
        return node.kind == Kind.INTEGER and self.unit.constant(node) == 0

    def _call(self, node: Node, callee: Node, arguments: list[Node]) -> Term:
        named = [self.unit.declaration(part) for part in callee.walk() if part.kind == Kind.NAME]
        if len(named) == 1 and named[0].is_system and _PURE.fullmatch(named[0].name):
            return Op(named[0].name, self.scalar(node), tuple(map(self.value, arguments)))
        match callee.children:
            case [Node(Kind.NAME) as name] if function := self.unit.static_function(name):
                if len(self._calls) < _DEEPEST_CALL and (result := self._written_out(function, arguments)):
                    return result
        raise Refusal(f"it calls `{named[0].name}`" if named else "it calls a function")

    def _written_out(self, function: Node, arguments: list[Node]) -> Term | None:
        """The result of a helper whose body is one `return`."""
        own = [self.unit.declaration(node) for node in function.children if node.kind == Kind.PARAMETER]
        values = list(map(self.value, arguments))
        if [p.type.value for p in own] != list(map(type_of, values)) or any(p.type.has_rows for p in own):
            return None
        match function.children[-1].children:
            case [Node(Kind.RETURN, children=[result])]:
                self._calls.append(dict(zip(own, values, strict=True)))
                with self.without_effects():
                    value = self.value(result)
                self._calls.pop()
                return value
        return None
