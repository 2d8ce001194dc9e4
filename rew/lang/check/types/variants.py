"""The variants of a program: those that it defines, and the instances of generic ones as they are needed."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate

from rew.lang import limits, syntax
from rew.lang.check.types.generics import Generic, Origin, TypeVariable, as_themselves, blaming
from rew.lang.check.types.layouts import Layouts
from rew.lang.check.types.measures import Measures, infinite
from rew.lang.check.types.storage import Storage
from rew.lang.check.unify import INVALID, FunctionType, Open, OpenArray, OpenProduct, OpenVariant
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.flatten import within
from rew.lang.source import Source, Span
from rew.lang.types import ABSENT, OPTIONAL, Array, Constructor, Field, Layout, Product, Type, Variant


@dataclass(frozen=True, slots=True)
class _Made:
    """What is checked for a definition, and not for each instance, is checked on the one without an
    origin."""

    definition: syntax.Variant
    generic: Generic | None = None
    arguments: tuple[Type, ...] = ()
    origin: Origin | None = None


class Variants:
    """`fields` resolves those of a constructor, given its variant's definition and type arguments.

    Variants refer to each other, so they are made in batches. None is complete until its batch ends.
    """

    def __init__(
        self,
        layout: Layout,
        fields: Callable[[syntax.Constructor, syntax.Variant, Sequence[Type]], tuple[Field, ...]],
        is_adapted: Callable[[Source], bool],
        report: list[Diagnostic],
    ) -> None:
        self.measures = Measures(report)
        self.storage = Storage(lambda type_: self.optional(type_, None))
        self._layout, self._fields, self._is_adapted, self._report = layout, fields, is_adapted, report
        self._layouts = Layouts()
        self._made: dict[Variant, _Made] = {}
        self._instances: dict[tuple[Generic, tuple[Type, ...]], Variant] = {}
        self._names: set[str] = set()
        self._constructors = 0
        self._optional: Generic | None = None
        self._pending: deque[Variant] = deque()
        self._unmeasured: list[tuple[Array, Span, Origin | None]] | None = None  # within a batch
        self._origin: Origin | None = None

    @property
    def has_optionals(self) -> bool:
        return self._optional is not None

    def define(self, name: str, definition: syntax.Variant) -> tuple[Variant, Generic | None]:
        """A generic one comes with its variables standing for themselves."""
        if not definition.variables:
            return self._new(name, _Made(definition)), None
        generic, variables = Generic(name, definition, self._instance), as_themselves(definition.variables)
        return self._new(_name(generic, variables), _Made(definition, generic, variables)), generic

    def generic(self, variant: Variant) -> Generic | None:
        return self._made[variant].generic

    def optional(self, type_: Type, span: Span | None) -> Type:
        """Python's `X | None`. The first one has a span."""
        if self._optional is None:
            assert span
            variable, absent, some = (syntax.Name(span, text) for text in ("X", ABSENT, "Some"))
            constructors = (
                syntax.Constructor(absent, ()),
                syntax.Constructor(some, (syntax.Field(None, variable),)),
            )
            definition = syntax.Variant(syntax.Name(span, OPTIONAL), constructors, variables=(variable,))
            self._optional = Generic(OPTIONAL, definition, self._instance)
        return self._optional.instance([type_], span or self._optional.definition.name.span)

    def measured(self, array: Array, span: Span) -> Type:
        """Within a batch it is not known yet which types are trees."""
        if self._unmeasured is None:
            return self.measures.array(array, span)
        self._unmeasured.append((array, span, self._origin))
        return array

    @contextmanager
    def batch(self) -> Iterator[None]:
        if self._unmeasured is not None:
            yield
            return
        self._unmeasured = unmeasured = list[tuple[Array, Span, Origin | None]]()
        try:
            yield
            new = dict(self._defined())
        finally:
            self._unmeasured = self._origin = None
        self.measures.find_trees(new)
        adapted = (v for v in new if v.is_tree and not v.arguments and self._is_adapted(v.span.source))
        unbounded = [array for variant in adapted for array in self.measures.fit(variant)]
        self._layouts.find_vectors(new)
        for array, span, origin in unmeasured:
            with blaming(origin, self._report):
                self.measures.array(array.vector if array in unbounded else array, span)
        for variant, origin in new.items():
            made = self._made[variant]
            self._layouts.choose(variant, made.definition, made.arguments)
            self._report += () if origin else self._layouts.errors(variant, made.definition)
            with blaming(origin, self._report):
                for constructor in variant.constructors:
                    self.measures.constructor(constructor)

    def check_finite(self) -> None:
        for variant in infinite(list(self._made)):
            if not self._made[variant].origin:
                message = f"type `{variant}` has no finite value"
                hint = "give it a constructor that ends the recursion"
                self._report.append(Diagnostic(message, variant.span, hint, severity="warning"))

    def opened(self, type_: Open, arguments: dict[Open, Open], span: Span) -> Open:
        """A type of something generic at one mention, where its variables have these arguments."""
        match type_:
            case _ if not arguments:
                return type_
            case TypeVariable():
                return arguments[type_]
            case Product(items):
                return OpenProduct(tuple([self.opened(item, arguments, span) for item in items]))
            case Array(element):
                return OpenArray(self.opened(element, arguments, span), type_)
            case Variant() if generic := self.generic(type_):
                inner = [self.opened(each, arguments, span) for each in type_.arguments]
                return OpenVariant(generic, tuple(inner), span)
        return type_

    def opened_function(self, type_: FunctionType, arguments: dict[Open, Open], span: Span) -> FunctionType:
        *parameters, result = [
            self.opened(each, arguments, span) for each in (*type_.parameters, type_.result)
        ]
        return replace(type_, parameters=tuple(parameters), result=result)

    def _instance(self, generic: Generic, arguments: tuple[Type, ...], span: Span) -> Type:
        if any(part is INVALID for part in within(*arguments)):
            return INVALID
        if generic.name != OPTIONAL:
            arguments = tuple(map(self.storage.real, arguments))
        elif isinstance(own := arguments[0], Variant) and (
            own.is_optional or self._made[own].definition.nullable
        ):
            return own
        if (generic, arguments) not in self._instances:
            name = _name(generic, arguments)
            origin = Origin(generic.definition, arguments, len(name), span, self._origin)
            origin.require_end()
            if len(name) > limits.INSTANCE_NAME:
                message = (
                    f"this type takes more than the limit of {limits.INSTANCE_NAME:,} characters to write"
                )
                raise SpecError([Diagnostic(message, span)])
            if max(accumulate((mark == "<") - (mark == ">") for mark in name)) > limits.TYPE_DEPTH:
                raise limits.too_deep("type arguments", limits.TYPE_DEPTH, span)
            with self.batch():
                self._new(name, _Made(generic.definition, generic, arguments, origin))
        return self._instances[generic, arguments]

    def _new(self, name: str, made: _Made) -> Variant:
        definition, span = made.definition, made.origin.span if made.origin else made.definition.name.span
        if len(self._made) == limits.TYPES:
            raise SpecError([Diagnostic(f"more types than the limit of {limits.TYPES:,}", span)])
        self._constructors += len(definition.constructors)
        if self._constructors > limits.CONSTRUCTORS:
            raise SpecError(
                [Diagnostic(f"more constructors than the limit of {limits.CONSTRUCTORS:,}", span)]
            )
        # A type of the user's may hide `str`, but no variant that the program keeps shares its name.
        is_kept = not any(isinstance(part, TypeVariable) for part in within(*made.arguments))
        while is_kept and name in self._names:
            name = name.replace("<", "<'", 1)
        self._names.update([name] * is_kept)
        self._made[variant := Variant(name, self._layout, definition.name.span, arguments=made.arguments)] = (
            made
        )
        self._pending.append(variant)
        if made.generic:
            self._instances[made.generic, made.arguments] = variant
        return variant

    def _defined(self) -> Iterator[tuple[Variant, Origin | None]]:
        """Gives each pending variant its constructors, which may add more."""
        while self._pending:
            made = self._made[variant := self._pending.popleft()]
            definition, self._origin = made.definition, made.origin
            absent = syntax.Constructor(syntax.Name(variant.span, ABSENT), ())
            with blaming(made.origin, self._report):
                variant.constructors = tuple(
                    Constructor(
                        c.name.text, variant, n, self._fields(c, definition, made.arguments), c.name.span
                    )
                    for n, c in enumerate((*definition.constructors, *[absent] * definition.nullable))
                )
            yield variant, made.origin


def _name(generic: Generic, arguments: Sequence[Type]) -> str:
    listed = ", ".join(map(str, arguments))
    return f"{listed}{OPTIONAL}" if generic.name == OPTIONAL else f"{generic.name}<{listed}>"
