"""Arguments for which a network deadlocks. Positions alone find them, and the evaluator confirms them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product

from rew.lang.errors import Deadlock, Error
from rew.lang.interpret.evaluator import evaluate
from rew.lang.interpret.terms import format_term
from rew.lang.interpret.values import Term, Value
from rew.lang.program import Function, Program
from rew.lang.types import BOOL, Array, Arrow, Product, Scalar, Type, Variant
from rew.networks.network import Choice, Formula, Input, Network, Operation, Repetition, Stream, statements
from rew.networks.order import Job, Run, Stopped, Values

# Of control programs: in one call, and in all that are tried.
MOST_STEPS, ALL_STEPS = 40_000, 100_000
MOST_CALLS, MOST_CONFIRMED = 2_000, 8
_MOST_SHOWN = 4
_FILLED = 4  # elements of an array whose length does not matter to the control program


def deadlock(program: Program, function: Function, network: Network) -> tuple[str, ...]:
    """What there is to say of a call that deadlocks, or nothing if none is found."""
    for inputs, waiting in islice(_stuck(network), MOST_CONFIRMED):
        for filler in 1, 0, 2:
            given = {each.position: value for each, value in inputs.items() if isinstance(each, Input)}
            try:
                arguments = [
                    _argument(p.type, given.get(n), filler) for n, p in enumerate(function.parameters)
                ]
                evaluate(program, function.name, arguments)
            except Deadlock:
                return _call(function, arguments), *_waits(waiting)
            except Error:
                continue
    return ()


def _stuck(network: Network) -> Iterator[tuple[Values, Sequence[tuple[Job, Stream, int]]]]:
    left = ALL_STEPS
    for inputs in islice(_inputs(network), MOST_CALLS):
        run = Run[None](network, inputs)
        try:
            for job in islice(run.jobs(), min(left, MOST_STEPS)):
                left -= 1
                for access in job.task.accesses if job else ():
                    assert job
                    if access.kind == "write":
                        run.write(job, access, [None] * access.count)
        except Stopped as stopped:
            if isinstance(stopped.fault, Deadlock):
                yield inputs, run.waiting()


def _inputs(network: Network) -> Iterator[Values]:
    """Small numbers first, and then those near the control program's own, each with all that came before."""
    own = {abs(n) for formula in _formulas(network) for n in _numbers(formula)}
    own |= {sum(access.count for _, access in network.accesses(stream)) for stream in network.streams}
    near = sorted({k * n + step for n in own for k in (1, 2) for step in (-1, 0, 1, 2)})
    tried = [
        *dict.fromkeys([*range(5), -1, *range(5, 13), -2, -3, *near, *(-n for n in near), *range(13, 70)])
    ]
    choices = [[n for n in tried if _fits(each, n)] for each in network.inputs]
    for newest in range(max(map(len, choices), default=1)):
        for first in range(len(choices) or 1):
            ranges = (
                c[:newest] if n < first else c[newest : newest + 1] if n == first else c[: newest + 1]
                for n, c in enumerate(choices)
            )
            for values in product(*ranges):
                yield dict(zip(network.inputs, values, strict=True))


def _fits(given: Input, value: int) -> bool:
    if given.is_length:
        return 0 <= value <= MOST_STEPS
    return value in (0, 1) if given.type == BOOL else given.type.least <= value <= given.type.greatest


def _formulas(network: Network) -> Iterator[Formula]:
    for statement in statements(network.body):
        match statement:
            case Repetition():
                yield from (statement.start, statement.stop)
            case Choice():
                yield statement.condition


def _numbers(formula: Formula) -> Iterator[int]:
    if isinstance(formula, int):
        yield formula
    for operand in formula.operands if isinstance(formula, Operation) else ():
        yield from _numbers(operand)


def _argument(type_: Type, wanted: int | None, filler: int, around: tuple[Variant, ...] = ()) -> Value:
    """A small value, which has the `wanted` value or length. Raises `Error` if there is none."""
    match type_:
        case Scalar(kind=kind):
            number = filler if wanted is None else wanted
            return bool(number) if kind == "bool" else float(number) if kind == "float" else number
        case Arrow(result=result):
            return lambda *_: float(filler) if result.kind == "float" else min(filler, 1)
        case Product(items):
            return tuple([_argument(item, None, filler, around) for item in items])
        case Array(element, capacity, fixed):
            free = 0 if around else min(_FILLED, capacity or _FILLED)
            if type_.fits(length := wanted if wanted is not None else capacity or 0 if fixed else free):
                return [_argument(element, None, filler, around) for _ in range(length)]
        case Variant(constructors=constructors) if type_ not in around:
            for constructor in sorted(constructors, key=lambda c: len(c.fields)):
                try:
                    fields = [
                        _argument(each.type, None, filler, (*around, type_)) for each in constructor.fields
                    ]
                except Error:
                    continue
                return Term(constructor, tuple(fields))
    raise Error


def _call(function: Function, arguments: Sequence[Value]) -> str:
    pairs = zip(function.parameters, arguments, strict=True)
    shown = [
        f"{p.name} = {'a constant function' if callable(v) else format_term(v, p.type)}" for p, v in pairs
    ]
    return f"it deadlocks with {', '.join(shown)}" if shown else "it deadlocks"


def _waits(waiting: Sequence[tuple[Job, Stream, int]]) -> Iterator[str]:
    for job, stream, position in waiting[:_MOST_SHOWN]:
        counters = ", ".join(
            f"{counter.name} = {value}" for counter, value in job.counters.items() if counter.name != "_"
        )
        which = f"the task of line {job.task.span.line}" + f" with {counters}" * bool(counters)
        yield f"{which} waits for element {position} of `{stream.name}`"
    if more := waiting[_MOST_SHOWN:]:
        yield f"and {len(more):,} more"
