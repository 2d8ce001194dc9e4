"""Calls of a spec's functions, and what the reference evaluator says of them."""

import math
from contextlib import contextmanager
from dataclasses import dataclass, fields
from unittest import mock

from property.generate.random_types import arity, random_term
from rew.lang import program as ir
from rew.lang.errors import Fault
from rew.lang.flatten import links, trees, width
from rew.lang.interpret import evaluator
from rew.lang.interpret.terms import format_term, parse_term
from rew.lang.interpret.values import Edited, Term, parts, rebuilt
from rew.lang.types import Array, Arrow, Product, Variant, holds_tree

SLOT_LIMIT = 1 << 22
STEP_LIMIT = 40
MOST_NODES = 1500
MOST_CALLS = 1500
MOST_ROUNDS = 3000
MOST_ELEMENTS = 300
MOST_TEXT = 100_000


@dataclass(frozen=True)
class Trial:
    """`path` leads to the subtree to call on; a rewrite is applied `rounds` times."""

    function: str
    arguments: tuple
    rounds: int = 1
    path: tuple = ()


@dataclass(frozen=True)
class Expected:
    """For each round: status, result, effects and site. `roomy` says that no layout can run out of slots."""

    lines: list
    roomy: bool


class TooLong(Exception):
    """The trial takes too many calls or builds too large a term to be worth running."""


def nodes_of(node):
    """Every expression, clause and pattern below `node`, itself first."""
    if not isinstance(node, ir.Each):
        yield node
    for field in fields(node):
        value = getattr(node, field.name)
        for part in value if isinstance(value, tuple) else (value,):
            if isinstance(part, ir.Node | ir.Clause | ir.Each):
                yield from nodes_of(part)


def subject_index(function):
    """The parameter that `_at` applies to, if it is a tree on its own."""
    holders = [function.target] if function.target else [p for p in function.parameters if holds_tree(p.type)]
    return function.parameters.index(holders[0]) if holders and isinstance(holders[0].type, Variant) else None


def subtrees(value):
    for part in parts(value):
        if isinstance(part, Term) and part.constructor.variant.is_tree:
            yield part
        elif isinstance(part, tuple | list | Edited):
            yield from subtrees(part)


def children_of(term):
    """As a position counts them. None stands for a vector, and for a child past the length of its array."""

    def inside(value, type_):
        if isinstance(type_, Product):
            return [child for pair in zip(value, type_.items, strict=True) for child in inside(*pair)]
        found = [value] if isinstance(type_, Variant) and type_.is_tree else []
        if isinstance(type_, Array) and type_.capacity:
            found = [child for element in value for child in inside(element, type_.element)]
        return found + [None] * (len(links(type_)) - len(found))

    return inside(term.fields, Product(tuple(field.type for field in term.constructor.fields)))


def subtree_at(term, path):
    """None if there is none."""
    for step in path:
        below = children_of(term) if term else []
        term = below[step] if step < len(below) else None
    return term


def with_subtree(term, path, new):
    if not path:
        return new
    old = children_of(term)[path[0]]

    def placed(part):
        if isinstance(part, tuple | list):
            return rebuilt(part, list(map(placed, part)))
        return with_subtree(old, path[1:], new) if part is old else part

    return Term(term.constructor, placed(term.fields))


def random_trials(rng, program, each):
    for function in program.functions.values():
        scalar_only = not any(holds_tree(p.type) for p in function.parameters)
        for _ in range(each * (4 if scalar_only else 1) if function.parameters else 1):
            size, corners = rng.choice([0, 1, 2, 4, 7, 12, 12, 20, 30, 70]), 0.6 if scalar_only else 0.05
            arguments = tuple(_argument(rng, parameter, size, corners) for parameter in function.parameters)
            path = _random_path(rng, function, arguments) if rng.random() < 0.25 else ()
            again = function.target and _is_all_trees(function.target.type)  # Only trees change in place.
            yield Trial(function.name, arguments, 3 if again else 1, path)


def _is_all_trees(type_):
    return len(trees(type_)) == width(type_)


