"""Runs a function on symbolic arguments, and notes what a proof must answer for: each recursive call, each
round of a `while`, and what has been spent at each moment.

The search and the checker run just this, so a certificate never says what is to be proved.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from rew.lang import program as ir
from rew.lang.source import Span
from rew.lang.types import I64, Product
from rew.networks.network import Network
from rew.proofs.networks.guards import Guards
from rew.proofs.symbolic import arrays
from rew.proofs.symbolic.contracts import RESULT, CallGraph, Claims, Contract, Invariant
from rew.proofs.symbolic.integers import Integers
from rew.proofs.symbolic.loops import Loops, Recurrence, claimed
from rew.proofs.symbolic.patterns import Patterns
from rew.proofs.symbolic.states import (
    Cost,
    Entry,
    Outcome,
    Scope,
    State,
    Transition,
    Unproved,
    Ways,
    items_of,
    number,
)
from rew.proofs.symbolic.values import (
    Elements,
    Opaque,
    Value,
    arguments,
    constructed,
    features,
    is_whole,
    typing_facts,
)
from rew.schedule.polynomial.algebra import Polynomial, polynomial
from rew.schedule.polynomial.certificates import Domain, Lemmas


@dataclass(frozen=True, slots=True)
class Precision:
    """`width` is how many ways may run the same code before they are joined. Unless it `asks` for lemmas, it
    also takes ways that no run can, and any sum may wrap."""

    width: int
    follows_wraps: bool = False
    asks: bool = True


class Execution:
    """Of one function. `contracts` gets those of its callees, and is shared by all of a cycle."""

    def __init__(
        self,
        graph: CallGraph,
        name: str,
        precision: Precision,
        claims: Claims,
        lemmas: Lemmas,
        contracts: list[Contract],
    ) -> None:
        self.function = function = graph.functions[name]
        self.transitions: list[Transition] = []
        self.ways = Ways(lemmas if precision.asks else None)
        self.integers = Integers(self.ways, precision.follows_wraps)
        self.arrays = arrays.Arrays(self.ways)
        self.patterns = Patterns(self.ways, self.integers, self.arrays)
        self._loops = Loops(self.ways, self.integers, self.arrays, self.patterns, graph, claims, self)
        self._graph, self._claims, self._contracts = graph, claims, contracts

        given = {p: self.ways.names.value(p.type, p.name) for p in function.parameters}
        self.parameters = arguments(function, list(given.values()))
        domain = Domain().where(*(f for p, value in given.items() for f in typing_facts(value, p.type)))
        domain = domain.where(*claimed(claims.facts(f"{name} requires"), self.parameters))
        self.scope = Scope("function", tuple(self.parameters), domain)
        self.start = State(self.scope, domain, precision.width, variables=given).spending(Cost(1))

    @property
    def scopes(self) -> list[Scope]:
        return [self.scope, *self._loops.scopes, *self.ways.joins]

    @property
    def whiles(self) -> list[Recurrence]:
        return self._loops.whiles

    def run(self) -> None:
        """The rules of a `normalize` are run by others, so nothing is known of its result."""
        function = self.function
        for start in self.start.living():
            if isinstance(function.body, ir.Normalize):
                outcomes = [self.ways.unknown(start, function.result)]
            else:
                outcomes = self.evaluate(start, function.body)
            for state, value in outcomes:
                result = features(value, function.result, RESULT)
                ensures = Invariant(f"{function.name} ensures", tuple(result))
                self._claims.establish(ensures, state.domain, self.parameters | result)

    def evaluate(self, state: State, node: ir.Expression) -> list[Outcome]:
        match node:
            case ir.Constant():
                return [(state, polynomial(int(node.value)) if is_whole(node.type) else Opaque())]
            case ir.Use():
                return [(state, state.variables[node.variable])]
            case ir.Fail():
                return []
            case ir.Unset() | ir.ExternValue():
                return [self.ways.unknown(state, node.type)]
            case ir.Convert():
                return self.evaluate(state, node.value)
            case ir.Tuple():
                return list(self.evaluate_all(state, node.items))
            case ir.Construct():
                return [
                    (s, constructed(node.constructor, v)) for s, v in self.evaluate_all(state, node.fields)
                ]
            case ir.ArrayOf():
                empty = Elements(polynomial(0), polynomial(0))
                return [(s, arrays.pushed(empty, *v)) for s, v in self.evaluate_all(state, node.items)]
            case ir.OutsideCall():
                return [self.ways.unknown(s, node.type) for s, _ in self.evaluate_all(state, node.arguments)]
            case ir.Primitive():
                return [
                    o for s, v in self.evaluate_all(state, node.operands) for o in self._apply(s, node, v)
                ]
            case ir.Call():
                return [
                    o for s, v in self.evaluate_all(state, node.arguments) for o in self._call(s, node, v)
                ]
            case ir.If():
                branches = zip(self.test(state, node.condition), (node.then, node.otherwise), strict=True)
                return [o for ways, branch in branches for o in self.evaluate_from(state, ways, branch)]
            case ir.Match():
                subjects = self.evaluate_all(state, [node.subject])
                return [o for s, (subject,) in subjects for o in self._clauses(s, node.clauses, subject)]
            case ir.Loop() | ir.Comprehension() | ir.SortBy():
                return self._loops.run(state, node)
            case ir.Scheduled(scheduler=Network() as network):
                self._tasks(state, network, node.calls)
                return [self.ways.unknown(state, node.type)]
        raise Unproved(f"Nothing is known of {quoted(node.span)}.")

    def evaluate_all(
        self, before: State, nodes: Sequence[ir.Expression]
    ) -> list[tuple[State, tuple[Value, ...]]]:
        """From left to right."""
        ways: list[tuple[State, tuple[Value, ...]]] = [(before, ())]
        for count, node in enumerate(nodes, 1):
            more = [(after, (*done, value)) for s, done in ways for after, value in self.evaluate(s, node)]
            types = Product(tuple(each.type for each in nodes[:count]) if more[1:] else ())
            ways = [(s, items_of(values)) for s, values in self.ways.share(before, more, types)]
        return ways

    def evaluate_from(self, before: State, states: Sequence[State], node: ir.Expression) -> list[Outcome]:
        return [o for state in self.ways.share_states(before, states) for o in self.evaluate(state, node)]

    def test(self, state: State, condition: ir.Expression | None) -> tuple[list[State], list[State]]:
        """The ways on which it is true, and those on which it is false."""
        if condition is None:
            return [state], []
        outcomes = [(s, number(truth)) for s, truth in self.evaluate(state, condition)]
        true = [way for s, truth in outcomes for way in self.ways.assume(s, truth - 1)]
        return true, [way for s, truth in outcomes for way in self.ways.assume(s, -truth)]

    def _clauses(self, before: State, clauses: Sequence[ir.Clause], subject: Value) -> list[Outcome]:
        outcomes, misses = [], [before]
        for clause in clauses:
            hits, misses = self.patterns.match_any(before, misses, clause.pattern, subject)
            if clause.guard:
                tested = [self.test(hit, clause.guard) for hit in self.ways.share_states(before, hits)]
                hits = [s for true, _ in tested for s in true]
                misses += [s for _, false in tested for s in false]
            outcomes += self.evaluate_from(before, hits, clause.body)
        return outcomes

    def _tasks(self, before: State, network: Network, calls: Sequence[ir.Call]) -> None:
        """Each statement makes finitely many calls, and they may read anything."""

        def whole(value: Value = ()) -> Polynomial:
            """That of a type variable is any integer."""
            own = value.length if isinstance(value, Elements) else value
            return own if isinstance(own, Polynomial) else number(self.ways.names.value(I64, ""))

        given = [before.variables[parameter] for parameter in self.function.parameters]
        for task, call in zip(network.tasks, calls, strict=True):
            for state, values in self.evaluate_all(before, call.arguments):
                supplied = (v for v, a in zip(values, call.arguments, strict=True) if isinstance(a, ir.Unset))
                guards = Guards({each: whole(given[each.position]) for each in network.inputs}, whole)
                guards.values.update(zip(task.counters, map(whole, supplied), strict=False))
                guards.enter(network.body, task)
                for inside in state.knowing(*guards.facts).living():
                    self._call(inside, call, values)

    def _apply(self, state: State, node: ir.Primitive, operands: tuple[Value, ...]) -> list[Outcome]:
        type_, first = node.type, operands[0]
        if node.operator in arrays.OPERATORS and isinstance(first, Elements):
            return self.arrays.apply(state, node, first, operands[1:])
        if node.operator in ("eq", "ne") and (parted := self.patterns.equal(state, *operands)):
            truths = (1, 0) if node.operator == "eq" else (0, 1)
            return [(s, polynomial(truth)) for ways, truth in zip(parted, truths, strict=True) for s in ways]
        if not (is_whole(type_) and all(is_whole(operand.type) for operand in node.operands)):
            return [self.ways.unknown(state, type_)]
        if (key := (node.operator, type_, *operands)) in state.results:
            return [(state, state.results[key])]
        results = self.integers.apply(state, node, type_, [number(operand) for operand in operands])
        return [(s.remembering(key, result), result) for s, result in results]

    def _call(self, state: State, node: ir.Call, values: tuple[Value, ...]) -> list[Outcome]:
        name, callee = node.function, self._graph.functions[node.function]
        if name in self._graph.inlined:
            inside = replace(state, variables=dict(zip(callee.parameters, values, strict=True)))
            outcomes = self.evaluate(inside.spending(Cost(1)), callee.body)
            return [(replace(s, variables=state.variables), value) for s, value in outcomes]
        given = arguments(callee, values)
        if name in self._graph.cycles[self.function.name]:
            self._claims.establish(Invariant(f"{name} requires", tuple(given)), state.domain, given)
            self.transitions.append(Transition(self.function.name, name, state.domain, given, node.span))
            entry, ensures = Entry(name, given), self._claims.facts(f"{name} ensures")
        else:
            self._contracts.append(contract := self._claims.contract(name, state.domain, given))
            entry, ensures = Entry(len(self._contracts) - 1, given), contract.ensures
        state, result = self.ways.unknown(state.spending(Cost(0, (entry,))), callee.result, name)
        known = claimed(ensures, given | features(result, callee.result, RESULT))
        return [(s, result) for s in state.knowing(*known).living()]


def quoted(span: Span) -> str:
    """The start of some code, and where it stands."""
    text = span.one_line
    return f"`{text if len(text) <= 70 else text[:66] + ' ...'}` ({place(span)})"


def place(span: Span) -> str:
    return f"{PurePath(span.source.name).name}:{span.line}"
