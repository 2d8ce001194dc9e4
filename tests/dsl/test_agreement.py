"""A DSL function gives one result as plain Python, in the evaluator, compiled, and as its twin in text."""

import enum
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from dsl import programs
from dsl.programs import LEAF, Add, Card, Neg, Num, Suit, Var

import rew
from rew.frontend import check_file
from support.specs import evaluated


def text(value):
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, rew.Adt):
        fields = tuple(vars(value).values())
        return type(value).__name__ + (text(fields) if fields else "")
    if isinstance(value, tuple):
        return f"({', '.join(map(text, value))})"
    return str(value).lower()


def interpreted(function, *arguments):
    translation = function._translated()
    terms = [argument if callable(argument) else text(argument) for argument in arguments]
    return evaluated(translation.program, translation.entry, *terms, externs=translation.externs)


def expression(rng, depth=4):
    match rng.randrange(5 if depth else 2):
        case 0:
            return Num(rng.choice([0, 0, 3, -7, 90]))
        case 1:
            return Var(rng.randrange(2))
        case 2:
            return Neg(expression(rng, depth - 1))
    return Add(expression(rng, depth - 1), expression(rng, depth - 1))


CALLS = {
    "simplify": lambda rng: [expression(rng)],
    "clamp": lambda rng: [expression(rng), 5],
    "value_of": lambda rng: [expression(rng), [40, -2]],
    "score": lambda rng: [Card(rng.choice(list(Suit)), (rng.randrange(9), rng.random() < 0.5))],
    "integers": lambda rng: [rng.randint(-9, 9), rng.choice([-4, -1, 2, 3, 7, 8])],
    "floats": lambda rng: [rng.randint(-9, 9), rng.uniform(-9, 9)],
    "is_even": lambda rng: [rng.randrange(30)],
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("run", [interpreted, lambda f, *a: text(f(*a))], ids=["interpreted", "compiled"])
def test_py_func_agrees(name, run):
    rng, function = random.Random(name), getattr(programs, name)
    for _ in range(25):
        arguments = CALLS[name](rng)
        assert run(function, *arguments) == text(function.py_func(*arguments)), arguments


def test_the_avl_tree_agrees_with_its_twin_in_text():
    twin = check_file(Path(__file__).parent.parent / "cases/functions/avl.rew").program
    rng, tree, value = random.Random(1), rew.Tree(LEAF), LEAF
    for step in range(60):
        if step % 4 < 3:
            key = rng.randrange(40)
            expected = evaluated(twin, "insert", text(value), str(key), str(step))
            value = programs.insert.py_func(value, key, step)
            programs.insert(tree, key, step)
            assert str(tree) == text(value) == expected
        else:
            expected = evaluated(twin, "pop_min", text(value))
            value, least = programs.pop_min.py_func(value)
            assert programs.pop_min(tree) == least
            assert text((tree.value(), least)) == text((value, least)) == expected


@pytest.mark.parametrize(
    "run",
    [interpreted, lambda f, g: text(f(g)), lambda f, g: text(f.py_func(g))],
    ids=["interpreted", "compiled", "plain"],
)
def test_outside_calls_come_in_pythons_order(run):
    programs.NOTED.clear()
    assert run(programs.in_order, lambda x: 2 * x) == "Entry(11, 3)"
    assert programs.NOTED == [1, 2, 3, 4, 4, 5]


def test_arrays_and_raise():
    assert programs.ends(np.array([1.5, 9, 2], np.float32)) == 3.5
    with pytest.raises(rew.BadInput):
        programs.ends(np.array([], np.float32))


def test_callers():
    programs.callers()


def test_options_reach_the_program():
    program = programs.pop_min._translated().program
    assert program.functions["pop_min"].atomic
    assert (
        programs.insert._translated().program.functions["insert"].doc == "Add an entry, or replace its value."
    )
    assert programs.simplify._translated().program.variants["Expr"].layout == "linked"


def test_a_deep_term_normalizes_as_plain_python():
    term = Var(0)
    for _ in range(5000):
        term = Neg(term)
    assert programs.simplify.py_func(term) == Var(0)


def test_casts_as_plain_python():
    assert (rew.u8(300), rew.i8(-1e9), rew.f32(0.1), rew.i32(np.int64(2**31))) == (
        44,
        -128,
        np.float32(0.1),
        -(2**31),
    )


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(programs.simplify))(Neg(Num(1))) == Num(-1)
