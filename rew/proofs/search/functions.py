"""Finds a proof for a function, with as little effort as will do.

The first attempt uses only the guards. The second adds invariants: for each loop, for each result, and for a
callee those that its caller establishes. The third also follows sums past the ends of their types. The last
is for code that is too large for those: it asks nothing on the way, which will do for a recursion down a
tree.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rew.lang import program as ir
from rew.proofs.check import functions
from rew.proofs.check.bounds import write_bound
from rew.proofs.check.functions import MAX_WIDTH, Theorem
from rew.proofs.networks import search as networks
from rew.proofs.networks.regions import OutOfReach
from rew.proofs.search import bounds, invariants, ranks, rules
from rew.proofs.search.effort import Effort, Exhausted
from rew.proofs.search.invariants import Limits
from rew.proofs.symbolic.contracts import CallGraph, Contract, Invariant, spoken
from rew.proofs.symbolic.execution import Precision, place, quoted
from rew.proofs.symbolic.obligations import Obligations, derive
from rew.proofs.symbolic.rules import Rule
from rew.proofs.symbolic.states import Transition, Unproved
from rew.proofs.symbolic.values import Features
from rew.schedule.polynomial.algebra import Polynomial
from rew.schedule.polynomial.certificates import Domain, Json, Rejected, write_polynomial
from rew.schedule.polynomial.search import Search

_PLAIN, _WITH_INVARIANTS, _WITH_WRAPS = Precision(6), Precision(24), Precision(32, follows_wraps=True)
_ROUGH = Precision(2, asks=False)
_MOST_ROUNDS = 40


@dataclass(frozen=True, slots=True, eq=False)
class Proof:
    """`claims` and `lemmas` are what the checker has made the `theorem` of."""

    theorem: Theorem
    claims: Json
    lemmas: Json
    callees: tuple[Proof, ...]


class Prover:
    """What it finds for a function does not depend on what it was asked before."""

    def __init__(self, graph: CallGraph, wants_bounds: bool) -> None:
        self.graph, self.wants_bounds = graph, wants_bounds
        self._attempts: dict[tuple[str, Precision, Limits], Proof | Unproved] = {}
        self._flows: dict[str, Json] = {}

    def prove(self, name: str, given: Limits = (), with_invariants: bool = False) -> Proof:
        """For the arguments that are within the limits. Raises `Unproved`."""
        self._prove_networks(name)
        efforts = [_WITH_INVARIANTS, _PLAIN] if with_invariants else [_PLAIN, _WITH_INVARIANTS]
        proofs, failures = list[Proof](), {}
        for precision in [*efforts, _WITH_WRAPS, _ROUGH]:
            if proofs and precision not in efforts:
                break
            if (key := (name, precision, given if _has_invariants(precision) else ())) not in self._attempts:
                try:
                    self._attempts[key] = self._attempt(*key)
                except Unproved as unproved:
                    self._attempts[key] = unproved.with_traceback(None)
            if isinstance(found := self._attempts[key], Unproved):
                failures[precision] = found
            elif self.is_complete(found):
                return found
            else:
                proofs.append(found)
        if not proofs:
            failure = failures[_WITH_INVARIANTS]
            raise Unproved(*(failures[_PLAIN] if isinstance(failure, Exhausted) else failure).args)
        return proofs[0]

    def is_complete(self, proof: Proof) -> bool:
        contract = proof.theorem.contract
        return not self._wants_bound(contract.function) or contract.bound is not None

    def _wants_bound(self, name: str) -> bool:
        return self.wants_bounds and not self.graph.networks(name)

    def _prove_networks(self, name: str) -> None:
        for each, network in self.graph.networks(name).items():
            if each not in self._flows:
                try:
                    self._flows[each] = networks.find(network)
                except OutOfReach as reason:
                    raise Unproved(f"No proof was found that `{each}` cannot deadlock: {reason}.") from None

    def _attempt(self, name: str, effort: Precision, given: Limits) -> Proof:
        is_rules = isinstance(self.graph.functions[name].body, ir.Normalize)
        precision = replace(effort, width=MAX_WIDTH) if is_rules else effort
        claims = _Claims(self, name, {f"{name} requires": given} if _has_invariants(effort) else None)
        owed, cases = claims.settle(precision, ()), list[int]()
        orders, left = rules.find(owed.rules or (), owed.limited)
        if left.candidates:
            owed = claims.settle(precision, cases := sorted({rule.clause for rule in left.rules}))
            orders, still = rules.find(owed.rules or (), owed.limited)
            if still.candidates:
                raise Unproved(*dict.fromkeys(map(_unordered, left.candidates)))
        rank_steps: list[Json] = []
        for recurrence in owed.recurrences:
            steps, unranked = ranks.find(recurrence, owed.limited, claims.effort)
            if unranked:
                raise Unproved(*dict.fromkeys(_unranked(owed, unranked, is_loop=recurrence.span is not None)))
            rank_steps.append(steps)
        found = bounds.find(owed) if self._wants_bound(name) else None
        proof: dict[str, Json] = {
            "function": name,
            "width": precision.width,
            "wraps": precision.follows_wraps,
            "asks": precision.asks,
            "cases": cases,
            "invariants": claims.written(),
            "ranks": rank_steps,
            "orders": orders,
            "networks": [self._flows[each] for each in self.graph.networks(name)],
        }
        callees = tuple(claims.callees)
        for listed in [[write_bound(bound) for bound in found], None] if found else [None]:
            whole, lemmas = proof | {"bounds": listed}, Search()
            with suppress(Rejected):
                theorem = functions.check(self.graph, whole, [callee.theorem for callee in callees], lemmas)
                return Proof(theorem, whole, lemmas.answers, callees)
        raise Unproved("The linear program found no certificate for its invariants.")


class _Claims:
    """Without `limits` it claims nothing. `callees` has the proof that each call of the last run has used."""

    def __init__(self, prover: Prover, name: str, limits: dict[str, Limits | None] | None) -> None:
        self.callees: list[Proof] = []
        self.effort = Effort()
        self._prover, self._name, self._limits = prover, name, limits

    def settle(self, precision: Precision, by_cases: Sequence[int]) -> Obligations:
        """Runs the function until no invariant gets weaker."""
        for _ in range(_MOST_ROUNDS):
            self.callees, before = [], self.written()
            owed = derive(self._prover.graph, self._name, precision, self, self.effort, by_cases)
            if before == self.written():
                return owed
        raise Unproved("Its invariants do not settle.")

    def written(self) -> Json:
        facts = {name: self.facts(name) for name in sorted(self._limits or ())}
        return {name: [write_polynomial(fact) for fact in own] for name, own in facts.items() if own}

    def facts(self, invariant: str) -> tuple[Polynomial, ...]:
        return () if self._limits is None else invariants.facts(self._limits.setdefault(invariant, None))

    def establish(self, invariant: Invariant, domain: Domain, values: Features) -> None:
        if self._limits is not None:
            limits = self._limits.get(invariant.name)
            self._limits[invariant.name] = invariants.weakened(limits, invariant, domain, values)

    def contract(self, function: str, domain: Domain, values: Features) -> Contract:
        try:
            self.callees.append(self._callee(function, domain, values))
        except Unproved as unproved:
            cause = [said for said in unproved.args if not said.startswith("It calls")]
            said = f"It calls {spoken(function)}, which is not proved to end there."
            raise Unproved(*[said] * (spoken(function) != spoken(self._name)), *cause) from None
        return self.callees[-1].theorem.contract

    def _callee(self, function: str, domain: Domain, values: Features) -> Proof:
        """A proof for all arguments is shared by all callers, so it comes first."""
        prover, general = self._prover, None
        if self._limits is None:
            return prover.prove(function)
        with suppress(Unproved):
            if prover.is_complete(general := prover.prove(function, with_invariants=True)):
                return general
        given = invariants.weakened(None, Invariant(f"{function} requires", tuple(values)), domain, values)
        try:
            special = prover.prove(
                function, invariants.NOWHERE if given is None else given, with_invariants=True
            )
        except Unproved:
            if general is None:
                raise
            return general
        return general if general and not prover.is_complete(special) else special


def _has_invariants(effort: Precision) -> bool:
    return effort in (_WITH_INVARIANTS, _WITH_WRAPS)


def _unordered(rule: Rule) -> str:
    why = ", whose right side is not made of constructors and parts of its left" * (rule.right is None)
    return f"No order was found for {quoted(rule.span)}{why}."


def _unranked(owed: Obligations, transitions: Sequence[Transition], is_loop: bool) -> Iterator[str]:
    for t in transitions:
        yield f"No rank was found for {f'the loop at {place(t.span)}' if is_loop else quoted(t.span)}."
    for execution in owed.executions.values():
        every = (*execution.transitions, *(t for loop in execution.whiles for t in loop.transitions))
        own = [t for t in every if any(t.span is left.span for left in transitions)]
        passed = {name for t in own for value in t.values.values() for name in value.variables}
        wrapping = execution.integers.wrapping.items()
        yield from (f"{quoted(span)} may wrap." for result, span in wrapping if result.variables <= passed)
