"""Finds ranks: affine functions of the features, by the linear program of `rew.schedule.polynomial`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import gcd, lcm

from rew.proofs.check import ranks
from rew.proofs.search.effort import Effort, Exhausted
from rew.proofs.symbolic.loops import Recurrence
from rew.proofs.symbolic.states import Transition, variables_of, without_limits
from rew.proofs.symbolic.values import is_size
from rew.schedule.polynomial.algebra import Operand, Polynomial, polynomial, total
from rew.schedule.polynomial.certificates import Condition, Domain, Json, Rejected, write_polynomial
from rew.schedule.polynomial.search import template, unknown

_MOST_TRIED_ALONE = 24
_LARGEST_PLAIN = 100  # A rank with greater weights tends to lean on the end of a narrow type.


def find(recurrence: Recurrence, limited: bool, effort: Effort) -> tuple[list[Json], list[Transition]]:
    """The steps of a proof, and the transitions that they leave in a cycle."""
    steps: list[Json] = []
    with suppress(Exhausted):
        while transitions := ranks.cyclic(recurrence):
            for step in _steps(recurrence, transitions, limited, effort):
                with suppress(Rejected):
                    recurrence, _ = ranks.apply(recurrence, step, effort, limited)
                    steps.append(step)
                    break
            else:
                break
    return steps, ranks.cyclic(recurrence)


def _steps(
    recurrence: Recurrence, transitions: Sequence[Transition], limited: bool, effort: Effort
) -> Iterator[Json]:
    """The plainest come first."""
    variables = {}
    for source in dict.fromkeys(t.source for t in transitions):
        scope = recurrence.scopes[source]
        tied = (
            variables_of(without_limits(t.domain).about(scope.own)) for t in transitions if t.source == source
        )
        variables[source] = scope.variables.intersection(set(scope.own).union(*tied))
    awkward = []
    for rank in _ranks(variables, transitions, limited, effort):
        step = {source: write_polynomial(p) for source, p in rank.items()}
        if any(abs(c) > _LARGEST_PLAIN for p in rank.values() for m, c in p.terms.items() if m):
            awkward.append(step)
        else:
            yield step
    yield from awkward
    if transitions[0].case is None:
        yield ranks.BY_CASES


def _ranks(
    variables: Mapping[str, frozenset[str]], transitions: Sequence[Transition], limited: bool, effort: Effort
) -> Iterator[Mapping[str, Polynomial]]:
    yield from _rank(variables, transitions, dict.fromkeys(transitions, 1), effort, is_natural=True)
    gaps = {t: unknown(f"gap {i}") for i, t in enumerate(transitions)}
    if transitions[1:]:
        yield from _rank(variables, transitions, gaps, effort, is_natural=True)
        for alone in transitions[:_MOST_TRIED_ALONE]:
            yield from _rank(variables, transitions, {alone: 1}, effort, is_natural=True)
    if not limited:
        numbers = {source: frozenset(n for n in own if not is_size(n)) for source, own in variables.items()}
        yield from _rank(numbers, transitions, gaps, effort, is_natural=False)


def _rank(
    variables: Mapping[str, frozenset[str]],
    transitions: Sequence[Transition],
    gaps: Mapping[Transition, Operand],
    effort: Effort,
    is_natural: bool,
) -> Iterator[Mapping[str, Polynomial]]:
    """One that falls by each gap. Those that are unknown are as many times 1 as they can be."""
    templates = {source: template(f"rank {i}", own, 1) for i, (source, own) in enumerate(variables.items())}
    conditions = []
    for t in transitions:
        drop = ranks.drop(templates, t) - (gap := polynomial(gaps.get(t, 0)))
        conditions.append(Condition(drop, t.domain.about(drop.variables)))
        conditions += [Condition(gap, Domain()), Condition(1 - gap, Domain())] * bool(gap.variables)
        if gap and is_natural:
            conditions.append(
                Condition(own := templates[t.source], without_limits(t.domain).about(own.variables))
            )
    fallen = total(gaps.values())
    if (found := effort.solve(list(dict.fromkeys(conditions)), least=-fallen)) and found.fill(fallen):
        yield _whole({source: found.fill(p) for source, p in templates.items()})


def _whole(polynomials: Mapping[str, Polynomial]) -> Mapping[str, Polynomial]:
    """Scaled to the least whole coefficients."""
    every = [c for p in polynomials.values() for c in p.terms.values()]
    scale = lcm(*(c.denominator for c in every))
    common = gcd(*(int(c * scale) for c in every)) or 1
    return {source: p * scale / common for source, p in polynomials.items()}
