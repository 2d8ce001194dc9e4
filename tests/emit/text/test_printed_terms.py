"""What REW, Python, OCaml and NumPy print reads back, the same in the C reader and in the evaluator's."""

import dataclasses
import enum
import math
import pprint
import re
import shutil
import subprocess

import numpy
import pytest

import rew
from support.modules import LAYOUTS, PROGRAMS
from support.readers import mangled, read_by_both

MIXED = "((int, tree), (suit, float), chain)"


def read(type_, *texts, layout="linked"):
    return read_by_both("printed", type_, texts, layout)


@pytest.fixture(scope="module")
def spec():
    return rew.compile((PROGRAMS / "printed.rew").read_text(), layout="linked")


def test_rews_own_values_and_trees(spec):
    value = spec.Node(
        spec.Node(spec.Empty(), numpy.int64(-1), numpy.True_, spec.Empty()), 2, False, spec.Empty()
    )
    tree = rew.Tree(value)
    texts = repr(value), str(value), repr(tree), str(tree), pprint.pformat(value)
    assert set(read("tree", *texts)) == {"Node(Node(Empty, -1, true, Empty), 2, false, Empty)"}
    assert read(MIXED, repr(((1, tree), (spec.Heart(), math.inf), spec.Link(-math.nan, spec.End())))) == [
        f"((1, {tree}), (Heart, inf), Link(nan, End))"
    ]


def test_the_repr_of_a_long_tree_is_refused_wherever_it_is_cut(spec):
    texts = []
    for digits in range(1, 17):
        chain = spec.End()
        for weight in [-1.5e-7] * 500 + [float(10**digits - 1)]:
            chain = spec.Link(weight, chain)
        texts.append(repr(rew.Tree(chain)))
    whole = "<rew.Tree chain: Link(-1.5e-07, Link(inf, End))"
    texts += [f"{whole[:end]}... (3 nodes)>" for end in range(whole.index("Link"), len(whole))]
    assert all("was cut short at `...`" in line for line in read("chain", *texts))


def test_dataclasses_and_enums():
    class Suit(enum.Enum):
        Spade = "it's > (a"
        Heart = (1, enum.Enum("Inner", "A").A)

    class Bits(enum.IntFlag):
        R = 4
        W = 2

    @dataclasses.dataclass
    class Point:
        from_: tuple
        x: float

    assert read("suit", *map(repr, Suit), *map(str, Suit)) == ["Spade", "Heart"] * 2
    point = Point((Bits.R | Bits.W, Suit.Spade), numpy.float32(0.1))
    assert "<locals>" in repr(point)
    assert set(read("point", repr(point), pprint.pformat(point, width=10))) == {"Point(0.1, (6, Spade))"}


@pytest.mark.parametrize(
    ("type_", "array"),
    [
        ("[int]", numpy.array([1, -2, 1000, 0])),
        ("[int]", numpy.arange(-100, 100, dtype=">i2")),
        ("[int]", numpy.array([], dtype=numpy.uint8)),
        ("[float]", numpy.array([1.0, 2.5, -math.inf, math.nan])),
        ("[float]", numpy.array([1e3, -1e-9, 0.0] * 30)),
        ("[f32]", numpy.arange(70, dtype=numpy.float32) / 4),
        ("[bool]", numpy.array([True, False] * 30)),
        ("[int]", numpy.ma.array([1, 2])),
        ("[int]", numpy.ma.array([1, 2], mask=[False, False])),
    ],
)
def test_numpy_arrays(type_, array):
    texts = str(array), repr(array), repr(list(array)), repr(tuple(array)), repr(tuple(array.tolist()))
    assert set(read(type_, *texts)) == {str(array.tolist()).lower()}


