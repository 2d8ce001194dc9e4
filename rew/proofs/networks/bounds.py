"""A polynomial bound on how many tasks a network creates. Its variables are Python expressions that are
never negative."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from rew.networks.network import Choice, Counter, Formula, Input, Operation, Repetition, Statement, Task
from rew.proofs.check.reasons import in_python
from rew.proofs.networks.derivation import World
from rew.proofs.networks.positions import Counting, resolved
from rew.proofs.networks.regions import MOST_DEGREE, OutOfReach, Region
from rew.proofs.networks.residues import Refine
from rew.schedule.polynomial.algebra import Monomial, Polynomial, from_terms, polynomial, total, variable


def most_tasks(worlds: Sequence[World]) -> Polynomial | None:
    """Each coefficient is the greatest that it is in any case."""
    most: dict[Monomial, Fraction] = {}
    try:
        for world in worlds:
            tasks = Counting(lambda _: 1, world.reasoner, world.residues).total(world.nests)
            for region, (count,) in resolved(world.reasoner, world.facts, [tasks]):
                for monomial, c in _in_magnitudes(world, region, count):
                    most[monomial] = max(c, most.get(monomial, Fraction(0)))
    except (OutOfReach, Refine):
        return None
    return from_terms(most)


def _in_magnitudes(world: World, region: Region, count: Polynomial) -> Iterator[tuple[Monomial, Fraction]]:
    """A parameter is its positive part less its negative part, and one of those is zero. A quotient is its
    dividend less a remainder, over the divisor, and that remainder then takes its name."""
    remainders: dict[str, int] = {}
    for (dividend, divisor), name in reversed(world.residues.quotients.items()):
        count, remainders[name] = count.substitute({name: (dividend - variable(name)) / divisor}), divisor - 1
    parts, opposed = {}, []
    for given in world.network.inputs:
        value = world.values[given]
        name = in_python(given.name, may_grow=True)
        above, below = f"max({name}, 0)", f"max(-{name}, 0)"
        if _is_natural(given):
            whole = variable(name)
        elif count.variables.isdisjoint(value.variables) or world.reasoner.holds(region, value):
            whole = variable(above)
        else:
            whole = variable(above) - variable(below)
            opposed.append({above, below})
        parts[world.residues.quotient(given)] = (whole - value.offset) / world.residues.modulus(given)
    terms = count.substitute(parts).terms.items()
    kept = {m: c for m, c in terms if c > 0 and not any(pair.issubset(m) for pair in opposed)}
    yield from from_terms(kept).substitute(remainders).terms.items()


def rough_bound(body: Sequence[Statement]) -> Polynomial | None:
    """For where the tasks cannot be counted: every `if` goes both ways, and signs are against us."""
    try:
        return _roughly(body, {})
    except OutOfReach:
        return None


def _roughly(body: Sequence[Statement], counters: Mapping[Counter, Polynomial]) -> Polynomial:
    def each(statement: Statement) -> Polynomial:
        match statement:
            case Task():
                return polynomial(1)
            case Choice():
                return _roughly(statement.then + statement.otherwise, counters)
            case Repetition():
                rounds = _magnitude(statement.start, counters) + _magnitude(statement.stop, counters)
                return _times(rounds, _roughly(statement.body, {**counters, statement.counter: rounds}))

    return total([each(statement) for statement in body])


def _magnitude(formula: Formula, counters: Mapping[Counter, Polynomial]) -> Polynomial:
    """At least its absolute value."""
    match formula:
        case int():
            return polynomial(abs(formula))
        case Counter():
            return counters[formula]
        case Input():
            name = in_python(formula.name, may_grow=True)
            return variable(name if _is_natural(formula) else f"max({name}, -{name})")
        case Operation("mul", (a, b)):
            return _times(_magnitude(a, counters), _magnitude(b, counters))
        case Operation("div", (a, int(divisor))):
            return _magnitude(a, counters) / abs(divisor)
        case Operation("mod", (_, int(divisor))):
            return polynomial(abs(divisor) - 1)
        case Operation("if", (_, *operands)) | Operation(
            "add" | "sub" | "neg" | "abs" | "min" | "max", [*operands]
        ):
            return total([_magnitude(operand, counters) for operand in operands])
    return polynomial(1)


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    if a.degree + b.degree > 2 * MOST_DEGREE:
        raise OutOfReach
    return a * b


def _is_natural(given: Input) -> bool:
    return given.is_length or given.type.kind != "signed"
