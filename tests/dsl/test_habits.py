"""What Python programmers write out of habit either means what it does in Python, or is refused."""

import dataclasses
import math
import pickle
import typing

import pytest

import rew


class Stack(rew.Adt): ...


class Bottom(Stack): ...


class Named(Stack):
    high: int = dataclasses.field(kw_only=True)
    low: int
    rest: Stack = dataclasses.field(default_factory=Bottom)


class Swapped(Stack):
    __match_args__ = ("second", "first")
    first: int
    second: int


class Counted(Stack):
    count: int

    def __post_init__(self):
        object.__setattr__(self, "count", self.count + 1)


Key = typing.NewType("Key", int)
KILO = 1000


@rew.function
def fields(stack: Stack) -> tuple[Stack, int]:
    match stack:
        case Swapped(a, b):
            return Named(a, high=b), a - b
        case Named(low, rest):
            return rest, typing.cast(Named, stack).high - low
    return stack, 0


@rew.function
def numbers(key: Key, x: float, small: rew.u8) -> tuple[int, int, int, int, float, rew.u8]:
    half: typing.Final = 2**-1
    other: typing.Final[Key] = Key(key + 2)
    bounded = min(x * half, float("inf"))
    return math.floor(key), math.ceil(other), math.floor(x), math.ceil(x), bounded, small + KILO * 3 // 100


@pytest.mark.parametrize("value", [Swapped(1, 20), Named(3, Bottom(), high=50), Counted(0)])
def test_dataclass_options_keep_their_meaning(value):
    assert fields(value) == fields.py_func(value)
    assert rew.Tree(value).value() == value == pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("x", [-2.5, -0.25, 3.0, 7.75])
def test_numbers_are_exact(x):
    assert numbers(2**60 + 1, x, 5) == numbers.py_func(2**60 + 1, x, 5)


def test_py_func_takes_a_tree_for_its_value():
    assert fields.py_func(rew.Tree(Swapped(1, 20))) == (Named(20, high=1), 19)


def test_a_variable_is_annotated_with_a_name_of_the_enclosing_function():
    Byte = rew.u8

    @rew.function
    def wrapped(k: int) -> int:
        byte: "Byte" = 255  # noqa: UP037
        return k + int(byte + 2)

    assert wrapped(0) == 1


@rew.normalize
def chosen(stack: Stack) -> Stack:
    result = Bottom() if isinstance(stack, Swapped) else stack
    return result


@rew.normalize
def assigned(stack: Stack) -> Stack:
    if isinstance(stack, Swapped):
        result: Stack = Bottom()
    else:
        result = stack
    if isinstance(stack, Named) and stack.low == 0:
        result = stack.rest
    return result


@pytest.mark.parametrize("rules", [chosen, assigned])
def test_a_normalize_may_return_its_argument_through_a_variable(rules):
    value = Named(1, Named(0, Swapped(1, 2), high=0), high=0)
    assert rules(value) == rules.py_func(value) != value
