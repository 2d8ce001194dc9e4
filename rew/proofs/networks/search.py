"""Finds a certificate that a network cannot deadlock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from rew.networks.network import Network
from rew.proofs.networks.bounds import most_tasks
from rew.proofs.networks.check import IN_ORDER, lines
from rew.proofs.networks.derivation import Cycle, derived
from rew.proofs.networks.nests import Leaf
from rew.proofs.networks.regions import OutOfReach, order_of
from rew.proofs.networks.surplus import always_suffices
from rew.schedule.polynomial.algebra import Polynomial, total, variable
from rew.schedule.polynomial.certificates import Json, Rejected, write_polynomial
from rew.schedule.polynomial.search import Search, solve, template, unknown


def find(network: Network) -> Json:
    """Raises `OutOfReach`."""
    lemmas, dates = Search(), _Dates()
    try:
        most_tasks(derived(network, lemmas, dates.of).worlds)
    except (OutOfReach, Rejected) as reason:
        if always_suffices(network):
            return IN_ORDER
        raise OutOfReach(str(reason)) from None
    return {"dates": dates.written, "lemmas": lemmas.answers}


@dataclass(frozen=True, slots=True)
class _Dates:
    written: list[Json] = field(default_factory=list)

    def of(self, cycle: Cycle) -> Mapping[Leaf, Polynomial]:
        """Positions are polynomials already, so they often do alone, and are the easiest to read."""
        for degree in range(3):
            dates = {
                leaf: template(f"date{n}", counters, degree)
                + total(unknown(f"date{n}.{name}^") * variable(name) for name in cycle.positions[leaf])
                for n, (leaf, counters) in enumerate(cycle.counters.items())
            }
            order = max(degree, *(order_of(each.region) for each in cycle.dependences))
            if found := solve([each.condition(dates) for each in cycle.dependences], order):
                filled = {leaf: found.fill(date) for leaf, date in dates.items()}
                self.written.extend(map(write_polynomial, filled.values()))
                return filled
        raise OutOfReach(
            f"no dates were found that order the tasks of {lines(leaf.task for leaf in cycle.counters)}"
        )
