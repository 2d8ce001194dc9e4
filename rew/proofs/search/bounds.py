"""Finds each scope's bound, the inner first: a polynomial of the least degree in some likely parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from rew.paths.cycles import components, cycles
from rew.proofs.check.bounds import conditions, countable, entered_bound, relevant
from rew.proofs.search.effort import Effort, Exhausted
from rew.proofs.symbolic.contracts import Bound
from rew.proofs.symbolic.obligations import Obligations
from rew.proofs.symbolic.states import Cost, Entry, Scope, variables_of, without_limits
from rew.proofs.symbolic.values import is_size
from rew.schedule.polynomial.algebra import Polynomial, polynomial, variable
from rew.schedule.polynomial.certificates import Condition, Domain
from rew.schedule.polynomial.search import template

# By the degree of the bound.
_MOST_PARTS = {1: 16, 2: 8, 3: 6, 4: 5}
_MOST_CONDITIONS = 600


def find(owed: Obligations) -> list[Bound] | None:
    if any(contract.bound is None for contract in owed.contracts):
        return None
    entered = {
        scope: [owed.entered(entry) for _, cost in scope.points for entry in cost.entries]
        for scope in owed.scopes
    }
    graph = cycles(
        {scope: [t for t in targets if isinstance(t, Scope)] for scope, targets in entered.items()}
    )
    search = _Search(owed)
    for group in components(graph):
        try:
            if not search.settle(group, is_cyclic=bool(graph[group[0]])):
                return None
        except Exhausted:
            return None
    return [search.found[scope] for scope in owed.scopes]


class _Search:
    def __init__(self, owed: Obligations) -> None:
        self.found: dict[Scope, Bound] = {}
        self._owed, self._effort = owed, Effort()

    def settle(self, group: Sequence[Scope], is_cyclic: bool) -> bool:
        inner = [bound for scope in group for _, bound in self._inner(scope)]
        degree = max(
            (bound.polynomial.degree * max([1, *(p.degree for p in bound.parts)]) for bound in inner),
            default=0,
        )
        if not is_cyclic and not degree:
            self.found[group[0]] = Bound((), polynomial(max(map(self._constant, group[0].points), default=0)))
            return True
        recurs = any(scope.kind != "for" for scope in group)
        narrow, wide = (
            {scope: self._parts(scope, is_cyclic, is_wide) for scope in group} for is_wide in (False, True)
        )
        for own in range(
            1, min(degree + (1 + recurs if is_cyclic else not degree - 1), max(_MOST_PARTS)) + 1
        ):
            tries = [{scope: parts[scope][: _MOST_PARTS[own]] for scope in group} for parts in (narrow, wide)]
            if any(self._solve(parts, own) for parts in tries[: 1 + (tries[0] != tries[1])]):
                return True
        return False

    def _constant(self, point: tuple[Domain, Cost]) -> Fraction:
        return point[1].steps + sum(
            (self._known(entry).polynomial.offset for entry in point[1].entries), Fraction(0)
        )

    def _solve(self, parts: Mapping[Scope, tuple[Polynomial, ...]], degree: int) -> bool:
        bounds = {
            scope: Bound(own, template(f"bound {i}", map(str, range(len(own))), degree))
            for i, (scope, own) in enumerate(parts.items())
        }

        def bound_of(entry: Entry) -> Bound:
            target = self._owed.entered(entry)
            return bounds[target] if isinstance(target, Scope) and target in bounds else self._known(entry)

        owed = [
            c for scope, bound in bounds.items() for c in conditions(scope, bound, bound_of, self._effort)
        ]
        if len(owed) > _MOST_CONDITIONS:
            return False
        unknowns = sorted(
            name for b in bounds.values() for name in b.polynomial.variables if not name.isdigit()
        )
        order = max([1, *(c.goal.substitute(dict.fromkeys(unknowns, 1)).degree for c in owed), degree])
        owed += (Condition(variable(name), Domain()) for name in unknowns)
        if (solution := self._effort.solve(owed, order)) is None:
            return False
        self.found |= {scope: _trimmed(b.parts, solution.fill(b.polynomial)) for scope, b in bounds.items()}
        return True

    def _known(self, entry: Entry) -> Bound:
        target = self._owed.entered(entry)
        bound = self.found[target] if isinstance(target, Scope) else target.bound
        assert bound
        return bound

    def _inner(self, scope: Scope) -> Iterator[tuple[Domain, Bound]]:
        """The bounds of what it enters, apart from its own cycle."""
        for domain, cost in scope.points:
            for entry in cost.entries if scope.kind == "join" else cost.entries[-1:]:
                if not isinstance(target := self._owed.entered(entry), Scope) or target in self.found:
                    yield domain, entered_bound(entry, self._known(entry))

    def _parts(self, scope: Scope, is_cyclic: bool, is_wide: bool) -> tuple[Polynomial, ...]:
        """Sizes, the margins by which the guards hold, and what inner bounds go by. The wide choice also has
        each variable that these are tied to."""
        allowed, own = countable(scope), set(scope.own)
        inner = [(domain, part) for domain, bound in self._inner(scope) for part in bound.parts]
        tied = {name for domain, p in inner for name in variables_of(relevant(domain, p.variables))}
        sizes = [name for name in scope.own if is_size(name) and is_cyclic]
        sizes = sizes[::-1] if scope.kind == "for" else sizes
        margins = [
            fact + 1
            for domain, cost in scope.points
            if is_cyclic and cost.entries
            for fact in without_limits(domain).nonnegative
            if fact not in scope.domain.nonnegative and not own.isdisjoint(fact.variables)
        ]
        margins = [
            p
            for p in margins
            if not (len(p.variables) == 1 and is_size(min(p.variables)) and min(p.terms.values()) > 0)
        ]
        inexact = {
            name
            for domain, p in inner
            if not p.variables <= allowed
            for name in variables_of(relevant(domain, p.variables))
        }
        found = [
            *(p for _, p in inner),
            *margins,
            *map(variable, sizes),
            *map(variable, filter(is_size, sorted(inexact))),
        ]
        if is_wide:
            tied |= {name for p in margins for name in p.variables}
            found += map(variable, sorted(tied))
        return tuple(dict.fromkeys(p for p in found if p.variables and p.variables <= allowed))


def _trimmed(parts: Sequence[Polynomial], whole: Polynomial) -> Bound:
    """Without the parts that it does not use."""
    used = sorted(map(int, whole.variables))
    renamed = whole.substitute({str(old): variable(str(new)) for new, old in enumerate(used)})
    return Bound(tuple(parts[i] for i in used), renamed)
