"""Finds the steps of a proof for rules, trying the plainest orders first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rew.proofs.check import rules
from rew.proofs.check.orders import BY_SIZE, BySize, Change
from rew.proofs.check.rules import BY_PAIRS, Problem
from rew.proofs.search.paths import Paths
from rew.proofs.search.polynomials import Form, Polynomials, TooLarge
from rew.proofs.search.smt import every, some
from rew.proofs.symbolic.rules import Rule
from rew.schedule.polynomial.certificates import Json, Rejected
from rew.schedule.polynomial.search import Search

# In Z3's units, of which it does a few million in a second.
_WORK = 4_000_000
_MOST_STEPS = 40


def find(given: Sequence[Rule], limited: bool) -> tuple[list[Json], Problem]:
    """The steps, and what they leave."""
    problem, steps = Problem(tuple(given)), list[Json]()
    while problem.candidates and len(steps) < _MOST_STEPS:
        for step in _steps(problem, limited, is_first=not steps):
            try:
                problem, _ = rules.apply(problem, step, Search(), limited)
            except Rejected:
                continue
            steps.append(step)
            break
        else:
            break
    return steps, problem


def _steps(problem: Problem, limited: bool, is_first: bool) -> Iterator[Json]:
    is_readable = all(rule.right is not None for rule in problem.rules)
    if is_first and is_readable and not all(map(_shrinks, problem.rules)):
        yield from _by_polynomials(problem, "weights", only_all=True)
        yield from _by_paths(problem, limited, only_all=True)
    if problem.pairs is None:
        yield BY_SIZE
    if not is_readable:
        return
    yield from _by_polynomials(problem, "weights")
    yield from _by_paths(problem, limited)
    yield from _by_polynomials(problem, "linear")
    if problem.pairs is None:
        yield BY_PAIRS
    else:
        yield from _by_polynomials(problem, "products")


def _shrinks(rule: Rule) -> bool:
    return BySize().change(rule, Search()) == Change.FALLS


def _by_polynomials(problem: Problem, form: Form, only_all: bool = False) -> Iterator[Json]:
    """Small coefficients are easier to read, and give a closer bound."""
    try:
        encoding = Polynomials(problem, form)
        falls = _required(encoding, problem)
    except TooLarge:
        return
    goal = every(falls) if only_all else some(falls)
    if (model := encoding.script.solve(_WORK, goal)) is not None:
        smaller = (encoding.script.solve(_WORK // 8, goal, encoding.at_most(n)) for n in (1, 3))
        yield encoding.order(next(filter(None, smaller), model))


def _by_paths(problem: Problem, limited: bool, only_all: bool = False) -> Iterator[Json]:
    falls = _required(encoding := Paths(problem, limited), problem)
    goal = every(falls) if only_all else some(falls)
    if (model := encoding.script.solve(_WORK, goal)) is not None:
        yield encoding.order(encoding.script.solve(_WORK, goal, encoding.plain()) or model)


def _required(encoding: Polynomials | Paths, problem: Problem) -> list[str]:
    """Requires that nothing rises, and gives the formula for that each candidate falls."""
    changes = [encoding.change(rule) for rule in (*problem.candidates, *problem.others)]
    for no_rise, _ in changes:
        encoding.script.require(no_rise)
    return [falls for _, falls in changes[: len(problem.candidates)]]
