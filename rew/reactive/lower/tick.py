"""The ordered steps of a node as one expression.

Steps on a slower clock stand together in an arm of a `match` on its variable, so what is absent is never
computed. A plain value leaves the arm, and means nothing at other ticks. A tree must not leave so: a later
step would choose between it and the tree that it was made from, and both would be needed. So the `match` goes
on until the last step that reads it, and the faster steps in between are written into each arm.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from rew.lang import program
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.types import BOOL, Variant, holds_tree
from rew.paths.builder import Builder
from rew.reactive.ir import Case
from rew.reactive.lower.constants import least_value
from rew.reactive.lower.flatten import Applied, Choice, Clock, Step, Value
from rew.reactive.lower.readings import has_tree_or_array

MOST_REPEATED = 16  # times that a step is written out

_Values: TypeAlias = Mapping[Variable, Variable]


@dataclass(frozen=True, slots=True)
class _Arm:
    """`cases` has those that are left for each clock variable which has been tested."""

    cases: Mapping[Variable, frozenset[Case]]
    repeated: int

    def excludes(self, clock: Clock) -> bool:
        return any(variable in self.cases and case not in self.cases[variable] for variable, case in clock)

    def untested(self, clock: Clock) -> Clock:
        return tuple(
            (variable, case) for variable, case in clock if self.cases.get(variable) != frozenset([case])
        )


def tick(
    steps: Sequence[Step], given: Iterable[Variable], wanted: Sequence[Variable], make: Builder
) -> Expression:
    """The tuple of the `wanted` variables, after the steps."""
    return _block(steps, {variable: variable for variable in given}, wanted, _Arm({}, 1), make)


def expression(value: Value, make: Builder) -> Expression:
    """Of a value that reads no variable."""
    return _value(value, {}, _Arm({}, 1), make)


def _block(
    steps: Sequence[Step], given: _Values, wanted: Sequence[Variable], arm: _Arm, make: Builder
) -> Expression:
    """A step that is written several times has other variables each time. `given` says which."""
    steps = [step for step in steps if not arm.excludes(step.clock)]
    last_read = {variable: index for index, step in enumerate(steps) for variable in step.reads}
    last_read |= dict.fromkeys(wanted, len(steps))
    values, lets, start = dict(given), list[tuple[Pattern, Expression]](), 0
    while start < len(steps):
        step, stop = steps[start], start + 1
        if arm.untested(step.clock):
            stop, inner = _extent(steps, start, last_read, arm)
            defined = [v for each in steps[start:stop] for v in each.defined if last_read.get(v, 0) >= stop]
            value = _match(steps[start:stop], values, defined, inner, make)
        else:
            defined, value = list(step.defined), _value(step.value, values, arm, Builder(step.equation.span))
        values.update((variable, Variable(variable.name, variable.type)) for variable in defined)
        lets.append((make.naming(*(values[v] for v in defined)) if defined else make.anything(BOOL), value))
        start = stop
    body = make.pack(*(_use(v, values, make) for v in wanted)) if wanted else make.number(True, BOOL)
    for pattern, value in reversed(lets):
        body = make.match(value, (pattern, body))
    return body


def _extent(
    steps: Sequence[Step], start: int, last_read: Mapping[Variable, int], arm: _Arm
) -> tuple[int, _Arm]:
    """Where the `match` that begins at a step ends, and how often its steps are written then."""
    chooser = arm.untested(steps[start].clock)[0][0]

    def end(*, keeps_trees: bool) -> int:
        index, needed = start, start
        while index < len(steps) and (index <= needed or chooser in dict(steps[index].clock)):
            if keeps_trees and arm.untested(steps[index].clock):
                needed = max(
                    [needed, *(last_read.get(v, 0) for v in filter(has_tree_or_array, steps[index].defined))]
                )
            index += 1
        return index

    near, far = end(keeps_trees=False), end(keeps_trees=True)
    repeated = arm.repeated * len(_arms(steps[start:far], chooser, arm))
    return (far, replace(arm, repeated=repeated)) if near < far and repeated <= MOST_REPEATED else (near, arm)


def _arms(steps: Sequence[Step], chooser: Variable, arm: _Arm) -> list[frozenset[Case]]:
    """One for each case that has steps of its own, and one for all others."""
    own = dict.fromkeys(case for step in steps for variable, case in step.clock if variable is chooser)
    others = arm.cases.get(chooser, _cases(chooser)) - own.keys()
    return [frozenset([case]) for case in own] + [others] * bool(others)


def _match(
    steps: Sequence[Step], values: _Values, wanted: Sequence[Variable], arm: _Arm, make: Builder
) -> Expression:
    chooser = arm.untested(steps[0].clock)[0][0]
    arms = _arms(steps, chooser, arm)
    patterns = [*(_pattern(chooser, case, make) for (case,) in arms[:-1]), make.anything(chooser.type)]
    inner = (replace(arm, cases={**arm.cases, chooser: cases}) for cases in arms)
    bodies = [_block(steps, values, wanted, each, make) for each in inner]
    return make.match(_use(chooser, values, make), *zip(patterns, bodies, strict=True))


def _value(value: Value, values: _Values, arm: _Arm, make: Builder) -> Expression:
    match value:
        case bool():
            return make.number(value, BOOL)
        case Variable():
            return _use(value, values, make)
        case Applied(function, arguments):
            given = (
                _use(a.variable, {} if all(map(arm.excludes, a.arms)) else values, make) for a in arguments
            )
            return program.Call(function.result, make.span, function.name, tuple(given))
        case Choice(clock) if arm.excludes(clock):
            return _value(value.otherwise, values, arm, make)
        case Choice(clock):
            then, holds = _value(value.then, values, arm, make), _holds(arm.untested(clock), values, make)
            return make.choose(holds, then, _value(value.otherwise, values, arm, make)) if holds else then


def _holds(clock: Clock, values: _Values, make: Builder) -> Expression | None:
    """A variable is read only if the tests before it hold, and so if it is present. `None` for no test."""
    yes, no, found = make.number(True, BOOL), make.number(False, BOOL), None
    for variable, case in reversed(clock):
        arms = (_pattern(variable, case, make), found or yes), (make.anything(variable.type), no)
        tested = _use(variable, values, make)
        found = tested if case is True and not found else make.match(tested, *arms)
    return found


def _cases(chooser: Variable) -> frozenset[Case]:
    type_ = chooser.type
    return frozenset(
        [c.qualified for c in type_.constructors] if isinstance(type_, Variant) else [True, False]
    )


def _pattern(chooser: Variable, case: Case, make: Builder) -> Pattern:
    if isinstance(case, bool):
        return program.LiteralPattern(BOOL, make.span, case)
    assert isinstance(chooser.type, Variant)
    constructor = next(c for c in chooser.type.constructors if c.qualified == case)
    return program.ConstructorPattern(chooser.type, make.span, constructor, ())


def _use(variable: Variable, values: _Values, make: Builder) -> Expression:
    """One that is absent is never looked at."""
    if variable in values:
        return make.use(values[variable])
    return (
        least_value(variable.type, make.span)
        if holds_tree(variable.type)
        else program.Unset(variable.type, make.span)
    )
