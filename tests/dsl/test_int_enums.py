"""A member of an `IntEnum` is its number, and still a constructor where its class is the type."""

import enum
import itertools
import math
from collections.abc import Sequence

import pytest

import rew
from support.specs import evaluated


class Op(enum.IntEnum):
    ADD = 1
    MUL = 4
    LAST = -1


class Other(enum.IntEnum):
    ADD = 4


class Small(enum.IntEnum):
    one = 1
    two = 2


class Bits(enum.IntFlag):
    R = 4
    W = 2
    X = 1


class Code(rew.Adt): ...


class Step(Code):
    op: Op
    raw: rew.u8
    rest: Code


class Stop(Code): ...


@rew.function
def scaled(x: int, by: int = Op.MUL) -> int:
    return x * by


@rew.function
def in_expressions(x: int) -> int:
    if Op.MUL == x or x in (Op.ADD, Other.ADD):  # noqa: SIM300
        return Op.MUL
    if Op.LAST < x <= Small.two:
        return max(x, Op.ADD) + (x << Op.ADD) + (7, 8)[Op.ADD] + Op.MUL.value
    size = Small.one if x > 5 else Small.two
    return scaled(Op.ADD) + scaled(x, Other.ADD) * size - Op.MUL**2 + ~Op.ADD + int(math.sqrt(Op.MUL))


@rew.function
def in_patterns(x: int) -> int:
    match x, x + 1:
        case (Op.ADD | Op.LAST, _):
            return 10
        case (_, Other.ADD) | (Bits.R, _) | (Small.two, _):
            return 20
    return 30


@rew.function
def with_flags(x: int) -> int:
    return (abs(x) & ~Bits.W) + 100 * ~(Bits.R | Bits.X) + (1000 if x & Bits.R != 0 else Bits.X)


@rew.function
def held_in_a_variable(x: int) -> int:
    op = Op.ADD if x > 0 else Op.MUL
    return op + x if op is Op.ADD else -op


@pytest.mark.parametrize("function", [in_expressions, in_patterns, with_flags, held_in_a_variable])
def test_a_member_is_its_number(function):
    program = function._translated().program
    for x in range(-3, 20):
        assert evaluated(program, function.__name__, str(x)) == str(int(function.py_func(x)))


def test_an_enum_that_is_only_numbers_is_no_type_of_the_program():
    assert not in_expressions._translated().program.variants


@rew.function
def following(op: Op) -> Op:
    match op:
        case Op.ADD:
            return Op.MUL
        case _:
            return Op.ADD if op is Op.MUL or op != Op.LAST else op


@rew.function
def mixed(op: Op, x: int, xs: Sequence[float]) -> float:
    if op == x or x == following(op) or op == Other.ADD:
        return op.value + xs[Op.LAST]
    return xs[abs(op) % 2] * following(op) if op < following(op) else float(op) / Op.MUL


@rew.rewrite
def advance(code: Code) -> Code:
    match code:
        case Step(Op.ADD as op, Op.ADD, rest):
            return Step(following(op), Op.MUL, advance(rest))
    return code


def test_where_its_class_is_the_type_it_is_still_a_constructor():
    assert [following(op) for op in Op] == [Op.MUL, Op.ADD, Op.LAST]
    assert following(Op.ADD) is Op.MUL
    tree = rew.Tree(Step(Op.ADD, Op.ADD, Stop()))
    advance(tree)
    assert str(tree) == "Step(MUL, 4, Stop)"


def test_a_value_of_the_variant_is_a_number_too():
    for op, x in itertools.product(Op, (0, 1, Op.MUL)):
        assert mixed(op, x, [0.5, 8.0]) == mixed.py_func(op, x, [0.5, 8.0])


def test_a_number_is_never_a_member():
    @rew.function
    def identical(x: int) -> bool:
        return x is Op.ADD

    @rew.function
    def converted(x: int) -> Op:
        return x

    with pytest.raises(rew.SpecError, match="compare a number with `==`"):
        identical(1)
    with pytest.raises(rew.SpecError, match="expected `Op`, found `int`"):
        converted(1)
