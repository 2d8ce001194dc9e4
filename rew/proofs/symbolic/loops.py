"""Loops. One round is run from any state that meets the invariant. What is known outside stays known.

A `for` ends by itself, and so do a comprehension and a sort. Only the rounds of a `while` need a rank.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from rew.lang import program as ir
from rew.lang.source import Span
from rew.lang.types import Array, Product, Type
from rew.proofs.symbolic.arrays import Arrays, pushed
from rew.proofs.symbolic.contracts import CallGraph, Claims, Invariant
from rew.proofs.symbolic.integers import Integers
from rew.proofs.symbolic.patterns import Patterns
from rew.proofs.symbolic.states import Cost, Entry, Outcome, Scope, State, Transition, Ways, number
from rew.proofs.symbolic.values import Elements, Features, Opaque, Value, features, has_size, is_whole, size
from rew.schedule.polynomial.algebra import Polynomial, polynomial, variable
from rew.schedule.polynomial.certificates import Domain, Rejected

_Loop: TypeAlias = ir.Loop | ir.Comprehension | ir.SortBy


@dataclass(frozen=True, slots=True)
class Recurrence:
    """Transitions that must not go on for ever, with the scope of each of their sources."""

    span: Span | None
    scopes: dict[str, Scope]
    transitions: list[Transition]


class Evaluator(Protocol):
    def evaluate_all(
        self, before: State, nodes: Sequence[ir.Expression]
    ) -> list[tuple[State, tuple[Value, ...]]]: ...
    def evaluate_from(self, before: State, states: Sequence[State], node: ir.Expression) -> list[Outcome]: ...
    def test(self, state: State, condition: ir.Expression | None) -> tuple[list[State], list[State]]: ...


def claimed(facts: Iterable[Polynomial], values: Features) -> list[Polynomial]:
    if strange := {name for fact in facts for name in fact.variables}.difference(values):
        raise Rejected(f"an invariant mentions `{min(strange)}`, which is not there")
    return [fact.substitute(values) for fact in facts]


@dataclass(frozen=True, slots=True)
class _Range:
    """What a `for` goes through. `rest` is the size of the elements that are left, if they have sizes."""

    pattern: ir.Pattern
    first: Polynomial
    stop: Polynomial
    array: Elements | None
    counter: Polynomial
    rest: Polynomial | None

    def features(self, counter: Polynomial, rest: Polynomial) -> Features:
        return {"counter": counter} | ({} if self.rest is None else {"size(rest)": rest})


class Loops:
    def __init__(
        self,
        ways: Ways,
        integers: Integers,
        arrays: Arrays,
        patterns: Patterns,
        graph: CallGraph,
        claims: Claims,
        code: Evaluator,
    ) -> None:
        self.scopes: list[Scope] = []
        self.whiles: list[Recurrence] = []
        self._ways, self._integers, self._arrays, self._patterns = ways, integers, arrays, patterns
        self._graph, self._claims, self._code = graph, claims, code

    def run(self, state: State, node: _Loop) -> list[Outcome]:
        each = ir.Each(node.pattern, node.array, None) if isinstance(node, ir.SortBy) else node.each
        bounds = [part for part in (each.source, each.stop) if part] if each else []
        bounds += [node.start] if isinstance(node, ir.Loop) else []
        found: list[Outcome] = []
        for before, values in self._code.evaluate_all(state, bounds):
            through = self._range(each, values) if each else None
            match node:
                case ir.Loop():
                    found += self._rounds(before, node, through, values[-1], node.type)
                case ir.Comprehension(type=Array() as type_):
                    empty = Elements(polynomial(0), polynomial(0))
                    found += self._rounds(before, node, through, empty, type_.vector)
                case _:
                    array = values[0]
                    assert isinstance(array, Elements)
                    ends = self._rounds(before, node, through, (), Product(()))
                    found += [(after, Elements(array.length, array.size)) for after, _ in ends]
        return found

    def _range(self, each: ir.Each, values: Sequence[Value]) -> _Range:
        array, names = values[0], self._ways.names
        counter = variable(names.new(_name(each.pattern) if each.stop else "index"))
        if isinstance(array, Opaque):
            return _Range(each.pattern, polynomial(0), variable(names.new("rounds")), None, counter, None)
        if not isinstance(array, Elements):
            return _Range(each.pattern, number(array), number(values[1]), None, counter, None)
        rest = variable(f"size({names.new('rest')})") if has_size(each.pattern.type) else None
        return _Range(each.pattern, polynomial(0), array.length, array, counter, rest)

    def _rounds(
        self, before: State, node: _Loop, through: _Range | None, start: Value, type_: Type
    ) -> list[Outcome]:
        head, current = self._unknown(before, node.pattern if isinstance(node, ir.Loop) else None, type_)
        first, now, fixed = (
            features(start, type_, "state"),
            features(current, type_, "state"),
            _free(before, node),
        )
        if through:
            first |= through.features(through.first, through.array.size if through.array else polynomial(0))
            now |= through.features(through.counter, through.rest or polynomial(0))
            fixed["stop"] = through.stop
            head = head.knowing(*_counted(node, through, current))
        fixed |= {f"{key}@": value for key, value in first.items()}
        invariant = Invariant(self._graph.loops[node], tuple(now))
        self._claims.establish(invariant, before.domain, fixed | first)
        facts = claimed(self._claims.facts(invariant.name), fixed | now)

        def own(values: Features) -> Features:
            return {str(now[key]): value for key, value in values.items()}

        head = head.knowing(*facts)
        self.scopes.append(scope := Scope("for" if through else "while", tuple(own(now)), head.domain))
        head = replace(head, scope=scope, cost=Cost())
        spent = before.spending(Cost(0, (Entry(scope, own(first)),))).cost
        starts = self._ways.assume(head, through.stop - 1 - through.counter) if through else [head]
        rounds, ends = list[Transition](), list[State]()
        for way in starts:
            outcomes, stopped = self._round(way, node, through, current)
            ends += stopped
            for after, state, element in outcomes:
                following = features(state, type_, "state")
                if through:
                    following |= through.features(
                        through.counter + 1, (through.rest or 0) - 1 - size(element)
                    )
                self._claims.establish(invariant, after.domain, fixed | following)
                after.spending(Cost(0, (Entry(scope, own(following)),)))
                rounds.append(Transition("", "", after.domain, own(following), node.span))
        if not through:
            self.whiles.append(Recurrence(node.span, {"": scope}, _followed(rounds, scope)))
        elif facts or isinstance(node, ir.Comprehension):
            last = self._integers.greater(head, through.first, through.stop)
            early = isinstance(node, ir.Loop) and node.condition
            ends = [
                s.knowing(end - through.counter, *[through.counter - end] * (not early)) for s, end in last
            ]
        else:
            ends = [head]
        return [(replace(end, scope=before.scope, cost=spent), current) for end in ends]

    def _round(
        self, head: State, node: _Loop, through: _Range | None, current: Value
    ) -> tuple[list[tuple[State, Value, Value]], list[State]]:
        """The ways to the next round, with the new state and this round's element, and those that stop."""
        element: Value = through.counter if through and is_whole(through.pattern.type) else Opaque()
        if through and through.array:
            head, element = self._arrays.element(head, through.array, through.counter, through.pattern.type)
            if through.rest:
                head = head.knowing(through.rest - (through.stop - through.counter) - size(element))
        ways, stopped = [head], list[State]()
        if isinstance(node, ir.Loop):
            tested = [
                self._code.test(way, node.condition) for way in self._bound(head, ways, node.pattern, current)
            ]
            ways, stopped = [s for true, _ in tested for s in true], [s for _, false in tested for s in false]
        ways = [way.spending(Cost(1)) for way in ways]
        ways = self._bound(head, ways, through.pattern, element) if through else ways
        outcomes: list[Outcome]
        match node:
            case ir.Loop():
                outcomes = self._code.evaluate_from(head, ways, node.next)
            case ir.SortBy():
                outcomes = [(way, ()) for way, _ in self._code.evaluate_from(head, ways, node.key)]
            case ir.Comprehension():
                assert isinstance(current, Elements)
                tested = [self._code.test(way, node.condition) for way in ways]
                kept = self._code.evaluate_from(head, [s for true, _ in tested for s in true], node.element)
                outcomes = [(way, pushed(current, new)) for way, new in kept]
                outcomes += [(s, current) for _, false in tested for s in false]
        return [(way, state, element) for way, state in outcomes], stopped

    def _bound(self, before: State, ways: Sequence[State], pattern: ir.Pattern, value: Value) -> list[State]:
        hits = [hit for way in ways for hit in self._patterns.match(way, pattern, value)[0]]
        return self._ways.share_states(before, hits)

    def _unknown(self, state: State, pattern: ir.Pattern | None, type_: Type) -> Outcome:
        """Any value, whose parts have the names that the pattern gives them."""
        if not (isinstance(pattern, ir.TuplePattern) and isinstance(type_, Product)):
            return self._ways.unknown(state, type_, _name(pattern))
        items = []
        for item, item_type in zip(pattern.items, type_.items, strict=True):
            state, value = self._unknown(state, item, item_type)
            items.append(value)
        return state, tuple(items)


