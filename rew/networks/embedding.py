"""A network as a function that holds all its expressions, so that the checker can give them types.

That function is never run. `extraction.py` takes it apart again, and expects these forms:

    the network     let _ = [let _ = (unset : element) in true, ...] in let _ = BLOCK in unset
    a block         let _ = [STATEMENT, ...] in true
    `for`, `if`     for ... with _ = true { BLOCK },  if ... then BLOCK else BLOCK
    a task          let read = (unset : type) in ... let (written, ...) = value in let _ = ... in true
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Literal

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.namespaces import Namespaces, dotted
from rew.lang.source import Span


@dataclass(frozen=True, slots=True)
class Read:
    """A `take` or a `peek`, in whose place the task has a variable."""

    kind: Literal["take", "peek"]
    stream: str
    count: syntax.Constant | syntax.Name | None
    span: Span
    earlier: int  # how many of the task's reads were found before it

    def variable(self) -> syntax.Name:
        return _variable(self.span, self.kind, self.stream, self.earlier)


@dataclass(frozen=True, slots=True)
class Embedded:
    """`streams` begins with the outputs. The `reads` of each task are in the order of the text."""

    network: syntax.Network
    function: syntax.Function
    streams: Sequence[str]
    reads: Mapping[syntax.Task, Sequence[Read]]


def embedded(network: syntax.Network, names: Namespaces, report: list[Diagnostic]) -> Embedded:
    embedding, span = _Embedding(names, report), network.name.span
    inner = (each for s in network.body if isinstance(s, syntax.Streams) for each in s.declared)
    embedding.declare([*network.outputs, *inner], network.parameters)
    if not network.outputs:
        report.append(
            Diagnostic("a network returns at least one stream", span, "write `returns (out : int)`")
        )
    types = [_unit(stream.type.span, _any(stream.type.span, stream.type)) for stream in embedding.declared]
    control = embedding.block(span, network.body, frozenset(), outermost=True)
    embedding.warn_of_unwritten()
    body = _after(span, syntax.ArrayOf(span, tuple(types)), _after(span, control, syntax.Unset(span)))
    arrays = tuple(syntax.ArrayType(output.type.span, output.type) for output in network.outputs)
    result = arrays[0] if len(arrays) == 1 else syntax.TupleType(span, arrays)
    function = syntax.Function(
        network.name, network.parameters, result, body, network.attributes, network.doc, network.variables
    )
    return Embedded(network, function, list(embedding.streams), embedding.reads)


@dataclass(slots=True)
class _Embedding:
    """In each method, the streams that are `hidden` have the name of a variable around."""

    names: Namespaces
    report: list[Diagnostic]
    declared: list[syntax.Parameter] = field(default_factory=list)
    streams: dict[str, syntax.Parameter] = field(default_factory=dict)
    reads: dict[syntax.Task, list[Read]] = field(default_factory=dict)

    def warn_of_unwritten(self) -> None:
        written = {o.text for task in self.reads for o in task.outputs if isinstance(o, syntax.Name)}
        for read in (read for reads in self.reads.values() for read in reads if read.stream not in written):
            message = f"no task writes to `{read.stream}`, so this one can never run"
            self.report.append(Diagnostic(message, read.span, severity="warning"))

    def declare(self, streams: Sequence[syntax.Parameter], parameters: Sequence[syntax.Parameter]) -> None:
        if streams[limits.STREAMS :]:
            raise _too_many("streams in a network", limits.STREAMS, streams[limits.STREAMS].name.span)
        firsts = {each.name.text: each.name for each in reversed([*parameters, *streams])}
        for stream in streams:
            if (first := firsts[stream.name.text]) is not (name := stream.name):
                note = Note("it is first defined here", first.span)
                self.report.append(Diagnostic(f"`{name.text}` is defined twice", name.span, notes=(note,)))
            self.declared.append(stream)
            self.streams.setdefault(name.text, stream)

    def block(
        self, span: Span, body: Sequence[syntax.Statement], hidden: Set[str], outermost: bool = False
    ) -> syntax.Expression:
        items: list[syntax.Expression] = []
        for statement in body:
            match statement:
                case syntax.Streams() if not outermost:
                    self.error("a stream is declared outside any `for` or `if`", statement.span)
                    self.streams |= {each.name.text: each for each in statement.declared}
                case syntax.Task():
                    items.append(self.task(statement, hidden))
                case syntax.Repetition(at, syntax.Each(pattern, source, stop)):
                    each = syntax.Each(
                        pattern, self.control(source, hidden), stop and self.control(stop, hidden)
                    )
                    inside = self.block(at, statement.body, hidden | _bound(pattern))
                    items.append(syntax.Loop(at, each, syntax.Wildcard(at), _true(at), None, inside))
                case syntax.Choice(at, condition, then, otherwise):
                    ways = self.block(at, then, hidden), self.block(at, otherwise, hidden)
                    items.append(syntax.If(at, self.control(condition, hidden), *ways))
        return _unit(span, syntax.ArrayOf(span, tuple(items)))

    def control(self, node: syntax.Expression, hidden: Set[str]) -> syntax.Expression:
        reads: list[Read] = []
        plain = self.without_reads(node, hidden, reads)
        for read in reads:
            hint = "which tasks there are may depend only on the parameters"
            self.error(f"only a task can `{read.kind}`", read.span, hint)
        return syntax.Unset(node.span) if reads else plain

    def task(self, task: syntax.Task, hidden: Set[str]) -> syntax.Expression:
        span, reads = task.span, self.reads.setdefault(task, [])
        value = self.without_reads(task.value, hidden, reads)
        if len(self.reads) > limits.TASKS:
            raise _too_many("`task` statements in a network", limits.TASKS, span)
        if len(reads) + len(task.outputs) > limits.ACCESSES:
            raise _too_many("reads and writes in a task", limits.ACCESSES, span)
        reads.sort(key=lambda read: read.span.start)
        is_listed = isinstance(value, syntax.Tuple) and len(value.items) == len(task.outputs)
        places = value.items if is_listed and isinstance(value, syntax.Tuple) else [value] * len(task.outputs)
        body: syntax.Expression = _true(span)
        patterns: list[syntax.Pattern] = []
        for n, (output, place) in enumerate(zip(task.outputs, places, strict=True)):
            name = output.text if isinstance(output, syntax.Name) else "_"
            patterns.append(written := _variable(place.span, "write", name, n))
            if isinstance(output, syntax.Name) and self.is_stream(output, hidden):
                elements = syntax.OneOrMany(place.span, replace(written), self.streams[output.text].type)
                body = _after(span, elements, body)
        pattern = syntax.TuplePattern(value.span, tuple(patterns)) if patterns[1:] else patterns[0]
        body = _let(span, pattern, value, body)
        for read in reversed(reads):
            element = self.streams[read.stream].type
            type_ = syntax.ArrayType(read.span, element, read.count, fixed=True) if read.count else element
            body = _let(span, read.variable(), _any(read.span, type_), body)
        return body

    def is_stream(self, name: syntax.Name, hidden: Set[str]) -> bool:
        if name.text in hidden and name.text in self.streams:
            self.error(
                f"the stream `{name.text}` is hidden by a variable here", name.span, "rename one of them"
            )
        elif name.text not in self.streams:
            hint = did_you_mean(name.text, self.streams) or f"declare it, as in `stream {name.text} : int;`"
            self.error(f"unknown stream `{name.text}`", name.span, hint)
        return name.text in self.streams and name.text not in hidden

    def without_reads(
        self, node: syntax.Expression, hidden: Set[str], reads: list[Read]
    ) -> syntax.Expression:
        """A user's own `take` or `peek` stays a call, unless it is given a stream."""

        def inside(part: syntax.Expression, *patterns: syntax.Pattern) -> syntax.Expression:
            return self.without_reads(part, hidden | _bound(*patterns), reads)

        match node:
            case syntax.Call(name=syntax.Name(text="take" | "peek") as name, arguments=arguments):
                first = arguments[0].text if arguments and isinstance(arguments[0], syntax.Name) else ""
                is_own = self.names.key("function", name)
                if not is_own or (first in self.streams and first not in hidden):
                    read = self.read(node, hidden, len(reads))
                    reads += [read] if read else []
                    return read.variable() if read else syntax.Unset(node.span)
            case syntax.Name(text=text) if text in self.streams and text not in hidden:
                hint = f"a task reads it by `take({text})` or `peek({text})`"
                self.error(f"`{text}` is a stream, and not a value", node.span, hint)
                return syntax.Unset(node.span)
        return _rebuilt(node, inside)

    def read(self, call: syntax.Call, hidden: Set[str], earlier: int) -> Read | None:
        kind: Literal["take", "peek"] = "take" if call.name.text == "take" else "peek"
        match call.arguments:
            case [syntax.Name() as stream, *counts] if len(counts) <= 1:
                written = counts[0] if counts else None
                count = (
                    written if written is None or isinstance(written, syntax.Constant) else dotted(written)
                )
                is_variable = isinstance(count, syntax.Name) and not self.names.key("function", count)
                if written and (not count or is_variable):
                    self.error(f"the count of a `{kind}` is a literal or an integer constant", written.span)
                elif self.is_stream(stream, hidden):
                    return Read(kind, stream.text, count, call.span, earlier)
            case _:
                hint = f"write `{kind}(s)` for one element, or `{kind}(s, 3)` for an array"
                self.error(f"`{kind}` takes the name of a stream, and perhaps a count", call.span, hint)
        return None

    def error(self, message: str, span: Span, hint: str | None = None) -> None:
        self.report.append(Diagnostic(message, span, hint))


