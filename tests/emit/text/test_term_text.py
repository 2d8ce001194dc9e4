"""The C reader and printer, on their own and against the evaluator's."""

import math
import random
import shutil
import struct
import subprocess

import pytest

from rew.lang.numbers import shortest
from rew.lang.types import F32, SCALARS
from support.modules import LAYOUTS, probe
from support.readers import read_by_both


def echo(type_, *texts, **options):
    return probe(type_, "echo", texts=texts, **options)


def agree(type_, texts, layout="bfs"):
    read_by_both("trees", type_, texts, layout)


def test_doubles_are_spelled_as_python_spells_them():
    rng = random.Random(1)
    values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(3000)]
    values += [2.0**power for power in range(-1074, 1024)]
    values += [float(f"{digits}e{power}") for digits in (1, 15, 123456789) for power in range(-12, 24)]
    values += [0.0, -0.0, 0.1 + 0.2, math.inf, -math.inf, math.nan, 1.7976931348623157e308]
    assert echo("float", *(f"{value:.20e}" for value in values)) == list(map(repr, values))


def test_singles_take_the_fewest_digits_of_their_own_type():
    rng = random.Random(2)
    values = [struct.unpack("f", rng.randbytes(4))[0] for _ in range(1000)]
    values += [2.0**power for power in range(-149, 128)]
    assert echo("f32", *map(repr, values)) == [shortest(value, F32) for value in values]


def test_every_digit_counts_in_rounding():
    tie = "9007199254740993"
    texts = (
        tie,
        f"{tie}.{'0' * 2000}1",
        f"0.{'0' * 2000}1e2001",
        f"1{'0' * 2000}e-2000",
        "1e-99999999999999999999",
    )
    assert echo("float", *texts) == ["9007199254740992.0", "9007199254740994.0", "1.0", "1.0", "0.0"]
    assert echo("f32", "16777217.0000000001") == ["16777218.0"]


@pytest.mark.parametrize("type_", [str(scalar) for scalar in SCALARS.values()])
def test_scalars_are_read_as_the_evaluator_reads_them(type_):
    edges = [
        sign * (2**bits + step)
        for bits in (7, 8, 15, 16, 31, 32, 63, 64)
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    odd = (
        "-0 007 0x 0xg 0X1F 0x1p3 1. .5 . 1e 1e+ 1e5 1E-2 1.2.3 1_0 1x e5 +1 --1 1e39 1e309 -inf nan "
        "infinity "
        "1__0 1_ _1 1_.5 1._5 1_0.2_5e1_0 0x_f 0xf_f 1L 1l 1n 1LL 1.L 0x1L +-1 -+1 +inf -neg_infinity NaN "
        "np.inf np.True_ TRUE true_ np.int8(1) np.sqrt(4) float32(1,5) array(True) <A.B:4> <4> (1) ((1,)) (1"
    )
    agree(
        type_, [*map(str, edges), *map(hex, edges), *odd.split(), "- 1", "true", "false", "-true", "True", ""]
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("type_", "text"),
    [
        ("hand", "Card(Pair(Heart, (true, 0.5)), (7, Card(Ace(), (8, Fold,), 0)), 0xff,)"),
        ("rose", "Rose(-1, Cons(4, Nil), (* a (* b *) *) Some(Rose(2, Nil, None), None)) // end"),
        ("back", "Snoc(Snoc(Lin, 1), 255)"),
    ],
)
def test_mangled_terms_fare_as_with_the_evaluator(type_, text, layout):
    rng, texts = random.Random(3), [text]
    for _ in range(600):
        at = rng.randrange(len(text))
        piece = rng.choice(["", "", *"(),*/ -.9e'", "()", "Nil", "\n", "\u00a0", "\u00e9"])
        texts.append(text[:at] + piece + text[at + rng.randrange(3) :])
    agree(type_, texts, layout)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "1:1: expected a constructor of `tree` (Empty or Node), found the end of the input"),
        ("Node(Nil", "1:6: expected a constructor of `tree` (Empty or Node), found `Nil`"),
        ("Node(Empty)", "1:11: expected `,` and a term of type `int`, found `)`"),
        ("Node(Empty, 1.5, Empty)", "1:13: expected an integer of type `int`, found `1.5`"),
        ("Node(Empty,\r\n -0x8000000000000001", "2:2: `-0x8000000000000001` does not fit in `int`"),
        ("Node(Empty,\r1,\rEmpty, 2)", "3:8: expected `)`, found `2`"),
        ("Empty(1)", "1:7: expected `)`, as there are no fields in `Empty`, found `1`"),
        ("\ufeff(* é *) Empty é", "1:15: expected the end of the input, found the character U+00E9"),
        (
            "Empty (* (* *)",
            "1:7: expected the end of the input, found a comment that is never closed with `*)`",
        ),
        ("Empty \x1b[2J", "1:7: expected the end of the input, found the character U+001B"),
        (b"Empty \xe9", "1:7: expected the end of the input, found the byte 0xe9, which is not UTF-8"),
    ],
)
def test_a_fault_says_where_and_what_was_expected(text, fault):
    assert echo("tree", text) == [f"bad-input {fault}"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(encoding):
    assert "UTF-16" in echo("tree", "Empty".encode(encoding))[0]


def test_the_locale_changes_no_number(tmp_path):
    if not shutil.which("localedef"):
        pytest.skip("needs localedef")
    source = tmp_path / "source"
    source.write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "map").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    subprocess.run(
        ["localedef", "-c", "-i", source, "-f", tmp_path / "map", tmp_path / "comma"], capture_output=True
    )
    if not (tmp_path / "comma" / "LC_NUMERIC").exists():
        pytest.skip("cannot define a locale")
    text = "Add(Lit(1234567.25), Lit(1.5e-07))"
    assert echo("expr", text, LOCPATH=str(tmp_path), LC_ALL="", LC_NUMERIC="comma", LANG="C", POINT=",") == [
        text
    ]