def test_numpy_scalars():
    numbers = [kind(3) for kind in set(numpy.sctypeDict.values()) if numpy.dtype(kind).kind in "iu"]
    assert set(read("int", *map(repr, [*numbers, numpy.array(3, dtype="u1")]))) == {"3"}
    assert read("int", repr(numpy.timedelta64(-5, "s"))) == ["-5"]
    assert "only numbers, strings and arrays" in read("int", "np.datetime64('2020-01-01')")[0]
    assert "write one number as 1000" in read("int", "10 011")[0]
    floats = numpy.float16(0.5), numpy.float32(0.1), numpy.float64("-inf")
    assert read("f32", *map(repr, floats)) == ["0.5", "0.1", "-inf"]
    assert read("bool", repr(numpy.True_), repr(numpy.False_), repr(numpy.array(True))) == [
        "true",
        "false",
        "true",
    ]


@pytest.mark.parametrize("show", [str, repr])
def test_what_numpy_leaves_out_is_refused(show):
    assert "cut short" in read("[int]", show(numpy.arange(2000)))[0]
    for mask in ([1, 0], [0, 1]):
        assert "masked entry" in read("[float]", show(numpy.ma.array([1.0, 2.0], mask=mask)))[0]


OCAML_TYPES = """
module M = struct type tree = Empty | Node of {left: tree; key: int64; on: bool; right: tree} end
type suit = Spade | Heart
type point = {x: float; from: int * suit}
type option = None | Some of option | Just of int | Both of (int * bool) | At of point
type chain = Link of float * chain | End;;
"""
OCAML_VALUES = [
    ("tree", "M.(Node {left = Empty; key = -5L; on = true; right = Empty})", "Node(Empty, -5, true, Empty)"),
    ("option", "Some (Some None)", "Some(Some(None))"),
    ("option", "Just 3", "Just(3)"),
    ("option", "Some (Just (-3))", "Some(Just(-3))"),
    ("option", "Both (1, true)", "Both((1, true))"),
    ("option", "At {x = -1.; from = 2, Heart}", "At(Point(-1.0, (2, Heart)))"),
    (
        "chain",
        "Link (neg_infinity, Link (1e100, Link (nan, End)))",
        "Link(-inf, Link(1e+100, Link(nan, End)))",
    ),
    ("[float]", "[|1.; infinity|]", "[1.0, inf]"),
    ("[int]", "List.init 50 (fun i -> -i)", str([-i for i in range(50)])),
    ("[int]", "([||] : int array)", "[]"),
    ("[int]", "List.init 500 succ", "cut short"),
]


@pytest.mark.skipif(not shutil.which("ocaml"), reason="needs ocaml")
def test_what_ocaml_prints():
    phrases = OCAML_TYPES + "".join(f"{value};;\n" for _, value, _ in OCAML_VALUES)
    said = subprocess.run(["ocaml", "-noprompt"], input=phrases, capture_output=True, text=True, timeout=60)
    printed = re.split(r"(?m)^- : [^=]*=", said.stdout)[1:]
    for (type_, _, expected), text in zip(OCAML_VALUES, printed, strict=True):
        assert expected in read(type_, text)[0]


