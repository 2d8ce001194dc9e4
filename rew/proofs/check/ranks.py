"""Ranks, which show that transitions cannot go on for ever.

A rank gives each source a polynomial. It must not rise on any transition of a cycle. Those on which it falls,
and is bounded below, can then be taken only so often, and are removed. Repeating that gives a lexicographic
order.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from rew.paths.cycles import components, cycles
from rew.proofs.symbolic.loops import Recurrence
from rew.proofs.symbolic.states import Transition, holds, variables_of, without_limits
from rew.proofs.symbolic.values import is_size
from rew.schedule.polynomial.algebra import Polynomial, variable
from rew.schedule.polynomial.certificates import (
    Json,
    Lemmas,
    Rejected,
    read_list,
    read_object,
    read_polynomial,
)

BY_CASES = "by cases"
MAX_CASES = 24

_Vertex = TypeVar("_Vertex", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Rank:
    """It `falls` on these transitions of its `cycle`. Unless it `is_natural` there, only the types bound
    it."""

    polynomials: Mapping[str, Polynomial]
    cycle: tuple[Transition, ...]
    falls: tuple[Transition, ...]
    is_natural: bool


def first_cycle(
    vertices: Iterable[_Vertex], following: Callable[[_Vertex], Iterable[_Vertex]]
) -> set[_Vertex]:
    """The first strongly connected part that has a cycle. It is empty if there is none."""
    found = cycles({vertex: list(following(vertex)) for vertex in vertices})
    return next((set(group) for group in components(found) if found[group[0]]), set())


def cyclic(recurrence: Recurrence) -> list[Transition]:
    """The transitions that the next rank is for."""
    targets: dict[str, list[str]] = {source: [] for source in recurrence.scopes}
    for transition in recurrence.transitions:
        targets[transition.source].append(transition.target)
    group = first_cycle(targets, targets.__getitem__)
    return [t for t in recurrence.transitions if t.source in group and t.target in group]


def drop(polynomials: Mapping[str, Polynomial], transition: Transition) -> Polynomial:
    return polynomials[transition.source] - polynomials[transition.target].substitute(transition.values)


def apply(
    recurrence: Recurrence, step: Json, lemmas: Lemmas, limited: bool
) -> tuple[Recurrence, Rank | None]:
    """What is left after one step of a proof. If lengths are `limited`, a rank must be natural: that a
    counter would reach the end of its type before an array fills all memory is no way to end."""
    if not (transitions := cyclic(recurrence)):
        raise Rejected("it has a rank too many")
    if step == BY_CASES:
        return _by_cases(recurrence, transitions, lemmas), None
    given = read_object(step)
    if given.keys() != {t.source for t in transitions}:
        raise Rejected("a rank is not for the functions of its cycle")
    ranks = {name: read_polynomial(p, recurrence.scopes[name].variables) for name, p in given.items()}
    falling = [t for t in transitions if holds(lemmas, drop(ranks, t) - 1, t.domain)]
    if not all(t in falling or holds(lemmas, drop(ranks, t), t.domain) for t in transitions):
        raise Rejected("a rank may rise")
    natural = [t for t in falling if holds(lemmas, ranks[t.source], without_limits(t.domain))]
    is_finite = not limited and not any(is_size(name) for p in ranks.values() for name in p.variables)
    if not (falls := falling if is_finite else natural):
        raise Rejected("a rank does not fall, or has no least value")
    left = [t for t in recurrence.transitions if t not in falls]
    return replace(recurrence, transitions=left), Rank(
        ranks, tuple(transitions), tuple(falls), falls == natural
    )


def check(recurrence: Recurrence, steps: Json, lemmas: Lemmas, limited: bool) -> list[Rank | None]:
    found = []
    for step in read_list(steps):
        recurrence, rank = apply(recurrence, step, lemmas, limited)
        found.append(rank)
    if cyclic(recurrence):
        raise Rejected("it leaves a recursion or a loop without a rank")
    return found


def _by_cases(recurrence: Recurrence, transitions: Sequence[Transition], lemmas: Lemmas) -> Recurrence:
    """Makes each transition of a cycle a source, which leads only to those that can follow it."""
    if len(transitions) > MAX_CASES:
        raise Rejected("it has too many cases")
    names = {t: f"{t.source} case {len(recurrence.scopes) + i}" for i, t in enumerate(transitions)}
    found = [t for t in recurrence.transitions if t not in names]
    for second in transitions:
        scope = recurrence.scopes[second.source]
        inner = variables_of(second.domain) - scope.variables
        for first in (t for t in transitions if t.target == second.source):
            renamed = {name: variable(f"{name}#{len(recurrence.scopes)}'") for name in inner}
            domain = first.domain & second.domain.substitute(renamed | first.values)
            if not lemmas.shows(-1, domain):
                found.append(
                    replace(
                        first, source=names[first], target=names[second], domain=domain, case=first.domain
                    )
                )
    scopes = {name: recurrence.scopes[t.source] for t, name in names.items()}
    return replace(recurrence, scopes=recurrence.scopes | scopes, transitions=found)