def _followed(rounds: Sequence[Transition], scope: Scope) -> list[Transition]:
    """Without those after which what all rounds need is plainly false, as it is after a `break`."""
    known = [{p for p in each.domain.nonnegative if p.variables <= scope.variables} for each in rounds]
    needed = Domain(tuple(set.intersection(*known) if known else ()))
    return [each for each in rounds if all(p.degree for p in needed.substitute(each.values).nonnegative)]


def _counted(node: _Loop, through: _Range, current: Value) -> list[Polynomial]:
    """What holds at the head of any `for`."""
    facts = [done := through.counter - through.first]
    if through.array and through.rest:
        facts += through.rest, through.array.size - through.rest
    if isinstance(node, ir.Comprehension) and isinstance(current, Elements):
        facts += [done - current.length, *[current.length - done] * (node.condition is None)]
    return facts


def _free(state: State, node: _Loop) -> Features:
    """Of the variables from outside that the loop mentions."""
    used = dict.fromkeys(each.variable for each in ir.subexpressions(node) if isinstance(each, ir.Use))
    found = Features()
    for i, each in enumerate(v for v in used if v in state.variables):
        found |= features(state.variables[each], each.type, f"outer{i}")
    return found


def _name(pattern: ir.Pattern | None) -> str:
    return pattern.variable.name if isinstance(pattern, ir.Binding) else ""