def _argument(rng, parameter, size, corners):
    if isinstance(parameter.type, Arrow):
        return "mix" if parameter.type.pure else "note"
    if parameter.name == "fuel":
        return str(rng.randint(0, 4))
    return random_term(rng, parameter.type, rng.choice([size, size, size // 4]), corners)


def _random_path(rng, function, arguments):
    if (index := subject_index(function)) is None:
        return ()
    type_ = function.parameters[index].type
    term, path, found = parse_term(arguments[index], type_), (), ()
    while len(path) < 3:
        steps = [step for step, child in enumerate(children_of(term)) if child]
        if not steps or (found and rng.random() < 0.5):
            break
        path += (rng.choice(steps),)
        term = subtree_at(term, path[-1:])
        found = path if term.constructor.variant is type_ else found
    return found


class _Meter(dict):
    """Stands in for a program's definitions and for parts of the evaluator, to bound and measure it."""

    def __init__(self, functions):
        super().__init__(functions)
        self.calls, self.rounds, self.extents, self.height = 0, 0, {}, 0

    def __getitem__(self, name):
        self.calls += 1
        if self.calls > MOST_CALLS:
            raise TooLong
        return super().__getitem__(name)

    @contextmanager
    def watching(self):
        initialise, bind, applied = Term.__init__, evaluator._Evaluation._bind, evaluator.applied

        def count_round(*arguments):
            self.rounds += 1
            if self.rounds > MOST_ROUNDS:
                raise TooLong
            bind(*arguments)

        def bound_length(*arguments):
            if isinstance(result := applied(*arguments), Edited) and len(parts(result)) > MOST_ELEMENTS:
                raise TooLong
            return result

        def measure(term, *arguments):
            initialise(term, *arguments)
            below = [self.extents[id(subtree)] for subtree in subtrees(term)]
            size, height = 1 + sum(e[0] for e in below), 1 + max((e[1] for e in below), default=0)
            self.extents[id(term)] = size, height, term
            self.height = max(self.height, height)
            if size > MOST_NODES or len(self.extents) > 20 * MOST_NODES:
                raise TooLong

        with (
            mock.patch.object(Term, "__init__", measure),
            mock.patch.object(evaluator._Evaluation, "_bind", count_round),
            mock.patch.object(evaluator, "applied", bound_length),
            mock.patch.object(ir.Program, "definitions", self),
        ):
            yield


def _remainder(x, y):
    return -(-x % y) if x < 0 else x % y


def _site(fault):
    site, said = fault._site, fault.args and fault.name in ("out-of-bounds", "bad-input")
    return f"{site.function} {site.line}:{site.column} {fault.message if said else ''}" if site else " "


def expect(program, trial):
    """None for a trial that is too long."""
    function, meter, effects = program.functions[trial.function], _Meter(program.definitions), []

    def note(x):
        effects.append(f"{x},")
        return _remainder(x, 5) + sum(map(len, effects)) % 3

    externs = {
        "note": note,
        "mix": lambda x, y: _remainder(x, 7) - _remainder(y, 4),
        "to_ptr": lambda x: x % 2**64,
    }
    index = function.parameters.index(function.target) if function.target else subject_index(function)
    lines = []
    with meter.watching():
        given = zip(trial.arguments, function.parameters, strict=True)
        values = [
            externs[text] if isinstance(p.type, Arrow) else parse_term(text, p.type) for text, p in given
        ]
        whole = values[index] if index is not None else None
        if trial.path:
            values[index] = subtree_at(whole, trial.path)
        for _ in range(trial.rounds):
            effects.clear()
            try:
                result = evaluator.evaluate(
                    program, function.name, values, externs=externs, step_limit=STEP_LIMIT
                )
                if function.target:
                    values[index], *rest = [result] if function.result == function.target.type else result
                    whole = with_subtree(whole, trial.path, values[index])
                    result = (whole, *rest) if rest else whole
            except Fault as fault:
                lines.append((fault.name, "", "".join(effects), _site(fault)))
                break
            except TooLong:
                break
            if len(text := format_term(result, function.result)) > MOST_TEXT:
                break
            lines.append(("ok", text, "".join(effects), " "))
    widest = max((arity(tree) for variant in program.variants.values() for tree in trees(variant)), default=1)
    unbuilt = meter.calls if any(status != "ok" for status, *_ in lines) else 0  # C builds from the top.
    roomy = 2 * (meter.height + unbuilt) * math.log2(widest) < math.log2(SLOT_LIMIT)
    grows_unseen = any(status == "step-limit" for status, *_ in lines)  # Downward, and never built.
    return Expected(lines, roomy and not grows_unseen) if lines else None
