"""Bounds on the calls and rounds.

At each moment, a scope's bound must cover what has been spent in it, and the bounds of all that it has
entered, its own next round included.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

from rew.proofs.symbolic.contracts import Bound
from rew.proofs.symbolic.states import Cost, Entry, Scope, holds, without_limits
from rew.schedule.polynomial.algebra import Polynomial, polynomial, total, variable
from rew.schedule.polynomial.certificates import (
    Condition,
    Domain,
    Json,
    Lemmas,
    Rejected,
    read_fields,
    read_list,
    read_polynomial,
    write_polynomial,
)

_MOST_CASES = 8


def write_bound(bound: Bound) -> Json:
    return {
        "parts": [write_polynomial(p) for p in bound.parts],
        "polynomial": write_polynomial(bound.polynomial),
    }


def read_bound(data: Json, scope: Scope) -> Bound:
    listed, whole = read_fields(data, "parts", "polynomial")
    parts = tuple(read_polynomial(part, countable(scope)) for part in read_list(listed))
    bound = Bound(parts, read_polynomial(whole, map(str, range(len(parts)))))
    if any(c < 0 for c in bound.polynomial.terms.values()):
        raise Rejected("a bound has a negative coefficient")
    return bound


def countable(scope: Scope) -> frozenset[str]:
    """The variables that a bound may mention."""
    return frozenset(name for name in scope.variables if not name.startswith("tag("))


def check(scope: Scope, own: Bound, bound_of: Callable[[Entry], Bound], lemmas: Lemmas) -> None:
    for condition in conditions(scope, own, bound_of, lemmas):
        goal, domain = condition.goal, condition.domain
        if (goal.variables or goal.offset < 0) and not lemmas.shows(goal, domain, max(goal.degree, 1)):
            raise Rejected("a bound does not cover all the calls")


def conditions(
    scope: Scope, own: Bound, bound_of: Callable[[Entry], Bound], lemmas: Lemmas
) -> list[Condition]:
    found = []
    for domain, cost in _last_points(scope):
        entered = [entered_bound(entry, bound_of(entry)) for entry in cost.entries]
        spent = dict.fromkeys(part for bound in entered for part in bound.parts)
        for case, values in _signs(domain, [p for p in spent if p not in own.parts], own.parts, lemmas):
            goal = _value(own, values) - cost.steps - total(_value(bound, values) for bound in entered)
            found.append(Condition(goal, relevant(case, goal.variables)))
    return list(dict.fromkeys(found))


def entered_bound(entry: Entry, bound: Bound) -> Bound:
    return Bound(tuple(part.substitute(entry.values) for part in bound.parts), bound.polynomial)


def relevant(domain: Domain, variables: Iterable[str]) -> Domain:
    """Without the constraints that can be met by the choice of some other variable."""
    domain = without_limits(domain).about(wanted := set(variables))
    wanted.update(*(p.variables for p in (*domain.zero, *(p for p in domain.nonnegative if p.degree > 1))))
    facts = list(domain.nonnegative)
    while True:
        signs = {(m[0], c > 0) for p in facts for m, c in p.terms.items() if m}
        loose = {name for name, sign in signs if (name, not sign) not in signs} - wanted
        if not loose:
            return Domain(tuple(facts), domain.zero).about(variables)
        facts = [p for p in facts if p.variables.isdisjoint(loose)]


def _last_points(scope: Scope) -> Iterator[tuple[Domain, Cost]]:
    """A point needs no condition if the next has spent more and knows nothing more."""
    for (domain, cost), (next_domain, more) in zip_longest(
        scope.points, scope.points[1:], fillvalue=(Domain(), Cost())
    ):
        grows = more.steps >= cost.steps and more.entries[: len(cost.entries)] == cost.entries
        if not (next_domain is domain and grows):
            yield domain, cost


def _signs(
    domain: Domain, spent: Sequence[Polynomial], own: Sequence[Polynomial], lemmas: Lemmas
) -> list[tuple[Domain, dict[Polynomial, Polynomial]]]:
    """Cases in which each `max(part, 0)` is a polynomial. A lower limit will do unless it is spent."""
    cases: list[tuple[Domain, dict[Polynomial, Polynomial]]] = [(domain, {})]
    for i, part in enumerate([*spent, *own]):
        splits, before, cases = i < len(spent) and 2 * len(cases) <= _MOST_CASES, cases, []
        for case, values in before:
            positive, negative = (case.where(part), part), (case.where(-part), polynomial(0))
            if holds(lemmas, part, case):
                ways = [positive]
            elif holds(lemmas, -part, case):
                ways = [negative]
            elif splits:
                ways = [(case.where(part - 1), part), negative] if _is_whole(part) else [positive, negative]
            else:
                ways = [(case.where(new := variable(f"max {i}"), new - part), new)]
            cases += [(way, values | {part: value}) for way, value in ways]
    return cases


def _is_whole(part: Polynomial) -> bool:
    return all(c.denominator == 1 for c in part.terms.values())


def _value(bound: Bound, values: dict[Polynomial, Polynomial]) -> Polynomial:
    return bound.polynomial.substitute({str(i): values[part] for i, part in enumerate(bound.parts)})
