"""Checks the proof of one function and its cycle, which may use the contracts of earlier proofs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rew.lang import program as ir
from rew.proofs.check import bounds, ranks, reasons, rules
from rew.proofs.networks import check as networks
from rew.proofs.symbolic.contracts import Bound, CallGraph, Contract, Invariant
from rew.proofs.symbolic.execution import Execution, Precision
from rew.proofs.symbolic.loops import claimed
from rew.proofs.symbolic.obligations import Obligations, derive
from rew.proofs.symbolic.states import Entry, Scope, Unproved, holds
from rew.proofs.symbolic.values import Features, size
from rew.schedule.polynomial.algebra import Polynomial, variable
from rew.schedule.polynomial.certificates import (
    Domain,
    Json,
    Lemmas,
    Rejected,
    read,
    read_fields,
    read_list,
    read_object,
    read_polynomial,
)

MAX_WIDTH = 256

_FIELDS = (
    "function",
    "width",
    "wraps",
    "asks",
    "cases",
    "invariants",
    "ranks",
    "orders",
    "networks",
    "bounds",
)


@dataclass(frozen=True, slots=True, eq=False)
class Theorem:
    """A proof that has been accepted. `callees` has the one that each of its calls has used. A network
    may have a bound on its `tasks`, and has none on its steps."""

    contract: Contract
    reasons: tuple[str, ...]
    callees: tuple[Theorem, ...]
    tasks: str | None


def check(graph: CallGraph, proof: Json, callees: Sequence[Theorem], lemmas: Lemmas) -> Theorem:
    function, width, wraps, asks, cases, invariants, rank_steps, order_steps, flows, listed = read_fields(
        proof, *_FIELDS
    )
    if (name := read(function, str)) not in graph.functions:
        raise Rejected(f"the spec has no function `{name}`")
    if not 0 < read(width, int) <= MAX_WIDTH:
        raise Rejected(f"its width is not from 1 to {MAX_WIDTH}")
    facts = {key: tuple(map(read_polynomial, read_list(own))) for key, own in read_object(invariants).items()}
    claims = _Claims(facts, [callee.contract for callee in callees], lemmas)
    precision = Precision(read(width, int), read(wraps, bool), read(asks, bool))
    by_cases = [read(i, int) for i in read_list(cases)]
    try:
        owed = derive(graph, name, precision, claims, lemmas, by_cases)
    except Unproved as unproved:
        raise Rejected(f"it cannot be followed: {unproved}") from None
    if len(owed.contracts) != len(callees) or len(read_list(rank_steps)) != len(owed.recurrences):
        raise Rejected("it is not for the calls and the loops of this function")

    own = graph.networks(name)
    if len(read_list(flows)) != len(own) or (own and listed is not None):
        raise Rejected("it is not for the networks of this function")
    live = {each: networks.check(own[each], flow) for each, flow in zip(own, read_list(flows), strict=True)}

    said = [reason for verdict in live.values() for reason in verdict.reasons]
    for recurrence, steps in zip(owed.recurrences, read_list(rank_steps), strict=True):
        said += reasons.of_ranks(recurrence, ranks.check(recurrence, steps, lemmas, owed.limited))
    orders = rules.check(owed.rules or (), order_steps, lemmas, owed.limited)
    said += reasons.of_orders(orders)

    execution = owed.executions[name]
    bound = None if listed is None else _bounds(owed, read_list(listed), lemmas)[execution.scope]
    if bound and owed.rules is not None:
        bound = _of_rules(execution, bound, orders)
    contract = Contract(
        name, claims.facts(f"{name} requires"), claims.facts(f"{name} ensures"), bound, owed.limited
    )
    return Theorem(
        contract, tuple(dict.fromkeys(said)), tuple(callees), live[name].bound if name in live else None
    )


class _Claims:
    def __init__(
        self, facts: Mapping[str, tuple[Polynomial, ...]], contracts: Sequence[Contract], lemmas: Lemmas
    ) -> None:
        self._facts, self._contracts, self._lemmas = facts, iter(contracts), lemmas

    def facts(self, invariant: str) -> tuple[Polynomial, ...]:
        return self._facts.get(invariant, ())

    def establish(self, invariant: Invariant, domain: Domain, values: Features) -> None:
        self._require(self.facts(invariant.name), domain, values, f"the invariant `{invariant.name}`")

    def contract(self, function: str, domain: Domain, values: Features) -> Contract:
        if (found := next(self._contracts, None)) is None or found.function != function:
            raise Rejected(f"it has no proof for a call of `{function}`")
        self._require(found.requires, domain, values, f"what `{function}` requires")
        return found

    def _require(self, facts: Sequence[Polynomial], domain: Domain, values: Features, what: str) -> None:
        for fact in claimed(facts, values):
            if not (holds(self._lemmas, fact, domain) or self._lemmas.shows(-1, domain)):
                raise Rejected(f"it does not show {what}")


def _bounds(owed: Obligations, listed: Sequence[Json], lemmas: Lemmas) -> Mapping[Scope, Bound]:
    if len(listed) != len(scopes := owed.scopes):
        raise Rejected("its bounds are not for the loops of this function")
    found = {scope: bounds.read_bound(data, scope) for scope, data in zip(scopes, listed, strict=True)}

    def bound_of(entry: Entry) -> Bound:
        if isinstance(target := owed.entered(entry), Scope):
            return found[target]
        if target.bound is None:
            raise Rejected(f"it has a bound, though `{target.function}` has none")
        return target.bound

    for scope in scopes:
        bounds.check(scope, found[scope], bound_of, lemmas)
    return found


def _of_rules(execution: Execution, each_step: Bound, orders: Sequence[rules.Step]) -> Bound | None:
    """A guard may be tried any number of times between two steps, so it must cost nothing."""
    body = execution.function.body
    assert isinstance(body, ir.Normalize)
    guards = (node for clause in body.clauses if clause.guard for node in ir.subexpressions(clause.guard))
    hits = rules.most_hits(orders, variable(str(len(each_step.parts))))
    if hits is None or any(isinstance(n, ir.Call | ir.Loop | ir.Comprehension | ir.SortBy) for n in guards):
        return None
    parts = (*each_step.parts, size(execution.start.variables[body.target]))
    return Bound(parts, 1 + each_step.polynomial * hits)
