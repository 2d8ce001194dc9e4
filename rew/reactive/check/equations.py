"""A node's syntax to its equations. What has state gets an equation of its own, so it advances at each tick
of its clock, whichever branch is taken around it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import TypeAlias, TypeVar

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, counted
from rew.lang.namespaces import Namespaces
from rew.lang.parse.hints import LUSTRE
from rew.lang.source import Span
from rew.reactive import ir
from rew.reactive.ir import Formula, Operands, Read, Stream

_Scope: TypeAlias = Mapping[str, Stream]
_Part = TypeVar("_Part", bound=syntax.Node | syntax.Each)

_WORD = re.compile(r"([01]*)\(([01]+)\)")
_NOT_OPERANDS = ("name", "labels", "type", "pattern")


def equations(
    node: syntax.ReactiveNode,
    nodes: Mapping[str, syntax.ReactiveNode],
    names: Namespaces,
    report: list[Diagnostic],
) -> ir.Equations:
    """They mean nothing if an error is reported."""
    return _Reader(node, nodes, names, report).read()


class _Reader:
    def __init__(
        self,
        node: syntax.ReactiveNode,
        nodes: Mapping[str, syntax.ReactiveNode],
        names: Namespaces,
        report: list[Diagnostic],
    ) -> None:
        self._node, self._nodes, self._names, self._report = node, nodes, names, report
        self._streams: dict[str, Stream] = {}
        self._declared = {output.name.text: output.type for output in node.outputs}
        self._equations: list[ir.Equation] = []
        self._unnamed = 0
        self._out_of_reach: set[Stream] = set()

    def read(self) -> ir.Equations:
        node = self._node
        inputs = tuple(self._define(parameter.name, "is an input already") for parameter in node.inputs)
        for equation in node.equations:
            for name in syntax.bound_by(equation.pattern):
                self._define(name, "is an input, so no equation can define it", inputs)
        for equation in node.equations:
            self._equation(equation.span, equation.pattern, equation.type, equation.value)
        if not node.outputs:
            self._error(f"node `{node.name.text}` has no output", node.name.span)
        self._equations.sort(key=lambda equation: equation.span.start)
        return ir.Equations(node, inputs, tuple(self._equations), tuple(self._outputs(inputs)))

    def _define(self, name: syntax.Name, clash: str, inputs: Sequence[Stream] | None = None) -> Stream:
        first = self._streams.setdefault(name.text, stream := Stream(name.text, name.span))
        if first is not stream:
            clash = clash if inputs is None or first in inputs else "is defined twice"
            self._error(
                f"`{name.text}` {clash}", name.span, note=Note("it is first defined here", first.span)
            )
        return first

    def _outputs(self, inputs: Sequence[Stream]) -> Iterator[Formula]:
        firsts = {output.name.text: output for output in reversed(self._node.outputs)}
        for output in self._node.outputs:
            name, stream = output.name, self._streams.get(output.name.text)
            if stream in inputs:
                self._error(f"`{name.text}` is both an input and an output", name.span)
            elif firsts[name.text] is not output:
                self._error(f"`{name.text}` is an output already", name.span)
            elif stream is None:
                self._error(f"no equation defines the output `{name.text}`", name.span)
            else:
                value = syntax.Annotated(stream.span, syntax.Name(stream.span, name.text), output.type)
                yield Formula(value, Read(stream.span, stream))

    def _equation(
        self, span: Span, pattern: syntax.Pattern, type_: syntax.Type | None, value: syntax.Expression
    ) -> None:
        """A tuple is defined item by item, so that one item may need another."""
        defined = tuple(self._streams[name.text] for name in syntax.bound_by(pattern))
        named = pattern.items if isinstance(pattern, syntax.TuplePattern) else (pattern,)
        is_bare = all(isinstance(each, syntax.Name) for each in named)
        if isinstance(pattern, syntax.Name):
            type_ = type_ or self._declared.get(pattern.text)
            if isinstance(value, syntax.Fby):
                return self._delay(span, defined[0], type_, value, {})
        if call := self._instance_call(value):
            outputs = self._nodes[self._key(call.name)].outputs
            if is_bare and len(named) == len(outputs) and type_ is self._declared.get(defined[0].name):
                return self._instance(span, defined, call, value, {})
            streams = self._hoisted_instance(call, value, {})
            value = _tuple(value.span, [syntax.Name(value.span, stream.name) for stream in streams])
        if isinstance(pattern, syntax.TuplePattern) and isinstance(value := _by_item(value), syntax.Tuple):
            types = type_.items if isinstance(type_, syntax.TupleType) else [None] * len(named) * (not type_)
            if len(named) == len(value.items) == len(types):
                for parts in zip(named, types, value.items, strict=True):
                    self._equation(span, *parts)
                return None
        return self._equations.append(ir.Definition(span, defined, pattern, type_, self._formula(value, {})))

    def _delay(
        self, span: Span, stream: Stream, type_: syntax.Type | None, node: syntax.Fby, scope: _Scope
    ) -> None:
        first, later = self._apart([node.first, node.later], scope)
        self._equations.append(ir.Delay(span, (stream,), type_, first, later))

    def _instance(
        self, span: Span, defined: tuple[Stream, ...], call: syntax.Call, whole: syntax.Node, scope: _Scope
    ) -> None:
        callee = self._key(call.name)
        if len(call.arguments) != (wanted := len(self._nodes[callee].inputs)):
            message = f"node `{call.name.text}` takes {counted(wanted, 'input')}, not {len(call.arguments)}"
            self._error(message, call.span)
        restart = self._apart([whole.condition], scope)[0] if isinstance(whole, syntax.Restart) else None
        arguments = self._apart(call.arguments, scope)
        self._equations.append(ir.Instance(span, defined, call.name, callee, arguments, restart))

    def _hoisted_instance(self, call: syntax.Call, whole: syntax.Node, scope: _Scope) -> tuple[Stream, ...]:
        streams = tuple(self._fresh(whole.span) for _ in self._nodes[self._key(call.name)].outputs or [None])
        self._instance(whole.span, streams, call, whole, scope)
        return streams

    def _periodic(self, call: syntax.Call) -> Stream:
        stream, given = self._fresh(call.span), call.arguments
        text = given[0].value.decode() if len(given) == 1 and isinstance(given[0], syntax.Text) else ""
        if not (word := _WORD.fullmatch(text.replace(" ", ""))):
            hint = 'in `periodic("1(001)")`, the bits in brackets repeat for ever'
            self._error("`periodic` takes a string of bits that ends in brackets", call.span, hint)
        elif len(word[0]) - 2 > limits.PERIODIC_BITS:
            hint = "count the ticks with a `fby`"
            self._error(f"this has more bits than the limit of {limits.PERIODIC_BITS:,}", call.span, hint)
        else:
            self._equations.append(ir.Periodic(call.span, (stream,), word[1], word[2]))
        return stream

    def _fresh(self, span: Span) -> Stream:
        self._unnamed += 1
        return self._streams.setdefault(f"#{self._unnamed}", Stream(f"#{self._unnamed}", span))

    def _apart(self, operands: Iterable[syntax.Expression], scope: _Scope) -> tuple[Formula, ...]:
        """Those of something with state, which cannot see the variables that are bound around it."""
        before, self._out_of_reach = self._out_of_reach, set(scope.values())
        found = tuple(self._formula(operand, scope) for operand in operands)
        self._out_of_reach = before
        return found

    def _key(self, name: syntax.Name) -> str:
        return self._names.key("function", name)

    def _instance_call(self, node: syntax.Expression) -> syntax.Call | None:
        call = node.instance if isinstance(node, syntax.Restart) else node
        return call if isinstance(call, syntax.Call) and self._key(call.name) in self._nodes else None

    def _formula(self, node: syntax.Expression, scope: _Scope) -> Formula:
        span = node.span
        if call := self._instance_call(node):
            return _reading(span, self._hoisted_instance(call, node, scope))
        match node:
            case syntax.Name():
                return Formula(node, self._read(node, scope) or Operands(span, ()))
            case syntax.Fby():
                self._delay(span, stream := self._fresh(span), None, node, scope)
                return _reading(span, [stream])
            case syntax.Call(name=syntax.Name(text="periodic") as name) if not self._key(name):
                return _reading(span, [self._periodic(node)])
            case syntax.Call(name=name) if name.text in LUSTRE and not self._key(name):
                self._error(f"unknown function `{name.text}`", name.span, LUSTRE[name.text])
                return Formula(node, Operands(span, ()))
            case syntax.Restart(instance=call):
                self._error(f"only a node can be restarted, and `{call.name.text}` is none", call.name.span)
                return self._formula(call, scope)
            case syntax.When():
                return self._sampled(node, scope)
            case syntax.Merge():
                return self._merged(node, scope)
        parts, bound = list[ir.Shape](), list[Stream]()
        return Formula(self._inside(node, scope, parts, bound), Operands(span, tuple(parts), tuple(bound)))

    def _inside(self, node: _Part, scope: _Scope, parts: list[ir.Shape], bound: list[Stream]) -> _Part:
        """Goes through the parts of any other expression, and adds their shapes and their variables."""
        each = getattr(node, "each", None)
        patterns = [own.pattern for own in (each, node) if isinstance(own, _BINDERS)]
        own = {name.text: Stream(name.text, name.span, True) for p in patterns for name in syntax.bound_by(p)}
        bound += own.values()

        def visit(part: object, within: _Scope) -> object:
            if isinstance(part, tuple):
                return tuple([visit(item, within) for item in part])
            if isinstance(part, syntax.Clause | syntax.Each):
                return self._inside(part, within, parts, bound)
            if not isinstance(part, syntax.Expression):
                return part
            parts.append((formula := self._formula(part, within)).shape)
            return formula.expression

        inner = {**scope, **own} if own else scope
        changed = {
            field.name: visit(getattr(node, field.name), scope if field.name in _OUTSIDE else inner)
            for field in fields(node)
            if field.name not in _NOT_OPERANDS
        }
        return replace(node, **changed)  # type: ignore[arg-type]

    def _read(self, name: syntax.Name, scope: _Scope) -> Read | None:
        stream = scope.get(name.text) or self._streams.get(name.text)
        if stream and stream in self._out_of_reach:
            message = (
                f"a `fby` or a node advances even when its branch is not taken, so it cannot mention "
                f"`{name.text}`, which is bound around it"
            )
            hint = f"give `{name.text}` an equation of its own"
            self._error(message, name.span, hint, Note("it is bound here", stream.span))
        return Read(name.span, stream) if stream else None

    def _clock_variable(self, name: syntax.Name, scope: _Scope) -> Read:
        if not (read := self._read(name, scope)):
            self._error(f"a clock needs a variable of the node, and `{name.text}` is none", name.span)
        return read or Read(name.span, Stream(name.text, name.span))

    def _case(self, pattern: syntax.Pattern) -> ir.Case | None:
        match pattern:
            case syntax.Constant(value=bool() as value):
                return value
            case syntax.ConstructorPattern(fields=[]):
                return self._names.key("constructor", pattern.name) or pattern.name.text
        return None

    def _sampled(self, node: syntax.When, scope: _Scope) -> Formula:
        """The test is kept only for its types."""
        span, value, case = node.span, self._formula(node.value, scope), self._case(node.case)
        assert case is not None
        arms = (
            syntax.Clause(span, pattern, None, syntax.Constant(span, True), implied=True)
            for pattern in (node.case, syntax.Wildcard(span))
        )
        test: syntax.Expression = syntax.Match(span, "match", node.variable, tuple(arms))
        if isinstance(case, bool):
            test = syntax.Operation(span, "not", "when", (node.variable,))
        rest = syntax.Clause(span, syntax.Wildcard(span), None, value.expression)
        shape = ir.Sampled(span, value.shape, self._clock_variable(node.variable, scope), case)
        return Formula(syntax.Match(span, "let", test, (rest,)), shape)

    def _merged(self, node: syntax.Merge, scope: _Scope) -> Formula:
        arms, clauses = dict[ir.Case, ir.Shape](), list[syntax.Clause]()
        for arm in node.arms:
            value, case = self._formula(arm.body, scope), self._case(arm.pattern)
            clauses.append(replace(arm, body=value.expression))
            if case is None or arm.guard:
                message = "an arm of `merge` is for `true`, `false` or one constructor without fields"
                hint = "each arm has a clock of its own; to choose by any other pattern, use `match`"
                self._error(message, (arm.guard or arm.pattern).span, hint)
            elif arms.setdefault(case, value.shape) is not value.shape:
                self._error(f"this `merge` has two arms for `{arm.pattern.span.text}`", arm.pattern.span)
        if not node.arms:
            self._error("this `merge` has no arms", node.span)
        shape = ir.Merged(node.span, self._clock_variable(node.variable, scope), arms)
        return Formula(syntax.Match(node.span, "match", node.variable, tuple(clauses)), shape)

    def _error(self, message: str, span: Span, hint: str | None = None, note: Note | None = None) -> None:
        self._report.append(Diagnostic(message, span, hint, (note,) if note else ()))


_BINDERS = syntax.Clause, syntax.Each, syntax.Loop, syntax.Lambda
_OUTSIDE = ("each", "source", "stop", "start")  # The parts that do not see what their expression binds.


def _tuple(span: Span, items: Sequence[syntax.Expression]) -> syntax.Expression:
    return items[0] if len(items) == 1 else syntax.Tuple(span, tuple(items))


def _by_item(value: syntax.Expression) -> syntax.Expression:
    """`(a, b) fby (c, d)` as `(a fby c, b fby d)`, so that each memory is updated when it best can be."""
    if isinstance(value, syntax.Fby):
        match value.first, _by_item(value.later):
            case syntax.Tuple(items=firsts), syntax.Tuple(items=laters) if len(firsts) == len(laters):
                items = (replace(value, first=a, later=b) for a, b in zip(firsts, laters, strict=True))
                return syntax.Tuple(value.span, tuple(items))
    return value


def _reading(span: Span, streams: Sequence[Stream]) -> Formula:
    names = [syntax.Name(span, stream.name) for stream in streams]
    return Formula(_tuple(span, names), Operands(span, tuple(Read(span, stream) for stream in streams)))
