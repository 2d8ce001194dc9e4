"""What inference has found in one definition, and the rules that patterns and expressions share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from rew.lang import limits, syntax
from rew.lang.check.scope import FunctionParameter, FunctionSymbol, Meaning
from rew.lang.check.types.declarations import TOO_NESTED, Declarations
from rew.lang.check.types.generics import TypeVariable
from rew.lang.check.unify import (
    ARRAYS,
    INVALID,
    Argument,
    FunctionType,
    Open,
    OpenArray,
    OpenProduct,
    Unknown,
    array_depth,
    known,
    open_leaves,
    settled,
    unify,
)
from rew.lang.diagnostics import Diagnostic, Note, counted, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.flatten import contained
from rew.lang.numbers import fitted
from rew.lang.program import Extern
from rew.lang.source import Span
from rew.lang.spelling import PythonSource, either, spelled, spelled_function
from rew.lang.types import BOOL, I64, PTR, STR, U8, Constructor, Product, Scalar, Type, Variant


class Applied(NamedTuple):
    """The signature of a function at one mention, with its type arguments."""

    arguments: Sequence[Open]
    parameters: Sequence[Open | FunctionType]
    result: Open


class InferenceResults:
    """`numbers` are the values of `numbered` variants that stand as numbers. Only the DSL has any.

    `constructed` has the index of a constructor, and those of its fields as they are written. `fields` has
    the types that are declared for those, and for fields that are read or changed. A definition `resizes` if
    it may change the length of an array whose whole type is a variable.
    """

    def __init__(self, declared: Declarations, numbered: Set[str], report: list[Diagnostic]) -> None:
        self.types: dict[syntax.Node, Open] = {}
        self.meanings: dict[syntax.Name, Meaning] = {}
        self.cast_operands: list[syntax.Expression] = []
        self.ordered: list[syntax.Expression] = []
        self.annotations: dict[syntax.Annotated, Type] = {}
        self.loop_states: list[Open] = []
        self.stands_for: dict[syntax.Expression, syntax.Expression] = {}
        self.applied: dict[syntax.Node, Applied] = {}
        self.passed: dict[syntax.Node, FunctionParameter | Extern] = {}
        self.constructed: dict[syntax.Node, tuple[int, Sequence[int]]] = {}
        self.fields: dict[syntax.Node, list[Open]] = {}
        self.arguments: list[Argument] = []
        self.resizes = False
        self.numbers: dict[syntax.Node, Variant] = {}
        self._declared = declared
        self._numbered = numbered
        self._report = report
        self._reals: list[tuple[Open, Open]] = []
        self._literals: list[syntax.Constant] = []
        self._arrays: dict[syntax.Node, OpenArray] = {}
        self._text_bytes = 0

    @property
    def size(self) -> int:
        """How many nodes have been typed. Each byte of a string is one."""
        return len(self.types) + self._text_bytes

    @property
    def well_typed(self) -> bool:
        """False if the definition touches something that has an error."""
        return not any(map(is_invalid, self._distinct()))

    @property
    def has_storage(self) -> bool:
        """Whether some value could be stored in several ways."""
        return self._declared.variants.has_optionals or any(map(array_depth, self._distinct()))

    @property
    def callees(self) -> list[FunctionSymbol]:
        return [meaning for meaning in self.meanings.values() if isinstance(meaning, FunctionSymbol)]

    def _distinct(self) -> Iterable[Open]:
        types = [*self.types.values(), *self.arguments]
        for applied in self.applied.values():
            for each in applied.parameters:
                types += (*each.parameters, each.result) if isinstance(each, FunctionType) else ()
        return {id(type_): type_ for type_ in map(known, types)}.values()

    def meant(self, node: syntax.Expression) -> syntax.Expression:
        while node in self.stands_for:
            node = self.stands_for[node]
        return node

    def arguments_for(self, variables: Sequence[Type]) -> dict[Open, Open]:
        """New ones, for a mention of something generic."""
        new = [Argument() for _ in variables]
        self.arguments += new
        return dict(zip(variables, new, strict=True))

    def field_types(self, node: syntax.Construct | syntax.ConstructorPattern, expected: Open) -> list[Open]:
        """Of the fields as they are written."""
        types, constructor = self._declared, self._declared.constructor(node.name)
        if constructor is None:
            types.unknown("constructor", node.name, types.names.known("constructor", node.name))
            self._give_up(node, expected)
            return [INVALID] * len(node.fields)
        arguments = self.arguments_for(constructor.variant.arguments)
        self.expect(node, types.variants.opened(constructor.variant, arguments, node.span), expected)
        if (positions := self._positions(node, constructor)) is None:
            return [INVALID] * len(node.fields)
        self.constructed[node] = constructor.index, positions
        self.fields[node] = [
            types.variants.opened(constructor.fields[n].type, arguments, node.span) for n in positions
        ]
        return self.fields[node]

    def _positions(
        self, node: syntax.Construct | syntax.ConstructorPattern, owner: Constructor
    ) -> list[int] | None:
        names, errors = [field.name for field in owner.fields], self.errors
        positions = list(range(unnamed := len(node.fields) - len(node.labels)))
        spelling = [
            f"{f.name}: " * bool(f.name and node.labels) + shown(f.type, node.span) for f in owner.fields
        ]
        hint = f"it is `{owner.name}({', '.join(spelling)})`" if names else None
        self.check_labels(node.labels)
        for label in node.labels:
            if label.text not in names:
                similar = did_you_mean(label.text, filter(None, names))
                self.error(f"`{owner.name}` has no field `{label.text}`", label.span, similar or hint)
            elif names.index(label.text) < unnamed:
                self.error(f"field `{label.text}` is given by its position already", label.span, hint)
            else:
                positions.append(names.index(label.text))
        if self.errors > errors:
            return None
        if len(positions) == len(names) or (node.labels and isinstance(node, syntax.ConstructorPattern)):
            return positions
        if node.labels:
            missing = next(n for n in range(len(names)) if n not in positions)
            self.error(
                f"the field `{names[missing] or missing}` of `{owner.name}` is missing", node.span, hint
            )
        else:
            self.error(f"`{owner.name}` has {counted(len(names), 'field')}, not {unnamed}", node.span, hint)
        return None

    def check_labels(self, labels: Sequence[syntax.Name]) -> None:
        for index, label in enumerate(labels):
            if any(earlier.text == label.text for earlier in labels[:index]):
                self.error(f"field `{label.text}` is given twice", label.span)

    def absent(self, node: syntax.Absent) -> None:
        """`None` has the shape of any type."""
        self._declared.variants.optional(I64, node.span)

    def item_types(self, node: syntax.Tuple | syntax.TuplePattern, expected: Open) -> Sequence[Open]:
        found, count = known(expected), len(node.items)
        if isinstance(found, Product | OpenProduct) and len(found.items) == count:
            return found.items
        product = OpenProduct(tuple(Unknown() for _ in node.items))
        if unify(product, expected):
            return product.items
        self.error(f"expected `{shown(expected, node.span)}`, found a tuple of {count}", node.span)
        return [INVALID] * count

    def element_type(self, node: syntax.Node, expected: Open) -> Open:
        """Of a node that makes or matches an array."""
        if element := self.element_of(node, expected):
            return element
        self.error(f"expected `{shown(expected, node.span)}`, found an array", node.span)
        return INVALID

    def element_of(self, node: syntax.Node, type_: Open) -> Open | None:
        """`None` if the type cannot be an array."""
        if isinstance(found := known(type_), ARRAYS):
            return found.element
        self._arrays[node] = array = OpenArray(Unknown())
        return array.element if unify(array, found) else None

    def text(self, node: syntax.Text, expected: Open) -> None:
        self._text_bytes += len(node.value)
        if not unify(STR, expected):
            character = either(node.span, rew="'a'", python='ord("a")')
            is_character = len(node.value) == 1 and unify(Unknown("integer"), expected)
            hint = f"a character is a number, written `{character}`" if is_character else None
            message = f"expected `{shown(expected, node.span)}`, found a string"
            self.error(message, node.span, hint)

    def literal(self, node: syntax.Constant, expected: Open) -> None:
        if isinstance(node.value, bool):
            self.expect(node, BOOL, expected)
        elif unify(Unknown("float" if isinstance(node.value, Decimal) else "number"), expected):
            self._literals.append(node)
        else:
            found = "float" if isinstance(node.value, Decimal) else "int"
            wanted = shown(expected, node.span)
            self.error(f"expected `{wanted}`, found the {found} `{node.span.text}`", node.span)

    def real(self, number: Open) -> Open:
        """The float that a number becomes. Whether it is one already may be found only later."""
        found = known(number)
        if found is INVALID or (isinstance(found, Scalar | Unknown) and found.kind == "float"):
            return found
        self._reals.append((number, result := Unknown("float")))
        return result

    def check_settled(self) -> None:
        """Check what had to wait until every type was known."""
        if self._reals:  # What a loop counts stays an integer, and a literal is written as the float.
            for leaf in {leaf for state in self.loop_states for leaf in open_leaves(state)}:
                if isinstance(leaf, Unknown) and leaf.kind == "number":
                    leaf.kind = "integer"
            for number, result in self._reals:
                unify(number, result)
        for node, array in self._arrays.items():
            if array_depth(array) > limits.ARRAY_NESTING:
                raise SpecError([Diagnostic(TOO_NESTED, node.span)])
        for operand in self.ordered:
            if PTR in contained(type_ := settled(self.types[operand])):
                message = f"values of `{spelled(type_, operand.span)}` have no order, since a `ptr` has none"
                self.error(message, operand.span)
        for literal in self._literals:
            type_ = settled(self.types[literal])
            if type(type_) is Scalar and type_.is_number and fitted(literal.value, type_) is None:
                name = spelled(type_, literal.span)
                hint = f"`{name}` holds {type_.least} to {type_.greatest}" if type_.is_integer else None
                self.error(f"`{literal.span.text}` does not fit in `{name}`", literal.span, hint)
            elif type_ == U8 and literal.value > 0x7F and literal.span.text.startswith("'"):
                hint = "a string holds it as several bytes of UTF-8; compare a slice with a string"
                self.error(f"`{literal.span.text}` is not one byte", literal.span, hint)
        for operand in self.cast_operands:
            type_ = settled(self.types[operand])
            if type_ not in (BOOL, INVALID) and not (isinstance(type_, Scalar) and type_.is_number):
                message = f"a cast takes a number or a `bool`, not `{spelled(type_, operand.span)}`"
                self.error(message, operand.span)

    def expect(self, node: syntax.Node, found: Open, expected: Open) -> None:
        if found is INVALID:
            self._give_up(node, expected)
        elif not unify(found, expected) and not unify(self.as_number(node, found), expected):
            self.numbers.pop(node, None)
            self.mismatch(node, found, expected)

    def is_numbered(self, type_: Open) -> bool:
        return isinstance(found := known(type_), Variant) and found.name in self._numbered

    def as_number(self, node: syntax.Node, type_: Open) -> Open:
        """The type of a node where a number is wanted. A numbered variant then acts as a literal does."""
        if isinstance(found := known(type_), Variant) and self.is_numbered(found):
            self.numbers[node] = found
            return Unknown("number")
        return type_

    def _give_up(self, node: syntax.Node, expected: Open) -> None:
        self.types[node] = INVALID
        unify(INVALID, expected)

    @property
    def errors(self) -> int:
        return len(self._report)

    def mismatch(self, node: syntax.Node, found: Open, expected: Open) -> None:
        message = f"expected `{shown(expected, node.span)}`, found `{shown(found, node.span)}`"
        self.error(message, node.span, cast_hint(found, expected, node.span))

    def explain(self, errors: int, hint: str) -> None:
        """Give a hint to what has been reported since there were so many errors."""
        self._report[errors:] = [replace(each, hint=each.hint or hint) for each in self._report[errors:]]

    def error(self, message: str, span: Span, hint: str | None = None, note: Note | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint, (note,) if note else ()))


def shown(type_: Open | FunctionType, span: Span) -> str:
    if isinstance(type_, FunctionType):
        return spelled_function([*map(settled, type_.parameters)], settled(type_.result), type_.pure, span)
    return spelled(settled(type_), span)


def cast_hint(found: Open, expected: Open, span: Span) -> str | None:
    have, want = settled(found), settled(expected)
    if isinstance(have, Variant) and isinstance(want, Variant):
        if have.family == want.family:
            return "one instance is never converted to another"
        if have.family.rpartition(".")[2] == want.family.rpartition(".")[2]:
            return "each `use ... as` has types of its own; those of a module used without a name are shared"
    if type(have) is Scalar and isinstance(want, TypeVariable) and isinstance(span.source, PythonSource):
        return f"annotate this as `{want}` too"
    if type(have) is Scalar and isinstance(want, Scalar) and have.is_number and want.is_number:
        return f"numbers are never converted silently; write `{spelled(want, span)}(...)`"
    return None


def is_invalid(type_: Open) -> bool:
    return any(leaf is INVALID for leaf in open_leaves(type_))
