"""Arguments for which a network may deadlock. Positions alone find them, and the evaluator must confirm
them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from rew.lang.errors import Deadlock, Error
from rew.lang.interpret.values import Term, Value
from rew.lang.program import Function
from rew.lang.types import BOOL, Array, Arrow, Product, Scalar, Type, Variant
from rew.networks.network import Choice, Formula, Input, Network, Operation, Repetition, statements
from rew.networks.order import Run, Stopped, Values
from rew.proofs.check.witnesses import refuse

# Of control programs: in one call, and in all that are tried.
MOST_STEPS, ALL_STEPS = 40_000, 100_000
MOST_CALLS, MOST_CANDIDATES = 2_000, 8
_ELEMENTS_A_STEP = 16
_FILLED = 4  # elements of an array whose length does not matter to the control program


def candidates(function: Function, network: Network) -> Iterator[list[Value]]:
    """A task may yet fail on them, or never end."""
    for inputs in islice(_stuck(network), MOST_CANDIDATES):
        given = {each.position: value for each, value in inputs.items() if isinstance(each, Input)}
        for filler in 1, 0, 2:
            with suppress(Error):
                yield [_argument(p.type, given.get(n), filler) for n, p in enumerate(function.parameters)]


def _stuck(network: Network) -> Iterator[Values]:
    left = ALL_STEPS
    for inputs in islice(_inputs(network), MOST_CALLS):
        run = Run[None](network, inputs)
        try:
            for job in islice(run.jobs(), max(min(left, MOST_STEPS), 0)):
                left -= 1
                if job:
                    left -= sum(access.count for access in job.task.accesses) // _ELEMENTS_A_STEP
                    run.skip(job)
                if left < 0:
                    return
        except Stopped as stopped:
            if isinstance(stopped.fault, Deadlock):
                yield inputs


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
        case Arrow():
            return refuse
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
