"""Finds invariants by starting from all candidates and dropping those that fail, as Houdini does.

A candidate says that a feature, or a sum or a difference of a few, is at least some number. Z3 finds a point
that refutes many at once. It works in the rationals, so that what is left has certificates.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations, product
from typing import TypeAlias

from rew.proofs.search.smt import Linear
from rew.proofs.symbolic.arrays import MAX_LENGTH
from rew.proofs.symbolic.contracts import Invariant
from rew.proofs.symbolic.states import ALMOST_ONE
from rew.proofs.symbolic.values import Features, is_size
from rew.schedule.polynomial.algebra import Polynomial, polynomial, total, variable
from rew.schedule.polynomial.certificates import Domain

# The least value of each form.
Limits: TypeAlias = tuple[tuple[Polynomial, int], ...]

NOWHERE: Limits = ((polynomial(0), 1),)

_MOST_OWN, _MOST_OTHERS = 6, 8
_SMALL = (2, 1, 0, -1, -2)
_MOST_EXACT = 2**16  # A lower limit than those is tried if the first values to arrive meet it exactly.
_TYPES = tuple(2 - 2**bits for bits in (7, 8, 15, 16, 31, 32))


def weakened(limits: Limits | None, invariant: Invariant, domain: Domain, values: Features) -> Limits | None:
    """What is left of the limits once these values have arrived. It is None while none can."""
    return _weakened(limits, invariant, domain, tuple(values.items()))


@lru_cache(maxsize=1 << 12)
def _weakened(
    limits: Limits | None, invariant: Invariant, domain: Domain, given: tuple[tuple[str, Polynomial], ...]
) -> Limits | None:
    values, solver = dict(given), Linear(domain)
    if limits is None and solver.is_empty():
        return None
    least = dict(limits) if limits is not None else dict.fromkeys(_forms(invariant, values), _SMALL[0])
    images = {form: form.substitute(values) for form in least}
    exact = {form: int(image.offset) for form, image in images.items() if limits is None and not image.degree}
    least |= {form: value for form, value in exact.items() if -_MOST_EXACT <= value < _SMALL[-1]}
    while point := solver.below([images[form] - limit + ALMOST_ONE for form, limit in least.items()]):
        for form, limit in list(least.items()):
            if (value := point(images[form]) + ALMOST_ONE) < limit:
                ladder = (
                    (*_SMALL, *_TYPES * (limits is None), -MAX_LENGTH) if len(form.terms) == 1 else _SMALL
                )
                if (lower := next((step for step in ladder if step <= value), None)) is None:
                    del least[form]
                else:
                    least[form] = lower
    return tuple(least.items())


@lru_cache(maxsize=1 << 12)
def facts(limits: Limits | None) -> tuple[Polynomial, ...]:
    """Without those that follow from the others."""
    if limits is None:
        return (polynomial(-1),)
    every = [form - limit for form, limit in limits]
    sizes = [
        variable(name) for name in sorted({n for fact in every for n in fact.variables}) if is_size(name)
    ]
    return tuple(Linear(Domain(tuple(sizes))).independent(every))


def _forms(invariant: Invariant, values: Mapping[str, Polynomial]) -> Iterator[Polynomial]:
    """The simplest come first."""
    own = sorted(invariant.own, key=lambda name: name != "counter")[:_MOST_OWN]
    others = [name for name in values if name not in invariant.own and not name.endswith("@")][-_MOST_OTHERS:]
    others += [f"{name}@" for name in own if f"{name}@" in values]
    for name in own:
        yield from _both(variable(name))
    for a, b in (*combinations(own, 2), *product(own, others)):
        yield from _both(variable(a) - variable(b))
    for a, b in combinations(own, 2):
        if f"{a}@" in values:
            first, second = (variable(name) - variable(f"{name}@") for name in (a, b))
            yield from (*_both(first - second), *_both(first + second))
    sums = [_sums(name for name in names if is_size(name)) for names in (own, others)]
    for ours, theirs in product(*sums):
        if len(ours.terms) + len(theirs.terms) > 2:
            yield from _both(ours - theirs)


def _both(form: Polynomial) -> tuple[Polynomial, Polynomial]:
    return form, -form


def _sums(names: Iterable[str]) -> list[Polynomial]:
    sizes = [variable(name) for name in names]
    return list(dict.fromkeys([*sizes, *map(total, combinations(sizes, 2)), *[total(sizes)] * bool(sizes)]))
