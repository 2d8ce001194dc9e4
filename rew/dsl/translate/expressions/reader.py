"""The ways in which an expression is read: as it is, as a condition, as an integer or as an array."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self, TypeVar

from numpy import ndarray

from rew.dsl.translate.analysis.facts import INT, Fact, Product
from rew.dsl.translate.context import Context, Variables
from rew.dsl.translate.sequences.characters import each_character
from rew.dsl.translate.sequences.classes import check_passed, converted
from rew.dsl.translate.types.classes import has_fields
from rew.lang import syntax


@dataclass(frozen=True)
class Reader(ABC):
    """Translates the expressions at one point in a function."""

    context: Context
    variables: Variables

    @abstractmethod
    def read(self, node: ast.expr) -> syntax.Expression: ...

    def assigning(self, names: Iterable[str], originals: Iterable[str] = ()) -> Self:
        return replace(self, variables=self.variables.assign(names, originals))

    def fact(self, node: ast.AST) -> Fact:
        return self.context.fact(node)

    def error(self, message: str, node: ast.expr | ast.stmt, hint: str | None = None) -> syntax.Fail:
        return self.context.error(message, self.context.span(node), hint)

    def read_as(self, node: ast.expr, wanted: Fact) -> syntax.Expression:
        """With its tuples as arrays wherever arrays are wanted."""
        return converted(self.context.writer(node), self.read(node), self.fact(node), wanted)

    def passed(self, node: ast.expr, declared: Fact) -> syntax.Expression:
        """An argument, a field or a result."""
        check_passed(self.fact(node), declared, self.context.span(node), self.context)
        return self.read_as(node, declared)

    def test(self, node: ast.expr) -> syntax.Expression:
        """A condition."""
        if isinstance(node, ast.BoolOp):
            w = self.context.writer(node, "and" if isinstance(node.op, ast.And) else "or")
            with self.context.nested(w.span):
                return w.fold(
                    "and" if isinstance(node.op, ast.And) else "or", [self.test(v) for v in node.values]
                )
        return self.truth(self.read(node), self.fact(node), node)

    def truth(self, value: syntax.Expression, fact: Fact, node: ast.expr) -> syntax.Expression:
        """`None` is false, a sequence is true unless it is empty, and a number unless it is 0."""
        if fact.class_ is ndarray:
            return self.error("a NumPy array is neither true nor false", node, "compare its `len` with 0")
        w = self.context.writer(node, "bool")
        if fact.optional:
            kept, class_ = w.shared(value), fact.class_ or Product
            is_there = w("ne", kept, syntax.Absent(w.span))
            if (
                class_ is Product
                or has_fields(class_)
                or (issubclass(class_, Enum) and not issubclass(class_, int))
            ):
                return w.done(is_there)
            inner = INT if issubclass(class_, Enum) else replace(fact, optional=False)
            return w.done(w("and", is_there, self.truth(kept(), inner, node)))
        if fact.class_ is TypeVar:  # This cast takes a `bool` or any number, and makes only 0 into 0.
            return w("ne", w.cast("float", value), 0)
        return (
            w("ne", w("len", value), 0) if fact.is_array else w("ne", value, 0) if fact.is_number else value
        )

    def integer(self, node: ast.expr) -> syntax.Expression:
        """An integer of any width, as an `int`."""
        fact = self.fact(node)
        if fact.class_ is float:
            return self.error("expected an integer, found a float", node, "write `int(...)`")
        return self.context.writer(node).cast("int", self.read(node))

    def array(self, node: ast.expr) -> syntax.Expression:
        """A sequence whose elements are about to be told apart."""
        fact = self.fact(node)
        if fact.class_ is TypeVar:
            return self.error("a type variable cannot stand for a sequence here", node, "write `Sequence[T]`")
        if fact.class_ is str:
            return each_character(self.context.writer(node), self.read(node))
        return self.read_as(node, fact.as_array)
