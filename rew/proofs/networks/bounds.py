"""A polynomial bound on how many tasks a network creates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from rew.proofs.networks.derivation import World
from rew.proofs.networks.positions import Counting, resolved
from rew.proofs.networks.regions import OutOfReach, Region
from rew.proofs.networks.residues import Refine
from rew.schedule.polynomial.algebra import Monomial, Polynomial, from_terms, variable


def most_tasks(worlds: Sequence[World]) -> Polynomial | None:
    """Its variables are Python expressions that are never negative, so each coefficient can be the greatest
    that it is in any case."""
    most: dict[Monomial, Fraction] = {}
    try:
        for world in worlds:
            tasks = Counting(lambda _: 1, world.reasoner, world.residues).total(world.nests)
            for region, (count,) in resolved(world.reasoner, world.facts, [tasks]):
                for monomial, c in _in_magnitudes(world, region, count):
                    most[monomial] = max(c, most.get(monomial, Fraction(0)))
    except (OutOfReach, Refine):
        return None
    return from_terms(most)


def _in_magnitudes(world: World, region: Region, count: Polynomial) -> Iterator[tuple[Monomial, Fraction]]:
    """A parameter is its positive part less its negative part, and one of those is zero. A quotient is its
    dividend less a remainder, over the divisor, and that remainder then takes its name."""
    remainders: dict[str, int] = {}
    for (dividend, divisor), name in reversed(world.residues.quotients.items()):
        count, remainders[name] = count.substitute({name: (dividend - variable(name)) / divisor}), divisor - 1
    parts, opposed = {}, []
    for given in world.network.inputs:
        value = world.values[given]
        above, below = f"max({given.name}, 0)", f"max(-{given.name}, 0)"
        if given.is_length or given.type.kind != "signed":
            whole = variable(given.name)
        elif count.variables.isdisjoint(value.variables) or world.reasoner.holds(region, value):
            whole = variable(above)
        else:
            whole = variable(above) - variable(below)
            opposed.append({above, below})
        parts[world.residues.quotient(given)] = (whole - value.offset) / world.residues.modulus(given)
    terms = count.substitute(parts).terms.items()
    kept = {m: c for m, c in terms if c > 0 and not any(pair.issubset(m) for pair in opposed)}
    yield from from_terms(kept).substitute(remainders).terms.items()
