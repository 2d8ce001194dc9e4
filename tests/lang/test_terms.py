"""Terms as text."""

import random
import struct

import numpy
import pytest

from rew.lang.errors import BadInput
from rew.lang.interpret.terms import format_term, parse_term, term_bounds
from rew.lang.types import F32
from support.specs import type_of


@pytest.mark.parametrize(
    ("type_", "text", "printed"),
    [
        ("tree", " Node ( Empty(), (* c *) - 3,\n Empty, ) // end", "Node(Empty, -3, Empty)"),
        ("(bool, (ptr, u8))", "(true,(0xFF,0x10))", "(true, (0xff, 16))"),
        ("[float]", "[1, -0, 1e22, 1e-5, -inf, nan,]", "[1.0, -0.0, 1e+22, 1e-05, -inf, nan]"),
        ("[f32]", "[0.1, 1e-45, 3.4028235e38]", "[0.1, 1e-45, 3.4028235e+38]"),
        ("f32", "1.00000005960464477539062500000001", "1.0000001"),
        ("[int]", "[]", "[]"),
    ],
)
def test_read_and_printed(type_, text, printed):
    type_ = type_of(type_)
    assert format_term(parse_term(text, type_), type_) == printed


@pytest.mark.parametrize(
    ("type_", "text", "said"),
    [
        ("tree", "Node(Empty,\n 1)", "2:3: expected `,` and a term of type `tree`, found `)`"),
        ("tree", "Nod", "1:1: expected a constructor of `tree` (Empty or Node), found `Nod`"),
        ("tree", "Empty Empty", "1:7: expected the end of the input"),
        ("tree", "", "found the end of the input"),
        ("u8", "256", "`256` does not fit in `u8`"),
        ("f32", "1e39", "does not fit"),
        ("int", "1.0", "expected an integer"),
        ("[int]", "[1-2]", "1:3: expected `,` or `]`"),
    ],
)
def test_refused(type_, text, said):
    with pytest.raises(BadInput) as raised:
        parse_term(text, type_of(type_))
    assert said in str(raised.value)


def test_a_stream():
    assert term_bounds("1 -2\n3 // no more", type_of("int")) == [0, 1, 2, 4, 5, 6]


def test_a_deep_term():
    text, tree = "Node(" * 20_000 + "Empty" + ", 1, Empty)" * 20_000, type_of("tree")
    assert format_term(parse_term(text, tree), tree) == text


def test_f32_has_the_digits_that_numpy_finds():
    rng = random.Random(4)
    for bits in [
        *(exponent << 23 for exponent in range(255)),
        *(rng.randrange(255 << 23) for _ in range(1000)),
    ]:
        (value,) = struct.unpack("<f", struct.pack("<I", bits))
        assert float(format_term(value, F32)) == float(str(numpy.float32(value)))
