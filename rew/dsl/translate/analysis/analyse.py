"""The facts at each point of a function, and the check that it changes only lists of its own."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from numpy import ndarray

from rew.dsl.translate.analysis import flow
from rew.dsl.translate.analysis.aliases import State, gathered, merged, sharer
from rew.dsl.translate.analysis.facts import Fact, Shared, conformed
from rew.dsl.translate.analysis.inference import Inference
from rew.dsl.translate.analysis.names import CHANGING_METHODS, captured, read, root
from rew.dsl.translate.context import Context
from rew.dsl.translate.desugar import YIELDED

# Variables that stand for what else can see a list: a loop, whose line follows, and a value being assigned.
_ITERATED, _ASSIGNED = "iterated'", "assigned'"


def analyse(function: ast.FunctionDef, parameters: dict[str, Fact], context: Context) -> None:
    analysis = _Analysis(context)
    given = {
        name: fact.remarked(lambda _: frozenset([Shared.PARAMETER])) for name, fact in parameters.items()
    }
    analysis.block(function.body, given)
    for place, (message, hint) in analysis.refusals.items():
        context.error(message, context.span(place), hint)


@dataclass(frozen=True, slots=True)
class _Jumps:
    """The states at those of one loop."""

    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


class _Analysis:
    """A loop is gone through until nothing new is found, so the last word on each node is what holds."""

    def __init__(self, context: Context) -> None:
        self.refusals: dict[ast.expr, tuple[str, str]] = {}
        self._context = context
        self._loops: list[_Jumps] = []
        self._behind: dict[ast.Subscript, str] = {}
        self._heads: dict[ast.stmt, State | None] = {}

    def block(self, statements: Sequence[ast.stmt], state: State | None) -> State | None:
        for node in statements:
            if state is not None:
                state = self._statement(node, Inference(self._context, dict(state)))
        return state

    def _statement(self, node: ast.stmt, at: Inference) -> State | None:
        live = self._context.live.after[node]
        match node:
            case ast.If():
                at.of(node.test)
                return merged(self.block(node.body, at.state), self.block(node.orelse, at.state))
            case ast.Match():
                subject, ends = at.of(node.subject), list[State | None]()
                for case in node.cases:
                    inner = replace(at, state=dict(at.state))
                    inner.match(case.pattern, subject)
                    if case.guard:
                        inner.of(case.guard)
                    ends.append(self.block(case.body, inner.state))
                return merged(*ends, None if flow.ends_in_catch_all(node) else at.state)
            case ast.For() | ast.While():
                return self._loop(node, at)
            case ast.Break():
                self._loops[-1].breaks.append(at.state)
            case ast.Continue():
                self._loops[-1].continues.append(at.state)
            case ast.Assign(targets, value):
                self._assign(node, targets, self._value(value, at, live), at)
            case ast.AnnAssign(target, value=ast.expr() as value):
                self._assign(node, [target], at.of(value), at)
            case ast.AugAssign(target, op, value):
                old = at.of(target)
                new = at.binary(node, old, value)
                if old.class_ is list and isinstance(op, ast.Add | ast.Mult):
                    self._change(target, at, live, replace(old, parts=(new.element,)))
                else:
                    self._assign(node, [target], new, at)
            case ast.Delete(targets):
                for each in targets:
                    if isinstance(each, ast.Subscript):
                        self._store(each, None, at, live | read(node) if len(targets) > 1 else live)
            case ast.Expr(value) | ast.Return(ast.expr() as value) | ast.Assert(value):
                self._value(value, at, live)
        return None if isinstance(node, flow.Jump | ast.Raise) else at.state

    def _loop(self, node: ast.For | ast.While, at: Inference) -> State | None:
        iterated = f"{_ITERATED}{node.lineno}"
        if isinstance(node, ast.For):
            at.state[iterated] = at.of(node.iter)
            self._behind |= dict.fromkeys(self._stores_behind(node), iterated)
        head, jumps = merged(at.state, self._heads.get(node)), _Jumps()
        self._loops.append(jumps)
        while head is not None:
            inner = replace(at, state=dict(head))
            if isinstance(node, ast.For):
                inner.bind(node.target, head[iterated].element)
            else:
                inner.of(node.test)
            end = self.block(node.body, inner.state)
            self._heads[node], wider = head, merged(head, end, *jumps.continues)
            if wider == head:
                break
            head = wider
        self._loops.pop()

        def after(state: State | None) -> State | None:
            return state and {name: fact for name, fact in state.items() if name != iterated}

        ended = None if flow.is_endless(node) else self.block(node.orelse, after(head))
        return merged(ended, *map(after, jumps.breaks))

    def _stores_behind(self, loop: ast.For) -> Iterator[ast.Subscript]:
        """Each `xs[i] = ...` in a `for i, x in enumerate(xs)`."""
        match loop.target, loop.iter:
            case ast.Tuple([ast.Name(index), ast.Name(item)]), ast.Call(callee, [ast.Name(name)], []):
                assigned = {item}.union(*map(captured, loop.body))
                if self._context.peek(callee) is enumerate and assigned.isdisjoint([index, name]):
                    for part in chain.from_iterable(map(ast.walk, loop.body)):
                        match part:
                            case ast.Subscript(ast.Name(whole), ast.Name(at), ast.Store()):
                                yield from [part] if (whole, at) == (name, index) else []

    def _value(self, node: ast.expr, at: Inference, live: frozenset[str]) -> Fact:
        """The fact of an expression that may change a list."""
        fact = at.of(node)
        match node:
            case ast.Call(ast.Attribute(place, method), arguments) if method in CHANGING_METHODS:
                old = self._context.fact(place)
                added = [
                    self._context.fact(argument)
                    for argument in arguments[-1:]
                    if method not in ("pop", "remove")
                ]
                added = [each.element if method == "extend" else each for each in added]
                self._change(place, at, live, replace(old, parts=(gathered([old.element, *added]),)))
        return fact

    def _assign(self, node: ast.stmt, targets: Sequence[ast.expr], value: Fact, at: Inference) -> None:
        live = self._context.live.after[node]
        if len(targets) > 1 or isinstance(targets[0], ast.Tuple | ast.List):
            at.state[_ASSIGNED], live = value, live.union(*map(read, targets), [_ASSIGNED])
        for target in targets:
            at.bind(target, value, lambda place, fact: self._store(place, fact, at, live))
            if isinstance(target, ast.Name):
                at.state[target.id] = conformed(value, self._context.declared_fact(target.id))
        at.state.pop(_ASSIGNED, None)

    def _store(self, target: ast.Subscript, value: Fact | None, at: Inference, live: frozenset[str]) -> None:
        at.of(target)
        old = self._context.fact(target.value)
        added = [] if value is None else [value.element if isinstance(target.slice, ast.Slice) else value]
        new = old if old.class_ is ndarray else replace(old, parts=(gathered([old.element, *added]),))
        self._change(target.value, at, live, new, behind=self._behind.get(target))

    def _change(
        self, place: ast.expr, at: Inference, live: frozenset[str], new: Fact, behind: str | None = None
    ) -> None:
        """The list at a place is changed, and `new` holds of it afterwards. The loop that the change is
        `behind` has read that element already."""
        variable, holders = root(place), []
        if (
            not isinstance(variable, ast.Name)
            or variable.id not in at.state
            or new.class_ not in (list, ndarray)
        ):
            return  # The translation says what is wrong.
        inner = place
        while isinstance(inner, ast.Subscript):
            holders.append(self._context.fact(inner.value))
            inner = inner.value
        loops = [name for name in at.state if name.startswith(_ITERATED) and name != behind]
        if other := sharer(at.state, variable.id, len(holders), live.union(loops)):
            self.refusals[place] = _refusal(ast.unparse(place), new, other, at.state, nested=bool(holders))
        for holder in holders:
            new = replace(holder.as_array, parts=(new,))
        at.state[variable.id] = conformed(new, self._context.declared_fact(variable.id))


def _refusal(place: str, fact: Fact, other: Shared | str, state: State, nested: bool) -> tuple[str, str]:
    is_list = fact.class_ is list
    kind, copy = ("list", f"list({place})") if is_list else ("array", f"{place}.copy()")
    hint = f"change a copy, as in `{place} = {copy}`"
    if nested and is_list:
        hint = "make each inner list a new one, as `[list(row) for row in rows]` does"
    if isinstance(other, Shared):
        reason = other.value.replace("caller's list", f"caller's {kind}")
    elif other.startswith(_ITERATED):
        reason = f"the loop on line {other.removeprefix(_ITERATED)} may be running over it"
        hint = f"loop over `range(len(...))` and change the {kind} by index, or loop over a copy"
    elif other == YIELDED:
        reason, hint = "it may have been yielded", f"yield a copy, as in `yield {copy}`"
    else:
        who = "this statement" if "'" in other else f"`{other}`"
        reason, hint = f"{who} may hold the same {kind} and would see the change", f"give {who} a copy"
        hint += ", made by `list(...)`" if is_list else ", made by `.copy()`"
        if (
            "'" not in other
            and state[other].is_array
            and not fact.lists.isdisjoint(state[other].element.lists)
        ):
            hint += f", or make the change through it, as in `{other}[i][j] = ...`"
    return f"`{place}` cannot be changed here: {reason}", hint
