"""Division by constants: variables are split by residue, as `m*q + r`, until quotients are polynomials."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import gcd, prod

from rew.networks.network import Counter, Input
from rew.proofs.networks.regions import OutOfReach
from rew.schedule.polynomial.algebra import Polynomial, from_terms, variable

# How many residues the parameters may have together, and how many the counters of all the loops.
MOST_WORLDS, MOST_RESIDUES = 24, 64


class Refine(Exception):
    """The derivation has to start again, with these moduli."""

    def __init__(self, moduli: Mapping[Input | Counter, int]) -> None:
        self.moduli = moduli


@dataclass(slots=True)
class Residues:
    """`origins` says whose quotient each variable is. Where the parameters would have too many residues,
    one of the `quotients` is a variable of its own, for a dividend and a divisor."""

    moduli: Mapping[Input | Counter, int]
    origins: dict[str, Input | Counter] = field(default_factory=dict)
    quotients: dict[tuple[Polynomial, int], str] = field(default_factory=dict)

    def modulus(self, whole: Input | Counter) -> int:
        return self.moduli.get(whole, 1)

    def quotient(self, whole: Input | Counter) -> str:
        """The name of the variable for it."""
        name = whole.name if self.modulus(whole) == 1 else f"({whole.name}//{self.modulus(whole)})"
        while self.origins.setdefault(name, whole) != whole:
            name += "'"
        return name

    def floor(self, dividend: Polynomial, divisor: int) -> Polynomial:
        """The dividend has whole coefficients, and the divisor is positive."""
        rest = {m: c for m, c in dividend.terms.items() if m and c % divisor}
        if not rest:
            return (dividend - dividend.offset % divisor) / divisor
        factors: dict[Input | Counter, int] = {}
        for monomial, c in rest.items():
            for whole in (self.origins[name] for name in monomial if name in self.origins):
                factors[whole] = max(factors.get(whole, 1), divisor // gcd(int(c), divisor))
        if any(isinstance(whole, Counter) for whole in factors):
            finer = self._refined({w: factor for w, factor in factors.items() if isinstance(w, Counter)})
            if sum(m for whole, m in finer.items() if isinstance(whole, Counter)) > MOST_RESIDUES:
                raise OutOfReach(f"its counters have more than {MOST_RESIDUES} residues to tell apart")
            raise Refine(finer)
        finer = self._refined(factors)
        is_plain = all(name in self.origins for monomial in rest for name in monomial)
        if is_plain and prod(m for whole, m in finer.items() if isinstance(whole, Input)) <= MOST_WORLDS:
            raise Refine(finer)
        part = from_terms(rest) + dividend.offset % divisor
        name = self.quotients.setdefault((part, divisor), f"quotient#{len(self.quotients) + 1}")
        return (dividend - part) / divisor + variable(name)

    def definitions(self) -> list[Polynomial]:
        """What is known of the `quotients`: none of these is negative."""
        rests = [(p - divisor * variable(name), divisor) for (p, divisor), name in self.quotients.items()]
        return [bound for rest, divisor in rests for bound in (rest, divisor - 1 - rest)]

    def _refined(self, factors: Mapping[Input | Counter, int]) -> dict[Input | Counter, int]:
        return {**self.moduli, **{whole: self.modulus(whole) * factor for whole, factor in factors.items()}}
