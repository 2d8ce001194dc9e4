"""The types and constructors of a program: resolving their names, and finding which are trees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, alternatives, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.flatten import untupled
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import (
    F64,
    I64,
    LAYOUT_NAMES,
    SCALARS,
    Array,
    Arrow,
    Constructor,
    Field,
    Layout,
    Product,
    Scalar,
    Type,
    Variant,
)

BUILT_IN_TYPES = {**SCALARS, "int": I64, "float": F64}

# Stands for a type whose error has been reported. It agrees with every other, so no more follow.
INVALID = Scalar("?", "ptr", 0)

_LAYOUT_HINT = f"a type takes {alternatives(f'`@layout({name})`' for name in LAYOUT_NAMES)}"
_MOST_COMPARED = 5_000_000  # Pairs of characters. Hints take time, and nobody reads the thousandth.


class Declarations:
    def __init__(self, definitions: Sequence[syntax.Definition], layout: Layout, report: list[Diagnostic]):
        self.variants: dict[str, Variant] = {}
        self.aliases: dict[str, Type] = {}
        self.constructors: dict[str, Constructor] = {}
        self._report = report
        unread = [definition.names for definition in definitions if isinstance(definition, syntax.Broken)]
        self._all_known = None not in unread
        self._broken = {name for names in unread for name in names or ()}
        self._written: dict[str, syntax.Variant | syntax.Alias] = {}
        self._compared = self._depth = 0
        self._resolving: set[str] = set()
        self._widths: dict[Variant, int] = {}
        for definition in definitions:
            if isinstance(definition, syntax.Variant | syntax.Alias):
                self._declare(definition, layout)
        for definition in self._written.values():
            if isinstance(definition, syntax.Variant):
                self._define(definition)
        self.aliases = {
            name: self.resolve(definition.name, parameter=True)
            for name, definition in self._written.items()
            if isinstance(definition, syntax.Alias)
        }
        self._find_trees()
        self._check_sizes()
        self._check_finite()

    def resolve(self, written: syntax.Type, *, parameter: bool = False) -> Type:
        """The type that is meant. Arrays and functions are errors, except for a `parameter`."""
        type_ = self._resolve(written)
        if isinstance(type_, Array | Arrow) and not parameter:
            kind = "an array" if isinstance(type_, Array) else "a function"
            return self._invalid(f"{kind} can only be a parameter", written.span)
        return type_

    def named(self, name: str) -> Type | None:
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
        """How many scalars, tags and trees a value of this type flattens to."""
        return sum(self._widths.get(leaf, 1) if isinstance(leaf, Variant) else 1 for leaf in untupled(type_))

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
                self.variants[name.text] = Variant(name.text, self._layout(definition, layout), name.span)
            return
        if isinstance(definition, syntax.Variant):
            self._broken.update(constructor.name.text for constructor in definition.constructors)

    def _layout(self, definition: syntax.Variant, layout: Layout) -> Layout:
        first = next((attribute for attribute in definition.attributes if attribute.name == "layout"), None)
        for attribute in definition.attributes:
            match attribute.name, attribute.argument and attribute.argument.text:
                case "layout", _ if attribute is not first:
                    self._invalid("a type has only one `@layout`", attribute.span)
                case "layout", name if name in LAYOUT_NAMES:
                    layout = name
                case "layout", other:
                    message = f"unknown layout `{other}`" if other else "`@layout` needs the layout's name"
                    self._invalid(message, attribute.span, _LAYOUT_HINT)
                case other, _:
                    self._invalid(f"`@{other}` is not an attribute of types", attribute.span, _LAYOUT_HINT)
        return layout

    def _define(self, definition: syntax.Variant) -> None:
        variant = self.variants[definition.name.text]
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
                return Array(self._scalar(written.element, "an array holds scalars"))
            case syntax.ArrowType():
                rule = "an outside function takes and returns scalars"
                if len(written.parameters) > limits.PARAMETERS:
                    return self._invalid(
                        f"more parameters than the limit of {limits.PARAMETERS}", written.span
                    )
                parameters = tuple(self._scalar(parameter, rule) for parameter in written.parameters)
                return Arrow(parameters, self._scalar(written.result, rule), written.pure)

    def _expand(self, name: syntax.Name) -> Type:
        alias = self._written.get(name.text)
        if not isinstance(alias, syntax.Alias):
            self.unknown("type", name, chain(BUILT_IN_TYPES, self._written))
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
        """A variant is plain if all that it holds are. What a topological sort never reaches is a tree."""
        sorter: TopologicalSorter[Variant] = TopologicalSorter()
        for variant in self.variants.values():
            variant.is_tree = True
            sorter.add(variant, *(held for c in variant.constructors for held in _held(c)))
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            for variant in ready:
                variant.is_tree = False
                width = 1 + sum(self.width(field.type) for c in variant.constructors for field in c.fields)
                if width > limits.SCALARS:
                    self._too_wide(f"plain type `{variant}`", variant.span)
                else:
                    self._widths[variant] = width
            sorter.done(*ready)

    def _check_sizes(self) -> None:
        for constructor in self.constructors.values():
            name, arity = constructor.name, sum(held.is_tree for held in _held(constructor))
            width = sum(self.width(field.type) for field in constructor.fields)
            if arity > limits.ARITY:
                message = f"`{name}` has {arity:,} subtrees, more than the limit of {limits.ARITY}"
                self._invalid(message, constructor.span, "keep the children in a list")
            elif constructor.variant.is_tree and width - arity > limits.SCALARS:
                self._too_wide(f"`{name}`", constructor.span)

    def _check_finite(self) -> None:
        needs = {c: set(_held(c)) for variant in self.variants.values() for c in variant.constructors}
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
        return self._invalid(f"{what} holds more scalars than the limit of {limits.SCALARS:,}", span)

    def _invalid(self, message: str, span: Span, hint: str | None = None) -> Scalar:
        self._report.append(Diagnostic(message, span, hint))
        return INVALID


def _held(constructor: Constructor) -> Iterator[Variant]:
    return (t for t in untupled(*(field.type for field in constructor.fields)) if isinstance(t, Variant))
