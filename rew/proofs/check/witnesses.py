"""Confirms that an input loops, by running it in the evaluator until something comes back to itself.

That is a call within the same call, a round of a `while` that starts as an earlier one did, or a term that is
rewritten while it is being rewritten. Nothing outside takes part, so the same must then happen again.
A deadlock counts too.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from rew.lang import program as ir
from rew.lang.diagnostics import counted
from rew.lang.errors import BadInput, Error
from rew.lang.interpret.evaluator import Activity, evaluate
from rew.lang.interpret.terms import format_term, parse_term, term_pieces
from rew.lang.interpret.values import Term, Value, parts, with_lists
from rew.lang.types import Arrow, Type
from rew.networks.order import Stuck
from rew.proofs.symbolic.contracts import spoken
from rew.proofs.symbolic.execution import place
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.certificates import Json, Rejected, read, read_list

MAX_WORK = 300_000
ANY_FUNCTION = "_"

_LONGEST_SHOWN = 200
_MOST_WAITING = 4


@dataclass(frozen=True, slots=True)
class Run:
    """`repeated` has come back to itself, after `period` activities."""

    work: int
    repeated: Activity | None = None
    period: int = 0
    stuck: Stuck | None = None

    @property
    def loops(self) -> bool:
        return bool(self.repeated or self.stuck)


class _Stop(Exception):
    pass


class _Repeats:
    """Work is counted in activities and in the parts of their values."""

    def __init__(self, limit: int) -> None:
        self.run = Run(limit)
        self.work, self._limit = 0, limit
        self._active: dict[Hashable, int] = {}
        self._numbers: dict[Hashable, object] = {}
        self._terms: dict[int, tuple[Term, object]] = {}
        self._begun = 0

    def begin(self, activity: Activity) -> None:
        self._begun += 1
        key = (activity.what, activity.within, self._number(tuple(activity.values)))
        if key in self._active:
            self.run = Run(self.work, activity, self._begun - self._active[key])
            raise _Stop
        self._active[key] = self._begun

    def end(self) -> None:
        self._active.popitem()

    def _number(self, value: Value) -> Hashable:
        """The same for values that nothing can tell apart. So a NaN is itself, and `-0.0` is not `0.0`."""
        self.work += 1
        if self.work > self._limit:
            raise _Stop
        if isinstance(value, int | float) or callable(value):
            return struct.pack("d", value) if isinstance(value, float) else value
        if isinstance(value, Term) and id(value) in self._terms:
            return self._terms[id(value)][1]
        key = (
            value.constructor if isinstance(value, Term) else None,
            *[self._number(p) for p in parts(value)],
        )
        number = self._numbers.setdefault(key, object())
        if isinstance(value, Term):
            self._terms[id(value)] = value, number
        return number


def run(program: ir.Program, name: str, arguments: Sequence[Value], work: int) -> Run:
    repeats = _Repeats(work)
    try:
        evaluate(program, name, arguments, observer=repeats)
    except (_Stop, RecursionError):
        return repeats.run
    except Stuck as stuck:
        return Run(repeats.work, stuck=stuck)
    except Error:
        pass
    return Run(repeats.work)


def refuse(*_: ir.Number) -> ir.Number:
    """Stands for a function parameter. A run that calls it shows nothing."""
    raise BadInput


def written(function: ir.Function, arguments: Sequence[Value]) -> list[str]:
    pairs = zip(arguments, function.parameters, strict=True)
    return [ANY_FUNCTION if callable(value) else format_term(value, p.type) for value, p in pairs]


def loops(program: ir.Program, name: str, given: Json) -> Verdict:
    function, texts = program.functions[name], [read(text, str) for text in read_list(given)]
    try:
        pairs = list(zip(texts, function.parameters, strict=True))
        arguments = [refuse if isinstance(p.type, Arrow) else parse_term(text, p.type) for text, p in pairs]
    except (BadInput, ValueError):
        raise Rejected(f"its witness is no input of `{name}`") from None
    found, call = run(program, name, arguments, MAX_WORK), _call(name, texts)
    if found.stuck:
        return Verdict("loops", (f"`{call}` deadlocks.", *_waits(found.stuck)), None, texts)
    if (repeated := found.repeated) is None:
        raise Rejected("its witness does not come back to itself")
    match repeated.what:
        case ir.Function() as callee:
            inner = _call(callee.name, _shown(repeated, callee))
            said = (
                f"`{call}` calls itself"
                if inner == call
                else f"`{call}` reaches `{inner}`, which calls itself"
            )
        case ir.Normalize() as rules:
            said = f"In `{call}`, the rules make `{_text(repeated.values[0], rules.type)}` from itself"
        case _:
            said = f"In `{call}`, the loop at {place(repeated.what.span)} comes back to the same state"
    return Verdict("loops", (f"{said} after {counted(found.period, 'step')}.",), None, texts)


def _waits(stuck: Stuck) -> Iterator[str]:
    for job, stream, position in stuck.waiting[:_MOST_WAITING]:
        counters = ", ".join(f"{each.name} = {n}" for each, n in job.counters.items() if each.name != "_")
        which = f"The task at {place(job.task.span)}" + f" with {counters}" * bool(counters)
        yield f"{which} waits for element {position} of `{stream.name}`."
    if more := len(stuck.waiting[_MOST_WAITING:]):
        yield f"{more:,} more can never run."


def _shown(activity: Activity, function: ir.Function) -> list[str]:
    pairs = zip(activity.values, function.parameters, strict=True)
    return [ANY_FUNCTION if callable(value) else _text(value, p.type) for value, p in pairs]


def _text(value: Value, type_: Type) -> str:
    """A value that is never looked at need not be of its type."""
    try:
        text = "".join(islice(term_pieces(with_lists(value), type_), _LONGEST_SHOWN))
    except TypeError:
        return ANY_FUNCTION
    return text if len(text) < _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]} ..."


def _call(name: str, arguments: Sequence[str]) -> str:
    return f"{spoken(name).strip('`')}({', '.join(arguments)})"
