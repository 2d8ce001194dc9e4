"""Proofs that rules cannot be applied for ever.

If no rule rises in a monotone order, those that fall are removed, and so on. What is left may be turned into
dependency pairs (Arts and Giesl, 2000), which say how one application leads to the next at or below its node.
For a cycle of pairs, the order need not be monotone, and only the rules that its right sides can use count.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rew.proofs.check.orders import ByPolynomials, BySize, Change, Order, read_order
from rew.proofs.check.ranks import first_cycle
from rew.proofs.symbolic.rules import Application, Rule, Symbol, Term, subterms
from rew.schedule.polynomial.algebra import Polynomial, polynomial
from rew.schedule.polynomial.certificates import Json, Lemmas, Rejected, read_list

BY_PAIRS = "by dependency pairs"
MARK = "#"


@dataclass(frozen=True)
class Problem:
    rules: tuple[Rule, ...]
    pairs: tuple[Rule, ...] | None = None

    @cached_property
    def candidates(self) -> list[Rule]:
        """Those that the next order may remove. The proof is complete if there are none."""
        if (pairs := self.pairs) is None:
            return list(self.rules)
        capped = {pair: self._capped(pair.right) for pair in pairs}
        group = first_cycle(pairs, lambda pair: (then for then in pairs if _unify(capped[pair], then.left)))
        return [pair for pair in pairs if pair in group]

    @cached_property
    def others(self) -> list[Rule]:
        """Those that must not rise in it either."""
        found: list[Rule] = []
        new = [] if self.pairs is None else self.candidates
        while new:
            symbols = {term.symbol for rule in new for term in subterms(rule.right)}
            found += (
                new := [rule for rule in self.rules if rule.left.symbol in symbols and rule not in found]
            )
        return found

    @property
    def symbols(self) -> list[Symbol]:
        sides = (side for rule in (*self.candidates, *self.others) for side in (rule.left, rule.right))
        return list(dict.fromkeys(term.symbol for side in sides for term in subterms(side)))

    def _capped(self, term: Term | None) -> Term:
        """With a variable for each subterm that may come to be rewritten."""
        if not isinstance(term, Application):
            return 0
        term = replace(term, terms=tuple([self._capped(inner) for inner in term.terms]))
        return 0 if any(_unify(term, rule.left) for rule in self.rules) else term


@dataclass(frozen=True, slots=True)
class Step:
    """`order` is None where the proof turns to pairs."""

    order: Order | None
    removed: tuple[Rule, ...] = ()


def apply(problem: Problem, step: Json, lemmas: Lemmas, limited: bool) -> tuple[Problem, Step]:
    if step == BY_PAIRS:
        if problem.pairs is not None or any(rule.right is None for rule in problem.rules):
            raise Rejected("these rules have no dependency pairs")
        return Problem(problem.rules, _pairs(problem.rules)), Step(None)
    order = read_order(step, problem.symbols, limited)
    if not order.is_monotone if problem.pairs is None else isinstance(order, BySize):
        raise Rejected("an order is not of the kind that its step needs")
    changes = {rule: order.change(rule, lemmas) for rule in (*problem.candidates, *problem.others)}
    if Change.MAY_RISE in changes.values():
        raise Rejected("a rule may rise in its order")
    if not (removed := tuple(rule for rule in problem.candidates if changes[rule] == Change.FALLS)):
        raise Rejected("no rule falls in an order")
    if problem.pairs is None:
        return Problem(tuple(rule for rule in problem.rules if rule not in removed)), Step(order, removed)
    return Problem(problem.rules, tuple(p for p in problem.pairs if p not in removed)), Step(order, removed)


def check(rules: Sequence[Rule], steps: Json, lemmas: Lemmas, limited: bool) -> list[Step]:
    problem, found = Problem(tuple(rules)), []
    for each in read_list(steps):
        problem, step = apply(problem, each, lemmas, limited)
        found.append(step)
    if problem.candidates:
        raise Rejected("it leaves some rules unordered")
    return found


def most_hits(steps: Sequence[Step], nodes: Polynomial) -> Polynomial | None:
    """There is a bound if all rules fall in one order that only adds up weights. It has room for a last hit
    that ends in a fault."""
    match steps:
        case []:
            return polynomial(1)
        case [Step(BySize())]:
            return nodes
        case [Step(ByPolynomials(meanings))]:
            adds = all(c == 1 and len(m) == 1 for p in meanings.values() for m, c in p.terms.items() if m)
            if adds and not any(p.offset for symbol, p in meanings.items() if not symbol.is_tree):
                return max(p.offset for p in meanings.values()) * nodes + 1
    return None


def _pairs(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """A proper subterm of the left side needs no pair: a least endless term has no endless subterm."""
    defined, found = {rule.left.symbol for rule in rules}, []
    for rule in rules:
        inside = list(subterms(rule.left))[1:]
        for term in dict.fromkeys(subterms(rule.right)):
            if term.symbol in defined and term not in inside:
                found.append(replace(rule, left=_marked(rule.left), right=_marked(term)))
    return tuple(found)


def _marked(term: Application) -> Application:
    return replace(term, symbol=replace(term.symbol, name=term.symbol.name + MARK))


def _unify(s: Term, t: Term) -> bool:
    """As if each variable stood only once."""
    if not (isinstance(s, Application) and isinstance(t, Application)):
        return True
    return s.symbol == t.symbol and all([_unify(*pair) for pair in zip(s.terms, t.terms, strict=True)])  # noqa: C419
