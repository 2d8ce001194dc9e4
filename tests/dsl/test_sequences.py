"""Lists, strings and loops mean in compiled code what they mean to Python."""

import enum
import json
import random
import typing
from collections.abc import Sequence

import numpy as np
import pytest
from dsl import sequences
from dsl.sequences import Matrix, Point, Rose

import rew
from rew.compiler import check_costs
from rew.dsl.definition import definition_of
from rew.lang.interpret.terms import format_term, parse_term
from rew.lang.types import I64, Product
from support.embedded import together
from support.specs import evaluated

FUNCTIONS = [name for name, value in vars(sequences).items() if definition_of(value) and name != "insert"]
FAULTS = {IndexError: "out-of-bounds", ValueError: "bad-input", ZeroDivisionError: "divide-by-zero"}


def sample(rng, type_, depth=3):
    origin, arguments = typing.get_origin(type_), typing.get_args(type_)
    if type_ == Matrix:
        return np.array([[sample(rng, float) for _ in range(3)] for _ in range(rng.randint(1, 3))])
    if origin in (list, tuple, Sequence):
        items = [sample(rng, arguments[0], depth) for _ in range(rng.randrange(2 * depth + 1))]
        return tuple(items) if origin is tuple else items
    if type_ in (str, bytes):
        word = "".join(rng.choices("aab é€\u2003𝄞", k=rng.randrange(4)))
        return word if type_ is str else word.encode()
    if type_ in (Point, Rose):
        hints = typing.get_type_hints(type_)
        return type_(*[sample(rng, hints[field], depth - 1) for field in type_.__match_args__])
    if type_ in (int, float, rew.f32):
        return rng.randint(-5, 8) if type_ is int else rng.randint(-20, 20) / 4
    return np.array(sample(rng, list[float]))


def term(value):
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, rew.Adt):
        return f"{type(value).__name__}({', '.join(map(term, vars(value).values()))})"
    if isinstance(value, tuple):
        return f"({', '.join(map(term, value))})"
    if isinstance(value, list | bytes | np.ndarray):
        return f"[{', '.join(map(term, value))}]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value)


def printed(value, type_):
    """It is read inside a tuple, where a list of lists need not be rectangular."""
    return format_term(parse_term(term((value, 0)), Product((type_, I64))), Product((type_, I64)))[1:-4]


def calls(function):
    """Arguments, each with what plain Python makes of them."""
    rng, hints = random.Random(function.__name__), typing.get_type_hints(function)
    for _ in range(40):
        arguments = [sample(rng, type_) for name, type_ in hints.items() if name != "return"]
        try:
            yield arguments, function.py_func(*arguments)
        except tuple(FAULTS) as error:
            yield arguments, error


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_translation_agrees_with_py_func(name):
    function = getattr(sequences, name)
    translated = function._translated().program
    result, results = translated.functions[name].result, 0
    for arguments, expected in calls(function):
        found = evaluated(translated, name, *map(term, arguments))
        if isinstance(expected, Exception):
            assert found == f"fails {FAULTS[type(expected)]}", arguments
        else:
            assert found == printed(expected, result), arguments
            results += 1
    assert results >= 5


@pytest.fixture(scope="module")
def compiled():
    return together([getattr(sequences, name) for name in FUNCTIONS])


def plain(value):
    """The same for all kinds of sequence, and for a record and its row of a structured array."""
    if isinstance(value, rew.Tree | np.ndarray | np.generic):
        return plain(value.value() if isinstance(value, rew.Tree) else value.tolist())
    if isinstance(value, rew.Adt):
        return [type(value).__name__] * (type(value) is not Point) + plain([*vars(value).values()])
    return list(map(plain, value)) if isinstance(value, list | tuple | bytes) else value


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.slow
def test_compiled_code_agrees_with_py_func(compiled, name):
    for arguments, expected in calls(getattr(sequences, name)):
        if isinstance(expected, Exception):
            with pytest.raises(rew.Fault, match=FAULTS[type(expected)]):
                compiled[name](*arguments)
        else:
            assert plain(compiled[name](*arguments)) == plain(expected), arguments


def test_a_matrix_comes_back_as_one(compiled):
    turned, ones, _ = compiled["new_matrices"](np.arange(6.0).reshape(2, 3), [1, 2])
    assert (turned.shape, ones.shape, turned[2, 1]) == ((3, 2), (2, 3), 5.0)


@pytest.mark.parametrize("name", ["text_methods", "trimmed", "classified", "parsed"])
def test_no_note_points_into_a_routine(name):
    notes = check_costs(getattr(sequences, name)._translated().program)
    assert [note.render() for note in notes if note.span.source.name != sequences.__file__] == []


def test_the_routines_are_no_functions_of_the_program():
    assert list(sequences.text_methods._translated().program.functions) == ["text_methods"]
