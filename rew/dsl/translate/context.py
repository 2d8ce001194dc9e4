"""What the names in one Python function mean: a variable of its own, or an object from outside."""

from __future__ import annotations

import ast
import builtins
import copy
import dataclasses
import typing
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum
from itertools import count
from typing import cast

import numpy

from rew.dsl.definition import Definition, definition_of
from rew.dsl.translate.analysis.declared import Declared
from rew.dsl.translate.analysis.facts import UNKNOWN, Fact
from rew.dsl.translate.analysis.flow import Liveness
from rew.dsl.translate.analysis.names import captured, in_scope
from rew.dsl.translate.registry import Registry, is_constructor_name, is_enum
from rew.dsl.translate.types.annotations import of_signature, scalar_name
from rew.dsl.translate.types.classes import field_names, has_fields
from rew.dsl.translate.writer import Writer
from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.source import Span

_REPLACE = (dataclasses.replace, getattr(copy, "replace", dataclasses.replace))


@dataclass(frozen=True, slots=True)
class Variables:
    """What is known of the function's variables at one point in it.

    `clobbered` were captured by a `case` whose guard may have failed, which in Python still assigns
    them. `originals` are sure to be the first argument itself. A point is `doubtful` if only a value
    that matched no `case` gets there, and there may be no such value.
    """

    assigned: frozenset[str]
    originals: frozenset[str]
    clobbered: frozenset[str] = frozenset()
    doubtful: bool = False

    def assign(self, names: Iterable[str], originals: Iterable[str] = ()) -> Variables:
        new = frozenset(names)
        return Variables(
            self.assigned | new, self.originals - new | set(originals), self.clobbered - new, self.doubtful
        )

    def clobber(self, names: Iterable[str]) -> Variables:
        return replace(self, clobbered=self.clobbered.union(names))

    def is_original(self, node: ast.expr | None) -> bool:
        return isinstance(node, ast.Name) and node.id in self.originals


@dataclass(frozen=True, slots=True)
class Outer:
    """An object from outside the function."""

    value: object


def is_variant_member(value: object) -> bool:
    """Whether this is a member of an enum that can be a variant, as a `Flag` cannot."""
    class_ = type(value)
    return is_enum(class_) and all(is_constructor_name(member.name) for member in class_)


def is_extern(value: object) -> bool:
    return (definition := definition_of(value)) is not None and definition.kind == "extern"


