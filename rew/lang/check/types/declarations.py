"""The types and constructors of a program: resolving their names, and finding which are trees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from rew.lang import limits, syntax
from rew.lang.check.types.constants import Constants
from rew.lang.check.types.layouts import choose_layouts
from rew.lang.check.types.storage import excess, excess_of
from rew.lang.check.unify import INVALID, array_depth
from rew.lang.diagnostics import Diagnostic, Note, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.flatten import cells, field_types, mentioned, untupled, within
from rew.lang.records import link_count, record
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import (
    F64,
    I64,
    SCALARS,
    STR,
    Array,
    Arrow,
    Constructor,
    Field,
    Layout,
    Product,
    Scalar,
    Type,
    Variant,
    is_plain,
)

BUILT_IN_TYPES = {**SCALARS, "int": I64, "float": F64}

TOO_NESTED = f"arrays lie more deeply within each other than the limit of {limits.ARRAY_NESTING}"

_MOST_COMPARED = 5_000_000  # Pairs of characters. Hints take time, and nobody reads the thousandth.


class Declarations:
    """`recursive` has the variants that are recursive or hold one that is.

    Once a type has been reported as `oversized`, none is safe to lay out.
    """

    def __init__(self, definitions: Sequence[syntax.Definition], layout: Layout, report: list[Diagnostic]):
        self.variants: dict[str, Variant] = {}
        self.aliases: dict[str, Type] = {}
        self.constructors: dict[str, Constructor] = {}
        self.recursive: set[Variant] = set()
        self.oversized = False
        self.constants = Constants(definitions, self._integer_type)
        self._report = report
        unread = [definition.names for definition in definitions if isinstance(definition, syntax.Broken)]
        self._all_known = None not in unread
        self._broken = {name for names in unread for name in names or ()}
        self._written: dict[str, syntax.Variant | syntax.Alias] = {}
        self._compared = self._depth = 0
        self._resolving: set[str] = set()
        self._widths: dict[Variant, int] = {}
        self._unmeasured: list[tuple[Array, Span]] | None = []  # Until it is known which types are trees.
        for definition in definitions:
            if isinstance(definition, syntax.Variant | syntax.Alias):
                self._declare(definition, layout)
        variants = {self.variants[n]: d for n, d in self._written.items() if isinstance(d, syntax.Variant)}
        for variant, definition in variants.items():
            self._define(variant, definition)
        self.aliases = {
            name: self.resolve(definition.name, parameter=True)
            for name, definition in self._written.items()
            if isinstance(definition, syntax.Alias)
        }
        self._find_trees()
        report += choose_layouts(variants)
        unmeasured, self._unmeasured = self._unmeasured, None
        for array, span in unmeasured:
            self._measured(array, span)
        self._check_sizes()
        self._check_finite()

    def resolve(self, written: syntax.Type, *, parameter: bool = False) -> Type:
        """The type that is meant. A function is an error, except for a `parameter`."""
        type_ = self._resolve(written)
        if isinstance(type_, Arrow) and not parameter:
            return self._invalid("a function can only be a parameter", written.span)
        return type_

    def named(self, name: str) -> Type | None:
        if name == "str" and name not in self._written and name not in self._broken:
            return STR
        return BUILT_IN_TYPES.get(name) or self.variants.get(name) or self.aliases.get(name)

    def unknown(self, kind: str, name: syntax.Name, known: Iterable[str]) -> None:
        """Report a name that has no definition, unless a definition that was not read may hold it."""
        if self._all_known and name.text not in self._broken:
            candidates = list(known) if self._compared < _MOST_COMPARED else []
            self._compared += len(name.text) * sum(map(len, candidates))
            self._invalid(f"unknown {kind} `{name.text}`", name.span, did_you_mean(name.text, candidates))

    def twice(self, kind: str, name: syntax.Name, first: Span) -> None:
        note = Note("it is first defined here", first)
        self._report.append(Diagnostic(f"{kind} `{name.text}` is defined twice", name.span, notes=(note,)))

    def width(self, type_: Type) -> int:
        """How many scalars, tags and trees a value flattens to. An array counts with one element."""
        return sum(self._widths.get(leaf, 1) if isinstance(leaf, Variant) else 1 for leaf in within(type_))

    def _declare(self, definition: syntax.Variant | syntax.Alias, layout: Layout) -> None:
        name = definition.name
        if len(self._written) == limits.TYPES:
            raise SpecError([Diagnostic(f"more types than the limit of {limits.TYPES:,}", name.span)])
        if name.text in BUILT_IN_TYPES:
            self._invalid(f"type `{name.text}` is built in, and cannot be defined again", name.span)
        elif first := self._written.get(name.text):
            self.twice("type", name, first.name.span)
        else:
            self._written[name.text] = definition
            if isinstance(definition, syntax.Variant):
                self.variants[name.text] = Variant(name.text, layout, name.span)
            return
        if isinstance(definition, syntax.Variant):
            self._broken.update(constructor.name.text for constructor in definition.constructors)

    def _define(self, variant: Variant, definition: syntax.Variant) -> None:
        constructors: list[Constructor] = []
        for written in definition.constructors:
            name = written.name
            if len(self.constructors) == limits.CONSTRUCTORS:
                message = f"more constructors than the limit of {limits.CONSTRUCTORS:,}"
                raise SpecError([Diagnostic(message, name.span)])
            constructor = Constructor(name.text, variant, len(constructors), self._fields(written), name.span)
            constructors.append(constructor)
            if (first := self.constructors.setdefault(name.text, constructor)) is not constructor:
                self.twice("constructor", name, first.span)
        variant.constructors = tuple(constructors)

    def _fields(self, written: syntax.Constructor) -> tuple[Field, ...]:
        names: dict[str, syntax.Name] = {}
        for name in (field.name for field in written.fields if field.name):
            if (first := names.setdefault(name.text, name)) is not name:
                self.twice("field", name, first.span)
        return tuple(Field(f.name.text if f.name else None, self.resolve(f.type)) for f in written.fields)

    def _resolve(self, written: syntax.Type) -> Type:
        if isinstance(written, syntax.Name):
            return self.named(written.text) or self._expand(written)
        if self._depth > limits.SCALARS:  # Each level adds a scalar at least, and aliases can stack them up.
            return self._too_wide("this type", written.span)
        self._depth += 1
        type_ = self._compound(written)
        self._depth -= 1
        return type_

    def _compound(self, written: syntax.TupleType | syntax.ArrayType | syntax.ArrowType) -> Type:
        match written:
            case syntax.TupleType():
                product = Product(tuple([self.resolve(item) for item in written.items]))
                if self.width(product) > limits.SCALARS:
                    return self._too_wide("this tuple", written.span)
                return product
            case syntax.ArrayType():
                return self._array(written)
            case syntax.ArrowType():
                rule = "an outside function takes and returns scalars"
                if len(written.parameters) > limits.PARAMETERS:
                    return self._invalid(
                        f"more parameters than the limit of {limits.PARAMETERS}", written.span
                    )
                parameters = tuple(self._scalar(parameter, rule) for parameter in written.parameters)
                return Arrow(parameters, self._scalar(written.result, rule), written.pure)

    def _array(self, written: syntax.ArrayType) -> Type:
        element, span = self.resolve(written.element), written.span
        capacity = self._capacity(written.capacity) if written.capacity else None
        if element is INVALID or (written.capacity and not capacity):
            return INVALID
        if array_depth(element) == limits.ARRAY_NESTING:
            return self._invalid(TOO_NESTED, span)
        array = Array(element, capacity, written.fixed)
        if self._unmeasured is None:
            return self._measured(array, span)
        self._unmeasured.append((array, span))
        return array

    def _capacity(self, written: syntax.Constant | syntax.Name) -> int | None:
        text, count = written.span.text, self.constants.value(written)
        if count is not None and count > 0:
            return count
        if count is not None:
            self._invalid(f"an array's type has room for at least 1 element, not {count}", written.span)
        elif isinstance(written, syntax.Constant):
            self._invalid(f"the count of an array is an integer, not `{text}`", written.span)
        elif written.text in self.constants.definitions:
            hint = "it is an integer constant made of literals, other such constants and arithmetic"
            self._invalid(f"`{text}` cannot be the count of an array", written.span, hint)
        else:
            self.unknown("constant", written, self.constants.definitions)
        return None

    def _integer_type(self, written: syntax.Type) -> Scalar | None:
        """As `resolve`, but silent, and of use while aliases are being resolved."""
        for _ in range(len(self._written) + 1):
            if not isinstance(written, syntax.Name):
                break
            if not isinstance(alias := self._written.get(written.text), syntax.Alias):
                scalar = BUILT_IN_TYPES.get(written.text)
                return scalar if scalar and scalar.is_integer else None
            written = alias.type
        return None

    def _measured(self, array: Array, span: Span) -> Type:
        if not self.oversized and (too_much := excess_of(array)):
            hint = f"`{spelled(array.vector, span)}` has no limit"
            return self._invalid(f"`{spelled(array, span)}` has {too_much}", span, hint)
        return array

    def _expand(self, name: syntax.Name) -> Type:
        alias = self._written.get(name.text)
        if not isinstance(alias, syntax.Alias):
            self.unknown("type", name, chain(BUILT_IN_TYPES, ["str"], self._written))
            return INVALID
        if name.text in self._resolving:
            hint = "only a variant can be recursive, as in `type list = Nil | Cons(int, list)`"
            return self._invalid(f"alias `{name.text}` is defined in a cycle with itself", name.span, hint)
        self._resolving.add(name.text)
        type_ = self.aliases[name.text] = self._resolve(alias.type)
        return type_

    def _scalar(self, written: syntax.Type, rule: str) -> Scalar:
        type_ = self._resolve(written)
        if isinstance(type_, Scalar):
            return type_
        return self._invalid(f"{rule}, not `{spelled(type_, written.span)}`", written.span)

    def _find_trees(self) -> None:
        """A variant is plain if all that it holds are. What a topological sort never reaches is recursive."""
        sorter: TopologicalSorter[Variant] = TopologicalSorter()
        for variant in self.variants.values():
            variant.is_tree = True
            sorter.add(variant, *mentioned(variant))
        self.recursive.update(self.variants.values())
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            for variant in ready:
                self.recursive.remove(variant)
                variant.is_tree = not all(map(is_plain, field_types(variant)))
                if variant.is_tree:
                    continue
                if (width := 1 + sum(map(self.width, field_types(variant)))) > limits.SCALARS:
                    self._too_wide(f"plain type `{variant}`", variant.span)
                else:
                    self._widths[variant] = width
            sorter.done(*ready)

    def _check_sizes(self) -> None:
        for constructor in self.constructors.values():
            name, types = constructor.name, [field.type for field in constructor.fields]
            arity = sum(isinstance(part, Variant) and part.is_tree for part in untupled(*types))
            if arity > limits.ARITY:
                self._invalid(
                    f"`{name}` has {excess(0, arity)}", constructor.span, "keep the children in a list"
                )
            elif constructor.variant.is_tree and sum(map(self.width, types)) - arity > limits.SCALARS:
                self._too_wide(f"`{name}`", constructor.span)
            elif too_much := self._excess_in_arrays(types):
                hint = "the elements of an array without a bound lie outside the node, as one subtree"
                self._invalid(f"`{name}` has {too_much}", constructor.span, hint)

    def _excess_in_arrays(self, fields: Sequence[Type]) -> str | None:
        """What is too large in a constructor, unless one of its arrays is so alone."""
        arrays = [part for part in within(*fields) if isinstance(part, Array)]
        if self.oversized or any(map(excess_of, arrays)):
            return None
        size = sum(record(cell).size for field in fields for cell in cells(field))
        return excess(size, sum(map(link_count, fields)))

    def _check_finite(self) -> None:
        needs = {c: set(_needed(c)) for variant in self.variants.values() for c in variant.constructors}
        users: dict[Variant, list[Constructor]] = {variant: [] for variant in self.variants.values()}
        for constructor, needed in needs.items():
            for variant in needed:
                users[variant].append(constructor)
        buildable = [constructor for constructor, needed in needs.items() if not needed]
        while buildable:
            variant = buildable.pop().variant
            for constructor in users.pop(variant, ()):
                needs[constructor].remove(variant)
                if not needs[constructor]:
                    buildable.append(constructor)
        for variant in users:
            message = f"type `{variant}` has no finite value"
            hint = "give it a constructor that ends the recursion"
            self._report.append(Diagnostic(message, variant.span, hint, severity="warning"))

    def _too_wide(self, what: str, span: Span) -> Scalar:
        self.oversized = True
        return self._invalid(f"{what} holds more scalars than the limit of {limits.SCALARS:,}", span)

    def _invalid(self, message: str, span: Span, hint: str | None = None) -> Scalar:
        self._report.append(Diagnostic(message, span, hint))
        return INVALID


def _needed(constructor: Constructor) -> Iterator[Variant]:
    """The variants that every value of a constructor holds. An array that is not fixed may be empty."""
    pending = untupled(*(field.type for field in constructor.fields))
    while pending:
        if isinstance(part := pending.pop(), Variant):
            yield part
        elif isinstance(part, Array) and part.fixed:
            pending += untupled(part.element)
