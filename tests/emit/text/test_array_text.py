"""Arrays and strings as text, the same in the C reader and printer and in the evaluator's."""

import json
import random

import numpy
import pytest

from support.modules import LAYOUTS, probe
from support.readers import mangled, read_by_both

MIXED = "([int], quad, [i8; ..2], (str, [quad; ..1]), mark)"
QUAD = "Quad([1.0, 2.5], [Tip, Quad([0.0, -1.0], [Tip, Tip, Tip, Tip]), Tip, Tip])"
PAGE = "Page([1, -2], [(7, Page([], [], Grid([[], [1, 2]]))), (8, Page([3], [], Plain))], Tagged([97], true))"
DOC = (
    'Table([("a", Row([Nothing, Word("é\\n"), Row([])])), ("", Blob([0, 255], [Plain, Tagged([], false)])), '
    '("(* \\" ]", Deep([[], [Nothing, Deep([[Word("")]])]]))])'
)


def read(type_, *texts, layout="linked"):
    return read_by_both("listed", type_, texts, layout)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("type_", "text"), [("quad", QUAD), ("page", PAGE), ("doc", DOC)])
def test_arrays_in_nodes_read_back(type_, text, layout):
    assert read(type_, text, layout=layout) == [text]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_shorter_array_keeps_nothing_of_the_term_before(layout):
    texts = PAGE, "Page([], [], Plain)", "Page([1], [(1, Page([], [], Tagged([], false)))], Grid([[1], []]))"
    assert read("page", *texts, layout=layout) == list(texts)


READ = [
    ("doc", DOC, DOC),
    ("page", PAGE, PAGE),
    ("page", "Page(mark=Tagged(b'a=1', True), below=((1, Page((), (), Plain)),), keys=(1, 2))",
     "Page([1, 2], [(1, Page([], [], Plain))], Tagged([97, 61, 49], true))"),
    ("quad", "Quad {at = [|1.; 2.|]; kids = [Tip; (Tip); Tip(); Tip;]}",
     "Quad([1.0, 2.0], [Tip, Tip, Tip, Tip])"),
    ("doc", "Row [Word 'it\\'s', Word([104, 105]), Blob(\"hi\", ())]",
     'Row([Word("it\'s"), Word("hi"), Blob([104, 105], [])])'),
    ("mark", "Grid([[1 2]\n [3]])", "Grid([[1, 2], [3]])"),
    ("[float; 2]", "array([1., 2.])", "[1.0, 2.0]"),
    ("[mark]", "(Plain, Tagged('é', True))", "[Plain, Tagged([195, 169], true)]"),
    ("[(int, f32)]", "[(1, 0.5) (2, 1.5)]", "[(1, 0.5), (2, 1.5)]"),
    ("[(str, int)]", "(('a', 1), (\"b\", (2)))", '[("a", 1), ("b", 2)]'),
    ("[[u8]]", "[b'ab', [1, 2], \"é\"]", "[[97, 98], [1, 2], [195, 169]]"),
    ("[[int; 2]]", "[(1, 2), [3, 4]]", "[[1, 2], [3, 4]]"),
    ("[quad; 2]", f"({QUAD}, Tip)", f"[{QUAD}, Tip]"),
    ("[doc]", "[Nothing, Row([Nothing])]", "[Nothing, Row([Nothing])]"),
    ("str", r"'\x41\xe9\U0001F600\ud83d\uDE00\/\udcff'", '"Aé😀😀/\\udcff"'),
    ("[str]", "[np.str_('a'), np.bytes_(b'b')]", '["a", "b"]'),
    ("[u8]", r"b'\x41\xe9\t'", "[65, 233, 9]"),
    ("(int, [[int]])", "(1, [[1], [2, 3]])", "(1, [[1], [2, 3]])"),
    (MIXED, "((1, 2), Tip, (3,), (('x'), (Tip,)), Grid([(1,), ()]))",
     '([1, 2], Tip, [3], ("x", [Tip]), Grid([[1], []]))'),
]  # fmt: skip


