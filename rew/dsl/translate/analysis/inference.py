"""The facts of expressions and patterns. What cannot be compiled is `UNKNOWN` here, and is refused later."""

from __future__ import annotations

import ast
import typing
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from numpy import ndarray

from rew.dsl.definition import Definition, definition_of
from rew.dsl.definition_site import signature_of
from rew.dsl.translate.analysis import facts
from rew.dsl.translate.analysis.aliases import gathered
from rew.dsl.translate.analysis.declared import Bound, scalar
from rew.dsl.translate.analysis.facts import Fact, Function, Product, Shared, at_least, joined
from rew.dsl.translate.context import Context, replaced_value
from rew.dsl.translate.expressions.folding import folded, folded_integer
from rew.dsl.translate.library import known
from rew.dsl.translate.library.routines import ROUTINES
from rew.dsl.translate.types.annotations import scalar_name
from rew.dsl.translate.types.classes import field_names, has_fields
from rew.python.adt import type_of

_MOST_ROUNDS = 8


@dataclass(frozen=True, slots=True)
class Inference:
    """Notes each fact in the context. A new list is marked with the node that makes it, and an iterator
    passes for a tuple that has the marks of the lists that it runs over."""

    context: Context
    state: dict[str, Fact]

    def of(self, node: ast.expr) -> Fact:
        with self.context.nested(self.context.span(node)):
            self.context.facts[node] = fact = self._infer(node)
        return fact

    def bind(
        self, target: ast.expr, fact: Fact, store: Callable[[ast.Subscript, Fact], None] | None = None
    ) -> None:
        match target:
            case ast.Name():
                self.state[target.id] = fact
            case ast.Starred():
                self.bind(target.value, _new_list(target, fact), store)
            case ast.Tuple(items) | ast.List(items):
                fact = self.context.declared.opened(fact, self.context.span(target))
                starred = any(isinstance(item, ast.Starred) for item in items)
                for item, part in zip(
                    items, (fact.as_array if starred else fact).items(len(items)), strict=True
                ):
                    self.bind(item, part, store)
            case ast.Subscript() if store:
                store(target, fact)

    def match(self, node: ast.pattern, fact: Fact) -> None:
        self.context.facts[node] = fact
        match node:
            case ast.MatchAs(inner, name):
                if inner:
                    self.match(inner, fact)
                if name:
                    self.state[name] = fact
            case ast.MatchStar(str(name)):
                self.state[name] = _new_list(node, fact)
            case ast.MatchValue():
                self.of(node.value)
            case ast.MatchSequence(items):
                fact = self.context.declared.opened(fact, self.context.span(node))
                for item, part in zip(items, fact.items(len(items)), strict=True):
                    self.match(item, part)
            case ast.MatchOr(sides):
                states = [replace(self, state={}) for _ in sides]
                for inference, side in zip(states, sides, strict=True):
                    inference.match(side, fact)
                for name in states[0].state:
                    self.state[name] = joined(*[each.state.get(name, facts.NOTHING) for each in states])
            case ast.MatchClass():
                class_ = self.context.peek(node.cls)
                fields = (
                    self.context.declared.fields(class_, fact, self.context.span(node))
                    if has_fields(class_)
                    else {}
                )
                positional = zip(getattr(class_, "__match_args__", ()), node.patterns, strict=False)
                for name, item in (*positional, *zip(node.kwd_attrs, node.kwd_patterns, strict=True)):
                    self.match(item, facts.field(fields.get(name, facts.UNKNOWN), fact))

    def binary(self, node: ast.BinOp | ast.AugAssign, left: Fact, right: ast.expr) -> Fact:
        other = self.of(right)
        if left.is_sequence or other.is_sequence:
            if isinstance(node.op, ast.Add):
                return _sequence(node, joined(left, other).class_, gathered([left.element, other.element]))
            repeated = left if left.is_sequence else other
            return _sequence(node, repeated.class_, repeated.element.marked(Shared.REPEATED))
        if left.class_ is None or other.class_ is None:
            return facts.NOTHING
        if left.class_ is other.class_ is bool and isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor):
            return facts.BOOL
        constant = folded_integer(right, self.context)
        is_fraction = isinstance(node.op, ast.Div) or (isinstance(node.op, ast.Pow) and (constant or 0) < 0)
        if is_fraction or float in (left.class_, other.class_):
            return facts.FLOAT
        if TypeVar in (left.class_, other.class_):
            return facts.VARIABLE
        match node.op, left.least, other.least:
            case ast.Add(), int(a), int(b):
                return at_least(a + b)
            case ast.Add() | ast.Sub(), int(a), _ if constant is not None:
                return at_least(a + constant if isinstance(node.op, ast.Add) else a - constant)
            case ast.Sub(), _, _:
                return facts.INT
            case (
                (_, int(), int())
                | (ast.Mod() | ast.BitAnd(), _, int())
                | (ast.BitAnd() | ast.RShift(), int(), _)
            ):
                return facts.NATURAL
        return facts.INT

    def _infer(self, node: ast.expr) -> Fact:
        context = self.context
        if isinstance(node, ast.UnaryOp | ast.BinOp) and (number := folded(node, context)) is not None:
            return context.declared.constant(number)
        match node:
            case ast.Name() | ast.Attribute() if not context.is_local(node):
                return context.declared.constant(context.peek(node))
            case ast.Name():
                return self.state.get(node.id, facts.NOTHING)
            case ast.Constant():
                return context.declared.constant(node.value)
            case ast.Attribute():
                return self._attribute(node, self.of(node.value))
            case ast.Subscript():
                fact = self.of(node.value)
                for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
                    fact = self._subscript(fact, index)
                return fact
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                return facts.tuple_of([self.of(item) for item in items])
            case ast.Tuple(items) | ast.List(items):
                class_ = list if isinstance(node, ast.List) else tuple
                return _sequence(node, class_, gathered([self.of(item) for item in items]))
            case ast.Starred():
                return self.of(node.value).element
            case ast.ListComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.IfExp():
                self.of(node.test)
                return joined(self.of(node.body), self.of(node.orelse))
            case ast.BoolOp():
                either = joined(*[self.of(value) for value in node.values])
                return (
                    either
                    if either.is_array
                    or either.is_number
                    or (either.optional and either.class_ is not object)
                    else facts.BOOL
                )
            case ast.BinOp():
                return self.binary(node, self.of(node.left), node.right)
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() | ast.Invert()):
                return replace(self.of(node.operand), least=None)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():  # What it is given to knows what it takes.
                return facts.UNKNOWN
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.of(child)
        if isinstance(node, ast.JoinedStr):
            return facts.STR
        return facts.BOOL if isinstance(node, ast.UnaryOp | ast.Compare) else facts.UNKNOWN

    def _attribute(self, node: ast.Attribute, owner: Fact) -> Fact:
        if owner.class_ is ndarray:
            rank = 2 if owner.element.class_ is ndarray else 1
            return facts.tuple_of([facts.NATURAL] * rank) if node.attr == "shape" else facts.NATURAL
        if owner.class_ in (None, TypeVar):
            return Fact(owner.class_)
        return facts.field(self.context.declared.field(owner, node.attr, self.context.span(node)), owner)

    def _subscript(self, whole: Fact, index: ast.expr) -> Fact:
        self.of(index)
        whole = self.context.declared.opened(whole, self.context.span(index))
        if isinstance(index, ast.Slice):
            return _new_list(index, whole.element) if whole.class_ is list else whole.as_array
        constant = folded_integer(index, self.context)
        if (
            whole.class_ is Product
            and constant is not None
            and -len(whole.parts) <= constant < len(whole.parts)
        ):
            return whole.parts[constant]
        return whole.element

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Fact:
        inner = replace(self, state=dict(self.state))
        older: set[Hashable] = {mark for fact in self.state.values() for mark in fact.reach}
        for clause in node.generators:
            older |= (source := inner.of(clause.iter)).reach
            inner.bind(clause.target, source.element)
            for condition in clause.ifs:
                inner.of(condition)
        element = inner.of(node.elt).remarked(
            lambda own: own if own.isdisjoint(older) else own | {Shared.REPEATED}
        )
        return _sequence(node, list if isinstance(node, ast.ListComp) else tuple, element)

    def _call(self, node: ast.Call) -> Fact:
        context = self.context
        given = [self.of(argument) for argument in node.args]
        named = {keyword.arg: self.of(keyword.value) for keyword in node.keywords}
        held = frozenset[Hashable]().union(*[fact.reach for fact in (*given, *named.values())])
        if (value := replaced_value(node, context)) is not None:
            return _holding(given[0] if given else self.of(value), held)
        if context.is_local(function := context.callee(node)):
            return (
                self._method(node, node.func)
                if isinstance(node.func, ast.Attribute)
                else _from_call(_result(self.of(node.func)).remarked(lambda _: held | {Shared.PARAMETER}))
            )
        callee = context.peek(function)
        if definition := definition_of(callee):
            bound = self._given(node, definition, signature_of(definition.function).parameters)
            lambdas = (
                context.lambdas.get(argument) for argument in (*node.args, *(k.value for k in node.keywords))
            )
            return self._returned(
                node, definition, held.union(*[context.fact(f.body).reach for f in lambdas if f]), bound
            )
        if has_fields(callee):
            return Fact(
                type_of(callee),
                lists=held,
                arguments=tuple(self._given(node, callee, field_names(callee)).values()),
            )
        if name := scalar_name(callee):
            return given[0] if name == "int" and given and given[0].class_ is int else scalar(name)
        if given and (callee is typing.cast or isinstance(callee, typing.NewType)):
            return given[-1]
        if given and (name := known.known_name(callee)):
            return self._known(node, name, given, named)
        if isinstance(node.func, ast.Attribute) and type(context.peek(node.func.value)) in (
            str,
            bytes,
            tuple,
        ):
            return self._method(node, node.func)
        return facts.BOOL if callee is isinstance else facts.UNKNOWN

    def _given(self, node: ast.Call, callee: Definition | type, parameters: Iterable[str]) -> Bound:
        """Notes what the callee takes here. A lambda's result may be what it takes next, so this repeats."""
        context, declared, span = self.context, self.context.declared, self.context.span(node)
        written = {
            **dict(zip(parameters, node.args, strict=False)),
            **{str(k.arg): k.value for k in node.keywords},
        }
        given = {name: self._passed(argument) for name, argument in written.items()}
        for _ in range(_MOST_ROUNDS):
            bound = declared.bound(callee, given, span)
            context.wanted[node] = wanted = declared.signature(callee, span, bound)
            for name in written.keys() & wanted.keys():
                takes = wanted[name].arguments
                if wanted[name].class_ is Function and (
                    function := context.as_lambda(written[name], len(takes))
                ):
                    own = zip((parameter.arg for parameter in function.args.args), takes, strict=False)
                    given[name] = Fact(
                        Function, (replace(self, state=self.state | dict(own)).of(function.body),)
                    )
            if bound == declared.bound(callee, given, span):
                break
        return bound

    def _passed(self, argument: ast.expr) -> Fact:
        extern = definition_of(self.context.peek(argument))
        if extern and extern.kind == "extern":
            return Fact(Function, (self.context.signature(extern, argument).get("return", facts.UNKNOWN),))
        return self.context.fact(argument)

    def _returned(
        self, node: ast.Call, callee: Definition, held: frozenset[Hashable], bound: Bound | None = None
    ) -> Fact:
        """A list in the result is new, or is one of those `held` by the arguments."""
        result = self.context.declared.signature(callee, self.context.span(node), bound).get(
            "return", facts.UNKNOWN
        )
        return _from_call(result.remarked(lambda _: held | {node}))

    def _method(self, node: ast.Call, method: ast.Attribute) -> Fact:
        owner = self.of(method.value)
        self._key(node, owner.element)
        if routine := ROUTINES.get((f"{owner.class_name}.{method.attr}", len(node.args) + 1)):
            return self._returned(node, routine, frozenset())
        if owner.class_ is ndarray and method.attr == "copy":
            return owner.remarked(lambda _: frozenset([node]))
        results = {
            "pop": owner.element, "copy": _sequence(node, owner.class_, owner.element),
            "index": facts.NATURAL, "count": facts.NATURAL,
            "bit_length": facts.NATURAL, "bit_count": facts.NATURAL,
            "encode": facts.BYTES, "decode": facts.STR, "startswith": facts.BOOL, "endswith": facts.BOOL,
        }  # fmt: skip
        return results.get(method.attr, facts.UNKNOWN)

    def _key(self, node: ast.Call, element: Fact) -> None:
        for keyword in node.keywords:
            if isinstance(key := keyword.value, ast.Lambda):
                replace(self, state=self.state | {argument.arg: element for argument in key.args.args}).of(
                    key.body
                )

    def _known(self, node: ast.Call, name: str, given: Sequence[Fact], named: dict[str | None, Fact]) -> Fact:
        first = given[0]
        if routine := ROUTINES.get((name, len(given))):
            return self._returned(node, routine, frozenset()) if name != "ord" else facts.NATURAL
        if name in known.NEW_ARRAYS:
            return self._new_array(node, name)
        match name:
            case "range":
                return Fact(tuple, (self._in_range(node.args, given),))
            case "enumerate":
                start = named.get("start", given[1] if len(given) > 1 else facts.NATURAL)
                return Fact(
                    tuple, (facts.tuple_of([at_least(start.least), first.element]),), lists=first.lists
                )
            case "zip":
                lists = first.lists.union(*[fact.lists for fact in given])
                return Fact(tuple, (facts.tuple_of([fact.element for fact in given]),), lists=lists)
            case "reversed":
                return Fact(tuple, (first.element,), lists=first.lists)
            case "list" | "sorted" | "tuple":
                self._key(node, first.element)
                return _sequence(node, tuple if name == "tuple" else list, first.element)
            case "min" | "max":
                result = first.element if len(given) == 1 else joined(*given)
                self._key(node, result)
                if name == "max" and len(given) > 1 and not named and result.class_ is int:
                    return at_least(max(-1 if fact.least is None else fact.least for fact in given))
                return joined(result, named.get("default", facts.NOTHING))
            case "next":
                return joined(first.element, *given[1:])
            case "divmod":
                return facts.tuple_of([_number(given)] * 2)
            case "sum" | "prod":
                return _number([first.element, *given[1:], *named.values()])
            case "pow" if len(given) == 2:
                return self.binary(ast.BinOp(node.args[0], ast.Pow(), node.args[1]), first, node.args[1])
            case "abs" if first.class_ is int:
                return facts.NATURAL
            case "len" | "bisect_left" | "bisect_right":
                return facts.NATURAL
            case "bytes" | "str":
                return facts.BYTES if name == "bytes" else facts.STR
        if name in known.TO_SAME:
            return _number(given)
        return facts.FLOAT if name in known.TO_FLOAT else facts.INT if name in known.TO_INT else facts.BOOL

    def _new_array(self, node: ast.Call, name: str) -> Fact:
        """The rows of a matrix are views of it, so they have its mark."""
        if (parts := known.array_parts(node, name)) is None:
            return facts.UNKNOWN
        source, fill, dtype = self.context.fact(parts[0]), parts[1], parts[2]
        if name == "array" or name.endswith("_like"):
            is_matrix = source.element.is_sequence
            made = source.element.element if is_matrix else source.element
        else:
            is_matrix, made = source.class_ is Product, self.context.fact(fill) if fill else facts.FLOAT
        made = (
            scalar(known.dtype_name(self.context.peek(dtype)) or "") if dtype else replace(made, least=None)
        )
        for _ in range(1 + is_matrix):
            made = _sequence(node, ndarray, made)
        return made

    def _in_range(self, bounds: Sequence[ast.expr], given: Sequence[Fact]) -> Fact:
        if len(bounds) == 1:
            return facts.NATURAL
        if len(bounds) == 2 or given[2].least is not None:
            return at_least(given[0].least)
        stop = folded_integer(bounds[1], self.context) or given[1].least
        descends = (folded_integer(bounds[2], self.context) or 0) < 0
        return at_least(stop + 1 if descends and stop is not None else None)


def _new_list(node: ast.AST, element: Fact) -> Fact:
    return Fact(list, (element,), lists=frozenset([node]))


def _sequence(node: ast.AST, class_: type | None, element: Fact) -> Fact:
    if class_ in (list, Sequence, ndarray):
        return replace(_new_list(node, element), class_=class_)
    return facts.STR if class_ is str else Fact(tuple if class_ is Product else class_, (element,))


def _holding(value: Fact, lists: frozenset[Hashable]) -> Fact:
    return replace(value, lists=value.lists | lists, optional=False)


def _from_call(result: Fact) -> Fact:
    if result.class_ is Product:
        return replace(result, parts=tuple(map(_from_call, result.parts)))
    return replace(result, parts=tuple([part.marked(Shared.RETURNED) for part in result.parts]))


def _result(function: Fact) -> Fact:
    return function.parts[0] if function.parts else facts.UNKNOWN


def _number(operands: Sequence[Fact]) -> Fact:
    classes = {fact.class_ for fact in operands}
    return facts.FLOAT if float in classes else facts.VARIABLE if TypeVar in classes else facts.INT
