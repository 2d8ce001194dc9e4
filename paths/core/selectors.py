"""Reads the subtree that a loop finds where it is.

In `key(leftmost(t))` the subtree would have to be copied out of `t` to be returned. If the function only
walks down, by tail calls, then a copy of its loop can do the reading wherever the original returns.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rew.lang.program import Variable
from rew.lang.types import Type, holds_tree
from rew.paths.core import ir as core
from rew.paths.core.ir import Bind, Case, Routine, Term, Yield


def _repeats(term: Term, name: str) -> core.Invoke | None:
    """The routine's tail call of itself, if the term is one."""
    match term:
        case Bind(variable, core.Invoke(routine) as call, Yield(value)) if (
            routine == name and value is variable
        ):
            return call
    return None


def _binds(term: Term) -> Iterator[Bind]:
    """Those on the ways to the term's ends, and so not those in guards or in nested terms."""
    binds, end = core.straight(term)
    yield from binds
    if isinstance(end, Case):
        for arm in end.arms:
            yield from _binds(arm.body)


def _makes_a_tree(bind: Bind) -> bool:
    joins = isinstance(bind.operation, core.Build) and any(
        holds_tree(v.type) for v in core.uses(bind.operation)
    )
    return holds_tree(bind.variable.type) and (joins or isinstance(bind.operation, core.Invoke))


def is_selector(routine: Routine) -> bool:
    """Whether it is a loop that returns trees, and puts none together."""
    if routine.normalizes or not holds_tree(routine.result):
        return False
    makers = list(filter(_makes_a_tree, _binds(routine.body)))
    calls = list(core.invoked(routine.body)).count(routine.name)
    return 0 < calls == len(makers) and all(_repeats(bind, routine.name) for bind in makers)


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
