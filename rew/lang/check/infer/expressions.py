"""The type of every expression in one definition, and the meaning of every name.

The expected type is pushed inward, so that an error points at the smallest part that is wrong.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice

from rew.lang import limits, syntax
from rew.lang.check.infer import calls, fields
from rew.lang.check.infer.context import Context
from rew.lang.check.infer.operators import Operators
from rew.lang.check.infer.results import InferenceResults
from rew.lang.check.scope import FunctionSymbol, Globals, Locals
from rew.lang.check.unify import INVALID, Open, OpenArray, Unknown, dimensions, known, open_leaves
from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.lang.source import Span
from rew.lang.spelling import PythonSource, either
from rew.lang.types import BOOL


def infer(symbol: FunctionSymbol, globals_: Globals, report: list[Diagnostic]) -> InferenceResults:
    results = InferenceResults(globals_.types, globals_.numbered, report)
    _Inference(symbol, globals_, results).definition()
    results.check_settled()
    return results


class _Inference(Context):
    def __init__(self, symbol: FunctionSymbol, globals_: Globals, results: InferenceResults) -> None:
        super().__init__(symbol, globals_, results)
        self._operators = Operators(self)
        self._in_clauses = 0  # How many of the nodes typed so far lie in finished clauses.

    def definition(self) -> None:
        body, result = self.symbol.definition.body, self.symbol.result
        with self._clause(self.symbol.span):
            if isinstance(body, syntax.Match):
                self.results.types[body] = result
                self._match(body, result)
            else:
                self.check(body, result)
        while self.postponed:
            ready = (
                n for n, (type_, _) in enumerate(self.postponed) if not isinstance(known(type_), Unknown)
            )
            self.postponed.pop(next(ready, 0))[1]()

    def check(self, node: syntax.Expression, expected: Open) -> None:
        results = self.results
        results.types[node] = expected
        match node:
            case syntax.Constant():
                results.literal(node, expected)
            case syntax.Absent():
                results.absent(node)
            case syntax.Name():
                results.expect(node, calls.value(self, node), expected)
            case syntax.Construct():
                for field, type_ in zip(node.fields, results.field_types(node, expected), strict=True):
                    self.check(field, type_)
                self._check_size(node, expected, "type")
            case syntax.Tuple():
                for item, type_ in zip(node.items, results.item_types(node, expected), strict=True):
                    self.check(item, type_)
                self._check_size(node, expected, "tuple")
            case syntax.Call():
                results.expect(node, type_ := calls.call(self, node, expected), expected)
                self._check_size(node, type_, "type")
            case syntax.Operation():
                results.expect(
                    node, self._operators.apply(node.operator, node.symbol, node.operands), expected
                )
            case syntax.Annotated():
                annotated = results.annotations[node] = self.globals.types.resolve(
                    node.type, self.symbol.bound
                )
                self.check(node.value, annotated)
                results.expect(node, annotated, expected)
            case syntax.OneOrMany():
                results.stands_for[node] = node.value
                self.check(node.value, expected)
                one = self.globals.types.resolve(node.type, self.symbol.bound)
                results.expect(
                    node, expected, OpenArray(one) if dimensions(expected) > dimensions(one) else one
                )
            case syntax.Select() if name := self.member(node):
                results.stands_for[node] = name
                self.check(name, expected)
            case syntax.Select():
                fields.select(self, node, expected)
            case syntax.Update():
                fields.update(self, node, expected)
            case syntax.If():
                self.check(node.condition, BOOL)
                self.check(node.then, expected)
                self.check(node.otherwise, expected)
            case syntax.Match():
                if node.keyword in ("rewrite", "normalize"):
                    message = f"`{node.keyword}` stands only as the whole body of a definition"
                    results.error(message, node.span, "use `match` here, or call a definition of its own")
                self._match(node, expected)
            case syntax.Text():
                results.text(node, expected)
            case syntax.ArrayOf():
                element = results.element_type(node, expected)
                for item in node.items:
                    self.check(item, element)
            case syntax.Comprehension():
                element = results.element_type(node, expected)
                with self.binding(node.each.pattern, self._each(node.each)):
                    if node.condition:
                        self.check(node.condition, BOOL)
                    self.check(node.element, element)
            case syntax.Loop():
                self._loop(node, expected)
            case syntax.SortBy():
                results.expect(node, self._sort(node), expected)
            case syntax.Lambda():
                message = "a lambda stands only as the argument for a function parameter"
                results.error(
                    message, node.span, "it cannot be stored or returned; to name it, define a function"
                )
                results.expect(node, INVALID, expected)

    def _check_size(self, node: syntax.Expression, type_: Open, what: str) -> None:
        """Each `let` could double a type."""
        if next(islice(open_leaves(type_), limits.SCALARS, None), None):
            message = f"this {what} holds more scalars than the limit of {limits.SCALARS:,}"
            raise SpecError([Diagnostic(message, node.span)])

    def _match(self, node: syntax.Match, expected: Open) -> None:
        subject = self.infer(node.subject)
        if not node.clauses and node.keyword != "normalize":
            self.results.error(f"this `{node.keyword}` has no clauses", node.span)
        for clause in node.clauses:
            with self._clause(clause.span), self.binding(clause.pattern, subject):
                if clause.guard:
                    self.check(clause.guard, BOOL)
                self.check(clause.body, expected)

    def _loop(self, node: syntax.Loop, expected: Open) -> None:
        """Only Python's loops may carry their own variable, as they do if it is read afterwards."""
        element = self._each(node.each) if node.each else INVALID
        self.results.loop_states.append(expected)
        self.check(node.start, expected)
        with self.binding(node.pattern, expected) as carried:
            if node.condition:
                self.check(node.condition, BOOL)
            with self.binding(node.each.pattern, element) if node.each else nullcontext(Locals()) as bound:
                self.check(node.next, expected)
        if not isinstance(node.span.source, PythonSource):
            for name in bound.keys() & carried.keys():
                note = Note("it is first bound here", bound[name].name.span)
                self.results.error(f"`{name}` is bound twice in one loop", carried[name].name.span, note=note)

    def _each(self, each: syntax.Each) -> Open:
        """The type of what a loop or a comprehension goes through."""
        if each.stop is None:
            counting = either(each.source.span, rew="0 .. n", python="range(n)")
            return self._operators.element(each.source, f"to count, write `{counting}`")
        symbol = either(each.source.span, rew="..", python="range")
        start, stop = (
            self._operators.numeric(bound, "integer", symbol) for bound in (each.source, each.stop)
        )
        self.results.expect(each.stop, stop, start)
        return start

    def _sort(self, node: syntax.SortBy) -> Open:
        with self.binding(node.pattern, element := self._operators.element(node.array)):
            self.results.as_number(node.key, self.infer(node.key))
        self.results.ordered.append(node.key)
        return INVALID if element is INVALID else OpenArray(element)

    @contextmanager
    def _clause(self, span: Span) -> Iterator[None]:
        """Hold what is checked inside to the limit on a clause's size."""
        before = self.results.size - self._in_clauses
        yield
        size = self.results.size - self._in_clauses - before
        self._in_clauses += size
        if size > limits.CLAUSE_SIZE:
            message = f"this clause has {size:,} parts, more than the limit of {limits.CLAUSE_SIZE:,}"
            self.results.error(message, span, "move a part into a function")
