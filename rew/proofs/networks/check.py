"""Checks a certificate that a network cannot deadlock: the dates of its tasks, and the answers to its
lemmas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from rew.networks.network import Network, Task
from rew.proofs.check.reasons import listed
from rew.proofs.networks.bounds import most_tasks, rough_bound
from rew.proofs.networks.derivation import Cycle, Findings, derived
from rew.proofs.networks.nests import Leaf
from rew.proofs.networks.regions import OutOfReach
from rew.proofs.networks.surplus import always_suffices
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.algebra import Polynomial
from rew.schedule.polynomial.certificates import (
    Json,
    Rejected,
    Replay,
    read_fields,
    read_list,
    read_polynomial,
)

IN_ORDER = "in order"  # The whole certificate, if `surplus.py` applies.
_MOST_SHOWN = 3


def check(network: Network, certificate: Json) -> Verdict:
    """Raises `Rejected`. The bound is on the number of tasks."""
    if certificate == IN_ORDER:
        if not always_suffices(network):
            raise Rejected("it says that tasks read only from earlier ones, which is not plain")
        return _ends(network, ["Each task reads only what earlier ones write."], None)
    dates, answers = read_fields(certificate, "dates", "lemmas")
    left, lemmas = list(reversed(read_list(dates))), Replay(answers)

    def dating(cycle: Cycle) -> Mapping[Leaf, Polynomial]:
        if len(left) < len(cycle.counters):
            raise Rejected("it has too few dates")
        return {
            leaf: read_polynomial(left.pop(), (*own, *cycle.positions[leaf]))
            for leaf, own in cycle.counters.items()
        }

    try:
        findings = derived(network, lemmas, dating)
    except OutOfReach as reason:
        raise Rejected(str(reason)) from None
    bound = most_tasks(findings.worlds)
    lemmas.finish()
    if left:
        raise Rejected("it has too many dates")
    return _ends(network, _reasons(network, findings), bound)


def _ends(network: Network, reasons: Iterable[str], bound: Polynomial | None) -> Verdict:
    bound = rough_bound(network.body) if bound is None else bound
    return Verdict("ends", tuple(reasons), None if bound is None else str(bound), unit="task")


def _reasons(network: Network, findings: Findings) -> Iterator[str]:
    read = dict.fromkeys(f"`{access.stream.name}`" for task in network.tasks for access in task.reads)
    yield f"All that is read from {listed(read)} gets written." if read else "No task reads a stream."
    if read and not (findings.in_order or findings.dates):
        yield "No task can wait for itself, since no elements go round a cycle."
    if findings.in_order:
        yield f"On the cycle of {lines(findings.in_order)}, each task reads only from earlier ones."
    if findings.dates:
        yield "Each task on a cycle has a date, which is later than those of the tasks that it reads from."
    for task, dates in sorted(findings.dates.items(), key=lambda each: each[0].index):
        shown = ", or ".join(f"`{date}`" for date in islice(dates, _MOST_SHOWN))
        yield f"The date of line {task.span.line} is {shown}{', among others' * (len(dates) > _MOST_SHOWN)}."


def lines(tasks: Iterable[Task]) -> str:
    numbers = sorted({task.span.line for task in tasks})
    return f"line{'s' * (len(numbers) > 1)} {listed(map(str, numbers))}"
