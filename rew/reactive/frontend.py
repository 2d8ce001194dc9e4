"""The passes over a spec's nodes, in order: some before the ordinary checker, and some after it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.namespaces import Namespaces, qualified
from rew.lang.program import Call, Function, Program, subexpressions
from rew.lang.types import Arrow
from rew.reactive.check.causality import ordered
from rew.reactive.check.clocks import clocks
from rew.reactive.check.equations import equations
from rew.reactive.check.typed import as_loop, missing_arms, stand_in, typed
from rew.reactive.ir import Clock, Equation, Equations, Formula, Node, Stream, Typed
from rew.reactive.lower.machine import lower


@dataclass(frozen=True, slots=True)
class _Clocked:
    written: Equations
    order: Sequence[Equation]
    clocks: Mapping[Stream | Equation | Formula, Clock]


class Nodes:
    """`definitions` are those of the spec for the checker, with a function in the place of each node."""

    def __init__(
        self, definitions: Sequence[syntax.Definition], names: Namespaces, report: list[Diagnostic]
    ) -> None:
        self._written = {qualified(d.name): d for d in definitions if isinstance(d, syntax.ReactiveNode)}
        self._clocked: dict[str, _Clocked] = {}
        self.definitions = [
            self._for_checker(each, names, report) if isinstance(each, syntax.ReactiveNode) else each
            for each in definitions
        ]

    def _for_checker(
        self, node: syntax.ReactiveNode, names: Namespaces, report: list[Diagnostic]
    ) -> syntax.Function:
        errors, body = len(report), None
        written = equations(node, self._written, names, report)  # one for each thing that has state
        try:
            if len(report) == errors:
                _check_size(node, len(written.equations))
                order = ordered(written)  # no variable needs itself
                body = as_loop(written, order)
                self._clocked[qualified(node.name)] = _Clocked(written, order, clocks(written, order))
        except SpecError as error:
            report += error.diagnostics
        return stand_in(node, body)

    def lowered(self, checked: Program) -> Program:
        """With a machine for each node. Raises `SpecError`."""
        heads = checked.definitions
        _refuse(
            [
                *self._function_inputs(heads),
                *(e for c in self._clocked.values() for e in missing_arms(c.written, checked)),
            ]
        )
        nodes = {name: typed(c.written, c.order, c.clocks, heads[name]) for name, c in self._clocked.items()}
        helpers = {f.name: f for node in nodes.values() for f in node.functions.values()}
        definitions = {name: f for name, f in heads.items() if name not in nodes} | helpers
        _refuse(list(_calls_of_nodes(definitions, nodes)))
        _check_instances(nodes)
        errors, machines = list[Diagnostic](), list[Node]()
        for name in nodes:
            try:
                machine, more = lower(name, nodes, definitions)
            except SpecError as error:
                errors += error.diagnostics
            else:
                machines.append(machine)
                helpers |= {function.name: function for function in more}
        _refuse(errors)
        steps, public = (
            {m.name: m.step for m in machines},
            [m for m in machines if m.name in checked.functions],
        )
        return replace(
            checked,
            variants={**checked.variants, **{m.box.name: m.box for m in machines if m.box}},
            functions={name: steps.get(name, f) for name, f in checked.functions.items()}
            | {m.start.name: m.start for m in public},
            helpers={name: steps.get(name, f) for name, f in checked.helpers.items()} | helpers,
            machines=tuple(machines),
        )

    def _function_inputs(self, heads: Mapping[str, Function]) -> Iterator[Diagnostic]:
        for name, node in self._written.items():
            if name not in heads or any(isinstance(p.type, Arrow) for p in heads[name].parameters):
                hint = "name the function in the equations, or declare it as an `extern`"
                yield Diagnostic("the inputs of a node are values, not functions", node.name.span, hint)


def _refuse(errors: Sequence[Diagnostic]) -> None:
    if errors:
        raise SpecError(errors)


def _calls_of_nodes(definitions: Mapping[str, Function], nodes: Mapping[str, Typed]) -> Iterator[Diagnostic]:
    for function in definitions.values():
        for call in subexpressions(function.body):
            if isinstance(call, Call) and call.function in nodes:
                message = f"`{call.function}` is a node, so only an equation of another node can call it"
                yield Diagnostic(
                    message, call.span, "each call has state of its own, which a function cannot keep"
                )


def _check_instances(nodes: Mapping[str, Typed]) -> None:
    calls = {name: [instance.callee for instance in node.written.instances] for name, node in nodes.items()}
    sizes, depths = dict[str, int](), dict[str, int]()
    try:
        for name in TopologicalSorter(calls).static_order():
            written = nodes[name].written
            sizes[name] = len(written.equations) + sum(sizes[callee] for callee in calls[name])
            _check_size(written.definition, sizes[name])
            depths[name] = max((1 + depths[callee] for callee in calls[name]), default=0)
            if depths[name] > limits.NODE_DEPTH:
                raise limits.too_deep("instances", limits.NODE_DEPTH, written.definition.name.span)
    except CycleError as error:
        cycle: list[str] = error.args[1][::-1]
        message = f"node `{cycle[0]}` would hold itself, in a cycle: {' -> '.join(cycle)}"
        raise SpecError([Diagnostic(message, nodes[cycle[0]].head.span)]) from None


def _check_size(node: syntax.ReactiveNode, size: int) -> None:
    if size > limits.EQUATIONS:
        message = f"`{node.name.text}` has {size:,} equations, more than the limit of {limits.EQUATIONS:,}"
        hint = "each `fby` counts, and so do the equations of each instance; one `fby` can hold an array"
        raise SpecError([Diagnostic(message, node.name.span, hint)])