@pytest.mark.parametrize(("type_", "text", "printed"), READ)
def test_other_spellings_and_the_same_mangled(type_, text, printed):
    assert read(type_, text, *mangled(text, 300))[0] == printed


@pytest.mark.parametrize("show", [str, repr, lambda array: str(array.tolist())])
def test_what_numpy_prints_of_matrices_and_strings(show):
    matrix, names = numpy.arange(-30, 60).reshape(3, 30), numpy.array(["a b", "it's", "é]"])
    assert read("[[int]]", show(matrix)) == [str(matrix.tolist())]
    assert read("[str]", show(names)) == ['["a b", "it\'s", "é]"]']


def test_strings_are_json_and_any_bytes_read_back():
    rng = random.Random(1)
    pieces = [bytes([n]) for n in range(256)] + [
        c.encode(errors="surrogatepass") for c in "é\u2028€😀\ud800"
    ] * 20
    pieces += [b"\xc0\x80", b"\xe0\x80\x80", b"\xf0\x80\x80\x80", b"\xf4\x90\x80\x80", b"\xe2\x82"] * 10
    strings = [b"".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(500)] + [b"a" * 9000 + b"\0"]
    printed = read("str", *map(repr, strings))
    assert [json.loads(text).encode(errors="surrogateescape") for text in printed] == strings
    assert read("[u8]", *printed) == [str(list(string)) for string in strings]


@pytest.mark.parametrize(
    ("type_", "text", "said"),
    [
        ("[float; 2]", "[1]", "1:3: expected exactly 2 elements, found 1"),
        ("[float; 2]", "[1, 2, 3]", "1:8: expected exactly 2 elements, found more"),
        ("[bool; ..2]", "[true true true]", "1:12: expected at most 2 elements, found more"),
        ("[quad; 2]", "[Tip]", "1:5: expected exactly 2 elements, found 1"),
        ("quad", "Quad([1, 2], [])", "1:15: expected exactly 4 elements, found 0"),
        ("mark", "Tagged(b'hello', true)", "1:8: expected at most 4 bytes, found 5"),
        ("[[int]]", "[[1, 2],\n [3]]", "2:4: expected exactly 2 elements, as in the first row, found 1"),
        ("[[int]]", "[[], [3]]", "1:7: expected exactly 0 elements, as in the first row, found more"),
        ("[[u8]]", "['a', 'bc']", "1:7: expected exactly 1 byte, as in the first row, found 2"),
        ("[doc]", "[Nothing Nothing]", "1:10: expected `,` or `]`, found `Nothing`"),
        ("str", "hello", "1:1: expected a string, found `hello`"),
        ("[int]", '"hi"', '1:1: expected `[`, found `"`'),
        ("str", '"é€\n"', "1:4: expected the closing quote, found the end of the line"),
        ("[str]", '["é", "caf\udce9"]', "1:11: the byte 0xE9 is not UTF-8; save the text as UTF-8"),
        ("doc", "Word(hello)", "1:6: expected a string, found `hello`"),
        ("str", '"C:\\dir"', "1:4: expected an escape such as `\\n` or `\\u00e9`"),
        ("str", '"\\ud800a"', "1:2: `\\ud800` is not a character"),
    ],
)
def test_refused(type_, text, said):
    assert read(type_, text)[0].startswith(f"bad-input {said}")


def test_arrays_nest_to_any_depth():
    depth = 20_000
    doc = 'Row([Table([("k", Deep([[' * depth + "Nothing" + "]]))]), Nothing])" * depth
    quad = "Quad([0.0, 0.0], [Tip, " * depth + "Tip" + ", Tip, Tip])" * depth
    for type_, text in ("doc", doc), ("quad", quad):
        assert probe(type_, "echo", texts=[text], spec="listed", layout="linked") == [text]