READ = [
    ("tree", "Node(right=Empty, on=True, left=Node(Empty, 1, right=Empty, on=False), key=(+1_000),)",
     "Node(Node(Empty, 1, false, Empty), 1000, true, Empty)"),
    ("tree", "((Node (((Empty), (-1), false, (Empty ())))))", "Node(Empty, -1, false, Empty)"),
    ("tree", "<rew.Tree tree, partial: Node(<rew.Tree tree: Empty>, 1, true, <rew.Tree tree: (Empty)>)>",
     "Node(Empty, 1, true, Empty)"),
    ("chain", "Link(rest=Link {rest = End; weight = .5;}, weight=1.e+03)", "Link(1000.0, Link(0.5, End))"),
    ("option", "Some(_0=Both(_0=(np.int8(1), np.True_)))", "Some(Both((1, true)))"),
    ("option", "Some Both (((1), true))", "Some(Both((1, true)))"),
    ("point", "{from = (<Op.MUL: 4>, <Suit.Heart: 'h'>); x = Infinity}", "Point(inf, (4, Heart))"),
    ("odd", "True", "True"),
    ("odd", "NaN()", "NaN"),
    ("odd", "Infinity(_1=NaN, _0=True)", "Infinity(true, nan)"),
    ("nest", "Nest((((((1), 2)), 3), (4, ((Nest(_1=(5, (Flat, Heart)), _0=((6, 7), 8))), Spade))))",
     "Nest(((1, 2), 3), (4, (Nest(((6, 7), 8), (5, (Flat, Heart))), Spade)))"),
    (MIXED, "((((1, (Empty))), (M.Spade, 2), Link(3, End)))", "((1, Empty), (Spade, 2.0), Link(3.0, End))"),
    ("[int]", "([|1; (-2); 3L;|])", "[1, -2, 3]"),
    ("[int]", "[255,000,000,1,200]", "[255, 0, 0, 1, 200]"),
    ("[int]", "[001,002, 1, 000]", "[1, 2, 1, 0]"),
    ("[float]", "array([ 1.,  -.5, nan], dtype='>f8')", "[1.0, -0.5, nan]"),
    ("[float]", "[1 -2\n 100 +5 ]", "[1.0, -2.0, 100.0, 5.0]"),
]  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("type_", "text", "printed"), READ)
def test_read(type_, text, printed, layout):
    assert read(type_, text, layout=layout) == [printed]


@pytest.mark.parametrize(
    ("type_", "text", "said"),
    [
        ("tree", "Node(Empty, kye=1", "1:13: expected a field of `Node`, found `kye`"),
        ("tree", "Node(Empty, left=Empty", "1:13: expected a field that is not given yet, found `left`"),
        ("tree", "Node(on=True, left=Empty)", "1:25: expected `,` and the field `key`, found `)`"),
        ("tree", "Node(key=1, Empty", "1:13: expected the field `left`, found `Empty`"),
        ("tree", "Node((Empty, 1), true, Empty)", "1:15: expected `,` and a term of type `bool`"),
        ("nest", "Nest((1, 2, 3), (4, (Flat, Spade)))", "1:7: expected `(`, found `1`"),
        ("int", "1,000", "a number holds no comma"),
        ("int", "1 000", "expected the end of the input"),
        ("float", "np.float32(1,5)", "a number holds no comma"),
        ("float", "np.sqrt(4)", "found `sqrt`"),
        ("[int]", "[1,000]", "1:4: `000` may be an element, or the thousands of the one before"),
        ("[int]", "[5, -12,345,060]", "`060` may be"),
        ("[int]", "[250 000]", "`000` may be"),
        ("[int]", "[1\u202f500]", "expected `,` or `]`"),
        ("[int]", "[1 500, 2 500]", "expected a space or `]`, found `,`"),
        ("[float]", "[1,5 2,5]", "expected `,` or `]`, found `2`"),
        ("[float]", "[1,5; 2,5]", "expected `,` or `]`, found `;`"),
        ("[bool]", "[true.false]", "found `.`"),
        ("[int]", "[3 - 1]", "found `-`"),
        ("[int]", "[3-1]", "found `-`"),
        ("[int]", "[[1 2]\n [3 4]]", "1:2: expected a number of type `int`, found `[`"),
        ("[int]", "masked_array(data=[1, 2], mask=[False, True])", "an entry is masked"),
    ],
)
def test_refused(type_, text, said):
    assert said in read(type_, text)[0]


def test_named_fields_nest_to_any_depth():
    depth = 20_000
    text = "Link(rest=" * depth + "(End)" + ", weight=1)" * depth
    assert read("chain", text) == ["Link(1.0, " * depth + "End" + ")" * depth]


@pytest.mark.parametrize(("type_", "text"), [case[:2] for case in READ])
def test_the_readers_agree_on_mangled_terms(type_, text):
    assert any(not line.startswith("bad-input") for line in read(type_, *mangled(text, 400)))
