"""Arrays and strings as text."""

import json
import random

import numpy
import pytest

from rew.lang.errors import BadInput
from rew.lang.interpret.terms import format_term, parse_term, term_bounds
from rew.lang.types import STR
from support.specs import type_of


@pytest.mark.parametrize(
    ("type_", "text", "printed"),
    [
        ("[tree]", "[Empty; Node(Empty, 1, Empty);]", "[Empty, Node(Empty, 1, Empty)]"),
        ("[[int; ..2]; 3]", "[[], (1,), [|2; 3|]]", "[[], [1], [2, 3]]"),
        ("[[float]]", str(numpy.eye(2)), "[[1.0, 0.0], [0.0, 1.0]]"),
        ("[[f32]]", repr(numpy.eye(2, dtype="f4")), "[[1.0, 0.0], [0.0, 1.0]]"),
        ("([[int]], int)", "([[1], [2, 3]], 4)", "([[1], [2, 3]], 4)"),
        ("[(str, int)]", "((('a', 1), ('b', 2)))", '[("a", 1), ("b", 2)]'),
        ("([(int, int)], int)", "((), 3)", "([], 3)"),
        ("[str]", str(numpy.array(["a", "it's"])), '["a", "it\'s"]'),
        ("str", r'"\u00e9\ud83d\ude00\/\u0001\n (* // "', r'"é😀/\u0001\n (* // "'),
        ("str", repr("\xa0\U000e0001"), '"\xa0\U000e0001"'),
        ("str", repr(b"\xff\xc3\xa9\xed\xa0\x80"), r'"\udcffé\udced\udca0\udc80"'),
        ("str", "[104, 105]", '"hi"'),
        ("[u8; 3]", '"hé"', "[104, 195, 169]"),
    ],
)
def test_read_and_printed(type_, text, printed):
    type_ = type_of(type_)
    assert format_term(parse_term(text, type_), type_) == printed


@pytest.mark.parametrize(
    ("type_", "text", "said"),
    [
        ("[int; 2]", "[1]", "1:3: expected exactly 2 elements, found 1"),
        ("[tree; ..1]", "[Empty, Empty]", "1:9: expected at most 1 element, found more"),
        ("[u8; ..2]", " b'abc'", "1:2: expected at most 2 bytes, found 3"),
        ("[[int]]", "[[1, 2],\n [3]]", "2:4: expected exactly 2 elements, as in the first row, found 1"),
        ("[[int]]", "[[], [3]]", "1:7: expected exactly 0 elements, as in the first row, found more"),
        ("[[int]]", "((), (1,))", "1:3: expected `[`, found `)`"),
        ("[tree]", "[Empty Empty]", "1:8: expected `,` or `]`, found `Empty`"),
        ("str", "abc", "1:1: expected a string, found `abc`"),
        ("str", '"ab\ncd"', "1:4: expected the closing quote, found the end of the line"),
        ("str", r'"C:\users"', "1:4: expected an escape such as"),
        ("str", r'"\ud83d!"', r"1:2: `\ud83d` is not a character"),
        ("str", r'"\Uffffffff"', r"1:2: `\Uffffffff` is not a character"),
    ],
)
def test_refused(type_, text, said):
    with pytest.raises(BadInput) as raised:
        parse_term(text, type_of(type_))
    assert raised.value.message.startswith(said)


def test_any_bytes_come_back():
    rng = random.Random(0)
    for _ in range(300):
        data = bytes(rng.choices(b'\0\n"\\a\x7f\x80\xa0\xbf\xc0\xc3\xe0\xed\xf0\xf4\xff', k=6))
        text = format_term(list(data), STR).encode().decode()
        assert json.loads(text).encode(errors="surrogateescape") == data
        assert parse_term(text, STR) == parse_term(repr(data), STR) == list(data)


def test_a_stream_of_strings():
    assert term_bounds('"a b""c"\n"d', STR) == [0, 5, 5, 8, 9]
