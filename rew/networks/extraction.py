"""From the typed function that `embedding.py` has made, to the network and a function for each task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

from rew.lang import program as ir
from rew.lang import syntax
from rew.lang.check.types.storage import holding, misfit
from rew.lang.check.unify import dimensions
from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.lang.types import BOOL, I64, Array, Arrow, Scalar
from rew.networks.embedding import Embedded
from rew.networks.formulas import Formulas
from rew.networks.network import Access, Choice, Counter, Repetition, Statement, Stream, Task
from rew.networks.scheduler import Dataflow
from rew.paths.builder import Builder

_Kind = TypeVar("_Kind")


def extracted(program: ir.Program, networks: Iterable[Embedded], with_generics: bool) -> ir.Program:
    """Raises `SpecError`. A network that takes a function may have several instances, and only they
    know whether it is pure. So that is not asked of a program `with_generics`."""
    report: list[Diagnostic] = []
    by_span = {each.function.body.span: each for each in networks}
    definitions, changed, tasks = program.definitions, dict[str, ir.Function](), dict[str, ir.Function]()
    for name, function in definitions.items():
        if embedded := by_span.get(function.body.span):
            formulas = Formulas(definitions, function.parameters, report)
            changed[name] = _Extraction(embedded, function, formulas, tasks, report).network()
    whole = replace(
        program,
        functions={name: changed.get(name, f) for name, f in program.functions.items()},
        helpers={name: changed.get(name, f) for name, f in program.helpers.items()} | tasks,
    )
    definitions = whole.definitions
    for task in tasks.values():
        report += _outside_effects(task, definitions, () if with_generics else task.parameters)
    if report:
        raise SpecError(report)
    return whole


@dataclass(frozen=True, slots=True)
class _Round:
    """A loop around a task. If it goes through an array, its `element` is matched in each task."""

    variable: ir.Variable
    counter: Counter
    element: tuple[ir.Pattern, ir.Expression] | None


@dataclass(slots=True)
class _Extraction:
    embedded: Embedded
    function: ir.Function
    formulas: Formulas
    helpers: dict[str, ir.Function]
    report: list[Diagnostic]
    streams: dict[str, Stream] = field(default_factory=dict)
    calls: list[ir.Call] = field(default_factory=list)

    def network(self) -> ir.Function:
        written, function = self.embedded.network, self.function
        for name, typed in zip(self.embedded.streams, _items(function.body), strict=True):
            self.streams[name] = Stream(name, _let(typed)[1].type)
        body = self.block(written.body, _let(_let(function.body)[2])[1], ())
        streams, inputs = tuple(self.streams.values()), tuple(self.formulas.inputs.values())
        network = Dataflow(streams, streams[: len(written.outputs)], inputs, body)
        return replace(
            function, body=ir.Scheduled(function.result, function.span, network, tuple(self.calls))
        )

    def block(
        self, written: Sequence[syntax.Statement], typed: ir.Expression, rounds: tuple[_Round, ...]
    ) -> tuple[Statement, ...]:
        kept = (each for each in written if not isinstance(each, syntax.Streams))
        return tuple([self.statement(*pair, rounds) for pair in zip(kept, _items(typed), strict=True)])

    def statement(
        self,
        written: syntax.Task | syntax.Repetition | syntax.Choice,
        typed: ir.Expression,
        rounds: tuple[_Round, ...],
    ) -> Statement:
        match written:
            case syntax.Task():
                return self.task(written, typed, rounds)
            case syntax.Repetition():
                return self.repetition(written, _as(ir.Loop, typed), rounds)
        choice = _as(ir.If, typed)
        condition, then = self.formulas.of(choice.condition), self.block(written.then, choice.then, rounds)
        otherwise = self.block(written.otherwise, choice.otherwise, rounds)
        return Choice(condition, then, otherwise, choice.condition.span)

    def repetition(self, written: syntax.Repetition, loop: ir.Loop, rounds: tuple[_Round, ...]) -> Repetition:
        each, element = _as(ir.Each, loop.each), None
        pattern, make = each.pattern, Builder(each.source.span)
        if each.stop is None:
            variable = ir.Variable("index", I64)
            start, stop = self.formulas.of(make.number(0)), self.formulas.length(each.source)
            element = (
                pattern,
                ir.Primitive(pattern.type, make.span, "index", (each.source, make.use(variable))),
            )
        else:
            variable = pattern.variable if isinstance(pattern, ir.Binding) else ir.Variable("_", pattern.type)
            start, stop = self.formulas.of(each.source), self.formulas.of(each.stop)
            if not isinstance(written.each.pattern, syntax.Name | syntax.Wildcard):
                self.report.append(Diagnostic("the counter of a network's loop is a name", pattern.span))
        counter = Counter(variable.name, _as(Scalar, variable.type), pattern.span)
        self.formulas.counters[variable] = counter
        body = self.block(written.body, loop.next, (*rounds, _Round(variable, counter, element)))
        return Repetition(
            counter, start, stop, body, replace(make.span, end=(each.stop or each.source).span.end)
        )

    def task(self, written: syntax.Task, typed: ir.Expression, rounds: tuple[_Round, ...]) -> Task:
        make, reads = Builder(written.span), dict[ir.Variable, Access]()
        for read in self.embedded.reads[written]:
            pattern, _, typed = _let(typed)
            variable = _as(ir.Binding, pattern).variable
            count = _as(int, _as(Array, variable.type).capacity) if read.count else 1
            reads[variable] = Access(read.kind, self.streams[read.stream], count, bool(read.count))

        pattern, value, _ = _let(typed)
        parts = pattern.items if isinstance(pattern, ir.TuplePattern) else (pattern,)
        writes = [
            self.write(self.streams[output.text], _as(ir.Binding, part))
            for output, part in zip(written.outputs, parts, strict=True)
            if isinstance(output, syntax.Name)
        ]
        results = [result for _, result in writes] or [make.number(True, BOOL)]
        body = make.match(value, (pattern, make.pack(*results)))
        for element in (each.element for each in reversed(rounds) if each.element):
            body = make.bind(*element, body)

        used = set(_mentioned(body))
        given = [parameter for parameter in self.function.parameters if parameter in used]
        counted = [each for each in rounds if each.variable in used]
        supplied = [*(each.variable for each in counted), *reads]
        index, span = len(self.calls), self.function.span
        name = f"{self.function.name}<task{index + 1}>"
        self.helpers[name] = ir.ordinary(name, (*given, *supplied), body, span)
        unset: list[ir.Expression] = [ir.Unset(variable.type, make.span) for variable in supplied]
        self.calls.append(ir.Call(body.type, make.span, name, (*map(make.use, given), *unset)))
        counters = tuple(each.counter for each in counted)
        return Task(index, counters, tuple(reads.values()), tuple(access for access, _ in writes), make.span)

    def write(self, stream: Stream, value: ir.Binding) -> tuple[Access, ir.Expression]:
        """With the value as the stream stores it."""
        found, span = value.type, value.span
        wanted, count, burst = stream.element, 1, dimensions(found) > dimensions(stream.element)
        if burst:
            array = _as(Array, found)
            wanted, count = holding(array, stream.element), array.capacity or 0
            if not (array.fixed and _as(Array, wanted).fixed):
                message = (
                    f"a task writes a fixed number of elements to `{stream.name}`, but this is `{found}`"
                )
                hint = f"give it a type such as `[{stream.element}; 4]`"
                self.report.append(Diagnostic(message, span, hint))
        if arrays := misfit(found, wanted):
            self.report.append(Diagnostic(f"`{arrays[0]}` does not fit `{arrays[1]}`", span))
        use = ir.Use(found, span, value.variable)
        return Access("write", stream, count, burst), use if found == wanted else ir.Convert(
            wanted, span, use
        )


def _as(kind: type[_Kind], value: object) -> _Kind:
    assert isinstance(value, kind)
    return value


def _let(typed: ir.Expression) -> tuple[ir.Pattern, ir.Expression, ir.Expression]:
    (clause,) = (match := _as(ir.Match, typed)).clauses
    return clause.pattern, match.subject, clause.body


def _items(block: ir.Expression) -> Sequence[ir.Expression]:
    return _as(ir.ArrayOf, _let(block)[1]).items


def _mentioned(body: ir.Expression) -> Iterator[ir.Variable]:
    for node in ir.subexpressions(body):
        match node:
            case ir.Use(variable=variable) | ir.OutsideCall(callee=ir.Variable() as variable):
                yield variable


def _outside_effects(
    task: ir.Function, definitions: Mapping[str, ir.Function], given: Sequence[ir.Variable]
) -> Iterator[Diagnostic]:
    """A task can come by a function that is not pure only by naming an extern, or one that is `given`."""
    own = list(ir.subexpressions(task.body))
    inner = (
        (node, call)
        for call in own
        if isinstance(call, ir.Call)
        for function in ir.reached(definitions[call.function], definitions)
        for node in ir.subexpressions(function.body)
    )
    for node, blamed in chain(zip(own, own, strict=True), inner):
        callee: ir.Extern | ir.Variable | None = None
        match node:
            case ir.ExternValue(extern=ir.Extern() as callee) | ir.OutsideCall(callee=ir.Extern() as callee):
                pass
            case ir.Use(variable=variable) | ir.OutsideCall(callee=ir.Variable() as variable):
                callee = variable if variable in given else None
        if callee and isinstance(callee.type, Arrow) and not callee.type.pure:
            notes = (Note("it is called here", node.span),) if node.span != blamed.span else ()
            message = f"a task has no outside effects, but `{callee.name}` is not `pure`"
            yield Diagnostic(message, blamed.span, "declare it `pure` if it has none", notes)
            return
