"""What a `for` runs over, in a statement or in a comprehension."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rew.dsl.translate import patterns
from rew.dsl.translate.analysis.facts import Fact
from rew.dsl.translate.analysis.names import captured
from rew.dsl.translate.expressions.folding import folded_integer
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library.known import known_name
from rew.dsl.translate.sequences.characters import characters
from rew.dsl.translate.sequences.classes import as_list, widened
from rew.dsl.translate.sequences.places import is_pattern, unpack
from rew.dsl.translate.sequences.ranges import Run, backwards, of_array, stepped
from rew.dsl.translate.writer import Mention, Operand, Temporary, Writer
from rew.lang import syntax

_ITERATORS = ("range", "enumerate", "zip", "reversed")


@dataclass(frozen=True, slots=True)
class Source:
    """An array or a range of the language. If its elements are not Python's, `item` makes those of them."""

    start: syntax.Expression
    stop: syntax.Expression | None
    item: Callable[[Mention], syntax.Expression] | None
    element: Fact
    name: Temporary

    def each(self, pattern: syntax.Pattern | None = None) -> syntax.Each:
        return syntax.Each(pattern or self.name(), self.start, self.stop)

    def current(self) -> syntax.Expression:
        return self.item(self.name) if self.item else self.name()


class Header:
    """The `target in iterable` of a loop. A target that is no pattern is unpacked inside the loop."""

    def __init__(self, reader: Reader, w: Writer, target: ast.expr, iterable: ast.expr) -> None:
        self._target = target
        self._source = source = source_of(reader, w, iterable)
        # As a pattern, `xs[0]` is refused.
        stores = any(isinstance(part, ast.Subscript) for part in ast.walk(target))
        self._is_pattern = stores or (not source.item and is_pattern(target, source.element))
        self.each = source.each(patterns.target(target, reader.context) if self._is_pattern else None)

    def enter(self, reader: Reader, w: Writer) -> Reader:
        """The reader for a part that sees the target."""
        if self._is_pattern:
            return reader.assigning(captured(self._target))
        return unpack(reader, w, self._target, self._source.current(), self._source.element)


def iterator_name(reader: Reader, node: ast.expr) -> str | None:
    name = known_name(reader.context.peek(node.func)) if isinstance(node, ast.Call) else None
    return name if name in _ITERATORS else None


def source_of(reader: Reader, w: Writer, node: ast.expr) -> Source:
    fact, name = reader.fact(node), w.temporary()
    match iterator_name(reader, node), node:
        case "range", ast.Call(args=[_] | [_, _] as bounds, keywords=[]):
            *start, stop = map(reader.integer, bounds)
            return Source(start[0] if start else w.node(0), stop, None, fact.element, name)
        case None, _ if not isinstance(node, ast.GeneratorExp) and fact.class_ is not str:
            item = (lambda x: widened(w, x, fact)) if fact.class_ is bytes else None
            return Source(reader.array(node), None, item, fact.element, name)
    run = _run(reader, w, node)
    return Source(w.node(0), run.length(), run.item, fact.element, name)


def _run(reader: Reader, w: Writer, node: ast.expr) -> Run:
    name = iterator_name(reader, node)
    if isinstance(node, ast.GeneratorExp):
        message = "a loop cannot run over a generator expression, whose steps Python mixes with its own"
        return of_array(w, w.kept(reader.error(message, node, "write a list comprehension")))
    if reader.fact(node).class_ is str:
        return characters(w, w.kept(reader.read(node)))
    if name is None or not isinstance(node, ast.Call):
        elements = of_array(w, w.kept(reader.array(node)))
        return Run(elements.length, lambda k: widened(w, elements.item(k), reader.fact(node)))
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    match name, [*node.args, *options.values()], list(options):
        case "range", [stop], []:
            return Run(w.kept(reader.integer(stop)), lambda k: k())
        case "range", [start, stop, *step], [] if len(step) < 2:
            bounds = w.kept(reader.integer(start)), w.kept(reader.integer(stop))
            return stepped(w, *bounds, _step(reader, w, step[0]) if step else 1)
        case "reversed", [inner], []:
            return backwards(w, _run(reader, w, inner))
        case ("enumerate", [inner, *first], [] | ["start"]) if len(first) < 2 and node.args:
            run = _run(reader, w, inner)
            offset = w.kept(reader.integer(first[0])) if first else None
            return Run(run.length, lambda k: w.packed([w("add", offset, k) if offset else k, run.item(k)]))
        case "zip", _, [] | ["strict"] if len(node.args) > 1:
            runs = [_run(reader, w, inner) for inner in node.args]
            if strict := options.get("strict"):
                same = [w("eq", w("max", run.length, 0), w("max", runs[0].length, 0)) for run in runs[1:]]
                lenient = w("not", reader.test(strict))
                w.require(w("or", lenient, w.fold("and", same)), "the arguments of zip() differ in length")
            length = w.kept(w.fold("min", [run.length() for run in runs]))
            return Run(length, lambda k: w.packed([run.item(k) for run in runs]))
    return of_array(w, w.kept(reader.error(f"this call of `{name}` cannot be compiled", node)))