def _too_many(what: str, limit: int, span: Span) -> SpecError:
    return SpecError([Diagnostic(f"more {what} than the limit of {limit:,}", span)])


def _rebuilt(node: syntax.Expression, inside: Callable[..., syntax.Expression]) -> syntax.Expression:
    """With `inside` applied to each expression just inside it, and to the patterns that bind names for
    that."""

    def each(old: syntax.Each) -> syntax.Each:
        return syntax.Each(old.pattern, inside(old.source), old.stop and inside(old.stop))

    match node:
        case syntax.Construct(fields=parts):
            return replace(node, fields=tuple(map(inside, parts)))
        case syntax.Update(value=value, fields=parts):
            return replace(node, value=inside(value), fields=tuple(map(inside, parts)))
        case syntax.Tuple(items=parts) | syntax.ArrayOf(items=parts):
            return replace(node, items=tuple(map(inside, parts)))
        case syntax.Call(arguments=parts):
            return replace(node, arguments=tuple(map(inside, parts)))
        case syntax.Operation(operands=parts):
            return replace(node, operands=tuple(map(inside, parts)))
        case syntax.Select(value=value):
            return replace(node, value=inside(value))
        case syntax.If(span, condition, then, otherwise):
            return syntax.If(span, inside(condition), inside(then), inside(otherwise))
        case syntax.Lambda(span, pattern, body):
            return syntax.Lambda(span, pattern, inside(body, pattern))
        case syntax.Match(subject=subject, clauses=clauses):
            new = (
                replace(c, guard=c.guard and inside(c.guard, c.pattern), body=inside(c.body, c.pattern))
                for c in clauses
            )
            return replace(node, subject=inside(subject), clauses=tuple(new))
        case syntax.Comprehension(span, over, condition, element):
            condition = condition and inside(condition, over.pattern)
            return syntax.Comprehension(span, each(over), condition, inside(element, over.pattern))
        case syntax.Loop(span, syntax.Each() as over, pattern, start, None, next_):
            return syntax.Loop(
                span, each(over), pattern, inside(start), None, inside(next_, over.pattern, pattern)
            )
    return node


def _bound(*patterns: syntax.Pattern | None) -> set[str]:
    return {name.text for pattern in patterns if pattern for name in syntax.bound_by(pattern)}


def _variable(span: Span, verb: str, stream: str, earlier: int) -> syntax.Name:
    """No name of the user's has brackets in it."""
    return syntax.Name(span, f"{verb}({stream})" + f"#{earlier + 1}" * bool(earlier))


def _true(span: Span) -> syntax.Expression:
    return syntax.Constant(span, True)


def _any(span: Span, type_: syntax.Type) -> syntax.Expression:
    return syntax.Annotated(span, syntax.Unset(span), type_)


def _let(
    span: Span, pattern: syntax.Pattern, value: syntax.Expression, body: syntax.Expression
) -> syntax.Match:
    return syntax.Match(span, "let", value, (syntax.Clause(span, pattern, None, body),))


def _after(span: Span, first: syntax.Expression, body: syntax.Expression) -> syntax.Expression:
    return _let(span, syntax.Wildcard(span), first, body)


def _unit(span: Span, value: syntax.Expression) -> syntax.Expression:
    return _after(span, value, _true(span))
