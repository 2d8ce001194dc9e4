"""Reads the subtree that a loop finds where it is.

In `key(leftmost(t))` the subtree would have to be copied out of `t` to be returned. If the function only
walks down, by tail calls, then a copy of its loop can do the reading wherever the original returns.
"""

from __future__ import annotations

from dataclasses import replace

from rew.lang.program import Variable
from rew.lang.types import Type, holds_tree
from rew.paths import core
from rew.paths.core import Bind, Case, Routine, Term, Yield


def _repeats(term: Term, name: str) -> core.Invoke | None:
    """The routine's tail call of itself, if the term is one."""
    match term:
        case Bind(variable, core.Invoke(routine) as call, Yield(value)) if (
            routine == name and value is variable
        ):
            return call
    return None


def is_selector(routine: Routine) -> bool:
    """Whether it is a loop that returns trees, and puts none together."""

    def selects(term: Term) -> bool:
        if _repeats(term, routine.name):
            return True
        if isinstance(term, Case):
            return all(selects(arm.body) for arm in term.arms)
        if not isinstance(term, Bind):
            return True
        makes = isinstance(term.operation, core.Invoke) or (
            isinstance(term.operation, core.Build)
            and any(holds_tree(v.type) for v in core.uses(term.operation))
        )
        return not (makes and holds_tree(term.variable.type)) and selects(term.body)

    def loops(term: Term) -> int:
        if isinstance(term, Case):
            return sum(loops(arm.body) for arm in term.arms)
        return 1 if _repeats(term, routine.name) else loops(term.body) if isinstance(term, Bind) else 0

    calls = list(core.invoked(routine.body)).count(routine.name)
    candidate = holds_tree(routine.result) and not routine.normalizes
    return candidate and 0 < calls == loops(routine.body) and selects(routine.body)


def fused(
    selector: Routine, name: str, found: Variable, reader: Term, result: Type, others: tuple[Variable, ...]
) -> Routine:
    """The selector, going on with `reader` once it has `found`. The reader's `others` are passed along."""

    def visit(term: Term) -> Term:
        if call := _repeats(term, selector.name):
            again = Variable("", result)
            return Bind(again, core.Invoke(name, call.operands + others, call.span), Yield(again))
        if isinstance(term, Bind):
            return Bind(term.variable, term.operation, visit(term.body))
        if isinstance(term, Case):
            return Case(term.subject, tuple(replace(arm, body=visit(arm.body)) for arm in term.arms))
        return core.graft(term, found, reader)

    return Routine(name, selector.span, selector.parameters + others, result, visit(selector.body))
