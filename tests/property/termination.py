"""Runs whatever `rewc prove` says ends, and finds it within its bound.

python -m property.termination FAMILY SEED SECONDS
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Sized
from contextlib import suppress
from fractions import Fraction
from itertools import count

from property.generate.families import random_spec
from property.generate.random_recursions import random_operations, random_recursion, random_rules
from rew.frontend import check_text
from rew.lang.errors import Error
from rew.lang.interpret.evaluator import evaluate
from rew.lang.interpret.values import Term, parts
from rew.lang.limits import with_deep_stack
from rew.lang.types import Array, Product, Variant
from rew.proofs.check import witnesses
from rew.proofs.check.reasons import identifier, in_python
from rew.proofs.driver import Records, Search
from rew.proofs.search.functions import Prover
from rew.proofs.search.witnesses import Inputs
from rew.proofs.symbolic import values as symbolic
from rew.proofs.symbolic.arrays import pushed
from rew.proofs.symbolic.contracts import RESULT, CallGraph
from rew.schedule.polynomial.algebra import polynomial

FAMILIES = {"recursions": random_recursion, "rule-sets": random_rules, "operations": random_operations}
_MOST_STEPS = 3_000


class _TooLong(Exception):
    pass


class _Steps:
    def __init__(self, most):
        self.left = most

    def begin(self, activity):
        if any(isinstance(value, Sized) and len(value) > _MOST_STEPS for value in activity.values):
            raise Error("an array that doubles at each step would fill the memory")
        self.left -= 1
        if self.left < 0:
            raise _TooLong

    def end(self):
        pass


def size(value):
    """As the manual has it."""
    if isinstance(value, int | float) or callable(value):
        return 0
    own = 1 if isinstance(value, Term) else 0 if isinstance(value, tuple) else len(value)
    return own + sum(map(size, parts(value)))


class _Record:
    def __init__(self, term):
        self.term = term

    def __getattr__(self, name):
        names = [identifier(field.name or f"_{i}") for i, field in enumerate(self.term.constructor.fields)]
        return _seen(self.term.fields[names.index(name)])


def _seen(value):
    if isinstance(value, tuple):
        return tuple(map(_seen, value))
    return _Record(value) if isinstance(value, Term) else value


def _plain(value):
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value.term if isinstance(value, _Record) else value


def bound_at(bound, function, arguments):
    names = {
        in_python(p.name, False): _seen(value)
        for p, value in zip(function.parameters, arguments, strict=True)
    }
    return Fraction(eval(bound, {"size": lambda value: size(_plain(value))}, names))


def takes_more(program, name, arguments, steps):
    with suppress(Error):
        try:
            evaluate(program, name, arguments, observer=_Steps(steps))
        except _TooLong:
            return True
    return False


def confirm(program, name, verdict, tries=40):
    """An input that has no small bound must at least not come back to itself."""
    function, inputs = program.functions[name], Inputs(program.definitions.values(), seed=1)
    for i in range(tries):
        if (arguments := inputs.arguments(function, depth=1 + i % 4)) is None:
            continue
        call = f"{name}{witnesses.written(function, arguments)}"
        if verdict.bound and (bound := bound_at(verdict.bound, function, arguments)) <= _MOST_STEPS:
            assert not takes_more(program, name, arguments, bound), f"{call} passes {verdict.bound}"
        else:
            found = with_deep_stack(witnesses.run, program, name, arguments, _MOST_STEPS)
            assert not found.loops, f"{call} loops"


def _symbolic(whole, whole_type):
    """A loop may share a term in 2**100 places, so each is visited once."""
    terms = {}

    def visit(value, type_):
        match type_:
            case Product(items):
                return tuple(map(visit, value, items))
            case Variant():
                if id(value) not in terms:
                    fields = map(visit, value.fields, [field.type for field in value.constructor.fields])
                    terms[id(value)] = symbolic.constructed(value.constructor, list(fields))
                return terms[id(value)]
            case Array(element):
                empty = symbolic.Elements(polynomial(0), polynomial(0))
                return pushed(empty, *(visit(each, element) for each in value))
        return polynomial(int(value)) if symbolic.is_whole(type_) else symbolic.Opaque()

    return visit(whole, whole_type)


def confirm_contract(program, name, tries=60):
    """What a caller's proof would assume of the result is true. Few false facts would show as a loop."""
    function, inputs = program.functions[name], Inputs(program.definitions.values(), seed=2)
    prover = Prover(CallGraph(program), wants_bounds=False)
    facts = with_deep_stack(prover.prove, name, (), True).theorem.contract.ensures
    for i in range(tries):
        if (arguments := inputs.arguments(function, depth=1 + i % 4)) is None:
            continue
        with suppress(Error, _TooLong):
            result = evaluate(program, name, arguments, observer=_Steps(300))
            given = [
                _symbolic(value, p.type) for value, p in zip(arguments, function.parameters, strict=True)
            ]
            known = symbolic.features(_symbolic(result, function.result), function.result, RESULT)
            known |= symbolic.arguments(function, given)
            false = [fact for fact in facts if fact.substitute(known).offset < 0]
            assert not false, f"{false} is negative where {known}"


def proved(spec):
    """Whether each function is. A proof is verified from its JSON, and confirmed by running."""
    program = check_text(spec, for_proofs=True).program
    search, records = Search(program, wants_witnesses=False), Records(program)
    for name in program.callable:
        verdict = search.verdict(name)
        assert records.verified(json.loads(json.dumps(records.written(name, verdict)))).kind == verdict.kind
        if verdict.kind == "ends" and name not in program.generic:
            confirm(program, name, verdict)
            confirm_contract(program, name)
        yield verdict.kind == "ends"


def main(family, first, seconds):
    """Any family of the other property tests will do too."""
    tally, deadline = Counter(), time.monotonic() + float(seconds)
    for seed in count(int(first)):
        if time.monotonic() > deadline:
            break
        spec = FAMILIES[family](seed) if family in FAMILIES else random_spec(family, seed, 3)
        try:
            tally.update("proved" if is_proved else "not proved" for is_proved in proved(spec))
        except Exception as error:
            tally["wrong"] += 1
            print(f"// seed {seed}: {error!r}\n{spec}", flush=True)
    print(f"Up to seed {seed}: {dict(tally)}")
    return bool(tally["wrong"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