def _step(reader: Reader, w: Writer, node: ast.expr) -> Mention | int:
    if constant := folded_integer(node, reader.context):
        return constant
    step = w.kept(reader.integer(node))
    w.require(w("ne", step, 0), "the step of range() is zero")
    return step


@dataclass(frozen=True, slots=True)
class Fold:
    """A loop over any iterable or generator expression. `step` gives the next state, given an element."""

    state: Sequence[Temporary]
    step: Callable[[syntax.Expression], syntax.Expression]
    going: Mention | None = None

    def over(self, reader: Reader, node: ast.expr, start: Sequence[Operand]) -> syntax.Expression:
        if isinstance(node, ast.GeneratorExp):
            return self.nested(reader, node.generators, node.elt, start)
        w = reader.context.writer(node, "for")
        source = source_of(reader, w, node)
        return w.done(w.loop(source.each(), self.state, start, self.step(source.current()), self.going))

    def nested(
        self,
        reader: Reader,
        clauses: Sequence[ast.comprehension],
        element: ast.expr,
        start: Sequence[Operand],
    ) -> syntax.Expression:
        clause, w = clauses[0], reader.context.writer(clauses[0].iter, "for")
        header, body = Header(reader, w, clause.target, clause.iter), w.inner()
        inner = header.enter(reader, body)
        step = (
            self.nested(inner, clauses[1:], element, self.state)
            if clauses[1:]
            else self.step(inner.read(element))
        )
        if clause.ifs:
            step = w.choose(_passes(inner, w, clause), step, w.packed(self.state))
        return w.done(w.loop(header.each, self.state, start, body.done(step), self.going))


def comprehension(reader: Reader, node: ast.ListComp | ast.GeneratorExp) -> syntax.Expression:
    w, clause = reader.context.writer(node, "for"), node.generators[0]
    if len(node.generators) > 1:
        made = w.temporary()
        return Fold([made], lambda x: w("push", made, x)).nested(
            reader, node.generators, node.elt, [w.array()]
        )
    header, test, body = Header(reader, w, clause.target, clause.iter), w.inner(), w.inner()
    condition = test.done(_passes(header.enter(reader, test), w, clause)) if clause.ifs else None
    element = body.done(header.enter(reader, body).read(node.elt))
    return w.done(syntax.Comprehension(w.span, header.each, condition, element))


def listed(reader: Reader, node: ast.expr) -> syntax.Expression:
    """The elements of any iterable, as an array."""
    if isinstance(node, ast.GeneratorExp):
        return comprehension(reader, node)
    w = reader.context.writer(node, "list")
    if not iterator_name(reader, node):
        fact = reader.fact(node)
        if fact.class_ is not None and not fact.is_sequence and fact.class_ is not object:
            return reader.error(f"expected a sequence, found `{fact.class_name}`", node)
        return as_list(w, reader.array(node), fact)
    source = source_of(reader, w, node)
    return w.done(w.collect(source.each(), source.current()))


def _passes(reader: Reader, w: Writer, clause: ast.comprehension) -> syntax.Expression:
    return w.fold("and", [reader.test(condition) for condition in clause.ifs])