class Context:
    live: Liveness

    def __init__(self, definition: Definition, registry: Registry, declared: Declared) -> None:
        function = definition.function
        self.registry = registry
        self.declared = declared
        self.error = registry.error
        self.file = registry.file(definition.site)
        self.span = self.file.span
        self.passed: set[str] = set()  # The parameters that are arrays or functions.
        self.facts: dict[ast.AST, Fact] = {}
        self.wanted: dict[ast.Call, Mapping[str, Fact]] = {}  # What a callee takes there, by its parameters.
        self.lambdas: dict[ast.expr, ast.Lambda] = {}  # What each function argument stands for.
        self._own_names = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._locals: set[str] = set()
        self._inner: set[ast.AST] = set()  # Where the variables of comprehensions and lambdas are mentioned.
        self._annotated: dict[str, ast.expr] = {}
        self._unassigned: set[str] = set()  # Variables of an enclosing function, which still hide globals.
        self._outer = ChainMap[str, object]({}, function.__globals__, vars(builtins))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            try:
                self._outer[name] = cell.cell_contents
            except ValueError:
                self._unassigned.add(name)
        self.annotations = of_signature(
            definition, registry, definition.site.enclosing(), cast("dict[str, object]", self._outer)
        )
        self._serials = count(1)
        self._depth = 0

    def enter(self, function: ast.FunctionDef) -> None:
        """Take note of the variables of the function whose body is about to be read."""
        self.live = Liveness(function)
        parameters = (node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg))
        self._locals = {*parameters, "_"}.union(*map(captured, function.body))
        parts = list(ast.walk(function))
        self._inner = set(parts).difference(in_scope(function))
        for node in parts:
            match node:
                case ast.AnnAssign(ast.Name(name), annotation) if self.peek(annotation) is not typing.Final:
                    self._annotated[name] = annotation
                case ast.FunctionDef(name) | ast.ClassDef(name) if node is not function:
                    self._locals.add(name)
                case ast.alias():
                    self._locals.add(node.asname or node.name.partition(".")[0])

    def fact(self, node: ast.AST) -> Fact:
        return self.facts.get(node, UNKNOWN)

    def callee(self, node: ast.Call) -> ast.expr:
        """Without the type arguments of `Empty[int]()`."""
        is_applied = isinstance(node.func, ast.Subscript) and has_fields(self.peek(node.func.value))
        return node.func.value if isinstance(node.func, ast.Subscript) and is_applied else node.func

    def as_lambda(self, node: ast.expr, parameters: int) -> ast.Lambda | None:
        """A name from outside stands for the lambda that calls it, unless it is an extern's."""
        if isinstance(node, ast.Lambda):
            self.lambdas[node] = node
        elif node not in self.lambdas and callable(found := self.peek(node)) and not is_extern(found):
            names = [ast.Name(f"argument'{n}", ast.Load()) for n in range(parameters)]
            listed = ast.arguments([], [ast.arg(name.id) for name in names], None, [], [], None, [])
            function = ast.Lambda(listed, ast.Call(node, [*names], []))
            self.lambdas[node] = ast.fix_missing_locations(ast.copy_location(function, node))
            self._inner.update(names)
        return self.lambdas.get(node)

    def signature(self, definition: Definition, at: ast.expr) -> dict[str, Fact]:
        return self.declared.signature(definition, self.span(at))

    def declared_type(self, variable: str) -> syntax.Type | None:
        annotation = self._annotated.get(variable)
        return self.annotations.read(ast.unparse(annotation), self.span(annotation)) if annotation else None

    def declared_fact(self, variable: str) -> Fact:
        type_ = self.declared_type(variable)
        return self.declared.fact(type_, self.annotations.classes) if type_ else UNKNOWN

    def is_local(self, node: ast.expr) -> bool:
        """Whether an expression is anything but a name from outside, with or without dots."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return not isinstance(node, ast.Name) or node.id in self._locals or node in self._inner

    def is_python(self, name: str) -> bool:
        """Whether the function has left a built-in's name its meaning."""
        return name not in self._own_names and self._outer[name] is getattr(builtins, name)

    def outer(self, node: ast.expr) -> Outer | None:
        """What a name from outside stands for. `None` once an error has been reported."""
        if isinstance(node, ast.Attribute):
            if (owner := self.outer(node.value)) is None:
                return None
            if hasattr(owner.value, node.attr):
                return Outer(getattr(owner.value, node.attr))
            hint = did_you_mean(node.attr, dir(owner.value))
        elif isinstance(node, ast.Name) and not self.is_local(node):
            if node.id in self._outer and node.id not in self._unassigned:
                return Outer(self._outer[node.id])
            hint = did_you_mean(node.id, [*self._locals, *self._outer])
        else:
            self.error("expected the name of a class or of a constant", self.span(node))
            return None
        self.error(f"unknown name `{ast.unparse(node)}`", self.span(node), hint)
        return None

    def peek(self, node: ast.expr) -> object:
        """As `outer`, but `None` and no error for whatever is not a known name from outside."""
        if isinstance(node, ast.Attribute):
            return getattr(self.peek(node.value), node.attr, None)
        if not isinstance(node, ast.Name) or self.is_local(node) or node.id in self._unassigned:
            return None
        return self._outer.get(node.id)

    def variable(self, name: str, span: Span, variables: Variables) -> syntax.Expression:
        if name == "_":
            return self.error("`_` cannot be read in compiled code", span, "give the value a name")
        if name in variables.clobbered:
            message = f"`{name}` may have been overwritten by an earlier `case` whose guard failed"
            return self.error(message, span, "give the variable of that `case` another name")
        if name in variables.assigned:
            return syntax.Name(span, name)
        if variables.doubtful:
            return syntax.Fail(span)
        return self.error(f"`{name}` may be unassigned here", span, "assign it on every path that leads here")

    def constant(self, value: object, span: Span, wanted: Fact = UNKNOWN) -> syntax.Expression:
        """A Python value written out as an expression. A tuple is an array if one is `wanted`."""
        with self.nested(span):
            match value:
                case None:
                    return syntax.Absent(span)
                case _ if has_fields(class_ := type(value)):
                    declared = self.declared.fields(class_, wanted, span).values()
                    fields = self._constants(
                        [getattr(value, name) for name in field_names(class_)], declared, span
                    )
                    return syntax.Construct(span, self.registry.constructor(class_, span), fields)
                case Enum() if is_enum(type(value)) and not isinstance(value, int):
                    return syntax.Construct(span, self.registry.constructor(value, span), ())
                case Enum() if is_variant_member(value):
                    return syntax.Construct(span, self.registry.member(value, span), ())
                case numpy.generic() if name := scalar_name(type(value)):
                    return syntax.Annotated(span, self.constant(value.item(), span), syntax.Name(span, name))
                case int():
                    return syntax.Constant(span, value if isinstance(value, bool) else int(value))
                case float():
                    return syntax.Constant(span, Decimal.from_float(value))
                case str() if any("\ud800" <= character <= "\udfff" for character in value):
                    return self.error("this string has a lone surrogate, which UTF-8 cannot hold", span)
                case str() | bytes():
                    return syntax.Text(span, value.encode() if isinstance(value, str) else value)
                case tuple():
                    items = self._constants(value, wanted.items(len(value)), span)
                    return (syntax.ArrayOf if wanted.is_array or len(items) < 2 else syntax.Tuple)(
                        span, items
                    )
        hint = None
        if isinstance(value, list | numpy.ndarray):
            hint = "make it a tuple, which cannot change, or pass it as a parameter"
        elif callable(value):
            hint = f"call it: `{span.text}(...)`"
        return self.error(f"a `{type(value).__name__}` cannot be a value in compiled code", span, hint)

    def _constants(
        self, values: Iterable[object], wanted: Iterable[Fact], span: Span
    ) -> tuple[syntax.Expression, ...]:
        return tuple([self.constant(value, span, fact) for value, fact in zip(values, wanted, strict=True)])

    def writer(self, node: ast.expr | ast.stmt | ast.pattern, symbol: str = "") -> Writer:
        return Writer(self.span(node), symbol, self._serials.__next__)

    @contextmanager
    def nested(self, span: Span) -> Iterator[None]:
        if self._depth > limits.NESTING:
            message = f"nesting is deeper than the limit of {limits.NESTING:,} levels"
            raise SpecError([Diagnostic(message, span, "move a part into a function")])
        self._depth += 1
        yield
        self._depth -= 1


def replaced_value(node: ast.Call, context: Context) -> ast.expr | None:
    """The `x` of `dataclasses.replace(x, ...)` or `x._replace(...)`."""
    match node:
        case ast.Call(ast.Attribute(value, "_replace"), []):
            return value
        case ast.Call(callee, [value]) if any(context.peek(callee) is each for each in _REPLACE):
            return value
    return None
