"""The types and constructors that a program defines, and what a type means where it is written."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from types import MappingProxyType

from rew.lang import limits, syntax
from rew.lang.check.types.constants import Constants
from rew.lang.check.types.generics import Bindings, Generic, Origin, as_themselves, bindings, blaming
from rew.lang.check.types.variants import Variants
from rew.lang.check.unify import INVALID, FunctionType, array_depth
from rew.lang.diagnostics import Diagnostic, Note, counted, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.namespaces import AMBIGUOUS, Namespaces, is_private, qualified
from rew.lang.source import Span
from rew.lang.spelling import either
from rew.lang.types import (
    BUILT_IN_TYPES,
    STR,
    Array,
    Constructor,
    Field,
    Layout,
    Product,
    Scalar,
    Type,
    Variant,
)

TOO_NESTED = f"arrays lie more deeply within each other than the limit of {limits.ARRAY_NESTING}"

_MOST_COMPARED = 5_000_000  # Pairs of characters. Hints take time, and nobody reads the thousandth.
_UNBOUND: Bindings = MappingProxyType({})


class Declarations:
    """`defined` are the variants without type variables, and `aliases` the aliases without any."""

    def __init__(
        self,
        definitions: Sequence[syntax.Definition],
        names: Namespaces,
        layout: Layout,
        report: list[Diagnostic],
    ):
        self.names = names
        self.variants = Variants(layout, self._fields, names.is_adapted, report)
        self.constants = Constants(definitions, names, self._integer_type)
        self.defined: dict[str, Variant] = {}
        self._report = report
        unread = [definition.names for definition in definitions if isinstance(definition, syntax.Broken)]
        self._all_known = None not in unread
        self._broken = {name for names in unread for name in names or ()}
        self._written: dict[str, syntax.Variant | syntax.Alias] = {}
        self._generics: dict[str, Generic] = {}
        self._constructors: dict[str, tuple[Variant, int]] = {}
        self._expansions: dict[tuple[str, tuple[Type, ...]], Type | FunctionType] = {}
        self._compared = self._depth = 0
        self._resolving: set[str] = set()
        with self.variants.batch():
            for definition in definitions:
                if isinstance(definition, syntax.Variant | syntax.Alias):
                    self._declare(definition)
            aliases = {key: alias for key, alias in self._written.items() if isinstance(alias, syntax.Alias)}
            meant = {
                key: self._expanded(key, a, as_themselves(a.variables), a.name) for key, a in aliases.items()
            }
        self.aliases = {key: type_ for key, type_ in meant.items() if not aliases[key].variables}
        self.variants.check_finite()

    def resolve(self, written: syntax.Type, bound: Bindings = _UNBOUND) -> Type:
        if isinstance(type_ := self.parameter(written, bound), FunctionType):
            return self._invalid("a function can only be a parameter", written.span)
        return type_

    def parameter(self, written: syntax.Type, bound: Bindings = _UNBOUND) -> Type | FunctionType:
        if isinstance(written, syntax.Name):
            return bound.get(written.text) or self._applied(written, ())
        if self._depth > limits.SCALARS:  # Each level adds a scalar at least, and aliases can stack them up.
            return self.variants.measures.too_wide("this type", written.span)
        self._depth += 1
        type_ = self._compound(written, bound)
        self._depth -= 1
        return type_

    def named(self, name: syntax.Name) -> Type | FunctionType | None:
        """The type of this name, if there is one and it takes no arguments."""
        key = self.names.key("type", name)
        if name.text == "str" and key not in self._written and "str" not in self._broken:
            return STR
        return BUILT_IN_TYPES.get(name.text) or self.defined.get(key) or self._expansions.get((key, ()))

    def definition(self, key: str) -> syntax.Variant | syntax.Alias | None:
        return self._written.get(key)

    def constructor(self, name: syntax.Name) -> Constructor | None:
        """That of a generic variant has its type variables in its fields."""
        variant, index = self._constructors.get(self.names.key("constructor", name), (None, 0))
        return variant.constructors[index] if variant else None

    def unknown(self, what: str, name: syntax.Name, known: Iterable[str]) -> None:
        """Report a name that has no definition, unless a definition that was not read may hold it."""
        module, _, own = name.text.rpartition(".")
        if not self._all_known or own in self._broken:
            return
        candidates = list(known) if self._compared < _MOST_COMPARED else []
        self._compared += len(name.text) * sum(map(len, candidates))
        message, hint = f"unknown {what} `{name.text}`", did_you_mean(name.text, candidates)
        if module and not self.names.is_module(name):
            message = f"`{module}` is not the name of a module"
            hint = hint or f"a module gets one by `use ... as {module}`"
        elif self.names.key("function", name) == AMBIGUOUS:
            message, hint = f"several modules define `{own}`", "give each a name: `use ... as ...`"
        elif is_private(name.text):
            message, hint = f"`{module}` offers no names that begin with `_`, such as `{own}`", None
        elif inside := next((each for each in candidates if each.endswith(f".{name.text}")), None):
            hint = f"did you mean `{inside}`?"
        self._invalid(message, name.span, hint)

    def twice(self, kind: str, name: syntax.Name, first: Span) -> None:
        note = Note("it is first defined here", first)
        hint = "`use ... as` keeps a module's names apart" if first.source != name.span.source else None
        self._report.append(Diagnostic(f"{kind} `{name.text}` is defined twice", name.span, hint, (note,)))

    def check_distinct(self, kind: str, names: Iterable[syntax.Name]) -> None:
        seen: dict[str, syntax.Name] = {}
        for name in names:
            if (first := seen.setdefault(name.text, name)) is not name:
                self.twice(kind, name, first.span)

    def check_variables(self, variables: Sequence[syntax.Name]) -> None:
        self.check_distinct("type variable", variables)
        for name in variables:
            if name.text in BUILT_IN_TYPES:
                self._invalid(f"type `{name.text}` is built in, and cannot be a type variable", name.span)

    def _declare(self, definition: syntax.Variant | syntax.Alias) -> None:
        name, key = definition.name, qualified(definition.name)
        self.check_variables(definition.variables)
        if len(self._written) == limits.TYPES:
            raise SpecError([Diagnostic(f"more types than the limit of {limits.TYPES:,}", name.span)])
        if name.text in BUILT_IN_TYPES:
            self._invalid(f"type `{name.text}` is built in, and cannot be defined again", name.span)
        elif first := self._written.get(key):
            self.twice("type", name, first.name.span)
        else:
            self._written[key] = definition
            if isinstance(definition, syntax.Variant):
                self._define(key, definition)
            return
        if isinstance(definition, syntax.Variant):
            self._broken.update(constructor.name.text for constructor in definition.constructors)

    def _define(self, key: str, definition: syntax.Variant) -> None:
        variant, generic = self.variants.define(key, definition)
        if generic:
            self._generics[key] = generic
        else:
            self.defined[key] = variant
        for index, constructor in enumerate(definition.constructors):
            self.check_distinct("field", (field.name for field in constructor.fields if field.name))
            owner, place = self._constructors.setdefault(qualified(constructor.name), (variant, index))
            if (owner, place) != (variant, index):
                first = self._written[owner.family]
                assert isinstance(first, syntax.Variant)
                self.twice("constructor", constructor.name, first.constructors[place].name.span)

    def _fields(
        self, written: syntax.Constructor, owner: syntax.Variant, arguments: Sequence[Type]
    ) -> tuple[Field, ...]:
        bound = bindings(owner.variables, arguments)
        return tuple(
            Field(f.name.text if f.name else None, self.resolve(f.type, bound)) for f in written.fields
        )

    def _compound(self, written: syntax.Type, bound: Bindings) -> Type | FunctionType:
        def types(parts: Iterable[syntax.Type]) -> tuple[Type, ...]:
            return tuple([self.resolve(part, bound) for part in parts])

        match written:
            case syntax.AppliedType() if written.name.text in bound:
                return self._invalid(f"type variable `{written.name.text}` takes no arguments", written.span)
            case syntax.AppliedType():
                return self._applied(written.name, types(written.arguments))
            case syntax.OptionalType():
                return self.variants.optional(self.resolve(written.present, bound), written.span)
            case syntax.TupleType():
                product = Product(types(written.items))
                if self.variants.measures.width(product) > limits.SCALARS:
                    return self.variants.measures.too_wide("this tuple", written.span)
                return product
            case syntax.ArrayType():
                return self._array(written, self.resolve(written.element, bound))
            case syntax.ArrowType() if len(written.parameters) <= limits.PARAMETERS:
                return FunctionType(
                    types(written.parameters), self.resolve(written.result, bound), written.pure
                )
        return self._invalid(f"more parameters than the limit of {limits.PARAMETERS}", written.span)

    def _array(self, written: syntax.ArrayType, element: Type) -> Type:
        capacity = self._capacity(written.capacity) if written.capacity else None
        if element is INVALID or (written.capacity and not capacity):
            return INVALID
        if array_depth(element) == limits.ARRAY_NESTING:
            return self._invalid(TOO_NESTED, written.span)
        return self.variants.measured(Array(element, capacity, written.fixed), written.span)

    def _capacity(self, written: syntax.Constant | syntax.Name) -> int | None:
        text, count = written.span.text, self.constants.value(written)
        if count is not None and count > 0:
            return count
        if count is not None:
            self._invalid(f"an array's type has room for at least 1 element, not {count}", written.span)
        elif isinstance(written, syntax.Constant):
            self._invalid(f"the count of an array is an integer, not `{text}`", written.span)
        elif self.constants.definition(written):
            hint = "it is an integer constant made of literals, other such constants and arithmetic"
            self._invalid(f"`{text}` cannot be the count of an array", written.span, hint)
        else:
            self.unknown("constant", written, self.names.known("function", written))
        return None

    def _integer_type(self, written: syntax.Type) -> Scalar | None:
        """As `resolve`, but silent, and of use while aliases are being resolved."""
        for _ in range(len(self._written) + 1):
            if not isinstance(written, syntax.Name):
                break
            alias = self._written.get(self.names.key("type", written))
            if not isinstance(alias, syntax.Alias) or alias.variables:
                scalar = BUILT_IN_TYPES.get(written.text)
                return scalar if scalar and scalar.is_integer else None
            written = alias.type
        return None

    def _applied(self, name: syntax.Name, arguments: tuple[Type, ...]) -> Type | FunctionType:
        key, found = self.names.key("type", name), self.named(name)
        definition = self._written.get(key)
        if not (found or definition):
            self.unknown("type", name, chain(BUILT_IN_TYPES, ["str"], self.names.known("type", name)))
            return INVALID
        variables = [variable.text for variable in definition.variables] if definition else []
        if len(arguments) != len(variables):
            message = (
                f"type `{name.text}` takes {counted(len(variables), 'type argument')}, not {len(arguments)}"
            )
            listed = either(name.span, rew="<{}>", python="[{}]").format(", ".join(variables))
            hint = f"it is `{name.text}{listed}`" if variables else None
            return self._invalid(message, name.span, hint)
        if isinstance(definition, syntax.Alias):
            return self._expanded(key, definition, arguments, name)
        return found or self._generics[key].instance(arguments, name.span)

    def _expanded(
        self, key: str, alias: syntax.Alias, arguments: tuple[Type, ...], mention: syntax.Name
    ) -> Type | FunctionType:
        if (key, arguments) not in self._expansions:
            if key in self._resolving:
                hint = "only a variant can be recursive, as in `type list = Nil | Cons(int, list)`"
                message = f"alias `{mention.text}` is defined in a cycle with itself"
                return self._invalid(message, mention.span, hint)
            is_instance = arguments != as_themselves(alias.variables)
            if is_instance:  # Its own faults come first, and are not blamed on this mention.
                self._expanded(key, alias, as_themselves(alias.variables), mention)
            self._resolving.add(key)
            with blaming(
                Origin(alias, arguments, 0, mention.span, None) if is_instance else None, self._report
            ):
                self._expansions[key, arguments] = self.parameter(
                    alias.type, bindings(alias.variables, arguments)
                )
            self._resolving.remove(key)
        return self._expansions[key, arguments]

    def _invalid(self, message: str, span: Span, hint: str | None = None) -> Scalar:
        self._report.append(Diagnostic(message, span, hint))
        return INVALID
